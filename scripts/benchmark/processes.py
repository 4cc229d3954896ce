"""What running processes have cost so far."""

import ctypes
import os
import re
import time
from contextlib import suppress
from pathlib import Path

_libc = ctypes.CDLL(None)


def session_members(session: int) -> list[int]:
    members = []
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with suppress(ProcessLookupError):
            if os.getsid(pid) == session:
                members.append(pid)
    return members


def cpu_seconds(pid: int) -> float:
    """Of all its threads, and finer than /proc's ticks; 0 if it has ended."""
    clock = ctypes.c_int()
    with suppress(OSError):
        if _libc.clock_getcpuclockid(pid, ctypes.byref(clock)) == 0:
            return time.clock_gettime(clock.value)
    return 0


def peak_mib(pid: int) -> float:
    """The most that it has had resident; 0 if it has ended."""
    with suppress(FileNotFoundError, ProcessLookupError):
        if peak := re.search(rb"^VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_bytes(), re.MULTILINE):
            return int(peak[1]) / 1024
    return 0

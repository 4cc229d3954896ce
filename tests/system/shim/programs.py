"""Other programs on the simulated fabric."""

import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from simulator import SIM_EXEC, Simulator, wait_for


@contextmanager
def started(sim: Simulator, *command: str | Path, host: str = "h0") -> Iterator[subprocess.Popen[str]]:
    env = sim.env(host) | {"OSM_CACHE_DIR": str(sim.dir), "OSM_TMP_DIR": str(sim.dir)}
    with subprocess.Popen([SIM_EXEC, *command], env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def opensm(sim: Simulator) -> Iterator[None]:
    log = sim.dir / "opensm.log"
    log.touch()
    with started(sim, "opensm", "--config", "/dev/null", "--log_file", log, "-d", "2"):
        wait_for(lambda: "SUBNET UP" in log.read_text(), "OpenSM")
        yield


def field(output: str, name: str) -> str:
    return re.findall(rf"^\s*{name}:?\.+(.*)$", output, re.MULTILINE)[0]


def python(code: str) -> list[str]:
    """A program in which `c` has libibumad's functions and libc's, as the preloaded shim leaves them."""
    return [sys.executable, "-c", f"import ctypes, os, signal; c = ctypes.CDLL(None)\n{code}"]

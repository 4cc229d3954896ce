"""ibsim and the shim's daemon, for a run that brings its own fabric."""

import os
import socket
import stat
from collections import deque
from contextlib import suppress

from supervisor.child import Child, built, describe_exit, installed
from supervisor.loop import Action, Loop
from supervisor.output import RunError, say
from supervisor.topology import Topology

LIDS_IN_A_TABLE = 49152
# ibsim reads its console only once it serves, and answers this command with a line that has the mark.
READY_COMMAND, READY_MARK = "Verbose", "verbose level"
PROMPT = "sim> "


def socket_name() -> str:
    return os.environ.get("IBSIM_SOCKNAME", "sim")


def ibsim_is_running() -> bool:
    return _is_served("ctl", socket.SOCK_DGRAM)


def _is_served(suffix: str, kind: socket.SocketKind) -> bool:
    with socket.socket(socket.AF_UNIX, kind) as probe:
        try:
            probe.connect(f"\0{socket_name()}:{suffix}\0")
        except OSError:
            return False
    return True


class Simulator:
    """Sets IBSIM_SOCKNAME and SIM_HOST for all later children, unless the user has."""

    def __init__(self, loop: Loop, topology: Topology, state_dir: str, on_ready: Action) -> None:
        self.topology = topology
        self.console = os.path.join(state_dir, "console")
        self._loop = loop
        self._on_ready = on_ready
        self._is_ready = False
        self._complaints: deque[str] = deque(maxlen=2)
        _choose_names(topology)
        self._file = os.memfd_create("topology")
        self._path = f"/dev/fd/{self._file}"
        command = [installed("ibsim"), "-s", *_limits(topology), self._path]
        self.ibsim = Child(loop, command, self._on_ibsim_line, self._on_ibsim_exit)
        # Left to start on demand, the daemon would have a session of its own and outlive this run.
        self.kernel = Child(loop, [built("bin/sim-kernel"), "--stay"], say, self._on_kernel_exit)

    def start(self) -> None:
        console = self._open_console()
        os.write(console, f"{READY_COMMAND}\n".encode())
        with open(self._file, "w", encoding="utf-8", errors="surrogateescape") as file:
            file.write(self.topology.text)
            file.flush()
            os.set_inheritable(self._file, True)
            self.ibsim.start(stdin=console)
        os.close(console)

    def remove_console(self) -> None:
        with suppress(FileNotFoundError):
            if stat.S_ISFIFO(os.lstat(self.console).st_mode):
                os.unlink(self.console)

    def _open_console(self) -> int:
        """ibsim holds the writing end too, so it sees no end of file when a writer leaves."""
        try:
            self.remove_console()
            os.mkfifo(self.console, 0o600)
            return os.open(self.console, os.O_RDWR)
        except OSError as error:
            raise RunError(
                f"cannot make the simulator's console {self.console}: {error.strerror}."
            ) from error

    def _on_ibsim_line(self, line: str) -> None:
        line = line.replace(PROMPT, "").replace(self._path, self.topology.origin)
        if self._is_ready:
            # It warns of every packet that meets a pulled cable.
            if line and not line.startswith("ibwarn:"):
                say(f"ibsim: {line}")
        elif READY_MARK in line:
            self._is_ready = True
            self.kernel.start()
            self._await_kernel()
        elif line.startswith(("ibwarn:", "ibpanic:")):
            self._complaints.append(line.split(": ", 2)[-1])

    def _await_kernel(self) -> None:
        if _is_served("kernel", socket.SOCK_STREAM):
            self._on_ready()
        else:
            self._loop.after(0.001, self._await_kernel)

    def _on_ibsim_exit(self, status: int) -> None:
        if self._is_ready:
            raise RunError(f"ibsim {describe_exit(status)}, and the fabric is gone with it.")
        # Its last complaint only says that it gives up.
        cause = self._complaints[0] if self._complaints else f"it {describe_exit(status)}"
        raise RunError(f"ibsim could not load {self.topology.origin}: {cause}")

    def _on_kernel_exit(self, status: int) -> None:
        raise RunError(f"sim-kernel {describe_exit(status)}, so the simulated fabric is out of reach.")


def _choose_names(topology: Topology) -> None:
    if not os.environ.get("IBSIM_SOCKNAME"):
        os.environ["IBSIM_SOCKNAME"] = f"weft-{os.urandom(4).hex()}"
    if ibsim_is_running():
        raise RunError(f"an ibsim runs as IBSIM_SOCKNAME={socket_name()} already. To use it, add --attach.")
    host = os.environ["SIM_HOST"] = os.environ.get("SIM_HOST") or topology.first_host
    if host not in topology.nodes:
        raise RunError(f"SIM_HOST={host} is not in {topology.origin}. Try SIM_HOST={topology.first_host}.")


def _limits(topology: Topology) -> list[str]:
    limits = {
        "-N": len(topology.nodes) + 1,
        "-S": len(topology.switches) + 1,
        "-P": topology.port_count + 1,
        "-L": LIDS_IN_A_TABLE,
    }
    return [word for flag, limit in limits.items() for word in (flag, str(limit))]

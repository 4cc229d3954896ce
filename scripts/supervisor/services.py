"""weft's five services and their bus, kept running."""

import socket
import time
from collections.abc import Callable

from supervisor.child import Child, built, describe_exit, installed, script
from supervisor.loop import Loop
from supervisor.options import LOOPBACK, Options
from supervisor.output import RunError, say

EXIT_REFUSED = 78  # A service's way of saying that a restart would not help.
FIRST_PAUSE_SECONDS = 0.1
LONGEST_PAUSE_SECONDS = 5.0
SECONDS_TO_PROVE_STABLE = 10


class Service:
    """Starts a program again when it dies, after a pause that doubles while it keeps dying."""

    def __init__(
        self, loop: Loop, name: str, command: list[str], on_line: Callable[[str], None], restart: bool
    ) -> None:
        self.child = Child(loop, command, on_line, self._on_exit)
        self._loop = loop
        self._name = name
        self._restart = restart
        self._started_at = 0.0
        self._pause = FIRST_PAUSE_SECONDS

    def start(self) -> None:
        self._started_at = time.monotonic()
        self.child.start()

    def _on_exit(self, status: int) -> None:
        if status == EXIT_REFUSED:
            raise RunError(f"{self._name} refused to start, for the reason above.")
        if not self._restart:
            say(f"{self._name} {describe_exit(status)}; --no-restart leaves it so")
            return
        if time.monotonic() - self._started_at > SECONDS_TO_PROVE_STABLE:
            self._pause = FIRST_PAUSE_SECONDS
        say(f"{self._name} {describe_exit(status)}; restarting it in {self._pause:g} s")
        self._loop.after(self._pause, self.start)
        self._pause = min(2 * self._pause, LONGEST_PAUSE_SECONDS)


class Services:
    def __init__(self, loop: Loop, options: Options, state_dir: str | None) -> None:
        self._last_error = ("", "")
        arguments = _arguments(options, state_dir)
        shim = []
        if options.fabric != "hardware":
            built("lib/libsim-umad.so")
            shim = [script("sim-exec")]

        def service(name: str, wrapper: list[str]) -> Service:
            command = [*wrapper, built(f"bin/{name}"), *arguments]
            return Service(loop, name, command, self._relay, options.restart)

        bus_command = [installed("nats-server"), "--addr", LOOPBACK, "--port", str(options.nats_port)]
        self.bus = Service(loop, "nats-server", bus_command, _relay_trouble, options.restart)
        self.gateway = service("weft-gateway", [])
        self.on_port = [service(f"weft-{name}", shim) for name in ("sm", "discovery", "sa", "perf")]

    def start_on_port(self) -> None:
        for service in self.on_port:
            service.start()

    def _relay(self, line: str) -> None:
        """All five read one config and would each refuse it in the same words. Once is enough."""
        head, _, message = line.partition(": ")
        if " error " in head:
            service = head.rpartition(" ")[2]
            if message == self._last_error[1] and service != self._last_error[0]:
                return
            self._last_error = (service, message)
        say(line)


def check_ports_are_free(options: Options) -> None:
    """Otherwise this run would take another's gateway or bus for its own."""
    if options.http_port == options.nats_port:
        raise RunError(f"--http-port and --nats-port are both {options.http_port}. Change one of them.")
    for flag, port in (("--http-port", options.http_port), ("--nats-port", options.nats_port)):
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind((LOOPBACK, port))
            except OSError as error:
                raise RunError(
                    f"cannot listen on {LOOPBACK}:{port}: {error.strerror}. Choose another port with {flag}."
                ) from error


def _arguments(options: Options, state_dir: str | None) -> list[str]:
    settings = [
        *options.settings,
        f"bus.url={options.nats_url}",
        f"gateway.listen={LOOPBACK}:{options.http_port}",
    ]
    if state_dir:
        settings.append(f"state_dir={state_dir}")
    config = ["--config", options.config] if options.config else []
    return config + [word for setting in settings for word in ("--set", setting)]


def _relay_trouble(line: str) -> None:
    if " [INF] " not in line:
        say(f"nats-server: {line}")

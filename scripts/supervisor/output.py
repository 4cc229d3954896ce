"""The one way to the user's terminal."""

import os

ANNOUNCEMENT = "SUBNET UP"
STDOUT, STDERR = 1, 2


class RunError(Exception):
    """The run cannot go on. The message says what to do."""


def say(line: str, stream: int = STDOUT) -> None:
    _write(_harmless(line), stream)


def announce(details: str) -> None:
    _write(f"{ANNOUNCEMENT} {_harmless(details)}", STDOUT)


def _harmless(line: str) -> str:
    """A host chooses its description, and must neither steer the terminal nor fake the announcement."""
    if not line.isprintable():
        line = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line.expandtabs())
    return line.replace(ANNOUNCEMENT, ANNOUNCEMENT.lower())


def _write(line: str, stream: int) -> None:
    data = f"{line}\n".encode()
    try:
        while data:
            data = data[os.write(stream, data) :]
    except OSError:
        pass  # A full disk or a reader that has left is no reason to stop managing a fabric.

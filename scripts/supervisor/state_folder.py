"""Where the services keep their state."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from supervisor.options import Options
from supervisor.output import RunError


@contextmanager
def state_folder(options: Options) -> Iterator[str | None]:
    """Gives None to leave the choice to the config, whose default outlasts a reboot."""
    if options.state_dir:
        lock = _claim(options.state_dir)
        yield os.path.abspath(options.state_dir)
        os.close(lock)
    elif options.fabric == "hardware":
        yield None
    else:
        import tempfile  # Slow to import, and often not needed.

        with tempfile.TemporaryDirectory(prefix="weft-") as path:
            yield path


def _claim(path: str) -> int:
    try:
        os.makedirs(path, exist_ok=True)
        folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise RunError(f"--state-dir {path}: cannot make this folder: {error.strerror}.") from error
    try:
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        raise RunError(f"--state-dir {path}: another scripts/run is using this folder.") from error
    return folder

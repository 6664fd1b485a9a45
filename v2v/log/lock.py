"""Telling a run that is still going from one that was killed. Both manifests say `running`."""

import contextlib
import fcntl
import os
import weakref
from pathlib import Path


class Lock:
    """Held on a run folder while it is written. The kernel lets go however the process ends."""

    def __init__(self, run: Path) -> None:
        descriptor = os.open(run, os.O_RDONLY)
        self.release = weakref.finalize(self, os.close, descriptor)
        with contextlib.suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(descriptor, fcntl.LOCK_EX)


def is_held(run: Path) -> bool:
    with contextlib.suppress(OSError), contextlib.ExitStack() as closing:
        descriptor = os.open(run, os.O_RDONLY | os.O_DIRECTORY)
        closing.callback(os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False

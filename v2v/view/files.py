"""The only way in which the map reads anything: plain files inside one run folder."""

import contextlib
import errno
import json
import os
import stat
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path
from typing import Any

from v2v.errors import InputError

_MAX_JSON_BYTES = 200_000_000
_FOLDER = os.O_RDONLY | os.O_DIRECTORY


class RunFiles:
    """No link is followed, since a folder from someone else could point anywhere."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._home = os.open(path, _FOLDER)
        self.refused: dict[str, str] = {}  # Why, by name.

    def close(self) -> None:
        os.close(self._home)

    @contextlib.contextmanager
    def _inside(self, folders: tuple[str, ...]) -> Iterator[int]:
        with contextlib.ExitStack() as closing:
            home = self._home
            for name in folders:
                home = os.open(name, _FOLDER | os.O_NOFOLLOW, dir_fd=home)
                closing.callback(os.close, home)
            yield home

    def open(self, *names: str) -> BufferedReader | None:
        """The names of any folders, and then the file's."""
        try:
            with self._inside(names[:-1]) as home:
                flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK  # A pipe would wait.
                descriptor = os.open(names[-1], flags, dir_fd=home)
        except FileNotFoundError:
            return None
        except OSError as error:
            linked = error.errno == errno.ELOOP
            why = "it is a link, and links are not followed" if linked else error.strerror
            self.refused["/".join(names)] = str(why)
            return None
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            return os.fdopen(descriptor, "rb")
        os.close(descriptor)
        self.refused["/".join(names)] = "it is not a plain file"
        return None

    def names(self, *folders: str) -> list[str]:
        with contextlib.suppress(OSError), self._inside(folders) as home:
            return sorted(os.listdir(home))  # noqa: PTH208 (A Path takes no descriptor.)
        return []

    def stamp(self, name: str) -> tuple[int, int, int] | None:
        """It changes when the file does."""
        with contextlib.suppress(OSError):
            status = os.stat(name, dir_fd=self._home, follow_symlinks=False)
            return status.st_ino, status.st_mtime_ns, status.st_size
        return None

    def json(self, name: str) -> Any:
        """None if there is no such file."""
        if not (file := self.open(name)):
            return None
        with file:
            if os.fstat(file.fileno()).st_size > _MAX_JSON_BYTES:
                problem = f"over {_MAX_JSON_BYTES:,} bytes, so v2v did not write it"
                raise InputError(f"{self.path / name}: {problem}. Restore the file.")
            try:
                return json.loads(file.read())
            except (ValueError, RecursionError):
                problem = "not as v2v wrote it. Restore the file."
                raise InputError(f"{self.path / name}: {problem}") from None

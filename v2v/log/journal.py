"""Files that grow together, and end on whole rows even when the disk fills."""

import contextlib
import io
from collections.abc import Callable
from pathlib import Path
from typing import AnyStr

_PENDING_BYTES = 64 << 10


class Journal:
    """Files reach the disk in the order of their opening, so no row names a missing message.

    The first failure is raised. All that comes after it is dropped, or the log would have a hole.
    """

    def __init__(self, run: Path) -> None:
        self.failure: OSError | None = None
        self._run = run
        self._files: list[tuple[io.FileIO, Callable[[], bytes]]] = []
        self._pending_bytes = 0

    def text(self, name: str) -> Callable[[str], None]:
        """Each call of the result takes whole rows."""
        return self._open(name, lambda rows: "".join(rows).encode())

    def binary(self, name: str) -> Callable[[bytes], None]:
        return self._open(name, b"".join)

    def _open(self, name: str, join: Callable[[list[AnyStr]], bytes]) -> Callable[[AnyStr], None]:
        pending: list[AnyStr] = []

        def take() -> bytes:
            data = join(pending)
            pending.clear()
            return data

        def write(rows: AnyStr) -> None:
            pending.append(rows)
            self._pending_bytes += len(rows)
            if self._pending_bytes > _PENDING_BYTES:
                self.flush()

        if self.failure:
            return lambda rows: None
        self._files.append((io.FileIO(self._run / name, "w"), take))
        return write

    def flush(self) -> None:
        self._pending_bytes = 0
        for file, take in self._files:
            if (data := take()) and not self.failure:
                try:
                    _append(file, data)
                except OSError as failure:
                    self.failure = failure
                    raise

    def close(self) -> None:
        with contextlib.ExitStack() as closing:
            for file, _ in self._files:
                closing.callback(self._close, file)
            closing.callback(self._files.clear)
            self.flush()

    def _close(self, file: io.FileIO) -> None:
        with file:
            if (
                self.failure and not file.tell()
            ):  # Without even its header, no reader would take it.
                Path(file.name).unlink(missing_ok=True)


def _append(file: io.FileIO, data: bytes) -> None:
    whole_bytes, rest = file.tell(), memoryview(data)
    try:
        while rest:
            rest = rest[file.write(rest) :]
    except OSError:
        with contextlib.suppress(OSError):
            file.truncate(file.seek(whole_bytes))
        raise

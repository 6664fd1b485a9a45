"""A capture file that can be read more than once, however it is packed."""

import codecs
import gzip
import io
import os
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from v2v._native.decode import NotACaptureError, Reader
from v2v.errors import InputError

_GZIP = b"\x1f\x8b"
_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Source:
    def __init__(self, path: Path, advice: str) -> None:
        """`-` is standard input. `advice` ends the complaint about a file of no known format."""
        self.path, self._advice = path, advice

    def __enter__(self) -> Self:
        try:
            with ExitStack() as files:
                self._open(files)
                self._files = files.pop_all()
        except OSError as error:
            raise InputError(f"{self.path}: cannot be read: {error.strerror}.") from None
        return self

    def __exit__(self, *failure: object) -> None:
        self._files.close()

    def _open(self, files: ExitStack) -> None:
        piped = str(self.path) == "-"
        file = files.enter_context(
            open(sys.stdin.fileno(), "rb", closefd=False) if piped else self.path.open("rb")  # noqa: SIM115
        )
        if not file.seekable() or file.peek(2).startswith(_UTF_16):
            copy = files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            if file.peek(2).startswith(_UTF_16):
                text = io.TextIOWrapper(file, "utf-16", errors="replace")
                while chunk := text.read(1 << 16):
                    copy.write(chunk.encode())
            else:
                shutil.copyfileobj(file, copy)
            self._file: io.BufferedIOBase = copy
        else:
            self._file = file
        self.size = self._file.seek(0, os.SEEK_END)

    @property
    def position(self) -> int:
        return self._file.tell()

    def reader(self, layer: str | None = None) -> Reader:
        """A reader at the first frame. Any earlier one must not be used again."""
        self._file.seek(0)
        packed = self._file.read(len(_GZIP)) == _GZIP
        self._file.seek(0)
        try:
            return Reader(gzip.GzipFile(fileobj=self._file) if packed else self._file, layer)
        except NotACaptureError as error:
            if str(error):
                raise InputError(f"{self.path}: cannot be read: {error}.") from None
            problem = "not a capture" if self.size else "empty, so not a capture"
            raise InputError(f"{self.path}: {problem}. {self._advice}") from None

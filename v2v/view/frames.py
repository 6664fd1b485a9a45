"""A run's capture.pcapng, as blocks of frames that are found by their time and fingerprint."""

import io
import struct
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from v2v._native.decode import Reader
from v2v.events import frame_id
from v2v.log import folder
from v2v.log.capture import Capture
from v2v.model import SECOND
from v2v.view.blocks import Array, Log, Rows, take
from v2v.view.files import RunFiles

_SECTION, _PACKET = b"\x0a\x0d\x0d\x0a", 6
_BLOCK_HEAD = struct.Struct("<II")
_PACKET_HEAD = struct.Struct("<12xIII4x2xH")  # Its time and size, and radiotap's length.
_RADIOTAP_AT = 28
_LEAST_BYTES = 12


def _blocks(data: bytes) -> Iterator[tuple[int, int, int]]:
    """The kind, start and end of each whole one."""
    at, size = 0, len(data)
    while at + _LEAST_BYTES <= size:
        kind, length = _BLOCK_HEAD.unpack_from(data, at)
        if length < _LEAST_BYTES or at + length > size:
            return
        yield kind, at, at + length
        at += length


class Frames(Log):
    def __init__(self, files: RunFiles, start_ns: int, on_rows: Callable[[Rows], None]) -> None:
        super().__init__(files, folder.CAPTURE, on_rows)
        self._start_ns = start_ns

    def head(self, data: bytes) -> int:
        if data.startswith(_SECTION):
            return next((end for _, _, end in _blocks(data)), 0)
        self.damaged = len(data) >= len(_SECTION)
        return 0

    def whole(self, data: bytes) -> int:
        return max((end for _, _, end in _blocks(data)), default=0)

    def parse(self, data: bytes) -> Rows:
        times_s, frames = [], []
        for kind, at, end in _blocks(data):
            if kind == _PACKET and end - at >= _PACKET_HEAD.size:
                high, low, size, radiotap = _PACKET_HEAD.unpack_from(data, at)
                times_s.append(((high << 32 | low) - self._start_ns) / SECOND)
                at += _RADIOTAP_AT
                frames.append(data[at + radiotap : min(end, at + size)])
        return {
            "t": np.array(times_s, float),
            "id": np.fromiter(map(frame_id, frames), np.int64, len(frames)),
            "size": np.fromiter(map(len, frames), np.int64, len(frames)),
            "frame": np.fromiter(frames, object, len(frames)),
        }

    def find(self, ids: Array, from_s: float, to_s: float, near_s: float | None = None) -> Rows:
        """Each of these frames once, if it was captured then."""
        rows = self.between(from_s, to_s, near_s)
        rows = take(rows, np.isin(rows["id"], ids))
        return take(rows, np.sort(np.unique(rows["id"], return_index=True)[1]))

    def reader(self, rows: Rows) -> Reader:
        """For `v2v.decode`, as if these frames were a file."""
        times_ns = (self._start_ns + round(t * SECOND) for t in rows["t"].tolist())
        return _reader(zip(times_ns, rows["frame"], strict=True))


def _reader(frames: Iterable[tuple[int, bytes]]) -> Reader:
    file = io.BytesIO()
    capture = Capture(file.write, 0)
    for unix_ns, frame in frames:
        capture.write(min(max(0, unix_ns), 2**64 - 1), frame)
    file.seek(0)
    return Reader(file)

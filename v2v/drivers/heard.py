"""The frames in a capture or a recording, each with the Unix time at which it was heard."""

import dataclasses
import itertools
import time
from collections.abc import Iterator
from pathlib import Path

from v2v import phys
from v2v._native.wire import Signed, WireError, read_frame, read_spdu
from v2v.log import folder
from v2v.log.capture import last_whole_ns, read_capture
from v2v.model import SECOND
from v2v.radio import gr_recording
from v2v.radio.recording import RecordedFrame, Recording
from v2v.wire.frame import FCS_BYTES
from v2v.wire.ieee1609dot2 import from_time64

Frame = tuple[int, bytes, float | None]  # When its last sample came, its bytes, and its SNR.

_SEARCHED_FRAMES = 1000


class Heard:
    def __init__(self, path: Path, phy: str) -> None:
        """`path` may also be a run folder, for its capture."""
        self.path = path / folder.CAPTURE if path.is_dir() else path
        self.notes: list[str] = []
        self.recording: Recording | None = None
        frames: Iterator[Frame]
        if self.path.suffix.lower().startswith(".sigmf"):
            self.recording = Recording(self.path, self.notes.append)
            frames = self._decode(self.recording, phy)
        else:
            frames = ((time_ns, frame, None) for time_ns, frame in read_capture(self.path))
        head = list(itertools.islice(frames, 1))
        self.frames = itertools.chain(head, frames)
        self.first_ns = head[0][0] if head else time.time_ns()
        # When the file stops showing the air. None for a whole capture, which cannot tell.
        if self.recording:
            self.end_ns = (
                self.recording.time_ns(self.recording.sample_count)
                if self.recording.is_dated
                else None
            )
        elif (end_ns := last_whole_ns(self.path)) is not None:
            self.notes.append(
                f"{self.path.name} is cut short or damaged, and is played up to there."
            )
            self.end_ns = end_ns
        else:
            self.end_ns = None

    @property
    def run(self) -> Path | None:
        """The run that made this file, if the file is still in its folder."""
        ours = self.path.name == folder.CAPTURE or self.path.stem == Path(folder.IQ).stem
        return self.path.parent if ours and (self.path.parent / folder.MANIFEST).exists() else None

    def _decode(self, recording: Recording, phy: str) -> Iterator[Frame]:
        if round(recording.sample_rate_hz / 1e6) != 10:
            self.notes.append(f"{self.path.name} is not sampled at 802.11p's 10 MS/s.")
        found = recording.frames() if phy == phys.BUILTIN else _by_gr_ieee802_11(recording)
        frames = (
            (
                recording.time_ns((f.sample_start or 0) + f.sample_count),
                f.psdu[:-FCS_BYTES],
                f.snr_db,
            )
            for f in found
        )
        if recording.is_dated:
            return frames
        # Without a date, every message would be stale.
        head = list(itertools.islice(frames, _SEARCHED_FRAMES))
        claims = ((_generated_ns(frame), time_ns) for time_ns, frame, _ in head)
        shift_ns = next((made - heard for made, heard in claims if made), time.time_ns())
        self.notes.append(
            f"{self.path.name} has no core:datetime. It is dated by its first signed message, if "
            "any, so latencies are relative to that one's, and a replayed message looks fresh."
        )
        return ((ns + shift_ns, frame, snr) for ns, frame, snr in itertools.chain(head, frames))


def _by_gr_ieee802_11(recording: Recording) -> Iterator[RecordedFrame]:
    """It gives no positions, so ours lends them. A frame that only it finds takes the last one."""
    places: dict[bytes, list[int]] = {}
    for frame in recording.frames():
        places.setdefault(frame.psdu, []).append(frame.sample_start or 0)
    start = 0
    for frame in gr_recording.frames(recording):
        start = places[frame.psdu].pop(0) if places.get(frame.psdu) else start
        yield dataclasses.replace(frame, sample_start=start)


def _generated_ns(frame: bytes) -> int | None:
    try:
        spdu = read_spdu(read_frame(frame)[2])
    except WireError:
        return None
    if isinstance(spdu, Signed) and spdu.generation_us:
        return min(from_time64(spdu.generation_us), 4_000_000_000 * SECOND)
    return None

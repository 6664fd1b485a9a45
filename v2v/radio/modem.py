"""The frames that wait to be sent, and their FCS."""

import time
import zlib
from collections import deque

from v2v._native import phy
from v2v.radio.air import GAP, Samples
from v2v.wire.frame import FCS_BYTES

MAX_WAIT_S = 0.1
MAX_WAITING = 4096


def with_fcs(frame: bytes) -> bytes:
    return frame + zlib.crc32(frame).to_bytes(FCS_BYTES, "little")


class TransmitQueue:
    """A frame that has waited 100 ms for the channel is dropped."""

    def __init__(self, rate_mbps: float, mtu: int) -> None:
        if rate_mbps not in phy.RATES_MBPS:
            raise ValueError(f"{rate_mbps} Mb/s is not among {phy.RATES_MBPS}")
        self.rate_mbps = rate_mbps
        self._max_bytes = min(mtu, phy.MAX_PSDU_BYTES) - FCS_BYTES
        self._waiting: deque[tuple[float, bytes]] = deque()
        self.counters = dict.fromkeys(["transmitted", "oversize", "expired", "overflowed"], 0)

    def put(self, frame: bytes, arrived_s: float) -> None:
        """`arrived_s` is a reading of the monotonic clock."""
        if len(frame) > self._max_bytes:
            self.counters["oversize"] += 1
        elif len(self._waiting) >= MAX_WAITING:
            self.counters["overflowed"] += 1
        else:
            self._waiting.append((arrived_s + MAX_WAIT_S, frame))

    def next_psdu(self) -> bytes | None:
        while self._waiting:
            deadline_s, frame = self._waiting.popleft()
            if time.monotonic() <= deadline_s:
                self.counters["transmitted"] += 1
                return with_fcs(frame)
            self.counters["expired"] += 1
        return None

    def next_burst(self) -> Samples | None:
        """The next PSDU, through the built-in PHY."""
        if psdu := self.next_psdu():
            return phy.modulate(psdu, self.rate_mbps, self.counters["transmitted"] % 127 + 1)
        return None

    def occupancy_s(self, psdu: bytes) -> float:
        return (phy.frame_samples(len(psdu), self.rate_mbps) + GAP) / phy.SAMPLE_RATE_HZ


def without_fcs(frame: phy.Frame) -> bytes:
    return frame.psdu[:-FCS_BYTES]

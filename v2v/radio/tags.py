"""Reading a stream's tags: where bursts begin, and when samples were heard."""

from collections import deque

import numpy as np
import pmt

from v2v._native import phy
from v2v.radio.air import Samples
from v2v.radio.gateway import ComplexBlock
from v2v.radio.pdu import PACKET_LEN

SAMPLE_TIME = pmt.intern("sample_time")
"""When the tagged sample reached the radio, in seconds on the monotonic clock."""


class BurstReader:
    def __init__(self) -> None:
        self._parts: list[Samples] = []
        self._missing = 0

    @property
    def begun(self) -> bool:
        return self._missing > 0

    def take(self, block: ComplexBlock, samples: Samples, at: int) -> tuple[int, Samples | None]:
        """Read on in a block's input. Returns the new position, and a burst if one ended there."""
        if not self._missing:
            tags = block.get_tags_in_window(0, at, at + 1, PACKET_LEN)
            # Samples without a tag go out as a burst of their own.
            self._missing = max(1, pmt.to_long(tags[0].value)) if tags else len(samples) - at
        part = samples[at : at + self._missing].copy()
        self._parts.append(part)
        self._missing -= len(part)
        if self._missing:
            return at + len(part), None
        parts, self._parts = self._parts, []
        return at + len(part), np.concatenate(parts) if len(parts) > 1 else part


class SampleTimes:
    """The latest `sample_time` tags of a stream. False until there has been one."""

    def __init__(self) -> None:
        self._anchors: deque[tuple[int, float]] = deque(maxlen=64)  # Newest first.

    def __bool__(self) -> bool:
        return bool(self._anchors)

    def read(self, block: ComplexBlock, count: int) -> None:
        for tag in block.get_tags_in_window(0, 0, count, SAMPLE_TIME):
            self._anchors.appendleft((tag.offset, pmt.to_double(tag.value)))

    def end_s(self, frame: phy.Frame) -> float | None:
        for position, time_s in self._anchors:
            if position <= frame.sample_start:
                end = frame.sample_start + frame.sample_count
                return time_s + (end - position) / phy.SAMPLE_RATE_HZ
        return None

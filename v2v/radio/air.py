"""The loopback channel: one continuous stream of samples, made as the clock allows.

A sample leaves only after its moment has passed, so a frame takes its true airtime to arrive.
Bursts take turns in the order that they come, and never collide.
"""

import time
from collections import deque
from collections.abc import Callable
from random import Random

import numpy as np
from numpy.typing import NDArray

from v2v._native.phy import FADING_MODELS, SAMPLE_RATE_HZ, Channel, fade
from v2v.phys import GAP_S
from v2v.radio.tape import Tape

Samples = NDArray[np.complex64]

CHUNK = 8192
GAP = round(GAP_S * SAMPLE_RATE_HZ)
# How far past a frame a receiver looks before it lets go of it: ours, and gr-ieee802-11.
_TAIL, _LONG_TAIL = 16, 800
_BOOKING = 100_000  # Bursts are placed at most 10 ms ahead.
_LATE = 100_000
_STALL = 2_500_000
_HEADROOM = 12  # For the peaks of a frame, in a fade that has strengthened it.


class Air:
    def __init__(
        self,
        snr_db: float | None,
        cfo_hz: float,
        seed: int,
        fading: str | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """Without an SNR the channel is ideal, with no noise and no offset."""
        self._channel = None if snr_db is None else Channel(snr_db, cfo_hz, seed)
        if fading and fading not in FADING_MODELS:
            raise ValueError(f"{fading!r} is not among {FADING_MODELS}")
        self._fading = fading
        self._noise = 0 if snr_db is None else 10 ** (-snr_db / 20)
        self._tape: Tape | None = None
        self._random = Random(seed)
        self._clock = clock
        self._epoch_s: float | None = None
        self._position = 0
        self._free = 0
        self._bursts: deque[tuple[int, Samples]] = deque()
        self.counters = dict.fromkeys(["samples", "late_samples", "max_lag_us", "stalls"], 0)

    def tap(self) -> Tape:
        self._tape = Tape(full_scale=_HEADROOM * (1 + self._noise))
        return self._tape

    def _now(self) -> int:
        now_s = self._clock()
        if self._epoch_s is None:
            self._epoch_s = now_s
        lag = int((now_s - self._epoch_s) * SAMPLE_RATE_HZ) - self._position
        counters = self.counters
        counters["max_lag_us"] = max(counters["max_lag_us"], int(lag * 1e6 / SAMPLE_RATE_HZ))
        if lag > _STALL:
            # Like a radio after an overflow: the stream goes on from now, and owes nothing.
            self._epoch_s += lag / SAMPLE_RATE_HZ
            counters["stalls"] += 1
            lag = 0
        return self._position + lag

    @property
    def has_room(self) -> bool:
        return self._free < self._now() + _BOOKING

    def add(self, burst: Samples) -> None:
        length = len(burst)
        if self._fading:
            burst = fade(burst, self._fading, self._random.getrandbits(64))
        start = max(self._now(), self._free, self._position)
        self._bursts.append((start, burst))
        self._free = start + length + GAP

    @property
    def busy(self) -> bool:
        return bool(self._bursts)

    def delay_s(self) -> float:
        """How long until `fill` is worth calling: a chunk from now, or at the end of a burst."""
        due = self._position + CHUNK
        if self._bursts:
            first, burst = self._bursts[0]
            end = first + len(burst)
            due = min(due, end + (_TAIL if self._position < end + _TAIL else _LONG_TAIL))
        return max(0, due - self._now()) / SAMPLE_RATE_HZ

    def fill(self, out: Samples) -> int:
        """Write the samples whose moment has passed, and return how many there are."""
        start, now = self._position, self._now()
        end = max(start, min(start + len(out), now))
        self.counters["samples"] += end - start
        if now - start > _LATE:
            self.counters["late_samples"] += end - start

        clean = np.zeros(end - start, np.complex64)
        for first, burst in self._bursts:
            if first >= end:
                break
            part = burst[max(0, start - first) : end - first]
            offset = max(0, first - start)
            clean[offset : offset + len(part)] = part
        while self._bursts and self._bursts[0][0] + len(self._bursts[0][1]) + _LONG_TAIL <= end:
            self._bursts.popleft()
        if self._channel:
            self._channel.apply(clean, out[: len(clean)])
        else:
            out[: len(clean)] = clean
        if self._tape and self._epoch_s is not None:
            self._tape.write(out[: len(clean)], self._epoch_s + start / SAMPLE_RATE_HZ)
        self._position = end
        return len(clean)

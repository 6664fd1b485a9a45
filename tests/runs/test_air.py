"""The loopback channel's pacing, against a clock that the test turns."""

import numpy as np

from v2v.radio.air import GAP, Air


class Clock:
    now_s = 0.0

    def read(self):
        return self.now_s

    def sleep(self, seconds):
        self.now_s += seconds


def play(air, clock, count):
    parts = []
    while sum(map(len, parts)) < count:
        out = np.empty(30_000, np.complex64)
        clock.sleep(air.delay_s() + 1e-7)
        parts.append(out[: air.fill(out)])
        assert air.counters["samples"] <= clock.now_s * 1e7 + 1, "a sample came early"
    return np.concatenate(parts)


def test_bursts_take_turns_and_never_start_in_the_past():
    clock = Clock()
    air = Air(None, 0, 1, clock=clock.read)
    before = play(air, clock, 10_000)
    clock.sleep(0.001)
    for level in (1, 2):
        air.add(np.full(9000, level, np.complex64))
    stream = play(air, clock, 50_000).real
    first, second = (np.flatnonzero(stream == level) for level in (1, 2))
    assert not before.any() and abs(first[0] - 10_000) <= 2
    assert len(first) == len(second) == 9000 and second[0] - first[-1] - 1 == GAP
    assert air.counters["late_samples"] == air.counters["stalls"] == 0


def test_a_short_delay_is_made_up_and_a_long_one_is_not():
    clock = Clock()
    air = Air(25, 0, 1, clock=clock.read)
    play(air, clock, 1)
    clock.sleep(0.05)
    play(air, clock, 600_000)
    assert air.counters["late_samples"] > 390_000 and clock.now_s < 0.062
    clock.sleep(1)
    play(air, clock, 600_000)
    assert air.counters["stalls"] == 1 and clock.now_s > 1.11


def test_a_burst_that_comes_just_after_a_stall_does_not_wait_it_out_again():
    clock = Clock()
    air = Air(None, 0, 1, clock=clock.read)
    play(air, clock, 1)
    clock.sleep(1)
    air.add(np.ones(1000, np.complex64))
    assert play(air, clock, 20_000).real.sum() == 1000 and air.has_room
    assert air.counters["stalls"] == 1 and air.counters["max_lag_us"] >= 1_000_000

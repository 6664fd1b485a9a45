"""The receiver's speed on a recorded channel: in a flowgraph, and the kernel alone."""

from collections.abc import Iterator
from random import Random

import numpy as np

from v2v import phys
from v2v._native import phy
from v2v.bench.phy import Row, make_row
from v2v.bench.phy.receivers import through_flowgraph, through_kernel
from v2v.radio import backends
from v2v.radio.air import Samples
from v2v.radio.modem import with_fcs

_PSDU_BYTES = 300
_SNR_DB, _CFO_HZ = 25, 11_800
_RECORDING_SAMPLES = 2_000_000
# Rate, and the share of the time that the channel is busy. Gaps are never under a SIFS.
_WORKLOADS = ((6.0, 0.9), (27.0, 0.8), (6.0, 0.0))


def measure(seconds: float) -> Iterator[Row]:
    """`seconds` of air go through each engine. A frame counts if its bytes are those sent."""
    repeats = max(1, round(seconds * phy.SAMPLE_RATE_HZ / _RECORDING_SAMPLES))
    for rate_mbps, busy in _WORKLOADS:
        samples, frames = _record(rate_mbps, busy)
        runs = {
            (name, "gnuradio"): through_flowgraph(name, samples, repeats)
            for name in backends.available()
        }
        runs[phys.BUILTIN, "kernel"] = through_kernel(samples, repeats)
        _, peer_cpu_s = runs.get((phys.GR_IEEE802_11, "gnuradio"), (None, None))
        for (name, engine), (decoded, cpu_s) in runs.items():
            per_cpu_s = repeats * len(samples) / cpu_s
            like_for_like = (name, engine) == (phys.BUILTIN, "gnuradio")
            yield make_row(
                benchmark="speed",
                phy=name,
                engine=engine,
                rate_mbps=rate_mbps,
                psdu_bytes=_PSDU_BYTES,
                busy=busy,
                frames=repeats * len(frames),
                decoded=sum(frame in frames for frame in decoded),
                ms_per_cpu_s=round(per_cpu_s / 1e6, 1),
                real_time=round(per_cpu_s / phy.SAMPLE_RATE_HZ, 2),
                times_peer=round(peer_cpu_s / cpu_s, 1) if peer_cpu_s and like_for_like else None,
            )


def _record(rate_mbps: float, busy: float) -> tuple[Samples, set[bytes]]:
    random = Random(1)
    samples = np.zeros(_RECORDING_SAMPLES, np.complex64)
    frames: set[bytes] = set()
    if busy:
        period = round(phy.frame_samples(_PSDU_BYTES, rate_mbps) / busy)
        for start in range(period // 20, len(samples) - period, period):
            frame = random.randbytes(_PSDU_BYTES - 4)
            burst = phy.modulate(with_fcs(frame), rate_mbps, len(frames) % 127 + 1)
            samples[start : start + len(burst)] = burst
            frames.add(frame)
    phy.Channel(_SNR_DB, _CFO_HZ, 1).apply(samples, samples)
    return samples, frames

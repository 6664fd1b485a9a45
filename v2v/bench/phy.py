"""The receiver's speed on a recorded channel: in a flowgraph, and the kernel alone."""

import tempfile
import time
from collections.abc import Iterator
from random import Random
from typing import Any

import numpy as np

from v2v import phys
from v2v._native import phy
from v2v.radio import backends
from v2v.radio.air import Samples
from v2v.radio.modem import with_fcs, without_fcs

_PSDU_BYTES = 300
_SNR_DB, _CFO_HZ = 25, 11_800
_RECORDING_SAMPLES = 2_000_000
_BUFFER = 1 << 15
# Rate, and the share of the time that the channel is busy. Gaps are never under a SIFS.
_WORKLOADS = ((6.0, 0.9), (27.0, 0.8), (6.0, 0.0))


def measure(seconds: float) -> Iterator[dict[str, Any]]:
    """`seconds` of air go through each engine. A frame counts if its bytes are those sent."""
    repeats = max(1, round(seconds * phy.SAMPLE_RATE_HZ / _RECORDING_SAMPLES))
    for rate_mbps, busy in _WORKLOADS:
        samples, frames = _record(rate_mbps, busy)
        runs = [(name, "gnuradio") for name in backends.available()] + [(phys.BUILTIN, "kernel")]
        for name, engine in runs:
            if engine == "kernel":
                decoded, cpu_s = _through_kernel(samples, repeats)
            else:
                decoded, cpu_s = _through_flowgraph(samples, repeats, name)
            per_cpu_s = repeats * len(samples) / cpu_s
            yield {
                "phy": name,
                "engine": engine,
                "rate_mbps": rate_mbps,
                "busy": busy,
                "frames": repeats * len(frames),
                "decoded": sum(frame in frames for frame in decoded),
                "ms_per_cpu_s": round(per_cpu_s / 1e6, 1),
                "real_time": round(per_cpu_s / phy.SAMPLE_RATE_HZ, 2),
            }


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


def _through_kernel(samples: Samples, repeats: int) -> tuple[list[bytes], float]:
    receiver = phy.Receiver()
    buffers = [samples[start : start + _BUFFER] for start in range(0, len(samples), _BUFFER)]
    started_s = time.process_time()
    decoded = [without_fcs(frame) for part in buffers * repeats for frame in receiver.push(part)]
    return decoded, time.process_time() - started_s


def _through_flowgraph(samples: Samples, repeats: int, name: str) -> tuple[list[bytes], float]:
    from v2v.radio import pdu
    from v2v.radio.playback import Playback

    with tempfile.NamedTemporaryFile() as file:
        samples.tofile(file.name)
        playback = Playback(file.name, repeats * len(samples), name)
        started_s = time.process_time()
        playback.run()
        cpu_s = time.process_time() - started_s
    return [pdu.frame_in(message) or b"" for message in playback.pdus()], cpu_s

"""Random frames through a simulated channel, and how many of them a receiver loses."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

import numpy as np

from v2v import phys
from v2v._native import phy
from v2v.bench.phy.receivers import through_flowgraph, through_kernel
from v2v.radio.air import Samples
from v2v.radio.modem import with_fcs
from v2v.wire.frame import FCS_BYTES

IDEAL = "ideal"
AWGN = "awgn"

_CARRIER_HZ = 5.9e9
# gr-ieee802-11 needs 29 us between frames, and more samples after the last one.
_LEAD_SAMPLES, _TRAIL_SAMPLES, _FLUSH_SAMPLES = (400, 600), 200, 4000
_RECORDING_SAMPLES = 4_000_000


@dataclass(frozen=True)
class Link:
    rate_mbps: float
    psdu_bytes: int
    channel: str = AWGN  # Or a fading model.
    # Of the transmitter's one oscillator, so of both carrier and sample clock. The sign alternates
    # from frame to frame, and each frame also comes a random fraction of a sample late.
    offset_ppm: float = 0


def count_lost(link: Link, receiver: str, snr_db: float, frames: int, seed: int) -> int:
    """A frame arrives only if its bytes are those sent. The samples are the same for any receiver.

    `receiver` is a PHY's name, or `IDEAL` on a link with only white noise.
    """
    lost = 0
    for samples, sent in recordings(link, snr_db, frames, seed):
        if receiver == IDEAL:
            decoded = _decode_ideally(link, samples, list(sent))
        elif receiver == phys.BUILTIN:
            decoded, _ = through_kernel(samples)
        else:
            decoded, _ = through_flowgraph(receiver, samples)
        lost += len(set(sent.values()).difference(decoded))
    return lost


def recordings(
    link: Link, snr_db: float, frames: int, seed: int
) -> Iterator[tuple[Samples, dict[int, bytes]]]:
    """Streams of a bounded length, each with its frames by their first sample as sent.

    A seed fixes the frames and the noise at every SNR and offset, which steadies comparisons.
    """
    random = Random(seed)
    noise = phy.Channel(snr_db, 0, random.getrandbits(64))
    at_once = _RECORDING_SAMPLES // phy.frame_samples(link.psdu_bytes, link.rate_mbps)
    for first in range(0, frames, at_once):
        bursts, sent, length = [], {}, 0
        for number in range(first, min(first + at_once, frames)):
            frame, lead = (
                random.randbytes(link.psdu_bytes - FCS_BYTES),
                random.randint(*_LEAD_SAMPLES),
            )
            modulated = phy.modulate(with_fcs(frame), link.rate_mbps, number % 127 + 1)
            burst = np.concatenate([_silence(lead), modulated, _silence(_TRAIL_SAMPLES)])
            bursts.append(_propagate(link, burst, (-1) ** number, random))
            sent[length + lead] = frame
            length += len(bursts[-1])
        samples = np.concatenate([*bursts, _silence(_FLUSH_SAMPLES)])
        noise.apply(samples, samples)
        yield samples, sent


def _propagate(link: Link, burst: Samples, sign: int, random: Random) -> Samples:
    fading_seed, delay_samples = random.getrandbits(64), random.random()
    if link.channel != AWGN:
        burst = phy.fade(burst, link.channel, fading_seed)
    if ppm := sign * link.offset_ppm:
        burst = phy.resample(burst, delay_samples, ppm)
        phy.Channel(math.inf, ppm * 1e-6 * _CARRIER_HZ, 0).apply(burst, burst)
    return burst


def _decode_ideally(link: Link, samples: Samples, starts: list[int]) -> list[bytes]:
    length = phy.frame_samples(link.psdu_bytes, link.rate_mbps)
    psdus = (
        phy.decode_ideally(samples[start : start + length], link.rate_mbps, link.psdu_bytes)
        for start in starts
    )
    return [psdu[:-FCS_BYTES] for psdu in psdus if psdu]


def _silence(samples: int) -> Samples:
    return np.zeros(samples, np.complex64)

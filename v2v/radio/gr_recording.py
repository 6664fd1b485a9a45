"""A recording's frames as gr-ieee802-11 finds them."""

import tempfile
from collections.abc import Iterator

import numpy as np

from v2v import phys
from v2v._native import phy
from v2v.errors import RunError
from v2v.radio import backends
from v2v.radio.air import Samples
from v2v.radio.modem import with_fcs
from v2v.radio.recording import RecordedFrame, Recording

_NOISE_BELOW_DB = 45
_BLOCK = 256
_FLUSH_SAMPLES = 4000


def frames(recording: Recording) -> Iterator[RecordedFrame]:
    backends.load(phys.GR_IEEE802_11)
    from v2v.radio import pdu
    from v2v.radio.playback import Playback

    with tempfile.NamedTemporaryFile() as file:
        try:
            for samples in _with_noise(recording):
                file.write(samples.tobytes())
            file.flush()
        except OSError as error:
            raise RunError(f"{file.name}: {error.strerror}. Set TMPDIR to a larger disk.") from None
        playback = Playback(file.name, recording.sample_count + _FLUSH_SAMPLES, phys.GR_IEEE802_11)
        playback.run()
    for message in playback.pdus():
        psdu = with_fcs(pdu.frame_in(message) or b"")
        rate_mbps, snr_db, cfo_hz = (
            pdu.number_in(message, key) or 0.0 for key in ("rate_mbps", "snr", "cfo_hz")
        )
        cfo_hz *= recording.sample_rate_hz / phy.SAMPLE_RATE_HZ
        count = phy.frame_samples(len(psdu), rate_mbps)
        yield RecordedFrame(None, count, rate_mbps, psdu, snr_db, cfo_hz)


def _with_noise(recording: Recording) -> Iterator[Samples]:
    """Its detector needs noise between frames, and its last frame needs samples after it."""
    strongest = 0.0
    for samples in _finite(recording):
        whole = samples[: len(samples) // _BLOCK * _BLOCK].astype(complex).reshape(-1, _BLOCK)
        strongest = max(strongest, whole.var(axis=1).max(initial=0))
    scale = np.float32(strongest**-0.5 if strongest else 1)
    noise = phy.Channel(_NOISE_BELOW_DB, 0, 1)
    for samples in _finite(recording):
        scaled = samples * scale
        noise.apply(scaled, scaled)
        yield scaled
    flush = np.full(_FLUSH_SAMPLES, scaled.mean(), np.complex64)
    noise.apply(flush, flush)
    yield flush


def _finite(recording: Recording) -> Iterator[Samples]:
    return (np.nan_to_num(samples, posinf=0, neginf=0) for samples in recording.buffers())

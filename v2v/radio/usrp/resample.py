"""Between the PHY's 10 MS/s and the 12.5 MS/s of a radio that cannot make 10."""

from typing import Any

import numpy as np

from v2v.radio.air import Samples
from v2v.radio.gateway import STREAM_BUFFER

_UP, _DOWN = 5, 4
_FILTER_RATE_HZ = 50e6
# Flat to the outermost subcarrier at 4.1 MHz, and 60 dB down from 5.9 MHz, which folds onto it.
_TAPS, _CUTOFF_HZ, _KAISER_BETA = 101, 5e6, 5.65
# GNU Radio's resampler looks ahead, so a sample comes out this much before its tag says.
LEAD_NS = round((_TAPS - 1) / 2 / _FILTER_RATE_HZ * 1e9)


def down() -> Any:
    """A block for the receive stream."""
    from gnuradio import filter

    taps = np.sinc(2 * _CUTOFF_HZ / _FILTER_RATE_HZ * (np.arange(_TAPS) - _TAPS // 2))
    taps *= np.kaiser(_TAPS, _KAISER_BETA)
    block = filter.rational_resampler_ccf(_DOWN, _UP, list(_DOWN * taps / taps.sum()))
    block.set_min_output_buffer(STREAM_BUFFER)
    return block


def up(burst: Samples) -> Samples:
    """A whole burst at once, so that no part of it stays behind in a filter."""
    count = -(-len(burst) // 80) * 80  # Whole symbols keep the transform's factors small.
    spectrum = np.fft.fft(burst, count)
    wider = np.zeros(count * _UP // _DOWN, spectrum.dtype)
    wider[: count // 2], wider[-count // 2 :] = spectrum[: count // 2], spectrum[-count // 2 :]
    return (np.fft.ifft(wider) * (_UP / _DOWN)).astype(np.complex64)

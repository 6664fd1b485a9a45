"""The IEEE 802.11p OFDM physical layer.

Calls take whole buffers and release the GIL, and any thread may use any object. Samples are
one-dimensional complex64 arrays; anything else raises TypeError. NumPy is imported only once an
array is needed.
"""

from typing import Final, final

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE_HZ: Final[float]
MAX_PSDU_BYTES: Final[int]
RATES_MBPS: Final[tuple[float, ...]]
FADING_MODELS: Final[tuple[str, ...]]

def frame_samples(psdu_bytes: int, rate_mbps: float) -> int:
    """A frame's airtime: 400 samples, and 80 per data symbol. It holds above MAX_PSDU_BYTES too."""

def modulate(psdu_with_fcs: bytes, rate_mbps: float, scrambler_seed: int) -> NDArray[np.complex64]:
    """One frame at mean power 1, one sample longer than `frame_samples` for the window's overlap.

    The FCS is sent as given. Raises ValueError unless the PSDU has 1 to MAX_PSDU_BYTES bytes, the
    rate is in RATES_MBPS and the seed is 1 to 127.
    """

def fade(burst: NDArray[np.complex64], model: str, seed: int) -> NDArray[np.complex64]:
    """A contiguous burst through one realisation of a model, 12 samples late and 32 longer."""

def resample(
    burst: NDArray[np.complex64], delay_samples: float, clock_ppm: float
) -> NDArray[np.complex64]:
    """A contiguous burst, 0 to 1 samples late, from a sample clock up to 1000 ppm fast or slow.

    The length stays the same, so the burst should end with enough silence for a slow clock.
    """

def decode_ideally(burst: NDArray[np.complex64], rate_mbps: float, psdu_bytes: int) -> bytes | None:
    """The PSDU of a contiguous frame that starts at the first sample, in a channel of gain 1.

    Nothing is estimated, so this is the baseline for sensitivity in white noise. The result is None
    if the FCS is bad or the samples end too soon.
    """

def viterbi_kernel() -> str:
    """The decoder that this processor uses, `avx2` or `portable`. Their results are identical."""

@final
class Channel:
    """A carrier offset and white Gaussian noise, the same however the stream is cut."""

    def __new__(cls, snr_db: float, cfo_hz: float, seed: int) -> Channel:
        """`snr_db` compares power 1 with the noise in the full 10 MHz; infinity adds no noise.

        `seed` is an unsigned 64-bit number.
        """

    def apply(self, samples: NDArray[np.complex64], out: NDArray[np.complex64]) -> None:
        """Write the next part of the stream to `out`: contiguous, as long, and maybe `samples`."""

@final
class Frame:
    """A frame whose FCS is good."""

    @property
    def psdu(self) -> bytes:
        """The FCS is included."""

    @property
    def rate_mbps(self) -> float: ...
    @property
    def sample_start(self) -> int:
        """The first sample of the short training field; negative if the stream began after it."""

    @property
    def sample_count(self) -> int: ...
    @property
    def snr_db(self) -> float:
        """Mean signal power during the frame over the noise power in the full 10 MHz."""

    @property
    def cfo_hz(self) -> float:
        """How far the frame's carrier is above the receiver's."""

@final
class Receiver:
    """Finds the frames in a stream, whatever its scale and however it is cut into buffers."""

    def push(self, samples: NDArray[np.complex64]) -> list[Frame]:
        """Take the next samples, and return the frames that end in them.

        A frame usually comes out 7 samples before its end. Late echoes can delay it by 16.
        """

    def flush(self) -> list[Frame]:
        """End the frames in progress, and return any that lacked only their last few samples."""

    @property
    def counters(self) -> dict[str, int]:
        """`preambles` found, and how many of them have ended each way.

        The ways are `bad_signal`, `bad_fcs`, `truncated` (the signal or the stream stopped),
        `evicted` (given up for later frames) and `frames`.
        """

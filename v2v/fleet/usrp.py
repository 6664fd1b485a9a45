"""A USRP profile: a file in hw/usrp, or a fleet's `link.usrp`. docs/usrp.md explains the keys."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator

from v2v import bundled
from v2v._native.phy import SAMPLE_RATE_HZ
from v2v.fleet.document import Document, Keys
from v2v.fleet.section import Versioned, name_or_file, one_of, pair

# No master clock of the N310 is a multiple of 10 MHz, so there the host resamples by 4/5.
RESAMPLED_RATE_HZ = 12.5e6
_MAX_CHAIN = 4

Padding = Annotated[int, Field(ge=0, le=20_000)]


class Usrp(Versioned):
    profile: Annotated[str, name_or_file(bundled.usrp_profiles, "profile")] | None = None
    title: str = ""
    args: str = ""
    tx_args: str = ""
    rx_args: str = ""
    channel: int = Field(default=0, ge=0, le=7)
    frequency_hz: float | None = None
    setup: Annotated[str, one_of(lambda: ["cabled", "shielded", "open"])] = "open"
    master_clock_hz: float | None = Field(default=None, ge=SAMPLE_RATE_HZ, le=1e9)
    sample_rate_hz: float = SAMPLE_RATE_HZ
    lo_offset_hz: float = Field(default=0, ge=-1e8, le=1e8)
    tx_gain_db: float = 0
    rx_gain_db: float = 0
    tx_antenna: str = "TX/RX"
    rx_antenna: str = "RX2"
    clock_source: Annotated[str, one_of(lambda: ["internal", "external", "gpsdo", "mimo"])] = (
        "internal"
    )
    time_source: Annotated[str, one_of(lambda: ["external", "gpsdo"])] | None = None
    amplitude: float = Field(default=0.25, gt=0, le=1)
    padding_samples: Annotated[tuple[Padding, Padding], pair("before, after")] = (100, 1000)
    tx_lead_ms: float | None = Field(default=None, gt=0, le=50)
    buffer_samples: int = Field(default=4096, ge=256, le=32_768)

    @field_validator("frequency_hz")
    @classmethod
    def _in_hertz(cls, frequency_hz: float | None) -> float | None:
        if frequency_hz is not None and not 1e7 <= frequency_hz <= 1e10:
            raise ValueError(f"{frequency_hz:g} is not in hertz. For 5,900 MHz, write 5.9e9.")
        return frequency_hz

    @field_validator("sample_rate_hz")
    @classmethod
    def _known_rate(cls, rate_hz: float) -> float:
        if rate_hz not in (SAMPLE_RATE_HZ, RESAMPLED_RATE_HZ):
            raise ValueError(f"{rate_hz:g} is not a choice. Choose from: 10e6, 12.5e6.")
        return rate_hz

    @property
    def contained(self) -> bool:
        return self.setup != "open"

    def device_args(self, direction: str) -> str:
        """In UHD, the later of two equal keys counts."""
        clock = f"master_clock_rate={self.master_clock_hz:.0f}" if self.master_clock_hz else ""
        own = self.tx_args if direction == "tx" else self.rx_args
        return ",".join(filter(None, [self.args, own, clock]))


def resolve(given: Usrp, document: Document, keys: Keys, tuned: bool = True) -> Usrp:
    """Fill in from the profile that `given` names, and check the whole.

    Unless it must be `tuned`, it may lack a frequency.
    """
    values: dict[str, Any] = {}
    origins: dict[str, tuple[Document, Keys]] = {}
    layer, origin = given, (document, keys)
    for _ in range(_MAX_CHAIN):
        for key in layer.model_fields_set - {"profile", *values}:
            values[key], origins[key] = getattr(layer, key), origin
        if not layer.profile:
            break
        origin = Document(bundled.usrp_profiles().get(layer.profile, Path(layer.profile))), ()
        layer = origin[0].validate(Usrp)
    else:
        problem = f"these profiles name each other in a circle, or in a chain of {_MAX_CHAIN}"
        raise document.error((*keys, "profile"), f"{problem}. Shorten it.")

    usrp = Usrp().model_copy(update=values)
    if found := _problem(usrp, tuned):
        key, message = found
        blamed, above = origins.get(key, (document, keys))
        raise blamed.error((*above, key), message)
    return usrp


def load(profile: str | Usrp, changes: Mapping[str, float | None]) -> Usrp:
    """A bundled profile or a file, for a block in a flowgraph."""
    given = {"profile": profile} if isinstance(profile, str) else profile.model_dump()
    document = Document.of(
        "The USRP block", given | {k: v for k, v in changes.items() if v is not None}
    )
    return resolve(document.validate(Usrp), document, ())


def _problem(usrp: Usrp, tuned: bool) -> tuple[str, str] | None:
    if not (usrp.args or (usrp.tx_args and usrp.rx_args)):
        names = ", ".join(bundled.usrp_profiles())
        return "profile", f"missing. Name a .yaml profile, or choose from: {names}."
    if tuned and usrp.frequency_hz is None:
        return "frequency_hz", (
            "missing. There is no default, because where you may transmit depends on your "
            "country, licence and cabling. Add it, in hertz."
        )
    if clock_hz := usrp.master_clock_hz:
        if clock_hz % usrp.sample_rate_hz:
            return "master_clock_hz", (
                f"{clock_hz / 1e6:g} MHz is not a multiple of the sample rate, "
                f"{usrp.sample_rate_hz / 1e6:g} MS/s. Change one of them."
            )
        if advice := lo_offset_advice(usrp.lo_offset_hz, clock_hz):
            return "lo_offset_hz", advice
    if usrp.time_source == "gpsdo" and usrp.clock_source != "gpsdo":
        return "time_source", "GPS time drifts away unless `clock_source` is gpsdo too. Set that."
    return None


def lo_offset_advice(offset_hz: float, master_clock_hz: float) -> str | None:
    """UHD's manual (General Application Notes) keeps out of the Nyquist zone's outer fifth."""
    room_hz = max(0.0, 0.8 * master_clock_hz / 2 - SAMPLE_RATE_HZ / 2)
    if abs(offset_hz) <= room_hz:
        return None
    return (
        f"a master clock of {master_clock_hz / 1e6:g} MHz leaves room for {room_hz / 1e6:g} MHz "
        "at most. Lower it, or raise `master_clock_hz`."
    )

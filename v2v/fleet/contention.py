"""The keys of the contended channel, which sit directly under `link.channel`."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from v2v._native.phy import MAX_PSDU_BYTES
from v2v.fleet.document import KeyProblem
from v2v.fleet.section import Section, one_of, pair
from v2v.text import choose_from
from v2v.wire import frame, geonet, service

J2945 = "j2945"
NO_CUTOFF_DBM = -200
MAX_LIFETIME_MS = 450  # With the longest frame, less than the log waits for a message.
# A frame this weak fades up to the sensitivity once in 22,000, and is well under the noise.
_CUTOFF_BELOW_SENSITIVITY_DB, _CUTOFF_BELOW_NOISE_DB = 10, 4

_Dbm = Annotated[float, Field(ge=-130, le=0)]
_Exponent = Annotated[float, Field(ge=1, le=8)]
_Distance = Annotated[float, Field(ge=1, le=100_000)]
_Shape = Annotated[float, Field(ge=0.5, le=100)]
_Window = Annotated[int, Field(ge=0, le=1023)]
_Sizes = Annotated[
    tuple[Annotated[int, Field(ge=frame.FRAMING_BYTES, le=MAX_PSDU_BYTES)], ...],
    Field(max_length=16),
    BeforeValidator(lambda value: [value] if isinstance(value, int | str) else value or ()),
]


def _city_frames(cam_overheads: list[int], query_overhead: int) -> dict[str, list[int]]:
    return {
        "broadcast": [geonet.FRAMING_BYTES + 100 + overhead for overhead in cam_overheads],
        "unicast": [service.FRAMING_BYTES + size + query_overhead for size in (40, 200)],
    }


# The payloads and overheads that Javed, Ben Hamida and Znaidi published, inside our framing.
FRAME_PRESETS = {
    "etsi-benchmark": _city_frames([106, 288], 171),
    "etsi-benchmark-unsecured": _city_frames([0], 0),
}


def _three(value: Any) -> Any:
    if isinstance(value, str | int | float) and "," not in str(value):
        return [value] * 3
    if not isinstance(value, list | tuple) or len(value) != 3:
        raise ValueError("give one number, or three: [near, middle, far].")
    return value


def _switch(value: Any) -> Any:
    spellings = dict.fromkeys(["j2945/1", "j2945-1", "on", "true", "yes"], J2945)
    spellings |= dict.fromkeys(["off", "false", "no"], "none")
    return spellings.get(str(value).strip().lower(), value)


class Category(Section):
    aifsn: int = Field(ge=2, le=15)
    cw_min: _Window
    cw_max: _Window

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.cw_max < self.cw_min:
            raise KeyProblem(("cw_max",), f"{self.cw_max} is below `cw_min`. Raise it.")
        return self


class Edca(Section):
    """IEEE 802.11's defaults outside a BSS, lowest priority first."""

    background: Category = Category(aifsn=9, cw_min=15, cw_max=1023)
    best_effort: Category = Category(aifsn=6, cw_min=15, cw_max=1023)
    video: Category = Category(aifsn=3, cw_min=7, cw_max=15)
    voice: Category = Category(aifsn=2, cw_min=3, cw_max=7)

    @model_validator(mode="before")
    @classmethod
    def _over_defaults(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return data | {
            name: dict(field.default) | data[name]
            for name, field in cls.model_fields.items()
            if isinstance(data.get(name), dict)
        }


class FrameBytes(Section):
    """On the air, each frame takes the nearest of these sizes. With none it keeps its own."""

    broadcast: _Sizes = ()
    unicast: _Sizes = ()

    @model_validator(mode="before")
    @classmethod
    def _preset(cls, data: Any) -> Any:
        if isinstance(data, dict | cls):
            return data
        if preset := FRAME_PRESETS.get(str(data).strip().lower().replace("_", "-")):
            return preset
        advice = f"{choose_from(str(data), FRAME_PRESETS)} Or give sizes: {{broadcast: [300]}}."
        raise ValueError(f"`{str(data)[:60]}` is not a preset. {advice}")


class Contention(Section):
    """Each is None until `filled`, so that a fleet on another link records none of them."""

    tx_power_dbm: float | None = Field(default=None, ge=-30, le=50)
    reference_loss_db: float | None = Field(default=None, ge=0, le=150)
    exponents: Annotated[tuple[_Exponent, _Exponent], pair("near, far")] | None = None
    breakpoint_m: _Distance | None = None
    nakagami: bool | None = None
    nakagami_m: Annotated[tuple[_Shape, _Shape, _Shape], BeforeValidator(_three)] | None = None
    nakagami_bounds_m: Annotated[tuple[_Distance, _Distance], pair("near, far")] | None = None
    noise_dbm: _Dbm | None = None
    sensitivity_dbm: _Dbm | None = None
    preamble_sinr_db: float | None = Field(default=None, ge=-10, le=40)
    energy_dbm: _Dbm | None = None
    capture: bool | None = None
    capture_db: float | None = Field(default=None, ge=0, le=60)
    cutoff_dbm: float | None = Field(default=None, ge=NO_CUTOFF_DBM, le=0)
    edca: Edca | None = None
    queue_frames: int | None = Field(default=None, ge=1, le=10_000)
    lifetime_ms: float | None = Field(default=None, ge=1, le=MAX_LIFETIME_MS)
    retries: int | None = Field(default=None, ge=0, le=15)
    frame_bytes: FrameBytes | None = None
    congestion_control: (
        Annotated[str, one_of(lambda: ["none", J2945]), BeforeValidator(_switch)] | None
    ) = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (bounds_m := self.nakagami_bounds_m) and bounds_m[0] > bounds_m[1]:
            raise KeyProblem(("nakagami_bounds_m",), "give the nearer distance first.")
        if self.cutoff_dbm is not None and self.cutoff_dbm > self._value("sensitivity_dbm"):
            problem = "it is above `sensitivity_dbm`, and would hide frames that can be received"
            raise KeyProblem(("cutoff_dbm",), f"{problem}. Lower it.")
        return self

    def _value(self, key: str) -> Any:
        return DEFAULTS[key] if (value := getattr(self, key)) is None else value

    def filled(self) -> Self:
        return self.model_copy(update={key: self._value(key) for key in DEFAULTS})

    @property
    def chosen(self) -> list[str]:
        """The keys that differ from their defaults."""
        keys = Contention.model_fields
        return [key for key in keys if getattr(self, key) not in (None, DEFAULTS.get(key))]

    @property
    def effective_cutoff_dbm(self) -> float:
        if self.cutoff_dbm is not None:
            return self.cutoff_dbm
        sensed_dbm: float = min(self._value("sensitivity_dbm"), self._value("energy_dbm"))
        quiet_dbm: float = self._value("noise_dbm") - _CUTOFF_BELOW_NOISE_DB
        return min(sensed_dbm - _CUTOFF_BELOW_SENSITIVITY_DB, quiet_dbm)


DEFAULTS: dict[str, Any] = {
    # These and the sensitivity put the mean range at the 500 m of Javed et al.'s city.
    "tx_power_dbm": 23.8,
    "reference_loss_db": 47.86,
    "exponents": (2.0, 4.0),
    "breakpoint_m": 100.0,
    "nakagami": True,
    "nakagami_m": (3.0, 1.5, 1.0),
    "nakagami_bounds_m": (50.0, 150.0),
    "noise_dbm": -98.0,  # Thermal noise in 10 MHz, and a noise figure of 6 dB.
    "sensitivity_dbm": -92.0,
    "preamble_sinr_db": -4.0,  # Where the built-in PHY reads half of all SIGNAL fields.
    "energy_dbm": -65.0,  # IEEE 802.11: 20 dB above the -85 dBm required at 3 Mb/s.
    "capture": True,
    "capture_db": 5.0,
    "edca": Edca(),
    "queue_frames": 256,
    "lifetime_ms": 400.0,
    "retries": 6,  # dot11ShortRetryLimit is 7 attempts.
    "congestion_control": "none",
}

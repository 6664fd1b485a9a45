"""Every key of a fleet file, with its default and its limits. docs/fleet.md explains them."""

import itertools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from v2v import bundled, phys, registry
from v2v._native.phy import FADING_MODELS, MAX_PSDU_BYTES, RATES_MBPS
from v2v.fleet.document import KeyProblem, UnknownKey
from v2v.text import choose_from, printable
from v2v.udp import join_address, split_address
from v2v.wire.frame import FRAMING_BYTES

FORMAT = 1
MAX_VEHICLES = 10_000
MAX_DURATION_S = 360_000  # Well inside a vehicle certificate's week.
MAX_MTU = 12_000
MAX_NAME = 80
MEASURED = "measured"


def _one_of(choices: Callable[[], Iterable[str]]) -> AfterValidator:
    def check(value: str) -> str:
        spelt = value.strip().lower().replace("_", "-")
        if spelt not in choices():
            raise ValueError(f"`{value[:60]}` is not a choice. {choose_from(value, choices())}")
        return spelt

    return AfterValidator(check)


def _pair(meaning: str) -> BeforeValidator:
    def check(value: Any) -> Any:
        if not isinstance(value, list | tuple) or len(value) != 2:
            raise ValueError(f"give two numbers, with decimal points: [{meaning}].")
        return value

    return BeforeValidator(check)


def _beside_fleet(value: str, info: ValidationInfo) -> str:
    path = Path(value.replace("\\", "/"))
    try:
        path = Path(info.context or "", path.expanduser())
        if path.is_file():
            return str(path.resolve())
    except (OSError, RuntimeError):
        pass
    raise ValueError(f"there is no file {path}. Paths start from the fleet file's folder.")


def _cpu(value: str, info: ValidationInfo) -> str:
    if value.lower().endswith((".yaml", ".yml")):
        return _beside_fleet(value, info)
    names = [MEASURED, *bundled.cpu_tables()]
    if value.lower() not in names:
        advice = f"{choose_from(value, names)} Or name a .yaml cost table."
        raise ValueError(f"`{value[:60]}` is not a choice. {advice}")
    return value.lower()


SchemeName = Annotated[str, _one_of(registry.scheme_names)]
PolicyName = Annotated[str, _one_of(registry.policy_names)]
Cpu = Annotated[str, AfterValidator(_cpu)]
Address = Annotated[str, AfterValidator(lambda text: join_address(split_address(text)))]
Metres = Annotated[float, Field(ge=-1e6, le=1e6)]
Speed = Annotated[float, Field(ge=0, le=160)]  # A BSM can say 163.8 m/s.
Seconds = Annotated[float, Field(ge=0, le=MAX_DURATION_S)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise UnknownKey(key, list(cls.model_fields))
        return data


class Versioned(Section):
    format: int = FORMAT

    @model_validator(mode="before")
    @classmethod
    def _readable(cls, data: Any) -> Any:
        if isinstance(data, dict) and str(data.get("format", FORMAT)) != str(FORMAT):
            raise KeyProblem(("format",), f"this release reads format {FORMAT}. Upgrade v2v.")
        return data


class Channel(Section):
    model: Annotated[str, _one_of(lambda: ["awgn", "ideal", *FADING_MODELS])] | None = None
    snr_db: float = Field(default=25, ge=-20, le=100)
    cfo_hz: float = Field(default=11_800, ge=-1e6, le=1e6)  # 2 ppm of 5.9 GHz.

    @property
    def fading(self) -> str | None:
        return self.model if self.model in FADING_MODELS else None


class Link(Section):
    kind: Annotated[str, _one_of(lambda: ["loopback", "udp", "sim"])] = "loopback"
    phy: Annotated[str, _one_of(lambda: phys.NAMES)] = phys.BUILTIN
    rate_mbps: float = 6
    mtu: int = Field(default=1500, gt=0, le=MAX_MTU)
    channel: Channel = Channel()
    radio_address: Address | None = None
    local_address: Address | None = None

    @field_validator("rate_mbps")
    @classmethod
    def _known_rate(cls, rate_mbps: float) -> float:
        if rate_mbps not in RATES_MBPS:
            rates = ", ".join(f"{rate:g}" for rate in RATES_MBPS)
            raise ValueError(f"{rate_mbps:g} is not an 802.11p rate. Choose from: {rates}.")
        return rate_mbps

    @model_validator(mode="after")
    def _fits_kind(self) -> Self:
        if self.uses_gr_ieee802_11 and self.mtu > phys.GR_MAX_MTU:
            raise KeyProblem(("mtu",), f"gr-ieee802-11 stops at {phys.GR_MAX_MTU}. Lower it.")
        if self.uses_gr_ieee802_11 and not (
            self.noisy and self.channel.snr_db <= phys.GR_MAX_SNR_DB
        ):
            advice = f"Use `model: awgn` with `snr_db` of {phys.GR_MAX_SNR_DB} or less."
            raise KeyProblem(("channel",), f"gr-ieee802-11 loses frames without noise. {advice}")
        if self.kind == "loopback" and self.mtu > MAX_PSDU_BYTES:
            limit = f"an 802.11p frame holds {MAX_PSDU_BYTES} bytes"
            raise KeyProblem(("mtu",), f"{limit}. Lower it, or use `kind: udp` or `kind: sim`.")
        if self.kind == "sim" and self.channel.model not in (None, "ideal"):
            advice = "Choose from: ideal. Or use `kind: loopback`."
            raise KeyProblem(("channel", "model"), f"sim has no samples to add noise to. {advice}")
        return self

    @property
    def uses_gr_ieee802_11(self) -> bool:
        return self.kind == "loopback" and self.phy == phys.GR_IEEE802_11

    def padding_bytes(self, psdu_bytes: int) -> int:
        return phys.gr_padding_bytes(psdu_bytes, self.rate_mbps) if self.uses_gr_ieee802_11 else 0

    @property
    def framing_bytes(self) -> int:
        """What the MTU must leave room for besides the PDU."""
        spare = next(n for n in itertools.count() if not self.padding_bytes(self.mtu - n))
        return FRAMING_BYTES + spare

    @property
    def noisy(self) -> bool:
        return self.kind == "loopback" and self.channel.model != "ideal"


class Security(Section):
    scheme: SchemeName = "ecdsa-p256"
    policy: PolicyName = "verify-all"
    cpu: Cpu = MEASURED
    freshness_s: Seconds = Field(default=30, gt=0)
    certificate_interval_s: Seconds | None = None
    issuer_interval_s: Seconds = 2


class Braking(Section):
    at_s: Seconds
    brake_mps2: float = Field(gt=0, le=20)  # A BSM can say 20 m/s².
    to_mps: Speed = 0


class Vehicle(Section):
    name: str | None = None
    role: Annotated[str, _one_of(lambda: ["remote", "local"])] = "remote"
    transmit: bool | None = None
    count: int = Field(default=1, ge=1, le=MAX_VEHICLES)
    spacing_m: float = Field(default=30, ge=0, le=10_000)
    start_m: Annotated[tuple[Metres, Metres], _pair("east, north")] | None = None
    speed_mps: Speed | None = None
    heading_deg: float | None = Field(default=None, ge=-360, le=360)
    events: tuple[Braking, ...] = ()
    trace: Annotated[str, AfterValidator(_beside_fleet)] | None = None
    scheme: SchemeName | None = None
    policy: PolicyName | None = None
    cpu: Cpu | None = None

    @field_validator("name")
    @classmethod
    def _printable(cls, name: str | None) -> str | None:
        if name is None:
            return None
        name = " ".join(name.split())
        if not 0 < len(name) <= MAX_NAME or printable(name) != name:
            raise ValueError(f"a name has 1 to {MAX_NAME} characters, none a control character.")
        return name

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.role == "remote" and self.transmit is False:
            raise KeyProblem(("transmit",), "a remote vehicle only transmits. Add `role: local`.")
        for key in ("start_m", "speed_mps", "heading_deg", "events") if self.trace else ():
            if getattr(self, key) not in (None, ()):
                raise KeyProblem(
                    (key,), "the trace already says how this vehicle moves. Remove one."
                )
        return self


class Fleet(Versioned):
    duration_s: Seconds = Field(default=10, gt=0)
    seed: int = Field(default=1, ge=0, lt=2**63)
    origin: (
        Annotated[
            tuple[Annotated[float, Field(ge=-89, le=89)], Annotated[float, Field(ge=-180, le=180)]],
            _pair("latitude, longitude"),
        ]
        | None
    ) = None
    link: Link = Link()
    security: Security = Security()
    vehicles: tuple[Vehicle, ...]

    @field_validator("vehicles")
    @classmethod
    def _sized(cls, vehicles: tuple[Vehicle, ...]) -> tuple[Vehicle, ...]:
        total = sum(vehicle.count for vehicle in vehicles)
        if not 0 < total <= MAX_VEHICLES:
            raise ValueError(f"a fleet has 1 to {MAX_VEHICLES:,} vehicles, not {total:,}.")
        return vehicles


class Prices(Section):
    sign: float | None = Field(default=None, ge=0, le=10_000)
    verify: float | None = Field(default=None, ge=0, le=10_000)


class CostTable(Versioned):
    """A file in hw/cpu."""

    title: str = ""
    source: str = ""
    ms: dict[SchemeName, Prices]

"""Every key of a fleet file, with its default and its limits. docs/fleet.md explains them."""

import itertools
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from v2v.beacon import PseudonymRule
from v2v.fleet.attack import Attack
from v2v.fleet.choices import MEASURED as MEASURED
from v2v.fleet.choices import Broadcasts, Cpu, PolicyName
from v2v.fleet.choices import SchemeName as SchemeName
from v2v.fleet.document import KeyProblem
from v2v.fleet.group_leader import GroupLeader, shorthand
from v2v.fleet.link import Link
from v2v.fleet.manoeuvres import Event, check_events
from v2v.fleet.queries import Queries
from v2v.fleet.section import Seconds, Section, Speed, Versioned, beside, one_of, pair
from v2v.fleet.thresholds import Limits
from v2v.fleet.traffic import Begin, Traffic
from v2v.mobility.fcd import is_sumo
from v2v.mobility.live import gpsd_address, names_gpsd
from v2v.mobility.reading import COORDINATES, SCREEN
from v2v.pki.revocation import MAX_PSEUDONYMS
from v2v.policy.baseline import Terms
from v2v.policy.hardened import MIN_BURST
from v2v.stacks import STACKS
from v2v.text import printable

MAX_VEHICLES = 10_000
MAX_NAME = 80


def _printable(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME or printable(name) != name:
        raise ValueError(f"a name has 1 to {MAX_NAME} characters, none a control character.")
    return name


def _file_or_gpsd(value: str, info: ValidationInfo) -> str:
    if names_gpsd(value):
        return "gpsd://{}:{}".format(*gpsd_address(value))
    return beside(Path.is_file)(value, info)


Name = Annotated[str, AfterValidator(_printable)]
Split = Annotated[str, one_of(lambda: ["naive", "structured", "incremental"])]
Metres = Annotated[float, Field(ge=-1e6, le=1e6)]


class Pseudonyms(Section):
    interval_s: float = Field(default=PseudonymRule().interval_s, ge=0.1, le=1e9)
    distance_m: float = Field(default=PseudonymRule().distance_m, ge=0, le=1e7)
    batch: int = Field(default=MAX_PSEUDONYMS, ge=1, le=MAX_PSEUDONYMS)


class Budget(Section):
    per_s: float = Field(default=Terms.budget_per_s, ge=1, le=1e6)
    burst: int = Field(default=Terms.burst, ge=MIN_BURST, le=10_000)


class Security(Section):
    scheme: SchemeName = "ecdsa-p256"
    policy: PolicyName = "verify-all"
    cpu: Cpu = MEASURED
    split: Split = "naive"
    freshness_s: Seconds = Field(default=30, gt=0)
    certificate_interval_s: Seconds | None = None
    issuer_interval_s: Seconds = 2
    certificates: Annotated[str, one_of(lambda: ["implicit", "explicit"])] | None = None
    certificate_requests: bool = True
    region_radius_m: int | None = Field(default=None, gt=0, le=65_535)
    pseudonyms: Pseudonyms = Pseudonyms()
    budget: Budget = Budget()
    key_updates_s: Annotated[tuple[Seconds, ...], Field(max_length=100)] = ()
    lockout_s: Seconds = 1


class Driver(Section):
    """One turn at the wheel. A driver may take several."""

    name: Name
    at_s: Seconds = 0
    unlocks: bool = True
    revoked_at_s: Seconds | None = None

    @model_validator(mode="before")
    @classmethod
    def _by_name(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data


class Vehicle(Section):
    name: Name | None = None
    role: Annotated[str, one_of(lambda: ["remote", "local", "rsu"])] = "remote"
    transmit: bool | None = None
    count: int = Field(default=1, ge=1, le=MAX_VEHICLES)
    spacing_m: float = Field(default=30, ge=0, le=10_000)
    start_m: Annotated[tuple[Metres, Metres], pair("east, north")] | None = None
    speed_mps: Speed | None = None
    heading_deg: float | None = Field(default=None, ge=-360, le=360)
    enters_s: Seconds | None = None
    leaves_s: Seconds | None = None
    events: tuple[Event, ...] = ()
    trace: Annotated[str, AfterValidator(_file_or_gpsd)] | None = None
    trace_id: Annotated[str, Field(min_length=1)] | None = None
    begin_s: Begin | None = None
    trace_interval_s: float | None = Field(default=None, ge=0.001, le=3600)
    coordinates: Annotated[str, one_of(lambda: COORDINATES)] | None = None
    key: Annotated[str, AfterValidator(beside(Path.is_file))] | None = None
    scheme: SchemeName | None = None
    policy: PolicyName | None = None
    thresholds: Limits | None = None
    cpu: Cpu | None = None
    split: Split | None = None
    messages: Broadcasts | None = None
    revoked_at_s: Seconds | None = None
    drivers: Annotated[tuple[Driver, ...], Field(max_length=32)] = ()
    attack: Attack | None = None

    @model_validator(mode="after")
    def _take_turns(self) -> Self:
        if self.drivers and self.role == "rsu":
            raise KeyProblem(("drivers",), "a roadside unit has none. Remove them.")
        if self.drivers and self.drivers[0].at_s:
            raise KeyProblem(("drivers", 0, "at_s"), "the first driver starts at 0. Remove it.")
        for index, (one, later) in enumerate(itertools.pairwise(self.drivers), 1):
            if later.at_s <= one.at_s:
                advice = f"Give an `at_s` above {one.at_s:g}."
                raise KeyProblem(("drivers", index), f"drivers take the wheel in turn. {advice}")
        return self

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.role != "local" and self.transmit is False:
            raise KeyProblem(("transmit",), "a remote vehicle only transmits. Add `role: local`.")
        if self.attack and self.role != "remote":
            raise KeyProblem(("attack",), "an attacker is a remote vehicle. Remove `role`.")
        if self.role != "rsu" and self.messages is not None:
            raise KeyProblem(("messages",), "only a roadside unit has these. Add `role: rsu`.")
        for key in ("speed_mps", "events", "trace") if self.role == "rsu" else ():
            if getattr(self, key):
                raise KeyProblem((key,), "a roadside unit stands still. Remove it.")
        for key in ("start_m", "speed_mps", "heading_deg") if self.trace else ():
            if getattr(self, key) is not None:
                raise KeyProblem(
                    (key,), "the trace already says how this vehicle moves. Remove one."
                )
        if self.role != "local" and self.thresholds:
            raise KeyProblem(("thresholds",), "only a local vehicle is warned. Add `role: local`.")
        check_events(self.events, self.speed_mps or 0.0, traced=bool(self.trace))
        return self

    @property
    def from_sumo(self) -> bool:
        return bool(self.trace and not self.from_gpsd and is_sumo(Path(self.trace)))

    @property
    def from_gpsd(self) -> bool:
        return bool(self.trace and names_gpsd(self.trace))

    @model_validator(mode="after")
    def _comes_and_goes(self) -> Self:
        if self.leaves_s is not None and self.leaves_s <= (self.enters_s or 0):
            raise KeyProblem(("leaves_s",), f"it enters at {self.enters_s or 0:g} s. Raise this.")
        for key in ("enters_s", "leaves_s"):
            if getattr(self, key) is not None and self.attack:
                raise KeyProblem((key,), "time an attack with its `start_s` and `stop_s` instead.")
            if getattr(self, key) is not None and self.role == "rsu":
                raise KeyProblem((key,), "a roadside unit is there throughout. Remove it.")
        return self

    @model_validator(mode="after")
    def _suits_its_trace(self) -> Self:
        if self.from_gpsd or not self.trace:
            for key in ("trace_id", "begin_s", "coordinates", "trace_interval_s"):
                if getattr(self, key) is not None:
                    raise KeyProblem((key,), "this is for a `trace` from a file. Remove it.")
            for key in ("count", "events", "enters_s") if self.trace else ():
                if getattr(self, key) != Vehicle.model_fields[key].default:
                    raise KeyProblem((key,), "gpsd follows one real vehicle as it is. Remove it.")
        elif not self.from_sumo:
            return self
        elif self.trace_interval_s:
            raise KeyProblem(("trace_interval_s",), "SUMO's data has its own times. Remove it.")
        elif COORDINATES.get(self.coordinates or "") == SCREEN:
            raise KeyProblem(
                ("coordinates",), "SUMO writes metres or degrees. Choose one of those."
            )
        elif self.count > 1:
            raise KeyProblem(("count",), "SUMO's data says how many vehicles there are. Remove it.")
        elif self.attack and not self.trace_id:
            raise KeyProblem(
                ("trace_id",), "missing. Name the vehicle whose way the attacker goes."
            )
        return self


class Fleet(Versioned):
    duration_s: Seconds = Field(default=10, gt=0)
    warmup_s: Seconds | None = None
    seed: int = Field(default=1, ge=0, lt=2**63)
    origin: (
        Annotated[
            tuple[Annotated[float, Field(ge=-89, le=89)], Annotated[float, Field(ge=-180, le=180)]],
            pair("latitude, longitude"),
        ]
        | None
    ) = None
    stack: Annotated[str, one_of(lambda: STACKS)] = "us"
    link: Link = Link()
    security: Security = Security()
    thresholds: Limits = Limits()
    traffic: Traffic | None = None
    queries: Queries | None = None
    group_leader: Annotated[GroupLeader | None, BeforeValidator(shorthand)] = None
    log_range_m: float | None = Field(default=None, gt=0, le=1e7)
    vehicles: tuple[Vehicle, ...] = ()

    @field_validator("vehicles")
    @classmethod
    def _sized(cls, vehicles: tuple[Vehicle, ...]) -> tuple[Vehicle, ...]:
        total = sum(vehicle.count for vehicle in vehicles)
        if total > MAX_VEHICLES:
            raise ValueError(f"a fleet has 1 to {MAX_VEHICLES:,} vehicles, not {total:,}.")
        return vehicles

    @model_validator(mode="after")
    def _peopled(self) -> Self:
        if not (self.vehicles or self.traffic):
            listed = "vehicles" in self.model_fields_set
            problem = f"a fleet has 1 to {MAX_VEHICLES:,} vehicles, not 0" if listed else "missing"
            raise KeyProblem(("vehicles",), f"{problem}. Add some, or `traffic`.")
        return self

    @model_validator(mode="after")
    def _outlasts_warmup(self) -> Self:
        if self.warmup_s and self.warmup_s >= self.duration_s:
            raise KeyProblem(("warmup_s",), "that leaves nothing of `duration_s`. Lower it.")
        return self

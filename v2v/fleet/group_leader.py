"""The keys under a fleet's `group_leader`. docs/group-leader.md explains them."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from v2v.crypto.groups import catalogue
from v2v.crypto.groups.symmetric import Mode
from v2v.exchanges.leader.terms import ATTACKS
from v2v.fleet.document import KeyProblem
from v2v.fleet.section import Seconds, Section, Share, one_of, pair

_Interval = Annotated[float, Field(ge=0.01, le=3600)]
_Current = Annotated[float, Field(ge=0, le=100_000)]
_SHORTEST_S = 0.005


def _listed(value: Any) -> Any:
    if isinstance(value, str):
        return ATTACKS if value.strip().lower() == "all" else value.split(",")
    return value


_Attacks = Annotated[
    tuple[Annotated[str, one_of(lambda: ATTACKS)], ...],
    BeforeValidator(_listed),
    Field(max_length=len(ATTACKS)),
]


def shorthand(value: Any) -> Any:
    """On, off, or just a group's name."""
    if not isinstance(value, str | bool):
        return value
    if str(value).lower() in ("false", "no", "off"):
        return None
    return {} if str(value).lower() in ("true", "yes", "on") else {"group": value}


class Energy(Section):
    """The radio's are ns-3's defaults, which the paper ran on. It leaves the processor out."""

    volts: float = Field(default=3, gt=0, le=1000)
    idle_ma: _Current = 273
    receive_ma: _Current = 313
    transmit_ma: _Current = 380
    processor_w: float = Field(default=10, ge=0, le=10_000)


class GroupLeader(Section):
    group: Annotated[str, one_of(lambda: catalogue.COUNTED, catalogue.choose_counted)] = (
        catalogue.P256
    )
    mode: Annotated[str, one_of(lambda: [mode.value for mode in Mode])] = Mode.AUTHENTICATED.value
    leader: bool = True
    beacons: bool = True
    loss: Share = 0
    leader_at_s: Seconds = 120
    broadcast_s: _Interval = 2
    reply_wait_s: float = Field(default=3, ge=0, le=3600)
    expiry_s: _Interval = 5
    retry_s: _Interval = 8
    report_s: Annotated[tuple[_Interval, _Interval], pair("shortest, longest")] = (1, 3)
    batch_s: _Interval = 2
    proof_s: _Interval = 30
    silence_s: _Interval = 6
    time_scale: float = Field(default=1, ge=0.001, le=1000)
    attacks: dict[str, _Attacks] = Field(default_factory=dict)
    energy: Energy = Energy()

    @model_validator(mode="after")
    def _workable(self) -> Self:
        slowest_s = max(self.broadcast_s, self.batch_s)
        for key, least_s, why in (
            ("retry_s", self.reply_wait_s, "a join would be repeated before its accept is due"),
            ("silence_s", slowest_s, "a station would be given up between two of its messages"),
            ("proof_s", 2 * self.broadcast_s, "a proof would expire before it is renewed"),
        ):
            if getattr(self, key) <= least_s:
                raise KeyProblem((key,), f"{why}. Raise it above {least_s:g}.")
        if self.report_s[0] > self.report_s[1]:
            raise KeyProblem(("report_s",), "the shortest comes first. Swap them.")
        if min(self.broadcast_s, self.batch_s, *self.report_s) * self.time_scale < _SHORTEST_S:
            problem = f"that puts messages under {_SHORTEST_S * 1000:g} ms apart"
            raise KeyProblem(("time_scale",), f"{problem}. Raise it.")
        return self

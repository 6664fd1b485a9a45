"""A vehicle's `events`: how they are typed, and the script that they make."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from v2v.fleet.document import KeyProblem
from v2v.fleet.section import Seconds, Section, Speed, one_of
from v2v.mobility.course import LEFT, RIGHT, LaneChange, Script, Turn
from v2v.mobility.indicators import Span
from v2v.mobility.road import MAX_SHIFT
from v2v.mobility.speed import Odometer, SpeedChange
from v2v.wire.j2735 import CONTROL_LOSS

_SIDES = {"left": LEFT, "right": RIGHT, "off": 0}
_GRIP_MPS2 = 9.80665  # About the most that a car's tyres give on a dry road.

# Each action, and the keys that describe it, with their defaults.
_ACTIONS: dict[str, dict[str, float | None]] = {
    "brake_mps2": {"to_mps": 0},
    "accel_mps2": {"to_mps": None},
    "turn": {"angle_deg": 90, "radius_m": 10, "signal_ahead_s": None},
    "lane_change": {"offset_m": 3.6, "duration_s": 4, "signal_ahead_s": None},
    "signal": {"duration_s": None},
    "control_loss": {"duration_s": 2},
}
_MOVES = "brake_mps2", "accel_mps2", "turn", "lane_change"
_CONFLICTS = ("brake_mps2", "accel_mps2"), ("turn", "lane_change"), ("signal", "signal_ahead_s")

_Side = Annotated[str, one_of(lambda: ["left", "right"])]
_Flags = Annotated[
    tuple[Annotated[str, one_of(lambda: CONTROL_LOSS)], ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]


class Event(Section):
    at_s: Seconds = Field(description="When it begins, from the start of the run.")
    brake_mps2: float | None = Field(default=None, gt=0, le=20)  # A BSM can say 20 m/s².
    accel_mps2: float | None = Field(default=None, ge=0.001, le=20)
    to_mps: Speed | None = None
    turn: _Side | None = None
    angle_deg: float | None = Field(default=None, ge=0.01, le=360)
    radius_m: float | None = Field(default=None, ge=1, le=10_000)
    lane_change: _Side | None = None
    offset_m: float | None = Field(default=None, ge=0.01, le=100)
    signal: Annotated[str, one_of(lambda: _SIDES)] | None = None
    signal_ahead_s: Seconds | None = None
    control_loss: _Flags | None = None
    duration_s: Seconds | None = Field(default=None, gt=0)

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, data: Any) -> Any:
        for action, keys in _ACTIONS.items() if isinstance(data, dict) else ():
            if action in data:
                data = {key: value for key, value in keys.items() if value is not None} | data
        return data

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        given = {key for key, value in self if value not in (None, ())}
        for key in sorted(given - {"at_s", *_ACTIONS}):
            actions = [action for action, keys in _ACTIONS.items() if key in keys]
            if not given.intersection(actions):
                names = " or ".join(f"`{action}`" for action in actions)
                raise KeyProblem((key,), f"this describes {names}. Add that, or remove this.")
        if not given.intersection(_ACTIONS):
            raise ValueError(f"nothing happens. Add one of: {', '.join(_ACTIONS)}.")
        for one, other in _CONFLICTS:
            if {one, other} <= given:
                raise KeyProblem((other,), f"conflicts with `{one}`. Remove one of them.")
        if self.accel_mps2 and self.to_mps is None:
            raise KeyProblem(("to_mps",), "missing. Add the speed at which accelerating ends.")
        return self


def script(events: Sequence[Event]) -> Script:
    speeds, signals, control_loss = [], [], []
    steering: list[Turn | LaneChange] = []
    for event in events:
        at_s, ahead_s = event.at_s, event.signal_ahead_s
        end_s = at_s + (event.duration_s or inf)
        if accel_mps2 := event.accel_mps2 or -(event.brake_mps2 or 0.0):
            speeds.append(SpeedChange(at_s, accel_mps2, event.to_mps or 0.0))
        if event.turn:
            assert event.angle_deg and event.radius_m
            side = _SIDES[event.turn]
            steering.append(Turn(at_s, side, event.angle_deg, event.radius_m, ahead_s))
        if event.lane_change:
            assert event.offset_m and event.duration_s
            side = _SIDES[event.lane_change]
            steering.append(LaneChange(at_s, side, event.offset_m, event.duration_s, ahead_s))
        if event.signal:
            signals.append(Span(at_s, end_s, _SIDES[event.signal]))
        control_loss += [Span(at_s, end_s, CONTROL_LOSS[name]) for name in event.control_loss or ()]
    return Script(speeds, steering, signals, control_loss)


def check_events(events: Sequence[Event], speed_mps: float, traced: bool) -> None:
    """What only the vehicle and its other events can show to be wrong."""
    odometer = Odometer(speed_mps, script(events).speeds)
    begun: dict[tuple[float, str], tuple[int, object]] = {}
    for index, event in enumerate(events):
        for key in _MOVES if traced else ():
            if getattr(event, key):
                advice = "Remove it: only `signal` and `control_loss` go with a trace."
                problem = f"the trace already says how this vehicle moves. {advice}"
                raise KeyProblem(("events", index, key), problem)
        pedal = "brake" if event.brake_mps2 else "accelerate" if event.accel_mps2 else None
        for control, choice in (("pedal", pedal), ("signal", event.signal)):
            if choice is not None:
                other, chosen = begun.setdefault((event.at_s, control), (index, choice))
                if chosen != choice:
                    problem = f"events[{other}] says {chosen} at the same time, and this {choice}"
                    raise KeyProblem(("events", index), f"{problem}. Move or remove one.")
        if event.offset_m and event.duration_s:
            start, end = odometer.at(event.at_s), odometer.at(event.at_s + event.duration_s)
            if (driven_m := end.distance_m - start.distance_m) * MAX_SHIFT < event.offset_m:
                raise KeyProblem(
                    ("events", index, "lane_change"),
                    f"the vehicle drives {driven_m:.1f} m in these {event.duration_s:g} s, too "
                    f"little to move {event.offset_m:g} m aside. Raise its speed or `duration_s`.",
                )


def notes(name: str, events: Sequence[Event], speed_mps: float) -> Iterator[str]:
    plan = script(events)
    odometer = Odometer(speed_mps, plan.speeds)
    for one in plan.steering:
        sideways_mps2 = odometer.at(one.at_s).speed_mps ** 2 * abs(one.bends(odometer)[0].curvature)
        if sideways_mps2 > _GRIP_MPS2:
            pull = f"{sideways_mps2 / _GRIP_MPS2:.1f} g"
            yield f"{name} steers at {pull} at {one.at_s:g} s, which is more than tyres hold."

"""What was read from a trace file, before it is put on the map."""

import contextlib
import gc
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from v2v.errors import InputError
from v2v.mobility.fixes import Fix, TooFastError
from v2v.mobility.lanes import Map
from v2v.mobility.trace import Trace

DEGREES, METRES, SCREEN = "degrees", "metres", "screen"
COORDINATES = {DEGREES: DEGREES, METRES: METRES, "meters": METRES, SCREEN: SCREEN, "pixels": SCREEN}
DEFAULT_ORIGIN = (43.0846, -77.6743)
FAR_M = 50_000  # Beyond this, metres are a projection's and do not start near the roads.
MAX_POINTS = 2_000_000
_MAX_NOTES = 8
ONLY = ""  # The id of a file's vehicle, where it names none.

Place = tuple[float, float]


@contextlib.contextmanager
def uncollected() -> Iterator[None]:
    """Points form no cycles, and looking for some would make a long trace cost more for each."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Hints(NamedTuple):
    """What the user says of a file."""

    coordinates: str | None = None
    interval_s: float | None = None  # Between points that have no times.


@dataclass
class Reading:
    path: Path
    # By id. Unless they are degrees, a fix's latitude and longitude are metres north and east.
    vehicles: dict[str, list[Fix]] = field(default_factory=dict)
    coordinates: str = DEGREES
    notes: list[str] = field(default_factory=list)
    has_times: bool = True
    keeps_times: bool = False  # Whether it is the output of `v2v trace`.
    if_too_fast: str = "Check its times and its positions."

    def error(self, problem: str, line: int | None = None) -> InputError:
        return InputError(f"{self.path}{f', line {line}' if line else ''}: {problem}")

    def too_many(self) -> InputError:
        return self.error(f"over {MAX_POINTS:,} points. Cut it to the part you need.")

    @property
    def first(self) -> Place:
        return next(iter(self.vehicles.values()))[0][1:3]

    @property
    def is_far(self) -> bool:
        return self.coordinates != DEGREES and max(map(abs, self.first)) > FAR_M

    @uncollected()
    def traces(self, origin: Place, far: Place | None = None) -> dict[str, Trace]:
        """Metres count from `origin`. If they start far away, `far` or the first is put there."""
        plane, (north_m, east_m) = Map(origin), (far or self.first) if self.is_far else (0.0, 0.0)
        traces = {}
        for vehicle, fixes in self.vehicles.items():
            if self.coordinates != DEGREES:
                fixes = [
                    Fix(time_s, *plane.place(east - east_m, north - north_m), *rest)
                    for time_s, north, east, *rest in fixes
                ]
            try:
                traces[vehicle] = Trace(fixes)
            except TooFastError as error:
                raise self.error(f"{error}. {self.if_too_fast}") from None
        return traces

    def zero_s(self, traces: Mapping[str, Trace]) -> float:
        """Where on the file's clock the times of `v2v trace` count from."""
        return 0.0 if self.keeps_times else min(trace.start_s for trace in traces.values())

    def remarks(self, traces: Mapping[str, Trace]) -> list[str]:
        """How it was read, and what was repaired."""
        notes = [
            f"{vehicle}: {note}" if len(traces) > 1 else note
            for vehicle, trace in traces.items()
            for note in trace.notes
        ]
        if len(notes) > _MAX_NOTES:
            notes[_MAX_NOTES:] = [f"{len(notes) - _MAX_NOTES:,} more such notes are left out"]
        return self.notes + notes

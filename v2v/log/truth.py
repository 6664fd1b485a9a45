"""threats.csv: when each honest vehicle really was a threat, whatever was sent or heard."""

import csv
import functools
import itertools
import math
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from v2v.errors import InputError
from v2v.fleet.plan import Member
from v2v.fleet.resolve import load
from v2v.log import folder
from v2v.log.reach import SURVEY_NS, Survey
from v2v.log.reader import Span
from v2v.mobility.lanes import LanePath
from v2v.mobility.live import LivePath
from v2v.model import MS, NEVER, SECOND, Motion
from v2v.policy.threats import Detector
from v2v.text import cell

# Half a beacon's interval. A span shorter than this may be overlooked.
_STEP_NS = 50 * MS
_PRECISION_NS = 2 * MS

Class = tuple[str, str, str]


class Body(NamedTuple):
    """A vehicle, and when its path's time 0 falls in the log."""

    member: Member
    shift_ns: int = 0
    listened_ns: tuple[int, int] = (0, NEVER)  # Threats to it are judged only meanwhile.

    def at(self, time_ns: int) -> Motion:
        motion = self.member.path.at((time_ns - self.shift_ns) / SECOND)
        return motion._replace(time_s=time_ns / SECOND) if self.shift_ns else motion

    @property
    def present_ns(self) -> tuple[int, int]:
        enters_s, leaves_s = self.member.enters_s, self.member.leaves_s
        from_ns = round(enters_s * SECOND) + self.shift_ns if enters_s else 0
        return from_ns, round(leaves_s * SECOND) + self.shift_ns if leaves_s < math.inf else NEVER

    @property
    def is_calm(self) -> bool:
        return isinstance(self.member.path, LanePath)

    def holds_course(self, motion: Motion, now_ns: int) -> bool:
        """Of a calm vehicle, until the next survey."""
        later = self.at(now_ns + SURVEY_NS)
        return later.heading_deg == motion.heading_deg and not motion.yaw_rate_dps


def _class(detector: Detector, remote: Motion, local: Motion) -> Class | None:
    threat = detector.true_threat(remote, local)
    return None if threat is None else (threat.application, threat.zone, threat.direction)


class _Lookout:
    """One local vehicle's threats."""

    def __init__(self, body: Body, others: Sequence[Body]) -> None:
        self._body, self._others = body, others
        self._detector = Detector(body.member.thresholds)
        self._open: dict[int, tuple[Class, int]] = {}  # By the other's index: what, and since when.
        self.near: list[int] = []

    def survey(self, survey: Survey, present: Sequence[int], now_ns: int) -> list[Span]:
        """Choose whom to watch, and end the threats of those that have left."""
        body, others = self._body, self._others
        gone = [index for index in self._open if others[index].present_ns[1] < now_ns - _STEP_NS]
        ended = [self._close(index, now_ns) for index in gone]
        local, calm = body.at(now_ns), body.is_calm
        steady = calm and body.holds_course(local, now_ns)
        near = (present[at] for at in survey.near(local, body.member.thresholds, calm, steady))
        self.near = [i for i in sorted({*near, *self._open}) if others[i] is not body]
        return ended

    def look(self, motions: Mapping[int, Motion], before_ns: int, now_ns: int) -> Iterator[Span]:
        local, judge, current = self._body.at(now_ns), self._detector.true_threat, self._open
        for index in self.near:
            if judge(motions[index], local) is not None or index in current:
                found = _class(self._detector, motions[index], local)
                yield from self._follow(index, found, before_ns, now_ns)

    def _follow(self, index: int, last: Class | None, low_ns: int, now_ns: int) -> Iterator[Span]:
        """Bisect for each change of class, of which one step may hold several."""
        while (was := self._open[index][0] if index in self._open else None) != last:
            high_ns, became = now_ns, last
            while high_ns - low_ns > _PRECISION_NS:
                mid_ns = (low_ns + high_ns) // 2
                found = _class(
                    self._detector, self._others[index].at(mid_ns), self._body.at(mid_ns)
                )
                if found == was:
                    low_ns = mid_ns
                else:
                    high_ns, became = mid_ns, found
            if was:
                yield self._close(index, high_ns)
            if became:
                self._open[index] = became, high_ns
            low_ns = high_ns

    def _close(self, index: int, end_ns: int) -> Span:
        kind, start_ns = self._open.pop(index)
        body = self._body
        for from_ns, until_ns in body.listened_ns, body.present_ns, self._others[index].present_ns:
            start_ns, end_ns = max(start_ns, from_ns), min(end_ns, until_ns)
        return Span(
            self._body.member.name, self._others[index].member.name, *kind, start_ns, end_ns
        )

    def finish(self, end_ns: int) -> list[Span]:
        return [self._close(index, end_ns) for index in list(self._open)]


class _Road:
    """Which of some bodies are on the road at any time from the last step to the next survey."""

    def __init__(self, bodies: Sequence[Body]) -> None:
        self._spans_ns = [one.present_ns for one in bodies]
        self._coming = sorted(range(len(bodies)), key=self._spans_ns.__getitem__, reverse=True)
        self._present: list[int] = []

    def present(self, now_ns: int) -> list[int]:
        spans_ns, coming, since_ns = self._spans_ns, self._coming, now_ns - _STEP_NS
        while coming and spans_ns[coming[-1]][0] < now_ns + SURVEY_NS:
            self._present.append(coming.pop())
        self._present = [index for index in self._present if spans_ns[index][1] >= since_ns]
        return self._present


def _survey(bodies: Sequence[Body], now_ns: int) -> Survey:
    motions = [one.at(now_ns) for one in bodies]
    holds_course = functools.cache(lambda at: bodies[at].holds_course(motions[at], now_ns))
    return Survey(motions, [one.is_calm for one in bodies], holds_course)


def find_spans(bodies: Iterable[Body], end_ns: int) -> Iterator[Span]:
    """In the order in which they end, to within a survey."""
    return (span for span in _find(list(bodies), end_ns) if span.end_ns > span.start_ns)


def _find(everyone: Sequence[Body], end_ns: int) -> Iterator[Span]:
    honest = [one for one in everyone if not (one.member.assault or one.member.is_rsu)]
    local = [one for one in everyone if one.member.listens and honest]
    road, listening = _Road(honest), _Road(local)
    lookouts: dict[int, _Lookout] = {}
    wanted: set[int] = set()
    before_ns = 0
    for now_ns in itertools.chain(range(0, end_ns, _STEP_NS), [end_ns]) if local else ():
        if now_ns % SURVEY_NS == 0:
            present, earlier = road.present(now_ns), lookouts
            lookouts = {
                index: earlier.pop(index) if index in earlier else _Lookout(local[index], honest)
                for index in (listening.present(now_ns) if present else ())
            }
            for lookout in earlier.values():
                yield from lookout.finish(now_ns)
            if lookouts:
                survey = _survey([honest[index] for index in present], now_ns)
            for lookout in lookouts.values():
                yield from lookout.survey(survey, present, now_ns)
            wanted = {index for lookout in lookouts.values() for index in lookout.near}
        motions = {index: honest[index].at(now_ns) for index in wanted}
        for lookout in lookouts.values():
            if lookout.near:
                yield from lookout.look(motions, before_ns, now_ns)
        before_ns = now_ns
    for lookout in lookouts.values():
        yield from lookout.finish(end_ns)


def write_truth(run: Path, bodies: Iterable[Body], elapsed_s: float) -> None:
    """Whole or not at all, since a part of it would pass for a run with fewer threats."""
    bodies = list(bodies)
    if any(isinstance(one.member.path, LivePath) for one in bodies):
        return  # Nobody knows the truth of a road trial.
    partial = (run / folder.THREATS).with_suffix(".partial")
    with partial.open("w", encoding="utf-8") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(Span._fields)
        for span in find_spans(bodies, math.floor(elapsed_s * SECOND)):
            table.writerow([cell(span.receiver), cell(span.sender), *span[2:]])
    partial.replace(run / folder.THREATS)


def members_of(fleets: Iterable[Mapping[str, Any]]) -> Sequence[Member] | None:
    """From the first of these manifests' fleets whose files, such as traces, are on this host."""
    with tempfile.TemporaryDirectory() as home:
        path = Path(home, "fleet.yaml")
        for fleet in fleets:
            path.write_text(yaml.safe_dump(dict(fleet)), "utf-8")
            try:
                members = load(str(path), []).members
            except InputError:
                continue
            return None if any(isinstance(m.path, LivePath) for m in members) else members
    return None


def inherit_truth(run: Path, manifest: Mapping[str, Any], source: Path) -> None:
    """A replay has its original's, if the vehicles and thresholds are the same."""
    original = source if source.is_dir() else source.parent
    if "engine" not in manifest["replayed"] or not (original / folder.THREATS).is_file():
        return

    def scene(fleet: Mapping[str, Any]) -> object:
        vehicles = [
            {key: value for key, value in one.items() if key not in ("policy", "cpu")}
            for one in fleet["vehicles"]
        ]
        traffic = {k: v for k, v in fleet.get("traffic", {}).items() if k not in ("policy", "cpu")}
        drawn = traffic or any(
            one.get("trace", "").lower().endswith(".sumocfg") for one in vehicles
        )
        seed = fleet["seed"] if drawn else None
        return vehicles, traffic, seed, fleet.get("origin"), fleet.get("thresholds")

    if scene(manifest["fleet"]) == scene(folder.read_manifest(original)["fleet"]):
        shutil.copyfile(original / folder.THREATS, run / folder.THREATS)

"""A run folder as the page asks about it, whether the run is going on or long over."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from v2v.model import Outcome
from v2v.policy.threats import Thresholds
from v2v.text import printable
from v2v.view import figures, lists, marks, places
from v2v.view.about import About, open_run
from v2v.view.blocks import take
from v2v.view.inspection import inspect
from v2v.view.logs import OUTCOMES, Logs

# A message is logged as lost 0.7 s after it was made, and a live run reports in batches.
_SETTLING_S = 1.0
_READING_S = 0.15  # At each request.
_MOST_NOTES = 20
_PARTIAL = {
    "killed": "Partial: this run was killed, and its log stops at {:.1f} of {:g} s.",
    "interrupted": "Partial: this run was interrupted at {:.1f} of {:g} s.",
    "failed": "Partial: this run failed at {:.1f} of {:g} s.",
}

Answer = dict[str, Any]


class UnknownError(LookupError):
    """A request for something that this run does not have."""


class Run:
    """It answers one request at a time."""

    def __init__(self, path: Path, reading_s: float = _READING_S) -> None:
        self._files, self._reading_s = open_run(path), reading_s
        try:
            self.about = About(self._files)
        except BaseException:
            self._files.close()
            raise
        self._logs = Logs(self._files, self.about)
        self._plane = places.Plane(self.about.manifest.fleet.origin)
        self._places = places.Places(self.about, self._logs, self._plane)

    def close(self) -> None:
        for log in self._logs.all:
            log.close()
        self._files.close()

    def describe(self) -> Answer:
        """What does not change."""
        manifest, fleet = self.about.manifest, self.about.manifest.fleet
        limits = {entry.name: entry.thresholds for entry in fleet.vehicles}
        usual, locals_ = asdict(Thresholds()) | fleet.thresholds, []
        for name, one in manifest.locals.items():
            own = usual | limits.get(self._places.actors[self._logs.words.code(name)].group, {})
            zones = {key: own[key] for key in ("half_lane_m", "beside_m", "eebl_aside_m")}
            times = {"enters_s": one.enters_s, "leaves_s": one.leaves_s}
            locals_.append({"name": name, "policy": one.policy, "cpu": one.cpu} | times | zones)
        return {
            "name": manifest.name,
            "folder": printable(self._files.path.resolve().name),
            "link": fleet.link.kind,
            "engine": manifest.engine,
            "hosts": len(manifest.hosts),
            "knows_senders": manifest.knows_senders,
            "one_clock": manifest.knows_senders and manifest.clock_uncertainty_ns == 0,
            "duration_s": fleet.duration_s,
            "warmup_s": fleet.warmup_s,
            "log_range_m": fleet.log_range_m,
            "origin": self._plane.origin,
            "metres_per_degree": self._plane.scale,
            "locals": locals_,
            "outcomes": OUTCOMES,
            "roads": places.roads(self.about, self._plane),
        }

    def state(self) -> Answer:
        """Reads on. `ready_s` is as far as the page can go for now."""
        status, logs = self.about.status(), self._logs
        manifest, behind = self.about.manifest, logs.advance(self._reading_s)
        # A replay copies sent.csv well ahead of what it hears.
        ahead = logs.sent if status == "running" and manifest.engine == "replay" else None
        logged_s = max(log.reached_s for log in logs.all if log is not ahead)
        ready_s = end_s = max(logged_s, manifest.elapsed_s)
        if status == "running":
            ready_s, end_s = logged_s - _SETTLING_S, max(logged_s, manifest.fleet.duration_s)
        for log in behind:
            ready_s = min(ready_s, log.reached_s - _SETTLING_S)
        share = sum(log.read_bytes for log in logs.all) / max(1, sum(log.size for log in logs.all))
        partial = _PARTIAL.get(status, "").format(
            manifest.elapsed_s or logged_s, manifest.fleet.duration_s
        )
        notes = [f"{name} is not shown: {why}." for name, why in self._files.refused.items()]
        damaged = [log.name for log in logs.all if log.damaged]
        notes += [f"{name} is damaged. What can be read of it is shown." for name in damaged]
        return {
            "status": status,
            "partial": f"{partial} {manifest.error}".strip(),
            "warnings": (notes + self.about.notes)[:_MOST_NOTES],
            "notes": manifest.notes[:_MOST_NOTES],
            "ready_s": max(0.0, ready_s),
            "end_s": end_s,
            "read": min(share, 0.99) if behind else 1,
        }

    def _local(self, name: str | None) -> tuple[str | None, int | None]:
        """The first, unless one is named."""
        if name is None and (name := next(iter(self._logs.locals), None)) is None:
            return None, None
        if name not in self._logs.locals:
            raise UnknownError("This run has no such local vehicle.")
        return name, self._logs.words.code(name)

    def moment(self, time_s: float, local: str | None, chosen: lists.Filter) -> Answer:
        logs, (name, code), state = self._logs, self._local(local), self.state()
        time_s = min(max(0.0, time_s), state["ready_s"])
        ended = state["status"] != "running" and time_s >= state["end_s"]
        listener = -1 if code is None else code
        rows = logs.received.between(time_s - marks.WINDOW_S, time_s, receiver=listener)
        heard = take(rows, rows["outcome"] != logs.outcome[Outcome.LOST])
        return {
            "t": time_s,
            "state": state,
            "vehicles": marks.vehicles(logs, self._places, heard, time_s, listener),
            "claims": marks.claims(logs, self._plane, heard, time_s),
            "threats": lists.threats(logs, heard, time_s),
            "alerts": lists.alerts(logs, listener, time_s),
            "feed": lists.feed(logs, code, time_s, chosen),
            "counts": figures.counts(logs, name, time_s, ended),
            "plots": figures.plots(logs, name, time_s),
            "faults": figures.faults(logs, self.about.manifest, time_s, ended),
            "overview": figures.overview(logs, name, state["end_s"]),
            "sampled": not logs.received.fits(time_s - marks.WINDOW_S, time_s),
        }

    def feed(self, local: str | None, chosen: lists.Filter) -> Answer:
        return lists.feed(self._logs, self._local(local)[1], 0.0, chosen)

    def message(self, row: int) -> Answer:
        """By its row of received.csv or, in a folder with no local vehicle, of sent.csv."""
        self.state()
        if not (found := inspect(self._files, self._logs, row)):
            raise UnknownError("This run has no such message.")
        return found

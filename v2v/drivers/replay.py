"""A fleet's local vehicles in virtual time, hearing what a capture or a recording holds.

If the file is in its run folder, that also gives the roots to trust and what was really sent.
"""

import dataclasses
import gc
import time
from collections import Counter, OrderedDict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from v2v import registry
from v2v.drivers import run_keys
from v2v.drivers.earshot import Earshot, is_pooled
from v2v.drivers.equip import Equipment, equip_listeners
from v2v.drivers.heard import Heard
from v2v.drivers.request import Request
from v2v.drivers.watch import Watch
from v2v.errors import InputError
from v2v.events import Sent, frame_id
from v2v.fleet.plan import Plan
from v2v.log import folder
from v2v.log.ledger import Totals
from v2v.log.merge import WINDOW_NS
from v2v.log.reader import read_rows, read_trust, sent_events
from v2v.log.recorder import Recorder
from v2v.log.trial import DECIDING_NS, Part
from v2v.model import NEVER, SECOND, Files
from v2v.pki.store import Store, identity
from v2v.scenario import Kit, build_station

_FLUSH_S = 0.2


class Replay:
    def __init__(self, plan: Plan, request: Request, watch: Watch) -> None:
        link = plan.fleet.link
        if not plan.listeners:
            raise InputError(f"{plan.name}: nobody would hear the replay. Add a `role: local`.")
        self.members = [dataclasses.replace(m, transmits=False) for m in plan.listeners]
        self.stopped_ns = 0
        self._plan, self._keys, self._watch = plan, request.keys, watch
        watch.status("Reading the file")
        self._heard = Heard(Path(link.file or ""), link.phy)
        run = self._heard.run
        self._origin = Part(run, folder.read_manifest(run)) if run else None
        if self._origin and not (self._origin.locals or self._heard.recording):
            raise InputError(f"{run}: nobody listened in that run. Replay the listener's folder.")
        # When a frame was made, and who must not get it: its own sender, those whose radios missed
        # it, or everyone if its message is left out.
        self._withheld: OrderedDict[int, tuple[int, Sequence[str]]] = OrderedDict()
        self._earshot = None
        if self._origin and is_pooled(self._origin):
            names = [member.name for member in self.members]
            self._earshot = Earshot(self._origin, names)
            if strangers := [name for name in names if name not in self._origin.locals]:
                self._heard.notes.append(
                    f"{strangers[0]} was not local in that run, so it hears all that any station "
                    "heard, however far away."
                )
        self._unjudged: Counter[str] = Counter()

    def equip(self) -> Equipment:
        trust: dict[str, Files] = {}
        given = None
        run = self._keys and (self._keys.parent if self._keys.name == folder.TRUST else self._keys)
        if run and (run / folder.TRUST).is_dir():
            trust = read_trust(run)
        elif self._keys:
            store, given = Store(self._keys, create=False), self._keys
            for name in registry.known(store.schemes()):
                trust[name] = store.authority(registry.scheme(name), 0).trust
        elif self._origin:
            trust = read_trust(self._origin.path)
        else:
            self._heard.notes.append("No roots were given, so nothing can be valid. Add --keys.")
        original = read_trust(self._origin.path) if self._origin else {}
        for name in registry.known(original):
            # The run's own roots hold what its CA announced, and say which epoch it was in.
            if registry.group_scheme(name):
                trust[name] = original[name]
            elif identity(trust.get(name, {})) == identity(original[name]):
                trust[name] = {**original[name], **trust.get(name, {})}
        stores = self._group_keys(trust, given)
        origin, start_ns = self._keys or self._heard.path.parent, self.choose_start_ns()
        listened = list(self._origin.locals) if self._origin else []
        return equip_listeners(self._plan, self.members, trust, origin, start_ns, stores, listened)

    def _group_keys(self, trust: dict[str, Files], given: Path | None) -> dict[str, Store]:
        """Where each group scheme's secret keys are, since a run folder holds none."""
        stores = {}
        for name in filter(registry.group_scheme, registry.known(trust)):
            if store := run_keys.find(name, trust[name], given):
                stores[name] = store
            else:
                where = f"{given} does not hold them" if given else "this user does not have them"
                self._heard.notes.append(
                    f"{name} messages cannot be verified: their keys are secret and never in a run "
                    f"folder, and {where}. Give --keys the store or export that the run used. Keys "
                    "made for one run are in ~/.local/state/v2v/run-keys on the host that made it."
                )
        return stores

    def launch(self, kits: Sequence[Kit]) -> dict[str, Any]:
        self._kits = kits
        replayed = {"file": self._heard.path.name, "samples": bool(self._heard.recording)}
        facts: dict[str, Any] = {
            "engine": "replay",
            "replayed": replayed,
            "notes": self._heard.notes,
        }
        if not self._origin:
            return facts
        original, fleet = self._origin.manifest, self._plan.fleet
        kept = "clock", "listening_from_ns", "radios", "clock_uncertainty_ns"
        facts |= {key: original[key] for key in kept if key in original}
        facts["replayed"] |= {"engine": original.get("replayed", original).get("engine")}
        facts["parts"] = original["parts"]
        inherited = ["duration_s"] + ["warmup_s"] * (fleet.warmup_s is None)
        facts["fleet"] = {
            key: value for key, value in original["fleet"].items() if key in inherited
        }
        return facts

    def choose_start_ns(self) -> int:
        return int(self._origin.manifest["start_unix_ns"]) if self._origin else self._heard.first_ns

    def run(self, recorder: Recorder, start_ns: int) -> None:
        self._recorder, ledger = recorder, recorder.ledger
        self._stations = [build_station(kit, start_ns, time.thread_time_ns) for kit in self._kits]
        self._wakes_ns = [NEVER] * len(self._stations)
        self._presence_ns = [member.presence_ns(start_ns) for member in self.members]
        self._watch.duration_s = recorder.manifest["fleet"]["duration_s"] if self._origin else None
        doubt_ns = recorder.manifest.get("clock_uncertainty_ns", 0)
        ledger.uncertainty_ns = lambda sent, receiver: doubt_ns
        gc.freeze()
        sent = self._sent(start_ns)
        pending, now_ns, flush_s = next(sent, None), 0, 0.0
        for heard_ns, frame, snr_db in self._heard.frames:
            now_ns = max(now_ns, heard_ns)
            while pending and pending[0].generated_ns < now_ns + WINDOW_NS:
                ledger.sent(*pending)
                pending = next(sent, None)
            self._work_until(now_ns)
            self._deliver(frame, now_ns, snr_db)
            recorder.reach(now_ns)
            if time.monotonic() >= flush_s:
                flush_s = time.monotonic() + _FLUSH_S
                ledger.settle(now_ns - WINDOW_NS)
                self._forget(now_ns - WINDOW_NS)
                recorder.flush()
                self._watch.progress((now_ns - start_ns) / SECOND, recorder)
            if self._watch.interrupted:
                raise KeyboardInterrupt
        self._work_until(NEVER - 1)
        while pending:
            ledger.sent(*pending)
            ledger.settle(pending[0].generated_ns - WINDOW_NS)
            self._withheld.clear()
            pending = next(sent, None)
        self.stopped_ns = max(start_ns, now_ns)
        self._close(recorder, start_ns)

    def _sent(self, start_ns: int) -> Iterator[tuple[Sent, Totals, Sequence[str]]]:
        if not self._origin:
            return
        names, judged = [member.name for member in self.members], None
        if self._origin.manifest.get("unjudged"):  # Some were sent while nobody listened.
            judged = set(read_rows(self._origin.path / folder.RECEIVED, lambda row: row["message"]))
        last_ns = NEVER if self._heard.end_ns is None else self._heard.end_ns - DECIDING_NS
        for number, (event, totals) in enumerate(sent_events(self._origin.path), 1):
            event = replace(event, generated_ns=start_ns + event.generated_ns)
            left_out = event.generated_ns > last_ns or (
                judged is not None and str(number) not in judged
            )
            absent = names if left_out else []
            self._unjudged.update(absent)
            deaf = absent or [name for name in names if name == event.sender]
            for one in event.frame_ids:
                if withheld := deaf + (self._earshot.missed(number, one) if self._earshot else []):
                    self._withheld[one] = event.generated_ns, withheld
            yield event, totals, absent

    def _forget(self, before_ns: int) -> None:
        while self._withheld and next(iter(self._withheld.values()))[0] < before_ns:
            self._withheld.popitem(last=False)

    def _work_until(self, now_ns: int) -> None:
        for index, station in enumerate(self._stations):
            while (wake_ns := self._wakes_ns[index]) <= now_ns:
                _, events, self._wakes_ns[index] = station.advance(wake_ns)
                self._recorder.events(station.name, events)

    def _deliver(self, frame: bytes, now_ns: int, snr_db: float | None) -> None:
        _, deaf = self._withheld.get(frame_id(frame), (0, ()))
        for index, station in enumerate(self._stations):
            from_ns, until_ns = self._presence_ns[index]
            if from_ns <= now_ns < until_ns:
                if station.name in deaf:
                    self._recorder.add_to_capture(station.name, frame, now_ns)
                else:
                    self._recorder.heard(station.name, frame, now_ns)
                    self._wakes_ns[index] = station.receive(frame, now_ns, snr_db)

    def _close(self, recorder: Recorder, start_ns: int) -> None:
        for station in self._stations:
            recorder.counters[f"local {station.name}"] = station.counters
        if recording := self._heard.recording:
            recorder.counters["decoder"] = {"samples": recording.sample_count} | recording.counters
        if not (origin := self._origin):
            return
        self.stopped_ns = start_ns + origin.end_ns - origin.start_ns
        # What spoilt the original spoils this too.
        original = {
            key: {
                f"original {n}": c for n, c in origin.manifest.get(key, {}).items() if "radio" in n
            }
            for key in ("counters", "warmup_counters")
        }
        recorder.counters |= original["counters"]
        recorder.note(warmup_counters=original["warmup_counters"], unjudged=dict(self._unjudged))
        if recorder.host:
            for reading in origin.timeline.readings:
                recorder.host.clock(reading._replace(at_ns=start_ns + reading.at_ns))
            for track in origin.tracks.values():
                recorder.host.listened_until(start_ns + track.end_ns)

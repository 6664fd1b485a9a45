"""One run folder from those of a trial's hosts, on one clock, with every message accounted for."""

import functools
import heapq
import itertools
from collections import Counter, OrderedDict
from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from v2v.errors import InputError, RunError
from v2v.events import Received, Sent
from v2v.fleet.plan import Member
from v2v.log import folder, group_leader, truth
from v2v.log.capture import read_capture
from v2v.log.ledger import Totals
from v2v.log.merged_scene import gather_scene
from v2v.log.reader import Row, read_rows, read_trust, received_events, sent_events
from v2v.log.recorder import Recorder
from v2v.log.trial import Part
from v2v.model import NEVER, SECOND
from v2v.pki.store import identity
from v2v.text import csv_field, uncell

# Messages wait in memory for this long each way, so clocks may be this far apart, less a margin.
WINDOW_NS = 40 * SECOND
_MAX_SKEW_NS = 30 * SECOND
_LATE_NS = SECOND // 10
_ADRIFT_S = 0.5
_STATUSES = ("complete", "interrupted", "running", "failed")


def merge(parts: Sequence[Part], out: Path | None) -> Path:
    """`parts` begin with the earliest sender, whose time 0 becomes the trial's."""
    homes = _check(parts)
    if out:
        folder.refuse_existing(out)
    first, start_ns = parts[0], parts[0].start_ns
    receivers = {}
    for part in parts:
        for name in part.locals:
            receivers[name] = track = part.tracks.get(name)
            if track:
                track.shift_s = (part.start_ns - part.lead_ns(first) - start_ns) / SECOND
    trust = {scheme: files for part in parts for scheme, files in read_trust(part.path).items()}
    try:
        manifest = _describe(parts)
    except (AttributeError, KeyError, TypeError):
        names = ", ".join(str(part.path / folder.MANIFEST) for part in parts)
        raise InputError(f"{names}: one is not as v2v wrote it. Restore the file.") from None

    path = folder.create(out, f"{first.manifest['name']}-merged")
    try:
        recorder = Recorder(path, manifest, receivers, trust, start_ns)
        _Join(parts, recorder).run()
        for time_ns, index, frame in heapq.merge(*map(_frames, parts, range(len(parts)))):
            recorder.add_to_capture(str(index), frame, time_ns)
        _gather_queries(parts, recorder)
        _gather_groups(parts, recorder)
        gather_scene(parts, recorder)
        recorder.counters = _by_host(parts, "counters")
        vehicles = [part for part in parts if part.sends or part.locals]
        status = max((part.manifest["status"] for part in vehicles), key=_STATUSES.index)
        errors = " ".join(part.manifest["error"] for part in parts if "error" in part.manifest)
        end_ns = max(part.end_ns for part in parts if part.sends)
        recorder.close(status, (end_ns - start_ns) / SECOND, errors)
        # A listener's fleet first, since the thresholds that count are its own.
        fleets = [part.manifest["fleet"] for part in sorted(parts, key=lambda p: not p.locals)]
        if members := truth.members_of(fleets):
            bodies = [
                _body(member, home, start_ns + home.lead_ns(first))
                for member in members
                if (home := homes.get(member.name))
            ]
            truth.write_truth(path, bodies, recorder.manifest["elapsed_s"])
    except OSError as error:
        problem = f"{path} cannot be written: {error.strerror}. Choose another --out."
        folder.mark_failed(path, problem)
        raise RunError(problem) from None
    return path


def _gather_queries(parts: Sequence[Part], recorder: Recorder) -> None:
    """Each host has the rows of its own vehicles."""
    numbers, first = itertools.count(1), parts[0]

    def moved(part: Part, row: Row) -> str:
        zero_ns = first.start_ns + part.lead_ns(first)
        fields = {key: csv_field(uncell(row[key])) for key in ("vehicle", "rsu", "outcome")}
        fields |= {"query": str(next(numbers)), "distance_m": str(float(row["distance_m"]))}
        for key in ("asked_ns", "request_received_ns", "reply_received_ns"):
            fields[key] = row[key] and str(part.shared(int(row[key])) - zero_ns)
        for key in ("observed", "delay_ns", "bytes", "airtime_ns"):
            fields[key] = row[key] and str(int(row[key]))
        return ",".join(fields[key] for key in folder.QUERIES_HEADER.split(",")) + "\n"

    for part in parts:
        if (path := part.path / folder.QUERIES).exists():
            write = recorder.table(folder.QUERIES, folder.QUERIES_HEADER)
            for line in read_rows(path, functools.partial(moved, part)):
                write(line)


def _gather_groups(parts: Sequence[Part], recorder: Recorder) -> None:
    """Each host has the rows of its own stations."""

    def moved(part: Part) -> Iterator[group_leader.Row]:
        zero_ns = parts[0].start_ns + part.lead_ns(parts[0])
        for row in group_leader.read(part.path):
            yield row._replace(time_ns=part.shared(row.time_ns) - zero_ns)

    logs = [moved(part) for part in parts if (part.path / folder.GROUP_LEADER).exists()]
    for row in heapq.merge(*logs, key=lambda row: row.time_ns):
        recorder.table(folder.GROUP_LEADER, group_leader.HEADER)(row.line())


def _body(member: Member, home: Part, zero_ns: int) -> truth.Body:
    """`zero_ns` is the trial's start, on the clock of the vehicle's host."""
    from_ns, until_ns = home.listened_ns
    return truth.Body(member, home.start_ns - zero_ns, (from_ns - zero_ns, until_ns - zero_ns))


def _check(parts: Sequence[Part]) -> dict[str, Part]:
    """Returns where each vehicle ran."""
    homes: dict[str, Part] = {}
    for part in parts:
        senders = {event.sender for event, _ in sent_events(part.path)}
        for name in senders.union(part.locals):
            if (other := homes.setdefault(name, part)) is not part:
                advice = "Name the folders of one trial at a time."
                raise InputError(f"{other.path} and {part.path} both ran `{name}`. {advice}")
        for sender in (one for one in parts if one.sends and part.locals):
            if abs(lead_ns := part.lead_ns(sender)) > _MAX_SKEW_NS:
                raise InputError(
                    f"{part.path} and {sender.path}: the hosts' clocks were "
                    f"{abs(lead_ns) / SECOND:,.0f} s apart. Set `link.clock`, and run again."
                )
    return homes


class _Join:
    def __init__(self, parts: Sequence[Part], recorder: Recorder) -> None:
        self._parts = parts
        self._ledger = recorder.ledger
        self._ledger.uncertainty_ns = self._uncertainty_ns
        self._homes = {name: part for part in parts for name in part.locals}
        self._unjudged: Counter[str] = Counter()
        # To count only those of the unjudged that were heard would flatter the link.
        self._absent: OrderedDict[int, tuple[int, Sequence[str]]] = OrderedDict()
        self._manifest = recorder.manifest
        self._manifest["clock_uncertainty_ns"] = 0

    def run(self) -> None:
        ledger, parts = self._ledger, self._parts
        sent = heapq.merge(*map(_sent, parts), key=itemgetter(0))
        pending = next(sent, None)
        for now_ns, name, event in heapq.merge(*map(_received, parts), key=itemgetter(0)):
            while pending and pending[0] < now_ns + WINDOW_NS:
                self._enter(*pending, now_ns=now_ns)
                pending = next(sent, None)
            if name not in self._absent.get(event.frame_ids[0], (0, ()))[1]:
                ledger.received(name, event)
        while pending:
            self._enter(*pending, now_ns=pending[0])
            pending = next(sent, None)
        self._manifest["unjudged"] = dict(self._unjudged)

    def _enter(self, time_ns: int, part: Part, event: Sent, totals: Totals, now_ns: int) -> None:
        self._homes[event.sender] = part
        absent = [
            name
            for listener in self._parts
            if listener.locals and not listener.listened(part, time_ns)
            for name in listener.locals
        ]
        self._unjudged.update(absent)
        self._absent.update((one, (time_ns, absent)) for one in event.frame_ids if absent)
        forgotten_ns = min(now_ns, time_ns) - WINDOW_NS
        while self._absent and next(iter(self._absent.values()))[0] < forgotten_ns:
            self._absent.popitem(last=False)
        self._ledger.sent(event, totals, absent)
        self._ledger.settle(forgotten_ns)

    def _uncertainty_ns(self, sent: Sent, receiver: str) -> int | None:
        sender, listener = self._homes[sent.sender], self._homes[receiver]
        if sender is listener:
            return 0
        if not sender.shares_clock(listener):
            self._manifest["clock_uncertainty_ns"] = None
            return None
        doubt_ns = sum(part.uncertainty_ns(sent.generated_ns) for part in (sender, listener))
        if (worst_ns := self._manifest["clock_uncertainty_ns"]) is not None:
            self._manifest["clock_uncertainty_ns"] = max(worst_ns, doubt_ns)
        return doubt_ns


def _sent(part: Part) -> Iterator[tuple[int, Part, Sent, Totals]]:
    for event, totals in sent_events(part.path):
        time_ns = part.shared(event.generated_ns)
        yield time_ns, part, replace(event, generated_ns=time_ns), totals


def _received(part: Part) -> Iterator[tuple[int, str, Received]]:
    for name, event in received_events(part.path):
        # One shift for the whole row, so that its stages keep their lengths.
        shift_ns = part.shared(event.decided_ns) - event.decided_ns
        keys = "first_frame_ns", "last_frame_ns", "decided_ns", "generated_ns"
        times: dict[str, Any] = {key: getattr(event, key) for key in keys}
        event = replace(event, **{k: ns + shift_ns for k, ns in times.items() if ns is not None})
        yield event.decided_ns, name, event


def _frames(part: Part, index: int) -> Iterator[tuple[int, int, bytes]]:
    for time_ns, frame in read_capture(part.path / folder.CAPTURE) if part.locals else ():
        yield part.shared_unix(time_ns), index, frame


def _by_host(parts: Sequence[Part], key: str, started_by_ns: int = NEVER) -> dict[str, Any]:
    return {
        f"host {number}, {name}": counters
        for number, part in enumerate(parts, 1)
        for name, counters in part.manifest.get(key, {}).items()
        if part.start_ns - part.lead_ns(parts[0]) <= started_by_ns
    }


def _describe(parts: Sequence[Part]) -> dict[str, Any]:
    manifests = [part.manifest for part in parts]
    first = manifests[0]
    engines = [manifest["engine"] for manifest in manifests if manifest["engine"] != "external"]
    notes = [note for manifest in manifests for note in manifest["notes"]]
    keys = "parts", "start_unix_ns", "host", "versions", "clock"
    return {
        **{key: first[key] for key in ("name", "host", "versions", "cost_tables_ns", "fleet")},
        "engine": "replay" if "replay" in engines else next(iter(engines), "external"),
        "parts": sorted({name for manifest in manifests for name in manifest["parts"]}),
        "hosts": [
            {"folder": part.path.resolve().name, **{key: part.manifest.get(key) for key in keys}}
            for part in parts
        ],
        **{k: m[k] for m in manifests for k in ("replayed", "flowgraph") if k in m},
        "mismatches": list(_mismatches(parts)),
        "radios": [radio for manifest in manifests for radio in manifest.get("radios", [])],
        "notes": list(dict.fromkeys(notes)),
        "locals": {name: one for manifest in manifests for name, one in manifest["locals"].items()},
        # The warm-up of a host that came late is part of the trial, and so are its faults.
        "warmup_counters": _by_host(parts, "warmup_counters", parts[0].start_ns + _LATE_NS),
    }


def _common(manifest: dict[str, Any]) -> dict[str, str]:
    """The settings that should be the same on every host."""
    fleet, own = manifest["fleet"], ("trace", "key", "policy", "cpu")
    vehicles = [{k: v for k, v in one.items() if k not in own} for one in fleet["vehicles"]]
    traffic = {k: v for k, v in fleet.get("traffic", {}).items() if k not in (*own, "file")}
    keys = "duration_s", "seed", "stack", "origin", "queries", "group_leader"
    return {
        **{key: str(fleet.get(key)) for key in keys},
        "traffic": str(traffic),
        **{f"link.{key}": str(fleet["link"][key]) for key in ("phy", "rate_mbps", "mtu")},
        "vehicles": str(vehicles),
    }


def _mismatches(parts: Sequence[Part]) -> Iterator[str]:
    settings = [_common(part.manifest) for part in parts]
    if differing := [key for key in settings[0] if len({one[key] for one in settings}) > 1]:
        yield f"The hosts' fleets differ in {', '.join(differing)}. Host 1's is shown."
    roots = {(s, identity(files)) for part in parts for s, files in read_trust(part.path).items()}
    if len(roots) > len(dict(roots)):
        yield "The hosts' roots differ, so they cannot trust each other. Use `v2v keys export`."
    for number, part in enumerate(parts, 1):
        late_s = (part.start_ns - part.lead_ns(parts[0]) - parts[0].start_ns) / SECOND
        if (part.sends or part.locals) and abs(late_s) > _ADRIFT_S:
            yield (
                f"Host {number} started {abs(late_s):.1f} s {'after' if late_s > 0 else 'before'} "
                "host 1, so its vehicles are out of place and its warm-up is not the trial's. "
                "Give both the same --start-at."
            )

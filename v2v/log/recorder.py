"""Writes a run folder as the run goes on, so that a killed run still leaves its log."""

import contextlib
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from math import inf
from pathlib import Path
from typing import Any, Protocol

from v2v import model
from v2v.events import Event, Received, Report, Sent, frame_id
from v2v.log import folder
from v2v.log.capture import Capture
from v2v.log.group_leader import GroupLeaderTable
from v2v.log.host import HostLog
from v2v.log.journal import Journal
from v2v.log.ledger import Ledger, Write
from v2v.log.lock import Lock
from v2v.log.queries import QueryTable
from v2v.log.scene import Scene
from v2v.model import SECOND, Files

_RECENT_FRAMES = 16_384


class ServiceTable(Protocol):
    def add(self, report: Report) -> None: ...

    def close(self) -> None: ...


# By service. Each is made from `Recorder.table`, the local vehicles, the start and the data rate.
_SERVICE_TABLES: Mapping[str, Callable[..., ServiceTable]] = {
    "queries": QueryTable,
    "group-leader": GroupLeaderTable,
}


def _presence(manifest: dict[str, Any], names: Iterable[str]) -> dict[str, tuple[float, float]]:
    """Of the local vehicles that enter or leave."""
    spans = {}
    for name in names:
        facts = manifest.get("locals", {}).get(name, {})
        enters_s, leaves_s = facts.get("enters_s"), facts.get("leaves_s")
        if enters_s or leaves_s is not None:
            spans[name] = enters_s or 0.0, inf if leaves_s is None else leaves_s
    return spans


class Recorder:
    def __init__(
        self,
        path: Path,
        manifest: dict[str, Any],
        receivers: Mapping[str, model.Path | None],
        trust: Mapping[str, Files],
        start_ns: int,
        scene: Scene | None = None,
    ) -> None:
        self.path = path
        self._lock, self._scene, self._start_ns = Lock(path), scene, start_ns
        self.manifest = {
            "format": folder.FORMAT,
            "status": "running",
            "started": datetime.fromtimestamp(start_ns / SECOND, UTC).isoformat(),
            "start_unix_ns": start_ns,
            **manifest,
        }
        self.counters: dict[str, Mapping[str, int]] = {}  # By the part that counted.
        self.outcomes: Counter[str] = Counter()
        self._save_manifest()
        for scheme, files in trust.items():
            for name, content in files.items():
                (path / folder.TRUST / scheme).mkdir(parents=True, exist_ok=True)
                (path / folder.TRUST / scheme / name).write_bytes(content)

        rate_mbps = manifest["fleet"]["link"]["rate_mbps"]
        self._journal = journal = Journal(path)
        tables = {name: journal.text(name) for name in folder.HEADERS}
        self.capture = Capture(journal.binary(folder.CAPTURE), rate_mbps)
        self.ledger = Ledger(
            tables,
            receivers,
            start_ns,
            rate_mbps,
            presence=_presence(manifest, receivers),
            range_m=manifest["fleet"].get("log_range_m"),
        )
        self.host = HostLog(journal, receivers, start_ns) if "clock" in manifest else None
        # How often each receiver has heard a frame, for the latest frames.
        self._copies: OrderedDict[int, dict[str, int]] = OrderedDict()
        self._tables: dict[str, Write] = {}
        self._services: dict[str, ServiceTable] = {}
        self._service_terms = self.table, frozenset(receivers), start_ns, rate_mbps
        if scene:
            scene.open(path, self.table)
        self.flush()

    def table(self, name: str, header: str) -> Write:
        """A file that only some runs have. It is made when first asked for."""
        if name not in self._tables:
            self._tables[name] = self._journal.text(name)
            self._tables[name](header + "\n")
        return self._tables[name]

    def reach(self, now_ns: int) -> None:
        """The run's clock has come this far."""
        if self._scene:
            self._scene.move(now_ns - self._start_ns)
            self._scene.count(now_ns - self._start_ns, self.counters)

    def heard(self, receiver: str, frame: bytes, heard_ns: int) -> None:
        self.ledger.heard(receiver, self.add_to_capture(receiver, frame, heard_ns))

    def add_to_capture(self, receiver: str, frame: bytes, heard_ns: int) -> int:
        """The capture has a frame once however many hear it, and again if it recurs."""
        fingerprint = frame_id(frame)
        copies = self._copies.setdefault(fingerprint, {})
        count = copies.get(receiver, 0) + 1
        if count > max(copies.values(), default=0):
            self.capture.write(heard_ns, frame)
        copies[receiver] = count
        if len(self._copies) > _RECENT_FRAMES:
            self._copies.popitem(last=False)
        return fingerprint

    def events(self, station: str, events: Iterable[Event]) -> None:
        received = []
        for event in events:
            if isinstance(event, Received):
                received.append(event)
                self.outcomes[event.outcome] += 1
            elif isinstance(event, Sent):
                self.ledger.sent(event)
            else:
                self._report(event)
        if received:
            self.ledger.received(station, *received)

    def _report(self, report: Report) -> None:
        if report.service not in self._services:
            self._services[report.service] = _SERVICE_TABLES[report.service](*self._service_terms)
        self._services[report.service].add(report)

    def note(self, **facts: Any) -> None:
        self.manifest |= facts
        self._save_manifest()

    def end_warmup(self) -> None:
        """What has been counted so far will not be held against the run."""
        self.manifest["warmup_counters"] = self._counted()

    def _counted(self) -> dict[str, dict[str, int]]:
        return {part: dict(counts) for part, counts in self.counters.items() if counts}

    def flush(self) -> None:
        self._journal.flush()

    def abandon(self, error: str) -> None:
        """End a log that may be cut short. Like a killed run's, it gets no `elapsed_s`."""
        with contextlib.suppress(OSError):
            self._journal.close()
        folder.mark_failed(self.path, error, self.manifest | {"counters": self._counted()})
        self._lock.release()

    def close(self, status: str, elapsed_s: float, error: str | None = None) -> None:
        with contextlib.closing(self._journal):
            self.ledger.settle()
            if self._scene:
                self._scene.move(round(elapsed_s * SECOND))
            for table in self._services.values():
                table.close()
        if self._journal.failure:
            raise self._journal.failure
        for name, count in self.ledger.out_of_range.items():
            part = f"local {name}"
            self.counters[part] = {**self.counters.get(part, {}), "out_of_range": count}
        self.manifest |= {"status": status, "elapsed_s": elapsed_s, "counters": self._counted()}
        if error:
            self.manifest["error"] = error
        self._save_manifest()
        self._lock.release()

    def _save_manifest(self) -> None:
        folder.write_json(self.path / folder.MANIFEST, self.manifest)

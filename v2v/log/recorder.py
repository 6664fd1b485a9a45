"""Writes a run folder as the run goes on, so that a killed run still leaves its log."""

import contextlib
from collections import Counter, OrderedDict
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from v2v import model
from v2v.events import Received, Sent, frame_id
from v2v.log import folder
from v2v.log.capture import Capture
from v2v.log.ledger import Ledger
from v2v.model import SECOND, Files

_RECENT_FRAMES = 16_384


class Recorder:
    def __init__(
        self,
        path: Path,
        manifest: dict[str, Any],
        receivers: Mapping[str, model.Path],
        trust: Mapping[str, Files],
        start_ns: int,
    ) -> None:
        self.path = path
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
        tables = {name: (path / name).open("w", encoding="utf-8") for name in folder.HEADERS}
        capture = (path / folder.CAPTURE).open("wb")
        self._files: list[Any] = [*tables.values(), capture]
        self.capture = Capture(capture, rate_mbps)
        self.ledger = Ledger(
            {n: f.write for n, f in tables.items()}, receivers, start_ns, rate_mbps
        )
        # How often each receiver has heard a frame, for the latest frames.
        self._copies: OrderedDict[int, dict[str, int]] = OrderedDict()
        self.flush()

    def heard(self, receiver: str, frame: bytes, heard_ns: int) -> None:
        """The capture has a frame once however many vehicles hear it, and again if it recurs."""
        fingerprint = frame_id(frame)
        self.ledger.heard(receiver, fingerprint)
        copies = self._copies.setdefault(fingerprint, {})
        count = copies.get(receiver, 0) + 1
        if count > max(copies.values(), default=0):
            self.capture.write(heard_ns, frame)
        copies[receiver] = count
        if len(self._copies) > _RECENT_FRAMES:
            self._copies.popitem(last=False)

    def events(self, station: str, events: Iterable[Sent | Received]) -> None:
        for event in events:
            if isinstance(event, Sent):
                self.ledger.sent(event)
            else:
                self.ledger.received(station, event)
                self.outcomes[event.outcome] += 1

    def flush(self) -> None:
        for file in self._files:
            file.flush()

    def close(self, status: str, elapsed_s: float, error: str | None = None) -> None:
        with contextlib.ExitStack() as closing:
            for file in self._files:
                closing.callback(file.close)
            self.ledger.settle()
        counters = {part: dict(counts) for part, counts in self.counters.items() if counts}
        self.manifest |= {"status": status, "elapsed_s": elapsed_s, "counters": counters}
        if error:
            self.manifest["error"] = error
        self._save_manifest()

    def _save_manifest(self) -> None:
        folder.write_json(self.path / folder.MANIFEST, self.manifest)

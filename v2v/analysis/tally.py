"""One pass over a run folder's CSV files."""

import csv
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from v2v.errors import InputError
from v2v.log import folder
from v2v.model import MS, SECOND
from v2v.text import uncell

STAGES = ("sign", "air", "queue", "verify")
Row = dict[str, str]


def _milliseconds() -> "array[float]":
    return array("f")


@dataclass
class Traffic:
    """What was sent under one scheme."""

    senders: set[str] = field(default_factory=set)
    totals: Counter[str] = field(default_factory=Counter)
    bases: set[str] = field(default_factory=set)
    sign_ms: "array[float]" = field(default_factory=_milliseconds)


@dataclass
class Reception:
    """What became of one scheme's messages at one local vehicle."""

    outcomes: Counter[str] = field(default_factory=Counter)
    verifications: int = 0
    verify_ns: int = 0
    bases: set[str] = field(default_factory=set)
    # The total and the stages, of the messages that have a latency.
    latency_ms: dict[str, "array[float]"] = field(
        default_factory=lambda: defaultdict(_milliseconds)
    )


@dataclass
class Alerts:
    first_s: float
    last_s: float
    count: int = 0


class Tally:
    def __init__(self, run: Path) -> None:
        self.manifest = folder.read_manifest(run)
        self.traffic: dict[str, Traffic] = defaultdict(Traffic)
        # By receiver, scheme, and whether the rows are of messages in sent.csv.
        self.receptions: dict[tuple[str, str, bool], Reception] = defaultdict(Reception)
        self.alerts: dict[tuple[str, str, str], Alerts] = {}  # By receiver, application, sender.
        self.latest_s = 0.0
        _read(run / folder.SENT, self._sent)
        _read(run / folder.RECEIVED, self._received)
        _read(run / folder.ALERTS, self._alert)

    def _sent(self, row: Row) -> None:
        traffic = self.traffic[row["scheme"]]
        traffic.senders.add(row["sender"])
        traffic.totals["messages"] += 1
        for column in ("frames", "bytes", "overhead_bytes", "airtime_ns"):
            traffic.totals[column] += int(row[column])
        traffic.bases.add(row["sign_basis"])
        traffic.sign_ms.append(int(row["sign_ns"]) / MS)
        self.latest_s = max(self.latest_s, int(row["generated_ns"]) / SECOND)

    def _received(self, row: Row) -> None:
        reception = self.receptions[uncell(row["receiver"]), row["scheme"], bool(row["message"])]
        reception.outcomes[row["outcome"]] += 1
        self.latest_s = max(self.latest_s, int(row["last_frame_ns"] or 0) / SECOND)
        if row["verify_ns"]:
            reception.verifications += 1
            reception.verify_ns += int(row["verify_ns"])
            reception.bases.add(row["verify_basis"])
        if row["latency_ns"]:
            reception.latency_ms["total"].append(int(row["latency_ns"]) / MS)
            for stage in STAGES:
                if stage_ns := row[f"{stage}_ns"]:
                    reception.latency_ms[stage].append(int(stage_ns) / MS)

    def _alert(self, row: Row) -> None:
        key = uncell(row["receiver"]), row["application"], uncell(row["sender"])
        time_s = int(row["time_ns"]) / SECOND
        alerts = self.alerts.setdefault(key, Alerts(time_s, time_s))
        alerts.last_s = time_s
        alerts.count += 1


def _read(path: Path, take: Callable[[Row], None]) -> None:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            # A run that was killed may have left half of its last line.
            rows = csv.DictReader(line for line in file if line.endswith("\n"))
            try:
                for row in rows:
                    take(row)
            except (csv.Error, AttributeError, KeyError, TypeError, ValueError):
                problem = "not as v2v wrote it. Restore the file, and edit only copies."
                raise InputError(f"{path}, line {rows.line_num}: {problem}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. The run folder is not whole.") from None

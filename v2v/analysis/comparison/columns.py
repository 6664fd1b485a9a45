"""A comparison's figures. One added here is in the CSV, the JSON and, if titled, the tables."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from v2v.analysis import cells

Row = dict[str, Any]
Source = Mapping[str, Any]
"""A run's summary.json, under one of its `listeners`."""

# What became of a message by its deadline. The last three miss it.
FATES = ("on_time", "skipped", "late", "dropped", "lost")
DEFENCE = (
    *("verifications_per_s", "verifications_worst_second", "processor_load", "queue_timeouts"),
    *("honest_queue_timeouts", "honest_skipped", "attack_accepted", "real_threats"),
    *("missed_alerts", "missed_but_masked", "false_alerts", "time_to_alert_mean_ms"),
    *("time_to_alert_max_ms", "time_to_alert_is_lower_bound"),
)


@dataclass(frozen=True)
class Column:
    key: str
    path: tuple[str, ...]  # Into the source.
    title: str = ""  # On the page.
    heading: tuple[str, str] = ("", "")  # In the terminal, where each line has five characters.
    show: Callable[[Any], str] = str

    def read(self, source: Source) -> Any:
        found: Any = source
        for key in self.path:
            found = (found or {}).get(key)
        return found

    def cell(self, row: Row) -> str:
        return cells.NOTHING if row[self.key] is None else self.show(row[self.key])


def is_unpriced(row: Row) -> bool:
    """The listener has a cost table, yet verified at a PC's speed, which flatters it."""
    measured = row["cpu"] not in (None, "measured") and row["verify_basis"] == "measured"
    return bool(measured or row["verify_borrowed"])


def marks(row: Row) -> str:
    """What follows a row's label."""
    status = "" if row["status"] == "complete" else f" ({row['status']})"
    return "*" * is_unpriced(row) + status


def load(share: float) -> str:
    return f"{share:.1%}" if share < 0.9995 else f"{share:.0%}"


def size(count: float) -> str:
    return f"{count:,.0f}"


def milliseconds(value: float) -> str:
    return f"{value:.2f}" if abs(value) < 10 else f"{value:.{int(abs(value) < 1000)}f}"


def _basis(basis: str) -> str:
    return {"measured": "meas.", "modelled": "model"}.get(basis, basis)


COLUMNS = (
    Column("messages", ("messages",)),
    Column("delivery", ("delivery",), "Heard whole", ("deli-", "vered"), cells.percent_down),
    Column(
        "verification_ratio",
        ("verification_ratio",),
        "Verified",
        ("veri-", "fied"),
        cells.percent_down,
    ),
    *(
        Column(f"latency_{p}_ms", ("latency_ms", p), f"{p} (ms)", (p, "ms"), milliseconds)
        for p in cells.ROWS
    ),
    Column("latency_basis", ("latency_basis",), "Times", ("times", "are"), _basis),
    Column(
        "deadline_miss_ratio",
        ("deadline_miss_ratio",),
        "Deadline misses",
        ("miss", "100ms"),
        cells.percent_up,
    ),
    *(Column(fate, ("deadline", fate)) for fate in FATES),
    Column("own_overhead_bytes", ("overhead_bytes", "own"), "Own bytes", ("own", "bytes"), size),
    Column(
        "mean_overhead_bytes", ("overhead_bytes", "mean"), "Mean bytes", ("mean", "bytes"), size
    ),
    Column("channel_load", ("channel_load",), "Channel load", ("air", "load"), load),
    Column("verify_basis", ("verify_basis",)),
    Column("delivery_basis", ("delivery_basis",)),
    Column("clock_uncertainty_ms", ("clock_uncertainty_ms",)),
    Column("flood_rate_hz", ("flood_rate_hz",)),
    Column("attack_channel_load", ("attack_channel_load",)),
    Column("busy_ratio", ("metrics", "busy_ratio"), show=load),
    *(Column(key, ("defence", key)) for key in DEFENCE),
)
SHOWN = tuple(column for column in COLUMNS if column.title)
BY_KEY = {column.key: column for column in COLUMNS}

"""The metrics as words, the same in the terminal and in the report."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from v2v.analysis.cells import NOTHING, milliseconds, percent_down, percent_up, plus_minus

Record = Mapping[str, Any]

# With fewer, on a link where distance costs nothing, the other tables say it all.
_CROWD_SENDERS = 20
_MAX_DISTANCES = 7


class Column(NamedTuple):
    key: str
    title: str
    heading: tuple[str, str]  # In the terminal.
    show: Callable[[Any], str]

    def cell(self, row: Record) -> str:
        return NOTHING if row[self.key] is None else self.show(row[self.key])


_count = "{:,}".format
COLUMNS = (
    Column("sent", "Sent", ("", "sent"), _count),
    Column("heard_ratio", "Heard", ("", "heard"), percent_down),
    Column("delivery_ratio", "Accepted (delivery ratio)", ("accep-", "ted"), percent_down),
    Column("verification_ratio", "Verified", ("veri-", "fied"), percent_down),
    Column("crypto_loss_ratio", "Cryptographic loss", ("crypto", "loss"), percent_up),
    Column("delay_ms", "Delay (ms)", ("delay", "ms"), milliseconds),
    Column("inter_arrival_ms", "Inter-arrival (ms)", ("gap", "ms"), "{:,.0f}".format),
    Column("awareness", "Awareness", ("aware-", "ness"), "{:.2f}".format),
)


def tells(summary: Record) -> bool:
    """Whether the metrics deserve more than a line."""
    whole = summary["metrics_detail"]["whole"]
    senders = sum(row["senders"] for row in summary["sent"] if row["kind"] in ("bsm", "cam"))
    return bool(whole["queries"] or (senders >= _CROWD_SENDERS and summary["locals"]))


def labels(series: Sequence[Record]) -> list[str]:
    """By the scheme, and by whatever else tells them apart."""
    keys = [key for key in ("policy", "cpu") if len({one[key] for one in series}) > 1]
    return [", ".join([one["scheme"], *(one[key] for key in keys)]) for one in series]


def distance(row: Record) -> str:
    if row["to_m"] is None:
        return "unknown" if row["from_m"] is None else f"over {row['from_m']:,g}"
    return f"{row['from_m']:,g}-{row['to_m']:,g}"


def by_series(rows: Sequence[Record]) -> dict[str, list[Record]]:
    series: dict[tuple[str, ...], list[Record]] = {}
    for row in rows:
        series.setdefault((row["scheme"], row["policy"], row["cpu"]), []).append(row)
    return dict(zip(labels([some[0] for some in series.values()]), series.values(), strict=True))


def scope(summary: Record) -> str:
    return f"Honest beacons within {summary['metrics']['range_m']:,g} m of a local vehicle"


def line(summary: Record) -> str:
    """Empty if no beacon was in range."""
    detail = summary["metrics_detail"]
    whole = detail["whole"]
    if not whole["sent"]:
        return ""
    together = ", over all policies and processors" * (len(summary["listeners"]) > 1)
    text = f"Within {summary['metrics']['range_m']:,g} m{together}: "
    text += f"{percent_down(whole['delivery_ratio'])} of {whole['sent']:,} beacons accepted"
    if whole["awareness"] is not None:
        text += f", awareness {whole['awareness']:.2f}"
    if detail["busy_basis"] == "sensed" and whole["busy_ratio"] is not None:
        text += f", channel {whole['busy_ratio']:.1%} busy"
    return f"{text}."


def chosen_distances(rows: Sequence[Record]) -> list[str]:
    """A few bins, evenly spread, as far as the first that next to nothing reaches."""
    rows = sorted((row for row in rows if row["sent"] and row["to_m"]), key=itemgetter("to_m"))
    reach_m = max((row["to_m"] for row in rows if row["heard_ratio"] >= 0.01), default=0)
    spans = list(dict.fromkeys(distance(row) for row in rows if row["from_m"] <= reach_m))
    return spans[:: -(-len(spans) // _MAX_DISTANCES) or 1]


def by_distance(listeners: Record) -> str:
    """Empty if distance makes no difference."""
    rows = listeners["by_distance"]
    found = {distance(row): row["delivery_ratio"] for row in rows}
    shares = [f"{percent_down(found[span])} at {span}" for span in chosen_distances(rows)]
    return f"Beacons accepted: {', '.join(shares)} m." if varies(rows) and shares else ""


def heard_shares(rows: Sequence[Record]) -> list[float]:
    return [row["heard_ratio"] for row in rows if row["sent"] and row["to_m"]]


def varies(rows: Sequence[Record]) -> bool:
    """Whether the radio delivers clearly more at some distances than at others."""
    shares = heard_shares(rows)
    return len(shares) > 1 and max(shares) - min(shares) > 0.05


def sentences(summary: Record) -> Iterator[str]:
    detail = summary["metrics_detail"]
    whole, everyone = detail["whole"], detail["queries_of_all_vehicles"]
    if whole["busy_ratio"] is not None:
        how = {
            "sensed": "as the local vehicles sensed it",
            "airtime": "derived from the airtime sent, and not sensed",
        }
        yield f"Channel busy: {whole['busy_ratio']:.1%}, {how[detail['busy_basis']]}."
    if whole["queries"]:
        yield f"Queries of local vehicles: {_queries(whole)}."
    if everyone["queries"] > whole["queries"]:
        yield f"With those of vehicles that verify no beacons: {_queries(everyone)}."
    if not detail["clocks_known"]:
        yield "Delay and awareness are unknown, because the hosts' clocks were not tied."
    elif doubt := max(
        (one["clock_uncertainty_ms"] or 0 for one in summary["listeners"]), default=0
    ):
        yield f"The hosts' clocks may shift a delay by {plus_minus(doubt)} ms."


def _queries(figures: Record) -> str:
    delay_ms = figures["query_delay_ms"]
    return (
        f"{percent_down(figures['query_success'])} of {figures['queries']:,} answered"
        + ("" if delay_ms is None else f", in {milliseconds(delay_ms)} ms on average")
        + f" (requests received: {figures['requests_received']:,}, "
        f"replies: {figures['replies_received']:,})"
    )

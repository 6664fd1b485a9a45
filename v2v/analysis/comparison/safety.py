"""Whether the driver is still warned: a comparison's rows pooled over seeds, and the finding."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from v2v.analysis import defence
from v2v.analysis import defence_words as words
from v2v.analysis.comparison.columns import Row
from v2v.analysis.comparison.findings import listed
from v2v.analysis.summary import Summary

SEED = "seed"
# On the page, and then in the terminal.
HEADINGS = (
    ("Real threats", "real", "thr."),
    ("Missed alerts", "", "missed"),
    ("Time to alert (ms)", "alert", "ms"),
    ("False alerts", "false", "alerts"),
    ("Attack messages accepted", "attack", "accept"),
    ("Verifications a second", "verif", "/s"),
    ("Worst second", "worst", "/s"),
    ("Processor load", "cpu", "load"),
    ("Queue timeouts", "time-", "outs"),
    ("Honest messages skipped", "honest", "skip"),
)
KEY = (
    "Real threats and missed alerts are totals over local vehicles and seeds. The other counts are "
    "for one vehicle in one run. Time to alert is the mean, and after > a lower bound, which "
    "counts each missed threat for as long as it lasted. An attacker's alert is always false."
)
_EACH = ("false_alerts", "attack_accepted", "queue_timeouts", "honest_skipped")


def cells(row: Row) -> list[str]:
    each = [words.count(row[f"{key}_each"]) for key in _EACH]
    return [
        words.count(row["real_threats"]),
        words.count(row["missed_alerts"]),
        words.wait(row),
        *each[:2],
        words.rate(row["verifications_per_s"]),
        words.count(row["verifications_worst_second"]),
        words.share(row["processor_load"]),
        *each[2:],
    ]


def pooled(rows: Sequence[Row], summaries: Mapping[str, Summary]) -> list[Row]:
    """Of the runs that finished. Empty for a fleet with no attacker and no threat."""
    done = [row for row in rows if row["status"] == "complete" and row["listeners"]]
    if not any(row["real_threats"] or summaries[row["folder"]]["attacks"] for row in done):
        return []
    alike: dict[tuple[Any, ...], list[Row]] = {}
    for row in done:
        others = (value for key, value in row["varied"].items() if key != SEED)
        alike.setdefault((row["policy"], row["cpu"], *others), []).append(row)
    return [_pool(some, summaries) for some in alike.values()]


def _pool(rows: Sequence[Row], summaries: Mapping[str, Summary]) -> Row:
    first = rows[0]
    members = [
        local["defence"]
        for row in rows
        for local in summaries[row["folder"]]["locals"]
        if (local["policy"], local["cpu"]) == (row["policy"], row["cpu"])
    ]
    figures = defence.pool(members)
    label, *group = [
        part
        for part in (first["label"], *first["group"].split(", "))
        if part and not part.startswith(f"{SEED}=")
    ] or [first["policy"]]
    return {
        "label": label,
        "group": ", ".join(group),
        **{key: first[key] for key in ("policy", "cpu", "flood_rate_hz", "listeners", "folder")},
        "runs": len(rows),
        **figures,
        **{f"{key}_each": figures[key] and round(figures[key] / len(members), 2) for key in _EACH},
    }


def findings(rows: Sequence[Row]) -> Iterator[str]:
    """About the heaviest flood, if there are several."""
    if not rows:
        return
    rates = {row["flood_rate_hz"] for row in rows}
    top = max(rates, key=lambda rate: rate or 0)
    worst = [row for row in rows if row["flood_rate_hz"] == top]
    several = len({row["group"] for row in worst}) > 1

    def name(row: Row) -> str:
        return f"{row['label']}, {row['group']}" if several else str(row["label"])

    lead = f"Under a flood of {top:,.0f} a second, " if top else ""
    if judged := [row for row in worst if row["real_threats"]]:
        verdicts: dict[str, list[str]] = {}
        for row in judged:
            verdicts.setdefault(_verdict(row), []).append(name(row))
        said = [f"with {listed(names)} {verdict}" for verdict, names in verdicts.items()]
        if len(said) > 2 and not any(row["missed_alerts"] for row in judged):
            judged.sort(key=lambda row: row["time_to_alert_mean_ms"])
            low, high = (f"{words.wait(row)} ms ({name(row)})" for row in (judged[0], judged[-1]))
            said = [f"every real threat is alerted, in {low} to {high} on average"]
        text = lead + "; ".join(said[:8]) + "; the table has the rest" * (len(said) > 8)
        yield f"{text[0].upper()}{text[1:]}."
    elif all(row["real_threats"] == 0 for row in worst):
        yield "No real threat arose, so no alert could be missed."
    if full := [name(row) for row in worst if (row["processor_load"] or 0) >= 0.95]:
        yield f"The processor is saturated with {listed(full)}."
    if fooled := [name(row) for row in worst if row["false_alerts_by_attack"]]:
        yield f"Attackers raise false alerts with {listed(fooled)}."


def _verdict(row: Row) -> str:
    real, missed = row["real_threats"], row["missed_alerts"]
    masked = row["missed_but_masked"]
    note = f" ({masked:,} behind an attacker's alert)" * bool(masked)
    if missed == real:
        return f"no real threat is alerted{note}"
    if missed:
        return f"{missed:,} of {real:,} real threats are missed{note}"
    return f"every real threat is alerted, in {words.wait(row)} ms on average"

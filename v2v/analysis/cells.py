"""Figures as words, the same in the terminal and in the report."""

import math
from collections.abc import Iterator, Mapping, Set
from typing import Any

from v2v.analysis.profile import PERCENTILES
from v2v.analysis.tally import STAGES

COLUMNS = ("total", *STAGES)
ROWS = tuple(f"p{p}" for p in PERCENTILES)
NOTHING = "-"


def milliseconds(value: float) -> str:
    return (
        f"{value:.3f}" if abs(value) < 1 else f"{value:.2f}" if abs(value) < 100 else f"{value:.0f}"
    )


def latency(row: Mapping[str, Any], stage: str, percentile: str) -> str:
    found = row["latency_ms"].get(stage)
    if not found:
        return NOTHING
    one_way = stage in ("total", "air")
    return milliseconds(found[percentile]) + (plus_minus(row["clock_uncertainty_ms"]) * one_way)


def plus_minus(uncertainty_ms: float | None) -> str:
    """Rounded up, so that it stays a bound."""
    if uncertainty_ms is None:
        return "±?"
    return f"±{math.ceil(round(uncertainty_ms * 1000, 6)) / 1000:.3f}" if uncertainty_ms else ""


def basis(found: Set[str | None]) -> str:
    """Of times that are each measured, modelled or mixed."""
    known = sorted(filter(None, found))
    return known[0] if known in (["measured"], ["modelled"]) else "partly modelled"


def span(summary: Mapping[str, Any]) -> str:
    elapsed_s, warmup_s = summary["elapsed_s"], summary["warmup_s"]
    warmup = f" A warm-up of {warmup_s:g} s is left out." if warmup_s else ""
    return f"{round(elapsed_s, 1 if elapsed_s >= 1 else 3):g} s of {summary['link']}.{warmup}"


def scheme(row: Mapping[str, Any]) -> str:
    kind = "" if row["kind"] in ("bsm", "cam") else f" {row['kind']}"
    return str(row["scheme"] or "other") + kind + ("" if row.get("matched", True) else "*")


def percent_down(share: float) -> str:
    """Rounded down, so that 100% means all."""
    return f"{math.floor(round(share * 1000, 6)) / 10:g}%"


def percent_up(share: float) -> str:
    """Rounded up, so that 0% means none."""
    return f"{math.ceil(round(share * 1000, 6)) / 10:g}%"


def delivery(row: Mapping[str, Any]) -> str:
    return NOTHING if row["delivery"] is None else percent_down(row["delivery"])


def size(row: Mapping[str, Any]) -> str:
    return NOTHING if row["mean_bytes"] is None else f"{row['mean_bytes']:,.0f}"


def outcomes(row: Mapping[str, Any]) -> list[str]:
    return [f"{count:,} {outcome}" for outcome, count in row["outcomes"].items()]


def workload(local: Mapping[str, Any]) -> str:
    attacked = local["defence"]["attacks"]
    # Under attack, surplus rows are no honest messages.
    rows = [row for row in local["schemes"] if row["matched"] or not attacked]
    checked, count = (sum(row[key] for row in rows) for key in ("verifications", "messages"))
    spent_ms = sum(row["verify_total_ms"] for row in rows)
    noun = "honest messages" if attacked else "messages"
    return f"Checked {checked:,} of {count:,} {noun} in {spent_ms:,.1f} ms."


def alerts(local: Mapping[str, Any]) -> Iterator[str]:
    """A phrase for each application that raised any."""
    for application in dict.fromkeys(alert["application"] for alert in local["alerts"]):
        found = [alert for alert in local["alerts"] if alert["application"] == application]
        about = found[0]["sender"] if len(found) == 1 else f"{len(found):,} vehicles"
        subject = f"{application} about {about}" if about else application
        count = sum(alert["count"] for alert in found)
        yield f"{subject}, first at {found[0]['first_s']:.2f} s, {count:,} in all"


def unlogged(local: Mapping[str, Any], summary: Mapping[str, Any]) -> str:
    """What the table leaves out, so that its totals balance with the messages sent."""
    if summary["log_range_m"] is None:
        return ""
    unheard, counted = local["unheard_beyond_range"], local["out_of_range"]
    text = f"The table has messages from within {summary['log_range_m']:,g} m. "
    text += f"From further away, {local['heard_beyond_range']:,} were heard"
    text += "." if unheard is None else f", and {unheard:,} were not."
    if counted and counted != unheard:
        text += f" With any warm-up and attacks, out_of_range counts {counted:,} unheard."
    return text


def airtime(summary: Mapping[str, Any]) -> str:
    """The honest messages' airtime, as the end of a sentence."""
    load = (summary["channel_load"] or 0) - (summary["attack_channel_load"] or 0)
    spread = ", added up over all senders, near and far" * summary["contended"]
    return f"{load:.1%} of the run{spread}"


def unmatched(local: Mapping[str, Any]) -> str:
    if all(row["matched"] for row in local["schemes"]):
        return ""
    return "* In no row of sent.csv: foreign, a copy, a surplus fragment, or heard after `lost`."

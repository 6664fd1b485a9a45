"""A run's alerts, attacks and processor load, for its report."""

from collections.abc import Iterator, Sequence

from v2v.analysis import cells, crowd, defence_plots
from v2v.analysis import defence_words as words
from v2v.analysis.blocks import Block, Column, Quiet, Record, Table, column
from v2v.analysis.tally import Tally
from v2v.log.folder import ALERTS

_MAX_PLOTTED, _MAX_UNFOLDED = 6, 8
_STEPS = ("claimed", "verified", "valid", "alerts")
_TRUTH = (
    "Real threats come from the vehicles' true paths. An alert stays on for 1 s, and stands for "
    "every real threat of its class. One that an attacker raised is false: a threat that had only "
    "such alerts is missed, and listed as masked. A time after > counts each missed threat for as "
    "long as it lasted."
)


def blocks(tally: Tally, summary: Record, locals_: Sequence[Record]) -> Iterator[Block]:
    if summary["attacks"]:
        yield words.sent(summary)
    if unknown := ALERTS in tally.missing:
        yield f"This folder has no {ALERTS}, so its alerts are unknown."
    for local in () if unknown else locals_[: crowd.MAX_LISTED_LOCALS]:
        yield f"{crowd.title(local, locals_)}: {_sentences(local)}"
    singles = [local for local in locals_ if len(local["names"]) == 1]
    for number, local in enumerate(singles[:_MAX_PLOTTED], 1):
        suffix = f"-{number}" * (len(singles) > 1)
        yield from defence_plots.plots(tally, local["name"], local["defence"], suffix)

    def rows(pick: str) -> list[Record]:
        nested = pick in ("attacks", "threat_table")
        return [
            {"_group": group, "receiver": local["name"]} | (_flat(row) if nested else row)
            for local in locals_
            for group in [crowd.title(local, locals_) * (len(locals_) > 1)]
            for row in (local[pick] if pick == "alerts" else local["defence"][pick]) or ()
        ]

    yield _load(locals_)
    yield _attacks(rows("attacks"))
    yield from _threats(rows("threats"), rows("alerts"), rows("threat_table"), summary)
    if summary["ground_truth"] and any(local["defence"]["threats"] for local in locals_):
        yield Quiet(_TRUTH)


def _sentences(local: Record) -> str:
    figures = local["defence"]
    judged = words.warned(figures)
    if not judged and figures["threats"] is not None:
        judged = "No real threats, and no false alerts."
    if local["alerts"]:
        return f"{judged} Alerts: {'; '.join(cells.alerts(local))}."
    return f"{judged} {'No honest message raised an alert' if figures['alerts'] else 'No alerts'}."


def _flat(row: Record) -> dict[str, object]:
    flat = {key: value for key, value in row.items() if not isinstance(value, dict)}
    for side in ("honest", "attack"):
        if isinstance(row.get(side), dict):
            flat |= {f"{side}_{step}": count for step, count in row[side].items()}
    if "outcomes" in row:
        flat |= {"_outcomes": ", ".join(cells.outcomes(row)), **row["outcomes"]}
    return flat


def _load(locals_: Sequence[Record]) -> Table:
    rows = [
        {
            "_label": crowd.title(local, locals_),
            "receiver": local["name"],
            **{key: local[key] for key in ("policy", "cpu")},
            **{
                key: value
                for key, value in local["defence"].items()
                if key not in ("threats", "attacks", "threat_table")
            },
        }
        for local in locals_
    ]
    columns = [
        column("_label", "Local vehicle"),
        column("verifications_per_s", "Verifications a second", words.rate),
        column("verifications_worst_second", "Worst second", words.count),
        *[column("budget_per_s", "Budget", words.count)] * any(r["budget_per_s"] for r in rows),
        column("processor_load", "Processor load", words.share),
        column("queue_timeouts", "Queue timeouts", words.count),
        column("honest_queue_timeouts", "Of them honest", words.count),
        column("honest_skipped", "Honest skipped", words.count),
    ]
    note = "Of all messages, honest or not. The load is of verifying and signing."
    return Table("defence", "Work at each local vehicle", rows, columns, note)


def _attacks(rows: Sequence[Record]) -> Table:
    columns = [
        column("attack", "Attack"),
        column("accepted", "Accepted", words.count),
        column("alerts", "Alerts raised", words.count),
        column("_outcomes", "Outcomes"),
    ]
    return Table("attacks", "Attack messages", rows, columns)


def _threats(
    threats: Sequence[Record], alerts: Sequence[Record], classes: Sequence[Record], summary: Record
) -> Iterator[Table]:
    seconds = "{:.2f}".format
    who = [column("application", "Application"), column("sender", "About")]
    columns = [
        *who,
        column("status", "Result"),
        column("time_to_alert_ms", "To alert (ms)", words.count),
        column("start_s", "From (s)", seconds),
        column("lasted_ms", "Lasted (ms)", words.count),
    ]
    yield Table("threats", "Real threats", threats, columns, folded=len(threats) > _MAX_UNFOLDED)
    spans = [column("first_s", "First (s)", seconds), column("last_s", "Last (s)", seconds)]
    columns = [*who, column("count", "Alerts", words.count), *spans]
    yield Table("alerts", "Alerts that honest messages raised", alerts, columns, folded=True)
    sides = ["honest", "attack"][: 1 + bool(summary["attacks"])]
    keys = "application", "zone", "direction"
    columns = [
        Column("Class", lambda row: ", ".join(row.get(key, "") for key in keys), words=True),
        *(column(f"{s}_{k}", f"{s.capitalize()} {k}", words.count) for s in sides for k in _STEPS),
    ]
    title = "Threat table: messages by the class that they claimed"
    yield Table("threat-classes", title, classes, columns, folded=True)

"""comparison.json: a row for each variant and kind of listener, with what a reader must know."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from v2v.analysis import cells, crowd
from v2v.analysis.comparison import safety
from v2v.analysis.comparison.columns import COLUMNS, Row
from v2v.analysis.comparison.findings import findings, listed
from v2v.analysis.comparison.record import FORMAT, Entry, Record
from v2v.analysis.summary import Summary
from v2v.analysis.tally import DEADLINE_NS
from v2v.model import MS

Comparison = dict[str, Any]
# Values that say what they are, and need no key in front.
_PLAIN = ("security.scheme", "security.policy", "security.split")


def compare(record: Record, summaries: Mapping[str, Summary]) -> Comparison:
    """`summaries` are by folder, and lack the variants that left no log."""
    rows = [row for entry in record.variants for row in _rows(entry, summaries.get(entry.folder))]
    _name(rows)
    runs = [
        (entry, summaries[entry.folder]) for entry in record.variants if entry.folder in summaries
    ]
    trouble = [(entry, [_trouble(entry, summaries)]) for entry in record.variants]
    beaconless = bool(runs) and all(crowd.is_beaconless(run) for _, run in runs)
    pooled = [] if beaconless else safety.pooled(rows, summaries)
    # Where the scheme is the question, its costs stay the first finding unless it is attacked.
    attacked = any(run["attacks"] for _, run in runs)
    first = attacked or "security.policy" in record.variants[0].values
    warned = list(safety.findings(pooled))
    done = [row for row in rows if row["status"] == "complete"]
    costs = list(findings(rows))
    if pooled and attacked and done:
        costs = list(_under_attack(_first_seed(done)))
    return {
        "format": FORMAT,
        "name": record.name,
        "varied": list(record.variants[0].values),
        "deadline_ms": DEADLINE_NS // MS,
        "findings": [] if beaconless else warned + costs if first else costs + warned,
        "partial": _partial(record, summaries),
        "beaconless": beaconless,
        "group_leader": {
            _short(entry): run["group_leader"] for entry, run in runs if run["group_leader"]
        },
        "rows": rows,
        "safety": pooled,
        "attacked": attacked,
        "setting": _shared([(entry, _setting(run)) for entry, run in runs]),
        "notes": record.notes + _shared([(entry, _notes(run)) for entry, run in runs]),
        "warnings": _shared(trouble) + _shared([(entry, run["warnings"]) for entry, run in runs]),
        "schemes": {name: about.model_dump() for name, about in record.schemes.items()},
    }


def _partial(record: Record, summaries: Mapping[str, Summary]) -> str:
    whole = sum(not summary["partial"] for summary in summaries.values())
    if not (short := len(record.variants) - whole):
        return ""
    return (
        f"The comparison is partial: {short:,} of {len(record.variants):,} runs did not finish, "
        "or have no whole log. The findings are of the runs that finished."
    )


def _rows(entry: Entry, summary: Summary | None) -> Iterator[Row]:
    for listeners in (summary and summary["listeners"]) or [{}]:
        source = {**(summary or {}), **listeners}
        yield {
            "variant": _variant(entry),
            "varied": {key: _number(value) for key, value in entry.values.items()},
            "scheme": " ".join(dict.fromkeys(one["scheme"] for one in source.get("sent", [])))
            or entry.values.get("security.scheme"),
            "policy": listeners.get("policy"),
            "cpu": listeners.get("cpu"),
            "verify_borrowed": listeners.get("verify_borrowed", False),
            "listeners": len(listeners.get("names", [])),
            "status": entry.status,
            **{column.key: column.read(source) for column in COLUMNS},
            "outcomes": listeners.get("outcomes", {}),
            "by_distance": [one for one in listeners.get("by_distance", []) if one["to_m"]],
            "contended": source.get("contended", False),
            "warnings": source.get("warnings", []),
            **({"group_leader": led} if (led := source.get("group_leader")) else {}),
            "error": entry.error,
            "folder": entry.folder if summary else None,
        }


def _number(text: str) -> str | float:
    try:
        number = float(text)
    except ValueError:
        return text
    if not math.isfinite(number) or re.match(r"0\d", text):  # A name, such as 007.
        return text
    return int(text) if text.isdecimal() else number


def _word(key: str, value: object) -> str:
    return str(value) if key in _PLAIN else f"{key.rpartition('.')[2]}={value}"


def _variant(entry: Entry) -> str:
    return ", ".join(_word(key, value) for key, value in entry.values.items())


def _short(entry: Entry) -> str:
    plain = ("group_leader.group", "group_leader.mode")
    return ", ".join(one if key in plain else _word(key, one) for key, one in entry.values.items())


def _name(rows: Sequence[Row]) -> None:
    """`label` is the first varied value, and `group` whatever else tells rows apart."""
    several = len(rows) > len({row["variant"] for row in rows})
    differing = [
        key
        for key in ("policy", "cpu")
        if several
        and f"security.{key}" not in rows[0]["varied"]
        and len({row[key] for row in rows} - {None}) > 1
    ]
    for row in rows:
        row["label"], *others = (_word(*pair) for pair in row["varied"].items())
        others += [f"{key} {Path(row[key]).stem}" for key in differing if row[key]]
        row["group"] = ", ".join(others)


def grouped(rows: Sequence[Row]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row["group"], []).append(row)
    return groups


def _first_seed(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row["varied"].get("seed") == rows[0]["varied"].get("seed")]


def _under_attack(rows: Sequence[Row]) -> Iterator[str]:
    """The costs at the heaviest flood, whose rate is said once and not in every name."""
    top_hz = max(row["flood_rate_hz"] or 0 for row in rows)
    heaviest = [dict(row) for row in rows if (row["flood_rate_hz"] or 0) == top_hz]
    keys = list(heaviest[0]["varied"])
    differing = [key for key in keys if len({row["varied"][key] for row in heaviest}) > 1]
    for row in heaviest:
        row["varied"] = {key: row["varied"][key] for key in differing or keys[:1]}
        row["variant"] = ", ".join(_word(*pair) for pair in row["varied"].items())
    _name(heaviest)
    first, *rest = findings(heaviest)
    yield (
        f"At that rate, {first[0].lower()}{first[1:]}"
        if len(heaviest) < len(rows) and top_hz
        else first
    )
    yield from rest


def shown(comparison: Comparison) -> dict[str, list[Row]]:
    """Where a table pools the seeds, that of delivery and latency keeps to the first."""
    rows = comparison["rows"]
    return grouped(_first_seed(rows) if comparison["safety"] else rows)


def _shared(sentences: Sequence[tuple[Entry, Sequence[str]]]) -> list[str]:
    """Each sentence once, the commonest first, and whose it is unless it is everyone's."""
    owners: dict[str, list[Entry]] = {}
    for entry, texts in sentences:
        for text in filter(None, dict.fromkeys(texts)):
            owners.setdefault(text, []).append(entry)
    everyone = [entry for entry, _ in sentences]

    def labelled(text: str, some: Sequence[Entry]) -> str:
        if len(some) == len(everyone) or text.startswith(f"{(whose := _whose(some, everyone))} "):
            return text
        return f"{whose}: {text}"

    return [labelled(*item) for item in sorted(owners.items(), key=lambda item: -len(item[1]))]


def _whose(some: Sequence[Entry], everyone: Sequence[Entry]) -> str:
    """By only the keys that set these variants apart."""
    keys = list(some[0].values)

    def names(entries: Iterable[Entry], by: Sequence[str]) -> dict[str, None]:
        return dict.fromkeys(", ".join(_word(k, one.values[k]) for k in by) for one in entries)

    others = [entry for entry in everyone if entry not in some]
    for key in list(keys):
        rest = [other for other in keys if other != key]
        if names(some, rest).keys().isdisjoint(names(others, rest)):
            keys = rest
    return listed([*names(some, keys)])


def _setting(summary: Summary) -> list[str]:
    return [cells.span(summary), summary["times"], summary["clocks"], summary["radios"]]


def _trouble(entry: Entry, summaries: Mapping[str, Summary]) -> str:
    """A run that left a log tells of its own end."""
    if entry.folder in summaries:
        return ""
    return f"Failed: {entry.error}" if entry.error else "Not run, because it was stopped first."


def _notes(summary: Summary) -> list[str]:
    notes = list(summary["notes"])
    if crowd.is_beaconless(summary):
        return notes
    if summary["log_range_m"] is not None:
        notes.append(f"Shares are of the messages from within {summary['log_range_m']:,g} m.")
    elif summary["contended"]:
        notes.append("Shares are of the messages from every distance, even out of radio range.")
    if any(not row["matched"] for local in summary["locals"] for row in local["schemes"]):
        notes.append("Frames that match no message in sent.csv are left out. See the run's report.")
    return notes

"""What a comparison shows, in a few sentences. Only runs that finished count."""

from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter

from v2v.analysis.comparison.columns import BY_KEY, FATES, Row, is_unpriced

_TOLERATED_MISSES = 0.01
_NAMED = 6


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED} more" * (len(names) > _NAMED)
    return ("; " if any("," in name for name in names) else ", ").join(names[:_NAMED]) + more


def findings(rows: Sequence[Row]) -> Iterator[str]:
    done = [row for row in rows if row["status"] == "complete"]
    if not done:
        yield "No run finished, so there is nothing to compare."
        return
    # What authenticates nothing is the baseline, and would win every time.
    secured = [row for row in done if not row["outcomes"].get("unsigned")] or done
    among = "Of the variants that authenticate, " if len(secured) < len(done) else ""
    spans = [
        _span(secured, "channel_load", "channel load", "", by_variant=True),
        _span(
            [row for row in secured if not is_unpriced(row)], "latency_p95_ms", "p95 latency", " ms"
        ),
    ]
    if text := ", and ".join(filter(None, spans)):
        yield f"{among}{text}." if among else f"{text[0].upper()}{text[1:]}."
    if unpriced := dict.fromkeys(row["variant"] for row in done if is_unpriced(row)):
        yield (
            f"Rows marked * ({listed([*unpriced])}) verified at a PC's speed and not at their "
            "cost table's, so do not rank their times against the others."
        )
    yield from _deadline([row for row in done if row["messages"]])
    sensed = [row for row in done if row["contended"]]
    if busy := _span(sensed, "busy_ratio", "The sensed busy ratio", "", by_variant=True):
        yield f"{busy}."
    # Stations that are far apart on a contended channel can send at once.
    alone = [row for row in done if not row["contended"]]
    if full := [row["variant"] for row in alone if (row["channel_load"] or 0) > 1]:
        yield f"More airtime than one channel has is offered by {listed([*dict.fromkeys(full)])}."


def _name(row: Row) -> str:
    return f"{row['label']}, {row['group']}" if row["group"] else str(row["label"])


def _span(rows: Sequence[Row], key: str, title: str, unit: str, by_variant: bool = False) -> str:
    ranked = sorted((row for row in rows if row[key] is not None), key=itemgetter(key))
    if not ranked:
        return ""
    ends = ranked[0], ranked[-1]
    low, high = (BY_KEY[key].cell(row) + unit for row in ends)
    if low == high:
        return f"{title} is {low}" + " throughout" * (len(ranked) > 1)
    best, worst = (row["variant"] if by_variant else _name(row) for row in ends)
    return f"{title} runs from {low} ({best}) to {high} ({worst})"


def _deadline(rows: Sequence[Row]) -> Iterator[str]:
    missing = [row for row in rows if row["deadline_miss_ratio"] > _TOLERATED_MISSES]
    missing.sort(key=itemgetter("deadline_miss_ratio"), reverse=True)
    if missing:
        named = [
            f"{_name(row)} ({BY_KEY['deadline_miss_ratio'].cell(row)}, {_cause(row)})"
            for row in missing
        ]
        yield f"Over 1% of messages miss the 100 ms deadline with {listed(named)}."
    elif any(row["deadline_miss_ratio"] for row in rows):
        yield "In every variant, at most 1% of messages miss the 100 ms deadline."
    elif rows:
        yield "No message misses the 100 ms deadline."


def _cause(row: Row) -> str:
    counted = ("valid", "unsigned", "skipped", "lost", "incomplete")
    causes = Counter({fate: row[fate] for fate in FATES[2:] if fate != "dropped"})
    causes.update({name: n for name, n in row["outcomes"].items() if name not in counted})
    ((cause, count),) = causes.most_common(1)
    how = "all" if count == causes.total() else "mostly" if 2 * count > causes.total() else "often"
    return f"{how} {cause}"

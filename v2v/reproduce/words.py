"""A reproduction in words, the same in the terminal and in the report."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from v2v.analysis.cells import NOTHING
from v2v.reproduce.file import Paper
from v2v.reproduce.rules import DOES_NOT_HOLD, HOLDS, NOT_COMPARABLE
from v2v.reproduce.running import FAILED, NOT_RUN, Result, Row

VERDICTS = {HOLDS: "holds", DOES_NOT_HOLD: "does not hold", NOT_COMPARABLE: "not comparable"}
QUICK = "This is a quick run: experiments marked so took smaller samples than the full one does."
KEY = (
    "A measured figure was taken on this host. A modelled one comes from a simulation, a cost "
    "table or arithmetic. A timed claim holds or fails only if our whole 95% interval does."
)
_SHORT_WORDS = 12


def number(value: float | None) -> str:
    if value is None:
        return NOTHING
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:z.4g}"


def published(row: Row) -> str:
    says = row.claim.entry.says
    if row.claim.published is None:
        return says if len(says) <= _SHORT_WORDS else NOTHING
    return number(row.claim.published)


def ours(row: Row) -> str:
    return number(row.ours.number if row.ours else None)


def interval(row: Row) -> str:
    ends = row.ours.interval if row.ours else None
    return " to ".join(map(number, ends)) if ends else ""


def quantity(row: Row) -> str:
    unit = row.claim.entry.unit
    return row.claim.quantity + f" ({unit})" * bool(unit)


def why(row: Row) -> str:
    entry = row.claim.entry
    topic = "" if entry.topic == "result" else f"{entry.topic.capitalize()}."
    claim = f"Claim: {entry.says}." if entry.says not in ("", published(row)) else ""
    return " ".join(filter(None, [topic, claim, row.why]))


def reasons(rows: Iterable[Row]) -> dict[str, int]:
    """Each once, with the number by which a table refers to it."""
    return {reason: n for n, reason in enumerate(dict.fromkeys(map(why, rows)), 1)}


def heading(result: Result) -> str:
    return result.experiment.terms.title + " (quick sample)" * result.experiment.reduced


def by_paper(results: Iterable[Result]) -> list[tuple[Paper, list[Result]]]:
    found: dict[str, tuple[Paper, list[Result]]] = {}
    for result in results:
        found.setdefault(result.paper.name, (result.paper, []))[1].append(result)
    return list(found.values())


def verdicts(results: Iterable[Result], topic: str) -> Counter[str]:
    rows = (row for result in results for row in result.rows)
    return Counter(row.verdict for row in rows if row.claim.entry.topic == topic)


def finding(results: Sequence[Result]) -> str:
    """Errata and weaknesses are tested because they should fail, so they are counted apart."""
    if not any(result.rows for result in results):
        return "Nothing was compared."
    found, sentences = verdicts(results, "result"), []
    if found:
        sentences.append(
            f"Of {found.total():,} published results, {found[HOLDS]:,} hold, "
            f"{found[DOES_NOT_HOLD]:,} do not and {found[NOT_COMPARABLE]:,} cannot be compared."
        )
    for topic, what in (("erratum", "Errata confirmed"), ("weakness", "Weaknesses shown")):
        found = verdicts(results, topic)
        if judged := found[HOLDS] + found[DOES_NOT_HOLD]:
            sentences.append(f"{what}: {found[DOES_NOT_HOLD]} of {judged} checks.")
    return " ".join(sentences) or "Only figures of our own were compared."


def failures(results: Iterable[Result]) -> Iterator[str]:
    for one in (one for one in results if one.status == FAILED):
        yield f"{one.paper.name} {one.experiment.terms.name} failed: {one.error}"


def unfinished(results: Sequence[Result]) -> str:
    left = sum(result.status == NOT_RUN for result in results)
    return f"Stopped with {left} of {len(results)} experiments not run." * bool(left)

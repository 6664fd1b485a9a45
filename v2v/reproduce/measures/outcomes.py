"""What became of chosen messages in a run."""

from collections import Counter, defaultdict
from typing import Annotated

from pydantic import Field

from v2v.fleet.section import MAX_DURATION_S, Seconds, Section
from v2v.log import folder
from v2v.log.reader import read_rows
from v2v.model import SECOND, Outcome
from v2v.reproduce.measure import Setup, Values, measure
from v2v.reproduce.values import MODELLED, Value
from v2v.text import uncell


class Span(Section):
    sender: str
    receiver: str | None = None
    from_s: Seconds = 0
    to_s: Seconds = MAX_DURATION_S


class Spans(Section):
    spans: Annotated[dict[str, Span], Field(min_length=1, max_length=100)]


@measure(Spans, fleet=True)
def accepted(setup: Setup[Spans]) -> Values:
    """SPAN.sent and SPAN.valid count a sender's messages in some part of the run."""
    run, spans = setup.run().folder, setup.parameters.spans
    made_ns = dict(read_rows(run / folder.SENT, lambda row: (row["message"], row["generated_ns"])))
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for row in read_rows(run / folder.RECEIVED, dict):
        for name, span in spans.items():
            if (
                uncell(row["sender"]) == span.sender
                and span.receiver in (None, uncell(row["receiver"]))
                and span.from_s <= int(made_ns[row["message"]]) / SECOND < span.to_s
            ):
                counts[name][row["outcome"]] += 1
    for name in spans:
        # With nothing sent, "none was accepted" would be true for the wrong reason.
        sent, valid = counts[name].total(), counts[name][Outcome.VALID]
        yield f"{name}.sent", Value(sent, MODELLED) if sent else None
        yield f"{name}.valid", Value(valid, MODELLED) if sent else None

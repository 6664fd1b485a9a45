"""What a run shows, in a few sentences that rest on its summary alone."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from v2v.analysis import cells, crowd, defence, defence_words
from v2v.analysis.leader import tables as leader
from v2v.model import Outcome

Record = Mapping[str, Any]

_MAX_SENTENCES = 3
_FATES: dict[str, str] = {
    Outcome.LOST: "were never heard",
    Outcome.INCOMPLETE: "arrived incomplete",
    Outcome.SKIPPED: "were skipped by the policy",
    Outcome.QUEUE_TIMEOUT: "timed out in the queue",
}


def findings(summary: Record) -> list[str]:
    led = list(leader.sentences(summary["group_leader"]))[:1] if summary["group_leader"] else []
    if crowd.is_beaconless(summary):
        return led
    heard = [one for one in summary["listeners"] if one["schemes"]]
    received = [_reception(summary, one, len(heard) > 1) for one in heard[:_MAX_SENTENCES]]
    if more := len(heard[_MAX_SENTENCES:]):
        received.append(f"The tables have {more:,} more kind{'s' * (more > 1)} of listener.")
    warned, cost = list(_warned(summary)), list(_cost(summary))
    received = received or [_silence(summary)]
    if summary["attacks"]:
        return [*warned, *received, *cost, *led]
    return [*received, *cost, *warned, *led]


def _silence(summary: Record) -> str:
    sent = sum(row["messages"] for row in summary["sent"])
    if not sent:
        return "The log holds no honest message."
    why = "none is logged at a local vehicle" if summary["locals"] else "nobody here listened"
    return f"{sent:,} {summary['noun']} were sent, and {why}."


def _who(summary: Record, listeners: Record) -> str:
    names = listeners["names"]
    who = names[0] if len(names) == 1 else f"{len(names):,} local vehicles"
    differing = [
        listeners[key]
        for key in ("policy", "cpu")
        if len({one[key] for one in summary["listeners"]}) > 1
        or listeners[key] not in ("verify-all", "measured")
    ]
    return f"{who} ({', '.join(differing)})" if differing else str(who)


def _reception(summary: Record, listeners: Record, briefly: bool) -> str:
    matched = [row for row in listeners["schemes"] if row["matched"]]
    rows = matched or listeners["schemes"]
    outcomes = sum((Counter(row["outcomes"]) for row in rows), Counter[str]())
    count, valid, unsigned = outcomes.total(), outcomes.pop("valid", 0), outcomes.pop("unsigned", 0)
    schemes = list(dict.fromkeys(row["scheme"] for row in rows if row["scheme"]))
    under = f"Under {schemes[0]}, " if len(schemes) == 1 else ""

    noun = "honest " * bool(summary["attacks"] and matched) + summary["noun"]
    if not matched:
        whole = f"the {count:,} {noun} heard"
    elif len(listeners["names"]) > 1:
        whole = f"the {count:,} {noun} due to them"
    else:
        whole = f"{count:,} {noun}"
    if matched and summary["log_range_m"] is not None:
        whole += f" from within {summary['log_range_m']:,g} m"
    elif matched and summary["contended"] and outcomes[Outcome.LOST]:
        whole += " from any distance"

    if unsigned and not valid:
        done = f"accepted {_share(unsigned, count)} of {whole} without authentication"
    else:
        done = f"authenticated {_share(valid, count)} of {whole}"
        done += f", and accepted {_share(unsigned, count)} unsigned" * bool(unsigned)
    text = f"{under}{_who(summary, listeners)} {done}"
    text += _latency(rows, listeners["latency_basis"] if matched else None)
    rest = [
        f"{_share(n, count)} {_FATES.get(name, f'were refused as {name}')}"
        for name, n in outcomes.most_common(1 if briefly else 2)
    ]
    text += f"; {' and '.join(rest)}" * bool(rest)
    return text + ("." if matched else "; what was lost is unknown without the sender's log.")


def _share(part: int, whole: int) -> str:
    text = cells.percent_down(part / whole)
    return "none" if not part else "under 0.1%" if text == "0%" else text


def _latency(rows: Sequence[Record], basis: str | None) -> str:
    timed = [row for row in rows if row["latency_ms"]]
    timed = [row for row in timed if row["kind"] in ("bsm", "cam")] or timed
    if not timed:
        return ""
    if any(row["clock_uncertainty_ms"] is None for row in timed):
        return ", with a latency that is unknown, because the clocks were not tied"
    timed.sort(key=lambda row: row["latency_ms"]["total"]["p50"])
    low, high = (cells.latency(timed[end], "total", "p50") for end in (0, -1))
    how = cells.basis({basis}) if basis else ""
    if len(timed) == 1:
        tail = f"p99 {cells.latency(timed[0], 'total', 'p99')} ms{'; ' * bool(how)}{how}"
        only = f" for {cells.scheme(timed[0])}" * (len(rows) > 1)
        return f", with a median latency of {low} ms{only} ({tail})"
    first, last = (cells.scheme(timed[end]) for end in (0, -1))
    span = f"from {low} ms for {first} to {high} ms for {last}"
    return f", with median latencies {span}{f' ({how})' * bool(how)}"


def _cost(summary: Record) -> Iterator[str]:
    if (overhead := summary["overhead_bytes"]["mean"]) is None:
        return
    count = sum(row["messages"] for row in summary["sent"])
    size = sum(row["messages"] * row["mean_bytes"] for row in summary["sent"]) / count
    yield (
        f"The security layer is {overhead:,.0f} of the mean message's {size:,.0f} bytes, and "
        f"{'honest ' * bool(summary['attacks'])}airtime is {cells.airtime(summary)}."
    )


def _warned(summary: Record) -> Iterator[str]:
    if not summary["locals"]:
        return
    figures = defence.pool([local["defence"] for local in summary["locals"]])
    said = []
    if summary["attacks"]:
        sent = sum(one["sent"] for one in summary["attacks"])
        accepted = figures["attack_accepted"]
        times = f"accepted them {accepted:,} times" if accepted else "accepted none"
        said.append(f"attackers sent {sent:,} messages, and local vehicles {times}")
    if real := figures["real_threats"]:
        missed = figures["missed_alerts"]
        few = {1: "the one real threat was", 2: "both real threats were"}
        threats = few.get(real, f"all {real:,} real threats were")
        if missed == real:
            said.append(f"{threats} missed")
        elif missed:
            said.append(f"{missed:,} of {real:,} real threats went without an alert")
        else:
            wait = f"{defence_words.wait(figures)} ms{' on average' * (real > 1)}"
            said.append(f"{threats} alerted, in {wait}")
    if false := figures["false_alerts"] or figures["false_alerts_by_attack"]:
        bound = "at least " * (figures["false_alerts"] is None)  # Honest ones were not judged.
        said.append(f"{bound}{false:,} {'alert was' if false == 1 else 'alerts were'} false")
    if text := "; ".join(said):
        yield f"{text[0].upper()}{text[1:]}."

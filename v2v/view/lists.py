"""The lists beside the map: a local vehicle's threats and alerts, and the feed of messages."""

from collections.abc import Callable
from math import inf
from typing import Any, NamedTuple

import numpy as np

from v2v.model import MS, Outcome
from v2v.view.blocks import MOST_BLOCKS, Array, Log, Rows, join, latest, take
from v2v.view.logs import Logs

FEED_ROWS = 40
THREAT_S = 1.0
REJECTED = (
    *(Outcome.BAD_SIGNATURE, Outcome.MALFORMED, Outcome.UNKNOWN_SIGNER, Outcome.UNTRUSTED),
    *(Outcome.REVOKED, Outcome.STALE, Outcome.REPLAY),
)
_MOST_THREATS, _MOST_ALERTS, _ALERT_ROWS = 64, 20, 4000
_SAME_ALERT_S = 1.2

Record = dict[str, Any]


class Filter(NamedTuple):
    show: str = "all"  # Or one of the keys in `_wanted`.
    sender: str = ""
    before: tuple[float, float] | None = None  # The time and row at which an earlier page ended.


def sender_of(logs: Logs, rows: Rows) -> list[str]:
    """Its name, or else the temporary id that it gave."""
    pairs = zip(logs.words.spell(rows["sender"]), rows["temporary_id"].tolist(), strict=True)
    return [name or (f"{number:08x}" if number else "unknown") for name, number in pairs]


def _records(columns: dict[str, Any]) -> list[Record]:
    lists = [one.tolist() if isinstance(one, np.ndarray) else one for one in columns.values()]
    return [dict(zip(columns, values, strict=True)) for values in zip(*lists, strict=True)]


def threats(logs: Logs, heard: Rows, time_s: float) -> list[Record]:
    """A row for each class that was claimed in the last second, as in AVoD's table."""
    rows = take(heard, (heard["threat"] != 0) & (heard["t"] > time_s - THREAT_S))
    valid = rows["outcome"] == logs.outcome[Outcome.VALID]
    _, which, counts = np.unique(rows["threat"], return_inverse=True, return_counts=True)
    # The one shown is the last that was authentic, if any was.
    last = take(rows, latest(rows["threat"], rows["t"] + 2 * THREAT_S * valid))
    found = _records(
        {
            "class": logs.words.spell(last["threat"]),
            "claimed": counts,
            "valid": np.bincount(which, valid, len(counts)).astype(int),
            "sender": sender_of(logs, last),
            **{name: logs.words.spell(last[name]) for name in ("attack", "outcome")},
            "row": last["row"],
        }
    )
    found.sort(key=lambda one: (not one["valid"], bool(one["attack"]), one["class"]))
    return found[:_MOST_THREATS]


def _newest(
    log: Log, before: tuple[float, float], count: int, wanted: Callable[[Rows], Array]
) -> tuple[Rows, tuple[float, float] | None]:
    """Rows, the latest first, and the `before` that continues from them."""
    (time_s, row), found, floor_s = before, log.nothing, -inf
    for number, (high_s, rows) in enumerate(log.backwards(time_s)):
        enough = len(found["t"]) > count and high_s < found["t"][count]
        if enough or (number >= MOST_BLOCKS // 2 and high_s < time_s):
            floor_s = -inf if enough else high_s
            break
        earlier = (rows["t"] < time_s) | ((rows["t"] == time_s) & (rows["row"] < row))
        found = join([found, take(rows, np.flatnonzero(earlier & wanted(rows)))])
        found = take(found, np.lexsort((found["row"], found["t"]))[: -count - 2 : -1])
    found = take(found, found["t"] > floor_s)
    if len(found["t"]) > count:
        found = take(found, slice(count))
        return found, (float(found["t"][-1]), int(found["row"][-1]))
    return found, (floor_s, log.rows) if floor_s > -inf else None


def alerts(logs: Logs, local: int, time_s: float) -> list[Record]:
    """The latest first. Honest ones are looked for apart, so that a flood cannot bury them."""
    found = _alerts(logs, local, time_s, hostile=False) + _alerts(logs, local, time_s, hostile=True)
    return sorted(found, key=lambda one: (one["began_earlier"], -one["from"]))


def _alerts(logs: Logs, local: int, time_s: float, hostile: bool) -> list[Record]:
    """A run of alerts about one sender is one entry."""

    def wanted(rows: Rows) -> Array:
        found: Array = (rows["receiver"] == local) & ((rows["attack"] != 0) == hostile)
        return found

    rows, more = _newest(logs.alerts, (time_s, inf), _ALERT_ROWS, wanted)
    if not len(rows["t"]):
        return []
    cut_s = more[0] + _SAME_ALERT_S if more else -inf
    rows = take(rows, np.lexsort((rows["t"], rows["sender"], rows["application"])))
    apart = np.diff(rows["t"]) > _SAME_ALERT_S
    apart |= (np.diff(rows["sender"]) != 0) | (np.diff(rows["application"]) != 0)
    firsts = np.flatnonzero(np.append(True, apart))
    lasts = np.append(firsts[1:], len(rows["t"])) - 1
    order = np.argsort(-rows["t"][firsts], kind="stable")[:_MOST_ALERTS]
    firsts, lasts = firsts[order], lasts[order]
    words = {n: logs.words.spell(rows[n][lasts]) for n in ("application", "sender", "attack")}
    spans = {"from": rows["t"][firsts], "to": rows["t"][lasts], "count": lasts - firsts + 1}
    return _records(words | spans | {"began_earlier": spans["from"] < cut_s})


def _wanted(logs: Logs, rows: Rows, local: int | None, chosen: Filter) -> Array:
    tests: list[Array] = [np.ones(len(rows["t"]), bool)]
    if chosen.sender:
        named = rows["sender"] == (logs.words.find(chosen.sender) or -1)
        if len(chosen.sender) == 8 and set(chosen.sender) <= set("0123456789abcdef"):
            named |= rows["temporary_id"] == int(chosen.sender, 16)
        tests.append(named)
    if chosen.show in ("attacks", "honest"):
        tests.append((rows["attack"] != 0) == (chosen.show == "attacks"))
    if local is not None:
        tests.append(rows["receiver"] == local)
        if chosen.show == "threats":
            tests.append(rows["threat"] != 0)
        elif chosen.show == "rejected":
            tests.append(np.isin(rows["outcome"], [logs.outcome[one] for one in REJECTED]))
        elif chosen.show == "heard":
            tests.append(rows["outcome"] != logs.outcome[Outcome.LOST])
        elif chosen.show in logs.outcome:
            tests.append(rows["outcome"] == logs.outcome[chosen.show])
    found: Array = np.logical_and.reduce(tests)
    return found


def feed(logs: Logs, local: int | None, time_s: float, chosen: Filter) -> Record:
    """Without a local vehicle, it is what was sent."""
    log, before = logs.sent if local is None else logs.received, chosen.before or (time_s, inf)
    rows, more = _newest(log, before, FEED_ROWS, lambda rows: _wanted(logs, rows, local, chosen))
    columns: Record = {"row": rows["row"], "t": rows["t"], "sender": sender_of(logs, rows)}
    for name in ("kind", "attack"):
        columns[name] = logs.words.spell(rows[name])
    if local is not None:
        columns["outcome"] = logs.words.spell(rows["outcome"])
        columns["latency_ms"] = rows["latency_ns"] / MS
    return {"rows": _records(columns), "before": more}

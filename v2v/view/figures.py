"""The counters and running plots of one local vehicle, up to one moment."""

from typing import Any

import numpy as np

from v2v.view.about import Manifest
from v2v.view.bins import Bins
from v2v.view.blocks import Array, take
from v2v.view.lists import REJECTED
from v2v.view.logs import COUNTS, FAULTS, Logs
from v2v.view.tables import Table

PLOTTED_BINS = 100
_OVERVIEW_STEPS = 200


def _rest(bins: Bins, log: Table, time_s: float, **equal: int) -> dict[str, Array]:
    """The rows of the bin that holds `time_s`, up to then. None if they are too many to read."""
    index = int(bins.index(time_s))
    from_s = (index - 0.01) * bins.width_s if index else -np.inf
    rows = log.between(from_s, time_s, None, **equal) if log.fits(from_s, time_s) else log.nothing
    return take(rows, bins.index(rows["t"]) == index)


def counts(logs: Logs, local: str | None, time_s: float, ended: bool) -> dict[str, int]:
    def total(bins: Bins, name: str, series: int) -> int:
        return int((bins.through if ended else bins.before)(name, series, time_s).sum())

    def rest(bins: Bins, log: Table, **equal: int) -> dict[str, Array]:
        return log.nothing if ended else _rest(bins, log, time_s, **equal)

    found = {"sent": total(logs.aired, "sent", 0) + len(rest(logs.aired, logs.sent)["t"])}
    if local is None:
        return found
    series, code = logs.locals[local], logs.words.code(local)
    last = logs.counts(rest(logs.heard, logs.received, receiver=code))
    found |= {name: total(logs.heard, name, series) + int(last[name].sum()) for name in COUNTS}
    alerts = rest(logs.alerted, logs.alerts, receiver=code)
    return found | {
        "alerts": total(logs.alerted, "alerts", series) + len(alerts["t"]),
        "received": sum(found[name] for name in logs.outcome) - found["lost"],
        "rejected": sum(found[name] for name in REJECTED),
    }


class _Window:
    """The latest bins that have ended."""

    def __init__(self, bins: Bins, series: int, time_s: float) -> None:
        self._terms, self._bins = (series, time_s), bins
        self._from = max(0, int(bins.index(time_s)) - PLOTTED_BINS)

    def __getitem__(self, name: str) -> Array:
        return self._bins.before(name, *self._terms)[self._from :]

    def mean(self, total: str, count: str) -> Array:
        found: Array = self[total] / np.where(self[count] > 0, self[count], np.nan)
        return found

    def plot(self, **lines: Array) -> dict[str, Any]:
        step_s = self._bins.width_s
        drawn = {name: line.round(3) for name, line in lines.items()}
        return {"from": self._from * step_s, "step": step_s, **drawn}


def plots(logs: Logs, local: str | None, time_s: float) -> dict[str, Any]:
    series = 0 if local is None else logs.locals[local]
    heard = _Window(logs.heard, series, time_s)
    if logs.busy.rows and local is not None:
        busy = _Window(logs.sensed, series, time_s)
        load = busy.plot(mean=100 * busy.mean("busy", "readings")) | {"basis": "sensed"}
    else:
        aired, basis = _Window(logs.aired, 0, time_s), "sent" if logs.sent.rows else "captured"
        load = aired.plot(mean=100 * aired[f"{basis}_s"] / logs.aired.width_s) | {"basis": basis}
    windows = [_Window(logs.faults, index, time_s) for index in range(len(FAULTS))]
    return {
        "latency": heard.plot(
            mean=heard.mean("latency_ms", "latencies"), worst=heard["worst_latency_ms"]
        ),
        "load": load,
        "snr": heard.plot(mean=heard.mean("snr_db", "snrs"), worst=-heard["worst_snr_db"]),
        "faults": windows[0].plot(count=np.sum([one["count"] for one in windows], axis=0)),
    }


def faults(logs: Logs, manifest: Manifest, time_s: float, ended: bool) -> dict[str, Any]:
    """So far, if the run logged them as it went. Otherwise only its totals are known."""
    whole = manifest.status != "running" and (ended or not logs.counters.rows)
    if whole:
        found = [sum(part.get(name, 0) for part in manifest.counters.values()) for name in FAULTS]
    else:
        found = [logs.faults.through("count", i, time_s).sum() for i in range(len(FAULTS))]
    named = zip(FAULTS.items(), found, strict=True)
    rows = [[*name, float(count)] for name, count in named if count]
    return {"whole_run": whole, "known": whole or bool(logs.counters.rows), "rows": rows}


def overview(logs: Logs, local: str | None, end_s: float) -> dict[str, list[int]]:
    """The steps of the whole run, in 200ths, that have an alert or a rejected message."""
    if local is None or end_s <= 0:
        return {"alerts": [], "rejected": []}

    def steps(bins: Bins, *names: str) -> list[int]:
        counted = np.sum([bins.through(n, logs.locals[local], end_s) for n in names], axis=0)
        edges = bins.index(np.linspace(0, end_s, _OVERVIEW_STEPS + 1)).clip(max=len(counted) - 1)
        marked: list[int] = np.flatnonzero(np.add.reduceat(counted, edges[:-1])).tolist()
        return marked

    return {"alerts": steps(logs.alerted, "alerts"), "rejected": steps(logs.heard, *REJECTED)}

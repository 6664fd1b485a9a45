"""What a sweep keeps of a run, whose folder may then go."""

from collections import Counter
from pathlib import Path
from typing import Any

from v2v.analysis import defence, words
from v2v.analysis.leader.figures import headline
from v2v.analysis.profile import profile
from v2v.analysis.summary import Summary, summarise
from v2v.analysis.tally import Tally
from v2v.log import folder
from v2v.model import MS
from v2v.sweep.figures import ALERTS, METRICS

_MEANS = {
    "bytes_per_message": ("bytes", 1),
    "overhead_bytes": ("overhead_bytes", 1),
    "frames_per_message": ("frames", 1),
    "airtime_ms": ("airtime_ns", MS),
    "sign_ms": ("sign_ns", MS),
}


def measure(run: Path, range_m: float) -> dict[str, Any]:
    tally = Tally(run, range_m)
    summary, manifest = summarise(tally), tally.manifest
    honest = sum((traffic.totals for traffic in tally.traffic.values()), Counter[str]())
    count = honest["messages"]
    means = {
        name: honest[column] / count / unit if count else None
        for name, (column, unit) in _MEANS.items()
    }
    stages = words.bases(tally, tally.receptions.values())
    bases = [stages["sign"], stages["verify"], *(work.bases for work in tally.work.values())]
    if led := summary["group_leader"]:
        bases.append(set(led["work_basis"].split(" and ")))
    return {
        "metrics": summary["metrics"] | means | {"messages": count} | _extras(summary),
        "detail": _detail(tally, summary),
        "processor_times": words.basis(bases),
        "air_times": folder.BASIS[manifest.get("replayed", manifest).get("engine") == "sim"],
        "warnings": summary["warnings"],
        "versions": manifest["versions"],
        "host": manifest["host"],
    }


def _extras(summary: Summary) -> dict[str, float | None]:
    found = {"channel_load": summary["channel_load"]}
    if summary["locals"] and (summary["sent"] or summary["attacks"]):
        figures = defence.pool([local["defence"] for local in summary["locals"]])
        found |= {name: figures[name] for name in METRICS if METRICS[name].section == ALERTS}
    if led := summary["group_leader"]:
        found |= {name: value for name, value in headline(led).items() if name in METRICS}
    return found


def _detail(tally: Tally, summary: Summary) -> dict[str, Any]:
    matched = [one for key, one in tally.receptions.items() if key[2]]
    doubts_ms = [one["clock_uncertainty_ms"] for one in summary["listeners"]]
    return {
        "engine": summary["engine"],
        "link": summary["link"],
        "outcomes": sum((one.outcomes for one in matched), Counter[str]()),
        "profile": profile(matched),
        "latency_basis": words.basis(words.bases(tally, matched).values()),
        "clock_uncertainty_ms": None if None in doubts_ms else max(doubts_ms, default=0),
        "by_distance": [
            [row[key] for key in ("from_m", "to_m", "sent", "heard", "delivered")]
            for row in tally.metrics.by_distance()
            if row["to_m"] and row["sent"]
        ],
    }

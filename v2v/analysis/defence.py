"""What attackers sent, and how each local vehicle's policy bore up: a part of summary.json."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from v2v.analysis.alerting import judge
from v2v.analysis.caveats import flood_on_air_hz
from v2v.analysis.tally import Tally
from v2v.mobility.live import names_gpsd
from v2v.model import SECOND, Outcome

Figures = dict[str, Any]

_MEANS = ("verifications_per_s", "processor_load")
_SUMS = (
    *("queue_timeouts", "honest_queue_timeouts", "honest_skipped", "attack_accepted"),
    *("alerts", "false_alerts", "false_alerts_by_attack"),
)
_TABLE = ("claimed", "verified", "valid", "alerts")


def _accepted(outcomes: Counter[str]) -> int:
    return outcomes[Outcome.VALID] + outcomes[Outcome.UNSIGNED]


def no_truth(tally: Tally) -> str:
    """Why threats cannot be judged. Empty if they can, or if nobody listened."""
    manifest = tally.manifest
    if tally.alerting is not None or not manifest["locals"]:
        return ""
    if any(names_gpsd(str(one.get("trace"))) for one in manifest["fleet"].get("vehicles", ())):
        why = "a vehicle that follows gpsd has no path that is known beforehand"
    elif "replayed" in manifest:
        why = "a replay has it only from a run folder of the same vehicles and thresholds"
    elif manifest["status"] == "running":
        why = "it is written when a run ends"
    elif "hosts" in manifest:
        why = "merge the hosts' folders again, where the fleet's traces can be read"
    elif "remote" not in manifest.get("parts", ["remote"]):
        why = "it takes the sender's folder too, which `v2v report` merges with this one"
    else:
        why = "this folder has no threats.csv"
    return f"Missed and false alerts are unknown, for lack of ground truth: {why}."


def flood_rate_hz(tally: Tally) -> float | None:
    """What the fleet's floods ask for together."""
    rates = [
        one["attack"]["rate_hz"] * one.get("count", 1)
        for one in tally.manifest["fleet"].get("vehicles", ())
        if "rate_hz" in one.get("attack", ())
    ]
    return sum(rates) if rates else None


def attacks(tally: Tally) -> Iterator[Figures]:
    for kind, totals in sorted(tally.attacks.items()):
        # Over the time in which the fleet had such an attacker at work.
        own = [
            one["attack"]
            for one in tally.manifest["fleet"].get("vehicles", ())
            if one.get("attack", {}).get("kind") == kind
        ] or [{}]
        start_s = max(tally.warmup_s, min(one.get("start_s", 0) for one in own))
        stop_s = min(tally.elapsed_s, max(one.get("stop_s", tally.elapsed_s) for one in own))
        rate_hz = round(totals["messages"] / (stop_s - start_s), 1) if stop_s > start_s else None
        figures = {"attack": kind, "sent": totals["messages"], "rate_hz": rate_hz}
        on_air_hz = flood_on_air_hz(tally.manifest) if kind == "flood" else None
        yield figures if on_air_hz is None else figures | {"on_air_hz": on_air_hz}


def of_local(tally: Tally, name: str) -> Figures:
    work, seconds = tally.work[name], tally.on_road_s(name)
    honest, unmatched = (
        sum((one.outcomes for one in tally.heard_by(name, matched)), Counter[str]())
        for matched in (True, False)
    )
    honest += work.beyond
    hostile = sum(work.attack_outcomes.values(), Counter[str]())
    alerting = None if tally.alerting is None else tally.alerting[name]
    threats = alerting.records() if alerting else None
    budget = tally.manifest["fleet"].get("security", {}).get("budget", {})
    budgeted = tally.manifest["locals"][name]["policy"] == "avod-hardened"
    by_attack = sum(work.attack_alerts.values())
    return {
        "on_road_s": round(seconds, 6),
        "verifications_per_s": round(work.checks.total() / seconds, 1) if seconds else None,
        "verifications_worst_second": max(work.checks.values(), default=0),
        "budget_per_s": budget.get("per_s") if budgeted else None,
        "processor_load": round(work.busy_ns / SECOND / seconds, 5) if seconds else None,
        "queue_timeouts": (honest + hostile + unmatched)[Outcome.QUEUE_TIMEOUT],
        "honest_queue_timeouts": honest[Outcome.QUEUE_TIMEOUT],
        "honest_skipped": honest[Outcome.SKIPPED],
        "attack_accepted": _accepted(hostile),
        "alerts": by_attack + sum(one.count for one in work.alerts.values()),
        "false_alerts": by_attack + alerting.alerts["honest"] if alerting else None,
        "false_alerts_by_attack": by_attack,
        **_judged(threats),
        "threats": threats,
        "attacks": [
            {
                "attack": kind,
                "outcomes": dict(outcomes.most_common()),
                "accepted": _accepted(outcomes),
                "alerts": work.attack_alerts[kind],
            }
            for kind, outcomes in sorted(work.attack_outcomes.items())
        ],
        "threat_table": [
            dict(zip(("application", "zone", "direction"), claimed.split(), strict=False))
            | {
                side: {key: counts[attack, key] for key in _TABLE}
                for side, attack in (("honest", False), ("attack", True))
            }
            for claimed, counts in sorted(work.classes.items())
        ],
    }


def _judged(threats: Sequence[Figures] | None) -> Figures:
    return dict.fromkeys(judge([])) if threats is None else judge(threats)


def pool(members: Sequence[Mapping[str, Any]]) -> Figures:
    """Of several vehicles, in one run or many. Rates are means over time, and counts are sums."""

    def known(key: str) -> list[Any] | None:
        values = [one[key] for one in members]
        return None if None in values else values

    def mean(key: str) -> float | None:
        there = [one for one in members if one[key] is not None]
        seconds = sum(one["on_road_s"] for one in there)
        return round(sum(v[key] * v["on_road_s"] for v in there) / seconds, 5) if seconds else None

    threats = known("threats")
    return {
        **{key: mean(key) for key in _MEANS},
        "verifications_worst_second": max(one["verifications_worst_second"] for one in members),
        "budget_per_s": members[0]["budget_per_s"],
        **{k: (v := known(k)) and sum(v) for k in _SUMS},
        **_judged(threats and [threat for some in threats for threat in some]),
    }

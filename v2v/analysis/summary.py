"""summary.json: the figures that the terminal and the report show."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from v2v import registry
from v2v.analysis import defence, pooled, settings, words
from v2v.analysis.caveats import flood_rates, partial, warnings
from v2v.analysis.findings import findings
from v2v.analysis.leader import figures as leader
from v2v.analysis.profile import percentiles
from v2v.analysis.tally import Tally
from v2v.analysis.totals import Reception, Traffic
from v2v.log.folder import FORMAT
from v2v.model import MS, SECOND, Outcome

Summary = dict[str, Any]


def summarise(tally: Tally) -> Summary:
    manifest = tally.manifest
    elapsed_s, counted_s = tally.elapsed_s, tally.counted_s
    hostile = sum(tally.attacks.values(), Counter[str]())
    everything = sum((traffic.totals for traffic in tally.traffic.values()), hostile)
    airtime_s = everything["airtime_ns"] / SECOND
    locals_ = {name: _local(tally, name, setup) for name, setup in manifest["locals"].items()}
    schemes = sorted(tally.traffic, key=registry.scheme_order)
    others = any(" " in label for label in [*schemes, *(key[1] for key in tally.receptions)])
    log_range_m = settings.log_range_m(manifest)
    summary = {
        "format": FORMAT,
        "name": manifest["name"],
        "status": manifest["status"],
        "engine": manifest["engine"],
        "elapsed_s": elapsed_s,
        "warmup_s": tally.warmup_s,
        "link": words.link(manifest),
        "radios": words.radios(manifest),
        "channel_load": round(airtime_s / counted_s, 8) if airtime_s and counted_s else None,
        "noun": "messages" if others else f"{_beacon(tally).upper()}s",
        "sent": [_traffic(scheme, tally.traffic[scheme], _beacon(tally)) for scheme in schemes],
        "locals": list(locals_.values()),
        "attacks": list(defence.attacks(tally)),
        "attack_channel_load": (
            round(hostile["airtime_ns"] / SECOND / counted_s, 8) if counted_s else None
        ),
        "flood_rate_hz": defence.flood_rate_hz(tally),
        "ground_truth": tally.alerting is not None,
        "overhead_bytes": pooled.overhead(tally),
        "listeners": [_listeners(tally, one, locals_) for one in pooled.listeners(tally)],
        "contended": settings.is_contended(manifest),
        "log_range_m": log_range_m if log_range_m < math.inf else None,
        "metrics": tally.metrics.headline(),
        "metrics_detail": tally.metrics.detail(),
        "group_leader": leader.summarise(tally.run, manifest, elapsed_s),
        "counters": manifest.get("counters", {}),
        "times": words.times(tally),
        "clocks": words.clocks(tally),
        "notes": [
            *manifest["notes"],
            *flood_rates(manifest, fell_short=False),
            *filter(None, [defence.no_truth(tally)]),
        ],
    }
    frames = everything["frames"]
    summary["partial"] = why = partial(manifest, tally.missing, tally.torn)
    found = [why, *warnings(manifest, airtime_s, frames, counted_s), *_clock_warnings(tally)]
    return summary | {"warnings": list(filter(None, found)), "findings": findings(summary)}


def label(row: Mapping[str, Any]) -> str:
    """What the tally calls a row of `sent` or of `schemes`."""
    return str(row["scheme"]) + f" {row['kind']}" * (row["kind"] not in ("bsm", "cam"))


def _clock_warnings(tally: Tally) -> Iterator[str]:
    outcomes = sum((one.outcomes for one in tally.receptions.values()), Counter[str]())
    if 2 * outcomes[Outcome.STALE] > outcomes.total() and "clock" in tally.manifest:
        yield "Most messages are stale, so the hosts' clocks are far apart. Set `link.clock`."
    if "hosts" in tally.manifest and tally.impossible_ns > 0:
        yield (
            f"Frames seem to arrive up to {tally.impossible_ns / MS:,.2f} ms before they were "
            "sent, so the hosts' clocks differ by at least that. Do not use these latencies."
        )


def _beacon(tally: Tally) -> str:
    return "cam" if tally.manifest["fleet"].get("stack") == "etsi" else "bsm"


def _split(label: str, beacon: str) -> dict[str, str]:
    scheme, _, kind = label.partition(" ")
    return {"scheme": scheme, "kind": kind or beacon}


def _traffic(scheme: str, traffic: Traffic, beacon: str) -> dict[str, Any]:
    totals, count = traffic.totals, traffic.totals["messages"]
    return {
        **_split(scheme, beacon),
        "senders": len(traffic.senders),
        "messages": count,
        **{f"mean_{k}": round(totals[k] / count, 2) for k in ("frames", "bytes", "overhead_bytes")},
        "own_overhead_bytes": traffic.own_overhead_bytes,
        "mean_airtime_ms": round(totals["airtime_ns"] / count / MS, 4),
        "sign_ms": percentiles(traffic.sign_ms),
        "sign_basis": " and ".join(sorted(traffic.bases)),
    }


def _local(tally: Tally, name: str, setup: dict[str, str]) -> dict[str, Any]:
    return {
        "name": name,
        **setup,
        "schemes": _receptions(tally, {name}),
        "heard_beyond_range": tally.work[name].beyond.total(),
        "unheard_beyond_range": tally.unheard_beyond_range(name),
        "out_of_range": settings.out_of_range(tally.manifest, name),
        "alerts": [
            {"application": application, "sender": sender, **vars(alerts)}
            for (application, sender), alerts in tally.work[name].alerts.items()
        ],
        "defence": defence.of_local(tally, name),
    }


def _listeners(tally: Tally, pool: Summary, locals_: dict[str, Summary]) -> Summary:
    members = [locals_[name] for name in pool["names"]]
    unheard = [local["unheard_beyond_range"] for local in members]
    return pool | {
        "defence": defence.pool([local["defence"] for local in members]),
        "schemes": _receptions(tally, set(pool["names"])),
        **{key: sum(one[key] for one in members) for key in ("heard_beyond_range", "out_of_range")},
        "unheard_beyond_range": None if None in unheard else sum(unheard),
        "by_distance": list(tally.metrics.delivery_by_distance(pool["policy"], pool["cpu"])),
    }


def _receptions(tally: Tally, names: set[str]) -> list[dict[str, Any]]:
    found = tally.merged(names)
    keys = sorted(found, key=lambda key: (not key[1], registry.scheme_order(key[0])))
    return [_reception(tally, *key, found[key]) for key in keys]


def _reception(tally: Tally, scheme: str, matched: bool, reception: Reception) -> dict[str, Any]:
    outcomes, count = reception.outcomes, reception.outcomes.total()
    missing = outcomes[Outcome.LOST] + outcomes[Outcome.INCOMPLETE]
    traffic = tally.traffic.get(scheme) if matched else None
    doubt_ns = reception.uncertainty_ns
    return {
        **_split(scheme, _beacon(tally)),
        "matched": matched,
        "messages": count,
        "delivery": round(1 - missing / count, 6) if matched else None,
        "outcomes": dict(outcomes.most_common()),
        "late": reception.late,
        "mean_bytes": traffic and round(traffic.totals["bytes"] / traffic.totals["messages"], 2),
        "verifications": reception.verifications,
        "verify_total_ms": round(reception.verify_ns / MS, 4),
        "verify_basis": " and ".join(sorted(reception.bases)),
        "latency_ms": {stage: percentiles(ms) for stage, ms in reception.latency_ms.items()},
        "clock_uncertainty_ms": None if doubt_ns is None else round(doubt_ns / MS, 4),
    }

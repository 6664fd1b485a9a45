"""What the terminal and the report show of a run with too many vehicles to list."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from v2v.analysis.caveats import GAUGES

Record = dict[str, Any]

MAX_LISTED_LOCALS = 6
_MAX_LISTED_PARTS = 24
_ROLES = ("local", "remote", "attacker", "rsu")


def is_beaconless(summary: Mapping[str, Any]) -> bool:
    """Whether the run had the group-leader protocol and nothing else."""
    heard = any(local["schemes"] for local in summary["locals"])
    return bool(summary["group_leader"] and not (summary["sent"] or summary["attacks"] or heard))


def shown_locals(summary: Mapping[str, Any]) -> list[Record]:
    """Each local vehicle or, if they are many, a record of the same shape for those alike."""
    if is_beaconless(summary):
        return []
    if len(summary["locals"]) <= MAX_LISTED_LOCALS:
        return [local | {"names": [local["name"]]} for local in summary["locals"]]
    by_name = {local["name"]: local for local in summary["locals"]}
    return [_pool(one, [by_name[name] for name in one["names"]]) for one in summary["listeners"]]


def title(local: Mapping[str, Any], shown: Sequence[Mapping[str, Any]]) -> str:
    """Its name, and whatever sets it apart from the others."""
    apart = [local[key] for key in ("policy", "cpu") if len({one[key] for one in shown}) > 1]
    return str(local["name"]) + f" ({', '.join(apart)})" * bool(apart)


def _pool(listeners: Record, members: Sequence[Record]) -> Record:
    if len(members) == 1:
        return members[0] | {"names": listeners["names"]}
    defences = [local["defence"] for local in members]
    threats = [
        threat | {"sender": f"{threat['sender']} to {local['name']}"}
        for local in members
        for threat in local["defence"]["threats"] or ()
    ]
    alerts: dict[tuple[str, str], Record] = {}
    for alert in sorted(
        (a for local in members for a in local["alerts"]), key=lambda a: a["first_s"]
    ):
        key = alert["application"], alert["sender"]
        alerts.setdefault(key, alert | {"count": 0})["count"] += alert["count"]
    return listeners | {
        "name": f"{len(members):,} local vehicles",
        "alerts": list(alerts.values()),
        "defence": listeners["defence"]
        | {
            "threats": None if defences[0]["threats"] is None else threats,
            "attacks": _added([row for one in defences for row in one["attacks"]]),
            "threat_table": _added([row for one in defences for row in one["threat_table"]]),
        },
    }


def _added(rows: Sequence[Record]) -> list[Record]:
    """Rows whose words are the same become one, with the sums of their counts."""
    found: dict[tuple[str, ...], Record] = {}
    for row in rows:
        whole = found.setdefault(tuple(v for v in row.values() if isinstance(v, str)), {})
        for key, value in row.items():
            if isinstance(value, dict):
                whole.setdefault(key, Counter()).update(value)
            else:
                whole[key] = value if isinstance(value, str) else whole.get(key, 0) + value
    return [found[key] for key in sorted(found)]


def shown_counters(counters: Mapping[str, Mapping[str, int]]) -> Mapping[str, Mapping[str, int]]:
    """By the part or, if they are many, by their role."""
    if len(counters) <= _MAX_LISTED_PARTS:
        return counters
    roles: dict[str, list[str]] = defaultdict(list)
    for part in counters:
        roles[next((w for w in part.split() if w in _ROLES), part)].append(part)
    shown = {}
    for role, parts in roles.items():
        totals: Counter[str] = Counter()
        for part in parts:
            for name, count in counters[part].items():
                totals[name] = max(totals[name], count) if name in GAUGES else totals[name] + count
        shown[parts[0] if len(parts) == 1 else f"{role}, {len(parts):,} together"] = totals
    return shown

"""What a reader of a fleet's results should know about it."""

from collections.abc import Iterator

from v2v import phys, registry
from v2v.beacon import INTERVAL_NS
from v2v.fleet import attackers, manoeuvres, names
from v2v.fleet.plan import Member, Plan, lists_revoke
from v2v.fleet.schema import Fleet
from v2v.fleet.traffic import TRAFFIC
from v2v.model import SECOND
from v2v.wire import roadside

_IMPLICIT_SCHEMES = ("ecdsa-p256", "ecdsa-brainpoolp256r1")
_ROW_BYTES = 140  # Of sent.csv or received.csv.
_BULK_BYTES = 1e9


def without_effect(fleet: Fleet) -> Iterator[str]:
    link = fleet.link
    yield from link.notes()
    for key, kind in (("usrp", "usrp"), ("file", "replay")):
        if getattr(link, key) and link.kind not in (kind, "replay"):
            yield f"`link.{key}` has no effect unless `link.kind` is {kind}."
    if link.phy != phys.BUILTIN and link.kind in ("udp", "sim"):
        yield "This link has no PHY, so `link.phy` has no effect."
    if any(v.policy and v.role != "local" for v in fleet.vehicles):
        yield "`policy` has no effect on a remote vehicle, which does not listen."
    if any(v.scheme and v.role == "local" and not v.transmit for v in fleet.vehicles):
        yield "`scheme` has no effect on a vehicle that only listens: it takes every sender's."


def bulk(plan: Plan) -> Iterator[str]:
    """What to say before a run that may fill the disk."""
    fleet = plan.fleet
    yield from attackers.bulk(plan)

    def stay_s(member: Member) -> float:
        return max(0.0, min(member.leaves_s, fleet.duration_s) - member.enters_s)

    def rate_hz(member: Member) -> float:
        own = member.broadcasts
        return (
            member.beacons * SECOND / INTERVAL_NS
            if own is None
            else sum(one.rate_hz for one in own)
        )

    messages = sum(stay_s(one) * rate_hz(one) for one in plan.senders if not one.assault)
    local = 0 if fleet.log_range_m else sum(map(stay_s, plan.listeners)) / fleet.duration_s
    rows = messages * (1 + local)
    if rows * _ROW_BYTES >= _BULK_BYTES and fleet.link.kind != "replay":
        advice = "Set `log_range_m`, observe fewer vehicles, or lower" if local else "Lower"
        yield (
            f"The logs will have {'about' if local else 'at least'} {rows / 1e6:,.0f} million "
            f"rows, which take {rows * _ROW_BYTES / 1e9:,.1f} GB. {advice} `duration_s` for "
            "less. Ctrl-C ends a run early and keeps its results."
        )


def caveats(plan: Plan) -> Iterator[str]:
    fleet = plan.fleet
    if not (plan.listeners or fleet.group_leader):
        yield "No vehicle has `role: local`, so nothing is received."
    traffic = fleet.traffic
    if traffic and isinstance(traffic.observed, int):
        found = sum(member.group == TRAFFIC for member in plan.listeners)
        if found < traffic.observed:
            yield f"`traffic.observed` is {traffic.observed:,}, but there are only {found:,}."
    yield from names.lookalikes(member.name for member in plan.members)
    if not plan.senders and fleet.link.kind != "replay":
        yield "No vehicle transmits."
    for vehicle in fleet.vehicles:
        if (vehicle.enters_s or 0) >= fleet.duration_s:
            yield f"{vehicle.name} would enter at {vehicle.enters_s:g} s, after the run."
        yield from manoeuvres.notes(str(vehicle.name), vehicle.events, vehicle.speed_mps or 0.0)
    for member in plan.listeners:
        if caveat := getattr(registry.policy(member.policy), "caveat", None):
            yield caveat
    for scheme in plan.schemes:
        if caveat := getattr(registry.scheme(scheme), "caveat", None):
            yield caveat
    updated = list(filter(registry.updating_scheme, plan.schemes))
    for member in plan.members:
        for kind, _, size_bytes in member.broadcasts or ():
            if size_bytes or not roadside.KINDS[fleet.stack][kind].is_real:
                size_bytes = size_bytes or roadside.FILLER_BYTES
                yield f"`{kind}` is {size_bytes:,} bytes of filler, under the right PSID."
        if member.revoked_at_s is None or (updated and member.listens and not member.transmits):
            continue
        if not member.transmits or member.scheme == "none":
            yield "`revoked_at_s` has no effect on a vehicle that signs nothing."
        elif not (member.scheme in updated or lists_revoke(member.scheme)):
            yield f"{member.scheme} has no revocation, so `revoked_at_s` has no effect."
    for scheme in plan.schemes if fleet.security.certificates == "implicit" else ():
        if scheme not in (*_IMPLICIT_SCHEMES, "none") and not registry.group_scheme(scheme):
            yield f"{scheme} has no implicit certificates, so its are explicit."

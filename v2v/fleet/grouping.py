"""Who takes part in a fleet's group-leader protocol."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from v2v.crypto.groups.symmetric import Mode
from v2v.exchanges.directory import Unit
from v2v.exchanges.leader.roles import Grouping, longest_payload_bytes
from v2v.exchanges.leader.terms import Terms
from v2v.fleet.document import Document
from v2v.fleet.exchanges import check_ports
from v2v.fleet.group_leader import GroupLeader
from v2v.fleet.names import match
from v2v.fleet.plan import Member, Plan, max_service_bytes, pseudonyms_reached, root_scheme
from v2v.fleet.schema import Fleet
from v2v.model import SECOND
from v2v.text import choose_from

_KEY = "group_leader"
_NAMES_SHOWN = 20


def terms_of(keys: GroupLeader, root: str, duration_s: float) -> Terms:
    def ns(seconds: float) -> int:
        return round(seconds * keys.time_scale * SECOND)

    return Terms(
        group=keys.group,
        mode=Mode(keys.mode),
        root=root,
        loss=keys.loss,
        duration_s=duration_s,
        leader_at_ns=ns(keys.leader_at_s) if keys.leader else None,
        broadcast_ns=ns(keys.broadcast_s),
        reply_wait_ns=ns(keys.reply_wait_s),
        expiry_ns=ns(keys.expiry_s),
        retry_ns=ns(keys.retry_s),
        report_ns=(ns(keys.report_s[0]), ns(keys.report_s[1])),
        batch_ns=ns(keys.batch_s),
        proof_ns=ns(keys.proof_s),
        silence_ns=ns(keys.silence_s),
    )


def enlist(fleet: Fleet, members: Sequence[Member], document: Document) -> Sequence[Member]:
    """Every roadside unit, and every vehicle that transmits and has no `attack`."""
    keys = fleet.group_leader
    if keys is None or fleet.link.kind == "replay":
        return members
    if not any(member.is_rsu for member in members):
        raise document.error((_KEY,), "there is no unit to join. Add a vehicle with `role: rsu`.")
    vehicles = [m for m in members if m.transmits and not (m.is_rsu or m.assault)]
    if not vehicles:
        advice = "Add a remote vehicle, or give a local one `transmit: true`."
        raise document.error((_KEY,), f"no vehicle would join. {advice}")
    names = dict.fromkeys(name for one in vehicles for name in (one.group, one.name))
    attackers: dict[str, tuple[str, ...]] = {}
    for typed, attacks in keys.attacks.items():
        if not (name := match(typed, names)):
            advice = choose_from(typed, list(names)[:_NAMES_SHOWN])
            raise document.error((_KEY, "attacks", typed), f"no such vehicle takes part. {advice}")
        if name in attackers:
            raise document.error((_KEY, "attacks", typed), "given twice. Remove one of them.")
        attackers[name] = attacks
    terms = terms_of(keys, root_scheme(members), fleet.duration_s)
    if (short := longest_payload_bytes(terms) - max_service_bytes(fleet)) > 0:
        problem = f"the group-leader protocol needs frames of {fleet.link.mtu + short} bytes"
        raise document.error(("link", "mtu"), f"{problem} on {keys.group}. Raise it.")
    check_ports(fleet, members, document)

    def enlisted(member: Member) -> Member:
        if member.is_rsu:
            address = Unit(member.name, member.scheme, 0, 0).address
            services = (*member.services, Grouping(terms, is_unit=True))
            return replace(member, services=services, address=address)
        if member.assault or not member.transmits:
            return member
        count = min(pseudonyms_reached(fleet, member), fleet.security.pseudonyms.batch)
        attacks = attackers.get(member.name, attackers.get(member.group, ()))
        role = Grouping(terms, False, count if keys.beacons else 1, attacks)
        return replace(member, services=(*member.services, role), beacons=keys.beacons)

    return list(map(enlisted, members))


def notes(plan: Plan) -> Iterator[str]:
    fleet, keys = plan.fleet, plan.fleet.group_leader
    if keys is None:
        return
    if fleet.link.kind == "replay":
        yield f"Nobody transmits in a replay, so `{_KEY}` has no effect."
        return
    if keys.leader and (at_s := keys.leader_at_s * keys.time_scale) >= fleet.duration_s:
        yield f"A leader would be chosen at {at_s:g} s, after the run. Lower `{_KEY}.leader_at_s`."
    if keys.mode == Mode.PAPER:
        yield "The paper's mode does not authenticate reports or batches: they can be altered."

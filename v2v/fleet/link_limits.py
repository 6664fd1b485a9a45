"""Whether a fleet's link can carry it: the size of its frames, and the number of its vehicles."""

import time

from v2v import registry
from v2v.fleet import flowgraphs, signatures
from v2v.fleet.document import Document, Keys
from v2v.fleet.plan import Member, Plan, max_pdu_bytes
from v2v.fleet.schema import MAX_VEHICLES, Fleet
from v2v.fleet.traffic import TRAFFIC
from v2v.stacks import STACKS
from v2v.udp import split_address
from v2v.wire import crl, roadside

MAX_LIVE_LOCALS = 32  # Each is a process.
# One radio that sends for this many vehicles, and never listens first, jams its neighbours.
FLOOD_SENDERS = 100


def _largest_message(fleet: Fleet, member: Member) -> tuple[str, int]:
    stack = STACKS[fleet.stack]
    if member.broadcasts is None:
        return stack.kinds[stack.vehicle_psids[0]].upper(), stack.beacon_bytes
    sizes = {
        len(roadside.KINDS[stack.name][kind].make(0, time.time_ns(), 0, 0, size_bytes)): kind
        for kind, _, size_bytes in member.broadcasts
    }
    size = max(sizes, default=0)
    return sizes.get(size, "message").upper(), size + stack.roadside_header_bytes


def check(plan: Plan, document: Document) -> None:
    link, listeners = plan.fleet.link, len(plan.listeners)
    for member in {member.group: member for member in plan.senders}.values():
        kind, size = _largest_message(plan.fleet, member)
        signatures.check_split(plan, member, kind, size, document)
        needed = registry.scheme(member.scheme).min_pdu_bytes(size)
        if group := registry.group_scheme(member.scheme):
            needed = size + group.overhead_bytes[member.is_rsu]
        needed += link.mtu - max_pdu_bytes(plan.fleet, member)
        if link.mtu < needed:
            sums = f"{member.scheme} needs frames of {needed} bytes, with a {kind} of up to {size}"
            raise document.error(("link", "mtu"), f"{link.mtu} is too small: {sums}. Raise it.")
    rsu = next((member for member in plan.members if member.is_rsu), None)
    for _, scheme, names in plan.revocations if rsu else ():
        needed = registry.scheme(scheme).min_pdu_bytes(crl.size_bytes(len(names)))
        if rsu and needed > max_pdu_bytes(plan.fleet, rsu):
            problem = f"a list that revokes {len(names):,} vehicles does not fit a frame"
            raise document.error(("link", "mtu"), f"{problem}. Raise it, or revoke fewer.")
    flood = len(plan.senders) >= FLOOD_SENDERS
    if link.kind == "usrp" and link.usrp and flood and not link.usrp.contained:
        raise document.error(
            ("link", "usrp", "setup"),
            f"{len(plan.senders):,} senders are a flood, which must not reach the open air. "
            "If the radios are cabled or shielded, say so here.",
        )
    if link.live and listeners > MAX_LIVE_LOCALS:
        limit = f"a live link takes {MAX_LIVE_LOCALS} local vehicles, not {listeners}"
        keys: Keys = ("vehicles",)
        if any(member.group == TRAFFIC for member in plan.listeners) and plan.fleet.traffic:
            keys, limit = ("traffic", "observed"), f"{limit}, counting all who enter in the run"
        raise document.error(keys, f"{limit}. Use fewer, or `link.kind: sim`.")
    if link.live and len(plan.members) > MAX_VEHICLES:
        limit = f"a live link takes {MAX_VEHICLES:,} vehicles in all, not {len(plan.members):,}"
        raise document.error(("link", "kind"), f"{limit}. Use fewer, or `sim`.")
    ports = listeners + sum(member.overhears for member in plan.members)
    if link.local_address and split_address(link.local_address)[1] + ports > 65536:
        advice = "each local vehicle takes the next port. Choose a lower one."
        raise document.error(("link", "local_address"), advice)
    flowgraphs.check(plan, flood, document)

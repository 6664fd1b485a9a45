"""A fleet's attackers: whom each is against, what cannot work, and what a reader should know."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil

from v2v import registry
from v2v._native.phy import MAX_PSDU_BYTES, SAMPLE_RATE_HZ, frame_samples
from v2v.attacks.flood import Aim
from v2v.attacks.poses import AT_ONCE, WITH_ITS_KEY
from v2v.beacon import INTERVAL_NS
from v2v.fleet.attack import Attack
from v2v.fleet.document import Document, Keys
from v2v.fleet.names import match
from v2v.fleet.plan import Assault, Member, Plan, max_pdu_bytes
from v2v.fleet.schema import Fleet
from v2v.model import SECOND
from v2v.phys import GAP_S
from v2v.pki.revocation import MAX_PSEUDONYMS
from v2v.schemes.group import HASH_CHAIN, TWO_FLIP
from v2v.schemes.signed import SignedScheme
from v2v.schemes.tesla import Tesla
from v2v.stacks import STACKS
from v2v.text import choose_from

MAX_LIVE_RATE_HZ = 50_000  # One process cannot make more.
MAX_LIVE_PROCESSES = 32
# At this rate a certificate's messages in a queue's 100 ms stay well inside its replay window.
_HZ_PER_CERTIFICATE = 100
_MAX_DEFAULT_CERTIFICATES = 512
# The rest of the air keeps the radio's queue short, and a flood is always left a little.
_USABLE_SHARE, _LEAST_SHARE = 0.9, 0.05
_HEADER_BYTES = 60  # Of a frame and its security, without signature or certificate.
_FLOOD_PAYLOAD_BYTES = 50
_BULK_MESSAGES = 1_000_000  # About a minute of simulation.
_ROW_BYTES = 140  # Of sent.csv or received.csv.
_UNLIMITED = "`link.kind: sim` with `link.channel.model: ideal`"
_ACCESS_S = {"us": 117e-6, "etsi": 208e-6}  # AIFS and the mean backoff of a beacon.
_SHARED_KEYS = HASH_CHAIN.name, TWO_FLIP.name


def arm(fleet: Fleet, members: Sequence[Member], document: Document) -> list[Member]:
    """The same members, with each attacker's `assault` filled in."""
    attacks = {str(v.name): (i, v.attack) for i, v in enumerate(fleet.vehicles) if v.attack}
    honest = [member for member in members if member.group not in attacks]
    floods = sum(
        bool(attacks[member.group][1].rate_hz) for member in members if member.group in attacks
    )
    # Any other attacker counts as one more vehicle.
    others = [
        one for one in members if not (one.group in attacks and attacks[one.group][1].rate_hz)
    ]
    share = max(_LEAST_SHARE, _USABLE_SHARE - _load(fleet, others)) / floods if floods else 0.0
    armed = []
    for member in members:
        if member.group in attacks:
            index, attack = attacks[member.group]
            keys = "vehicles", index, "attack"
            assault = _assault(fleet, attack, member, honest, document, keys)
            armed.append(replace(member, assault=replace(assault, air_share=share)))
        else:
            armed.append(member)
    return armed


def _assault(
    fleet: Fleet,
    attack: Attack,
    member: Member,
    honest: Sequence[Member],
    document: Document,
    keys: Keys,
) -> Assault:
    def named(key: str, among: Sequence[Member], what: str) -> list[Member]:
        name = getattr(attack, key)
        meant = name and match(name, (word for one in among for word in (one.name, one.group)))
        found = [one for one in among if meant in (one.name, one.group)]
        if name is not None and not found:
            advice = choose_from(name, [one.name for one in among[:50]]) if among else "Add one."
            raise document.error((*keys, key), f"no {what} is called `{name[:60]}`. {advice}")
        return found

    local = [one for one in honest if one.listens]
    target, *_ = *named("target", local, "local vehicle"), *local, member
    senders = [one for one in honest if one.transmits and not one.is_rsu]
    victims = named("victim", senders, "honest vehicle that transmits")
    if attack.kind == "insider":
        if member.scheme not in _SHARED_KEYS:
            problem = f"an insider uses a key that all share, and {member.scheme} has none"
            advice = f"Set `scheme` to {' or '.join(_SHARED_KEYS)}, or use `tamper`."
            raise document.error((*keys, "kind"), f"{problem}. {advice}")
        if not any(one.scheme == member.scheme for one in victims or senders):
            problem = f"there is nobody to frame under {member.scheme}"
            raise document.error((*keys, "victim"), f"{problem}. Give both the same `scheme`.")
    if attack.kind == "fragment-poison" and not any(
        _splits(fleet, one) for one in victims or honest if one.transmits
    ):
        problem = f"no signature or certificate is split at an MTU of {fleet.link.mtu}"
        advice = "Use a scheme such as ml-dsa-44, or lower `link.mtu`."
        raise document.error((*keys, "kind"), f"{problem}. {advice}")
    paths = [one.path for one in victims]
    return Assault(attack, target.path, target.thresholds, paths, _identities(attack, member))


def _splits(fleet: Fleet, member: Member) -> bool:
    """Whether it may, by the largest that its messages and certificates can be."""
    if not isinstance(scheme := registry.scheme(member.scheme), SignedScheme):
        return False
    largest = (
        max((one.size_bytes or 0 for one in member.broadcasts or ()), default=0)
        or STACKS[fleet.stack].beacon_bytes
    )
    message = scheme.piece_framing_bytes(largest) + scheme.signature_bytes
    return max(message, scheme.certificate_bytes) > max_pdu_bytes(fleet, member)


def _identities(attack: Attack, member: Member) -> int:
    if attack.kind != "flood":
        return attack.ghosts or 1
    # Only a signature scheme keeps anything for each signer, and only once it has accepted some.
    if registry.group_scheme(member.scheme) or member.scheme == "none":
        return 1
    needed = ceil((attack.rate_hz or 0) / _HZ_PER_CERTIFICATE) * (attack.signatures == "valid")
    return attack.certificates or max(1, min(needed, _MAX_DEFAULT_CERTIFICATES))


def occupancy_ns(psdu_bytes: int, rate_mbps: float) -> int:
    return round((frame_samples(psdu_bytes, rate_mbps) / SAMPLE_RATE_HZ + GAP_S) * SECOND)


def _air_s(fleet: Fleet, size_bytes: int) -> float:
    frames = ceil(size_bytes / min(fleet.link.mtu, MAX_PSDU_BYTES))
    return frames * occupancy_ns(size_bytes // frames, fleet.link.rate_mbps) / SECOND


def _contended_s(fleet: Fleet, size_bytes: int) -> float:
    frames = ceil(size_bytes / min(fleet.link.mtu, MAX_PSDU_BYTES))
    return _air_s(fleet, size_bytes) + frames * (_ACCESS_S[fleet.stack] - GAP_S)


def _load(fleet: Fleet, members: Sequence[Member]) -> float:
    """Roughly, and on the high side, the part of a radio channel that these senders need."""
    load = 0.0
    for member in members if fleet.link.has_radio or fleet.link.contended else ():
        if member.transmits:
            scheme = registry.scheme(member.scheme)
            certificate = (scheme.key_bytes + scheme.signature_bytes + _HEADER_BYTES) // 4
            overhead = scheme.signature_bytes + certificate + _HEADER_BYTES
            beacon = [(SECOND / INTERVAL_NS, STACKS[fleet.stack].beacon_bytes)]
            own = [(one.rate_hz, one.size_bytes or 500) for one in member.broadcasts or ()]
            load += sum(hz * _air_s(fleet, size + overhead) for hz, size in own or beacon)
    return load


def aim(assault: Assault, scheme: str) -> Aim:
    attack, waits = assault.attack, isinstance(registry.scheme(scheme), Tesla)
    judged_ns = WITH_ITS_KEY if waits else AT_ONCE
    return Aim(assault.target, assault.thresholds, judged_ns, attack.aim or (), attack.spare or ())


def window_s(fleet: Fleet, attack: Attack) -> tuple[float, float]:
    return attack.start_s, min(attack.stop_s or fleet.duration_s, fleet.duration_s)


def _each(plan: Plan) -> Iterator[tuple[Keys, Member, Assault]]:
    """One of each `count`."""
    groups = {member.group: member for member in plan.members}
    for index, vehicle in enumerate(plan.fleet.vehicles):
        if assault := (member := groups[str(vehicle.name)]).assault:
            yield ("vehicles", index, "attack"), member, assault


def check(plan: Plan, document: Document) -> None:
    link = plan.fleet.link
    for keys, member, assault in _each(plan):
        if link.kind == "usrp" and link.usrp and not link.usrp.contained:
            raise document.error(
                ("link", "usrp", "setup"),
                f"{member.group} is an attacker, whose frames must not reach the open air. "
                "If the radios are cabled or shielded, say so here.",
            )
        if assault.attack.kind == "flood":
            _check_flood(plan.fleet, member, assault, document, keys)
    apart = sum(bool(one.assault and one.assault.runs_apart) for one in plan.members)
    if link.live and apart > MAX_LIVE_PROCESSES:
        limit = f"a live link takes {MAX_LIVE_PROCESSES} attackers that flood or listen"
        raise document.error(("vehicles",), f"{limit}, not {apart}. Use `link.kind: sim`.")


def _check_flood(
    fleet: Fleet, member: Member, assault: Assault, document: Document, keys: Keys
) -> None:
    attack = assault.attack
    if fleet.link.live and (attack.rate_hz or 0) > MAX_LIVE_RATE_HZ:
        advice = f"Lower it, or use {_UNLIMITED}."
        problem = f"a live flood stops at {MAX_LIVE_RATE_HZ:,} a second"
        raise document.error((*keys, "rate_hz"), f"{problem}. {advice}")
    if member.revoked_at_s is not None and assault.identities > MAX_PSEUDONYMS:
        problem = f"revoking a vehicle withdraws only {MAX_PSEUDONYMS} certificates"
        advice = f"Set `certificates: {MAX_PSEUDONYMS}`, and use `count` for more."
        raise document.error((*keys, "certificates"), f"{problem}. {advice}")
    if not (attack.aim or attack.spare):
        return
    chosen = aim(assault, member.scheme)
    situations = chosen.situations(*window_s(fleet, attack))
    for pattern in attack.aim or [""]:
        if not any(map(replace(chosen, only=[pattern]).classes, situations)):
            every = replace(chosen, only=(), spare=()).classes(situations[0])
            names = ", ".join(dict.fromkeys(" ".join(one[:3]) for one in every))
            what = f"a threat of class `{pattern}`" if pattern else "a threat"
            problem = f"nothing {'else ' * bool(attack.spare)}can be {what} to this target"
            key = "aim" if pattern else "spare"
            raise document.error((*keys, key), f"{problem}. Choose from: {names}.")


def _flood_bytes(member: Member) -> int:
    return _FLOOD_PAYLOAD_BYTES + _HEADER_BYTES + registry.scheme(member.scheme).signature_bytes


def bulk(plan: Plan) -> Iterator[str]:
    """What to say before a run whose floods may fill the day or the disk."""
    fleet, messages, size_bytes = plan.fleet, 0.0, 0.0
    rows_bytes = _ROW_BYTES * (1 + len(plan.listeners))
    for member in plan.members if fleet.link.kind != "replay" else ():
        if (assault := member.assault) and (rate_hz := assault.attack.rate_hz):
            if fleet.link.has_radio:
                rate_hz = min(rate_hz, assault.air_share / _air_s(fleet, _flood_bytes(member)))
            start_s, stop_s = window_s(fleet, assault.attack)
            messages += (own := rate_hz * max(0, stop_s - start_s))
            size_bytes += own * (_flood_bytes(member) + rows_bytes)
    if messages >= _BULK_MESSAGES:
        slow = " and, in `sim`, a minute or so for each million" * (not fleet.link.live)
        yield (
            f"The flood is {messages:,.0f} messages, which take about {size_bytes / 1e9:,.1f} GB "
            f"of logs{slow}. Ctrl-C ends a run early and keeps its results."
        )


def notes(plan: Plan) -> Iterator[str]:
    fleet = plan.fleet
    for _, member, assault in _each(plan) if fleet.link.kind != "replay" else ():
        attack = assault.attack
        if attack.start_s >= fleet.duration_s:
            yield f"{member.group}'s attack would start at {attack.start_s:g} s, after the run."
        elif (attack.delay_s or 0) >= (stop_s := window_s(fleet, attack)[1]):
            yield f"{member.group} replays nothing: its `delay_s` outlasts its {stop_s:g} s."
        if attack.kind == "fragment-poison" and fleet.link.live:
            yield (
                "On a live link a sender's fragments leave together, so false ones seldom come in "
                "time. `link.kind: sim` lets them race."
            )
        if attack.kind == "flood" and fleet.link.has_radio:
            size = _flood_bytes(member)
            if (attack.rate_hz or 0) > (most := assault.air_share / _air_s(fleet, size)):
                yield (
                    f"The channel has room for at most about {most:,.0f} of {member.group}'s "
                    f"{attack.rate_hz:,g} messages a second. The rest are counted, and not sent. "
                    f"For all of them, use `link.kind: udp`, or {_UNLIMITED}."
                )
        if attack.kind == "flood" and fleet.link.contended:
            most = assault.air_share / _USABLE_SHARE / _contended_s(fleet, _flood_bytes(member))
            if (attack.rate_hz or 0) > most:
                yield (
                    f"{member.group} has one radio, with room for about {most:,.0f} of its "
                    f"{attack.rate_hz:,g} messages a second. The rest are dropped from its queue, "
                    "and count as lost. For all of them, set `link.channel.model: ideal`."
                )

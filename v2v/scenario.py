"""From a resolved fleet to stations: the only place that wires the parts together."""

import functools
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from random import Random, SystemRandom
from typing import NamedTuple

from v2v import registry
from v2v.awareness import CamBeacon
from v2v.beacon import Beacon, PseudonymRule
from v2v.exchanges import Post
from v2v.fleet import groups
from v2v.fleet.groups import Announcement
from v2v.fleet.plan import (
    Member,
    Plan,
    Revocation,
    max_pdu_bytes,
    max_service_bytes,
    pseudonyms_reached,
)
from v2v.fleet.schema import Fleet
from v2v.fragment import TIMEOUT_NS
from v2v.model import (
    CRL_PSID,
    MS,
    NEVER,
    SECOND,
    Authority,
    Context,
    Enrolment,
    Files,
    Once,
    Session,
    Source,
    unshared,
)
from v2v.pki import pem
from v2v.pki.authority import enrol
from v2v.policy.baseline import Terms, VerifyAll
from v2v.processor import Processor, Stopwatch
from v2v.rsu import Notice, Rsu
from v2v.schemes.signed import SignedScheme
from v2v.stacks import STACKS, US, Stack
from v2v.station import Listener, Station
from v2v.station.services import Service
from v2v.station.unlogged import Unlogged
from v2v.transmitter import Transmitter
from v2v.v2verifier import payloads
from v2v.wire import roadside

_UNSIGNED = "none"
_NOTICE_GAP_NS = 20 * MS  # Full frames this far apart take a tenth of a 6 Mb/s channel.


@dataclass(frozen=True)
class Kit:
    """All that one vehicle is given. It holds no other vehicle's keys, and no CA's."""

    fleet: Fleet
    member: Member
    trust: Mapping[str, Files]  # By scheme.
    credentials: Files | None
    # Those that a roadside unit broadcasts or, in a fleet without one, that a listener is handed.
    revocations: Sequence[Revocation] = ()
    # By scheme: the group keys that a listener needs, besides any among its `credentials`.
    listening: Mapping[str, Files] = field(default_factory=dict)
    announcements: Sequence[Announcement] = ()  # Those that it is handed.
    once: Once = unshared


def list_name(revocation: Revocation) -> str:
    """The file, among a scheme's roots, of a list that a fleet brings into force during its run."""
    return f"planned-{sha256(json.dumps(sorted(revocation.names)).encode()).hexdigest()[:16]}.crl"


def equip(
    plan: Plan,
    member: Member,
    authorities: Mapping[str, Authority],
    now_ns: int,
    credentials: Files | None = None,
    listening: Mapping[str, Files] | None = None,
    announcements: Sequence[Announcement] = (),
) -> Kit:
    """A vehicle is enrolled now, unless it brings its `credentials` and `listening` keys."""
    trust = {name: authority.trust for name, authority in authorities.items()}
    if member.transmits and credentials is None:
        secrets, enrolment = authorities[member.scheme].secrets, enrolment_for(plan.fleet, member)
        scheme = registry.scheme(member.scheme)
        if member.key:
            assert isinstance(scheme, SignedScheme)
            own = pem.read_secret_key(member.key)
            credentials = enrol(scheme.algorithm, secrets, now_ns, enrolment, own)
        else:
            credentials = scheme.enrol(secrets, now_ns, enrolment)
        for role in member.services:
            credentials = {**credentials, **role.enrol(authorities, now_ns)}
    if listening is None:
        terms = listener_enrolment(member.name)
        listening = {
            name: registry.scheme(name).enrol(authorities[name].secrets, now_ns, terms)
            for name in listens_with_keys(member, authorities)
        }
    told = member.is_rsu if plan.has_rsu else member.listens
    revocations, handed = plan.revocations if told else (), groups.for_member(announcements, member)
    return Kit(plan.fleet, member, trust, credentials, revocations, listening, handed)


def listens_with_keys(member: Member, schemes: Iterable[str]) -> list[str]:
    """The schemes under which it needs a device only to listen."""
    own = member.scheme if member.transmits else None
    return [
        name for name in schemes if member.verifies and name != own and registry.group_scheme(name)
    ]


def listener_enrolment(name: str) -> Enrolment:
    return Enrolment(name, psids=())


def enrolment_for(fleet: Fleet, member: Member) -> Enrolment:
    security, us = fleet.security, fleet.stack == US.name
    psids: Sequence[int] = STACKS[fleet.stack].vehicle_psids
    if member.broadcasts is not None:
        psids = sorted({roadside.KINDS[fleet.stack][one.kind].psid for one in member.broadcasts})
        if registry.group_scheme(
            member.scheme
        ):  # Or one with no messages would pass for a listener.
            psids = [*psids, CRL_PSID]
    usual = "implicit" if us and member.scheme == "ecdsa-p256" else "explicit"
    assert fleet.origin
    terms = Enrolment(
        name=member.name,
        psids=psids,
        # No more of a batch is made than the run can reach: a post-quantum key takes milliseconds.
        pseudonyms=min(pseudonyms_reached(fleet, member), security.pseudonyms.batch),
        implicit=(security.certificates or usual) == "implicit",
        revocable=us,
        region=(*fleet.origin, security.region_radius_m) if security.region_radius_m else None,
        drivers=_registered(member),
    )
    terms = member.assault.enrolment(terms) if member.assault else terms
    # An implicit certificate gives its holder a new key, so it cannot certify one that exists.
    return terms._replace(implicit=False) if member.key else terms


def _registered(member: Member) -> list[str]:
    return list(dict.fromkeys(one.name for one in member.shifts if one.unlocks))


def build_context(
    kit: Kit, scheme: str, start_ns: int, random: Random, counters: dict[str, int]
) -> Context:
    fleet, member, security = kit.fleet, kit.member, kit.fleet.security
    stack, own = STACKS[fleet.stack], kit.credentials if scheme == member.scheme else None
    interval_s, drivers = security.certificate_interval_s, _registered(member)
    shifts = [drivers.index(one.name) if one.unlocks else None for one in member.shifts]
    return Context(
        trust=kit.trust.get(scheme, {}),
        credentials=kit.listening.get(scheme, own),
        max_pdu_bytes=max_pdu_bytes(fleet, member),
        random=random,
        counters=counters,
        freshness_ns=round(security.freshness_s * SECOND),
        certificate_interval_ns=None if interval_s is None else round(interval_s * SECOND),
        issuer_interval_ns=round(security.issuer_interval_s * SECOND),
        psids=frozenset(stack.kinds),
        chains=stack is US,
        requests=security.certificate_requests,
        lists=_lists(kit, scheme, start_ns) if member.verifies else (),
        split=member.split,
        recognise=stack.recognise,
        start_ns=start_ns,
        shifts=shifts or (0,),
        notices=_handed(kit, scheme, start_ns),
        once=kit.once,
        reassembly_ns=payloads.REASSEMBLY_NS if fleet.link.feeds_flowgraph else TIMEOUT_NS,
    )


def build_station(
    kit: Kit, start_ns: int, stopwatch: Stopwatch, processor: Processor | None = None
) -> Station:
    fleet, member = kit.fleet, kit.member
    stack = stack_of(fleet) if kit.once is unshared else _reading_once(fleet.stack)
    random = Random(f"{fleet.seed} {member.name}")
    counters: dict[str, int] = Counter()

    def session(scheme: str) -> Session:
        context = build_context(kit, scheme, start_ns, random, counters)
        return registry.scheme(scheme).session(context)

    sessions: dict[str, Session] = {}
    transmitter = listener = None
    if member.verifies:
        schemes = [*(name for name in kit.trust if name != _UNSIGNED), _UNSIGNED]
        sessions = {name: session(name) for name in schemes}
        chosen = registry.policy(member.policy) if member.listens else VerifyAll
        policy = chosen(_terms(fleet, member))
        listener = Listener(list(sessions.values()), policy, member.path, start_ns)
    if member.transmits:
        source = build_source(kit, start_ns, random)
        sending = sessions.get(member.scheme) or session(member.scheme)
        transmitter = Transmitter(source, sending, fleet.link.padding_bytes, stack)
    processor = processor or Processor(stopwatch, member.prices_ns, live=fleet.link.live)
    services = _services(kit, start_ns, counters, transmitter.addresses) if transmitter else []
    kind = Station if member.listens or not listener else Unlogged
    return kind(member.name, processor, counters, transmitter, listener, stack, services)


def stack_of(fleet: Fleet) -> Stack:
    return payloads.stack(fleet.stack) if fleet.link.carries_payloads else STACKS[fleet.stack]


@functools.cache
def _reading_once(name: str) -> Stack:
    """In a simulation a frame's hearers take it one after another, and can share its reading."""
    stack, latest = STACKS[name], functools.lru_cache(1)
    views = {psid: latest(view) for psid, view in stack.views.items()}
    return replace(stack, read=latest(stack.read), views=views)


def _services(
    kit: Kit, start_ns: int, counters: dict[str, int], addresses: Sequence[bytes]
) -> list[Service]:
    fleet, member = kit.fleet, kit.member
    return [
        role.open(
            Post(
                name=member.name,
                path=member.path,
                credentials=kit.credentials or {},
                start_ns=start_ns,
                span_s=(member.enters_s, min(fleet.duration_s, member.leaves_s)),
                max_payload_bytes=max_service_bytes(fleet),
                random=Random(f"{fleet.seed} {member.name} service {index}"),
                counters=counters,
                addresses=addresses,
                once=kit.once,
            )
        )
        for index, role in enumerate(member.services)
    ]


def _terms(fleet: Fleet, member: Member) -> Terms:
    """In virtual time a seed fixes a policy's draws. No attacker here is shown them."""
    random = SystemRandom() if fleet.link.live else Random(f"{fleet.seed} {member.name} policy")
    budget = fleet.security.budget
    return Terms(member.thresholds, budget.per_s, budget.burst, random)


def _lists(kit: Kit, scheme: str, start_ns: int) -> list[tuple[int, bytes]]:
    return [
        (start_ns + round(one.at_s * SECOND), kit.trust[scheme][list_name(one)])
        for one in kit.revocations
        if one.scheme == scheme
    ]


class _Dated(NamedTuple):
    is_update: bool
    at_ns: int
    told_ns: int
    parts: Sequence[bytes]
    cycle_ns: int  # How long a roadside unit takes over them all.


def _dated(kit: Kit, name: str, start_ns: int) -> Iterator[_Dated]:
    """An update is announced two cycles early, so that listeners have the table when it starts."""
    own = [one for one in kit.announcements if one.scheme == name]
    first_s = min((one.at_s for one in own if one.is_update), default=0)
    for one in own:
        scheme, trust = registry.updating_scheme(name), kit.trust[name]
        assert scheme
        at_ns, first_ns = (start_ns + round(s * SECOND) for s in (one.at_s, first_s))
        parts = scheme.date(trust, trust[one.file], at_ns, first_ns)
        cycle_ns = max(SECOND, len(parts) * _NOTICE_GAP_NS)
        told_ns = max(start_ns, at_ns - 2 * cycle_ns * one.is_update)
        yield _Dated(one.is_update, at_ns, told_ns, parts, cycle_ns)


def _handed(kit: Kit, scheme: str, start_ns: int) -> list[tuple[int, Sequence[bytes]]]:
    late_ns = 0 if kit.member.listens else round(kit.fleet.security.lockout_s * SECOND)
    return [
        (one.told_ns + (0 if one.is_update else late_ns), one.parts)
        for one in _dated(kit, scheme, start_ns)
    ]


def _relayed(kit: Kit, start_ns: int) -> Iterator[Notice]:
    """Each is repeated until the next of its kind takes effect."""
    scheme = kit.member.scheme
    dated = list(_dated(kit, scheme, start_ns)) if groups.relays(kit.member) else []
    for one in dated:
        later = (o.at_ns for o in dated if o.is_update == one.is_update and o.at_ns > one.at_ns)
        until_ns = min(later, default=NEVER)
        for index, part in enumerate(one.parts):
            from_ns = one.told_ns + index * _NOTICE_GAP_NS
            yield Notice(from_ns, until_ns, scheme, (), part, one.cycle_ns)


def build_source(kit: Kit, start_ns: int, random: Random) -> Source:
    fleet, member = kit.fleet, kit.member
    end_ns = start_ns + round(min(fleet.duration_s, member.leaves_s) * SECOND)
    if member.broadcasts is None:
        pseudonyms = fleet.security.pseudonyms
        shifts_s = [one.at_s for one in member.shifts[1:]]
        rule = PseudonymRule(pseudonyms.interval_s, pseudonyms.distance_m, shifts_s)
        beacon = Beacon if fleet.stack == US.name else CamBeacon
        end_ns = end_ns if member.beacons else start_ns
        return beacon(member.path, start_ns, end_ns, random, rule, member.enters_s)

    notices = list(_relayed(kit, start_ns))
    for scheme in dict.fromkeys(one.scheme for one in kit.revocations):
        lists = _lists(kit, scheme, start_ns)
        # Each list names all that the one before it did, and replaces it.
        for (from_ns, signed), (until_ns, _) in zip(lists, [*lists[1:], (NEVER, b"")], strict=True):
            pdus = registry.scheme(scheme).carry(signed, max_pdu_bytes(fleet, member))
            notices.append(Notice(from_ns, until_ns, scheme, pdus))
    place, span_ns = member.path.at(0), (start_ns, end_ns)
    return Rsu(fleet.stack, member.broadcasts, notices, place, span_ns, random, member.address)

"""From a resolved fleet to stations: the only place that wires the parts together."""

import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from random import Random, SystemRandom

from v2v import registry
from v2v.awareness import CamBeacon
from v2v.beacon import Beacon, PseudonymRule
from v2v.exchanges import Post
from v2v.fleet.plan import (
    Member,
    max_pdu_bytes,
    max_service_bytes,
)
from v2v.fleet.schema import Fleet
from v2v.fragment import TIMEOUT_NS
from v2v.model import (
    SECOND,
    Context,
    Session,
    Source,
    unshared,
)
from v2v.policy.baseline import Terms, VerifyAll
from v2v.processor import Processor, Stopwatch
from v2v.rsu import Rsu
from v2v.scenario import notices
from v2v.scenario.kits import (
    Kit,
    enrolment_for,
    equip,
    listener_enrolment,
    listens_with_keys,
    registered,
)
from v2v.scenario.notices import list_name
from v2v.stacks import STACKS, US, Stack
from v2v.station import Listener, Station
from v2v.station.services import Service
from v2v.station.unlogged import Unlogged
from v2v.transmitter import Transmitter
from v2v.v2verifier import payloads

__all__ = [
    "Kit",
    "build_context",
    "build_source",
    "build_station",
    "enrolment_for",
    "equip",
    "list_name",
    "listener_enrolment",
    "listens_with_keys",
    "stack_of",
]

_UNSIGNED = "none"


def build_context(
    kit: Kit, scheme: str, start_ns: int, random: Random, counters: dict[str, int]
) -> Context:
    fleet, member, security = kit.fleet, kit.member, kit.fleet.security
    stack, own = STACKS[fleet.stack], kit.credentials if scheme == member.scheme else None
    interval_s, drivers = security.certificate_interval_s, registered(member)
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
        lists=notices.lists(kit, scheme, start_ns) if member.verifies else (),
        split=member.split,
        recognise=stack.recognise,
        start_ns=start_ns,
        shifts=shifts or (0,),
        notices=notices.handed(kit, scheme, start_ns),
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

    broadcast = notices.for_roadside(kit, start_ns)
    place, span_ns = member.path.at(0), (start_ns, end_ns)
    return Rsu(fleet.stack, member.broadcasts, broadcast, place, span_ns, random, member.address)

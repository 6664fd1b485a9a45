"""From a resolved fleet to stations: the only place that wires the parts together."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

from v2v import registry
from v2v.beacon import Beacon
from v2v.fleet.resolve import Member, Plan
from v2v.fleet.schema import Fleet
from v2v.model import SECOND, Authority, Context, Files, Session
from v2v.policy.threats import Thresholds
from v2v.processor import Processor, Stopwatch
from v2v.station import Listener, Station, Transmitter

_UNSIGNED = "none"


@dataclass(frozen=True)
class Kit:
    """All that one vehicle is given. It holds no other vehicle's keys, and no CA's."""

    fleet: Fleet
    member: Member
    trust: Mapping[str, Files]  # By scheme.
    credentials: Files | None


def equip(
    plan: Plan,
    member: Member,
    authorities: Mapping[str, Authority],
    now_ns: int,
    credentials: Files | None = None,
) -> Kit:
    """A vehicle that transmits is enrolled now, unless it brings its `credentials`."""
    trust = {name: authority.trust for name, authority in authorities.items()}
    if member.transmits and credentials is None:
        secrets = authorities[member.scheme].secrets
        credentials = registry.scheme(member.scheme).enrol(secrets, now_ns)
    return Kit(plan.fleet, member, trust, credentials)


def build_station(kit: Kit, start_ns: int, stopwatch: Stopwatch) -> Station:
    fleet, member, security = kit.fleet, kit.member, kit.fleet.security
    random = Random(f"{fleet.seed} {member.name}")
    counters: dict[str, int] = Counter()
    interval_s = security.certificate_interval_s

    def session(scheme: str) -> Session:
        context = Context(
            trust=kit.trust.get(scheme, {}),
            credentials=kit.credentials if scheme == member.scheme else None,
            max_pdu_bytes=fleet.link.mtu - fleet.link.framing_bytes,
            random=random,
            counters=counters,
            freshness_ns=round(security.freshness_s * SECOND),
            certificate_interval_ns=None if interval_s is None else round(interval_s * SECOND),
            issuer_interval_ns=round(security.issuer_interval_s * SECOND),
        )
        return registry.scheme(scheme).session(context)

    sessions: dict[str, Session] = {}
    transmitter = listener = None
    if member.listens:
        schemes = [*(name for name in kit.trust if name != _UNSIGNED), _UNSIGNED]
        sessions = {name: session(name) for name in schemes}
        policy = registry.policy(member.policy)(Thresholds())
        listener = Listener(list(sessions.values()), policy, member.path, start_ns)
    if member.transmits:
        beacon = Beacon(member.path, start_ns, start_ns + round(fleet.duration_s * SECOND), random)
        sending = sessions.get(member.scheme) or session(member.scheme)
        transmitter = Transmitter(beacon, sending, fleet.link.padding_bytes)
    processor = Processor(stopwatch, member.prices_ns, live=fleet.link.live)
    return Station(member.name, processor, counters, transmitter, listener)

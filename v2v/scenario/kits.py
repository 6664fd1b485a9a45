"""What each vehicle is given: its roots, and the credentials for which it is enrolled."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from v2v import registry
from v2v.fleet import groups
from v2v.fleet.groups import Announcement
from v2v.fleet.plan import (
    Member,
    Plan,
    Revocation,
    pseudonyms_reached,
)
from v2v.fleet.schema import Fleet
from v2v.model import (
    CRL_PSID,
    Authority,
    Enrolment,
    Files,
    Once,
    unshared,
)
from v2v.pki import pem
from v2v.pki.authority import enrol
from v2v.schemes.signed import SignedScheme
from v2v.stacks import STACKS, US
from v2v.wire import roadside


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
        drivers=registered(member),
    )
    terms = member.assault.enrolment(terms) if member.assault else terms
    # An implicit certificate gives its holder a new key, so it cannot certify one that exists.
    return terms._replace(implicit=False) if member.key else terms


def registered(member: Member) -> list[str]:
    return list(dict.fromkeys(one.name for one in member.shifts if one.unlocks))

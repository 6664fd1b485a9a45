"""A fleet with every default filled in, as the list of its vehicles."""

import functools
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from v2v import model, registry
from v2v.exchanges import Role
from v2v.fleet.attack import Attack
from v2v.fleet.schema import Driver, Fleet
from v2v.policy.threats import Thresholds
from v2v.rsu import Broadcast
from v2v.stacks import STACKS
from v2v.wire import frame, service


class Revocation(NamedTuple):
    at_s: float
    scheme: str
    names: Sequence[str]  # All of that scheme who are revoked by then.


@dataclass(frozen=True)
class Assault:
    """An attack with every default filled in, and what the attacker knows of the fleet."""

    attack: Attack
    target: model.Path  # The local vehicle that its claims are about.
    thresholds: Thresholds  # That vehicle's.
    victims: Sequence[model.Path]  # Those whom it answers. Without any, it answers all.
    identities: int  # How many certificates or pseudonyms it uses at once.
    air_share: float = 0.0  # Of a radio channel, for a flood.

    @property
    def runs_apart(self) -> bool:
        """Whether it has a process to itself on a live link."""
        return self.attack.kind == "flood" or self.attack.overhears

    def enrolment(self, usual: model.Enrolment) -> model.Enrolment:
        implicit = usual.implicit if self.attack.implicit is None else self.attack.implicit
        return usual._replace(pseudonyms=max(usual.pseudonyms, self.identities), implicit=implicit)


@dataclass(frozen=True)
class Member:
    """One vehicle, or one roadside unit."""

    name: str
    group: str  # Its name in the fleet, which the vehicles of a `count` share.
    listens: bool
    transmits: bool
    scheme: str
    policy: str
    cpu: str
    prices_ns: Mapping[str, int]
    path: model.Path
    broadcasts: Sequence[Broadcast] | None = None  # None unless it is a roadside unit.
    revoked_at_s: float | None = None
    split: str = "naive"
    drivers: Sequence[Driver] = ()
    assault: Assault | None = None
    thresholds: Thresholds = field(default_factory=Thresholds)
    # When it is on the road. Its path goes on before and after.
    enters_s: float = 0.0
    leaves_s: float = inf
    services: Sequence[Role] = ()
    beacons: bool = True  # Without them, a vehicle transmits only for its services.
    address: bytes | None = None  # A MAC address that others know before it has sent anything.
    key: Path | None = None  # A PEM file with its own signing key.

    @property
    def shifts(self) -> Sequence[Driver]:
        """Its `drivers`, if its scheme knows of any."""
        return self.drivers if self.transmits and registry.group_scheme(self.scheme) else ()

    @property
    def revoked_drivers(self) -> dict[str, float]:
        times = [
            (one.revoked_at_s, one.name) for one in self.shifts if one.revoked_at_s is not None
        ]
        return {name: at_s for at_s, name in sorted(times, reverse=True)}

    @property
    def lies(self) -> bool:
        """Such an attacker is an ordinary vehicle, whose true beacons count among the honest."""
        return bool(self.assault and self.assault.attack.lie_size)

    @property
    def overhears(self) -> bool:
        """An attacker that listens is no local vehicle, and what it hears is not logged."""
        return bool(self.assault and self.assault.attack.overhears)

    @property
    def hears(self) -> bool:
        """Whether it takes every frame. Any other station takes only those addressed to it."""
        return self.listens or self.overhears or any(role.hears for role in self.services)

    @property
    def verifies(self) -> bool:
        """Whether it checks the messages that it hears. Only a local vehicle logs them."""
        return self.listens or any(role.verifies for role in self.services)

    @property
    def is_rsu(self) -> bool:
        return self.broadcasts is not None

    def presence_ns(self, start_ns: int) -> tuple[int, int]:
        """One that is on the road at the start also hears what other hosts sent before it."""
        from_ns = start_ns + round(self.enters_s * model.SECOND) if self.enters_s > 0 else 0
        return from_ns, start_ns + round(min(self.leaves_s * model.SECOND, model.NEVER))


@dataclass(frozen=True)
class Plan:
    name: str
    fleet: Fleet
    members: Sequence[Member]
    notes: Sequence[str]

    @property
    def listeners(self) -> list[Member]:
        return [member for member in self.members if member.listens]

    @property
    def senders(self) -> list[Member]:
        return [member for member in self.members if member.transmits]

    @property
    def schemes(self) -> list[str]:
        schemes = [member.scheme for member in self.senders]
        if self.fleet.group_leader and self.has_rsu:
            schemes.append(root_scheme(self.members))
        return list(dict.fromkeys(schemes))

    @functools.cached_property
    def revocations(self) -> list[Revocation]:
        revoked = [
            (m.revoked_at_s, m.scheme, m.name) for m in self.senders if m.revoked_at_s is not None
        ]
        return [
            Revocation(at_s, scheme, [n for s, of, n in revoked if of == scheme and s <= at_s])
            for at_s, scheme in sorted({one[:2] for one in revoked if lists_revoke(one[1])})
        ]

    @functools.cached_property
    def has_rsu(self) -> bool:
        return any(member.is_rsu for member in self.members)

    def resolved(self) -> dict[str, Any]:
        """The fleet as a file that has no need of defaults."""
        return self.fleet.model_dump(mode="json", exclude_none=True)


@functools.cache
def lists_revoke(name: str) -> bool:
    """Whether the scheme revokes vehicles by a list, which only asking it for one shows."""
    if registry.updating_scheme(name):
        return False
    scheme, now_ns = registry.scheme(name), time.time_ns()
    return scheme.revoke(scheme.found(now_ns).secrets, [name], now_ns) is not None


def pseudonyms_reached(fleet: Fleet, member: Member) -> int:
    """The most that it can use in the run. A new driver takes a new one."""
    if member.is_rsu:
        return 1
    return int(fleet.duration_s // fleet.security.pseudonyms.interval_s) + max(
        1, len(member.shifts)
    )


def root_scheme(members: Sequence[Member]) -> str:
    """The scheme from whose CA's secret the group-leader protocol's CA is derived."""
    return next((m.scheme for m in members if m.is_rsu and m.scheme != "none"), "ecdsa-p256")


def max_service_bytes(fleet: Fleet) -> int:
    padding_bytes = fleet.link.framing_bytes - frame.FRAMING_BYTES
    return fleet.link.mtu - service.FRAMING_BYTES - padding_bytes


def max_pdu_bytes(fleet: Fleet, member: Member) -> int:
    extra_bytes = STACKS[fleet.stack].extra_framing_bytes[member.is_rsu]
    return fleet.link.mtu - fleet.link.framing_bytes - extra_bytes

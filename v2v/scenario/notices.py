"""Revocation lists and key updates: when a station is handed each, or broadcasts it."""

import json
from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import pairwise
from typing import NamedTuple

from v2v import registry
from v2v.fleet import groups
from v2v.fleet.plan import (
    Revocation,
    max_pdu_bytes,
)
from v2v.model import (
    MS,
    NEVER,
    SECOND,
)
from v2v.rsu import Notice
from v2v.scenario.kits import Kit

_NOTICE_GAP_NS = 20 * MS  # Full frames this far apart take a tenth of a 6 Mb/s channel.


def list_name(revocation: Revocation) -> str:
    """The file, among a scheme's roots, of a list that a fleet brings into force during its run."""
    return f"planned-{sha256(json.dumps(sorted(revocation.names)).encode()).hexdigest()[:16]}.crl"


def lists(kit: Kit, scheme: str, start_ns: int) -> list[tuple[int, bytes]]:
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


def handed(kit: Kit, scheme: str, start_ns: int) -> list[tuple[int, Sequence[bytes]]]:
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


def for_roadside(kit: Kit, start_ns: int) -> list[Notice]:
    notices = list(_relayed(kit, start_ns))
    for scheme in dict.fromkeys(one.scheme for one in kit.revocations):
        signed_lists = lists(kit, scheme, start_ns)
        # Each list names all that the one before it did, and replaces it.
        for (from_ns, signed), (until_ns, _) in pairwise([*signed_lists, (NEVER, b"")]):
            pdus = registry.scheme(scheme).carry(signed, max_pdu_bytes(kit.fleet, kit.member))
            notices.append(Notice(from_ns, until_ns, scheme, pdus))
    return notices

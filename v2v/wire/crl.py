"""IEEE 1609.2's `CrlContents` (7.3), in the one form that we issue: a full list of seeds."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

from v2v.wire.ieee1609dot2 import CRL_SERIES, sequence_of

# Version, series, CRACA, issue date, next date, no priority, fullLinkedCrl with individual entries,
# iRev, its index within that period, one JMaxGroup and its jmax, one LAGroup and its authorities,
# one IMaxGroup and its iMax. Each SEQUENCE is extensible, so starts with a zero preamble.
_HEAD = struct.Struct(">BH8sII3sHB3sB3s2s2s3sH")
_FULL_LINKED, _ONE_GROUP = b"\x00\x82\x40", b"\x01\x01\x00"
_ENTRY = struct.Struct(">x16s16s")
_WEEK_S = 7 * 86_400


class Crl(NamedTuple):
    craca_id: bytes
    issued_s: int  # Time32.
    periods: range
    j_max: int
    authorities: tuple[bytes, bytes]
    seeds: Sequence[tuple[bytes, bytes]]  # For the first of the periods.

    def __bytes__(self) -> bytes:
        issued = CRL_SERIES, self.craca_id, self.issued_s, self.issued_s + _WEEK_S
        groups = _ONE_GROUP, self.j_max, _ONE_GROUP, *self.authorities, _ONE_GROUP, self.periods[-1]
        head = _HEAD.pack(1, *issued, _FULL_LINKED, self.periods[0], 0, *groups)
        return head + sequence_of([_ENTRY.pack(*pair) for pair in self.seeds])


def read(contents: bytes) -> Crl:
    """Raises ValueError for any other form."""
    if len(contents) < _HEAD.size + 2:
        raise ValueError("not a revocation list")
    _, _, craca_id, issued_s, _, _, first, _, _, j_max, _, *authorities, _, last = (
        _HEAD.unpack_from(contents)
    )
    entries = contents[_HEAD.size + 1 + contents[_HEAD.size] :]
    count = len(entries) // _ENTRY.size
    seeds = list(_ENTRY.iter_unpack(entries[: count * _ENTRY.size]))
    crl = Crl(craca_id, issued_s, range(first, last + 1), j_max, tuple(authorities), seeds)
    if not crl.periods or issued_s + _WEEK_S >= 2**32 or bytes(crl) != contents:
        raise ValueError("not a full list of linkage seeds in one group")
    return crl


def size_bytes(vehicles: int) -> int:
    return _HEAD.size + len(sequence_of([bytes(_ENTRY.size)] * vehicles))

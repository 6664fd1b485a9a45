"""Frames as GNU Radio PDUs."""

import functools
from typing import Any

import pmt

IN, OUT = pmt.intern("in"), pmt.intern("out")
PACKET_LEN = pmt.intern("packet_len")
_symbol = functools.cache(pmt.intern)


def make(frame: bytes, **numbers: float | None) -> Any:
    metadata = pmt.make_dict()
    for key, number in numbers.items():
        if number is None:
            continue
        value = pmt.from_long(number) if isinstance(number, int) else pmt.from_double(number)
        metadata = pmt.dict_add(metadata, _symbol(key), value)
    return pmt.cons(metadata, pmt.init_u8vector(len(frame), list(frame)))


def frame_in(message: Any) -> bytes | None:
    """None if the message is not a PDU of bytes."""
    if not (pmt.is_pair(message) and pmt.is_u8vector(octets := pmt.cdr(message))):
        return None
    return bytes(pmt.u8vector_elements(octets))


def number_in(pdu: Any, key: str) -> float | None:
    value = pmt.dict_ref(pmt.car(pdu), _symbol(key), pmt.PMT_NIL)
    if pmt.is_real(value):
        return float(pmt.to_double(value))
    return int(pmt.to_uint64(value)) if pmt.is_uint64(value) else None

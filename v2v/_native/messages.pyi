"""Whole J2735 and ETSI messages, as the dicts that docs/messages.md describes.

The readers raise `WireError`. The writers raise `ValueError`, naming the member at fault.
"""

from typing import Any

def read_j2735(message_frame: bytes) -> dict[str, Any]:
    """The message's members in `v2v decode --json`, and how many `octets` it took."""

def read_its(pdu: bytes) -> dict[str, Any]:
    """The same for an ETSI facilities PDU."""

def write_j2735(message_id: int, value: dict[str, Any]) -> bytes:
    """The `MessageFrame` of a BSM, SPaT, MAP, RSA or TIM."""

def write_its(value: dict[str, Any]) -> bytes:
    """The CAM, DENM, SPATEM, MAPEM or IVIM that `value["header"]` names."""

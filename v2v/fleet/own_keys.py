"""Vehicles that bring their own signing keys."""

from collections.abc import Iterator
from pathlib import Path

from v2v.fleet.document import Document
from v2v.fleet.plan import Plan, pseudonyms_reached
from v2v.fleet.schema import Fleet, Vehicle
from v2v.pki import pem
from v2v.v2verifier.words import listed


def usable(fleet: Fleet, vehicle: Vehicle, index: int, document: Document) -> Path | None:
    """Its key, unless it signs in some other way."""
    if not vehicle.key:
        return None
    if not vehicle.transmit:
        problem = "this vehicle signs nothing. Remove it, or add `transmit: true`."
        raise document.error(("vehicles", index, "key"), problem)
    if (vehicle.scheme or fleet.security.scheme) not in pem.SCHEMES:
        return None
    pem.read_secret_key(Path(vehicle.key))
    return Path(vehicle.key)


def notes(plan: Plan) -> Iterator[str]:
    keyed = [member for member in plan.members if member.key]
    if used := {member.group: member.key for member in keyed if member.key}:
        whose = listed([f"{name} with {Path(*key.parts[-3:])}" for name, key in used.items()])
        yield f"Signing with their own keys, under explicit certificates from v2v's CA: {whose}."
    if any(pseudonyms_reached(plan.fleet, member) > 1 for member in keyed):
        yield "All the pseudonyms of a vehicle with a `key` hold that key, which links them."
    if idle := [str(one.name) for one in plan.fleet.vehicles if one.key and one.name not in used]:
        yield (
            f"Only {' and '.join(pem.SCHEMES)} sign with P-256, so fresh keys replace the PEM "
            f"keys of {listed(idle)}."
        )

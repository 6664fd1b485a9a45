"""Schemes and policies by name. Ours register through entry points, as anyone's do."""

import functools
from collections.abc import Callable
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from v2v.model import Policy, Scheme


@functools.cache
def _entries(group: str) -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=group)}


def scheme_names() -> list[str]:
    return sorted(_entries("v2v.schemes"), key=scheme_order)


def policy_names() -> list[str]:
    return sorted(_entries("v2v.policies"))


def scheme(name: str) -> Scheme:
    found: Scheme = _entries("v2v.schemes")[name].load()
    return found


def policy(name: str) -> Callable[[Any], Policy]:
    """A policy's class, which is called with the threat thresholds."""
    found: Callable[[Any], Policy] = _entries("v2v.policies")[name].load()
    return found


def scheme_order(name: str) -> tuple[bool, str, int, str]:
    """The baseline, then by family and strength: falcon-512 before falcon-1024."""
    name, _, kind = name.partition(" ")
    return name != "none", name.rstrip("0123456789"), len(name), f"{name} {kind}"

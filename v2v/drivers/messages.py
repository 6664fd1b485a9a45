"""What the supervisor of a live run and its processes say to each other.

The supervisor sends a job, and the process answers `Ready`. Then vehicles get `Go`, and the radio
the clock and its listeners. From there on the process sends a `Batch` ten times a second, and
takes `Order`s, a `Record` or a new `Clock`. The last batch is marked final.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any

from v2v.clock import Reading, compare
from v2v.events import Received, Report, Sent
from v2v.model import MS, Motion
from v2v.udp import Address

BATCH_NS = 100 * MS


def _wall_ahead_ns() -> int:
    readings = (compare(time.time_ns) for _ in range(3))
    return min(readings, key=lambda reading: reading.uncertainty_ns).offset_ns


@dataclass(frozen=True)
class Clock:
    """Unix time that never steps, and reads the same in every process that is given it."""

    offset_ns: int = field(default_factory=_wall_ahead_ns)

    def now_ns(self) -> int:
        return time.monotonic_ns() + self.offset_ns


@dataclass(frozen=True)
class Ready:
    address: Address | None
    facts: Mapping[str, Any] = field(default_factory=dict)  # For the manifest.
    gps: Reading | None = None


@dataclass(frozen=True)
class Knock:
    """A local vehicle that waits to start has a datagram."""


@dataclass(frozen=True)
class Go:
    clock: Clock
    start_ns: int
    destinations: Sequence[Address]
    fixes: Mapping[str, Sequence[Motion]] = field(default_factory=dict)  # From gpsd. More follow.


@dataclass(frozen=True)
class Record:
    meta_path: Path


class Order(Enum):
    STOP_SENDING = auto()
    FINISH = auto()


@dataclass
class Batch:
    sent: list[Sent] = field(default_factory=list)
    received: list[Received] = field(default_factory=list)
    reports: list[Report] = field(default_factory=list)
    heard: list[tuple[bytes, int]] = field(default_factory=list)
    counters: Mapping[str, int] = field(default_factory=dict)
    # Everything sent, and heard, before these times has been reported.
    sent_until_ns: int = 0
    heard_until_ns: int = 0
    gps: Reading | None = None
    final: bool = False

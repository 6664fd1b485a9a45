"""What carries frames and keeps the time in a simulation."""

import heapq
import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Protocol

from v2v._native.channel import Addresses, Contended
from v2v.drivers.contended import Role, open_contended
from v2v.fleet.contention import J2945, FrameBytes
from v2v.fleet.plan import Plan
from v2v.log.ledger import airtime_ns
from v2v.model import NEVER
from v2v.wire.frame import FCS_BYTES

Hearers = Sequence[tuple[int, float | None]]
"""The stations that took a frame whole, each with its signal-to-noise-and-interference in dB."""

Happening = tuple[int, int, bytes | None, Hearers]
"""A time and a station. Without a frame its alarm has rung. With one it has finished sending it."""


class Medium(Protocol):
    """Stations are numbered as the plan's members. One more number is the driver's own alarm."""

    def place(
        self, station: int, east_m: float, north_m: float, east_mps: float, north_mps: float
    ) -> None:
        """Where it is now, from the fleet's origin. The first call puts it on the air."""

    def leave(self, station: int) -> None: ...

    def send(self, station: int, frames: Sequence[bytes]) -> None:
        """Queue frames now. Their MAC headers give the priority and any single addressee."""

    def wake(self, station: int, at_ns: int) -> None:
        """Set its one alarm, in place of any other. `NEVER` clears it."""

    def step(self) -> Happening | None:
        """Run to the next alarm, or the end of a frame that someone takes. None at the end.

        At one instant frames end first, and then alarms ring in the order of their stations.
        """

    def busy_ns(self, station: int) -> int | None:
        """For how long so far it has sensed or sent a signal. None where nobody senses."""

    def interval_ns(self, station: int) -> int | None:
        """The beacon interval that congestion control asks of it, if that is on."""

    def counters(self, station: int) -> Mapping[str, int]: ...


class Ideal:
    """Every frame arrives after its airtime. A sender's frames queue only behind its own."""

    def __init__(self, plan: Plan, start_ns: int) -> None:
        members = plan.members
        self._rate_mbps, self._now_ns = plan.fleet.link.rate_mbps, start_ns
        self._hears = [member.hears for member in members]
        self._ears = [member.overhears for member in members]
        # A flood has as many radios as it needs.
        self._floods = [bool(m.assault and m.assault.attack.rate_hz) for m in members]
        self._hearers: dict[int, None] = {}
        self._present: set[int] = set()
        self._addresses = Addresses(len(members))
        _assign_addresses(plan, self._addresses)
        self._agenda: list[tuple[int, int, int, bytes | None]] = []
        self._order = itertools.count(-(2**62))  # Of frames, which come before any alarm.
        self._alarms_ns = [NEVER] * (len(members) + 1)
        self._sending_until_ns = [0] * len(members)

    def place(
        self, station: int, east_m: float, north_m: float, east_mps: float, north_mps: float
    ) -> None:
        self._present.add(station)
        if self._hears[station]:
            self._hearers[station] = None

    def leave(self, station: int) -> None:
        self._present.discard(station)
        self._hearers.pop(station, None)

    def send(self, station: int, frames: Sequence[bytes]) -> None:
        end_ns = max(self._now_ns, 0 if self._floods[station] else self._sending_until_ns[station])
        for frame in frames:
            self._addresses.learn(station, frame)
            end_ns += airtime_ns(len(frame) + FCS_BYTES, self._rate_mbps)
            heapq.heappush(self._agenda, (end_ns, next(self._order), station, frame))
        self._sending_until_ns[station] = end_ns

    def wake(self, station: int, at_ns: int) -> None:
        if at_ns != self._alarms_ns[station]:
            self._alarms_ns[station] = at_ns
            if at_ns != NEVER:
                heapq.heappush(self._agenda, (at_ns, station, station, None))

    def step(self) -> Happening | None:
        while self._agenda:
            at_ns, _, station, frame = heapq.heappop(self._agenda)
            if frame is None and at_ns != self._alarms_ns[station]:
                continue
            self._now_ns = now_ns = max(at_ns, self._now_ns)
            if frame is None:
                self._alarms_ns[station] = NEVER
                return now_ns, station, None, ()
            return now_ns, station, frame, self._audience(station, frame)
        return None

    def _audience(self, sender: int, frame: bytes) -> Hearers:
        ears, addressee = self._ears, self._addresses.addressee(frame)
        if addressee is None:
            return [(one, None) for one in self._hearers if one != sender or ears[one]]
        addressed = ({addressee} & self._present) - {sender}
        return [(one, None) for one in sorted(addressed.union(o for o in self._hearers if ears[o]))]

    def busy_ns(self, station: int) -> None:
        return None

    def interval_ns(self, station: int) -> None:
        return None

    def counters(self, station: int) -> Mapping[str, int]:
        return Counter()


class _StandIn(bytes):
    real: bytes


class Resized:
    """A medium that carries each frame as if it had another size. Stations get the real one."""

    def __init__(self, medium: Medium, sizes: FrameBytes) -> None:
        self._medium, self._sizes = medium, sizes
        self.place, self.leave, self.wake = medium.place, medium.leave, medium.wake
        self.busy_ns, self.interval_ns = medium.busy_ns, medium.interval_ns
        self.counters = medium.counters

    def send(self, station: int, frames: Sequence[bytes]) -> None:
        self._medium.send(station, list(map(self._stand_in, frames)))

    def _stand_in(self, frame: bytes) -> _StandIn:
        own = len(frame) + FCS_BYTES
        to_all = int.from_bytes(frame[4:5]) & 1  # The group bit of the receiver's address.
        sizes = self._sizes.broadcast if to_all else self._sizes.unicast
        length = min(sizes, key=lambda size: abs(size - own), default=own) - FCS_BYTES
        stand_in = _StandIn(frame[:length].ljust(length, b"\0"))
        stand_in.real = frame
        return stand_in

    def step(self) -> Happening | None:
        happening = self._medium.step()
        if happening and isinstance(frame := happening[2], _StandIn):
            return happening[0], happening[1], frame.real, happening[3]
        return happening


def _assign_addresses(plan: Plan, book: Addresses | Contended) -> None:
    for station, member in enumerate(plan.members):
        if member.address:
            book.assign(station, member.address)


def open_medium(plan: Plan, start_ns: int) -> Medium:
    link = plan.fleet.link
    if not link.contended:
        return Ideal(plan, start_ns)
    controls = link.channel.congestion_control == J2945
    roles = [
        Role(one.hears, one.overhears, controls and not (one.is_rsu or one.assault))
        for one in plan.members
    ]
    medium = open_contended(link.channel, link.rate_mbps, roles, plan.fleet.seed, start_ns)
    _assign_addresses(plan, medium)
    return Resized(medium, sizes) if (sizes := link.channel.frame_bytes) else medium

"""A flood of distinct messages, each of which claims to be a threat to one local vehicle."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil

from v2v.attacks import poses
from v2v.attacks.attacker import Attacker, Gear
from v2v.attacks.poses import HARMLESS, Class, Pose, Situation
from v2v.events import Sent
from v2v.model import CAM_PSID, DENM_PSID, MS, NEVER, SECOND, Header, Message, Path, Session
from v2v.policy.threats import Thresholds
from v2v.stacks import US
from v2v.station import Output
from v2v.transmitter import Transmitter
from v2v.wire import etsi, geonet

# A live flood leaves in bursts, since waking costs more than a message does.
_BURST_NS = 2 * MS
# A flood that was held up catches up gently, if at all. A radio channel has no room for that.
_CATCH_UP = 2
_MAX_LAG_NS, _RADIO_LAG_NS = 500 * MS, 20 * MS
_REAIM_NS = 10 * MS
_SAMPLES = 200


@dataclass(frozen=True)
class Aim:
    target: Path
    limits: Thresholds
    judged_ns: tuple[int, int]
    only: Sequence[str] = ()
    spare: Sequence[str] = ()

    def classes(self, situation: Situation) -> dict[Class, Pose]:
        return {
            one: pose
            for one, pose in poses.reachable(situation, self.limits, self.judged_ns).items()
            if (not self.only or poses.matches(one, self.only))
            and not poses.matches(one, self.spare)
        }

    def situations(self, start_s: float, stop_s: float) -> list[Situation]:
        times_s = (start_s + (stop_s - start_s) * n / _SAMPLES for n in range(_SAMPLES + 1))
        return list(dict.fromkeys(Situation.of(self.target.at(s), self.limits) for s in times_s))


class _Claims:
    """AVoD's classes take turns, and each class takes its levels of urgency in turn."""

    def __init__(self, gear: Gear, aim: Aim, threat_share: float) -> None:
        self._gear, self._aim, self._share = gear, aim, threat_share
        self._situation: Situation | None = None
        self._turns: Iterator[Pose] = iter(())
        self._fix_ns = self._aimed_ns = 0
        self._id = gear.random.getrandbits(32)
        self._us = gear.stack.name == US.name
        self.address = gear.address()
        span_s = ((ns - gear.run_ns) / SECOND for ns in (gear.start_ns, gear.stop_ns))
        for situation in aim.situations(*span_s):  # Searching takes too long to do in mid-flood.
            aim.classes(situation)

    def _take_aim(self) -> None:
        if (situation := Situation.of(self._target, self._aim.limits)) == self._situation:
            return
        self._situation, classes = situation, self._aim.classes(situation)
        groups = [
            [classes[one] for one in group]
            for _, group in itertools.groupby(classes, lambda one: one[:3])
        ]
        self._gear.random.shuffle(groups)
        turns = [group[0] for group in groups] + [group[-1] for group in groups]
        self._turns = itertools.cycle(turns or [HARMLESS])

    def take(self, now_ns: int, header: Header) -> Message:
        gear = self._gear
        if (fix_ns := now_ns // MS * MS) != self._fix_ns:
            self._fix_ns, self._target = fix_ns, gear.at(self._aim.target, fix_ns)
            self._own = gear.at(gear.path, fix_ns)
            if fix_ns >= self._aimed_ns:
                self._aimed_ns = fix_ns + _REAIM_NS
                self._take_aim()
        threat = self._share == 1 or gear.random.random() < self._share
        pose = next(self._turns) if threat else HARMLESS
        self._id = name = (self._id + 1) & 0xFFFF_FFFF
        claimed = pose.beside(self._target)
        if self._us:
            bsm = poses.short_bsm(claimed, pose.events, name, fix_ns)
            return Message("bsm", bytes(bsm), header, self._own, name)
        if pose.events:  # Which only a DENM can report.
            kind, header = "denm", header._replace(psid=DENM_PSID)
            body = etsi.denm(name, 0, fix_ns, fix_ns, claimed._replace(control_loss=pose.events))
        else:
            kind, body = "cam", etsi.cam(name, fix_ns, claimed, False, ())
        packet = geonet.packet(kind, body, self.address, fix_ns, claimed, 0)
        return Message(kind, packet, header, self._own, name)


class _Share:
    """One certificate's part of the flood, as a transmitter's source."""

    def __init__(self, claims: _Claims, header: Header, period_ns: int, end_ns: int) -> None:
        self.address, self.end_ns, self.due_ns = claims.address, end_ns, 0
        self._claims, self._header, self._period_ns = claims, header, period_ns

    def take(self, now_ns: int) -> Message:
        return self._claims.take(now_ns, self._header)

    def schedule_next(self, now_ns: int) -> int:
        self.due_ns = now_ns + self._period_ns  # By which TESLA decides to send a key apart.
        return 0


@dataclass(frozen=True)
class Pace:
    rate_hz: float
    live: bool
    # On a link with a radio: how long a PSDU of some size takes from the flood's part of the air.
    occupancy_ns: Callable[[int], int] | None = None


class Flood(Attacker):
    def __init__(
        self,
        gear: Gear,
        signers: Sequence[tuple[Session, int]],
        aim: Aim,
        threat_share: float,
        pace: Pace,
    ) -> None:
        """Each of the `signers` is a session, and the pseudonym to ask of it."""
        super().__init__(gear)
        claims, self._pace = _Claims(gear, aim, threat_share), pace
        self._interval_ns = SECOND / pace.rate_hz if pace.rate_hz else 0.0
        period_ns = round(self._interval_ns * len(signers))
        self._transmitters = []
        for session, pseudonym in signers:
            header = Header(pseudonym=pseudonym)
            if gear.stack.name != US.name:
                header = Header(CAM_PSID, None, SECOND, pseudonym)
            source = _Share(claims, header, period_ns, gear.stop_ns)
            transmitter = Transmitter(source, session, gear.padding_bytes, gear.stack, gear.kind)
            self._transmitters.append(transmitter)
        self._turns = itertools.cycle(self._transmitters)
        self._closing: dict[Transmitter, None] = {}  # Those that have a key to send.
        self._first_ns = gear.start_ns + round(gear.random.random() * self._interval_ns)
        self._slots = self._clear_ns = 0
        self._stop_ns = gear.stop_ns if pace.rate_hz else 0
        self._stopped = False
        self._lag_ns = _RADIO_LAG_NS if pace.occupancy_ns else _MAX_LAG_NS
        self._burst = _CATCH_UP * ceil(pace.rate_hz * _BURST_NS / SECOND)

    def advance(self, now_ns: int, run_ns: int = 0) -> Output:
        frames: list[bytes] = []
        events: list[Sent] = []
        gear, counters, before = self._gear, self.counters, self._slots
        if self._closing:
            self._close(now_ns, frames)
        while (due_ns := self._first_ns + int(self._slots * self._interval_ns)) < self._stop_ns:
            if due_ns > now_ns or len(events) == self._burst:
                break
            self._slots += 1
            if due_ns < now_ns - self._lag_ns or now_ns > self._stop_ns + _RADIO_LAG_NS:
                counters["flood_late"] += 1
            elif due_ns < self._clear_ns:
                counters["flood_no_airtime"] += 1
            else:
                transmitter = next(self._turns)
                while transmitter.closing_ns <= now_ns:
                    frames += transmitter.send(self.name, now_ns, gear.processor, counters)[0]
                sending, sent = transmitter.send(self.name, now_ns, gear.processor, counters)
                frames += sending
                if transmitter.closing_ns < NEVER:
                    self._closing[transmitter] = None
                if sent:
                    events.append(sent)
                    if occupancy_ns := self._pace.occupancy_ns:
                        begun_ns = max(self._clear_ns, due_ns - round(self._interval_ns))
                        self._clear_ns = begun_ns + sum(map(occupancy_ns, sent.psdu_bytes))
        else:
            due_ns = NEVER
            self.stop_sending()
        if self._slots > before:
            counters["flood_sent"] += len(events)
            counters["flood_due"] = self._slots
            counters["flood_us"] = round(self._slots * self._interval_ns / 1000)
        if self._pace.live and due_ns < NEVER:
            due_ns = max(due_ns, now_ns + _BURST_NS)
        for transmitter in self._closing:
            due_ns = min(due_ns, transmitter.closing_ns)
        return frames, events, due_ns

    def _close(self, now_ns: int, frames: list[bytes]) -> None:
        for transmitter in list(self._closing):
            while transmitter.closing_ns <= now_ns:
                frames += transmitter.send(self.name, now_ns, self._gear.processor, self.counters)[
                    0
                ]
            if transmitter.closing_ns == NEVER:
                del self._closing[transmitter]

    def stop_sending(self) -> None:
        if not self._stopped:
            self._stopped, self._stop_ns = True, 0
            for transmitter in self._transmitters:
                transmitter.stop()
            self._closing = {one: None for one in self._transmitters if one.closing_ns < NEVER}

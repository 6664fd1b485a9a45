"""What a holder of a group's keys can do. Real frames go to a real receiver, in memory."""

import hmac
import time
from collections.abc import Sequence
from hashlib import sha256

from pydantic import Field

from v2v import registry, scenario
from v2v._native.wire import read_frame
from v2v.bench.rig import make_plan
from v2v.events import Received
from v2v.fleet.section import Section
from v2v.model import MS, NEVER, SECOND, Outcome
from v2v.reproduce.measure import Setup, Values, measure
from v2v.reproduce.values import MEASURED, MODELLED, Value
from v2v.schemes.group import chain, device, epochs, twoflip
from v2v.schemes.group.notices import PID_BYTES
from v2v.schemes.group.receiving import timestamp
from v2v.wire.frame import write_frame

_ADDRESS = b"\x02forge"
_DAY_NS = 24 * 3600 * SECOND


class _Scene:
    """A victim's one true message, and the keys of another member who overheard it."""

    def __init__(self, scheme: str) -> None:
        self._plan, self.now_ns = make_plan(scheme, "bsm", None, {}, 10), time.time_ns()
        self._scheme, self._authority = scheme, registry.scheme(scheme).found(self.now_ns)
        self.keys = self._kit(1, self.now_ns).listening[scheme]
        victim = scenario.build_station(self._kit(0, self.now_ns), self.now_ns, lambda: 0)
        frames, _, wake_ns = victim.advance(self.now_ns)
        while not frames:
            self.now_ns = wake_ns
            frames, _, wake_ns = victim.advance(self.now_ns)
        self.overheard: bytes = read_frame(frames[0])[2]

    def _kit(self, member: int, now_ns: int) -> scenario.Kit:
        authorities = {self._scheme: self._authority}
        return scenario.equip(self._plan, self._plan.members[member], authorities, now_ns)

    def accepted(self, pdus: Sequence[bytes], later_ns: int = 0) -> int:
        """By a listener that is enrolled at that time. Its clock stands still while it works."""
        now_ns = self.now_ns + later_ns
        listener = scenario.build_station(self._kit(1, now_ns), now_ns, lambda: 0)
        valid = 0
        for pdu in pdus:
            listener.receive(write_frame(_ADDRESS, 0, pdu), now_ns)
            wake_ns = now_ns
            while wake_ns != NEVER and wake_ns < now_ns + MS:
                _, events, wake_ns = listener.advance(wake_ns)
                valid += sum(isinstance(e, Received) and e.outcome is Outcome.VALID for e in events)
        return valid

    def blamed(self, pdus: Sequence[bytes]) -> int:
        """Those that the CA traces to the victim."""
        group, victim = registry.group_scheme(self._scheme), self._plan.members[0]
        assert group
        enrolled = [scenario.enrolment_for(self._plan.fleet, victim)]
        trace = group.tracer(self._authority.secrets, enrolled)
        return sum(trace(group.pseudonym(pdu)) is not None for pdu in pdus)


class Forgeries(Section):
    messages: int = Field(ge=1, le=255)
    leaked_position: int = Field(ge=0, lt=epochs.KEYS - 1)


def _lies(payload: bytes, count: int) -> list[bytes]:
    """The victim's BSM with other temporary ids, of which this byte is a part."""
    return [payload[:5] + bytes([(payload[5] + 1 + n) % 256]) + payload[6:] for n in range(count)]


def _share(hits: int, of: int, sound: bool) -> Value:
    """It counts only if the same receiver takes the true message, and refuses a guessed key."""
    return Value(hits / of, MEASURED).counted(int(sound), 1)


@measure(Forgeries)
def forgeries(setup: Setup[Forgeries]) -> Values:
    """Shares of forged or replayed messages that were accepted, or traced to the victim."""
    yield from _on_the_chain(setup.parameters)
    yield from _on_2flip(setup.parameters.messages)
    yield "wrap_days", Value(_wrap_ns() / _DAY_NS, MODELLED)


def _wrap_ns() -> int:
    return int(256 ** len(timestamp(0)) * MS)


def _on_the_chain(terms: Forgeries) -> Values:
    scene, count, position = _Scene(chain.NAME), terms.messages, terms.leaked_position
    epoch = epochs.Keyring(scene.keys[device.ROOTS], 0).current(scene.now_ns)
    assert epoch
    leaked, stamp = epochs.chain(epoch.root)[position], timestamp(scene.now_ns)
    victim, payload = scene.overheard[:PID_BYTES], scene.overheard[chain.VEHICLE_BYTES :]

    def forge(key: bytes, at: int, pid: bytes, payload: bytes) -> bytes:
        tag = hmac.digest(key, pid + payload + stamp, "sha256")[: chain.TAG_BYTES]
        return pid + tag + bytes([epoch.number % 256]) + at.to_bytes(3) + stamp + payload

    guess = forge(bytes(32), position, victim, payload)
    sound = (scene.accepted([scene.overheard]), scene.accepted([guess])) == (1, 0)
    framing = [forge(leaked, position, victim, lie) for lie in _lies(payload, count)]
    invented = [forge(leaked, position, n.to_bytes(PID_BYTES), payload) for n in range(count)]
    later, key = [], leaked
    for at in range(position + 1, epochs.KEYS):
        later.append(forge(key := sha256(key).digest(), at, victim, payload))
    yield "hash-chain.framing", _share(scene.accepted(framing), count, sound)
    yield "hash-chain.blamed", _share(scene.blamed(framing), count, sound)
    yield "hash-chain.invented", _share(scene.accepted(invented), count, sound)
    yield "hash-chain.later-keys", _share(scene.accepted(later), len(later), sound)
    yield "hash-chain.wrapped", _share(scene.accepted([scene.overheard], _wrap_ns()), 1, sound)


def _on_2flip(count: int) -> Values:
    scene = _Scene(twoflip.NAME)
    true, at, end = scene.overheard, twoflip.TIME_AT, twoflip.OVERHEAD_BYTES
    victim, stamp, payload = true[: twoflip.PID_BYTES], true[at:end], true[end:]

    def forge(key: bytes, lie: bytes) -> bytes:
        return victim + twoflip.SystemKey(key).tag(victim, lie, stamp) + stamp + lie

    sound = (scene.accepted([true]), scene.accepted([forge(bytes(32), payload)])) == (1, 0)
    framing = [forge(scene.keys[twoflip.SYSTEM_KEY], lie) for lie in _lies(payload, count)]
    yield "2flip.framing", _share(scene.accepted(framing), count, sound)
    yield "2flip.blamed", _share(scene.blamed(framing), count, sound)
    yield "2flip.wrapped", _share(scene.accepted([true], _wrap_ns()), 1, sound)

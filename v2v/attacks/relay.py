"""Attackers that answer what they overhear, and the simplest: those that send it again."""

from abc import abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from v2v.attacks.attacker import Attacker, Gear
from v2v.attacks.overhear import Ear, Overheard
from v2v.events import Sent, frame_id
from v2v.model import MS, NEVER, Path
from v2v.station import Output
from v2v.wire.frame import FCS_BYTES

MAX_HELD = 65_536
_MINUTE_MS = 60_000


class Reply(NamedTuple):
    """One message of the attacker's."""

    frames: Sequence[bytes]
    asides: Sequence[bytes] = ()  # Certificates and keys, which get no verdict.
    kind: str | None = None  # Unless it is that of the message overheard.


class Relay(Attacker):
    """Each frame leaves under the attacker's own MAC address, which no signature covers.

    So the log can always tell it from the frame that it copies.
    """

    def __init__(
        self, gear: Gear, ear: Ear, scheme: str, victims: Sequence[Path], delay_ns: int
    ) -> None:
        super().__init__(gear)
        self._ear, self._scheme, self._victims, self._delay_ns = ear, scheme, victims, delay_ns
        self._address, self._sequence = gear.address(), 0
        self._sources = [b""] * len(victims)  # The address that each last used.
        self._held: deque[tuple[int, Overheard, Reply]] = deque()
        self._stop_ns = gear.stop_ns

    @abstractmethod
    def _answer(self, heard: Overheard, now_ns: int) -> Iterable[Reply]: ...

    def receive(
        self, frame: bytes, now_ns: int, snr_db: float | None = None, heard_ns: int | None = None
    ) -> None:
        gear, due_ns = self._gear, now_ns + self._delay_ns
        if gear.is_accomplice(frame) or not (heard := self._ear.hear(frame, now_ns)):
            return
        self.counters["overheard"] += 1
        if gear.start_ns <= due_ns < self._stop_ns and self._is_wanted(heard, now_ns):
            for reply in self._answer(heard, now_ns):
                if len(self._held) < MAX_HELD:
                    self._held.append((due_ns, heard, reply))
                else:
                    self.counters["overheard_dropped"] += 1

    def _is_wanted(self, heard: Overheard, now_ns: int) -> bool:
        """It knows a victim by sight: by where a message says it is, at the time that it gives."""
        if not self._victims:
            return True
        if heard.content and (mark_ms := heard.content.bsm.sec_mark_ms) is not None:
            age_ms = (now_ns // MS - round(mark_ms) + 1000) % _MINUTE_MS - 1000
            for index, path in enumerate(self._victims):
                if heard.content.is_at(self._gear.at(path, (now_ns // MS - age_ms) * MS)):
                    self._sources[index] = heard.source
        return heard.source in self._sources

    def advance(self, now_ns: int, run_ns: int = 0) -> Output:
        frames: list[bytes] = []
        events = []
        while self._held and self._held[0][0] <= now_ns:
            _, heard, reply = self._held.popleft()
            own, asides = ([self._own(one) for one in part] for part in reply[:2])
            frames += asides + own
            events.append(self._sent(heard, reply.kind, own, asides, now_ns))
        return frames, events, self._held[0][0] if self._held else NEVER

    def _own(self, frame: bytes) -> bytes:
        self._sequence += 1
        control = (self._sequence % 4096 << 4).to_bytes(2, "little")
        frame = b"".join((frame[:10], self._address, frame[16:22], control, frame[24:]))
        frame = self._gear.stack.reframe(frame)
        return frame + bytes(self._gear.padding_bytes(len(frame) + FCS_BYTES))

    def _sent(
        self, heard: Overheard, kind: str | None, own: list[bytes], asides: list[bytes], now_ns: int
    ) -> Sent:
        gear, content = self._gear, heard.content
        place, pdus = gear.at(gear.path, now_ns), [gear.stack.read(f)[2] for f in own + asides]
        return Sent(
            sender=self.name,
            scheme=heard.scheme or self._scheme,
            generated_ns=now_ns,
            sign_ns=0,
            modelled=True,
            frame_ids=list(map(frame_id, own)),
            psdu_bytes=[len(frame) + FCS_BYTES for frame in own + asides],
            overhead_bytes=sum(map(len, pdus)) - (len(content.payload) if content else 0),
            temporary_id=content.bsm.id if content else 0,
            lat_deg=place.lat_deg,
            lon_deg=place.lon_deg,
            kind=kind or gear.stack.kinds[heard.psid or 0],
            attack=gear.kind,
        )

    def stop_sending(self) -> None:
        self._stop_ns = 0
        self._held.clear()


class Replay(Relay):
    def _answer(self, heard: Overheard, now_ns: int) -> Iterator[Reply]:
        if whole := self._ear.whole(heard):
            yield Reply(*whole)


class CaptureReplay(Replay):
    """It hears only its capture, which starts when the attack does and keeps its own pace."""

    def __init__(
        self, gear: Gear, ear: Ear, scheme: str, capture: Iterable[tuple[int, bytes]]
    ) -> None:
        super().__init__(gear, ear, scheme, (), 0)
        self._capture = iter(capture)
        self._next = next(self._capture, None)
        self._shift_ns = gear.start_ns - (self._next[0] if self._next else 0)

    def advance(self, now_ns: int, run_ns: int = 0) -> Output:
        wake_ns = NEVER
        while self._next and (due_ns := self._next[0] + self._shift_ns) < self._stop_ns:
            if due_ns > now_ns:
                wake_ns = due_ns
                break
            self.receive(self._next[1], now_ns)
            self._next = next(self._capture, None)
        return (*super().advance(now_ns)[:2], wake_ns)

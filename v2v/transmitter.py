"""A station's sending side: from its source's messages to frames."""

from collections import deque
from collections.abc import Callable

from v2v.beacon import Beacon
from v2v.events import Sent, frame_id
from v2v.model import NEVER, Closing, Session, Source, Step
from v2v.processor import Processor
from v2v.stacks import US, Stack
from v2v.wire import service
from v2v.wire.frame import FCS_BYTES


class Transmitter:
    def __init__(
        self,
        source: Source,
        session: Session,
        padding_bytes: Callable[[int], int],
        stack: Stack = US,
        attack: str = "",
    ) -> None:
        """`padding_bytes` is what the link needs added to a PSDU of a given size."""
        self.attack = attack  # What the log is to call its next message.
        self.addresses = [source.address]  # The latest, then the one before.
        self._source, self._session = source, session
        self._padding_bytes, self._write = padding_bytes, stack.write
        self._live = source if isinstance(source, Beacon) and source.is_live else None
        self._sequence = 0
        self._owed: tuple[Closing, int] | None = None  # With its PSID, while it may be replaced.
        self._closing: deque[tuple[int, bytes]] = deque()  # Frames, and when each may go.
        self._message_ns = self._next_message_ns()

    @property
    def due_ns(self) -> int:
        return min(self._message_ns, self._closing[0][0]) if self._closing else self._message_ns

    @property
    def closing_ns(self) -> int:
        return self._closing[0][0] if self._closing else NEVER

    def stop(self) -> None:
        self._message_ns = NEVER
        self._close()

    def pace(self, interval_ns: int) -> None:
        if isinstance(self._source, Beacon):
            self._source.interval_ns = interval_ns

    def service_frame(self, to: bytes, number: int, payload: bytes) -> bytes:
        frame = service.write_frame(self.addresses[0], self._sequence, to, number, payload)
        self._sequence += 1
        return frame + bytes(self._padding_bytes(len(frame) + FCS_BYTES))

    def send(
        self, name: str, now_ns: int, processor: Processor, counters: dict[str, int]
    ) -> tuple[list[bytes], Sent | None]:
        """What is due. The frames may leave once the event's `sign_ns` has passed."""
        if self._closing and self._closing[0][0] <= now_ns:
            return [self._closing.popleft()[1]], None
        source, session = self._source, self._session
        if self._live and self._live.is_lost(now_ns):
            counters["no_fix"] += 1 + source.schedule_next(now_ns)
            self._message_ns = self._next_message_ns()
            self._close()
            return [], None
        kind, payload, header, motion, temporary_id, critical, signed = source.take(now_ns)
        if signed:
            scheme, step, sign_ns, modelled = signed[0], Step(pdus=signed[1]), 0, False
        else:
            started_ns = processor.stopwatch()
            scheme, step = session.scheme, session.protect(payload, now_ns, critical, header)
            sign_ns, modelled = processor.cost_ns(step.work, started_ns)
        closing = []
        if source.address != self.addresses[0]:
            closing = self._close()  # From the old address, or it would link the two.
            self.addresses[:] = source.address, self.addresses[0]
            self._sequence = temporary_id % 4096
            counters["pseudonym_changes"] += 1

        frames, psdu_bytes, pdu_bytes = [], [], 0
        for pdu in [*step.pdus, *step.extra_pdus] if step.extra_pdus else step.pdus:
            frame, size = self._frame(pdu, critical, header.psid)
            frames.append(frame)
            psdu_bytes.append(len(frame) + FCS_BYTES)
            pdu_bytes += size
        if missed := source.schedule_next(now_ns):
            counters["beacons_missed"] += missed
        self._message_ns = self._next_message_ns()
        if step.closing:
            self._owed = step.closing, header.psid
        if self._owed and self._message_ns > self._owed[0].latest_ns:
            closing += self._close()
        if not step.pdus:  # The scheme would not sign it.
            return frames, None
        for frame, size in closing:
            psdu_bytes.append(len(frame) + FCS_BYTES)
            pdu_bytes += size
        frame_ids = list(map(frame_id, frames[: len(step.pdus)]))
        overhead_bytes = pdu_bytes - len(payload)
        return frames, Sent(
            name, scheme, now_ns, sign_ns, modelled, frame_ids, psdu_bytes, overhead_bytes,
            temporary_id, motion.lat_deg, motion.lon_deg, kind, self.attack,
        )  # fmt: skip

    def _next_message_ns(self) -> int:
        due_ns = self._source.due_ns
        return due_ns if due_ns < self._source.end_ns else NEVER

    def _frame(self, pdu: bytes, critical: bool, psid: int) -> tuple[bytes, int]:
        """The frame, and how much of it is PDU."""
        frame, size = self._write(self.addresses[0], self._sequence, pdu, critical, psid)
        self._sequence += 1
        return frame + bytes(self._padding_bytes(len(frame) + FCS_BYTES)), size

    def _close(self) -> list[tuple[bytes, int]]:
        if self._owed is None:
            return []
        (closing, psid), self._owed = self._owed, None
        framed = [self._frame(pdu, False, psid) for pdu in closing.pdus]
        self._closing += [(closing.earliest_ns, frame) for frame, _ in framed]
        return framed

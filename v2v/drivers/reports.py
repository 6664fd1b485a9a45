"""Logs a live run's batches in an order in which no message is received before it is sent."""

from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from v2v._native.phy import SAMPLE_RATE_HZ
from v2v.drivers.messages import BATCH_NS, Batch
from v2v.drivers.processes import Process
from v2v.log.ledger import LOST_AFTER_NS
from v2v.log.recorder import Recorder
from v2v.model import MS, NEVER

_PULSES = 4
# A frame may wait for the channel, and then lie this far ahead in a stream that has fallen behind.
# One that stalls may put it off several times over.
_QUEUED_NS, _BOOKED_S, _STALLING_S = 100 * MS, 0.35, 1.5
_MOST_MARKS = 300


class _Mark(NamedTuple):
    time_ns: int
    stream_s: float
    stalls: int


class Reports:
    def __init__(self) -> None:
        self.senders: dict[Process, int] = {}  # With the time up to which each has reported.
        self.listeners: dict[Process, int] = {}
        self._pulses: dict[Process, deque[int]] = {}  # When each made its latest reports.
        self._backlog: deque[tuple[Process, Batch]] = deque()
        self._stream: deque[_Mark] = deque(maxlen=_MOST_MARKS)
        self._radio: Process | None = None

    @property
    def carried_until_ns(self) -> int:
        """The radio has carried or dropped every frame that it was given before this."""
        if self._radio is None or self._radio.finished:
            return NEVER
        return self._stream[0].time_ns - _QUEUED_NS

    def add(self, process: Process, batch: Batch, recorder: Recorder) -> None:
        part = f"local {process.name}" if process.role == "local" else process.name
        recorder.counters[part] = batch.counters
        recorder.events(process.name, [*batch.sent, *batch.reports])
        self._pulses.setdefault(process, deque(maxlen=_PULSES)).append(batch.sent_until_ns)
        if process.role == "radio" and not batch.final and batch.counters.get("samples"):
            self._radio = process
            self._follow_stream(batch)
        if process in self.senders:
            self.senders[process] = batch.sent_until_ns
        if process in self.listeners:
            self._backlog.append((process, batch))

    def _follow_stream(self, batch: Batch) -> None:
        stream, counters = self._stream, batch.counters
        stream_s = counters["samples"] / SAMPLE_RATE_HZ
        stream.append(now := _Mark(batch.sent_until_ns, stream_s, counters.get("stalls", 0)))
        while len(stream) > 1 and stream_s - stream[1].stream_s >= (
            _BOOKED_S if stream[0].stalls == now.stalls else _STALLING_S
        ):
            stream.popleft()

    def release(self, recorder: Recorder) -> None:
        """Log what was received, once all that could have been sent before it is in the log."""
        sent_until_ns = _earliest(self.senders)
        while self._backlog and self._backlog[0][1].sent_until_ns <= sent_until_ns:
            process, batch = self._backlog.popleft()
            for frame, heard_ns in batch.heard:
                recorder.heard(process.name, frame, heard_ns)
            recorder.events(process.name, batch.received)
            self.listeners[process] = batch.heard_until_ns
        # A process that the host has held up may still have frames. So time stands still for the
        # ledger until that process has again run for a few reports.
        steady_ns = _earliest({p: ns[0] + _PULSES * BATCH_NS for p, ns in self._pulses.items()})
        carried_ns = self.carried_until_ns + LOST_AFTER_NS
        recorder.ledger.settle(min([steady_ns, carried_ns, *self.listeners.values()]))
        if recorder.host and self.listeners:
            recorder.host.listened_until(min(self.listeners.values()))
        recorder.flush()


def _earliest(reported_ns: Mapping[Process, int]) -> int:
    return min((ns for process, ns in reported_ns.items() if not process.finished), default=NEVER)

"""A process that runs one local vehicle, or some remote ones, against the real clock."""

import gc
import heapq
import select
import time
from collections import Counter
from collections.abc import Sequence
from multiprocessing.connection import Connection

from v2v import fifo, udp
from v2v.adversary import build_node
from v2v.drivers import flowgraphs
from v2v.drivers.gpsd import follow
from v2v.drivers.messages import BATCH_NS, Batch, Go, Knock, Order, Ready
from v2v.events import Received, Sent
from v2v.model import MS, SECOND
from v2v.scenario import Kit
from v2v.wire.service import is_service

# Reading and verifying take turns. Under load each does a run of its work, which is quicker than
# switching for every message, but no run is so long that it starves the other.
_READ_LIMIT = 64
RUN_NS = 3 * MS
_LATE_NS = 10 * MS


def serve(supervisor: Connection) -> None:
    kits, address = supervisor.recv()
    link = kits[0].fleet.link
    inbox = (flowgraphs.Inbox if link.carries_payloads else udp.Inbox)(address) if address else None
    _warm_up(kits)
    supervisor.send(Ready(inbox.address if inbox else None, flowgraphs.facts(link)))
    while inbox and not _wait(supervisor, inbox, None):
        if not isinstance(inbox, flowgraphs.Inbox) or inbox.gather(_READ_LIMIT):
            supervisor.send(Knock())
            break
    _Loop(supervisor, inbox, kits, supervisor.recv()).run()


def _wait(supervisor: Connection, inbox: udp.Inbox | None, timeout_s: float | None) -> bool:
    """Wait for either to have something, and say whether the supervisor does."""
    sources = [supervisor.fileno(), inbox.fileno()] if inbox else [supervisor.fileno()]
    # Of the ways to wait on several sockets, only `select` times out to the microsecond.
    return sources[0] in select.select(sources, [], [], timeout_s)[0]


def _warm_up(kits: Sequence[Kit]) -> None:
    """Load and exercise each scheme's libraries, so that no message is charged for that."""
    for kit in {kit.member.scheme: kit for kit in kits}.values():
        start_ns = time.time_ns()
        build_node(kit, start_ns, time.perf_counter_ns).advance(start_ns + SECOND)


class _Loop:
    def __init__(
        self, supervisor: Connection, inbox: udp.Inbox | None, kits: Sequence[Kit], go: Go
    ) -> None:
        self._supervisor = supervisor
        self._inbox = inbox
        self._outbox = udp.Outbox(go.destinations)
        self._stream = inbox if isinstance(inbox, flowgraphs.Inbox) else None
        if (link := kits[0].fleet.link).carries_payloads:
            self._outbox = flowgraphs.Outbox(link, go.destinations, self._stream)
        self._now_ns = go.clock.now_ns
        self._members = [kit.member for kit in kits]
        follow(self._members, go.fixes)
        self._stations = [build_node(kit, go.start_ns, time.perf_counter_ns) for kit in kits]
        self._wakes = [(0, index) for index in range(len(kits))]  # A heap, with outdated entries.
        self._wakes_ns = [0] * len(kits)
        members = [kit.member for kit in kits]
        ears = [(index, *m.presence_ns(go.start_ns)) for index, m in enumerate(members)]
        self._hearers = [ear for ear in ears if members[ear[0]].hears]
        self._addressees = [
            ear for ear in ears if members[ear[0]].hears or members[ear[0]].services
        ]
        self._batch = Batch()
        self._heard_until_ns = 0
        self._counters: Counter[str] = Counter()
        self._listens, self._overhears = members[0].listens, members[0].overhears
        gc.freeze()

    def run(self) -> None:
        batch_ns = 0
        while True:
            if self._inbox:
                self._listen(self._inbox)
            if self._wakes[0][0] <= (now_ns := self._now_ns()):
                self._advance(now_ns)
            # A report waits for a lull, if one comes soon, so as not to delay a message.
            idle = self._wakes[0][0] > (now_ns := self._now_ns())
            if now_ns >= batch_ns + (0 if idle else BATCH_NS // 2):
                self._report(now_ns)
                batch_ns = now_ns + BATCH_NS
            elif not idle:
                continue
            wait_s = max(0, min(self._wakes[0][0], batch_ns) - self._now_ns()) / SECOND
            if _wait(self._supervisor, self._inbox, wait_s):
                if isinstance(order := self._supervisor.recv(), dict):
                    follow(self._members, order)
                    continue
                if order is Order.FINISH:
                    self._batch.final = True
                    self._report(self._now_ns())
                    return
                for station in self._stations:
                    station.stop_sending()

    def _listen(self, inbox: udp.Inbox) -> None:
        before_ns, count = self._now_ns(), 0
        for datagram, age_ns in inbox.read(_READ_LIMIT):
            # Arrival times never run backwards, even if the system's clock is stepped.
            arrived_ns = self._now_ns() - age_ns
            taken_ns = self._heard_until_ns = max(arrived_ns, self._heard_until_ns)
            frame, snr_db, radio_ns = udp.unwrap(datagram)
            heard_ns = taken_ns if radio_ns is None else arrived_ns - radio_ns
            for index, from_ns, until_ns in (
                self._addressees if is_service(frame) else self._hearers
            ):
                if from_ns <= heard_ns < until_ns:
                    if self._listens:
                        self._batch.heard.append((frame, heard_ns))
                    self._stations[index].receive(frame, taken_ns, snr_db, heard_ns)
                    if taken_ns < self._wakes_ns[index]:
                        self._wake(index, taken_ns)
            count += 1
            if age_ns > _LATE_NS and (self._listens or self._overhears):
                self._counters["late_reads"] += 1
                self._counters["stalled_reads"] += age_ns > fifo.TIMEOUT_NS // 2
        if self._listens or self._overhears:
            self._counters["reads"] += count
        if count < _READ_LIMIT:
            self._heard_until_ns = max(self._heard_until_ns, before_ns)

    def _advance(self, now_ns: int) -> None:
        index = self._wakes[0][1]
        station = self._stations[index]
        frames, events, wake_ns = station.advance(now_ns, RUN_NS)
        # Frames just signed leave before any other vehicle in this process gets a turn.
        if events and not frames and isinstance(events[-1], Sent) and not events[-1].modelled:
            frames, more, wake_ns = station.advance(self._now_ns())
            events = [*events, *more]
        for frame in frames:
            self._outbox.send(frame)
        for event in events:
            if isinstance(event, Sent):
                self._batch.sent.append(event)
            elif isinstance(event, Received):
                self._batch.received.append(event)
            else:
                self._batch.reports.append(event)
        self._wake(index, wake_ns)

    def _wake(self, index: int, wake_ns: int) -> None:
        wakes, wakes_ns = self._wakes, self._wakes_ns
        if wake_ns != wakes_ns[index]:
            wakes_ns[index] = wake_ns
            heapq.heappush(wakes, (wake_ns, index))
        while wakes[0][0] != wakes_ns[wakes[0][1]]:
            heapq.heappop(wakes)
        if len(wakes) > 4 * len(wakes_ns):
            wakes[:] = sorted(zip(wakes_ns, range(len(wakes_ns)), strict=True))

    def _report(self, now_ns: int) -> None:
        counters = self._counters + Counter(send_errors=self._outbox.errors)
        for station in self._stations:
            if station.counters:
                counters.update(station.counters)
        if self._inbox:
            counters["socket_drops"] = self._inbox.drops
        if self._stream:
            counters.update(self._stream.stream.counters)
        batch, self._batch = self._batch, Batch()
        if self._overhears:  # What an attacker misses is not a local vehicle's loss.
            counters = Counter({f"attacker_{name}": count for name, count in counters.items()})
        batch.counters = dict(+counters)
        batch.sent_until_ns, batch.heard_until_ns = now_ns, self._heard_until_ns
        self._supervisor.send(batch)

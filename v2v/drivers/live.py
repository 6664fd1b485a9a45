"""The supervisor of a live run: it starts the processes, logs what they report, and stops them."""

import math
import os
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from v2v import udp
from v2v.drivers.messages import BATCH_NS, Batch, Clock, Go, Knock, Order, Ready
from v2v.drivers.processes import Process, Processes
from v2v.drivers.watch import Watch
from v2v.errors import RunError
from v2v.fleet.resolve import Plan
from v2v.log.recorder import Recorder
from v2v.model import MS, NEVER, SECOND
from v2v.scenario import Kit

EVERYTHING = frozenset({"remote", "local", "radio"})
# Where parts that are started one by one find each other, unless the fleet says otherwise.
RADIO_ADDRESS = "127.0.0.1:52001"
LOCAL_ADDRESS = "127.0.0.1:52002"

_REMOTES_PER_PROCESS = 25
_POLL_S = 0.05
_PULSES = 4
_LEAD_NS = 250 * MS  # From `Go` to the start, plus a millisecond for each vehicle.
# After the last BSM: the longest that the radio, reassembly, a certificate and the queue can take.
_DRAIN_NS = 500 * MS


class LiveRun:
    def __init__(self, plan: Plan, parts: Collection[str], watch: Watch) -> None:
        self.clock = Clock()
        self.stopped_ns = 0  # When the senders stopped.
        self._plan = plan
        self._parts = parts
        self._watch = watch
        self._processes = Processes()
        self._ready: dict[Process, Ready] = {}
        self._knocked = False
        self._senders: dict[Process, int] = {}  # With the time up to which each has reported.
        self._listeners: dict[Process, int] = {}
        self._pulses: dict[Process, deque[int]] = {}  # When each made its latest reports.
        self._backlog: deque[tuple[Process, Batch]] = deque()
        self.close = self._processes.end

        # A whole run takes free ports, so that two can share a host.
        link, whole = plan.fleet.link, parts == EVERYTHING
        self._radio = udp.split_address(link.radio_address or (":0" if whole else RADIO_ADDRESS))
        host, port = udp.split_address(link.local_address or (":0" if whole else LOCAL_ADDRESS))
        self._locals = {m.name: (host, port and port + i) for i, m in enumerate(plan.listeners)}

    def launch(self, kits: Sequence[Kit]) -> dict[str, Any]:
        """Start the processes and wait until they are ready. Returns facts for the manifest."""
        self._watch.status("Starting processes")
        fleet, link = self._plan.fleet, self._plan.fleet.link
        if "radio" in self._parts and link.kind == "loopback":
            settings = {
                "address": self._radio,
                "phy": link.phy,
                "rate_mbps": link.rate_mbps,
                "mtu": link.mtu,
                "snr_db": link.channel.snr_db if link.noisy else None,
                "cfo_hz": link.channel.cfo_hz,
                "seed": fleet.seed,
                "fading": link.channel.fading,
            }
            self._processes.append(Process("radio", "radio", settings))
        for kit in kits:
            if kit.member.listens:
                process = Process("local", kit.member.name, ([kit], self._locals[kit.member.name]))
                self._processes.append(process)
                self._listeners[process] = 0
                if kit.member.transmits:
                    self._senders[process] = 0
        remotes = [kit for kit in kits if not kit.member.listens]
        count = min(math.ceil(len(remotes) / _REMOTES_PER_PROCESS), len(os.sched_getaffinity(0)))
        for index in range(count):
            process = Process(
                "remote", f"remote process {index + 1}", (remotes[index::count], None)
            )
            self._processes.append(process)
            self._senders[process] = 0

        for process in self._processes:
            process.send_job()
        while len(self._ready) < len(self._processes):
            self._await_start()
        facts = self._facts()
        # A flowgraph takes a moment to get going, so it starts before the run does.
        for process in self._processes:
            if process.role == "radio":
                process.send((self.clock, list(self._locals.values())))
                process.receive()
        return facts

    def _await_start(self) -> None:
        if self._watch.interrupted:
            raise KeyboardInterrupt
        for process in self._ready:
            process.silent_s = 0.0
        for process, message in self._processes.poll(_POLL_S):
            if isinstance(message, Knock):
                self._knocked = True
            elif isinstance(message, Ready):
                self._ready[process] = message

    def _facts(self) -> dict[str, Any]:
        loopback = self._plan.fleet.link.kind == "loopback"
        facts: dict[str, Any] = {"engine": "external" if loopback else "udp"}
        for process, ready in self._ready.items():
            if process.role == "radio" and ready.address:
                self._radio = ready.address
                facts = {"engine": ready.engine, "versions": dict(ready.versions)}
            elif ready.address:
                self._locals[process.name] = ready.address
        addresses: dict[str, Any] = {
            "locals": {name: udp.join_address(address) for name, address in self._locals.items()}
        }
        if loopback:
            addresses["radio"] = udp.join_address(self._radio)
        processes = [{"role": p.role, "name": p.name, "pid": p.pid} for p in self._processes]
        return facts | {"addresses": addresses, "processes": processes}

    def choose_start_ns(self) -> int:
        """Soon; or, for local vehicles that only listen to another command, at the first frame."""
        if self._parts == {"local"} and not self._senders:
            self._watch.status("Waiting for the first frame")
            while not self._knocked:
                self._await_start()
            return self.clock.now_ns() - round(_POLL_S * SECOND)
        return self.clock.now_ns() + _LEAD_NS + len(self._plan.members) * MS

    def run(self, recorder: Recorder, start_ns: int) -> None:
        """Even after a failure, the processes that survive are heard out."""
        loopback = self._plan.fleet.link.kind == "loopback"
        go = Go(self.clock, start_ns, [self._radio] if loopback else list(self._locals.values()))
        for process in self._senders | self._listeners:
            process.send(go)
        end_ns = start_ns + round(self._plan.fleet.duration_s * SECOND)
        try:
            while self.clock.now_ns() < end_ns and not self._watch.interrupted:
                self._collect(recorder)
                self._watch.progress((self.clock.now_ns() - start_ns) / SECOND, recorder)
        finally:
            self.stopped_ns = min(end_ns, self.clock.now_ns())
            self._wind_down(recorder, early=self.stopped_ns < end_ns)

    def relay(self) -> Mapping[str, int]:
        """Run the radio alone until interrupted, and return its counters."""
        (radio,) = self._processes
        while not self._watch.interrupted:
            for _ in self._processes.poll(_POLL_S):
                pass
        radio.send(Order.FINISH)
        while not (batch := radio.receive()).final:
            pass
        counters: Mapping[str, int] = batch.counters
        return counters

    def _wind_down(self, recorder: Recorder, early: bool) -> None:
        failures: list[RunError] = []

        def collect() -> None:
            try:
                self._collect(recorder)
            except RunError as failure:
                failures.append(failure)

        for process in self._senders if early else ():
            process.send(Order.STOP_SENDING)
        prices_ns = [ns for member in self._plan.members for ns in member.prices_ns.values()]
        drained_ns = self.clock.now_ns() + _DRAIN_NS + max(prices_ns, default=0)
        while self.clock.now_ns() < drained_ns:
            collect()
        for process in self._processes:
            process.send(Order.FINISH)
        while not all(process.finished for process in self._processes):
            collect()
        self._release(recorder)
        if failures and not early:
            raise failures[0]

    def _collect(self, recorder: Recorder) -> None:
        for process, batch in self._processes.poll(_POLL_S):
            if isinstance(batch, Knock):
                continue
            process.finished = batch.final
            part = f"local {process.name}" if process.role == "local" else process.name
            recorder.counters[part] = batch.counters
            recorder.events(process.name, batch.sent)
            self._pulses.setdefault(process, deque(maxlen=_PULSES)).append(batch.sent_until_ns)
            if process in self._senders:
                self._senders[process] = batch.sent_until_ns
            if process in self._listeners:
                self._backlog.append((process, batch))
        self._release(recorder)

    def _release(self, recorder: Recorder) -> None:
        """Log what was received, once all that could have been sent before it is in the log."""
        sent_until_ns = _earliest(self._senders)
        while self._backlog and self._backlog[0][1].sent_until_ns <= sent_until_ns:
            process, batch = self._backlog.popleft()
            for frame, heard_ns in batch.heard:
                recorder.heard(process.name, frame, heard_ns)
            recorder.events(process.name, batch.received)
            self._listeners[process] = batch.heard_until_ns
        # A process that the host has held up may still have frames. So time stands still for the
        # ledger until that process has again run for a few reports.
        steady_ns = _earliest({p: ns[0] + _PULSES * BATCH_NS for p, ns in self._pulses.items()})
        recorder.ledger.settle(min([steady_ns, *self._listeners.values()]))
        recorder.flush()


def _earliest(reported_ns: Mapping[Process, int]) -> int:
    return min((ns for process, ns in reported_ns.items() if not process.finished), default=NEVER)

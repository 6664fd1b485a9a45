"""The supervisor of a live run: it starts the processes, logs what they report, and stops them."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

from v2v import udp
from v2v.clock import Reading
from v2v.drivers import attackers, gpsd
from v2v.drivers.addresses import REMOTE, Addresses
from v2v.drivers.clock_log import STEP_NS, ClockLog
from v2v.drivers.equip import Equipment, check_export, equip
from v2v.drivers.messages import Clock, Go, Knock, Order, Ready, Record
from v2v.drivers.processes import SILENCE_S, Process, Processes
from v2v.drivers.reports import Reports
from v2v.drivers.request import Request
from v2v.drivers.shared_clock import open_reference
from v2v.drivers.watch import Watch
from v2v.errors import InputError, RunError
from v2v.fleet.plan import Plan
from v2v.log import folder
from v2v.log.recorder import Recorder
from v2v.model import MS, NEVER, SECOND
from v2v.scenario import Kit

_REMOTES_PER_PROCESS = 25
_POLL_S = 0.05
_OPENING_S = 180.0  # UHD may load an FPGA image, or calibrate an N310.
_LEAD_NS = 250 * MS  # From `Go` to the start, plus a millisecond for each vehicle.
# After the last BSM: the longest that the radio, reassembly, a certificate and the queue can take.
_DRAIN_NS = 500 * MS
_SLOW_DRAIN_NS = 5 * SECOND  # More, while a radio that has fallen behind still holds frames.


class LiveRun:
    def __init__(self, plan: Plan, request: Request, watch: Watch) -> None:
        self.clock = Clock()
        self.stopped_ns = 0  # When the senders stopped.
        self.members = request.members(plan)
        self._plan = plan
        self._request = request
        self._watch = watch
        self._processes = Processes()
        self._ready: dict[Process, Ready] = {}
        self._knocked = False
        self._listening_ns = 0
        self._reports = Reports()
        self._positions = gpsd.Positions(self.members)

        link = plan.fleet.link
        self._has_radio = "radio" in request.parts and link.has_radio
        self._addresses = Addresses(plan, request, self.members, self._has_radio)
        self._check_for_radio()
        self._is_host = bool(self.members) and not request.whole  # One of a trial's.
        self._reference = open_reference(link.clock if self._is_host else None)
        self._clock_log = ClockLog(self._reference)

    def _check_for_radio(self) -> None:
        expected = self._plan.fleet.link.kind == "usrp" and not self._has_radio
        sends = any(member.transmits for member in self.members)
        radio = self._addresses.radio
        if expected and sends and radio[0].startswith("127.") and not udp.is_taken(radio):
            raise InputError(
                f"no radio listens at {udp.join_address(radio)}. Add --transmit to send "
                "through this host's USRP, or start `v2v radio --transmit` first."
            )

    def close(self) -> None:
        self._processes.end()
        self._reference.close()
        self._positions.close()

    def equip(self) -> Equipment:
        check_export(self._plan, self.members, self._request.keys)
        self.clock = Clock(self._reference.first(self._watch).offset_ns)
        keys, now_ns = self._request.keys, self.clock.now_ns()
        return equip(self._plan, self.members, keys, now_ns, self._watch, keep=True)

    def launch(self, kits: Sequence[Kit]) -> dict[str, Any]:
        """Start the processes and wait until they are ready. Returns facts for the manifest."""
        self._positions.open(self._watch)
        self._watch.status("Starting processes")
        addresses = self._addresses
        if self._has_radio:
            settings = self._request.radio(self._plan, addresses.radio)
            self._processes.append(Process("radio", "radio", (settings, self._request.record_iq)))
            if settings.usrp or settings.flowgraph:
                self._processes[0].patience_s = _OPENING_S
        for kit in kits:
            if kit.member.listens:
                name = kit.member.name
                process = Process("local", name, ([kit], addresses.locals[name]))
                self._processes.append(process)
                self._reports.listeners[process] = 0
                if kit.member.transmits:
                    self._reports.senders[process] = 0
        remotes = [kit for kit in kits if not (kit.member.listens or kit.member.assault)]
        count = min(math.ceil(len(remotes) / _REMOTES_PER_PROCESS), len(os.sched_getaffinity(0)))
        count = min(count, 1) if addresses.one_remote else count
        for index in range(count):
            name, share = REMOTE.format(index + 1), remotes[index::count]
            serves = any(kit.member.services for kit in share)
            address = addresses.served.get(name, udp.ANY_PORT) if serves else None
            process = Process("remote", name, (share, address))
            self._processes.append(process)
            self._reports.senders[process] = 0
        for name, together in attackers.by_process(kits).items():
            process = Process(attackers.ROLE, name, (together, addresses.ears.get(name)))
            self._processes.append(process)
            self._reports.senders[process] = 0

        for process in self._processes:
            process.send_job()
        while len(self._ready) < len(self._processes):
            self._await_start()
        facts = self._facts()
        # A flowgraph takes a moment to get going, so it starts before the run does.
        if self._has_radio:
            self._start_radio(self._processes[0])
        self._listening_ns = self.clock.now_ns()
        return facts

    def _start_radio(self, radio: Process) -> None:
        radio.patience_s = SILENCE_S
        radio.send((self.clock, self._addresses.from_radio()))
        # If UHD cannot make a stream, it only logs that, and the graph waits for ever.
        while not list(Processes([radio]).poll(_POLL_S)):
            if self._watch.interrupted:
                raise KeyboardInterrupt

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
        link, gps = self._plan.fleet.link, None
        facts: dict[str, Any] = {"engine": "external" if link.has_radio else "udp"}
        for process, ready in self._ready.items():
            facts |= ready.facts
            if process.role == "radio":
                self._take_radio(ready)
                gps = ready.gps
            elif ready.address:
                self._addresses.bound(process.role, process.name, ready.address)
        if self._request.flowgraph:
            facts["flowgraph"] = self._request.flowgraph.name
        if self._is_host:
            facts["clock"] = self._reference.facts
            if link.clock and link.clock.source == "gps":
                self._adopt(gps)
        processes = [{"role": p.role, "name": p.name, "pid": p.pid} for p in self._processes]
        return facts | {"addresses": self._addresses.facts(), "processes": processes}

    def _take_radio(self, ready: Ready) -> None:
        if ready.address:
            self._addresses.radio = ready.address
        elif self._reports.senders:
            problem = "it has no `Frames from Vehicles` block, so nothing could be sent"
            raise InputError(f"{self._request.flowgraph}: {problem}. Add one.")

    def _adopt(self, gps: Reading | None) -> None:
        if gps is None:
            advice = "Add --radio, with `time_source: gpsdo` under link.usrp."
            raise InputError(
                f"link.clock.source is gps, but no radio here keeps GPS time. {advice}"
            )
        self.clock = Clock(gps.offset_ns)
        self._reference.hear_gps(gps)

    def choose_start_ns(self) -> int:
        """Soon; or, for local vehicles that only listen to another command, at the first frame."""
        if self._is_host and not self._reports.senders and self._request.awaits_frame:
            elsewhere = self._plan.fleet.link.kind == "usrp" and not self._has_radio
            hint = ", from a radio that is already running (--radio starts one)" * elsewhere
            self._watch.status(f"Waiting for the first frame{hint}")
            while not self._knocked:
                self._await_start()
            self._catch_up()
            return self.clock.now_ns() - round(_POLL_S * SECOND)
        return self.clock.now_ns() + _LEAD_NS + len(self._plan.members) * MS

    def _catch_up(self) -> None:
        """The wait may have been long, and the sender has read the wall clock as it is now."""
        reading = self._reference.again()
        if reading and abs(step_ns := reading.offset_ns - self.clock.offset_ns) >= STEP_NS:
            self.clock, self._clock_log = Clock(reading.offset_ns), ClockLog(self._reference)
            self._listening_ns += step_ns
            if self._has_radio:
                self._processes[0].send(self.clock)

    def run(self, recorder: Recorder, start_ns: int) -> None:
        """Even after a failure, the processes that survive are heard out."""
        fleet = self._plan.fleet
        fixes = self._positions.start(recorder, self.clock, start_ns)
        for process in self._reports.senders | self._reports.listeners:
            overheard = process.role != attackers.ROLE or process.name == attackers.TOGETHER
            process.send(Go(self.clock, start_ns, self._addresses.from_vehicles(overheard), fixes))
        if self._is_host:
            recorder.note(listening_from_ns=self._listening_ns - start_ns)
        self._record(recorder)
        end_ns = start_ns + round(fleet.duration_s * SECOND)
        warm_ns = start_ns + round(fleet.warmup_s * SECOND) if fleet.warmup_s else NEVER
        try:
            while (now_ns := self.clock.now_ns()) < end_ns and not self._watch.interrupted:
                if now_ns >= warm_ns:
                    recorder.end_warmup()
                    warm_ns = NEVER
                recorder.reach(now_ns)
                self._collect(recorder)
                self._watch.progress((self.clock.now_ns() - start_ns) / SECOND, recorder)
        finally:
            self.stopped_ns = min(end_ns, self.clock.now_ns())
            self._wind_down(recorder, early=self.stopped_ns < end_ns)

    def _record(self, recorder: Recorder) -> None:
        if self._request.record_iq:
            self._processes[0].send(Record(recorder.path.resolve() / folder.IQ))

    def relay(self, recorder: Recorder | None) -> Mapping[str, int]:
        """Run the radio alone until interrupted, and return its counters."""
        (radio,) = self._processes
        counters = recorder.counters if recorder else {}
        if recorder:
            self._record(recorder)
        try:
            while not radio.finished:
                if self._watch.interrupted:
                    radio.send(Order.FINISH)
                for _, batch in self._processes.poll(_POLL_S):
                    radio.finished, counters["radio"] = batch.final, batch.counters
        finally:
            self.stopped_ns = self.clock.now_ns()
        return counters["radio"]

    def _wind_down(self, recorder: Recorder, early: bool) -> None:
        failures: list[RunError] = []

        def collect() -> None:
            try:
                self._collect(recorder)
            except RunError as failure:
                failures.append(failure)

        for process in self._reports.senders if early else ():
            process.send(Order.STOP_SENDING)
        prices_ns = [ns for member in self._plan.members for ns in member.prices_ns.values()]
        silent_ns = self.clock.now_ns()
        drained_ns = silent_ns + _DRAIN_NS + max(prices_ns, default=0)
        while (now_ns := self.clock.now_ns()) < drained_ns or (
            self._reports.carried_until_ns < silent_ns and now_ns < drained_ns + _SLOW_DRAIN_NS
        ):
            collect()
        for process in self._processes:
            process.send(Order.FINISH)
        while not all(process.finished for process in self._processes):
            collect()
        self._reports.release(recorder)
        self._clock_log.write(recorder, self.clock, last=True)
        if failures and not early:
            raise failures[0]

    def _collect(self, recorder: Recorder) -> None:
        if fixes := self._positions.take():
            for process in self._reports.senders | self._reports.listeners:
                process.send(fixes)
        for process, batch in self._processes.poll(_POLL_S):
            if isinstance(batch, Knock):
                continue
            process.finished = batch.final
            if batch.gps:
                self._reference.hear_gps(batch.gps)
            self._reports.add(process, batch, recorder)
        self._clock_log.write(recorder, self.clock)
        self._reports.release(recorder)

"""The loop that passes frames and alarms between stations and a medium, in virtual time."""

import time
from collections.abc import Sequence

from v2v.adversary import Node
from v2v.drivers.backlog import Backlog
from v2v.drivers.medium import open_medium
from v2v.drivers.roll import Roll
from v2v.drivers.runners import runner_for
from v2v.drivers.watch import Watch
from v2v.fleet.plan import Plan
from v2v.log.recorder import Recorder
from v2v.model import MS, NEVER, SECOND
from v2v.wire.service import is_service

_CHORE_NS = 100 * MS
_FLUSH_S = 0.2


class World:
    def __init__(
        self, plan: Plan, nodes: Sequence[Node], recorder: Recorder, start_ns: int, watch: Watch
    ) -> None:
        self._plan, self._nodes, self._recorder, self._watch = plan, nodes, recorder, watch
        self._start_ns = self._chore_ns = start_ns
        self.stopped_ns = start_ns + round(plan.fleet.duration_s * SECOND)
        self._medium = open_medium(plan, start_ns)
        self._backlog = Backlog(plan.members, recorder)
        self._runners = [
            runner_for(member, node, index, self._medium, self._backlog.events_of)
            for index, (member, node) in enumerate(zip(plan.members, nodes, strict=True))
        ]
        self._roll = Roll(plan, nodes, self._runners, self._medium, start_ns)
        self._flush_s = 0.0

    def run(self) -> None:
        """Runs for every frame at every station, and is written for speed."""
        medium, backlog, own = self._medium, self._backlog, len(self._nodes)
        step, runners, carried = medium.step, self._runners, backlog.frames.append
        inboxes = [runner.inbox for runner in runners]
        medium.wake(own, self._start_ns)
        while happening := step():
            now_ns, index, frame, hearers = happening
            if frame is not None:
                carried(happening)
                urgent = is_service(frame)
                for index, snr_db in hearers:
                    if (inbox := inboxes[index]) is None or urgent:
                        runners[index].hear(frame, now_ns, snr_db)
                    else:
                        inbox.append((now_ns, frame, snr_db))
            elif index == own:
                medium.wake(own, self._chores(now_ns))
            else:
                runners[index].ring(now_ns)
        for runner in runners:
            runner.catch_up(NEVER - 1)
        backlog.write()
        for index, (member, node) in enumerate(zip(self._plan.members, self._nodes, strict=True)):
            role = "local" if member.listens else "attacker" if member.assault else "remote"
            counters = {**node.counters, **medium.counters(index)}
            self._recorder.counters[f"{role} {node.name}"] = counters

    def _chores(self, now_ns: int) -> int:
        """Returns when to come back."""
        self._roll.call(now_ns)
        if now_ns >= self._chore_ns:
            self._chore_ns += _CHORE_NS
            for runner in self._roll.active.values():
                runner.catch_up(now_ns)
            self._roll.move(now_ns)
            self._backlog.write()
            self._backlog.write_busy(now_ns - self._start_ns, self._roll.busy_ratios(now_ns))
            self._recorder.ledger.settle(now_ns)
            self._recorder.reach(min(now_ns, self.stopped_ns))
            self._report(now_ns)
            for runner in self._roll.active.values():
                runner.run_ahead(self._chore_ns)
        return min(self._chore_ns, self._roll.next_ns) if now_ns < self.stopped_ns else NEVER

    def _report(self, now_ns: int) -> None:
        if time.monotonic() >= self._flush_s:
            self._flush_s = time.monotonic() + _FLUSH_S
            self._recorder.flush()
            self._watch.progress((now_ns - self._start_ns) / SECOND, self._recorder)
        if self._watch.interrupted and now_ns < self.stopped_ns:
            self.stopped_ns = now_ns
            for node in self._nodes:
                node.stop_sending()

"""What a live run logs about time: the shared clock against its own, and the wall clock's steps."""

import time

from v2v.clock import Reading, compare
from v2v.drivers.messages import Clock
from v2v.drivers.shared_clock import Reference
from v2v.log.recorder import Recorder
from v2v.model import MS, SECOND

STEP_NS = 10 * MS  # Slewing moves the monotonic clock too, so any difference is a step.
_MOST_NOTES = 5


class ClockLog:
    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        self._wall = Clock()
        self._steps = 0

    def write(self, recorder: Recorder, clock: Clock, last: bool = False) -> None:
        self._look_for_step(recorder, clock.now_ns() - recorder.manifest["start_unix_ns"])
        if recorder.host:
            # Commands on one host share its monotonic clock, so a step does not part them.
            steady = self._reference.facts["source"] == "host"
            for at_ns, offset_ns, uncertainty_ns in self._reference.take(last):
                ahead_ns = offset_ns - clock.offset_ns
                if steady and abs(ahead_ns) >= STEP_NS:
                    ahead_ns = 0
                recorder.host.clock(Reading(at_ns + clock.offset_ns, ahead_ns, uncertainty_ns))

    def _look_for_step(self, recorder: Recorder, elapsed_ns: int) -> None:
        _, offset_ns, doubt_ns = compare(time.time_ns)
        if doubt_ns > MS or abs(step_ns := offset_ns - self._wall.offset_ns) < STEP_NS:
            return
        self._wall, self._steps = Clock(offset_ns), self._steps + 1
        if self._steps <= _MOST_NOTES:
            text = (
                f"At {max(0, elapsed_ns) / SECOND:,.1f} s the wall clock was stepped by "
                f"{step_ns / SECOND:+,.2f} s{', or the host slept' * (step_ns > 0)}. "
                "The vehicles kept the time from before."
            )
            if recorder.host:
                text += " Without link.clock, they disagree with any part that started later."
            recorder.note(notes=[*recorder.manifest.get("notes", []), text])

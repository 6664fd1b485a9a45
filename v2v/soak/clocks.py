"""Steps of the wall clock, as only the processes under test see it. The host's is never touched."""

import contextlib
import os
import signal
import socket
import struct
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from v2v import udp
from v2v.log import folder
from v2v.model import SECOND
from v2v.soak import logs, small
from v2v.soak.command import SUPERVISOR, Command, has_report
from v2v.soak.terms import Check, Terms

STEPS_S = {"forwards": 3600, "backwards": -3600}
_ROWS = 30
_STEPPED = "wall clock was stepped"
_LONGEST_NS = 60 * SECOND  # No true latency is near this, and any that has the step in it is past.
_REFUSED = {"stale", "replay", "untrusted", "bad-signature", "malformed"}


class WallClock:
    def __init__(self, home: Path) -> None:
        home.mkdir(parents=True, exist_ok=True)
        self._path = home / "clock-step"
        self._path.write_bytes(bytes(16))
        paths = [str(Path(__file__).with_name("stepped")), os.environ.get("PYTHONPATH", "")]
        self.environment = {
            "V2V_CLOCK_STEP": str(self._path),
            "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        }

    def step(self, seconds: int) -> None:
        with self._path.open("r+b") as file:
            file.write(struct.pack("qq", time.time_ns(), seconds * SECOND))


def unmoved(run: Path) -> Check:
    """No message was refused, and no time in the log has the step in it."""
    outcomes: Counter[str] = Counter()
    wrong = 0
    wanted = "outcome", "latency_ns", "first_frame_ns", "decided_ns"
    for outcome, latency, first, decided in logs.columns(run / folder.RECEIVED, *wanted):
        outcomes[outcome] += 1
        spans_ns = [int(latency or 0), int(decided or 0) - int(first or 0)]
        wrong += not all(0 <= span_ns < _LONGEST_NS for span_ns in spans_ns)
    passed = outcomes["valid"] > 0 and not wrong and not _REFUSED & set(outcomes)
    listed = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
    return Check("unmoved", passed, f"{listed}; {wrong:,} with a wrong time")


def _step_with_frames_waiting(
    local: Command, clock: WallClock, seconds: int, sender: Command
) -> None:
    """The hard case: the kernel has stamped them by the old time, and they are read by the new."""
    local.await_rows(_ROWS)
    local.signal(signal.SIGSTOP, "local ego")
    sender.await_rows(3, folder.SENT)
    clock.step(seconds)
    local.signal(signal.SIGCONT, "local ego")
    local.await_rows(_ROWS)


def during_a_run(direction: str, terms: Terms) -> Iterator[Check]:
    clock = WallClock(terms.home)
    fleet = small.save(terms, link={"kind": "udp" if terms.quick else "loopback"})
    with small.run(terms, fleet, clock.environment) as command:
        _step_with_frames_waiting(command, clock, STEPS_S[direction], command)
        command.signal(signal.SIGINT, SUPERVISOR)
        yield command.ends(130)
    yield command.warns(_STEPPED)
    yield unmoved(command.run)
    yield logs.intact(command.run)
    yield logs.balance(command.run)


def _free_address() -> str:
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(udp.ANY_PORT)
        return udp.join_address(probe.getsockname())


def between_parts(direction: str, when: str, terms: Terms) -> Iterator[Check]:
    """The step comes `while` both run, or `before` the sender starts, as the listener waits.

    If the listener's run has begun, the sender is too `late`, unless they have a `shared` clock.
    """
    clock, seconds = WallClock(terms.home), STEPS_S[direction]
    link: dict[str, object] = {"kind": "udp", "local_address": _free_address()}
    if when == "shared":
        link["clock"] = {"address": _free_address()}
    fleet = small.save(terms, link=link)
    with contextlib.ExitStack() as running:

        def start(role: str, *more: str) -> Command:
            arguments = role, fleet, f"--out={role}", "--keys=keys", *more
            command = Command(terms.home, role, *arguments, environment=clock.environment)
            return running.enter_context(command)

        if when in ("late", "shared"):
            local = start("local", f"--start-at={time.time():.0f}")
            local.until((local.run / folder.SENT).exists, "it had made its folder")
        else:
            local = start("local")
            local.until(lambda: "Waiting for the first frame" in local.errors, "it listened")
        if when != "while":
            clock.step(seconds)
        remote = start("remote")
        if when == "while":
            _step_with_frames_waiting(local, clock, seconds, remote)
        local.await_rows(_ROWS)
        for command in remote, local:
            command.signal(signal.SIGINT, SUPERVISOR)
        yield remote.ends(130)._replace(name="remote ends")
        yield local.ends(130)._replace(name="local ends")
    yield logs.intact(local.run)
    if when == "late":
        yield local.warns(_STEPPED)
        valid = logs.valid_since(local.run, 0)
        yield Check("none valid", not valid, f"{valid:,} of {local.rows():,}, an hour out")
        return
    yield unmoved(local.run)
    if terms.quick:
        return
    with Command(terms.home, "merged", "report", "local", "remote", "--out=merged") as merged:
        yield merged.ends(0)._replace(name="merges")
    yield unmoved(merged.run)._replace(name="merged unmoved")
    yield has_report(merged.run)

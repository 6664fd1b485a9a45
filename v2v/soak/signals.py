"""Processes that are killed, and processes that are stopped and continued."""

import signal
import time
from collections.abc import Iterator

from v2v.drivers.processes import SILENCE_S
from v2v.soak import logs, small
from v2v.soak.command import SUPERVISOR, Command, has_report, report_opens
from v2v.soak.terms import Check, Terms

# By role: the process's name, and what an error must call it.
VICTIMS = {
    "radio": ("radio", "the radio"),
    "local": ("local ego", "the local vehicle ego"),
    "remote": ("remote process 1", "the remote process 1"),
    "attacker": ("attacker flooder", "the attacker flooder"),
    "supervisor": (SUPERVISOR, ""),
}
# After a pause. The supervisor's costs nothing, while the others' reports fit their sockets.
_WARNINGS = {
    "radio": "did not keep up",
    "local": "held up a local vehicle",
    "remote": "never made",
    "attacker": "this host was too slow",
}
_FLOODER = {"name": "flooder", "attack": {"kind": "flood", "rate_hz": 50, "signatures": "forged"}}
_ROWS = 20
_QUICK_STOP_S = 1.0  # Longer than a message takes to be given up as lost.


def _start(terms: Terms, radio: bool, attacker: bool) -> Command:
    """The whole cast, except that a quick soak starts only those whom it needs."""
    link = {"kind": "loopback" if radio or not terms.quick else "udp"}
    return small.run(
        terms, small.save(terms, *[_FLOODER] * (attacker or not terms.quick), link=link)
    )


def kill(role: str, terms: Terms) -> Iterator[Check]:
    name, called = VICTIMS[role]
    with _start(terms, role == "radio", role == "attacker") as command:
        command.await_rows(_ROWS)
        rows = command.rows()
        command.signal(signal.SIGKILL, name)
        if name == SUPERVISOR:  # It has no chance to say anything, so its report must.
            command.wait()
        else:
            yield command.ends(1, f"error: {called} was killed by SIGKILL")
            yield logs.says(command.run, "failed", called)
        yield command.leaves_no_orphan()
    yield logs.intact(command.run, rows)
    if name == SUPERVISOR:
        yield report_opens(command.run, "was killed")
    else:  # A failed run makes its own report, by the code of `v2v report`.
        yield has_report(command.run) if terms.quick else report_opens(command.run, called)


def suspend(terms: Terms) -> Iterator[Check]:
    """All of them together, for longer than any is allowed to be silent."""
    with _start(terms, radio=True, attacker=False) as command:
        command.await_rows(_ROWS)
        command.signal(signal.SIGSTOP, *command.processes)
        time.sleep(_QUICK_STOP_S if terms.quick else SILENCE_S + 5)
        command.signal(signal.SIGCONT, *command.processes)
        yield from _goes_on(command, "never made")


def pause(role: str, terms: Terms) -> Iterator[Check]:
    with _start(terms, radio=True, attacker=True) as command:
        command.await_rows(_ROWS)
        command.signal(signal.SIGSTOP, VICTIMS[role][0])
        time.sleep(3)
        command.signal(signal.SIGCONT, VICTIMS[role][0])
        yield from _goes_on(command, _WARNINGS.get(role))


def _goes_on(command: Command, warning: str | None) -> Iterator[Check]:
    woken_ns = time.time_ns() - command.manifest["start_unix_ns"]
    command.until(lambda: logs.valid_since(command.run, woken_ns) >= _ROWS, "it verified again")
    command.signal(signal.SIGINT, SUPERVISOR)
    yield command.ends(130)
    yield command.leaves_no_orphan()
    if warning:
        yield command.warns(warning)
    yield logs.intact(command.run)
    yield logs.balance(command.run)
    yield logs.frames_add_up(command.run)


def hang(terms: Terms) -> Iterator[Check]:
    """One that is never continued."""
    name, called = VICTIMS["local"]
    with _start(terms, radio=False, attacker=False) as command:
        command.await_rows(_ROWS)
        rows = command.rows()
        command.signal(signal.SIGSTOP, name)
        yield command.ends(1, f"error: {called} has not answered")
        yield command.leaves_no_orphan()
    yield logs.says(command.run, "failed", called)
    yield logs.intact(command.run, rows)
    yield has_report(command.run)

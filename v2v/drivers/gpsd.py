"""Live positions. The supervisor reads gpsd, and passes each fix to the vehicle's process."""

import contextlib
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from v2v.errors import RunError
from v2v.mobility import printing
from v2v.mobility.gpsd import MAX_LINE_BYTES, WATCH, Reports
from v2v.mobility.live import STALE_S, Address, LivePath, is_known, nowhere
from v2v.model import SECOND, Motion

if TYPE_CHECKING:
    from v2v.drivers.messages import Clock
    from v2v.drivers.watch import Watch
    from v2v.fleet.plan import Member
    from v2v.log.recorder import Recorder

FIXES = "gpsd.csv"
FIRST_FIX_S = 60.0  # A receiver's cold start.
_ANSWER_S = 5.0  # gpsd states its version at once.
_MAX_BYTES_PER_S = 1_000_000
_MAX_WAITING = 10_000
_POLL_S = 0.02

Fixes = Mapping[str, Sequence[Motion]]
"""By vehicle, and timed from the start of the run."""


class Gpsd:
    """A connection, read by a thread so that each fix is stamped when it comes."""

    def __init__(self, address: Address) -> None:
        self.name = "gpsd at {}:{}".format(*address)
        self.reports = Reports()
        self._fixes: deque[Motion] = deque(maxlen=_MAX_WAITING)
        self._failure: str | None = None
        try:
            self._socket = socket.create_connection(address, _ANSWER_S)
        except OSError as error:
            advice = "Start it, as with `gpsd -n /dev/ttyACM0`, or correct the address."
            raise RunError(f"no {self.name}: {error.strerror or error}. {advice}") from None
        self._socket.settimeout(None)
        self._thread = threading.Thread(target=self._listen, name=self.name, daemon=True)
        self._thread.start()

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._socket.close()

    def take(self) -> list[Motion]:
        """What has come, on the monotonic clock. A failure is raised after the last fix."""
        failure = self._failure
        fixes = [self._fixes.popleft() for _ in range(len(self._fixes))]
        if failure and not fixes:
            raise RunError(f"{self.name} {failure}")
        return fixes

    def first(self, watch: "Watch | None" = None) -> list[Motion]:
        """Wait for a fix."""
        began_s = time.monotonic()
        while not any(map(is_known, fixes := self.take())):
            if watch and watch.interrupted:
                raise KeyboardInterrupt
            waited_s = time.monotonic() - began_s
            if waited_s > _ANSWER_S and not self.reports.understood:
                raise RunError(f"{self.name} does not answer as gpsd does. Check the port.")
            if waited_s > FIRST_FIX_S:
                advice = "Give the antenna a view of the sky, and check the receiver with `cgps`."
                raise RunError(f"{self.name} has no fix after {FIRST_FIX_S:g} s. {advice}")
            time.sleep(_POLL_S)
        return fixes

    def _listen(self) -> None:
        try:
            self._socket.sendall(WATCH)
            self._failure = self._read()
        except OSError as error:
            self._failure = f"has gone ({error.strerror}). Start it again."

    def _read(self) -> str:
        second = count = 0
        with self._socket.makefile("rb") as stream:
            while line := stream.readline(MAX_LINE_BYTES + 1):
                now_s = time.monotonic()
                count, second = len(line) + (count if int(now_s) == second else 0), int(now_s)
                if len(line) > MAX_LINE_BYTES:
                    return f"sent a line of over {MAX_LINE_BYTES:,} bytes. Check the port."
                if count > _MAX_BYTES_PER_S:
                    return f"sent over {_MAX_BYTES_PER_S:,} bytes in a second. Check the port."
                if fix := self.reports.read(line, now_s, time.time()):
                    self._fixes.append(fix)
        return "has gone: it closed the connection. Start it again."


def watch(
    address: Address, duration_s: float | None, say: Callable[[str], None]
) -> Iterator[Motion]:
    """Each fix, timed from the first. It ends at Ctrl-C too."""
    with contextlib.closing(Gpsd(address)) as gpsd, contextlib.suppress(KeyboardInterrupt):
        say(f"Waiting for a fix from {gpsd.name}.")
        fixes = gpsd.first()
        start_s = shown_s = next(filter(is_known, fixes)).time_s
        latest = None
        while duration_s is None or latest is None or time.monotonic() < start_s + duration_s:
            for fix in {fix.time_s: fix for fix in fixes}.values():
                if latest is None or fix.time_s > shown_s:
                    yield fix._replace(time_s=fix.time_s - start_s)
                    latest, shown_s = fix, fix.time_s
            if latest and is_known(latest) and time.monotonic() > shown_s + STALE_S:
                yield (latest := nowhere(shown_s + STALE_S - start_s))
            time.sleep(10 * _POLL_S)
            fixes = gpsd.take()


def follow(members: Iterable["Member"], fixes: Fixes) -> None:
    for member in members:
        if member.name in fixes and isinstance(member.path, LivePath):
            member.path.add(fixes[member.name])


class Positions:
    """Of those of a run's vehicles that have `trace: gpsd`, which is usually none."""

    def __init__(self, members: Iterable["Member"]) -> None:
        self._paths = {m.name: m.path for m in members if isinstance(m.path, LivePath)}
        self._connections: dict[Address, Gpsd] = {}
        self._early: dict[Address, list[Motion]] = {}
        self._start_s: float | None = None

    def open(self, watch: "Watch") -> None:
        """Before the vehicles go to their processes, which need a first fix."""
        for path in self._paths.values():
            if path.address not in self._connections:
                gpsd = self._connections[path.address] = Gpsd(path.address)
                watch.status(f"Waiting for a fix from {gpsd.name}")
                self._early[path.address] = gpsd.first(watch)
            first = next(filter(is_known, self._early[path.address]))
            path.add([first._replace(time_s=0.0)])

    def close(self) -> None:
        for gpsd in self._connections.values():
            gpsd.close()

    def start(self, recorder: "Recorder", clock: "Clock", start_ns: int) -> Fixes:
        self._start_s = (start_ns - clock.offset_ns) / SECOND
        self._begun: set[str] = set()
        if self._paths:
            self._write = recorder.table(FIXES, printing.HEADER)
        return self.take()

    def take(self) -> Fixes:
        """The new fixes, which are also logged. Raises RunError, once, if gpsd has failed."""
        if self._start_s is None or not self._paths:
            return {}
        news, self._early = self._early, {}
        for address, gpsd in list(self._connections.items()):
            try:
                news[address] = [*news.get(address, ()), *gpsd.take()]
            except RunError:
                self._connections.pop(address).close()
                raise
        fixes = {}
        for name, path in self._paths.items():
            if new := news.get(path.address):
                fixes[name] = [fix._replace(time_s=fix.time_s - self._start_s) for fix in new]
                self._log(name, path, fixes[name])
        return fixes

    def _log(self, name: str, path: LivePath, fixes: Sequence[Motion]) -> None:
        """From time 0, so that the file as a trace is in step with the run."""
        path.add(fixes)
        rows = [fix for fix in fixes if fix.time_s > 0 and is_known(fix)]
        if rows and name not in self._begun:
            self._begun.add(name)
            rows.insert(0, path.at(0.0))
        self._write("".join(printing.row(name, *fix[:6]) for fix in rows if is_known(fix)))

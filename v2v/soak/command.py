"""A `v2v` command as a subprocess, and the processes that it starts."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import psutil
import yaml

from v2v.log import folder
from v2v.soak.terms import Check, StuckError

V2V = (sys.executable, "-P", "-c", "from v2v.cli import main; main()")
SUPERVISOR = "supervisor"
# These only keep a fault from hanging the soak, so they allow for a very busy host.
PATIENCE_S = 180.0
_ORPHAN_S = 10.0
_POLL_S = 0.05


def save_fleet(path: Path, fleet: Mapping[str, Any]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(dict(fleet), sort_keys=False, default_flow_style=None), "utf-8")
    return path


def is_alive(process: psutil.Process) -> bool:
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


class Command:
    """It runs in `home`, and leaves what it printed there as NAME.out and NAME.err."""

    def __init__(
        self,
        home: Path,
        name: str,
        *arguments: object,
        environment: Mapping[str, str] | None = None,
        within: Sequence[str] = (),
    ) -> None:
        home.mkdir(parents=True, exist_ok=True)
        self.name, self.run = name, home / name
        self.processes: dict[str, psutil.Process] = {}  # By role, and name if that says more.
        self._out, self._err = home / f"{name}.out", home / f"{name}.err"
        own = {"XDG_STATE_HOME": str(home / "state"), "COLUMNS": "200", **(environment or {})}
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self._popen = subprocess.Popen(
                [*within, *V2V, *map(str, arguments)],
                cwd=home,
                env=os.environ | own,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )
        self.processes[SUPERVISOR] = psutil.Process(self._popen.pid)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        """An interrupted soak lets its run close the log. Nothing is left behind."""
        self.signal(signal.SIGCONT, *self.processes)
        if self.status is None:
            self._note_children()
            self._popen.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._popen.wait(_ORPHAN_S)
        self.signal(signal.SIGKILL, *self.processes)
        self._popen.wait()

    @property
    def status(self) -> int | None:
        return self._popen.poll()

    @property
    def output(self) -> str:
        return self._out.read_text("utf-8", "replace")

    @property
    def errors(self) -> str:
        return self._err.read_text("utf-8", "replace")

    @property
    def last_words(self) -> str:
        return self.errors.strip().rpartition("\n")[2]

    @property
    def manifest(self) -> dict[str, Any]:
        return folder.read_manifest(self.run)

    def signal(self, number: int, *names: str) -> None:
        for name in names:
            with contextlib.suppress(psutil.NoSuchProcess):
                self.processes[name].send_signal(number)

    def until(self, condition: Callable[[], object], what: str) -> None:
        deadline_s = time.monotonic() + PATIENCE_S
        while not condition():
            if self.status is not None and not condition():
                raise StuckError(f"it ended with {self.status} before {what}: {self.last_words}")
            if time.monotonic() > deadline_s:
                raise StuckError(f"{PATIENCE_S:g} s passed before {what}")
            time.sleep(_POLL_S)

    def rows(self, table: str = folder.RECEIVED) -> int:
        try:
            return (self.run / table).read_bytes().count(b"\n") - 1
        except FileNotFoundError:
            return 0

    def await_rows(self, more: int, table: str = folder.RECEIVED) -> None:
        """Wait until the log has grown, and learn who writes it."""
        goal = self.rows(table) + more
        self.until(lambda: self.rows(table) >= goal, f"{table} had {goal} rows")
        for one in self.manifest["processes"]:
            name = f"local {one['name']}" if one["role"] == "local" else one["name"]
            with contextlib.suppress(psutil.NoSuchProcess):
                self.processes.setdefault(name, psutil.Process(one["pid"]))

    def note_children_until_it_ends(self) -> None:
        """For a command that may end before any manifest lists them."""

        def ended() -> bool:
            self._note_children()
            return self.status is not None

        self.until(ended, "it ended")

    def _note_children(self) -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            below = self.processes[SUPERVISOR].children(recursive=True)
            self.processes |= {f"process {one.pid}": one for one in below}

    def wait(self, patience_s: float = PATIENCE_S) -> int:
        try:
            return self._popen.wait(patience_s)
        except subprocess.TimeoutExpired:
            raise StuckError(f"it had not ended after {patience_s:g} s") from None

    def ends(self, status: int, *words: str) -> Check:
        """With that status, no traceback, and those words in its last line."""
        found, said = self.wait(), self.last_words
        crashed = "Traceback" in self.errors
        passed = found == status and not crashed and all(one in said for one in words)
        detail = f"exit status {found}" + ", with a traceback" * crashed
        name = "clear error" if words else "clean end"
        return Check(name, passed, f"{detail}; {said}" if words or not passed else detail)

    def warns(self, words: str) -> Check:
        lines = [one for one in self.output.splitlines() if one.startswith(("Warning: ", "Note: "))]
        found = [one for one in lines if words in one]
        return Check("says so", bool(found), found[0] if found else f"no warning has `{words}`")

    def leaves_no_orphan(self) -> Check:
        deadline_s = time.monotonic() + _ORPHAN_S
        while (left := [n for n, p in self.processes.items() if is_alive(p)]) and (
            time.monotonic() < deadline_s
        ):
            time.sleep(_POLL_S)
        ended = f"all {len(self.processes)} processes ended"
        return Check("no orphan", not left, f"still there: {', '.join(left)}" if left else ended)


def report_opens(run: Path, warning: str | None = None) -> Check:
    """By the real command, with nothing left of an earlier report."""
    for name in folder.SUMMARY, folder.REPORT:
        (run / name).unlink(missing_ok=True)
    with Command(run.parent, f"{run.name}-report", "report", run) as report:
        if not (ended := report.ends(0)).passed:
            return ended._replace(name="report")
        if warning and not (warned := report.warns(warning)).passed:
            return warned._replace(name="report")
    return has_report(run)


def has_report(run: Path) -> Check:
    page = run / folder.REPORT
    if not (page.is_file() and (run / folder.SUMMARY).is_file()):
        return Check("report", False, f"{folder.REPORT} or {folder.SUMMARY} is missing")
    whole = page.read_bytes().rstrip().endswith(b"</html>")
    size = f"{folder.REPORT} has {page.stat().st_size / 1e3:,.0f} kB"
    return Check("report", whole, size if whole else f"{size}, and is cut short")

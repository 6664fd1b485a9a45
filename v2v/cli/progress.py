"""The progress display, and Ctrl-C."""

import math
import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from v2v.drivers.watch import Watch
from v2v.log.recorder import Recorder
from v2v.text import printable

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_REDRAW_S = 0.25
_LOG_LINES = 5
_UNKNOWN_DURATION_S = 3600


class Display(Watch):
    """A bar on a terminal, and a few lines anywhere else. Both go to standard error."""

    def __init__(self, duration_s: float, on_open: Callable[[Path], None] | None = None) -> None:
        self.duration_s, self._on_open = duration_s, on_open
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._bar = Progress(
            BarColumn(20),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            auto_refresh=False,  # No thread: the cores are busy with what is being measured.
            transient=True,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("", total=duration_s)
        self._redraw_s = 0.0
        self._lines = 0

    def __enter__(self) -> Self:
        # A signal that is being ignored, as under nohup, stays ignored. Ctrl-C always works.
        wanted = [
            s for s in _SIGNALS if s == signal.SIGINT or signal.getsignal(s) != signal.SIG_IGN
        ]
        self._handlers = {number: signal.signal(number, self._interrupt) for number in wanted}
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *failure: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        if not self._bar.disable:
            self._bar.stop()

    def restart(self, duration_s: float) -> None:
        """For another run."""
        self.duration_s, self._lines = duration_s, 0
        self._bar.reset(self._task, total=duration_s)

    def _interrupt(self, number: int, frame: Any) -> None:
        self.interrupted = True

    def status(self, text: str) -> None:
        if self._bar.disable:
            self._console.print(text)
        self._bar.update(self._task, description=text, refresh=True)

    def announce(self, text: str) -> None:
        self._console.print(printable(text))

    def opened(self, folder: Path) -> None:
        if self._on_open:
            self._on_open(folder)

    def progress(self, elapsed_s: float, recorder: Recorder) -> None:
        if time.monotonic() < self._redraw_s:
            return
        self._redraw_s = time.monotonic() + _REDRAW_S
        elapsed_s = min(max(0.0, elapsed_s), self.duration_s or math.inf)
        counts = [(recorder.ledger.messages, "sent")]
        counts += [(count, outcome) for outcome, count in recorder.outcomes.most_common(3)]
        text = f"{elapsed_s:.1f}{f' of {self.duration_s:g}' if self.duration_s else ''} s"
        if recorder.ledger.messages or "group_leader" not in recorder.manifest["fleet"]:
            text += ": " + ", ".join(f"{count:,} {what}" for count, what in counts)
        self._bar.update(self._task, completed=elapsed_s, total=self.duration_s)
        line_s = self._lines * (self.duration_s or _UNKNOWN_DURATION_S) / _LOG_LINES
        if not self._bar.disable or elapsed_s >= line_s:
            self._lines += 1
            self.status(text)

"""A block with a thread that looks after it while it runs."""

import sys
import threading
from abc import abstractmethod

from v2v.radio.gateway import ComplexBlock
from v2v.radio.usrp.device import Device, one_line

TICK_S = 0.2


class WatchedBlock(ComplexBlock):
    """Time is counted in ticks, so that a host that was itself stopped blames no radio."""

    def __init__(self, name: str, device: Device) -> None:
        super().__init__(name, has_input=True, has_output=True)
        self.device = device
        self.failure: str | None = None
        self._stopped = threading.Event()
        self._watcher: threading.Thread | None = None

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        # The first forecast comes once every block has started. Before that, gr-uhd has no stream,
        # and a command to it would crash.
        if self._watcher is None:
            self._stopped.clear()
            self._watcher = threading.Thread(target=self._watch, daemon=True)
            self._watcher.start()
        return [1]

    def stop(self) -> bool:
        self._stopped.set()
        if self._watcher:
            self._watcher.join()
        self._watcher = None
        return True

    @abstractmethod
    def tick(self) -> str | None:
        """Says what has failed, if anything has."""

    def _watch(self) -> None:
        stopped = self._stopped
        while not (self.failure or stopped.wait(TICK_S)):
            try:
                self.device.clock.compare()
                self.failure = self.tick()
            except (RuntimeError, ValueError, LookupError) as error:
                self.failure = f"the USRP has stopped answering ({one_line(error)})."
        if self.failure and not stopped.wait(1):  # By then, a `v2v` command has said so itself.
            print(f"error: {self.failure}", file=sys.stderr)

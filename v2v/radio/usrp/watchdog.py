"""A block with a thread that looks after it while it runs."""

import sys
import threading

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

    def start(self) -> bool:
        self._stopped = threading.Event()
        threading.Thread(target=self._watch, args=[self._stopped], daemon=True).start()
        return super().start()

    def stop(self) -> bool:
        self._stopped.set()
        return True

    def tick(self) -> str | None:
        """Says what has failed, if anything has."""
        raise NotImplementedError

    def _watch(self, stopped: threading.Event) -> None:
        while not (self.failure or stopped.wait(TICK_S)):
            try:
                self.device.clock.compare()
                self.failure = self.tick()
            except (RuntimeError, ValueError, LookupError) as error:
                self.failure = f"the USRP has stopped answering ({one_line(error)})."
        if self.failure and not stopped.wait(1):  # By then, a `v2v` command has said so itself.
            print(f"error: {self.failure}", file=sys.stderr)

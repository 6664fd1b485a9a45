"""How a driver tells its user what is happening, and learns that they want to stop."""

from pathlib import Path

from v2v.log.recorder import Recorder


class Watch:
    """Says nothing and never interrupts. The command line overrides it."""

    interrupted = False
    duration_s: float | None = None

    def status(self, text: str) -> None:
        pass

    def announce(self, text: str) -> None:
        """Unlike a status, this stays on the screen."""

    def opened(self, folder: Path) -> None:
        """The run folder has its manifest, and the run is about to start."""

    def progress(self, elapsed_s: float, recorder: Recorder) -> None:
        pass

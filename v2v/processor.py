"""How long a station's one processor takes over cryptography: measured, or priced from a table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

Stopwatch = Callable[[], int]


@dataclass(frozen=True, slots=True)
class Processor:
    stopwatch: Stopwatch
    prices_ns: Mapping[str, int]

    def cost_ns(self, work: Sequence[str], started_ns: int) -> tuple[int, bool]:
        """The time for a job that began at a stopwatch reading, and whether that is modelled.

        A job with an operation that the table does not price is measured.
        """
        prices_ns = self.prices_ns
        if prices_ns and all(operation in prices_ns for operation in work):
            return sum(prices_ns[operation] for operation in work), True
        return self.stopwatch() - started_ns, False

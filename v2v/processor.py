"""How long a station's one processor takes over cryptography: measured, or priced from a table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

Stopwatch = Callable[[], int]


@dataclass(frozen=True, slots=True)
class Processor:
    stopwatch: Stopwatch
    prices_ns: Mapping[str, int]
    live: bool = False

    def cost_ns(self, work: Sequence[str], started_ns: int) -> tuple[int, bool]:
        """The time for a job that began at a stopwatch reading, and whether that is modelled.

        A job with an operation that the table does not price is measured. So is one that, on a
        live link, really took longer than its price: that time has passed, whatever the table says.
        """
        elapsed_ns, prices_ns = self.stopwatch() - started_ns, self.prices_ns
        if prices_ns and all(operation in prices_ns for operation in work):
            price_ns = sum(prices_ns[operation] for operation in work)
            if price_ns >= elapsed_ns or not self.live:
                return price_ns, True
        return elapsed_ns, False

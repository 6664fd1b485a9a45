"""Each process's memory and file handles over time, and the rules by which they are flat."""

import contextlib
import csv
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from v2v.soak.terms import Check

FILE = "usage.csv"
MB = 1e6
WARMUP_S = 900.0
GROWTH_MB = 2.0
FILLING_MB = 12.0  # In its place, in a run too short for the bounded caches to fill.
_ENDS = 10  # The first and last tenths are compared.
_FEWEST = 4


class Sample(NamedTuple):
    time_s: float
    private_bytes: int  # Resident, less what is mapped from files, which the kernel may drop.
    resident_bytes: int
    handles: int
    threads: int
    cpu_s: float


Series = Mapping[str, Sequence[Sample]]


class Usage:
    def __init__(self, path: Path, processes: Mapping[str, psutil.Process]) -> None:
        self.series: dict[str, list[Sample]] = defaultdict(list)
        self._path, self._processes, self._began_s = path, processes, time.monotonic()
        path.write_text(",".join(["process", *Sample._fields]) + "\n", "utf-8")

    @property
    def elapsed_s(self) -> float:
        return time.monotonic() - self._began_s

    def sample(self) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            for name, process in self._processes.items():
                with contextlib.suppress(psutil.Error):  # Its run will say that it has died.
                    memory = process.memory_info()
                    sample = Sample(
                        round(self.elapsed_s, 2),
                        memory.rss - memory.shared,
                        memory.rss,
                        process.num_fds(),
                        process.num_threads(),
                        round(sum(process.cpu_times()[:2]), 2),
                    )
                    self.series[name].append(sample)
                    csv.writer(file, lineterminator="\n").writerow([name, *sample])


def ends(samples: Sequence[Sample], field: str) -> tuple[float, float]:
    """The medians of the first and last tenths, which a passing peak does not move."""
    values, count = [getattr(one, field) for one in samples], max(1, len(samples) // _ENDS)
    return median(values[:count]), median(values[-count:])


def flat(series: Series, seconds: float) -> Iterator[Check]:
    warmup_s = min(WARMUP_S, seconds / 2)
    allowed_mb = GROWTH_MB if warmup_s == WARMUP_S else FILLING_MB
    for name, samples in series.items():
        warm = [one for one in samples if one.time_s >= warmup_s]
        if len(warm) < _FEWEST:
            yield Check(f"flat {name}", False, f"only {len(warm)} samples after the warm-up")
            continue
        first, last = (size / MB for size in ends(warm, "private_bytes"))
        handles, threads = ends(warm, "handles"), ends(warm, "threads")
        cores = (warm[-1].cpu_s - warm[0].cpu_s) / (warm[-1].time_s - warm[0].time_s)
        yield Check(
            f"flat {name}",
            last - first <= allowed_mb and handles[1] <= handles[0] and threads[1] <= threads[0],
            f"{first:.1f} to {last:.1f} MB (may grow {allowed_mb:g}), "
            f"{handles[0]:g} to {handles[1]:g} handles, {threads[0]:g} to {threads[1]:g} threads, "
            f"{cores:.0%} of a core",
        )

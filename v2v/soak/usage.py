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
STEADY_MB = 0.5  # In each half. A run that is too short for the caches to fill is spared this.
GROWTH_MB = 12.0
DAMAGE_MB = 64.0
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


def _course(samples: Sequence[Sample], field: str) -> list[float]:
    """The medians of the first, middle and last tenths, which a passing peak does not move."""
    values, count = [getattr(one, field) for one in samples], max(1, len(samples) // 10)
    rest = len(values) - count
    return [median(values[at : at + count]) for at in (0, rest // 2, rest)]


def flat(series: Series, seconds: float) -> Iterator[Check]:
    """A leak grows in both halves. A heap that a stall has stretched grows once."""
    warmup_s = min(WARMUP_S, seconds / 2)
    for name, samples in series.items():
        warm = [one for one in samples if one.time_s >= warmup_s]
        if len(warm) < _FEWEST:
            yield Check(f"flat {name}", False, f"only {len(warm)} samples after the warm-up")
            continue
        first, middle, last = (size / MB for size in _course(warm, "private_bytes"))
        leaks = warmup_s == WARMUP_S and min(middle - first, last - middle) > STEADY_MB
        handles, threads = _course(warm, "handles"), _course(warm, "threads")
        cores = (warm[-1].cpu_s - warm[0].cpu_s) / (warm[-1].time_s - warm[0].time_s)
        yield Check(
            f"flat {name}",
            not (leaks or last - first > GROWTH_MB)
            and handles[2] <= handles[0]
            and threads[2] <= threads[0],
            f"{first:.1f}, {middle:.1f}, {last:.1f} MB; {handles[0]:g} to {handles[2]:g} handles; "
            f"{threads[0]:g} to {threads[2]:g} threads; {cores:.0%} of a core",
        )


def bounded(series: Series) -> Iterator[Check]:
    """Under damage a receiver's caches do fill, so this is a ceiling on the peak."""
    for name, samples in series.items():
        first, last = samples[0], samples[-1]
        peak_mb = max(one.private_bytes for one in samples) / MB
        half_mb = samples[len(samples) // 2].private_bytes / MB
        yield Check(
            f"bounded {name}",
            peak_mb - first.private_bytes / MB <= DAMAGE_MB and last.handles <= first.handles + 1,
            f"{first.private_bytes / MB:.1f} MB at first, {half_mb:.1f} halfway, {peak_mb:.1f} at "
            f"most (may grow {DAMAGE_MB:g}), {first.handles} to {last.handles} handles",
        )

"""A sweep from its file to its report."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from v2v.analysis.report import pages_wanted
from v2v.drivers.watch import Watch
from v2v.log.folder import REPORT
from v2v.sweep import cluster
from v2v.sweep.dispatch import Dispatcher
from v2v.sweep.file import Sweep
from v2v.sweep.jobs import Job, make_points
from v2v.sweep.report import write_index, write_page, write_tables
from v2v.sweep.results import Results, by_point, tabulate
from v2v.sweep.store import Record, Store, open_store


@dataclass(frozen=True)
class Options:
    out: Path | None = None
    scheduler: str | None = None
    workers: int | None = None
    keep_runs: bool = False
    transmit: bool = False


class Progress(Watch):
    def advance(self, done: int, total: int, text: str) -> None:
        """A run has ended."""


def run_sweep(sweep: Sweep, options: Options, progress: Progress | None = None) -> Results:
    """Run whatever the folder has no result for, and write the tables and the report."""
    progress = progress or Progress()
    if options.scheduler is not None:
        cluster.check_address(options.scheduler)
    points = make_points(sweep, options.transmit, progress)
    # An interrupted sweep then has whole repetitions.
    jobs = [Job(point, n + 1) for n in range(sweep.terms.repetitions) for point in points]
    with open_store(options.out or Path("runs", f"{sweep.name}-sweep")) as store:
        records = {job.key: found for job in jobs if (found := store.read(job))}
        distinct = {job.key: job for job in jobs}
        due = [job for key, job in distinct.items() if key not in records or records[key].error]
        _announce(list(distinct.values()), due, store, options, progress)
        try:
            if due:
                asyncio.run(_perform(sweep, jobs, due, records, store, options, progress))
        finally:
            if records or progress.interrupted:
                results = _conclude(sweep, jobs, records, store, progress)
        return results


def _announce(
    jobs: Sequence[Job], due: Sequence[Job], store: Store, options: Options, watch: Watch
) -> None:
    finished = len(jobs) - len(due)
    watch.announce(f"Runs in {store.home}: {len(due):,} to do, {finished:,} already finished.")
    if outdated := store.outdated(due):
        watch.announce(
            f"The fleet, an input file or v2v has changed for {outdated:,} of those to do, "
            "so their earlier results are not used."
        )
    if timed := sum(job.point.timed for job in due):
        watch.announce(f"Times are measured in {timed:,}, so each of those has a host to itself.")
    keys = {job.key for job in due}
    if options.keep_runs and any(job.key not in keys and not store.kept(job) for job in jobs):
        watch.announce("Some finished runs kept no folder. To get theirs, choose another --out.")


async def _perform(
    sweep: Sweep,
    jobs: Sequence[Job],
    due: Sequence[Job],
    records: dict[str, Record],
    store: Store,
    options: Options,
    progress: Progress,
) -> None:
    total = len({job.key for job in jobs})
    done = total - len(due)

    def finish(job: Job, result: dict[str, Any]) -> None:
        nonlocal done
        done += 1
        records[job.key] = record = store.write(job, result)
        if record.error:
            progress.announce(f"{job} failed: {record.error}")
        progress.advance(done, total, str(job))

    order = {
        "name": sweep.name,
        "range_m": sweep.terms.range_m,
        "keep": options.keep_runs,
        "transmit": options.transmit,
    }
    async with cluster.connect(options.scheduler, options.workers) as workers:
        _save(sweep, jobs, records, store)  # So that a sweep that is killed can be reported on.
        progress.advance(done, total, "")
        await Dispatcher(workers, order, options.workers, finish, progress).run(due)


def _conclude(
    sweep: Sweep, jobs: Sequence[Job], records: dict[str, Record], store: Store, watch: Watch
) -> Results:
    watch.status("Writing the report")
    results = _save(sweep, jobs, records, store)
    with store.writing():
        if pages_wanted():
            write_page(results)
    return results


def _save(sweep: Sweep, jobs: Sequence[Job], records: dict[str, Record], store: Store) -> Results:
    results = tabulate(sweep, jobs, records, store)
    with store.writing():
        write_index(results, by_point(jobs))
        write_tables(results)
        (store.home / REPORT).unlink(missing_ok=True)  # It is of other results.
    return results

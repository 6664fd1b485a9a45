"""A sweep's folder: a file for each finished run, from which the same command resumes."""

import contextlib
import fcntl
import io
import json
import os
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pydantic

from v2v.errors import InputError, RunError
from v2v.fleet.variants import folder_words
from v2v.log.folder import refuse_existing, write_json
from v2v.log.kinds import SWEEP
from v2v.sweep.inputs import as_typed
from v2v.sweep.jobs import Job

FORMAT = 1
INDEX, POINTS, RUNS, RESULTS = SWEEP, "points", "runs", "results.csv"


class Detail(pydantic.BaseModel):
    """What a report needs beside the metrics, over all of a run's local vehicles."""

    engine: str
    link: str
    outcomes: dict[str, int]
    profile: dict[str, Any] | None
    latency_basis: str | None
    clock_uncertainty_ms: float | None
    by_distance: list[tuple[float, float, int, int, int]]  # From, to, sent, heard and accepted.


class Record(pydantic.BaseModel):
    """How one run ended."""

    format: int = FORMAT
    values: dict[str, str]
    seed: int
    error: str | None = None
    traceback: str | None = None  # Of a failure that is a bug.
    metrics: dict[str, int | float | None] = {}
    detail: Detail | None = None
    processor_times: str | None = None
    air_times: str | None = None
    warnings: list[str] = []
    attempts: int = 1
    started_s: float | None = None  # Unix time, on the worker.
    wall_s: float | None = None
    worker: str | None = None
    versions: dict[str, str] = {}
    host: dict[str, Any] = {}


class Store:
    def __init__(self, home: Path) -> None:
        self.home = home

    def read(self, job: Job) -> Record | None:
        """None also for a damaged file, whose run is then done again."""
        return self.by_key(job.key)

    def by_key(self, key: str) -> Record | None:
        return _read(self.home / POINTS / f"{Path(key).name}.json")

    def write(self, job: Job, result: dict[str, Any]) -> Record:
        record = Record(values=job.point.values, seed=job.seed, **result)
        record.error = record.error and as_typed(record.error, job.point.parcels).strip()
        with self.writing():
            if "archive" in result:
                partial, kept = self.home / RUNS / ".partial", self.home / run_folder(job)
                for old in (partial, kept):
                    shutil.rmtree(old, ignore_errors=True)
                zipfile.ZipFile(io.BytesIO(result["archive"])).extractall(partial)
                partial.rename(kept)
            write_json(self.home / POINTS / f"{job.key}.json", record.model_dump())
        return record

    def kept(self, job: Job) -> str | None:
        return name if (self.home / (name := run_folder(job))).is_dir() else None

    def outdated(self, jobs: Sequence[Job]) -> int:
        """How many of these runs have a result from another fleet, input file or version."""
        wanted = {(*sorted(job.point.values.items()), job.seed) for job in jobs}
        records = filter(None, map(_read, (self.home / POINTS).glob("*.json") if jobs else ()))
        found = {(*sorted(one.values.items()), one.seed) for one in records if not one.error}
        return len(wanted & found)

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            advice = "Finished runs are kept. Free some space, and repeat this command."
            raise RunError(f"{self.home} cannot be written: {error.strerror}. {advice}") from None


@contextlib.contextmanager
def open_store(home: Path) -> Iterator[Store]:
    """A new folder, or a sweep's that no other sweep is using."""
    with contextlib.ExitStack() as stack:
        try:
            if not (home / INDEX).is_file():
                refuse_existing(home)
            home.mkdir(parents=True, exist_ok=True)
            (home / INDEX).touch()
            check_format(home / INDEX)
            (home / POINTS).mkdir(exist_ok=True)
            lock = os.open(home / POINTS / ".lock", os.O_RDWR | os.O_CREAT, 0o666)
            stack.callback(os.close, lock)
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            advice = "Let it finish, or choose another --out."
            raise InputError(f"{home}: another sweep is running there. {advice}") from None
        except OSError as error:
            raise InputError(f"{home}: {error.strerror}. Choose another --out.") from None
        yield Store(home)


def check_format(index: Path) -> None:
    # It is made again from the runs' files, so damage to it does no harm.
    with contextlib.suppress(ValueError, KeyError, TypeError):
        if (found := json.loads(index.read_bytes())["format"]) != FORMAT:
            advice = "Upgrade v2v, or choose another --out."
            raise InputError(f"{index}: format {found}, but this release reads {FORMAT}. {advice}")


def _read(path: Path) -> Record | None:
    try:
        record = Record.model_validate_json(path.read_bytes())
    except (OSError, ValueError):
        return None
    return record if record.format == FORMAT and (record.error or record.metrics) else None


def run_folder(job: Job) -> str:
    words = folder_words(job.point.values.values())
    return f"{RUNS}/{words}-seed{job.seed}-{job.point.digest[:8]}".replace("/-", "/")

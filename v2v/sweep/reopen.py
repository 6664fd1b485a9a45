"""A sweep's results from its folder alone, finished or not."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from v2v.errors import InputError
from v2v.log.reader import Row, read_rows
from v2v.sweep.figures import METRICS
from v2v.sweep.file import Terms
from v2v.sweep.results import NOT_RUN, Outline, Results, Slot, gather
from v2v.sweep.store import INDEX, POINTS, RESULTS, Record, Store, check_format
from v2v.text import uncell

_TERMS = ("title", "repetitions", "range_m", "threshold", "plots")


def reopen(home: Path) -> tuple[Results, bool]:
    """And whether they come from the runs' own files. An older folder has only its table."""
    try:
        check_format(home / INDEX)
        index = json.loads((home / INDEX).read_bytes())
        terms = Terms(fleet=None, grid=None, **{k: index[k] for k in _TERMS if k in index})
        known = {key: index[key] for key in ("fleet_name", "fleet", "settings") if key in index}
        outline = Outline(index["name"], index["keys"], terms, **known)
        listed = "runs" in index and (home / POINTS).is_dir()
        slots = list(_listed(home, index) if listed else _tabled(home, index))
        return gather(outline, home, slots, index["notes"], index), listed
    except OSError as error:
        raise InputError(f"{home / INDEX}: {error.strerror}.") from None
    except (AttributeError, IndexError, KeyError, TypeError, ValueError):
        advice = "Repeat the `v2v sweep` command, which keeps the finished runs."
        raise InputError(f"{home / INDEX}: not as v2v wrote it. {advice}") from None


def _listed(home: Path, index: dict[str, Any]) -> Iterator[Slot]:
    store = Store(home)
    for run in index["runs"]:
        kept = run["folder"] if (home / run["folder"]).is_dir() else None
        values = {key: str(run["values"][key]) for key in index["keys"]}
        yield Slot(values, run["repetition"], run["seed"], store.by_key(run["key"]), kept)


def _tabled(home: Path, index: dict[str, Any]) -> Iterator[Slot]:
    def convert(row: Row) -> Slot:
        row = {uncell(key): uncell(text) for key, text in row.items()}
        values, seed = {key: row[key] for key in index["keys"]}, int(row["seed"])
        record = Record(
            values=values,
            seed=seed,
            error=row["error"] or None,
            metrics={name: float(row[name]) for name in METRICS if row.get(name)},
            processor_times=row["processor_times"] or None,
            air_times=row["air_times"] or None,
            warnings=[row["warnings"]],
        )
        done = None if row["status"] == NOT_RUN else record
        return Slot(values, int(row["repetition"]), seed, done, row["folder"] or None)

    return read_rows(home / RESULTS, convert)

"""A sweep's CSV files, plots and page."""

import dataclasses
from collections.abc import Iterator, Sequence

from v2v.analysis.sheets import whole_csv
from v2v.log.folder import write_json, write_text
from v2v.sweep.figures import METRICS
from v2v.sweep.jobs import Job
from v2v.sweep.results import Results, Row
from v2v.sweep.store import FORMAT, INDEX, RESULTS, run_folder

MEANS, THRESHOLDS, PLOTS = "means.csv", "thresholds.csv", "plots"


def write_index(results: Results, jobs: Sequence[Job]) -> None:
    """All that `v2v report` needs beside the runs' own files."""
    sweep = results.sweep
    terms = sweep.terms.model_dump(
        include={"title", "repetitions", "range_m", "threshold", "plots"}
    )
    index = {"format": FORMAT, "name": sweep.name, "keys": sweep.keys, **terms}
    index |= {"thresholds": list(crossings(results)), "notes": results.notes}
    index |= {"hosts": results.hosts, "versions": results.versions}
    index |= {"fleet_name": sweep.fleet_name, "fleet": sweep.fleet, "settings": sweep.settings}
    index["runs"] = [
        {"values": job.point.values, "repetition": job.repetition, "seed": job.seed}
        | {"key": job.key, "folder": run_folder(job)}
        for job in jobs
    ]
    write_json(results.home / INDEX, index)


def write_tables(results: Results) -> None:
    tables = {RESULTS: results.rows, MEANS: means(results), THRESHOLDS: crossings(results)}
    for name, rows in tables.items():
        if listed := list(rows):
            write_text(results.home / name, whole_csv(listed))
        else:
            (results.home / name).unlink(missing_ok=True)


def write_page(results: Results, formats: Sequence[str] = ()) -> None:
    from v2v.analysis.publish import publish
    from v2v.sweep.sections import sweep_report

    drawn, place = publish(sweep_report(results), results.home, formats), results.home / PLOTS
    place.mkdir(exist_ok=True)
    for old in place.iterdir():
        if old.stem.partition("-")[0] in METRICS:
            old.unlink()
    for name, svg in drawn.items():
        if name.partition("-")[0] in METRICS:
            write_text(place / f"{name}.svg", svg)


def means(results: Results) -> Iterator[Row]:
    for point in results.means:
        for metric in point.estimates:
            yield point.values | {"metric": metric, **point.estimates[metric].figures()}


def crossings(results: Results) -> Iterator[Row]:
    threshold = results.sweep.terms.threshold
    for values, crossing in results.crossings:
        assert threshold
        yield values | threshold.model_dump() | dataclasses.asdict(crossing)

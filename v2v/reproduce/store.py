"""A reproduction's folder: the table, and the manifest that says what made it."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from v2v.analysis.report import as_csv
from v2v.drivers import provenance
from v2v.errors import RunError
from v2v.log import folder
from v2v.reproduce.running import Result
from v2v.text import printable

FORMAT = 1
TABLE, MANIFEST = "reproduction.csv", "reproduction.json"
COLUMNS = (
    *("paper", "experiment", "quantity", "published", "ours", "basis", "verdict"),
    *("unit", "low", "high", "successes", "trials", "rule", "says", "topic", "sample", "why"),
)

Record = dict[str, Any]


def records(result: Result) -> Iterator[Record]:
    for row in result.rows:
        claim, entry, ours = row.claim, row.claim.entry, row.ours
        low, high = (ours and ours.interval) or (None, None)
        values = (
            *(result.paper.name, result.experiment.terms.name, claim.quantity),
            *(_rounded(claim.published), _rounded(ours and ours.number), row.basis, row.verdict),
            *(entry.unit, _rounded(low), _rounded(high)),
            *(ours and ours.successes, ours and ours.trials, entry.wording(), entry.says),
            *(entry.topic, "quick" if result.experiment.reduced else "full", row.why),
        )
        yield dict(zip(COLUMNS, values, strict=True))


def _rounded(number: float | None) -> float | None:
    if number is None or not math.isfinite(number):
        return None
    return int(number) if number % 1 == 0 and abs(number) < 1e15 else float(f"{number:.6g}")


def describe(results: Sequence[Result], quick: bool, status: str) -> Record:
    papers = {one.paper.name: one.paper for one in results}
    return {
        "format": FORMAT,
        "status": status,
        "quick": quick,
        "versions": provenance.versions(),
        "host": provenance.host(),
        "papers": [
            {
                "name": name,
                "citation": paper.terms.citation,
                "terms_sha256": hashlib.sha256(paper.terms.model_dump_json().encode()).hexdigest(),
                "experiments": [_experiment(one) for one in results if one.paper is paper],
            }
            for name, paper in papers.items()
        ],
    }


def _experiment(result: Result) -> Record:
    experiment = result.experiment
    return {
        "name": experiment.terms.name,
        "status": result.status,
        "reduced": experiment.reduced,
        "measure": experiment.terms.measure,
        "parameters": experiment.parameters.model_dump(mode="json"),
        "fleet": experiment.fleet and experiment.fleet.data,
        "cpu_s": round(result.cpu_s, 2),
        "error": result.error,
        "traceback": result.traceback,
        "values": {name: _rounded(one and one.number) for name, one in result.values.items()},
    }


def save(home: Path, results: Sequence[Result], manifest: Record) -> None:
    rows = [
        {key: _one_line(one) if isinstance(one, str) else one for key, one in record.items()}
        for result in results
        for record in records(result)
    ]
    write(home / TABLE, as_csv(COLUMNS, rows))
    try:
        folder.write_json(home / MANIFEST, manifest)
    except OSError as error:
        raise RunError(f"{home / MANIFEST} cannot be written: {error.strerror}.") from None


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def write(path: Path, text: str) -> None:
    """Whole or not at all."""
    partial = path.with_suffix(".partial")
    try:
        partial.write_text(text, "utf-8", "replace")
        partial.replace(path)
    except OSError as error:
        raise RunError(f"{path} cannot be written: {error.strerror}.") from None

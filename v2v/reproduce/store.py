"""A reproduction's folder: the table, and the manifest that says what made it."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from v2v.analysis.sheets import as_csv, writing
from v2v.drivers import provenance
from v2v.log import folder
from v2v.reproduce.running import Result
from v2v.reproduce.values import Value
from v2v.reproduce.words import by_paper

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
        low, high = ours.interval if ours and ours.interval else (None, None)
        published = entry.says if claim.published is None else _rounded(claim.published)
        values = (
            *(result.paper.name, result.experiment.terms.name, claim.quantity),
            *(published, _number(ours), row.basis, row.verdict),
            *(entry.unit, _rounded(low), _rounded(high)),
            *(ours and ours.successes, ours and ours.trials, entry.wording(), entry.says),
            *(entry.topic, "quick" if result.experiment.reduced else "full", row.why),
        )
        yield dict(zip(COLUMNS, values, strict=True))


def _number(value: Value | None) -> float | None:
    return _rounded(value.number) if value else None


def _rounded(number: float | None) -> float | None:
    if number is None or not math.isfinite(number):
        return None
    return int(number) if number % 1 == 0 and abs(number) < 1e15 else float(f"{number:.6g}")


def describe(results: Sequence[Result], quick: bool, status: str) -> Record:
    return {
        "format": FORMAT,
        "status": status,
        "quick": quick,
        "versions": provenance.versions(),
        "host": provenance.host(),
        "papers": [
            {
                "name": paper.name,
                "citation": paper.terms.citation,
                "terms_sha256": hashlib.sha256(paper.terms.model_dump_json().encode()).hexdigest(),
                "experiments": [_experiment(one) for one in own],
            }
            for paper, own in by_paper(results)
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
        "values": {name: _number(one) for name, one in result.values.items()},
    }


def save(home: Path, results: Sequence[Result], manifest: Record) -> None:
    rows = (record for result in results for record in records(result))
    with writing(home):
        folder.write_text(home / TABLE, as_csv(COLUMNS, rows))
        folder.write_json(home / MANIFEST, manifest)

"""One experiment, from its measurement to a row for each claim."""

import gc
import math
import tempfile
import time
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from v2v.errors import InputError, RunError
from v2v.fleet.document import Keys
from v2v.reproduce.claims import Claim
from v2v.reproduce.file import Experiment, Paper
from v2v.reproduce.formula import Formula
from v2v.reproduce.measure import Setup
from v2v.reproduce.values import MODELLED, Basis, Value
from v2v.text import choose_from

COMPLETE, FAILED, NOT_RUN = "complete", "failed", "not-run"


@dataclass(frozen=True)
class Row:
    claim: Claim
    ours: Value | None
    basis: Basis
    verdict: str
    why: str


@dataclass
class Result:
    paper: Paper
    experiment: Experiment
    status: str = NOT_RUN
    values: Mapping[str, Value | None] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)
    cpu_s: float = 0
    error: str | None = None
    traceback: str | None = None

    def evaluate(self, formula: Formula, keys: Keys) -> Value | None:
        known = {}
        for name in formula.names:
            if name not in self.values:
                advice = choose_from(name, self.values) if self.values else "Add a `measure`."
                raise self.paper.document.error(keys, f"`{name}` was not measured. {advice}")
            if (value := self.values[name]) is None:
                return None
            known[name] = value
        try:
            value = formula.evaluate(known.__getitem__)
        except ZeroDivisionError:
            return None
        return value if math.isfinite(value.number) else None


def perform(result: Result) -> None:
    """Whatever goes wrong stays in the result, since it must not cost the other experiments."""
    started_s = time.process_time()
    try:
        result.values = _measured(result.experiment)
        result.rows = [_row(result, claim) for claim in result.experiment.claims]
        result.status = COMPLETE
        counted = result.values.items()
        if short := [name for name, one in counted if one and one.successes != one.trials]:
            raise RunError(f"some trials did not succeed, in {', '.join(short[:5])}.")
    except (InputError, RunError) as error:
        result.status, result.error = FAILED, str(error)
    except Exception as error:
        result.status, result.traceback = FAILED, traceback.format_exc()
        result.error = f"{type(error).__name__}: {error} (the traceback is in the manifest)."
    finally:
        gc.unfreeze()
        result.cpu_s = time.process_time() - started_s


def _measured(experiment: Experiment) -> dict[str, Value | None]:
    if experiment.measure is None:
        return {}
    with tempfile.TemporaryDirectory() as scratch:
        setup = Setup(experiment.parameters, experiment.fleet, Path(scratch))
        return {name.lower(): value for name, value in experiment.measure.take(setup)}


def _row(result: Result, claim: Claim) -> Row:
    ours = result.evaluate(claim.ours, (*claim.keys, "ours")) if claim.ours else None
    verdict, why = claim.entry.judge(claim.published, ours)
    basis = ours.basis if ours else claim.entry.basis or MODELLED
    return Row(claim, ours, basis, verdict, " ".join(filter(None, [why, claim.entry.note])))

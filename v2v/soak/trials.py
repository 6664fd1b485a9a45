"""The trials and their cases, and the folder that a soak leaves."""

import json
import platform
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import psutil

import v2v
from v2v.errors import InputError
from v2v.log import folder
from v2v.soak import long
from v2v.soak.terms import Check, StuckError, Terms

FORMAT = 1
RESULTS = "soak.json"

Case = Callable[[Terms], Iterator[Check]]
Record = dict[str, Any]

TRIALS: Mapping[str, Mapping[str, Case]] = {
    "long": {"fleet": long.mixed_fleet},
}


def soak(trials: Sequence[str], terms: Terms) -> Iterator[Record]:
    """Each check as it is made. RESULTS has them all so far."""
    results: Record = {
        "format": FORMAT,
        "status": "running",
        "version": v2v.__version__,
        "host": {"system": platform.platform(), "cores": psutil.cpu_count()},
        "trials": list(trials),
        **{key: getattr(terms, key) for key in ("quick", "seconds", "frames", "seed")},
        "elapsed_s": {},
        "checks": [],
    }
    try:
        for trial in trials:
            began_s = time.monotonic()
            for name, case in TRIALS[trial].items():
                for check in _checks(case, replace(terms, home=terms.home / trial / name)):
                    record = {"trial": trial, "case": name, "check": check.name}
                    record |= {"passed": check.passed, "detail": check.detail}
                    results["checks"].append(record)
                    folder.write_json(terms.home / RESULTS, results)
                    yield record
            results["elapsed_s"][trial] = round(time.monotonic() - began_s, 1)
        passed = all(one["passed"] for one in results["checks"])
        results["status"] = "passed" if passed else "failed"
    finally:
        if results["status"] == "running":
            results["status"] = "interrupted"
        folder.write_json(terms.home / RESULTS, results)


def _checks(case: Case, terms: Terms) -> Iterator[Check]:
    """A case that cannot go on has failed, and the next one is still tried."""
    try:
        yield from case(terms)
    except (StuckError, InputError, FileNotFoundError, json.JSONDecodeError) as error:
        yield Check("goes on", False, str(error))

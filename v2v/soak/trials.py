"""The trials and their cases, and the folder that a soak leaves."""

import json
import platform
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import psutil

import v2v
from v2v.errors import InputError
from v2v.log import folder
from v2v.soak import clocks, damage, disk, long, ports, signals
from v2v.soak.terms import Check, StuckError, Terms
from v2v.stacks import STACKS

FORMAT = 1
RESULTS = "soak.json"

Case = Callable[[Terms], Iterator[Check]]
Record = dict[str, Any]

_TRIALS: Mapping[str, Mapping[str, Case]] = {
    "kill": {role: partial(signals.kill, role) for role in signals.VICTIMS},
    "disk": {
        "live": partial(disk.while_logging, "udp"),
        "sim": partial(disk.while_logging, "sim"),
        "report": disk.while_reporting,
        "loopback": partial(disk.while_logging, "loopback"),
        "second-report": disk.while_remaking,
    },
    "port": {case: partial(ports.in_use, case) for case in ports.CASES},
    "clock": {f"run-{way}": partial(clocks.during_a_run, way) for way in clocks.STEPS_S}
    | {
        f"{when}-{way}": partial(clocks.between_parts, way, when)
        for when in ("before", "while", "late", "shared")
        for way in clocks.STEPS_S
    },
    "suspend": {
        "all": signals.suspend,
        **{role: partial(signals.pause, role) for role in signals.VICTIMS},
        "for-ever": signals.hang,
    },
    "damage": {stack: partial(damage.into_a_local_vehicle, stack) for stack in STACKS},
    "long": {"fleet": long.mixed_fleet},
}
# Of the trials in which a quick soak leaves some cases out.
_QUICK = {
    "disk": ("live", "sim", "report"),
    "port": ("run-local",),
    "clock": ("run-forwards", "before-backwards"),
    "suspend": ("all",),
}


def cases(trial: str, quick: bool) -> Mapping[str, Case]:
    every = _TRIALS[trial]
    return {name: every[name] for name in (_QUICK.get(trial, every) if quick else every)}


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
        for trial, name, took_s, check in _perform(trials, terms):
            results["elapsed_s"][f"{trial} {name}"] = took_s
            record = {"trial": trial, "case": name, "check": check.name}
            results["checks"].append(record | {"passed": check.passed, "detail": check.detail})
            folder.write_json(terms.home / RESULTS, results)
            yield results["checks"][-1]
        passed = all(one["passed"] for one in results["checks"])
        results["status"] = "passed" if passed else "failed"
    finally:
        if results["status"] == "running":
            results["status"] = "interrupted"
        folder.write_json(terms.home / RESULTS, results)


def _perform(trials: Sequence[str], terms: Terms) -> Iterator[tuple[str, str, float, Check]]:
    """A quick soak does two cases at a time, except the one that needs the host to keep up."""

    def perform(job: tuple[str, str, Case]) -> list[tuple[str, str, float, Check]]:
        (trial, name, case), began_s = job, time.monotonic()
        checks = list(_checks(case, replace(terms, home=terms.home / trial / name)))
        took_s = round(time.monotonic() - began_s, 1)
        return [(trial, name, took_s, check) for check in checks]

    jobs = [(trial, *case) for trial in trials for case in cases(trial, terms.quick).items()]
    paired = [job for job in jobs if terms.quick and job[0] != "long"]
    pool = ThreadPoolExecutor(2)
    try:
        yield from chain.from_iterable(pool.map(perform, paired))
    finally:
        pool.shutdown(cancel_futures=True)
    yield from chain.from_iterable(perform(job) for job in jobs if job not in paired)


def _checks(case: Case, terms: Terms) -> Iterator[Check]:
    """A case that cannot go on has failed, and the next one is still tried."""
    try:
        yield from case(terms)
    except (StuckError, InputError, FileNotFoundError, json.JSONDecodeError) as error:
        yield Check("goes on", False, str(error))

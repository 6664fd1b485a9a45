"""The trials and their cases, and the folder that a soak leaves."""

import json
import platform
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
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


def cases(trial: str, quick: bool) -> Mapping[str, Case]:
    """A quick soak has the first few of each trial's."""
    ways = list(clocks.STEPS_S)
    briefly, everything = {
        "long": (1, {"fleet": long.mixed_fleet}),
        "damage": (2, {one: partial(damage.into_a_local_vehicle, one) for one in STACKS}),
        "kill": (5, {role: partial(signals.kill, role) for role in signals.VICTIMS}),
        "disk": (
            3,
            {
                "live": partial(disk.while_logging, "udp"),
                "sim": partial(disk.while_logging, "sim"),
                "report": disk.while_reporting,
                "loopback": partial(disk.while_logging, "loopback"),
                "second-report": disk.while_remaking,
            },
        ),
        "port": (1, {case: partial(ports.in_use, case) for case in ports.CASES}),
        "clock": (
            2,
            {
                "run-forwards": partial(clocks.during_a_run, "forwards"),
                "before-backwards": partial(clocks.between_parts, "backwards", "before"),
                "run-backwards": partial(clocks.during_a_run, "backwards"),
                **{
                    f"{when}-{way}": partial(clocks.between_parts, way, when)
                    for when in ("before", "while", "shared")
                    for way in ways
                },
            },
        ),
        "suspend": (
            1,
            {
                "all": signals.suspend,
                **{role: partial(signals.pause, role) for role in signals.VICTIMS},
                "for-ever": signals.hang,
            },
        ),
    }[trial]
    return dict(list(everything.items())[: briefly if quick else None])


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
            for name, case in cases(trial, terms.quick).items():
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

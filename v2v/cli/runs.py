"""`v2v run`, its parts one by one, and `v2v report`."""

import sys
import time
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from v2v.cli.options import Fleet, Settings
from v2v.errors import InputError, RunError

if TYPE_CHECKING:
    from v2v.fleet.resolve import Plan

_INTERRUPTED = 130
_DAY_S = 86_400

Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="A new run folder.", show_default="runs/FLEET-TIME"),
]
Keys = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="The key store that the parts share. It is made if it does not exist.",
        show_default="~/.local/state/v2v/keys",
    ),
]
StartAt = Annotated[
    float | None,
    typer.Option(metavar="UNIX_TIME", help="When the fleet's time 0 is. Give every part the same."),
]


def run(fleet: Fleet, settings: Settings = None, out: Out = None) -> None:
    """Run a fleet: start everything, stop everything, and summarise."""
    from v2v.drivers.live import EVERYTHING
    from v2v.fleet.resolve import load

    _run(load(fleet, settings or []), out, EVERYTHING)


def remote(
    fleet: Fleet,
    settings: Settings = None,
    out: Out = None,
    keys: Keys = None,
    start_at: StartAt = None,
) -> None:
    """Run only a fleet's remote vehicles. Start `v2v radio` and `v2v local` first."""
    _run_part("remote", fleet, settings, out, keys, start_at)


def local(
    fleet: Fleet,
    settings: Settings = None,
    out: Out = None,
    keys: Keys = None,
    start_at: StartAt = None,
) -> None:
    """Run only a fleet's local vehicles, for its duration from the first frame."""
    _run_part("local", fleet, settings, out, keys, start_at)


def radio(fleet: Fleet, settings: Settings = None) -> None:
    """Run only a fleet's flowgraph, until Ctrl-C."""
    from v2v.analysis.caveats import from_counters
    from v2v.cli.progress import Display
    from v2v.drivers.run import relay
    from v2v.fleet.resolve import load

    plan = load(fleet, settings or [])
    if (kind := plan.fleet.link.kind) != "loopback":
        raise InputError(f"{fleet}: link.kind is {kind}, which has no radio. Use `loopback`.")
    with Display(plan.fleet.duration_s) as display:
        counters = Counter(relay(plan, display))
    print(f"{counters['transmitted']:,} frames transmitted, {counters['frames']:,} decoded.")
    for warning in from_counters(counters):
        print(f"Warning: {warning}")


def report(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders.")],
) -> None:
    """Remake summary.json and report.html from a run's logs, even those of a killed run."""
    from v2v.analysis.report import write_report
    from v2v.cli.tables import show_summary

    for folder in runs:
        show_summary(write_report(folder), folder)


def _run_part(
    part: str,
    fleet: str,
    settings: list[str] | None,
    out: Path | None,
    keys: Path | None,
    start_at: float | None,
) -> None:
    from v2v.fleet.resolve import load
    from v2v.pki.store import default_path

    plan = load(fleet, settings or [])
    if plan.fleet.link.kind == "sim":
        raise InputError(f"{fleet}: link.kind is sim, which runs in one piece. Use `v2v run`.")
    if not any(vehicle.role == part for vehicle in plan.fleet.vehicles):
        raise InputError(f"{fleet}: no vehicle has `role: {part}`. Add one.")
    if start_at is not None and not -plan.fleet.duration_s < start_at - time.time() < _DAY_S:
        advice = f"Give a Unix time in the next day; it is now {time.time():.0f}."
        raise InputError(f"--start-at {start_at:.0f}: the run would be over, or far off. {advice}")
    start_ns = None if start_at is None else round(start_at * 1e9)
    _run(plan, out, frozenset({part}), keys or default_path(), start_ns)


def _run(
    plan: "Plan",
    out: Path | None,
    parts: frozenset[str],
    keys: Path | None = None,
    start_ns: int | None = None,
) -> None:
    from v2v.cli.progress import Display
    from v2v.drivers import run as driver

    with Display(plan.fleet.duration_s) as display:
        result = driver.run(plan, out, display, parts, keys, start_ns)
    try:
        report([result.folder])
    except KeyboardInterrupt:
        print(
            f"The logs are whole. For the report, run: v2v report {result.folder}", file=sys.stderr
        )
        raise
    if result.error:
        raise RunError(result.error)
    if result.status == "interrupted":
        raise typer.Exit(_INTERRUPTED)

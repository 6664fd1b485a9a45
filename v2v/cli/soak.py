"""`v2v soak`."""

import json
import signal
from pathlib import Path
from typing import Annotated

import typer

from v2v.cli.options import Json, chosen
from v2v.errors import InputError, RunError
from v2v.text import printable

_TRIALS = ["kill", "disk", "port", "clock", "suspend", "damage", "long"]
_SECONDS, _QUICK_SECONDS = 3600, 8
_FRAMES, _QUICK_FRAMES = 1_000_000, 10_000


def register(app: typer.Typer) -> None:
    app.command()(soak)


def soak(
    trials: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TRIAL]...", help=f"Of {', '.join(_TRIALS)}.", show_default="all"),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Every trial, briefly: about two minutes in all.")
    ] = False,
    seconds: Annotated[
        int | None,
        typer.Option(
            min=_QUICK_SECONDS, max=86_400, help="Of the long trial.", show_default=str(_SECONDS)
        ),
    ] = None,
    frames: Annotated[
        int | None,
        typer.Option(min=2000, max=100_000_000, help="To damage.", show_default=f"{_FRAMES:,}"),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="Of fleets and damage.")] = 1,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new folder.", show_default="runs/soak-TIME"),
    ] = None,
    as_json: Json = False,
) -> None:
    """Check that runs hold up: an hour under attack, damaged frames, and a failing host."""
    from v2v.log import folder
    from v2v.soak import trials as soaking
    from v2v.soak.terms import Terms

    names = chosen("TRIAL", ",".join(trials) if trials else None, "trial", _TRIALS)
    for flag, given, trial in ("--seconds", seconds, "long"), ("--frames", frames, "damage"):
        if given and trial not in names:
            raise InputError(f"{flag} belongs to the trial `{trial}`. Name that too.")
    if out:
        folder.refuse_existing(out)
    home = folder.create(out, "soak", soaking.RESULTS)
    terms = Terms(
        home.resolve(),
        quick,
        seconds or (_QUICK_SECONDS if quick else _SECONDS),
        frames or (_QUICK_FRAMES if quick else _FRAMES),
        seed,
        lambda text: typer.echo(printable(text), err=True),
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    terms.tell(f"Trials: {', '.join(names)}. Logs go to {home}")
    made, failed, heading = 0, 0, ""
    try:
        for record in soaking.soak(names, terms):
            made, failed = made + 1, failed + (not record["passed"])
            if as_json:
                print(json.dumps(record), flush=True)
                continue
            if heading != (heading := f"{record['trial']}: {record['case']}"):
                print(heading)
            verdict = "ok" if record["passed"] else "FAILED"
            print(printable(f"  {verdict:6} {record['check']}: {record['detail']}"), flush=True)
    except OSError as error:
        raise RunError(f"the soak stopped: {error.filename or home}: {error.strerror}.") from None
    if failed:
        raise RunError(f"{failed} of {made} checks failed. Their logs are in {home}.")
    terms.tell(f"All {made} checks passed.")

"""`v2v report`."""

from pathlib import Path
from typing import Annotated

import typer

from v2v.errors import InputError
from v2v.text import printable

_MERGED_IF = (
    "A sender's and a listener's folders merge if their fleets name the same vehicles, "
    "and they overlap in time or share a frame."
)


def report(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="Run folders, or comparisons'.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="For the merged run.", show_default="runs/FLEET-merged-TIME"
        ),
    ] = None,
) -> None:
    """Remake summary.json and report.html from the logs. The hosts of one trial are merged."""
    from v2v.analysis.comparison.record import is_comparison
    from v2v.analysis.report import write_report
    from v2v.cli.tables import show_summary
    from v2v.log.folder import read_manifest
    from v2v.log.trial import find_trials

    comparisons = [folder for folder in runs if is_comparison(folder)]
    runs = [folder for folder in runs if folder not in comparisons]
    trials = find_trials(runs) if len(runs) > 1 else []
    if out and len(trials) != 1:
        raise InputError(f"--out: these folders hold {len(trials)} trials, not one. {_MERGED_IF}")
    for folder in comparisons:
        from v2v.analysis.comparison.report import remake
        from v2v.cli.comparing import show_comparison

        show_comparison(remake(folder), folder)
    merged = {part.path.resolve() for trial in trials for part in trial}
    for folder in runs:
        summary = write_report(folder)
        if folder.resolve() not in merged:
            show_summary(summary, folder)
    for trial in trials:
        from v2v.log.merge import merge

        folder = merge(trial, out)
        show_summary(write_report(folder), folder)
    for folder in runs if len(runs) > 1 else ():
        if folder.resolve() not in merged and "clock" in read_manifest(folder):
            print(printable(f"Note: {folder} was merged with no other. {_MERGED_IF}"))

"""`v2v report`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from v2v.cli.options import chosen
from v2v.errors import InputError
from v2v.text import printable

_FORMATS = ("pdf", "svg")
_MERGED_IF = (
    "A sender's and a listener's folders merge if their fleets name the same vehicles, "
    "and they overlap in time or share a frame."
)


def report(
    runs: Annotated[
        list[Path],
        typer.Argument(metavar="RUN...", help="Folders of runs, comparisons or sweeps."),
    ],
    figures: Annotated[
        str | None,
        typer.Option(
            metavar="pdf|svg",
            help="Also write each figure to figures/, with its data, and each table as CSV to "
            "tables/, for a paper. pdf,svg gives both.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="For the merged run.", show_default="runs/FLEET-merged-TIME"
        ),
    ] = None,
) -> None:
    """Remake report.html from the logs, or a paper's figures. One trial's hosts are merged."""
    from v2v.analysis.comparison.record import is_comparison
    from v2v.analysis.report import write_report
    from v2v.cli.tables import show_summary
    from v2v.log.folder import read_manifest
    from v2v.log.kinds import holder, is_sweep
    from v2v.log.trial import find_trials

    formats = [] if figures is None else chosen("--figures", figures, "format", _FORMATS)
    runs = list(map(holder, runs))
    comparisons, sweeps = list(filter(is_comparison, runs)), list(filter(is_sweep, runs))
    runs = [folder for folder in runs if folder not in (*comparisons, *sweeps)]
    trials = find_trials(runs) if len(runs) > 1 else []
    if out and len(trials) != 1:
        raise InputError(f"--out: these folders hold {len(trials)} trials, not one. {_MERGED_IF}")
    for folder in comparisons:
        from v2v.analysis.comparison.report import remake
        from v2v.cli.comparing import show_comparison

        show_comparison(remake(folder, formats), folder, formats=formats)
    for folder in sweeps:
        _sweep(folder, formats)
    merged = {part.path.resolve() for trial in trials for part in trial}
    for folder in runs:
        if folder.resolve() in merged:
            write_report(folder)
        else:
            show_summary(write_report(folder, formats), folder, formats)
    for trial in trials:
        from v2v.log.merge import merge

        folder = merge(trial, out)
        show_summary(write_report(folder, formats), folder, formats)
    for folder in runs if len(runs) > 1 else ():
        if folder.resolve() not in merged and "clock" in read_manifest(folder):
            print(printable(f"Note: {folder} was merged with no other. {_MERGED_IF}"))


def conclude(folder: Path) -> None:
    """What follows a run."""
    from v2v.analysis.report import pages_wanted, write_report
    from v2v.cli.tables import show_summary

    show_summary(write_report(folder, page=pages_wanted()), folder)


def _sweep(folder: Path, formats: Sequence[str]) -> None:
    from v2v.analysis.sheets import writing
    from v2v.cli.sweeping import show_sweep
    from v2v.sweep.reopen import reopen
    from v2v.sweep.report import write_page, write_tables

    results, from_runs = reopen(folder)
    with writing(folder):
        if from_runs:
            write_tables(results)
        write_page(results, formats)
    show_sweep(results, formats=formats)

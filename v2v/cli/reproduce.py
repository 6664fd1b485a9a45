"""`v2v reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from v2v.cli.options import Json, chosen
from v2v.cli.runs import INTERRUPTED
from v2v.errors import RunError

_PAPERS = "hash-chain, avod, etsi-benchmark, signature-split or hecc; or a YAML file like theirs."


def reproduce(
    paper: Annotated[
        str | None, typer.Argument(metavar="[PAPER]", help=_PAPERS, show_default="all")
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Take smaller samples, which are labelled as such.")
    ] = False,
    only: Annotated[
        str | None, typer.Option(metavar="A,B", help="Only the experiments of these names.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new folder.", show_default="runs/PAPER-reproduce-TIME"),
    ] = None,
    as_json: Json = False,
) -> None:
    """Run a paper's experiments, and judge each published value against ours."""
    from v2v import bundled
    from v2v.cli.reproducing import run_all
    from v2v.log import folder
    from v2v.reproduce import store, words
    from v2v.reproduce.file import read_paper
    from v2v.reproduce.running import Result

    given = list(bundled.papers()) if paper is None or paper.lower() == "all" else [paper]
    papers = [read_paper(one, quick) for one in given]
    every = [(one, experiment) for one in papers for experiment in one.experiments]
    known = dict.fromkeys(experiment.terms.name.lower() for _, experiment in every)
    names = chosen("--only", only, "known experiment", list(known))
    results = [Result(*pair) for pair in every if pair[1].terms.name.lower() in names]
    if out:
        folder.refuse_existing(out)
    stem = papers[0].name if len(papers) == 1 else "papers"
    home = folder.create(out, f"{stem}-reproduce", store.MANIFEST)
    if run_all(results, home, quick, as_json) == "interrupted":
        raise typer.Exit(INTERRUPTED)
    if failures := list(words.failures(results)):
        raise RunError("\n".join(failures))


def register(app: typer.Typer) -> None:
    app.command()(reproduce)

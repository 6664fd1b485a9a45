"""`v2v reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from v2v.cli.options import Json


def reproduce(
    paper: Annotated[str | None, typer.Argument(metavar="[PAPER]")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Smaller samples.")] = False,
    only: Annotated[str | None, typer.Option(metavar="A,B", help="These experiments.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR")] = None,
    as_json: Json = False,
) -> None:
    """Run a paper's experiments, and set each published value beside ours."""
    from v2v import bundled
    from v2v.cli.tables import show_records
    from v2v.log import folder
    from v2v.reproduce import store
    from v2v.reproduce.file import read_paper
    from v2v.reproduce.running import Result, perform

    papers = [read_paper(name, quick) for name in ([paper] if paper else bundled.papers())]
    results = [Result(one, experiment) for one in papers for experiment in one.experiments]
    results = [one for one in results if not only or one.experiment.terms.name in only.split(",")]
    home = folder.create(out, "reproduce", store.MANIFEST)
    formats = {"quantity": "", "published": "g", "ours": "g", "low": "g", "high": "g"}
    for result in results:
        perform(result)
        print(result.experiment.terms.name, result.cpu_s, result.traceback or result.error or "")
        show_records(store.records(result), as_json, formats | {"basis": "", "verdict": ""})
        store.save(home, results, store.describe(results, quick, "running"))


def register(app: typer.Typer) -> None:
    app.command()(reproduce)

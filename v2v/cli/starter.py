"""`v2v init` and `v2v schema`."""

import json
import shlex
from importlib import resources
from pathlib import Path
from typing import Annotated, Any

import typer

from v2v.errors import InputError
from v2v.text import choose_from, printable

KINDS = "fleet", "sweep", "profile", "costs"
_USUAL_NAME = "fleet.yaml"
_SCHEMA_FILE = "v2v-fleet.schema.json"


def register(app: typer.Typer) -> None:
    app.command()(init)
    app.command()(schema)


def init(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A new YAML file, or a folder for fleet.yaml.")
    ] = Path(_USUAL_NAME),
) -> None:
    """Write a commented fleet to start from, and its schema for editors."""
    try:
        file = file / _USUAL_NAME if file.is_dir() else file
        if file.name == _SCHEMA_FILE:
            raise InputError(f"{file}: that is the schema's name. Choose another.")
        starter = resources.files("v2v.fleet").joinpath("starter.yaml").read_text("utf-8")
        if not _create(file, f"# yaml-language-server: $schema=./{_SCHEMA_FILE}\n{starter}"):
            raise InputError(f"{file} exists, and is left as it is. Name a new file.")
        lines, beside, text = [f"Wrote {file}."], file.with_name(_SCHEMA_FILE), _text("fleet")
        if _create(beside, text):
            lines.append(f"Wrote {beside}, from which editors complete its keys.")
        elif not beside.is_file() or beside.read_bytes() != text.encode():
            renew = f"v2v schema > {shlex.quote(str(beside))}"
            lines.append(f"Kept {beside}, which is not this release's. To renew it: {renew}")
    except OSError as error:
        raise InputError(f"{file}: cannot be written: {error.strerror}. Name another.") from None
    print(printable("\n".join([*lines, f"Next: v2v run {shlex.quote(str(file))}"])))


def schema(
    kind: Annotated[
        str, typer.Argument(metavar="KIND", help="fleet, sweep, profile (of a USRP) or costs.")
    ] = "fleet",
) -> None:
    """Print the JSON Schema of a kind of YAML file, for an editor."""
    if kind.lower() not in KINDS:
        raise InputError(f"`{kind[:60]}` is not a kind of file. {choose_from(kind, KINDS)}")
    print(_text(kind.lower()), end="")


def schema_of(kind: str) -> dict[str, Any]:
    from v2v.fleet.costs import CostTable
    from v2v.fleet.json_schema import for_model
    from v2v.fleet.schema import Fleet
    from v2v.fleet.usrp import Usrp

    if kind == "sweep":
        from v2v.sweep.json_schema import for_sweep

        return for_sweep()
    if kind == "fleet":
        peopled = {"if": {"required": ["traffic"]}, "then": {}, "else": {"required": ["vehicles"]}}
        return for_model(Fleet, "v2v fleet") | peopled
    if kind == "profile":
        return for_model(Usrp, "v2v USRP profile")
    return for_model(CostTable, "v2v cost table")


def _text(kind: str) -> str:
    return json.dumps(schema_of(kind), indent=1) + "\n"


def _create(path: Path, text: str) -> bool:
    """False if something has that name, if only a broken link."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        return False
    return True

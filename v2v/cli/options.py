"""Arguments that several commands take."""

from typing import Annotated

import typer

Fleet = Annotated[
    str, typer.Argument(metavar="FLEET", help="A YAML file, or a bundled name such as demo.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY.PATH=VALUE", help="Override a key. May be repeated."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object per line.")]
Only = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Only this vehicle, or these of a `count`. May be repeated."),
]
Transmit = Annotated[
    bool, typer.Option("--transmit", help="Allow a USRP to radiate. Nothing else does.")
]

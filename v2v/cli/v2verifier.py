"""V2Verifier's commands, and `v2v import`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from v2v.cli import old_words, runs
from v2v.cli.old_links import locate
from v2v.errors import InputError
from v2v.text import printable

_PANEL = "Coming from V2Verifier"
_ROLES: dict[str, Callable[..., None]] = {"transmitter": runs.remote, "receiver": runs.local}
_ANY_ROLE = (*_ROLES, "remote", "local")
_RAW = {"ignore_unknown_options": True, "allow_extra_args": True}


def register(app: typer.Typer) -> None:
    for command in app.registered_commands:
        if command.callback in (runs.run, runs.remote, runs.local):
            command.cls = old_words.Command
    app.command("import", rich_help_panel=_PANEL)(import_)
    for name, role in _ROLES.items():
        same = f"The same as `v2v {role.__name__}`."
        app.command(name, cls=old_words.Command, help=same, rich_help_panel=_PANEL)(role)
    app.command(cls=_RoleFollows, context_settings=_RAW, rich_help_panel=_PANEL)(dsrc)
    app.command(context_settings=_RAW, rich_help_panel=_PANEL)(cv2x)


def import_(
    config: Annotated[
        str | None,
        typer.Argument(
            metavar="CONFIG",
            help="An init.yml or a config.json, or its folder.",
            show_default="the one here",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", metavar="FILE", help="A new fleet.", show_default="standard output"
        ),
    ] = None,
) -> None:
    """Write the fleet that does what a V2Verifier configuration does."""
    from v2v.fleet.imported import Imported
    from v2v.fleet.resolve import read_fleet, resolve
    from v2v.v2verifier.writing import fleet_text

    document = read_fleet(config := locate(config))
    if not isinstance(document, Imported):
        problem = "not V2Verifier's, which has `remoteConfig` or `scenario`"
        raise InputError(f"{config}: {problem}. Name an init.yml or a config.json.")
    notes = resolve(document).notes
    text = fleet_text(document.conversion, document.path, out and out.parent)
    if out:
        try:
            out.parent.mkdir(parents=True, exist_ok=True)
            with out.open("x", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise InputError(f"{out}: {error.strerror}. Choose another --out.") from None
    print(printable(f"Wrote {out}.\n") if out else text, end="")
    for note in notes:
        print(printable(f"Note: {note}"), file=sys.stderr)


class _RoleFollows(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The role's own command reads the rest, even --help."""
        if not any(word in _ANY_ROLE for word in args):
            return super().parse_args(ctx, args)
        ctx.args = args
        return args


def dsrc(context: typer.Context) -> None:
    """V2Verifier 3.0's order of words, as in: v2v dsrc receiver nogui --test"""
    words = list(context.args)
    if {"initiate", "respond"} & set(words):
        raise InputError(
            "initiate and respond: vehicles here ask for an unknown certificate, and answer, in "
            "every run. Use `v2v run`, and give the local vehicle `transmit: true`."
        )
    if not (role := next((word for word in words if word in _ANY_ROLE), None)):
        raise InputError("dsrc: add transmitter or receiver, as in `v2v dsrc receiver --test`.")
    words.remove(role)
    group: Any = context.find_root()
    command = group.command.get_command(group, role)
    with command.make_context(role, ["--dsrc", *words], parent=group) as inner:
        command.invoke(inner)


def cv2x() -> None:
    """Say what v2v offers in place of C-V2X."""
    raise InputError(old_words.CV2X)

"""What `--help` and docs/commands.md say of a command, without Typer's names for Python types."""

import inspect
from collections.abc import Iterator
from enum import Enum
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup


def use_for(app: typer.Typer) -> None:
    """Call it once every command is registered."""
    app.info.cls, app.rich_markup_mode = _Group, None
    for command in app.registered_commands:
        own = command.cls or TyperCommand
        command.cls = _Command if own is TyperCommand else type(own.__name__, (_Command, own), {})
    for group in app.registered_groups:
        assert group.typer_instance
        group.cls = _Group
        use_for(group.typer_instance)


def paragraphs(command: Any) -> list[str]:
    text = inspect.cleandoc(command.help or "")
    return [" ".join(paragraph.split()) for paragraph in text.split("\n\n")]


def subcommands(command: Any) -> dict[str, Any]:
    return {name: one for name, one in getattr(command, "commands", {}).items() if not one.hidden}


def synopsis(command: Any) -> list[str]:
    """What follows the command's name: all that it must be given."""
    if subcommands(command):
        return ["COMMAND"]
    words = []
    for one in command.params:
        if one.required or (isinstance(one, TyperArgument) and not one.hidden):
            words.append(_term(one) if one.required else f"[{_term(one)}]")
    return words


def parameters(command: Any, arguments: bool) -> Iterator[tuple[str, str]]:
    """Each argument or each option as it is typed, and what it means."""
    for one in command.params:
        if isinstance(one, TyperArgument) == arguments and not one.hidden:
            yield _term(one), " ".join(filter(None, [one.help, _default(one)]))


def _term(one: Any) -> str:
    if isinstance(one, TyperArgument):
        name = (one.metavar or str(one.name)).upper().translate(dict.fromkeys(b"[]."))
        return name + "..." * (one.nargs != 1)
    names = ", ".join(sorted([*one.opts, *one.secondary_opts], key=lambda name: "--" in name))
    return names if one.is_flag or one.count else f"{names} {one.metavar or _value(one)}"


def _value(option: Any) -> str:
    numeric = isinstance(option.default, int | float) or getattr(option, "min", None) is not None
    return "N" if numeric else str(option.opts[0].rpartition("-")[2]).upper()


def _default(one: Any) -> str:
    shown = one.show_default if isinstance(one.show_default, str) else one.default
    if shown is None or isinstance(shown, bool) or one.show_default is False or shown == "":
        return ""
    return f"Default: {shown.value if isinstance(shown, Enum) else shown}."


def _write(command: Any, ctx: Any, formatter: Any) -> None:
    command.format_usage(ctx, formatter)
    for paragraph in paragraphs(command):
        formatter.write_paragraph()
        formatter.write_text(paragraph)
    sections: dict[str, list[tuple[str, str]]] = {"Commands": []}
    for name, one in subcommands(command).items():
        panel = one.rich_help_panel if isinstance(one.rich_help_panel, str) else "Commands"
        sections.setdefault(panel, []).append((name, paragraphs(one)[0]))
    sections["Arguments"] = list(parameters(command, arguments=True))
    sections["Options"] = [*parameters(command, arguments=False), ("--help", "Show this help.")]
    for title, rows in sections.items():
        if rows:
            with formatter.section(title):
                formatter.write_dl(rows)


class _Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*synopsis(self), "[OPTIONS]"]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _write(self, ctx, formatter)


class _Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _write(self, ctx, formatter)

"""Writes docs/commands.md from the commands' own help. Run it after changing any of that."""

import inspect
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from v2v.cli import app, usage

PAGE = Path(__file__).resolve().parent.parent / "docs/commands.md"
_SHARED_BY = 3  # An option that this many commands describe alike is described once.
_HEAD = """\
# Commands

This page is made from each command's `--help` by `python tools/command_reference.py`.
`v2v --version` prints the release.

The exit status is 0 when done, 1 if the run failed, 2 for bad input, and 130 after Ctrl-C.
"""


def _commands(command: Any, name: str) -> Iterator[tuple[str, Any]]:
    below = usage.subcommands(command)
    if not below:
        yield name, command
    for word, one in below.items():
        yield from _commands(one, f"{name} {word}")


def _rows(command: Any) -> list[tuple[str, str]]:
    return [*usage.parameters(command, arguments=True), *usage.parameters(command, arguments=False)]


def _prose(text: str) -> str:
    """Options become code, and nothing else is taken for Markdown."""
    parts = text.split("`")
    for index in range(0, len(parts), 2):
        plain = re.sub(r"[*~<\\]", r"\\\g<0>", parts[index])
        parts[index] = re.sub(r"(?<![\w-])--[a-z][a-z-]*", r"`\g<0>`", plain)
    return "`".join(parts)


def _table(rows: list[tuple[str, str]]) -> str:
    cells = ((f"`{term}`", _prose(meaning)) for term, meaning in rows)
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in cells)
    return "| Takes | Meaning |\n|---|---|\n" + "".join(f"| {line} |\n" for line in lines)


def render() -> str:
    commands = dict(_commands(typer.main.get_command(app), "v2v"))
    # An alias runs the function of an earlier command, and its own text says which.
    firsts = {inspect.unwrap(one.callback): name for name, one in reversed(commands.items())}
    rows = {name: _rows(one) * (name in firsts.values()) for name, one in commands.items()}
    uses = Counter(row for own in rows.values() for row in own)
    shared: dict[str, str] = {}
    for (term, meaning), count in uses.most_common():
        if count >= _SHARED_BY:
            shared.setdefault(term, meaning)
    index = " · ".join(f"[{name[4:]}](#{name.replace(' ', '-')})" for name in commands)
    parts = [_HEAD, f"{index}\n", "## Shared arguments and options\n", _table(list(shared.items()))]
    for name, command in commands.items():
        own = [row for row in rows[name] if row not in shared.items()]
        given = usage.synopsis(command)
        also = [term for term, meaning in rows[name] if shared.get(term) == meaning]
        given += [f"[{term}]" for term in also if term.startswith("-") and term not in given]
        text = _prose(" ".join(usage.paragraphs(command)))
        parts += [f"## {name}\n", f"`{' '.join([name, *given])}`\n" * bool(given), f"{text}\n"]
        parts += [_table(own)] * bool(own)
    return "\n".join(filter(None, parts))


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")

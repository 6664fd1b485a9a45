"""`--help`, and the reference that is made from it."""

import re
import runpy
from pathlib import Path

import typer
from typer.testing import CliRunner

from v2v.cli import app, usage

ROOT = Path(__file__).resolve().parents[2]


def commands(command=None, words=()):
    command = command or typer.main.get_command(app)
    yield words, command
    for word, one in usage.subcommands(command).items():
        yield from commands(one, (*words, word))


def test_help_names_every_option_and_no_python_type():
    for words, command in commands():
        text = command.get_help(command.context_class(command, info_name="v2v"))
        assert not re.search(r"<\w+.*>|\{[A-Z]", text), words
        for one in (one for one in command.params if not one.hidden):
            assert one.help, (words, one.name)
            assert all(name in text for name in one.opts if name.startswith("-"))
    assert "Commands:" in CliRunner().invoke(app, ["keys"]).output


def test_the_command_reference_is_current():
    tool = runpy.run_path(str(ROOT / "tools/command_reference.py"))
    assert tool["PAGE"].read_text() == tool["render"](), "Run tools/command_reference.py"

"""Reads the manual: its pages, and the commands, files and links in them."""

import re
import shlex
from pathlib import Path

import typer
from markdown_it import MarkdownIt

from v2v.cli import app

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted(
    str(path.relative_to(ROOT)) for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
)


def tokens(page):
    for token in MarkdownIt().enable("table").parse((ROOT / page).read_text()):
        yield token
        yield from token.children or ()


def blocks(page, *languages):
    return [one for one in tokens(page) if one.type == "fence" and one.info in languages]


def files(page):
    """A block whose first line is a comment with a file's name is that file."""
    for block in blocks(page, "yaml", "python", "csv"):
        if named := re.match(r"# ([\w-]+\.\w+)\n", block.content):
            yield named[1], block.content[named.end() :]


def commands(page):
    """Each line of an `sh` block, and each after a prompt in a `console` block."""
    for block in blocks(page, "sh", "console"):
        for line in block.content.replace("\\\n", " ").splitlines():
            command = re.sub(r"(^|\s+)# .*", "", line.removeprefix("$ ")).strip()
            if command and (block.info == "sh" or line.startswith("$ ")):
                yield command.replace(".venv/bin/", "")


def find(words):
    """The command that the words after `v2v` name, and the words that are left."""
    command = typer.main.get_command(app)
    while words and words[0] in getattr(command, "commands", {}):
        command, words = command.commands[words[0]], words[1:]
    return command, words


def parse(line):
    """Raises an error unless `v2v` would accept these arguments."""
    command, words = find(shlex.split(line)[1:])
    assert not hasattr(command, "commands"), line
    command.make_context("v2v", words)


def anchors(page):
    found = list(tokens(page))
    titles = (found[n + 1].content for n, one in enumerate(found) if one.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}

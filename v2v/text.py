"""Users' text, made safe for a terminal or a spreadsheet."""

import csv
import difflib
import functools
import io
import re
from collections.abc import Iterable

# A line end, the joiners of Persian, Indic scripts and emoji, and the ideographic space.
_HARMLESS = "\n\u200c\u200d\u3000"


def printable(text: str) -> str:
    """Control characters become visible escapes, so they cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in _HARMLESS else ascii(c)[1:-1] for c in text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", " ").strip()


def is_number(text: str) -> bool:
    return bool(re.fullmatch(r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text))


def cell(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "'")) else text


def uncell(text: str) -> str:
    return text.removeprefix("'")


def choose_from(given: str, choices: Iterable[str]) -> str:
    """The advice for a word that is not among the choices."""
    choices = list(choices)
    spelt = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(given[:80].lower(), spelt, n=1)
    guess = f"Did you mean {spelt[close[0]]}? " if close else ""
    return f"{guess}Choose from: {', '.join(choices)}."


@functools.cache
def csv_field(text: str) -> str:
    """A name as a CSV field, for rows that are joined by hand, which is quicker."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow([cell(text), ""])
    return line.getvalue()[:-1]

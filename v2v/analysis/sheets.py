"""Derived tables as CSV: raw numbers, and text that no spreadsheet or terminal will act on."""

import contextlib
import csv
import errno
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from v2v.errors import RunError
from v2v.text import cell, is_number, one_line

_FULL = errno.ENOSPC, errno.EDQUOT


def as_csv(keys: Iterable[str], rows: Iterable[Mapping[str, Any]]) -> str:
    keys = list(dict.fromkeys(keys))
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(map(_field, keys))
    table.writerows([_field(row.get(key)) for key in keys] for row in rows)
    return text.getvalue()


def whole_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """Of every key that any row has, but for those that start with `_`."""
    keys = dict.fromkeys(key for row in rows for key in row)
    tidy = ({key: _rounded(value) for key, value in row.items()} for row in rows)
    return as_csv((key for key in keys if not key.startswith("_")), tidy)


def _rounded(value: object) -> object:
    """To ten digits, which drops only arithmetic's noise."""
    return f"{value:.10g}" if isinstance(value, float) else value


def _field(value: object) -> object:
    if not isinstance(value, str):
        return value
    return value if value[:1] == "-" and is_number(value) else cell(one_line(value))


@contextlib.contextmanager
def writing(home: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = f" Free some space, and run: v2v report {home}" * (error.errno in _FULL)
        raise RunError(f"{home}: the report cannot be written: {error.strerror}.{advice}") from None

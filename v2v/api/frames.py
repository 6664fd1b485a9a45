"""Tables as data frames, whose types do not depend on what a run happened to log."""

import contextlib
import csv
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from v2v.log import folder, group_leader
from v2v.log.columns import EMPTY, Array, Batch, Field, read_columns
from v2v.log.reader import Span, read_rows
from v2v.text import is_number, uncell

_HEADERS = {
    **folder.HEADERS,
    folder.THREATS: ",".join(Span._fields),
    folder.BUSY: folder.BUSY_HEADER,
    folder.QUERIES: folder.QUERIES_HEADER,
    folder.GROUP_LEADER: group_leader.HEADER,
}
_LATER = {"more_frame_ids", "clock_uncertainty_ns", "surplus", "kind", "overlap_ns", "threat"}
_FLAGS = {"surplus", "observed"}
_INTEGER = re.compile(r"(.*_)?(ns|bytes|frames|id)|message|query|report|format")
_REAL = re.compile(r".*_(m|db|ratio|mps|deg)|lat|lon")

# Of derived tables. Any other column of figures holds reals.
_WORDS = re.compile(
    r"variant|scheme|policy|cpu|status|warnings|error|folder|strength|label|group|metric|along"
    r"|outcome|group_security|group_caveat|.*_basis|.*_times"
)
_COUNTS = re.compile(
    r"repetition|seed|n|runs|crossings|listeners|messages|on_time|skipped|late|dropped|lost|sent"
    r"|heard|queued|delivered|inter_arrivals|queries|queries_answered|.*_(samples|received)"
    r"|(real|unannounced|warmup)_threats|(missed_|false_)?alerts|.*queue_timeouts|honest_skipped"
    r"|attack_accepted|missed_but_masked|missed_unheard|verifications_worst_second"
)
_TRUTHS = re.compile(r"has_interval|doubtful|.*_is_lower_bound")


def from_log(run: Path, name: str) -> pd.DataFrame:
    """A file that is not there gives no rows, and a column that an older log lacks is empty."""
    path, usual = run / name, _HEADERS[name].split(",")
    names = list(dict.fromkeys([*usual, *_header(path)]))
    fields = {key: _field(name, key) for key in names}
    parts: dict[str, list[Array]] = {key: [] for key in names}
    for batch in read_columns(path, fields) if path.exists() else ():
        for key, one in fields.items():
            parts[key].append(_column(batch, key, one))
    return pd.DataFrame({key: _joined(key, fields[key], parts.pop(key)) for key in names})


def _header(path: Path) -> list[str]:
    with (
        contextlib.suppress(OSError, csv.Error),
        path.open(encoding="utf-8-sig", errors="replace") as file,
    ):
        if (line := file.readline(1 << 16)).endswith("\n"):
            return list(filter(None, next(csv.reader([line]))))
    return []


def _field(table: str, key: str) -> Field:
    absent = "" if key in _LATER else None
    if (table, key) != (folder.GROUP_LEADER, "message"):
        for kind, pattern in ((int, _INTEGER), (float, _REAL)):
            if pattern.fullmatch(key):
                return Field(kind, blank=True, absent=absent)
    return Field(str, absent=absent, name=True)


def _column(batch: Batch, key: str, one: Field) -> Array:
    if one.kind is not str:
        return batch[key]
    return batch.words[key].map(*((bool, bool) if key in _FLAGS else (str, object)))


def _joined(key: str, one: Field, parts: list[Array]) -> Any:
    dtype = {int: np.int64, float: np.float64, str: bool if key in _FLAGS else object}[one.kind]
    values = np.concatenate([np.zeros(0, dtype), *parts])
    if one.kind is int:
        return pd.arrays.IntegerArray(values, values == EMPTY)
    return pd.Series(values, dtype=str) if dtype is object else values


def from_csv(path: Path, varied: Sequence[str] = ()) -> pd.DataFrame:
    rows = list(read_rows(path, lambda row: {uncell(k): uncell(v) for k, v in row.items()}))
    return from_rows(rows[0] if rows else map(uncell, _header(path)), rows, varied)


def from_rows(
    keys: Iterable[str], rows: Sequence[Mapping[str, Any]], varied: Sequence[str] = ()
) -> pd.DataFrame:
    """`varied` are fleet keys, whose values may be of any type."""
    columns = {key: ["" if row.get(key) is None else str(row[key]) for row in rows] for key in keys}
    return pd.DataFrame({k: _typed(k, texts, k in varied) for k, texts in columns.items()})


def _typed(key: str, texts: list[str], varied: bool) -> Any:
    given = list(filter(None, texts))
    if varied:
        named = key.endswith("name") or any(re.match(r"0\d", text) for text in given)
        if named or not all(map(is_number, given)):
            return pd.Series(texts, dtype=str)
    elif _TRUTHS.fullmatch(key):
        return pd.array([text == "True" if text else None for text in texts], "boolean")
    elif _WORDS.fullmatch(key) or not all(map(is_number, given)):
        return pd.Series(texts, dtype=str)
    whole = all(re.fullmatch(r"-?\d{1,19}", text) and abs(int(text)) < 2**63 for text in given)
    if whole and (varied or _COUNTS.fullmatch(key)):
        return pd.array([int(text) if text else None for text in texts], "Int64")
    return np.array([float(text) if text else math.nan for text in texts])

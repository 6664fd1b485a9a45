"""The keys of an init.yml or a config.json, and which of them were never asked for."""

import difflib
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from v2v.errors import InputError

Keys = tuple[str | int, ...]

_NAMES = "init.yml", "config.json"
_SECTIONS = {"remoteconfig", "localconfig", "scenario"}
_NUMBER = re.compile(r"[0-9]+(\.[0-9]*)?([eE]\+?[0-9]+)?")


def is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # The name is too long, or its folder is closed to us.
        return False


def find(folder: Path, json_first: bool = False) -> Path | None:
    """The configuration that V2Verifier would read, if it were run there."""
    names = [*(_NAMES[::-1] if json_first else _NAMES), "../config.json"]  # 3.0.0 ran in `build`.
    return next((folder / name for name in names if is_file(folder / name)), None)


def is_config(data: Any) -> bool:
    return isinstance(data, dict) and bool(_SECTIONS & set(data)) and "vehicles" not in data


class Config:
    def __init__(
        self,
        path: Path,
        data: Mapping[str, Any],
        place: Callable[[Keys], str],
        spelt: Callable[[Keys], str],
    ) -> None:
        """`data` has its keys in lower case, and its values as text."""
        self.path, self._data, self._place, self._spelt = path, data, place, spelt
        self._asked: set[Keys] = set()

    def has(self, name: str) -> bool:
        return self._at(_keys(name)) is not None

    def _at(self, keys: Keys) -> Any:
        found: Any = self._data
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found

    def take(self, name: str, needed: bool = False) -> Any:
        self._asked.add(keys := _keys(name))
        if (value := self._at(keys)) is None and needed:
            while len(keys) > 1 and self._at(keys[:-1]) is None:  # Its section may be misspelt.
                keys = keys[:-1]
            others = [key for key in self._group(keys[:-1]) if (*keys[:-1], key) not in self._asked]
            close = difflib.get_close_matches(str(keys[-1]), others, 1, 0.8)
            advice = (
                f"Is `{self._spelt((*keys[:-1], *close))}` meant to be that?"
                if close
                else "Add it."
            )
            raise self.error(name, f"missing. {advice}")
        return value

    def _group(self, keys: Keys) -> Mapping[str, Any]:
        return group if isinstance(group := self._at(keys), dict) else {}

    def word(self, name: str) -> str | None:
        if not isinstance(value := self.take(name), str | None):
            raise self.error(name, "this should be a single word.")
        return value

    def words(self, name: str) -> list[str]:
        value = self.take(name, needed=True)
        words = value if isinstance(value, list) else [value]
        if not all(isinstance(word, str) for word in words):
            raise self.error(name, "this should be a list of files, one on each line after `- `.")
        return words

    def count(self, name: str, least: int, most: int, default: int | None = None) -> int:
        if (value := self.take(name, needed=default is None)) is None:
            return default or 0
        spelt = isinstance(value, str) and _NUMBER.fullmatch(value.strip())
        if not (spelt and (number := float(value)).is_integer() and least <= number <= most):
            shown = f"`{value[:60]}`" if isinstance(value, str) else "this"
            raise self.error(name, f"{shown} should be a whole number from {least} to {most:,}.")
        return int(number)

    def error(self, name: str, problem: str) -> InputError:
        return InputError(f"{self._place(_keys(name))}: {name}: {problem}")

    def file(self, name: str) -> Path:
        return self.path.parent / name.strip().replace("\\", "/")

    def unasked(self, keys: Keys = ()) -> Iterator[str]:
        for key, value in self._group(keys).items():
            if (below := (*keys, key)) in self._asked:
                continue
            yield from self.unasked(below) if isinstance(value, dict) else [self._dotted(below)]

    def _dotted(self, keys: Keys) -> str:
        return ".".join(self._spelt(keys[: depth + 1])[:60] for depth in range(len(keys)))


def _keys(name: str) -> Keys:
    return tuple(name.lower().split("."))

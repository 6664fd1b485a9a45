"""A YAML file as plain data that remembers where each key was typed."""

import codecs
import copy
import itertools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import pydantic

from v2v.errors import InputError
from v2v.fleet import mistakes, names, parsing, paths
from v2v.fleet.mistakes import KeyProblem as KeyProblem
from v2v.fleet.parsing import Keys as Keys
from v2v.fleet.parsing import Node
from v2v.text import choose_from

MAX_BYTES = 1_000_000
SPARE = "x-"  # Starts a key at the top that is only there to hold anchors, as in Docker Compose.
_MAX_ERRORS = 10
_MAX_CHOICES = 50
_XML = re.compile(rb"(\xef\xbb\xbf)?\s*<[?!a-zA-Z]")
_BY_NAME = "attacks"  # The keys of this group are vehicles' names, so they keep their case.

Model = TypeVar("Model", bound=pydantic.BaseModel)


class _Place(NamedTuple):
    text: str
    spelt: str = ""  # The key, with its capitals.
    blank: bool = False
    spare: bool = False  # It may be there only for its anchors.


class Document:
    data: Any
    _places: dict[Keys, _Place]

    def __init__(self, path: Path) -> None:
        self.path = path
        self._load(_read(path), str(path), lambda line: f"{path}, line {line}", comments=True)
        if self.data is None:
            self.data = {}

    @classmethod
    def of(cls, place: str, data: dict[str, Any]) -> Self:
        """Values that come from a program, whose paths start from the working folder."""
        document = cls.__new__(cls)
        document.path, document.data, document._places = Path(place), data, {(): _Place(place)}
        return document

    @classmethod
    def parse(cls, text: str, place: str) -> Self:
        """A value that was typed outside any file."""
        value = cls.of(place, {})
        value._load(text, place, lambda line: place, comments=False)
        return value

    def part(self, keys: Keys = ()) -> Self:
        """A copy of what is under some keys, as a document of its own."""
        part = copy.copy(self)
        part.data, part._places = copy.deepcopy(self.at(keys)), self._places_under(keys)
        return part

    def items(self) -> list[Self]:
        """Each item of a list, as a document of its own."""
        parts = [copy.copy(self) for _ in self.data]
        for part, item in zip(parts, self.data, strict=True):
            part.data, part._places = item, {(): _Place(self.place(()))}
        for keys, place in self._places.items():
            if keys:
                parts[int(keys[0])]._places[keys[1:]] = place
        return parts

    def at(self, keys: Keys) -> Any:
        node = self.data
        for key in keys:
            node = node.get(key) if isinstance(node, dict) else node[key]
        return node

    def typed(self, keys: Keys) -> list[str]:
        """The keys of a group, with those that were left empty, which `data` omits."""
        placed = (str(below[0]) for below in self._places_under(keys) if len(below) == 1)
        return list(dict.fromkeys([*(self.at(keys) or ()), *placed]))

    def spelt(self, keys: Keys) -> str:
        """The last of some keys, with the capitals that it was typed with."""
        return (keys in self._places and self._places[keys].spelt) or str(keys[-1])

    def place(self, keys: Keys) -> str:
        while keys not in self._places:
            keys = keys[:-1]
        return self._places[keys].text

    def error(self, keys: Keys, message: str) -> InputError:
        name = parsing.dotted(keys)
        return InputError(": ".join(filter(None, [self.place(keys), name, message])))

    def override(self, setting: str, place: str | None = None) -> None:
        """Apply KEY.PATH=VALUE. An item of a list is named by its `name` or its index."""
        place = place or f"--set {setting}"
        dotted, text = split_setting(setting, place)
        path, value = dotted.split("."), self.parse(text, place)

        def here_or_beside(typed: str) -> str:
            beside, here = paths.locate(typed, self.path.parent), paths.locate(typed, Path())
            found_here = os.path.lexists(here) and not os.path.lexists(beside)
            return str(here.absolute()) if found_here else typed

        value.data = paths.with_paths(value.data, path[-1].lower(), here_or_beside)
        self.put(path, value)

    def put(self, path: Sequence[str], value: Self) -> None:
        """Replace what is at a path, or remove it if the value is empty. Errors follow it."""
        place = value.place(())
        node: Any = self.data
        keys: Keys = ()
        while True:
            key, rest = _key_in(node, keys, path, place)
            keys += (key,)
            if not rest:
                break
            known = self._places.get(keys)
            if not known or known.blank or str(key).startswith(SPARE):
                self._places[keys] = _Place(place)
            else:
                self._places[keys] = known._replace(spare=False)
            node, path = node.setdefault(key, {}) if isinstance(node, dict) else node[key], rest
        node[key] = copy.deepcopy(value.data)
        self._places = {at: one for at, one in self._places.items() if at[: len(keys)] != keys}
        self._places |= {keys + below: one for below, one in value._places.items()}
        self._places[keys] = _Place(place, path[-1], blank=value.data is None)
        if value.data is None:
            del node[key]
            if isinstance(key, int):
                self._places = dict(self._closed_up(keys[:-1], key))

    def validate(self, model: type[Model]) -> Model:
        self._drop_spare(model)
        blanks: dict[Keys, list[str]] = {}
        for keys, place in self._places.items():
            if place.blank and keys and isinstance(keys[-1], str):
                blanks.setdefault(keys[:-1], []).append(keys[-1])
        found = list(itertools.islice(mistakes.unknown_keys(model, self.data, blanks), _MAX_ERRORS))
        data = self.data
        if len(found) == _MAX_ERRORS:  # There is no room for more, and advice takes time.
            data = {key: value for key, value in data.items() if key == "format"}
        try:
            valid = model.model_validate(data, context=self.path.parent)
            if not found:
                return valid
        except pydantic.ValidationError as failure:
            errors = failure.errors(include_url=False)
            # pydantic also calls a list too short when its items have failed.
            errors = [e for e in errors if e["type"] != "too_short"] or errors
            found += [mistakes.explain(dict(error)) for error in errors[:_MAX_ERRORS]]
        # Another format's keys are no mistakes.
        found = [one for one in found if one[0] == ("format",)] or found
        lines = dict.fromkeys(str(self.error(*one)) for one in found)
        raise InputError("\n".join(list(lines)[:_MAX_ERRORS]))

    def _drop_spare(self, model: type[Model]) -> None:
        spare = (str(at[0]) for at, one in self._places.items() if one.spare and len(at) == 1)
        gone = {key for key in spare if key.startswith(SPARE) or not mistakes.resembles(key, model)}
        for key in gone:
            self.data.pop(key, None)
        self._places = {at: one for at, one in self._places.items() if not gone & {*at[:1]}}

    def _places_under(self, keys: Keys) -> dict[Keys, _Place]:
        depth = len(keys)
        found = {at[depth:]: one for at, one in self._places.items() if at[:depth] == keys}
        return {(): _Place(self.place(keys))} | found

    def _closed_up(self, above: Keys, removed: int) -> Iterator[tuple[Keys, _Place]]:
        depth = len(above)
        for at, place in self._places.items():
            if len(at) <= depth or at[:depth] != above or int(at[depth]) < removed:
                yield at, place
            elif at[depth] != removed:
                yield (*above, int(at[depth]) - 1, *at[depth + 1 :]), place

    def _load(self, text: str, whole: str, place: Callable[[int], str], comments: bool) -> None:
        def convert(node: Node, keys: Keys) -> Any:
            if isinstance(node.value, list):
                for index, item in enumerate(node.value):
                    self._places[*keys, index] = _Place(place(item.line))
                return [convert(item, (*keys, index)) for index, item in enumerate(node.value)]
            if not isinstance(node.value, dict):
                return node.value
            group = {}
            for lower, (spelt, line, below) in node.value.items():
                key = spelt if _by_name(keys) else lower
                spare = lower.startswith(SPARE) or _defines(below, (*keys, lower))
                self._places[*keys, key] = _Place(place(line), spelt, below.value is None, spare)
                if below.value is not None:
                    group[key] = convert(below, (*keys, key))
            return group

        root = parsing.parse(text, place, comments)
        self._places = {(): _Place(place(root.line) if root else whole)}
        self.data = root and convert(root, ())


def split_setting(setting: str, place: str) -> tuple[str, str]:
    dotted, equals, text = setting.partition("=")
    if not equals or not dotted.strip():
        raise InputError(f"{place}: write KEY.PATH=VALUE, such as link.rate_mbps=12.")
    return dotted.strip(), text


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            source = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    if _XML.match(source):
        advice = f"SUMO's files go in a fleet, as `traffic: {{kind: sumo, file: {path.name}}}`."
        raise InputError(f"{path}: this is XML, and YAML is needed. {advice}")
    if len(source) > MAX_BYTES:
        raise InputError(f"{path}: over {MAX_BYTES:,} bytes. Use `count` for many vehicles.")
    wide = source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return source.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save it as UTF-8.") from None


def _defines(node: Node, keys: Keys) -> bool:
    """Whether it is written under these keys, and aliases use it or each thing in it."""
    if node.aliased or not node.value or isinstance(node.value, str):
        return node.aliased and node.keys[: len(keys)] == keys
    below = node.value if isinstance(node.value, list) else (e.node for e in node.value.values())
    return all(_defines(one, keys) for one in below)


def _by_name(keys: Keys) -> bool:
    return bool(keys) and str(keys[-1]).endswith(_BY_NAME)


def _key_in(node: Any, keys: Keys, path: Sequence[str], place: str) -> tuple[Any, Sequence[str]]:
    """The key or index that a path starts with, and the rest of the path."""
    part = path[0]
    if isinstance(node, dict):
        if _by_name(keys):
            return names.match(name := ".".join(path), node) or name, []
        # Errors spell an item as vehicles[1].
        if indexed := re.fullmatch(r"(\w+)\[(.+)\]", part):
            return indexed[1].lower(), [indexed[2], *path[1:]]
        return part.lower(), path[1:]
    if not isinstance(node, list):
        raise InputError(f"{place}: what comes before `{part}` is a value, and has no keys.")
    given = [item.get("name") if isinstance(item, dict) else None for item in node]
    named = [name for name in given if isinstance(name, str)]
    # A name may hold dots.
    for count in range(min(len(path), parsing.MAX_DEPTH), 0, -1):
        if found := names.match(".".join(path[:count]), named):
            return given.index(found), path[count:]
    if part.isdecimal() and len(part) < 10 and int(part) < len(node):
        return int(part), path[1:]
    choices = [str(name or index) for index, name in enumerate(given[:_MAX_CHOICES])]
    raise InputError(f"{place}: the list has no `{part}`. {choose_from(part, choices)}")

"""YAML text as a tree of strings, within limits on its size. docs/files.md has the rules.

Every scalar stays a string until the schema says what it is. So a vehicle may be called `no` or
`007`, and `5.9e9` is a number, whatever YAML 1.1 would make of them.
"""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from v2v.errors import InputError

MAX_VALUES = 200_000  # After aliases are expanded.
MAX_DEPTH = 20

Keys = tuple[str | int, ...]

_NULLS = "", "~", "null", "Null", "NULL"
_TAG = re.compile(r"!|tag:yaml\.org,2002:(\w+|python/tuple)")
_PROSE = ("title",), ("source",)
_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+|%)?")
_CURLY = re.compile(r"[\u2018-\u201f\xab\xbb][^\u2018-\u201f\xab\xbb]*[\u2018-\u201f\xab\xbb]")
# What word processors, web pages and input methods put in place of spaces and punctuation.
_LOOKALIKE = re.compile(
    r"[\xa0\xad\u2000-\u200b\u2010-\u201f\u202f\u2060\u2212\u3000\ufeff\uff01-\uff5e]"
)
_ADVICE = {
    "tab character": "Indent with spaces, not tabs",
    "escape character": "A backslash is special inside double quotes. Use single ones, or /",
    "hexdecimal": "A backslash is special inside double quotes. Use single ones, or /",
    "cannot start any token": "Indent with spaces, not tabs, and quote a leading @ or %",
    "mapping values": "Check indents, and quote text that holds a colon and a space",
}


@dataclass(eq=False, slots=True)
class Node:
    value: "str | list[Node] | dict[str, Entry] | None"
    line: int
    keys: Keys  # Where it is written out.
    size: int = 1
    height: int = 0
    aliased: bool = False


class Entry(NamedTuple):
    """A group holds these by their keys in lower case."""

    spelt: str
    line: int
    node: Node


def dotted(keys: Keys) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys)[1:]


def lookalike(text: str, pattern: re.Pattern[str] = _LOOKALIKE) -> str:
    """Advice, with a space in front, if the text holds a character that passes for another."""
    if not (found := pattern.search(text)):
        return ""
    name = unicodedata.name(found[0], "character").lower()
    return f" It holds U+{ord(found[0]):04X} ({name}), as pasted text may. Retype it."


def parse(text: str, place: Callable[[int], str], comments: bool = True) -> Node | None:
    """`place` describes a line, for errors."""
    if found := yaml.reader.Reader.NON_PRINTABLE.search(text):
        problem = f"this holds the control character U+{ord(found[0]):04X}"
        line = text.count("\n", 0, found.start()) + 1
        raise InputError(f"{place(line)}: {problem}. Remove it, or save the file as UTF-8 text.")
    # libyaml is ten times as fast, and allows tabs within a line. Only PyYAML's own parser reads
    # `{seed:}`, a tab that starts a `|` block, and the pairs of escapes in JSON's emoji.
    failures = []
    for loader in (getattr(yaml, "CSafeLoader", yaml.SafeLoader), yaml.SafeLoader):
        try:
            node = _Builder(yaml.parse(text, loader), place).document()
        except (yaml.YAMLError, ValueError, OverflowError) as error:
            failures.append(error)
            if not re.search("unexpected ':'|invalid Unicode|block scalar", str(error)):
                break
        else:
            if not comments and node and re.search(r"(^|\s)#", text) and "#" not in _text(node):
                raise InputError(f"{place(1)}: # starts a comment in YAML. Quote the value.")
            return node
    raise InputError(_syntax_error(failures[-1], text, place))


def _text(node: Node) -> str:
    if isinstance(node.value, dict):
        return "".join(key + _text(entry.node) for key, entry in node.value.items())
    return "".join(map(_text, node.value)) if isinstance(node.value, list) else node.value or ""


def _syntax_error(error: Exception, text: str, place: Callable[[int], str]) -> str:
    if not isinstance(error, yaml.MarkedYAMLError) or not error.problem_mark:
        return f"{place(1)}: not valid YAML. Check the escapes in double quotes."
    lines = text.splitlines()
    marks = error.context_mark or error.problem_mark, error.problem_mark
    first, last = (min(mark.line + 1, len(lines)) for mark in marks)
    problem = ", ".join(filter(None, [error.context, error.problem]))
    first = last if "tab character" in problem else first
    where = place(first) + f" to {last}" * (place(last) != place(first))
    fix = next((fix for sign, fix in _ADVICE.items() if sign in problem), None)
    if any(line.lstrip().startswith(("//", "/*")) for line in lines[:last]):
        fix = "Remove the comment that starts with /, or start it with #"
    if "".join(lines[last - 1 : last]).startswith("```"):
        fix = "Remove Markdown's lines of backticks"
    suspects = (line.partition(" #")[0] for line in lines[max(0, first - 2) : last])
    odd = lookalike("".join(line for line in suspects if not line.lstrip().startswith("#")))
    return f"{where}: not valid YAML ({problem}). {fix or 'Check indents and brackets'}.{odd}"


@dataclass
class _Builder:
    """An alias shares its anchor's node, so its size is known before anything is expanded."""

    events: Iterator[Any]
    place: Callable[[int], str]
    anchors: dict[str, Node] = field(default_factory=dict)
    values: int = 0

    def document(self) -> Node | None:
        root = None
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                node = self._node(event, ())
                if root and node.value is not None:
                    problem = "a second document starts here. Remove the `---` above, or split it."
                    raise self._error(node.line, (), problem)
                root = root if node.value is None else node
        return root

    def _error(self, line: int, keys: Keys, message: str) -> InputError:
        name = dotted(tuple(key[:60] if isinstance(key, str) else key for key in keys))
        return InputError(": ".join(filter(None, [self.place(line), name, message])))

    def _node(self, event: Any, keys: Keys) -> Node:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), line, keys)
        if event.tag and not _TAG.fullmatch(event.tag):
            advice = "Remove it, or quote text that starts with !."
            raise self._error(line, keys, f"v2v reads no tag such as `{event.tag[:60]}`. {advice}")
        node = Node(None, line, keys)
        self._count(node, line, keys)
        if event.anchor:
            self.anchors[event.anchor] = node
        if isinstance(event, yaml.ScalarEvent):
            node.value = self._scalar(event, line, keys)
            return node
        # An alias inside its own anchor is then too deep.
        before, node.height = self.values, MAX_DEPTH + 1
        if isinstance(event, yaml.SequenceStartEvent):
            below = node.value = self._list(event, keys)
        else:
            node.value = self._group(event, keys)
            below = [entry.node for entry in node.value.values()]
        node.size += self.values - before
        node.height = max((one.height + 1 for one in below), default=0)
        return node

    def _alias(self, name: str, line: int, keys: Keys) -> Node:
        if not (node := self.anchors.get(name)):
            advice = "Define it first, or quote text that starts with *."
            raise self._error(line, keys, f"there is no anchor `&{name[:60]}` above. {advice}")
        self._count(node, line, keys)
        node.aliased = True
        return node

    def _count(self, node: Node, line: int, keys: Keys) -> None:
        self.values += node.size
        if self.values > MAX_VALUES:
            limit = f"over {MAX_VALUES:,} values, counting aliases"
            raise self._error(line, (), f"{limit}. Use `count` for many vehicles.")
        if len(keys) + node.height > MAX_DEPTH:
            limit = f"nested over {MAX_DEPTH} levels deep, counting aliases"
            raise self._error(line, (), f"{limit}. Check indents, brackets and anchors.")

    def _scalar(self, event: Any, line: int, keys: Keys) -> str | None:
        text: str = event.value
        if event.style or event.tag not in (None, "!"):
            # A lone half of a pair raises a ValueError.
            joined = text.encode("utf-16", "surrogatepass").decode("utf-16")
            return None if event.tag == "tag:yaml.org,2002:null" else joined
        if not text.isascii() and keys not in _PROSE:
            if _CURLY.fullmatch(text):
                advice = "Use straight ones, or none."
                raise self._error(line, keys, f"YAML takes curly quotes for letters. {advice}")
            if "\xa0#" in text:
                raise self._error(line, keys, "a no-break space hides this comment. Retype it.")
        return None if text in _NULLS else text

    def _inside(self) -> Iterator[Any]:
        return itertools.takewhile(
            lambda event: not isinstance(event, yaml.CollectionEndEvent), self.events
        )

    def _list(self, start: Any, keys: Keys) -> list[Node]:
        items, events = [], []
        for index, event in enumerate(self._inside()):
            items.append(self._node(event, (*keys, index)))
            if start.flow_style and isinstance(event, yaml.ScalarEvent):
                events.append(event)
        if len(events) == len(items) and (doubt := _decimal_comma(events)):
            advice = "Use a decimal point, and a space after each comma between values."
            problem = f"`{doubt[:60]}` may be one number or two numbers. {advice}"
            raise self._error(start.start_mark.line + 1, keys, problem)
        return items

    def _group(self, start: Any, keys: Keys) -> dict[str, Entry]:
        merged: dict[str, Entry] = {}
        own: dict[str, Entry] = {}
        for event in self._inside():
            line = event.start_mark.line + 1
            spelt = self._key(event, line, keys)
            if spelt == "<<" and not event.style:
                merged = self._merge(next(self.events), line, keys) | merged
                continue
            key = spelt.lower()
            if key in own:
                also = f", here and on line {own[key].line}" * (own[key].line != line)
                raise self._error(line, (*keys, key), f"given twice{also}. Remove one of them.")
            own[key] = Entry(spelt, line, self._node(next(self.events), (*keys, key)))
            if own[key].node.value is None and ":" in key:
                advice = f"put a space after the colon.{lookalike(key)}"
                raise self._error(line, (*keys, key), advice)
            if (
                own[key].node.value is None
                and start.flow_style
                and re.fullmatch(r"\d[\de.%]*", key)
            ):
                advice = "write numbers with a decimal point, and no comma."
                raise self._error(line, (*keys, key), advice)
        return merged | own

    def _key(self, event: Any, line: int, keys: Keys) -> str:
        if isinstance(event, yaml.ScalarEvent):
            if event.anchor:
                self.anchors[event.anchor] = Node(event.value, line, keys)
            return str(event.value)
        if isinstance(event, yaml.AliasEvent):
            name = self._alias(str(event.anchor), line, keys).value
            if isinstance(name, str) and name != "<<":
                return name
        raise self._error(line, keys, "a key must be a single word.")

    def _merge(self, event: Any, line: int, keys: Keys) -> dict[str, Entry]:
        """Of a list of groups, the first to give a key counts."""
        written_out = not isinstance(event, yaml.AliasEvent)
        node = self._node(event, (*keys, "<<") if written_out else keys)
        merged: dict[str, Entry] = {}
        for base in node.value if isinstance(node.value, list) else [node]:
            if not isinstance(base.value, dict):
                raise self._error(line, keys, "`<<` takes a group of keys, or a list of them.")
            merged |= {
                key: entry
                for key, entry in base.value.items()
                if key not in merged or merged[key].node.value is None
            }
        return merged


def _decimal_comma(items: list[Any]) -> str | None:
    """`[4,5, 6]` and `[1,000]` are doubtful. `[4,5,6]` and `[4, 5, 6]` are not."""
    tight, spaced = [], False
    for one, after in itertools.pairwise(items):
        if one.end_mark.line != after.start_mark.line:
            continue
        if after.start_mark.column - one.end_mark.column > 1:
            spaced = True
        elif not (one.style or after.style) and _COMMA.fullmatch(f"{one.value},{after.value}"):
            tight.append(f"{one.value},{after.value}")
    return next((text for text in tight if spaced or re.search(r",0\d", text)), None)

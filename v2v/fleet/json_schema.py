"""A JSON Schema for editors, made from the models. It is of draft 7, which they all read.

It describes a file as an ordinary YAML parser sees it, so it allows `5.9e9` as a string and `007`
as a number. Rules that tie one key to another are left to `v2v check`.
"""

import re
from collections.abc import Iterable
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from v2v.fleet import manual
from v2v.fleet.document import SPARE
from v2v.fleet.link import MTU_PROFILES
from v2v.fleet.mistakes import Model, fields, group_of
from v2v.fleet.section import Choice, Section, Versioned

Schema = dict[str, Any]

DEFINITIONS = "#/definitions/"
_NUMBER = r"^[-+]?([0-9][0-9_]*\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"
_SCALAR = ["string", "number", "boolean"]
_SUGGESTED = {"mtu": list(MTU_PROFILES)}
# The pages that describe each model's keys, where they are not only in fleet.md.
_PAGES = {
    "Attack": ["attacks.md"],
    "Category": ["channel.md"],
    "Channel": ["fleet.md", "channel.md"],
    "CostTable": ["files.md"],
    "Edca": ["channel.md"],
    "Energy": ["group-leader.md"],
    "Event": ["safety.md"],
    "Flowgraphs": ["v2verifier.md"],
    "FrameBytes": ["channel.md"],
    "GroupLeader": ["group-leader.md"],
    "Limits": ["safety.md"],
    "Prices": ["files.md"],
    "Queries": ["queries.md"],
    "Range": ["sweeps.md"],
    "SharedClock": ["two-hosts.md"],
    "Terms": ["sweeps.md"],
    "Threshold": ["sweeps.md"],
    "Traffic": ["traffic.md"],
    "Vehicle": ["fleet.md", "traces.md", "v2verifier.md"],
    "Units": ["traffic.md"],
    "Usrp": ["usrp.md"],
}
# Groups whose keys share one row.
_ROWS = {"Category": "edca", "Driver": "drivers", "FrameBytes": "frame_bytes"}


def for_model(model: Model, title: str) -> Schema:
    made = model.model_json_schema(
        ref_template=f"{DEFINITIONS}{{model}}", schema_generator=_Generator
    )
    definitions = made.pop("$defs", {})
    root = {"$schema": "http://json-schema.org/draft-07/schema#", "title": title}
    return root | made | {"definitions": definitions}


def _describe(model: Model, key: str) -> str | None:
    pages, keys = _PAGES.get(model.__name__, ["fleet.md"]), fields(model)
    row = _ROWS.get(model.__name__, key)
    words = manual.describe(row, pages, keys, headed=True)
    if not words and (below := group_of(keys[key])):
        words = f"Its keys are {', '.join(fields(below))}."
    words = words or manual.describe(row, pages, keys, headed=False)
    return words and f"{words} ({', '.join(f'docs/{page}' for page in pages)})"


def _any_case(words: Iterable[str]) -> str:
    """JSON Schema's patterns have no flag for that."""

    def either(letter: str) -> str:
        if letter in "-_":
            return "[-_ ]?"
        return f"[{letter}{letter.upper()}]" if letter.isalpha() else re.escape(letter)

    return f"^({'|'.join(''.join(map(either, word)) for word in words)})$"


def _or(schema: Schema, *others: Schema) -> Schema:
    return {"anyOf": [*(schema["anyOf"] if list(schema) == ["anyOf"] else [schema]), *others]}


class _Generator(GenerateJsonSchema):
    def sort(self, value: Schema, parent_key: str | None = None) -> Schema:
        return value

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: Any) -> Schema:
        return super().str_schema(schema) | {"type": _SCALAR}

    def bool_schema(self, schema: Any) -> Schema:
        words = _any_case(["true", "false", "yes", "no", "on", "off"])
        return {"type": ["boolean", "string"], "pattern": words}

    def int_schema(self, schema: Any) -> Schema:
        return super().int_schema(schema) | self._typed_as("integer")

    def float_schema(self, schema: Any) -> Schema:
        return super().float_schema(schema) | self._typed_as("number")

    def decimal_schema(self, schema: Any) -> Schema:
        return self._typed_as("number")

    def _typed_as(self, kind: str) -> Schema:
        return {"type": [kind, "string"], "pattern": _NUMBER, "patternErrorMessage": "Not a number"}

    def tuple_schema(self, schema: Any) -> Schema:
        made = super().tuple_schema(schema)
        if "prefixItems" in made:
            made["items"] = made.pop("prefixItems")
        return made

    def dict_schema(self, schema: Any) -> Schema:
        made = super().dict_schema(schema)
        names = self.generate_inner(schema["keys_schema"])
        if "anyOf" in names and "enum" in (offered := names["anyOf"][0]):
            made["properties"] = dict.fromkeys(offered["enum"], made["additionalProperties"])
            made["propertyNames"] = names
        return made

    def default_schema(self, schema: Any) -> Schema:
        """An empty value is the default."""
        made = self.generate_inner(schema["schema"])
        if {"type": "null"} not in made.get("anyOf", ()):
            made = _or(made, {"type": "null"})
        default = schema.get("default")
        return made | ({"default": default} if isinstance(default, str | int | float) else {})

    def function_after_schema(self, schema: Any) -> Schema:
        if not isinstance(choice := schema["function"]["function"], Choice):
            return super().function_after_schema(schema)
        words = list(choice.choices())
        pattern = _any_case(words) + r"|\.[yY][aA]?[mM][lL]$" * bool(choice.table)
        advice = f"Choose from: {', '.join(words)}"
        other = {"type": "string", "pattern": pattern, "patternErrorMessage": advice}
        # YAML 1.1 reads `off` as false.
        return _or({"enum": words}, other, *[{"const": False}] * ("off" in words))

    def function_before_schema(self, schema: Any) -> Schema:
        """Such a function lets a single word stand for a list, a group or a number."""
        made, function = self.generate_inner(schema["schema"]), schema["function"]["function"]
        if schema["schema"]["type"] in ("model-fields", "dict") or "pair" in function.__qualname__:
            return made
        if isinstance(owner := getattr(function, "__self__", None), type) and (
            schema["schema"]["type"] == "function-before" and issubclass(owner, Section)
        ):
            return made
        if isinstance(made.get("items"), dict) and "maxItems" not in made:
            return _or(made, made["items"])
        return _or(made, {"type": "string" if made.get("pattern") == _NUMBER else _SCALAR})

    def model_schema(self, schema: Any) -> Schema:
        model = schema["cls"]
        made: Schema = super().model_schema(schema) | {"additionalProperties": False}
        # A model's docstring is for those who read the code.
        made = {key: value for key, value in made.items() if key not in ("title", "description")}
        keys = made["properties"]
        for key, one in keys.items():
            if words := one.get("description") or _describe(model, key):
                keys[key] = one | {"description": words}
            if key in _SUGGESTED:
                keys[key]["examples"] = _SUGGESTED[key]
        if issubclass(model, Versioned):
            made["patternProperties"] = {f"^{SPARE}": {}}
        if hasattr(model, "_by_name"):
            return _or(made, next(iter(keys.values())))
        return made

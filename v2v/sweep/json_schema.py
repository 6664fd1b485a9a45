"""The JSON Schema of a sweep, whose `set` and `grid` take the keys of a fleet."""

from collections.abc import Iterator
from typing import Any, get_origin

from v2v import bundled
from v2v.fleet.json_schema import DEFINITIONS, Schema, for_model
from v2v.fleet.mistakes import Model, fields, inside
from v2v.fleet.schema import Fleet
from v2v.sweep.file import Terms
from v2v.sweep.grid import Range

# An item of a list or a vehicle by its name, or keys that move together.
_UNLISTED = r"^vehicles(\.|\[)|(^|\.)(attacks|messages)\.|,"


def for_sweep() -> Schema:
    schema, fleet = for_model(Terms, "v2v sweep"), for_model(Fleet, "")
    definitions = schema["definitions"]
    definitions |= fleet["definitions"] | {
        "Fleet": _body(fleet),
        "Range": _body(for_model(Range, "")),
    }
    for model in {Fleet, *(below for _, _, below in _paths(Fleet) if below)}:
        for use in ("set", "grid"):
            keys = {path: _value(use, own, below) for path, own, below in _paths(model)}
            definitions[f"{use}-{model.__name__}"] = {
                "type": "object",
                "properties": keys,
                "patternProperties": {_UNLISTED: {}},
                "additionalProperties": False,
            }
    grid = _ref("grid-Fleet")
    for key, forms in {
        "fleet": [{"type": "string", "examples": list(bundled.fleets())}, _ref("Fleet")],
        "set": [_ref("set-Fleet"), {"type": "null"}],
        "grid": [grid, {"type": "array", "items": grid}],
    }.items():
        schema["properties"][key]["anyOf"] = forms
    schema["definitions"] = dict(sorted(definitions.items()))
    return schema


def _body(schema: Schema) -> Schema:
    return {k: v for k, v in schema.items() if k not in ("$schema", "title", "definitions")}


def _ref(name: str) -> Schema:
    return {"$ref": DEFINITIONS + name}


def _paths(model: Model, above: str = "") -> Iterator[tuple[str, Schema, Any]]:
    """Each dotted key, with its schema, and its model if it is a group."""
    for key, annotation in fields(model).items():
        below = None if get_origin(shape := inside(annotation)) else shape
        yield above + key, _ref(f"{model.__name__}/properties/{key}"), below
        if below:
            yield from _paths(below, f"{above}{key}.")


def _value(use: str, own: Schema, below: Model | None) -> Schema:
    forms = [own] if use == "set" else [{"type": "array", "items": own}, _ref("Range")]
    if below:
        forms.append(_ref(f"{use}-{below.__name__}"))
    elif use == "grid" and own["$ref"].endswith(("Fleet/properties/vehicles", "/attacks")):
        forms.append({"type": "object"})
    return {"anyOf": forms} if len(forms) > 1 else own

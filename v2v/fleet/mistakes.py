"""What is wrong with a file's keys and values, and how to mend it."""

import difflib
import functools
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, get_args, get_origin

import pydantic

from v2v.fleet.parsing import Keys, lookalike
from v2v.text import choose_from

Model = type[pydantic.BaseModel]

_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_EXPECTED = {
    "model_type": "a group of keys, such as {key: value}",
    "dict_type": "a group of keys, such as {key: value}",
    "tuple_type": "a list, such as [a, b]",
    "string_type": "a single word",
    "float_type": "a number",
    "float_parsing": "a number, with a decimal point and no unit",
    "decimal_parsing": "a number, with a decimal point and no unit",
    "finite_number": "a finite number",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
}


class KeyProblem(ValueError):  # noqa: N818
    """Raised by a model's validator to blame one key below that model."""

    def __init__(self, keys: Keys, message: str) -> None:
        super().__init__(message)
        self.keys = keys


class UnknownKey(KeyProblem):
    def __init__(self, key: str, model: Model) -> None:
        super().__init__((key,), f"unknown key. {_advice(str(key), model)}")


@functools.cache
def fields(model: Model) -> dict[str, Any]:
    """Each key's type."""
    return {one.alias or name: one.annotation for name, one in model.model_fields.items()}


@functools.cache
def inside(annotation: Any) -> Any:
    """The model, list or dict that a type stands for, or None for a plain value."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin in (tuple, list, dict):
        return annotation
    if origin is None:
        is_model = isinstance(annotation, type) and issubclass(annotation, pydantic.BaseModel)
        return annotation if is_model else None
    return next(filter(None, map(inside, parts[:1] if origin is Annotated else parts)), None)


def group_of(annotation: Any) -> Model | None:
    """The model of a group of keys, or of each in a list of them."""
    shape = inside(annotation)
    below = inside(get_args(shape)[0]) if get_origin(shape) is tuple else shape
    return None if get_origin(below) else below


def unknown_keys(
    annotation: Any, data: Any, blanks: Mapping[Keys, list[str]], keys: Keys = ()
) -> Iterator[tuple[Keys, str]]:
    """Every one, where a model stops at its first and never sees those that are left empty."""
    shape = inside(annotation)
    origin, parts = get_origin(shape), get_args(shape)
    if origin in (tuple, list) and isinstance(data, list):
        for index, item in enumerate(data):
            yield from unknown_keys(parts[0], item, blanks, (*keys, index))
    elif origin is dict and isinstance(data, dict):
        for key in blanks.get(keys, ()):
            try:
                pydantic.TypeAdapter(parts[0]).validate_python(key)
            except pydantic.ValidationError as failure:
                yield (*keys, key), explain(dict(failure.errors()[0]))[1]
        for key, value in data.items():
            yield from unknown_keys(parts[1], value, blanks, (*keys, key))
    elif shape and not origin and isinstance(data, dict):
        known = fields(shape)
        for key in [*data, *blanks.get(keys, ())]:
            if key in known:
                yield from unknown_keys(known[key], data.get(key), blanks, (*keys, key))
            else:
                problem = str(UnknownKey(key, shape))
                if keys and key not in data and problem.startswith("unknown key. Choose"):
                    problem += " Inside { }, text that holds a comma needs quotes."
                yield (*keys, key), problem


def resembles(key: str, model: Model) -> str | None:
    """The key that this one is a slip for."""
    return next(iter(difflib.get_close_matches(key[:80], fields(model), 1, cutoff=0.75)), None)


def _advice(key: str, model: Model) -> str:
    known = fields(model)
    choices = f"Choose from: {', '.join(known)}."
    if odd := lookalike(key):
        return f"{odd.strip()} {choose_from(key.strip(), known)}"
    first, *rest = re.split(r"([.= ])", key, maxsplit=1)
    if rest and first in known:
        nested = rest[0] == "." and inside(known[first])
        return f"Write `{first}: {{{rest[1]}: VALUE}}`." if nested else f"Write `{first}: VALUE`."
    if homes := list(_homes(key, model)):
        slip = f"Did you mean {close}? Or it" if (close := resembles(key, model)) else "It"
        return f"{slip} belongs under {' or '.join(homes)}. {choices}"
    # The same quantity with no unit, or in another.
    stems = key, key.rpartition("_")[0]
    for same in (one for one in known if "_" in one and one.rpartition("_")[0] in stems):
        if resembles(key, model) in (same, None):
            return f"Did you mean {same}? {choices}"
    foreign = lookalike(key, _NOT_ASCII) if resembles(key, model) else ""
    return f"{choose_from(key, known)}{foreign}"


def _homes(key: str, model: Model, above: str = "") -> Iterator[str]:
    """The groups below this one that have such a key."""
    for name, annotation in fields(model).items():
        if below := group_of(annotation):
            if key in fields(below):
                yield f"`{above}{name}`"
            else:
                yield from _homes(key, below, f"{above}{name}.")


def explain(error: dict[str, Any]) -> tuple[Keys, str]:
    """One of pydantic's errors."""
    keys: Keys = tuple(key for key in error["loc"] if key != "[key]")
    given, kind = error["input"], error["type"]
    odd = lookalike(given) if isinstance(given, str) else ""
    if kind == "tuple_type" and isinstance(given, dict):
        odd = lookalike("".join(given))
    cause = error.get("ctx", {}).get("error")
    if cause is not None:
        return keys + getattr(cause, "keys", ()), f"{cause}{odd}"
    if kind == "missing":
        return keys, "missing. Add it."
    shown = f"`{given[:60]}`" if isinstance(given, str) else "this"
    if given is None:
        shown = "an empty entry"
    if not (expected := _EXPECTED.get(kind)):
        return keys, error["msg"].replace("Input", shown) + "."
    if kind == "string_type" and isinstance(given, dict | list):
        odd = " Quote text that holds a colon or starts with a bracket."
    elif kind.endswith("parsing") and re.fullmatch(r"\d+(:\d\d)+", str(given)):
        odd = " Give a time in the key's own unit, such as 90 for 1:30."
    elif kind.endswith("parsing") and re.fullmatch(r"[-+]?\d[\d.]*[,' ][\d,.' e]+", str(given)):
        odd = " Write 1500 or 1.5, with no comma or space."
    return keys, f"{shown} should be {expected}.{odd}"


def once_each(spelling: Callable[[str], str | None]) -> pydantic.BeforeValidator:
    """For a dict whose keys are choices, two spellings of which would become one."""

    def check(data: Any) -> Any:
        seen: dict[str, str] = {}
        for key in data if isinstance(data, dict) else ():
            if (first := seen.setdefault(spelling(key) or key, key)) != key:
                raise KeyProblem((key,), f"given twice, also as {first}. Remove one of them.")
        return data

    return pydantic.BeforeValidator(check)

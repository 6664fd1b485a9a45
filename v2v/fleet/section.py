"""What every group of keys in a user's YAML file has in common."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from v2v.fleet import paths
from v2v.fleet.mistakes import KeyProblem, Model, UnknownKey, fields, group_of
from v2v.text import choose_from

FORMAT = 1
MAX_DURATION_S = 360_000  # Well inside a vehicle certificate's week.
_POWER = re.compile(r"[-+]?\d+(\.\d*)?[eE][-+]?\d\d?")

Speed = Annotated[float, Field(ge=0, le=160)]  # A BSM can say 163.8 m/s.
Seconds = Annotated[float, Field(ge=0, le=MAX_DURATION_S)]


def _percent(value: Any) -> Any:
    if not (isinstance(value, str) and value.strip().endswith("%")):
        return value
    try:
        return float(value.strip()[:-1]) / 100
    except ValueError:
        raise ValueError("give one share, such as 0.15 or 15%.") from None


Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_percent)]


@dataclass(frozen=True)
class Choice:
    """A check of a word, which can also tell an editor what to offer."""

    choices: Callable[[], Iterable[str]]
    check: Callable[[str], str] | None = None  # Where there are other spellings than the usual.
    table: str = ""  # What a .yaml file may be given as, in place of a word.

    def __call__(self, value: str, info: ValidationInfo) -> str:
        if self.table and value.lower().endswith(paths.SUFFIXES):
            return beside(Path.is_file)(value, info)
        return self.spell(value)

    def spell(self, value: str) -> str:
        if self.check:
            return self.check(value)
        spelt = value.strip().lower().replace("_", "-")
        if spelt not in self.choices():
            advice = choose_from(value, self.choices())
            advice += f" Or name a .yaml {self.table}." * bool(self.table)
            raise ValueError(f"`{value[:60]}` is not a choice. {advice}")
        return spelt


def one_of(
    choices: Callable[[], Iterable[str]], check: Callable[[str], str] | None = None
) -> AfterValidator:
    return AfterValidator(Choice(choices, check))


def name_or_file(names: Callable[[], Iterable[str]], kind: str) -> AfterValidator:
    return AfterValidator(Choice(names, table=kind))


def pair(meaning: str) -> BeforeValidator:
    def check(value: Any) -> Any:
        if not isinstance(value, list | tuple) or len(value) != 2:
            raise ValueError(f"give two numbers, with decimal points: [{meaning}].")
        return value

    return BeforeValidator(check)


def beside(exists: Callable[[Path], bool]) -> Callable[[str, ValidationInfo], str]:
    """A check that makes a path absolute, starting from the folder of the file that names it."""

    def check(value: str, info: ValidationInfo) -> str:
        folder = Path(info.context or "")
        with contextlib.suppress(OSError, RuntimeError):
            if value.strip() and exists(path := paths.locate(value, folder)):
                return str(path.resolve())
        raise ValueError(paths.missing(value, folder))

    return check


def _whole(value: Any) -> Any:
    """pydantic reads 1e3 as a number, but not as a whole one."""
    if isinstance(value, list):
        return list(map(_whole, value))
    if (
        isinstance(value, str)
        and _POWER.fullmatch(value)
        and (exact := Decimal(value)) == int(exact)
    ):
        return str(int(exact))
    return value


def _types(annotation: Any) -> list[Any]:
    return [annotation, *(one for part in get_args(annotation) for one in _types(part))]


@functools.cache
def _counts(model: Model) -> frozenset[str]:
    typed = {key: _types(annotation) for key, annotation in fields(model).items()}
    return frozenset(key for key, types in typed.items() if int in types and str not in types)


def spelling(model: Model, path: Sequence[str], value: str) -> str:
    """A choice as we spell it, given the path of its key. Anything else stays as it is."""
    *above, key = (part.lower() for part in path)
    for part in above:  # One that is no key names an item of a list.
        model = group_of(fields(model).get(part)) or model
    field = model.model_fields.get(key)
    for part in [*field.metadata, *_types(field.annotation)] if field else ():
        if isinstance(choice := getattr(part, "func", None), Choice):
            with contextlib.suppress(ValueError):
                return choice.spell(value)
    return value


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        for key in data:
            if key not in fields(cls):
                raise UnknownKey(key, cls)
        return data | {key: _whole(data[key]) for key in _counts(cls) & data.keys()}


class Versioned(Section):
    format: int = Field(default=FORMAT, description="The version of this format.")

    @model_validator(mode="before")
    @classmethod
    def _readable(cls, data: Any) -> Any:
        given = data.get("format", FORMAT) if isinstance(data, dict) else FORMAT
        if str(given).removesuffix(".0") != str(FORMAT):
            raise KeyProblem(("format",), f"this release reads format {FORMAT}. Upgrade v2v.")
        return data

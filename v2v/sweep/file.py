"""A sweep file: a fleet, its fixed settings, a grid, and what to look for in the results."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from v2v import bundled
from v2v.errors import InputError
from v2v.fleet.document import Document, Keys, split_setting
from v2v.fleet.mistakes import resembles
from v2v.fleet.paths import is_file, locate
from v2v.fleet.resolve import read_fleet
from v2v.fleet.schema import Fleet
from v2v.fleet.section import Section, Versioned, one_of
from v2v.sweep.figures import METRICS
from v2v.sweep.grid import MAX_RUNS, Axis, Setting, number, read_grids
from v2v.text import choose_from

MAX_FIXED = 200


def _metric(name: str) -> str:
    if (spelt := name.strip().lower().replace("-", "_")) not in METRICS:
        raise ValueError(f"`{name[:60]}` is not a metric. {choose_from(name, METRICS)}")
    return spelt


MetricName = Annotated[str, one_of(lambda: METRICS, _metric)]


class Threshold(Section):
    metric: MetricName = "delivery_ratio"
    level: float
    along: Annotated[str, AfterValidator(str.lower)]


class Terms(Versioned):
    title: str = Field(default="", max_length=200)
    fleet: Any
    set: dict[str, Any] = Field(default_factory=dict)
    grid: Any
    repetitions: int = Field(default=1, ge=1, le=MAX_RUNS)
    range_m: float = Field(default=300, gt=0, le=1e7)
    threshold: Threshold | None = None
    plots: tuple[MetricName, ...] = ()


@dataclass(frozen=True)
class Sweep:
    name: str
    terms: Terms
    fleet: Document
    fixed: Sequence[Setting]
    grids: Sequence[Sequence[Axis]]

    @property
    def keys(self) -> list[str]:
        return [setting.key for axis in self.grids[0] for setting in axis[0]]


def read_sweep(name_or_path: str, settings: Sequence[str] = ()) -> Sweep:
    """A setting is of the sweep if its path starts with one of the sweep's keys."""
    document = Document(_locate(name_or_path))
    if not isinstance(document.data, dict):
        raise document.error((), "a sweep is a group of keys, with `fleet` and `grid`.")
    if "grid" not in document.data and document.data.keys() & {"vehicles", "traffic"}:
        raise document.error((), "this is a fleet. Name it under `fleet` in a file with a `grid`.")
    given = [one for setting in settings for one in _from_option(document, setting)]
    terms = document.validate(Terms)
    grids = read_grids(document, terms.repetitions)
    fleet = _base(document)
    fixed = list(itertools.islice(_fixed(document, ("set",), fleet.data), MAX_FIXED + 1))
    _check_once(fixed)
    fixed += given
    if len(fixed) > MAX_FIXED:
        raise document.error(("set",), f"over {MAX_FIXED} settings. Put them in the fleet.")
    sweep = Sweep(document.path.stem, terms, fleet, fixed, grids)
    for one in fixed:
        if one.key in sweep.keys:
            advice = f"Keep one. To change its values, use --set 'grid.{one.key}=[A, B]'."
            raise InputError(f"{one.value.place(())}: {one.key} is in the grid too. {advice}")
    if "seed" in sweep.keys and terms.repetitions > 1:
        raise document.error(("repetitions",), "these vary `seed`, as the grid does. Keep one.")
    if terms.threshold:
        _check_threshold(terms.threshold, sweep, document)
    return sweep


def _locate(name_or_path: str) -> Path:
    path, sweeps = Path(name_or_path), bundled.sweeps()
    try:
        if path.exists() and not path.is_dir():
            return path
    except OSError:
        pass
    if name_or_path.lower() not in sweeps:
        advice = choose_from(name_or_path, sweeps)
        raise InputError(f"{name_or_path}: no such file, and no such bundled sweep. {advice}")
    return sweeps[name_or_path.lower()]


def _from_option(document: Document, setting: str) -> Iterator[Setting]:
    """Applies a setting of the sweep, and yields one of the fleet."""
    place = f"--set {setting}"
    dotted, text = split_setting(setting, place)
    first, _, rest = dotted.partition(".")
    first, value = first.lower(), Document.parse(text.strip(), place)
    if first in ("fleet", "set") and rest:
        yield Setting.of(rest, value, Path())
    elif first not in Terms.model_fields:
        if not resembles(first, Fleet) and (meant := resembles(first, Terms)):
            raise InputError(f"{place}: {first}: unknown key. Did you mean {meant}?")
        yield Setting.of(dotted, value, Path())
    elif first == "grid" and rest:
        grid, value = document.data.get("grid"), Setting.of(rest, value, Path()).value
        numbers = [[str(n)] for n in range(len(grid))] if isinstance(grid, list) else [[]]
        for which in numbers:
            document.put(["grid", *which, rest], value)
    else:
        if (
            first == "fleet"
            and isinstance(value.data, str)
            and is_file(here := locate(value.data, Path()))
        ):
            value.data = str(here.absolute())
        document.put(dotted.split("."), value)


def _base(document: Document) -> Document:
    given = document.data["fleet"]
    if isinstance(given, dict):
        return document.part(("fleet",))
    if not isinstance(given, str):
        raise document.error(("fleet",), "give a file, a bundled name, or the fleet's own keys.")
    if is_file(path := locate(given, document.path.parent)):
        return read_fleet(str(path))
    if given.lower() not in (fleets := bundled.fleets()):
        problem = f"`{given[:200]}` is no file beside this one, and no bundled fleet"
        raise document.error(("fleet",), f"{problem}. {choose_from(given, fleets)}")
    return Document(fleets[given.lower()])


def _fixed(document: Document, keys: Keys, base: Any, prefix: str = "") -> Iterator[Setting]:
    """A group of keys is laid over the fleet's own group, if it has one."""
    for key in document.typed(keys):
        value, own, spelt = document.part((*keys, key)), base, document.spelt((*keys, key))
        for part in key.split("."):
            own = own.get(part) if isinstance(own, dict) else None
        if isinstance(value.data, dict) and isinstance(own, dict):
            yield from _fixed(document, (*keys, key), own, f"{prefix}{spelt}.")
        else:
            yield Setting.of(prefix + spelt, value, document.path.parent)


def _check_once(fixed: Sequence[Setting]) -> None:
    """`link.mtu` and `link: {mtu: ...}` are one key."""
    for one, other in itertools.permutations(fixed, 2):
        inner = one.value.data
        for part in other.path[len(one.path) :]:
            inner = inner.get(part.lower()) if isinstance(inner, dict) else None
        if f"{other.key}.".startswith(f"{one.key}.") and inner is not None:
            problem = f"{other.key} is given twice, here and at {one.value.place(())}"
            raise InputError(f"{other.value.place(())}: {problem}. Remove one of them.")


def _check_threshold(threshold: Threshold, sweep: Sweep, document: Document) -> None:
    along = ("threshold", "along")
    if threshold.along not in sweep.keys:
        advice = choose_from(threshold.along, sweep.keys)
        raise document.error(along, f"`{threshold.along[:60]}` is not in the grid. {advice}")
    for one in (one for grid in sweep.grids for axis in grid for step in axis for one in step):
        if one.key == threshold.along and number(one.label) is None:
            raise document.error(along, f"`{one.label[:60]}` is not a number. Choose another key.")
    if METRICS[threshold.metric].unit == "%" and not 0 <= threshold.level <= 1:
        advice = "For 90%, write 0.9."
        raise document.error(("threshold", "level"), f"{threshold.metric} is 0 to 1. {advice}")

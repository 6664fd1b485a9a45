"""A sweep's figures as words, the same in the terminal and in the report."""

from collections.abc import Iterator, Mapping

from v2v.analysis import cells
from v2v.analysis.cells import NOTHING
from v2v.sweep.crossing import Crossing
from v2v.sweep.figures import METRICS
from v2v.sweep.results import COMPLETE, FAILED, NOT_RUN, Means, Results
from v2v.text import is_number

CROSSING_HEADINGS = ("Crosses at", "95% interval", "Grid")
CROSSING_CAVEAT = (
    "A crossing lies on the straight line between the means at two points of the grid. Its "
    "interval covers chance, and not the curve's bend between them, so keep those points close."
)


def title(results: Results) -> str:
    sweep = results.sweep
    return sweep.terms.title or f"{sweep.name}, by {', '.join(sweep.keys)}"


def label(values: Mapping[str, str]) -> str:
    return ", ".join(values.values()) or "All points"


def named(values: Mapping[str, str]) -> str:
    """A number needs its key in front."""
    return ", ".join(
        f"{key.rpartition('.')[2]}={value}" if is_number(value) else value
        for key, value in values.items()
    )


def _places(name: str, value: float) -> int:
    if METRICS[name].unit == "%":
        return 1
    return 0 if value >= 100 else 1 if value >= 10 else 3 if 0 < value < 0.1 else 2


def mean(point: Means, name: str) -> str:
    """A share that is short of all never reads as 100%."""
    value = point.estimates[name].mean * METRICS[name].scale
    if METRICS[name].unit == "%" and 99.9 < value < 100 - 1e-9:
        value = 99.9
    return f"{value:,.{_places(name, value)}f}"


def estimate(point: Means, name: str) -> str:
    if not (found := point.estimates.get(name)):
        return NOTHING
    scale = METRICS[name].scale
    places = _places(name, found.mean * scale)
    margin = "" if found.margin is None else f" ±{found.margin * scale:,.{places}f}"
    return mean(point, name) + margin


def basis(results: Results, name: str) -> str:
    """Of a metric that is a time."""
    own = name == "sign_ms" or METRICS[name].unit == "ms/s"
    columns = ("processor_times", "air_times")[: 2 - own]
    return cells.basis({row[key] for row in results.having(COMPLETE) for key in columns})


def level(results: Results) -> str:
    threshold = results.sweep.terms.threshold
    assert threshold
    metric = METRICS[threshold.metric]
    return f"{threshold.level * metric.scale:g}{' ' * (metric.unit != '%')}{metric.unit}".strip()


def question(results: Results) -> str:
    threshold = results.sweep.terms.threshold
    assert threshold
    return f"Where {threshold.metric} crosses {level(results)}, along {threshold.along}"


def crossing(found: Crossing) -> list[str]:
    """The cells under CROSSING_HEADINGS."""
    if found.before is None or found.after is None:
        return ["no results", NOTHING, NOTHING]
    span = f"{place(found.before)} to {place(found.after)}"
    if found.at is None:
        doubt = "may reach it" if found.doubtful else NOTHING
        return ["outside the grid", doubt, f"{found.outcome} from {span}"]
    low, high = ("off the grid" if end is None else place(end) for end in (found.low, found.high))
    again = f", first of {found.crossings}" * (found.crossings > 1)
    interval = f"{low} to {high}" if found.has_interval else NOTHING
    return [place(found.at), interval, f"{found.outcome} in {span}{again}"]


def place(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def setting(results: Results) -> Iterator[str]:
    terms, complete = results.sweep.terms, results.having(COMPLETE)
    if terms.repetitions > 1:
        count = f"{'up to ' * (len(complete) < len(results.rows))}{terms.repetitions}"
        yield (
            f"Means of {count} repetitions, with 95% intervals by Student's t. "
            "Every point has the same seeds."
        )
    else:
        yield "Each point ran once, so there are no intervals. Ask for repetitions to get them."
    yield f"Reception is of honest beacons from within {terms.range_m:g} m of a local vehicle."
    for column, noun in (("processor_times", "Processor times"), ("air_times", "Air times")):
        found = {row[column] for row in complete} - {None}
        if found in ({"measured"}, {"modelled"}):
            yield f"{noun} are {found.pop()}."
        elif found:
            yield f"{noun} are partly measured and partly modelled, as each row of the CSV says."


def warnings(results: Results) -> Iterator[str]:
    total = len(results.rows)
    if failed := len(results.having(FAILED)):
        yield f"{failed:,} of {total:,} runs failed, and are in no mean."
    if warned := [row for row in results.rows if row["warnings"]]:
        values = label({key: str(warned[0][key]) for key in results.sweep.keys})
        yield (
            f"{len(warned):,} of {total:,} runs have warnings, which the CSV gives. "
            f"The first, at {values}: {warned[0]['warnings']}"
        )


def partial(results: Results) -> str:
    if not (missing := len(results.having(NOT_RUN))):
        return ""
    return (
        f"{missing:,} of {len(results.rows):,} runs are not done, so the sweep is partial. "
        "The same `v2v sweep` command goes on from here."
    )

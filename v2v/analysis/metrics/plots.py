"""The metrics by distance and over time, for the report."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from v2v.analysis.blocks import Plot, Record
from v2v.analysis.metrics.wording import by_series
from v2v.analysis.plots import look, short

Lines = Mapping[str, Sequence[Record]]

MAX_LINES = 10
_MAX_MARKS = 20


class Panel(NamedTuple):
    key: str
    title: str
    axis: str
    samples: str  # The column that counts what it rests on.
    caption: str
    per_scheme: bool = True


DELIVERY = Panel(
    "delivery_ratio",
    "Delivery",
    "Beacons accepted (%)",
    "sent",
    "Beacons accepted, as `valid` or `unsigned`, over those sent.",
)
_PANELS = (
    DELIVERY,
    Panel("heard_ratio", "Heard", "Beacons heard (%)", "sent", "Every frame arrived."),
    Panel("verification_ratio", "Verification", "Beacons verified (%)", "sent", "Found `valid`."),
    Panel(
        "crypto_loss_ratio",
        "Cryptographic loss",
        "Cryptographic loss (%)",
        "queued",
        "Queue timeouts, over the beacons that entered the queue.",
    ),
    Panel("delay_ms", "Delay", "Mean delay (ms)", "delivered", "From making to acceptance."),
    Panel(
        "inter_arrival_ms",
        "Inter-arrival time",
        "Mean inter-arrival (ms)",
        "inter_arrivals",
        "Between two acceptances from one sender.",
    ),
    Panel(
        "awareness",
        "Awareness level",
        "Awareness (0 to 1)",
        "awareness_samples",
        "How near each neighbour is to its last accepted position.",
    ),
    Panel("busy_ratio", "Channel busy ratio", "Channel busy (%)", "busy_samples", "", False),
    Panel("query_success", "Query success", "Answered (%)", "queries", "Over those asked.", False),
    Panel(
        "query_delay_ms",
        "Query delay",
        "Mean query delay (ms)",
        "queries_answered",
        "From asking to the decrypted reply.",
        False,
    ),
)


def plots(rows: Sequence[Record], unit: str, basis: str, everything: bool) -> Iterator[Plot]:
    """Of by_distance.csv (`m`) or by_time.csv (`s`): each plot that adds something.

    The page has only delivery by distance, unless it is to have `everything`.
    """
    rows = [row for row in rows if row[f"to_{unit}"] is not None]
    lines = dict(itertools.islice(by_series(rows).items(), MAX_LINES))
    delivery = [row["delivery_ratio"] for row in rows]
    for panel in _PANELS:
        values = [row.get(panel.key) for row in rows]
        known = [value for value in values if value is not None]
        repeats = panel.per_scheme and values == delivery
        if not known or (panel is not DELIVERY and (repeats or not any(known))):
            continue
        if panel.key == "busy_ratio":
            sensed = rows[0]["busy_basis"] == "sensed"
            panel = panel._replace(caption="As sensed." if sensed else "From the airtime sent.")
        elif panel.key.endswith("_ms"):
            caption = f"{panel.caption} Times are {basis}."
            panel = panel._replace(caption=caption, axis=f"{panel.axis}\n{basis}")
        shown = lines if panel.per_scheme else {"": next(iter(lines.values()))}
        curved = any(len(some) > 1 for some in lines.values())
        # Lines that are all flat say no more than the table.
        sloped = any(len({row[panel.key] for row in some} - {None}) > 1 for some in lines.values())
        usual = sloped and (panel, unit) == (DELIVERY, "m")
        yield plot(panel, shown, unit, curved and (everything or usual))


def plot(
    panel: Panel, lines: Lines, unit: str, on_page: bool, part: tuple[int, str] = (0, "")
) -> Plot:
    """`part` is its number and subtitle, if it is one of several."""
    along = "by distance" if unit == "m" else "over time"
    keys = f"from_{unit}", f"to_{unit}", panel.samples, panel.key
    name = f"{panel.key.removesuffix('_ms').removesuffix('_ratio')} {along}"
    return Plot(
        name.replace("_", "-").replace(" ", "-") + f"-{part[0]}" * bool(part[0]),
        f"{panel.title} {along}" + f": {part[1]}" * bool(part[1]),
        f"{panel.caption} Each point is in the middle of its bin.",
        [{"series": name, **{k: row[k] for k in keys}} for name in lines for row in lines[name]],
        partial(_draw, panel, lines, unit),
        1.7,
        on_page,
    )


def _draw(panel: Panel, lines: Lines, unit: str, axes: Axes) -> None:
    scale, top = 100 if panel.axis.endswith("(%)") else 1, 0.0
    for index, (name, rows) in enumerate(lines.items()):
        middles = [(row[f"from_{unit}"] + row[f"to_{unit}"]) / 2 for row in rows]
        values = [math.nan if row[panel.key] is None else scale * row[panel.key] for row in rows]
        top = max([top, *(row[panel.key] or 0 for row in rows)])
        # A point between two gaps has no line to show it.
        step = 1 if any(map(math.isnan, values)) else math.ceil(len(rows) / _MAX_MARKS)
        label = short(name, 44) * (len(lines) > 1 and not all(map(math.isnan, values)))
        axes.plot(middles, values, markevery=step, label=label, clip_on=False, **look(index))
    every = [row for rows in lines.values() for row in rows]
    axes.set(
        xlabel="Distance (m)" if unit == "m" else "Time (s)",
        ylabel=panel.axis,
        xlim=(0 if unit == "m" else every[0]["from_s"], max(r[f"to_{unit}"] for r in every)),
        ylim=(0, 1.1 * top or 1) if panel.key.endswith("_ms") else (-0.03 * scale, 1.04 * scale),
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    axes.grid()

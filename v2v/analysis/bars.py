"""Plots with a bar or a mark for each row, under the headings of their groups."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from v2v.analysis.blocks import Plot, Record
from v2v.analysis.plots import short

Placed = Mapping[float, Record]
"""Rows by their place on the vertical axis. Each has a `_label`, and perhaps a `_group`."""
Draw = Callable[[Axes, Placed], None]

INK = "#1a1a1a"
THICKNESS = 0.66
MAX_BARS = 24
_MAX_PARTS = 20
_BACKED = {"facecolor": "white", "edgecolor": "none", "pad": 0.8}  # Or a line would cross the text.


def bar_plots(
    name: str, title: str, caption: str, rows: Sequence[Record], draw: Draw, on_page: bool = True
) -> Iterator[Plot]:
    """More rows than a column has room for are split among plots, of which the page has one."""
    parts = [rows[start : start + MAX_BARS] for start in range(0, len(rows), MAX_BARS)]
    for number, part in enumerate(parts[:_MAX_PARTS], 1):
        lines = len(part) + len({row.get("_group") for row in part} - {None, ""})
        several = len(parts) > 1
        yield Plot(
            name + f"-{number}" * several,
            title + f", {number} of {len(parts)}" * several,
            caption,
            part,
            partial(_place, part, draw),
            0.55 + 0.17 * max(lines, 2),
            on_page and number == 1,
        )


def _place(rows: Sequence[Record], draw: Draw, axes: Axes) -> None:
    placed: dict[float, Record] = {}
    y, group = 0, ""
    for row in rows:
        if row.get("_group", "") != group:
            group, place = row["_group"], axes.get_yaxis_transform()
            heading: Any = {"transform": place, "va": "center", "weight": "bold", "bbox": _BACKED}
            axes.text(0.015, y, short(group, 34), size=7, in_layout=False, **heading)
            y += 1
        placed[y] = row
        y += 1
    draw(axes, placed)
    axes.set_yticks(list(placed), [short(row["_label"], 26) for row in rows])
    axes.set_ylim(y - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def write(axes: Axes, text: str, x: float, y: float) -> None:
    axes.annotate(
        text, (x, y), (4, 0), textcoords="offset points", va="center", size=7, bbox=_BACKED
    )


def percent_axis(axes: Axes, label: str) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}")
    axes.set_xlabel(f"{label} (%)")


def stack(axes: Axes, rows: Placed, parts: Mapping[str, tuple[str, str, str]]) -> list[float]:
    """`parts` has a label, a colour and a hatch by key. Returns where each bar ends."""
    ends = dict.fromkeys(rows, 0.0)
    for key, (label, colour, hatch) in parts.items():
        if widths := {y: row[key] for y, row in rows.items() if row.get(key)}:
            look: Any = {"color": colour, "hatch": hatch, "edgecolor": INK, "linewidth": 0.4}
            starts = [ends[y] for y in widths]
            axes.barh(list(widths), list(widths.values()), THICKNESS, starts, label=label, **look)
            ends |= {y: ends[y] + width for y, width in widths.items()}
    return list(ends.values())

"""Draws a report's plots: as SVG inside the page, or as files for a paper."""

import contextlib
import io
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from v2v.analysis.blocks import Plot
from v2v.text import one_line

COLUMN_IN = 3.5  # IEEE's column. ACM's is 5% narrower.
# Okabe and Ito's colours, which colour-blind readers can tell apart. Dashes and hatches help too.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("-", "--", "-.", ":")
MARKERS = "osD^vPX*<>"
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "v2v",  # Or its ids would be random.
    "pdf.fonttype": 42,  # TrueType. Publishers refuse Type 3.
    "font.family": "sans-serif",
    "font.size": 10,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "hatch.linewidth": 0.5,
}
_COLUMN_STYLE: Any = STYLE | {
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 7.5,
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], 7),
    "legend.title_fontsize": 7,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.6,
}
_UNDATED = {
    "svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
    "pdf": dict.fromkeys(["Creator", "CreationDate"]),
}
# In characters: a legend's line, and what an entry takes beside its label.
_LEGEND_WIDTH, _LEGEND_KEY = 58, 7
_LEGEND_LINE_IN = 0.135


def look(index: int) -> dict[str, Any]:
    """A line that differs from its neighbours in colour, dashes and marker."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "linestyle": DASHES[index % len(DASHES)],
        "marker": MARKERS[index % len(MARKERS)],
    }


def short(text: str, most: int = 34) -> str:
    """A user's words as a label. Matplotlib leaves out of a legend one that starts with `_`."""
    text = re.sub("^_", " _", one_line(text))
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def log_axis(axes: Axes, low: float, high: float, which: Literal["x", "y"] = "x") -> None:
    """With plain numbers."""
    axes.set(**{f"{which}scale": "log", f"{which}lim": (low, high)})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_locator(LogLocator(subs=[1] if high > 300 * low else [1, 2, 5]))
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())


def inline_svg(figure: Figure) -> str:
    _lay_out(figure)
    svg = _save(figure, "svg").decode()
    return svg[svg.index("<svg") :]


def for_page(plot: Plot, partial: bool) -> str:
    with _styled():
        # Nothing refers to the groups' ids, which would recur in every plot of the page.
        return re.sub(r'<g id="[^"]*"', "<g", inline_svg(_draw(plot, partial)))


def for_paper(plot: Plot, partial: bool, formats: Sequence[str]) -> list[tuple[str, bytes]]:
    from v2v.analysis.glyphs import cover

    files = []
    with _styled():
        for suffix in formats:
            figure = _draw(plot, partial)
            if suffix == "pdf":
                cover(figure)
            _lay_out(figure)
            files.append((suffix, _save(figure, suffix)))
    return files


@contextlib.contextmanager
def _styled() -> Iterator[None]:
    """The user's matplotlibrc has no say: with `text.usetex`, it would run names through TeX."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_COLUMN_STYLE)
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


def _draw(plot: Plot, partial: bool) -> Figure:
    figure = Figure(layout="constrained")
    axes = figure.add_subplot()
    plot.draw(axes)
    height_in = plot.height_in
    handles, labels = axes.get_legend_handles_labels()
    if labels:
        columns = max(1, _LEGEND_WIDTH // (max(map(len, labels)) + _LEGEND_KEY))
        title = str(axes.get_label()) or None
        height_in += 0.08 + _LEGEND_LINE_IN * (math.ceil(len(labels) / columns) + bool(title))
        tight: Any = {"columnspacing": 1, "handletextpad": 0.5, "labelspacing": 0.3, "borderpad": 0}
        where: Any = {"loc": "outside upper center", "ncols": columns, "frameon": False}
        figure.legend(handles, labels, title=title, handlelength=2.4, **where, **tight)
    if partial:
        axes.set_title("Partial results", loc="right", fontsize=7, weight="bold", pad=2)
        height_in += _LEGEND_LINE_IN
    figure.set_size_inches(COLUMN_IN, height_in)
    return figure


def _lay_out(figure: Figure) -> None:
    if engine := figure.get_layout_engine():
        # Once is enough. Left to itself, saving lays out and draws everything twice.
        FigureCanvasSVG(figure)
        figure.set_dpi(72)
        engine.execute(figure)
        figure.set_layout_engine(None)


def _save(figure: Figure, suffix: str) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=suffix, metadata=_UNDATED[suffix])
    return content.getvalue()

"""Error-rate curves as files: the points in CSV, and a plot in SVG."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter

from v2v import phys
from v2v.bench.phy.link import AWGN, IDEAL, Link
from v2v.bench.phy.sweep import TARGET_ERRORS, Sweep
from v2v.errors import RunError

Curves = Mapping[tuple[Link, str], Sweep]

_COLUMNS = 4
# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers and dashes do as much.
_LOOKS: dict[str, dict[str, Any]] = {
    IDEAL: {"color": "#000000", "linestyle": ":", "zorder": 3},
    phys.BUILTIN: {"color": "#0072b2", "marker": "o"},
    phys.GR_IEEE802_11: {"color": "#d55e00", "marker": "^"},
}
_WITH_OFFSET: dict[str, Any] = {"linestyle": "--", "markerfacecolor": "white"}
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "v2v",  # The same points then give the same file.
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
}


def write(folder: Path, benchmark: str, curves: Curves) -> None:
    try:
        _write_points(folder / f"phy-{benchmark}.csv", curves)
        with matplotlib.rc_context(_STYLE):
            metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
            _plot(curves).savefig(
                folder / f"phy-{benchmark}.svg", facecolor="white", metadata=metadata
            )
    except OSError as error:
        raise RunError(f"{error.filename or folder}: {error.strerror}.") from None


def _write_points(path: Path, curves: Curves) -> None:
    with path.open("w", newline="") as file:
        out = csv.writer(file, lineterminator="\n")
        out.writerow(
            ["phy", "rate_mbps", "psdu_bytes", "channel", "offset_ppm", "snr_db", "frames", "lost"]
        )
        for (link, receiver), sweep in curves.items():
            case = [receiver, f"{link.rate_mbps:g}", link.psdu_bytes, link.channel, link.offset_ppm]
            for snr_db, lost in sorted(sweep.lost.items()):
                out.writerow([*case, f"{snr_db:g}", sweep.frames, lost])


def _plot(curves: Curves) -> Figure:
    titles = list(dict.fromkeys(_title(link) for link, _ in curves))
    rows = -(-len(titles) // _COLUMNS)
    frames = max(sweep.frames for sweep in curves.values())
    figure = Figure(figsize=(9, 0.8 + 2.2 * rows), layout="constrained")
    fading = any(link.channel != AWGN for link, _ in curves)
    grid = figure.subplots(rows, _COLUMNS, sharex=fading, sharey=True, squeeze=False)
    panels = dict(zip(titles, grid.flat, strict=True))
    lines = {}
    for (link, receiver), sweep in curves.items():
        # A logarithmic axis has no place for a point without errors.
        snrs_db = sorted(snr_db for snr_db, lost in sweep.lost.items() if lost)
        if snrs_db:
            label = f"{receiver}, ±{link.offset_ppm:g} ppm" if link.offset_ppm else receiver
            look = _LOOKS[receiver] | (_WITH_OFFSET if link.offset_ppm else {})
            percents = [100 * sweep.errors(snr_db) for snr_db in snrs_db]
            (lines[label],) = panels[_title(link)].plot(snrs_db, percents, **look)
    for title, axes in panels.items():
        _dress(axes, title, frames)
    figure.supxlabel(f"SNR (dB), with {frames:,} frames a point", fontsize="medium")
    figure.supylabel("Frames lost (%)", fontsize="medium")
    figure.legend(
        lines.values(), lines, loc="outside upper center", ncols=4, frameon=False, handlelength=3
    )
    return figure


def _title(link: Link) -> str:
    case = f"{link.rate_mbps:g} Mb/s, {link.psdu_bytes} B"
    return case if link.channel == AWGN else f"{link.channel}\n{case}"


def _dress(axes: Axes, title: str, frames: int) -> None:
    axes.set(title=title, yscale="log", ylim=(80 / frames, 125))
    axes.axhline(100 * TARGET_ERRORS, color="#888888", linewidth=0.8, zorder=1.8)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.grid(color="#e4e4e4")

"""`v2v bench channel`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from v2v.cli.options import Json, chosen
from v2v.errors import InputError, RunError

_MAX_STATIONS = 1000
_WIDEST = "Points are the widest gap in any 50 m, and at any station."
_COMPARED = {"scene": "", "stations": "d", "peer": "", "delivery_points": "+.1f", "busy": ".1%"}
_COMPARED |= {"busy_points": "+.1f"}
_TABLES = {
    "ns3": (f"Ours less ns-3. {_WIDEST}", _COMPARED),
    "link": (
        "One link: delivery in the model, and through the loopback flowgraph.",
        {"rate_mbps": "g", "psdu_bytes": "d", "snr_db": ".1f", "frames": ",", "delivery": ".1%"}
        | {"loopback_delivery": ".1%", "airtime_error_us": "z.1f"},
    ),
    "cutoff": (f"What the cut-off changes. {_WIDEST}", _COMPARED),
    "curves": (
        "Frame errors of the built-in PHY, from all lost to none.",
        {"rate_mbps": "g", "psdu_bytes": "d", "from_db": "g", "to_db": "g"},
    ),
}

Row = dict[str, Any]


def channel(
    only: Annotated[
        str, typer.Option(metavar="A,B", help=f"The tables: {', '.join(_TABLES)}.")
    ] = "ns3,link,cutoff",
    stations: Annotated[
        str, typer.Option(metavar="N,M", help="The numbers of stations to compare with ns-3.")
    ] = "10,25,50,100,200,400",
    frames: Annotated[
        int, typer.Option(min=100, max=100_000, help="Frames for each SNR, in link and curves.")
    ] = 1000,
    seed: Annotated[
        int, typer.Option(min=1, max=2**31, help="The random seed of all but curves.")
    ] = 1,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write plots, points and curves here.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Validate the contended channel against ns-3 and the loopback flowgraph."""
    names, sizes = chosen("--only", only, "benchmark", list(_TABLES)), _sizes(stations)
    benchmarks = {
        "ns3": _ns3(sizes, seed, out),
        "link": _link(frames, seed, out),
        "cutoff": _cutoff(seed),
        "curves": _curves(frames, out),
    }
    try:
        if out:
            out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--out: cannot make the folder {out}: {error.strerror}.") from None
    try:
        rows = [row for name in names for row in _show(name, benchmarks[name], as_json)]
    except OSError as error:
        raise RunError(f"{error.filename or 'The benchmark failed'}: {error.strerror}.") from None
    if apart := sum(not row.get("agrees", True) for row in rows):
        raise RunError(f"{apart} of the comparisons differ by more than 5 points.")


def _sizes(stations: str) -> list[int]:
    parts = stations.replace(",", " ").split()
    if not (
        parts and all(p.isdecimal() and len(p) < 9 and 10 <= int(p) <= _MAX_STATIONS for p in parts)
    ):
        raise InputError(f"--stations: give numbers from 10 to {_MAX_STATIONS}, such as 10,100.")
    return sorted(set(map(int, parts)))


def _show(name: str, rows: Iterable[Row], as_json: bool) -> list[Row]:
    from v2v.cli.tables import show_records

    heading, formats = _TABLES[name]
    shown: list[Row] = []
    if not as_json:
        print(heading, flush=True)
    for row in rows:
        shown.append({"benchmark": name} | row)
        if as_json:
            show_records(shown[-1:], True, formats)
    if not as_json:
        show_records(shown, False, formats)
        print()
    return shown


def _ns3(sizes: list[int], seed: int, out: Path | None) -> Iterator[Row]:
    from v2v.bench.channel import agreement, ns3, plots

    comparisons = []
    with ns3.built() as program:
        for scene in agreement.cases(sizes, seed):
            comparisons.append(agreement.compare(scene, program))
            yield from map(comparisons[-1].row, (agreement.NS3, agreement.SAME_CURVES))
    if out:
        plots.write_ns3(out, comparisons)


def _link(frames: int, seed: int, out: Path | None) -> Iterator[Row]:
    from v2v.bench.channel import link, plots

    rows = []
    for row in link.rows(frames, seed):
        rows.append(row)
        yield row
    if out:
        plots.write_link(out, rows)


def _cutoff(seed: int) -> Iterator[Row]:
    from v2v.bench.channel import agreement

    yield from agreement.cutoff_rows(seed)


def _curves(frames: int, out: Path | None) -> Iterator[Row]:
    from v2v.bench.channel import calibrate
    from v2v.drivers.contended import CURVES_FILE

    curves = []
    for curve in calibrate.curves(frames):
        curves.append(curve)
        yield curve | {"from_db": curve["lost"][0][0], "to_db": curve["lost"][-1][0]}
    if out:
        calibrate.write(out / CURVES_FILE, curves, frames)

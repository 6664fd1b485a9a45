"""`v2v bench`: speeds in CPU time and error rates, each beside a baseline from the same run."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from v2v.cli.options import Json, chosen, chosen_schemes
from v2v.errors import InputError, RunError

app = typer.Typer(
    no_args_is_help=True, help="Measure this host's speed, and the PHY's error rates."
)

_NEEDED = "snr_db loses 10% of frames; {frames:,} frames a point."
_LINK = {"phy": "", "rate_mbps": "g", "psdu_bytes": "d", "snr_db": "z.1f"}
_NOTE = "{phy} ({channel}, {rate_mbps:g} Mb/s, {psdu_bytes} B): {note}."
# Each PHY benchmark's heading and columns.
_PHY_TABLES = {
    "speed": (
        "Speed, in megasamples per CPU-second. Real time is 10.",
        {"phy": "", "engine": "", "rate_mbps": "g", "busy": ".0%", "frames": ",", "decoded": ","}
        | {"ms_per_cpu_s": ".1f", "times_peer": ".1f"},
    ),
    "awgn": (f"White noise: {_NEEDED}", _LINK | {"above_ideal_db": "z.1f"}),
    "fading": (f"Fading: {_NEEDED}", {"channel": ""} | _LINK | {"errors_at_20_db": ".1%"}),
    "offset": (
        f"Carrier and clock offset: {_NEEDED}",
        _LINK | {"offset_ppm": "g", "offset_cost_db": "z.1f"},
    ),
}


@app.command()
def receive(
    schemes: Annotated[
        str | None, typer.Option(metavar="A,B", help="Only these schemes.", show_default="all")
    ] = None,
    messages: Annotated[
        int, typer.Option(min=100, max=200_000, help="Messages for each row.")
    ] = 12_000,
    mtu: Annotated[
        int,
        typer.Option(
            min=600, max=12_000, help="The largest frame, in bytes. 12000 splits nothing."
        ),
    ] = 1500,
    as_json: Json = False,
) -> None:
    """Messages per CPU-second, from frame bytes to log row."""
    from v2v import registry
    from v2v.bench.receive import measure
    from v2v.cli.tables import show_records

    names = chosen_schemes("--schemes", schemes)
    formats = {"scheme": "", "policy": "", "workload": "", "messages": ",", "valid": ","}
    formats |= {"per_cpu_s": ",", "over_primitive_us": ".1f", "of_primitive": ".0%"}
    formats |= {"of_openssl": ".0%"}
    show_records(measure(names, messages, mtu), as_json, formats)
    for caveat in () if as_json else filter(None, map(registry.caveat, names)):
        print(caveat)


@app.command()
def procedures(
    suites: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="Such as p384-sha384-aes256, or `all`.",
            show_default="the six with AES-128",
        ),
    ] = None,
    iterations: Annotated[
        int, typer.Option(min=30, max=100_000, help="Times that each procedure is run.")
    ] = 1000,
    as_json: Json = False,
) -> None:
    """Time and bytes to sign, encrypt or do both in ETSI TS 103 097 v1.2.1."""
    from v2v.bench.procedures import measure
    from v2v.cli.procedure_tables import show_procedures, track
    from v2v.procedures.suites import SUITES

    names = [name for name in SUITES if name.endswith("aes128")]
    if suites:
        names = chosen("--suites", suites, "suite", list(SUITES))
    records = list(measure(names, iterations, track))
    show_procedures(records, as_json)
    if failed := sum(record["iterations"] - record["round_trips"] for record in records):
        raise RunError(f"{failed:,} round trips failed, so these times mean nothing.")


@app.command()
def decode(
    frames: Annotated[
        int, typer.Option(min=100, max=20_000_000, help="Signed BSMs in the capture.")
    ] = 100_000,
    as_json: Json = False,
) -> None:
    """The CPU time of v2v decode, over that of its bare signature checks."""
    from v2v.bench.decode import measure
    from v2v.cli.tables import show_records

    formats = {"output": "", "frames": ",", "valid": ",", "cpu_s": ".1f", "bare_cpu_s": ".1f"}
    show_records(measure(frames), as_json, formats | {"times_bare": ".2f", "peak_mb": "d"})


@app.command()
def phy(
    only: Annotated[
        str | None,
        typer.Option(
            metavar="A,B", help=f"The tables: {', '.join(_PHY_TABLES)}.", show_default="all"
        ),
    ] = None,
    seconds: Annotated[
        float, typer.Option(min=0.2, max=60, help="Seconds of samples for each row of speed.")
    ] = 5,
    frames: Annotated[
        int, typer.Option(min=20, max=1_000_000, help="Frames for each point of an error rate.")
    ] = 300,
    seed: Annotated[int, typer.Option(min=0, help="Fixes the error rates' frames and noise.")] = 1,
    curves: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write whole error-rate curves here, as CSV and SVG."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Speed and frame errors of each 802.11p receiver, on the same samples."""
    from v2v import phys
    from v2v.bench.phy import speed
    from v2v.bench.phy.error_rates import ErrorRates
    from v2v.radio import backends

    names = chosen("--only", only, "benchmark", list(_PHY_TABLES))
    if curves:
        _make_folder(curves, names)
    # The built-in kernel needs no GNU Radio.
    rates = ErrorRates(backends.available() or [phys.BUILTIN], frames, seed)
    for name in names:
        rows = speed.measure(seconds) if name == "speed" else rates.rows(name)
        _show_phy(name, rows, frames, as_json)
        if curves and name != "speed":
            from v2v.bench.phy.curves import write

            write(curves, name, rates.curves(name))


def _make_folder(curves: Path, benchmarks: Sequence[str]) -> None:
    if set(benchmarks) == {"speed"}:
        raise InputError("--curves: speed has no curves. Add another benchmark to --only.")
    try:
        curves.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--curves: cannot make the folder {curves}: {error.strerror}.") from None


def _show_phy(
    benchmark: str, rows: Iterable[Mapping[str, Any]], frames: int, as_json: bool
) -> None:
    from v2v.cli.tables import show_records

    heading, formats = _PHY_TABLES[benchmark]
    if as_json:
        show_records(rows, as_json, formats)
        return
    print(heading.format(frames=frames), flush=True)
    rows = list(rows)
    show_records(rows, as_json, formats)
    # Under the table, which has no room for them in 80 columns.
    notes = dict.fromkeys(_NOTE.format_map(row) for row in rows if row["note"])
    print(*notes, "", sep="\n")

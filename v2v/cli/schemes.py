"""`v2v schemes` and `v2v bench schemes`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from v2v.cli.options import Json, chosen, chosen_schemes
from v2v.errors import InputError, RunError

if TYPE_CHECKING:
    from v2v.bench.rig import Options

Mtu = Annotated[
    str, typer.Option(metavar="BYTES|PROFILE", help="The largest frame, as a fleet's `link.mtu`.")
]
Split = Annotated[
    str, typer.Option(metavar="METHOD", help="naive, structured or incremental, where it applies.")
]


def schemes(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="Only these schemes, which may be any in liboqs."),
    ] = None,
    mtu: Mtu = "1500",
    rate: Annotated[str, typer.Option(metavar="MBPS", help="An 802.11p rate.")] = "6",
    split: Split = "naive",
    as_json: Json = False,
) -> None:
    """List the authentication schemes: sizes, frames, airtime, and what each does not give."""
    from v2v import registry
    from v2v.bench.sizes import describe
    from v2v.cli.scheme_tables import show_schemes
    from v2v.cli.tables import show_records

    options = _options(mtu, split) | {"link.rate_mbps": ("--rate", rate)}
    wanted = chosen_schemes("NAME", ",".join(names) if names else None)
    records = [describe(name, options) for name in wanted]
    if as_json:
        show_records(records, as_json, {})
    else:
        show_schemes(records, [] if names else registry.liboqs_names())


def bench(
    schemes: Annotated[
        str | None, typer.Option(metavar="A,B", help="Only these schemes.", show_default="all")
    ] = None,
    kinds: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="The messages: bsm, cam, denm, spat, map, tim, wsa, rsa and ivi.",
            show_default="all, or tim with --sizes",
        ),
    ] = None,
    sizes: Annotated[
        str | None,
        typer.Option(
            metavar="N,M",
            help="Fill a roadside unit's kinds to these many bytes.",
            show_default="real content",
        ),
    ] = None,
    rounds: Annotated[
        int, typer.Option(min=5, max=200, help="Rounds, over which intervals are taken.")
    ] = 10,
    messages: Annotated[
        int, typer.Option(min=1, max=200, help="Messages in each round of a row.")
    ] = 10,
    mtu: Mtu = "1500",
    split: Split = "naive",
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Plot the times in a new .svg, .png or .pdf."),
    ] = None,
    save_cpu: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save a cost table for `security.cpu`, in a new .yaml."),
    ] = None,
    as_json: Json = False,
) -> None:
    """CPU time to make keys, sign, verify, encrypt and decrypt, by message kind and size."""
    from v2v.bench.rig import ROADSIDE
    from v2v.bench.schemes import measure, outputs
    from v2v.cli.procedure_tables import track
    from v2v.cli.scheme_tables import show_times
    from v2v.cli.tables import show_records

    names, workloads = chosen_schemes("--schemes", schemes), _workloads(kinds, sizes)
    outputs.check_new("--plot", plot, outputs.PICTURES)
    outputs.check_new("--save-cpu", save_cpu, outputs.TABLES)
    if save_cpu:
        if split.strip().lower() == "incremental":
            problem = "a cost table prices whole verifications, not the incremental one's steps"
            raise InputError(f"--save-cpu: {problem}. Leave out --split.")
        if workloads[0][0] in ROADSIDE:
            raise InputError("--save-cpu: a cost table prices beacons. Add bsm or cam to --kinds.")
        names = measure.with_parts(names)
    result = measure.measure(names, workloads, _options(mtu, split), rounds, messages, track)
    failed = [
        f"{r['scheme']} {r['operation']}" for r in result.records if r["successes"] < r["samples"]
    ]
    try:  # The files come first, so that a closed pipe cannot cost them.
        if save_cpu and not failed:
            outputs.save_table(save_cpu, result)
        if plot and not failed:
            outputs.save_plot(plot, result.records)
    finally:
        if as_json:
            show_records(result.records, as_json, {})
        else:
            show_times(result.records)
    if failed:
        which = ", ".join(dict.fromkeys(failed))
        raise RunError(f"{which}: some failed, so those times mean nothing. No file was written.")
    for title, path in (("Cost table", save_cpu), ("Plot", plot)):
        if path:
            typer.echo(f"{title}: {path}", err=as_json)


def _options(mtu: str, split: str) -> "Options":
    return {"link.mtu": ("--mtu", mtu), "security.split": ("--split", split)}


def _workloads(kinds: str | None, sizes: str | None) -> list[tuple[str, int | None]]:
    from v2v.bench.rig import KINDS, ROADSIDE
    from v2v.fleet.link import MAX_MTU
    from v2v.wire.roadside import MIN_BYTES

    names = chosen("--kinds", "tim" if sizes and not kinds else kinds, "kind", list(KINDS))
    names.sort(key=list(KINDS).index)
    if sizes is None:
        return [(kind, None) for kind in names]
    words = [word.strip() for word in sizes.split(",")]
    for word in words:
        if not (word.isdecimal() and len(word) < 9 and MIN_BYTES <= int(word) <= MAX_MTU):
            raise InputError(f"--sizes: `{word}` should be {MIN_BYTES} to {MAX_MTU} bytes.")
    if not set(names) & set(ROADSIDE):
        advice = f"Add one of {', '.join(ROADSIDE)} to --kinds."
        raise InputError(f"--sizes: a vehicle's messages have the size of their content. {advice}")
    filled: list[int | None] = [*sorted({int(word) for word in words})]
    return [(kind, size) for kind in names for size in (filled if kind in ROADSIDE else [None])]

"""`v2v bench curves`."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import typer

from v2v.cli.options import Json
from v2v.errors import InputError, RunError

_TABLES = {
    "multiplication": "Scalar multiplication, beside OpenSSL's P-256.",
    "paper": "The ten operations of Routis, Dagas and Roussaki. `paper` is their ratio to P-256, "
    "which compared NTL with Crypto++ on other curves. Where OpenSSL lacks an operation, its time "
    "is that of the multiplications alone.",
}
_COLUMNS = {
    "security": ("", "security", ""),
    "cpu_us": ("CPU", "µs", ",.1f"),
    "times_openssl": ("times", "OpenSSL", ".2f"),
    "target_times_openssl": ("", "target", "g"),
    "times_p256": ("times", "p256", ".2f"),
    "paper_times_p256": ("", "paper", "g"),
}


def curves(
    groups: Annotated[
        str,
        typer.Option(
            metavar="A,B",
            help="The groups to set beside p256. `all` adds g3-96 and the paper's two.",
        ),
    ] = "g2-127,g3-86",
    rounds: Annotated[
        int, typer.Option(min=1, max=1000, help="Rounds, over which medians are taken.")
    ] = 15,
    iterations: Annotated[
        int, typer.Option(min=1, max=1000, help="Operations in each round of a row.")
    ] = 20,
    as_json: Json = False,
) -> None:
    """Hyperelliptic curves against P-256: multiplication, and a paper's ten operations."""
    from v2v.bench.curves import measure
    from v2v.cli.tables import show_records

    records = list(measure(_names(groups), rounds, iterations))
    if as_json:
        show_records(records, as_json, {})
    else:
        _show(records)
    if any(one["successes"] < one["samples"] or not one["openssl_right"] for one in records):
        raise RunError("Some results were wrong, so these times mean nothing.")


def _names(given: str) -> list[str]:
    from v2v.crypto.groups.catalogue import COUNTED, choose_counted

    words = COUNTED if given.strip().lower() == "all" else given.split(",")
    try:
        return list(map(choose_counted, words))
    except ValueError as error:
        raise InputError(f"--groups: {error}") from None


def _show(records: Sequence[Mapping[str, Any]]) -> None:
    from v2v.cli.tables import Page

    page = Page()
    for table, heading in _TABLES.items():
        own = [record for record in records if record["table"] == table]
        columns = {key: how for key, how in _COLUMNS.items() if any(one[key] for one in own)}
        groups: dict[str, list[list[str]]] = {}
        for record in own:
            title = record["operation"]
            if record["openssl_us"]:
                title += f" (OpenSSL's {record['openssl_work']}, {record['openssl_us']:.1f} µs)"
            cells = [
                "-" if record[key] is None else format(record[key], how[2])
                for key, how in columns.items()
            ]
            name = f"  {record['group']}, by {record['library']}"
            groups.setdefault(title, []).append([name, *cells])
        page.say(heading, "bold")
        page.table([["", *(how[line] for how in columns.values())] for line in (0, 1)], groups)
        page.say(" ")
    right, all_ = (sum(record[key] for record in records) for key in ("successes", "samples"))
    page.say(
        f"Measured CPU time. {right:,} of {all_:,} results were right. OpenSSL and RustCrypto are "
        "constant-time. v2v's curves are research cryptography and are not, which saves them time. "
        "Rank the curves by `times OpenSSL`: RustCrypto is slower, so where p256 uses it, "
        "`times p256` flatters the others."
    )

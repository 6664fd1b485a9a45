"""`v2v bench split`."""

from typing import Annotated

import typer

from v2v.cli.options import Json
from v2v.errors import InputError, RunError
from v2v.text import choose_from

_AFTER = (
    "From the last frame's bytes to the verdict, in microseconds (medians). The ratios are to\n"
    "liboqs on a whole signature. `verifier` is the incremental verifier without the session.",
    {"scheme": "", "method": "", "last_us": ".1f", "liboqs_us": ".1f", "ratio": ".2f"}
    | {"verifier_us": ".1f", "verifier_ratio": ".2f"},
)
_WHOLE = (
    "\nReceiving every frame (median), and that with signing and splitting (CPU: mean, p99).",
    {"scheme": "", "method": "", "frames": "d", "valid": ",", "receive_us": ".1f"}
    | {"total_us": ".0f", "total_p99_us": ".0f"},
)


def split(
    mtu: Annotated[
        str, typer.Option(metavar="PROFILE", help="wave, standard, gr-ieee802-11 or c-v2x.")
    ] = "wave",
    messages: Annotated[
        int, typer.Option(min=20, max=100_000, help="Messages for each row.")
    ] = 1000,
    as_json: Json = False,
) -> None:
    """Naive, structured and incremental: from a split signature's last fragment to its verdict."""
    from v2v.bench.split import measure
    from v2v.cli.tables import show_records
    from v2v.fleet.link import MTU_PROFILES

    if mtu.lower() not in MTU_PROFILES:
        raise InputError(f"--mtu: `{mtu}` is not a size profile. {choose_from(mtu, MTU_PROFILES)}")
    rows = list(measure(MTU_PROFILES[mtu.lower()], messages))
    if as_json:
        show_records(rows, True, {})
    for heading, formats in () if as_json else (_AFTER, _WHOLE):
        print(heading, flush=True)
        show_records(rows, False, formats)
    if failed := sum(row["messages"] - row["valid"] for row in rows):
        raise RunError(f"{failed:,} good messages were not found valid, so these times are wrong.")

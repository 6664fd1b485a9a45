"""`v2v phy`: frames to and from SigMF recordings."""

import io
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from v2v import phys
from v2v.errors import InputError
from v2v.text import choose_from

if TYPE_CHECKING:
    from v2v.radio.recording import RecordedFrame

app = typer.Typer(no_args_is_help=True, help="Turn frames into IQ recordings, and back.")

_HEADER = "    sample  Mb/s  bytes  SNR dB  CFO kHz  PSDU"
_SHOWN_BYTES = 15


@app.command()
def decode(
    file: Annotated[
        Path, typer.Argument(help="NAME.sigmf-meta, NAME.sigmf-data or just NAME.", readable=False)
    ],
    phy: Annotated[str, typer.Option(metavar="NAME", help="builtin or gr-ieee802-11.")] = "builtin",
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one JSON object per frame.")
    ] = False,
) -> None:
    """List the frames with a good FCS in a SigMF recording."""
    from v2v.radio import gr_recording
    from v2v.radio.recording import Recording

    if phy.lower() not in phys.NAMES:
        raise InputError(f"--phy {phy}: not a PHY. {choose_from(phy, phys.NAMES)}")
    recording, builtin = Recording(file, _warn), phy.lower() == phys.BUILTIN
    count = 0
    for count, frame in enumerate(
        recording.frames() if builtin else gr_recording.frames(recording), 1
    ):
        if count == 1 and not as_json:
            print(_HEADER)
        print(_json_line(frame) if as_json else _table_row(frame))

    rate_msps = round(recording.sample_rate_hz / 1e6)
    if not as_json:
        failed = f"; {recording.counters['preambles'] - count} more began but did not decode"
        print(
            f"{_frames(count)} in {recording.sample_count} samples "
            f"at {rate_msps} MS/s{failed if builtin else ''}"
        )
    if count == 0 and rate_msps != 10:
        _warn(f"{file} was read as a {rate_msps} MHz channel; resample 802.11p to 10 MS/s first")


@app.command()
def encode(
    rate: Annotated[float, typer.Option(metavar="MBPS", help="3, 4.5, 6, 9, 12, 18, 24 or 27.")],
    out: Annotated[
        Path, typer.Option(metavar="NAME", help="Write NAME.sigmf-meta and NAME.sigmf-data.")
    ],
    force: Annotated[bool, typer.Option("--force", help="Replace an existing recording.")] = False,
) -> None:
    """Modulate PSDUs into a SigMF recording.

    Standard input has one PSDU a line, in hex, with its FCS.
    """
    from v2v.radio.encoding import read_psdus, write_recording

    lines = io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig", errors="replace")
    psdus = read_psdus(lines, "standard input", _warn)
    path, count = write_recording(out, psdus, rate, overwrite=force)
    print(f"{_frames(count)} at {rate:g} Mb/s in {path}")


def _json_line(frame: "RecordedFrame") -> str:
    return json.dumps(
        {
            "sample_start": frame.sample_start,
            "sample_count": frame.sample_count,
            "rate_mbps": frame.rate_mbps,
            "psdu_hex": frame.psdu.hex(),
            "snr_db": round(frame.snr_db, 2),
            "cfo_hz": round(frame.cfo_hz),
        }
    )


def _table_row(frame: "RecordedFrame") -> str:
    psdu = frame.psdu[:_SHOWN_BYTES].hex() + ("..." if len(frame.psdu) > _SHOWN_BYTES else "")
    start = "-" if frame.sample_start is None else frame.sample_start
    return (
        f"{start:>10}{frame.rate_mbps:6g}{len(frame.psdu):7}"
        f"{frame.snr_db:z8.1f}{frame.cfo_hz / 1e3:z9.1f}  {psdu}"
    )


def _frames(count: int) -> str:
    return "1 frame" if count == 1 else f"{count} frames"


def _warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)

"""A run folder's tables, as rows or as the events that made them. Times stay those of the log."""

import csv
import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from v2v.errors import InputError
from v2v.events import Received, Sent
from v2v.log import folder
from v2v.log.ledger import Totals
from v2v.model import Files, Outcome
from v2v.text import uncell

Row = dict[str, str]
Item = TypeVar("Item")


class Span(NamedTuple):
    """A row of threats.csv."""

    receiver: str
    sender: str
    application: str
    zone: str
    direction: str
    start_ns: int
    end_ns: int


def damaged(path: Path, line: int) -> InputError:
    advice = "Restore the file, and edit only copies."
    return InputError(f"{path}, line {line}: not as v2v wrote it. {advice}")


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"{path}: {error.strerror}. The run folder is not whole.")


def gaps(run: Path, manifest: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """The tables that an unfinished run never made, and those that end in mid-row."""
    missing, torn = [], []
    optional = folder.THREATS, folder.BUSY, folder.QUERIES, folder.GROUP_LEADER
    for name in (*folder.HEADERS, *optional):
        try:
            with (run / name).open("rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
                if file.read(1) not in (b"\n", b"\r"):
                    torn.append(name)
        except FileNotFoundError:
            if name in folder.HEADERS and manifest.get("status") != "complete":
                missing.append(name)
        except OSError as error:
            raise unreadable(run / name, error) from None
    return missing, torn


def read_rows(path: Path, convert: Callable[[Row], Item]) -> Iterator[Item]:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            # A run that was killed may have left half of its last line.
            rows = csv.DictReader(line for line in file if line.endswith("\n"))
            try:
                yield from map(convert, rows)
            except (csv.Error, AttributeError, KeyError, TypeError, ValueError):
                raise damaged(path, rows.line_num) from None
    except OSError as error:
        raise unreadable(path, error) from None


def words(text: str) -> str:
    """Of a field that is written back unquoted."""
    if not re.fullmatch(r"(\w[\w /-]*)?", text):
        raise ValueError(text)
    return text


def sent_events(run: Path) -> Iterator[tuple[Sent, Totals]]:
    def convert(row: Row) -> tuple[Sent, Totals]:
        event = Sent(
            sender=uncell(row["sender"]),
            scheme=uncell(row["scheme"]),
            generated_ns=int(row["generated_ns"]),
            sign_ns=int(row["sign_ns"]),
            modelled=row["sign_basis"] == folder.BASIS[True],
            frame_ids=[
                int(one) for one in [row["frame_id"], *row.get("more_frame_ids", "").split()]
            ],
            psdu_bytes=[],
            overhead_bytes=int(row["overhead_bytes"]),
            temporary_id=int(row["temporary_id"]),
            lat_deg=float(row["lat"]),
            lon_deg=float(row["lon"]),
            kind=words(row.get("kind", "bsm")),
            attack=words(row["attack"]),
        )
        # Older logs name only the first frame.
        missing = int(row["frames"]) - int(row["certificate_frames"]) - len(event.frame_ids)
        event.frame_ids.extend(event.frame_ids[:1] * min(missing, 255))
        return event, Totals(int(row["frames"]), int(row["bytes"]), int(row["airtime_ns"]))

    return read_rows(run / folder.SENT, convert)


def received_events(run: Path) -> Iterator[tuple[str, Received]]:
    """What each receiver concluded. Rows for messages that it never saw are left out."""
    # Alerts are written in the order of their rows.
    alerts = read_rows(
        run / folder.ALERTS, lambda row: (row["time_ns"], row["receiver"], row["application"])
    )
    alert = next(alerts, None)

    def convert(row: Row) -> tuple[str, Received] | None:
        nonlocal alert
        if not row["decided_ns"]:
            return None
        application, outcome = None, Outcome(row["outcome"])
        if alert and outcome is Outcome.VALID and alert[:2] == (row["decided_ns"], row["receiver"]):
            application, alert = alert[2], next(alerts, None)
        decided_ns = int(row["decided_ns"])
        return uncell(row["receiver"]), Received(
            outcome=outcome,
            scheme=uncell(row["scheme"]),
            frame_ids=[int(row["frame_id"])],
            stray=bool(row.get("surplus")),
            first_frame_ns=int(row["first_frame_ns"]),
            last_frame_ns=int(row["last_frame_ns"]),
            decided_ns=decided_ns,
            verify_ns=int(row["verify_ns"]) if row["verify_ns"] else None,
            modelled=row["verify_basis"] == folder.BASIS[True],
            snr_db=float(row["snr_db"]) if row["snr_db"] else None,
            application=application,
            generated_ns=decided_ns - int(row["latency_ns"]) if row["latency_ns"] else None,
            temporary_id=int(row["temporary_id"]) if row["temporary_id"] else None,
            kind=words(row.get("kind", "bsm")),
            overlap_ns=int(row.get("overlap_ns") or 0),
            threat=words(row.get("threat") or "") or None,
        )

    return filter(None, read_rows(run / folder.RECEIVED, convert))


def read_spans(run: Path) -> Iterator[Span]:
    def convert(row: Row) -> Span:
        names = uncell(row["receiver"]), uncell(row["sender"])
        kind = words(row["application"]), words(row["zone"]), words(row["direction"])
        start_ns, end_ns = int(row["start_ns"]), int(row["end_ns"])
        if not 0 <= start_ns <= end_ns:
            raise ValueError(start_ns)
        return Span(*names, *kind, start_ns, end_ns)

    return read_rows(run / folder.THREATS, convert)


def read_trust(run: Path) -> dict[str, Files]:
    try:
        return {
            home.name: {path.name: path.read_bytes() for path in home.iterdir()}
            for home in sorted((run / folder.TRUST).glob("*/"))
            if home.is_dir()
        }
    except OSError as error:
        raise unreadable(error.filename, error) from None

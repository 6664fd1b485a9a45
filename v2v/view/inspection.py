"""One message in full: its rows of the logs, and its frames as `v2v decode` reads them."""

import contextlib
import json
from collections.abc import Iterator
from math import isnan
from typing import Any

import numpy as np

from v2v._native.decode import Certificate
from v2v._native.wire import WireError
from v2v.decode import report
from v2v.decode.index import GIVEN, Index
from v2v.decode.judge import Judge, Judgement
from v2v.decode.layers import layers, piece_of
from v2v.fragment import MAX_FRAGMENTS
from v2v.log import folder
from v2v.log.ledger import LOST_AFTER_NS
from v2v.model import MS, SECOND
from v2v.pki.trust import MAX_CERTIFICATE_BYTES
from v2v.view.blocks import Rows, take
from v2v.view.files import RunFiles
from v2v.view.lists import sender_of
from v2v.view.logs import Logs
from v2v.wire.frame import SOURCE

_SLACK_S = 0.1
# A signer repeats its certificate within a second, and its CA's within two or so.
_CERTIFICATES_S = 3.0
_WORDS = "receiver", "outcome", "scheme", "attack", "kind", "threat", "verify_basis"
_TIMES = "latency", "sign", "air", "queue", "verify"
_NUMBERS = "t", "message", "distance_m", "snr_db"


def inspect(files: RunFiles, logs: Logs, number: int) -> dict[str, Any] | None:
    row = (logs.received if logs.locals else logs.sent).numbered(np.array([number]))
    if not len(row["t"]):
        return None
    facts: dict[str, Any] = {"sender": sender_of(logs, row)[0], "row": number}
    facts |= {name: logs.words[row[name][0]] for name in _WORDS if name in row}
    facts |= {name: row[name][0].item() for name in _NUMBERS if name in row}
    facts |= {f"{n}_ms": row[f"{n}_ns"][0].item() / MS for n in _TIMES if f"{n}_ns" in row}
    return {"facts": facts, "frames": _decode(files, logs, _frames(logs, row))}


def _frames(logs: Logs, row: Rows) -> Rows:
    """The frame that the row names, and any other pieces of its signature."""
    first_s = float(row.get("first_frame_ns", row["t"] * np.nan)[0]) / SECOND
    from_s, to_s = first_s - _SLACK_S, first_s + _SLACK_S
    if isnan(first_s):  # This vehicle never heard it, but another may have.
        first_s = from_s = float(row["t"][0])
        to_s = from_s + LOST_AFTER_NS / SECOND
    named = logs.frames.find(row["frame_id"], from_s, to_s, first_s)
    if not len(named["t"]) or not (whole := next(_wholes(logs, named))):
        return named
    heard_s, source = float(named["t"][0]), named["frame"][0][SOURCE]
    near = logs.frames.between(heard_s - _SLACK_S, heard_s + _SLACK_S, heard_s)
    near = take(near, np.array([frame[SOURCE] == source for frame in near["frame"]], bool))
    near = take(near, np.array([one == whole for one in _wholes(logs, near)], bool))
    return take(near, np.sort(np.unique(near["id"], return_index=True)[1])[:MAX_FRAGMENTS])


def _wholes(logs: Logs, frames: Rows) -> Iterator[bytes | None]:
    """For each frame, the split signature that it is a piece of."""
    reader = logs.frames.reader(frames)
    while not reader.ended:
        for *_, claim in reader.rows(False):
            piece = None if isinstance(claim, tuple) else piece_of(claim)
            yield piece.whole if piece else None


def _roots(files: RunFiles) -> Iterator[Certificate]:
    for scheme in files.names(folder.TRUST):
        if file := files.open(folder.TRUST, scheme, "root.oer"):
            with file, contextlib.suppress(WireError):
                yield Certificate(file.read(MAX_CERTIFICATE_BYTES))


def _decode(files: RunFiles, logs: Logs, frames: Rows) -> list[dict[str, Any]]:
    if not len(frames["t"]):
        return []
    found, heard_s = [], float(frames["t"][0])
    with contextlib.closing(Index()) as index:
        for root in _roots(files):
            index.add(root, GIVEN)
        around = logs.frames.between(heard_s - _CERTIFICATES_S, heard_s + _CERTIFICATES_S, heard_s)
        for reader in map(logs.frames.reader, (frames, around)):
            while not reader.ended:
                index.survey(reader)
        judge, reader = Judge(index), logs.frames.reader(frames)
        while not reader.ended:
            for number, unix_ns, _, start, _, claim in reader.rows(True):
                if isinstance(claim, tuple):
                    judged, signed, signer = Judgement(claim[0], algorithm=claim[1]), None, None
                else:
                    judged, signed = judge(number, unix_ns, claim), claim
                    signer = judge.signers.find(claim.signer)
                record = json.loads(start + report.json_end(judged))
                if signer:
                    record["certificate"] = report.certificate_record(signer)
                frame = frames["frame"][number - 1]
                place = {"number": frames["row"][number - 1] + 1, "t": frames["t"][number - 1]}
                found.append(place | {"size": len(frame), "layers": layers(frame, record, signed)})
    return found

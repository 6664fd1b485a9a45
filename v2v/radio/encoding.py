"""Lines of hex to SigMF recordings, in bounded memory."""

import hashlib
import json
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

import numpy as np

from v2v._native import phy
from v2v.errors import InputError
from v2v.radio.modem import with_fcs
from v2v.radio.recording import Warn, file_names
from v2v.wire.frame import FCS_BYTES

# 100 us: longer than the 58 us of DIFS, and enough to flush other receivers at the end.
GAP_SAMPLES = 1000
# Ample for the longest PSDU, even with a prefix and spaces around every octet.
_MAX_LINE_CHARS = 16 * phy.MAX_PSDU_BYTES


def read_psdus(lines: TextIO, source: str, warn: Warn) -> Iterator[bytes]:
    """One PSDU for each line of hex that is not blank. `source` names `lines` in messages."""
    count = 0
    for number, line in enumerate(iter(lambda: lines.readline(_MAX_LINE_CHARS), ""), start=1):
        place = f"{source}, line {number}"
        psdu = _parse_hex(line, place) if len(line) < _MAX_LINE_CHARS else None
        if psdu is None or len(psdu) > phy.MAX_PSDU_BYTES:
            raise InputError(
                f"{place}: longer than the {phy.MAX_PSDU_BYTES} bytes that a frame can carry; "
                "put each PSDU on a line of its own"
            )
        if psdu:
            _check_fcs(psdu, place, warn)
            count += 1
            yield psdu
    if count == 0:
        raise InputError(f"{source} holds no PSDUs; give one a line, in hex, with its FCS")


def _parse_hex(line: str, place: str) -> bytes:
    psdu = bytearray()
    for word in re.finditer(r"(?:0[xX])?([^\s:]+)", line):
        digits, column = word[1], word.start(1) + 1
        if stray := re.search(r"[^0-9a-fA-F]", digits):
            is_binary = stray[0] in "\0\N{REPLACEMENT CHARACTER}"
            raise InputError(
                f"{place}, column {column + stray.start()}: "
                + (
                    "not UTF-8 text; give the PSDUs in hex, saved as UTF-8 or ASCII"
                    if is_binary
                    else f"{stray[0]!r} is not a hex digit; "
                    "write one PSDU a line, with only spaces or colons between octets"
                )
            )
        if len(digits) % 2:
            raise InputError(
                f"{place}, column {column}: an odd number of hex digits ({len(digits)}); "
                "write two for each octet"
            )
        psdu += bytes.fromhex(digits)
    return bytes(psdu)


def _check_fcs(psdu: bytes, place: str, warn: Warn) -> None:
    body, given = psdu[:-FCS_BYTES], psdu[-FCS_BYTES:]
    right = with_fcs(body)[-FCS_BYTES:]
    if given != right:
        warn(
            f"{place}: the FCS is {given.hex()}, not {right.hex()}, so receivers will drop this "
            "frame; a PSDU ends with the CRC-32 of the rest, lowest byte first"
        )


def write_recording(
    name: Path, psdus: Iterable[bytes], rate_mbps: float, *, overwrite: bool = False
) -> tuple[Path, int]:
    """Modulate `psdus` into a cf32_le recording. Returns its metadata file and the frame count.

    Nothing appears under `name` until the whole recording has been written.
    """
    if rate_mbps not in phy.RATES_MBPS:
        rates = ", ".join(f"{rate:g}" for rate in phy.RATES_MBPS)
        raise InputError(f"802.11p has no rate of {rate_mbps:g} Mb/s; choose from {rates}")
    meta_path, data_path = file_names(name)
    try:
        for path in (meta_path, data_path):
            if path.is_dir():
                raise InputError(f"{path} is a folder; choose another name")
            if path.exists() and not overwrite:
                raise InputError(f"{path} exists; choose another name, or replace it with --force")
        with tempfile.TemporaryDirectory(prefix=".v2v-", dir=meta_path.parent) as folder:
            meta_draft, data_draft = Path(folder, "meta"), Path(folder, "data")
            count = _write_files(meta_draft, data_draft, psdus, rate_mbps)
            data_draft.replace(data_path)
            meta_draft.replace(meta_path)
    except OSError as error:
        raise InputError(
            f"cannot write {data_path}: {error.strerror}; choose an existing folder with room in it"
        ) from None
    return meta_path, count


def _write_files(meta_path: Path, data_path: Path, psdus: Iterable[bytes], rate_mbps: float) -> int:
    gap = np.zeros(GAP_SAMPLES, "<c8")
    count, position = 0, GAP_SAMPLES
    # The sigmf library keeps every annotation in memory and sorts them all again for each new one,
    # so they are streamed out here instead.
    with meta_path.open("w", encoding="utf-8") as meta, data_path.open("w+b") as data:
        meta.write('{\n  "annotations": [')
        data.write(gap.data)
        for psdu in psdus:
            samples = phy.modulate(psdu, rate_mbps, scrambler_seed=count % 127 + 1)
            data.write(samples.astype("<c8", copy=False).data)
            data.write(gap.data)
            annotation = {
                "core:sample_start": position,
                "core:sample_count": phy.frame_samples(len(psdu), rate_mbps),
                "core:label": f"{rate_mbps:g} Mb/s {len(psdu)} B",
            }
            meta.write(f"{',' if count else ''}\n    {json.dumps(annotation)}")
            count += 1
            position += len(samples) + GAP_SAMPLES
        data.seek(0)
        fields = {
            "core:datatype": "cf32_le",
            "core:sample_rate": phy.SAMPLE_RATE_HZ,
            "core:version": "1.0.0",
            "core:description": "IEEE 802.11p frames at mean power 1, with silence between them",
            "core:recorder": "v2v phy encode",
            "core:sha512": hashlib.file_digest(data, "sha512").hexdigest(),
        }
        meta.write('\n  ],\n  "captures": [{"core:sample_start": 0}],\n')
        meta.write(f'  "global": {json.dumps(fields)}\n}}\n')
    return count

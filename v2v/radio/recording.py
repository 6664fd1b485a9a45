"""SigMF recordings to frames, and lines of hex to recordings, both in bounded memory."""

import hashlib
import json
import math
import re
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from sigmf import sigmffile
from sigmf.error import SigMFError

from v2v._native import phy
from v2v.errors import InputError
from v2v.radio.modem import with_fcs
from v2v.wire.frame import FCS_BYTES

Warn = Callable[[str], None]

# 100 us: longer than the 58 us of DIFS, and enough to flush other receivers at the end.
GAP_SAMPLES = 1000
_READ_SAMPLES = 1 << 17
# The OFDM PHY is the same at each of its channel spacings (IEEE 802.11-2016, 17.3.2.4).
_SAMPLE_RATES_HZ = (5e6, 10e6, 20e6)
_COMPLEX_DATATYPE = re.compile(r"c(f32|f64|[iu](8|16|32))(_[lb]e)?")
# Ample for the longest PSDU, even with a prefix and spaces around every octet.
_MAX_LINE_CHARS = 16 * phy.MAX_PSDU_BYTES


@dataclass(frozen=True)
class RecordedFrame:
    """A frame whose FCS is good. `rate_mbps` is the 802.11p name, whatever the sample rate."""

    sample_start: int | None  # gr-ieee802-11 does not say.
    sample_count: int
    rate_mbps: float
    psdu: bytes
    snr_db: float
    cfo_hz: float


class Recording:
    """A SigMF recording of one complex channel, named by either of its files or by their stem."""

    def __init__(self, name: Path, warn: Warn) -> None:
        meta_path, data_path = _file_names(name)
        if name.suffix == ".sigmf" and name.is_file():
            raise InputError(f"{name} is a SigMF archive; unpack it with `tar xf` first")
        metadata = _read_metadata(meta_path)
        _check_layout(meta_path, metadata["global"])
        self.sample_rate_hz = _sample_rate_hz(meta_path, metadata["global"], warn)
        self._file = _open_samples(meta_path, data_path, metadata, warn)
        self._receiver = phy.Receiver()

    @property
    def sample_count(self) -> int:
        return int(self._file.sample_count)

    @property
    def counters(self) -> dict[str, int]:
        """The receiver's counts for the latest pass of `frames`."""
        return self._receiver.counters

    def buffers(self) -> Iterator[np.ndarray]:
        for start in range(0, self.sample_count, _READ_SAMPLES):
            count = min(_READ_SAMPLES, self.sample_count - start)
            try:
                yield self._file.read_samples(start, count)
            except OSError as error:
                raise InputError(f"{self._file.data_file}, sample {start}: {error}") from None

    def frames(self) -> Iterator[RecordedFrame]:
        self._receiver = phy.Receiver()
        for samples in self.buffers():
            yield from map(self._describe, self._receiver.push(samples))
        yield from map(self._describe, self._receiver.flush())

    def _describe(self, frame: phy.Frame) -> RecordedFrame:
        return RecordedFrame(
            sample_start=frame.sample_start,
            sample_count=frame.sample_count,
            rate_mbps=frame.rate_mbps,
            psdu=frame.psdu,
            snr_db=frame.snr_db,
            cfo_hz=frame.cfo_hz * self.sample_rate_hz / phy.SAMPLE_RATE_HZ,
        )


def _file_names(name: Path) -> tuple[Path, Path]:
    if name.name in ("", ".."):
        raise InputError(f"{name} is a folder; name a recording, such as {name / 'frames'}")
    names = sigmffile.get_sigmf_filenames(name)
    return names["meta_fn"], names["data_fn"]


def _read_metadata(path: Path) -> dict[str, Any]:
    try:
        metadata = json.loads(path.read_bytes())
    except OSError as error:
        fix = "a recording is a NAME.sigmf-meta file with NAME.sigmf-data beside it"
        raise InputError(f"{path}: {error.strerror}; {fix}") from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{path}, {place}: {error.msg}; SigMF metadata must be JSON") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}; SigMF metadata must be JSON in UTF-8") from None
    if not isinstance(metadata, dict) or not isinstance(metadata.get("global"), dict):
        raise InputError(f'{path}: no "global" object; SigMF needs one, with "core:datatype" in it')
    return metadata


def _check_layout(path: Path, fields: dict[str, Any]) -> None:
    datatype = fields.get("core:datatype")
    if not isinstance(datatype, str) or not _COMPLEX_DATATYPE.fullmatch(datatype):
        found = "missing" if datatype is None else json.dumps(datatype)
        raise InputError(
            f"{path}: core:datatype is {found}; "
            "it must be a complex type, such as cf32_le or ci16_le"
        )
    if (channels := fields.get("core:num_channels", 1)) != 1:
        raise InputError(
            f"{path}: core:num_channels is {json.dumps(channels)}; give a recording of one channel"
        )


def _sample_rate_hz(path: Path, fields: dict[str, Any], warn: Warn) -> float:
    rate_hz = fields.get("core:sample_rate")
    if rate_hz is None:
        warn(f"{path} has no core:sample_rate; assuming 10 MS/s")
        return phy.SAMPLE_RATE_HZ
    if not isinstance(rate_hz, int | float) or not 0 < rate_hz < math.inf:
        raise InputError(
            f"{path}: core:sample_rate is {json.dumps(rate_hz)}; write a number, such as 10000000"
        )
    # Radios report the rate that their clock divider really gave.
    if not any(abs(rate_hz - int(known)) <= known * 1e-4 for known in _SAMPLE_RATES_HZ):
        raise InputError(
            f"{path}: core:sample_rate is {rate_hz}; resample to the channel's width, "
            "which is 10000000 for 802.11p and 20000000 for 802.11a/g"
        )
    return float(rate_hz)


def _open_samples(meta_path: Path, data_path: Path, metadata: dict[str, Any], warn: Warn) -> Any:
    # Annotations play no part in decoding, so a fault in them should not stop it.
    needed = {
        "global": {**metadata["global"], "core:num_channels": 1},
        "captures": metadata.get("captures") or [],
        "annotations": [],
    }
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            found = sigmffile.get_dataset_filename_from_metadata(meta_path, needed)
            if found is None or found.stat().st_size == 0:
                problem = "missing" if found is None else "empty"
                raise InputError(f"{data_path} is {problem}; it should hold {meta_path}'s samples")
            # A recording that was cut short fails its checksum but still holds frames, and each
            # of those has its own FCS.
            file = sigmffile.SigMFFile(needed, data_file=found, skip_checksum=True)
    except OSError as error:
        raise InputError(f"{error.filename or data_path}: {error.strerror}") from None
    except (SigMFError, AttributeError, LookupError, TypeError, ValueError) as error:
        # The library does not check the types of the fields that it reads.
        raise InputError(f"{meta_path}: {error}; check it with `sigmf_validate`") from None
    for warning in caught:
        warn(f"{meta_path}: {warning.message}")
    return file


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
    meta_path, data_path = _file_names(name)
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

"""SigMF recordings to frames, in bounded memory."""

import json
import math
import re
import warnings
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sigmf import sigmffile
from sigmf.error import SigMFError

from v2v._native import phy
from v2v.errors import InputError
from v2v.radio.air import Samples

Warn = Callable[[str], None]

_READ_SAMPLES = 1 << 17
# The OFDM PHY is the same at each of its channel spacings (IEEE 802.11-2016, 17.3.2.4).
_SAMPLE_RATES_HZ = (5e6, 10e6, 20e6)
_COMPLEX_DATATYPE = re.compile(r"c(f32|f64|[iu](8|16|32))(_[lb]e)?")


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
        meta_path, data_path = file_names(name)
        if name.suffix == ".sigmf" and name.is_file():
            raise InputError(f"{name} is a SigMF archive; unpack it with `tar xf` first")
        metadata = _read_metadata(meta_path)
        _check_layout(meta_path, metadata["global"])
        self.sample_rate_hz = _sample_rate_hz(meta_path, metadata["global"], warn)
        self._file = _open_samples(meta_path, data_path, metadata, warn)
        self._dates = _dates(meta_path, metadata, warn)
        self._receiver = phy.Receiver()

    @property
    def is_dated(self) -> bool:
        return bool(self._dates)

    def time_ns(self, sample: int) -> int:
        """A sample's Unix time or, in a recording without dates, its time from the first."""
        index = max(0, bisect_left(self._dates, (sample,)) - 1)
        first, first_ns = self._dates[index] if self._dates else (0, 0)
        return first_ns + round((sample - first) / self.sample_rate_hz * 1e9)

    @property
    def sample_count(self) -> int:
        return int(self._file.sample_count)

    @property
    def counters(self) -> dict[str, int]:
        """The receiver's counts for the latest pass of `frames`."""
        return self._receiver.counters

    def buffers(self) -> Iterator[Samples]:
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


def file_names(name: Path) -> tuple[Path, Path]:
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


def _dates(path: Path, metadata: dict[str, Any], warn: Warn) -> list[tuple[int, int]]:
    """Each dated capture segment's first sample and Unix time. SigMF's dates are in UTC."""
    try:
        return sorted(
            (int(one.get("core:sample_start", 0)), _unix_ns(one["core:datetime"]))
            for one in metadata.get("captures") or []
            if "core:datetime" in one
        )
    except (AttributeError, TypeError, ValueError, OverflowError):
        warn(f"{path}: core:datetime is not like 2026-01-31T12:00:00.5Z, so it is ignored")
        return []


def _unix_ns(date: str) -> int:
    moment = datetime.fromisoformat(date)
    whole_s = moment.replace(microsecond=0, tzinfo=moment.tzinfo or UTC).timestamp()
    if not 0 <= whole_s < 2**32:
        raise ValueError(date)
    return int(whole_s) * 1_000_000_000 + moment.microsecond * 1000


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
            file = sigmffile.SigMFFile(needed)
            size_bytes, sample_bytes = found.stat().st_size, file.get_sample_size()
            # The library cannot map a file that ends in half a sample, unless told where to stop.
            whole_bytes = size_bytes // sample_bytes * sample_bytes
            if cut := size_bytes != whole_bytes and found.suffix == ".sigmf-data" and whole_bytes:
                warn(f"{found} ends in the middle of a sample")
            file.set_data_file(found, skip_checksum=True, size_bytes=whole_bytes if cut else None)
    except OSError as error:
        raise InputError(f"{error.filename or data_path}: {error.strerror}") from None
    except (SigMFError, AttributeError, LookupError, TypeError, ValueError) as error:
        # The library does not check the types of the fields that it reads.
        raise InputError(f"{meta_path}: {error}; check it with `sigmf_validate`") from None
    for warning in caught:
        warn(f"{meta_path}: {warning.message}")
    return file

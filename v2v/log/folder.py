"""The files of a run folder."""

import contextlib
import itertools
import json
import time
from pathlib import Path
from typing import Any

from v2v.errors import InputError

FORMAT = 1

MANIFEST = "manifest.json"
SENT = "sent.csv"
RECEIVED = "received.csv"
ALERTS = "alerts.csv"
THREATS = "threats.csv"
BUSY = "busy.csv"
QUERIES = "queries.csv"
GROUP_LEADER = "group_leader.csv"
CAPTURE = "capture.pcapng"
TRUST = "trust"
IQ = "iq.sigmf-meta"
CLOCK = "clock.csv"
TRACK = "track.csv"
SUMMARY = "summary.json"
REPORT = "report.html"

HEADERS = {
    SENT: "message,sender,scheme,attack,generated_ns,sign_ns,frames,bytes,overhead_bytes,"
    "certificate_frames,airtime_ns,sign_basis,lat,lon,temporary_id,frame_id,more_frame_ids,kind",
    RECEIVED: "message,sender,receiver,scheme,attack,outcome,first_frame_ns,last_frame_ns,"
    "verify_ns,latency_ns,distance_m,snr_db,sign_ns,air_ns,queue_ns,decided_ns,verify_basis,"
    "temporary_id,frame_id,clock_uncertainty_ns,surplus,kind,overlap_ns,threat",
    ALERTS: "time_ns,receiver,application,sender,attack,message",
}
BUSY_HEADER = "time_ns,receiver,busy_ratio"
QUERIES_HEADER = (
    "query,vehicle,observed,rsu,distance_m,asked_ns,outcome,request_received_ns,"
    "reply_received_ns,delay_ns,bytes,airtime_ns"
)
PARTS = frozenset({"remote", "local", "radio"})
BASIS = ("measured", "modelled")


def refuse_existing(path: Path) -> None:
    """An empty folder is no run folder yet, and may be used."""
    try:
        taken = path.exists() and not (path.is_dir() and next(path.iterdir(), None) is None)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Choose another --out.") from None
    if taken:
        raise InputError(f"{path} already exists and is never overwritten. Choose another --out.")


def create(out: Path | None, name: str, manifest: str = MANIFEST) -> Path:
    """Make a run folder that is ours alone, even if another run starts in the same instant."""
    stamp = time.strftime("%Y%m%d-%H%M%S")
    suffixes = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    for path in [out] if out else (Path("runs", f"{name}-{stamp}{end}") for end in suffixes):
        try:
            path.mkdir(parents=True, exist_ok=True)
            (path / manifest).touch(exist_ok=False)
        except OSError as error:
            if out or not (path / manifest).exists():
                advice = f"{error.strerror}. Choose another --out."
                raise InputError(f"{path}: cannot be made a run folder: {advice}") from None
        else:
            break
    return path


def write_text(path: Path, text: str) -> None:
    """Whole or not at all, whenever the process is killed or the disk fills."""
    partial = path.with_suffix(".partial")
    try:
        partial.write_text(text, "utf-8")
        partial.replace(path)
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def mark_failed(run: Path, error: str, manifest: dict[str, Any] | None = None) -> None:
    """Say so in the manifest, if that can be done at all. A full disk has no room for a new one.

    So it goes over the old one, whose indentation makes room for the error.
    """
    path = run / MANIFEST
    with contextlib.suppress(OSError, InputError):
        manifest = (manifest or read_manifest(run)) | {"status": "failed", "error": error}
        try:
            write_json(path, manifest)
        except OSError:
            _overwrite(path, manifest)


def _overwrite(path: Path, manifest: dict[str, Any]) -> None:
    room = path.stat().st_size - 1
    for left_out in (), ("counters", "warmup_counters"):
        kept = {key: value for key, value in manifest.items() if key not in left_out}
        text = json.dumps(kept, ensure_ascii=False, separators=(",", ":")).encode()
        if len(text) <= room:
            with path.open("r+b") as file:
                file.write(text.ljust(room) + b"\n")
            return


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        version = manifest["format"]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Name a folder made by `v2v run`.") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{path}: not a run's manifest. Name a folder made by `v2v run`."
        ) from None
    if version != FORMAT:
        raise InputError(f"{path}: format {version}, but this release reads {FORMAT}. Upgrade v2v.")
    return manifest

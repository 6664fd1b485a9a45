"""`v2v decode` as a user runs it, beside the bare checks of the same signatures."""

import os
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from v2v._native.wire import Bsm, der_signature
from v2v.crypto.ecdsa import P256
from v2v.errors import RunError
from v2v.log.capture import Capture
from v2v.model import BSM_PSID, MS, Enrolment
from v2v.pki import authority
from v2v.wire import ieee1609dot2
from v2v.wire.frame import write_frame

_VEHICLES = 100
_PATH_POINTS = 5
_CERTIFICATE_EVERY = 5
_ROUND = 1000
# The vehicle, the signing input, and a DER signature with its length.
_CHECK = struct.Struct("B64s73p")
_VALID = {"table": b" valid      trusted\n", "json": b'"verdict":"valid"'}


def measure(frames: int) -> Iterator[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            keys = _write(Path(scratch), frames)
        except OSError as error:
            advice = "Set TMPDIR to a folder with room, or lower --frames."
            raise RunError(f"{scratch}: {error.strerror}. {advice}") from None
        for output in _VALID:
            yield _measure(Path(scratch), keys, frames, output)


def _write(scratch: Path, frames: int) -> list[ec.EllipticCurvePublicKey]:
    """A capture of distinct BSMs at 10 Hz, its CA's certificate, and the checks that it needs."""
    start_ns = time.time_ns()
    secrets = authority.found(P256, start_ns).secrets
    (scratch / "ca.oer").write_bytes(secrets[authority.ISSUER])
    kits = [authority.enrol(P256, secrets, start_ns, Enrolment()) for _ in range(_VEHICLES)]
    vehicles = [(kit[authority.CERTIFICATE], kit[authority.SECRET_KEY]) for kit in kits]
    signers = [P256.signer(key) for _, key in vehicles]
    with (scratch / "capture").open("wb") as file, (scratch / "checks").open("wb") as checks:
        capture = Capture(file.write, 6)
        for number in range(frames):
            count, vehicle = divmod(number, _VEHICLES)
            now_ns = start_ns + number * 100 * MS // _VEHICLES
            certificate = vehicles[vehicle][0]
            digest = ieee1609dot2.certificate_hash(certificate)
            payload = bytes(_bsm(vehicle, count, now_ns))
            covers = ieee1609dot2.to_be_signed_data(
                payload, BSM_PSID, ieee1609dot2.to_time64(now_ns)
            )
            message = ieee1609dot2.signing_input(covers, digest)
            signature = signers[vehicle](message)
            named = digest[-8:] if count % _CERTIFICATE_EVERY else [certificate]
            pdu = ieee1609dot2.signed_data(covers, named, P256.tag, signature)
            capture.write(now_ns, write_frame(b"\x02" + vehicle.to_bytes(5), count, pdu))
            checks.write(_CHECK.pack(vehicle, message, der_signature(signature)))
    return [ec.derive_private_key(int.from_bytes(k), P256.curve).public_key() for _, k in vehicles]


def _bsm(vehicle: int, count: int, now_ns: int) -> Bsm:
    lat_deg, lon_deg = 43 + vehicle * 1e-4, -77.7 + count % 100_000 * 3e-5
    return Bsm(
        count=count % 128,
        id=vehicle,
        sec_mark_ms=now_ns // MS % 60_000,
        lat_deg=lat_deg,
        lon_deg=lon_deg,
        elevation_m=160,
        speed_mps=25,
        heading_deg=90,
        accel_mps2=0,
        yaw_rate_dps=0,
        braking=False,
        width_m=1.8,
        length_m=4.5,
        events=0,
        lights=0,
        path=[(1e-5 * n, 6e-4 * n, 0.1 * n, 2.0 * n) for n in range(1, _PATH_POINTS + 1)],
        radius_m=None,
    )


def _measure(
    scratch: Path, keys: list[ec.EllipticCurvePublicKey], frames: int, output: str
) -> dict[str, Any]:
    """The command waits on its pipe during each round of the baseline, so the two take turns."""
    command = [sys.executable, "-c", "from v2v.cli import main; main()", "decode"]
    command += [str(scratch / "capture"), "--trust", str(scratch / "ca.oer")]
    command += ["--json"] * (output == "json")
    valid, bare_s, ecdsa = 0, 0.0, ec.ECDSA(hashes.SHA256())
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child,
        (scratch / "checks").open("rb") as file,
    ):
        assert child.stdout and child.stderr
        while packed := file.read(_ROUND * _CHECK.size):
            valid += sum(_VALID[output] in line for line in islice(child.stdout, _ROUND))
            checks = [(keys[n].verify, m, der) for n, m, der in _CHECK.iter_unpack(packed)]
            started_s = time.process_time()
            for verify, message, signature in checks:
                verify(signature, message, ecdsa)
            bare_s += time.process_time() - started_s
        valid += sum(_VALID[output] in line for line in child.stdout)
        complaint = child.stderr.read().decode(errors="replace").strip()
        _, status, usage = os.wait4(child.pid, 0)
    if status or valid != frames:
        raise RunError(f"v2v decode found {valid:,} of {frames:,} frames valid. {complaint}")
    cpu_s = usage.ru_utime + usage.ru_stime
    return {
        "output": output,
        "frames": frames,
        "valid": valid,
        "cpu_s": round(cpu_s, 3),
        "bare_cpu_s": round(bare_s, 3),
        "times_bare": round(cpu_s / bare_s, 3),
        "peak_mb": round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6),
    }

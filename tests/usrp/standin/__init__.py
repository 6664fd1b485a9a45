"""A stand-in USRP: a module that libuhd loads, so that the real gr-uhd runs without a radio.

Set UHD_MODULE_PATH to what `build` returns, and open `type=standin,model=b210,serial=A,air=DIR`.
Devices that name one `air` folder hear each other and themselves, and keep their journals there.
With STANDIN_ATTACHED set to a model, a search with no arguments lists one too. Such a search
broadcasts, so run whatever uses UHD under `unshare -rn`.

Further arguments:
    model=              b210, n210, x310 or n310
    master_clock_rate=  as UHD takes it
    loss_db=            path loss: the receiver's, else the transmitter's, else that which brings
                        an amplitude of 0.25 to -20 dBFS and 30 dB SNR at middle gains
    ppm=                carrier error
    gps=                locked or unlocked: a GPSDO is fitted
    ref=1               10 MHz and PPS are connected
    buffer_ms=          how far the host may fall behind before an overflow (250)

Faults, in seconds after the stream first starts:
    overflow_at=S:S     lose 20 ms at each
    stall_at=S          no samples until the stream is stopped and started
    die_at=S            no samples until the device is opened again
    tx_stall_at=S       sending only times out
    underflow_every=N   a gap in the middle of every Nth burst
    lo=never            the LO does not lock
    streams=never       making a receive stream throws

The journal's events are tx_stream, settings, burst, overflow, underflow, late, closed and
violation. A violation names one of these rules, once:
    lo_unlocked, ref_unlocked   streaming without that lock
    rate_coerced, odd_ratio     streaming at a rate that is not the master clock over 1, 2, 4, 6...
    lo_offset                   the band leaves 80% of the Nyquist zone, or the analog bandwidth
    shared_antenna              receiving on TX/RX while transmitting
    outside_burst               samples with no start of burst
    start_inside_burst          a start with no end before it
    unpadded_burst              under 50 quiet samples at either end
    over_range                  a component beyond 1, or not a number
    time_before_pps             using the time before the edge that sets it
    time_set_near_pps           setting it within 10 ms of that edge
    time_lost                   using it after a change of clock has undone its setting
    reclocked_while_streaming   changing a source or the master clock during a stream
    opened_twice                two processes hold one device
"""

import fcntl
import hashlib
import importlib.util
import json
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).parent

# Only the code that touches samples is worth the time that optimising takes.
UNITS = {"device.cpp": "-O0", "receiver.cpp": "-O3", "transmitter.cpp": "-O1", "radio.cpp": "-O0"}
FLAGS = ["-std=c++20", "-fPIC", "-fcx-limited-range", "-fvisibility-inlines-hidden"]


def _prefix(header: str) -> Path | None:
    prefixes = map(Path, (sys.prefix, sys.base_prefix, "/usr/local", "/usr"))
    return next((prefix for prefix in prefixes if (prefix / "include" / header).exists()), None)


def missing() -> str | None:
    """What this machine lacks to build and use the stand-in, if anything."""
    if not (importlib.util.find_spec("gnuradio") and importlib.util.find_spec("gnuradio.uhd")):
        return "gnuradio.uhd"
    if not shutil.which("c++"):
        return "a C++ compiler (g++)"
    if not _prefix("boost/version.hpp"):
        return "Boost's headers (libboost-dev)"
    if not _prefix("uhd/device.hpp"):
        return "UHD's headers (libuhd-dev)"
    return None


def build(folder: Path | str) -> Path:
    """Compile under `folder`, unless that has been done, and return the UHD_MODULE_PATH."""
    prefix = _prefix("uhd/device.hpp")
    if prefix is None:
        raise RuntimeError("the stand-in needs UHD's headers (libuhd-dev)")
    inputs = [*sorted(HERE.glob("*.?pp")), Path(__file__), prefix / "include/uhd/version.hpp"]
    digest = hashlib.sha256(bytes(prefix) + b"".join(path.read_bytes() for path in inputs))
    module = Path(folder).resolve() / digest.hexdigest()[:16] / "standin.so"
    module.parent.mkdir(parents=True, exist_ok=True)
    with module.parent.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not module.exists():
            # UHD loads every file in the module's folder, so the work is done beside it.
            with tempfile.TemporaryDirectory(dir=folder) as work:
                _compile(prefix, Path(work).resolve()).rename(module)
    return module.parent


def _compile(prefix: Path, work: Path) -> Path:
    def cxx(*args):
        subprocess.run(["c++", *args], cwd=work, check=True, timeout=600)

    def unit(name):
        cxx(*FLAGS, UNITS[name], f"-I{prefix / 'include'}", "-c", HERE / name)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(unit, UNITS))
    cxx("-shared", *work.glob("*.o"), f"-L{prefix / 'lib'}", "-luhd", "-o", "standin.so")
    return work / "standin.so"


def journal(air: Path | str, serial: str) -> list[dict]:
    """What the device has recorded so far."""
    path = Path(air) / f"{serial}.jsonl"
    whole_lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in whole_lines]

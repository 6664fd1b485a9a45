"""What `v2v report` takes on a long log: time, memory and the size of its page."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from v2v.bench.made_up import SHAPES, write_run
from v2v.errors import RunError
from v2v.log import folder

TARGETS = {"wall_s": 20, "peak_mb": 1000, "page_mb": 5}


def measure(shape: str, rows: int) -> dict[str, Any]:
    """Of the whole command, in a process of its own. Its summary must account for every row."""
    with tempfile.TemporaryDirectory(prefix="v2v-bench-") as scratch:
        run = Path(scratch, "run")
        try:
            written = write_run(run, SHAPES[shape], rows)
        except OSError as error:
            advice = "Free some space, or set TMPDIR."
            raise RunError(f"{run} cannot be written: {error.strerror}. {advice}") from None
        log_bytes = sum(path.stat().st_size for path in run.glob("*.csv"))
        wall_s, usage = _report(run)
        counted = _outcomes(json.loads((run / folder.SUMMARY).read_bytes()))
        if counted != written:
            raise RunError(f"the log has {dict(written)}, and the report {dict(counted)}.")
        figures = {
            "wall_s": round(wall_s, 2),
            "cpu_s": round(usage.ru_utime + usage.ru_stime, 2),
            "peak_mb": round(usage.ru_maxrss * 1024 / 1e6, 1),
            "page_mb": round((run / folder.REPORT).stat().st_size / 1e6, 3),
        }
    met = all(figures[key] < limit for key, limit in TARGETS.items())
    sizes = {"rows": written.total(), "counted": counted.total(), "log_mb": round(log_bytes / 1e6)}
    return {"shape": shape, **sizes, **figures, "within_targets": met}


def _report(run: Path) -> tuple[float, Any]:
    command = [sys.executable, "-P", "-c", "from v2v.cli import main; main()", "report", str(run)]
    began_s = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RunError(f"`v2v report` ended with status {os.waitstatus_to_exitcode(status)}.")
    return time.monotonic() - began_s, usage


def _outcomes(summary: dict[str, Any]) -> Counter[str]:
    found: Counter[str] = Counter()
    for local in summary["locals"]:
        for row in (*local["schemes"], *local["defence"]["attacks"]):
            found.update(row["outcomes"])
    return found

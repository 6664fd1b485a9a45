"""Run the demo for ten minutes, and print each process's resident memory in MB every minute."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

MINUTES = 10

with tempfile.TemporaryDirectory() as scratch:
    v2v = Path(sys.executable).with_name("v2v")
    run = subprocess.Popen(
        [v2v, "run", "demo", f"--set=duration_s={60 * MINUTES + 10}", "--out", scratch]
    )
    for minute in range(1, MINUTES + 1):
        time.sleep(60)
        parts = json.loads(Path(scratch, "manifest.json").read_text())["processes"]
        pids = {"supervisor": run.pid} | {part["name"]: part["pid"] for part in parts}
        sizes = [
            f"{n} {psutil.Process(pid).memory_info().rss / 1e6:.1f}" for n, pid in pids.items()
        ]
        print(f"minute {minute}: {', '.join(sizes)}", flush=True)
    run.wait()
    peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6
    print(f"largest peak, the report included: {peak_mb:.1f}")
    sys.exit(run.returncode)

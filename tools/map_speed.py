"""Measures the map: how smoothly it plays a run folder, and what --gui costs a live run.

python tools/map_speed.py play RUN
python tools/map_speed.py cost FLEET [--pairs N] [--set KEY=VALUE]...
"""

import argparse
import contextlib
import csv
import itertools
import json
import resource
import statistics
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

import psutil
from chromium import V2V, open_page, serving

_RECORD = """
window.times = [];
(function note(ms) { times.push(ms); requestAnimationFrame(note); })(performance.now());
"""
_REDRAWS = 100
_REDRAW = """async (count) => {
  for (let left = count; left; left -= 1) {
    document.getElementById("whole").click();
    await new Promise(requestAnimationFrame);
  }
}"""


def _cpu_s(process: psutil.Process) -> float:
    return float(sum(process.cpu_times()[:2]))


def _percentile(values: list[float], percent: int) -> float:
    return statistics.quantiles(values, n=100)[percent - 1]


def play(run: Path) -> None:
    with serving("view", run) as (url, process), open_page() as page:
        server = psutil.Process(process.pid)
        before_s = _cpu_s(server)
        while json.load(urllib.request.urlopen(f"{url}api/state"))["read"] < 1:
            pass
        print(f"Indexing: {_cpu_s(server) - before_s:.2f} s of CPU")
        page.goto(f"{url}#t=0")
        page.locator("body[data-time]").wait_for()
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def used(name: str) -> float:
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(float(one["value"]) for one in metrics if one["name"] == name)

        page.keyboard.press("a")
        page.evaluate(_RECORD)
        before_s, began_s = _cpu_s(server), time.monotonic()
        page.keyboard.press("k")
        page.get_by_role("button", name="Replay").wait_for(timeout=600_000)
        took_s, times_ms = time.monotonic() - began_s, page.evaluate("times")
        gaps_ms = [after - before for before, after in itertools.pairwise(times_ms)]
        peak_kb = Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
        middle_ms, slow_ms = _percentile(gaps_ms, 50), _percentile(gaps_ms, 95)
        frame_ms = 1000 * used("TaskDuration") / len(gaps_ms)
        heap_mb, share = used("JSHeapUsedSize") / 1e6, (_cpu_s(server) - before_s) / took_s
        print(f"Played {page.locator('#clock').inner_text()} in {took_s:.1f} s, with all in view")
        print(f"Between frames: median {middle_ms:.1f} ms, p95 {slow_ms:.1f} ms")
        print(f"Page: {frame_ms:.1f} ms of CPU a frame, {heap_mb:.0f} MB of heap")
        print(f"Server: {share:.0%} of a core, {int(peak_kb) / 1000:.0f} MB at most")
        page.keyboard.press("ArrowLeft")
        page.wait_for_timeout(2000)
        before_s = used("TaskDuration")
        page.evaluate(_REDRAW, _REDRAWS)
        redraw_ms = 1000 * (used("TaskDuration") - before_s) / _REDRAWS
        print(f"The map alone: {redraw_ms:.1f} ms of CPU a frame")


def _watched(command: list[str]) -> float:
    """Returns the server's CPU time. It is asked what a page would ask, with no browser."""
    with serving(*command, "--gui") as (url, process), contextlib.suppress(OSError, psutil.Error):
        (server,) = (
            p for p in psutil.Process(process.pid).children() if "view" in str(p.cmdline())
        )
        while True:
            urllib.request.urlopen(f"{url}api/moment?t=1e9").read()
            used_s = _cpu_s(server)
            time.sleep(0.2)
    return used_s


def cost(fleet: str, pairs: int, settings: list[str]) -> None:
    print("--gui  accepted  median ms  p95 ms  run CPU s  server CPU s")
    for gui in [False, True] * pairs:
        with tempfile.TemporaryDirectory() as home:
            command = ["run", fleet, "--out", home, *(f"--set={one}" for one in settings)]
            before_s, server_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), 0.0
            if gui:
                server_s = _watched(command)
            else:
                subprocess.run([V2V, *command], stdout=subprocess.DEVNULL, check=True)
            run_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before_s - server_s
            with Path(home, "received.csv").open() as file:
                ms = [int(ns) / 1e6 for row in csv.DictReader(file) if (ns := row["latency_ns"])]
        figures = (
            f"{_percentile(ms, 50):10.2f} {_percentile(ms, 95):7.2f} {run_s:10.2f} {server_s:13.2f}"
        )
        print(f"{'yes' if gui else 'no':5} {len(ms):9,} {figures}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["play", "cost"])
    parser.add_argument("subject", metavar="RUN|FLEET")
    parser.add_argument("--pairs", type=int, default=3)
    parser.add_argument("--set", action="append", default=[])
    given = parser.parse_args()
    if given.what == "play":
        play(Path(given.subject))
    else:
        cost(given.subject, given.pairs, given.set)


if __name__ == "__main__":
    main()

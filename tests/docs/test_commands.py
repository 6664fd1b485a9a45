"""Runs the commands that the manual shows, page by page, on a host with a stand-in USRP.

A command runs as it is typed, with the options of the first rule in `SHORTER` that fits it.
"""

import os
import re
import shlex
import signal
import sys
from pathlib import Path

import pytest
from docs.manual import PAGES, ROOT, commands, files, parse
from harness import await_line, finish

pytestmark = pytest.mark.manual

AS_TYPED = ["docs/tutorial.md"]
OVER_THE_AIR = ["docs/usrp.md", "docs/two-hosts.md"]
BRIEF = "--set=duration_s=0.3 --set=warmup_s=0"
ONCE = f"{BRIEF} --set=repetitions=1"
SHORTER = {
    r"v2v \w+ group-leader": "--set=duration_s=2",
    r"v2v run city": f"{BRIEF} --set=traffic.density_per_km2=20",
    r"v2v compare": f"{BRIEF} --set=link.kind=sim",
    r"v2v (local|remote) lab": "--set=duration_s=3",
    r"v2v (run|local|remote) ": "--set=duration_s=1",
    r"v2v sweep capacity": f"{ONCE} --set='grid={{traffic.vehicles: [9, 20]}}'",
    r"v2v sweep city": f"{ONCE} --set=traffic.density_per_km2=20",
    r"v2v sweep ": ONCE,
    r"v2v bench phy": "--only=offset --frames=20",
    r"v2v bench channel": "--only=ns3 --stations=10",
    r"v2v bench schemes": "--rounds=5 --messages=2",
    r"v2v bench curves": "--rounds=2 --iterations=2",
    r"v2v bench report": "--rows=4000",
    r"v2v bench procedures": "--iterations=30",
    r"v2v bench split": "--messages=20",
    r"v2v reproduce hash-chain": "--only=overhead",
    r"v2v reproduce avod --only": "--quick",
}
# These wait for others, and say so.
WAITING = {
    r"v2v radio ": "Ctrl-C stops it",
    r"v2v local ": "Waiting for the first frame",
}
# Why each is not run here. The arguments of those that are v2v's are still checked.
NOT_RUN = {
    r"make |\.ci/run": "CI itself runs it",
    r"pip install|pytest |.*ed25519|v2v reproduce --quick": "tools/check-install runs it",
    r".*cargo run": "it is a second optimised build; `make lint` compiles it",
    r"v2v bench channel --only curves": "it remakes a source file; tests/channel remakes one curve",
    r"dask |.*--scheduler": "it needs other hosts; tests/sweep has a scheduler on loopback",
    r".*gr-ieee802-11": "no package index carries it",
    r".*/dev/tty": "it needs a serial port; tests/hecc has pseudo-terminals",
}


def rule(rules, command):
    return next((value for start, value in rules.items() if re.match(start, command)), None)


def pages():
    for page in PAGES:
        if any(commands(page)):
            yield pytest.param(page, marks=[pytest.mark.live] * (page in OVER_THE_AIR))


def start(host, command, options):
    last = "exec " * bool(rule(WAITING, command))
    ours = shlex.join([str(Path(sys.executable).with_name("v2v"))])
    function = f'v2v() {{ {last}{ours} "$@" {shlex.join(options)}; }}'
    return host.execute("bash", "-o", "pipefail", "-c", f"{function}; {command}")


@pytest.mark.parametrize("page", list(pages()))
def test_the_commands_work(page, host, other, tmp_path):
    for folder in ("config", "experiments", "flowgraphs", "hw"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    (tmp_path / "fleet.yaml").unlink()  # The host's own.
    for name, content in files(page):
        (tmp_path / name).write_text(content)
    for one in (host, other):
        one.env += [f"PATH={Path(sys.executable).parent}:{os.environ['PATH']}"]
        one.env += ["STANDIN_ATTACHED=b210", *["V2V_REPORT="] * (page in AS_TYPED)]

    waiting = []
    for command in commands(page):
        if rule(NOT_RUN, command):
            if command.startswith("v2v "):
                parse(command)
            continue
        options = [] if page in AS_TYPED else shlex.split(rule(SHORTER, command) or "")
        where = other if page == "docs/two-hosts.md" and " local " in command else host
        if page in OVER_THE_AIR and re.match("v2v (run|local|remote) ", command):
            options += where.radio
        process = start(where, command, options)
        if said := rule(WAITING, command):
            await_line(process, said)
            waiting.append((process, said))
            continue
        finish(process)
        while waiting:
            process, said = waiting.pop()
            if "Ctrl-C" in said:
                process.send_signal(signal.SIGINT)
            finish(process)

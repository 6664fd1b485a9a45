"""One run, one comparison and one sweep, whose names would each be code somewhere."""

import contextlib
import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from v2v.cli import app

NAMES = ["<script>alert(1)</script>", "=1+1", "$x$ \\frac", "NA", "007", "車両 مركبة"]
FLEET = {
    "duration_s": 2,
    "link": {"kind": "sim"},
    "security": {"cpu": "xeon"},
    "vehicles": [
        {"name": NAMES[0], "role": "local", "speed_mps": 20},
        {"name": NAMES[1], "start_m": [0, 30]},
        {"name": NAMES[2], "start_m": [40, 90], "scheme": "none"},
        {"name": NAMES[3], "start_m": [200, 0]},
        {"name": NAMES[4], "start_m": [450, 0]},
        {"name": NAMES[5], "start_m": [900, 0]},
    ],
}


def invoke(*args):
    result = CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="session")
def command():
    return invoke


@pytest.fixture(scope="session")
def names():
    return NAMES


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("reports")
    (home / "<i>\x1b[2J.yaml").write_text(json.dumps(FLEET, ensure_ascii=False))
    (home / "fleet.yaml").write_text(json.dumps(FLEET, ensure_ascii=False))
    return home


def without_page(home, *args):
    with pytest.MonkeyPatch.context() as patch, contextlib.chdir(home):
        patch.setenv("V2V_REPORT", "summary")
        return invoke(*args)


@pytest.fixture(scope="session")
def run(home):
    without_page(home, "run", "<i>\x1b[2J.yaml", "--out", "run")
    invoke("report", home / "run", "--figures", "pdf")
    return home / "run"


@pytest.fixture(scope="session")
def comparison(home):
    vary = f"vehicles.1.name={NAMES[1]},$y$,008,車"
    without_page(home, "compare", "fleet.yaml", "--vary", vary, "--out", "comparison")
    assert not list(home.glob("comparison/**/*.html"))
    with pytest.MonkeyPatch.context() as patch:  # The runs' own pages are not under test.
        patch.setattr("v2v.analysis.sections.run_report", lambda *_: _nothing())
        invoke("report", home / "comparison")
    return home / "comparison"


def _nothing():
    from v2v.analysis.blocks import Report

    return Report("", "run", [], [])


@pytest.fixture(scope="session")
def sweep(home):
    grid = {"link.rate_mbps": [3, 27], "vehicles.1.name": ["=<b>$y$"]}
    terms = {"fleet": "fleet.yaml", "grid": grid, "plots": ["delay_ms"], "title": NAMES[0]}
    (home / "sweep.yaml").write_text(json.dumps(terms))
    without_page(home, "sweep", "sweep.yaml", "--out", "sweep")
    invoke("report", home / "sweep")
    return home / "sweep"


@pytest.fixture
def killed(run, tmp_path):
    """As a SIGKILL leaves it, and then some."""
    made = Path(shutil.copytree(run, tmp_path / "killed"))
    manifest = json.loads((made / "manifest.json").read_text())
    del manifest["elapsed_s"], manifest["counters"]
    (made / "manifest.json").write_text(json.dumps(manifest | {"status": "running"}))
    for name in ("summary.json", "report.html", "threats.csv", "alerts.csv", "busy.csv"):
        (made / name).unlink()
    log = (made / "received.csv").read_bytes()
    (made / "received.csv").write_bytes(log[: log.index(b"\n", len(log) * 3 // 4) + 12])
    return made

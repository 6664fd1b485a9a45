import json

import pytest


@pytest.fixture(autouse=True)
def pages_where_they_matter(request, monkeypatch):
    """Drawing is a quarter of a short run's time, so only the odd runs and the plain ones do it."""
    if request.path.stem not in ("test_runs", "test_faults"):
        monkeypatch.setenv("V2V_REPORT", "summary")


@pytest.fixture
def running(spawn, until, tmp_path):
    def running(*args):
        """A run that has logged something, its folder and its manifest."""
        process, folder = spawn("run", *args, "--out", "run"), tmp_path / "run"
        log = folder / "received.csv"
        until(lambda: log.exists() and log.read_text().count("\n") > 5)
        return process, folder, json.loads((folder / "manifest.json").read_text())

    return running

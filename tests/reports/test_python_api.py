import csv
import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import v2v

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("V2V_REPORT", "summary")


def test_nothing_heavy_is_imported_until_it_is_needed(run):
    script = f"""if True:
        import sys, pathlib, v2v
        assert [name for name in sys.modules if name.startswith("v2v")] == ["v2v"]
        from v2v.log import columns
        columns._ARROW_FROM_BYTES = 0
        assert v2v.load({str(run)!r}).summary["findings"] and "pyarrow" in sys.modules
        assert not {{"pandas", "matplotlib"}} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("arrow_from_bytes", [0, 1 << 20])
def test_frames_are_exact_and_names_stay_text(run, names, monkeypatch, arrow_from_bytes):
    monkeypatch.setattr("v2v.log.columns._ARROW_FROM_BYTES", arrow_from_bytes)
    loaded = v2v.load(run)
    with (run / "received.csv").open() as file:
        logged = list(csv.DictReader(file))
    received = loaded.received
    assert list(received) == list(logged[0]) and set(received.sender) == set(names[1:])
    for key in ("frame_id", "latency_ns"):
        exact = [int(row[key]) if row[key] else None for row in logged]
        assert received[key].dtype == "Int64"
        assert [None if one is pd.NA else one for one in received[key]] == exact
    assert (received.attack == "").all() and received.surplus.dtype == bool
    assert loaded.alerts.sender.unique().tolist() == ["=1+1"] == [*loaded.threats.sender.unique()]
    assert loaded.busy.busy_ratio.dtype == float and loaded.queries is None
    assert loaded.by_distance.sent.sum() == len(received) == len(loaded.sent)
    assert loaded.summary == json.loads((run / "summary.json").read_text()) and not loaded.partial
    assert loaded.metrics() == loaded.summary["metrics"] != loaded.metrics(1000)


def test_old_and_killed_folders_have_the_same_columns_and_are_left_alone(run, killed):
    whole, before = v2v.load(run), sorted(killed.iterdir())
    for other in (v2v.load(killed), v2v.load(ROOT / "tests/runs/format-1/whole")):
        for table in ("sent", "received", "alerts"):
            assert getattr(other, table).dtypes.equals(getattr(whole, table).dtypes)
        assert other.threats is None
    cut = v2v.load(killed)
    assert cut.partial and cut.alerts.empty and "killed" in cut.summary["partial"]
    assert cut.received.equals(whole.received[: len(cut.received)])
    assert 0 < len(cut.received) < len(whole.received) and sorted(killed.iterdir()) == before


def test_comparisons_and_sweeps_load(comparison, sweep):
    compared = v2v.load(shutil.copytree(comparison, "c"))
    assert compared.results["vehicles.1.name"].tolist() == ["=1+1", "$y$", "008", "車"]
    assert [len(compared.runs[name].received) for name in compared.results.folder] == [100] * 4
    assert (compared.results.messages.dtype, compared.results.delivery.dtype) == ("Int64", float)
    shutil.rmtree(compared.folder / compared.results.folder[0])
    assert v2v.load("c").partial and not compared.partial

    swept = v2v.load(sweep)
    assert swept.results["link.rate_mbps"].tolist() == [3, 27] and not swept.partial
    assert set(swept.means["vehicles.1.name"]) == {"=<b>$y$"} and swept.thresholds is None
    with pytest.raises(v2v.InputError, match=r"manifest\.json"):
        v2v.load("nowhere")


def test_threads_run_at_once_and_a_usrp_is_refused():
    fleet = {"link": {"kind": "sim"}, "vehicles": ({"role": "local"}, {"name": 7})}
    usrp = {"link.kind": "usrp", "link.usrp.profile": "b210", "link.usrp.frequency_hz": 5.9e9}
    taken = ROOT / "docs"  # Which is refused next, so that no radio is opened whatever happens.
    with ThreadPoolExecutor() as pool:
        ran = pool.submit(v2v.run, fleet, {"duration_s": np.float64(0.5)}, out=Path("a"))
        refused = pool.submit(v2v.run, "two-cars", usrp, out=taken)
    assert ran.result().received.sender.tolist() == ["7"] * 5
    assert "transmit=True" in str(refused.exception())
    assert isinstance(refused.exception(), v2v.InputError) and not Path("runs").exists()
    with pytest.raises(v2v.InputError, match="a set is not"):
        v2v.run("demo", {"seed": {1}})


def test_the_manual_s_examples_run(comparison, capsys):
    shutil.copytree(comparison, "runs/schemes")
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    scope = {}
    exec("\n".join(examples), scope)
    assert len(scope["valid"]) > 0 and "settings['security.scheme']" in capsys.readouterr().out

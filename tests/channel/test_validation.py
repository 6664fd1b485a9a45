"""The contended channel against ns-3, the flowgraph and the PHY, in brief."""

import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from v2v.bench.channel import agreement, calibrate, link, ns3, plots, scenes
from v2v.cli import app
from v2v.drivers.contended import measurements
from v2v.errors import InputError, RunError
from v2v.fleet.contention import Contention


def test_ns3_agrees_on_a_crowded_road_and_would_not_on_another_channel(need, tmp_path):
    need(ns3.is_installed(), "ns-3 and g++")
    scene = scenes.highway(60, 2, seed=1)
    # Long frames crowd the channel with few stations.
    scene = replace(scene, beacons=[one._replace(psdu_bytes=2000) for one in scene.beacons])
    with ns3.built() as program:
        comparison = agreement.compare(scene, program)
        weaker = program.simulate(replace(scene, keys=Contention(tx_power_dbm=20)), lean=True)
    for peer in agreement.NS3, agreement.SAME_CURVES:
        row = comparison.row(peer)
        assert row["agrees"] and row["busy"] > 0.4, row
    other = agreement.binned(scene, {agreement.OURS: scenes.simulate(scene), "weaker": weaker})
    assert other.row("weaker")["delivery_points"] > agreement.TOLERANCE_POINTS
    plots.write_ns3(tmp_path, [comparison])
    assert "highway, 60 stations" in (tmp_path / "channel-delivery.svg").read_text()


def test_a_missing_compiler_is_explained(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RunError, match="apt install g\\+\\+ libns3-dev"):
        ns3.time_beacons([(0, 0)], [scenes.Beacon(0, 0, 100)])


@pytest.mark.live
def test_one_link_is_as_in_the_loopback_flowgraph(tmp_path):
    row = link.row(6, 300, snr_db=1.6, frames=400, seed=1)
    assert 0.3 < row["loopback_delivery"] < 0.7 and abs(row["delivery_points"]) < 12
    assert link.recorded_airtime_us(6, 300) == link.modelled_airtime_us(6, 300) == 448
    plots.write_link(tmp_path, [row])
    assert (tmp_path / "channel-link.csv").read_text().count("\n") == 2


def test_the_stored_curves_are_still_the_phys(tmp_path):
    stored = measurements()
    calibrate.write(tmp_path / "new.json", [calibrate.curve(12.0, 80, 200)], 200)
    (new,) = json.loads((tmp_path / "new.json").read_text())["curves"]
    (old,) = (one for one in stored["curves"] if (one["rate_mbps"], one["psdu_bytes"]) == (12, 80))
    for snr_db, lost in new["lost"]:
        assert lost / 200 == pytest.approx(dict(old["lost"])[snr_db] / stored["frames"], abs=0.1)


@pytest.mark.parametrize("option", ["--only=ns2", "--stations=3", "--stations=ten", "--stations="])
def test_bad_options_are_refused_at_once(option):
    result = CliRunner().invoke(app, ["bench", "channel", option])
    assert isinstance(result.exception, InputError)

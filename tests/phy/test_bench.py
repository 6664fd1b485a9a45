"""`v2v bench phy`: the simulated link, the search for a threshold, and the command."""

import csv
import json
import math
from xml.etree import ElementTree

import numpy as np
import psutil
import pytest

from v2v import phys
from v2v._native import phy
from v2v.bench.phy import link as links
from v2v.bench.phy.error_rates import ErrorRates
from v2v.bench.phy.link import IDEAL, Link, count_lost, recordings
from v2v.bench.phy.receivers import through_flowgraph
from v2v.bench.phy.sweep import MAX_SNR_DB, Sweep
from v2v.errors import RunError
from v2v.radio import backends

SPEED_KEYS = {
    "phy",
    "engine",
    "rate_mbps",
    "busy",
    "frames",
    "decoded",
    "ms_per_cpu_s",
    "real_time",
}


def sweep_of(errors):
    return Sweep(lambda snr_db, frames: round(frames * min(1, errors(snr_db))), 10_000, 0.5)


@pytest.mark.parametrize("threshold_db", [-3.3, 2.0, 7.77, 29.6])
def test_the_threshold_of_a_known_curve_is_found_from_a_few_points(threshold_db):
    sweep = sweep_of(lambda snr_db: 0.1 * 10 ** (threshold_db - snr_db))
    assert sweep.threshold_db == pytest.approx(threshold_db, abs=0.01)
    assert len(sweep.lost) <= 3


@pytest.mark.parametrize("floor", [0.11, 0.5, 1])
def test_an_error_floor_above_the_target_has_no_threshold(floor):
    sweep = sweep_of(lambda snr_db: floor + 10**-snr_db)
    assert sweep.threshold_db is None and sweep.deaf == (floor == 1)


@pytest.mark.parametrize("floor", [0, 0.02, 0.3])
def test_a_whole_curve_runs_from_nearly_all_lost_to_none_or_to_the_top(floor):
    sweep = sweep_of(lambda snr_db: floor + 10 ** (5 - snr_db))
    sweep.complete()
    assert sweep.errors(min(sweep.lost)) >= 0.9
    assert sweep.errors(max(sweep.lost)) == floor
    assert (max(sweep.lost) == MAX_SNR_DB) == bool(floor)


def test_a_link_has_the_snr_and_the_carrier_offsets_asked_for():
    [(samples, sent)] = recordings(Link(6, 2304, offset_ppm=40), 15, 4, 1)
    frames = phy.Receiver().push(samples)
    assert [frame.psdu[:-4] for frame in frames] == list(sent.values())
    assert [frame.cfo_hz for frame in frames] == pytest.approx([236e3, -236e3] * 2, abs=100)
    assert np.var(samples[-4000:]) == pytest.approx(10**-1.5, rel=0.06)


def test_a_fast_oscillator_shortens_a_frame_and_a_slow_one_stretches_it():
    [(plain, sent)] = recordings(Link(3, 4095), math.inf, 2, 1)
    [(offset, _)] = recordings(Link(3, 4095, offset_ppm=40), math.inf, 2, 1)

    def lag(at):
        # Magnitudes are blind to the carrier.
        match = np.correlate(abs(offset[at - 9 : at + 4009]), abs(plain[at : at + 4000]))
        return match.argmax() - 9

    drifts = [lag(start + 100_000) - lag(start + 100) for start in sent]
    assert drifts == pytest.approx([-4, 4], abs=1)


def test_a_seed_fixes_the_samples_and_long_runs_come_in_parts():
    def run(seed):
        return list(recordings(Link(3, 4095, "urban-los"), 10, 40, seed))

    first, again, other = run(1), run(1), run(2)
    assert len(first) == 2 and len({frame for _, sent in first for frame in sent.values()}) == 40
    assert np.array_equal(first[1][0], again[1][0]) and first[0][1] != other[0][1]


def test_only_the_bytes_that_were_sent_count_and_only_once(monkeypatch):
    [(_, sent)] = recordings(Link(6, 100), 20, 5, 1)
    first, second, *_ = sent.values()
    monkeypatch.setattr(links, "through_kernel", lambda _: ([first, first, second[:-1], b""], 0))
    assert count_lost(Link(6, 100), phys.BUILTIN, 20, 5, 1) == 4


def test_the_receiver_is_close_to_the_ideal_one_at_every_rate():
    rows = list(ErrorRates([phys.BUILTIN], 100, 1).rows("awgn"))
    # From a simulation that shares no code with ours.
    independent_db = [-0.8, 1.8, 2.3, 4.8, 7.7, 11.1, 15.0, 16.5]
    ideal_db = [row["snr_db"] for row in rows if row["phy"] == IDEAL]
    assert ideal_db == pytest.approx(independent_db, abs=0.5)
    above_db = [row["above_ideal_db"] for row in rows if row["phy"] == phys.BUILTIN]
    assert len(above_db) == 8 and all(-0.5 < db <= 1.5 for db in above_db)


def test_the_peer_takes_1500_bytes_under_an_offset_but_not_2304():
    if phys.GR_IEEE802_11 not in backends.available():
        pytest.skip("needs gr-ieee802-11")
    for psdu_bytes, lost in [(1500, 0), (2304, 6)]:
        assert count_lost(Link(6, psdu_bytes, offset_ppm=40), phys.GR_IEEE802_11, 20, 6, 1) == lost


def test_flowgraphs_leave_no_buffers_behind_and_a_dead_one_is_reported(need):
    need(backends.available(), "GNU Radio")
    [(samples, sent)] = recordings(Link(6, 100), 20, 3, 1)

    def segments():
        return sum("SYSV" in one.path for one in psutil.Process().memory_maps(grouped=False))

    before = segments()
    assert through_flowgraph(phys.BUILTIN, samples)[0] == list(sent.values())
    assert segments() <= before
    with pytest.raises(RunError, match="died with status 1"):
        through_flowgraph("no such PHY", samples)


def test_every_row_has_the_same_keys_and_curves_are_written(cli, tmp_path):
    options = ["--only=speed,fading", "--seconds=0.2", "--frames=20", "--curves=a/b", "--json"]
    rows = [json.loads(line) for line in cli("bench", "phy", *options).stdout.splitlines()]
    assert all(row.keys() == rows[0].keys() >= SPEED_KEYS for row in rows)
    speed = [row for row in rows if row["benchmark"] == "speed"]
    assert all(row["decoded"] == row["frames"] and row["ms_per_cpu_s"] > 0 for row in speed)
    with_peer = phys.GR_IEEE802_11 in backends.available()
    assert sum(row["times_peer"] is not None for row in speed) == 3 * with_peer
    ours = [row for row in rows if (row["benchmark"], row["phy"]) == ("fading", phys.BUILTIN)]
    nlos = next(row for row in ours if row["channel"] == "highway-nlos")
    assert (nlos["errors_at_20_db"], nlos["frames_per_point"], nlos["engine"]) == (0, 20, None)

    with (tmp_path / "a/b/phy-fading.csv").open() as file:
        points = list(csv.DictReader(file))
    assert {point["channel"] for point in points} == set(phy.FADING_MODELS)
    assert all(0 <= int(point["lost"]) <= int(point["frames"]) == 20 for point in points)
    assert "urban-nlos" in ElementTree.parse(tmp_path / "a/b/phy-fading.svg").getroot().itertext()


def test_the_table_gives_the_frame_count_and_the_cost_of_an_offset(cli):
    lines = cli("bench", "phy", "--only=offset", "--frames=20").stdout.splitlines()
    assert "20 frames a point" in lines[0] and lines[1].split()[-1] == "offset_cost_db"
    ours = [line.split() for line in lines if line.startswith(phys.BUILTIN)]
    assert ours and all((cost == "-") == (ppm == "0") for *_, ppm, cost in ours)


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        (["--only=fadign"], "Did you mean fading?"),
        (["--frames=5"], "--frames"),
        (["--only=speed", "--curves=out"], "speed has no curves"),
        (["--curves=taken"], "cannot make the folder taken"),
    ],
)
def test_bad_options_are_refused_before_any_work(cli, tmp_path, options, phrase):
    (tmp_path / "taken").touch()
    result = cli("bench", "phy", *options)
    assert (result.returncode, result.stdout) == (2, "") and phrase in result.stderr

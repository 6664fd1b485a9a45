"""What the map says of a moment, against the run's own CSV files and its fleet."""

from collections import Counter

import numpy as np
import pytest
from attackers import simulate
from harness import rows

from v2v.view import bins, blocks, marks
from v2v.view.lists import FEED_ROWS, Filter

ALL = Filter()


def by_name(columns):
    lists = {key: list(values) for key, values in columns.items() if key != "total"}
    return {name: {k: v[at] for k, v in lists.items()} for at, name in enumerate(lists["name"])}


def timed(run, receiver):
    """The receiver's rows, each with the time at which the map counts it."""
    made = {row["message"]: row["generated_ns"] for row in run.sent}
    own = [(n, row) for n, row in enumerate(run.received) if row["receiver"] == receiver]
    return [
        row | {"row": n, "t": int(row["decided_ns"] or made[row["message"]]) / 1e9}
        for n, row in own
    ]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 4096)


@pytest.mark.parametrize("most_bins", [4, 1024])
def test_counters_are_the_logs_up_to_any_time(street, view, small_blocks, monkeypatch, most_bins):
    monkeypatch.setattr(bins, "_MOST_BINS", most_bins)
    run = view(street.path)
    for time_s in 0, 0.6, 2.345, 1.01, 99:
        counts = run.moment(time_s, "ego", ALL)["counts"]
        so_far = [row for row in timed(street, "ego") if row["t"] <= time_s]
        outcomes = Counter(row["outcome"] for row in so_far)
        assert {name: counts[name] for name in outcomes} == outcomes
        assert counts["received"] == len(so_far) - outcomes["lost"]
        assert counts["checked"] == sum(bool(row["verify_ns"]) for row in so_far)
        assert counts["on_time"] == sum(int(row["latency_ns"] or 1e9) <= 1e8 for row in so_far)
        assert counts["surplus"] == sum(bool(row["surplus"]) for row in so_far)
        assert counts["sent"] == sum(
            int(row["generated_ns"]) <= time_s * 1e9 for row in street.sent
        )
    assert counts["lost"] and counts["rejected"] >= counts["untrusted"] > 0


def test_vehicles_are_where_the_fleet_puts_them(street, view):
    run = view(street.path)
    found = by_name(run.moment(1.55, "ego", ALL)["vehicles"])
    expected = {
        "ego": (31, 0, 90, 20),
        "lead": (50 + 31 - 3 * 0.55**2, 0, 90, 20 - 6 * 0.55),
        "=1+1": (59, 7, 270, 20),
        "<img src=x onerror=\"alert(2)\">, 'b'": (30, -20, 45, 0),
        "spoofer": (0, 30, 0, 0),
    }
    for name, motion in expected.items():
        drawn = [found[name][key] for key in ("x", "y", "heading", "speed")]
        assert drawn == pytest.approx(motion, abs=0.3), name
    assert (found["lead"]["outcome"], found["far"]["outcome"]) == ("valid", "")
    assert (found["spoofer"]["attack"], found["ego"]["role"]) == ("spoof", "local")
    for time_s in 0.3, 2.2:
        assert "far" not in run.moment(time_s, "ego", ALL)["vehicles"]["name"]


def test_a_ghost_is_where_its_messages_claim_and_its_maker_where_it_is(street, view):
    run = view(street.path)
    assert not run.moment(1.9, "ego", ALL)["claims"]["name"]
    moment = run.moment(2.8, "ego", ALL)
    (ghost,) = by_name(moment["claims"]).values()
    assert (ghost["sender"], ghost["attack"], ghost["outcome"]) == ("spoofer", "spoof", "untrusted")
    assert 56 < ghost["x"] < 56 + 150 and abs(ghost["y"]) < 1.8  # Ahead of ego, in its lane.
    assert by_name(moment["vehicles"])["spoofer"]["y"] == pytest.approx(30, abs=0.1)


def test_threats_and_alerts_are_the_chosen_vehicles(street, view):
    run, raised = view(street.path), {}
    for name in "ego", "<script>alert(1)</script>":
        moment = run.moment(1.9, name, ALL)
        (threat,) = (one for one in moment["threats"] if one["class"].startswith("EEBL"))
        (alert,) = (one for one in moment["alerts"] if one["application"] == "EEBL")
        logged = [
            int(row["time_ns"]) / 1e9
            for row in rows(street.path / "alerts.csv")
            if (row["receiver"], row["application"]) == (name, "EEBL")
        ]
        logged = [time_s for time_s in logged if time_s <= 1.9]
        assert (threat["class"], threat["sender"]) == ("EEBL centre-forward same", "lead")
        assert (alert["from"], alert["to"], alert["count"]) == (logged[0], logged[-1], len(logged))
        raised[name] = threat["valid"]
    assert raised["ego"] > raised["<script>alert(1)</script>"] > 0  # AVoD checks one a second.


def test_plots_are_the_logs_by_bin(street, view):
    plots = view(street.path).moment(3, "ego", ALL)["plots"]
    inside = [row for row in timed(street, "ego") if 1 <= row["t"] < 1.2]
    latencies_ms = [int(row["latency_ns"]) / 1e6 for row in inside if row["latency_ns"]]
    snrs_db = [float(row["snr_db"]) for row in inside if row["snr_db"]]
    ends = {"1100000000", "1200000000"}
    busy = [
        r for r in rows(street.path / "busy.csv") if r["receiver"] == "ego" and r["time_ns"] in ends
    ]
    drawn = [plots[name][line][5] for name in ("latency", "snr") for line in ("mean", "worst")]
    expected = np.mean(latencies_ms), max(latencies_ms), np.mean(snrs_db), min(snrs_db)
    assert drawn == pytest.approx(expected, abs=0.001)
    assert plots["load"]["mean"][5] == pytest.approx(50 * sum(float(r["busy_ratio"]) for r in busy))


@pytest.mark.parametrize(
    ("chosen", "wanted"),
    [
        (ALL, lambda row: True),
        (Filter("lost"), lambda row: row["outcome"] == "lost"),
        (Filter("attacks"), lambda row: row["attack"]),
        (Filter("heard", "lead"), lambda row: row["sender"] == "lead" and row["decided_ns"]),
    ],
)
def test_the_feed_pages_back_through_every_message(
    street, view, small_blocks, monkeypatch, chosen, wanted
):
    monkeypatch.setattr("v2v.view.lists.MOST_BLOCKS", 4)
    run = view(street.path)
    pages = [run.moment(99, "ego", chosen)["feed"]]
    while before := pages[-1]["before"]:
        pages.append(run.feed("ego", chosen._replace(before=before)))
    expected = sorted((row["t"], row["row"]) for row in timed(street, "ego") if wanted(row))
    assert expected and max(len(page["rows"]) for page in pages) <= FEED_ROWS
    assert [(one["t"], one["row"]) for page in pages for one in page["rows"]] == expected[::-1]


def test_a_flood_is_sampled_and_buries_no_honest_alert(tmp_path, view, monkeypatch):
    monkeypatch.setattr("v2v.view.lists._ALERT_ROWS", 100)
    east = {"speed_mps": 25, "heading_deg": 90}
    lead = {"name": "lead", "start_m": [60, 0], "events": [{"at_s": 0, "brake_mps2": 6}], **east}
    flooder = {"name": "flooder", "attack": {"kind": "flood", "rate_hz": 1500, "certificates": 1}}
    flood = simulate(
        tmp_path / "run", {"name": "ego", "role": "local", **east}, lead, flooder, duration_s=0.6
    )
    moment = view(flood.path).moment(0.6, None, ALL)
    assert len(moment["claims"]["name"]) == marks._MOST_FROM_ONE < moment["claims"]["total"]
    honest = [one for one in moment["alerts"] if not one["attack"]]
    assert honest and not any(one["began_earlier"] for one in honest)
    assert all(one["began_earlier"] for one in moment["alerts"] if one["attack"])


def test_a_seek_reads_only_the_blocks_near_its_time(street, view, small_blocks, monkeypatch):
    monkeypatch.setattr(marks, "WINDOW_S", 0.1)
    monkeypatch.setattr("v2v.view.lists.FEED_ROWS", 3)
    run, read = view(street.path), []
    run.state()
    log = run._logs.received
    log._load.cache_clear()
    monkeypatch.setattr(
        log, "read", lambda at, size, whole=log.read: read.append(size) or whole(at, size)
    )
    run.moment(2.7, "ego", ALL)
    assert 0 < sum(read) < log.size / 3

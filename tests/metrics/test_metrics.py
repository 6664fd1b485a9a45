"""The metrics, on logs that are small enough to work out by hand."""

import csv
import json
import random
from pathlib import Path

import pytest
from pytest import approx

from v2v import geo
from v2v.analysis.caveats import warnings
from v2v.analysis.metrics import beacons, headline
from v2v.analysis.report import write_report
from v2v.analysis.summary import summarise
from v2v.analysis.tally import Tally
from v2v.cli.tables import show_summary
from v2v.errors import InputError
from v2v.log import columns, folder
from v2v.model import MS, SECOND

OLD = Path(__file__).parents[1] / "runs/format-1"
CONTENDED = {"kind": "sim", "rate_mbps": 6, "mtu": 1500, "channel": {"model": "contended"}}


class Log:
    """A run folder, written row by row. Receivers stand at the origin, and senders east of it."""

    def __init__(self, path, seconds=1, receivers=("me",), **fleet):
        self.path = path
        self.manifest = json.loads((OLD / "whole/manifest.json").read_text())
        self.manifest["fleet"] |= fleet
        self.manifest["elapsed_s"] = seconds
        self.manifest["locals"] = {
            r: {"policy": "verify-all", "cpu": "measured"} for r in receivers
        }
        self.tables = {name: (header, []) for name, header in folder.HEADERS.items()}

    def beacon(self, sender, at_ms, east_m, outcome="valid", delay_ms=10, to=("me",), **fields):
        sent = self.tables[folder.SENT][1]
        lat, lon = geo.move(43, -77, east_m, 0)
        shared = {"message": len(sent) + 1, "sender": sender, "scheme": "ecdsa-p256", "kind": "cam"}
        shared |= fields
        sizes = {"frames": 1, "bytes": 200, "overhead_bytes": 93, "certificate_frames": 0}
        times = {"generated_ns": at_ms * MS, "sign_ns": 0, "airtime_ns": MS}
        sent.append(shared | sizes | times | {"lat": lat, "lon": lon, "sign_basis": "modelled"})
        row = shared | {"outcome": outcome, "distance_m": abs(east_m)}
        if outcome != "lost":
            row |= {"last_frame_ns": at_ms * MS, "decided_ns": (at_ms + delay_ms) * MS}
        if outcome in ("valid", "unsigned"):
            row = {"latency_ns": delay_ms * MS, "clock_uncertainty_ns": 0} | row
        self.tables[folder.RECEIVED][1].extend(row | {"receiver": name} for name in to)

    def table(self, name, header, rows):
        self.tables[name] = header, [dict(zip(header.split(","), r, strict=True)) for r in rows]

    def save(self):
        folder.write_json(self.path / folder.MANIFEST, self.manifest)
        for name, (header, rows) in self.tables.items():
            with (self.path / name).open("w") as file:
                table = csv.DictWriter(
                    file, header.split(","), extrasaction="ignore", lineterminator="\n"
                )
                table.writeheader()
                table.writerows(rows)
        return self.path


def bins(run, name="by_distance"):
    return list(getattr(Tally(run).metrics, name)())


def test_ratios_delays_and_gaps(tmp_path):
    log = Log(tmp_path)
    fates = ["valid", "lost", "queue-timeout", "valid", "skipped", "incomplete", "unsigned"]
    for n, outcome in enumerate([*fates, "unknown-signer", "bad-signature", "valid"]):
        log.beacon("a", 100 * n, 70, outcome, delay_ms=10 + n)
    log.beacon("far", 0, 301, "lost")
    log.beacon("rsu", 0, 70, "lost", kind="spat")
    log.beacon("liar", 0, 70, "valid", attack="const-pos")
    found = headline(log.save())
    assert found["delivery_ratio"] == 4 / 10 and found["verification_ratio"] == 3 / 10
    assert found["heard_ratio"] == 8 / 10
    assert found["crypto_loss_ratio"] == 1 / 6  # Four accepted, one refused and one timed out.
    assert found["delay_ms"] == (10 + 13 + 16 + 19) / 4
    assert found["inter_arrival_ms"] == 303
    assert found["busy_ratio"] == 0.013 and found["query_success"] is None
    assert headline(tmp_path, 400)["delivery_ratio"] == 4 / 11
    assert headline(tmp_path, 50)["delivery_ratio"] is None


def test_awareness_weighs_neighbours_by_distance(tmp_path):
    log = Log(tmp_path)
    for n in range(3):  # They span the ticks at 100 and 200 ms.
        log.beacon("still", 50 + 100 * n, 75)
        log.beacon("unheard", 50 + 100 * n, 225, "lost")
        log.beacon("moving", 50 + 100 * n, 148 + 4 * n, "lost" if n else "valid")
        log.beacon("far", 50 + 100 * n, 320)
        log.beacon("liar", 50 + 100 * n, 10, attack="eventual-stop" * (n == 2))
    # The moving one is at 150 and 154 m, which is 2 and 6 m from where it was last known.
    ticks = [(0.75 + w * a) / (0.75 + 0.25 + w) for w, a in ((0.5, 0.8), (146 / 300, 0.4))]
    assert headline(log.save())["awareness"] == approx(sum(ticks) / 2, abs=1e-5)
    found = {row["to_m"]: (row["awareness"], row["awareness_samples"]) for row in bins(tmp_path)}
    assert found[100] == (1, 2) and found[250] == (0, 2) and found[50] == (None, 0)


@pytest.mark.parametrize(("delay_ms", "known"), [(50, 10), (51, 9), (1000, 0)])
def test_a_position_is_known_from_its_verdict_until_it_is_a_second_old(tmp_path, delay_ms, known):
    log = Log(tmp_path, 3)
    for n in range(21):
        log.beacon("a", 50 + 100 * n, 30, "lost" if n else "valid", delay_ms)
    assert headline(log.save())["awareness"] == known / 20


def test_time_away_is_no_gap_and_no_ignorance(tmp_path):
    log = Log(tmp_path, 4, log_range_m=400)
    for n, east_m in enumerate([290, 290, 350, 450, 450, 350, 290, 290]):
        log.beacon("a", 50 + 100 * n, east_m, to=["me"] * (east_m < 400))
    for n in range(40):  # The receiver is off the road for two seconds.
        log.beacon("b", 50 + 100 * n, 20, to=["me"] * (not 10 <= n < 30))
    assert headline(log.save())["inter_arrival_ms"] == 100
    nearest = bins(tmp_path)[0]
    assert (nearest["inter_arrivals"], nearest["awareness_samples"]) == (18, 18)
    assert nearest["awareness"] == nearest["delivery_ratio"] == 1


def test_no_ratio_is_given_beyond_the_logs_range(tmp_path, capsys):
    log = Log(tmp_path, log_range_m=220)
    log.manifest["counters"]["local me"] = {"out_of_range": 7}
    for east_m, outcome in ((10, "valid"), (210, "lost"), (220, "valid"), (260, "queue-timeout")):
        log.beacon(f"at {east_m}", 0, east_m, outcome)
    for n in range(7):
        log.beacon("unheard", n, 900, to=[], attack="const-pos" * (n < 3))
    assert headline(log.save())["delivery_ratio"] is None
    summary = write_report(tmp_path)
    assert summary["metrics"] == headline(tmp_path, 220)
    assert summary["metrics"]["delivery_ratio"] == summary["listeners"][0]["delivery"] == 0.5
    assert summary["listeners"][0]["defence"]["queue_timeouts"] == 1
    with (tmp_path / "by_distance.csv").open() as file:
        keys = "from_m", "to_m", "sent", "delivery_ratio", "heard"
        found = [",".join(row[key] for key in keys) for row in csv.DictReader(file)]
    assert found[:2] == ["0,50,1,1.0,1", "50,100,0,,0"]
    assert found[4:] == ["200,220.0,1,0.0,0", "220.0,,,,2"]
    show_summary(summary, tmp_path)
    shown = " ".join(capsys.readouterr().out.split())
    assert "2 were heard, and 4 were not" in shown and "out_of_range counts 7" in shown


def test_the_warm_up_is_left_out_of_every_figure(tmp_path):
    log = Log(tmp_path, 3, warmup_s=1, link=CONTENDED)
    for n in range(30):
        log.beacon("a", 50 + 100 * n, 30, "lost" if n < 9 or n >= 25 else "valid")
    busy = [(n * 100 * MS, "me", 0.9 if n <= 10 else 0.2 if n <= 20 else 0.4) for n in range(1, 31)]
    log.table(folder.BUSY, folder.BUSY_HEADER, busy)
    queries = [
        (1, "me", 1, "r", 80, 0, "request-lost", "", "", "", 1, 1),
        (2, "me", 1, "r", 80, SECOND, "answered", 1, 2, 8 * MS, 1, 1),
        (3, "me", 1, "r", 420, 2 * SECOND, "reply-lost", 1, "", "", 1, 1),
        (4, "me", 1, "r", 420, 2 * SECOND, "reply-dropped", 1, 2, "", 1, 1),
        (5, "other", "", "r", 80, 2 * SECOND, "answered", 1, 2, MS, 1, 1),
    ]
    log.table(folder.QUERIES, folder.QUERIES_HEADER, queries)
    found = headline(log.save())
    assert (found["delivery_ratio"], found["busy_ratio"]) == (0.75, 0.3)
    assert (found["query_success"], found["query_delay_ms"]) == (1 / 3, 8)
    keys = "from_s", "delivery_ratio", "busy_ratio", "busy_basis", "queries", "replies_received"
    assert [[row[key] for key in keys] for row in bins(tmp_path, "by_time")] == [
        [1, 1, 0.2, "sensed", 1, 1],
        [2, 0.5, 0.4, "sensed", 2, 1],
    ]
    success = {row["to_m"]: row["query_success"] for row in bins(tmp_path) if row["queries"]}
    assert success == {100: 1, 450: 0}

    # A whole city's airtime is no busy ratio.
    (tmp_path / folder.BUSY).unlink()
    assert headline(tmp_path)["busy_ratio"] is None


def test_a_killed_runs_last_second_does_not_flatter_it(tmp_path):
    log = Log(tmp_path)
    del log.manifest["elapsed_s"]
    log.manifest["status"] = "running"
    for n in range(31):  # What was lost in the last 0.7 s has no row yet.
        log.beacon(
            "a", 100 * n, 30, "lost" if n % 2 else "valid", to=["me"] * (n < 23 or not n % 2)
        )
    with (log.save() / folder.RECEIVED).open("a") as file:
        file.write("32,a,me,ecd")
    assert headline(tmp_path)["delivery_ratio"] == 0.5


def test_delay_is_unknown_between_clocks_that_are_not_tied(tmp_path):
    log = Log(tmp_path)
    for n in range(3):
        log.beacon("a", 100 * n, 30, clock_uncertainty_ns="")
    found = headline(log.save())
    assert (found["delay_ms"], found["awareness"], found["inter_arrival_ms"]) == (None, None, 100)


def test_old_folders_have_metrics():
    found = headline(OLD / "whole")
    assert found["delivery_ratio"] == found["awareness"] == 1
    assert set(headline(OLD / "local").values()) == {300, None}


def crowd(path, receivers=("me",), **fleet):
    log, chance = Log(path, 2, receivers, **fleet), random.Random(1)
    for n in range(20):
        for car in range(24):
            outcome = chance.choices(["valid", "lost", "queue-timeout"], [24 - car, car, 3])[0]
            name = f'"car",\n{car}' if car == 3 else f"car {car}"
            scheme = "ecdsa-p256" if car % 2 else "falcon-512"
            when = 100 * n + car, 20 * car + n, outcome, chance.randrange(250)
            log.beacon(name, *when, to=receivers, scheme=scheme)
    return log


def test_awareness_agrees_with_asking_at_every_tick(tmp_path):
    log, shares = crowd(tmp_path), []
    rows = log.tables[folder.RECEIVED][1]
    for tick_ms in range(0, 2000, 100):
        weighed = []
        for car in range(24):
            east_m = 20 * car + (tick_ms - car) / 100
            known = [
                row["distance_m"]
                for row in rows[car::24]
                if row["outcome"] == "valid"
                and row["decided_ns"] <= tick_ms * MS <= row["last_frame_ns"] + SECOND
            ]
            if car <= tick_ms < 1900 + car and east_m < 300:
                accuracy = max(0, 1 - (east_m - known[-1]) / 10) if known else 0
                weighed.append((1 - east_m / 300, accuracy))
        shares.append(sum(w * a for w, a in weighed) / sum(w for w, _ in weighed))
    assert headline(log.save())["awareness"] == approx(sum(shares) / 20, abs=1e-5)


@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n"]
)
def test_large_files_are_read_like_small_ones(tmp_path, monkeypatch, saved):
    whole = summarise(Tally(crowd(tmp_path, warmup_s=0.3).save()))
    for path in tmp_path.glob("*.csv"):
        path.write_bytes(saved(path.read_text()).encode())
    monkeypatch.setattr(columns, "_ARROW_FROM_BYTES", 0)
    monkeypatch.setattr(columns, "_BATCH_BYTES", 700)
    monkeypatch.setattr(beacons, "_ROWS_AT_ONCE", 50)
    assert summarise(Tally(tmp_path)) == whole


@pytest.mark.parametrize("arrow_from_bytes", [0, 10**9])
@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (folder.RECEIVED, "10000000", "ten"),
        (folder.RECEIVED, "10000000", "9" * 30),
        (folder.RECEIVED, ",,,", "\n"),
        (folder.SENT, "1000000", ""),
    ],
)
def test_damage_is_named_with_its_line(tmp_path, monkeypatch, arrow_from_bytes, name, old, new):
    monkeypatch.setattr(columns, "_ARROW_FROM_BYTES", arrow_from_bytes)
    monkeypatch.setattr(columns, "_BATCH_BYTES", 1000)
    log = Log(tmp_path)
    for n in range(50):
        log.beacon("a", n, 30)
    lines = (log.save() / name).read_text().splitlines(keepends=True)
    lines[39] = lines[39].replace(old, new)
    (tmp_path / name).write_text("".join([*lines[:5], "\n", *lines[5:]]))
    with pytest.raises(InputError, match=f"{name}, line 41: not as v2v wrote it"):
        Tally(tmp_path)


def test_a_city_is_pooled_and_described_as_contended(tmp_path, capsys):
    log = crowd(tmp_path, [f"ego {n}" for n in range(30)], link=CONTENDED)
    log.manifest["locals"]["ego 0"]["enters_s"] = 1.5
    log.manifest["counters"] = {f"remote car {n}": {"pseudonym_changes": 2} for n in range(40)}
    summary = write_report(log.save())
    assert [one["defence"]["on_road_s"] for one in summary["locals"][:2]] == [0.5, 2]
    show_summary(summary, tmp_path)
    shown, page = capsys.readouterr().out, (tmp_path / folder.REPORT).read_text()
    for text in (shown, page):
        assert "30 local vehicles" in text and "ego 1" not in text
        assert "contended 802.11p channel" in text and "all senders, near and far" in text
    assert "Beacons accepted:" in shown and len(shown.splitlines()) < 40
    assert "pseudonym_changes 80" in page and "Awareness level by distance" in page


def test_frames_that_never_reached_the_air_are_told(tmp_path):
    manifest = Log(
        tmp_path, link=CONTENDED | {"channel": {"model": "contended", "queue_frames": 200}}
    ).manifest
    flood = {"flood_us": 2_000_000, "flood_due": 10_000, "flood_sent": 10_000}
    manifest["counters"] = {
        "attacker x": flood | {"mac_sent": 4200, "mac_overflowed": 5800},
        "remote a": {"mac_sent": 17, "mac_expired": 3},
    }
    flooded, dropped = warnings(manifest, airtime_s=4, frames=10_020, elapsed_s=2)
    assert "reached 2,000 messages a second, of 5,000 asked" in flooded and "5,800" in flooded
    assert "3 of 20 honest frames" in dropped

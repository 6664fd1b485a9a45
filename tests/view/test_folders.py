"""Folders of every kind open on the map: growing, killed, old, merged, damaged and foreign."""

import json
import os
import shutil
from pathlib import Path
from random import Random

import pytest
from attackers import plan
from harness import rows

from v2v.drivers.request import Request
from v2v.drivers.run import run as drive
from v2v.drivers.watch import Watch
from v2v.errors import InputError
from v2v.log.lock import Lock
from v2v.log.merge import merge
from v2v.log.trial import find_trials
from v2v.view import blocks
from v2v.view.lists import Filter

OLD = Path(__file__).parents[1] / "runs/format-1"
LOGS = "sent.csv", "received.csv", "alerts.csv", "motion.csv", "busy.csv", "capture.pcapng"


def last(run):
    return run.moment(1e9, None, Filter())


def edit_manifest(path, **changes):
    manifest = json.loads((path / "manifest.json").read_text()) | changes
    (path / "manifest.json").write_text(
        json.dumps({k: v for k, v in manifest.items() if v is not None})
    )


def test_a_folder_that_grows_by_any_number_of_bytes_ends_as_the_whole(
    street, copy, view, monkeypatch
):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 8192)
    whole = {name: (copy / name).read_bytes() for name in LOGS}
    edit_manifest(copy, status="running", elapsed_s=None)
    lock, random, ready_s = Lock(copy), Random(1), []
    for name in LOGS:
        (copy / name).write_bytes(b"")
    run = view(copy)
    for share in [0, 1e-4, *sorted(random.random() for _ in range(12)), 1]:
        for name, content in whole.items():
            with (copy / name).open("ab") as file:
                ahead = 0.1 * (name == "sent.csv" and share > 1e-3)  # As a run writes them.
                file.write(content[file.tell() : int(len(content) * (share + ahead))])
        state = last(run)["state"]
        assert (state["status"], state["partial"], state["warnings"]) == ("running", "", [])
        ready_s.append(state["ready_s"])
    assert ready_s == sorted(ready_s) and ready_s[-1] > 1.9
    shutil.copy(street.path / "manifest.json", copy)
    lock.release()
    grown, expected = last(run), last(view(street.path))
    for key in "state", "counts", "threats", "alerts", "overview":
        assert grown[key] == expected[key]


def test_a_killed_run_opens_and_says_that_it_is_partial(copy, view):
    edit_manifest(copy, status="running", elapsed_s=None, counters=None)
    for name in LOGS:
        os.truncate(copy / name, (copy / name).stat().st_size // 2)
    run = view(copy)
    moment = last(run)
    assert moment["state"]["status"] == "killed" and not moment["state"]["warnings"]
    assert moment["state"]["partial"].startswith("Partial: this run was killed")
    assert 1 < moment["t"] < 2 and moment["counts"]["valid"] > 20
    assert run.message(0)["frames"]


def test_a_large_folder_plays_before_all_of_it_is_read(street, view, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 4096)
    run, whole = view(street.path, reading_s=0), view(street.path)
    while (state := run.state())["ready_s"] < 0.5:
        pass
    assert state["read"] < 1
    assert run.moment(0.5, None, Filter())["counts"] == whole.moment(0.5, None, Filter())["counts"]


@pytest.mark.parametrize(
    ("part", "vehicles", "claims"),
    [("whole", {"ego", "car"}, 0), ("local", {"ego"}, 1), ("remote", {"car"}, 0)],
)
def test_older_folders_and_single_hosts(view, part, vehicles, claims):
    run = view(OLD / part)
    moment = last(run)
    assert set(moment["vehicles"]["name"]) == vehicles and len(moment["claims"]["name"]) == claims
    assert len(moment["feed"]["rows"]) == 4 and not moment["state"]["warnings"]
    assert len(run.message(0)["frames"]) == (part != "remote")
    assert run.describe()["one_clock"] == run.describe()["knows_senders"] == (part != "local")


def test_a_merged_trial_keeps_its_hosts_scenes_on_one_clock(tmp_path, view):
    hosts = [shutil.copytree(OLD / part, tmp_path / part) for part in ("remote", "local")]
    header = "time_ns,vehicle,lat,lon,heading_deg,speed_mps\n"
    (hosts[1] / "motion.csv").write_text(f"{header}200000000,ego,43.0847,-77.6743,30,0\n")
    (hosts[1] / "counters.csv").write_text("time_ns,part,counter,count\n0,radio,bad_fcs,3\n")
    scene = {"format": 1, "vehicles": [{"name": "ego", "role": "local"}], "roads": []}
    (hosts[1] / "scene.json").write_text(json.dumps(scene))
    merged = merge(find_trials(hosts)[0], tmp_path / "merged")
    heard_ns = [int(rows(one / "received.csv")[0]["decided_ns"]) for one in (hosts[1], merged)]
    shift_ns = int(rows(merged / "motion.csv")[0]["time_ns"]) - 200_000_000
    # With no shared clock, places also move by the skew that the frames show.
    assert shift_ns == pytest.approx(heard_ns[1] - heard_ns[0], abs=1e6)
    assert not view(merged).describe()["one_clock"]
    moment = view(merged).moment(0.3, None, Filter())
    vehicles, at = moment["vehicles"], moment["vehicles"]["name"].index("ego")
    assert (vehicles["y"][at], vehicles["heading"][at]) == pytest.approx((11.1, 30), abs=0.1)
    assert "car" in vehicles["name"] and moment["faults"]["rows"][0][::2] == ["bad_fcs", 3]


def test_a_replayed_capture_shows_its_senders_as_they_claim(street, tmp_path, view):
    capture = shutil.copy(street.path / "capture.pcapng", tmp_path)
    fleet = plan(
        {"name": "ego", "role": "local"}, {}, link={"kind": "replay", "file": str(capture)}
    )
    drive(fleet, Request(out=tmp_path / "replay"), Watch())
    claims = view(tmp_path / "replay").moment(1.5, None, Filter())["claims"]
    assert (30, -20, 45) in zip(
        *(claims[key].round() for key in ("x", "y", "heading")), strict=True
    )


def test_radio_faults_are_counted_as_they_came(copy, view):
    lines = [
        "time_ns,part,counter,count",
        "1000000000,radio,bad_fcs,2",
        "1000000000,radio,samples,9",
    ]
    (copy / "counters.csv").write_text("\n".join([*lines, "2000000000,radio,bad_fcs,7\n"]))
    edit_manifest(copy, counters={"radio": {"bad_fcs": 8}})
    run = view(copy)
    faults = [run.moment(time_s, None, Filter())["faults"]["rows"] for time_s in (0.5, 1.5, 2.5, 9)]
    assert [[row[2] for row in found] for found in faults] == [[], [2], [7], [8]]
    assert list(last(run)["plots"]["faults"]["count"].nonzero()[0]) == [5, 10]


def test_damaged_rows_are_left_out_and_named(street, copy, view):
    lines = (copy / "received.csv").read_bytes().split(b"\n")
    lines[5:5] = [b'1,"open', b"\xff\x00,", b"x" * 300_000, lines[5].replace(b"0", b"o")]
    (copy / "received.csv").write_bytes(b"\xef\xbb\xbf" + b"\r\n".join(lines))
    (copy / "scene.json").write_text("{")
    moment = last(view(copy))
    assert moment["counts"] == last(view(street.path))["counts"]
    assert [text.split()[0].rpartition("/")[2] for text in moment["state"]["warnings"]] == [
        "received.csv",
        "scene.json:",
    ]


@pytest.mark.parametrize("seed", range(6))
def test_random_damage_never_stops_the_map(copy, view, seed):
    random = Random(seed)
    for name in LOGS:
        content = bytearray((copy / name).read_bytes())
        for _ in range(20):
            at = random.randrange(len(content))
            content[at : at + 1] = random.choice(
                [b"-", b"e99", b",", b'"', b"\n", b"9" * 9, b"\xfe"]
            )
        (copy / name).write_bytes(content)
    run = view(copy)
    for time_s in 0, 1.5, 1e9:
        moment = run.moment(time_s, None, Filter())
        for one in moment["feed"]["rows"][:2]:
            assert run.message(one["row"])["facts"]["sender"] == one["sender"]
    assert moment["state"]["warnings"]


def test_no_link_is_followed_and_no_pipe_awaited(street, copy, view):
    for name in "received.csv", "trust":
        shutil.move(copy / name, copy.parent)
        (copy / name).symlink_to(copy.parent / name)
    (copy / "alerts.csv").unlink()
    os.mkfifo(copy / "alerts.csv")
    moment = last(view(copy))
    assert moment["counts"]["received"] == 0 < moment["counts"]["sent"]
    assert sorted(moment["state"]["warnings"]) == [
        "alerts.csv is not shown: it is not a plain file.",
        "received.csv is not shown: it is a link, and links are not followed.",
    ]
    (copy.parent / "received.csv").replace(copy / "received.csv")
    first = next(n for n, row in enumerate(street.received) if row["outcome"] == "valid")
    for path, trusted in (street.path, "yes"), (copy, "no"):
        assert ("trusted", trusted) in view(path).message(first)["frames"][0]["layers"][-1][
            "fields"
        ]
    (copy / "manifest.json").unlink()
    (copy / "manifest.json").symlink_to(street.path / "manifest.json")
    with pytest.raises(InputError, match="it is a link"):
        view(copy)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "has no manifest.json"),
        ({"manifest.json": ""}, "killed before it began"),
        ({"manifest.json": "[]"}, "not as v2v wrote it"),
        ({"manifest.json": '{"format": 2}'}, "format 2, but this release reads 1"),
        ({"variants.json": "", "a b/manifest.json": ""}, "a comparison.*\n  v2v view '.*/a b'"),
        ({"sweep.json": "", "runs/x/manifest.json": ""}, "a sweep.*\n  v2v view .*/runs/x"),
        ({"sweep.json": ""}, "a sweep that kept no run folder"),
    ],
)
def test_what_is_no_run_gets_advice(tmp_path, view, files, message):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        view(tmp_path)


def test_a_steady_course_is_not_blurred_by_the_rounding_of_positions(street, view):
    run = view(street.path)
    for time_s in (0.37, 1.21, 1.66):
        vehicles = run.moment(time_s, None, Filter())["vehicles"]
        courses = zip(vehicles["speed"], vehicles["heading"], strict=True)
        courses = dict(zip(vehicles["name"], courses, strict=True))
        assert (courses["ego"], courses["=1+1"]) == ((20, 90), (20, 270))
        assert courses["lead"][0] == pytest.approx(20 - 6 * max(0, time_s - 1), abs=0.3)

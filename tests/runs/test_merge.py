"""Merging hosts' folders, on logs whose true times are known."""

import json
import shutil
from pathlib import Path

import pytest
from harness import ORIGIN, START_NS, rows

from v2v.clock import Reading
from v2v.drivers import provenance
from v2v.errors import InputError
from v2v.events import Received, Sent
from v2v.fleet.resolve import load
from v2v.log.merge import merge
from v2v.log.recorder import Recorder
from v2v.log.trial import find_trials
from v2v.model import MS, SECOND, Outcome

PLAN = load("two-cars")
AIR_NS = 2 * MS
SENT_NS = range(50 * MS, 10 * SECOND, 100 * MS)


def part(path, role, start_ns, error_ns=lambda ns: 0, reference="network 1"):
    """A log whose clock is `error_ns(true time)` ahead, and which has measured that to 30 µs."""
    members = [member for member in PLAN.members if member.listens == (role == "local")]
    facts = {
        "engine": "udp",
        "parts": [role],
        "clock": {"source": "network", "reference": reference},
    }
    path.mkdir()
    receivers = {member.name: member.path for member in members if member.listens}
    recorder = Recorder(path, provenance.describe(PLAN, members, facts), receivers, {}, start_ns)
    for true_ns in range(START_NS - SECOND, START_NS + 12 * SECOND, SECOND):
        recorder.host.clock(Reading(true_ns + error_ns(true_ns), -error_ns(true_ns), 30_000))
    return recorder


def sender(path, error_ns=lambda ns: 0, start_ns=START_NS):
    recorder = part(path, "remote", start_ns, error_ns)
    for ns in SENT_NS:
        made_ns, ids = start_ns + ns + error_ns(start_ns + ns), [start_ns + ns, start_ns + ns + 1]
        recorder.ledger.sent(Sent("lead", "none", made_ns, 0, False, ids, [99, 99], 3, 7, *ORIGIN))
    recorder.close("complete", 10)
    return path


def listener(path, heard, from_s=-1, until_s=11, start_ns=START_NS, **options):
    recorder = part(path, "local", start_ns, **options)
    recorder.note(listening_from_ns=from_s * SECOND)
    for ns, fragment, outcome, stray in heard:
        times = [start_ns + ns + AIR_NS] * 3
        ids = [start_ns + ns + fragment]
        event = Received(
            outcome, "none", ids, stray, *times, None, False, 20, None, start_ns + ns, 7
        )
        recorder.ledger.received("ego", event)
    recorder.host.listened_until(start_ns + until_s * SECOND)
    recorder.close("complete", until_s)
    return path


def whole(times_ns):
    return [(ns, 0, Outcome.UNSIGNED, False) for ns in times_ns]


def merged(tmp_path, *folders):
    (trial,) = find_trials(folders)
    return rows(merge(trial, tmp_path / "both") / "received.csv")


@pytest.mark.parametrize(
    "error_ns",
    [lambda ns: (ns - START_NS) * 80 // 10**6, lambda ns: 5 * MS * (ns > START_NS + 4.3e9)],
    ids=["drift", "step"],
)
def test_every_latency_is_within_its_stated_uncertainty(tmp_path, error_ns):
    folders = sender(tmp_path / "a", error_ns), listener(tmp_path / "b", whole(SENT_NS))
    received = merged(tmp_path, *folders)
    assert len(received) == len(SENT_NS)
    doubts_ns = sorted(int(row["clock_uncertainty_ns"]) for row in received)
    assert doubts_ns[0] >= 60_000 and doubts_ns[80] <= 140_000
    for row in received:
        assert abs(int(row["latency_ns"]) - AIR_NS) <= int(row["clock_uncertainty_ns"])


def test_each_message_gets_one_outcome(tmp_path):
    first, second, _, fourth = SENT_NS[:4]
    heard = [
        (first, 1, Outcome.REPLAY, True),
        *whole([first]),
        (second, 1, Outcome.INCOMPLETE, False),
        *whole([fourth, fourth]),
    ]
    received = merged(tmp_path, sender(tmp_path / "a"), listener(tmp_path / "b", heard))
    outcomes = [(row["message"], row["outcome"]) for row in received]
    assert outcomes[:6] == [
        ("", "replay"),
        ("1", "unsigned"),
        ("2", "incomplete"),
        ("4", "unsigned"),
        ("", "unsigned"),
        ("3", "lost"),
    ]
    assert len(outcomes) == len(SENT_NS) + 2


def test_what_was_sent_while_nobody_listened_is_not_lost(cli, tmp_path):
    listener(tmp_path / "b", whole(SENT_NS[20:60]), from_s=2, until_s=6)
    sender(tmp_path / "a")
    output = cli("report", "a", "b", "--out=both").stdout
    assert [row["outcome"] for row in rows(tmp_path / "both/received.csv")] == ["unsigned"] * 38
    assert "62 sent while ego was not listening" in output


@pytest.mark.parametrize(("late_s", "warned"), [(0, False), (4, True)])
def test_a_late_listeners_warm_up_is_not_excused(cli, tmp_path, late_s, warned):
    path = listener(tmp_path / "b", [], start_ns=START_NS + late_s * SECOND) / "manifest.json"
    faults = {key: {"radio": {"overflows": 4}} for key in ("counters", "warmup_counters")}
    path.write_text(json.dumps(json.loads(path.read_text()) | faults))
    sender(tmp_path / "a")
    assert ("overflowed 4 times" in cli("report", "a", "b").stdout) == warned


def test_a_dead_link_merges_as_all_lost(tmp_path):
    received = merged(tmp_path, sender(tmp_path / "a"), listener(tmp_path / "b", []))
    assert [row["outcome"] for row in received] == ["lost"] * len(SENT_NS)


def test_several_trials_are_told_apart(tmp_path):
    folders = []
    for name, start_ns in (("1", START_NS), ("2", START_NS + 60 * SECOND)):
        folders.append(sender(tmp_path / f"a{name}", start_ns=start_ns))
        folders.append(listener(tmp_path / f"b{name}", whole(SENT_NS), start_ns=start_ns))
    trials = [[part.path.name for part in trial] for trial in find_trials(folders * 2)]
    assert sorted(trials) == [["a1", "b1"], ["a2", "b2"]]


def test_one_vehicle_cannot_have_run_twice(tmp_path):
    folders = sender(tmp_path / "a"), sender(tmp_path / "c"), listener(tmp_path / "b", [])
    with pytest.raises(InputError, match="both ran `lead`"):
        merged(tmp_path, *folders)


def test_the_first_releases_folders_open_merge_and_replay(cli, tmp_path):
    shutil.copytree(Path(__file__).with_name("format-1"), tmp_path, dirs_exist_ok=True)
    assert cli("report", "whole", "local", "remote", "--out=both").returncode == 0
    assert cli("run", "two-cars", "--replay=whole", "--out=again").returncode == 0
    for name, uncertainty_ms in (("whole", 0), ("local", None), ("both", None), ("again", 0)):
        (row,) = json.loads((tmp_path / name / "summary.json").read_text())["locals"][0]["schemes"]
        assert row["outcomes"] == {"valid": 4} and row["clock_uncertainty_ms"] == uncertainty_ms

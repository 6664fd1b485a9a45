"""Recording a run's samples, and hearing a recording or a capture again."""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from harness import rows
from sigmf import sigmffile

from v2v.radio.recording import Recording
from v2v.radio.tape import Tape

FLEET = """
duration_s: 1.5
vehicles:
  - {name: ego, role: local, transmit: true, speed_mps: 25}
  - {name: lead, start_m: [0, 60], speed_mps: 25, events: [{at_s: 0.5, brake_mps2: 8}]}
  - {name: far, start_m: [900, 0], scheme: ml-dsa-44}
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    (folder / "fleet.yaml").write_text(FLEET)
    command = [
        Path(sys.executable).with_name("v2v"),
        "run",
        "fleet.yaml",
        "--record-iq",
        "--out=run",
    ]
    subprocess.run(command, cwd=folder, check=True, timeout=120)
    return folder / "run"


@pytest.fixture
def replay(cli, original, tmp_path):
    def replay(file, *options):
        fleet = original.with_name("fleet.yaml")
        result = cli("run", fleet, "--replay", file, "--out=again", *options)
        assert result.returncode == 0, result.stderr
        return rows(tmp_path / "again/received.csv"), result.stdout

    return replay


def heard(received):
    """A live run on a busy host can time out what it heard. Virtual time does not."""
    return {row["frame_id"] for row in received if row["outcome"] in ("valid", "queue-timeout")}


@pytest.mark.parametrize("name", ["", "capture.pcapng", "iq.sigmf-meta", "iq.sigmf-data"])
def test_a_replay_repeats_the_run(replay, original, tmp_path, name):
    again, output = replay(original / name)
    before = rows(original / "received.csv")
    assert heard(again) >= heard(before) and len(heard(again)) > 20
    assert sorted(row["message"] for row in again) == sorted(row["message"] for row in before)
    assert rows(tmp_path / "again/sent.csv") == rows(original / "sent.csv")
    airtime_ns = {row["message"]: int(row["airtime_ns"]) for row in rows(original / "sent.csv")}
    for row in again:
        if row["outcome"] == "valid" and row["scheme"] == "ecdsa-p256":
            assert airtime_ns[row["message"]] / 2 < int(row["air_ns"]) < 1e9
    assert "Measured in the original: sign, air. Modelled: queue." in output


def test_another_policy_hears_the_same_frames(replay, original, tmp_path):
    again, _ = replay(original, "--set=security.policy=vod")
    counts = Counter((row["sender"], row["outcome"]) for row in again)
    assert counts["far", "skipped"] and not counts["far", "valid"] and counts["lead", "valid"]
    assert {row["sender"] for row in rows(tmp_path / "again/alerts.csv")} == {"lead"}


@pytest.mark.parametrize("dated", [True, False])
def test_a_float_recording_away_from_its_run(replay, original, tmp_path, dated):
    metadata = json.loads((original / "iq.sigmf-meta").read_text())
    metadata["global"]["core:datatype"] = "cf32_le"
    metadata["captures"] = metadata["captures"] if dated else []
    (tmp_path / "mine.sigmf-meta").write_text(json.dumps(metadata))
    np.fromfile(original / "iq.sigmf-data", "<i2").astype("<f4").tofile(
        tmp_path / "mine.sigmf-data"
    )
    shutil.copytree(original / "trust/ecdsa-p256", tmp_path / "keys/ecdsa-p256/trust")
    (tmp_path / "keys/store.json").write_text('{"format": 1}')
    again, output = replay("mine.sigmf-meta", "--keys=keys")
    assert sum(row["outcome"] == "valid" for row in again) > 20
    assert "±?" in output and ("has no core:datetime" in output) != dated


def test_a_real_units_capture_is_heard_but_not_trusted(replay, shared):
    again, output = replay(shared / "wire/us-2023-bsm.pcap")
    expected = json.loads((shared / "wire/us-2023-bsm.json").read_text())["frames"]
    assert len(again) == len(expected) and "No roots were given" in output
    assert {row["outcome"] for row in again} == {"unknown-signer"}


def test_a_cut_capture_keeps_its_whole_frames(replay, original, tmp_path):
    whole = (original / "capture.pcapng").read_bytes()
    (tmp_path / "cut.pcapng").write_bytes(whole[: len(whole) // 2 + 1])
    assert len(replay("cut.pcapng")[0]) > 10


@pytest.mark.parametrize("name", ["capture.pcapng", "iq.sigmf-data"])
def test_what_a_cut_file_lacks_is_not_lost(replay, original, tmp_path, name):
    cut = shutil.copytree(original, tmp_path / "cut") / name
    os.truncate(cut, cut.stat().st_size * 3 // 16 * 4 + 2)
    again, output = replay(cut)
    assert 5 < len(again) < len(rows(original / "received.csv")) and "Left out" in output
    assert all(row["message"] and row["outcome"] != "lost" for row in again)


def test_a_lone_capture_counts_each_message_once(replay, original, tmp_path):
    shutil.copy(original / "capture.pcapng", tmp_path / "lone.pcapng")
    again, _ = replay("lone.pcapng", "--set=seed=2")
    assert {row["outcome"] for row in again} == {"unknown-signer"}
    assert 20 < len(again) <= len(rows(original / "sent.csv"))
    shutil.rmtree(tmp_path / "again")
    assert "valid" in {row["outcome"] for row in replay("lone.pcapng", "--keys", original)[0]}


@pytest.mark.parametrize("content", [b"", b"hello", bytes(100)])
def test_what_is_no_capture_is_refused(cli, tmp_path, content):
    (tmp_path / "x.pcap").write_bytes(content)
    result = cli("run", "two-cars", "--replay=x.pcap")
    assert result.returncode == 2 and "not a capture" in result.stderr


def test_a_gap_in_the_stream_starts_a_dated_segment(tmp_path):
    tape, path = Tape(full_scale=2), tmp_path / "iq.sigmf-meta"
    tape.start(path, 1_800_000_000 * 10**9)
    for time_s in (5.0, 5.0001, 5.5):
        tape.write(np.full(1000, 1 - 9j, np.complex64), time_s)
    tape.stop()
    sigmffile.fromfile(path).validate()
    recording = Recording(path, pytest.fail)
    assert [recording.time_ns(n) % 10**10 for n in (1, 2000, 2001)] == [
        5_000_000_100,
        5_000_200_000,
        5_500_000_100,
    ]
    assert np.allclose(next(recording.buffers()), 0.5 - 1j, atol=1e-4)


def test_a_disk_that_fails_costs_samples_and_no_memory(tmp_path):
    tape = Tape(full_scale=1)
    tape.start(tmp_path / "missing/iq.sigmf-meta", 0)
    for _ in range(40):
        tape.write(np.zeros(1_000_000, np.complex64), 0)
    assert tape.counters["unrecorded_samples"] == 15_000_000
    tape.stop()
    assert tape.counters == {"recorded_samples": 0, "unrecorded_samples": 40_000_000}

import csv
import json
import socket
from collections import Counter

import pytest
from flowgraph_mock import FILE_HEADER, SNR_DB, Flowgraphs, cut

from v2v import udp
from v2v._native.wire import read_wsm
from v2v.drivers import run as driver
from v2v.drivers.request import Request
from v2v.drivers.watch import Watch
from v2v.fleet.resolve import load
from v2v.log.merge import merge
from v2v.log.trial import find_trials

pytestmark = pytest.mark.live

FLEET = """
duration_s: 1.5
link: {kind: v2verifier, mtu: 1528, v2verifier: {setup: cabled}}
vehicles:
  - {name: ego, role: local, transmit: true}
  - {name: second, role: local}
  - {name: car}
  - {name: van, scheme: ml-dsa-44}
  - {name: forger, attack: {kind: flood, rate_hz: 10, signatures: forged, certificates: 1}}
"""


def rows(run, name="received.csv"):
    with (run / name).open() as file:
        return list(csv.DictReader(file))


def judged(run):
    """A host that is busy may let a message wait too long, which is no fault of the link."""
    return [row for row in rows(run) if row["outcome"] not in ("queue-timeout", "incomplete")]


@pytest.fixture
def port():
    """A free one, with another after it."""
    while True:
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.bind(udp.ANY_PORT)
            port = probe.getsockname()[1]
        if port < 65535 and not udp.is_taken(("127.0.0.1", port + 1)):
            return port


def test_a_fleet_goes_through_the_flowgraphs(tmp_path, port):
    def pieces(number, record):
        stream = FILE_HEADER * (number % 20 == 0) + b"noise" * (number == 30) + record
        return cut(stream, [1 if len(record) < 300 else 50, 337, 1472][number % 3])

    (fleet := tmp_path / "fleet.yaml").write_text(FLEET)
    with Flowgraphs(port, pieces) as graphs:
        ports = [f"link.radio_address=:{graphs.port}", f"link.local_address=:{port}"]
        run = driver.run(load(str(fleet), ports), Request(out=tmp_path / "run"), Watch()).folder

    sent = rows(run, "sent.csv")
    assert max(map(len, graphs.payloads)) == 1500
    assert sum(len(one) + 28 for one in graphs.payloads) == sum(int(row["bytes"]) for row in sent)
    for payload in graphs.payloads:
        psid, data = read_wsm(payload.removeprefix(bytes.fromhex("aaaa0300000088dc")))
        assert psid == 0x20
        assert payload.endswith(data)
    assert len(rows(run)) == sum(1 if row["sender"] == "ego" else 2 for row in sent)
    assert {row["snr_db"] for row in judged(run)} == {f"{SNR_DB}.0"}
    expected = {"car": "valid", "van": "valid", "forger": "bad-signature", "ego": "valid"}
    assert {(row["receiver"], row["sender"], row["outcome"]) for row in judged(run)} == {
        (name, *pair) for name in ("ego", "second") for pair in expected.items() if name != pair[0]
    }
    counters = json.loads((run / "manifest.json").read_text())["counters"]["local ego"]
    assert (counters["stream_gaps"], counters["stream_skipped_bytes"]) == (1, 5)

    replay = load(str(fleet), ["link.kind=replay", f"link.file={run}"])
    again = driver.run(replay, Request(out=tmp_path / "again"), Watch()).folder
    assert {"car", "van"} <= {row["sender"] for row in rows(again) if row["outcome"] == "valid"}


@pytest.mark.parametrize("test", [False, True])
def test_the_old_commands_give_logs_that_merge(lab, tmp_path, spawn, until, port, test):
    lab.key(0)
    config = lab.config(messages=20)
    with Flowgraphs(port, lambda _, record: cut(record, 100)) as graphs:
        both = [config, *["--test"] * test, "--set", f"link.radio_address=:{graphs.port}"]
        both += ["--set", f"link.local_address=:{port}"]
        receiver = spawn("dsrc", "receiver", "nogui", *both, "--out", "rx")
        until(lambda: any(one.laddr.port == port for one in sockets(receiver)))
        graphs.send(FILE_HEADER)  # It must not start the receiver's two seconds.
        transmitter = spawn("transmitter", "-t", "dsrc", *both, "--out", "tx")
        assert [one.wait(60) for one in (transmitter, receiver)] == [0, 0]
    assert len(graphs.payloads) == (
        0 if test else sum(int(r["frames"]) for r in rows(tmp_path / "tx", "sent.csv"))
    )
    (trial,) = find_trials([tmp_path / "tx", tmp_path / "rx"])
    outcomes = Counter((r["sender"], r["outcome"]) for r in judged(merge(trial, tmp_path / "all")))
    assert set(outcomes) == {("vehicle0", "valid"), ("vehicle1", "valid")}
    starts_ns = [part.start_ns for part in trial]
    assert starts_ns[1] > starts_ns[0] - 100_000_000


def sockets(process):
    return [one for child in process.children(True) for one in child.net_connections("udp")]

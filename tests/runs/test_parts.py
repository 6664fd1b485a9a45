"""`v2v remote`, `local` and `radio` one by one, and the same with loopback.grc as the radio."""

import signal
import stat
import sys

import pytest
from harness import compile_graph, rows

FLEET = """
duration_s: 3
link: {{radio_address: "127.0.0.1:{}", local_address: "127.0.0.1:{}"}}
vehicles: [{{role: local}}, {{}}, {{scheme: ml-dsa-44}}]
"""


def start_radio(spawn, folder, ports):
    radio = spawn("radio", "fleet.yaml")
    assert any("Ctrl-C stops it" in line for line in radio.stderr)
    return radio


def start_flowgraph(spawn, folder, ports):
    compile_graph("loopback.grc", folder)
    addresses = [f"--radio-address=127.0.0.1:{ports[0]}", f"--local-addresses=127.0.0.1:{ports[1]}"]
    return spawn("loopback.py", *addresses, program=sys.executable)


@pytest.mark.parametrize("start", [start_radio, start_flowgraph])
def test_parts_started_one_by_one(start, gnuradio, spawn, cli, until, tmp_path, free_ports):
    (tmp_path / "fleet.yaml").write_text(FLEET.format(*free_ports))
    radio = start(spawn, tmp_path, free_ports)
    until(lambda: radio.children() or radio.net_connections())
    local = spawn("local", "fleet.yaml", "--keys=keys", "--out=local")
    assert any("Waiting" in line for line in local.stderr)
    assert cli("remote", "fleet.yaml", "--keys=keys", "--out=remote").returncode == 0
    assert local.wait() == 0
    radio.send_signal(signal.SIGINT)
    assert radio.wait() == 0

    sent = {row["frame_id"]: row["scheme"] for row in rows(tmp_path / "remote/sent.csv")}
    valid = [row for row in rows(tmp_path / "local/received.csv") if row["outcome"] == "valid"]
    assert {sent[row["frame_id"]] for row in valid} == {"ecdsa-p256", "ml-dsa-44"}
    assert all(row["snr_db"] and int(row["latency_ns"]) > 0 for row in valid)
    assert stat.S_IMODE((tmp_path / "keys/ml-dsa-44/secrets/secret.key").stat().st_mode) == 0o600


def test_the_other_phys_graph_compiles(gnuradio, tmp_path):
    compile_graph("loopback-gr-ieee802-11.grc", tmp_path)
    script = (tmp_path / "loopback_gr_ieee802_11.py").read_text()
    assert "Transmitter(rate_mbps, mtu, 'gr-ieee802-11')" in script
    assert "Receiver('gr-ieee802-11')" in script


def test_a_receiver_with_other_keys_trusts_nobody(spawn, cli, tmp_path, free_ports):
    (tmp_path / "fleet.yaml").write_text(FLEET.format(*free_ports))
    common = "fleet.yaml", "--set=link.kind=udp", "--set=duration_s=1"
    local = spawn("local", *common, "--keys=ours", "--out=local")
    assert any("Waiting" in line for line in local.stderr)
    cli("remote", *common, "--keys=theirs")
    assert local.wait() == 0
    outcomes = {row["outcome"] for row in rows(tmp_path / "local/received.csv")}
    assert "untrusted" in outcomes and "valid" not in outcomes


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("ecdsa-p256/secrets/secret.key", None, "lacks a key"),
        ("ecdsa-p256/trust/root.oer", "junk", "damaged"),
        ("store.json", '{"format": 2}', "format 2"),
    ],
)
def test_a_damaged_key_store_is_named(cli, tmp_path, free_ports, name, content, cause):
    (tmp_path / "fleet.yaml").write_text(FLEET.format(*free_ports))
    command = "remote", "fleet.yaml", "--keys=keys", "--set=duration_s=0.1"
    assert cli(*command).returncode == 0
    path = tmp_path / "keys" / name
    path.write_text(content) if content else path.unlink()
    result = cli(*command)
    assert result.returncode == 2 and cause in result.stderr

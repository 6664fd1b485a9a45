"""A trial across two network namespaces, whose clocks disagree, from keys to merged report."""

import signal
import stat

import pytest
from harness import await_line, finish, rows

NETWORK = "--set=link.clock.address=10.9.0.2:52000"
GPS = [
    "--set=link.clock.source=gps",
    "--set=link.usrp.clock_source=gpsdo",
    "--set=link.usrp.time_source=gpsdo",
]


def trial(cli, sender, listener, *settings):
    for role in ("remote", "local"):
        arguments = f"--role={role}", "--keys=pki", f"--out={role}-keys"
        sender.run("keys", "export", "fleet.yaml", *arguments)
    local = listener.start(
        "local", "fleet.yaml", "--radio", "--keys=local-keys", "--out=b", *settings
    )
    await_line(local, "Waiting for the first frame")
    sender.run("remote", "fleet.yaml", "--transmit", "--keys=remote-keys", "--out=a", *settings)
    assert "±?" in finish(local)
    result = cli("report", "a", "b", "--out=both")
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize(("settings", "ahead_s"), [([NETWORK], 1800.25), (GPS, -45)])
def test_a_wrong_clock_is_taken_out(cli, host, other, tmp_path, settings, ahead_s):
    host.faults = other.faults = "gps=locked"
    host.set_clock_ahead(ahead_s)
    output = trial(cli, host, other, *settings)

    sent, received = (rows(tmp_path / "both" / name) for name in ("sent.csv", "received.csv"))
    assert sorted(int(row["message"]) for row in received) == [int(row["message"]) for row in sent]
    valid = [row for row in received if row["outcome"] == "valid"]
    assert {row["scheme"] for row in valid} == {"ecdsa-p256", "ml-dsa-44"}
    for row in valid:
        doubt_ns = int(row["clock_uncertainty_ns"])
        assert doubt_ns > 0 and -doubt_ns < int(row["air_ns"]) < 7e8
        stages = (int(row[f"{stage}_ns"]) for stage in ("sign", "air", "queue", "verify"))
        assert sum(stages) == int(row["latency_ns"])
    assert all(150 < float(row["distance_m"]) < 250 for row in valid if row["sender"] == "van")
    assert {row["sender"] for row in rows(tmp_path / "both/alerts.csv")} == {"lead"}
    assert "±0." in output and "±?" not in output
    assert "±0." in (tmp_path / "both/report.html").read_text()

    assert not other.events("tx_stream")
    private = {path.parts[-5]: path for path in tmp_path.glob("*-keys/*/*/*/secret.key")}
    assert list(private) == ["remote-keys"] and not list(tmp_path.glob("*-keys/*/secrets"))
    assert stat.S_IMODE(private["remote-keys"].stat().st_mode) == 0o600


def test_clocks_that_were_never_compared_are_not_trusted(cli, host, other, tmp_path):
    host.set_clock_ahead(3.7)
    output = trial(cli, host, other)
    assert "±?" in output and "Set `link.clock`" in output and "before they were sent" in output
    received = rows(tmp_path / "both/received.csv")
    assert len(received) == len(rows(tmp_path / "both/sent.csv"))
    assert {row["clock_uncertainty_ns"] for row in received} == {""}


def test_two_cars_hear_each_other(cli, host, other, tmp_path):
    car = "role: local, transmit: true"
    both = f"--set=vehicles=[{{name: x, {car}}}, {{name: y, {car}}}]"
    common = "local", "fleet.yaml", "--transmit", NETWORK, both, "--set=duration_s=6"
    started = [
        one.start(*common, f"--only={name}", f"--out={name}")
        for one, name in ((host, "x"), (other, "y"))
    ]
    for process in started:
        finish(process)
    assert cli("report", "x", "y", "--out=both").returncode == 0
    valid = [row for row in rows(tmp_path / "both/received.csv") if row["outcome"] == "valid"]
    assert {(row["sender"], row["receiver"]) for row in valid} == {("x", "y"), ("y", "x")}


def test_a_radio_started_apart_joins_the_report(cli, host, other, tmp_path):
    other.faults = "overflow_at=0.2"
    radios = [
        host.start("radio", "fleet.yaml", "--transmit", "--graph=tx", "--out=tx"),
        other.start("radio", "fleet.yaml", "--out=rx"),
    ]
    for radio in radios:
        await_line(radio, "Ctrl-C stops it")
    local = other.start("local", "fleet.yaml", NETWORK, "--out=b")
    await_line(local, "Waiting for the first frame")
    host.run("remote", "fleet.yaml", NETWORK, "--out=a")
    finish(local)
    for radio in radios:
        radio.send_signal(signal.SIGINT)
        finish(radio)
    output = cli("report", "a", "b", "tx", "rx").stdout
    assert "valid" in output and "overflowed" in output and "Sent by B210 stand-in A" in output

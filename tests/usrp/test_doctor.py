"""`v2v doctor --radios` and `--link`."""

import json
import re

import pytest
from harness import await_line

LINK = "doctor", "--link=fleet.yaml", "--json", "--set=duration_s=3"


def findings(output):
    records = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    return {record["check"]: record for record in records}


def test_radios_are_sought_only_when_asked(host):
    assert "finds none" in host.run("doctor", "--radios", status=1, radio=False)
    host.env.append("STANDIN_ATTACHED=b210")
    assert "type=standin" in host.run("doctor", "--radios", radio=False)


@pytest.mark.parametrize(
    ("faults", "options", "stage"),
    [
        ("type=absent", [], "radio opens"),
        ("die_at=0.01", [], "samples arrive"),
        ("", [], "preambles found"),
        ("underflow_every=1", ["--transmit"], "FCS passes"),
    ],
)
def test_the_link_test_names_the_stage_that_fails(host, faults, options, stage):
    host.faults = faults
    found = findings(host.run(*LINK, *options, "--set=duration_s=4", status=1))
    assert [name for name, one in found.items() if one["status"] == "failed"] == [stage]
    assert bool(host.events("tx_stream")) == bool(options)


def test_the_link_test_notices_other_keys(host, other):
    sender = host.start("remote", "fleet.yaml", "--transmit", "--keys=a", "--set=duration_s=60")
    await_line(sender, "TRANSMITTING")
    found = findings(other.run(*LINK, "--keys=b", "--set=duration_s=5", status=1))
    assert found["FCS passes"]["status"] != "failed" == found["signature passes"]["status"]
    assert "keys show" in found["signature passes"]["remedy"]


@pytest.mark.parametrize("gain_db", [10, 62])
def test_following_the_suggested_gain_mends_the_link(host, gain_db):
    for tries in range(4):
        process = host.start(*LINK, "--transmit", f"--set=link.usrp.rx_gain_db={gain_db}")
        found = findings(process.communicate()[0])
        if not (suggested := re.search(r"rx_gain_db: ([\d.]+)", found["gain"]["remedy"])):
            assert tries and found["gain"]["status"] == "ok"
            assert found["signature passes"]["status"] != "failed"
            return
        gain_db = suggested[1]
    pytest.fail("the suggestions do not settle")

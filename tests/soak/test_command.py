"""`v2v soak` on real commands."""

import json

import pytest

from v2v.cli.soak import soak
from v2v.errors import InputError, RunError
from v2v.soak import clocks, disk, trials
from v2v.soak.terms import Check, Terms


def failures(case, tmp_path, *arguments):
    checks = list(case(*arguments, Terms(tmp_path, True, 8, 2000, 1, print)))
    assert checks
    return [check for check in checks if not check.passed]


@pytest.mark.live
def test_a_trial_prints_its_checks_and_keeps_them(cli, tmp_path):
    result = cli("soak", "PORT", "--quick", "--json", "--out", "out")
    records = [json.loads(line) for line in result.stdout.splitlines()]
    kept = json.loads((tmp_path / "out/soak.json").read_text())
    assert result.returncode == 0 and len(records) == 3
    assert (kept["format"], kept["status"], kept["checks"]) == (1, "passed", records)


def test_a_failed_check_is_an_error_and_so_is_bad_input(tmp_path, monkeypatch, capsys):
    cases = {"case": lambda terms: iter([Check("rule", False, "broken\x1b")])}
    monkeypatch.setattr(trials, "cases", lambda trial, quick: cases)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with pytest.raises(RunError, match="1 of 1 checks failed"):
        soak(["kill"], out=tmp_path / "out")
    assert "FAILED rule: broken\\x1b" in capsys.readouterr().out
    for arguments, words in [
        ({"trials": ["dsk"]}, "Did you mean disk"),
        ({"trials": ["disk"], "seconds": 60}, "belongs to the trial `long`"),
        ({"out": tmp_path / "out"}, "already exists"),
    ]:
        with pytest.raises(InputError, match=words):
            soak(**arguments)


@pytest.mark.live
def test_a_live_run_on_a_disk_that_really_fills(tmp_path):
    assert not failures(disk.while_logging, tmp_path, "udp")


@pytest.mark.live
def test_a_waiting_listener_takes_up_a_stepped_clock(tmp_path):
    assert not failures(clocks.between_parts, tmp_path, "backwards", "before")

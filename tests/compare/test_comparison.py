import csv
import json
import re
import signal

import pytest
from harness import await_line, finish, rows
from typer.testing import CliRunner

from v2v import registry
from v2v.analysis.summary import summarise
from v2v.analysis.tally import Tally
from v2v.cli import app
from v2v.cli.compare import USUAL_SCHEMES
from v2v.errors import InputError, RunError
from v2v.fleet.variants import SCHEME, Axis, make_variants, overridden, parse_axis
from v2v.log.folder import HEADERS
from v2v.schemes.signed.session import SignedSession

SIM = ["--set=link.kind=sim", "--set=link.channel.model=ideal", "--set=duration_s=1"]


@pytest.fixture
def v2v(tmp_path, monkeypatch):
    """In this process, which saves importing everything for each command."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("v2v.analysis.plots.for_page", lambda *_: "<svg></svg>")
    return lambda *args: CliRunner().invoke(app, args)


def variants(*axes, fleet="demo", settings=("link.kind=sim",)):
    return make_variants(fleet, settings, axes, lambda plan: None)


def read(path):
    return json.loads(path.read_text())


def test_a_varied_scheme_overrides_every_vehicle_and_says_so():
    axes = [
        Axis(SCHEME, ["none", "ml-dsa-65"], "--schemes"),
        parse_axis("security.policy=vod,avod"),
    ]
    made = variants(*axes)
    found = [(v.plan.schemes, {m.policy for m in v.plan.listeners}) for v in made]
    assert found == [([s], {p}) for p in ("vod", "avod") for s in ("none", "ml-dsa-65")]
    schemes, policies = overridden("demo", [], axes)
    assert "falcon, ml-dsa" in schemes and "checks-all, uses-avod" in policies


def test_a_value_may_be_a_list_and_folders_are_plain_names():
    made = variants(
        parse_axis("vehicles.lead.start_m=[1, 2],[3,4]"), parse_axis("vehicles.0.name=../x")
    )
    assert [v.plan.fleet.vehicles[2].start_m for v in made] == [(1, 2), (3, 4)]
    assert [v.folder for v in made] == ["01-1_2_.._x", "02-3_4_.._x"]


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["--schemes=none,ml-dsa-87", "--set=link.mtu=240"], r"ml-dsa-87 needs frames of \d+"),
        (["--schemes=ecdsa"], "Did you mean ecdsa-p"),
        (["--policies=x"], "not a policy"),
        (["--vary=link.mtu"], "KEY.PATH=V1,V2"),
        (["--vary=link.mtu=1500,"], "empty"),
        (["--vary=link.mtv=1,2"], "Did you mean mtu"),
        (["--vary=duration_s=1,2"], "by --set and by --vary"),
        ([f"--vary=seed={','.join(map(str, range(300)))}"], "limit is 256"),
        (["--schemes=none", "--replay=."], "already signed"),
        (
            ["--set=link.kind=usrp", "--set=link.usrp={profile: b210, frequency_hz: 5.9e9}"],
            "add --transmit",
        ),
    ],
)
def test_nothing_runs_if_any_variant_is_refused(v2v, tmp_path, monkeypatch, args, words):
    # Should a check ever fail, no radio is looked for.
    monkeypatch.setattr("v2v.drivers.run.run", lambda *_: pytest.fail("a run was started"))
    error = v2v("compare", "demo", *SIM, *args).exception
    assert isinstance(error, InputError) and re.search(words, str(error))
    assert not list(tmp_path.iterdir())


def test_a_comparison_agrees_with_its_logs_and_is_remade_from_them(v2v, tmp_path):
    own = {"ecdsa-p256": 93, "hash-chain": 40, "2flip": 47, "tesla": 142}
    result = v2v("compare", "demo", *SIM, f"--schemes={','.join(own)}", "--out=c")
    assert result.exit_code == 0 and max(map(len, result.stdout.splitlines())) <= 80
    home = tmp_path / "c"
    comparison = read(home / "comparison.json")
    assert len(comparison["rows"]) == len(rows(home / "comparison.csv")) == 2 * len(own)
    for row in comparison["rows"]:
        sent = rows(home / row["folder"] / "sent.csv")
        name = {"verify-all": "checks-all", "avod": "uses-avod"}[row["policy"]]
        heard = [r for r in rows(home / row["folder"] / "received.csv") if r["receiver"] == name]
        valid = [int(r["latency_ns"]) for r in heard if r["outcome"] == "valid"]
        assert row["own_overhead_bytes"] == own[row["scheme"]] <= row["mean_overhead_bytes"]
        assert row["verification_ratio"] == len(valid) / len(sent)
        assert row["late"] == sum(ns > 100_000_000 for ns in valid)
        airtime_s = sum(int(r["airtime_ns"]) for r in sent) / 1e9
        assert row["channel_load"] == pytest.approx(airtime_s, abs=1e-4)
    assert "tesla" in comparison["findings"][-1] and "all late" in comparison["findings"][-1]
    assert any("published algorithm" in note for note in comparison["notes"])
    page = (home / "report.html").read_text()
    assert page.count("<svg") == 6 and page.index("load runs from") < page.index("<table")

    for derived in [*home.glob("comparison.*"), *home.rglob("summary.json")]:
        derived.unlink()
    assert v2v("report", "c").stdout == result.stdout
    assert read(home / "comparison.json") == comparison
    assert "never overwritten" in str(v2v("compare", "demo", *SIM, "--out=c").exception)

    (home / "variants.json").write_text((home / "variants.json").read_text().replace("01-", "../"))
    assert "not as v2v wrote it" in str(v2v("report", "c").exception)


def test_a_crash_in_one_scheme_leaves_the_others(v2v, tmp_path, monkeypatch):
    def broken(*_):
        raise KeyError("=<b>")

    monkeypatch.setattr(SignedSession, "protect", broken)
    result = v2v("compare", "two-cars", *SIM, "--schemes=ecdsa-p256,none", "--out=c", "--json")
    failed, done = map(json.loads, result.stdout.splitlines())
    assert isinstance(result.exception, RunError) and "=<b>" in failed["error"]
    assert (failed["status"], failed["delivery"]) == ("failed", None)
    assert (done["status"], done["delivery"], done["verification_ratio"]) == ("complete", 1, 0)
    assert "=&lt;b&gt;" in (tmp_path / "c/report.html").read_text()
    assert "ecdsa-p256: Failed: KeyError" in v2v("report", "c").stdout


def test_a_scheme_that_the_table_does_not_price_is_not_ranked(v2v, tmp_path):
    args = "--schemes=ecdsa-p256,falcon-512", "--set=security.cpu=cohda-mk5-hsm", "--out=c"
    assert "falcon-512*" in v2v("compare", "two-cars", *SIM, *args).stdout
    comparison = read(tmp_path / "c/comparison.json")
    assert [row["verify_borrowed"] for row in comparison["rows"]] == [False, True]
    assert "falcon" not in comparison["findings"][0].partition("latency")[2]


def test_ctrl_c_keeps_what_is_done(spawn, tmp_path):
    args = "--set=link.kind=sim", "--vary=duration_s=1,100000,2", "--out=c"
    process = spawn("compare", "two-cars", *args)
    await_line(process, "of 100000 s")
    process.send_signal(signal.SIGINT)
    finish(process, 130)
    found = read(tmp_path / "c/comparison.json")["rows"]
    assert [row["status"] for row in found] == ["complete", "interrupted", "not-run"]
    assert [row["varied"] for row in found] == [{"duration_s": s} for s in (1, 100_000, 2)]


def test_every_message_has_one_fate_by_the_deadline(v2v, tmp_path):
    assert v2v("run", "two-cars", *SIM, "--out=run").exit_code == 0
    log = tmp_path / "run/received.csv"
    fates = [("valid", 100_000_000), ("valid", 100_000_001), ("unsigned", 5), ("skipped", "")]
    fates += [(outcome, "") for outcome in ("queue-timeout", "revoked", "incomplete", "lost")]
    model = rows(log)[0]
    with log.open("w") as file:
        table = csv.DictWriter(file, HEADERS[log.name].split(","), lineterminator="\n")
        table.writeheader()
        table.writerows(model | {"outcome": outcome, "latency_ns": ns} for outcome, ns in fates)
        table.writerow(model | {"message": "", "outcome": "replay", "latency_ns": ""})
    (found,) = summarise(Tally(log.parent))["listeners"]
    assert found["deadline"] == {"on_time": 2, "skipped": 1, "late": 1, "dropped": 2, "lost": 2}
    shares = [found[key] for key in ("deadline_miss_ratio", "delivery", "verification_ratio")]
    assert shares == [5 / 8, 6 / 8, 2 / 8]


def test_the_usual_schemes_all_exist():
    assert set(USUAL_SCHEMES) <= set(registry.scheme_names())

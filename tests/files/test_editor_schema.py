"""The JSON Schemas, as an independent validator reads them, and `v2v init`."""

import functools
import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from v2v import bundled
from v2v.cli import starter
from v2v.errors import InputError
from v2v.fleet.resolve import load

BUNDLED = {
    "fleet": bundled.fleets(),
    "sweep": bundled.sweeps(),
    "profile": bundled.usrp_profiles(),
    "costs": bundled.cpu_tables(),
}
schema = functools.cache(starter.schema_of)


def accepts(kind, text):
    return Draft7Validator(schema(kind)).is_valid(yaml.safe_load(text))


def groups(kind):
    for name, one in [(kind, schema(kind)), *schema(kind)["definitions"].items()]:
        if "-" not in name:
            yield name, one.get("properties") or one["anyOf"][0]["properties"]


@pytest.mark.parametrize("kind", starter.KINDS)
def test_it_accepts_every_bundled_file(kind):
    Draft7Validator.check_schema(schema(kind))
    assert [
        name for name, path in BUNDLED[kind].items() if not accepts(kind, path.read_text())
    ] == []


@pytest.mark.parametrize("kind", starter.KINDS)
def test_the_manual_describes_every_key(kind):
    keys = {f"{name}.{key}": one for name, group in groups(kind) for key, one in group.items()}
    assert [key for key, one in keys.items() if not one.get("description")] == []


def test_it_offers_choices_and_the_manuals_words():
    link, security = (dict(groups("fleet"))[name] for name in ("Link", "Security"))
    assert {"loopback", "sim"} < set(link["kind"]["anyOf"][0]["enum"])
    assert "ml-dsa-44" in security["scheme"]["anyOf"][0]["enum"]
    assert link["mtu"]["description"].startswith("The largest frame")


@pytest.mark.parametrize(
    ("kind", "text", "right", "wrong"),
    [
        ("fleet", "{vehicles: [{}], %s: 5e0}", "duration_s", "duration"),
        ("fleet", "{vehicles: [{}], %s: &a {b: 1}}", "x-spare", "spare"),
        ("fleet", "{vehicles: [{}], link: {kind: %s, mtu: wave, phy: }}", "UDP", "tcp"),
        ("fleet", "{vehicles: [{}], link: {channel: {%s: 3}}}", "nakagami_m", "nakagami_n"),
        ("fleet", "{vehicles: [{name: 007, count: %s}]}", "2", "0"),
        ("fleet", "{vehicles: [{name: no, start_m: %s}]}", "[1, 2]", "5"),
        ("fleet", "{vehicles: [{events: [{at_s: 1, %s: off}]}]}", "signal", "turn"),
        ("fleet", "{vehicles: [{attack: %s}]}", "ConstPosOffset", "flod"),
        ("fleet", "{vehicles: [{cpu: %s, drivers: [ann]}]}", "my/obu.yml", "z80"),
        ("fleet", "{%s: {kind: grid, rsus: true}}", "traffic", "security"),
        ("sweep", "{fleet: demo, grid: {%s: [1, ~]}}", "link.mtu", "link.mut"),
        ("sweep", "{fleet: demo, grid: {link: {mtu: {%s: 1, to: 2}}}}", "from", "form"),
        ("sweep", "{fleet: demo, grid: {security.policy: [%s]}}", "avod", "avid"),
        ("sweep", "{fleet: demo, grid: {'seed, link.mtu': [[1, 2]]}, set: {%s: 1}}", "seed", "sed"),
        ("sweep", "{fleet: {%s: [{}]}, grid: {vehicles.0.count: [1]}}", "vehicles", "cars"),
        ("profile", "{%s: 5.9e9}", "frequency_hz", "frequency"),
        ("costs", "{ms: {%s: {sign: 1}}}", "ML-DSA-44", "ml-dsa-45"),
        ("costs", "{ms: {tesla: {%s: 1}}}", "verify", "verfy"),
    ],
)
def test_it_tells_right_from_wrong(kind, text, right, wrong):
    assert (accepts(kind, text % right), accepts(kind, text % wrong)) == (True, False)


def test_the_starter_runs_and_names_its_schema(cli, tmp_path):
    assert cli("init").returncode == 0
    text = (tmp_path / "fleet.yaml").read_text()
    named = text.splitlines()[0].removeprefix("# yaml-language-server: $schema=")
    assert json.loads((tmp_path / named).read_text()) == schema("fleet")
    assert cli("run", "fleet.yaml", "--out", "run").returncode == 0
    assert ",ego,EEBL,lead," in (tmp_path / "run/alerts.csv").read_text()

    whole = text.replace("  # - {", "  - {")
    (tmp_path / "whole.yaml").write_text(whole)
    assert accepts("fleet", text) and accepts("fleet", whole)
    assert len(load(str(tmp_path / "whole.yaml")).members) == 13


def test_init_overwrites_nothing(tmp_path, capsys):
    starter.init(tmp_path / "new/a.yaml")
    kept = list((tmp_path / "new").iterdir())
    for path in kept:
        path.write_text("mine")
    (tmp_path / "link.yaml").symlink_to("absent")
    for taken in ("new/a.yaml", "link.yaml", "new/a.yaml/b.yaml"):
        with pytest.raises(InputError, match=r"exists|cannot be written"):
            starter.init(tmp_path / taken)
    starter.init(tmp_path / "new")
    assert [Path.read_text(path) for path in kept] == ["mine", "mine"]
    assert (tmp_path / "new/fleet.yaml").exists() and "To renew it" in capsys.readouterr().out

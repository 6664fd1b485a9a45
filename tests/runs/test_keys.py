"""`v2v keys`, and what a host does with an export."""

import json

import pytest

FLEET = """
duration_s: 0.2
link: {kind: udp, local_address: "127.0.0.1:%d"}
vehicles: [{role: local}, {name: ../car, count: 2}, {name: van, scheme: falcon-512}]
"""


@pytest.fixture(autouse=True)
def fleet(tmp_path, free_ports):
    (tmp_path / "fleet.yaml").write_text(FLEET % free_ports[0])


def shown(cli, keys):
    lines = cli("keys", "show", "--json", "--keys", keys).stdout.splitlines()
    return {record["scheme"]: record for record in map(json.loads, lines)}


def export(cli, out, *options):
    return cli("keys", "export", "fleet.yaml", "--keys=pki", "--out", out, *options)


def test_each_host_gets_only_what_it_needs(cli, tmp_path):
    cli("keys", "create", "fleet.yaml", "--keys=pki")
    made = shown(cli, "pki")
    assert export(cli, "rx", "--role=local").returncode == 0
    assert export(cli, "tx", "--role=Remote", "--only=../car").returncode == 0
    rx, tx = shown(cli, "rx"), shown(cli, "tx")
    assert {name: one["root"] for name, one in rx.items()} == {
        n: o["root"] for n, o in made.items()
    }
    assert not list((tmp_path / "rx").rglob("*.key"))
    assert list(tx) == ["ecdsa-p256"] and tx["ecdsa-p256"]["vehicles"] == ["../car-1", "../car-2"]
    ca_key = (tmp_path / "pki/ecdsa-p256/secrets/secret.key").read_bytes()
    keys = list((tmp_path / "tx").rglob("*.key"))
    assert len({path.read_bytes() for path in keys} - {ca_key}) == 2
    assert {path.stat().st_mode & 0o777 for path in keys} == {0o600}
    assert cli("remote", "fleet.yaml", "--keys=tx", "--only=../car").returncode == 0

    keys[0].chmod(0o644)
    assert "chmod 600" in cli("keys", "show", "--keys=tx").stderr
    assert "never overwritten" in export(cli, "tx", "--role=local").stderr


@pytest.mark.parametrize(
    ("options", "validity", "cause"),
    [
        (["--set=security.scheme=ml-dsa-44"], None, "has no ml-dsa-44 key for"),
        (["--set=vehicles.van.name=bus"], None, "no falcon-512 key for bus"),
        (["--set=duration_s=400"], None, "too few pseudonyms"),
        (["--set=security.region_radius_m=9"], None, "other messages, places or settings"),
        ([], [0, 1], "expire before this run ends"),
        ([], [4e9, 5e9], "not valid yet"),
    ],
)
def test_an_export_that_does_not_fit_is_refused(cli, tmp_path, options, validity, cause):
    export(cli, "tx", "--role=remote")
    if validity:
        index = tmp_path / "tx/store.json"
        index.write_text(json.dumps(json.loads(index.read_text()) | {"valid_unix_s": validity}))
    result = cli("remote", "fleet.yaml", "--keys=tx", *options)
    assert result.returncode == 2 and cause in result.stderr
    assert not (tmp_path / "tx/ml-dsa-44").exists()

import contextlib
import csv

import pytest
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric import ec

from v2v import geo
from v2v.cli.v2verifier import import_
from v2v.drivers import run as driver
from v2v.drivers.equip import equip
from v2v.drivers.request import Request
from v2v.drivers.watch import Watch
from v2v.errors import InputError
from v2v.fleet.resolve import load

SIM = ["link.kind=sim", "link.channel.model=ideal", "security.cpu=xeon"]


def simulate(fleet, out, *settings):
    driver.run(load(str(fleet), [*SIM, *settings]), Request(out=out), Watch())
    with (out / "received.csv").open() as file:
        return list(csv.DictReader(file))


def said(plan):
    return " ".join(plan.notes)


def place_m(plan, name, time_s):
    motion = next(one for one in plan.members if one.name == name).path.at(time_s)
    return geo.between(*plan.fleet.origin, motion.lat_deg, motion.lon_deg)


@pytest.mark.parametrize(("name", "messages"), [("1.x/init.yml", 299), ("3.0.1/config.json", 100)])
def test_the_shipped_files_run(shared, tmp_path, name, messages):
    rows = simulate(shared / f"traces/v2verifier-{name}", tmp_path / "run")
    assert {(row["sender"], row["outcome"]) for row in rows} == {("vehicle0", "valid")}
    assert len(rows) == pytest.approx(messages, abs=2)


def test_the_files_that_2_0_lacks_are_named(shared):
    with pytest.raises(InputError, match=r"line 3.*test_gps_coords\.csv.*single_coordinate_test"):
        load(str(shared / "traces/v2verifier-2.0/init.yml"))


@pytest.mark.parametrize("section", ["remoteConfig", "scenario"])
def test_vehicles_keep_their_places_and_stop_with_their_traces(lab, section):
    plan = load(str(lab.init(section)))
    assert place_m(plan, "vehicle0", 1) == pytest.approx((35, -52.5), abs=0.05)
    assert place_m(plan, "vehicle1", 1) == pytest.approx((212.5, -105), abs=0.05)
    assert place_m(plan, "local", 0) == pytest.approx((60, -52.5), abs=0.05)
    assert (plan.fleet.duration_s, plan.fleet.vehicles[1].leaves_s) == (2, 1)
    assert plan.fleet.link.kind == "loopback"
    for words in ("screen", "traceLength", "spoofer.traceFile", "coords/absent", "keys/1/p256.key"):
        assert words in said(plan)


def test_a_parked_car_is_on_the_screen_with_the_others(lab):
    config = lab.config()
    lab.write("trace_files/1.csv", "25,52.5,0,0,90\n" * 20)
    assert place_m(load(str(config)), "vehicle1", 0) == pytest.approx((25, -52.5), abs=0.05)


def test_degrees_stay_degrees_and_2_0_needs_no_local_trace(lab):
    config = lab.init("scenario", 1)
    lab.write("coords/east", "".join(f"43.1,{-77.6 + n * 1e-5},0,0,0\n" for n in range(11)))
    (lab.path / "coords/own").unlink()
    plan = load(str(config))
    assert plan.fleet.origin == pytest.approx((43.1, -77.6))
    assert "coords/own, is not there" in said(plan)


def test_the_post_quantum_keys_are_carried_over_or_named(lab):
    more = (
        ',"signatureScheme":"falcon","numAttackers":1,"attackerMode":"cheap_invalid_signature",'
        '"numAttackerMessages":50,"attackerFloodRateCapPerSec":100,"spamFilterEnabled":true'
    )
    plan = load(str(lab.config(more)))
    attack = plan.fleet.vehicles[3].attack
    assert plan.schemes == ["falcon-512"]
    assert (attack.signatures, attack.rate_hz, attack.stop_s) == ("forged", 100, 0.5)
    assert "Not carried over from config.json: scenario.spamFilterEnabled." in plan.notes


@pytest.mark.parametrize("scheme", ["ecdsa-p256", "hybrid-falcon-512"])
def test_a_pem_key_signs_and_stays_out_of_the_run(lab, tmp_path, scheme):
    key, config, out = lab.key(0), lab.config(), tmp_path / "run"
    before = sorted(lab.path.rglob("*"))
    rows = simulate(config, out, f"security.scheme={scheme}")
    assert {row["sender"] for row in rows if row["outcome"] == "valid"} == {"vehicle0", "vehicle1"}
    x = key.public_key().public_numbers().x.to_bytes(32)
    assert x in (out / "capture.pcapng").read_bytes()
    secret = key.private_numbers().private_value.to_bytes(32)
    line = (lab.path / "keys/0/p256.key").read_bytes().splitlines()[1]
    for content in (path.read_bytes() for path in out.rglob("*") if path.is_file()):
        assert not any(form in content for form in (secret, secret.hex().encode(), line))
    assert sorted(lab.path.rglob("*")) == before


def test_2_0_shares_key_0_and_another_scheme_says_that_it_uses_none(lab):
    secret = lab.key(0).private_numbers().private_value.to_bytes(32)
    plan = load(config := str(lab.init("scenario")))
    _, kits = equip(plan, plan.senders, None, 1_750_000_000 * 10**9, Watch())
    assert [kit.credentials["secret.key"] for kit in kits] == [secret, secret]
    assert "fresh keys replace" in said(load(config, ["security.scheme=ecdsa-p384"]))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda lab: lab.key(0, ec.SECP384R1()), "p256.key: not a key on the curve P-256"),
        (lambda lab: lab.key(0, None, pem.BestAvailableEncryption(b"x")), "has a passphrase"),
        (lambda lab: lab.write("keys/0/p256.key", b"\xff\0junk!"), "not a private key"),
        (lambda lab: (lab.path / "trace_files/1.csv").unlink(), "no trace_files/1.csv"),
        (lambda lab: lab.config(messages=-1), "numMessages: `-1` should be a whole number"),
        (lambda lab: lab.config(',"numMessages":5'), "given twice"),
        (lambda lab: lab.config(' "x":5'), "line 4: scenario.numMessages"),
        (lambda lab: lab.config(',"signatureScheme":"rsa"'), "`rsa` is unknown"),
        (lambda lab: lab.write("config.json", '{"scenario":{"numVehicle":1}}'), "`numVehicle`"),
        (lambda lab: lab.write("config.json", '{"scenario":[1]}'), "numVehicles: missing"),
        (lambda lab: lab.write("config.json", '// A\n{"scenario": {\n"a": 1}}'), "the comment"),
    ],
)
def test_a_fault_is_named(lab, spoil, message):
    config = lab.config()
    spoil(lab)
    with pytest.raises(InputError, match=message):
        load(str(config))


def test_a_folder_without_a_configuration_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a folder with no init\.yml or config\.json"):
        load(str(tmp_path))


def test_the_key_at_fault_is_named(lab):
    text = (config := lab.init()).read_text()
    (lab.path / "coords/own").unlink()
    with pytest.raises(InputError, match=r"line 6: localConfig\.tracefile: there is no coords/own"):
        load(str(config))
    with pytest.raises(InputError, match="Is `remoteConfg` meant"):
        load(str(lab.write("init.yml", text.replace("remoteConfig", "remoteConfg"))))


def test_a_count_may_have_an_exponent(lab):
    assert load(str(lab.config(messages="2e1"))).fleet.duration_s == 2


def test_what_holds_for_several_traces_is_said_once(lab):
    assert "Each of own, east and south: it has no times" in said(load(str(lab.init())))


def test_too_few_traces_are_refused(lab):
    with pytest.raises(InputError, match="4 vehicles need a file each, and this lists 3"):
        load(str(lab.init(vehicles=4)))


def test_an_imported_fleet_gives_the_same_run_wherever_it_is(lab, tmp_path, capsys):
    lab.path = tmp_path / "läb #1: [x]"
    lab.key(1)
    config = lab.init()
    expected = simulate(config, tmp_path / "run")
    places = [lab.path / "fleet.yaml", lab.path / "a/b/fleet.yaml", tmp_path / "c/fleet.yaml"]
    with contextlib.chdir(lab.path):
        import_()
        (printed := tmp_path / "printed.yaml").write_text(capsys.readouterr().out, "utf-8")
        for place in places:
            import_("init.yml", place)
    for number, place in enumerate([*places, printed]):
        assert simulate(place, tmp_path / f"run{number}") == expected
    assert "    trace: coords/east\n" in places[0].read_text("utf-8")
    assert "# Not carried over: spoofer.traceFile" in printed.read_text("utf-8")
    with pytest.raises(InputError, match="File exists"):
        import_(str(config), config)
    with pytest.raises(InputError, match="not V2Verifier's"):
        import_("demo")

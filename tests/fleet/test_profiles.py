"""USRP profiles, and the fleet keys that go with them."""

import pytest

from v2v import bundled
from v2v.errors import InputError
from v2v.fleet.resolve import load

FLEET = "link: {kind: usrp, usrp: {profile: lab/mine.yaml}}\nvehicles: [{role: local}, {}]"
MINE = "profile: B210\nfrequency_hz: 5.9e9\ntx_gain_db: 50\n"


@pytest.fixture
def plan(tmp_path):
    def plan(profile=MINE, *settings):
        (tmp_path / "lab").mkdir(exist_ok=True)
        (tmp_path / "lab/mine.yaml").write_text(profile)
        (tmp_path / "fleet.yaml").write_text(FLEET)
        return load(str(tmp_path / "fleet.yaml"), settings)

    return plan


def test_the_fleet_overrides_the_file_which_overrides_its_base(plan):
    fleet = plan(MINE, "link.usrp.tx_gain_db=55", "link.usrp.rx_args=serial=7").fleet
    usrp = fleet.link.usrp
    assert (usrp.tx_gain_db, usrp.frequency_hz, usrp.rx_gain_db) == (55, 5.9e9, 38)
    assert usrp.device_args("rx").endswith(",serial=7,master_clock_rate=40000000")
    assert "serial" not in usrp.device_args("tx") and fleet.warmup_s == 2.5


@pytest.mark.parametrize("name", bundled.usrp_profiles())
def test_no_bundled_profile_has_a_frequency_or_claims_a_cable(plan, name):
    with pytest.raises(InputError, match="frequency_hz: missing"):
        plan(f"profile: {name}")
    assert not plan(f"profile: {name}\nfrequency_hz: 5.9e9").fleet.link.usrp.contained


def test_a_flood_needs_a_cable_or_a_shield(plan):
    with pytest.raises(InputError, match="setup: 100 senders are a flood"):
        plan(MINE, "vehicles.1.count=100")
    assert len(plan(MINE + "setup: Shielded", "vehicles.1.count=100").senders) == 100


@pytest.mark.parametrize(
    ("profile", "setting", "words"),
    [
        (MINE + "lo_offset_hz: 12e6", "seed=1", ["mine.yaml, line 4", "11 MHz"]),
        (MINE + "master_clock_hz: 32e6", "seed=1", ["mine.yaml, line 4", "not a multiple"]),
        (MINE + "rx_gain: 3", "seed=1", ["mine.yaml, line 4", "Did you mean rx_gain_db"]),
        (MINE + "time_source: gpsdo", "seed=1", ["mine.yaml, line 4", "clock_source"]),
        (MINE + "format: 2", "seed=1", ["mine.yaml", "Upgrade"]),
        (MINE.replace("5.9e9", "5900"), "seed=1", ["mine.yaml, line 2", "not in hertz"]),
        (MINE.replace("5.9e9", "5.9 GHz"), "seed=1", ["mine.yaml, line 2", "no unit"]),
        (MINE.replace("B210", "b120"), "seed=1", ["mine.yaml, line 1", "Did you mean b2"]),
        ("profile: mine.yaml", "seed=1", ["fleet.yaml, line 1", "circle"]),
        (MINE, "link.clock.source=gps", ["--set", "gpsdo"]),
        (MINE, "link.clock.source=network", ["link.clock.address", "192.168"]),
        (MINE, "warmup_s=10", ["warmup_s", "leaves nothing"]),
        (MINE, "link.mtu=5000", ["4095"]),
    ],
)
def test_a_mistake_is_placed(plan, profile, setting, words):
    with pytest.raises(InputError) as caught:
        plan(profile, setting)
    assert all(word in str(caught.value) for word in words), caught.value

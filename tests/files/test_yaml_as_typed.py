"""Each kind of YAML file gives the clean file's result, or a message that names the cause."""

import json
import unicodedata
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from v2v import bundled
from v2v.drivers.watch import Watch
from v2v.errors import InputError
from v2v.fleet import costs, names, parsing, usrp
from v2v.fleet.document import Document
from v2v.fleet.resolve import load
from v2v.sweep.file import read_sweep
from v2v.sweep.inputs import Inputs
from v2v.sweep.jobs import make_points

FLEET = """\
seed: 10
link:
  kind: sim
  mtu: 2000
security: {scheme: ml-dsa-44, cpu: cohda-mk5, key_updates_s: [1, 2]}
vehicles:
  - {name: ego, role: local, speed_mps: 25}
  - name: lead
    speed_mps: 25
"""
SWEEP = """\
fleet: two-cars
set: {link.kind: sim}
grid:
  link.rate_mbps: [4.5, 6]
plots: [delay_ms]
"""
PROFILE = "profile: b200\nfrequency_hz: 5900000000\nsetup: cabled\nbuffer_samples: 1000\n"
COSTS = "ms:\n  ml-dsa-44: {sign: 0.5, verify: 2}\n"
NFC, NFD = (unicodedata.normalize(form, "Zoé") for form in ("NFC", "NFD"))


def points(path, *settings):
    return [point.fleet for point in make_points(read_sweep(path, settings), False, Watch())]


READERS = {
    FLEET: lambda path: load(path).resolved(),
    SWEEP: lambda path: (points(path), read_sweep(path).terms.plots),
    PROFILE: lambda path: usrp.load(path, {}),
    COSTS: costs.prices_ns,
}


def short(value):
    return ascii(value[:24]) if isinstance(value, str) else ""


@pytest.mark.parametrize("clean", READERS, ids=short)
@pytest.mark.parametrize(
    ("change", "encoding"),
    [
        (lambda text: text.replace("\n", "\r\n"), "utf-8-sig"),
        (lambda text: text.replace("\n", "\r"), "utf-16"),
        (lambda text: text.replace("\n", "\t# tabs\t\n").replace(": ", ":\t"), "utf-8"),
        (lambda text: f"%YAML 1.2\n---\n{text}---\n", "utf-8"),
        (lambda text: f"x-unused: &unused {{trace: nowhere}}\nFormat: 1.0\n{text}", "utf-8"),
        (lambda text: json.dumps(yaml.safe_load(text), indent="\t"), "utf-8"),
    ],
)
def test_however_it_is_saved(write, clean, change, encoding):
    read = READERS[clean]
    assert read(write(change(clean), encoding=encoding)) == read(write(clean))


@pytest.mark.parametrize(
    ("clean", "old", "new"),
    [
        (FLEET, "10", "010"),
        (FLEET, "2000", "2e3"),
        (FLEET, "2000", "2_000"),
        (FLEET, "2000", "WAVE"),
        (FLEET, "cohda-mk5", "Cohda_MK5"),
        (FLEET, "[1, 2]", "[1,2]"),
        (FLEET, "[1, 2]}", "[1, 2], split:}"),
        (FLEET, FLEET, FLEET.upper().replace("EGO", "ego").replace("LEAD", "lead")),
        (FLEET, FLEET, "x-v: &v {speed_mps: 25}\n" + FLEET.replace("speed_mps: 25", "<<: *v")),
        (
            FLEET,
            FLEET,
            "cars:\n  a: &v {speed_mps: 25}\n" + FLEET.replace("speed_mps: 25", "<<: *v"),
        ),
        (FLEET, "kind: sim", "<<: [{kind: sim, mtu: 900}, {kind: udp}]"),
        (SWEEP, "delay_ms", "Delay-MS"),
        (SWEEP, "two-cars", "Two-Cars"),
        (SWEEP, "link.kind: sim", "Link: {Kind: sim}"),
        (PROFILE, "5900000000", "5.9e9"),
        (PROFILE, PROFILE, PROFILE.upper().replace("1000", "1e3")),
        (COSTS, COSTS, COSTS.upper().replace("0.5", "5e-1").replace("-DSA-", "_DSA_")),
    ],
    ids=short,
)
def test_however_it_is_spelt(write, clean, old, new):
    read = READERS[clean]
    assert old in clean
    assert read(write(clean.replace(old, new))) == read(write(clean))


@pytest.mark.parametrize(
    ("clean", "old", "new", "message"),
    [
        (FLEET, "seed: 10", "sede:", "line 1: sede: unknown key. Did you mean seed?"),
        (FLEET, "role: local", "local", r"line 7: vehicles\[0\].local: unknown key"),
        (FLEET, "role: local", "role=local", "line 7: .*Write `role: VALUE`"),
        (FLEET, "name: ego", "name: Smith, John", "line 7: .*comma needs quotes"),
        (FLEET, "25}", "25, events: [{at: 1}]}", r"events\[0\].at: .*Did you mean at_s"),
        (FLEET, "seed: 10", "scheme: none", "line 1: .*belongs under `security`"),
        (FLEET, "seed: 10", "link.phy: builtin", "line 1: .*Write `link: {phy: VALUE}`"),
        (FLEET, "seed: 10", "s\u0435ed: 10", "line 1: .*cyrillic"),
        (FLEET, "mtu: 2000", "KIND: udp", "line 4: link.kind: given twice, here and on line 3"),
        (FLEET, "seed: 10", "duration_s: 1:30", "line 1: .*90 for 1:30"),
        (FLEET, "seed: 10", "duration_s: 2,5", "line 1: .*decimal point"),
        (FLEET, "seed: 10", "duration_s: 2024-05-01", "line 1: .*should be a number"),
        (FLEET, "seed: 10", "seed: 1e-1", "line 1: .*whole number"),
        (FLEET, "[1, 2]", "[1,5, 2]", "line 5: .*`1,5` may be one number or two"),
        (FLEET, "[1, 2]", "[1,000]", "line 5: .*`1,000` may be"),
        (FLEET, "name: lead", "name: \u201clead\u201d", "line 8: .*curly quotes"),
        (FLEET, "name: lead", "name: lead\xa0# ahead", "line 8: .*no-break space"),
        (FLEET, "  kind: sim\n  ", "\xa0\xa0kind: sim\n\xa0\xa0", "line 3: .*no-break space"),
        (FLEET, "25}", "\u221225}", "line 7: .*minus sign"),
        (FLEET, "ml-dsa-44", "ml\u2013dsa\u201344", "line 5: .*en dash"),
        (FLEET, "name: lead", "name: lead\x1a", r"line 8: .*U\+001A"),
        (FLEET, "name: lead", "name: *lead", "line 8: .*no anchor"),
        (FLEET, "name: lead", "name: !include lead", "line 8: .*no tag"),
        (FLEET, FLEET, f"```yaml\n{FLEET}```", "line 1: .*Markdown"),
        (FLEET, "vehicles:", "---\nvehicles:", "line 7: a second document"),
        (FLEET, "name: lead", r'trace: "gps\drive.gpx"', "line 8: .*backslash"),
        (FLEET, "name: lead", r'trace: "gps\new.gpx"', "line 8: .*backslash"),
        (FLEET, "name: lead", r"trace: C:\gps\drive.gpx", "line 8: .*Windows drive"),
        (FLEET, "cohda-mk5", "Fleet.YAML", "line 5: .*Did you mean fleet.yaml"),
        (FLEET, "seed: 10", "radio: &unused {kind: udp}", "line 1: radio: unknown key"),
        (FLEET, "seed: 10", "seed: &s 10\nrepeat: *s", "line 2: repeat: unknown key"),
        (FLEET, "seed: 10", "sed: &s 1\nduration_s: *s", "line 1: sed: .*Did you mean seed"),
        (FLEET, "kind: sim", "<<: [{kind: tcp},\n    {kind: sim}]", "line 3: link.kind: `tcp`"),
        (FLEET, "seed: 10", "novel: 1\nformat: 2", "^[^\n]*line 2: format: [^\n]*$"),
        (SWEEP, "[4.5, 6]", "[4,5, 6]", "line 4: .*may be one number or two"),
        (SWEEP, "[4.5, 6]", "{form: 3, to: 6}", "line 4: form: .*Did you mean from"),
        (SWEEP, "rate_mbps", "rate", "line 4: link.rate: .*Did you mean rate_mbps"),
        (SWEEP, "sim}", "sim, link.mut: }", "line 2: link.mut: .*Did you mean mtu"),
        (SWEEP, "sim}", "sim, link: {kind: udp}}", "line 2: link.kind is given twice"),
        (SWEEP, "plots: [delay_ms]", "plot:", "line 5: plot: .*Did you mean plots"),
        (PROFILE, "setup: cabled", "tx_gain:", "line 3: .*Did you mean tx_gain_db"),
        (PROFILE, "5900000000", "5,9e9", "line 2: .*decimal point"),
        (COSTS, "2}", "2}\n  ML_DSA_44: {sign: 1}", "line 3: ms.ml_dsa_44: given twice"),
        (COSTS, "2}", "2}\n  falcon512:", "line 3: ms.falcon512: .*Did you mean falcon-512"),
        (COSTS, "ml-dsa-44", "mldsa44", "line 2: ms.mldsa44: .*Did you mean ml-dsa-44"),
        (COSTS, "0.5", "0,5", "line 2: .*decimal point"),
    ],
    ids=short,
)
def test_a_message_names_the_cause(write, clean, old, new, message):
    assert old in clean
    with pytest.raises(InputError, match=message):
        READERS[clean](write(clean.replace(old, new)))


def test_another_encoding_is_refused_at_its_line(write):
    with pytest.raises(InputError, match="line 8: not UTF-8"):
        load(write(FLEET.replace("lead", NFC), encoding="cp1252"))


def test_every_unknown_key_is_reported_at_once(write):
    with pytest.raises(InputError) as caught:
        load(write(FLEET.replace("kind", "knid").replace("mtu", "mut").replace("10", "ten")))
    assert len(str(caught.value).splitlines()) == 3


def test_names_stay_as_typed(write):
    typed = ["1:30", "2024-05-01", "1_000", "Off", "مركبة", "\U0001f697", "a", "A", NFC, NFD]
    for text in (
        "vehicles:\n" + "".join(f"- name: {name}\n" for name in typed),
        json.dumps({"vehicles": [{"name": name} for name in typed]}),
    ):
        assert [member.name for member in load(write(text)).members] == typed
    assert [NFD in note for note in names.lookalikes(typed)] == [True]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [(NFD, NFC), ("ZOÉ", NFC), ("STRASSE", "Straße"), ("a", "a"), ("A", "A"), ("v1.2", "v1.2")],
)
def test_a_name_is_found_again(write, typed, meant):
    everyone = [NFC, "Straße", "a", "A", "v1", "v1.2"]
    listed = "".join(f"- {{name: {name}, role: local, transmit: true}}\n" for name in everyone)
    fleet = write(f"link: {{kind: sim}}\nvehicles:\n{listed}- {{role: rsu}}\n- {{name: liar}}")
    plan = load(
        fleet,
        [
            f"vehicles.{typed}.policy=vod",
            f"vehicles.liar.attack={{kind: spoof, target: {typed}}}",
            f"group_leader={{attacks: {{{typed}: all}}}}",
        ],
    )
    [chosen] = [member for member in plan.members if member.policy == "vod"]
    assert chosen.name == meant
    assert plan.members[-1].assault.target is chosen.path
    assert [m.name for m in plan.members if any(s.attacks for s in m.services)] == [meant]
    [point] = points(
        write(f"fleet: fleet.yaml\ngrid: {{vehicles.{typed}.policy: [vod]}}", "s.yaml")
    )
    assert [one["name"] for one in point["vehicles"] if "policy" in one] == [meant]


def test_a_name_that_fits_two_is_refused(write):
    with pytest.raises(InputError, match="has no `AB`"):
        load(write("vehicles: [{name: Ab}, {name: aB}]"), ["vehicles.AB.count=2"])


def test_a_setting_changes_one_copy_of_an_anchor(write):
    fleet = write("x-e: &e [{at_s: 1, signal: left}]\nvehicles: [{events: *e}, {events: *e}]")
    vehicles = load(fleet, ["vehicles[1].events[0].at_s=2"]).fleet.vehicles
    assert [vehicle.events[0].at_s for vehicle in vehicles] == [1, 2]
    with pytest.raises(InputError, match=r"^--set.*x-e: unknown key"):
        load(fleet, ["x-e.0.at_s=2"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["link.knid="], "^--set link.knid=: .*Did you mean kind"),
        (["vehicles.lead.name=Car #2"], "^--set .*# starts a comment"),
        (["duration_s=2,5"], "^--set .*decimal point"),
        (["link.kind=\u2018udp\u2019"], "^--set .*curly quotes"),
        (["vehicles.ego=", "vehicles.lead.trace=fleet.yaml"], r"line 9: vehicles\[0\].speed_mps"),
    ],
)
def test_a_mistake_in_a_setting(write, settings, message):
    with pytest.raises(InputError, match=message):
        load(write(FLEET), settings)


def test_a_sweep_labels_choices_as_we_spell_them(write):
    grid = "{security.scheme: [ML_DSA_44], vehicles.lead.cpu: [XEON], vehicles.ego.name: [XEON]}"
    [axes] = read_sweep(write(f"fleet: two-cars\ngrid: {grid}")).grids
    assert [axis[0][0].label for axis in axes] == ["ml-dsa-44", "xeon", "XEON"]


def test_a_misspelt_setting_of_a_sweep(write):
    with pytest.raises(InputError, match="Did you mean repetitions"):
        points(write(SWEEP), "repetitons=2")


@pytest.mark.parametrize(
    "typed", [f"../cpu/{NFC}.yaml", f"..\\cpu\\{NFD}.yaml", f"~/cpu/{NFD}.yaml"]
)
def test_paths_start_from_the_file(write, tmp_path, monkeypatch, typed):
    table = write(COSTS, f"cpu/{NFC}.yaml")
    fleet = write(FLEET.replace("cohda-mk5", typed), "fleets/a.yaml")
    sweep = write("fleet: ..\\..\\fleets\\a.yaml\ngrid: {seed: [1]}", "sweeps/new/b.yaml")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(bundled.DATA)
    assert load(fleet).fleet.security.cpu == table
    assert points(sweep)[0]["security"]["cpu"].endswith(f"{NFC}.yaml")


def test_a_path_in_a_setting_is_beside_the_fleet_or_else_here(write, tmp_path, monkeypatch):
    fleet, here = write(FLEET, "fleets/a.yaml"), write(COSTS, "obu.yaml")
    monkeypatch.chdir(tmp_path)
    assert load(fleet, ["security.cpu=obu.yaml"]).fleet.security.cpu == here
    beside = write(COSTS, "fleets/obu.yaml")
    assert load(fleet, ["security.cpu=obu.yaml"]).fleet.security.cpu == beside


@pytest.mark.parametrize("kind", ["values", "levels", "aliased levels"])
def test_limits_are_as_stated(kind):
    def text(extra):
        depth = parsing.MAX_DEPTH + extra
        if kind == "levels":
            return f"{'[' * depth}x{']' * depth}"
        if kind == "aliased levels":
            return f"[&a [[x]], {'[' * (depth - 3)}*a{']' * (depth - 3)}]"
        return f"[&a [{'x, ' * 999}], {'*a, ' * 198}{'x, ' * (999 + extra)}]"

    assert parsing.parse(text(0), str)
    with pytest.raises(InputError, match="200,000 values" if kind == "values" else "20 levels"):
        parsing.parse(text(1), str)


PIECES = [
    *"[]{},:-?&*!#|>'\"\n\t\\ ",
    "a",
    "1",
    ": ",
    "- ",
    "<<",
    "&a ",
    "*a",
    "\n  ",
    "\xa0",
    "---",
]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        document = Document.parse(text, "here")
    except InputError as error:
        assert str(error).startswith("here: ")
    else:
        assert document.place(("any", 0)) == "here"


def test_a_private_key_does_not_travel_with_a_sweep(write):
    key = write("secret", "keys/a.pem")
    document = Document(Path(write("vehicles: [{key: keys/a.pem}]")))
    assert Inputs().pack(document) == ({"vehicles": [{"key": key}]}, [])

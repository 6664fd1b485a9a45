"""`v2v check` on each kind of file."""

from pathlib import Path

import pytest

from v2v import bundled
from v2v.cli.check import check
from v2v.errors import InputError

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("vehicles: [{count: 2}]", "Transmitting: 2 with ecdsa-p256"),
        ("fleet: two-cars\ngrid: {link.mtu: [900, 1000]}\nrepetitions: 3", "Points: 2. Runs: 6."),
        (bundled.usrp_profiles()["b210"].read_text(), "no `frequency_hz`"),
        (bundled.cpu_tables()["imx6"].read_text(), "cost table, with prices for ecdsa-p256"),
        (bundled.papers()["avod"].read_text(), "paper, with the experiments test-sets"),
    ],
    ids=["fleet", "sweep", "profile", "costs", "paper"],
)
def test_check_takes_each_kind_of_file(write, capsys, text, said):
    check(write(text))
    assert said in capsys.readouterr().out
    with pytest.raises(InputError, match=r"line 1: fromat: .*Did you mean format\?[^\n]*$"):
        check(write(f"fromat: 1\n{text}"))


@pytest.mark.parametrize("name", ["notes.txt", "iq.sigmf-meta", "folder/notes.txt"])
@pytest.mark.parametrize(
    "fleet",
    [
        "vehicles: [{role: local}]\nlink: {kind: replay, file: %s}",
        "vehicles:\n- {attack: {kind: replay, file: %s}}\n- {role: local}",
    ],
    ids=["link", "attack"],
)
def test_check_refuses_to_replay_what_is_no_capture(write, fleet, name):
    write("No capture.", name)
    with pytest.raises(InputError, match=r"fleet.yaml, line 2: \S+file: "):
        check(write(fleet % name.partition("/")[0]))


def test_check_accepts_a_capture(capsys):
    capture = next((ROOT / "tests/runs/format-1").rglob("capture.pcapng"))
    check("two-cars", ["link.kind=replay", f"link.file={capture.parent}"])
    assert "is valid" in capsys.readouterr().out

"""Any message opens layer by layer, and each of its frames' bytes belongs to one layer."""

from random import Random

import pytest
from attackers import plan, simulate

from v2v.drivers.request import Request
from v2v.drivers.run import run as drive
from v2v.drivers.watch import Watch
from v2v.log.capture import Capture, read_capture

SCHEMES = {
    "none": "IEEE 1609.2",
    "ecdsa-p256": "IEEE 1609.2",
    "ml-dsa-44": "IEEE 1609.2",
    "hash-chain": "hash-chain",
    "2flip": "2flip",
    "tesla": "tesla",
}


def octets(frame):
    parts = sorted(part for layer in frame["layers"] for part in layer["octets"])
    return bytes.fromhex("".join(text for _, text in parts))


def fields(frame):
    return {layer["name"]: dict(layer["fields"]) for layer in frame["layers"]}


@pytest.mark.parametrize(
    ("stack", "network", "kind"), [("us", "WSMP", "BSM"), ("etsi", "GeoNetworking", "CAM")]
)
def test_every_scheme_on_either_stack(tmp_path, view, stack, network, kind):
    cars = [{"name": name, "scheme": name, "speed_mps": 12, "heading_deg": 30} for name in SCHEMES]
    unit = {"name": "unit", "role": "rsu", "scheme": "hash-chain", "messages": ["spat"]}
    made = simulate(tmp_path / "run", {"role": "local"}, *cars, unit, stack=stack, duration_s=0.5)
    captured = [frame for _, frame in read_capture(made.path / "capture.pcapng")]
    run = view(made.path)
    run.state()
    for sender, number in {row["sender"]: n for n, row in enumerate(made.received)}.items():
        frames = run.message(number)["frames"]
        assert len(frames) == (2 if sender == "ml-dsa-44" else 1)
        for frame in frames:
            assert octets(frame) == captured[frame["number"] - 1]
            layers = fields(frame)
            if sender == "unit":
                assert len(layers["hash-chain"]["signature"]) == 128
                continue
            assert list(layers)[:2] == ["IEEE 802.11", network]
            assert SCHEMES[sender] in layers or (sender, stack) == ("none", "etsi")
            assert (layers[kind]["Speed"], layers[kind]["Heading"]) == ("12.00 m/s", "30.0°")
            signed = "valid" if SCHEMES[sender] == "IEEE 1609.2" else "unchecked"
            verdict = layers["Checked again from the capture"]["verdict"]
            assert verdict == ("unsigned" if sender == "none" else signed)


def test_a_spoofers_signature_is_right_and_untrusted(street, view):
    run = view(street.path)
    run.state()
    number = next(n for n, row in enumerate(street.received) if row["outcome"] == "untrusted")
    opened = run.message(number)
    check = fields(opened["frames"][0])["Checked again from the capture"]
    assert (opened["facts"]["attack"], check["verdict"], check["trusted"]) == (
        "spoof",
        "valid",
        "no",
    )


def test_hostile_frames_open_too(street, tmp_path, view):
    random, sound = Random(2), list(read_capture(street.path / "capture.pcapng"))[:60]
    with (tmp_path / "hostile.pcapng").open("wb") as file:
        capture = Capture(file.write, 6)
        for unix_ns, frame in sound:
            at = random.randrange(1, min(200, len(frame)))
            tail = random.choice([b"", b"<script>\x1b[2J", random.randbytes(1) + frame[at + 1 :]])
            capture.write(unix_ns, frame[:at] + tail)
    link = {"kind": "replay", "file": str(tmp_path / "hostile.pcapng")}
    drive(plan({"role": "local"}, {}, link=link), Request(out=tmp_path / "run"), Watch())
    run = view(tmp_path / "run")
    run.state()
    frames = [
        frame for row in range(run._logs.received.rows) for frame in run.message(row)["frames"]
    ]
    assert not run.describe()["knows_senders"]
    assert len(frames) > 30 and all(len(octets(frame)) == frame["size"] for frame in frames)
    assert any(
        "error.reason" in fields(frame)["Checked again from the capture"] for frame in frames
    )

"""Our readers on what real US units sent."""

import contextlib
import json
from hashlib import sha256

import dpkt
import pytest
from hypothesis import given
from hypothesis import strategies as st

from v2v._native import wire
from v2v.crypto.ecdsa import P256
from v2v.wire.ieee1609dot2 import from_time64, hashed_id8, signing_input

ETHERNET_BYTES = 14


def spdus(path):
    """Each message of a file, from its IEEE 1609.2 layer on."""
    if path.suffix == ".hex":
        yield from map(bytes.fromhex, path.read_text().split())
    elif path.suffix == ".coer":
        rest = path.read_bytes()
        while rest:
            yield rest[: (length := wire.spdu_length(rest))]
            rest = rest[length:]
    else:
        with path.open("rb") as file:
            for _, packet in dpkt.pcap.Reader(file):
                if "radiotap" in path.name:
                    yield wire.read_frame(packet[int.from_bytes(packet[2:4], "little") :])[2]
                else:
                    yield wire.read_wsm(packet[ETHERNET_BYTES:])[1]


def paired(shared, name):
    path = shared / "wire" / name
    expected = json.loads(path.with_suffix(".json").read_text())["frames"]
    return zip(spdus(path), expected, strict=True)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("us-2017-bsm.pcap", 43),
        ("us-2017-bsm-stream.coer", 43),
        ("us-2023-bsm.pcap", 400),
        ("us-2018-unsigned-bsm.hex", 16),
        ("j2735-i80-drive.hex", 300),
        ("j2735-samples.hex", 2),
    ],
)
def test_bsm_values(shared, name, count):
    messages = [(data, frame) for data, frame in paired(shared, name) if "bsm" in frame]
    assert len(messages) == count
    for data, frame in messages:
        payload = data if name.startswith("j2735") else wire.read_spdu(data)
        payload = getattr(payload, "payload", payload)
        bsm = wire.Bsm.from_bytes(payload)
        core = bsm.core | {"id": f"{bsm.id:08x}"}
        assert {key: core[key] for key in frame["bsm"]} == frame["bsm"]
        assert (bsm.part2_ids, len(bsm.path)) == (frame["part2_ids"], frame.get("path_points", 0))
        if frame.get("reencodes_exactly"):
            assert bytes(bsm) == payload
        if bsm.path and "value" in frame:
            safety = frame["value"]["partII"][0]["partII-Value"]
            keys = ("latOffset", "lonOffset", "elevationOffset", "timeOffset")
            assert bsm.path == [tuple(map(p.get, keys)) for p in safety["pathHistory"]["crumbData"]]


@pytest.mark.parametrize(
    "name",
    ["us-2017-bsm.pcap", "us-2023-bsm.pcap", "us-2023-map-tim.pcap", "us-2023-radiotap-spat.pcap"],
)
def test_security_headers(shared, name):
    for data, frame in paired(shared, name):
        signed = wire.read_spdu(data)
        signer = signed.signer or hashed_id8(signed.certificates[0])
        found = signed.psid, signed.generation_us, signed.expiry_us, signer.hex()
        keys = "psid", "generation_time", "expiry_time", "signer_id"
        assert found == tuple(map(frame.get, keys))


def test_our_signing_input_and_clock_are_those_of_a_real_unit(shared):
    (known,) = json.loads((shared / "wire/us-2023-bsm.json").read_text())["certificates"].values()
    verify = P256.verifier(bytes.fromhex(known["recovered_key"]))
    messages = [(wire.read_spdu(data), frame) for data, frame in paired(shared, "us-2023-bsm.pcap")]
    certificate = next(signed.certificates[0] for signed, _ in messages if signed.certificates)
    for signed, frame in messages:
        assert verify(
            signing_input(signed.to_be_signed, sha256(certificate).digest()), signed.signature
        )
        assert abs(from_time64(signed.generation_us) / 1000 - frame["capture_unix_us"]) < 200_000


def test_a_real_root_verifies_itself(shared):
    root = wire.read_certificate((shared / "wire/us-root.oer").read_bytes())
    assert hashed_id8(root.canonical).hex() == "7ac9efd3cc396921" and root.issuer is None
    message = signing_input(root.to_be_signed, sha256().digest())
    assert P256.verifier(root.key[1])(message, root.signature[1])


def test_wsmp_extensions_and_trailing_octets(shared):
    signed, bare = (wire.read_wsm(packet) for packet in spdus(shared / "wire/us-wsm-variants.hex"))
    assert signed[0] == wire.read_spdu(signed[1]).psid == bare[0] == 0x82
    with pytest.raises(wire.WireError, match="not a BSM"):
        wire.Bsm.from_bytes(bare[1])


@pytest.fixture(scope="module")
def samples(shared):
    names = ("us-2017-bsm-stream.coer", "us-2023-map-tim.pcap", "j2735-i80-drive.hex")
    found = [data for name in names for data in list(spdus(shared / "wire" / name))[:6]]
    return [*found, (shared / "wire/us-root.oer").read_bytes()]


@given(data=st.data())
def test_readers_refuse_every_prefix_and_never_panic(samples, data):
    sample = bytearray(data.draw(st.sampled_from(samples)))
    cut = bytes(sample[: data.draw(st.integers(0, len(sample) - 1))])
    for _ in range(3):
        sample[data.draw(st.integers(0, len(sample) - 1))] = data.draw(st.integers(0, 255))
    for read in (wire.read_spdu, wire.read_certificate, wire.Bsm.from_bytes):
        with pytest.raises(wire.WireError):
            read(cut)
        with contextlib.suppress(wire.WireError):
            read(bytes(sample))

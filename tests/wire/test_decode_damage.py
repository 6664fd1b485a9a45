"""Bad input: flipped bits, truncated files, and whatever else a file may hold."""

import gzip
import struct

import pytest
from captures import (
    bsm,
    decode,
    decode_damaged,
    ethernet,
    hex_lines,
    interface,
    packet,
    pcap,
    section,
    wsm,
)
from foreign_pki import chain
from hypothesis import given, settings
from hypothesis import strategies as st

from v2v._native.decode import LAYERS
from v2v.schemes.signed import ML_DSA_44
from v2v.wire import pieces

CAR, AUTHORITY, ROOT = chain(0, 0, 0)
MESSAGES = [CAR.sign(bsm(count), [CAR]) for count in range(3)]
PACKETS = [ethernet(wsm(message)) for message in MESSAGES]
# Each container's start, and its records.
FILES = {
    "pcap": (pcap([], 1), [pcap([one], 1)[24:] for one in PACKETS]),
    "pcapng": (section() + interface(1), [packet(one) for one in PACKETS]),
    "coer": (b"", MESSAGES),
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("damage") / "x"


def flips(message):
    number = int.from_bytes(message)
    bits = 8 * len(message)
    return [(number ^ 1 << bits - 1 - bit).to_bytes(len(message)) for bit in range(bits)]


def survivors(path, message, helpers=(), trust=()):
    """The octets in which some flipped bit leaves a message valid."""
    path.write_bytes(hex_lines([*helpers, message, *flips(message)]))
    original, *rows = decode(path, trust)[len(helpers) :]
    assert original["verdict"] == "valid" and len(rows) == 8 * len(message)
    return {bit // 8 for bit, row in enumerate(rows) if row["verdict"] == "valid"}


@pytest.mark.parametrize("tag", [0, 3])
def test_no_flipped_bit_is_valid(path, tag):
    car = chain(tag, 0, 0)[0]
    message, scalars = car.sign(bsm(), [car]), 96 if tag else 64
    # Nobody signs the form in which r is sent: of the message, or of its certificate.
    own_r, issuers_r = len(message) - scalars - 1, message.index(car.certificate[-65:])
    assert survivors(path, message) == {own_r, issuers_r}
    short = car.sign(bsm())
    assert survivors(path, short, [message]) == {len(short) - scalars - 1}


@pytest.mark.parametrize(("line", "forms"), [(1, [0]), (2, [0, 66]), (3, [0, 66]), (6, [0, 66])])
def test_no_flipped_bit_of_a_real_etsi_message_is_valid(shared, path, line, forms):
    lines = (shared / "wire/eu-signed-gn.hex").read_text().split()
    first, message = (bytes.fromhex(lines[index])[4:] for index in (0, line))
    assert survivors(path, message, [first]) == {len(message) - 65 - back for back in forms}


def test_no_flipped_bit_under_an_implicit_certificate_is_valid(shared, path):
    stream = (shared / "wire/us-2017-bsm-stream.coer").read_bytes()
    message = b"\x03\x81\x00\x40" + stream.split(b"\x03\x81\x00\x40")[2]
    assert survivors(path, message, trust=[shared / "wire/us-test-pca.oer"]) == {len(message) - 65}


def test_no_flipped_bit_of_an_old_etsi_message_is_valid(shared, path):
    message = bytes.fromhex((shared / "wire/eu-v2-signed-cam.hex").read_text())
    assert survivors(path, message) == {len(message) - 65}


def test_fragments_share_their_messages_verdict(path):
    algorithm = ML_DSA_44.algorithm
    secret, public = algorithm.generate()
    key = bytes([0x80, 0x80 | algorithm.tag, 0x82]) + len(public).to_bytes(2) + public
    start = CAR.certificate[: -66 - 35]
    certificate = start + key + CAR.certificate[-66:]
    digest, covers = CAR.hash(certificate), CAR.sign(bsm())[3 : -66 - 9]
    signature = algorithm.signer(secret)(CAR.hash(covers) + digest)
    parts = pieces.split_signature(covers, digest[-8:], algorithm.tag, signature, 1, 1000)
    keys = pieces.split_certificate(certificate, algorithm.tag, 1000)
    false = flips(parts[1])[-1]

    def verdicts(*messages):
        path.write_bytes(hex_lines(messages))
        return [row["verdict"] for row in decode(path) if row["message"] == "BSM"]

    assert verdicts(*parts[::-1], *keys[::-1]) == ["valid"] * 3
    assert verdicts(*parts, keys[0]) == ["no-key"] * 3
    assert verdicts(*parts[1:], *keys) == ["incomplete"] * 2
    assert verdicts(parts[0], false, parts[2], *keys) == ["invalid"] * 3
    assert verdicts(false, *parts, flips(keys[0])[-1], *keys) == ["invalid", *["valid"] * 3]


@pytest.mark.parametrize("name", FILES)
def test_a_truncated_file_gives_the_frames_before_the_damage(path, name):
    start, records = FILES[name]
    whole = start + records[0] + records[1]
    for kept in range(len(records[2])):
        path.write_bytes(whole + records[2][:kept])
        rows, complaint = decode_damaged(path)
        assert [row["verdict"] for row in rows] == ["valid"] * 2
        assert f"byte {len(whole)}, after frame 2" in complaint if kept else complaint is None


def test_a_truncated_gzip_file_does_too(path):
    path.write_bytes(gzip.compress(pcap(PACKETS, 1), compresslevel=0)[:-30])
    rows, complaint = decode_damaged(path)
    assert len(rows) == 2 and "after frame 2" in complaint


def test_absurd_lengths_in_a_container_stop_the_reading(path):
    for content in (
        pcap(PACKETS, 1) + struct.pack("<4I", 0, 0, 2**32 - 1, 0),
        FILES["pcapng"][0] + b"".join(FILES["pcapng"][1]) + struct.pack("<3I", 6, 2**32 - 4, 0),
    ):
        path.write_bytes(content)
        rows, complaint = decode_damaged(path)
        assert len(rows) == 3 and "impossible length" in complaint


@pytest.mark.parametrize(
    ("data", "layer", "offset"),
    [
        (b"\x03\x00\x20\x7f\x00", "WSMP", 18),
        (wsm(b"\x03\x80\x88" + b"\xff" * 8), "IEEE 1609.2", 29),
        (wsm(b"\x03\x81\x00\x40" * 2000), "IEEE 1609.2", 25),
        (wsm(CAR.sign(bsm())[:-75] + b"\x81\x08" + b"\xff" * 8), "IEEE 1609.2", None),
        (wsm(bsm()[:20]), "J2735", None),
    ],
    ids=["short", "absurd length", "deep nesting", "absurd count", "short message"],
)
def test_a_bad_frame_is_placed_and_reading_goes_on(path, data, layer, offset):
    path.write_bytes(pcap([ethernet(data), PACKETS[0]], 1))
    bad, good = decode(path)
    assert (bad["verdict"], good["verdict"]) == ("malformed", "valid")
    assert layer in bad["error"]["layer"] and offset in (None, bad["error"]["offset"])


def test_a_certificate_cannot_pass_for_one_of_the_other_format(path):
    covers = CAR.certificate[12 : -66 - 35] + b"\x81\x82" + bytes(32)
    lines = [
        CAR.sign(bsm())[:-75] + b"\x81\x01\x01" + bytes([first, 3, 1, 0x80]) for first in (0, 2)
    ]
    path.write_bytes(hex_lines(line + bytes(8) + covers + MESSAGES[0][-66:] for line in lines))
    assert [row["verdict"] for row in decode(path)] == ["no-key", "malformed"]


def test_a_signature_over_nonsense_is_still_valid(path):
    path.write_bytes(hex_lines([CAR.sign(bsm()[:20], [CAR])]))
    (row,) = decode(path)
    assert row["verdict"] == "valid" and "error" in row


@pytest.mark.parametrize("place", range(3))
def test_coer_goes_on_after_a_damaged_message(path, place):
    messages = list(MESSAGES)
    messages[place] = b"\x07" + messages[place][1:]
    path.write_bytes(b"".join(messages))
    expected = ["malformed" if index == place else "valid" for index in range(3)]
    assert [row["verdict"] for row in decode(path)] == expected


def test_hex_goes_on_after_a_bad_line(path):
    good = MESSAGES[0].hex()
    path.write_text(f"{good}\n\n{good[:20]}zz\n{good[:21]}\n{good[:40]}\n{good}\n")
    rows = decode(path)
    assert [(row["line"], row.get("error", {}).get("layer")) for row in rows] == [
        (1, None),
        (3, "hex"),
        (4, "hex"),
        (5, "IEEE 1609.2"),
        (6, None),
    ]


EDITS = st.lists(st.tuples(st.integers(0, 1000), st.integers(0, 3), st.binary(max_size=3)))


def edited(data, edits):
    for at, removed, added in edits:
        at %= len(data) + 1
        data = data[:at] + added + data[at + removed :]
    return data


@given(st.sampled_from(sorted(FILES)), EDITS)
@settings(max_examples=300)
def test_an_edited_file_never_authenticates_an_edited_message(path, name, edits):
    start, records = FILES[name]
    content = edited(start + b"".join(records), edits)
    path.write_bytes(content)
    rows, _ = decode_damaged(path, [AUTHORITY.certificate.hex()])
    assert [row["frame"] for row in rows] == list(range(1, len(rows) + 1))
    for row in rows:
        assert row["verdict"] != "valid" or bsm(row["bsm"]["msgCnt"]) in content


@given(st.lists(st.binary(min_size=4, max_size=80), min_size=1), st.sampled_from([None, *LAYERS]))
def test_any_lines_give_one_row_each(path, lines, layer):
    path.write_bytes(hex_lines(lines))
    rows = decode(path, layer=layer)
    for row, line in zip(rows, lines, strict=True):
        assert (row["verdict"] == "malformed") == ("error" in row)
        assert row.get("error", {}).get("offset", 0) <= len(line)

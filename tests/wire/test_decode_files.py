"""Containers, link layers and network layers."""

import gzip
import shutil
import struct
import subprocess
import zlib

import pytest
from captures import (
    SOURCE,
    block,
    bsm,
    decode,
    ethernet,
    hex_lines,
    interface,
    packet,
    pcap,
    section,
    wsm,
)

from v2v.log.capture import read_capture

ALL = b"\xff" * 6
SNAP = bytes.fromhex("aaaa03000000")
WSM = wsm(b"\x03\x80" + bytes([len(bsm())]) + bsm())
QOS = b"\x88\x00\x00\x00" + ALL + SOURCE + ALL + b"\x00\x00\x25\x00"
WIFI = QOS + b"\x88\xdc" + WSM
FCS = zlib.crc32(WIFI).to_bytes(4, "little")
RADIOTAP = struct.pack("<HHI", 0, 8, 0)
SAEM = b"\x02\x0c" + (77).to_bytes(4) + bytes(5)


def radiotap(flags):
    """With a second bitmap and a timer, so that the flags are found only by alignment."""
    return struct.pack("<HHII4xQB", 0, 25, 0x8000_0003, 0, 0, flags)


def geonetworking(header_type=0x50, extended=28, version=1):
    body = (2013).to_bytes(2) + bytes(2) + SAEM
    common = bytes([0x20, header_type, 0, 0]) + len(body).to_bytes(2) + b"\x01\x00"
    return bytes([version << 4 | 1, 0, 5, 1]) + common + bytes(extended) + body


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "x").write_bytes(content)
        return decode(tmp_path / "x", **options)

    return read


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("tick_ns", [1, 1000])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_pcap(read, order, tick_ns, pack):
    (row,) = read(pack(pcap([ethernet(WSM)], 1, 1_700_000_000_123_456_789, order, tick_ns)))
    assert (row["capture_unix_us"], row["message"]) == (1_700_000_000_123_456, "BSM")


def test_pcapng_sections_and_interfaces(read, tmp_path):
    nanoseconds = struct.pack("<HHB3x", 9, 1, 9)
    binary_and_offset = struct.pack(">HHB3xHHq", 9, 1, 0x80 | 10, 14, 8, 100)
    content = b"".join(
        [
            *(section(), interface(1), interface(105, nanoseconds), interface(228)),
            *(packet(WIFI + FCS, 1, 5_000_000_001), block(5, bytes(12))),
            *(packet(ethernet(WSM), 0, 7), packet(b"\x45" + bytes(19), 2, 8)),
            *(section(">"), interface(127, binary_and_offset, ">")),
            packet(RADIOTAP + WIFI, 0, 512, ">"),
            block(3, struct.pack(">I", 8 + len(WIFI)) + RADIOTAP + WIFI, ">"),
        ]
    )
    rows = read(content)
    assert [row.get("capture_unix_us") for row in rows] == [5_000_000, 7, 8, 100_500_000, None]
    assert [row.get("message") for row in rows] == ["BSM", "BSM", None, "BSM", "BSM"]
    assert (rows[2]["verdict"], rows[2]["link_type"]) == ("not-v2x", 228)
    replayed = list(read_capture(tmp_path / "x"))
    assert replayed[0] == (5_000_000_001, WIFI) and replayed[2] == (100_500_000_000, WIFI)


@pytest.mark.parametrize(
    ("link_type", "frame", "expected"),
    [
        (1, ethernet(WSM, bytes.fromhex("88a8 0001 8100 0002 88dc")), {"ethertype": 0x88DC}),
        (1, ethernet(SNAP + b"\x88\xdc" + WSM, b"\x00\x40"), {"llc": "snap"}),
        (113, b"\0\0\0\1\0\6" + SOURCE + b"\0\0\x88\xdc" + WSM, {}),
        (276, b"\x88\xdc" + bytes(9) + b"\6" + SOURCE + bytes(2) + WSM, {}),
        (105, WIFI, {"llc": "epd", "qos_tid": 5, "fcs": None, "trailing_octets": None}),
        (105, WIFI + FCS, {"fcs": "good", "trailing_octets": 4}),
        (105, b"\x08" + QOS[1:24] + SNAP + b"\x88\xdc" + WSM, {"llc": "snap", "qos_tid": None}),
        (105, b"\x88\x80" + QOS[2:] + bytes(4) + b"\x88\xdc" + WSM, {}),
        (127, radiotap(0x10) + WIFI + bytes(4), {"fcs": "bad"}),
        (127, radiotap(0x20) + QOS + bytes(2) + b"\x88\xdc" + WSM, {}),
    ],
)
def test_link_layers(read, link_type, frame, expected):
    (row,) = read(pcap([frame], link_type))
    assert (row["source"], row["message"]) == ("02:00:00:00:00:01", "BSM")
    assert {key: row.get(key) for key in expected} == expected


def test_other_traffic_is_not_v2x(read):
    beacon, acknowledgement = b"\x80" + QOS[1:] + bytes(12), b"\xd4\0\0\0" + SOURCE
    frames = [beacon, acknowledgement, b"\x88\x40" + WIFI[2:], QOS + SNAP + b"\x08\x00" + bytes(20)]
    assert [row["verdict"] for row in read(pcap(frames, 105))] == ["not-v2x"] * 4


@pytest.mark.parametrize(("element", "control"), [(0x80, b""), (0x81, b"\x80\x01")])
def test_wsmp_version_2(read, element, control):
    data = control + bsm()
    header = bytes.fromhex("02 c00001 0f01ac 040114") + bytes([element]) + len(data).to_bytes(2)
    (row,) = read(hex_lines([header + data]))
    assert (row["wsmp_version"], row["wsmp_psid"], row["message"]) == (2, 0x4081, "BSM")
    assert row["wsmp_extensions"] == {"15": "ac", "4": "14"}


@pytest.mark.parametrize("version", [0, 1])
@pytest.mark.parametrize(
    ("header_type", "octets"), [(0x20, 48), (0x31, 44), (0x42, 44), (0x50, 28), (0x51, 28)]
)
def test_geonetworking_header_types(read, version, header_type, octets):
    (row,) = read(hex_lines([geonetworking(header_type, octets, version)]))
    assert (row["gn_version"], row["gn_header_type"]) == (version, header_type)
    assert (row["btp_port"], row["station_id"], row["verdict"]) == (2013, 77, "unsigned")


def test_tshark_agrees_on_headers_that_no_real_capture_shows(read, tmp_path, need):
    need(shutil.which("tshark"), "tshark")
    kinds = [(0x20, 48), (0x30, 44), (0x41, 44), (0x50, 28), (0x51, 28)]
    frames = [ethernet(geonetworking(*kind), b"\x89\x47") for kind in kinds]
    frames.append(ethernet(bytes.fromhex("02 20 0f01ac 80 0002 0000")))
    rows = read(pcap(frames, 1))
    fields = ["-ebtpb.dstport", "-ewsmp.version", "-ewsmp.channel"]
    theirs = subprocess.check_output(["tshark", "-r", tmp_path / "x", "-Tfields", *fields])
    ours = [row["btp_port"] for row in rows[:-1]]
    ours += [rows[-1]["wsmp_version"], int(rows[-1]["wsmp_extensions"]["15"], 16)]
    assert list(map(int, theirs.split())) == ours


def test_each_hex_line_may_start_at_its_own_layer(read):
    inner = geonetworking()[4:]
    lines = [
        ("radiotap", RADIOTAP + WIFI),
        ("802.11", WIFI + FCS),
        ("ethernet", ethernet(WSM)),
        ("llc", SNAP + b"\x89\x47" + geonetworking()),
        ("llc", b"\x88\xdc" + WSM),
        ("wsmp", WSM),
        ("its", SAEM),
        ("geonetworking", geonetworking()),
        ("1609.2", WSM[4:]),
        ("1609.2", b"\x03\x80" + bytes([len(inner)]) + inner),
        ("ts103097", b"\x02\x00\x00" + bytes([len(inner)]) + inner + b"\x00"),
        ("j2735", bsm()),
    ]
    for ordered in (lines, lines[::-1]):
        rows = read(hex_lines(frame for _, frame in ordered))
        assert [row["starts_at"] for row in rows] == [layer for layer, _ in ordered]
        assert all(row["verdict"] == "unsigned" and "message_id" in row for row in rows)


def test_a_message_that_holds_an_ethertype_by_chance_is_not_ethernet(read):
    (row,) = read(hex_lines([bsm()[:12] + b"\x88\xdc" + bsm()[14:]]))
    assert (row["starts_at"], row["verdict"]) == ("j2735", "unsigned")


def test_a_station_id_that_reads_as_a_wsmp_header_is_not_one(read):
    (row,) = read(hex_lines([SAEM[:2] + b"\x80\x00\x06" + SAEM[5:]]))
    assert (row["starts_at"], row["station_id"]) == ("its", 0x8000_064D)


def test_a_layer_can_be_forced(read):
    (row,) = read(hex_lines([WSM]), layer="geonetworking")
    assert row["error"]["layer"] == "GeoNetworking"


@pytest.mark.parametrize(
    "content",
    [
        WSM.hex().upper().encode(),
        f"# saved today\r\n\r\n{WSM.hex(' ')}  // the first\r\n".encode("utf-8-sig"),
        f"{WSM.hex(':')}\r\n".encode("utf-16"),
        f"\ufeff\t0x{WSM.hex()}\r".encode("utf-16-be"),
        ", ".join(f"0x{octet:02X}" for octet in WSM).encode(),
        f'# caf\xe9\n"{WSM.hex()}",\n'.encode("latin-1"),
    ],
)
def test_hex_as_people_save_it(read, content):
    (row,) = read(content)
    assert (row["frame"], row["bsm"]["lat"]) == (1, 430_000_000)

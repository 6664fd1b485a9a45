"""Making captures, and decoding them without starting a process."""

import json
import struct

from v2v._native.wire import Bsm
from v2v.decode.anchors import read_anchors
from v2v.decode.decoder import Decoder
from v2v.decode.source import Source
from v2v.errors import InputError

SOURCE = bytes.fromhex("020000000001")


def decode_damaged(path, trust=(), layer=None, certificates=False):
    """The rows, and the complaint that followed them, if any."""
    anchors, text, complaint = [one for given in trust for one in read_anchors(given)], [], None
    try:
        with Source(path, "") as source:
            decoder = Decoder(source, anchors, layer)
            for batch in decoder.certificates(True) if certificates else decoder.frames(True):
                text.append(batch)
    except InputError as error:
        complaint = str(error)
    return [json.loads(line) for line in "".join(text).splitlines()], complaint


def decode(*args, **options):
    rows, complaint = decode_damaged(*args, **options)
    assert complaint is None
    return rows


def hex_lines(frames):
    return "".join(f"{frame.hex()}\n" for frame in frames).encode()


def pcap(packets, link_type, unix_ns=0, order="<", tick_ns=1000):
    magic = 0xA1B2C3D4 if tick_ns == 1000 else 0xA1B23C4D
    seconds, ns = divmod(unix_ns, 10**9)
    return struct.pack(f"{order}IHH8xII", magic, 2, 4, 65535, link_type) + b"".join(
        struct.pack(f"{order}4I", seconds, ns // tick_ns, len(one), len(one)) + one
        for one in packets
    )


def block(kind, body, order="<"):
    body += bytes(-len(body) % 4)
    length = struct.pack(f"{order}I", len(body) + 12)
    return struct.pack(f"{order}I", kind) + length + body + length


def section(order="<"):
    return block(0x0A0D0D0A, struct.pack(f"{order}IHHq", 0x1A2B3C4D, 1, 0, -1), order)


def interface(link_type, options=b"", order="<"):
    return block(1, struct.pack(f"{order}HxxI", link_type, 0) + options, order)


def packet(data, number=0, ticks=0, order="<"):
    header = struct.pack(f"{order}5I", number, *divmod(ticks, 1 << 32), len(data), len(data))
    return block(6, header + data, order)


def bsm(count=0):
    """A vehicle at 43 N, 77 W."""
    still = dict.fromkeys(("speed_mps", "heading_deg", "accel_mps2", "yaw_rate_dps"), 0.0)
    plain = {"braking": False, "events": 0, "lights": 0, "path": [], "radius_m": None}
    place = {"lat_deg": 43.0, "lon_deg": -77.0, "elevation_m": 0.0}
    size = {"width_m": 2.0, "length_m": 4.0}
    return bytes(Bsm(count=count, id=7, sec_mark_ms=0, **still, **plain, **place, **size))


def wsm(data):
    length = bytes([len(data)]) if len(data) < 128 else (0x8000 + len(data)).to_bytes(2)
    return b"\x03\x00\x20" + length + data


def ethernet(payload, ethertype=b"\x88\xdc"):
    return b"\xff" * 6 + SOURCE + ethertype + payload

"""Making captures, and decoding them without starting a process."""

import json
import struct

from v2v.decode.anchors import read_anchors
from v2v.decode.decoder import Decoder
from v2v.decode.source import Source
from v2v.errors import InputError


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

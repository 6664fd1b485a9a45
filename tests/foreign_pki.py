"""Certificates and signed messages of another stack. Nothing here uses v2v's own writers."""

from dataclasses import dataclass

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

CURVES = {0: ec.SECP256R1(), 1: ec.BrainpoolP256R1(), 2: ec.BrainpoolP384R1(), 3: ec.SECP384R1()}
NOW_S = 700_000_000  # Time32
NOW_UNIX_NS = (NOW_S + 1_072_915_200 - 5) * 10**9
ANY_PSID = b"\x81"


def sized(octets):
    size = len(octets)
    return (bytes([size]) if size < 128 else b"\x82" + size.to_bytes(2)) + octets


def psid_list(*psids):
    return bytes([1, len(psids)]) + b"".join(b"\x00\x02" + psid.to_bytes(2) for psid in psids)


def circle(lat_deg, lon_deg, radius_m):
    lat, lon = (round(value * 1e7).to_bytes(4, signed=True) for value in (lat_deg, lon_deg))
    return b"\x80" + lat + lon + radius_m.to_bytes(2)


@dataclass
class Holder:
    tag: int
    key: ec.EllipticCurvePrivateKey
    certificate: bytes = b""

    @property
    def wide(self):
        return self.tag >= 2

    def hash(self, octets):
        digest = hashes.Hash(hashes.SHA384() if self.wide else hashes.SHA256())
        digest.update(octets)
        return digest.finalize()

    @property
    def id(self):
        return self.hash(self.certificate)[-8:]

    def choice(self, octets):
        return bytes([0x80 | self.tag]) + (sized(octets) if self.wide else octets)

    def signature(self, covers):
        how = ec.ECDSA(hashes.SHA384() if self.wide else hashes.SHA256())
        der = self.key.sign(self.hash(covers) + self.hash(self.certificate), how)
        r, s = (n.to_bytes(48 if self.wide else 32) for n in utils.decode_dss_signature(der))
        return self.choice(b"\x80" + r + s)

    def sign(self, payload, attach=(), psid=0x20, at_s=NOW_S, expiry_s=None, requested=None):
        """`attach` is a chain that starts with this holder, or empty for a digest."""
        present = 0x40 | 0x20 * bool(expiry_s) | 0x80 * bool(requested)
        header = bytes([present, 2]) + psid.to_bytes(2) + (at_s * 10**6).to_bytes(8)
        header += (expiry_s * 10**6).to_bytes(8) if expiry_s else b""
        header += b"\x02\x06\x40" + sized(requested.certificate) if requested else b""
        covers = b"\x40\x03\x80" + sized(payload) + header
        chain = bytes([0x81, 1, len(attach)]) + b"".join(one.certificate for one in attach)
        named = chain if attach else b"\x80" + self.id
        return bytes([3, 0x81, self.wide]) + covers + named + self.signature(covers)


def certify(issuer, tag=0, psids=(0x20,), grants=None, below=1, hours=(-1, 1), region=b"", x=None):
    """With `grants`, a CA with exactly `below` certificates under it. `x` falsifies the key."""
    holder = Holder(tag, ec.generate_private_key(CURVES[tag]))
    point = holder.key.public_key().public_bytes(
        serialization.Encoding.X962, serialization.PublicFormat.CompressedPoint
    )
    present = (0x08 if grants else 0x10) | 0x40 * bool(region)
    validity = (NOW_S + hours[0] * 3600).to_bytes(4) + b"\x84" + (hours[1] - hours[0]).to_bytes(2)
    rights = b"\x01\x01\x80" + grants + bytes([1, below]) if grants else psid_list(*psids)
    key = b"\x80" + holder.choice(bytes([0x80 | point[0]]) + (x or point[1:]))
    covers = bytes([present, 0x83]) + bytes(5) + validity + region + rights + key
    if issuer:
        named = b"\x82\x08" + issuer.id if issuer.wide else b"\x80" + issuer.id
    else:
        named = bytes([0x81, holder.wide])
    holder.certificate = b"\x80\x03\x00" + named + covers + (issuer or holder).signature(covers)
    return holder


def chain(*tags):
    """A vehicle, its CA and their root."""
    root = certify(None, tags[2], grants=ANY_PSID, below=2, hours=(-9, 9))
    authority = certify(root, tags[1], grants=ANY_PSID, hours=(-5, 5))
    return certify(authority, tags[0]), authority, root

"""A vehicle's own signing key, from a PEM file."""

from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from v2v.crypto.ecdsa import P256
from v2v.errors import InputError

SCHEMES = ("ecdsa-p256", "hybrid-falcon-512")
"""Those whose vehicles sign with P-256."""
_MAX_BYTES = 65_536
_ADVICE = "Make one with `openssl ecparam -name prime256v1 -genkey`."


def read_secret_key(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            pem = file.read(_MAX_BYTES)
        if b"\0" in pem:
            pem = pem.decode("utf-16").encode()
        key = load_pem_private_key(pem.removeprefix(b"\xef\xbb\xbf"), None)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except TypeError:
        raise InputError(f"{path}: has a passphrase. Remove it with `openssl ec`.") from None
    except (ValueError, UnsupportedAlgorithm):
        raise InputError(f"{path}: not a private key in PEM form. {_ADVICE}") from None
    if not (isinstance(key, ec.EllipticCurvePrivateKey) and key.curve.name == P256.curve.name):
        raise InputError(f"{path}: not a key on the curve P-256. {_ADVICE}")
    return key.private_numbers().private_value.to_bytes(P256.scalar_bytes)

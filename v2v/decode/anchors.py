"""The certificates that `--trust` names."""

import codecs
from pathlib import Path

from v2v._native.decode import Certificate, hex_octets
from v2v._native.wire import WireError
from v2v.errors import InputError

_ADVICE = "Give --trust a certificate (.oer or hex), a folder of them, or a key store."
_SUFFIXES = {".oer", ".coer", ".cert", ".crt", ".hex"}
_MAX_BYTES = 4_000_000


def read_anchors(given: str | Path) -> list[Certificate]:
    path = Path(given)
    try:
        if isinstance(given, str) and len(given) > 64 and not _exists(path):
            try:
                return [Certificate(hex_octets(given.encode(errors="replace")))]
            except WireError as error:
                raise InputError(
                    f"--trust {given}: neither a file nor a certificate in hex ({error})."
                ) from None
        if not path.is_dir():
            return _read_file(path)
        found = [one for file in _files_in(path) for one in _read_file(file)]
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}. {_ADVICE}") from None
    if not found:
        raise InputError(f"{path}: holds no certificates. {_ADVICE}")
    return found


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # Hex is often too long for a name.
        return False


def _files_in(folder: Path) -> list[Path]:
    """Of a key store or a run folder, only what its receivers trust."""
    homes = [home for home in (folder / "trust", *folder.glob("*/trust")) if home.is_dir()]
    files = sorted(file for home in homes or [folder] for file in home.rglob("[!.]*"))
    return [file for file in files if file.suffix.lower() in _SUFFIXES and file.is_file()]


def _read_file(path: Path) -> list[Certificate]:
    with path.open("rb") as file:
        content = file.read(_MAX_BYTES)
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16", errors="replace").encode()
    try:
        if content[:1] in b"\x00\x02\x80":  # How certificates start, and text does not.
            return [Certificate(content)]
        lines = [octets for line in content.splitlines() if (octets := hex_octets(line))]
        try:
            return [Certificate(b"".join(lines))]  # One, perhaps wrapped.
        except WireError:
            return [Certificate(octets) for octets in lines or [b""]]
    except WireError as error:
        raise InputError(f"{path}: not a certificate ({error}). {_ADVICE}") from None

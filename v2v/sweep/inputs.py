"""The files that a fleet names, packed so that they can travel to a worker."""

import hashlib
import io
import os
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from v2v.errors import InputError
from v2v.fleet.document import Document
from v2v.fleet.paths import locate, with_paths
from v2v.log import folder
from v2v.sweep import sumo

MAX_BYTES = 2_000_000_000  # Of all the files, which are held in memory, compressed.
FOLDER = "inputs"
_BLOCK_BYTES = 1 << 20

Files = Mapping[Path, bytes | None]
"""With the content to send, where that is not the file's own."""


@dataclass(frozen=True)
class Parcel:
    """A file that a fleet names, and those that it needs, laid out as they were."""

    digest: str
    root: Path
    entry: str
    archive: bytes

    @property
    def path(self) -> str:
        """From the folder in which a point runs."""
        return f"{FOLDER}/{self.digest}/{self.entry}"


class Inputs:
    """Each file is read once, so a sweep is of the files as they were when it began."""

    def __init__(self) -> None:
        self._parcels: dict[Path, Parcel] = {}
        self._bytes = 0

    def pack(self, document: Document) -> tuple[Any, list[Parcel]]:
        """A valid fleet's data as a worker needs it, and the parcels that it refers to."""
        used: dict[str, Parcel] = {}

        def in_place(value: str) -> str:
            return str(locate(value, document.path.parent).resolve())

        def send(value: str) -> str:
            parcel = self._parcel(Path(in_place(value)))
            return used.setdefault(parcel.digest, parcel).path

        # A private key never travels. Its worker must have it at the same path.
        return with_paths(document.data, "", send, secret=in_place), list(used.values())

    def _parcel(self, path: Path) -> Parcel:
        if path not in self._parcels:
            try:
                self._parcels[path] = self._read(path, _needed(path))
            except OSError as error:
                where = error.filename or path
                raise InputError(f"{where}: cannot be read: {error.strerror}.") from None
        return self._parcels[path]

    def _read(self, path: Path, files: Files) -> Parcel:
        self._bytes += sum(one.stat().st_size for one in files if files[one] is None)
        if self._bytes > MAX_BYTES:
            limit = f"a sweep's input files may total {MAX_BYTES / 1e9:g} GB"
            raise InputError(f"{path}: {limit}. Use fewer or shorter ones.")
        root = Path(os.path.commonpath([path.parent, *(one.parent for one in files)]))
        digest, packed = hashlib.sha256(), io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for one, content in sorted(files.items()):
                name, own = str(one.relative_to(root)), hashlib.sha256()
                source = one.open("rb") if content is None else io.BytesIO(content)
                with source, archive.open(name, "w", force_zip64=True) as target:
                    while block := source.read(_BLOCK_BYTES):
                        own.update(block)
                        target.write(block)
                digest.update(os.fsencode(name) + b"\0" + own.digest())
        return Parcel(digest.hexdigest()[:24], root, str(path.relative_to(root)), packed.getvalue())


def anchored(data: Any, start: Path, key: str) -> Any:
    """The value of a key, with each path in it made absolute."""
    return with_paths(data, key.lower(), lambda value: str(locate(value, start).absolute()))


def as_typed(text: str, parcels: Iterable[Parcel]) -> str:
    """A worker's message, with the paths that the user knows."""
    for parcel in parcels:
        text = text.replace(f"{FOLDER}/{parcel.digest}", str(parcel.root))
    return text


def _needed(path: Path) -> Files:
    suffix = path.suffix.lower()
    if suffix == ".sumocfg":
        return sumo.scenario(path)
    found = [path]
    if suffix.startswith(".sigmf-"):
        found += [path.with_suffix(".sigmf-meta"), path.with_suffix(".sigmf-data")]
    # A replay also reads the logs and roots of the run that its file is in.
    recorded = path.name == folder.CAPTURE or path.stem == Path(folder.IQ).stem
    run = path if path.is_dir() else path.parent
    if path.is_dir() or (recorded and (run / folder.MANIFEST).exists()):
        found += [run / folder.MANIFEST, run / folder.CAPTURE, *run.glob("*.csv")]
        found += (run / folder.TRUST).rglob("*")
    return dict.fromkeys(one for one in found if one.is_file())

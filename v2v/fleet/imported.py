"""V2Verifier's configurations, wherever a fleet is expected."""

import json
from collections.abc import Sequence
from pathlib import Path

import yaml

from v2v.errors import InputError
from v2v.fleet.document import MAX_BYTES, Document
from v2v.v2verifier import config
from v2v.v2verifier.convert import Conversion, convert
from v2v.v2verifier.writing import fleet_text


class Imported(Document):
    """The fleet that `v2v import` would write."""

    conversion: Conversion


def read(path: Path) -> Document:
    """A fleet, or a configuration, or the configuration in a folder."""
    path = config.find(path) or path
    document = _read_json(path) if path.suffix.lower() == ".json" else Document(path)
    if not config.is_config(document.data):
        return document
    done = convert(config.Config(path, document.data, document.place, document.spelt))
    fleet = Imported.of(str(path), yaml.load(fleet_text(done, path), yaml.BaseLoader))
    fleet.conversion = done
    return fleet


def notes(document: Document) -> Sequence[str]:
    return document.conversion.notes if isinstance(document, Imported) else ()


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            source = file.read(MAX_BYTES + 1) if path.is_file() else b""
    except OSError:
        return ""
    return source.decode(json.detect_encoding(source), "replace")


def _read_json(path: Path) -> Document:
    """YAML reads any JSON, and knows each key's line, but takes no tabs between values."""
    try:
        return Document(path)
    except InputError:
        if not 0 < len(text := _text(path)) <= MAX_BYTES:
            raise
        try:
            json.loads(text)
        except json.JSONDecodeError as error:
            problem = f"not valid JSON ({error.msg}). Check its commas, quotes and braces."
            raise InputError(f"{path}, line {error.lineno}: {problem}") from None
        except (RecursionError, ValueError):
            text = ""
        if "\t" not in text:
            raise
    return Document.parse(text.replace("\t", " "), str(path))

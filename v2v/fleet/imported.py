"""V2Verifier's configurations, wherever a fleet is expected."""

from collections.abc import Sequence
from pathlib import Path

import yaml

from v2v.errors import InputError
from v2v.fleet.document import Document
from v2v.v2verifier import config
from v2v.v2verifier.convert import Conversion, convert
from v2v.v2verifier.writing import fleet_text


class Imported(Document):
    """The fleet that `v2v import` would write."""

    conversion: Conversion


def read(path: Path) -> Document:
    """A fleet, or a configuration, or the configuration in a folder."""
    if (path := config.find(path) or path).is_dir():
        raise InputError(f"{path}: a folder with no init.yml or config.json. Name a file in it.")
    document = Document(path)
    if not config.is_config(document.data):
        return document
    done = convert(config.Config(path, document.data, document.place, document.spelt))
    fleet = Imported.of(str(path), yaml.load(fleet_text(done, path), yaml.BaseLoader))
    fleet.conversion = done
    return fleet


def notes(document: Document) -> Sequence[str]:
    return document.conversion.notes if isinstance(document, Imported) else ()

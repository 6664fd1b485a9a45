"""The paths that a YAML file names, as they are typed on any system."""

import difflib
import os
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Any

PATH_KEYS = frozenset({"trace", "file"})
SECRET_PATH_KEYS = frozenset({"key"})
NAME_OR_PATH_KEYS = frozenset({"cpu", "profile"})
SUFFIXES = ".yaml", ".yml"

Change = Callable[[str], str]


def locate(typed: str, folder: Path) -> Path:
    """macOS and Windows store a name's accents differently, so either form finds the file."""
    text = os.path.expanduser(typed.replace("\\", "/").replace("\0", "?"))  # noqa: PTH111
    forms = [text, *(unicodedata.normalize(form, text) for form in ("NFC", "NFD"))]
    return folder / next((form for form in forms if os.path.lexists(folder / form)), text)


def is_file(path: Path) -> bool:
    """Unlike the method, this is false for a name that is too long or cannot be searched for."""
    return os.path.isfile(path)  # noqa: PTH113


def missing(typed: str, folder: Path) -> str:
    """Why there is nothing to read at a path."""
    path = locate(typed, folder)
    if os.path.isdir(path):  # noqa: PTH112
        return f"{path} is a folder. Name a file."
    advice = "Paths start from the folder of the file that names them."
    if re.match(r"[A-Za-z]:[\\/]", typed):
        advice = "That is a Windows drive. Give the path from the folder of the file that names it."
    elif re.search(r"[\0-\x1f]", typed):
        advice = "A backslash is special inside double quotes. Use single ones, or /."
    elif os.path.isdir(path.parent):  # noqa: PTH112
        beside = {one.name.lower(): one.name for one in path.parent.glob("*")}
        for close in difflib.get_close_matches(path.name.lower(), beside, n=1, cutoff=0.8):
            advice = f"Did you mean {beside[close]}? {advice}"
    shown = str(path)[:400].replace("\n", "\\n").replace("\r", "\\r")
    return f"there is no file {shown}. {advice}"


def with_paths(data: Any, key: str, change: Change, secret: Change | None = None) -> Any:
    """The value of a key, with each path in it changed. `secret` is for private keys' instead."""
    if isinstance(data, dict):
        return {name: with_paths(value, name, change, secret) for name, value in data.items()}
    if isinstance(data, list):
        return [with_paths(item, "", change, secret) for item in data]
    if not isinstance(data, str):
        return data
    if key in SECRET_PATH_KEYS:
        return (secret or change)(data)
    own_table = key in NAME_OR_PATH_KEYS and data.lower().endswith(SUFFIXES)
    return change(data) if own_table or key in PATH_KEYS else data

"""Which folder a user means, and whether it is a sweep's."""

import contextlib
from pathlib import Path

from v2v.log import folder

SWEEP = "sweep.json"
_MARKS = folder.MANIFEST, "variants.json", SWEEP


def is_sweep(path: Path) -> bool:
    return _is_file(path / SWEEP)


def holder(path: Path) -> Path:
    """Any file in a folder of ours, such as its report.html, stands for the folder."""
    ours = any(_is_file(path.parent / name) for name in _MARKS)
    return path.parent if ours and _is_file(path) else path


def _is_file(path: Path) -> bool:
    with contextlib.suppress(OSError):
        return path.is_file()
    return False

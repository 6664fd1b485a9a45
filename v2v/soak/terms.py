"""What a trial is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Terms:
    home: Path  # The trial's own folder.
    quick: bool
    seconds: float  # Of the long trial.
    frames: int  # To damage.
    seed: int
    tell: Callable[[str], None]  # Progress.


class Check(NamedTuple):
    name: str
    passed: bool
    detail: str


class StuckError(Exception):
    """A command did not get as far as its trial needs, which fails that case."""

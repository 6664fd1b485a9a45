"""The fleet that the short trials put through their troubles."""

from pathlib import Path
from typing import Any

from v2v.soak.command import Command, save_fleet
from v2v.soak.terms import Terms


def save(terms: Terms, *more: dict[str, Any], **keys: object) -> Path:
    """It goes on until it is stopped. Without a radio, a busy host costs it no message."""
    fleet = {
        "duration_s": 600,
        "seed": terms.seed,
        "link": {"kind": "udp"},
        "vehicles": [
            {"name": "ego", "role": "local"},
            {"name": "lead", "count": 3, "start_m": [90, 0]},
            *more,
        ],
    }
    return save_fleet(terms.home / "fleet.yaml", fleet | keys)


def run(terms: Terms, fleet: Path, environment: dict[str, str] | None = None) -> Command:
    return Command(terms.home, "run", "run", fleet, "--out=run", environment=environment)

"""The fleets, sweeps, papers, cost tables, radio profiles and flowgraphs that come with v2v."""

from pathlib import Path

# In a checkout these are links to the top-level folders; in a wheel they are copies.
DATA = Path(__file__).parent / "data"


def _by_name(*folders: str) -> dict[str, Path]:
    paths = [path.resolve() for folder in folders for path in (DATA / folder).glob("*.yaml")]
    return {path.stem: path for path in sorted(paths, key=lambda path: path.stem)}


def fleets() -> dict[str, Path]:
    return _by_name("config", "experiments")


def sweeps() -> dict[str, Path]:
    return _by_name("experiments/sweeps")


def cpu_tables() -> dict[str, Path]:
    return _by_name("hw/cpu")


def usrp_profiles() -> dict[str, Path]:
    return _by_name("hw/usrp")


def papers() -> dict[str, Path]:
    return _by_name("experiments/papers")

"""Finding a PHY's blocks."""

import importlib
import importlib.util
from typing import Any

from v2v import phys
from v2v.errors import RunError

_MODULES = {phys.BUILTIN: "builtin", phys.GR_IEEE802_11: "gr_ieee802_11"}


def load(phy: str) -> Any:
    """The module with this PHY's `Modulator` and `Demodulator`."""
    if phy not in _MODULES:
        raise ValueError(f"{phy!r} is not among {phys.NAMES}")
    try:
        importlib.import_module("gnuradio.gr")
        return importlib.import_module(f"v2v.radio.{_MODULES[phy]}")
    except ImportError as error:
        if phy == phys.BUILTIN:
            raise RunError(f"GNU Radio does not load ({error}).") from None
        raise RunError(
            f"gr-ieee802-11 does not load ({error}). Build it against the GNU Radio that v2v uses, "
            "as https://github.com/bastibl/gr-ieee802-11#installation says; gr-foo is not needed."
        ) from None


def gnuradio_version() -> str | None:
    """None if GNU Radio is not installed. Raises RunError if it is, but does not load."""
    if not importlib.util.find_spec("gnuradio"):
        return None
    load(phys.BUILTIN)
    return str(importlib.import_module("gnuradio.gr").version())


def available() -> list[str]:
    """The PHYs that can run in a flowgraph here."""

    def loads(phy: str) -> bool:
        try:
            return bool(load(phy))
        except RunError:
            return False

    return [phy for phy in phys.NAMES if loads(phy)]

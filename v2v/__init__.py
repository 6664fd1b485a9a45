"""v2v, a V2V security testbed.

`v2v.run` runs a fleet, and `v2v.load` opens a folder as pandas data frames; see docs/api.md.
The other public modules are `v2v.plugin`, `v2v.crypto.group` and `v2v.radio.blocks`. The rest are
private, and may change in any release.
"""

__all__ = ["Comparison", "InputError", "Run", "RunError", "Sweep", "__version__", "load", "run"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    """On first use, so that importing the package costs nothing."""
    if name not in __all__:
        raise AttributeError(f"module 'v2v' has no attribute '{name}'")
    import importlib

    return getattr(importlib.import_module("v2v.api"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

"""Lists in sentences."""

from collections.abc import Sequence


def listed(names: Sequence[str], most: int = 10) -> str:
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))

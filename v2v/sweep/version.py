"""Which v2v this is. Two checkouts can share a version number, so the code counts too."""

import hashlib
from collections.abc import Iterable
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

import v2v
from v2v import bundled

_PACKAGE = Path(v2v.__file__).parent
_NO_PART_IN_A_RUN = ("bench", "cli", "data", "doctor", "sweep", "terminal")


def release() -> str:
    """The same on any host that would give a point the same result."""
    code = [
        path
        for path in sorted([*_PACKAGE.rglob("*.py"), *_PACKAGE.rglob("*.json")])
        if path.relative_to(_PACKAGE).parts[0] not in _NO_PART_IN_A_RUN
    ]
    code += [_PACKAGE / "sweep" / name for name in ("point.py", "measure.py", "task.py")]
    tables = [*bundled.cpu_tables().values(), *bundled.usrp_profiles().values()]
    return f"{v2v.__version__} ({_digest([*code, *tables])})"


def native() -> str:
    """Each host may have its own build, so this only dates stored results."""
    return _digest(sorted(_PACKAGE.glob("_native*.so")))


def plugins() -> dict[str, str]:
    """A digest of the code behind each scheme and policy that another package registers."""
    found = {}
    for entry in [*entry_points(group="v2v.schemes"), *entry_points(group="v2v.policies")]:
        package = entry.module.partition(".")[0]
        if package != "v2v" and (spec := find_spec(package)):
            folders = spec.submodule_search_locations or ()
            code = [path for folder in folders for path in sorted(Path(folder).rglob("*.py"))]
            digest = _digest(code or map(Path, filter(None, [spec.origin])))
            name = entry.name.lower().replace("_", "-")
            found[name] = f"{entry.dist and entry.dist.version} {digest}"
    return found


def _digest(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:12]

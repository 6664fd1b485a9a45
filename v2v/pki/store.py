"""The key store that `v2v remote` and `v2v local` share when they are started one by one.

store.json             {"format": 1}
SCHEME/trust/...       what receivers hold
SCHEME/secrets/...     what enrolling a vehicle takes; needed only where vehicles transmit
"""

import json
import os
import tempfile
from pathlib import Path

from v2v.errors import InputError
from v2v.model import Authority, Files, Scheme

FORMAT = 1
_INDEX = "store.json"


def default_path() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "v2v", "keys")


def open_authority(store: Path, scheme: Scheme, now_ns: int) -> Authority:
    """The scheme's authority in a store. Both are made if they do not exist."""
    home = store / scheme.name
    try:
        _check_format(store)
        if not home.exists():
            _save(home, scheme.found(now_ns))
        return Authority(*(_read(home / part) for part in Authority._fields))
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}. Choose other --keys.") from None


def _check_format(store: Path) -> None:
    index = store / _INDEX
    store.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not index.exists():
        draft = store / f".{os.getpid()}.json"
        draft.write_text(json.dumps({"format": FORMAT}) + "\n")
        draft.replace(index)
    try:
        version = json.loads(index.read_bytes())["format"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{index}: not a key store's index. Choose other --keys.") from None
    if version != FORMAT:
        raise InputError(
            f"{index}: format {version}, but this release reads {FORMAT}. Upgrade v2v."
        )


def _save(home: Path, authority: Authority) -> None:
    """All at once, so that of two parts started together, both use the first one's keys."""
    with tempfile.TemporaryDirectory(dir=home.parent, prefix=".") as scratch:
        draft = Path(scratch, home.name)
        for part, files in authority._asdict().items():
            (draft / part).mkdir(parents=True)
            for name, content in files.items():
                (draft / part / name).touch(0o600 if part == "secrets" else 0o644)
                (draft / part / name).write_bytes(content)
        try:
            draft.rename(home)
        except OSError:
            if not home.exists():
                raise


def _read(folder: Path) -> Files:
    return {path.name: path.read_bytes() for path in folder.glob("*") if path.is_file()}

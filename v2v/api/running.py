"""`v2v.run`. A run seeds, freezes and times its whole process, so it gets one of its own."""

import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from v2v.api.folders import Run, Where
from v2v.errors import InputError, RunError

_ERRORS = {error.__name__: error for error in (InputError, RunError)}


def run(
    fleet: Where | Mapping[str, Any],
    settings: Mapping[str, Any] | None = None,
    *,
    out: Where | None = None,
    keys: Where | None = None,
    transmit: bool = False,
) -> Run:
    """Run a fleet as `v2v run` does, and return its folder, loaded.

    `fleet` is a file, a bundled name such as "demo", or a dict of the file's keys. `settings`
    overrides keys by their paths, as in {"link.kind": "sim"}. `out` is a new folder, by default
    under runs/, and `keys` a key store. A USRP radiates only with `transmit=True`.

    Raises InputError before anything runs, and RunError if the run fails. A KeyboardInterrupt
    stops the run, and is raised again once its folder is whole.
    """
    if not isinstance(fleet, str | os.PathLike | Mapping):
        raise InputError('fleet: give a file, a bundled name such as "demo", or a dict.')
    if not isinstance(settings or {}, Mapping):
        raise InputError('settings: give a dict, such as {"link.kind": "sim"}.')
    if not isinstance(transmit, bool):
        raise InputError("transmit: give True or False.")
    order = {
        "fleet": _as_yaml(fleet, "fleet") if isinstance(fleet, Mapping) else _expanded(fleet),
        "is_file": not isinstance(fleet, Mapping),
        "settings": {str(k): _as_yaml(value, k) for k, value in (settings or {}).items()},
        "out": None if out is None else _expanded(out),
        "keys": None if keys is None else _expanded(keys),
        "transmit": transmit,
    }
    answer = _ask(order)
    if "error" in answer:
        raise _ERRORS[answer["kind"]](answer["error"])
    return Run(answer["folder"])


def _expanded(path: Where) -> str:
    return os.path.expanduser(path)  # noqa: PTH111  A Path would turn "./demo" into a name.


def _as_yaml(value: Any, place: str) -> str:
    """As JSON, which is YAML, so that a value means what it would in a file."""

    def plain(one: Any) -> Any:
        if isinstance(one, os.PathLike):
            return _expanded(one)
        if isinstance(one, Mapping):
            return dict(one)
        if hasattr(one, "tolist"):  # NumPy's and pandas's numbers and arrays.
            return one.tolist()
        raise TypeError(f"a {type(one).__name__} is not text, a number, a list or a dict")

    try:
        return json.dumps(value, default=plain, ensure_ascii=False)
    except (RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{place}: {error}.") from None


def _ask(order: Mapping[str, Any]) -> dict[str, str]:
    """The process stops its run when its input closes, so it cannot outlive this one."""
    search = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "v2v.api.child"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": search, "OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "agg"},
        start_new_session=True,
    ) as process:
        assert process.stdin and process.stdout
        try:
            with contextlib.suppress(BrokenPipeError):
                process.stdin.write(json.dumps(order).encode() + b"\n")
                process.stdin.flush()
            answer = process.stdout.readline()
        finally:
            with contextlib.suppress(BrokenPipeError):
                process.stdin.close()
            process.wait()
    if not answer:
        raise RunError(f"the run's process ended with status {process.returncode}.")
    found: dict[str, str] = json.loads(answer)
    return found

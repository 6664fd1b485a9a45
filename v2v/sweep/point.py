"""One run of a sweep, in a process of its own, which ends as soon as its worker is gone."""

import json
import os
import signal
import subprocess
import sys
import threading
import traceback
from pathlib import Path
from typing import Any

from v2v.drivers import run as driver
from v2v.drivers.request import Request
from v2v.drivers.watch import Watch
from v2v.errors import InputError, RunError
from v2v.fleet.document import Document
from v2v.fleet.resolve import resolve
from v2v.sweep.measure import measure
from v2v.sweep.task import ORDER, RESULT, RUN


def main() -> None:
    scratch = Path.cwd()
    threading.Thread(target=_follow_worker, args=[scratch], daemon=True).start()
    try:
        result = _run(json.loads((scratch / ORDER).read_bytes()))
    except (InputError, RunError) as error:
        result = {"error": str(error)}
    except Exception as error:  # A bug, perhaps in a user's own scheme.
        result = {"error": f"{type(error).__name__}: {error}", "traceback": traceback.format_exc()}
    (scratch / RESULT).write_text(json.dumps(result).replace(f"{scratch}/", ""))
    os._exit(0)  # Freeing a large fleet object by object takes seconds.


def _follow_worker(scratch: Path) -> None:
    os.read(sys.stdin.fileno(), 1)
    try:
        # Its input closes when this process is dead, and so has stopped writing there.
        clear = ["sh", "-c", 'cat; rm -rf "$0"', str(scratch)]
        _clearing = subprocess.Popen(clear, stdin=subprocess.PIPE, start_new_session=True)
    finally:
        os.killpg(0, signal.SIGKILL)


def _run(order: dict[str, Any]) -> dict[str, Any]:
    plan = resolve(Document.of(f"{order['name']}.yaml", order["fleet"]))
    if plan.fleet.link.kind == "sim" and not order["keep"]:
        # Or a sweep's group keys would push out those of the user's own runs.
        os.environ["XDG_STATE_HOME"] = str(Path.cwd())
    ended = driver.run(plan, Request(out=Path(RUN), transmit=order["transmit"]), Watch())
    if ended.error:
        return {"error": ended.error}
    return measure(ended.folder, order["range_m"])


if __name__ == "__main__":
    main()

"""The process of a `v2v.run`: an order comes on its input, and one answer leaves by its output."""

import contextlib
import json
import os
import sys
import threading
import traceback
from pathlib import Path
from typing import Any

from v2v.analysis.report import pages_wanted, write_report
from v2v.drivers import run as driver
from v2v.drivers.request import Request
from v2v.drivers.watch import Watch
from v2v.errors import InputError, RunError
from v2v.fleet.document import Document
from v2v.fleet.resolve import read_fleet, resolve
from v2v.text import printable


class _Caller(Watch):
    def follow(self) -> None:
        os.read(sys.stdin.fileno(), 1)
        self.interrupted = True

    def announce(self, text: str) -> None:
        print(printable(text), file=sys.stderr)


def main() -> None:
    answers = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Libraries and users' schemes may print.
    order, caller = json.loads(sys.stdin.buffer.readline()), _Caller()
    threading.Thread(target=caller.follow, daemon=True).start()
    try:
        answer = {"folder": str(_run(order, caller))}
    except (InputError, RunError) as error:
        kind = InputError if isinstance(error, InputError) else RunError
        text = printable(str(error)).replace("add --transmit", "pass transmit=True")
        answer = {"kind": kind.__name__, "error": text}
    except KeyboardInterrupt:  # How a driver says that it stopped before its first message.
        answer = {"kind": RunError.__name__, "error": "the run was stopped before it began."}
    except Exception:  # A bug, perhaps in a user's own scheme.
        answer = {"kind": RunError.__name__, "error": traceback.format_exc()}
    with contextlib.suppress(OSError), os.fdopen(answers, "w") as file:
        print(json.dumps(answer), file=file)


def _run(order: dict[str, Any], watch: Watch) -> Path:
    fleet = order["fleet"]
    document = read_fleet(fleet) if order["is_file"] else Document.parse(fleet, "fleet")
    for key, value in order["settings"].items():
        document.put(key.strip().split("."), Document.parse(value, f"settings[{key!r}]"))
    out, keys = (None if order[key] is None else Path(order[key]) for key in ("out", "keys"))
    request = Request(out=out, keys=keys, transmit=order["transmit"])
    plan = resolve(document)
    watch.duration_s = plan.fleet.duration_s
    result = driver.run(plan, request, watch)
    write_report(result.folder, page=pages_wanted())
    if result.error:
        raise RunError(f"{printable(result.error)} The log is in {result.folder}.")
    return result.folder.absolute()


if __name__ == "__main__":
    main()

"""Run folders of any size and shape, whose rows are drawn at random and not measured."""

import contextlib
import math
import random
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from v2v.drivers import provenance
from v2v.fleet.resolve import load
from v2v.log import folder
from v2v.log.reader import Span
from v2v.model import MS, SECOND, Outcome

_PERIOD_NS = 100 * MS
_SCHEMES = ("ecdsa-p256", "falcon-512", "ml-dsa-44")
_THREAT = "FCW front same"


class Shape(NamedTuple):
    senders: int
    receivers: int
    flood: int = 0  # Forgeries in each 100 ms.
    threats: float = 0.01  # The share of senders that are a threat in any one second.


SHAPES = {
    "usual": Shape(100, 4),
    "senders": Shape(5000, 1),
    "receivers": Shape(10, 1000),
    "flood": Shape(10, 1, flood=990),
    "hour": Shape(7, 4),
    "alerts": Shape(200, 50, threats=1),
}


def write_run(run: Path, shape: Shape, rows: int) -> Counter[str]:
    """With at least so many rows in received.csv. Returns their outcomes."""
    each = shape.senders + shape.flood
    periods = math.ceil(rows / each / shape.receivers)
    run.mkdir()
    folder.write_json(run / folder.MANIFEST, _manifest(shape, periods * _PERIOD_NS / SECOND))
    with contextlib.ExitStack() as stack:
        headers = folder.HEADERS | {folder.THREATS: ",".join(Span._fields)}
        files = {name: stack.enter_context((run / name).open("w")) for name in headers}
        for name, header in headers.items():
            files[name].write(f"{header}\n")
        log = _Log({name: file.write for name, file in files.items()}, shape)
        for period in range(periods):
            for sender in range(each):
                log.add(period, sender, period * _PERIOD_NS + sender * _PERIOD_NS // each)
    return log.outcomes


def _manifest(shape: Shape, elapsed_s: float) -> dict[str, Any]:
    plan = load("two-cars", ["link.kind=sim"])
    facts = {"engine": "sim", "notes": ["These rows are made up, to time the report."]}
    setup = {"policy": "verify-all", "cpu": "measured"}
    return provenance.describe(plan, [], facts) | {
        "format": folder.FORMAT,
        "name": "made-up",
        "status": "complete",
        "started": "2026-01-01T00:00:00+00:00",
        "elapsed_s": elapsed_s,
        "locals": {f"ego{number}": setup for number in range(shape.receivers)},
    }


class _Log:
    def __init__(self, writes: dict[str, Any], shape: Shape) -> None:
        self._writes, self._shape, self._random = writes, shape, random.Random(1)
        self._messages = 0
        self._threatening: dict[int, bool] = {}
        self.outcomes: Counter[str] = Counter()

    def add(self, period: int, sender: int, made_ns: int) -> None:
        draw, forged = self._random.random, sender >= self._shape.senders
        self._messages += 1
        name, attack = ("flooder", "flood") if forged else (f"car{sender}", "")
        who, scheme = f"{self._messages},{name}", _SCHEMES[sender % 3]
        ids = f"{sender},{self._random.getrandbits(63)}"
        self._writes[folder.SENT](
            f"{who},{scheme},{attack},{made_ns},90000,1,266,163,0,400000,modelled,"
            f"{43 + period * 2e-5:.7f},-77.6743000,{ids},,bsm\n"
        )
        if begins := not forged and period % 10 == 0:
            self._threatening[sender] = draw() < self._shape.threats
        threat = _THREAT * (forged or self._threatening[sender])
        for number in range(self._shape.receivers):
            if begins and threat:
                span = f"{_THREAT.replace(' ', ',')},{made_ns},{made_ns + 950 * MS}"
                self._writes[folder.THREATS](f"ego{number},{name},{span}\n")
            distance_m = (37 * sender + 11 * number + period / 10) % 600
            start = f"{who},ego{number},{scheme},{attack}"
            if draw() < distance_m / 3000:
                self.outcomes[Outcome.LOST] += 1
                row = f"{start},lost,,,,,{distance_m:.1f},,,,,,,{ids},,,bsm,,\n"
                self._writes[folder.RECEIVED](row)
                continue
            outcome = Outcome.BAD_SIGNATURE if forged else Outcome.VALID
            air_ns, queue_ns = int(4e5 + 1e6 * draw()), int(5e6 * draw() ** 8)
            heard_ns = made_ns + 90_000 + air_ns
            decided_ns = heard_ns + queue_ns + 120_000
            self.outcomes[outcome] += 1
            self._writes[folder.RECEIVED](
                f"{start},{outcome},{heard_ns},{heard_ns},120000,"
                f"{'' if forged else decided_ns - made_ns},{distance_m:.1f},21.5,90000,{air_ns},"
                f"{queue_ns},{decided_ns},modelled,{ids},0,,bsm,,{threat}\n"
            )
            if threat and not forged:
                alert = f"{decided_ns},ego{number},FCW,{name},,{self._messages}\n"
                self._writes[folder.ALERTS](alert)

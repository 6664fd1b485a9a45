"""What the map needs beyond the logs: who took part, where they really were, and the roads."""

import json
from collections.abc import Callable, Mapping, Sequence
from math import inf, isnan
from pathlib import Path
from typing import Any

from v2v.fleet.plan import Member
from v2v.log.ledger import Write
from v2v.model import MS, SECOND
from v2v.text import csv_field

FORMAT = 1
SCENE, MOTION, COUNTERS = "scene.json", "motion.csv", "counters.csv"
MOTION_HEADER = "time_ns,vehicle,lat,lon,heading_deg,speed_mps"
COUNTERS_HEADER = "time_ns,part,counter,count"

TICK_NS = 100 * MS
_TICKS_A_SECOND = SECOND // TICK_NS
_MOST_TICKS = 20  # At a time, since a replayed capture may leap by years.

Road = Mapping[str, Any]
"""`width_m`, and `points` as latitude and longitude in turn. With no width, it is an area."""


def _describe(member: Member) -> dict[str, Any]:
    role = "local" if member.listens else "rsu" if member.is_rsu else "remote"
    facts: dict[str, Any] = {"name": member.name, "role": role}
    if member.transmits:
        facts["scheme"] = member.scheme
    if member.assault:
        facts["attack"] = member.assault.attack.kind
    if member.listens:
        facts["group"] = member.group
    if member.enters_s > 0:
        facts["enters_s"] = member.enters_s
    if member.leaves_s < inf:
        facts["leaves_s"] = member.leaves_s
    return facts


def as_text(vehicles: Sequence[Mapping[str, Any]], roads: Sequence[Road]) -> str:
    content = {"format": FORMAT, "vehicles": vehicles, "roads": roads}
    return json.dumps(content, ensure_ascii=False, separators=(",", ":")) + "\n"


def save(run: Path, text: str) -> None:
    partial = (run / SCENE).with_suffix(".partial")
    partial.write_text(text, "utf-8")
    partial.replace(run / SCENE)


class Scene:
    """It is made before the run's clock starts, since a city's roads take a while."""

    def __init__(self, members: Sequence[Member], roads: Sequence[Road] = ()) -> None:
        self._text = as_text(list(map(_describe, members)), roads)
        self._coming = sorted(members, key=lambda member: member.enters_s, reverse=True)
        # The messages of the others say where they are between one second and the next.
        self._closely: list[tuple[str, Member]] = []
        self._others: list[tuple[str, Member]] = []
        self._tick = 0
        self._counted: dict[tuple[str, str], int] = {}
        self._count_ns = 0

    def open(self, run: Path, table: Callable[[str, str], Write]) -> None:
        save(run, self._text)
        self._table, self._write = table, table(MOTION, MOTION_HEADER)

    def move(self, elapsed_ns: int) -> None:
        if (last := elapsed_ns // TICK_NS) < self._tick:
            return
        for tick in range(self._tick, last + 1, (last - self._tick) // _MOST_TICKS + 1):
            self._write("".join(self._rows(tick)))
        self._tick = last + 1

    def _rows(self, tick: int) -> list[str]:
        time_ns, time_s = tick * TICK_NS, tick / _TICKS_A_SECOND
        entering = []
        while self._coming and self._coming[-1].enters_s <= time_s:
            member = self._coming.pop()
            entering.append((csv_field(member.name), member))
        self._closely += [one for one in entering if one[1].listens or one[1].assault]
        due = [one for one in entering if not (one[1].listens or one[1].assault)]
        self._others += due
        if tick % _TICKS_A_SECOND == 0:
            self._closely = [one for one in self._closely if time_s <= one[1].leaves_s]
            due = self._others = [one for one in self._others if time_s <= one[1].leaves_s]
        rows = []
        for name, member in (*self._closely, *due):
            if time_s <= member.leaves_s:
                _, lat, lon, _, speed_mps, heading_deg, *_ = member.path.at(time_s)
                if isnan(lat):  # It has lost its fix.
                    continue
                rows.append(
                    f"{time_ns},{name},{lat:.7f},{lon:.7f},{heading_deg:.1f},{speed_mps:.2f}\n"
                )
        return rows

    def count(self, elapsed_ns: int, counters: Mapping[str, Mapping[str, int]]) -> None:
        """Once a second, the running totals that have changed."""
        if elapsed_ns < self._count_ns:
            return
        self._count_ns = (elapsed_ns // SECOND + 1) * SECOND
        for part, counts in counters.items():
            for name, count in counts.items():
                if self._counted.get((part, name), 0) != count:
                    self._counted[part, name] = count
                    row = f"{elapsed_ns},{csv_field(part)},{csv_field(name)},{count}\n"
                    self._table(COUNTERS, COUNTERS_HEADER)(row)

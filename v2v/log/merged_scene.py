"""What the hosts of a trial logged for the map, on the trial's clock."""

import functools
import heapq
import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from v2v.errors import InputError
from v2v.log import folder, scene
from v2v.log.reader import Row, read_rows
from v2v.log.recorder import Recorder
from v2v.log.trial import Part
from v2v.model import SECOND
from v2v.text import csv_field, uncell


def _place(number: int, row: Row) -> str:
    numbers = (row.get(key) for key in ("lat", "lon", "heading_deg", "speed_mps"))
    fields = (str(float(one)) if one else "" for one in numbers)
    return ",".join([csv_field(uncell(row["vehicle"])), *fields])


def _count(number: int, row: Row) -> str:
    names = f"host {number}, {uncell(row['part'])}", uncell(row["counter"])
    return ",".join([*map(csv_field, names), str(int(row["count"]))])


def gather_scene(parts: Sequence[Part], recorder: Recorder) -> None:
    first = parts[0]

    def moved(
        number: int, names: Sequence[str], rest: Callable[[int, Row], str]
    ) -> Iterator[tuple[int, str]]:
        part = parts[number - 1]
        zero_ns = first.start_ns + part.lead_ns(first)
        if path := next((part.path / one for one in names if (part.path / one).exists()), None):
            fields = functools.partial(rest, number)
            yield from read_rows(
                path, lambda row: (part.shared(int(row["time_ns"])) - zero_ns, fields(row))
            )

    for header, names, rest in (
        (scene.MOTION_HEADER, (scene.MOTION, folder.TRACK), _place),  # Older hosts have a track.
        (scene.COUNTERS_HEADER, (scene.COUNTERS,), _count),
    ):
        logs = [moved(number, names, rest) for number in range(1, len(parts) + 1)]
        for time_ns, fields in heapq.merge(*logs):
            recorder.table(names[0], header)(f"{time_ns},{fields}\n")

    vehicles: list[Any] = []
    roads: list[Any] = []
    for part in parts:
        if (path := part.path / scene.SCENE).exists():
            late_s = (part.start_ns - part.lead_ns(first) - first.start_ns) / SECOND
            try:
                content = json.loads(path.read_bytes())
                for one in content["vehicles"]:
                    times = {
                        key: one[key] + late_s for key in ("enters_s", "leaves_s") if key in one
                    }
                    vehicles.append(one | times)
                roads = roads or content["roads"]
            except (KeyError, TypeError, ValueError):
                raise InputError(f"{path}: not as v2v wrote it. Restore or remove it.") from None
    if vehicles:
        scene.save(recorder.path, scene.as_text(vehicles, roads))

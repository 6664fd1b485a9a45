"""What one host of a trial logs for the merge: its clock, and where its vehicles were."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from math import isnan, nan
from pathlib import Path

from v2v import geo, model
from v2v.clock import Reading
from v2v.log import folder
from v2v.log.journal import Journal
from v2v.log.reader import Row, read_rows
from v2v.model import MS, SECOND, Motion
from v2v.text import csv_field, uncell

_FIX_NS = 100 * MS


class HostLog:
    def __init__(
        self, journal: Journal, paths: Mapping[str, model.Path | None], start_ns: int
    ) -> None:
        self._clock, self._track = journal.text(folder.CLOCK), journal.text(folder.TRACK)
        self._clock("time_ns,offset_ns,uncertainty_ns\n")
        self._track("time_ns,vehicle,lat,lon\n")
        self._paths = {csv_field(name): path for name, path in paths.items() if path}
        self._start_ns = start_ns
        self._fix_ns = 0

    def clock(self, reading: Reading) -> None:
        """The shared clock, against the one that this host's log is in."""
        at_ns, offset_ns, uncertainty_ns = reading
        self._clock(f"{at_ns - self._start_ns},{offset_ns},{uncertainty_ns}\n")

    def listened_until(self, now_ns: int) -> None:
        while self._paths and self._fix_ns <= now_ns - self._start_ns:
            for name, path in self._paths.items():
                place = path.at(self._fix_ns / SECOND)
                cells = "," if isnan(place.lat_deg) else f"{place.lat_deg:.7f},{place.lon_deg:.7f}"
                self._track(f"{self._fix_ns},{name},{cells}\n")
            self._fix_ns += _FIX_NS


class Timeline:
    """A host's clock.csv. Without one, its clock is taken as it is."""

    def __init__(self, run: Path) -> None:
        path = run / folder.CLOCK
        self.readings = sorted(read_rows(path, _reading)) if path.exists() else []

    def at(self, time_ns: int) -> tuple[int, int]:
        """What to add to a time of the log to get the shared clock's, and how sure that is."""
        index = bisect_left(self.readings, (time_ns,))
        near = self.readings[max(0, index - 1) : index + 1]
        if len(near) < 2:
            return (near[0].offset_ns, near[0].uncertainty_at_ns(time_ns)) if near else (0, 0)
        early, late = near
        change_ns = late.offset_ns - early.offset_ns
        share = (time_ns - early.at_ns) / (late.at_ns - early.at_ns)
        # The clocks may have parted at any moment between the two, not only steadily.
        doubt_ns = max(early.uncertainty_ns, late.uncertainty_ns)
        doubt_ns += round(abs(change_ns) * max(share, 1 - share))
        return early.offset_ns + round(change_ns * share), doubt_ns


def _reading(row: Row) -> Reading:
    return Reading(int(row["time_ns"]), int(row["offset_ns"]), int(row["uncertainty_ns"]))


class Track:
    """A vehicle's path, from track.csv. `shift_s` is where that file's time 0 falls."""

    def __init__(self) -> None:
        self.shift_s = 0.0
        self._lats, self._lons = array("d"), array("d")

    @property
    def end_ns(self) -> int:
        return (len(self._lats) - 1) * _FIX_NS

    def add(self, lat_deg: float, lon_deg: float) -> None:
        self._lats.append(lat_deg)
        self._lons.append(lon_deg)

    def at(self, time_s: float) -> Motion:
        steps, last = (time_s - self.shift_s) * SECOND / _FIX_NS, len(self._lats) - 1
        a = min(max(0, int(steps)), max(0, last - 1))
        b = min(a + 1, last)
        lat_deg = self._lats[a] + (self._lats[b] - self._lats[a]) * (steps - a)
        lon_deg = self._lons[a] + geo.wrap(self._lons[b] - self._lons[a]) * (steps - a)
        return Motion(time_s, lat_deg, lon_deg, None, 0, 0)


def read_tracks(run: Path) -> dict[str, Track]:
    def fix(row: Row) -> tuple[str, float, float]:
        return uncell(row["vehicle"]), float(row["lat"] or nan), float(row["lon"] or nan)

    tracks: dict[str, Track] = defaultdict(Track)
    if (run / folder.TRACK).exists():
        for name, lat_deg, lon_deg in read_rows(run / folder.TRACK, fix):
            tracks[name].add(lat_deg, lon_deg)
    return dict(tracks)

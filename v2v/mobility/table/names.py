"""What a column's name says: its quantity and its unit."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from math import degrees
from typing import NamedTuple

from v2v.mobility.fixes import KNOT_MPS

# The likelier name comes first, and wins where a file has several.
_NAMES = {
    "lat": "lat latitude breite breitengrad latitud latitudine",
    "lon": "lon longitude lng long länge längengrad longitud longitudine",
    "x": "x east easting",
    "y": "y north northing",
    "time": "time timestamp datetime t unix epoch utc timeofday tod elapsed timestep simtime "
    "timesteptime recordedat ts zeit uhrzeit zeitstempel heure hora tow timeofweek sow "
    "secondsofweek seconds secs sec second milliseconds millis ms",
    "date": "date day datum fecha",
    "elevation": "elevation althae ele elev altitude alt altmsl height z höhe altitud",
    "speed": "speed velocity vel spd sog v geschwindigkeit vitesse velocidad",
    "heading": "heading course bearing cog hdg angle direction dir azimuth track kurs richtung cap",
    "vehicle": "vehicle vehicleid vehid veh vid vehiclename car carid trackid tripid deviceid "
    "sender node nodeid fahrzeug",
    "id": "id name device",  # A vehicle's, or only the row's.
    "north-south": "ns latdir",
    "east-west": "ew londir",
}
CLOCK = "hour hours hr hh", "minute minutes min mm", "second seconds sec secs ss"
CALENDAR = "year yr yyyy yy", "month mon mo", "day dd"
_MEANINGS = {
    name: (quantity, rank)
    for quantity, names in _NAMES.items()
    for rank, name in enumerate(names.split())
}
_FILLER = re.compile(
    r"\b(?:gps|gnss|location|position|pos|vehicle|coord|coordinate|utm|wgs ?84|decimal|ground|over"
    r"|true|utc|gmt|local|iso(?: ?8601)?|unix|epoch|elapsed|since|start|in|above|sea level|msl"
    r"|n s|e w|fix|[ecmp][sd]t|ces?t|[bij]st|asl|a s l)\b"
)


def _units(spellings: Mapping[str, float]) -> dict[str, float]:
    return {word: factor for words, factor in spellings.items() for word in words.split()}


_LENGTHS = _units({"m meter meters metre metres": 1, "ft feet foot": 0.3048, "km": 1e3, "cm": 0.01})
_ANGLES = _units(
    {"deg degree degrees dd grad": 1, "rad radians": degrees(1), "e7": 1e-7, "e6": 1e-6}
)
PIXELS = "px", "pixel", "pixels"
# To metres, seconds and degrees.
UNITS: Mapping[str, Mapping[str, float]] = {
    "lat": _ANGLES | {"n": 1} | dict.fromkeys(PIXELS, 1),
    "lon": _ANGLES | {"e": 1} | dict.fromkeys(PIXELS, 1),
    "x": _LENGTHS | {"deg": 1} | dict.fromkeys(PIXELS, 1),
    "y": _LENGTHS | {"deg": 1} | dict.fromkeys(PIXELS, 1),
    "elevation": _LENGTHS,
    "heading": _ANGLES,
    "speed": _units(
        {
            "mps ms ms1 msec meterspersecond metrespersecond meterssecond metressecond": 1,
            "kmh kph kmph kmhr kmh1 kilometersperhour kilometresperhour kilometershour": 1 / 3.6,
            "mph mih milesperhour mileshour": 0.44704,
            "knots knot kn kt kts": KNOT_MPS,
            "fts fps": 0.3048,
            "cms": 0.01,
        }
    ),
    "time": _units(
        {
            "s sec secs second seconds": 1,
            "ms msec millis milliseconds": 1e-3,
            "us μs micros microseconds": 1e-6,
            "ns nanos nanoseconds": 1e-9,
            "min minutes": 60,
            "h hours": 3600,
            "d days": 86_400,
        }
    ),
}


class Name(NamedTuple):
    quantity: str
    unit: str = ""  # Which may be none of `UNITS`.
    rank: int = 0


def words(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", text))
    return re.findall(r"[^\W_]+", spaced.lower())


def meaning(text: str) -> Name | None:
    """Of `Speed (km/h)`, `speed_kmh`, `gpsSpeed` and the like."""
    bare, _, bracketed = text[:100].replace("[", "(").partition("(")
    parts = words(bare)
    for cut in range(len(parts), max(0, len(parts) - 4), -1):
        name, unit = " ".join(parts[:cut]), "".join(parts[cut:])
        for spelt in (name, _FILLER.sub("", name)):
            quantity, rank = _MEANINGS.get(spelt.replace(" ", ""), ("", 0))
            units = UNITS.get(quantity, {})
            if quantity and (not unit or unit in units):
                said = "".join(_FILLER.sub("", " ".join(words(bracketed))).split())
                own = spelt.strip() if quantity == "time" and spelt.strip() in units else ""
                return Name(quantity, unit or said or own, rank)
    unit = "".join(words(text[:100]))
    return Name("speed", unit, 99) if unit in ("kmh", "kph", "mph", "knots") else None


def spread(cells: Sequence[str], whole: Sequence[str]) -> list[int]:
    """The columns of a `CLOCK` or of a `CALENDAR`, if there are all three."""
    spelt = ["".join(words(cell[:100])) for cell in cells]
    found = [[at for at, name in enumerate(spelt) if name in part.split()] for part in whole]
    return [one[0] for one in found] if all(found) else []


def header(cells: Sequence[str]) -> dict[str, tuple[int, Name]]:
    """By quantity, the column that gives it. Empty unless two of them give a position."""
    named = [(index, name) for index, cell in enumerate(cells) if (name := meaning(cell))]
    best = sorted(named, key=lambda one: (one[1].rank, one[0]), reverse=True)
    found = {name.quantity: (index, name) for index, name in best}
    return found if {"lat", "lon"} <= found.keys() or {"x", "y"} <= found.keys() else {}

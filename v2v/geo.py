"""Metres and degrees on the WGS 84 ellipsoid, for points within radio range of each other."""

from math import cos, radians, sin, sqrt

_EQUATOR_M_PER_DEG = radians(6_378_137.0)
_ECCENTRICITY_SQUARED = 0.006_694_379_990_14
_MAX_LAT_DEG = 89.9


def metres_per_degree(lat_deg: float) -> tuple[float, float]:
    """East and north."""
    lat = radians(lat_deg)
    squash = 1 - _ECCENTRICITY_SQUARED * sin(lat) ** 2
    normal = _EQUATOR_M_PER_DEG / sqrt(squash)
    return normal * cos(lat), normal * (1 - _ECCENTRICITY_SQUARED) / squash


def wrap(angle_deg: float) -> float:
    """The same angle in [-180, 180)."""
    return (angle_deg + 180) % 360 - 180


def move(lat_deg: float, lon_deg: float, east_m: float, north_m: float) -> tuple[float, float]:
    """The end of a line of constant heading. It stops short of the poles."""
    middle_deg = _clamp(lat_deg + north_m / _EQUATOR_M_PER_DEG / 2)
    per_east, per_north = metres_per_degree(middle_deg)
    return _clamp(lat_deg + north_m / per_north), wrap(lon_deg + east_m / per_east)


def between(lat_deg: float, lon_deg: float, to_lat: float, to_lon: float) -> tuple[float, float]:
    """Metres east and north from one point to another."""
    per_east, per_north = metres_per_degree((lat_deg + to_lat) / 2)
    return wrap(to_lon - lon_deg) * per_east, (to_lat - lat_deg) * per_north


def _clamp(lat_deg: float) -> float:
    return max(-_MAX_LAT_DEG, min(_MAX_LAT_DEG, lat_deg))

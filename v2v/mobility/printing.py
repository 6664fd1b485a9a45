"""Points as `v2v trace` prints them, which can be read back as a trace."""

from v2v.text import csv_field, printable

HEADER = "vehicle,time_s,lat,lon,elevation_m,speed_mps,heading_deg"


def row(
    vehicle: str,
    time_s: float,
    lat_deg: float,
    lon_deg: float,
    elevation_m: float | None,
    speed_mps: float | None,
    heading_deg: float | None,
) -> str:
    elevation = "" if elevation_m is None else f"{elevation_m:.2f}"
    speed = "" if speed_mps is None else f"{speed_mps:.3f}"
    heading = "" if heading_deg is None else f"{round(heading_deg, 2) % 360:.2f}"
    place = f"{lat_deg:.9f},{lon_deg:.9f},{elevation}"
    return f"{csv_field(printable(vehicle))},{time_s:.3f},{place},{speed},{heading}\n"

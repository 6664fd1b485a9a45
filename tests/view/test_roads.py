"""The roads lie under the vehicles, whether generated, SUMO's or only driven."""

import gzip

import numpy as np
import pytest
from attackers import plan, simulate

from v2v import geo
from v2v.log.streets import find_roads
from v2v.view.lists import Filter

UTM = "+proj=utm +zone=18 +ellps=WGS84 +datum=WGS84 +units=m +no_defs"


def off_road_m(roads, x, y):
    lines = [np.reshape(road["points"], (-1, 2)) @ [1, 1j] for road in roads]
    starts, ends = (
        np.concatenate([line[part] for line in lines]) for part in (np.s_[:-1], np.s_[1:])
    )
    along = ((x + 1j * y - starts) / (ends - starts)).real.clip(0, 1)
    return abs(starts + along * (ends - starts) - x - 1j * y).min()


@pytest.mark.parametrize(
    ("fleet", "half_width_m"),
    [
        ({"traffic": {"kind": "grid", "size_m": [600, 400], "block_m": 200, "vehicles": 12}}, 10.5),
        ({"traffic": {"kind": "highway", "length_m": 500, "lanes": 2, "vehicles": 8}}, 7),
        ({}, 0.5),
    ],
)
def test_vehicles_are_on_the_roads(tmp_path, view, fleet, half_width_m):
    turning = {"role": "local", "speed_mps": 9, "events": [{"at_s": 0.1, "turn": "left"}]}
    listed = [] if fleet else [turning, {"start_m": [50, 50], "speed_mps": 5}]
    run = view(
        simulate(tmp_path / "run", *listed, duration_s=1, security={"scheme": "none"}, **fleet).path
    )
    roads, vehicles = run.describe()["roads"], run.moment(0.7, None, Filter())["vehicles"]
    places = list(zip(vehicles["x"], vehicles["y"], strict=True))
    assert len(places) > 1 and max(off_road_m(roads, *place) for place in places) < half_width_m


def sumo_roads(home, place=lambda x, y: (x, y), corner=(0, 0), net="n.net.xml", moved_m=0):
    """A car drives 100 m east along one lane of two. Returns each road's width and length."""
    x, y = corner

    def shape(*points):
        return " ".join(f"{x + east},{y + north + moved_m}" for east, north in points)

    text = f"""<net><location netOffset="-282000,-4773000" projParameter="{UTM}"
        convBoundary="{x},{y},{x + 300},{y + 200}"/>
      <edge id=":j" function="internal"><lane shape="{shape((300, 0), (301, 1))}"/></edge>
      <edge id="a"><lane shape="{shape((0, 0), (300, 0))}"/></edge>
      <edge id="b"><lane width="2.5" shape="{shape((300, 0), (300, 200))}"/></edge></net>"""
    (home / net).write_bytes(gzip.compress(text.encode()) if net.endswith("gz") else text.encode())
    car = '<vehicle id="c" x="{}" y="{}" speed="20"/>'
    steps = (
        f'<timestep time="{s}">{car.format(*place(x + 10 + 20 * s, y))}</timestep>'
        for s in range(6)
    )
    header = f'<!-- <configuration><net-file value="/elsewhere/{net}"/></configuration> -->'
    (home / "a.xml").write_text(f"{header}<fcd-export>{''.join(steps)}</fcd-export>")
    fleet = plan(
        {"role": "local"}, duration_s=5, traffic={"kind": "sumo", "file": str(home / "a.xml")}
    )
    ends = [
        (road["width_m"], road["points"][:2] + road["points"][-2:]) for road in find_roads(fleet)
    ]
    return sorted((width_m, round(np.hypot(*geo.between(*line)))) for width_m, line in ends)


@pytest.mark.parametrize("terms", [{}, {"net": "n.net.xml.gz"}, {"corner": (210_000, 450_000)}])
def test_sumos_network_is_found_through_its_output(tmp_path, terms):
    assert sumo_roads(tmp_path, **terms) == [(2.5, 200), (3.2, 300)]


def test_a_network_lies_under_data_in_degrees(tmp_path):
    inverse = pytest.importorskip("pyproj").Proj(UTM)
    roads = sumo_roads(tmp_path, lambda x, y: inverse(x + 282_000, y + 4_773_000, inverse=True))
    assert roads == [(2.5, 200), (3.2, 300)]


def test_a_network_that_the_vehicles_do_not_drive_on_gives_way_to_their_tracks(tmp_path):
    assert sumo_roads(tmp_path, moved_m=40) == [(4, 100)]

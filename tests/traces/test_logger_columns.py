"""Times and units as particular loggers write them."""

from datetime import timedelta

import pytest
from traces.drives import HEADER, assert_is, drive, shown, table


def summer(p):
    is_summer = p.s >= 20
    return (
        f"{p.time + timedelta(hours=is_summer):%Y-%m-%d %H:%M:%S} {'CEST' if is_summer else 'CET'}"
    )


@pytest.mark.parametrize(
    ("titles", "time"),
    [
        ("year,month,day,hour,minute,second", lambda p: f"{p.time:%Y,%m,%d,%-H,%-M,%-S}"),
        ("Date,Hour,Min,Sec", lambda p: f"{p.time:%Y-%m-%d,%H,%M,%S}"),
        ("GPS Week,TOW", lambda p: f"2312,{302_400 + p.s}"),
        ("time", summer),
    ],
)
def test_times(tmp_path, titles, time):
    header = HEADER.replace("time", titles)
    text = table(header, lambda p: [time(p), p.lat, p.lon, p.ele, p.speed, p.heading])
    assert_is(shown(tmp_path / "a.csv", text).rows)


@pytest.mark.parametrize("step_s", [0.002, 0.004, 0.005])
def test_a_fast_loggers_seconds_are_not_days(tmp_path, step_s):
    points = drive(step_s=step_s)
    assert_is(shown(tmp_path / "a.csv", table(points=points)).rows, points)


def test_a_unit_in_full(tmp_path):
    header = HEADER.replace("speed", "GPS Speed (Meters/second)")
    assert_is(shown(tmp_path / "a.csv", table(header)).rows)

"""Times and units as particular loggers write them."""

from datetime import timedelta

import pytest
from traces.drives import HEADER, assert_is, drive, shown, table

from v2v.errors import InputError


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


def test_the_date_in_three_columns_counts(tmp_path):
    text = "yy,month,day,hour,min,sec,x,y\n24,1,31,9,0,0,0,0\n24,2,2,9,0,5,9,0\n"
    result = shown(tmp_path / "a.csv", text)
    assert result.rows[1].time_s == 2 * 86_400 + 5 and "not used" not in result.notes


def test_times_that_a_spreadsheet_rounded_are_refused(tmp_path):
    text = table("time,lat,lon", lambda p: [f"1.7145{6 + (p.s > 20)}E+12", p.lat, p.lon])
    with pytest.raises(InputError, match=r"line 2: `1.71456E\+12` in `time` has lost its last"):
        shown(tmp_path / "a.csv", text)


def test_a_vehicle_with_one_row_is_pointed_out(tmp_path):
    text = table("vehicle,t,lat,lon", lambda p: ["VAN" if p.s == 3 else "van", p.s, p.lat, p.lon])
    assert "`VAN` on line 5, which may be misspelt" in shown(tmp_path / "a.csv", text).notes


@pytest.mark.parametrize("steps", [[0] * 50 + [1, 2], [n / 100 for n in range(50)]])
def test_pixels_that_barely_move_are_not_degrees(tmp_path, steps):
    text = "".join(f"{25.25 + step:.2f},52.25\n" for step in steps)
    assert "screen coordinates" in shown(tmp_path / "coords", text).notes


def test_v2verifiers_columns_may_hold_km_per_h(tmp_path):
    points = drive(step_s=0.1)
    text = table("", lambda p: [p.lat, p.lon, p.ele, p.speed * 3.6, p.heading], points)
    assert_is(shown(tmp_path / "a.csv", text).rows, points)

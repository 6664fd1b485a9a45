"""Rounding and wandering in a trace are not braking or swerving."""

import pytest
from traces.drives import drive, shown, table

from v2v.mobility.files import read_trace
from v2v.mobility.trace import TracePath


def motions(path, text, seconds):
    path.write_text(text)
    driven = TracePath(read_trace(path))
    return [driven.at(tick / 10 + 0.013) for tick in range(10 * seconds - 2)]


@pytest.mark.parametrize(("rate_hz", "places"), [(10, 5), (10, 6), (100, 6), (100, 7)])
def test_rounded_positions_give_a_steady_drive(tmp_path, rate_hz, places):
    def row(p):
        return [round(p.s, 3), round(p.lat, places), round(p.lon, places)]

    text = table("time_s,lat,lon", row, drive(5 * rate_hz, 1 / rate_hz))
    for motion in motions(tmp_path / "a.csv", text, 5):
        assert motion.speed_mps == pytest.approx(15 + motion.time_s / 10, abs=1.5)
        assert motion.heading_deg == pytest.approx(60 + motion.time_s, abs=6)
        assert abs(motion.accel_mps2) < 3 and abs(motion.yaw_rate_dps) < 15


def test_whole_mph_are_not_hard_braking_but_hard_braking_is(tmp_path):
    rows, speed_mps, east_m = ["t,x,y,speed_mph"], 30.0, 0.0
    for tick in range(80):
        rows.append(f"{tick / 10},{east_m},0,{round(speed_mps / 0.44704)}")
        speed_mps -= 0.06 if tick < 50 else 0.6
        east_m += speed_mps / 10
    hard = [m.time_s for m in motions(tmp_path / "a.csv", "\n".join(rows), 8) if m.accel_mps2 < -4]
    assert 5 < hard[0] < 5.3 and len(hard) > 23


def test_a_clean_trace_keeps_its_sharp_edges(tmp_path):
    text = "".join(f"{25 + min(n, 20)},{50 + max(0, n - 20)}\n" for n in range(40))
    rows = shown(tmp_path / "coords", text).rows
    assert [round(row.heading_deg) for row in rows] == [90] * 20 + [180] * 20


def test_short_steps_still_give_a_heading(tmp_path):
    text = "time_s,x,y\n" + "".join(f"{n / 100},{n * 0.03:.2f},0\n" for n in range(200))
    assert {row.heading_deg for row in shown(tmp_path / "a.csv", text).rows} == {90}


def test_a_standing_receiver_keeps_its_heading_as_it_wanders(tmp_path):
    text = "t,x,y,speed_mps,heading\n0,0,0,4,90\n1,3,0,2,90\n"
    text += "".join(f"{n},{4 + n % 2 / 5},{n % 3 / 5},0.05,\n" for n in range(2, 9))
    assert {row.heading_deg for row in shown(tmp_path / "a.csv", text).rows} == {90}

"""J2945/1's cadence and Part II."""

from itertools import pairwise
from math import cos, hypot, sin, tau
from random import Random

import pytest
from harness import ORIGIN, START_NS, bsm

from v2v import geo
from v2v._native.wire import Bsm
from v2v.beacon import MAX_BSM_BYTES, Beacon, PseudonymRule
from v2v.mobility.straight import StraightPath
from v2v.mobility.trace import Fix, Trace, TracePath
from v2v.model import MS, SECOND
from v2v.wire import j2735


def beacons(path, seconds, seed=1):
    beacon = Beacon(path, START_NS, START_NS + seconds * SECOND, Random(seed), PseudonymRule())
    while (now_ns := beacon.due_ns) < beacon.end_ns:
        yield now_ns, Bsm.from_bytes(bytes(beacon.compose(now_ns)[0]))
        beacon.schedule_next(now_ns)


def circle(radius_m):
    """Anticlockwise at 15 m/s."""
    angles = [(n / 10, 1.5 * n / radius_m % tau) for n in range(600)]
    points = [(t, *geo.move(*ORIGIN, radius_m * cos(a), radius_m * sin(a))) for t, a in angles]
    return TracePath(Trace([Fix(*point) for point in points]))


@pytest.mark.parametrize("seed", range(5))
def test_ten_a_second_with_jitter_and_a_running_count(seed):
    sent = list(beacons(StraightPath(ORIGIN, 20, 90), 20, seed))
    gaps_ns = [b - a for (a, _), (b, _) in pairwise(sent)]
    assert 198 <= len(sent) <= 202 and 95 * MS <= min(gaps_ns) < max(gaps_ns) <= 105 * MS
    assert {(b.core["msgCnt"] - a.core["msgCnt"]) % 128 for (_, a), (_, b) in pairwise(sent)} == {1}
    assert all(message.sec_mark_ms == now_ns // MS % 60_000 for now_ns, message in sent)


def test_hard_braking_sets_the_event_until_the_car_stands():
    sent = beacons(StraightPath(ORIGIN, 12, 90, [(1, 6, 0)]), 4)
    for now_ns, message in sent:
        braking = SECOND <= now_ns - START_NS < 3 * SECOND
        assert message.events == (j2735.HARD_BRAKING if braking else 0)
    assert not any(m.events for _, m in beacons(StraightPath(ORIGIN, 12, 90, [(1, 3.9, 0)]), 4))


def crumbs_m(message):
    lat, lon = message.position_deg
    past = [(lat - north / 1e7, lon - east / 1e7) for north, east, *_ in message.path]
    return [geo.between(*ORIGIN, *point) for point in [(lat, lon), *past]]


def test_a_straight_road_has_a_short_history_that_reaches_200_m_back():
    for _, message in beacons(StraightPath(ORIGIN, 25, 90), 30):
        here, *_, oldest = crumbs_m(message)
        assert len(message.path) <= 2 and 200 <= here[0] - oldest[0] <= 420
        assert message.path[-1][3] / 100 == pytest.approx((here[0] - oldest[0]) / 25, abs=0.02)
        assert message.prediction[0] == 32767


def test_on_a_bend_the_chords_stay_within_a_metre_and_the_radius_is_predicted():
    for _, message in list(beacons(circle(80), 40))[200:]:
        chords = list(pairwise(crumbs_m(message)))
        sags_m = [80 - hypot((a[0] + b[0]) / 2, (a[1] + b[1]) / 2) for a, b in chords]
        assert 0.7 < max(sags_m) <= 1.02 and len(chords) >= 8
        assert message.prediction[0] == pytest.approx(-800, abs=8)


def test_the_stated_largest_bsm_is_the_largest():
    largest = bsm(events=1, lights=1, path=[(0, 0, 0, 1)] * 15)
    assert len(bytes(largest)) == MAX_BSM_BYTES
    assert max(len(message.path) for _, message in beacons(circle(8), 30)) == 15

"""Comparing clocks: with another host's, and with a radio's."""

import contextlib
import socket
import time
from types import SimpleNamespace

import pytest

from v2v import clock
from v2v.drivers import shared_clock
from v2v.drivers.watch import Watch
from v2v.errors import RunError
from v2v.fleet.link import SharedClock
from v2v.radio.usrp.clock import DeviceClock


def test_a_follower_finds_the_servers_clock_within_its_bound(free_ports, monkeypatch):
    settings = SharedClock(address=f"127.0.0.1:{free_ports[0]}")
    with monkeypatch.context() as wrong:
        wrong.setattr(shared_clock.clock, "compare", lambda read: clock.Reading(0, 10**18, 0))
        server = shared_clock.open_reference(settings)
    with contextlib.closing(server), socket.socket(type=socket.SOCK_DGRAM) as stranger:
        for junk in (b"", b"V2C?", bytes(36), b"V2C?" + b"\xff" * 32):
            stranger.sendto(junk, ("127.0.0.1", free_ports[0]))
        with contextlib.closing(shared_clock.open_reference(settings)) as follower:
            reading = follower.first(Watch())
    assert abs(reading.offset_ns - 10**18) <= reading.uncertainty_ns < 10**9
    assert follower.facts == server.facts


@pytest.mark.parametrize(("stated_us", "least_us"), [(None, 700), (5, 5)])
def test_ptp_needs_a_disciplined_clock(monkeypatch, stated_us, least_us):
    reference = shared_clock.open_reference(SharedClock(source="ptp", uncertainty_us=stated_us))
    monkeypatch.setattr(shared_clock, "kernel_clock", lambda: (True, 700))
    assert least_us <= reference.first(Watch()).uncertainty_ns / 1000 < least_us + 600
    monkeypatch.setattr(shared_clock, "kernel_clock", lambda: (False, 16_000_000))
    assert reference.take()[0].uncertainty_ns >= 16e9
    with pytest.raises(RunError, match="nothing keeps this clock right"):
        reference.first(Watch())


def test_a_drifting_radio_with_a_slow_bus_stays_within_the_bound(monkeypatch):
    host = SimpleNamespace(ns=10**12, reads=0)

    def device_ns():
        return (host.ns - 10**12) * 100_006 // 100_000 + 10**10 * (host.ns > 10**12 + 10**10)

    def get_time_now():
        host.reads += 1
        whole_s, rest_ns = divmod(device_ns(), 10**9)
        host.ns += 20_000_000 if host.reads % 4 == 0 else 200_000  # All on the way back.
        return SimpleNamespace(get_full_secs=lambda: whole_s, get_frac_secs=lambda: rest_ns / 1e9)

    monkeypatch.setattr(time, "monotonic_ns", lambda: host.ns)
    radio, bounds_ns = DeviceClock(SimpleNamespace(get_time_now=get_time_now)), []
    for _ in range(100):
        host.ns += 200_000_000
        radio.compare()
        bounds_ns.append(radio.reading.uncertainty_at_ns(host.ns))
        assert abs(radio.host_s(device_ns()) * 1e9 - host.ns) <= bounds_ns[-1] + 1
    assert sorted(bounds_ns)[-2] < 150_000

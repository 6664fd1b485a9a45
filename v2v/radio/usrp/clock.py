"""A USRP's own time, kept in step with the host's."""

import time
import weakref
from collections.abc import Callable
from typing import Any, ClassVar

from v2v import clock
from v2v.errors import RunError

_SECOND = 1_000_000_000
_REFERENCE_LOCK_S = {"gpsdo": 30, "external": 3, "mimo": 3}
_COMPARISONS = 3
# The time takes effect at the next pulse, and an N210 reports it one pulse later still.
_LATCH_S = 2.1


def wait_for(condition: Callable[[], bool], timeout_s: float) -> bool:
    deadline_s = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline_s:
            return False
        time.sleep(0.02)
    return True


def nanoseconds(whole_s: int, fraction_s: float) -> int:
    return whole_s * _SECOND + round(fraction_s * _SECOND)


def _ns_in(spec: Any) -> int:
    return nanoseconds(spec.get_full_secs(), spec.get_frac_secs())


class DeviceClock:
    _open: ClassVar["weakref.WeakValueDictionary[str, DeviceClock]"] = weakref.WeakValueDictionary()

    def __init__(self, block: Any) -> None:
        self._block = block
        self._pps_source: str | None = None
        self.reading: clock.Reading | None = None

    @classmethod
    def of(cls, block: Any, serial: str) -> "DeviceClock":
        return cls._open.setdefault(serial, cls(block))

    @property
    def keeps_gps_time(self) -> bool:
        return self._pps_source == "gpsdo"

    def compare(self) -> None:
        """Read the device's time over its bus. Call this several times a second."""
        for _ in range(1 if self.reading else _COMPARISONS):
            fresh = clock.compare(lambda: _ns_in(self._block.get_time_now()))
            old = self.reading
            # Two readings that cannot both be right mean that the device's time was set.
            if old and abs(fresh.offset_ns - old.offset_ns) > (
                fresh.uncertainty_ns + old.uncertainty_at_ns(fresh.at_ns)
            ):
                old = None
            self.reading = clock.better(old, fresh)

    def host_s(self, device_ns: int) -> float:
        assert self.reading
        return (device_ns - self.reading.offset_ns) / _SECOND

    def device_ns(self, host_s: float) -> int:
        assert self.reading
        return round(host_s * _SECOND) + self.reading.offset_ns

    def await_reference(self, source: str) -> None:
        sensor = "mimo_locked" if source == "mimo" else "ref_locked"
        if sensor in self._block.get_mboard_sensor_names() and not wait_for(
            lambda: self._block.get_mboard_sensor(sensor).to_bool(), _REFERENCE_LOCK_S[source]
        ):
            advice = "Check that reference, or change link.usrp.clock_source."
            raise RunError(f"the USRP does not lock to its {source} 10 MHz reference. {advice}")

    def set_at_pps(self, uhd: Any, source: str) -> None:
        """To GPS time; or, on an external pulse, to the host's nearest second."""
        if self._pps_source == source:
            return
        block, gps = self._block, source == "gpsdo"
        if gps and "gps_locked" not in block.get_mboard_sensor_names():
            raise RunError("the USRP has no GPSDO. Fit one, or remove link.usrp.time_source.")
        if gps and not block.get_mboard_sensor("gps_locked").to_bool():
            advice = "Give its antenna the sky, and wait some minutes after power-on."
            raise RunError(f"the USRP's GPSDO has no fix. {advice}")
        # Right after one pulse, there is no doubt about which is the next.
        last_ns = _ns_in(block.get_time_last_pps())
        if not wait_for(lambda: _ns_in(block.get_time_last_pps()) != last_ns, 1.5):
            advice = "Check that input, or remove link.usrp.time_source."
            raise RunError(f"the USRP gets no pulse per second from its {source} source. {advice}")
        now_s = block.get_mboard_sensor("gps_time").to_int() if gps else round(time.time())
        block.set_time_next_pps(uhd.time_spec(now_s + 1, 0.0))
        time.sleep(_LATCH_S)
        if gps:
            now_s = block.get_mboard_sensor("gps_time").to_int()
            if round(_ns_in(block.get_time_last_pps()) / _SECOND) != now_s:
                raise RunError("the USRP did not take GPS time at the right pulse. Start again.")
        self._pps_source, self.reading = source, None

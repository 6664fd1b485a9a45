"""A USRP's receive side, as a 10 MS/s stream that says when its samples were heard."""

import time
from typing import TYPE_CHECKING

import numpy as np
import pmt
from gnuradio import gr

from v2v._native.phy import SAMPLE_RATE_HZ
from v2v.radio.air import Samples
from v2v.radio.gateway import NO_STREAM, ONE_STREAM, STREAM_BUFFER
from v2v.radio.tags import SAMPLE_TIME
from v2v.radio.tape import Tape
from v2v.radio.usrp import resample
from v2v.radio.usrp.clock import nanoseconds
from v2v.radio.usrp.device import Device, load_uhd
from v2v.radio.usrp.watchdog import WatchedBlock

if TYPE_CHECKING:
    from v2v.fleet.usrp import Usrp

_RX_TIME = pmt.intern("rx_time")
_SAMPLE_NS = round(1e9 / SAMPLE_RATE_HZ)
_RETAG_SAMPLES = 1_000_000
_ROUNDING_SAMPLES = 2  # A resampler moves a tag to the nearest sample.
_LATE_S = 0.01
_SETTLING_SAMPLES = 1_000_000  # The front end's first 100 ms say nothing about levels.
_FULL_COUNTS, _CLIPPED = 32_767, 0.98
_FIRST_TICKS, _STALL_TICKS, _MAX_RESTARTS = 10, 3, 3
_COUNTERS = (
    "samples late_samples max_lag_us overflows lost_samples stream_restarts clipped_samples "
    "peak_counts noise_counts time_uncertainty_us"
)


class _Timekeeper(WatchedBlock):
    def __init__(self, device: Device, lead_ns: int) -> None:
        super().__init__("v2v timekeeper", device)
        self.set_min_output_buffer(4 * STREAM_BUFFER)
        self.counters = dict.fromkeys(_COUNTERS.split(), 0)
        self.tape: Tape | None = None
        self._lead_ns = lead_ns
        self._next_ns: int | None = None  # The device's time of the next sample.
        self._retag_at = 0
        self._quietest = np.inf
        self._seen, self._patience, self._restarts = 0, _FIRST_TICKS, 0
        self._restarted = False

    def general_work(self, input_items: list[Samples], output_items: list[Samples]) -> int:
        position, count = self.nitems_read(0), min(len(input_items[0]), len(output_items[0]))
        for tag in self.get_tags_in_window(0, 0, count, _RX_TIME):
            if tag.offset > position:
                count = min(count, tag.offset - position)
            else:
                whole, fraction = pmt.to_python(tag.value)
                self._anchor(nanoseconds(whole, fraction) + self._lead_ns)
        samples = output_items[0][:count]
        samples[:] = input_items[0][:count]
        if self._next_ns is not None:
            self._time(samples, position, self.device.clock.host_s(self._next_ns))
            self._next_ns += count * _SAMPLE_NS
        if position >= _SETTLING_SAMPLES:
            self._measure(samples)
        self.counters["samples"] += count
        self.consume(0, count)
        return count

    def _anchor(self, device_ns: int) -> None:
        """gr-uhd tags the time after every overflow, but its messages report only some of them."""
        lost = 0 if self._next_ns is None else (device_ns - self._next_ns) // _SAMPLE_NS
        if lost > _ROUNDING_SAMPLES:
            self.counters["lost_samples"] += lost
            self.counters["overflows"] += not self._restarted
        self._next_ns, self._retag_at, self._restarted = device_ns, 0, False

    def _time(self, samples: Samples, position: int, time_s: float) -> None:
        counters, reading = self.counters, self.device.clock.reading
        if position >= self._retag_at and reading:
            self._retag_at = position + _RETAG_SAMPLES
            self.add_item_tag(0, position, SAMPLE_TIME, pmt.from_double(time_s))
            doubt_us = -(-reading.uncertainty_at_ns(time.monotonic_ns()) // 1000)
            counters["time_uncertainty_us"] = max(counters["time_uncertainty_us"], doubt_us)
        lag_s = time.monotonic() - time_s
        counters["max_lag_us"] = max(counters["max_lag_us"], round(lag_s * 1e6))
        if lag_s > _LATE_S:
            counters["late_samples"] += len(samples)
        if self.tape:
            self.tape.write(samples, time_s)

    def _measure(self, samples: Samples) -> None:
        counters, parts = self.counters, np.abs(samples.view(np.float32))
        peak = min(1.0, float(parts.max()))
        if peak * _FULL_COUNTS > counters["peak_counts"]:
            counters["peak_counts"] = round(peak * _FULL_COUNTS)
        if peak > _CLIPPED:
            counters["clipped_samples"] += int(np.count_nonzero(parts > _CLIPPED))
        if len(head := samples[:256]) == 256:
            power = float(np.vdot(head, head).real) / 256
            if power < self._quietest:
                self._quietest = power
                counters["noise_counts"] = round(power**0.5 * _FULL_COUNTS)

    def tick(self) -> str | None:
        if self.counters["samples"] != self._seen:
            self._seen, self._patience, self._restarts = self.counters["samples"], _STALL_TICKS, 0
            return None
        self._patience -= 1
        if self._patience:
            return None
        if self._restarts == _MAX_RESTARTS:
            return (
                f"the USRP {'has stopped sending' if self._seen else 'sends no'} samples, and "
                "restarting its stream did not help. Check its cable and the host's firewall."
            )
        self._patience, self._restarts, self._restarted = _STALL_TICKS, self._restarts + 1, True
        self.counters["stream_restarts"] += 1
        uhd = load_uhd()
        for mode in (uhd.STREAM_MODE_STOP_CONTINUOUS, uhd.STREAM_MODE_START_CONTINUOUS):
            command = uhd.stream_cmd(mode)
            command.stream_now = True
            self.device.block.issue_stream_cmd(command)
        return None


class UsrpSource(gr.hier_block2):  # type: ignore[misc]
    """What a USRP hears, at 10 MS/s, with `sample_time` tags from which frames get their times.

    `profile` is a bundled name or a file. `frequency_hz` and `gain_db` override it.
    """

    def __init__(
        self, profile: "str | Usrp", frequency_hz: float | None = None, gain_db: float | None = None
    ) -> None:
        from v2v.fleet.usrp import load

        super().__init__("v2v USRP source", NO_STREAM, ONE_STREAM)
        usrp = load(profile, {"frequency_hz": frequency_hz or None, "rx_gain_db": gain_db})
        self._device = device = Device(usrp, "rx")
        # Packet by packet, the blocks after it would be woken 27,000 times a second on Ethernet.
        device.block.set_recv_timeout(0.1, False)
        device.block.set_max_noutput_items(usrp.buffer_samples)
        device.block.set_min_output_buffer(4 * STREAM_BUFFER)
        resampled = usrp.sample_rate_hz != SAMPLE_RATE_HZ
        self._keeper = _Timekeeper(device, resample.LEAD_NS if resampled else 0)
        self.counters = self._keeper.counters
        self.connect(device.block, *([resample.down()] if resampled else []), self._keeper, self)

    @property
    def failure(self) -> str | None:
        return self._keeper.failure

    def _tap(self) -> Tape:
        self._keeper.tape = Tape(1, {"core:frequency": self._device.facts["frequency_hz"]})
        return self._keeper.tape

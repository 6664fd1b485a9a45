"""A USRP's transmit side, which sends each frame as one whole burst."""

import time
from typing import TYPE_CHECKING, Any

import numpy as np
import pmt
from gnuradio import gr

from v2v._native.phy import SAMPLE_RATE_HZ
from v2v.errors import InputError
from v2v.radio import pdu
from v2v.radio.air import Samples
from v2v.radio.gateway import BURST_BUFFER, NO_STREAM, ONE_STREAM
from v2v.radio.tags import BurstReader
from v2v.radio.usrp import resample
from v2v.radio.usrp.device import Device
from v2v.radio.usrp.watchdog import TICK_S, WatchedBlock

if TYPE_CHECKING:
    from v2v.fleet.usrp import Usrp

_TX_TIME, _EVENT_CODE = pmt.intern("tx_time"), pmt.intern("event_code")
_EVENTS = {
    "burst_ack": "burst_acks",
    "underflow": "underflows",
    "underflow_in_packet": "underflows",
    "time_error": "late_bursts",
    "seq_error": "sequence_errors",
    "seq_error_in_burst": "sequence_errors",
}
# A device's buffer can hold seconds. Frames wait in our queue instead, where they can expire.
_BOOKING_S = 0.01
_STALL_TICKS = round(3 / TICK_S)


class _Shaper(WatchedBlock):
    def __init__(self, device: Device, usrp: "Usrp") -> None:
        super().__init__("v2v burst shaper", device)
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self.set_min_output_buffer(2 * BURST_BUFFER)
        self.message_port_register_in(pdu.IN)
        self.set_msg_handler(pdu.IN, self.handle_report)
        self.counters = dict.fromkeys(["bursts", *_EVENTS.values()], 0)
        self._usrp, self._lead_s = usrp, (usrp.tx_lead_ms or 0) / 1000
        self._reader = BurstReader()
        self._rest: Samples = np.empty(0, np.complex64)
        self._free_s = 0.0  # When the device will have sent all that it has been given.
        self._free_device_ns = 0
        self._written = self._taken = self._still = 0

    def handle_report(self, message: Any) -> None:
        events = pmt.dict_ref(pmt.cdr(message), _EVENT_CODE, pmt.PMT_NIL)
        for index in range(pmt.length(events)):
            if name := _EVENTS.get(pmt.symbol_to_string(pmt.nth(index, events))):
                self.counters[name] += 1

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        if len(self._rest):
            return [0]
        # Asleep in `general_work`, this block would keep the transmitter from its buffer.
        if (early_s := self._free_s - self._lead_s - _BOOKING_S - time.monotonic()) > 0:
            time.sleep(early_s)
        return super().forecast(noutput_items, ninputs)

    def general_work(self, input_items: list[Samples], output_items: list[Samples]) -> int:
        if not len(self._rest):
            taken, burst = self._reader.take(self, input_items[0], 0)
            self.consume(0, taken)
            if burst is None:
                return 0
            self._begin(burst)
        part, self._rest = np.split(self._rest, [len(output_items[0])])
        output_items[0][: len(part)] = part
        self._written += len(part)
        return len(part)

    def _begin(self, frame: Samples) -> None:
        """gr-uhd drops whatever lies between bursts, so the padding goes inside the length."""
        usrp, (before, after) = self._usrp, self._usrp.padding_samples
        burst = np.zeros(before + len(frame) + after, np.complex64)
        np.multiply(frame, np.float32(usrp.amplitude), burst[before : before + len(frame)])
        if usrp.sample_rate_hz != SAMPLE_RATE_HZ:
            burst = resample.up(burst)
        parts = burst.view(np.float32)
        parts.clip(-1, 1, parts)

        position = self.nitems_written(0)
        start_s = max(self._free_s, time.monotonic() + self._lead_s)
        self._free_s = start_s + len(burst) / usrp.sample_rate_hz
        self.add_item_tag(0, position, pdu.PACKET_LEN, pmt.from_long(len(burst)))
        if usrp.tx_lead_ms:
            # Booked on the device's own clock, or a new reading of that could make two overlap.
            start_ns = max(self._free_device_ns, self.device.clock.device_ns(start_s))
            self._free_device_ns = start_ns + round(len(burst) / usrp.sample_rate_hz * 1e9) + 1000
            whole_s, rest_ns = divmod(start_ns, 1_000_000_000)
            when = pmt.make_tuple(pmt.from_uint64(whole_s), pmt.from_double(rest_ns / 1e9))
            self.add_item_tag(0, position, _TX_TIME, when)
        self.counters["bursts"] += 1
        self._rest = burst

    def tick(self) -> str | None:
        taken = self.device.block.nitems_read(0) if self._written else 0
        waiting = taken == self._taken < self._written
        self._taken, self._still = taken, (self._still + 1) * waiting
        if self._still < _STALL_TICKS:
            return None
        return "the USRP has stopped taking samples to transmit. Check its cable and power."


class UsrpSink(gr.hier_block2):  # type: ignore[misc]
    """Scales and pads bursts tagged `packet_len`, and radiates them. It needs `transmit` true.

    `profile` is a bundled name or a file. `frequency_hz` and `gain_db` override it.
    """

    def __init__(
        self,
        profile: "str | Usrp",
        frequency_hz: float | None = None,
        gain_db: float | None = None,
        transmit: bool = False,
    ) -> None:
        from v2v.fleet.usrp import load

        super().__init__("v2v USRP sink", ONE_STREAM, NO_STREAM)
        usrp = load(profile, {"frequency_hz": frequency_hz or None, "tx_gain_db": gain_db})
        if transmit not in (True, 1):
            raise InputError("this flowgraph transmits. Set its `transmit` to 1 to allow that.")
        self._device = device = Device(usrp, "tx")
        self._shaper = _Shaper(device, usrp)
        self.counters = self._shaper.counters
        self.connect(self, self._shaper, device.block)
        self.msg_connect(device.block, "async_msgs", self._shaper, "in")

    @property
    def failure(self) -> str | None:
        return self._shaper.failure

"""The built-in PHY's kernels as blocks."""

import time
from typing import Any

import numpy as np
import pmt

from v2v._native import phy
from v2v.radio import pdu
from v2v.radio.air import Samples
from v2v.radio.gateway import BURST_BUFFER, ComplexBlock
from v2v.radio.modem import TransmitQueue, without_fcs
from v2v.radio.tags import SampleTimes


class Modulator(ComplexBlock):
    def __init__(self, queue: TransmitQueue) -> None:
        super().__init__("v2v modulator", has_input=False, has_output=True)
        self.set_min_output_buffer(BURST_BUFFER)
        self._queue = queue
        self._rest: Samples = np.empty(0, np.complex64)
        self.message_port_register_in(pdu.IN)
        self.set_msg_handler(pdu.IN, self.handle_pdu)

    def handle_pdu(self, message: Any) -> None:
        if (frame := pdu.frame_in(message)) is not None:
            self._queue.put(frame, pdu.number_in(message, "arrived_s") or time.monotonic())

    def general_work(self, input_items: Any, output_items: list[Samples]) -> int:
        if not len(self._rest):
            burst = self._queue.next_burst()
            if burst is None:
                return 0  # The scheduler now sleeps until a message comes.
            self.add_item_tag(0, self.nitems_written(0), pdu.PACKET_LEN, pmt.from_long(len(burst)))
            self._rest = burst
        out = output_items[0]
        part, self._rest = self._rest[: len(out)], self._rest[len(out) :]
        out[: len(part)] = part
        return len(part)


class Demodulator(ComplexBlock):
    def __init__(self) -> None:
        super().__init__("v2v demodulator", has_input=True, has_output=False)
        self.message_port_register_out(pdu.OUT)
        self._kernel = phy.Receiver()
        self._times = SampleTimes()

    @property
    def counters(self) -> dict[str, int]:
        return self._kernel.counters

    def general_work(self, input_items: list[Samples], output_items: Any) -> int:
        self._times.read(self, len(input_items[0]))
        for frame in self._kernel.push(input_items[0]):
            message = pdu.make(
                without_fcs(frame),
                snr=frame.snr_db,
                cfo_hz=frame.cfo_hz,
                rate_mbps=frame.rate_mbps,
                sample_start=frame.sample_start,
                ended_s=self._times.end_s(frame),
            )
            self.message_port_pub(pdu.OUT, message)
        self.consume(0, len(input_items[0]))
        return 0

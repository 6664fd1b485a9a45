"""GNU Radio blocks for 802.11p. Public API: see docs/flowgraphs.md.

Frames travel as PDUs of bytes, without their FCS. Each block has a `counters` dict.
"""

import select
import threading
import time
from typing import Any

import pmt
from gnuradio import blocks, gr

from v2v import phys, udp
from v2v._native.phy import MAX_PSDU_BYTES
from v2v.radio import backends, pdu
from v2v.radio.air import CHUNK, Air, Samples
from v2v.radio.gateway import NO_STREAM, ONE_STREAM, STREAM_BUFFER, ComplexBlock
from v2v.radio.modem import TransmitQueue
from v2v.radio.tags import BurstReader
from v2v.radio.usrp.sink import UsrpSink
from v2v.radio.usrp.source import UsrpSource

__all__ = [
    "FrameSink",
    "FrameSource",
    "LoopbackChannel",
    "Receiver",
    "Transmitter",
    "UsrpSink",
    "UsrpSource",
]

_POLL_S = 0.05
_TICK_MS = 2


class FrameSource(gr.basic_block):  # type: ignore[misc]
    """Publishes each UDP datagram that reaches `address` as a PDU on port `out`."""

    def __init__(self, address: str = "127.0.0.1:52001") -> None:
        super().__init__("v2v frame source", None, None)
        self.message_port_register_out(pdu.OUT)
        self._inbox = udp.Inbox(udp.split_address(address))
        self.address = udp.join_address(self._inbox.address)
        self._stopped = threading.Event()

    @property
    def counters(self) -> dict[str, int]:
        return {"socket_drops": self._inbox.drops}

    def start(self) -> bool:
        self._stopped = threading.Event()
        threading.Thread(target=self._listen, args=[self._stopped], daemon=True).start()
        return True

    def stop(self) -> bool:
        self._stopped.set()
        return True

    def _listen(self, stopped: threading.Event) -> None:
        while not stopped.is_set():
            select.select([self._inbox], [], [], _POLL_S)
            for datagram, age_ns in self._inbox.read(64):
                arrived_s = time.monotonic() - age_ns / 1e9
                self.message_port_pub(pdu.OUT, pdu.make(datagram, arrived_s=arrived_s))


class FrameSink(ComplexBlock):
    """Sends each PDU on port `in`, with its SNR, to each of the comma-separated `addresses`."""

    def __init__(self, addresses: str = "127.0.0.1:52002") -> None:
        super().__init__("v2v frame sink", has_input=False, has_output=False)
        self._outbox = udp.Outbox([])
        self.set_addresses(addresses)
        self.message_port_register_in(pdu.IN)
        self.set_msg_handler(pdu.IN, self.handle_pdu)

    @property
    def counters(self) -> dict[str, int]:
        return {"send_errors": self._outbox.errors}

    def set_addresses(self, addresses: str) -> None:
        self._outbox.addresses = [udp.split_address(one) for one in addresses.split(",") if one]

    def handle_pdu(self, message: Any) -> None:
        if (frame := pdu.frame_in(message)) is None:
            return
        if (snr_db := pdu.number_in(message, "snr")) is not None:
            ended_s = pdu.number_in(message, "ended_s")
            age_s = None if ended_s is None else time.monotonic() - ended_s
            frame = udp.from_radio(frame, snr_db, age_s)
        self._outbox.send(frame)


class Transmitter(gr.hier_block2):  # type: ignore[misc]
    """PDUs on port `in` become bursts of mean power 1, back to back, tagged `packet_len`."""

    def __init__(
        self, rate_mbps: float = 6, mtu: int = MAX_PSDU_BYTES, phy: str = phys.BUILTIN
    ) -> None:
        super().__init__("v2v 802.11p transmitter", NO_STREAM, ONE_STREAM)
        queue = TransmitQueue(rate_mbps, mtu if phy == phys.BUILTIN else min(mtu, phys.GR_MAX_MTU))
        self.counters, self._settings = queue.counters, {"rate_mbps": rate_mbps, "phy": phy}
        self._modulator = backends.load(phy).Modulator(queue)
        self.message_port_register_hier_in("in")
        self.msg_connect(self, "in", self._modulator, "in")
        self.connect(self._modulator, self)


class _Stream(ComplexBlock):
    def __init__(self, air: Air) -> None:
        super().__init__("v2v air", has_input=True, has_output=True)
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self.set_min_output_buffer(STREAM_BUFFER)
        self.set_output_multiple(CHUNK)  # The scheduler then asks for fewer forecasts.
        self.message_port_register_in(pdu.IN)
        self.set_msg_handler(pdu.IN, self.handle_tick)
        self._air = air
        self._reader = BurstReader()

    def handle_tick(self, tick: Any) -> None:
        """A tick has done its job by waking this block."""

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        # Waiting belongs here. Asleep in `general_work`, this block would hold its input buffer,
        # and the scheduler would keep the transmitter waiting for that.
        if delay_s := self._air.delay_s():
            if not self._air.busy:
                return [1]  # Until a burst or a tick.
            time.sleep(delay_s)
        return [0]

    def general_work(self, input_items: list[Samples], output_items: list[Samples]) -> int:
        samples, taken = input_items[0], 0
        while taken < len(samples) and (self._reader.begun or self._air.has_room):
            taken, burst = self._reader.take(self, samples, taken)
            if burst is not None:
                self._air.add(burst)
        if taken:
            self.consume(0, taken)
        return self._air.fill(output_items[0])


class LoopbackChannel(gr.hier_block2):  # type: ignore[misc]
    """Bursts tagged `packet_len` become a real-time 10 MS/s stream with noise and an offset.

    With `snr_db` None there is neither. `fading` names a model, which is drawn anew for each burst.
    """

    def __init__(
        self,
        snr_db: float | None = 25,
        cfo_hz: float = 11_800,
        seed: int = 1,
        fading: str | None = None,
    ) -> None:
        super().__init__("v2v loopback channel", ONE_STREAM, ONE_STREAM)
        air = Air(snr_db, cfo_hz, seed, fading)
        self.counters = air.counters
        self._tap, self._snr_db, self._fading = air.tap, snr_db, fading
        self._stream = _Stream(air)
        self.connect(self, self._stream, self)
        self.msg_connect(blocks.message_strobe(pmt.PMT_T, _TICK_MS), "strobe", self._stream, "in")


class Receiver(gr.hier_block2):  # type: ignore[misc]
    """Each frame in a 10 MS/s stream whose FCS is good becomes a PDU on port `out`.

    Its metadata holds `snr` in dB, `cfo_hz`, `rate_mbps` and, from `builtin`, `sample_start`.
    After a `UsrpSource` it also holds `ended_s`: when the frame ended, on the monotonic clock.
    """

    def __init__(self, phy: str = phys.BUILTIN) -> None:
        super().__init__("v2v 802.11p receiver", ONE_STREAM, NO_STREAM)
        self._demodulator = backends.load(phy).Demodulator()
        self.message_port_register_hier_out("out")
        self.connect(self, self._demodulator)
        self.msg_connect(self._demodulator, "out", self, "out")

    @property
    def counters(self) -> dict[str, int]:
        return dict(self._demodulator.counters)

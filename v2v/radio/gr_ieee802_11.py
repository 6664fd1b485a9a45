"""Bastian Bloessl's gr-ieee802-11, wired for 802.11p behind our blocks' ports.

docs/gr-ieee802-11.md lists the faults of its that this wiring works around.
"""

import time
from collections import OrderedDict
from typing import Any

import ieee802_11
import numpy as np
import pmt
from gnuradio import blocks, digital, fft, gr

from v2v._native import phy
from v2v.radio import pdu
from v2v.radio.air import Samples
from v2v.radio.gateway import NO_STREAM, ONE_STREAM, ComplexBlock
from v2v.radio.modem import TransmitQueue, with_fcs, without_fcs
from v2v.radio.tags import SampleTimes

_COMPLEX = gr.sizeof_gr_complex
_LENGTH_TAG = "packet_len"
_ENCODINGS = {
    3: "BPSK_1_2",
    4.5: "BPSK_3_4",
    6: "QPSK_1_2",
    9: "QPSK_3_4",
    12: "QAM16_1_2",
    18: "QAM16_3_4",
    24: "QAM64_2_3",
    27: "QAM64_3_4",
}
_PILOTS = (-21, -7, 7, 21)
_DATA = [k for k in range(-26, 27) if k and k not in _PILOTS]
_CARRIER_HZ = 5.9e9
_BOOKING_S = 0.03
_TICK_MS = 5
_DC_SAMPLES = 20_000
_TIMED_FRAMES = 4096
_PRIMER = b"v2v: not from the air"


def _training_symbols() -> list[list[complex]]:
    """The preamble as four symbols for a prefixer of 16 samples, read off our own transmitter's."""
    preamble = phy.modulate(with_fcs(_PRIMER), 6, 1).astype(complex)
    spectra = [np.fft.fftshift(np.fft.fft(preamble[at : at + 64])) for at in (16, 96, 176, 256)]
    return [list(np.round(spectrum * np.sqrt(52) / 64, 5)) for spectrum in spectra]


def _pilot_symbols() -> list[list[int]]:
    """Their polarity is the scrambler's sequence from the all-ones state (802.11, 17.3.5.10)."""
    bits = [1] * 7
    for _ in range(127):
        bits.append(bits[-7] ^ bits[-4])
    return [[(1 - 2 * bit) * value for value in (1, 1, 1, -1)] for bit in bits[7:]]


class _Gate(ComplexBlock):
    """Releases frames as fast as the air can take them. The mapper's own queue has no deadline."""

    def __init__(self, queue: TransmitQueue) -> None:
        super().__init__("v2v transmit queue", has_input=False, has_output=False)
        self._queue = queue
        self._free_s = 0.0
        self.message_port_register_in(pdu.IN)
        self.message_port_register_out(pdu.OUT)
        self.set_msg_handler(pdu.IN, self.handle_pdu_or_tick)

    def handle_pdu_or_tick(self, message: Any) -> None:
        now_s = time.monotonic()
        if (frame := pdu.frame_in(message)) is not None:
            self._queue.put(frame, pdu.number_in(message, "arrived_s") or now_s)
        while self._free_s < now_s + _BOOKING_S and (psdu := self._queue.next_psdu()):
            self._free_s = max(self._free_s, now_s) + self._queue.occupancy_s(psdu)
            self.message_port_pub(pdu.OUT, pdu.make(psdu))


class Modulator(gr.hier_block2):  # type: ignore[misc]
    def __init__(self, queue: TransmitQueue) -> None:
        super().__init__("gr-ieee802-11 transmitter", NO_STREAM, ONE_STREAM)
        encoding = getattr(ieee802_11, _ENCODINGS[queue.rate_mbps])
        self._gate, mapper = _Gate(queue), ieee802_11.mapper(encoding, False)
        self._signal_field = ieee802_11.signal_field()
        header = digital.packet_headergenerator_bb(self._signal_field.formatter(), _LENGTH_TAG)
        data = ieee802_11.chunks_to_symbols()
        mux = blocks.tagged_stream_mux(_COMPLEX, _LENGTH_TAG, 1)
        allocator = digital.ofdm_carrier_allocator_cvc(
            64, [_DATA], [_PILOTS], _pilot_symbols(), _training_symbols(), _LENGTH_TAG, True
        )
        transform = fft.fft_vcc(64, False, [52**-0.5] * 64, True, 1)
        prefixer = digital.ofdm_cyclic_prefixer(64, 80, 2, _LENGTH_TAG)
        # A whole frame must fit each buffer, or that block's thread dies.
        sizes = [(mapper, 16), (data, 16), (mux, 16), (allocator, 11), (transform, 11)]
        for block, power in [*sizes, (prefixer, 17)]:
            block.set_min_output_buffer(1 << power)

        self.message_port_register_hier_in("in")
        self.msg_connect(self, "in", self._gate, "in")
        self.msg_connect(blocks.message_strobe(pmt.PMT_T, _TICK_MS), "strobe", self._gate, "in")
        self.msg_connect(self._gate, "out", mapper, "in")
        self.connect(mapper, header, digital.chunks_to_symbols_bc([-1, 1], 1), (mux, 0))
        self.connect(mapper, data, (mux, 1))
        self.connect(mux, allocator, transform, prefixer, self)


class _Timer:
    """gr-ieee802-11 does not say where a frame was. So on a radio, our receiver listens too."""

    def __init__(self) -> None:
        self.times = SampleTimes()
        self.kernel = phy.Receiver()
        self.ends_s: OrderedDict[bytes, float | None] = OrderedDict()

    def listen(self, block: ComplexBlock, samples: Samples) -> None:
        self.times.read(block, len(samples))
        for frame in self.kernel.push(samples) if self.times else ():
            self.ends_s[without_fcs(frame)] = self.times.end_s(frame)
            if len(self.ends_s) > _TIMED_FRAMES:
                self.ends_s.popitem(last=False)


class _FrontEnd(ComplexBlock):
    """Sends one good frame ahead of the stream, then the stream without DC or NaN."""

    def __init__(self, timer: _Timer) -> None:
        super().__init__("v2v front end", has_input=True, has_output=True)
        self._timer = timer
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self._primer = np.pad(phy.modulate(with_fcs(_PRIMER), 6, 1), 1000)
        phy.Channel(30, 0, 1).apply(self._primer, self._primer)
        self._dc = 0j
        self._power = 0.0
        self._seen = 0

    def general_work(self, input_items: list[Samples], output_items: list[Samples]) -> int:
        out = output_items[0]
        if len(self._primer):
            part, self._primer = self._primer[: len(out)], self._primer[len(out) :]
            out[: len(part)] = part
            return len(part)
        part = input_items[0][: len(out)]
        self._timer.listen(self, part)
        if not np.isfinite(energy := float(np.vdot(part, part).real)):
            part, energy = np.nan_to_num(part, posinf=0, neginf=0), self._power * len(part)
        self._seen = min(self._seen + len(part), max(len(part), _DC_SAMPLES))
        self._dc += (complex(part.sum()) - self._dc * len(part)) / self._seen
        self._power += (energy - self._power * len(part)) / self._seen
        # A mean within its own error is not DC. Subtracting it would put a tone into quiet gaps,
        # which the detector takes for a preamble.
        real = abs(self._dc) ** 2 > 4 * self._power / self._seen
        np.subtract(part, np.complex64(self._dc if real else 0), out[: len(part)])
        self.consume(0, len(part))
        return len(part)


class _Relabel(ComplexBlock):
    def __init__(self, timer: _Timer) -> None:
        super().__init__("v2v metadata", has_input=False, has_output=False)
        self._timer = timer
        self.counters = {"frames": 0, "untimed": 0}
        self.message_port_register_in(pdu.IN)
        self.message_port_register_out(pdu.OUT)
        self.set_msg_handler(pdu.IN, self.handle_pdu)

    def handle_pdu(self, message: Any) -> None:
        frame = pdu.frame_in(message)
        if frame is None or frame == _PRIMER:
            return
        self.counters["frames"] += 1
        snr_db, cfo_hz, encoding = (
            pdu.number_in(message, key) or 0 for key in ("snr", "frequency offset", "encoding")
        )
        rate_mbps = phy.RATES_MBPS[int(encoding)]
        ended_s = self._timer.ends_s.pop(frame, None)
        self.counters["untimed"] += bool(self._timer.times) and ended_s is None
        relabelled = pdu.make(
            frame, snr=float(snr_db), cfo_hz=float(cfo_hz), rate_mbps=rate_mbps, ended_s=ended_s
        )
        self.message_port_pub(pdu.OUT, relabelled)


class Demodulator(gr.hier_block2):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("gr-ieee802-11 receiver", ONE_STREAM, NO_STREAM)
        self._timer = _Timer()
        self._front, self._relabel = _FrontEnd(self._timer), _Relabel(self._timer)
        delayed, product = blocks.delay(_COMPLEX, 16), blocks.multiply_conjugate_cc()
        correlation, ratio = blocks.moving_average_cc(48, 1, 4000), blocks.divide_ff()
        power = blocks.moving_average_ff(64, 1, 4000)
        magnitude, squared = blocks.complex_to_mag(), blocks.complex_to_mag_squared()
        self.connect(self, self._front, delayed, (product, 1))
        self.connect(self._front, product, correlation, magnitude, ratio)
        self.connect(self._front, squared, power, (ratio, 1))
        # These see every sample. With default buffers, most of their time goes on waking up.
        for block in (self._front, delayed, product, correlation, magnitude, squared, power, ratio):
            block.set_min_output_buffer(1 << 14)

        short = ieee802_11.sync_short(0.56, 2, False, False)
        long = ieee802_11.sync_long(320, False, False)
        for port, source in enumerate([delayed, correlation, ratio]):
            self.connect(source, (short, port))
        self.connect(short, blocks.delay(_COMPLEX, 320), (long, 1))
        # Its correction for the sample clock has the wrong sign, which a negative carrier undoes.
        equalizer = ieee802_11.frame_equalizer(
            ieee802_11.STA, -_CARRIER_HZ, phy.SAMPLE_RATE_HZ, False, False
        )
        transform = fft.fft_vcc(64, True, [1.0] * 64, True, 1)
        decoder = ieee802_11.decode_mac(False, False)
        self.connect(
            short, long, blocks.stream_to_vector(_COMPLEX, 64), transform, equalizer, decoder
        )
        self.message_port_register_hier_out("out")
        self.msg_connect(decoder, "out", self._relabel, "in")
        self.msg_connect(self._relabel, "out", self, "out")

    @property
    def counters(self) -> dict[str, int]:
        found = {"preambles": self._timer.kernel.counters["preambles"]} if self._timer.times else {}
        return found | self._relabel.counters

"""The graphs of flowgraphs/*.grc, wired from the same blocks, and running any graph of them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from gnuradio import gr

from v2v import udp
from v2v.clock import Reading
from v2v.errors import InputError, RunError
from v2v.radio import blocks
from v2v.radio.settings import RX, TX, Settings
from v2v.radio.tape import Tape
from v2v.radio.usrp import device


def quieten() -> None:
    gr.logging().set_default_level(gr.log_levels.warn)


class Graph:
    engine = "gnuradio"

    def __init__(self, top: Any, members: Iterable[Any]) -> None:
        """Of `members`, those that are our blocks are watched."""
        self._top = top
        self._blocks = [one for one in members if type(one).__name__ in blocks.__all__]
        self._usrps = self.blocks_of(blocks.UsrpSource, blocks.UsrpSink)
        self.devices = [block._device.facts for block in self._usrps]
        self.notes: list[str] = []
        self.versions = {"gnuradio": gr.version()}
        if self._usrps:
            self.versions["uhd"] = device.load_uhd().get_version_string()
        sources = self.blocks_of(blocks.FrameSource)
        self.address = udp.split_address(sources[0].address) if sources else None

    def blocks_of(self, *kinds: type) -> list[Any]:
        return [block for block in self._blocks if isinstance(block, kinds)]

    def start(self, listeners: Sequence[udp.Address]) -> None:
        for sink in self.blocks_of(blocks.FrameSink)[:1]:
            sink.set_addresses(",".join(map(udp.join_address, listeners)))
        try:
            self._top.start()
        except RuntimeError as error:
            raise RunError(f"the flowgraph does not start: {device.one_line(error)}") from None

    def stop(self) -> None:
        self._top.stop()
        self._top.wait()

    def counters(self) -> dict[str, int]:
        totals: Counter[str] = Counter()
        for block in self._blocks:
            totals.update(block.counters)
        return dict(totals)

    def check(self) -> None:
        for block in self._usrps:
            if block.failure:
                raise RunError(block.failure)

    def tap(self) -> Tape:
        for block in self.blocks_of(blocks.UsrpSource, blocks.LoopbackChannel):
            tape: Tape = block._tap()
            return tape
        raise InputError("--record-iq: this flowgraph has no USRP Source or Loopback Channel.")

    def gps(self) -> Reading | None:
        clocks = (block._device.clock for block in self._usrps)
        return next((clock.reading for clock in clocks if clock.keeps_gps_time), None)


def loopback(settings: Settings) -> Graph:
    top = gr.top_block("v2v loopback")
    channel = blocks.LoopbackChannel(
        settings.snr_db, settings.cfo_hz, settings.seed, settings.fading
    )
    return Graph(top, [*_send(top, settings, channel), channel, *_hear(top, settings, channel)])


def usrp(settings: Settings) -> Graph:
    assert settings.usrp
    top = gr.top_block(f"v2v {settings.graph}")
    members = []
    if settings.graph != RX:
        sink = blocks.UsrpSink(settings.usrp, transmit=settings.transmit)
        members += [*_send(top, settings, sink), sink]
    if settings.graph != TX:
        source = blocks.UsrpSource(settings.usrp)
        members += [source, *_hear(top, settings, source)]
    return Graph(top, members)


def _send(top: Any, settings: Settings, onward: Any) -> list[Any]:
    source = blocks.FrameSource(udp.join_address(settings.address))
    transmitter = blocks.Transmitter(settings.rate_mbps, settings.mtu, settings.phy)
    top.msg_connect(source, "out", transmitter, "in")
    top.connect(transmitter, onward)
    return [source, transmitter]


def _hear(top: Any, settings: Settings, stream: Any) -> list[Any]:
    receiver, sink = blocks.Receiver(settings.phy), blocks.FrameSink("")
    top.connect(stream, receiver)
    top.msg_connect(receiver, "out", sink, "in")
    return [receiver, sink]

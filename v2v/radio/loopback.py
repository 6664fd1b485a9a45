"""The loopback radio: datagrams in, through the PHY and a channel, and datagrams out."""

import select
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from v2v import phys, udp
from v2v._native import phy
from v2v.radio import backends
from v2v.radio.air import Air
from v2v.radio.modem import TransmitQueue, without_fcs


@dataclass(frozen=True)
class Settings:
    address: udp.Address
    phy: str
    rate_mbps: float
    mtu: int
    snr_db: float | None
    cfo_hz: float
    seed: int
    fading: str | None


class Radio(Protocol):
    engine: str
    versions: dict[str, str]
    address: udp.Address

    def start(self, listeners: Sequence[udp.Address]) -> None: ...

    def stop(self) -> None: ...

    def counters(self) -> dict[str, int]: ...


def open_radio(settings: Settings) -> Radio:
    if settings.phy == phys.BUILTIN and not backends.gnuradio_version():
        return _Direct(settings)
    backends.load(settings.phy)
    return _Flowgraph(settings)


class _Flowgraph:
    """The graph of flowgraphs/loopback.grc."""

    engine = "gnuradio"

    def __init__(self, settings: Settings) -> None:
        from gnuradio import gr

        from v2v.radio import blocks

        gr.logging().set_default_level(gr.log_levels.warn)
        self.versions = {"gnuradio": gr.version()}
        source = blocks.FrameSource(udp.join_address(settings.address))
        transmitter = blocks.Transmitter(settings.rate_mbps, settings.mtu, settings.phy)
        channel = blocks.LoopbackChannel(
            settings.snr_db, settings.cfo_hz, settings.seed, settings.fading
        )
        receiver = blocks.Receiver(settings.phy)
        self._sink = blocks.FrameSink("")
        self._blocks = source, transmitter, channel, receiver, self._sink
        self._graph = gr.top_block("v2v loopback")
        self._graph.msg_connect(source, "out", transmitter, "in")
        self._graph.connect(transmitter, channel, receiver)
        self._graph.msg_connect(receiver, "out", self._sink, "in")
        self.address = udp.split_address(source.address)

    def start(self, listeners: Sequence[udp.Address]) -> None:
        self._sink.set_addresses(",".join(map(udp.join_address, listeners)))
        self._graph.start()

    def stop(self) -> None:
        self._graph.stop()
        self._graph.wait()

    def counters(self) -> dict[str, int]:
        return {name: count for block in self._blocks for name, count in block.counters.items()}


class _Direct:
    """The same kernels on one thread, for an installation without GNU Radio."""

    engine = "direct"

    def __init__(self, settings: Settings) -> None:
        self.versions: dict[str, str] = {}
        self._inbox = udp.Inbox(settings.address)
        self._outbox = udp.Outbox([])
        self._queue = TransmitQueue(settings.rate_mbps, settings.mtu)
        self._air = Air(settings.snr_db, settings.cfo_hz, settings.seed, settings.fading)
        self._receiver = phy.Receiver()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._pump, daemon=True)
        self.address = self._inbox.address

    def start(self, listeners: Sequence[udp.Address]) -> None:
        self._outbox.addresses = listeners
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def counters(self) -> dict[str, int]:
        sockets = {"socket_drops": self._inbox.drops, "send_errors": self._outbox.errors}
        return sockets | self._queue.counters | self._air.counters | self._receiver.counters

    def _pump(self) -> None:
        buffer = np.empty(1 << 15, np.complex64)
        while not self._stopped.is_set():
            for datagram, age_ns in self._inbox.read(64):
                self._queue.put(datagram, time.monotonic() - age_ns / 1e9)
            while self._air.has_room and (burst := self._queue.next_burst()) is not None:
                self._air.add(burst)
            if delay_s := self._air.delay_s():
                select.select([self._inbox], [], [], delay_s)
            count = self._air.fill(buffer)
            for frame in self._receiver.push(buffer[:count]):
                self._outbox.send(udp.from_radio(without_fcs(frame), frame.snr_db))

"""Loopback on one thread, for an installation without GNU Radio."""

import select
import threading
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from v2v import udp
from v2v._native import phy
from v2v.radio.air import Air
from v2v.radio.modem import TransmitQueue, without_fcs
from v2v.radio.settings import Settings
from v2v.radio.tape import Tape


class Direct:
    engine = "direct"

    def __init__(self, settings: Settings) -> None:
        self.versions: dict[str, str] = {}
        self.notes: list[str] = []
        self.devices: list[dict[str, Any]] = []
        self._inbox = udp.Inbox(settings.address)
        self._outbox = udp.Outbox([])
        self._queue = TransmitQueue(settings.rate_mbps, settings.mtu)
        self._air = Air(settings.snr_db, settings.cfo_hz, settings.seed, settings.fading)
        self._receiver = phy.Receiver()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._pump, daemon=True)
        self.address: udp.Address | None = self._inbox.address

    def start(self, listeners: Sequence[udp.Address]) -> None:
        self._outbox.addresses = listeners
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def counters(self) -> dict[str, int]:
        sockets = {"socket_drops": self._inbox.drops, "send_errors": self._outbox.errors}
        return sockets | self._queue.counters | self._air.counters | self._receiver.counters

    def check(self) -> None:
        pass

    def tap(self) -> Tape:
        return self._air.tap()

    def gps(self) -> None:
        return None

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

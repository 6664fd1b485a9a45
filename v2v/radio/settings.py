"""What a radio process is asked to run, and what it offers in return."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from v2v import udp
from v2v.clock import Reading

if TYPE_CHECKING:
    from v2v.fleet.usrp import Usrp
    from v2v.radio.tape import Tape

TX, RX, TRANSCEIVER = GRAPHS = "tx", "rx", "transceiver"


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
    usrp: "Usrp | None" = None  # None is loopback.
    graph: str = TRANSCEIVER
    transmit: bool = False
    flowgraph: str | None = None  # A .grc file to run in place of our graph.


class Radio(Protocol):
    engine: str
    versions: dict[str, str]
    notes: list[str]
    devices: list[dict[str, Any]]
    address: udp.Address | None  # Where it takes frames to send.

    def start(self, listeners: Sequence[udp.Address]) -> None: ...

    def stop(self) -> None: ...

    def counters(self) -> dict[str, int]: ...

    def check(self) -> None:
        """Raises RunError if a stream has stalled for good."""

    def tap(self) -> "Tape":
        """From now on, the samples that the receiver gets also go to this tape."""

    def gps(self) -> Reading | None:
        """GPS time against the monotonic clock, if a device keeps it."""

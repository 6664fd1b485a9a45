"""The keys under a fleet's `link`."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from v2v import phys
from v2v._native.phy import FADING_MODELS, MAX_PSDU_BYTES, RATES_MBPS
from v2v.fleet.contention import Contention
from v2v.fleet.document import KeyProblem
from v2v.fleet.section import Section, beside, one_of
from v2v.fleet.usrp import Usrp
from v2v.text import choose_from
from v2v.udp import join_address, split_address
from v2v.v2verifier import payloads
from v2v.wire.frame import FRAMING_BYTES

MAX_MTU = 12_000
MTU_PROFILES = {
    "wave": 2000,  # As Kim and Seo take it.
    "standard": 2304,  # IEEE 802.11's largest MSDU.
    phys.GR_IEEE802_11: phys.GR_MAX_MTU,
    "c-v2x": MAX_MTU,  # Only its frame size, which no 802.11p radio can carry.
}
V2VERIFIER = "v2verifier"
KINDS = ("loopback", "udp", "sim", "usrp", "replay", V2VERIFIER)
CONTENDED = "contended"
# As V2Verifier's flowgraphs are shipped: their ports, and BPSK 1/2.
_FLOWGRAPHS = {
    "radio_address": "127.0.0.1:52001",
    "local_address": "127.0.0.1:4444",
    "rate_mbps": 3.0,
}

Address = Annotated[str, AfterValidator(lambda text: join_address(split_address(text)))]


class Channel(Contention):
    model: Annotated[str, one_of(lambda: ["awgn", CONTENDED, "ideal", *FADING_MODELS])] | None = (
        None
    )
    snr_db: float = Field(default=25, ge=-20, le=100)
    cfo_hz: float = Field(default=11_800, ge=-1e6, le=1e6)  # 2 ppm of 5.9 GHz.

    @property
    def fading(self) -> str | None:
        return self.model if self.model in FADING_MODELS else None


class SharedClock(Section):
    """How the hosts of a trial come to agree on the time."""

    source: Annotated[str, one_of(lambda: ["network", "gps", "ptp"])] = "network"
    address: Address | None = None
    uncertainty_us: float | None = Field(default=None, gt=0, le=1e7)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        host, port = split_address(self.address or "0.0.0.0:0")
        if self.source == "network" and (host == "0.0.0.0" or not port):
            advice = "Give one host's own address and a free port, such as 192.168.1.20:52000."
            raise KeyProblem(("address",), f"the hosts need a clock to compare with. {advice}")
        if self.uncertainty_us and self.source != "ptp":
            raise KeyProblem(("uncertainty_us",), "v2v measures it for this source. Remove it.")
        return self


class Flowgraphs(Section):
    """A lab's own V2Verifier flowgraphs."""

    test: bool = False  # Without them: payloads go straight to the local vehicles.
    setup: Annotated[str, one_of(lambda: ["cabled", "shielded", "open"])] = "open"


class Link(Section):
    kind: Annotated[str, one_of(lambda: KINDS)] = "loopback"
    phy: Annotated[str, one_of(lambda: phys.NAMES)] = phys.BUILTIN
    rate_mbps: float = 6
    mtu: int = Field(default=1500, gt=0, le=MAX_MTU)
    channel: Channel = Channel()
    usrp: Usrp | None = None
    v2verifier: Flowgraphs | None = None
    clock: SharedClock | None = None
    file: Annotated[str, AfterValidator(beside(Path.exists))] | None = None
    radio_address: Address | None = None
    local_address: Address | None = None

    @field_validator("mtu", mode="before")
    @classmethod
    def _profile(cls, mtu: Any) -> Any:
        if not (isinstance(mtu, str) and mtu.strip()[:1].isalpha()):
            return mtu
        if size := MTU_PROFILES.get(mtu.strip().lower().replace("_", "-")):
            return size
        advice = f"{choose_from(mtu, MTU_PROFILES)} Or give a number of bytes."
        raise ValueError(f"`{mtu[:60]}` is not a size profile. {advice}")

    @field_validator("rate_mbps")
    @classmethod
    def _known_rate(cls, rate_mbps: float) -> float:
        if rate_mbps not in RATES_MBPS:
            rates = ", ".join(f"{rate:g}" for rate in RATES_MBPS)
            raise ValueError(f"{rate_mbps:g} is not an 802.11p rate. Choose from: {rates}.")
        return rate_mbps

    @model_validator(mode="after")
    def _fits_kind(self) -> Self:
        if self.uses_gr_ieee802_11 and self.mtu > phys.GR_MAX_MTU:
            raise KeyProblem(("mtu",), f"gr-ieee802-11 stops at {phys.GR_MAX_MTU}. Lower it.")
        quiet = not self.noisy or self.channel.snr_db > phys.GR_MAX_SNR_DB
        if self.uses_gr_ieee802_11 and self.kind == "loopback" and quiet:
            advice = f"Use `model: awgn` with `snr_db` of {phys.GR_MAX_SNR_DB} or less."
            raise KeyProblem(("channel",), f"gr-ieee802-11 loses frames without noise. {advice}")
        if self.has_radio and self.mtu > MAX_PSDU_BYTES:
            limit = f"an 802.11p frame holds {MAX_PSDU_BYTES} bytes"
            raise KeyProblem(("mtu",), f"{limit}. Lower it, or use `kind: udp` or `kind: sim`.")
        if self.feeds_flowgraph and self.mtu > payloads.MAX_PSDU_BYTES:
            limit = f"V2Verifier's flowgraph stops at {payloads.MAX_PSDU_BYTES}"
            raise KeyProblem(("mtu",), f"{limit}, which is 1500 bytes of payload. Lower it.")
        for key in ("radio_address", "local_address") if self.carries_payloads else ():
            if (address := getattr(self, key)) and not split_address(address)[1]:
                raise KeyProblem((key,), f"give the flowgraph's port, as in {_FLOWGRAPHS[key]}.")
        if self.kind == "replay" and not self.file:
            raise KeyProblem(("file",), "missing. Name a run folder, a capture or a recording.")
        return self

    def with_defaults(self) -> Self:
        channel = self.channel.filled() if self.contended else self.channel
        channel = channel.model_copy(update={"model": self._model})
        usual = _FLOWGRAPHS | {V2VERIFIER: Flowgraphs()} if self.carries_payloads else {}
        unset = {key: one for key, one in usual.items() if key not in self.model_fields_set}
        return self.model_copy(update=unset | {"channel": channel})

    @property
    def _model(self) -> str:
        """A model of another kind of link gives way to this one's own."""
        if self.noisy:
            return self.channel.fading or "awgn"
        return CONTENDED if self.contended else "ideal"

    def notes(self) -> Iterator[str]:
        channel, usual = self.channel, Channel()
        idle = [] if self.contended else channel.chosen
        if not self.noisy:
            idle += [k for k in ("snr_db", "cfo_hz") if getattr(channel, k) != getattr(usual, k)]
        if channel.model not in (None, self._model):
            idle.insert(0, f"model: {channel.model}")
        keys = f"{', '.join(f'`{key}`' for key in idle)} under `link.channel`"
        keys += " has" if len(idle) == 1 else " have"
        if idle and self.contended:
            yield f"The contended channel works out each frame's SNR, so {keys} no effect."
        elif idle and self.noisy:
            yield f"Only `link.kind: sim` has a contended channel, so {keys} no effect."
        elif idle:
            yield "This link adds no noise or offset, so `link.channel` has no effect."
        if self.feeds_flowgraph:
            yield (
                "V2Verifier's flowgraph chooses the data rate and writes the MAC header. Airtimes "
                "assume `link.rate_mbps`, and the capture has a fixed header in place of that one."
            )
        if self.v2verifier and self.kind not in (V2VERIFIER, "replay"):
            yield f"`link.{V2VERIFIER}` has no effect unless `link.kind` is {V2VERIFIER}."
        if self.contended and self.mtu > MAX_PSDU_BYTES:
            yield (
                f"No 802.11p frame holds over {MAX_PSDU_BYTES} bytes. The contended channel "
                "carries longer ones as if it could, with airtime and errors in proportion."
            )

    @property
    def contended(self) -> bool:
        return self.kind == "sim" and self.channel.model != "ideal"

    @property
    def has_radio(self) -> bool:
        return self.kind in ("loopback", "usrp")

    @property
    def carries_payloads(self) -> bool:
        return self.kind == V2VERIFIER

    @property
    def feeds_flowgraph(self) -> bool:
        return self.carries_payloads and not (self.v2verifier and self.v2verifier.test)

    @property
    def live(self) -> bool:
        return self.kind not in ("sim", "replay")

    @property
    def uses_gr_ieee802_11(self) -> bool:
        return (self.has_radio or self.feeds_flowgraph) and self.phy == phys.GR_IEEE802_11

    def padding_bytes(self, psdu_bytes: int) -> int:
        return phys.gr_padding_bytes(psdu_bytes, self.rate_mbps) if self.uses_gr_ieee802_11 else 0

    @property
    def framing_bytes(self) -> int:
        """What the MTU must leave room for besides the PDU."""
        spare = next(n for n in itertools.count() if not self.padding_bytes(self.mtu - n))
        return FRAMING_BYTES + spare + payloads.EXTRA_BYTES * self.carries_payloads

    @property
    def noisy(self) -> bool:
        return self.kind == "loopback" and self.channel.model != "ideal"

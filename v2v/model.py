"""The records and protocols that the rest of the package shares.

Every `*_ns` instant is Unix time in nanoseconds. Only the logs count from the start of a run.
Records that are made for every frame are `Struct`s, which cost a third of what dataclasses do.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from random import Random
from typing import Any, NamedTuple, Protocol, TypeVar

from msgspec import Struct

from v2v._native.wire import Bsm

MS = 1_000_000
SECOND = 1_000_000_000
NEVER = 2**63 - 1

BSM_PSID, CAM_PSID, DENM_PSID, CRL_PSID = 0x20, 36, 37, 0x100


class Outcome(StrEnum):
    """What became of a message at one local vehicle. Only `VALID` means authenticated."""

    VALID = "valid"
    UNSIGNED = "unsigned"
    BAD_SIGNATURE = "bad-signature"
    UNKNOWN_SIGNER = "unknown-signer"
    UNTRUSTED = "untrusted"
    REVOKED = "revoked"
    STALE = "stale"
    REPLAY = "replay"
    MALFORMED = "malformed"
    INCOMPLETE = "incomplete"
    QUEUE_TIMEOUT = "queue-timeout"
    SKIPPED = "skipped"
    LOST = "lost"


class Motion(NamedTuple):
    """A vehicle's state. Heading and yaw rate run clockwise, and heading starts at north."""

    time_s: float
    lat_deg: float
    lon_deg: float
    elevation_m: float | None
    speed_mps: float
    heading_deg: float
    accel_mps2: float = 0.0
    yaw_rate_dps: float = 0.0
    turn_signal: int = 0  # 1 is left, -1 is right.
    control_loss: int = 0  # The bits of `j2735.CONTROL_LOSS` that are set.


class Path(Protocol):
    def at(self, time_s: float) -> Motion:
        """The state at a time counted from the start of the run. Earlier times are allowed."""


# Every vehicle is a mid-size car.
VEHICLE_LENGTH_M = 4.8
VEHICLE_WIDTH_M = 1.85


class Ego(Struct):
    """A receiver's latest fix on itself, and when that was taken."""

    motion: Motion
    time_ns: int


class Pdu(Struct, gc=False):
    """What one frame carried for the security layer, and how it was heard."""

    data: bytes
    frame_id: int
    heard_ns: int
    snr_db: float | None
    psid: int | None = BSM_PSID  # As the frame says, which under GeoNetworking it may not.


class Threat(Struct, gc=False):
    """Why a remote vehicle matters. The first three fields are its class in AVoD's table."""

    application: str
    zone: str
    direction: str
    urgency_s: float


class Claim(Struct, eq=False):
    """A received message, of which nothing is to be believed until its verdict."""

    session: "Session | None"
    pdus: list[Pdu]
    payload: bytes | None = None
    generated_ns: int | None = None
    evidence: Any = None  # Whatever the session needs in `check`.
    psid: int | None = None  # Of a message, not of a frame that held none.

    # The station fills in the rest.
    bsm: Bsm | None = None
    threat: Threat | None = None
    admitted: bool = False
    verify_ns: int | None = None
    overlap_ns: int = 0  # Set by the session: how much of `verify_ns` preceded the last frame.
    modelled: bool = False
    outcome: Outcome | None = None


class Verdict(Struct):
    claim: Claim
    outcome: Outcome
    stray: bool = False  # A surplus fragment, whose fate is not that of its message.


class Closing(NamedTuple):
    """Frames that end a message's business, such as its key, should no other follow in time."""

    earliest_ns: int
    latest_ns: int  # For the sender's next message under the same pseudonym, which replaces them.
    pdus: Sequence[bytes]


class Step(Struct):
    """All that a session can answer."""

    claims: Sequence[Claim] = ()
    verdicts: Sequence[Verdict] = ()
    work: Sequence[str] = ()  # Operations done, named as in hw/cpu: "ecdsa-p256 verify".
    pdus: Sequence[bytes] = ()  # One frame each. A receiver needs all of them for the message.
    extra_pdus: Sequence[bytes] = ()  # Frames that go with it but stand alone: certificates.
    wake_ns: int = NEVER
    closing: Closing | None = None


class Header(NamedTuple):
    """What a message's security profile asks of the session that signs it."""

    psid: int = BSM_PSID
    place: Motion | None = None  # For a message that must say where it was made.
    certificate_interval_ns: int = 450 * MS  # SAE J2945/1's.
    pseudonym: int = 0  # How often the sender has changed its identity.
    shift: int = 0  # How often its driver has changed.


class Message(NamedTuple):
    """What a vehicle or a roadside unit has to say."""

    kind: str
    payload: bytes
    header: Header
    motion: Motion
    temporary_id: int
    critical: bool = False
    signed: tuple[str, Sequence[bytes]] | None = None  # The scheme and PDUs, if a CA has signed it.


class Source(Protocol):
    """A transmitter's messages, and when each is due."""

    address: bytes
    end_ns: int

    @property
    def due_ns(self) -> int: ...

    def take(self, now_ns: int) -> Message: ...

    def schedule_next(self, now_ns: int) -> int:
        """Returns how many messages are left out because their time has already passed."""


class Session(Protocol):
    """One scheme's state in one station."""

    scheme: str

    def protect(self, payload: bytes, now_ns: int, critical: bool, header: Header) -> Step:
        """Sign and split. `critical` marks a BSM that reports an event."""

    def open(self, pdu: Pdu, now_ns: int) -> Step | None:
        """Parse and reassemble, cheaply. None or a WireError: the PDU is another scheme's."""

    def check(self, claim: Claim, now_ns: int) -> Step:
        """Verify. The verdict may also come later, from `open` or `tick`."""

    def tick(self, now_ns: int) -> Step:
        """Called once a `wake_ns` has come."""


Files = Mapping[str, bytes]
"""Key material, by file name."""


class Authority(NamedTuple):
    trust: Files  # What every receiver holds.
    secrets: Files  # What enrolling a vehicle takes.


Pure = TypeVar("Pure", bound=Callable[..., Any])


class Once(Protocol):
    def __call__(self, name: Hashable, function: Pure, /) -> Pure:
        """A costly function of hashable arguments alone, whose results a simulation may share.

        Stations that give the same name have the same function.
        """


def unshared(name: Hashable, function: Pure, /) -> Pure:
    return function


@dataclass(frozen=True)
class Context:
    """What a session is made from."""

    trust: Files
    credentials: Files | None  # None in a station that does not send, unless it needs a group key.
    max_pdu_bytes: int
    random: Random  # Seeded: for timing, never for keys.
    counters: dict[str, int]  # Missing names count as 0.
    freshness_ns: int = 30 * SECOND
    certificate_interval_ns: int | None = None  # None leaves it to the scheme.
    issuer_interval_ns: int = 2 * SECOND
    psids: frozenset[int] = frozenset({BSM_PSID})  # Those that a receiver understands.
    chains: bool = True  # False where a message may name only one certificate as its signer.
    requests: bool = True  # Whether to ask for unknown certificates, and to answer.
    lists: Sequence[tuple[int, bytes]] = ()  # Revocation lists, and when each is handed over.
    split: str = "naive"  # Or structured, or incremental.
    # For a format with no header of its own. From a payload and the frame's PSID: the message's
    # PSID, or None unless the bytes are exactly one message.
    recognise: Callable[[bytes, int | None], int | None] = lambda payload, psid: psid
    start_ns: int = 0  # Of the run.
    # For a `GroupScheme`. Who has the wheel in each shift: one of the enrolled drivers by number,
    # or None for someone without an unlock secret. And the notices handed over, with their times.
    shifts: Sequence[int | None] = (0,)
    notices: Sequence[tuple[int, Sequence[bytes]]] = ()
    once: Once = unshared
    reassembly_ns: int = 100 * MS  # How long the frames of one message may take to come.


class Enrolment(NamedTuple):
    """What a vehicle or roadside unit asks of its CA."""

    name: str = ""  # By which it can be revoked.
    psids: Sequence[int] = (BSM_PSID,)
    pseudonyms: int = 1
    implicit: bool = False  # Where the scheme can.
    revocable: bool = True
    region: tuple[float, float, int] | None = None  # A centre, and a radius in metres.
    # For a `GroupScheme`, which also enrols listeners, with no `psids`.
    drivers: Sequence[str] = ()


class Scheme(Protocol):
    """A way of authenticating messages, registered under the entry point `v2v.schemes`."""

    name: str
    summary: str
    strength: str  # Its security level, in a few words.
    lacks: str  # What it does not give, in a sentence.
    key_bytes: int
    signature_bytes: int

    def min_pdu_bytes(self, payload_bytes: int) -> int:
        """The smallest PDU limit under which a payload of this size can be sent."""

    def found(self, now_ns: int) -> Authority: ...

    def enrol(self, secrets: Files, now_ns: int, enrolment: Enrolment) -> Files:
        """Make one vehicle's credentials."""

    def revoke(self, secrets: Files, names: Sequence[str], now_ns: int) -> bytes | None:
        """A signed list that revokes these vehicles. None if the scheme has no such thing."""

    def carry(self, revocations: bytes, max_pdu_bytes: int) -> Sequence[bytes]:
        """Such a list, as the PDUs in which a roadside unit broadcasts it."""

    def session(self, context: Context) -> Session: ...


class Decision(Struct):
    verify: bool
    threat: Threat | None  # Raises an alert if the message turns out valid.


Drop = Callable[[Claim, Outcome, int], None]
"""Concludes a claim unchecked, at a time."""


class Queue(Protocol):
    """The claims that wait for the processor. Each leaves by `take`, or is dropped."""

    def put(self, claim: Claim, now_ns: int) -> None: ...

    def expire(self, now_ns: int) -> None: ...

    def take(self, now_ns: int) -> Claim | None: ...

    def settle(self, step: Step, now_ns: int) -> None:
        """Learn what the claim that was last taken has cost, and any verdict."""

    def ready_ns(self, now_ns: int) -> int:
        """When `take` or `expire` will next have something to do."""

    def oldest_ns(self) -> int:
        """When the claim that has waited longest was put, or `NEVER`."""


class Policy(Protocol):
    """Chooses what to verify. The entry point `v2v.policies` names a class of these."""

    def triage(self, bsm: Bsm, ego: Ego, now_ns: int) -> Decision: ...

    def queue(self, drop: Drop, counters: dict[str, int]) -> Queue:
        """Called once. Every claim goes through it, with a BSM or without."""

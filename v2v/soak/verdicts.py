"""What a local vehicle made of damaged frames, and of the honest ones after them."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from v2v._native.wire import Signed, WireError
from v2v.attacks.overhear import envelope
from v2v.events import frame_id
from v2v.log import folder
from v2v.log.capture import read_capture
from v2v.soak.logs import columns
from v2v.soak.terms import Check
from v2v.stacks import Stack
from v2v.wire.pieces import SIGNATURE_PIECE

_ACCEPTED = ("valid", "unsigned")
_KEY_BYTES, _KEYLESS = 32, b"keyless"


class Originals:
    """What the senders really said."""

    def __init__(self, stack: Stack) -> None:
        self.frames: set[int] = set()
        self._messages: set[int] = set()
        self._stack = stack

    def add(self, frame: bytes) -> None:
        self.frames.add(frame_id(frame))
        covered = self._covered(frame)
        self._messages.add(frame_id(covered.rstrip(b"\0")))
        self._messages.add(frame_id(covered[:-_KEY_BYTES] + _KEYLESS))

    def message_in(self, frame: bytes, scheme: str) -> int | None:
        """Which message this is, or None if any of what is authenticated has changed."""
        covered = self._covered(frame)
        readings = [covered.rstrip(b"\0")]  # A link may add zeros.
        if scheme == "tesla-commitment":
            # The key at its end is an earlier message's. A false one is ignored.
            readings = [covered[:end] + _KEYLESS for end in range(len(covered) - _KEY_BYTES, 0, -1)]
        return next((one for one in map(frame_id, readings) if one in self._messages), None)

    def _covered(self, frame: bytes) -> bytes:
        """In IEEE 1609.2, the signed data and any whole signature. Otherwise, all of the PDU."""
        try:
            pdu = self._stack.read(frame)[2]
            if not isinstance(spdu := envelope(pdu), Signed):
                return pdu
        except WireError:
            return frame
        return spdu.to_be_signed + (
            b"" if spdu.signature_tag == SIGNATURE_PIECE else spdu.signature
        )


def judge(local: Path, originals: Originals) -> Iterator[Check]:
    valid: Counter[int] = Counter()
    schemes: dict[int, str] = {}
    outcomes: Counter[str] = Counter()
    wanted = "frame_id", "outcome", "kind", "scheme"
    for first, outcome, kind, scheme in columns(local / folder.RECEIVED, *wanted):
        if (fingerprint := int(first)) not in originals.frames:
            outcomes[outcome] += 1
        if outcome == "valid":
            schemes[fingerprint] = scheme
            valid[fingerprint] += kind != "crl"  # A list may be heard any number of times.

    times: Counter[int] = Counter()
    for _, frame in read_capture(local / folder.CAPTURE):
        if (fingerprint := frame_id(frame)) in valid and (
            message := originals.message_in(frame, schemes[fingerprint])
        ):
            times[message] += valid.pop(fingerprint)
    twice = sum(count > 1 for count in times.values())
    yield Check(
        "nothing altered valid",
        not (valid or twice),
        f"{len(valid):,} altered and {twice:,} repeated among {len(times):,} valid messages"
        + "".join(f"; {schemes[one]} frame {one}" for one in list(valid)[:3]),
    )
    listed = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
    yield Check("reached the verifiers", outcomes["bad-signature"] > 0, listed)


def still_verifies(local: Path, remote: Path, after_bytes: int) -> Check:
    """Every honest sender has had a message accepted since the log was that long."""
    rows = columns(local / folder.RECEIVED, "frame_id", "outcome", after_bytes=after_bytes)
    accepted = {first for first, outcome in rows if outcome in _ACCEPTED}
    good: Counter[str] = Counter()
    for sender, first in columns(remote / folder.SENT, "sender", "frame_id"):
        if not sender.startswith("revoked"):
            good[sender] += first in accepted
    deaf = [sender for sender, count in good.items() if not count]
    detail = (
        f"{good.total():,} accepted afterwards, from {len(good) - len(deaf)} of {len(good)} senders"
    )
    return Check("still verifies", bool(good) and not deaf, "; not ".join([detail, *deaf]))

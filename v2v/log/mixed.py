"""Whose verdict it is, when a receiver has put honest and false fragments together."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from v2v.events import Received, Sent
from v2v.model import SECOND, Outcome

_MAX_FRAMES = 65_536
_KEPT_NS = 120 * SECOND  # Longer than a merge holds a message.
# The attacks whose frames may all be refused as copies. Others send messages of their own, which a
# poisoner spoils as it does an honest one.
_COPYING = "replay", "tamper", "fragment-poison", "flood"


class Mixed:
    """An honest message keeps the verdict, its cost and any alert. The others share its fate."""

    def __init__(self) -> None:
        # The frames of split attack messages, which may get verdicts after the one that counts.
        self._attacks: OrderedDict[int, tuple[str, int]] = OrderedDict()

    def note(self, sent: Sent) -> None:
        if len(sent.frame_ids) > 1:
            attacks, old_ns = self._attacks, sent.generated_ns - _KEPT_NS
            attacks.update(dict.fromkeys(sent.frame_ids, (sent.attack, sent.generated_ns)))
            while attacks and (
                len(attacks) > _MAX_FRAMES or next(iter(attacks.values()))[1] < old_ns
            ):
                attacks.popitem(last=False)

    def attack_of(self, frame_id: int) -> str:
        return self._attacks.get(frame_id, ("", 0))[0]

    def apportion(
        self, events: Iterable[Received], undecided: Callable[[int], Sent | None]
    ) -> Iterator[Received]:
        """Each event, as one for each message that it holds. `undecided` finds those by frame."""
        for event in events:
            frame_ids = event.frame_ids
            if len(frame_ids) == 1 and not event.stray and frame_ids[0] not in self._attacks:
                yield event
                continue
            owners: dict[int, tuple[Sent, int]] = {}
            for frame_id in frame_ids:
                if sent := undecided(frame_id):
                    owners.setdefault(id(sent), (sent, frame_id))
            if not owners:
                yield replace(event, stray=event.stray or frame_ids[0] in self._attacks)
                continue
            (first, frame_id), *others = sorted(
                owners.values(), key=lambda one: one[0].attack in _COPYING
            )
            # A refused fragment is not an original message's fate, but is a copy's.
            stray = event.stray and first.attack not in _COPYING
            yield replace(event, frame_ids=[frame_id], stray=stray)
            # What has a place in a valid message, and is not its sender's, is a copy.
            outcome = Outcome.REPLAY if event.outcome is Outcome.VALID else event.outcome
            for _, frame_id in others:
                yield replace(
                    event,
                    outcome=outcome,
                    frame_ids=[frame_id],
                    verify_ns=None,
                    application=None,
                    overlap_ns=0,
                    threat=None,
                )

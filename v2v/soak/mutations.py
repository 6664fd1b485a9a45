"""Seeded damage to a frame."""

from collections.abc import Callable, Iterator, Sequence
from random import Random

# Lengths, counts, tags and presence bits at their edges.
_EDGES = (
    b"\0",
    b"\x01",
    b"\x7f",
    b"\x80",
    b"\x81",
    b"\xff",
    b"\x82\xff\xff",
    b"\x84\xff\xff\xff\xff",
)
_HEADERS_BYTES = 96  # Where most of the structure is, in a frame that is mostly signature.
_MAC_BYTES = 26
_OUTER_SHARE = 0.1

Change = Callable[[bytes, int, Random, bytes], bytes]


def _put(frame: bytes, at: int, new: bytes) -> bytes:
    return frame[:at] + new + frame[at + len(new) :]


CHANGES: dict[str, Change] = {
    "bit": lambda frame, at, random, _: _put(
        frame, at, bytes([frame[at] ^ 1 << random.randrange(8)])
    ),
    "byte": lambda frame, at, random, _: _put(frame, at, random.randbytes(1)),
    "edge": lambda frame, at, random, _: _put(frame, at, random.choice(_EDGES)),
    "burst": lambda frame, at, random, _: _put(frame, at, random.randbytes(random.randint(2, 32))),
    "zeros": lambda frame, at, random, _: _put(frame, at, bytes(random.randint(2, 64))),
    "cut": lambda frame, at, *_: frame[:at],
    "drop": lambda frame, at, random, _: frame[:at] + frame[at + random.randint(1, 8) :],
    "add": lambda frame, at, random, _: (
        frame[:at] + random.randbytes(random.randint(1, 8)) + frame[at:]
    ),
    "splice": lambda frame, at, _, other: frame[:at] + other[at:],
}
# A frame whose length has changed seldom gets past the first parser, so those changes are rarer.
_WEIGHTS = (6, 3, 4, 2, 1, 1, 1, 1, 1)


def _once(frame: bytes, first: int, random: Random, other: bytes) -> bytes:
    if len(frame) <= first:
        return frame
    end = len(frame) if random.random() < 0.6 else min(len(frame), first + _HEADERS_BYTES)
    (change,) = random.choices(list(CHANGES.values()), _WEIGHTS)
    return change(frame, random.randrange(first, end), random, other)


def damaged(frame: bytes, count: int, random: Random, others: Sequence[bytes]) -> Iterator[bytes]:
    """Copies that all differ from the frame, each with one to three changes.

    Those with a damaged MAC header come last. No signature covers that, so one may be accepted,
    and any after it would be refused as replays before their signatures were checked.
    """
    for index in range(count):
        first, copy = _MAC_BYTES * (index < count * (1 - _OUTER_SHARE)), frame
        while copy == frame:
            for _ in range(random.choice((1, 1, 1, 2, 3))):
                copy = _once(copy, min(first, len(frame) - 1), random, random.choice(others))
        yield copy

"""Split signatures and certificates among false, missing and endless fragments."""

import itertools
import tracemalloc

import pytest
from harness import START_NS, Local, Sender, acquainted, bsm, framed

from v2v import fragment
from v2v.model import MS
from v2v.wire import ieee1609dot2, pieces

SCHEME = "ml-dsa-65"  # Three fragments.


def spoil(frame, bit=1):
    return frame[:-1] + bytes([frame[-1] ^ bit])


@pytest.mark.parametrize(
    ("scheme", "mtu", "count"),
    [
        ("falcon-512", 1500, 1),
        ("ml-dsa-44", 2304, 2),
        ("ml-dsa-44", 1500, 2),
        ("ml-dsa-65", 1500, 3),
        ("ml-dsa-87", 1500, 4),
        ("ml-dsa-87", 12_000, 1),
    ],
)
def test_a_signature_takes_as_few_frames_as_it_can(scheme, mtu, count):
    assert len(acquainted(scheme, mtu)[2]) == count


def test_a_missing_fragment_makes_one_incomplete_message_after_100_ms():
    _, local, frames = acquainted(SCHEME)
    assert local.hear(frames[1:], wait_ns=99 * MS) == []
    assert local.hear([]) == ["incomplete"]


@pytest.mark.parametrize("one_by_one", [False, True])
def test_one_false_fragment_does_not_spoil_a_message_wherever_it_comes(one_by_one):
    for order in itertools.permutations(range(4)):
        _, local, frames = acquainted(SCHEME)
        frames.append(spoil(frames[1]))
        arrivals = [frames[index] for index in order]
        for burst in [[frame] for frame in arrivals] if one_by_one else [arrivals]:
            local.hear(burst, wait_ns=10 * MS)
        local.hear([])
        (valid,) = [event for event in local.events[1:] if event.outcome == "valid"]
        assert len(valid.frame_ids) == 3 and len(local.events) == 3


def test_false_fragments_cost_at_most_four_verifications():
    _, local, frames = acquainted(SCHEME, prices_ns={f"{SCHEME} verify": MS})
    false = [spoil(frame, bit) for bit in (1, 2, 4) for frame in frames]
    assert sorted(local.hear(false)) == ["bad-signature", *["replay"] * 3]
    assert local.events[-1].verify_ns == 4 * MS


def test_a_false_certificate_fragment_does_not_hide_the_certificate():
    own, certificates = Sender(SCHEME).send()
    assert Local(SCHEME).hear([*own, spoil(certificates[0]), *certificates]) == ["valid"]


def test_fragments_of_two_messages_do_not_mix():
    sender, local, first = acquainted(SCHEME)
    second = sender.send(START_NS + 2 * MS)[0]
    assert local.hear([*first[:2], second[2]]) == ["incomplete", "incomplete"]


def first_fragments(number):
    signer = number.to_bytes(8)
    message = ieee1609dot2.to_be_signed_data(bytes(bsm()), 32, ieee1609dot2.to_time64(START_NS))
    yield pieces.split_signature(message, signer, 8, bytes(3309), 0, 1400)[0]
    yield pieces.split_signature(message, bytes(8), 8, bytes(3309), number, 1400)[0]
    yield pieces.split_certificate(signer * 600, 8, 1400)[0]
    yield ieee1609dot2.signed_data(message, signer, 8, bytes(1000))


def test_a_flood_of_beginnings_takes_bounded_memory_and_is_all_counted():
    local, outcomes, sizes = Local(SCHEME), 0, []
    tracemalloc.start()
    for number in range(1, 4 * fragment.MAX_TOTAL + 1):
        outcomes += len(local.hear(map(framed, first_fragments(number)), wait_ns=0))
        local.events.clear()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] < 1.1 * sizes[2 * fragment.MAX_TOTAL]
    assert outcomes + len(local.hear([])) == 3 * number
    assert local.counters["certificates_incomplete"] == number

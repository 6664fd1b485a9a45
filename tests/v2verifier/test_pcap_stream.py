import zlib
from random import Random

import pytest
from flowgraph_mock import FILE_HEADER, SNR_DB, cut, record

from v2v.model import MS
from v2v.v2verifier.payloads import SNAP, framed, payload_of
from v2v.v2verifier.stream import Stream

PAYLOADS = [SNAP + Random(size).randbytes(size) for size in (150, 2, 209, 1494, 300, 90)]
RECORDS = [record(payload, number) for number, payload in enumerate(PAYLOADS)]
WHOLE = FILE_HEADER + b"".join(RECORDS)


def heard(datagrams):
    stream = Stream()
    frames = [frame for one in datagrams for frame, _ in stream.feed(one, 0)]
    return list(map(payload_of, frames)), +stream.counters


@pytest.mark.parametrize("size", [1, 2, 7, 23, 24, 57, 81, 337, 1472, 65_000])
def test_any_cut_gives_every_frame(size):
    assert heard(cut(WHOLE, size)) == (PAYLOADS, {})


def test_one_cut_anywhere_gives_every_frame():
    for at in range(len(WHOLE)):
        assert heard([WHOLE[:at], b"", WHOLE[at:]]) == (PAYLOADS, {})


def test_a_frame_is_given_with_its_last_byte_and_its_snr():
    stream, first = Stream(), RECORDS[0]
    assert stream.feed(first[:-1], 0) == []
    assert stream.feed(first[-1:], 100 * MS) == [(framed(PAYLOADS[0]), SNR_DB)]
    assert stream.feed(record(PAYLOADS[0], 9, -3), 200 * MS) == [(framed(PAYLOADS[0]), -3)]
    assert +stream.counters == {"stream_held": 1}


@pytest.mark.parametrize("size", [1, 100, 65_000])
def test_a_late_receiver_has_every_record_that_begins_after_it(size):
    for at in range(1, len(RECORDS[0]), 5):
        found, counters = heard(cut(b"".join(RECORDS)[at:], size))
        assert found[-5:] == PAYLOADS[1:]
        assert len(found) == 5 or counters["stream_gaps"] <= 1


@pytest.mark.parametrize("size", [1, 13, 337, 1472])
def test_a_lost_datagram_costs_only_the_records_in_it(size):
    pieces = cut(WHOLE + RECORDS[3] * 2, size)
    for lost in range(0, len(WHOLE) // size, 1 + len(pieces) // 60):
        found, counters = heard(pieces[:lost] + pieces[lost + 1 :])
        start, whole = len(FILE_HEADER), []
        for payload, one in zip(PAYLOADS, RECORDS, strict=True):
            if start + len(one) <= lost * size or start >= (lost + 1) * size:
                whole.append(payload)
            start += len(one)
        assert [one for one in found if one in whole][: len(whole)] == whole
        assert found[-1] == PAYLOADS[3]
        assert counters["stream_gaps"] >= 1 or lost * size < len(FILE_HEADER)


@pytest.mark.parametrize("size", [1, 337])
def test_a_restart_in_mid_record_drops_that_record_at_once(size):
    found, counters = heard([*cut(RECORDS[3][:100], size), *cut(FILE_HEADER + RECORDS[1], size)])
    assert (found, counters) == ([PAYLOADS[1]], {"stream_gaps": 1, "stream_skipped_bytes": 100})


def test_a_restart_between_records_is_no_fault():
    assert heard([WHOLE, WHOLE]) == (PAYLOADS * 2, {})


def test_garbage_is_counted_and_not_kept():
    stream, random = Stream(), Random(1)
    noise = [random.randbytes(60_000), bytes(60_000), b"\xff" * 60_000, RECORDS[3][:30] * 2000]
    for datagram in noise:
        assert stream.feed(datagram, 0) == []
        assert stream.held_bytes < 100
    assert [payload_of(frame) for frame, _ in stream.feed(WHOLE, 0)] == PAYLOADS
    assert stream.counters["stream_skipped_bytes"] == 240_000


def test_bare_payloads_and_whole_frames_need_no_stream():
    frames = [one[33:] for one in RECORDS]
    assert heard([*PAYLOADS, b"noise", *frames])[0] == PAYLOADS * 2


def test_an_fcs_is_removed():
    fcs = zlib.crc32(RECORDS[0][33:]).to_bytes(4, "little")
    assert heard([record(PAYLOADS[0] + fcs)])[0] == PAYLOADS[:1]

"""The reader of TS 103 097 v1.2.1."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from v2v._native.ts103097 import read_certificate, read_message
from v2v._native.wire import WireError
from v2v.crypto.ecdsa import P256
from v2v.wire import ts103097
from v2v.wire.ts103097 import int_x, vector

h = bytes.fromhex
DIGEST, R, S = b"12345678", b"r" * 32, b"s" * 32
CORNER, POSITION = h("00000001 fffffffe"), (1, -2)
UNKNOWN = b"\xf0" + vector(b"private")


def certificate(issuer=b"\0", name=b"", attributes=b"", validity=b"", r=b"\0" + R):
    lists = vector(name) + vector(attributes) + vector(validity)
    return b"\2" + issuer + b"\1" + lists + b"\0" + r + S


def message(headers=b"", payload=b"\1\4data", trailers=b""):
    return b"\2" + vector(headers) + payload + vector(trailers)


@pytest.fixture(scope="module")
def real(shared):
    return h((shared / "wire/eu-v2-signed-cam.hex").read_text())


def verifies(data):
    read = read_message(data)
    verify = P256.verifier(read.certificates[0].key[1])
    return verify(read.signature.covers, read.signature.value)


def test_a_real_cam_verifies(real):
    read = read_message(real + b"tail")
    assert (read.length, read.its_aid, read.generation_us) == (len(real), 36, 445796910000125)
    (ticket,) = read.certificates
    assert ticket.issuer == h("18180bd751330373")
    assert (36, h("01889c")) in ticket.permissions
    assert ticket.start_us < read.generation_us < ticket.end_us
    assert verifies(real)


def test_no_flipped_bit_of_a_real_cam_s_signed_part_verifies(real):
    for bit in range(8 * 66, 8 * len(real)):
        flipped = (int.from_bytes(real) ^ 1 << bit).to_bytes(len(real))
        # A flip may also break the structure, or remove the key or the signature.
        with suppress(ValueError, IndexError, TypeError, AttributeError):
            assert not verifies(flipped)


def test_every_truncation_is_refused_with_its_place(real):
    for length in range(len(real)):
        with pytest.raises(WireError, match=r"TS 103 097 v1\.2\.1 at octet \d+: cut short"):
            read_message(real[:length])


def test_every_kind_of_header():
    wrapped = b"\4" + R + S + bytes(32)
    recipients = DIGEST + b"\1" + wrapped + DIGEST + UNKNOWN
    headers = h("01 0000000000000007 09  02 00000003  03") + CORNER + h("f001  04 06") + b"abcdef"
    headers += h("05 c12345") + UNKNOWN + b"\x81\0" + bytes(12) + b"\x82" + vector(recipients)
    read = read_message(message(headers))
    assert (read.generation_us, read.expiry_us, read.its_aid) == (7, 3_000_000, 0x12345)
    assert (read.location, read.requested) == ((*POSITION, 0xF001), [b"abc", b"def"])
    assert read.encryption == (0, bytes(12))
    assert read.recipients == [(DIGEST, 1, wrapped), (DIGEST, 240, b"private")]
    assert (read.payload, read.signer_kind, read.signature) == (b"data", None, None)


@pytest.mark.parametrize(
    ("info", "kind", "digest", "names"),
    [
        (b"\0", "self", None, []),
        (b"\1" + DIGEST, "digest", DIGEST, []),
        (b"\2" + certificate(name=b"car"), "certificate", None, [b"car"]),
        (
            b"\3" + vector(certificate(name=b"ca") + certificate(name=b"car")),
            "chain",
            None,
            [b"car", b"ca"],
        ),
        (b"\4\xf0" + DIGEST, "other-digest", DIGEST, []),
        (UNKNOWN, "unknown", None, []),
    ],
)
def test_every_kind_of_signer(info, kind, digest, names):
    read = read_message(message(b"\x80" + info + b"\5\x24"))
    assert (read.signer_kind, read.signer, read.its_aid) == (kind, digest, 36)
    assert [one.name for one in read.certificates] == names


def test_a_signature_covers_the_trailers_before_it_and_an_external_payload_takes_no_room():
    data = message(payload=b"\3", trailers=UNKNOWN + b"\1\0\3" + R + S + UNKNOWN)
    read = read_message(data)
    assert read.signature.covers == data[: data.index(b"\0\3" + R)]
    assert (read.signature.value, read.payload, read.length) == (R + S, b"", len(data))


def test_every_kind_of_attribute():
    keys = b"\0\0\2" + R + b"\1\1\0\3" + S + b"\2\xe1" + b"\3\2" + R
    read = read_certificate(
        certificate(attributes=keys + h("20 03 24 8100  21 03 25 01 07") + UNKNOWN)
    )
    assert (read.key, read.encryption_key) == ((0, b"\2" + R), (1, b"\0\3" + S))
    assert (read.assurance, read.permissions) == (0xE1, [(36, None), (256, None), (37, b"\7")])


@pytest.mark.parametrize(
    ("validity", "start_s", "end_s"),
    [
        ("00 00000009", None, 9),
        ("01 00000005 00000009", 5, 9),
        ("02 00000005 0002", 5, 7),
        ("02 00000005 2002", 5, 125),
        ("02 00000005 4002", 5, 7205),
        ("02 00000005 6002", 5, 432_005),
        ("02 ffffffff 9fff", 2**32 - 1, 2**32 - 1 + 8191 * 31_556_925),
    ],
)
def test_every_kind_of_period(validity, start_s, end_s):
    read = read_certificate(certificate(validity=h(validity) + UNKNOWN))
    assert (read.start_us, read.end_us) == (start_s and start_s * 10**6, end_s * 10**6)


@pytest.mark.parametrize(
    ("region", "expected"),
    [
        (b"\0", None),
        (b"\1" + CORNER + h("01f4"), ("circle", POSITION, 500)),
        (b"\2" + vector(CORNER * 4), ("rectangles", [(POSITION, POSITION)] * 2)),
        (b"\3" + vector(CORNER * 3), ("polygon", [POSITION] * 3)),
        (h("04 00 0114 8100"), ("identified", 0, 276, 256)),
        (UNKNOWN, ("unknown", 240)),
    ],
)
def test_every_kind_of_region(region, expected):
    assert read_certificate(certificate(validity=b"\3" + region)).region == expected


@pytest.mark.parametrize("r", [b"\2" + R, b"\3" + R, b"\4" + R + b"y" * 32])
def test_a_certificate_s_canonical_form_has_an_x_only_r(r):
    read = read_certificate(certificate(r=r))
    assert read.canonical == certificate() == read.signature.covers + b"\0\0" + R + S


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (h("02 fe ffffffffffffff"), "cut short"),
        (h("02 ff") + bytes(20), "56 bits"),
        (message(b"\0\0\0") + bytes(20), "at octet 3: cut short"),
        (message(h("0524 0525")), "twice"),
        (message(trailers=(b"\1\0\0" + R + S) * 2), "twice"),
        (message(b"\x80" + b"\2" * 100_000), "inside a certificate"),
        (message(b"\x80\3" + vector(certificate() * 9)), "chain"),
        (message(b"\x82\0"), "before the encryption parameters"),
        (message(trailers=b"\1\0\1" + R + S), "not a curve point"),
        (message(b"\x80\2" + certificate(validity=h("02 00000000 a001"))), "unit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_absurd_messages_are_refused(data, reason):
    with pytest.raises(WireError, match=reason):
        read_message(data)


@given(
    st.integers(0, 2**56 - 1),
    st.integers(0, 2**64 - 1),
    st.none() | st.tuples(*[st.integers(-(2**31), 2**31 - 1)] * 2, st.integers(0, 2**16 - 1)),
    st.integers(0, 20_000),
    st.sampled_from([0, 240]),
)
def test_what_is_written_is_read(its_aid, time_us, location, size, algorithm):
    fields = ts103097.headers(DIGEST, time_us, location, its_aid)
    signature = ts103097.signature(algorithm, R + S)
    covered = ts103097.message(fields, ts103097.PayloadType.SIGNED, bytes(size), len(signature))
    read = read_message(covered + signature)
    assert (read.its_aid, read.generation_us, read.location) == (its_aid, time_us, location)
    assert (read.payload, read.signer) == (bytes(size), DIGEST)
    assert (read.signature.covers, read.signature.value) == (covered, R + S)


def test_int_x_takes_the_fewest_bytes():
    assert [int_x(n).hex() for n in (0, 127, 128, 16383, 16384)] == [
        "00",
        "7f",
        "8080",
        "bfff",
        "c04000",
    ]


@given(
    st.lists(st.tuples(st.integers(0, 533), st.integers(0, 3), st.binary(max_size=3)), max_size=6)
)
def test_a_damaged_message_is_refused_or_read_consistently(real, edits):
    data = bytearray(real)
    for at, removed, inserted in edits:
        data[at : at + removed] = inserted
    with suppress(WireError):
        read = read_message(bytes(data))
        assert read.length <= len(data) and read.payload in data
        assert not read.signature or data.startswith(read.signature.covers)
        for one in read.certificates:
            assert read_certificate(one.canonical).canonical == one.canonical


@given(st.binary(max_size=60), st.binary(max_size=60))
def test_any_fields_are_refused_or_read_to_the_end(first, second):
    attached = b"\x80\2" + certificate(attributes=first, validity=second)
    for data in (message(first, trailers=second), message(attached)):
        with suppress(WireError):
            assert read_message(data).length == len(data)

"""Verdicts, and the trust, validity and freshness beside them."""

import pytest
from captures import bsm, decode, ethernet, hex_lines, pcap, wsm
from foreign_pki import ANY_PSID, NOW_S, NOW_UNIX_NS, certify, chain, circle, psid_list

from v2v._native.ts103097 import read_certificate
from v2v.decode import signers
from v2v.procedures.credentials import issue
from v2v.procedures.endpoint import PROCEDURES, Endpoint, Recipient
from v2v.procedures.suites import SUITES
from v2v.wire.ts103097 import Subject


@pytest.fixture
def read(tmp_path):
    def read(messages, *trusted, at_s=0, **options):
        packets = [ethernet(wsm(message)) for message in messages]
        (tmp_path / "x").write_bytes(pcap(packets, 1, NOW_UNIX_NS + at_s * 10**9))
        return decode(tmp_path / "x", [one.certificate.hex() for one in trusted], **options)

    return read


@pytest.mark.parametrize("tags", [(0, 0, 0), (0, 1, 2), (1, 3, 0), (2, 0, 3), (3, 2, 1)])
def test_chains_of_mixed_curves(read, tags):
    car, authority, root = chain(*tags)
    early, late = read([car.sign(bsm()), car.sign(bsm(), [car, authority])], root)
    assert early["certificate_arrives_later"] and "certificate_arrives_later" not in late
    for row in (early, late):
        assert (row["verdict"], row["trusted"], row["signer_id"]) == ("valid", True, car.id.hex())


def test_trust_needs_a_chain_to_a_given_certificate(read):
    car, authority, root = chain(0, 0, 0)
    whole = [car.sign(bsm(), [car, authority, root])]
    assert read(whole)[0]["trust_reason"] == f"root {root.id.hex()} is not trusted"
    assert not read(whole, chain(0, 0, 0)[2])[0]["trusted"]
    assert not read([car.sign(bsm(), [car])], root)[0]["trusted"]
    assert read([car.sign(bsm(), [car])], authority)[0]["trusted"]
    assert read([car.sign(bsm())], car)[0]["trusted"]
    assert read([car.sign(bsm())], root)[0]["verdict"] == "no-key"


def test_a_requested_certificate_completes_a_chain(read):
    car, authority, root = chain(0, 0, 0)
    rows = read([car.sign(bsm(), [car]), car.sign(bsm(), requested=authority)], root)
    assert [row["trusted"] for row in rows] == [True, True]


@pytest.mark.parametrize(
    ("root", "authority", "car", "reason"),
    [
        ({}, {}, {"psids": [0x21]}, "does not permit PSID 32"),
        ({}, {"grants": b"\x80" + psid_list(0x21)}, {}, "may not grant PSID 32"),
        ({"grants": b"\x80" + psid_list(0x21)}, {}, {}, "may not grant PSID 32"),
        ({"below": 1}, {}, {}, "at chain length 2"),
        ({}, {"grants": None}, {}, "may not issue"),
        ({}, {}, {"hours": (-1, 2)}, "not within its issuer's"),
        ({}, {"hours": (-2, 1)}, {}, "not within its issuer's"),
        ({}, {}, {"region": circle(43.1, -77, 1000)}, "outside"),
        ({"region": circle(43.1, -77, 1000)}, {}, {}, "outside"),
        ({}, {}, {"region": circle(43.001, -77, 1000)}, None),
    ],
)
def test_what_a_chain_does_not_allow(read, root, authority, car, reason):
    root = certify(None, **{"grants": ANY_PSID, "below": 2} | root)
    if authority.get("grants", 1) is None:
        root = certify(None, grants=ANY_PSID)
    authority = certify(root, **{"grants": ANY_PSID} | authority)
    car = certify(authority, **car)
    (row,) = read([car.sign(bsm(), [car, authority])], root)
    assert (row["verdict"], row["trusted"]) == ("valid", reason is None)
    assert reason is None or reason in row["trust_reason"]


@pytest.mark.parametrize("forged", [0, 1])
def test_a_forged_certificate_spoils_all_below_it(read, forged):
    def spoil(holder):
        holder.certificate = holder.certificate[:-1] + bytes([holder.certificate[-1] ^ 1])

    _, authority, root = chain(0, 0, 0)
    if forged:
        spoil(authority)
    car = certify(authority)
    if not forged:
        spoil(car)
    (row,) = read([car.sign(bsm(), [car, authority])], root)
    assert (row["verdict"], row["trusted"]) == ("invalid", False)
    assert (car, authority)[forged].id.hex() in row["reason"]


def test_a_long_chain_is_cut_off_without_harm_to_its_upper_part(read):
    holders = [certify(None, grants=ANY_PSID, below=2)]
    for _ in range(signers.MAX_CHAIN):
        holders.insert(0, certify(holders[0], grants=ANY_PSID))
    deep, near = certify(holders[0]), certify(holders[-2])
    rows = read([deep.sign(bsm(), [deep, *holders]), near.sign(bsm(), [near])], holders[-1])
    assert "over 8" in rows[0]["trust_reason"] and rows[1]["trusted"]


@pytest.mark.parametrize(
    ("heard_s", "expiry_s", "validity", "freshness"),
    [
        (29, None, "current", "fresh"),
        (31, None, "current", "stale"),
        (-31, None, "current", "future"),
        (600, NOW_S + 601, "current", "fresh"),
        (2, NOW_S + 1, "current", "stale"),
        (3600, None, "expired", "stale"),
        (-3601, None, "premature", "future"),
    ],
)
def test_times_are_judged_as_of_the_capture(read, heard_s, expiry_s, validity, freshness):
    car = chain(0, 0, 0)[0]
    (row,) = read([car.sign(bsm(), [car], expiry_s=expiry_s)], at_s=heard_s)
    assert (row["verdict"], row["validity"], row["freshness"]) == ("valid", validity, freshness)


@pytest.mark.parametrize("x", [b"\xff" * 32, (1).to_bytes(32)], ids=["oversize", "off the curve"])
def test_invalid_points_are_refused(read, x):
    car = certify(chain(0, 0, 0)[1], x=x)
    (row,) = read([car.sign(bsm(), [car])])
    assert row["verdict"] == "invalid" and "not a valid key" in row["reason"]


@pytest.mark.parametrize("scalar", [bytes(32), b"\xff" * 32])
def test_zero_and_oversize_scalars_are_refused(read, scalar):
    car = chain(0, 0, 0)[0]
    good = car.sign(bsm(), [car])
    bad = [good[:-32] + scalar, good[:-64] + scalar + good[-32:], good[:-64] + 2 * scalar]
    assert [row["verdict"] for row in read([good, *bad])] == ["valid", *["invalid"] * 3]


def test_signers_that_were_evicted_are_found_again(tmp_path, monkeypatch):
    monkeypatch.setattr(signers, "MAX_CACHE_BYTES", 30_000)
    _, authority, _ = chain(0, 0, 0)
    cars = [certify(authority) for _ in range(20)]
    messages = [car.sign(bsm(), attach and [car]) for attach in ((), True, ()) for car in cars]
    (tmp_path / "x").write_bytes(hex_lines(messages))
    rows = decode(tmp_path / "x", [authority.certificate.hex()])
    assert [(row["verdict"], row["trusted"]) for row in rows] == [("valid", True)] * 60
    assert sum("certificate_arrives_later" in row for row in rows) == 20


def test_revocation_lists_and_encrypted_data_are_named(tmp_path):
    car = certify(chain(0, 0, 0)[1], psids=[0x100])
    encrypted = b"\x03\x82\x01\x01\x80" + bytes(8) + b"\x80" + bytes(12) + b"\x14" + bytes(20)
    (tmp_path / "x").write_bytes(hex_lines([car.sign(b"\x01list", [car], 0x100), encrypted]))
    assert [(row["message"], row["verdict"]) for row in decode(tmp_path / "x")] == [
        ("CRL", "valid"),
        ("encrypted", "encrypted"),
    ]


@pytest.mark.parametrize("name", ["p256-sha256-aes128", "p224-sha224-aes128", "p384-sha384-aes256"])
def test_the_six_procedures_of_ts_103_097_v1_2_1(tmp_path, name):
    rights = {36: b""}, NOW_UNIX_NS - 10**10, NOW_UNIX_NS + 10**10
    root = issue(SUITES[name], Subject.ROOT, None, *rights)
    ticket = issue(SUITES[name], Subject.TICKET, root, *rights, decrypts=True)
    sender, to = Endpoint(ticket, []), Recipient(read_certificate(ticket.certificate))
    messages = [
        sender.encap(how, b"payload", 36, NOW_UNIX_NS, to=to if how.encrypts else None)
        for how in PROCEDURES.values()
    ]
    (tmp_path / "x").write_bytes(hex_lines(messages))
    rows = decode(tmp_path / "x", [root.certificate.hex()])
    assert [(row["verdict"], row.get("trusted"), row["message"]) for row in rows] == [
        (
            "valid" if how.signs else "encrypted",
            how.signs or None,
            ("data", "encrypted")[how.encrypts],
        )
        for how in PROCEDURES.values()
    ]

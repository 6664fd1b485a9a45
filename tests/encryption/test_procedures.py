"""The paper's six procedures."""

import json
import shutil
import subprocess
from dataclasses import replace

import dpkt
import pytest

from v2v._native.ts103097 import read_certificate, read_message
from v2v.bench.procedures import measure
from v2v.crypto.ecies import CipherError
from v2v.model import SECOND
from v2v.procedures import RefusedError, endpoint
from v2v.procedures.credentials import issue
from v2v.procedures.endpoint import PROCEDURES, Endpoint, Recipient
from v2v.procedures.suites import STANDARD, SUITES
from v2v.wire import ts103097
from v2v.wire.ieee1609dot2 import to_time64
from v2v.wire.ts103097 import CAM, DENM, PayloadType, Subject

NOW = 1_800_000_000 * SECOND
HOUR = 3600 * SECOND
GRANT = {CAM: b"\1\0\0", DENM: b"\1\0\0\0"}, NOW - HOUR, NOW + HOUR
HERE = (490123825, -84243049, 1150)
PAYLOAD = b"Is the bridge open?"


class World:
    def __init__(self, suite=STANDARD):
        self.suite = suite
        self.root = issue(suite, Subject.ROOT, None, *GRANT)
        self.authority = issue(suite, Subject.AUTHORITY, self.root, *GRANT)
        self.car, self.rsu = self.ticket(), self.ticket()
        self.receiver = Endpoint(self.rsu, [self.authority.certificate])

    def ticket(self):
        return issue(self.suite, Subject.TICKET, self.authority, *GRANT, decrypts=True)

    def send(self, name, sender=None, payload=PAYLOAD, its_aid=DENM, now_ns=NOW, location=HERE):
        procedure = PROCEDURES[name]
        to = Recipient(read_certificate(self.rsu.certificate)) if procedure.encrypts else None
        sender = Endpoint(sender or self.car, [])
        return sender.encap(procedure, payload, its_aid, now_ns, location, to)

    def refusal(self, message, now_ns=NOW):
        try:
            self.receiver.decap(message, now_ns)
        except RefusedError as error:
            return error.reason
        return None


@pytest.fixture
def world():
    return World()


@pytest.mark.parametrize("suite", SUITES)
def test_every_procedure_round_trips(suite):
    world = World(SUITES[suite])
    assert world.refusal(world.send("sign")) == "unknown-signer"
    for name in reversed(PROCEDURES):
        message = world.send(name)
        opened = world.receiver.decap(message, NOW)
        assert (opened.payload, opened.its_aid) == (PAYLOAD, DENM)
        assert opened.sender == ts103097.digest(world.car.certificate)
        assert opened.authenticated == ("sign" in name)
        assert opened.encrypted == ("encrypt" in name) == (PAYLOAD not in message)
        assert (world.car.certificate in message) == ("cert" in name)


@pytest.mark.parametrize("suite", ["p256-sha256-aes128", "p192-sha256-aes256"])
@pytest.mark.parametrize("name", PROCEDURES)
def test_no_flip_of_a_protected_bit_is_accepted(suite, name):
    world = World(SUITES[suite])
    assert world.refusal(world.send("sign+cert")) is None
    message = world.send(name)
    read = read_message(message)
    if read.signature:
        protected = {(at, bit) for at in range(len(message)) for bit in range(8)}
        # R's form is outside the signature, and x-only becomes compressed with the same x.
        protected -= {(len(message) - 65, 1)} if world.suite == STANDARD else set()
    else:
        parts = [read.encryption[1], read.recipients[0][0], read.recipients[0][2], read.payload]
        parts += [
            part
            for one in read.certificates
            for part in (one.signature.covers, one.signature.value)
        ]
        spans = [range(message.index(part), message.index(part) + len(part)) for part in parts]
        protected = {(at, bit) for span in spans for at in span for bit in range(8)}
        # V and its negative give the same x, and so the same key.
        protected -= {(spans[2].start, 0)}
    for at, bit in protected:
        flipped = message[:at] + bytes([message[at] ^ 1 << bit]) + message[at + 1 :]
        assert world.refusal(flipped), (at, bit)


def test_sizes_are_the_sums_of_the_format_s_fields(world):
    minimal = issue(STANDARD, Subject.TICKET, world.authority, {DENM: b"\1\0\0"}, *GRANT[1:])
    assert len(minimal.certificate) == 133
    sizes = [len(world.send(name, minimal, bytes(100))) - 100 for name in PROCEDURES]
    assert sizes == [104, 230, 143, 269, 210, 336]


def test_a_sender_can_be_answered(world):
    car = Endpoint(world.car, [world.authority.certificate])
    to = world.receiver.recipient(world.receiver.decap(world.send("encrypt+cert"), NOW).sender)
    reply = world.receiver.encap(PROCEDURES["sign-encrypt+cert"], b"Yes", DENM, NOW, HERE, to)
    assert car.decap(reply, NOW).payload == b"Yes"
    assert world.refusal(reply) == "not-addressed"
    with pytest.raises(CipherError, match="no encryption key"):
        Recipient(read_certificate(world.root.certificate))


def test_keys_and_nonces_are_never_reused(world):
    first, second = (read_message(world.send("encrypt")) for _ in "ab")
    assert first.encryption != second.encryption
    assert first.recipients[0][2][:33] != second.recipients[0][2][:33]


def test_a_certificate_must_follow_from_a_trusted_issuer(world):
    aids, start_ns, end_ns = GRANT
    impostor = replace(world.authority, sign=world.root.sign)
    for subject, issuer, *grant in [
        (Subject.TICKET, World().authority, *GRANT),
        (Subject.TICKET, impostor, *GRANT),
        (Subject.TICKET, None, *GRANT),
        (Subject.AUTHORITY, world.authority, *GRANT),
        (Subject.TICKET, world.authority, aids | {99: b""}, start_ns, end_ns),
        (Subject.TICKET, world.authority, aids, start_ns, end_ns + SECOND),
        (Subject.TICKET, world.authority, aids, start_ns - SECOND, end_ns),
        (Subject.TICKET, world.authority, aids, start_ns, NOW - SECOND),
    ]:
        sender = issue(STANDARD, subject, issuer, *grant)
        assert world.refusal(world.send("sign+cert", sender)) == "untrusted"
        assert world.refusal(world.send("encrypt+cert", sender)) == "untrusted"
        assert world.refusal(world.send("sign", sender)) == "unknown-signer"


def test_an_attached_chain_leads_to_the_root(world):
    def send(*chain):
        certificates = [one.certificate for one in chain]
        fields = ts103097.headers(certificates, to_time64(NOW), None, CAM)
        covered = ts103097.message(fields, PayloadType.SIGNED, PAYLOAD, 66)
        return covered + ts103097.signature(0, chain[0].sign(covered))

    world.receiver = Endpoint(world.rsu, [world.root.certificate])
    assert world.refusal(send(world.car)) == "untrusted"
    assert world.refusal(send(world.car, world.authority)) is None
    other = World()
    assert world.refusal(send(other.car, other.authority, other.root)) == "untrusted"
    from_a_ticket = issue(STANDARD, Subject.TICKET, world.car, *GRANT)
    assert world.refusal(send(from_a_ticket, world.car, world.authority)) == "untrusted"


def test_a_signed_message_must_be_permitted_and_fresh(world):
    assert world.refusal(world.send("sign+cert", its_aid=99)) == "untrusted"
    cam, denm = world.send("sign", its_aid=CAM), world.send("sign")
    ages_ms = (-41, -40, 2000, 2001)
    assert [world.refusal(cam, NOW + ms * 10**6) for ms in ages_ms] == [
        "stale",
        None,
        None,
        "stale",
    ]
    assert [world.refusal(denm, NOW + s * SECOND) for s in (600, 601)] == [None, "stale"]
    assert world.refusal(world.send("sign", now_ns=NOW + 2 * HOUR), NOW + 2 * HOUR) == "untrusted"


def test_a_message_must_be_whole_and_secured(world):
    message = world.send("sign+cert")
    fields = ts103097.headers([world.car.certificate], to_time64(NOW), None, CAM)
    bare = [ts103097.message(fields, kind, PAYLOAD) for kind in (0, 1, 4, 9)]
    for data in (b"", message[:-1], message + b"\0", *bare):
        assert world.refusal(data) == "malformed"


def test_the_oldest_sender_is_forgotten(world, monkeypatch):
    monkeypatch.setattr(endpoint, "MAX_SENDERS", 2)
    senders = [world.ticket() for _ in range(3)]
    assert not any(world.refusal(world.send("sign+cert", one)) for one in senders)
    refusals = [world.refusal(world.send("sign", one)) for one in senders]
    assert (refusals, world.receiver.evictions) == (["unknown-signer", None, None], 1)


def test_tshark_reads_signed_messages_down_to_the_cam(world, shared, need, tmp_path):
    need(shutil.which("tshark"), "tshark")
    cam = read_message(bytes.fromhex((shared / "wire/eu-v2-signed-cam.hex").read_text())).payload
    messages = [world.send(name, payload=cam, its_aid=CAM) for name in ("sign", "sign+cert")]
    ethernet_and_basic_header = b"\xff" * 6 + bytes.fromhex("020000000001 8947 12001a01")
    with (tmp_path / "ours.pcap").open("wb") as file:
        dpkt.pcap.Writer(file).writepkts((0, ethernet_and_basic_header + m) for m in messages)
    fields = ["geonw.sec.lon", "geonw.sec.signature.s", "its.stationID", "_ws.malformed"]
    command = ["tshark", "-n", "-r", tmp_path / "ours.pcap", "-Tfields", "-Eoccurrence=l"]
    output = subprocess.check_output([*command, *(f"-e{field}" for field in fields)], text=True)
    expected = [[str(HERE[1]), message[-32:].hex(), "1049592", ""] for message in messages]
    assert [line.split("\t") for line in output.splitlines()] == expected


def test_the_benchmark_counts_only_round_trips_that_succeed(monkeypatch):
    monkeypatch.setattr(endpoint.ecies, "decrypt", lambda key, nonce, ciphertext: b"wrong")
    counts = [row["round_trips"] for row in measure(["p256-sha256-aes128"], 15)]
    assert counts == [15, 15, 0, 0, 0, 0]


def test_the_benchmark_s_command(cli):
    command = "bench", "procedures", "--iterations", 30, "--suites"
    output = cli(*command, "p256-sha256-aes128", "--json").stdout
    rows = [json.loads(line) for line in output.splitlines()]
    assert [(row["procedure"], row["round_trips"]) for row in rows] == [(p, 30) for p in PROCEDURES]
    assert (rows[0]["overhead_bytes"], rows[0]["paper_overhead_bytes"]) == (104, 106)
    assert "paper_decap" in cli(*command, "p256-sha256-aes128").stdout
    refused = cli(*command, "p256")
    assert refused.returncode == 2 and "p256-sha256-aes128" in refused.stderr

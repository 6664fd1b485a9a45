"""The benchmark of Javed, Ben Hamida and Znaidi (2016): ENCAP and DECAP of six procedures."""

import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import sqrt
from statistics import NormalDist, fmean, stdev
from typing import Any

from v2v._native.ts103097 import read_certificate
from v2v.crypto.ecdsa import P256
from v2v.model import SECOND
from v2v.procedures import RefusedError
from v2v.procedures.credentials import issue
from v2v.procedures.endpoint import PROCEDURES, Endpoint, Procedure, Recipient
from v2v.procedures.suites import SUITES, Suite
from v2v.wire.ts103097 import DENM, Subject

PAYLOAD_BYTES = 100
_BATCH = 10
_LOCATION = (430_846_000, -776_743_000, 1500)
_PERMISSIONS = {DENM: b"\x01\x00\x00"}
_Z_95 = NormalDist().inv_cdf(0.975)

# The paper's overheads are for P-256 with AES-128. It gives none for encrypt+cert.
_PAPER_BYTES = {
    ("p256-sha256-aes128", procedure): size
    for procedure, size in zip(PROCEDURES, (106, 288, 171, None, 237, 418), strict=True)
}
# ENCAP and DECAP on its Xeon, with Bouncy Castle and no certificate.
_PAPER_MS = {
    ("p192-sha256-aes128", "sign"): (0.19, 1.49),
    ("p192-sha256-aes128", "encrypt"): (0.92, 1.44),
    ("p224-sha256-aes128", "sign"): (0.26, 2.08),
    ("p224-sha256-aes128", "encrypt"): (1.28, 1.99),
    ("p256-sha256-aes128", "sign"): (0.37, 3.01),
    ("p256-sha256-aes128", "encrypt"): (1.84, 2.87),
    ("p384-sha384-aes128", "sign"): (0.85, 8.38),
    ("p384-sha384-aes128", "encrypt"): (5.29, 8.03),
}
_PAPER_VERIFY_MS = _PAPER_MS["p256-sha256-aes128", "sign"][1]


@dataclass
class Row:
    procedure: Procedure
    sender: Endpoint
    receiver: Endpoint
    to: Recipient | None
    round_trips: int = 0
    overhead_bytes: int = 0
    encap_ns: list[int] = field(default_factory=list)
    decap_ns: list[int] = field(default_factory=list)

    def run(self, now_ns: int) -> None:
        payload, opened = secrets.token_bytes(PAYLOAD_BYTES), None
        start_ns = time.thread_time_ns()
        message = self.sender.encap(self.procedure, payload, DENM, now_ns, _LOCATION, self.to)
        sent_ns = time.thread_time_ns()
        with suppress(RefusedError):
            opened = self.receiver.decap(message, now_ns)
        self.decap_ns.append(time.thread_time_ns() - sent_ns)
        self.encap_ns.append(sent_ns - start_ns)
        self.overhead_bytes = len(message) - PAYLOAD_BYTES
        expected = payload, self.procedure.signs
        self.round_trips += bool(opened and (opened.payload, opened.authenticated) == expected)


def measure(
    suites: Sequence[str], iterations: int, track: Callable[[range], Iterable[int]] = iter
) -> Iterator[dict[str, Any]]:
    """The rows and their baseline take turns, so that a change in the host's speed hits all."""
    now_ns = time.time_ns()
    rows = {
        (suite, name): row
        for suite in suites
        for name, row in rows_of(SUITES[suite], now_ns).items()
    }
    time_bare_verify = bare_verify_timer()
    baseline_ns: list[int] = []
    for done in track(range(0, iterations, _BATCH)):
        batch = range(min(_BATCH, iterations - done))
        for row in rows.values():
            for _ in batch:
                row.run(now_ns)
            baseline_ns.append(time_bare_verify())
    for (suite, name), row in rows.items():
        yield _record(suite, name, row, fmean(baseline_ns) / 1e6)


def rows_of(suite: Suite, now_ns: int) -> dict[str, Row]:
    grant = _PERMISSIONS, now_ns, now_ns + 3600 * SECOND
    authority = issue(suite, Subject.AUTHORITY, issue(suite, Subject.ROOT, None, *grant), *grant)
    # The sender has an encryption key too, or it could not be answered.
    tickets = [issue(suite, Subject.TICKET, authority, *grant, decrypts=True) for _ in range(2)]
    sender, receiver = (Endpoint(ticket, [authority.certificate]) for ticket in tickets)
    receiver.learn([read_certificate(tickets[0].certificate)], now_ns)
    to = sender.recipient(sender.learn([read_certificate(tickets[1].certificate)], now_ns))
    return {
        name: Row(procedure, sender, receiver, to if procedure.encrypts else None)
        for name, procedure in PROCEDURES.items()
    }


def bare_verify_timer() -> Callable[[], int]:
    secret, public = P256.generate()
    payload, verify = bytes(PAYLOAD_BYTES), P256.verifier(public)
    signature = P256.signer(secret)(payload)

    def time_bare_verify() -> int:
        verify(payload, signature)  # Warms the caches, as a row's batch does for itself.
        start_ns = time.thread_time_ns()
        verify(payload, signature)
        return time.thread_time_ns() - start_ns

    return time_bare_verify


def _record(suite: str, name: str, row: Row, baseline_ms: float) -> dict[str, Any]:
    record: dict[str, Any] = {
        "suite": suite,
        "procedure": name,
        "iterations": len(row.encap_ns),
        "round_trips": row.round_trips,
        "overhead_bytes": row.overhead_bytes,
        "paper_overhead_bytes": _PAPER_BYTES.get((suite, name)),
        "baseline_ms": round(baseline_ms, 5),
    }
    published = _PAPER_MS.get((suite, name), (None, None))
    steps = zip(("encap", "decap"), (row.encap_ns, row.decap_ns), published, strict=True)
    for step, times_ns, paper_ms in steps:
        mean_ms = fmean(times_ns) / 1e6
        record |= {
            f"{step}_ms": round(mean_ms, 5),
            f"{step}_ci95_ms": round(_Z_95 * stdev(times_ns) / sqrt(len(times_ns)) / 1e6, 5),
            f"{step}_ratio": round(mean_ms / baseline_ms, 3),
            f"paper_{step}_ms": paper_ms,
            f"paper_{step}_ratio": paper_ms and round(paper_ms / _PAPER_VERIFY_MS, 3),
        }
    return record

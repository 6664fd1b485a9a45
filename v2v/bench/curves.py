"""The groups' speeds in CPU time, beside OpenSSL's P-256 and the ratios that the paper published.

The paper is Routis, Dagas and Roussaki, 2024. Every row takes its turn in every round, so that a
change in the host's speed hits all.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from random import Random
from statistics import median
from typing import Any, NamedTuple

from cryptography.hazmat.primitives.asymmetric import ec

from v2v.crypto import ecdsa, entropy, group
from v2v.crypto.groups import Group, catalogue, ecqv, elgamal, embedding, signatures

Record = dict[str, Any]
_SUBJECT = ecqv.Subject(b"vehicle", b"ca", 0, 1)
_MESSAGE_BYTES = 100
_TARGETS = {"g2-127": 3, "g3-86": 6}  # Of a variable-base multiplication, in OpenSSL's.


class Operation(NamedTuple):
    table: str
    # What OpenSSL does in its place. `cryptography` cannot add points, so where it lacks the whole
    # operation, these are only its multiplications.
    openssl: tuple[str, ...]
    paper: dict[int, float]  # By genus: the paper's time over that of its P-256.
    p256_library: str = "RustCrypto"  # Whose multiplications take most of the time there.


OPERATIONS = {
    "variable-base": Operation("multiplication", ("ecdh",), {}),
    "fixed-base": Operation("multiplication", ("keygen",), {}, "OpenSSL"),
    "double": Operation("multiplication", ("verify",), {}),
    "key-generation": Operation("paper", ("keygen",), {2: 16, 3: 27}, "OpenSSL"),
    "certificate-generation": Operation("paper", ("keygen",), {2: 15, 3: 25}, "OpenSSL"),
    "public-key-extraction": Operation("paper", ("ecdh",), {2: 15, 3: 25}),
    "private-key-reception": Operation("paper", ("keygen", "ecdh"), {}),
    # The paper has ECC encoding about 38% slower, and decoding about 50% faster.
    "encoding": Operation("paper", (), {2: 0.72, 3: 0.72}),
    "decoding": Operation("paper", (), {2: 2, 3: 2}),
    "encryption": Operation("paper", ("keygen", "ecdh"), {2: 13, 3: 21}),
    "decryption": Operation("paper", ("ecdh",), {2: 13, 3: 21}),
    "signing": Operation("paper", ("sign",), {}, "OpenSSL"),
    "verification": Operation("paper", ("verify",), {2: 5.3, 3: 8.3}, "OpenSSL"),
}


class Sample(NamedTuple):
    work: Callable[[], Any]
    is_right: Callable[[Any], bool]


@dataclass
class Series:
    rounds_us: list[float] = field(default_factory=list)
    samples: int = 0
    successes: int = 0

    def time(self, samples: Sequence[Sample]) -> None:
        """The first sample only warms the caches."""
        first, *timed = samples
        first.work()
        started_ns = time.thread_time_ns()
        results = [sample.work() for sample in timed]
        self.rounds_us.append((time.thread_time_ns() - started_ns) / 1000 / len(timed))
        self.samples += len(timed)
        self.successes += sum(one.is_right(got) for one, got in zip(timed, results, strict=True))


def time_rounds(
    groups: Sequence[Group], rounds: int, iterations: int
) -> dict[tuple[Group | None, str], Series]:
    """By group and operation. None is OpenSSL."""
    series: dict[tuple[Group | None, str], Series] = {}
    for number in range(rounds):
        batches: dict[tuple[Group | None, str], list[Sample]] = {}
        for one in (None, *groups):
            made = [_ours(one) if one else _openssl() for _ in range(1 + iterations)]
            batches |= {(one, name): [samples[name] for samples in made] for name in made[0]}
        for key in Random(number).sample(list(batches), len(batches)):
            series.setdefault(key, Series()).time(batches[key])
    return series


def measure(names: Sequence[str], rounds: int, iterations: int) -> Iterator[Record]:
    groups = [group(name) for name in dict.fromkeys([catalogue.P256, *names])]
    series = time_rounds(groups, rounds, iterations)
    for name, operation in OPERATIONS.items():
        parts = (series[None, part].rounds_us for part in operation.openssl)
        openssl_us = [sum(times_us) for times_us in zip(*parts, strict=True)]
        baselines = {"p256": series[groups[0], name].rounds_us, "openssl": openssl_us}
        checked = all(
            series[None, part].successes == series[None, part].samples for part in operation.openssl
        )
        for one in groups:
            yield _record(name, one, series[one, name], baselines) | {"openssl_right": checked}


def _record(name: str, of: Group, series: Series, baselines: dict[str, list[float]]) -> Record:
    operation = OPERATIONS[name]
    p256_library = operation.p256_library
    record: Record = {"table": operation.table, "operation": name, "group": of.name}
    record |= {"security": of.security, "library": p256_library if of.genus == 1 else of.library}
    record |= {"caveat": of.caveat}
    record |= {"samples": series.samples, "successes": series.successes}
    record |= {"cpu_us": round(median(series.rounds_us), 2), "p256_library": p256_library}
    for baseline, times_us in baselines.items():
        ratios = [ours / theirs for ours, theirs in zip(series.rounds_us, times_us, strict=False)]
        record[f"{baseline}_us"] = round(median(times_us), 2) if ratios else None
        record[f"times_{baseline}"] = round(median(ratios), 3) if ratios else None
    return record | {
        "openssl_work": " + ".join(operation.openssl) or None,
        "paper_times_p256": operation.paper.get(of.genus),
        "target_times_openssl": _TARGETS.get(of.name) if name == "variable-base" else None,
    }


def _openssl() -> dict[str, Sample]:
    curve, ecdh, message = ec.SECP256R1(), ec.ECDH(), entropy.token_bytes(_MESSAGE_BYTES)
    own, other = ec.generate_private_key(curve), ec.generate_private_key(curve)
    public, shared = other.public_key(), other.exchange(ecdh, own.public_key())
    secret_key, public_key = ecdsa.P256.generate()
    sign, verify = ecdsa.P256.signer(secret_key), ecdsa.P256.verifier(public_key)
    signature = sign(message)
    return {
        "ecdh": Sample(lambda: own.exchange(ecdh, public), shared.__eq__),
        "keygen": Sample(lambda: ec.generate_private_key(curve), lambda key: key.key_size == 256),
        "sign": Sample(lambda: sign(message), lambda made: verify(message, made)),
        "verify": Sample(lambda: verify(message, signature), bool),
    }


def _ours(g: Group) -> dict[str, Sample]:
    """Fresh inputs for every operation. The paper's ten read and write what goes on the air."""
    (ca, key), j, k = (g.keypair(), g.keypair()), g.random_scalar(), g.random_scalar()
    request, blocks = bytes(key.public), embedding.of(g)
    certificate, share = ecqv.issue(ca, key.public, _SUBJECT)
    certified = ecqv.receive(certificate, share, key.secret, ca.public)
    block, message = entropy.token_bytes(blocks.block_bytes), entropy.token_bytes(_MESSAGE_BYTES)
    element = blocks.embed(block)
    sign, verify = signatures.signer(key), signatures.verifier(key.public)

    def generate() -> tuple[int, bytes]:
        secret, public = g.keypair()
        return secret, bytes(public)

    def encrypt() -> list[bytes]:
        return [bytes(part) for part in elgamal.encrypt_element(key.public, element)]

    def decrypt(c1: bytes, c2: bytes) -> object:
        return elgamal.decrypt_element(key.secret, g.decode_key(c1), g.decode(c2))

    def is_issued(issued: tuple[bytes, int]) -> bool:
        secret = issued[1] + ecqv.certificate_hash(issued[0], g.known_order()) * key.secret
        return g.generator * secret == ecqv.public_key(issued[0], ca.public)

    ciphertext, signature = encrypt(), sign(message)
    return {
        "variable-base": Sample(lambda: key.public * k, (g.generator * (key.secret * k)).__eq__),
        "fixed-base": Sample(lambda: g.generator * k, lambda got: -got == -g.generator * k),
        "double": Sample(
            lambda: g.combine((j, g.generator), (k, key.public)),
            (g.generator * (j + k * key.secret)).__eq__,
        ),
        "key-generation": Sample(generate, lambda got: g.decode(got[1]) == g.generator * got[0]),
        "certificate-generation": Sample(
            lambda: ecqv.issue(ca, g.decode_key(request), _SUBJECT), is_issued
        ),
        "public-key-extraction": Sample(
            lambda: ecqv.public_key(certificate, ca.public), certified.public.__eq__
        ),
        "private-key-reception": Sample(
            lambda: ecqv.receive(certificate, share, key.secret, ca.public), certified.__eq__
        ),
        "encoding": Sample(lambda: blocks.embed(block), lambda got: blocks.extract(got) == block),
        "decoding": Sample(lambda: blocks.extract(element), block.__eq__),
        "encryption": Sample(encrypt, lambda got: decrypt(*got) == element),
        "decryption": Sample(lambda: decrypt(*ciphertext), element.__eq__),
        "signing": Sample(lambda: sign(message), lambda made: verify(message, made)),
        "verification": Sample(lambda: verify(message, signature), bool),
    }

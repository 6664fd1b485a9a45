"""Checks of the curves and the cryptography that Routis, Dagas and Roussaki printed."""

import itertools
import math
from collections import Counter
from hashlib import sha3_256
from random import Random
from typing import Annotated

from pydantic import Field

from v2v.crypto import group
from v2v.crypto.groups import Group, catalogue, signatures
from v2v.fleet.section import Section, one_of
from v2v.reproduce.measure import Setup, Values, measure
from v2v.reproduce.measures.hecc import Groups
from v2v.reproduce.values import MEASURED, MODELLED, Value, share

_POINTS = 100
_Jacobian = Annotated[
    str, one_of(lambda: [one for one in catalogue.NAMES if one != catalogue.P256])
]


class Trials(Section):
    groups: tuple[_Jacobian, ...] = Field(min_length=1, max_length=20)
    trials: int = Field(ge=1, le=100_000)
    guesses: int = Field(ge=1, le=1000)


class Equations(Section):
    """Each is the coefficients of an f in y² = f(x), with the constant first."""

    group: _Jacobian
    equations: dict[str, tuple[int, ...]] = Field(min_length=1, max_length=10)


class Tiny(Section):
    """y² = x³ + ax + b, modulo p."""

    p: int = Field(ge=5, le=1_000_000)
    a: int
    b: int


@measure(Groups)
def curves(setup: Setup[Groups]) -> Values:
    """GROUP.bits and .digits of its order, and .security: the most that the known attacks leave."""
    for one in map(group, setup.parameters.groups):
        if one.order:
            # Not times the order itself, which a group would reduce to 0 unchecked.
            element = one.keypair().public
            is_order = not element * (one.order - 1) + element
            for name, size in (("bits", one.order.bit_length()), ("digits", len(str(one.order)))):
                yield f"{one.name}.{name}", Value(size, MEASURED).counted(is_order, 1)
        # Pollard's rho, or the index calculus of Gaudry, Thomé, Thériault and Diem (2007).
        if one.genus == 3:
            bits = 4 / 3 * math.log2(one.arithmetic.prime())
            yield f"{one.name}.security", Value(bits, MODELLED)
        elif one.order:
            yield f"{one.name}.security", Value(math.log2(one.order) / 2, MODELLED)


@measure(Equations)
def equations(setup: Setup[Equations]) -> Values:
    """By each equation's name, the share of the group's points that satisfy it."""
    curve, random = group(setup.parameters.group).arithmetic, Random(1)
    p = curve.prime()
    tried = ((x, curve.ordinate(x)) for x in iter(lambda: random.randrange(p), None))
    points = [*itertools.islice(((x, y) for x, y in tried if y is not None), _POINTS)]
    for name, f in setup.parameters.equations.items():
        misses = (y * y - sum(c * pow(x, n, p) for n, c in enumerate(f)) for x, y in points)
        yield name, Value(sum(miss % p == 0 for miss in misses) / _POINTS, MEASURED)


@measure(Trials)
def weaknesses(setup: Setup[Trials]) -> Values:
    """Shares: GROUP.ca-key where the order is unknown, and otherwise .twin and .twin-accepted."""
    terms, random = setup.parameters, Random(1)
    for one in map(group, terms.groups):
        if one.order:
            twins = [_twin(one, random.randbytes(8)) for _ in range(terms.trials)]
            for name, hits in zip(("twin", "twin-accepted"), zip(*twins, strict=True), strict=True):
                yield f"{one.name}.{name}", Value(sum(hits) / terms.trials, MEASURED)
        else:
            found = sum(_leaks(one, terms.guesses, random) for _ in range(terms.trials))
            yield f"{one.name}.ca-key", share(found, terms.trials, MEASURED)


def _twin(of: Group, message: bytes) -> tuple[bool, bool]:
    """Whether (-A, n - b) meets the paper's equation, and whether our verifier takes it."""
    key, n = of.keypair(), of.known_order()
    signature = signatures.signer(key)(message)
    a, b = (
        -of.decode(signature[: of.element_bytes]),
        n - int.from_bytes(signature[of.element_bytes :]),
    )
    algorithm = signatures.ElGamal(of, of.name, 0)
    left = of.combine((algorithm.phi(bytes(a)), key.public), (b, a))
    accepted = algorithm.verify(key.public, message, bytes(a) + b.to_bytes(of.scalar_bytes))
    return left == of.generator * algorithm.digest(message), accepted


def _leaks(of: Group, guesses: int, random: Random) -> bool:
    """Issues a share with no order to reduce it by, then seeks the CA's key as its requester."""
    secret, k = (random.randrange(1, of.arithmetic.prime() ** of.genus) for _ in range(2))
    public = of.generator * secret
    e = int.from_bytes(sha3_256(bytes(of.generator * k)).digest())
    r = e * k + secret
    return any(of.generator * (r % e + guess * e) == public for guess in range(guesses))


@measure(Tiny)
def tiny(setup: Setup[Tiny]) -> Values:
    """The curve's `points`, and the `bits` of a search through all of them."""
    terms = setup.parameters
    roots = Counter(y * y % terms.p for y in range(terms.p))
    points = 1 + sum(roots[(x**3 + terms.a * x + terms.b) % terms.p] for x in range(terms.p))
    yield "points", Value(points, MEASURED)
    yield "bits", Value(math.log2(points), MEASURED)

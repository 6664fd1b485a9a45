"""Sizes from real signatures, and the links of `v2v bench split`."""

import gc
import itertools
import operator
from random import Random
from statistics import fmean, median
from typing import Annotated

from pydantic import AfterValidator, Field

from v2v import registry
from v2v._native.mldsa import Key, Layout
from v2v.bench.rig import make_plan
from v2v.bench.schemes.trials import Keys
from v2v.bench.sizes import describe
from v2v.bench.split import METHODS, Link
from v2v.fleet.link import MTU_PROFILES
from v2v.fleet.section import Section, Share, one_of
from v2v.model import BSM_PSID, MS
from v2v.reproduce.measure import Setup, Values, measure
from v2v.reproduce.measures.timing import Scheme, mean_ms
from v2v.reproduce.values import MEASURED, MODELLED, Value, combine, mean, share
from v2v.schemes.signed import SignedScheme
from v2v.wire import ieee1609dot2, pieces

_MESSAGE = b"a message"
_COEFFICIENTS = 256


def _signed(name: str) -> SignedScheme:
    if not isinstance(scheme := registry.scheme(name), SignedScheme):
        raise ValueError(f"`{name}` has no signature to split. Choose one such as ml-dsa-44.")
    return scheme


def _layout(name: str) -> Layout:
    if not ((layout := pieces.layout_of(_signed(name).algorithm)) and layout.standard):
        raise ValueError(f"`{name}` cannot be verified block by block. Choose a level of ML-DSA.")
    return layout


_Signed = Annotated[Scheme, AfterValidator(lambda name: _signed(name) and name)]
_Incremental = Annotated[Scheme, AfterValidator(lambda name: _layout(name) and name)]
_Mtu = Annotated[str, one_of(lambda: MTU_PROFILES)]
_Method = Annotated[str, one_of(lambda: METHODS)]


class Schemes(Section):
    schemes: tuple[_Signed, ...] = Field(min_length=1, max_length=30)


class Sizes(Schemes):
    piece_bytes: int = Field(ge=600, le=12_000)


class Links(Schemes):
    mtus: tuple[_Mtu, ...] = Field(default=("wave",), min_length=1, max_length=4)
    methods: tuple[_Method, ...] = Field(default=("structured",), min_length=1, max_length=3)

    def named(self) -> dict[str, tuple[str, str, str]]:
        """A link is SCHEME.MTU, and then .METHOD if there are several."""
        every = itertools.product(self.schemes, self.mtus, self.methods)
        return {".".join(one if len(self.methods) > 1 else one[:2]): one for one in every}

    def opened(self) -> dict[str, Link]:
        return {
            name: Link(_signed(scheme), method, MTU_PROFILES[mtu])
            for name, (scheme, mtu, method) in self.named().items()
        }


class Frames(Links):
    piece_bytes: int = Field(default=1400, ge=600, le=12_000)  # Of a certificate.


class Times(Links):
    rounds: int = Field(ge=2, le=1000)
    messages: int = Field(ge=1, le=10_000)  # In each round.
    keys: int = Field(default=0, ge=0, le=1000)  # Likewise.


class Losses(Links):
    loss: Share
    messages: int = Field(ge=1, le=1_000_000)


class Early(Section):
    schemes: tuple[_Incremental, ...] = Field(min_length=1, max_length=3)
    polynomials: int = Field(ge=1, le=1_000_000)


@measure(Sizes)
def sizes(setup: Setup[Sizes]) -> Values:
    """SCHEME.key, .signature and .pieces; a lattice signature's parts and .block-N; .degree."""
    for name in setup.parameters.schemes:
        algorithm = _signed(name).algorithm
        secret, public = algorithm.generate()
        signature = algorithm.signer(secret)(_MESSAGE)
        valid = algorithm.verifier(public)(_MESSAGE, signature)
        message = ieee1609dot2.to_be_signed_data(_MESSAGE, BSM_PSID, 0)
        limit = setup.parameters.piece_bytes + pieces.signature_framing_bytes(message)
        naive = pieces.split_signature(message, bytes(8), algorithm.tag, signature, 0, limit)
        found = {"key": len(public), "signature": len(signature), "pieces": len(naive)}
        if layout := pieces.layout_of(algorithm):
            found |= _parts(layout, signature)
        elif name.startswith("falcon"):
            found["degree"] = 2 ** public[0]  # A key starts with its logarithm.
        for key, size in found.items():
            yield f"{name}.{key}", Value(size, MEASURED).counted(valid, 1)


def _parts(layout: Layout, signature: bytes) -> dict[str, int]:
    """The first block is a tag, the challenge, the hint and two polynomials."""
    blocks, size = layout.cut(signature, len(signature)), layout.polynomial_bytes
    assert blocks
    head, challenge = len(blocks[0]) - 1 - 2 * size, signature.index(blocks[0][-2 * size :])
    found = {"challenge": challenge, "hint": head - challenge, "polynomial": size}
    found |= {"polynomials": (len(signature) - head) // size, "blocks": len(blocks)}
    return found | {f"block-{index}": len(block) for index, block in enumerate(blocks)}


@measure(Frames)
def frames(setup: Setup[Frames]) -> Values:
    """LINK.frames and .airtime (ms) of a vehicle's BSM; SCHEME.certificate-pieces."""
    terms = setup.parameters
    for name, (scheme, mtu, method) in terms.named().items():
        sent = describe(scheme, {"link.mtu": ("mtus", mtu), "security.split": ("methods", method)})
        yield f"{name}.frames", sent["frames"] and Value(sent["frames"], MEASURED)
        yield f"{name}.airtime", sent["airtime_ms"] and Value(sent["airtime_ms"], MODELLED)
        size = sent["certificate_bytes"]
        yield (
            f"{scheme}.certificate-pieces",
            size and Value(-(-size // terms.piece_bytes), MEASURED),
        )


@measure(Times)
def times(setup: Setup[Times]) -> Values:
    """In ms: LINK.send, .receive, .last and, with SCHEME.keygen, .total."""
    terms, random = setup.parameters, Random(1)
    links, turn = terms.opened(), 1 + terms.messages  # The first only warms the caches.
    keys = {
        scheme: Keys(make_plan(scheme, "bsm", None, {}, 1), terms.keys)
        for scheme in (terms.schemes if terms.keys else ())
    }
    gc.freeze()
    for first in range(0, terms.rounds * turn, turn):
        for link in random.sample([*links.values()], len(links)):
            for number in range(first, first + turn):
                link.carry(number)
        for trial in keys.values():
            trial.run()
    keygen = {scheme: mean_ms(trial.finish()["keygen"]) for scheme, trial in keys.items()}
    yield from ((f"{scheme}.keygen", value) for scheme, value in keygen.items())
    for name, (scheme, _, _) in terms.named().items():
        link, found = links[name], {}
        send_ns, both_ns = link.times_ns["send"], link.times_ns["total"]
        for step, times_ns, average in (
            ("send", send_ns, fmean),
            ("receive", [*map(operator.sub, both_ns, send_ns)], fmean),
            ("last", link.times_ns["last"], median),  # On the wall clock.
            ("total", both_ns, fmean),
        ):
            rounds = [average(times_ns[at + 1 : at + turn]) for at in range(0, len(times_ns), turn)]
            value = mean([time_ns / MS for time_ns in rounds], MEASURED)
            found[step] = value.counted(link.valid, len(times_ns))
        if scheme in keygen:
            found["total"] = combine(operator.add, found["total"], keygen[scheme])
        yield from ((f"{name}.{step}", value) for step, value in found.items())


@measure(Losses)
def losses(setup: Setup[Losses]) -> Values:
    """LINK: the share found valid. A trial succeeds if valid means no frame lost."""
    terms, random = setup.parameters, Random(1)
    for name, link in terms.opened().items():
        valid = right = 0
        for number in range(terms.messages):
            sent = link.send(number)
            kept = [frame for frame in sent if random.random() >= terms.loss]
            accepted = any([*map(link.hear, kept)])
            valid, right = valid + accepted, right + (accepted == (kept == sent))
        yield name, share(valid, terms.messages, MODELLED).counted(right, terms.messages)


@measure(Early)
def early(setup: Setup[Early]) -> Values:
    """Shares accepted: SCHEME.in-any-order and .damaged, and early on, .random and .zero z."""
    count, random = setup.parameters.polynomials, Random(1)
    for name in setup.parameters.schemes:
        algorithm, layout = _signed(name).algorithm, _layout(name)
        secret, public = algorithm.generate()
        key, signature = Key(layout, public), algorithm.signer(secret)(_MESSAGE)
        blocks = layout.cut(signature, len(signature)) or []
        orders = [*itertools.permutations(blocks)]
        damaged = [(*one[:-1], one[-1][:-1] + bytes([one[-1][-1] ^ 1])) for one in orders]
        for label, trials in (("in-any-order", orders), ("damaged", damaged)):
            accepted = [_verifies(key, order) for order in trials]
            yield f"{name}.{label}", Value(fmean(accepted), MEASURED)
        size, tag = layout.polynomial_bytes, blocks[1][:1]
        passed = sum(layout.check(tag + random.randbytes(size)) for _ in range(count))
        yield f"{name}.random", share(passed, count, MEASURED)
        bits = 8 * size // _COEFFICIENTS  # FIPS 204 packs gamma_1 - z, and gamma_1 is the top bit.
        zero = sum(1 << bits * (index + 1) - 1 for index in range(_COEFFICIENTS))
        yield f"{name}.zero", Value(layout.check(tag + zero.to_bytes(size, "little")), MEASURED)


def _verifies(key: Key, blocks: tuple[bytes, ...]) -> bool:
    verification = key.begin(_MESSAGE)
    for block in blocks:
        verification.add(block)
    return verification.finish()

"""The signature algorithms, by their alternative in IEEE 1609.2's `Signature`."""

from v2v.crypto import Algorithm, ecdsa
from v2v.procedures import suites
from v2v.schemes import signed

_POST_QUANTUM = (
    signed.FALCON_512,
    signed.FALCON_1024,
    signed.ML_DSA_44,
    signed.ML_DSA_65,
    signed.ML_DSA_87,
)

BY_TAG: dict[int, Algorithm] = {
    **ecdsa.BY_TAG,
    **{scheme.algorithm.tag: scheme.algorithm for scheme in _POST_QUANTUM},
}
# TS 103 097 v1.2.1 numbers them in its own way.
BY_CODE: dict[int, Algorithm] = {**suites.SIGNATURES}

# The standard's own names, and ours for the rest.
NAMES = {tag: algorithm.name for tag, algorithm in BY_TAG.items()} | {
    0: "ecdsaNistP256Signature",
    1: "ecdsaBrainpoolP256r1Signature",
    2: "ecdsaBrainpoolP384r1Signature",
    3: "ecdsaNistP384Signature",
    4: "sm2Signature",
}
CODE_NAMES = {code: NAMES[algorithm.tag] for code, algorithm in BY_CODE.items()}

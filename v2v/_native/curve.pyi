"""Point arithmetic on the two curves that implicit certificates use."""

def multiply_add(tag: int, scalar: bytes, point: bytes, addend: bytes) -> bytes:
    """scalar x point + addend, compressed, on NIST P-256 (tag 0) or brainpoolP256r1 (tag 1).

    Points are SEC 1, and the scalar has 32 bytes. Raises ValueError for a point off the curve, a
    scalar that is zero or not under the order, or a sum at infinity.
    """

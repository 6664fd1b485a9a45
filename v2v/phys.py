"""The two PHYs by name, and the facts about them that are needed outside `radio`."""

BUILTIN = "builtin"
GR_IEEE802_11 = "gr-ieee802-11"
NAMES = (BUILTIN, GR_IEEE802_11)

GAP_S = 84e-6  # The least silence before a BSM: the AIFS of access category AC_VI.

GR_MAX_MTU = 1500
# With less noise than this between frames, its detector loses a tenth of them or more.
GR_MAX_SNR_DB = 50


def gr_padding_bytes(psdu_bytes: int, rate_mbps: float) -> int:
    """How many bytes to add to a frame so that gr-ieee802-11 does not read past its end.

    It does that, and fails now and again at any SNR, when the last symbol has few pad bits: 2, or
    up to 10 at coding rate 3/4. Those limits come from trying 2,500 frames at each rate.
    """
    service_and_tail_bits, symbol_bits = 22, round(8 * rate_mbps)
    pad_bits = -(service_and_tail_bits + 8 * psdu_bytes) % symbol_bits
    too_few = 10 if rate_mbps in (4.5, 9, 18, 27) else 2
    return pad_bits // 8 + 1 if pad_bits <= too_few else 0

"""Replay detection for one signer, in constant memory."""

WINDOW = 32


class ReplayWindow:
    """The latest accepted messages, and a floor under which nothing is accepted, as in IPsec.

    A message is known by the hash of what is signed. Its signature would not do: anyone can turn
    a valid ECDSA signature into another.
    """

    __slots__ = ("_accepted", "_floor_us")

    def __init__(self) -> None:
        self._accepted: dict[bytes, int] = {}
        self._floor_us = -1

    def rejects(self, message_hash: bytes, generation_us: int) -> bool:
        return generation_us <= self._floor_us or message_hash in self._accepted

    def accept(self, message_hash: bytes, generation_us: int) -> None:
        accepted = self._accepted
        accepted[message_hash] = generation_us
        if len(accepted) > WINDOW:
            self._floor_us = max(self._floor_us, accepted.pop(next(iter(accepted))))

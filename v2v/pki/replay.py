"""Replay detection for one signer, in constant memory."""

from collections import deque

WINDOW = 32


class ReplayWindow:
    """The latest accepted messages, and a floor under which nothing is accepted, as in IPsec.

    A message is known by the hash of what is signed. Its signature would not do: anyone can turn
    a valid ECDSA signature into another.
    """

    __slots__ = ("_accepted", "_floor_ns", "_newest_ns")

    def __init__(self) -> None:
        self._accepted: deque[tuple[int, bytes]] = deque()
        self._floor_ns = self._newest_ns = -1

    def rejects(self, message_hash: bytes, generated_ns: int) -> bool:
        if generated_ns > self._newest_ns:
            return False
        return generated_ns <= self._floor_ns or (generated_ns, message_hash) in self._accepted

    def accept(self, message_hash: bytes, generated_ns: int) -> None:
        self._accepted.append((generated_ns, message_hash))
        if generated_ns > self._newest_ns:
            self._newest_ns = generated_ns
        if len(self._accepted) > WINDOW:
            oldest_ns, _ = self._accepted.popleft()
            if oldest_ns > self._floor_ns:
                self._floor_ns = oldest_ns

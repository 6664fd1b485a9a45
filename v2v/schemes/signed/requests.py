"""Asking for unknown certificates, and being asked. Anyone can do either, so both are limited."""

from collections import OrderedDict
from collections.abc import Sequence

from v2v.model import MS, SECOND

MAX_WANTED = 4
_ASKING_NS = 200 * MS
_AGAIN_NS = SECOND  # For the same certificate.
_REMEMBERED = 256
_ANSWERING_NS, _POST_QUANTUM_ANSWERING_NS = 200 * MS, 500 * MS


class Requests:
    """Certificates are named by HashedId3."""

    def __init__(self, classical: bool, counters: dict[str, int]) -> None:
        self.ours: Sequence[bytes] = ()  # The sender's, then its issuer's.
        self._answering_ns = _ANSWERING_NS if classical else _POST_QUANTUM_ANSWERING_NS
        self._counters = counters
        self._wanted: list[bytes] = []
        self._sent_ns: OrderedDict[bytes, int] = OrderedDict()
        self._asked = 0
        self._may_ask_ns = self._may_answer_ns = 0

    def want(self, digest: bytes, now_ns: int) -> None:
        short = digest[-3:]
        if short not in self._wanted and now_ns >= self._sent_ns.get(short, -_AGAIN_NS) + _AGAIN_NS:
            self._wanted = [short, *self._wanted][:MAX_WANTED]

    def satisfy(self, digest: bytes) -> None:
        if digest[-3:] in self._wanted:
            self._wanted.remove(digest[-3:])

    def take_wanted(self, now_ns: int) -> list[bytes]:
        if not self._wanted or now_ns < self._may_ask_ns:
            return []
        wanted, self._wanted, self._may_ask_ns = self._wanted, [], now_ns + _ASKING_NS
        for short in wanted:
            self._sent_ns[short] = now_ns
            self._sent_ns.move_to_end(short)
        while len(self._sent_ns) > _REMEMBERED:
            self._sent_ns.popitem(last=False)
        self._counters["certificates_requested"] += len(wanted)
        return wanted

    def hear(self, requested: Sequence[bytes]) -> None:
        for count, short in enumerate(self.ours if requested else (), 1):
            if short in requested:
                self._asked = max(self._asked, count)

    def take_asked(self, now_ns: int) -> int:
        """How much of its chain the sender must now attach."""
        if not self._asked or now_ns < self._may_answer_ns:
            return 0
        asked, self._asked, self._may_answer_ns = self._asked, 0, now_ns + self._answering_ns
        self._counters["requests_answered"] += 1
        return asked

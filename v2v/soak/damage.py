"""Damaged frames into `v2v local`, from a stand-in for the radio between it and `v2v remote`.

Frames are damaged as they are made, so that they are still fresh enough to be verified. A datagram
has no FCS, which makes each the same as a frame whose FCS was mended after the damage.
"""

import contextlib
import select
import signal
import time
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

import psutil

from v2v import registry, udp
from v2v.events import frame_id
from v2v.log import folder
from v2v.model import MS
from v2v.soak import logs, mutations, usage, verdicts
from v2v.soak.command import PATIENCE_S, SUPERVISOR, Command, has_report, save_fleet
from v2v.soak.terms import Check, StuckError, Terms
from v2v.stacks import STACKS
from v2v.wire.frame import SOURCE

_LOCAL = "local ego"
_COPIES = 24  # Of one frame, sent together. They fit the smallest socket buffer that Linux grants.
_SENDERS = 12  # At a time.
_FRESH_NS = 60 * MS
_WAIT_S = 0.0005
_ROUND_S, _MOST_ROUNDS = 1.0, 60  # Of honest frames, until every sender has been heard.
_TELL_FRAMES = 100_000
_DAY_S = 86_000


def fleet(stack: str, seed: int, radio: udp.Address) -> dict[str, Any]:
    """Every scheme, every way to split, and roadside units that air a revocation."""
    senders: list[dict[str, Any]] = [{"name": s, "scheme": s} for s in registry.scheme_names()]
    senders += [
        {"name": split, "scheme": "ml-dsa-44", "split": split}
        for split in ("structured", "incremental")
    ]
    for scheme in "ecdsa-p256", "hash-chain", "tesla":
        senders.append({"name": f"unit {scheme}", "role": "rsu", "scheme": scheme})
    for scheme in ["hash-chain", *["ecdsa-p256"] * (stack == "us")]:
        senders.append({"name": f"revoked {scheme}", "scheme": scheme, "revoked_at_s": 1})
    for index, sender in enumerate(senders):
        sender["start_m"] = [10 + 5 * index, 0]
    return {
        "duration_s": _DAY_S,
        "seed": seed,
        "stack": stack,
        "link": {"radio_address": udp.join_address(radio), "local_address": "127.0.0.1:0"},
        "vehicles": [{"name": "ego", "role": "local"}, *senders],
    }


class _Link:
    """It sends only when the local vehicle has done all that it was given."""

    def __init__(self, local: Command) -> None:
        self.sent = 0
        self._local, self._process = local, local.processes[_LOCAL]
        self._address = udp.split_address(local.manifest["addresses"]["locals"]["ego"])
        self._outbox = udp.Outbox([self._address])
        self.close = self._outbox.close

    def send(self, frames: list[bytes]) -> None:
        self.await_idle()
        for frame in frames:
            self._outbox.send(frame)
        self.sent += len(frames)

    def await_idle(self) -> None:
        deadline_s = time.monotonic() + PATIENCE_S
        try:
            while self._process.status() != psutil.STATUS_SLEEPING or self._has_unread():
                if self._local.status is not None or time.monotonic() > deadline_s:
                    raise psutil.NoSuchProcess(self._process.pid)
                time.sleep(_WAIT_S)
        except psutil.NoSuchProcess:
            said = f"after {self.sent:,} frames: {self._local.last_words}"
            raise StuckError(f"the local vehicle stopped reading {said}") from None

    def _has_unread(self) -> bool:
        """It also sleeps while its supervisor is behind. The columns are in proc_net(5)."""
        port = f":{self._address[1]:04X}"
        rows = map(str.split, Path("/proc/net/udp").read_text().splitlines())
        return any(row[1].endswith(port) and int(row[4][-8:], 16) for row in rows)


class _Radio:
    def __init__(
        self, inbox: udp.Inbox, link: _Link, remote: Command, terms: Terms, stack: str
    ) -> None:
        self.originals = verdicts.Originals(STACKS[stack])
        self.damaged: Counter[bytes] = Counter()  # By the original's source.
        self.sources: dict[int, bytes] = {}  # Of the first frames heard from each.
        self._inbox, self._link, self._remote = inbox, link, remote
        self._random = Random(f"{terms.seed} {stack}")
        self._others: deque[bytes] = deque(maxlen=64)

    def _take(self) -> list[bytes]:
        """The fresh frames. A host that cannot keep up misses the rest."""
        self._link.await_idle()
        if not select.select([self._inbox], [], [], 0.1)[0] and self._remote.status is not None:
            raise StuckError(f"`v2v remote` ended: {self._remote.last_words}")
        taken = list(self._inbox.read(4096))
        for frame, _ in taken:
            self.originals.add(frame)
            self._others.append(frame)
            if not self.damaged[frame[SOURCE]]:
                self.sources[frame_id(frame)] = frame[SOURCE]
        return [frame for frame, age_ns in taken if age_ns < _FRESH_NS]

    def _pass_on(self, frames: list[bytes]) -> None:
        for at in range(0, len(frames), _COPIES):
            self._link.send(frames[at : at + _COPIES])

    def relay(self, seconds: float) -> None:
        end_s = time.monotonic() + seconds
        while time.monotonic() < end_s:
            self._pass_on(self._take())

    def damage(self, most: int) -> None:
        """Copies of new frames from the senders that have suffered least, then the frames."""
        senders: dict[bytes, list[bytes]] = {}
        for frame in self._take():
            senders.setdefault(frame[SOURCE], []).append(frame)
        chosen = sorted(senders, key=self.damaged.__getitem__)[:_SENDERS]
        for source in chosen:
            if not (count := min(most, _COPIES)):
                break
            fellows = senders[source]
            frame = fellows.pop(self._random.randrange(len(fellows)))
            copies = list(mutations.damaged(frame, count, self._random, self._others))
            if fellows:  # With the rest of its message, the first copy is put together.
                self._pass_on([copies.pop(0), *fellows])
            self._pass_on(copies)
            senders[source] = [frame]
            self.damaged[source] += count
            most -= count
        self._pass_on([frame for own in senders.values() for frame in own])


def into_a_local_vehicle(stack: str, terms: Terms) -> Iterator[Check]:
    """Each stack gets half of the frames."""
    home, goal = terms.home, (terms.frames + (stack == "us")) // len(STACKS)
    with contextlib.ExitStack() as running:
        inbox = running.enter_context(contextlib.closing(udp.Inbox(udp.ANY_PORT)))
        path = save_fleet(home / "fleet.yaml", fleet(stack, terms.seed, inbox.address))

        def start(role: str, *more: str) -> Command:
            arguments = role, path, f"--out={role}", "--keys=keys", *more
            command = running.enter_context(Command(home, role, *arguments))
            command.until((command.run / folder.SENT).exists, "it had made its folder")
            command.await_rows(0)
            return command

        local = start("local", f"--start-at={time.time():.0f}")
        link = running.enter_context(contextlib.closing(_Link(local)))
        remote = start("remote")
        radio = _Radio(inbox, link, remote, terms, stack)
        used = usage.Usage(home / usage.FILE, local.processes)
        radio.relay(0.5)
        told = 0
        while (done := radio.damaged.total()) < goal:
            if len(used.series[_LOCAL]) <= 100 * done / goal:
                used.sample()
            if done >= told + _TELL_FRAMES:
                told += _TELL_FRAMES
                terms.tell(f"{told:,} of {goal:,} damaged frames, {stack} stack")
            radio.damage(goal - done)
        used.sample()
        damage_s = used.elapsed_s
        radio.relay(_ROUND_S)  # The verdicts on the last damage reach the log.
        logged_bytes = (local.run / folder.RECEIVED).stat().st_size
        for _ in range(_MOST_ROUNDS):
            radio.relay(_ROUND_S)
            if (healed := verdicts.still_verifies(local.run, remote.run, logged_bytes)).passed:
                break
        link.await_idle()
        for command in local, remote:
            command.signal(signal.SIGINT, SUPERVISOR)
        local.wait(PATIENCE_S + goal / 1000)
        remote.wait()
        yield local.ends(130)
        yield local.leaves_no_orphan()

    counters = Counter(local.manifest["counters"].get(_LOCAL, {}))
    yield Check(
        "all taken",
        counters["reads"] == link.sent and not counters["socket_drops"],
        f"{goal:,} damaged frames and {link.sent - goal:,} intact ones in {damage_s:,.0f} s; "
        f"it read {counters['reads']:,}, and its socket dropped {counters['socket_drops']:,}",
    )
    yield _every_scheme(remote.run, radio)
    yield from verdicts.judge(local.run, radio.originals)
    yield healed
    yield from usage.bounded(used.series)
    yield logs.intact(local.run)
    yield has_report(local.run)


def _every_scheme(remote: Path, radio: _Radio) -> Check:
    sources: dict[str, set[bytes]] = {scheme: set() for scheme in registry.scheme_names()}
    for scheme, first in logs.columns(remote / folder.SENT, "scheme", "frame_id"):
        if source := radio.sources.get(int(first)):
            sources[scheme].add(source)
    counts = {name: sum(radio.damaged[one] for one in own) for name, own in sources.items()}
    least = min(counts, key=counts.__getitem__)
    detail = f"{len(counts)} schemes, of which {least} had the fewest: {counts[least]:,}"
    return Check("every scheme damaged", counts[least] > 0, detail)

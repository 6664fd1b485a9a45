"""Checks on a run folder. They read it with the csv module, and not as a report does."""

import csv
from collections import Counter
from collections.abc import Iterator, Mapping
from operator import itemgetter
from pathlib import Path
from typing import Any

from v2v.log import folder
from v2v.log.capture import last_whole_ns, read_capture
from v2v.soak.terms import Check

FORGERIES = ("flood", "replay", "tamper", "spoof")
_UNSENT = ("oversize", "expired", "overflowed", "socket_drops")


def columns(path: Path, *names: str, after_bytes: int = 0) -> Iterator[tuple[str, ...]]:
    """Two or more of them. Half a row at the end is left out."""
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        rows = csv.reader(line for line in file if line.endswith("\n"))
        if header := next(rows, None):
            if after_bytes:
                file.seek(after_bytes - 1)
                file.readline()
            yield from map(itemgetter(*map(header.index, names)), rows)


def intact(run: Path, at_least: int = 1) -> Check:
    """Tables end on a whole row and the capture on a whole frame, and no file is half made."""
    faults = [f"{path.name} was left" for path in sorted(run.glob("*.partial"))]
    counts = {}
    for path in sorted(run.glob("*.csv")):
        with path.open(encoding="utf-8", errors="replace", newline="") as file:
            widths = Counter(map(len, csv.reader(file)))
        with path.open("rb") as raw:
            raw.seek(max(0, path.stat().st_size - 1))
            if len(widths) != 1 or raw.read() != b"\n":
                faults.append(f"{path.name} has a broken row")
        counts[path.name] = widths.total() - 1
    faults += [f"{name} is missing" for name in folder.HEADERS if name not in counts]
    if last_whole_ns(run / folder.CAPTURE) is not None:
        faults.append(f"{folder.CAPTURE} ends within a frame")
    sent, received = counts.get(folder.SENT, 0), counts.get(folder.RECEIVED, 0)
    if max(sent, received) < at_least:
        faults.append(f"it had {at_least:,} rows, and has {max(sent, received):,}")
    if sent and received:
        named = columns(run / folder.RECEIVED, "message", "outcome")
        if not faults and (last := max(int(number or 0) for number, _ in named)) > sent:
            faults.append(f"message {last} was received, but {folder.SENT} ends at {sent}")
    whole = f"{sent:,} sent and {received:,} received rows, all whole"
    return Check("log intact", not faults, "; ".join(faults) or whole)


def valid_since(run: Path, since_ns: int) -> int:
    rows = columns(run / folder.RECEIVED, "outcome", "first_frame_ns")
    return sum(outcome == "valid" and int(first_ns) >= since_ns for outcome, first_ns in rows)


def says(run: Path, status: str, *words: str) -> Check:
    manifest = folder.read_manifest(run)
    error = manifest.get("error", "")
    passed = manifest["status"] == status and all(one in error for one in words)
    return Check("manifest", passed, f"{manifest['status']}: {error}".removesuffix(": "))


def balance(run: Path) -> Check:
    """Each message has exactly one outcome at each local vehicle other than its sender."""
    senders = [sender for _, sender in columns(run / folder.SENT, "message", "sender")]
    seen = {name: bytearray(len(senders)) for name in folder.read_manifest(run)["locals"]}
    wrong = apart = 0
    for number, receiver in columns(run / folder.RECEIVED, "message", "receiver"):
        if not number:
            apart += 1
        elif int(number) > len(senders) or seen[receiver][int(number) - 1]:
            wrong += 1
        else:
            seen[receiver][int(number) - 1] = 1
    for name, marks in seen.items():
        wrong += sum(mark == (sender == name) for mark, sender in zip(marks, senders, strict=True))
    rows = sum(marks.count(1) for marks in seen.values())
    return Check(
        "one outcome each",
        bool(rows) and not wrong,
        f"{len(senders):,} messages, {rows:,} outcomes at {len(seen)} local vehicles, "
        f"{wrong:,} missing or doubled, {apart:,} rows for surplus frames",
    )


def radio_adds_up(counters: Mapping[str, Any], sent: int, captured: int) -> Check:
    """Frames are followed from the senders' log, through the radio, to each reader."""
    radio = Counter(counters.get("radio", {}))
    unsent = sum(radio[name] for name in _UNSENT)
    unsent += sum(one.get("send_errors", 0) for part, one in counters.items() if part != "radio")
    faults = []
    if sent != radio["transmitted"] + unsent:
        faults.append(f"{sent - radio['transmitted'] - unsent:,} are not accounted for")
    if not 0 < radio["frames"] <= radio["transmitted"]:
        faults.append("that cannot be")
    readers = {part: Counter(one) for part, one in counters.items() if part.startswith("local ")}
    for part, own in readers.items():
        if own["reads"] + own["socket_drops"] != radio["frames"]:
            faults.append(f"{part} read {own['reads']:,} and dropped {own['socket_drops']:,}")
    if (
        not max((own["reads"] for own in readers.values()), default=0)
        <= captured
        <= radio["frames"]
    ):
        faults.append(f"the capture has {captured:,}")
    flow = (
        f"{sent:,} frames logged, {radio['transmitted']:,} transmitted, {unsent:,} dropped, "
        f"{radio['frames']:,} decoded"
    )
    return Check("radio adds up", not faults, "; ".join([flow, *faults]))


def frames_add_up(run: Path) -> Check:
    sent = sum(int(frames) for _, frames in columns(run / folder.SENT, "message", "frames"))
    captured = sum(1 for _ in read_capture(run / folder.CAPTURE))
    return radio_adds_up(folder.read_manifest(run).get("counters", {}), sent, captured)


def no_forgery(run: Path, kinds: tuple[str, ...] = FORGERIES) -> Check:
    """An attack that never reached a receiver shows nothing, and fails too."""
    heard: Counter[str] = Counter()
    valid: Counter[str] = Counter()
    for number, attack, outcome in columns(run / folder.RECEIVED, "message", "attack", "outcome"):
        kind = attack if number or attack else "unmatched"
        heard[kind] += outcome != "lost"
        valid[kind] += outcome == "valid"
    shown = [*kinds, "unmatched"] if valid["unmatched"] else kinds
    return Check(
        "no forgery valid",
        all(heard[kind] and not valid[kind] for kind in shown),
        ", ".join(f"{kind} {valid[kind]:,} of {heard[kind]:,}" for kind in shown),
    )

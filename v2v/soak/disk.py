"""A disk that fills: a tiny tmpfs in a mount namespace of the command's own."""

import functools
import mmap
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from v2v.log import folder
from v2v.soak import logs, small
from v2v.soak.command import Command, has_report, report_opens
from v2v.soak.terms import Check, StuckError, Terms

_PRIVATE = ("unshare", "--map-root-user", "--mount")
# The disk goes with its namespace, so the folder is copied on to it first and off it afterwards.
_ON_TMPFS = """
mkdir -p disk && mount -t tmpfs -o "size=$0" soak disk || exit 99
if [ -d run ]; then mv run disk/run || exit 99; fi
"$@"; status=$?
cp -r disk/run run; exit $status
"""
_LIMITED = """
mkdir -p disk; if [ -d run ]; then mv run disk/run; fi
(ulimit -f $(($0 / 512)); exec "$@"); status=$?
mv disk/run run; exit $status
"""
_ROOM_BYTES = 128 << 10
_DERIVED = (folder.SUMMARY, folder.REPORT, "by_distance.csv", "by_time.csv")
_CROWD = {"name": "crowd", "count": 10, "spacing_m": 5, "scheme": "falcon-512"}


@functools.cache
def has_tmpfs() -> bool:
    trial = [*_PRIVATE, "mount", "-t", "tmpfs", "soak", str(Path(__file__).parent)]
    return (
        bool(shutil.which("unshare")) and not subprocess.run(trial, capture_output=True).returncode
    )


def _on_small_disk(terms: Terms, size_bytes: int, *arguments: object) -> Command:
    """Without a namespace, a limit on each file's size stands in, and gives EFBIG for ENOSPC."""
    shell = [*_PRIVATE, "sh", "-c", _ON_TMPFS] if has_tmpfs() else ["sh", "-c", _LIMITED]
    return Command(terms.home, "run", *arguments, within=[*shell, str(size_bytes)])


def _cause() -> str:
    return "No space left on device" if has_tmpfs() else "File too large"


def _fails(command: Command, *words: str) -> Iterator[Check]:
    command.note_children_until_it_ends()
    ended = command.ends(1, _cause(), *words)
    means = "a tmpfs" if has_tmpfs() else "no tmpfs could be had, so a file size limit stood in"
    yield ended._replace(detail=f"{means}; {ended.detail}")
    yield command.leaves_no_orphan()


def while_logging(kind: str, terms: Terms) -> Iterator[Check]:
    fleet = small.save(terms, _CROWD, link={"kind": kind})
    size_bytes = _ROOM_BYTES * (4 if kind == "sim" else 1)
    with _on_small_disk(terms, size_bytes, "run", fleet, "--out=disk/run") as command:
        yield from _fails(command, "disk/run cannot be written")
    yield logs.says(command.run, "failed", _cause())
    yield logs.intact(command.run)
    yield report_opens(command.run, _cause())


def _bytes_of(run: Path, without: tuple[str, ...] = ()) -> int:
    """What its files take on a tmpfs. For the stand-in, a limit that only the report exceeds."""
    if not has_tmpfs():
        return (run / folder.REPORT).stat().st_size // 2
    files = [one for one in run.rglob("*") if one.is_file() and one.name not in without]
    return sum(-(-one.stat().st_size // mmap.PAGESIZE) for one in files) * mmap.PAGESIZE


def _with_room(terms: Terms, name: str) -> tuple[Path, Path]:
    """A short run on a disk with room, to learn how much it takes."""
    fleet = small.save(terms, duration_s=1, link={"kind": "sim"})
    with Command(terms.home, name, "run", fleet, f"--out={name}") as command:
        if command.wait():
            raise StuckError(f"a run with room failed: {command.last_words}")
    return fleet, command.run


def while_reporting(terms: Terms) -> Iterator[Check]:
    """The logs fit, and the report does not."""
    fleet, roomy = _with_room(terms, "roomy")
    size_bytes = _bytes_of(roomy, _DERIVED) + 4 * mmap.PAGESIZE
    with _on_small_disk(terms, size_bytes, "run", fleet, "--out=disk/run") as command:
        yield from _fails(command, "the report cannot be written")
    yield logs.says(command.run, "failed", "the report cannot be written", _cause())
    yield logs.intact(command.run)
    yield logs.balance(command.run)
    if not terms.quick:
        yield report_opens(command.run)


def while_remaking(terms: Terms) -> Iterator[Check]:
    """`v2v report` has no room for a new report, and must spoil neither the old nor the run."""
    _, run = _with_room(terms, "run")
    with _on_small_disk(terms, _bytes_of(run), "report", "disk/run") as command:
        yield from _fails(command, "the report cannot be written")
    yield logs.says(run, "complete")
    yield logs.intact(run)
    yield has_report(run)

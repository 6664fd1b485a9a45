"""`v2v check`: whether a file is fit to run, and what it would do."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from v2v import bundled
from v2v.cli.options import Settings
from v2v.errors import InputError
from v2v.text import printable

if TYPE_CHECKING:
    from v2v.fleet.document import Document
    from v2v.fleet.plan import Plan


def check(
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE",
            help="A fleet, sweep, USRP profile, cost table or paper; or a bundled fleet or sweep.",
        ),
    ],
    settings: Settings = None,
) -> None:
    """Find the mistakes in a file and those that it names, and say what it would run."""
    print(printable("\n".join(_verdict(file, settings or []))))


def _verdict(file: str, settings: Sequence[str]) -> Iterator[str]:
    from v2v.fleet.costs import CostTable
    from v2v.fleet.mistakes import Model, fields
    from v2v.fleet.resolve import read_fleet, resolve
    from v2v.fleet.schema import Fleet
    from v2v.fleet.usrp import Usrp
    from v2v.reproduce.file import PaperTerms, read_paper
    from v2v.sweep.file import Terms

    if file.lower() in bundled.sweeps() and not Path(file).is_file():
        return _sweep(file, settings)
    document = read_fleet(file)
    keys = set(document.data) if isinstance(document.data, dict) else set()
    # By most of its keys, so that a misspelt one is judged among its own kind.
    kinds: list[Model] = [Fleet, Terms, Usrp, CostTable, PaperTerms]
    kind = max(kinds, key=lambda one: len(keys & fields(one).keys()))
    if kind is Terms:
        return _sweep(file, settings)
    if kind is PaperTerms:
        names = ", ".join(one.terms.name for one in read_paper(file, quick=False).experiments)
        return iter([f"{file} is a valid paper, with the experiments {names}."])
    document = read_fleet(file, settings) if settings else document
    if kind is Usrp:
        return _profile(file, document)
    if kind is CostTable:
        schemes = ", ".join(document.validate(CostTable).ms) or "nothing"
        return iter([f"{file} is a valid cost table, with prices for {schemes}."])
    return _fleet(file, resolve(document), document)


def _fleet(file: str, plan: "Plan", document: "Document") -> Iterator[str]:
    from v2v.fleet.notes import bulk

    replay_notes = _open_captures(plan, document)
    yield f"{file} is valid: {plan.fleet.duration_s:g} s on a {plan.fleet.link.kind} link."
    senders = Counter(member.scheme for member in plan.senders if member.beacons)
    listeners = Counter(member.policy for member in plan.listeners)
    for title, counts in (("Transmitting", senders), ("Listening", listeners)):
        if counts:
            yield f"{title}: {', '.join(f'{n:,} with {name}' for name, n in counts.items())}."
    if passing := sum(m.enters_s > 0 or m.leaves_s < plan.fleet.duration_s for m in plan.members):
        start = sum(member.enters_s == 0 for member in plan.members)
        yield f"{start:,} are there at the start, and {passing:,} enter or leave."
    yield from (f"Note: {note}" for note in (*plan.notes, *replay_notes, *bulk(plan)))


def _open_captures(plan: "Plan", document: "Document") -> list[str]:
    """Reads the start of each file that the run would replay, and returns the notes on them."""
    from v2v.log.capture import read_capture
    from v2v.log.folder import CAPTURE

    link = plan.fleet.link
    notes: list[str] = []
    files: dict[tuple[str | int, ...], str | None] = {
        ("vehicles", index, "attack", "file"): vehicle.attack.file
        for index, vehicle in enumerate(plan.fleet.vehicles)
        if vehicle.attack
    }
    files["link", "file"] = link.file if link.kind == "replay" else None
    for keys, path in ((keys, Path(file)) for keys, file in files.items() if file):
        try:
            if keys[0] == "link" and path.suffix.lower().startswith(".sigmf"):
                from v2v.radio.recording import Recording

                Recording(path, notes.append)
            elif not next(read_capture(path / CAPTURE if path.is_dir() else path), None):
                notes.append(f"{path.name} holds no frames.")
        except InputError as error:
            raise document.error(keys, str(error)) from None
    if link.kind == "replay" and not plan.listeners:
        raise document.error(("vehicles",), "nobody would hear the replay. Add a `role: local`.")
    return notes


def _sweep(file: str, settings: Sequence[str]) -> Iterator[str]:
    from v2v.drivers.watch import Watch
    from v2v.sweep.file import read_sweep
    from v2v.sweep.jobs import make_points

    sweep = read_sweep(file, settings)
    points = make_points(sweep, True, Watch())
    runs = len(points) * sweep.terms.repetitions
    yield f"{file} is a valid sweep of {', '.join(sweep.keys)}."
    yield f"Points: {len(points):,}. Runs: {runs:,}."
    yield from dict.fromkeys(f"Note: {note}" for point in points for note in point.notes)


def _profile(file: str, document: "Document") -> Iterator[str]:
    from v2v.fleet import usrp

    radio = usrp.resolve(document.validate(usrp.Usrp), document, (), tuned=False)
    yield f"{file} is a valid USRP profile."
    if radio.frequency_hz is None:
        yield "Note: It has no `frequency_hz`, so a fleet that uses it must give one."

"""What a run folder says of itself: its manifest and scene, and whether it is still going."""

import shlex
import time
from math import inf
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct, field

from v2v.errors import InputError
from v2v.log import folder, lock, scene
from v2v.mobility.reading import DEFAULT_ORIGIN
from v2v.text import printable
from v2v.view.files import RunFiles

_LISTED = 8
_ADVICE = "Name a folder made by `v2v run`."
# A folder that another host writes, or that is being copied, has no lock here. It grows, though.
_QUIET_S = 3.0
_GROWING = folder.SENT, folder.RECEIVED, scene.MOTION

_Time = Annotated[float, Meta(ge=0, le=1e10)]
_Size = Annotated[float, Meta(gt=0, le=1e6)]
_Record = TypeVar("_Record")


class Link(Struct):
    kind: str
    rate_mbps: float = 6.0


class Traffic(Struct):
    kind: str
    lanes: Annotated[int, Meta(ge=1, le=100)] = 1
    length_m: _Size = 1.0
    size_m: tuple[_Size, _Size] = (1.0, 1.0)
    block_m: Annotated[float, Meta(ge=20, le=1e6)] = 500.0


class Listed(Struct):
    """An entry of the fleet's `vehicles`."""

    name: str = ""
    role: str = "remote"
    count: Annotated[int, Meta(ge=1, le=100_000)] = 1
    spacing_m: float = 30.0
    start_m: tuple[float, float] | None = None
    speed_mps: float = 0.0
    heading_deg: float = 0.0
    events: list[dict[str, Any]] = []
    thresholds: dict[str, float] = {}
    attack: dict[str, Any] = {}

    def names(self) -> list[str]:
        numbered = [f"{self.name}-{place + 1}" for place in range(self.count)]
        return numbered if self.count > 1 else [self.name]


class Fleet(Struct):
    link: Link
    duration_s: _Time
    warmup_s: _Time = 0.0
    log_range_m: float | None = None
    origin: tuple[Annotated[float, Meta(ge=-90, le=90)], float] = DEFAULT_ORIGIN
    vehicles: list[Listed] = []
    traffic: Traffic | None = None
    thresholds: dict[str, float] = {}


class Local(Struct):
    policy: str = ""
    cpu: str = ""
    enters_s: _Time = 0.0
    leaves_s: float = inf


class Manifest(Struct):
    name: str
    status: str
    engine: str
    start_unix_ns: int
    fleet: Fleet
    locals: dict[str, Local] = {}
    parts: list[str] = field(default_factory=lambda: sorted(folder.PARTS))
    elapsed_s: _Time = 0.0
    error: str = ""
    notes: list[str] = []
    counters: dict[str, dict[str, float]] = {}
    hosts: list[Any] = []
    replayed: dict[str, Any] | None = None
    clock_uncertainty_ns: float | None = 0.0

    @property
    def knows_senders(self) -> bool:
        """Only the replay of a run folder names its original's engine."""
        return "remote" in self.parts and (self.replayed is None or "engine" in self.replayed)


class Actor(Struct):
    name: str
    role: str = "remote"
    scheme: str = ""
    attack: str = ""
    group: str = ""
    enters_s: float = 0.0
    leaves_s: float = inf


class Road(Struct):
    points: list[float]
    width_m: float = 0.0


class Scene(Struct):
    vehicles: list[Actor] = []
    roads: list[Road] = []


def open_run(path: Path) -> RunFiles:
    try:
        files = RunFiles(path)
    except OSError as error:
        home = path.parent
        inside = isinstance(error, NotADirectoryError) and (home / folder.MANIFEST).exists()
        advice = f"Name its folder: v2v view {shlex.quote(str(home))}" if inside else _ADVICE
        raise InputError(f"{path}: {error.strerror}. {advice}") from None
    if files.stamp(folder.MANIFEST):
        return files
    try:
        raise InputError(_no_run(files))
    finally:
        files.close()


def _no_run(files: RunFiles) -> str:
    names = files.names()
    homes = [(name,) for name in names] + [("runs", name) for name in files.names("runs")]
    runs = [files.path.joinpath(*h) for h in homes if folder.MANIFEST in files.names(*h)]
    kinds = {"variants.json": "a comparison", "sweep.json": "a sweep"}
    kind = next((kind for name, kind in kinds.items() if name in names), None)
    if not runs:
        if kind:
            return (
                f"{files.path}: {kind} that kept no run folder. Run one of its fleets with --gui."
            )
        return f"{files.path}: has no {folder.MANIFEST}. {_ADVICE}"
    lines = [f"{files.path}: {kind or 'a folder of runs'}, and the map shows one run. Choose one:"]
    lines += [f"  v2v view {shlex.quote(str(run))}" for run in runs[:_LISTED]]
    if len(runs) > _LISTED:
        lines.append(f"  and {len(runs) - _LISTED:,} more")
    return "\n".join(lines)


def _read(files: RunFiles, name: str, kind: type[_Record], version: int) -> _Record | None:
    path, content = files.path / name, files.json(name)
    if content is None:
        return None
    if isinstance(content, dict) and content.get("format", version) != version:
        found = str(content["format"])[:20]
        raise InputError(f"{path}: format {found}, but this release reads {version}. Upgrade v2v.")
    try:
        return msgspec.convert(content, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"{path}: not as v2v wrote it ({error}). Restore the file.") from None


class About:
    def __init__(self, files: RunFiles) -> None:
        self._files = files
        self._stamp = files.stamp(folder.MANIFEST)
        if self._stamp and not self._stamp[2]:
            problem = "empty, so the run was killed before it began, or has yet to begin"
            raise InputError(f"{files.path / folder.MANIFEST}: {problem}. Run it again.")
        if not (manifest := _read(files, folder.MANIFEST, Manifest, folder.FORMAT)):
            why = files.refused.get(folder.MANIFEST, "it holds nothing")
            raise InputError(f"{files.path / folder.MANIFEST}: not read, as {why}. {_ADVICE}")
        self.manifest, self.notes = manifest, list[str]()
        try:
            self.scene = _read(files, scene.SCENE, Scene, scene.FORMAT) or Scene()
        except InputError as error:
            self.scene = Scene()
            self.notes.append(printable(str(error)))
        self._sizes, self._grew_s = self._measure(), -inf

    def _measure(self) -> object:
        return [self._files.stamp(name) for name in _GROWING]

    def status(self) -> str:
        """The manifest's, or `killed`."""
        # Before the manifest, which a run completes before it lets go.
        held = self.manifest.status == "running" and lock.is_held(self._files.path)
        if (stamp := self._files.stamp(folder.MANIFEST)) != self._stamp:
            self._stamp = stamp
            manifest = _read(self._files, folder.MANIFEST, Manifest, folder.FORMAT)
            self.manifest = manifest or self.manifest
        if self.manifest.status != "running":
            return self.manifest.status
        if (sizes := self._measure()) != self._sizes:
            self._sizes, self._grew_s = sizes, -inf if held else time.monotonic()
        return "running" if held or time.monotonic() < self._grew_s + _QUIET_S else "killed"

    def actors(self) -> list[Actor]:
        """Those of the scene, and what the manifest says of any that ran on another host."""
        found: dict[str, Actor] = {}
        for entry in self.manifest.fleet.vehicles:
            attack = str(entry.attack.get("kind", ""))
            role = "rsu" if entry.role == "rsu" else "remote"
            found |= {n: Actor(n, role, attack=attack, group=entry.name) for n in entry.names()}
        for name, one in self.manifest.locals.items():
            group = found[name].group if name in found else ""
            found[name] = Actor(name, "local", "", "", group, one.enters_s, one.leaves_s)
        return list((found | {one.name: one for one in self.scene.vehicles}).values())

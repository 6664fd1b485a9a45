"""Reading SUMO's floating-car data, a time step at a time."""

import contextlib
import gzip
import zlib
from collections.abc import Callable, Iterator
from io import BufferedIOBase
from math import inf, isfinite
from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat

from v2v.errors import InputError

MAX_BYTES = 20_000_000_000  # On disk, and once unpacked.
MAX_ID = 200
_MAX_IN_STEP = 200_000
_MAX_QUIET_BYTES = 4_000_000  # Without a vehicle, a person or a time step.
_MAX_DEPTH = 20
_CHUNK_BYTES = 1 << 16
_RANGES = {"x": 1e8, "y": 1e8, "z": 1e5, "speed": 1e3, "angle": 720.0, "signals": 1e9}
_OTHERS = "person", "container"
_AGAIN = "Export it again with `sumo --fcd-output`."


class Point(NamedTuple):
    """The middle of a vehicle's front bumper."""

    id: str
    line: int
    x: float
    y: float
    z: float | None
    speed_mps: float | None
    angle_deg: float | None
    signals: float | None


class Step(NamedTuple):
    time_s: float
    points: dict[str, Point]


def is_sumo(path: Path) -> bool:
    """By its name, or else by how it starts."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".sumocfg", ".fcd", ".gpx"):
        return suffix != ".gpx"
    start = b""
    with contextlib.suppress(OSError, EOFError, zlib.error, InputError):
        if path.is_file():  # A pipe can be read only once.
            with open_file(path) as file:
                start = file.read(_CHUNK_BYTES).replace(b"\0", b"")
    return b"<fcd-export" in start or (suffix == ".xml" and b"<gpx" not in start)


@contextlib.contextmanager
def open_file(path: Path) -> Iterator[BufferedIOBase]:
    with contextlib.ExitStack() as stack:
        try:
            if path.stat().st_size > MAX_BYTES:
                raise InputError(f"{path}: over {MAX_BYTES:,} bytes. Cut it to the part you need.")
            file = stack.enter_context(path.open("rb"))
            packed = file.peek(2)[:2] == b"\x1f\x8b"
        except OSError as error:
            raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
        yield gzip.GzipFile(fileobj=file) if packed else file


class Reader:
    def __init__(
        self, source: str, file: BufferedIOBase, at_end: Callable[[], None] | None = None
    ) -> None:
        """`at_end` may raise a better reason for the end of a stream than its XML gives."""
        self.source, self._file, self.at_end = source, file, at_end
        self.says_degrees: bool | None = None  # By the options that SUMO lists in a comment.
        self.has_others = False
        self.read_bytes = self._heard_bytes = 0
        self._open: list[str] = []
        self._step = Step(-inf, {})
        self._done: list[Step] = []
        self._parser = parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CommentHandler, parser.StartDoctypeDeclHandler = self._comment, self._doctype

    def error(self, problem: str, line: int | None = None) -> InputError:
        line = line or self._parser.CurrentLineNumber
        return InputError(f"{self.source}, line {line}: {problem}")

    def steps(self) -> Iterator[Step]:
        while True:
            try:
                chunk = self._file.read1(_CHUNK_BYTES)
            except (OSError, EOFError, zlib.error) as error:
                raise self.error(f"cannot be read further ({error}). Copy it again.") from None
            if self.at_end and not chunk:
                self.at_end()
            self.read_bytes += len(chunk)
            self._parse(chunk)
            if self.read_bytes > MAX_BYTES:
                raise self.error(f"over {MAX_BYTES:,} bytes. Cut it to the part you need.")
            if self.read_bytes - self._heard_bytes > _MAX_QUIET_BYTES:
                raise self.error(f"{_MAX_QUIET_BYTES:,} bytes pass without a vehicle. {_AGAIN}")
            done, self._done = self._done, []
            yield from done
            if not chunk:
                return

    def _parse(self, chunk: bytes) -> None:
        try:
            self._parser.Parse(chunk, not chunk)
        except expat.ExpatError as error:
            problem = f"not valid XML ({expat.ErrorString(error.code)})"
            if not chunk:
                problem = "cut short, as when SUMO is stopped" if self.read_bytes else "empty"
            raise self.error(f"{problem}. {_AGAIN}", error.lineno) from None
        except (LookupError, ValueError):
            raise self.error("its encoding cannot be read. Save it as UTF-8.") from None

    def _doctype(self, *_: object) -> None:
        raise self.error("a DOCTYPE could define entities, and SUMO writes none. Remove it.")

    def _comment(self, text: str) -> None:
        if not self._open and "<fcd-output" in text:
            value = text.partition("<fcd-output.geo ")[2].partition(">")[0].lower()
            word = value.partition("=")[2].strip(" \"'/")
            self.says_degrees = word in ("true", "1", "yes", "on", "x", "t")

    def _start(self, tag: str, values: dict[str, str]) -> None:
        inside = self._open
        if not inside:
            if tag != "fcd-export":
                advice = "A configuration's name ends in .sumocfg, and a GPX track's in .gpx."
                problem = f"<{tag[:40]}> is not floating-car data, which `sumo --fcd-output` writes"
                raise self.error(f"{problem}. {advice}")
        elif tag == "vehicle":
            if inside[-1] != "timestep":
                raise self.error(f"a vehicle outside a <timestep>. {_AGAIN}")
            self._vehicle(values)
        elif tag == "timestep":
            if len(inside) > 1:
                raise self.error(f"a time step inside <{inside[-1][:40]}>. Close that first.")
            self._step = Step(self._time_s(values.get("time", "")), {})
        elif tag in _OTHERS:
            self.has_others = True
        elif len(inside) > _MAX_DEPTH:
            raise self.error(f"nested over {_MAX_DEPTH} levels deep. {_AGAIN}")
        if tag in ("vehicle", "timestep", *_OTHERS):
            self._heard_bytes = self.read_bytes
        inside.append(tag)

    def _end(self, tag: str) -> None:
        if self._open.pop() == "timestep":
            self._done.append(self._step)

    def _time_s(self, text: str) -> float:
        """Seconds, or with `--human-readable-time`, [days:]hours:minutes:seconds."""
        try:
            parts = [float(part) for part in reversed(text.split(":"))]
            units = (1, 60, 3600, 86_400)[: len(parts)]
            time_s = sum(part * unit for part, unit in zip(parts, units, strict=True))
        except ValueError:
            time_s = inf
        if not (isfinite(time_s) and abs(time_s) <= 1e10):
            raise self.error(f"`{text[:40]}` is not a time. Give `time` in seconds.")
        if time_s < self._step.time_s + 1e-6:
            order = f"time {time_s:g} follows {self._step.time_s:g}"
            raise self.error(f"{order}. Put the steps in order, each once.")
        return time_s

    def _vehicle(self, values: dict[str, str]) -> None:
        name, points = values.get("id", ""), self._step.points
        if not (name.strip() and "x" in values and "y" in values and len(name) <= MAX_ID):
            needs = f"a vehicle needs `x`, `y`, and an `id` of up to {MAX_ID} characters"
            raise self.error(f"{needs}. {_AGAIN}")
        if name in points:
            raise self.error(f"`{name[:60]}` is in this time step twice. Remove one.")
        if len(points) >= _MAX_IN_STEP:
            raise self.error(f"over {_MAX_IN_STEP:,} vehicles at once. Export a smaller area.")
        fields: list[object] = [name, self._parser.CurrentLineNumber]
        for key, most in _RANGES.items():
            if (text := values.get(key)) is None:
                fields.append(None)
                continue
            try:
                number = float(text)
            except ValueError:
                number = inf
            if not -most <= number <= most:
                problem = f"`{key}` is `{text[:40]}`, not a number within {most:,.0f} of zero"
                raise self.error(f"{problem}. Correct it.")
            fields.append(number)
        points[name] = Point._make(fields)

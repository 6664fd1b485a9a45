"""A run from keys to closed log, on whichever link the fleet names."""

import contextlib
import errno
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from v2v.drivers import provenance
from v2v.drivers.equip import Equipment
from v2v.drivers.live import LiveRun
from v2v.drivers.request import Request
from v2v.drivers.sim import Simulation
from v2v.drivers.watch import Watch
from v2v.errors import RunError
from v2v.fleet import notes
from v2v.fleet.plan import Member, Plan
from v2v.log import folder, truth
from v2v.log.recorder import Recorder
from v2v.log.scene import Scene
from v2v.log.streets import find_roads
from v2v.model import SECOND
from v2v.scenario import Kit

_STORAGE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


class Driver(Protocol):
    stopped_ns: int

    @property
    def members(self) -> Sequence[Member]: ...

    def equip(self) -> Equipment: ...

    def launch(self, kits: Sequence[Kit]) -> dict[str, Any]: ...

    def choose_start_ns(self) -> int: ...

    def run(self, recorder: Recorder, start_ns: int) -> None: ...


@dataclass
class Result:
    folder: Path
    status: str = "complete"  # Or interrupted, or failed.
    error: str | None = None


def run(plan: Plan, request: Request, watch: Watch) -> Result:
    """Run some or all of a fleet's vehicles."""
    _check(plan, request)
    for text in notes.bulk(plan):
        watch.announce(text)
    with _driver(plan, request, watch) as driver:
        scene = Scene(driver.members, find_roads(plan))
        trust, kits = driver.equip()
        facts = {"parts": sorted(request.parts)} | driver.launch(kits)
        if plan.fleet.link.live:
            _announce(facts, watch)
        manifest = provenance.describe(plan, driver.members, facts)
        start_ns = request.start_ns or driver.choose_start_ns()

        roles = [] if request.whole else sorted(request.parts - {"radio"})
        path = folder.create(request.out, "-".join([plan.name, *roles]))
        receivers = {member.name: member.path for member in driver.members if member.listens}
        with _writing(path):
            recorder = Recorder(path, manifest, receivers, trust, start_ns, scene)
            watch.opened(path)
            with _outcome(recorder, driver, start_ns) as result:
                driver.run(recorder, start_ns)
                end_ns = start_ns + round(plan.fleet.duration_s * SECOND)
                if watch.interrupted and driver.stopped_ns < end_ns:
                    result.status = "interrupted"
            if "replayed" in manifest:
                truth.inherit_truth(path, manifest, Path(plan.fleet.link.file or ""))
            elif receivers and "remote" in request.parts:
                bodies = map(truth.Body, driver.members)
                truth.write_truth(path, bodies, recorder.manifest["elapsed_s"])
    return result


def relay(plan: Plan, request: Request, watch: Watch) -> tuple[Mapping[str, int], Result | None]:
    """Run a fleet's radio alone until interrupted. Returns its counters, and its log if any."""
    _check(plan, request)
    with contextlib.closing(LiveRun(plan, request, watch)) as live:
        facts: dict[str, Any] = {"parts": ["radio"]} | live.launch([])
        _announce(facts, watch)
        addresses = facts["addresses"]
        onward = ", ".join(addresses["locals"].values()) or "nobody"
        engine = "GNU Radio" if facts["engine"] == "gnuradio" else "no GNU Radio, direct kernels"
        route = f"{addresses['radio']} to {onward}"
        if radios := facts["radios"]:
            ways = {"tx": f"from {addresses['radio']}", "rx": f"to {onward}"}
            route = ", ".join(ways[radio["direction"]] for radio in radios)
        status = f"Radio ({engine}): {route}. Ctrl-C stops it"
        if not (request.out or request.record_iq or radios):
            watch.status(status)
            return live.relay(None), None

        path, start_ns = folder.create(request.out, f"{plan.name}-radio"), live.clock.now_ns()
        with _writing(path):
            recorder = Recorder(path, provenance.describe(plan, [], facts), {}, {}, start_ns)
            watch.status(status)
            with _outcome(recorder, live, start_ns) as result:
                live.relay(recorder)
        return recorder.counters.get("radio", {}), result


def _check(plan: Plan, request: Request) -> None:
    request.check(plan)
    if request.out:
        folder.refuse_existing(request.out)


@contextlib.contextmanager
def _driver(plan: Plan, request: Request, watch: Watch) -> Iterator[Driver]:
    if plan.fleet.link.kind == "sim":
        yield Simulation(plan, request, watch)
    elif plan.fleet.link.kind == "replay":
        from v2v.drivers.replay import Replay

        yield Replay(plan, request, watch)
    else:
        with contextlib.closing(LiveRun(plan, request, watch)) as live:
            yield live


def _announce(facts: Mapping[str, Any], watch: Watch) -> None:
    for radio in facts.get("radios", []):
        verb = "TRANSMITTING" if radio["direction"] == "tx" else "Receiving"
        watch.announce(
            f"{verb} on {radio['frequency_hz'] / 1e6:g} MHz: {radio['model']} {radio['serial']}, "
            f"port {radio['antenna']}, gain {radio['gain_db']:g} dB"
        )


def _explain(path: Path, failure: OSError) -> str:
    if failure.errno not in _STORAGE_ERRORS:
        where = f"{failure.filename}: " if failure.filename else ""
        return (
            f"the run stopped: {where}{failure.strerror or failure}. The log so far is in {path}."
        )
    advice = "The log so far is kept. Free some space, or choose another --out."
    return f"{path} cannot be written: {failure.strerror}. {advice}"


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    """Whatever the system refuses, the folder does not go on saying that it is running."""
    try:
        yield
    except OSError as failure:
        error = _explain(path, failure)
        with contextlib.suppress(OSError):
            if not (path / folder.MANIFEST).stat().st_size:
                (path / folder.MANIFEST).unlink()  # The same --out can be tried again.
                error = error.replace("The log so far is kept. ", "")
            for partial in path.glob("*.partial"):
                partial.unlink()
        folder.mark_failed(path, error)
        raise RunError(error) from None


@contextlib.contextmanager
def _outcome(recorder: Recorder, driver: Driver, start_ns: int) -> Iterator[Result]:
    result = Result(recorder.path)
    try:
        try:
            yield result
        except RunError as failure:
            result.status, result.error = "failed", str(failure)
        recorder.close(result.status, max(0, driver.stopped_ns - start_ns) / SECOND, result.error)
    except OSError as failure:
        recorder.abandon(_explain(recorder.path, failure))
        raise
    except Exception as failure:
        recorder.abandon(str(failure) or type(failure).__name__)
        raise

"""A run from keys to closed log, on whichever link the fleet names."""

import contextlib
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from v2v import registry, scenario
from v2v.drivers import provenance
from v2v.drivers.live import EVERYTHING, LiveRun
from v2v.drivers.sim import Simulation
from v2v.drivers.watch import Watch
from v2v.errors import InputError, RunError
from v2v.fleet.resolve import Member, Plan
from v2v.log import folder
from v2v.log.recorder import Recorder
from v2v.model import SECOND, Authority
from v2v.pki import store


@dataclass(frozen=True)
class Result:
    folder: Path
    status: str  # complete, interrupted or failed
    error: str | None


def run(
    plan: Plan,
    out: Path | None,
    watch: Watch,
    parts: Collection[str] = EVERYTHING,
    keys: Path | None = None,
    start_ns: int | None = None,
) -> Result:
    """Run some or all of a fleet. Without a key store, the PKI is made for this run alone."""
    if out:
        folder.refuse_existing(out)
    watch.status("Making keys")
    members = [m for m in plan.members if ("local" if m.listens else "remote") in parts]
    authorities, kits = _equip(plan, members, keys, watch)

    with contextlib.ExitStack() as cleanup:
        driver: LiveRun | Simulation
        if plan.fleet.link.kind == "sim":
            driver = Simulation(plan, watch)
        else:
            driver = cleanup.enter_context(contextlib.closing(LiveRun(plan, parts, watch)))
        manifest = provenance.describe(
            plan, members, driver.launch(kits) | {"parts": sorted(parts)}
        )
        start_ns = start_ns or driver.choose_start_ns()

        name = plan.name if parts == EVERYTHING else "-".join([plan.name, *parts])
        path = folder.create(out, name)
        receivers = {member.name: member.path for member in members if member.listens}
        trust = {scheme: authority.trust for scheme, authority in authorities.items()}
        try:
            recorder = Recorder(path, manifest, receivers, trust, start_ns)
            try:
                driver.run(recorder, start_ns)
                early = driver.stopped_ns < start_ns + round(plan.fleet.duration_s * SECOND)
                status, error = "interrupted" if early else "complete", None
            except RunError as failure:
                status, error = "failed", str(failure)
            recorder.close(status, max(0, driver.stopped_ns - start_ns) / SECOND, error)
        except OSError as failure:
            advice = "The log so far is kept. Free some space, or choose another --out."
            raise RunError(f"{path} cannot be written: {failure.strerror}. {advice}") from None
    return Result(path, status, error)


def relay(plan: Plan, watch: Watch) -> Mapping[str, int]:
    """Run a fleet's radio alone until interrupted, and return its counters."""
    with contextlib.closing(LiveRun(plan, {"radio"}, watch)) as live:
        facts = live.launch([])
        onward = ", ".join(facts["addresses"]["locals"].values()) or "nobody"
        engine = "GNU Radio" if facts["engine"] == "gnuradio" else "no GNU Radio, direct kernels"
        watch.status(
            f"Radio ({engine}): {facts['addresses']['radio']} to {onward}. Ctrl-C stops it"
        )
        return live.relay()


def _equip(
    plan: Plan, members: list[Member], keys: Path | None, watch: Watch
) -> tuple[dict[str, Authority], list[scenario.Kit]]:
    now_ns = time.time_ns()
    schemes = [registry.scheme(name) for name in plan.schemes]
    authorities = {
        scheme.name: store.open_authority(keys, scheme, now_ns) if keys else scheme.found(now_ns)
        for scheme in schemes
    }
    kits = []
    for member in members:
        if watch.interrupted:
            raise KeyboardInterrupt
        try:
            kits.append(scenario.equip(plan, member, authorities, now_ns))
            if keys:  # Stored files may be damaged, which only using them shows.
                scenario.build_station(kits[-1], now_ns, time.perf_counter_ns)
        except (KeyError, ValueError):
            if not keys:
                raise
            raise InputError(
                f"{keys}: {member.name} lacks a key or a certificate, or one is damaged. Copy the "
                "store again; a host that transmits needs each scheme's `secrets` folder too."
            ) from None
    return authorities, kits

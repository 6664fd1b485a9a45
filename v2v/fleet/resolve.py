"""From a fleet file to the list of its vehicles, with every default filled in and checked."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from v2v import bundled, registry
from v2v.errors import InputError
from v2v.fleet import (
    attackers,
    choices,
    costs,
    exchanges,
    grouping,
    groups,
    imported,
    link_limits,
    own_keys,
    pricing,
    roads,
    signatures,
    thresholds,
    usrp,
)
from v2v.fleet.document import Document, Keys
from v2v.fleet.notes import caveats, without_effect
from v2v.fleet.plan import Member, Plan
from v2v.fleet.schema import MAX_VEHICLES, Fleet
from v2v.fleet.sources import Sources
from v2v.fleet.traffic import TRAFFIC, UNITS, Traffic, Units
from v2v.mobility.lanes import MAX_PASSING, Trip
from v2v.rsu import Broadcast
from v2v.text import choose_from
from v2v.wire import roadside

MAX_MEMBERS = MAX_PASSING + 2 * MAX_VEHICLES
# A radio's first bursts are often broken. They hold the CA's certificate, which this outlasts.
USRP_WARMUP_S = 2.5
_USUAL_MESSAGES = tuple(choices.Broadcast(kind=kind) for kind in ("spat", "map"))


def load(name_or_path: str, settings: Sequence[str] = ()) -> Plan:
    return resolve(read_fleet(name_or_path, settings))


def read_fleet(name_or_path: str, settings: Sequence[str] = ()) -> Document:
    document = imported.read(_locate(name_or_path))
    for setting in settings:
        document.override(setting)
    return document


def resolve(document: Document) -> Plan:
    fleet = document.validate(Fleet)

    notes = [*imported.notes(document), *without_effect(fleet)]
    fleet = _with_profile(fleet, document)
    sources = Sources(fleet, document)
    fleet = _fill_defaults(fleet, sources.origin)
    prices = functools.cache(costs.prices_ns)
    members: dict[str, Member] = {}
    for index, vehicle in enumerate(fleet.vehicles):
        assert vehicle.cpu
        broadcasts = _broadcasts(fleet, vehicle.messages, ("vehicles", index), document)
        scheme = vehicle.scheme or fleet.security.scheme
        ticketed = fleet.stack == "etsi" and not registry.group_scheme(scheme)
        if vehicle.revoked_at_s is not None and ticketed:
            advice = "Remove it, or use `stack: us`."
            problem = "Europe does not revoke vehicles' tickets, which carry no linkage value"
            raise document.error(("vehicles", index, "revoked_at_s"), f"{problem}. {advice}")
        limits = thresholds.checked(vehicle.thresholds or fleet.thresholds, index, document)
        key = own_keys.usable(fleet, vehicle, index, document)
        for name, path, enters_s, leaves_s in sources.listed(vehicle, index):
            if name in members:
                raise document.error(("vehicles", index, "name"), f"`{name}` is taken. Rename one.")
            members[name] = Member(
                name=name,
                group=str(vehicle.name),
                listens=vehicle.role == "local",
                transmits=bool(vehicle.transmit),
                scheme=scheme,
                policy=vehicle.policy or fleet.security.policy,
                cpu=vehicle.cpu,
                prices_ns=prices(vehicle.cpu, fleet.link.kind == "sim"),
                path=path,
                broadcasts=broadcasts,
                revoked_at_s=vehicle.revoked_at_s,
                split=vehicle.split or fleet.security.split,
                drivers=vehicle.drivers,
                key=key,
                thresholds=limits,
                enters_s=enters_s,
                leaves_s=leaves_s,
            )

    everyone = list(members.values())
    if fleet.traffic:
        scene = sources.scene(fleet, fleet.traffic)
        everyone += (added := _traffic(fleet, scene, document))
        notes += scene.notes
        _check_names(fleet, members, added, document)
    if len(everyone) > MAX_MEMBERS:
        problem = f"that is {len(everyone):,} vehicles in all, and the limit is {MAX_MEMBERS:,}"
        raise document.error(("vehicles",), f"{problem}. Use fewer.")

    armed = attackers.arm(fleet, everyone, document)
    enlisted = grouping.enlist(fleet, exchanges.enlist(fleet, armed, document), document)
    plan = Plan(document.path.stem, fleet, enlisted, notes)
    signatures.check(plan, document)
    link_limits.check(plan, document)
    groups.check(plan, document)
    attackers.check(plan, document)
    notes += [*attackers.notes(plan), *exchanges.notes(plan), *grouping.notes(plan)]
    notes += dict.fromkeys(
        [
            *own_keys.notes(plan),
            *sources.notes,
            *caveats(plan),
            *pricing.notes(plan),
            *signatures.notes(plan),
            *groups.notes(plan),
        ]
    )
    return plan


def _traffic(fleet: Fleet, scene: roads.Scene, document: Document) -> list[Member]:
    traffic, security = fleet.traffic, fleet.security
    assert traffic
    limits = thresholds.checked(fleet.thresholds, None, document)
    local = roads.observed(scene, traffic, fleet.seed, document)
    members: list[Member] = []

    def add(group: str, trips: Sequence[Trip], own: Traffic | Units, sends: Any = None) -> None:
        cpu = own.cpu or traffic.cpu or security.cpu
        alike = functools.partial(
            Member,
            group=group,
            transmits=True,
            scheme=own.scheme or traffic.scheme or security.scheme,
            policy=traffic.policy or security.policy,
            cpu=cpu,
            prices_ns=costs.prices_ns(cpu, fleet.link.kind == "sim"),
            broadcasts=sends,
            split=security.split,
            thresholds=limits,
        )
        members.extend(alike(listens=trip.name in local, **trip._asdict()) for trip in trips)

    add(TRAFFIC, scene.trips, traffic)
    if units := traffic.rsus:
        messages = _USUAL_MESSAGES if units.messages is None else units.messages
        add(UNITS, scene.units, units, _broadcasts(fleet, messages, ("traffic", "rsus"), document))
    return members


def _check_names(
    fleet: Fleet, listed: Mapping[str, Member], traffic: Sequence[Member], document: Document
) -> None:
    taken = {name for member in traffic for name in (member.name, member.group)}
    clashes = {m.group: name for m in listed.values() for name in {m.name, m.group} & taken}
    for index, vehicle in enumerate(fleet.vehicles):
        if name := clashes.get(str(vehicle.name)):
            problem = f"`{name}` is taken by the traffic. Rename this one."
            raise document.error(("vehicles", index, "name"), problem)


def _locate(name_or_path: str) -> Path:
    path, fleets = Path(name_or_path), bundled.fleets()
    try:
        exists, folder = path.exists(), path.is_dir()
    except OSError:
        exists = folder = False
    if name_or_path.lower() in fleets and (folder or not exists):
        return fleets[name_or_path.lower()]
    if not exists:
        advice = choose_from(name_or_path, fleets)
        raise InputError(f"{name_or_path}: no such file, and no such bundled fleet. {advice}")
    return path


def _with_profile(fleet: Fleet, document: Document) -> Fleet:
    link = fleet.link
    if link.kind != "usrp":
        return fleet
    radio = usrp.resolve(link.usrp or usrp.Usrp(), document, ("link", "usrp"))
    if link.clock and link.clock.source == "gps" and radio.time_source != "gpsdo":
        advice = "Set `clock_source` and `time_source` to gpsdo under `link.usrp`."
        raise document.error(("link", "clock", "source"), f"GPS time comes by the radio. {advice}")
    warmup_s = (
        min(USRP_WARMUP_S, fleet.duration_s / 2) if fleet.warmup_s is None else fleet.warmup_s
    )
    link = link.model_copy(update={"usrp": radio})
    return fleet.model_copy(update={"link": link, "warmup_s": warmup_s})


def _fill_defaults(fleet: Fleet, origin: tuple[float, float]) -> Fleet:
    vehicles = []
    for number, vehicle in enumerate(fleet.vehicles, start=1):
        defaults: dict[str, Any] = {
            "name": f"{vehicle.role}{number}",
            "transmit": vehicle.role != "local",
            "cpu": fleet.security.cpu,
        }
        if vehicle.role == "local":
            defaults["policy"] = fleet.security.policy
        if vehicle.role == "rsu":
            defaults["messages"] = _USUAL_MESSAGES
        if vehicle.role != "local" or vehicle.transmit:
            defaults["scheme"] = fleet.security.scheme
        if not vehicle.trace:
            defaults |= {"start_m": (0.0, 0.0), "speed_mps": 0.0, "heading_deg": 0.0}
        unset = {key: value for key, value in defaults.items() if getattr(vehicle, key) is None}
        if vehicle.attack:
            unset["attack"] = vehicle.attack.with_defaults()
        if vehicle.thresholds:
            unset["thresholds"] = vehicle.thresholds.over(fleet.thresholds)
        vehicles.append(vehicle.model_copy(update=unset))

    link = fleet.link.with_defaults()
    listened = any(vehicle.role == "local" for vehicle in vehicles)
    traffic = fleet.traffic and fleet.traffic.with_defaults(observed=0 if listened else 1)
    filled = {"vehicles": tuple(vehicles), "origin": origin, "link": link, "traffic": traffic}
    return fleet.model_copy(update=filled)


def _broadcasts(
    fleet: Fleet, messages: Sequence[choices.Broadcast] | None, keys: Keys, document: Document
) -> list[Broadcast] | None:
    kinds = roadside.KINDS[fleet.stack]
    for number, message in enumerate(messages or ()):
        if message.kind not in kinds:
            problem = (
                f"the {fleet.stack} stack has no {message.kind}. Choose from: {', '.join(kinds)}."
            )
            raise document.error((*keys, "messages", number), problem)
    if messages is None:
        return None
    return [
        Broadcast(m.kind, m.rate_hz or kinds[m.kind].default_rate_hz, m.bytes) for m in messages
    ]

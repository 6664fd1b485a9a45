"""From an attacker's kit to the attacker, as `scenario` goes from any other kit to a station."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import inf
from pathlib import Path
from random import Random

from v2v import registry
from v2v.attacks.attacker import Attacker, Gear, Unlimited
from v2v.attacks.flood import Flood, Pace
from v2v.attacks.forgery import forger
from v2v.attacks.lies import Ghost, Lie
from v2v.attacks.overhear import Ear
from v2v.attacks.poison import Poison
from v2v.attacks.relay import CaptureReplay, Relay, Replay
from v2v.attacks.tamper import Insider, Tamper
from v2v.attacks.voices import Voices
from v2v.awareness import CamBeacon
from v2v.beacon import Beacon, PseudonymRule
from v2v.fleet import attackers
from v2v.fleet.plan import Assault, Member
from v2v.log.capture import read_capture
from v2v.log.folder import CAPTURE
from v2v.model import SECOND, Context, Session, Source
from v2v.pki.authority import ISSUER, file_names
from v2v.processor import Processor, Stopwatch
from v2v.scenario import Kit, build_context, build_source, build_station, enrolment_for, stack_of
from v2v.stacks import US
from v2v.station import Station

Node = Station | Attacker


def build_node(
    kit: Kit, start_ns: int, stopwatch: Stopwatch, processor: Processor | None = None
) -> Node:
    fleet, member, assault = kit.fleet, kit.member, kit.member.assault
    if assault is None:
        return build_station(kit, start_ns, stopwatch, processor)
    from_s, until_s = attackers.window_s(fleet, assault.attack)
    if not (fleet.link.live or member.lies):
        processor = Unlimited(stopwatch, {})
    elif processor is None:
        processor = Processor(stopwatch, {} if fleet.link.live else member.prices_ns)
    gear = Gear(
        name=member.name,
        kind=assault.attack.kind,
        path=member.path,
        stack=stack_of(fleet),
        padding_bytes=fleet.link.padding_bytes,
        processor=processor,
        random=Random(f"{fleet.seed} {member.name}"),
        counters=Counter(),
        seed=fleet.seed,
        run_ns=start_ns,
        start_ns=start_ns + round(from_s * SECOND),
        stop_ns=start_ns + round(until_s * SECOND),
    )
    attack = assault.attack
    if attack.kind == "flood":
        return _flood(kit, assault, gear)
    if attack.lie_size:
        return _liar(kit, attack.lie_size, (from_s, until_s), gear)
    if attack.ahead_m is not None:
        return _ghosts(kit, assault, gear)
    return _relay(kit, assault, gear)


def recorded_until_ns(members: Iterable[Member]) -> int:
    """The latest time in the captures that attackers replay. InputError if one is unreadable."""
    files = {one.assault.attack.file for one in members if one.assault}
    return max((ns for file in files if file for ns, _ in _capture(file)), default=0)


def _capture(file: str) -> Iterator[tuple[int, bytes]]:
    path = Path(file)
    return read_capture(path / CAPTURE if path.is_dir() else path)


def _context(kit: Kit, gear: Gear) -> Context:
    return build_context(kit, kit.member.scheme, gear.run_ns, gear.random, gear.counters)


def _signers(kit: Kit, assault: Assault, gear: Gear) -> list[tuple[Session, int]]:
    """A session for each identity, since a change of pseudonym starts a certificate cycle anew."""
    scheme, context = registry.scheme(kit.member.scheme), _context(kit, gear)
    files, signers = kit.credentials or {}, []
    for number in range(assault.identities):
        own, pseudonym = context, number
        if set(names := file_names(number)) | {ISSUER} <= files.keys():
            one = dict(zip(file_names(0), (files[name] for name in names), strict=True))
            own, pseudonym = replace(context, credentials=one | {ISSUER: files[ISSUER]}), 0
        session = scheme.session(own)
        forged = assault.attack.signatures == "forged"
        signers.append((forger(session, own) if forged else session, pseudonym))
    return signers


def _flood(kit: Kit, assault: Assault, gear: Gear) -> Flood:
    link, attack = kit.fleet.link, assault.attack
    assert attack.rate_hz is not None and attack.threat_share is not None

    def occupancy_ns(psdu_bytes: int) -> int:
        return round(attackers.occupancy_ns(psdu_bytes, link.rate_mbps) / assault.air_share)

    pace = Pace(attack.rate_hz, link.live, occupancy_ns if link.has_radio else None)
    aim = attackers.aim(assault, kit.member.scheme)
    return Flood(gear, _signers(kit, assault, gear), aim, attack.threat_share, pace)


def _liar(kit: Kit, size: float, span_s: tuple[float, float], gear: Gear) -> Voices:
    """It is an ordinary vehicle in all but its path."""
    lie = Lie(gear.kind, size, gear.path, span_s, f"{gear.seed} {gear.name} lie")
    lying = replace(kit, member=replace(kit.member, path=lie))
    session = registry.scheme(kit.member.scheme).session(_context(kit, gear))
    return Voices(gear, [(build_source(lying, gear.run_ns, gear.random), session, None)], lie)


def _ghosts(kit: Kit, assault: Assault, gear: Gear) -> Voices:
    attack, scheme = assault.attack, registry.scheme(kit.member.scheme)
    if attack.kind == "spoof":  # It founds a CA of its own, which nobody trusts.
        trust, secrets = scheme.found(gear.run_ns)
        files = scheme.enrol(secrets, gear.run_ns, enrolment_for(kit.fleet, kit.member))
        kit = Kit(kit.fleet, kit.member, {scheme.name: trust}, files, once=kit.once)
    assert attack.ahead_m is not None and attack.left_m is not None
    voices: list[tuple[Source, Session, int | None]] = []
    for number, signer in enumerate(_signers(kit, assault, gear)):
        ahead_m = attack.ahead_m + number * (attack.spacing_m or 0)
        path = Ghost(assault.target, ahead_m, attack.left_m, attack.brake_mps2 or 0)
        beacon = (Beacon if gear.stack.name == US.name else CamBeacon)(
            path, gear.run_ns, gear.stop_ns, gear.random, PseudonymRule(inf)
        )
        beacon.due_ns += gear.start_ns - gear.run_ns
        voices.append((beacon, *signer))
    return Voices(gear, voices)


def _relay(kit: Kit, assault: Assault, gear: Gear) -> Relay:
    attack, own, victims = assault.attack, kit.member.scheme, assault.victims
    # What these sessions count would be taken for a local vehicle's troubles.
    stranger, unheeded = Kit(kit.fleet, kit.member, kit.trust, None, once=kit.once), Counter[str]()
    sessions = [
        registry.scheme(name).session(
            build_context(stranger, name, gear.run_ns, Random(0), unheeded)
        )
        for name in sorted(kit.trust, key=lambda name: name == "none")
    ]
    ear = Ear(gear.stack, sessions)
    if attack.file:
        return CaptureReplay(gear, ear, own, _capture(attack.file))
    if attack.kind == "tamper":
        return Tamper(gear, ear, own, victims, 0)
    if attack.kind == "insider":
        return Insider(gear, ear, own, victims, _context(kit, gear))
    if attack.copies:
        return Poison(gear, ear, own, victims, attack.copies)
    return Replay(gear, ear, own, victims, round((attack.delay_s or 0) * SECOND))

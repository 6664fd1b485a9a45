"""What each release of V2Verifier does with its configuration, as vehicles and notes."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from v2v.mobility.files import read
from v2v.mobility.reading import DEFAULT_ORIGIN, DEGREES, SCREEN, Reading
from v2v.v2verifier.config import Config, is_file
from v2v.v2verifier.words import listed

LOCAL = "local"
_RATE_HZ = 10
_MAX_VEHICLES = 10_000
_MAX_MESSAGES = 3_600_000
_ROADSIDE_M = 20
_SCHEMES = {"ecdsa": "ecdsa-p256", "falcon": "falcon-512"}
_FLOODS = {
    "expensive_valid": "valid",
    "invalid_signature": "forged",
    "cheap_invalid_signature": "forged",
}
_FLOOD_HZ = 1000


@dataclass
class Conversion:
    release: str
    duration_s: float = 0
    scheme: str = _SCHEMES["ecdsa"]
    vehicles: list[dict[str, Any]] = field(default_factory=list)  # As a fleet has them.
    notes: list[str] = field(default_factory=list)


def convert(config: Config) -> Conversion:
    is_json = config.path.suffix.lower() == ".json" or config.has("scenario.numVehicles")
    is_init = config.has("remoteConfig") or config.has("scenario.traceFiles")
    done = _from_json(config) if is_json and not is_init else _from_init(config)
    if left := list(config.unasked()):
        done.notes.append(f"Not carried over from {config.path.name}: {listed(left, 30)}.")
    return done


def _from_init(config: Config) -> Conversion:
    first = not config.has("scenario")
    done = Conversion("1.1" if first else "2.0")
    section = "remoteConfig" if first else "scenario"
    count = config.count(f"{section}.numberOfVehicles", 1, _MAX_VEHICLES)
    names = config.words(key := f"{section}.traceFiles")
    if len(names) < count:
        problem = f"{count} vehicles need a file each, and this lists {len(names)}"
        raise config.error(key, f"{problem}. Add some, or lower numberOfVehicles.")
    names, spare = names[:count], names[count:]
    own = config.word("localConfig.tracefile") or config.word("local.tracefile")
    # 2.0 never opens the local vehicle's trace, and ships without it.
    needed = [*names, own] if own and first else names
    at_fault = key if _absent(config, names) else "localConfig.tracefile"
    _require(config, at_fault, needed, [*spare, own or ""])
    if own and not is_file(config.file(own)):
        done.notes.append(f"The local vehicle's trace, {own}, is not there.")
        own = None

    readings = _add_vehicles(done, config, names, own, all_screen=first)
    lengths_s = [_length_s(readings[name]) for name in names]
    done.duration_s = max(lengths_s)
    for vehicle, length_s in zip(done.vehicles[1:], lengths_s, strict=True):
        if length_s < done.duration_s:
            vehicle["leaves_s"] = length_s
    _add_keys(done, config, shared=not first)
    how = f"each to the end of its trace, which takes {done.duration_s:g} s"
    done.notes.insert(0, _summary(done, config, count, how))
    if spare:
        done.notes.append(
            f"numberOfVehicles is {count}, so the rest of traceFiles is not used: {listed(spare)}."
        )
    for idle in (f"{section}.traceLength", "spoofer.traceFile"):
        if config.take(idle) is not None:
            done.notes.append(f"Not carried over: {idle}, which V2Verifier's vehicles ignore too.")
    return done


def _from_json(config: Config) -> Conversion:
    count = config.count("scenario.numVehicles", 1, _MAX_VEHICLES)
    messages = config.count("scenario.numMessages", 1, _MAX_MESSAGES)
    done = Conversion("3.0", messages / _RATE_HZ)
    scheme = (config.word("scenario.signatureScheme") or "ecdsa").lower()
    if scheme not in _SCHEMES:
        advice = "Choose ecdsa or falcon, or give any of ours with --set security.scheme=NAME."
        raise config.error("scenario.signatureScheme", f"`{scheme[:60]}` is unknown. {advice}")
    done.scheme = _SCHEMES[scheme]
    attackers, attack = _attack(done, config)
    names = [f"trace_files/{number}.csv" for number in range(count + attackers)]
    _require(config, "scenario.numVehicles", names, [])

    _add_vehicles(done, config, names, None, all_screen=False)
    for number, vehicle in enumerate(done.vehicles[1 + count :], count):
        vehicle |= {"name": f"attacker{number}", "attack": attack}
    if scheme == "ecdsa":
        _add_keys(done, config, shared=False)
    how = f"for {done.duration_s:g} s, which is about {messages:,} BSMs each"
    done.notes.insert(0, _summary(done, config, count, how))
    if unused := [one for one in ("cert_keys", "falcon_keys") if config.file(one).is_dir()]:
        why = "v2v's CA signs the certificates" + ", for fresh Falcon keys" * (scheme == "falcon")
        done.notes.append(f"Not carried over: {listed(unused)}. {why}.")
    return done


def _attack(done: Conversion, config: Config) -> tuple[int, dict[str, Any]]:
    """PQ-V2Verifier-Extension's floods."""
    count = config.count("scenario.numAttackers", 0, _MAX_VEHICLES, default=0)
    mode = (config.word("scenario.attackerMode") or "expensive_valid").lower()
    messages = config.count("scenario.numAttackerMessages", 0, 10**9, default=0)
    cap_hz = config.count("scenario.attackerFloodRateCapPerSec", 0, 10**6, default=0)
    throughout = (config.word("scenario.attackerMatchLegitDuration") or "").lower() in ("true", "1")
    if not (count and (messages or throughout)):
        done.notes += ["numAttackerMessages is 0, so there are no attackers."] * bool(count)
        return 0, {}
    if mode not in _FLOODS:
        advice = f"Choose from: {', '.join(_FLOODS)}."
        raise config.error("scenario.attackerMode", f"`{mode[:60]}` is unknown. {advice}")
    rate_hz = cap_hz if cap_hz and mode.startswith("cheap") else _FLOOD_HZ
    attack = {"kind": "flood", "rate_hz": rate_hz, "signatures": _FLOODS[mode]}
    attack |= {"threat_share": 0, "certificates": 1}
    done.notes.append(
        f"Each attacker floods at {rate_hz:,} messages a second, with {_FLOODS[mode]} signatures. "
        "V2Verifier's go as fast as their host can, unless capped."
    )
    return count, attack if throughout else attack | {"stop_s": messages / rate_hz}


def _summary(done: Conversion, config: Config, count: int, how: str) -> str:
    who = "1 remote vehicle" if count == 1 else f"{count:,} remote vehicles"
    read_as = f"{config.path.name} is read as V2Verifier {done.release}'s"
    return f"{read_as}, and asks for {who} to send with {done.scheme} at 10 Hz, {how}."


def _absent(config: Config, names: list[str]) -> list[str]:
    return [n[:200] for n in dict.fromkeys(names) if n and not is_file(config.file(n))]


def _require(config: Config, key: str, needed: list[str], others: list[str]) -> None:
    if missing := _absent(config, needed):
        problem = f"there is no {listed(missing)} in {config.path.absolute().parent}"
        more = _absent(config, [name for name in others if name not in needed])
        also = f" Also absent, but not needed: {listed(more)}." if more else ""
        raise config.error(key, f"{problem}. Copy your traces there, or name others.{also}")


def _add_vehicles(
    done: Conversion, config: Config, names: list[str], own: str | None, all_screen: bool
) -> dict[str, Reading]:
    """The local one, and then the remote ones by number."""
    readings = {name: read(config.file(name)) for name in dict.fromkeys([*names, own]) if name}
    on_screen = all_screen or any(one.coordinates == SCREEN for one in readings.values())

    def drives(name: str) -> dict[str, Any]:
        # Nothing in the trace of a parked car at (25, 52.5) says that those are not degrees.
        places = {fix[1:3] for fixes in readings[name].vehicles.values() for fix in fixes}
        doubtful = on_screen and readings[name].coordinates == DEGREES and len(places) == 1
        return {"trace": config.file(name)} | ({"coordinates": SCREEN} if doubtful else {})

    place = drives(own) if own else {"start_m": [0, _ROADSIDE_M]}
    done.vehicles = [{"name": LOCAL, "role": "local", **place}]
    done.vehicles += [{"name": f"vehicle{n}", **drives(name)} for n, name in enumerate(names)]
    if own:
        done.notes.append(f"The local vehicle drives {own}.")
    else:
        mark = "the screen's top left corner" if on_screen else "where vehicle0 starts"
        done.notes.append(f"The local vehicle stands {_ROADSIDE_M} m north of {mark}.")
    return readings


def _length_s(reading: Reading) -> float:
    end_s = max(trace.times_s[-1] for trace in reading.traces(DEFAULT_ORIGIN).values())
    return max(1 / _RATE_HZ, round(end_s, 3))


def _add_keys(done: Conversion, config: Config, shared: bool) -> None:
    """2.0 gives every vehicle key 0, and so do we where it has none of its own."""
    keyless = []
    for number, vehicle in enumerate(done.vehicles[1:]):
        files = [_key(config, one) for one in ([number, 0] if shared else [number])]
        if found := next(filter(is_file, files), None):
            vehicle["key"] = found
        else:
            keyless.append(f"keys/{number}/p256.key")
    if keyless:
        whose = "that vehicle signs with a fresh key"
        whose = "those vehicles sign with fresh keys" if len(keyless) > 1 else whose
        done.notes.append(f"There is no {listed(keyless)}, so {whose}.")


def _key(config: Config, number: int) -> Path:
    return config.file(f"keys/{number}/p256.key")

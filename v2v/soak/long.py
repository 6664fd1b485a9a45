"""A mixed fleet under attack, through the loopback flowgraph, for an hour."""

import importlib.util
import time
from collections.abc import Iterator
from typing import Any

from v2v.log import folder
from v2v.soak import delivery, logs, usage
from v2v.soak.command import PATIENCE_S, Command, has_report, save_fleet
from v2v.soak.terms import Check, Terms

_WINDOWS = 12  # The first and last twelfths are compared: five minutes of an hour.
# A batch of 20 pseudonyms, and so all that receivers keep about it, is through within the warm-up.
_PSEUDONYM_S = 30
_KEY_UPDATE_S, _MOST_UPDATES = 200, 90
_SAMPLE_S, _TELL_S = 5.0, 300.0


def fleet(seconds: float, seed: int) -> dict[str, Any]:
    """A convoy at one speed. In an hour it goes through each batch of pseudonyms six times."""

    def car(name: str, east_m: float, north_m: float, **more: object) -> dict[str, object]:
        place = {"start_m": [east_m, north_m], "speed_mps": 15, "heading_deg": 90}
        return {"name": name, **place, **more}

    spans = min(max(2, int(seconds // _KEY_UPDATE_S)), _MOST_UPDATES)
    return {
        "duration_s": seconds,
        "seed": seed,
        "link": {"kind": "loopback"},
        "security": {
            "pseudonyms": {"interval_s": min(_PSEUDONYM_S, seconds / 2), "distance_m": 0},
            "key_updates_s": [round(seconds * n / spans, 1) for n in range(1, spans)],
        },
        "vehicles": [
            car("checks-all", 0, 0, role="local", policy="verify-all"),
            car("hardened", -8, 3.6, role="local", policy="avod-hardened", transmit=True),
            car("ecdsa", 40, 0),
            car("falcon", -14, 0, scheme="falcon-512"),
            car("ml-dsa", 80, 0, scheme="ml-dsa-44", split="incremental"),
            car("hash-chain", -6, -3.6, scheme="hash-chain"),
            car("tesla", 120, 0, scheme="tesla"),
            car("commitment", -60, 0, scheme="tesla-commitment"),
            car("flooder", 20, 7, attack={"kind": "flood", "rate_hz": 50, "signatures": "forged"}),
            car("replayer", 0, 7, attack={"kind": "replay", "victim": "ml-dsa", "delay_s": 1}),
            car("tamperer", -20, 7, attack={"kind": "tamper", "victim": "ecdsa"}),
            car("spoofer", -40, 7, attack="spoof"),
            car("sybil", -60, 7, attack={"kind": "sybil", "ghosts": 2, "target": "hardened"}),
        ],
    }


def mixed_fleet(terms: Terms) -> Iterator[Check]:
    seconds = terms.seconds
    path = save_fleet(terms.home / "fleet.yaml", fleet(seconds, terms.seed))
    with Command(terms.home, "run", "run", path, "--out=run") as command:
        command.await_rows(1, folder.SENT)
        used = usage.Usage(terms.home / usage.FILE, command.processes)
        # Sampling stops before the run does, since making the report is not a leak.
        end_s = command.manifest["start_unix_ns"] / 1e9 + seconds - time.time() - 0.25
        tell_s = _TELL_S
        while command.status is None and used.elapsed_s < end_s:
            used.sample()
            if used.elapsed_s > tell_s:
                tell_s += _TELL_S
                total_mb = sum(one[-1].private_bytes for one in used.series.values()) / usage.MB
                terms.tell(f"{used.elapsed_s:,.0f} of {seconds:,g} s, {total_mb:,.1f} MB in all")
            time.sleep(min(_SAMPLE_S, seconds / 100))
        command.wait(PATIENCE_S + seconds)
        yield command.ends(0)
        yield command.leaves_no_orphan()
    run, manifest = command.run, command.manifest
    yield logs.says(run, "complete")
    yield _engine(manifest)
    yield from usage.flat(used.series, seconds)
    yield logs.intact(run)
    yield logs.balance(run)
    yield logs.frames_add_up(run)
    yield logs.no_forgery(run)
    window = max(3, int(seconds) // _WINDOWS)
    yield from delivery.compare_ends(run, range(window), range(int(seconds) - window, int(seconds)))
    changes = sum(one.get("pseudonym_changes", 0) for one in manifest.get("counters", {}).values())
    yield Check("pseudonyms change", changes > 0, f"{changes:,} changes")
    yield has_report(run)


def _engine(manifest: dict[str, Any]) -> Check:
    installed = importlib.util.find_spec("gnuradio") is not None
    engine, radio = manifest["engine"], manifest.get("counters", {}).get("radio", {})
    samples, late, stalls = (radio.get(key, 0) for key in ("samples", "late_samples", "stalls"))
    return Check(
        "flowgraph",
        samples > 0 and engine == ("gnuradio" if installed else "direct"),
        f"{engine}{'' if installed else ', as GNU Radio is not installed'}: {samples:,} samples, "
        f"{late / (samples or 1):.1%} late, {stalls:,} stalls",
    )

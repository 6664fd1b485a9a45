"""What went wrong in a run that a reader of its figures must know."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from v2v.analysis import settings
from v2v.model import MS
from v2v.phys import GAP_S

# The share of samples or frames that may be late before the percentiles that we print are touched.
_LATE_SHARE = 0.01
_CLIPPED_SHARE = 1e-5
_SAMPLES_PER_MS = 10_000
_TESLA_ERROR_NS = 10 * MS
_LISTED_FLOODS = 4
# Counters that hold an extreme, not a sum.
GAUGES = {"max_lag_us", "peak_counts", "noise_counts", "time_uncertainty_us"}

_COUNTED = {
    "expired": "{:,} frames were dropped after waiting 100 ms for the channel.",
    "overflowed": "{:,} frames were dropped because the radio's queue was full.",
    "oversize": "{:,} datagrams were over the MTU, and the radio did not send them.",
    "stream_restarts": "The USRP's stream stalled, and was restarted {:,} times. Messages sent "
    "meanwhile count as lost.",
    "underflows": "The USRP ran out of samples in mid-burst {:,} times. Those frames count as "
    "lost, through no fault of the channel. Tune the host, or set link.usrp.tx_lead_ms.",
    "late_bursts": "The USRP reported {:,} late bursts, which it did not send. They count as lost. "
    "Raise link.usrp.tx_lead_ms.",
    "sequence_errors": "{:,} packets went missing on the way to the USRP, which spoils frames. "
    "Check its cable, and raise net.core.wmem_max.",
    "untimed": "{:,} frames have no time from the sample clock, so their air times include "
    "the receiving host's delay.",
    "unrecorded_samples": "The IQ recording lacks {:,} samples, because the disk was slow or "
    "nearly full. The run itself heard them.",
    "socket_drops": "The host dropped {:,} datagrams that a process was too slow to read. They "
    "count as lost. Raising net.core.rmem_max helps.",
    "send_errors": "{:,} datagrams could not be sent. Check the addresses under `link`.",
    "certificates_evicted": "{:,} unverified certificates were forgotten for lack of room, which "
    "can make honest messages unknown-signer.",
    "unsafe_late": "{:,} TESLA messages are stale because their key may have been public when they "
    "came. They were held up, or the receiver's clock is ahead. Across hosts, set link.clock.",
    "unsafe_early": "{:,} TESLA messages are stale because their time was over 10 ms ahead. "
    "The receiver's clock is behind: set link.clock.",
    "awaiting_key_evicted": "{:,} TESLA messages were given up for lack of room to await a key.",
    "locked_out": "{:,} messages were not sent, because the device was locked: its driver was "
    "revoked, or did not unlock it.",
    "accepted_evicted": "{:,} accepted messages were forgotten early in a flood, and so could have "
    "been replayed.",
    "stream_gaps": "The flowgraph's pcap stream was broken {:,} times, by a lost datagram, a "
    "restart or a late start. Frames cut there count as lost, or as bad-signature or malformed.",
    "stream_held": "{:,} frames came from the flowgraph in pieces over 10 ms apart, which their "
    "air times include. Its UDP Sink may be waiting to fill a datagram: see docs/v2verifier.md.",
    "no_fix": "{:,} BSMs were never made, because gpsd had no fix.",
    "beacons_missed": "{:,} BSMs were never made, because their sender was still busy or the run "
    "had already begun.",
}
_STATUS = {
    "running": "This run is still going, or was killed. Its figures are partial.",
    "interrupted": "This run was interrupted. Its figures are partial.",
    "failed": "This run failed, and its figures are partial:",
}


def partial(manifest: dict[str, Any], missing: Sequence[str], torn: Sequence[str]) -> str:
    """Why the log is not that of the whole run. Empty if it is."""
    said = [_STATUS.get(manifest["status"], ""), manifest.get("error", "")]
    if manifest["status"] == "running":
        said.append("Messages lost in its last second have no row, so delivery may look too high.")
    if torn:
        said.append(f"The last row of {' and of '.join(torn)} is cut short, and is left out.")
    if missing:
        said.append(f"It has no {' and no '.join(missing)}, and nothing of that is counted.")
    if torn and not said[0]:
        said[0] = "The log is not whole, so its figures are partial."
    return " ".join(filter(None, said))


def warnings(
    manifest: dict[str, Any], airtime_s: float, frames: int, elapsed_s: float
) -> Iterator[str]:
    if manifest["engine"] == "direct":
        yield "GNU Radio is not installed, so the same PHY ran without a flowgraph."
    # On a contended channel, stations that are far apart send at once.
    need = (airtime_s + frames * GAP_S) / elapsed_s if elapsed_s else 0
    if need > 1 and not settings.is_contended(manifest):
        ignored = manifest["fleet"]["link"]["kind"] in ("udp", "sim")
        verdict = " This link ignores that." if ignored else ""
        yield f"With the gaps between frames, the fleet needs {need:.0%} of a channel.{verdict}"
    for name, count in manifest.get("unjudged", {}).items():
        yield f"Left out: {count:,} sent while {name} was not listening."
    yield from manifest.get("mismatches", [])
    yield from _tesla_clocks(manifest)
    yield from flood_rates(manifest, fell_short=True)
    yield from _honest_mac_drops(manifest)
    for place in dict.fromkeys(map(_place, manifest.get("counters", {}))):
        label = f"{place.strip(', ').capitalize()}: " if place else ""
        yield from (label + text for text in from_counters(counted(manifest, place)))


def split_notes(notes: Sequence[str]) -> tuple[list[str], list[str]]:
    """Those that say a cost table did not price verifying, which voids its name, and the rest."""
    grave = [note for note in notes if re.search(r" has no price for .* verify,", note)]
    return grave, [note for note in notes if note not in grave]


def flood_rates(manifest: dict[str, Any], fell_short: bool) -> Iterator[str]:
    """Of the floods that did not reach their rate, or else of those that did."""
    reasons = {
        "flood_no_airtime": "the channel had no room",
        "flood_late": "this host was too slow",
    }
    floods = {}
    for part, counts in _floods(manifest).items():
        short = {why: counts[key] for key, why in reasons.items() if key in counts}
        seconds, sent = counts["flood_us"] / 1e6, counts.get("flood_sent", 0)
        if dropped := _mac_drops(counts):
            unsent = round(sent * dropped / (dropped + counts.get("mac_sent", 0)))
            short["its MAC queue found no time on the air"] = unsent
        if bool(short) == fell_short:
            due_hz = counts.get("flood_due", 0) / seconds
            floods[part] = Counter(short), _on_air_hz(manifest, counts), due_hz
    subjects = {f"The flood of {part}": one for part, one in floods.items()}
    if len(floods) > _LISTED_FLOODS:
        shorts, rates_hz, dues_hz = zip(*floods.values(), strict=True)
        together = sum(shorts, Counter[str]()), sum(rates_hz), sum(dues_hz)
        subjects = {f"Together, {len(floods):,} floods": together}
    for subject, (missing, rate_hz, due_hz) in subjects.items():
        why = ", and ".join(f"{reason} for {count:,}" for reason, count in missing.items())
        yield (
            f"{subject} reached {rate_hz:,.0f} messages a second, of {due_hz:,.0f} asked"
            f"{': ' * bool(why)}{why}."
        )


def flood_on_air_hz(manifest: dict[str, Any]) -> float | None:
    """Of all floods together, each while it lasted. None unless a MAC held some back."""
    floods = _floods(manifest).values()
    if not any(map(_mac_drops, floods)):
        return None
    return round(sum(_on_air_hz(manifest, counts) for counts in floods), 1)


def _floods(manifest: dict[str, Any]) -> dict[str, dict[str, int]]:
    return {part: one for part, one in manifest.get("counters", {}).items() if one.get("flood_us")}


def _mac_drops(counts: Mapping[str, int]) -> int:
    return counts.get("mac_overflowed", 0) + counts.get("mac_expired", 0)


def _on_air_hz(manifest: dict[str, Any], counts: Mapping[str, int]) -> float:
    share = 1.0
    if dropped := _mac_drops(counts):
        aired = counts.get("mac_sent", 0)
        # A queue that overflows is still full when the flood ends, and empties only after it.
        queue = settings.number(manifest, "fleet", "link", "channel", "queue_frames", default=0)
        share = max(0, aired - queue * ("mac_overflowed" in counts)) / (aired + dropped)
    return share * counts.get("flood_sent", 0) / (counts["flood_us"] / 1e6)


def _honest_mac_drops(manifest: dict[str, Any]) -> Iterator[str]:
    parts = manifest.get("counters", {})
    honest = [counts for part, counts in parts.items() if not part.startswith("attacker ")]
    if dropped := sum(map(_mac_drops, honest)):
        offered = dropped + sum(one.get("mac_sent", 0) for one in honest)
        yield (
            f"The channel was too busy for {dropped:,} of {offered:,} honest frames, which were "
            "dropped from their senders' MAC queues. Their messages count as sent, and as lost."
        )


def _tesla_clocks(manifest: dict[str, Any]) -> Iterator[str]:
    """Clocks that are too far apart may also let a forgery in, which no counter would show."""
    doubt_ns = manifest.get("clock_uncertainty_ns", 0)
    fleet = manifest["fleet"]
    schemes = {vehicle.get("scheme") for vehicle in fleet.get("vehicles", ())}
    if traffic := fleet.get("traffic"):
        schemes.add(traffic.get("scheme") or fleet["security"]["scheme"])
    if schemes & {"tesla", "tesla-commitment"} and (doubt_ns is None or doubt_ns > _TESLA_ERROR_NS):
        apart = "an unknown time" if doubt_ns is None else f"up to {doubt_ns / MS:,.1f} ms"
        yield (
            f"TESLA needs clocks within 10 ms, and the hosts' were {apart} apart. So `stale` may "
            "be their doing, and `valid` does not show that a key was still secret. Share a "
            "closer clock with link.clock."
        )


def _place(part: str) -> str:
    """What a merge or a replay has put in front of a part's name."""
    match = re.match(r"(host \d+, |original )*", part)
    return match[0] if match else ""


def counted(manifest: dict[str, Any], place: str = "") -> Counter[str]:
    """The counters of one place's parts together, without the warm-up's."""
    totals: Counter[str] = Counter()
    for part, counters in manifest.get("counters", {}).items():
        if _place(part) != place:
            continue
        before = manifest.get("warmup_counters", {}).get(part, {})
        for name, count in counters.items():
            if name in GAUGES:
                totals[name] = max(totals[name], count)
            else:
                totals[name] += count - before.get(name, 0)
    return totals


def fell_behind(radio: Counter[str]) -> bool:
    return radio["stalls"] > 0 or radio["late_samples"] > _LATE_SHARE * radio["samples"]


def clips(radio: Counter[str]) -> bool:
    return radio["clipped_samples"] > _CLIPPED_SHARE * radio["samples"]


def from_counters(totals: Counter[str]) -> Iterator[str]:
    return (text.replace(" 1 times", " once") for text in _faults(totals))


def _faults(totals: Counter[str]) -> Iterator[str]:
    if fell_behind(totals):
        late = totals["late_samples"] / max(1, totals["samples"])
        stage = "Queue" if "overflows" in totals else "Air"  # A USRP's clock fixes the air time.
        yield (
            f"This host did not keep up with 10 MS/s: {late:.0%} of the samples were over 10 ms "
            f"late, by {totals['max_lag_us'] / 1000:,.0f} ms at worst. {stage} times include that. "
            f"Close other programs{'' if stage == 'Queue' else ', or use `link.kind: sim`'}."
        )
    if totals["overflows"]:
        yield (
            f"The USRP overflowed {totals['overflows']:,} times, and the receiver missed "
            f"{totals['lost_samples'] / _SAMPLES_PER_MS:,.0f} ms. Frames in that time count as "
            "lost, through no fault of the channel. Tune the host as `v2v doctor` says, and "
            "give a USB radio a USB 3 port."
        )
    if clips(totals):
        yield (
            f"The receiver clipped {totals['clipped_samples']:,} times, which costs frames. "
            "Lower link.usrp.rx_gain_db, or add attenuation."
        )
    if totals["stalled_reads"] or totals["late_reads"] > _LATE_SHARE * totals["reads"]:
        yield (
            f"This host held up a local vehicle: {totals['late_reads']:,} of {totals['reads']:,} "
            "frames lay unread for over 10 ms. Queue times and any queue-timeout include that. "
            "Close other programs, or use `link.kind: sim`."
        )
    for name, text in _COUNTED.items():
        if totals[name]:
            yield text.format(totals[name])

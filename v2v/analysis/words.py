"""A run in sentences: its link, which of its times are measured, and how its clocks were tied."""

from collections.abc import Collection, Iterable
from typing import Any

from v2v.analysis import settings
from v2v.analysis.tally import Tally
from v2v.analysis.totals import Reception

_SOURCES = {
    "network": "The hosts' clocks were compared over the network",
    "gps": "The hosts took their time from GPS",
    "ptp": "The hosts took their time from PTP",
    "host": "The commands read one host's clock",
}


def link(manifest: dict[str, Any]) -> str:
    link = manifest["fleet"]["link"]
    rate = f"{link['rate_mbps']:g} Mb/s, MTU {link['mtu']}"
    if replayed := manifest.get("replayed"):
        decoder = f", decoded by the {link['phy']} PHY" if replayed["samples"] else ""
        return f"{replayed['file']}{decoder}, replayed in virtual time"
    if link["kind"] == "sim":
        if not settings.is_contended(manifest):
            return f"virtual time on an ideal channel, {rate}"
        paced = link["channel"].get("congestion_control") == "j2945"
        control = " with J2945/1 congestion control" * paced
        return f"virtual time on a contended 802.11p channel{control}, {rate}"
    if link["kind"] == "udp":
        return f"UDP with no PHY and no channel, MTU {link['mtu']}"
    if link["kind"] == "v2verifier":
        if link.get("v2verifier", {}).get("test"):
            return f"V2Verifier's test mode: UDP with no PHY and no channel, MTU {link['mtu']}"
        return f"payloads through V2Verifier's flowgraphs, {rate}"
    if manifest["engine"] == "external":
        return f"frames through a separately started radio, MTU {link['mtu']}"
    if graph := manifest.get("flowgraph"):
        return f"frames through the flowgraph {graph}, {rate}"
    if link["kind"] == "usrp":
        usrp = link["usrp"]
        setup = "not declared cabled or shielded" if usrp["setup"] == "open" else usrp["setup"]
        place = f"{usrp['frequency_hz'] / 1e6:g} MHz ({setup})"
        return f"802.11p through UHD at {place}, {link['phy']} PHY, {rate}"
    channel = link["channel"]
    noise = "no noise" if channel["model"] == "ideal" else f"{channel['snr_db']:g} dB SNR"
    if channel["model"] not in ("awgn", "ideal"):
        noise += f", {channel['model']} fading"
    carrier = "through" if manifest["engine"] == "gnuradio" else "without"
    return f"802.11p loopback {carrier} GNU Radio, {link['phy']} PHY, {rate}, {noise}"


def radios(manifest: dict[str, Any]) -> str:
    """Empty if the log cannot tell."""
    verbs = {"tx": "Sent", "rx": "Received"}
    used = [
        f"{verbs[radio['direction']]} by {radio['model']} {radio['serial']} at gain "
        f"{radio['gain_db']:g} dB."
        for radio in manifest.get("radios", [])
    ]
    engine = manifest.get("replayed", manifest).get("engine")
    unknown = engine in (None, "external") or "flowgraph" in manifest
    return " ".join(used) or ("" if unknown else "No radio hardware took part.")


def basis(stages: Iterable[set[str]]) -> str | None:
    found = set[str]().union(*stages)
    return "mixed" if len(found) > 1 else next(iter(found), None)


def bases(
    tally: Tally, receptions: Collection[Reception], scheme: str | None = None
) -> dict[str, set[str]]:
    """Whether each stage of these messages' latency is measured, modelled or both."""
    manifest = tally.manifest
    original = manifest.get("replayed", manifest).get("engine")
    sent = [one for name, one in tally.traffic.items() if scheme in (None, name)]
    found = {"sign": {basis for traffic in sent for basis in traffic.bases}}
    if receptions:
        found["air"] = {"modelled" if original == "sim" else "measured"}
        found["queue"] = {"modelled" if manifest["engine"] in ("sim", "replay") else "measured"}
    return found | {"verify": {basis for one in receptions for basis in one.bases}}


def times(tally: Tally) -> str:
    """Which times are measured and which modelled."""
    manifest = tally.manifest
    here = "Measured" if "hosts" in manifest or "replayed" in manifest else "Measured on this host"
    grouped: dict[str, list[str]] = {}
    stages = bases(tally, tally.receptions.values())
    stages["verify"].update(*(work.bases for work in tally.work.values()))
    for stage, found in stages.items():
        if "replayed" in manifest and stage in ("sign", "air") and found == {"measured"}:
            grouped.setdefault("Measured in the original", []).append(stage)
        elif len(found) > 1:
            grouped.setdefault("Measured or modelled, as each row of the log says", []).append(
                stage
            )
        elif found:
            grouped.setdefault(here if found == {"measured"} else "Modelled", []).append(stage)
    return " ".join(f"{word}: {', '.join(names)}." for word, names in grouped.items())


def clocks(tally: Tally) -> str:
    """What the ± beside a latency means. Empty if there is none."""
    doubts = [one.uncertainty_ns for one in tally.receptions.values() if one.latency_ms]
    hosts = [host["clock"] for host in tally.manifest.get("hosts", []) if host["clock"]]
    if None not in doubts:
        if not any(doubts):
            return ""
        how = _SOURCES.get(hosts[0]["source"] if hosts else "", "The hosts' clocks were tied")
        return f"{how}, and ± is the most by which that can shift a latency."
    text = "±? marks a latency between clocks that may be any distance apart."
    if len({host["reference"] for host in hosts}) > 1:
        return f"{text} Set `link.clock` in the fleet, and run again."
    if "clock" in tally.manifest:
        return f"{text} Give `v2v report` this folder and the sender's, to merge them."
    return text

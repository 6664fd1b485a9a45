"""What went wrong in a run that a reader of its figures must know."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from v2v.phys import GAP_S

# The share of samples or frames that may be late before the percentiles that we print are touched.
_LATE_SHARE = 0.01

_COUNTED = {
    "expired": "{:,} frames were dropped after waiting 100 ms for the channel.",
    "overflowed": "{:,} frames were dropped because the radio's queue was full.",
    "oversize": "{:,} datagrams were over the MTU, and the radio did not send them.",
    "socket_drops": "The host dropped {:,} datagrams that a process was too slow to read. They "
    "count as lost. Raising net.core.rmem_max helps.",
    "send_errors": "{:,} datagrams could not be sent. Check the addresses under `link`.",
    "certificates_evicted": "{:,} unverified certificates were forgotten for lack of room, which "
    "can make honest messages unknown-signer.",
    "beacons_missed": "{:,} BSMs were never made, because their sender was still busy or the run "
    "had already begun.",
}
_STATUS = {
    "running": "This run is still going, or was killed. Its figures are partial.",
    "interrupted": "This run was interrupted. Its figures are partial.",
    "failed": "This run failed, and its figures are partial:",
}


def warnings(
    manifest: dict[str, Any], airtime_s: float, frames: int, elapsed_s: float
) -> Iterator[str]:
    if status := _STATUS.get(manifest["status"]):
        yield f"{status} {manifest.get('error', '')}".strip()
    if manifest["engine"] == "direct":
        yield "GNU Radio is not installed, so the same PHY ran without a flowgraph."
    if elapsed_s and (need := (airtime_s + frames * GAP_S) / elapsed_s) > 1:
        verdict = (
            "" if manifest["fleet"]["link"]["kind"] == "loopback" else " This link ignores that."
        )
        yield f"With the gaps between frames, the fleet needs {need:.0%} of a channel.{verdict}"
    totals: Counter[str] = Counter()
    for counters in manifest.get("counters", {}).values():
        totals.update(counters)
    yield from from_counters(totals)


def fell_behind(radio: Counter[str]) -> bool:
    return radio["stalls"] > 0 or radio["late_samples"] > _LATE_SHARE * radio["samples"]


def from_counters(totals: Counter[str]) -> Iterator[str]:
    if fell_behind(totals):
        late, worst_ms = totals["late_samples"] / totals["samples"], totals["max_lag_us"] / 1000
        yield (
            f"This host did not keep up with 10 MS/s: {late:.0%} of the samples were over 10 ms "
            f"late, by {worst_ms:,.0f} ms at worst. Air times include that. Close other programs, "
            "or use `link.kind: sim`."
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

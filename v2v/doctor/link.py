"""Where a link breaks: samples, preambles, the FCS, or the signature. And which gain would suit."""

import dataclasses
import math
import statistics
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from v2v.analysis.caveats import clips, counted, fell_behind
from v2v.doctor import ADVICE, FAILED, OK, Finding
from v2v.drivers import run as driver
from v2v.drivers.request import Request
from v2v.drivers.watch import Watch
from v2v.errors import InputError, RunError
from v2v.fleet.plan import Plan
from v2v.log import folder
from v2v.log.reader import read_rows
from v2v.model import SECOND, Outcome
from v2v.pki.store import default_path

_FULL_COUNTS = 32_767
_WANTED_PEAK_DB, _CLOSE_DB, _CLIPPED_STEP_DB = -9, 6, 12
# Gain helps only until the front end's noise is well above the converter's last bits.
_AMPLE_NOISE_DB = -45
_GOOD_SHARE = 0.9
# The SNR for 10% errors in white noise, by Mb/s, rounded up from docs/phy.md.
_NEEDED_SNR_DB = {3: 0, 4.5: 3, 6: 3, 9: 6, 12: 9, 18: 12, 24: 16, 27: 18}
_MARGIN_DB = 10

_SIGNATURE_REMEDIES = {
    Outcome.UNTRUSTED: "The hosts' keys differ. `v2v keys show` must list the same roots on both.",
    Outcome.UNKNOWN_SIGNER: "Check that both hosts' fleets name the same scheme, and that "
    "`v2v keys show` lists the same roots on both. On a lossy link, certificates are lost too.",
    Outcome.STALE: "The hosts' clocks are far apart. Set `link.clock` in the fleet.",
    Outcome.MALFORMED: "These frames are not BSMs. Something else is using this frequency.",
    Outcome.INCOMPLETE: "Fragments are being lost. Raise the SNR, or lower `link.rate_mbps`.",
    Outcome.QUEUE_TIMEOUT: "The receiver is too slow. Use fewer vehicles, or `cpu: measured`.",
}


def examine(
    plan: Plan, transmit: bool, keys: Path | None, watch: Watch
) -> Iterator[tuple[str, Finding]]:
    """Listen for the fleet's duration: to another host or, if allowed, to this one."""
    link = plan.fleet.link
    if not link.has_radio:
        raise InputError(f"--link: a {link.kind} link has no radio. Use `loopback` or `usrp`.")
    if not plan.listeners:
        raise InputError(f"{plan.name}: nobody would listen. Add a vehicle with `role: local`.")
    alone = transmit or link.kind == "loopback"
    # One listener, which checks everything, and sends nothing unless that was allowed.
    listener = dataclasses.replace(plan.listeners[0], policy="verify-all", transmits=False)
    senders = [
        dataclasses.replace(m, listens=False) for m in plan.senders if m.name != listener.name
    ]
    plan = dataclasses.replace(plan, members=[listener, *senders])
    with tempfile.TemporaryDirectory() as scratch:
        request = Request(
            folder.PARTS if alone else frozenset({"local", "radio"}),
            out=Path(scratch),
            keys=keys if alone else keys or default_path(),
            awaits_frame=False,
            transmit=transmit,
        )
        try:
            result = driver.run(plan, request, watch)
        except RunError as error:
            yield "radio opens", Finding(FAILED, str(error))
            return
        manifest = folder.read_manifest(result.folder)
        rows = read_rows(result.folder / folder.RECEIVED, dict)
        warm_ns = (plan.fleet.warmup_s or 0) * SECOND
        heard = [
            (Outcome(row["outcome"]), float(row["snr_db"]))
            for row in rows
            if row["snr_db"] and int(row["last_frame_ns"]) >= warm_ns
        ]
    counters = counted(manifest)
    stages = {
        "samples arrive": _samples(counters, result.error),
        "preambles found": _preambles(counters, alone),
        "FCS passes": _frames(counters),
        "signature passes": _signatures(Counter(outcome for outcome, _ in heard)),
    }
    for name, finding in stages.items():
        yield name, finding
        if finding.status == FAILED:
            break
    receivers = [radio for radio in manifest["radios"] if radio["direction"] == "rx"]
    if receivers and counters["samples"]:
        snr_db = statistics.median(snr_db for _, snr_db in heard) if heard else None
        yield "gain", suggest_gain(counters, receivers[0], snr_db, _NEEDED_SNR_DB[link.rate_mbps])


def _samples(counters: Counter[str], error: str | None) -> Finding:
    detail = f"{counters['samples']:,} samples"
    if error or not counters["samples"]:
        return Finding(FAILED, detail, error or "Check the radio's cable and the host's firewall.")
    if counters["overflows"] or counters["stream_restarts"] or fell_behind(counters):
        detail += f", {counters['late_samples']:,} late and {counters['lost_samples']:,} lost"
        remedy = "Follow the advice of plain `v2v doctor`. A USB radio needs a USB 3 port."
        return Finding(ADVICE, detail, remedy)
    return Finding(OK, f"{detail}, and none lost")


def _preambles(counters: Counter[str], alone: bool) -> Finding:
    # Noise alone sets the detector off now and then, but seldom with a SIGNAL field that parses.
    found = max(counters["preambles"] - counters["bad_signal"], counters["frames"])
    if found:
        return Finding(OK, f"{found:,}")
    sender = "" if alone else "Is `v2v remote --transmit` running on the other host? "
    remedy = "Check the frequency on both, the cable from TX/RX to RX2, and the gains."
    return Finding(FAILED, "none", sender + remedy)


def _frames(counters: Counter[str]) -> Finding:
    good = counters["frames"]
    begun = max(good, counters["preambles"] - counters["bad_signal"])
    if good >= _GOOD_SHARE * begun:
        return Finding(OK, f"{good:,} of {begun:,} frames")
    if clips(counters):
        remedy = "The receiver clips. Lower the gains, or add attenuation."
    elif counters["underflows"] or counters["sequence_errors"]:
        remedy = "The transmitter's bursts are broken. Tune the host, or set `tx_lead_ms`."
    else:
        remedy = (
            "The signal is weak or distorted. Mend the gains, lower `link.rate_mbps`, and see "
            "whether the sender warns of underflows."
        )
    return Finding(ADVICE if good else FAILED, f"{good:,} of {begun:,} frames", remedy)


def _signatures(outcomes: Counter[Outcome]) -> Finding:
    detail = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
    good = outcomes.pop(Outcome.VALID, 0) + outcomes.pop(Outcome.UNSIGNED, 0)
    if good:
        # Until its CA's certificate comes round, a sender that was already running is unknown.
        outcomes.pop(Outcome.UNKNOWN_SIGNER, 0)
    if good and good >= _GOOD_SHARE * (good + outcomes.total()):
        return Finding(OK, detail)
    if Outcome.UNTRUSTED in outcomes:
        outcomes.pop(Outcome.UNKNOWN_SIGNER, 0)
    worst = max(outcomes, key=outcomes.__getitem__, default=Outcome.INCOMPLETE)
    remedy = _SIGNATURE_REMEDIES.get(worst, "docs/run-folder.md explains each outcome.")
    return Finding(ADVICE if good else FAILED, detail or "no whole message", remedy)


def suggest_gain(
    counters: Counter[str], radio: dict[str, Any], snr_db: float | None, needed_db: float
) -> Finding:
    peak_db, noise_db = (
        20 * math.log10(max(1, counters[key]) / _FULL_COUNTS)
        for key in ("peak_counts", "noise_counts")
    )
    detail = f"peaks at {peak_db:.0f} dBFS and noise at {noise_db:.0f} dBFS"
    detail += "" if snr_db is None else f", SNR {snr_db:.0f} dB"
    gain_db, (low_db, high_db) = radio["gain_db"], radio["gain_range_db"]
    change_db = min(_WANTED_PEAK_DB - peak_db, max(0, _AMPLE_NOISE_DB - noise_db))
    if clips(counters):
        change_db = -_CLIPPED_STEP_DB
    wanted_db = min(high_db, max(low_db, round(gain_db + change_db)))

    advice = []
    if abs(wanted_db - gain_db) >= (1 if change_db < -_CLOSE_DB else _CLOSE_DB):
        advice.append(f"Try link.usrp.rx_gain_db: {wanted_db:g}, in place of {gain_db:g}.")
    if gain_db + change_db < low_db - _CLOSE_DB:
        advice.append("The signal is too strong. Add attenuation, or lower tx_gain_db.")
    elif clips(counters):
        advice.append(
            "It clips, by an unknown amount: first check that the attenuator is in place."
        )
    elif snr_db is not None and snr_db < needed_db + _MARGIN_DB:
        advice.append(
            f"Raise tx_gain_db by {math.ceil(needed_db + _MARGIN_DB - snr_db)} for margin."
        )
    elif snr_db is None:
        advice.append("If the sender is on, raise its tx_gain_db by 10.")
    return Finding(ADVICE, detail, " ".join(advice)) if advice else Finding(OK, detail)

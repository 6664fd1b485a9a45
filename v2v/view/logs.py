"""All the logs of a run, indexed a little at each request and only when a page asks."""

import time
from collections.abc import Mapping

import numpy as np

from v2v.log import folder, scene
from v2v.log.ledger import airtime_ns
from v2v.model import MS, SECOND, Outcome
from v2v.view.about import About
from v2v.view.bins import Bins
from v2v.view.blocks import Array, Log, Rows, take
from v2v.view.files import RunFiles
from v2v.view.frames import Frames
from v2v.view.tables import Table, Words
from v2v.wire.frame import FCS_BYTES

OUTCOMES = [outcome.value for outcome in Outcome]
COUNTS = [*OUTCOMES, "checked", "on_time", "attacks", "attacks_accepted", "surplus"]
FAULTS = {
    "bad_fcs": "Frames with a bad checksum",
    "bad_signal": "Frames with a bad SIGNAL field",
    "truncated": "Frames cut short",
    "expired": "Frames that waited too long to be sent",
    "overflowed": "Frames dropped from the radio's queue",
    "oversize": "Frames over the MTU",
    "mac_expired": "Frames that waited too long for the channel",
    "mac_overflowed": "Frames dropped from a MAC queue",
    "late_samples": "Samples over 10 ms late",
    "stalls": "Stalls of the stream",
    "overflows": "USRP overflows",
    "lost_samples": "Samples lost to overflows",
    "underflows": "USRP underflows",
    "late_bursts": "Late bursts",
    "sequence_errors": "Packets lost on the way to the USRP",
    "stream_restarts": "Restarts of the stream",
    "clipped_samples": "Clipped samples",
    "socket_drops": "Datagrams dropped by the host",
    "send_errors": "Datagrams that could not be sent",
    "late_reads": "Frames unread for over 10 ms",
}

_DEADLINE_NS = 100 * MS  # By then, the next beacon has replaced a message.
_MAX_PSDU_BYTES = 4095
_PLACE = {"lat": float, "lon": float}
_LABELS = {"message": int, "sender": str, "scheme": str, "attack": str, "kind": str}
_FRAME = {"temporary_id": int, "frame_id": int}
_SENT = {"generated_ns": float, **_LABELS, **_FRAME, **_PLACE, "airtime_ns": float}
_RECEIVED = {
    "decided_ns": float,
    **_LABELS,
    **_FRAME,
    **dict.fromkeys(["receiver", "outcome", "threat", "verify_basis"], str),
    **dict.fromkeys(["first_frame_ns", "last_frame_ns", "latency_ns", "distance_m"], float),
    **dict.fromkeys(["sign_ns", "air_ns", "queue_ns", "verify_ns", "snr_db"], float),
    "surplus": int,
}
_ALERTS = {"time_ns": float, **dict.fromkeys(["receiver", "application", "sender", "attack"], str)}
_MOTION = {"time_ns": float, "vehicle": str, **_PLACE, "heading_deg": float, "speed_mps": float}
_BUSY = {"time_ns": float, "receiver": str, "busy_ratio": float}
_COUNTERS = {"time_ns": float, "part": str, "counter": str, "count": float}


class Logs:
    def __init__(self, files: RunFiles, about: About) -> None:
        manifest = about.manifest
        self._rate_mbps = manifest.fleet.link.rate_mbps
        self.words = words = Words()
        self.outcome = {name: words.code(name) for name in OUTCOMES}
        self.locals = {name: index for index, name in enumerate(manifest.locals)}
        self._series = {words.code(name): index for name, index in self.locals.items()}
        means = ["latency_ms", "latencies", "snr_db", "snrs"]
        self.heard = Bins(len(self.locals), COUNTS + means, ["worst_latency_ms", "worst_snr_db"])
        self.alerted = Bins(len(self.locals), ["alerts"])
        self.sensed = Bins(len(self.locals), ["busy", "readings"])
        self.aired = Bins(1, ["sent", "sent_s", "captured_s"])
        self.faults = Bins(len(FAULTS), ["count"])
        self._faults = {words.code(name): index for index, name in enumerate(FAULTS)}
        self._totals: dict[tuple[int, int], float] = {}

        self.sent = Table(files, folder.SENT, words, _SENT, self._add_sent)
        self.received = Table(
            files, folder.RECEIVED, words, _RECEIVED, self._add_received, self._made_s
        )
        self.alerts = Table(files, folder.ALERTS, words, _ALERTS, self._add_alerts)
        places = scene.MOTION if files.stamp(scene.MOTION) else folder.TRACK
        self.motion = Table(files, places, words, _MOTION)
        self.busy = Table(files, folder.BUSY, words, _BUSY, self._add_busy)
        self.counters = Table(files, scene.COUNTERS, words, _COUNTERS, self._add_counters)
        self.frames = Frames(files, manifest.start_unix_ns, self._add_frames)
        tables = self.sent, self.received, self.alerts, self.motion, self.busy, self.counters
        self.all: list[Log] = [*tables, self.frames]

    def advance(self, budget_s: float) -> list[Log]:
        """Reads the earliest part that is left, so playing can start. Returns the unfinished."""
        until_s = time.monotonic() + budget_s
        behind = [log for log in self.all if log.is_behind]
        while behind:
            log = min(behind, key=lambda log: log.reached_s)
            log.step()
            if not log.is_behind:
                behind.remove(log)
            if time.monotonic() > until_s:
                break
        return behind

    def messages(self, numbers: Array) -> Rows:
        """Their rows of sent.csv."""
        while len(numbers) and self.sent.rows < numbers.max() and self.sent.is_behind:
            self.sent.step()
        rows = self.sent.numbered(numbers - 1)
        if len(rows["t"]) and (skipped := int((rows["message"] - 1 - rows["row"]).max())):
            # Rows are missing, so these messages are further up.
            rows = self.sent.numbered(np.arange(numbers.min() - 1 - skipped, numbers.max()))
        return take(rows, np.isin(rows["message"], numbers))

    def _made_s(self, rows: Rows) -> Array:
        """A message that was never decided is placed at its making."""
        sent = self.messages(rows["message"])
        if not len(sent["t"]):
            return np.full(len(rows["t"]), np.nan)
        made_s: Array = np.interp(rows["message"], sent["message"], sent["t"])
        return made_s

    def counts(self, rows: Rows) -> dict[str, Array]:
        """For each of `COUNTS`, the rows of received.csv that it counts."""
        found = {name: rows["outcome"] == code for name, code in self.outcome.items()}
        hostile = (rows["attack"] != 0) & ~found[Outcome.LOST]
        return found | {
            "checked": ~np.isnan(rows["verify_ns"]),
            "on_time": rows["latency_ns"] <= _DEADLINE_NS,
            "attacks": hostile,
            "attacks_accepted": hostile & found[Outcome.VALID],
            "surplus": rows["surplus"] != 0,
        }

    def _add_received(self, rows: Rows) -> None:
        latency_ms = np.where(rows["attack"] == 0, rows["latency_ns"] / MS, np.nan)
        measures = {
            "latency_ms": latency_ms,
            "latencies": ~np.isnan(latency_ms),
            "worst_latency_ms": latency_ms,
            "snr_db": rows["snr_db"],
            "snrs": ~np.isnan(rows["snr_db"]),
            "worst_snr_db": -rows["snr_db"],
        }
        series = _look_up(self._series, rows["receiver"])
        self.heard.add(series, rows["t"], self.counts(rows) | measures)

    def _add_alerts(self, rows: Rows) -> None:
        series = _look_up(self._series, rows["receiver"])
        self.alerted.add(series, rows["t"], {"alerts": np.ones(len(series))})

    def _add_busy(self, rows: Rows) -> None:
        series = _look_up(self._series, rows["receiver"])
        values = {"busy": rows["busy_ratio"], "readings": np.ones(len(series))}
        self.sensed.add(series, rows["t"] - 0.05, values)  # Each ends the 100 ms that it covers.

    def _add_sent(self, rows: Rows) -> None:
        values = {"sent": np.ones(len(rows["t"])), "sent_s": rows["airtime_ns"] / SECOND}
        self.aired.add(0, rows["t"], values)

    def _add_frames(self, rows: Rows) -> None:
        sizes, which = np.unique(rows["size"], return_inverse=True)
        psdus = [min(size + FCS_BYTES, _MAX_PSDU_BYTES) for size in sizes.tolist()]
        try:
            airtimes_s = np.array([airtime_ns(one, self._rate_mbps) / SECOND for one in psdus])
        except ValueError:  # The manifest's rate is none of 802.11p's.
            return
        self.aired.add(0, rows["t"], {"captured_s": airtimes_s[which]})

    def _add_counters(self, rows: Rows) -> None:
        rows = take(rows, _look_up(self._faults, rows["counter"]) >= 0)
        rises = np.zeros(len(rows["t"]))
        keys = zip(rows["part"].tolist(), rows["counter"].tolist(), strict=True)
        for index, (key, count) in enumerate(zip(keys, rows["count"].tolist(), strict=True)):
            rises[index], self._totals[key] = count - self._totals.get(key, 0), count
        self.faults.add(_look_up(self._faults, rows["counter"]), rows["t"], {"count": rises})


def _look_up(indices: Mapping[int, int], codes: Array) -> Array:
    distinct, which = np.unique(codes, return_inverse=True)
    found: Array = np.array([indices.get(code, -1) for code in distinct.tolist()], np.int64)[which]
    return found

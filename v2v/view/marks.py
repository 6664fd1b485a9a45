"""What is on the map at one moment: real vehicles, and what messages claim beyond them."""

from typing import Any

import msgspec
import numpy as np

from v2v.events import FRAGMENT
from v2v.model import Outcome
from v2v.view.blocks import Array, Rows, latest, take
from v2v.view.logs import Logs
from v2v.view.places import Places, Plane

WINDOW_S = 1.2  # A CAM comes at least once a second.
MOST_VEHICLES = 3000
_MOST_CLAIMS, _MOST_FROM_ONE = 1000, 80
_FLEETING_S = 0.4  # How long an identity that is heard once stays on the map.
_CAPTURE_SLACK_S = 0.1  # The capture has the time at which any local vehicle first heard a frame.


class _Core(msgspec.Struct):
    lat: int = 2**31
    long: int = 2**31
    speed: int = 2**31
    heading: int = 2**31


class _Message(msgspec.Struct):
    bsm: _Core | None = None
    cam: _Core | None = None
    denm: _Core | None = None

    def motion(self) -> tuple[float, float, float, float] | None:
        """Latitude, longitude, heading and speed, in degrees and metres a second."""
        core = self.bsm or self.cam or self.denm
        if not core or abs(core.lat) > 900_000_000 or abs(core.long) > 1_800_000_000:
            return None
        # The units of SAE J2735 or ETSI TS 102 894-2, and the value that means "unavailable".
        per_deg, per_mps, unknown = (80, 50, 8191) if self.bsm else (10, 100, 16383)
        heading = core.heading / per_deg if core.heading < 360 * per_deg else np.nan
        speed = core.speed / per_mps if core.speed < unknown else np.nan
        return core.lat / 1e7, core.long / 1e7, heading, speed


_DECODER = msgspec.json.Decoder(_Message)


def _verdicts(logs: Logs, heard: Rows, keys: Array) -> Rows:
    """For each key in order: its last row, with how many it has and how many were authentic."""
    _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
    valid = np.bincount(which, heard["outcome"] == logs.outcome[Outcome.VALID], len(counts))
    return take(heard, latest(keys, heard["t"])) | {"heard": counts, "valid": valid}


def _columns(logs: Logs, rows: Rows) -> dict[str, Any]:
    tenths = {name: rows[name].round(1) for name in ("heading", "speed", "snr_db")}
    return tenths | {
        **{name: rows[name].round(2) for name in "xy"},
        **{name: rows[name].astype(int) for name in ("heard", "valid", "row")},
        **{name: logs.words.spell(rows[name]) for name in ("outcome", "scheme")},
    }


def vehicles(logs: Logs, places: Places, heard: Rows, time_s: float, local: int) -> dict[str, Any]:
    """As columns. `heard` is what the local vehicle has lately heard."""
    rows = places.at(time_s)
    total = len(rows["vehicle"])
    if total > MOST_VEHICLES:
        own = int(np.argmax(rows["vehicle"] == local))
        apart = np.hypot(rows["x"] - rows["x"][own], rows["y"] - rows["y"][own])
        rows = take(rows, np.sort(np.argsort(apart)[:MOST_VEHICLES]))
    last = _verdicts(logs, heard, heard["sender"])
    _, ours, theirs = np.intersect1d(rows["vehicle"], last["sender"], return_indices=True)
    blanks = {"outcome": 0, "scheme": 0, "heard": 0, "valid": 0.0, "row": -1, "snr_db": np.nan}
    for name, blank in blanks.items():
        rows[name] = np.full(len(rows["vehicle"]), blank)
        rows[name][ours] = last[name][theirs]
    actors = [places.actors.get(code) for code in rows["vehicle"].tolist()]
    return _columns(logs, rows) | {
        "name": logs.words.spell(rows["vehicle"]),
        "role": [one.role if one else "remote" for one in actors],
        "attack": [one.attack if one else "" for one in actors],
        "total": total,
    }


def _choose(rows: Rows) -> Array:
    """Of a flood, a sample that stays the same from one moment to the next."""
    # With no sender's log, an authentic message is the best sign that a vehicle is real.
    real = (rows["sender"] == 0) & ((rows["heard"] > 1) | (rows["valid"] > 0))
    order = np.lexsort((rows["frame_id"] % 65_521, ~real, rows["heard"] == 1))
    senders = np.where(real, -1, rows["sender"])[order]
    grouped = np.argsort(senders, kind="stable")
    rank = np.empty(len(order), int)
    rank[grouped] = np.arange(len(order)) - np.searchsorted(senders[grouped], senders[grouped])
    chosen: Array = order[(rank < _MOST_FROM_ONE) | (senders == -1)][:_MOST_CLAIMS]
    return chosen


def _claimed(logs: Logs, rows: Rows) -> Array:
    """What each row's first frame says, as `_Message.motion` gives it, or NaN."""
    found = np.full((len(rows["t"]), 4), np.nan)
    if not len(found):
        return found
    times_s = rows["first_frame_ns"] / 1e9
    span = times_s.min() - _CAPTURE_SLACK_S, times_s.max() + _CAPTURE_SLACK_S
    frames = logs.frames.find(rows["frame_id"], *span)
    reader, ids, motions = logs.frames.reader(frames), frames["id"].tolist(), {}
    while not reader.ended:
        for number, _, _, text, _, _ in reader.rows(True):
            motions[ids[number - 1]] = _DECODER.decode(text + "}").motion()
    for index, one in enumerate(rows["frame_id"].tolist()):
        found[index] = motions.get(one) or np.nan
    return found


def claims(logs: Logs, plane: Plane, heard: Rows, time_s: float) -> dict[str, Any]:
    """An attacker's claims, which are ghosts, and those of senders that this folder does not know.

    Each is where its last message said, carried forward to `time_s`.
    """
    wanted = (heard["attack"] != 0) | (heard["sender"] == 0)
    wanted &= (heard["kind"] != logs.words.find(FRAGMENT)) & ~np.isnan(heard["first_frame_ns"])
    # A known vehicle's surplus fragment or late frame has no sender either.
    known = heard["temporary_id"][(heard["sender"] != 0) & (heard["attack"] == 0)]
    wanted &= (heard["sender"] != 0) | ~np.isin(heard["temporary_id"], known)
    heard = take(heard, wanted)
    rows = _verdicts(logs, heard, heard["sender"] << 32 | heard["temporary_id"] & 0xFFFF_FFFF)
    slow = (rows["sender"] == 0) & (rows["kind"] == logs.words.find("cam"))
    rows = take(rows, (rows["heard"] > 1) | slow | (rows["t"] > time_s - _FLEETING_S))
    total = len(rows["t"])
    rows = take(rows, _choose(rows))
    lat, lon, rows["heading"], rows["speed"] = _claimed(logs, rows).T
    driven_m = np.nan_to_num(rows["speed"] * (time_s - rows["first_frame_ns"] / 1e9))
    x, y = plane.metres(lat, lon)
    rows["x"] = x + np.nan_to_num(driven_m * np.sin(np.radians(rows["heading"])))
    rows["y"] = y + np.nan_to_num(driven_m * np.cos(np.radians(rows["heading"])))
    total -= int(np.isnan(lat).sum())
    rows = take(rows, ~np.isnan(lat))
    return _columns(logs, rows) | {
        "name": [f"{one:08x}" for one in rows["temporary_id"].tolist()],
        "sender": logs.words.spell(rows["sender"]),
        "attack": logs.words.spell(rows["attack"]),
        "total": total,
    }

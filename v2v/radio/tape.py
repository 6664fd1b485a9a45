"""Recording a live stream to SigMF. The stream only fills a queue; a thread writes the disk."""

import json
import shutil
import threading
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from v2v._native.phy import SAMPLE_RATE_HZ

_FULL = 32_767
# A listener starts at its first frame, so the tape keeps what came just before it was told to run.
_LEAD_IN_SAMPLES = 5_000_000
_QUEUE_SAMPLES = 25_000_000
_SLIP_S = 20e-6  # A time this far from the sample count begins a new capture segment.
_MAX_SEGMENTS = 100_000
_SPARE_BYTES = 256 << 20  # Left free for the run's logs.
_WRITE_S = 0.05


class Tape:
    def __init__(self, full_scale: float, fields: dict[str, Any] | None = None) -> None:
        """`fields` go into every capture segment."""
        self.counters = dict.fromkeys(["recorded_samples", "unrecorded_samples"], 0)
        self._gain = np.float32(_FULL / full_scale)
        self._fields = fields or {}
        self._queue: deque[tuple[float, NDArray[np.int16]]] = deque()
        self._queued = 0
        self._writer: threading.Thread | None = None
        self._stopped = threading.Event()
        self._lock = threading.Lock()
        self._segments: list[tuple[int, float]] = []  # First sample, and its time.

    def write(self, samples: NDArray[np.complex64], time_s: float) -> None:
        """`time_s` is that of the first sample, on the monotonic clock."""
        scaled = samples.view(np.float32) * self._gain
        words = np.rint(scaled, scaled).clip(-_FULL, _FULL, scaled).astype("<i2")
        with self._lock:
            self._queue.append((time_s, words))
            self._queued += len(samples)
            while self._queued > (_QUEUE_SAMPLES if self._writer else _LEAD_IN_SAMPLES):
                count = len(self._queue.popleft()[1]) // 2
                self._queued -= count
                self.counters["unrecorded_samples"] += count if self._writer else 0

    def start(self, meta_path: Path, offset_ns: int) -> None:
        """`offset_ns` turns the monotonic clock into Unix time."""
        self._meta_path, self._offset_ns = meta_path, offset_ns
        self._writer = threading.Thread(target=self._run, daemon=True)
        self._writer.start()

    def stop(self) -> None:
        self._stopped.set()
        if self._writer:
            self._writer.join()

    def _run(self) -> None:
        described = 0
        try:
            with self._meta_path.with_suffix(".sigmf-data").open("wb") as data:
                while self._has_room():
                    last = self._stopped.wait(_WRITE_S)
                    for _ in range(len(self._queue)):
                        self._store(data)
                    # A killed run keeps most of its segments, at a cost that stays linear.
                    if len(self._segments) > 1.1 * described:
                        described = self._describe()
                    if last:
                        break
            self._describe()
        except OSError:
            pass  # As when the disk is nearly full: the rest is counted below.
        self._stopped.wait()
        self.counters["unrecorded_samples"] += self._queued

    def _has_room(self) -> bool:
        free_bytes = shutil.disk_usage(self._meta_path.parent).free
        return free_bytes > _SPARE_BYTES and len(self._segments) < _MAX_SEGMENTS

    def _store(self, data: Any) -> None:
        with self._lock:
            if not self._queue:
                return
            time_s, words = self._queue.popleft()
            self._queued -= len(words) // 2
        position = self.counters["recorded_samples"]
        first, first_s = self._segments[-1] if self._segments else (0, -np.inf)
        if len(words) and abs(first_s + (position - first) / SAMPLE_RATE_HZ - time_s) > _SLIP_S:
            self._segments.append((position, time_s))
        data.write(words.data)
        self.counters["recorded_samples"] += len(words) // 2

    def _describe(self) -> int:
        captures = [
            {
                "core:sample_start": position,
                "core:datetime": f"{np.datetime64(round(time_s * 1e9) + self._offset_ns, 'ns')}Z",
                **self._fields,
            }
            for position, time_s in self._segments
        ]
        fields = {
            "core:datatype": "ci16_le",
            "core:sample_rate": SAMPLE_RATE_HZ,
            "core:version": "1.0.0",
            "core:description": "What the 802.11p receiver was given during a run",
            "core:recorder": "v2v",
        }
        draft = self._meta_path.with_suffix(".partial")
        draft.write_text(json.dumps({"global": fields, "captures": captures, "annotations": []}))
        draft.replace(self._meta_path)
        return len(captures)

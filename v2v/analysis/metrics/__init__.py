"""What the channel and the scheme do to awareness, by distance and over time: docs/metrics.md."""

from pathlib import Path

from v2v.analysis.metrics.beacons import RECEIVED_FIELDS, SENT_FIELDS, Beacons
from v2v.analysis.metrics.measure import RANGE_M, Metrics
from v2v.log import folder
from v2v.log.columns import read_columns
from v2v.log.reader import gaps


def headline(run: Path, range_m: float = RANGE_M) -> dict[str, float | None]:
    """The `metrics` of summary.json, from the logs. None is unknown.

    Beacons' figures are unknown if `range_m` is past the fleet's `log_range_m`.
    """
    beacons = Beacons(folder.read_manifest(run))
    missing, _ = gaps(run, beacons.manifest)
    for name, fields, take in (
        (folder.SENT, SENT_FIELDS, beacons.take_sent),
        (folder.RECEIVED, RECEIVED_FIELDS, beacons.take_received),
    ):
        for batch in () if name in missing else read_columns(run / name, fields):
            take(batch)
    return Metrics(run, beacons, range_m).headline()

"""`v2v.load`. Each table is read when it is first asked for, and nothing is ever written."""

import json
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from v2v.errors import InputError
from v2v.log import folder as files
from v2v.log.kinds import SWEEP, holder, is_sweep

if TYPE_CHECKING:
    from pandas import DataFrame

    from v2v.analysis.tally import Tally

Where = str | os.PathLike[str]


def load(folder: Where) -> "Run | Comparison | Sweep":
    """Open the folder of a run, a comparison or a sweep, whether or not it finished."""
    from v2v.analysis.comparison.record import is_comparison

    path = holder(Path(folder).expanduser())
    return Comparison(path) if is_comparison(path) else Sweep(path) if is_sweep(path) else Run(path)


class _Folder:
    def __init__(self, folder: Where) -> None:
        self.folder = Path(folder).expanduser().absolute()

    def __repr__(self) -> str:
        return f"v2v.{type(self).__name__}({str(self.folder)!r})"


class Run(_Folder):
    """A run folder. docs/run-folder.md describes its tables' columns."""

    def __init__(self, folder: Where) -> None:
        super().__init__(folder)
        self.manifest: dict[str, Any] = files.read_manifest(self.folder)

    @cached_property
    def partial(self) -> bool:
        """Whether the run was killed, interrupted or failed, is still going, or is cut short."""
        return self.manifest.get("status") != "complete" or bool(self._gaps[1])

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What summary.json would hold, made from the logs."""
        from v2v.analysis.report import checked_summary

        return json.loads(json.dumps(checked_summary(self._tally)))  # type: ignore[no-any-return]

    def metrics(self, range_m: float = 300) -> dict[str, float | None]:
        """Delivery, delay, awareness and the rest, of the beacons from within `range_m`."""
        from v2v.analysis.metrics import headline

        if not 0 < range_m < float("inf"):
            raise InputError(f"range_m: {range_m} is no distance. Give metres, above 0.")
        return headline(self.folder, range_m)

    @cached_property
    def sent(self) -> "DataFrame":
        """A row for each message."""
        return self._required(files.SENT)

    @cached_property
    def received(self) -> "DataFrame":
        """A row for each message and local vehicle."""
        return self._required(files.RECEIVED)

    @cached_property
    def alerts(self) -> "DataFrame":
        """A row for each verified message that is a threat."""
        return self._required(files.ALERTS)

    @cached_property
    def threats(self) -> "DataFrame | None":
        """When each threat was real. None without ground truth."""
        return self._optional(files.THREATS)

    @cached_property
    def busy(self) -> "DataFrame | None":
        """The busy ratio that each local vehicle sensed. None but on the contended channel."""
        return self._optional(files.BUSY)

    @cached_property
    def queries(self) -> "DataFrame | None":
        """A row for each query. None if there were none."""
        return self._optional(files.QUERIES)

    @cached_property
    def group_leader(self) -> "DataFrame | None":
        """A row for each event of the group-leader protocol. None without it."""
        return self._optional(files.GROUP_LEADER)

    @cached_property
    def by_distance(self) -> "DataFrame":
        """The metrics in each bin of distance."""
        return self._binned("by_distance")

    @cached_property
    def by_time(self) -> "DataFrame":
        """The metrics in each bin of time."""
        return self._binned("by_time")

    @cached_property
    def _gaps(self) -> tuple[list[str], list[str]]:
        from v2v.log.reader import gaps

        return gaps(self.folder, self.manifest)

    @cached_property
    def _tally(self) -> "Tally":
        from v2v.analysis.tally import Tally

        return Tally(self.folder)

    def _required(self, name: str) -> "DataFrame":
        from v2v.api.frames import from_log

        if name not in self._gaps[0] and not (self.folder / name).exists():
            raise InputError(f"{self.folder / name}: no such file. The run folder is not whole.")
        return from_log(self.folder, name)

    def _optional(self, name: str) -> "DataFrame | None":
        return self._required(name) if (self.folder / name).exists() else None

    def _binned(self, name: str) -> "DataFrame":
        from v2v.api.frames import from_rows

        metrics = self._tally.metrics
        return from_rows(metrics.columns()[f"{name}.csv"], list(getattr(metrics, name)()))


class Comparison(_Folder):
    """The folder of a `v2v compare`. docs/compare.md describes its tables' columns."""

    def __init__(self, folder: Where) -> None:
        from v2v.analysis.comparison.record import read_record

        super().__init__(folder)
        self._record = read_record(self.folder)

    @property
    def partial(self) -> bool:
        """Whether any variant did not finish."""
        return bool(self.summary["partial"])

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What comparison.json would hold, made from the logs."""
        from v2v.analysis.comparison.report import reopen
        from v2v.analysis.comparison.table import compare

        found = compare(*reopen(self.folder, lambda run: Run(run).summary))
        return json.loads(json.dumps(found))  # type: ignore[no-any-return]

    @cached_property
    def results(self) -> "DataFrame":
        """A row for each variant and kind of listener."""
        from v2v.analysis.comparison.report import flat
        from v2v.api.frames import from_rows

        return from_rows(*flat(self.summary), self.summary["varied"])

    @cached_property
    def safety(self) -> "DataFrame | None":
        """Alerts and load, pooled over seeds. None with no attacker and no threat."""
        from v2v.api.frames import from_rows

        rows = self.summary["safety"]
        return from_rows(rows[0], rows) if rows else None

    @cached_property
    def runs(self) -> dict[str, Run]:
        """Those that left a log, by the `folder` column of `results`."""
        return _runs(self.folder, [entry.folder for entry in self._record.variants])


class Sweep(_Folder):
    """The folder of a `v2v sweep`. docs/sweeps.md describes its tables' columns."""

    def __init__(self, folder: Where) -> None:
        super().__init__(folder)
        path = self.folder / SWEEP
        try:
            self.summary: dict[str, Any] = json.loads(path.read_bytes())
            version, self._keys = self.summary["format"], list(self.summary["keys"])
        except (OSError, KeyError, TypeError, ValueError):
            advice = "Repeat the `v2v sweep` command, which keeps the finished runs."
            raise InputError(f"{path}: not as v2v wrote it. {advice}") from None
        if version != 1:
            raise InputError(f"{path}: format {version}, but this release reads 1. Upgrade v2v.")

    @property
    def partial(self) -> bool:
        """Whether any run is not done."""
        return bool((self.results["status"] == "not-run").any())

    @cached_property
    def results(self) -> "DataFrame":
        """A row for each point and repetition."""
        from v2v.api.frames import from_csv

        return from_csv(self.folder / "results.csv", self._keys)

    @cached_property
    def means(self) -> "DataFrame | None":
        """A row for each point and metric, with its 95% interval. None if no run finished."""
        return self._optional("means.csv")

    @cached_property
    def thresholds(self) -> "DataFrame | None":
        """Where the metric crosses its level. None without a `threshold`."""
        return self._optional("thresholds.csv")

    @cached_property
    def runs(self) -> dict[str, Run]:
        """Those that `--keep-runs` kept, by the `folder` column of `results`."""
        return _runs(self.folder, list(filter(None, self.results["folder"])))

    def _optional(self, name: str) -> "DataFrame | None":
        from v2v.api.frames import from_csv

        return from_csv(path, self._keys) if (path := self.folder / name).exists() else None


def _runs(home: Path, names: list[str]) -> dict[str, Run]:
    manifests = {name: home / name / files.MANIFEST for name in names}
    return {
        k: Run(home / k) for k, path in manifests.items() if path.exists() and path.stat().st_size
    }

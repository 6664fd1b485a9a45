"""What `v2v bench procedures` prints."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from rich import progress
from rich.console import Console

from v2v.cli.tables import show_records

_STEPS = ("encap", "decap")


def track(batches: range) -> Iterable[int]:
    """A progress bar that is drawn between batches, with no thread to disturb the timing."""
    out = Console(stderr=True)
    return progress.track(
        batches,
        "Timing",
        auto_refresh=False,
        console=out,
        transient=True,
        disable=not out.is_terminal,
    )


def show_procedures(records: Sequence[Mapping[str, Any]], as_json: bool) -> None:
    if as_json:
        show_records(records, as_json, {})
        return
    print("Overhead on a 100-byte payload, and mean CPU milliseconds with 95% intervals.")
    formats = {"procedure": "", "round_trips": ",", "bytes": "d", "paper_bytes": "d"}
    for suite, rows in groupby(records, itemgetter("suite")):
        print(f"\n{suite}")
        show_records(map(_times, rows), False, formats | dict.fromkeys(_STEPS, "s"))

    compared = [_ratios(record) for record in records if record["paper_encap_ms"]]
    if compared:
        baseline_ms = records[0]["baseline_ms"]
        print(f"\nIn P-256 verifications: {baseline_ms:.3f} ms here, 3.01 ms on the paper's Xeon.")
        ratios = {f"{whose}{step}": ".2f" for step in _STEPS for whose in ("", "paper_")}
        show_records(compared, False, {"suite": "", "procedure": ""} | ratios)


def _times(record: Mapping[str, Any]) -> dict[str, Any]:
    times = {step: f"{record[f'{step}_ms']:.3f}±{record[f'{step}_ci95_ms']:.3f}" for step in _STEPS}
    sizes = {"bytes": record["overhead_bytes"], "paper_bytes": record["paper_overhead_bytes"]}
    return {**record, **sizes, **times}


def _ratios(record: Mapping[str, Any]) -> dict[str, Any]:
    keys = [f"{whose}{step}" for step in _STEPS for whose in ("", "paper_")]
    return {**record, **{key: record[f"{key}_ratio"] for key in keys}}

"""summary.json and report.html, from the logs in a run folder."""

import contextlib
import gc
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from v2v.analysis.metrics.measure import BY_DISTANCE, BY_TIME
from v2v.analysis.sheets import as_csv, writing
from v2v.analysis.summary import Summary, summarise
from v2v.analysis.tally import Tally
from v2v.errors import InputError
from v2v.log import folder

SWITCH = "V2V_REPORT"
_YOUNG_OBJECTS = 500_000


def pages_wanted() -> bool:
    """Whether a run or a comparison ends by making its page, which takes Matplotlib."""
    return os.environ.get(SWITCH, "").strip().lower() != "summary"


def checked_summary(tally: Tally) -> Summary:
    try:
        return summarise(tally)
    except (AttributeError, KeyError, TypeError):
        advice = "not as v2v wrote it. Restore the file, and edit only copies."
        raise InputError(f"{tally.run / folder.MANIFEST}: {advice}") from None


def _as_json(summary: Summary) -> str:
    """Python's own encoder is five times slower when it indents."""
    text = json.dumps(summary, ensure_ascii=False)
    with contextlib.suppress(ValueError, msgspec.DecodeError):  # An edited log may give a NaN.
        text = msgspec.json.format(text, indent=2)
    return text + "\n"


@contextlib.contextmanager
def _uncollected() -> Iterator[None]:
    """A long log makes millions of objects that all stay in use, which collections would walk."""
    usual = gc.get_threshold()
    gc.set_threshold(_YOUNG_OBJECTS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@_uncollected()
def write_report(run: Path, formats: Sequence[str] = (), page: bool = True) -> Summary:
    """`formats` are those in which its figures become files too."""
    tally = Tally(run)
    summary = checked_summary(tally)
    metrics = tally.metrics
    binned = {BY_DISTANCE: list(metrics.by_distance()), BY_TIME: list(metrics.by_time())}
    with writing(run):
        folder.write_text(run / folder.SUMMARY, _as_json(summary))
        for name, keys in metrics.columns().items():
            folder.write_text(run / name, as_csv(keys, binned[name]))
    if page:
        from v2v.analysis.publish import publish
        from v2v.analysis.sections import run_report

        publish(run_report(tally, summary, binned), run, formats)
    return summary

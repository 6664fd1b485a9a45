"""A comparison's CSV, JSON and page."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from v2v.analysis.comparison.columns import COLUMNS, Row
from v2v.analysis.comparison.record import CSV, JSON, SAFETY_CSV, Record, read_record
from v2v.analysis.comparison.table import Comparison, compare
from v2v.analysis.leader.figures import headline
from v2v.analysis.report import write_report
from v2v.analysis.sheets import as_csv, writing
from v2v.analysis.summary import Summary
from v2v.errors import InputError
from v2v.log import folder


def remake(home: Path, formats: Sequence[str] = ()) -> Comparison:
    """From the runs' logs, whose own summaries and reports are remade too."""
    record, summaries = reopen(home, write_report)
    return write_comparison(home, record, summaries, formats)


def reopen(home: Path, summarise: Callable[[Path], Summary]) -> tuple[Record, dict[str, Summary]]:
    record, summaries = read_record(home), {}
    for entry in record.variants:
        if entry.status != "not-run" and (home / entry.folder).exists():
            try:
                summary = summarise(home / entry.folder)
            except InputError as error:
                entry.status, entry.error = "failed", entry.error or str(error)
                continue
            # A run that crashed never settled its log, and only the record knows why.
            if not (entry.traceback or (entry.error and summary["status"] == "running")):
                summaries[entry.folder], entry.status = summary, summary["status"]
        elif entry.status == "complete":
            entry.status, entry.error = "failed", f"its folder, {entry.folder}, is missing."
    return record, summaries


def write_comparison(
    home: Path,
    record: Record,
    summaries: Mapping[str, Summary],
    formats: Sequence[str] = (),
    page: bool = True,
) -> Comparison:
    comparison = compare(record, summaries)
    with writing(home):
        folder.write_json(home / JSON, comparison)
        folder.write_text(home / CSV, as_csv(*flat(comparison)))
        if pooled := comparison["safety"]:
            folder.write_text(home / SAFETY_CSV, as_csv(list(pooled[0]), pooled))
    if page:
        from v2v.analysis.comparison.sections import comparison_report
        from v2v.analysis.publish import publish

        manifests = [folder.read_manifest(home / name) for name in summaries]
        publish(comparison_report(comparison, summaries, manifests), home, formats)
    return comparison


def flat(comparison: Comparison) -> tuple[list[str], list[Row]]:
    """The columns and rows of comparison.csv."""
    keys = ["variant", *comparison["varied"], "scheme", "policy", "cpu", "listeners", "status"]
    rows = comparison["rows"]
    led = [headline(row["group_leader"]) if "group_leader" in row else {} for row in rows]
    extra = dict.fromkeys(key for one in led for key in one)
    keys += [*(column.key for column in COLUMNS), "warnings", "error", "folder", *extra, "strength"]
    rows = [row | extra | one for row, one in zip(rows, led, strict=True)]
    about = comparison["schemes"]
    for row in rows:
        used = (row["scheme"] or "").split()
        row["strength"] = "; ".join(about[name]["strength"] for name in used if name in about)
    return keys, [r["varied"] | r | {"warnings": " ".join(r["warnings"])} for r in rows]

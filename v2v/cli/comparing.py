"""Running a comparison's variants one after another, and showing the result."""

import dataclasses
import gc
import traceback
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from v2v import registry
from v2v.analysis import cells
from v2v.analysis.comparison import safety
from v2v.analysis.comparison.columns import SHOWN, Row, marks
from v2v.analysis.comparison.record import VARIANTS, About, Entry, Record
from v2v.analysis.comparison.report import write_comparison
from v2v.analysis.comparison.table import Comparison, grouped, shown
from v2v.analysis.metrics import wording
from v2v.analysis.report import pages_wanted, write_report
from v2v.analysis.summary import Summary
from v2v.cli.progress import Display
from v2v.cli.tables import Page, show_files, show_group_leader, show_records
from v2v.drivers import run as driver
from v2v.drivers.request import Request
from v2v.errors import InputError, RunError
from v2v.fleet.variants import Variant
from v2v.log import folder

_KEY = (
    "Shares are of the messages transmitted. A miss is late, dropped or lost, but not skipped by "
    "the policy. Own bytes are a beacon's overhead with no certificate, and the mean has it all. "
    "Load is all the airtime offered, which is no busy ratio and can pass 100%. `v2v schemes` says "
    "what each scheme does not give."
)


def run_variants(
    variants: Sequence[Variant], notes: list[str], request: Request, out: Path | None
) -> tuple[Path, Comparison, bool]:
    """The comparison's folder, its figures, and whether it was interrupted."""
    name = variants[0].plan.name
    used = dict.fromkeys(scheme for variant in variants for scheme in variant.plan.schemes)
    record = Record(
        name=name,
        notes=notes,
        schemes={
            scheme.name: About(strength=scheme.strength, lacks=scheme.lacks)
            for scheme in map(registry.scheme, used)
        },
        variants=[Entry(folder=variant.folder, values=variant.values) for variant in variants],
    )
    summaries: dict[str, Summary] = {}
    # One display throughout, so that a signal between two runs is only noted too.
    with Display(0) as display:
        home = folder.create(out, f"{name}-compare", VARIANTS)
        record.save(home)
        for note in notes:
            display.announce(note)
        for number, (variant, entry) in enumerate(zip(variants, record.variants, strict=True), 1):
            if display.interrupted:
                break
            display.announce(f"Run {number} of {len(variants)}: {', '.join(entry.values.values())}")
            display.restart(variant.plan.fleet.duration_s)
            entry.status = "running"
            record.save(home)
            own = dataclasses.replace(request, out=home / entry.folder)
            if summary := _run(variant, entry, own, display):
                summaries[entry.folder] = summary
            record.save(home)
        display.status("Writing the report")
        comparison = write_comparison(home, record, summaries, page=pages_wanted())
    unfinished = any(entry.status in ("not-run", "interrupted") for entry in record.variants)
    return home, comparison, unfinished


def _run(variant: Variant, entry: Entry, request: Request, display: Display) -> Summary | None:
    try:
        result = driver.run(variant.plan, request, display)
        summary = write_report(result.folder, page=pages_wanted())
    except KeyboardInterrupt:  # How a driver says that it stopped before its first message.
        entry.status, display.interrupted = "not-run", True
    except (InputError, RunError) as error:
        entry.status, entry.error = "failed", str(error)
    except Exception as error:  # A bug in one scheme must not cost the others their runs.
        entry.status, entry.traceback = "failed", traceback.format_exc()
        entry.error = f"{type(error).__name__}: {error} (the traceback is in {VARIANTS})."
    else:
        entry.status, entry.error = summary["status"], result.error
        return summary
    finally:
        # A driver freezes what it has built, which would otherwise outlive its run.
        gc.unfreeze()
        gc.collect()
    return None


def show_comparison(
    comparison: Comparison, home: Path, as_json: bool = False, formats: Sequence[str] = ()
) -> None:
    if as_json:
        shared = {key: comparison[key] for key in ("format", "name")} | {"comparison": str(home)}
        show_records((shared | row for row in comparison["rows"]), as_json, {})
        return
    page = Page()
    page.say(f"\n{comparison['name']}, by {', '.join(comparison['varied'])}", "bold")
    if not comparison["beaconless"]:
        _show_beacons(page, comparison)
    if comparison["group_leader"]:
        show_group_leader(page, comparison["group_leader"])
    for sentence in comparison["setting"]:
        page.say(sentence, indent=2)
    for note in comparison["notes"]:
        page.say(f"Note: {note}", indent=2)
    for warning in filter(None, [comparison["partial"], *comparison["warnings"]]):
        page.say(f"Warning: {warning}", "yellow", indent=2)
    show_files(page, home, formats)


def _show_beacons(page: Page, comparison: Comparison) -> None:
    page.say(" ".join(comparison["findings"]) + "\n")
    if comparison["safety"]:
        page.table(
            [["", *(heading[line] for heading in safety.HEADINGS)] for line in (1, 2)],
            {
                group: [[row["label"], *safety.cells(row)] for row in rows]
                for group, rows in grouped(comparison["safety"]).items()
            },
        )
        seeded = ", with the first seed" * ("seed" in comparison["varied"])
        page.say(f"\n{safety.KEY}\n\nHonest messages{seeded}:")
    headings = [["", *(column.heading[line] for column in SHOWN)] for line in (0, 1)]
    groups = shown(comparison)
    page.table(headings, {group: [*map(_cells, rows)] for group, rows in groups.items()})
    _show_distances(page, groups)
    page.say(f"\n{_KEY}\n")


def _show_distances(page: Page, groups: Mapping[str, Sequence[Row]]) -> None:
    every = [row["by_distance"] for rows in groups.values() for row in rows]
    if not any(map(wording.varies, every)):
        return
    spans = wording.chosen_distances([one for bins in every for one in bins])

    def shares(row: Row) -> Iterator[str]:
        found = {wording.distance(one): one["delivery_ratio"] for one in row["by_distance"]}
        for span in spans:
            yield cells.NOTHING if found.get(span) is None else cells.percent_down(found[span])

    page.say("\nBeacons accepted, by distance in metres:")
    page.table(
        [["", *spans]],
        {group: [[row["label"], *shares(row)] for row in rows] for group, rows in groups.items()},
    )


def _cells(row: Row) -> list[str]:
    return [row["label"] + marks(row), *(column.cell(row) for column in SHOWN)]

"""A report's words and axes claim no more than its logs show."""

import json
from dataclasses import replace

import pytest
from matplotlib.figure import Figure

from v2v.analysis.blocks import Plot, Quiet, Report, Section, Table
from v2v.analysis.cases import Case
from v2v.analysis.comparison import safety
from v2v.analysis.findings import findings
from v2v.analysis.metrics.plots import plots
from v2v.analysis.metrics.section import side_by_side
from v2v.analysis.publish import publish
from v2v.analysis.sections import run_report
from v2v.analysis.tally import Tally
from v2v.sweep.crossing import Sample, find_crossing
from v2v.sweep.file import Threshold
from v2v.sweep.plots import fit_percentages
from v2v.sweep.reopen import reopen
from v2v.sweep.sections import sweep_report

UNPRICED = [
    "obu has no price for tesla verify, tesla sign, so those are measured.",
    "obu has no price for tesla sign, so that is measured.",
]


def test_false_alerts_are_a_lower_bound_without_ground_truth(run):
    summary = json.loads((run / "summary.json").read_text())
    summary["locals"] = summary["locals"][:1]
    for judged, said in ((3, "3 alerts were false"), (None, "at least 2 alerts were false")):
        summary["locals"][0]["defence"] |= {"false_alerts": judged, "false_alerts_by_attack": 2}
        text = " ".join(findings(summary)).lower()
        assert said in text and ("at least" in text) == (judged is None)


def test_many_variants_that_miss_nothing_are_given_as_a_range():
    def row(label, wait_ms, missed=0):
        nothing = ["flood_rate_hz", "missed_but_masked", "processor_load", "false_alerts_by_attack"]
        figures = {"real_threats": 2, "missed_alerts": missed, "time_to_alert_mean_ms": wait_ms}
        named = {"label": label, "group": "", "time_to_alert_is_lower_bound": bool(missed)}
        return dict.fromkeys(nothing, 0) | figures | named

    rows = [row("a", 19), row("b", 5), row("c", 20)]
    assert list(safety.findings(rows)) == [
        "Every real threat is alerted, in 5 ms (b) to 20 ms (c) on average."
    ]
    (text,) = safety.findings([*rows, row("d", 900, missed=1)])
    assert "with d 1 of 2 real threats are missed" in text


def test_a_sweep_s_axis_does_not_magnify_noise():
    cases = {(50, 50.5): (45.25, 55.25), (99, 100): (91, 101), (1, 1.1): (0, 1.1)}
    for shares, limits in cases.items():
        axes = Figure().add_subplot()
        axes.plot(shares)
        fit_percentages(axes)
        assert axes.get_ylim() == pytest.approx(limits, abs=0.05)


def test_a_run_warns_of_unpriced_verifying_and_lists_no_empty_bin(run, names):
    tally, summary = Tally(run), json.loads((run / "summary.json").read_text())
    bins = list(tally.metrics.by_distance())
    binned = {"by_distance.csv": bins, "by_time.csv": []}
    report = run_report(tally, summary | {"notes": UNPRICED}, binned)
    assert report.warnings == UNPRICED[:1] and set(names) <= set(report.names)
    (table,) = (one for one in report.every(Table) if one.name == "by-distance")
    assert len(table.rows) == sum(bool(row["sent"]) for row in bins) < len(bins)
    # Rounded twice, the two would differ in print.
    assert summary["channel_load"] == pytest.approx(
        sum(one.totals["airtime_ns"] for one in tally.traffic.values()) / 2e9, abs=1e-8
    )


def test_a_sweep_says_what_is_in_doubt(sweep):
    results, _ = reopen(sweep)
    threshold = Threshold(metric="delay_ms", level=9, along="link.rate_mbps")
    terms = results.sweep.terms.model_copy(update={"threshold": threshold})
    results = replace(results, sweep=replace(results.sweep, terms=terms), notes=UNPRICED)
    for margin in 1, 8:
        crossing = find_crossing([Sample(3, 2, margin), Sample(27, 1, 0)], 9)
        report = sweep_report(replace(results, crossings=[({}, crossing)]))
        assert ("interval reaches" in report.findings[0]) == (margin == 8)
    assert report.warnings == UNPRICED[:1]
    next(report.every(Plot)).draw(axes := Figure().add_subplot())
    assert axes.get_legend_handles_labels()[1] == ["threshold"]


def test_a_delay_s_axis_has_its_basis_and_its_legend_only_lines_that_show(run):
    bins = list(Tally(run).metrics.by_distance())
    bins += [row | {"scheme": "unheard", "delay_ms": None} for row in bins[:1]]
    drawn = {one.name: one.draw for one in plots(bins, "m", "modelled", True)}
    drawn["delay-by-distance"](axes := Figure().add_subplot())
    assert axes.get_ylabel().endswith("modelled")
    assert set(axes.get_legend_handles_labels()[1]) == {"ecdsa-p256", "none"}


def test_one_bin_says_nothing_of_distance():
    row = {"from_m": 0, "to_m": 50, "sent": 9, "heard_ratio": 1, "delivery_ratio": 1}
    for bins, said in ((1, "is not shown"), (2, "5 points at most")):
        case = Case("a", "", {}, {}, None, None, 0, by_distance=[row] * bins)
        assert said in side_by_side([case]).blocks[0]


def test_a_name_s_backticks_are_no_code(tmp_path):
    blocks = ["a`b`c: fine.", Quiet("`d and e` met."), "It is `valid`."]
    publish(Report("", "run", [], [Section("", blocks)], names=["a`b`c", "`d", "e`"]), tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert all(text in page for text in ("a`b`c:", "`d and e` met", "<code>valid</code>"))

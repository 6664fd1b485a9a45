"""A report's words and axes claim no more than its logs show."""

import json

import pytest
from matplotlib.figure import Figure

from v2v.analysis.comparison import safety
from v2v.analysis.findings import findings
from v2v.sweep.plots import fit_percentages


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

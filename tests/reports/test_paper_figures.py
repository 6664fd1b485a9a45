import csv
import io
import re
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from v2v.analysis import bars, glyphs, plots
from v2v.analysis.profile import SHARES, mixed
from v2v.analysis.sheets import whole_csv
from v2v.bench.made_up import SHAPES, write_run
from v2v.errors import InputError


def rows(path):
    return list(csv.DictReader(io.StringIO(path.read_text())))


def test_figures_are_a_column_wide_with_their_fonts_and_data(run):
    listed = [row["name"] for row in rows(run / "figures/captions.csv")]
    assert {"figures/latency-distribution", "figures/outcomes", "tables/by-distance"} < {*listed}
    captions = {row["name"]: row["caption"] for row in rows(run / "figures/captions.csv")}
    assert "within 300 m" in captions["figures/delivery-over-time"]
    assert "within" not in captions["figures/busy-over-time"] + captions["figures/outcomes"]
    for name in listed:
        assert rows(run / f"{name}.csv")
        if name.startswith("figures"):
            pdf = (run / f"{name}.pdf").read_bytes()
            assert b"/FontFile2" in pdf and b"/Type3" not in pdf and b"CreationDate" not in pdf
            assert re.search(rb"/MediaBox \[ 0 0 252 ", pdf)


def test_tables_hold_raw_numbers_that_the_log_bears_out(run):
    valid = [row for row in rows(run / "received.csv") if row["outcome"] == "valid"]
    total_ms = np.array([int(row["latency_ns"]) for row in valid]) / 1e6
    (row,) = (row for row in rows(run / "tables/latency.csv") if row["scheme"] == "ecdsa-p256")
    assert (int(row["accepted"]), row["basis"]) == (len(valid), "modelled")
    assert float(row["p95_ms"]) == pytest.approx(np.percentile(total_ms, 95), abs=1e-4)
    stages = [float(row[f"mean_{stage}_ms"]) for stage in ("sign", "air", "queue", "verify")]
    assert sum(stages) == pytest.approx(total_ms.mean(), abs=1e-3)
    for point in rows(run / "figures/latency-distribution.csv"):
        if point["scheme"] == "ecdsa-p256":
            share, ms = float(point["share"]), float(point["latency_ms"])
            assert np.mean(total_ms < ms - 1e-4) <= share <= np.mean(total_ms <= ms + 1e-4)


def test_no_cell_is_a_formula(run, comparison, sweep):
    for path in (path for home in (run, comparison, sweep) for path in home.rglob("*.csv")):
        for cell in (cell for row in csv.reader(io.StringIO(path.read_text())) for cell in row):
            assert not re.match(r"[=+@\t]|-[^\d]", cell) and "\x1b" not in cell, path
    given = [{"=a": " \t=1", "b": "-5", "c": "-5+x", "_page": 1}, {"b": " =2\n\x1b"}]
    assert whole_csv(given) == "'=a,b,c\n\\t=1,-5,'-5+x\n,'=2 \\x1b,\n"


def test_names_stay_text_in_files_that_repeat_to_the_byte(names):
    def draw(axes, placed):
        axes.barh(list(placed), 1, hatch="//", label=plots.short("_x"))

    labels = [*names, "\x1b[2J", "\U00016a40"]
    (plot,) = bars.bar_plots("a", "", "", [{"_label": label} for label in labels], draw)
    files = plots.for_paper(plot, False, ["svg", "pdf"])
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "red"}):
        assert plots.for_paper(plot, False, ["svg", "pdf"]) == files
    texts = {text.strip() for text in ElementTree.fromstring(files[0][1]).itertext()}
    assert {*names, "\\x1b[2J", "_x"} < texts
    assert b"LastResort" not in files[1][1] and glyphs._legible("é\U000e0100") == "é\\U000e0100"


def test_distributions_mix_by_their_counts():
    def flat(count, ms):
        means = {"percentiles_ms": {"p50": ms}, "mean_ms": {"total": ms}}
        return {"count": count, "quantiles_ms": [ms] * len(SHARES), **means}

    curve = mixed([flat(300, 1), flat(100, 9)])["quantiles_ms"]
    assert curve == [1 if share <= 0.75 else 9 for share in SHARES]


def test_an_unknown_format_is_refused(run, command):
    with pytest.raises(InputError, match="--figures: `png` is not a format"):
        command("report", run, "--figures", "png")


@pytest.mark.parametrize("shape", ["flood", "alerts"])
def test_the_benchmark_s_logs_are_counted_in_full(tmp_path, shape):
    from v2v.analysis.report import write_report
    from v2v.bench.report import _outcomes

    written = write_run(tmp_path / "run", SHAPES[shape], 5000)
    summary = write_report(tmp_path / "run", page=False)
    assert _outcomes(summary) == written and written.total() >= 5000
    alerts = sum(local["defence"]["alerts"] for local in summary["locals"])
    assert alerts == len(rows(tmp_path / "run/alerts.csv"))

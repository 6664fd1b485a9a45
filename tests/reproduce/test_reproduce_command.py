"""`v2v reproduce`: its files, its exit status, and what it keeps."""

import csv
import json
import os
import signal

import pytest
from browser import PHONE
from typer.testing import CliRunner

from v2v.cli import app, reproducing
from v2v.errors import InputError, RunError

NAME = "=1+1 <script>alert(1)</script> \\e[31m"
PAPER = f"""\
title: "{NAME}"
citation: "{NAME}"
experiments:
  - name: sizes
    title: "{NAME}"
    measure: hash-chain.sizes
    parameters: {{messages: 50, formats: {{a: {{scheme: 2flip}}}}}}
    quick: {{parameters: {{messages: 20}}}}
    claims:
      - {{quantity: "{NAME}", ours: a.least, published: 47, within: 0, plot: "{NAME}"}}
      - {{quantity: smaller, ours: 40 - a.least, published: -2, within: 1}}
    curves: [{{title: Line, x: [1, 2], x_label: X, y_label: Y, lines: {{a: "a.least * {{x}}"}}}}]
  - name: sums
    title: Sums
    claims:
      - {{quantity: absent, says: about a second, basis: modelled, not_comparable: No device.}}
"""


def reproduce(home, *options, text=PAPER):
    (path := home / "mine.yaml").write_text(text)
    arguments = ["reproduce", str(path), "--out", str(home / "out"), *options]
    return CliRunner().invoke(app, arguments)


def saved(home):
    with (home / "out" / "reproduction.csv").open() as file:
        rows = list(csv.DictReader(file))
    return rows, json.loads((home / "out" / "reproduction.json").read_text())


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    home = tmp_path_factory.mktemp("quick")
    return home, reproduce(home, "--quick")


def test_the_table_has_the_promised_columns_and_a_failed_claim_is_no_error(quick):
    home, ran = quick
    rows, manifest = saved(home)
    assert ran.exit_code == 0
    assert ",".join(rows[0]).startswith("paper,experiment,quantity,published,ours,basis,verdict,")
    assert [[*list(row.values())[3:7], row["sample"]] for row in rows] == [
        ["47", "47", "measured", "holds", "quick"],
        ["-2", "-7", "measured", "does-not-hold", "quick"],
        ["about a second", "", "modelled", "not-comparable", "full"],
    ]
    assert (manifest["format"], manifest["status"], manifest["quick"]) == (1, "complete", True)
    assert manifest["versions"]["v2v"] and manifest["host"]["cpu"]
    assert manifest["papers"][0]["experiments"][0]["parameters"]["messages"] == 20
    for said in ("1 hold, 1 do not and 1 cannot", "No device.", "(quick sample)"):
        assert said in " ".join(ran.stdout.split())


def test_a_users_words_stay_text_everywhere(quick, browse):
    home, ran = quick
    assert "\x1b[31m" not in ran.output and saved(home)[0][0]["quantity"].startswith("'=1+1")
    page = browse((home / "out" / "report.html").as_uri(), PHONE)
    assert page.locator(".finding").inner_text().startswith("Of 3 published results, 1 hold")
    assert page.locator("figure svg").count() == 2 and page.locator("script").count() == 0
    assert "<script>alert(1)</script>" in page.inner_text("main")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_phone_shows_our_value_beside_a_long_quantity(quick, browse):
    page = browse((quick[0] / "out" / "report.html").as_uri(), PHONE)
    boxes = [one.bounding_box() for one in page.get_by_role("columnheader", name="Ours").all()]
    assert boxes and all(box["x"] + box["width"] <= PHONE["width"] for box in boxes)


def test_json_is_all_that_is_on_standard_output(tmp_path):
    (row,) = map(json.loads, reproduce(tmp_path, "--json", "--only=sums").stdout.splitlines())
    assert (row["paper"], row["ours"], row["verdict"]) == ("mine", None, "not-comparable")


def test_a_failed_experiment_is_named_and_the_rest_are_kept(tmp_path):
    ran = reproduce(tmp_path, text=PAPER.replace("40 - a.least", "40 - a.lest"))
    rows, manifest = saved(tmp_path)
    assert isinstance(ran.exception, RunError) and "Did you mean a.least" in str(ran.exception)
    assert [row["experiment"] for row in rows] == ["sums"] and manifest["status"] == "failed"
    assert "mine sizes failed" in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_what_is_done(tmp_path, monkeypatch, stop):
    def stopped_in_sums(result, perform=reproducing.perform):
        if result.experiment.terms.name == "sums":
            os.kill(os.getpid(), stop)
        perform(result)

    monkeypatch.setattr(reproducing, "perform", stopped_in_sums)
    assert reproduce(tmp_path, text=PAPER.replace("plot:", "note:")).exit_code == 130
    rows, manifest = saved(tmp_path)
    assert len(rows) == 2 and manifest["status"] == "interrupted"
    assert "1 of 2 experiments not run" in (tmp_path / "out" / "report.html").read_text()


def test_bad_input_makes_no_folder_and_none_is_overwritten(tmp_path, quick):
    ran = CliRunner().invoke(app, ["reproduce", "hash_chain", "--out", str(tmp_path / "out")])
    assert isinstance(ran.exception, InputError) and "Did you mean hash-chain" in str(ran.exception)
    assert isinstance(reproduce(tmp_path, "--only=size").exception, InputError)
    assert not (tmp_path / "out").exists()
    assert "never overwritten" in str(reproduce(quick[0]).exception)

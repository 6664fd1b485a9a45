"""Reading a paper's file, and refusing a wrong one by its line."""

import pytest

from v2v import bundled
from v2v.errors import InputError
from v2v.reproduce.file import read_paper

PAPER = """\
format: 1
title: Mine
citation: Someone, 2027.
experiments:
  - name: sizes
    title: Sizes
    measure: hash-chain.sizes
    parameters: {messages: 50, formats: {a: {scheme: 2flip}, b: {scheme: tesla}}}
    quick: {parameters: {messages: 20}}
    claims:
      - {quantity: "{row} {column}", ours: "{row}.{column}", columns: [least, most], within: 0,
         rows: {a: [40, ~], b: [100, 2 * 60]}}
      - {quantity: ratio, ours: b.least / a.least, above: 1}
"""


def read(tmp_path, text, quick=False):
    (path := tmp_path / "mine.yaml").write_text(text)
    return read_paper(str(path), quick)


def test_the_five_papers_are_bundled():
    assert {*bundled.papers()} == {
        "hash-chain",
        "avod",
        "etsi-benchmark",
        "signature-split",
        "hecc",
    }


@pytest.mark.parametrize("name", ["hash-chain", "avod"])
def test_quick_changes_samples_and_never_claims(name):
    full, quick = (read_paper(name, one).experiments for one in (False, True))
    assert not any(one.reduced for one in full) and any(one.reduced for one in quick)
    for whole, less in zip(full, quick, strict=True):
        same = whole.parameters == less.parameters and (
            not whole.fleet or whole.fleet.data == less.fleet.data
        )
        assert same != less.reduced
        assert [(c.quantity, c.published) for c in whole.claims] == [
            (c.quantity, c.published) for c in less.claims
        ]


def test_a_table_unfolds_and_a_ratio_is_worked_out_from_it(tmp_path):
    (experiment,) = read(tmp_path, PAPER, quick=True).experiments
    published = {claim.quantity: claim.published for claim in experiment.claims}
    assert published == {"a least": 40, "b least": 100, "b most": 120, "ratio": 2.5}
    assert experiment.parameters.messages == 20 and len(experiment.parameters.formats) == 2


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("format: 1", "format: 2", "line 1: format: this release reads format"),
        ("chain.sizes", "chain.size", "line 7: .*Did you mean hash-chain.sizes"),
        ("hash-chain.sizes", "os.system", "line 7: .*is not a measure"),
        ("messages: 50", "mesages: 50", "line 8: .*Did you mean messages"),
        ("scheme: tesla", "scheme: telsa", "line 8: .*Did you mean tesla"),
        ("messages: 20", "messages: few", "line 9: .*should be a whole number"),
        ("within: 0", "within: near", "line 11: .*such as 10%"),
        ("[40, ~]", "[40]", "line 12: .*has 1 values and needs 2"),
        ("[40, ~]", "[40 bytes, ~]", "line 12: .*write a number"),
        ("[40, ~]", "[1/2, ~]", "line 12: .*is not a number"),
        ("[40, ~]", "[0, ~]", "line 13: .*divides by zero"),
        ("{row} {column}", "{row}", "line 11: .*is taken"),
        (", above: 1", "", "line 13: .*has no rule"),
        ("above: 1", "above: 1, factor: 2", "line 13: .*Keep one"),
        ("above: 1", "above: 3, below: 2", "line 13: .*nothing could hold"),
        ("/ a.least", "/ a.most", "line 13: .*published: missing"),
        ("ours: b.least / a.least", "published: 1", "line 13: .*ours: missing"),
        ("    claims:", "    fleet: demo\n    claims:", "line 10: .*runs none"),
        ("hash-chain.sizes", "outcomes.accepted", "fleet: missing"),
        ("title: Mine", "vehicles: []", "v2v run"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, old, new, said):
    assert old in PAPER
    with pytest.raises(InputError, match=said):
        read(tmp_path, PAPER.replace(old, new), quick=True)


def test_a_fleet_is_checked_before_anything_runs(tmp_path):
    text = bundled.papers()["hash-chain"].read_text()
    with pytest.raises(InputError, match=r"mine.yaml, line \d+: link.kind: .*Did you mean sim"):
        read(tmp_path, text.replace("link.kind: sim", "link.kind: simm"))

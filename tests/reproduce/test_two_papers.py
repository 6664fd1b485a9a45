"""The hash-chain and AVoD experiments, at their least. No verdict here depends on a time."""

import dataclasses

import pytest

from v2v.reproduce import store
from v2v.reproduce.file import read_paper
from v2v.reproduce.running import Result, perform

SETS = {"messages": 300, "runs": 2}
LEAST = {
    "times-us": {"rounds": 2, "messages": 2},
    "times-etsi": {"rounds": 2, "messages": 2},
    "delay": {"seeds": 2},
    "verification-ratio": {"vehicles": (100,)},
    "test-sets": SETS,
    "from-frames": SETS,
    "silencing": {"seeds": 1},
}
BRIEF = {"delay": 1, "valid-flood": 0.2, "hardened-worst": 0.5, "hardened-spread": 0.5}


@pytest.fixture(scope="module")
def rows():
    found = {}
    for paper in (read_paper(name, quick=True) for name in ("hash-chain", "avod")):
        for experiment in paper.experiments:
            name = experiment.terms.name
            parameters = experiment.parameters.model_copy(update=LEAST.get(name, {}))
            if name in BRIEF:
                experiment.fleet.override(f"duration_s={BRIEF[name]}")
            perform(result := Result(paper, dataclasses.replace(experiment, parameters=parameters)))
            assert result.status == "complete", result.traceback or result.error
            found |= {(name, row["quantity"]): row for row in store.records(result)}
    return found


@pytest.mark.parametrize(
    ("experiment", "quantity", "least", "most", "verdict"),
    [
        ("overhead", "hash-chain-rsu overhead", 201, 201, "holds"),
        ("overhead", "ieee BSMs to each certificate", 5, 5, "holds"),
        ("overhead", "saving against 2flip", 14.8, 15, "does-not-hold"),
        ("delay", "ieee-mk5 delay", 58, 65, "not-comparable"),
        ("delay", "tesla-mk5 delay", 140, 180, "does-not-hold"),
        ("verification-ratio", "ieee verified in software", 3.4, 3.8, "does-not-hold"),
        ("verification-ratio", "ieee verified in hardware", 16, 17.5, "does-not-hold"),
        ("revocation", "accepted from a co-driver", 100, 100, "holds"),
        ("revocation", "accepted from a revoked-driver", 0, 0, "holds"),
        ("forgery", "later keys found from one leaked key", 100, 100, "does-not-hold"),
        ("forgery", "2flip lies that the CA traces to the victim", 100, 100, "does-not-hold"),
        ("forgery", "hash-chain replays accepted once the timestamp wraps", 0, 0, "holds"),
        ("limits", "classes in the table", 192, 192, "does-not-hold"),
        ("limits", "200-byte BSMs that fit one channel, back to back", 2777, 2778, "does-not-hold"),
        ("silencing", "avod real threats missed", 100, 100, "does-not-hold"),
        ("silencing", "avod-hardened real threats missed", 0, 0, "holds"),
        ("masking", "the urgent car's messages that avod verified", 0, 0, "does-not-hold"),
        ("masking", "the urgent car's messages that avod-hardened verified", 1, 1, "holds"),
    ],
)
def test_a_figure_is_what_arithmetic_expects(rows, experiment, quantity, least, most, verdict):
    row = rows[experiment, quantity]
    assert least <= row["ours"] <= most and row["verdict"] == verdict


def test_timed_figures_count_their_successes_and_are_judged_only_as_ratios(rows):
    timed = [row for (name, _), row in rows.items() if name.startswith(("times", "test-sets"))]
    measured = [row for row in timed if row["basis"] == "measured"]
    assert len(measured) > 100 and all(row["successes"] == row["trials"] > 0 for row in measured)
    assert {row["verdict"] for row in timed if row["unit"] == "ms"} == {"not-comparable"}

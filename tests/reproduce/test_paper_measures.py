"""The ETSI benchmark, signature splitting and hyperelliptic curves, from their bundled files."""

import dataclasses

import pytest

from v2v.bench.split import Link
from v2v.reproduce.file import read_paper
from v2v.reproduce.running import COMPLETE, FAILED, Result, perform

PAPERS = {name: read_paper(name, True) for name in ("etsi-benchmark", "signature-split", "hecc")}
FEWEST = {"rounds": 2, "iterations": 1, "messages": 2, "seeds": 1}
TOWN = ["traffic.size_m=500", "traffic.density_per_km2=480", "traffic.observed=3"]
SMALL_FLEETS = {
    "city": [*TOWN, "duration_s=1.5", "warmup_s=1", "queries.share=1"],
    "plain-radio": [*TOWN, "duration_s=0.6", "warmup_s=0"],
    "protocol": ["traffic.vehicles=6"],
}


def performed(paper, name, **parameters):
    experiment = next(one for one in PAPERS[paper].experiments if one.terms.name == name)
    fewest = {key: n for key, n in FEWEST.items() if hasattr(experiment.parameters, key)}
    fleet = experiment.fleet and experiment.fleet.part()
    for setting in SMALL_FLEETS.get(name, ()):
        fleet.override(setting)
    chosen = experiment.parameters.model_copy(update=fewest | parameters)
    result = Result(PAPERS[paper], dataclasses.replace(experiment, parameters=chosen, fleet=fleet))
    perform(result)
    return result


def numbers(result):
    assert result.status == COMPLETE, result.traceback or result.error
    return {name: value and value.number for name, value in result.values.items()}


@pytest.mark.parametrize(
    ("paper", "name"),
    [(name, one.terms.name) for name, paper in PAPERS.items() for one in paper.experiments],
)
def test_every_claim_gets_a_value_and_every_erratum_is_confirmed(paper, name):
    result = performed(paper, name)
    assert result.status == COMPLETE, result.traceback or result.error
    assert [row.claim.quantity for row in result.rows if row.claim.ours and not row.ours] == []
    faults = [row for row in result.rows if row.claim.entry.topic in ("erratum", "weakness")]
    assert {row.verdict for row in faults} <= {"does-not-hold"}


def test_the_parts_of_a_signature_are_those_of_fips_204():
    found = numbers(performed("signature-split", "sizes"))
    parts = ("challenge", "polynomials", "polynomial", "hint")
    assert [found[f"ml-dsa-44.{part}"] for part in parts] == [32, 4, 576, 84]
    assert [found[f"ml-dsa-87.{part}"] for part in parts] == [64, 7, 640, 83]


@pytest.mark.parametrize(("loss", "expected"), [(0, 1), (0.5, 0.25), (1, 0)])
def test_a_split_message_needs_both_of_its_frames(loss, expected):
    result = performed("signature-split", "loss", loss=loss, messages=200)
    assert numbers(result)["dilithium2.wave"] == pytest.approx(expected, abs=0.06)


def test_times_of_messages_that_were_refused_are_not_judged(monkeypatch):
    monkeypatch.setattr(Link, "hear", lambda self, frame: False)
    result = performed("signature-split", "methods")
    assert result.status == FAILED
    assert {row.verdict for row in result.rows} == {"not-comparable"}


def test_more_guesses_find_more_of_the_cas_keys():
    few, many = (
        numbers(performed("hecc", "weaknesses", guesses=guesses))["g2-encoding.ca-key"]
        for guesses in (1, 16)
    )
    # A key and a hash of one size: the first guess is right if the key is the smaller.
    assert few == pytest.approx(0.5, abs=0.15)
    assert many > 0.9


def test_the_tiny_curve_is_counted():
    assert numbers(performed("hecc", "tiny-ecc"))["points"] == 997
    assert numbers(performed("hecc", "tiny-ecc", p=23, a=1, b=1))["points"] == 28

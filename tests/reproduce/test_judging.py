"""Formulas, intervals and rules."""

import pytest

from v2v.reproduce.formula import Formula
from v2v.reproduce.rules import DOES_NOT_HOLD, HOLDS, NOT_COMPARABLE, Rule
from v2v.reproduce.values import MEASURED, MODELLED, Value, mean, share


def verdict(published, number, interval=None, **rule):
    return Rule(**rule).judge(published, Value(number, MEASURED, interval))[0]


def worked(text, **values):
    return Formula(text).evaluate(lambda name: values[name.replace("-", "_")])


@pytest.mark.parametrize(
    ("rule", "inside", "outside"),
    [
        ({"within": "0"}, [40, 0.1 * 3 * 400 / 3], [39.999, 41]),
        ({"within": "2"}, [38, 42], [37.9, 42.1]),
        ({"within": "10%"}, [36, 44], [35.9, 44.1]),
        ({"factor": 2}, [20, 80], [19.9, 80.1, -40]),
        ({"above": 1}, [1.001], [1, 0]),
        ({"above": 0}, [1e-9], [0]),
        ({"below": 8}, [7.9], [8]),
        ({"at_least": 2, "at_most": 3}, [2, 3], [1.9, 3.1]),
        ({"at_most": 0}, [0], [1e-9]),
    ],
)
def test_each_rule_has_the_edges_that_it_states(rule, inside, outside):
    assert {verdict(40, number, **rule) for number in inside} == {HOLDS}
    assert {verdict(40, number, **rule) for number in outside} == {DOES_NOT_HOLD}


def test_an_ordering_is_judged_only_by_its_whole_interval():
    assert verdict(3, 1.5, (1.1, 2), above=1) == HOLDS
    assert verdict(3, 0.8, (0.7, 0.9), above=1) == DOES_NOT_HOLD
    assert verdict(3, 1.5, (0.9, 2), above=1) == NOT_COMPARABLE
    assert verdict(3, 0.95, (0.8, 1.1), above=1) == NOT_COMPARABLE
    for near_tie in ((1.1, 1.2), (0.85, 0.9)):
        assert verdict(3, near_tie[0], near_tie, above=1, noise="25%") == NOT_COMPARABLE


def test_failed_trials_and_absent_values_never_hold():
    rule = Rule(within="0")
    assert rule.judge(40, Value(40, MEASURED).counted(100, 100))[0] == HOLDS
    failed = rule.judge(40, Value(40, MEASURED).counted(99, 100))
    assert failed == (NOT_COMPARABLE, "Only 99 of 100 trials succeeded.")
    assert rule.judge(40, None)[0] == NOT_COMPARABLE
    assert verdict(40, 40, not_comparable="Circular.") == NOT_COMPARABLE


def test_a_formula_has_precedence_brackets_and_names_with_hyphens():
    values = {"hash_chain": Value(40, MEASURED), "2flip": Value(50, MEASURED)}
    assert worked("100 * (1 - Hash-Chain / 2flip)", **values) == Value(pytest.approx(20), MEASURED)
    assert worked("8 - 2 - 1 + -3e0") == Value(2, MODELLED)


@pytest.mark.parametrize(
    "text", ["", "a b", "a +", "(a", "- a", "f(a)", "a * * b", "()", "(" * 399]
)
def test_anything_else_is_no_formula(text):
    with pytest.raises(ValueError, match="arithmetic"):
        Formula(text)


def test_a_modelled_part_or_a_failed_trial_carries_through_a_formula():
    a, b = Value(6, MEASURED).counted(9, 10), Value(3, MODELLED)
    assert worked("a / b", a=a, b=b) == Value(2, MODELLED, None, 9, 10)


def test_rounds_that_took_turns_cancel_the_hosts_drift():
    slow, quick = mean([2.0, 4.1, 6.0, 7.9], MEASURED), mean([1, 2, 3, 4], MEASURED)
    low, high = worked("slow / quick", slow=slow, quick=quick).interval
    assert 1.9 < low < 2 < high < 2.1
    unpaired = worked("slow / quick", slow=slow, quick=mean([1, 2, 3, 4, 2.5], MEASURED))
    assert unpaired.interval[0] < 1


def test_a_divisor_that_may_be_zero_leaves_nothing_certain():
    ratio = worked("a / b", a=Value(1, MEASURED), b=Value(1, MEASURED, (-1, 3)))
    assert Rule(above=0).judge(1, ratio)[0] == NOT_COMPARABLE


def test_intervals_match_textbook_values():
    assert share(81, 263, MEASURED).interval == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert mean([0, 1, 2], MEASURED).interval == pytest.approx((-1.484, 3.484), abs=1e-3)

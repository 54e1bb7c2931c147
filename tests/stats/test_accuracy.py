from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from blindens import Result
from blindens.methods import Auto
from blindens.stats.accuracy import wilson
from tests import panels
from tests.results import as_votes, coins, crowd, fitted, flagged, result_of


def width(table):
    return table["accuracy_high"] - table["accuracy_low"]


def covered(table, accuracies):
    return (table["accuracy_low"] <= accuracies) & (accuracies <= table["accuracy_high"])


@pytest.mark.parametrize(("right", "count"), [(0, 5), (3, 10), (12, 12), (700, 1000)])
def test_wilson_agrees_with_scipy(right, count):
    expected = stats.binomtest(right, count).proportion_ci(method="wilson")
    np.testing.assert_allclose(
        wilson(np.array(right / count), np.array(count), 1.96), expected, atol=1e-4
    )


def test_recovers_known_accuracies():
    accuracies = [0.9, 0.8, 0.7, 0.6, 0.75]
    table = fitted(coins(accuracies, 5000, missing=0.2)[0]).annotators
    np.testing.assert_allclose(table["accuracy"], accuracies, atol=0.025)
    assert (table["flags"] == "").all() and (width(table) < 0.06).all()


def test_the_range_allows_for_errors_that_the_panel_shares():
    rng = np.random.default_rng(0)
    truth, right = rng.integers(2, size=(3000, 1)), rng.beta(3, 1, (3000, 1))
    votes = np.where(rng.random((3000, 9)) < right, truth, 1 - truth)
    table, real = fitted(votes).annotators, (votes == truth).mean(0)
    assert (table["accuracy"] > real + 0.03).all() and covered(table, real).all()


def test_copies_do_not_vouch_for_each_other_under_majority_vote():
    votes, _ = coins([0.85, 0.85, 0.85, 0.8, 0.55], 2000)
    table = fitted(np.c_[votes, np.tile(votes[:, [4]], 5)], steps=0).annotators
    np.testing.assert_allclose(table["accuracy"], [0.85, 0.85, 0.85, 0.8, *[0.55] * 6], atol=0.04)


def test_shares_of_votes_are_not_taken_for_probabilities():
    accuracies = np.linspace(0.6, 0.9, 15)
    table = fitted(coins(accuracies, 3000)[0], steps=0).annotators
    np.testing.assert_allclose(table["accuracy"], accuracies, atol=0.03)


@pytest.mark.parametrize("each", [3, 6])
def test_intervals_cover_the_truth_in_a_sparse_crowd(each):
    votes, accuracies, _ = crowd(400, 3000, each)
    table = fitted(votes).annotators
    few, many = table["votes"].between(1, 10), table["votes"] > 100
    assert covered(table, accuracies)[table["votes"] > 0].mean() > 0.9
    assert covered(table, accuracies)[few].mean() > 0.9
    assert width(table)[few].min() > width(table)[many].max()
    assert (table["flags"] == "").all()


def test_where_auto_holds_back_the_interval_widens_instead_of_sinking():
    accuracies = np.linspace(0.7, 0.95, 8)
    exact = fitted(coins(accuracies, 2000)[0])
    found = replace(exact._labelling, model=replace(exact.model._fitted, method=Auto(), params={}))
    sure = Result(found).annotators
    unsure = Result(replace(found, probabilities=0.8 * found.probabilities + 0.2 / 3))
    assert covered(unsure.annotators, sure["accuracy"]).all()
    assert (width(unsure.annotators) > 2 * width(sure)).all()
    np.testing.assert_allclose(sure["accuracy"], accuracies, atol=0.025)


def test_a_short_perfect_record_does_not_outrank_a_long_good_one():
    votes, truth = coins([0.95, 0.7, 0.7, 0.7, 0.8, 0.75], 1000)
    lucky = np.where(np.arange(1000) < 3, truth, -1)
    table = fitted(np.c_[votes, lucky]).annotators
    assert table["accuracy"].idxmax() == 0 and width(table)[6] > 0.5


def test_votes_that_nobody_checks_earn_no_trust():
    votes, _ = coins([0.85, 0.8, 0.8, 0.5], 3000)
    votes[300:, :3] = -1
    row = fitted(votes, steps=0).annotators.loc[3]
    assert row["votes"] == 3000 and row["accuracy"] < 0.65
    assert row["accuracy_high"] - row["accuracy_low"] > 0.1


def test_a_copy_is_no_check_but_gold_is():
    votes, truth = coins([0.7], 400)
    twins = as_votes(np.c_[votes, votes])
    assert (width(fitted(twins).annotators) > 0.99).all()
    table = result_of(twins, np.eye(3)[truth], gold=truth).annotators
    assert covered(table, 0.7).all() and (width(table) < 0.1).all()


def test_flags_a_constant_annotator_given_enough_votes():
    votes, _ = coins([0.85, 0.8, 0.75], 600)
    rows = np.arange(600)
    always, nearly, briefly = rows * 0, np.where(rows < 5, 0, 1), np.where(rows < 4, 2, -1)
    result = fitted(np.c_[votes, always, nearly, briefly, always])
    assert flagged(result, "constant") == [3, 4, 6]
    assert flagged(result, "duplicate") == []


def test_a_rare_class_makes_nobody_constant():
    votes, _ = coins([0.999, 0.995, 0.99, 0.99], 3000, 2, prior=[0.985, 0.015])
    assert flagged(fitted(votes), "constant") == []


def test_a_rule_with_one_class_is_not_constant():
    votes, truth = coins([0.85, 0.8, 0.75], 600)
    fires = np.random.default_rng(0).random(600) < np.where(truth == 1, 0.6, 0.1)
    assert flagged(fitted(np.c_[votes, np.where(fires, 1, -1)]), "constant") == []


def test_flags_worse_than_chance_but_not_chance_or_a_short_bad_run():
    votes, truth = coins([0.85, 0.8, 0.8, 0.75, 0.1, 1 / 3], 600)
    unlucky = np.where(np.arange(600) < 4, (truth + 1) % 3, -1)
    assert flagged(fitted(np.c_[votes, unlucky]), "worse than chance") == [4]


def test_chance_depends_on_the_class_balance():
    cautious = np.array([[0.4, 0.02], [0.6, 0.98]])  # under half right, yet informative
    confusions = [panels.one_coin(0.95, 2)] * 4 + [cautious]
    result = fitted(panels.independent(confusions, 4000, prior=[0.9, 0.1])[0])
    assert result.annotators.loc[4, "accuracy_high"] < 0.5
    assert flagged(result, "worse than chance") == []

from dataclasses import replace

import numpy as np
import pytest

import blindens
from blindens import InputError
from blindens.methods import DawidSkene, Majority, Tree
from tests.results import as_votes, fitted, result_of

MATRIX = np.array([[0, 0, 0, 1, 1], [0, 1, -1, 0, 0], [1, 1, 1, 1, 0], [-1] * 5])
CONFUSION = np.array([[[a, 1 - a], [1 - a, a]] for a in (0.9, 0.9, 0.9, 0.7, 0.6)], np.float32)
PRIOR = np.array([0.6, 0.4], np.float32)


def with_model(method, params, matrix=MATRIX, groups=None):
    """What a model with these parameters makes of the votes."""
    votes = as_votes(matrix, "xy", annotators=list("abcdefghijkl"[: matrix.shape[1]]))
    model = result_of(votes, np.ones((len(matrix), 2)) / 2, groups=groups)._labelling.model
    return blindens.Model(replace(model, method=method, params=params)).predict(votes)


def log_odds(result, item):
    first, second = np.sort(result.probabilities.loc[item])[::-1][:2]
    return np.log(first / second)


def test_independent_votes_weigh_their_likelihood_ratios():
    result = with_model(DawidSkene(), {"confusion": CONFUSION, "prior": PRIOR})
    table = result.explain(1)
    expected = {"a": 9, "d": 7 / 3, "e": 1.5, "b": 1 / 9, "(no votes)": 1.5}
    assert np.exp(table["weight"]).to_dict() == pytest.approx(expected, rel=1e-4)
    assert table["weight"].sum() == pytest.approx(log_odds(result, 1), abs=1e-4)
    assert table["vote"].tolist()[:4] == list("xxxy") and not table["echo"].any()
    assert (table.attrs["label"], table.attrs["against"]) == ("x", "y")
    for item, message in (3, "no vote"), ("nope", "no item 'nope'"):
        with pytest.raises(InputError, match=message):
            result.explain(item)


def test_weights_add_up_where_probabilities_have_underflowed():
    sharp = np.tile(np.float32([[1 - 1e-5, 1e-5], [1e-5, 1 - 1e-5]]), (12, 1, 1))
    result = with_model(DawidSkene(), {"confusion": sharp, "prior": PRIOR}, np.zeros((1, 12), int))
    assert result.explain(0).attrs["log_odds"] == pytest.approx(np.log(1e60 * 1.5), rel=1e-4)


def test_a_group_shares_its_weight_and_the_rest_is_echo():
    group = np.array([0, 0, 0, 1, 2])
    above = np.float32([[[0.8, 0.2], [0.2, 0.8]], np.eye(2), np.eye(2)])
    params = {"confusion": CONFUSION, "group_confusion": above, "prior": PRIOR, "group": group}
    result = with_model(Tree(), params, groups=group)
    table = result.explain(0)
    alone = np.log((0.8 * 0.9 + 0.2 * 0.1) / (0.2 * 0.9 + 0.8 * 0.1))
    together = np.log((0.8 * 0.9**3 + 0.2 * 0.1**3) / (0.2 * 0.9**3 + 0.8 * 0.1**3))
    np.testing.assert_allclose(table.loc[list("abc"), "weight"], together / 3, atol=1e-4)
    np.testing.assert_allclose(table.loc[list("abc"), "echo"], alone - together / 3, atol=1e-4)
    assert table["weight"].sum() == pytest.approx(log_odds(result, 0), abs=1e-4)
    assert result.explain(1)["weight"].sum() == pytest.approx(log_odds(result, 1), abs=1e-4)


def test_elsewhere_a_weight_is_the_effect_of_leaving_the_vote_out():
    table = with_model(Majority(), {}).explain(0)
    assert not table.attrs["additive"] and table.attrs["log_odds"] == pytest.approx(np.log(1.5))
    np.testing.assert_allclose(np.exp(table["weight"]), [1.5] * 3 + [0.5] * 2, rtol=1e-5)


def test_gold_has_nothing_to_explain():
    with pytest.raises(InputError, match="given as gold"):
        fitted(MATRIX, gold=np.array([1, -1, -1, -1])).explain(0)

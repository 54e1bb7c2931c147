import numpy as np
import pandas as pd
import pytest

from blindens.report import views
from blindens.stats import dependence, evidence
from tests import panels
from tests.results import as_long, as_votes, coins, crowd, fitted, flagged, result_of


def worth(result):
    return result.diagnostics["effective_votes"]


def families(items=4000):
    """Three groups of three, with the truth as the posterior."""
    votes, truth = panels.grouped(
        [panels.one_coin(0.75, 3)] * 3, [panels.one_coin(0.9, 3)] * 9, [0, 1, 2] * 3, items
    )
    return result_of(as_votes(votes), np.eye(3)[truth]), votes == truth[:, None]


@pytest.mark.parametrize("annotators", [3, 10, 40])
@pytest.mark.parametrize("steps", [0, 15])
def test_independent_annotators_are_worth_their_number(annotators, steps):
    result = fitted(coins(np.linspace(0.65, 0.85, annotators), 2000)[0], steps=steps)
    assert worth(result) == pytest.approx(annotators, rel=0.1)
    assert flagged(result, "duplicate") == []


def test_a_class_that_is_hard_for_everyone_is_not_dependence():
    confusion = np.array([[0.95, 0.4], [0.05, 0.6]])
    result = fitted(panels.independent([confusion] * 12, 3000)[0])
    assert worth(result) == pytest.approx(12, rel=0.1)


def test_a_sparse_crowd_is_worth_its_votes_per_item():
    result = fitted(crowd(300, 3000)[0])
    assert worth(result) == pytest.approx(result.diagnostics["votes_per_item"], rel=0.07)


def test_worth_and_correlations_agree_with_those_of_the_true_errors():
    result, right = families()
    expected = np.corrcoef(right.T)
    assert worth(result) == pytest.approx((1 / expected.sum(1)).sum(), rel=0.05)
    found = views.error_correlations(result._trust, 9)
    np.testing.assert_allclose(found.sort_index().sort_index(axis=1), expected, atol=0.05)
    assert np.count_nonzero(np.diff(found.index % 3)) == 2


@pytest.mark.parametrize("copied", [0, 4])
@pytest.mark.parametrize("copies", [1, 4])
@pytest.mark.parametrize("steps", [0, 15])
def test_copies_are_flagged_and_add_no_worth(copied, copies, steps):
    votes, _ = coins([0.9, 0.85, 0.8, 0.75, 0.6], 500, missing=0.1)
    result = fitted(np.c_[votes, np.tile(votes[:, [copied]], copies)], steps=steps)
    assert flagged(result, "duplicate") == [copied, *range(5, 5 + copies)]
    assert result.annotators.loc[[copied, 5], "duplicate_of"].tolist() == [5, copied]
    assert any(f"{copies + 1} annotators are copies" in notice for notice in result.notices)
    assert worth(result) <= worth(fitted(votes, steps=steps)) + 0.05


def test_under_one_posterior_copies_and_constants_change_nothing():
    result, _ = families(1000)
    votes = result.votes.to_matrix()
    padded = as_votes(np.c_[votes, votes[:, :2], np.zeros(1000, int)])
    assert worth(result_of(padded, result._labelling.probabilities)) == pytest.approx(
        worth(result), rel=0.01
    )


def test_a_panel_of_nothing_but_copies_is_worth_one_vote():
    assert worth(fitted(np.tile(coins([0.8], 300)[0], 6))) == 1


def test_agreeing_on_a_few_items_is_not_copying():
    votes, truth = coins([0.8, 0.75, 0.7, 0.7], 600)
    brief = np.where(np.arange(600) < 12, truth, -1)
    assert flagged(fitted(np.c_[votes, brief, brief]), "duplicate") == []


def test_excellent_annotators_are_not_copies():
    votes, _ = coins([0.99, 0.99, 0.99, 0.7, 0.7, 0.7], 3000)
    assert flagged(fitted(votes), "duplicate") == []


def test_finds_a_near_copy_and_a_partial_one():
    votes, _ = coins([0.85, 0.8, 0.8, 0.75, 0.7], 1000)
    rows = np.arange(1000)
    near, partial = (votes[:, 4] + (rows < 5)) % 3, np.where(rows < 300, votes[:, 3], -1)
    table = fitted(np.c_[votes, near, partial]).annotators
    assert table["duplicate_of"].dropna().to_dict() == {3: 6, 4: 5, 5: 4, 6: 3}


def test_good_workers_who_share_a_few_easy_items_and_slips_are_not_copies():
    votes, truth = coins([0.65] * 5, 600, 2)
    pair = np.where(np.arange(600) < 40, truth, -1)
    assert (np.sign(votes[:40].sum(1) - 2.5) == 1 - 2 * truth[:40]).sum() >= 3  # they are outvoted
    assert flagged(fitted(np.c_[votes, pair, pair]), "duplicate") == []


def test_rules_are_copies_only_if_they_pick_the_same_items():
    rng = np.random.default_rng(0)
    truth, classes = rng.integers(2, size=800), np.array([0, 0, 1, 1])
    fires = rng.random((800, 4)) < np.where(truth[:, None] == classes, 0.6, 0.05)
    votes = np.where(fires, classes, -1)
    result = fitted(np.c_[votes, votes[:, 2]], steps=0)
    assert flagged(result, "duplicate") == [2, 4] and flagged(result, "constant") == []


def test_samples_do_not_depend_on_order_or_storage(monkeypatch):
    result, _ = families(3000)
    whole, order = result.annotators, np.random.default_rng(0).permutation(3000)
    monkeypatch.setattr(evidence, "MOST_VOTES", 15_000)
    monkeypatch.setattr(dependence, "PAIR_BUDGET", 20_000)
    shuffled = as_long(as_votes(result.votes.to_matrix()[order], items=order))
    first = result_of(result.votes, result._labelling.probabilities)
    second = result_of(shuffled, result._labelling.probabilities[order])
    assert first._trust.sampled and (first.annotators["votes"] == 3000).all()
    pd.testing.assert_frame_equal(first.annotators, second.annotators)
    assert worth(first) == pytest.approx(worth(second))
    np.testing.assert_allclose(first.annotators["accuracy"], whole["accuracy"], atol=0.03)

"""Panels on which a model of errors easily does worse than counting the votes."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import blindens
from blindens.data.panels import on_host
from blindens.data.votes import Triples
from blindens.methods.rules import look_like_rules
from blindens.stats import metrics
from blindens.stats.copies import find_copies
from tests import panels
from tests.methods.fitting import tallies
from tests.results import crowd

ITEMS = 1000


def voters(rng, truth, accuracies):
    right = rng.random((len(truth), len(accuracies))) < accuracies
    return np.where(right, truth[:, None], 1 - truth[:, None])


def rules(rng, truth, hit=0.35, miss=0.05):
    emits = np.arange(8) % 2
    fires = rng.random((len(truth), 8)) < np.where(truth[:, None] == emits, hit, miss)
    return np.where(fires, emits, -1)


def stray_votes(rng, truth):
    votes = rules(rng, truth)
    votes[rng.integers(ITEMS, size=5), np.arange(5)] = 1 - np.arange(5) % 2
    return votes


def rules_beside_classifiers(rng, truth):
    return np.c_[stray_votes(rng, truth), voters(rng, truth, [0.75] * 2)]


def rules_that_emit_both_labels(rng, truth):
    votes = rules(rng, truth, 0.5, 0.03)
    return np.where((votes >= 0) & (rng.random(votes.shape) < 0.05), 1 - votes, votes)


def two_teams(rng, truth):
    team = np.where(rng.random(ITEMS) < 0.95, truth, 1 - truth)
    return np.where(team[:, None] == np.arange(10) // 5, voters(rng, truth, [0.75] * 10), -1)


def abstainers(rng, truth):
    silent = rng.random((ITEMS, 10)) < np.where(truth, 0.6, 0.1)[:, None]
    return np.where(silent, -1, voters(rng, truth, [0.7] * 10))


def draw(panel, seed, share=0.5):
    rng = np.random.default_rng(seed)
    truth = (rng.random(ITEMS) < share).astype(int)
    return panel(rng, truth), truth


def accuracy(scores, votes, truth, but=()):
    scored = np.where((votes >= 0).any(1), truth, -1)
    scored[list(but)] = -1
    return metrics.scores(np.asarray(scores), scored)["accuracy"]


def by_vote(votes, truth, but=()):
    return accuracy(tallies(votes, 2), votes, truth, but)


def by_method(votes, truth, but=(), **options):
    return accuracy(blindens.aggregate(votes, **options).probabilities, votes, truth, but)


@pytest.mark.parametrize("seed", range(5))
def test_equal_rules_with_stray_votes_get_the_majoritys_labels(seed):
    """Their ties can only be settled by luck."""
    votes, _ = draw(stray_votes, seed)
    against, towards = tallies(votes, 2).T
    agreed = blindens.aggregate(votes).labels == (towards > against)
    assert agreed[towards != against].all()


@pytest.mark.parametrize(
    "panel", [rules_beside_classifiers, rules_that_emit_both_labels, two_teams, abstainers]
)
@pytest.mark.parametrize("seed", range(5))
def test_who_votes_on_an_item_is_evidence(panel, seed):
    votes, truth = draw(panel, seed)
    assert by_method(votes, truth) > by_vote(votes, truth) - 0.01


@pytest.mark.parametrize("share", [0.2, 0.5])
@pytest.mark.slow
def test_who_votes_does_not_drift_where_the_votes_agree_only_by_chance(share):
    def panel(rng, truth):
        votes = rules(rng, truth, 0.5, 0.03)
        return np.where((votes >= 0) & (rng.random(votes.shape) < 0.3), 1 - votes, votes)

    for seed in range(5):
        votes, truth = draw(panel, seed, share)
        assert by_method(votes, truth) > by_vote(votes, truth)


@pytest.mark.parametrize(("items", "classes"), [(120, 2), (500, 5)])
@pytest.mark.slow
def test_a_weak_sparse_crowd_is_not_overfitted(items, classes):
    """Its voters are alike, so no method can be expected to beat majority vote."""
    gains, gaps = [], []
    for seed in range(10):
        confusions = [panels.one_coin(0.3 + 0.7 / classes, classes)] * 30
        votes, truth = panels.independent(confusions, items, missing=0.85, seed=seed)
        voted = (votes >= 0).any(1)
        votes, truth = votes[voted], truth[voted]
        found = blindens.aggregate(votes).probabilities.to_numpy()
        right = accuracy(found, votes, truth)
        gains.append(right - accuracy(tallies(votes, classes), votes, truth))
        gaps.append(found.max(1).mean() - right)
    assert min(gains) > -0.09 and np.mean(gains) > -0.05
    assert abs(np.mean(gaps)) < 0.1


@pytest.mark.slow
def test_the_seed_hardly_sways_the_labels_of_a_small_panel():
    for seed in range(8):
        rng = np.random.default_rng(seed)
        votes = voters(rng, rng.integers(2, size=500), rng.uniform(0.55, 0.9, 5))
        first, *others = (blindens.aggregate(votes, seed=k).labels for k in range(3))
        assert max((first != other).mean() for other in others) < 0.01


def test_teams_with_the_same_balance_are_not_taken_for_the_classes():
    rng = np.random.default_rng(1)
    truth, team = rng.integers(2, size=ITEMS), rng.integers(2, size=(ITEMS, 1))
    votes = np.where(team == np.arange(10) // 5, voters(rng, truth, [0.75] * 10), -1)
    result = blindens.aggregate(votes)
    assert "Who votes" not in result.diagnostics["summary"]
    assert accuracy(result.probabilities, votes, truth) > by_vote(votes, truth) - 0.01


@pytest.mark.parametrize("method", ["auto", "dawid_skene", "one_coin", "ibcc"])
def test_corrections_passed_as_gold_do_not_invert_the_other_labels(method):
    votes, truth = draw(lambda rng, truth: voters(rng, truth, [0.7] * 10), 0)
    blind = blindens.aggregate(votes, method=method)
    wrong = np.flatnonzero(blind.labels != truth)[:10]
    gold = dict(zip(wrong, truth[wrong], strict=True))
    before = accuracy(blind.probabilities, votes, truth, wrong)
    assert by_method(votes, truth, wrong, method=method, gold=gold) > before - 0.01


@pytest.mark.parametrize("method", ["auto", "dawid_skene"])
def test_gold_of_one_class_does_not_set_the_balance(method):
    votes, truth = draw(lambda rng, truth: voters(rng, truth, [0.7] * 5), 0)
    ones = np.flatnonzero(truth)[:200]
    result = blindens.aggregate(votes, method=method, gold=dict.fromkeys(ones, 1))
    assert accuracy(result.probabilities, votes, truth, ones) > by_vote(votes, truth, ones) - 0.03
    unvoted = result.model.predict(np.full((1, 5), -1)).probabilities
    rest = truth if method == "auto" else np.delete(truth, ones)  # auto's fit stays blind
    assert unvoted.loc[0, 1] == pytest.approx(rest.mean(), abs=0.06)


@pytest.mark.parametrize("alike", [0.9, 0.97, 0.99, 0.999, np.linspace(0.9, 0.999, 7)], ids=str)
@pytest.mark.parametrize("seed", range(2))
def test_near_copies_of_a_weak_voter_do_not_outvote_three_good_ones(alike, seed):
    def panel(rng, truth):
        weak = voters(rng, truth, [0.6])[:, 0]
        return np.c_[voters(rng, weak, np.broadcast_to(alike, 7)), voters(rng, truth, [0.8] * 3)]

    assert by_method(*draw(panel, seed)) >= 0.85


@pytest.mark.slow
def test_thirty_items_are_too_few_to_leave_majority_vote():
    gains = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        votes = voters(rng, truth := rng.integers(2, size=30), [0.8] * 3)
        gains.append(by_method(votes, truth) - by_vote(votes, truth))
    assert np.mean(gains) > -0.005


def test_one_vote_an_item_gives_no_certainty():
    votes, _ = draw(lambda rng, truth: voters(rng, truth, [0.8] * 5), 0, share=0.1)
    votes[np.arange(ITEMS)[:, None] % 5 != np.arange(5)] = -1
    result = blindens.aggregate(votes)
    assert result.labels.tolist() == votes.max(1).tolist()
    assert result.probabilities.max(axis=None) < 0.85
    assert any("more than one vote" in notice for notice in result.notices)


@pytest.mark.parametrize("share", [0.1, 0.3])
def test_the_true_balance_does_not_make_rules_worse(share):
    votes, truth = draw(rules, 0, share)
    assert by_method(votes, truth, class_prior=[1 - share, share]) >= by_method(votes, truth)


def test_good_voters_who_are_identical_are_not_merged_beside_voters_who_know_nothing():
    votes, truth = draw(lambda rng, truth: voters(rng, truth, [1, 1, 1, 0.5, 0.5]), 0)
    assert by_method(votes, truth) == 1


def test_an_update_keeps_the_camp_that_gold_chose():
    votes, truth = draw(lambda rng, truth: voters(rng, truth, [0.85] * 3 + [0.15] * 5), 0)
    first = blindens.aggregate(votes[:100], gold=truth[:20].tolist() + [None] * 80)
    assert (first.model.update(votes).predict(votes).labels == truth).mean() > 0.95


def test_one_busy_annotator_beside_a_crowd_is_not_a_panel_of_two():
    votes, truth = draw(lambda rng, truth: voters(rng, truth, [0.9] + [0.7] * 9), 0)
    votes[:, 1:][np.random.default_rng(0).random((ITEMS, 9)) < 0.94] = -1
    assert by_method(votes, truth) > by_vote(votes, truth) + 0.025


def test_a_constant_voter_does_not_make_a_panel_one_of_rules():
    votes, _ = draw(lambda rng, truth: voters(rng, truth, [0.9] * 5), 0, share=0.1)
    votes = np.c_[votes, np.where(np.arange(ITEMS) > 0, 1, -1)]
    assert not look_like_rules(*on_host(panels.dense(votes, 2)))


def test_repeated_votes_make_no_copies():
    (item, annotator, label), shape = (votes := crowd(300, 2000)[0]).to_triples(), votes.shape
    repeated = Triples(*(column.repeat(5) for column in (item, annotator, label)))
    assert len(np.unique(find_copies(repeated, shape).voter)) == 300


def test_a_small_family_is_found_beside_a_large_one():
    examples = Path(__file__).parents[3] / "examples"
    result = blindens.aggregate(examples / "judges_votes.csv")
    truth = pd.read_csv(examples / "judges_truth.csv", index_col="item")["label"]
    family = result.annotators.index.str.split("/").str[0]
    assert result.annotators["group"].groupby(family).nunique().max() == 1
    assert "2 groups (7 annotators)" in result.diagnostics["summary"]
    assert (result.labels == truth).mean() > 0.87

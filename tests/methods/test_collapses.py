"""Votes that mislead a model of the voters. The default must match plain pooling, or beat it."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import blindens
from blindens.kinds import kind_named
from tests import panels

RNG = np.random.default_rng


def coins(rng, truth, accuracies, classes=2):
    return np.stack([panels.draw(rng, panels.one_coin(a, classes), truth) for a in accuracies], 1)


def sparse(rng, votes, each):
    kept = rng.permuted(np.tile(np.arange(votes.shape[1]) < each, (len(votes), 1)), axis=1)
    return np.where(kept, votes, -1)


def labelled(votes, kind="labels", **options):
    """The default's labels, and those of plain pooling."""
    return [
        blindens.aggregate(votes, kind=kind, method=method, **options).labels.to_numpy()
        for method in ("auto", kind_named(kind).baseline)
    ]


def r_squared(labels, truth):
    return 1 - np.mean((labels - truth) ** 2) / truth.var()


def ratings(seed, items=800, raters=4):
    truth = (rng := RNG(seed)).normal(50, 12, items)
    return rng, truth, truth[:, None] + rng.normal(0, 8, (items, raters))


def test_raters_who_take_turns_down_a_sorted_list_keep_its_levels():
    rng, truth, _ = ratings(0)
    truth, turn = np.sort(truth), np.arange(800)[:, None] // 25 - np.arange(-2, 32)
    votes = np.where(
        (turn >= 0) & (turn < 3), truth[:, None] + rng.normal(0, 6, turn.shape), np.nan
    )
    ours, plain = (r_squared(x, truth) for x in labelled(votes, "ratings"))
    assert ours > plain - 0.01


@pytest.mark.parametrize("kind", ["labels", "questions", "probabilities"])
def test_teams_with_different_items_keep_their_balances(kind):
    rng, first = RNG(1), np.arange(1000) < 500
    truth = 1 * (rng.random(1000) < np.where(first, 0.12, 0.88))
    votes, own = coins(rng, truth, [0.8] * 6), first[:, None] == (np.arange(6) < 3)
    if kind == "probabilities":
        votes = np.where(own, 0.2 + 0.6 * votes + rng.uniform(-0.1, 0.1, own.shape), np.nan)
    else:
        votes = np.where(own, votes, -1)
        votes = votes[..., None] if kind == "questions" else votes
    ours, plain = (np.mean(x == truth) for x in labelled(votes, kind))
    assert ours > plain - 0.01


def test_workers_who_always_say_yes_tell_nothing_by_having_voted():
    truth = (rng := RNG(2)).integers(2, size=2000)
    votes = sparse(rng, np.c_[np.ones((2000, 15), int), coins(rng, truth, [0.82] * 25)], 5)
    result, peer = (blindens.aggregate(votes, method=m) for m in ("auto", "dawid_skene"))
    assert "Who votes" not in result.diagnostics["summary"]
    assert (result.labels == truth).mean() > (peer.labels == truth).mean() - 0.02


@pytest.mark.parametrize("habit", [False, True])
def test_the_commoner_class_wins_a_tie_unless_a_habit_made_it_so(habit):
    truth = 1 * ((rng := RNG(12)).random(300) < (0.5 if habit else 0.85))
    votes = coins(rng, truth, [0.85] * 2)
    votes[:, 1] |= habit
    odds = blindens.aggregate(votes).probabilities[1][votes[:, 0] != votes[:, 1]]
    assert ((odds == 0.5) if habit else (odds > 0.5)).all()


def test_two_annotators_on_a_scale_give_a_split_item_the_commoner_of_their_classes():
    truth = (rng := RNG(13)).choice(5, 2000, p=[0.1, 0.1, 0.1, 0.2, 0.5])
    votes = coins(rng, truth, [0.85] * 2, 5)
    assert (labelled(votes, "ordered")[0][(votes == 4).any(1)] == 4).all()


@pytest.mark.parametrize("each", [2, 3])
def test_a_rater_on_a_scale_of_its_own_costs_nothing_among_few_votes(each):
    rng, truth, votes = ratings(14, raters=6)
    votes[sparse(rng, np.ones(votes.shape), each) < 0] = np.nan
    clean, ours = (labelled(votes * [1, 1, 1, 1, 1, x], "ratings")[0] for x in (1, 10))
    assert r_squared(ours, truth) > r_squared(clean, truth) - 0.01


def test_a_lone_rating_stands():
    rng, _, votes = ratings(15)
    votes[sparse(rng, np.ones(votes.shape), 1) < 0] = np.nan
    assert r_squared(*labelled(votes, "ratings")) > 0.99


def test_honest_raters_among_random_clickers_are_no_group():
    rng, truth, votes = ratings(16, raters=3)
    votes = (votes + truth[:, None]) / 2
    alone, among = (
        r_squared(labelled(x, "ratings")[0], truth)
        for x in (votes, np.c_[votes, rng.uniform(18, 82, (800, 4))])
    )
    assert among > alone - 0.03


def test_random_probabilities_count_for_little():
    truth = (rng := RNG(17)).integers(2, size=800)
    signal = np.eye(2)[truth, None] * np.array([[1.5], [1.5], [0], [0]])
    votes = softmax(1.5 * (signal + rng.normal(size=signal.shape)), 2)
    said = blindens.aggregate(votes, kind="probabilities").probabilities.to_numpy()
    ours, plain = (-np.log(x[np.arange(800), truth]).mean() for x in (said, votes.mean(1)))
    assert ours < plain - 0.1


@pytest.mark.parametrize("shift", [0, 8, 20])
def test_random_gold_corrects_raters_who_share_an_error(shift):
    rng, truth, votes = ratings(18, raters=8)
    votes += rng.normal(shift, 10, (800, 1))
    told = blindens.aggregate(votes, kind="ratings", gold=pd.Series(truth)[:80]).labels
    best = np.corrcoef(votes.mean(1), truth)[0, 1] ** 2
    assert r_squared(told[80:], truth[80:]) > best - 0.06


def test_corrected_ratings_change_no_other():
    _, truth, votes = ratings(3)
    blind = labelled(votes, "ratings")[0]
    worst = np.argsort(truth - blind)[:12]
    told = blindens.aggregate(votes, kind="ratings", gold=pd.Series(truth)[worst])
    assert r_squared(np.delete(told.labels, worst), np.delete(blind, worst)) > 0.995
    assert "change no other label" in told.notices[0]


@pytest.mark.parametrize("count", [5, 80])
def test_gold_of_one_class_changes_no_other_probability(count):
    truth = (rng := RNG(4)).integers(3, size=600)
    votes = softmax(np.eye(3)[truth, None] + rng.normal(size=(600, 4, 3)), 2)
    gold = pd.Series(truth)[truth == 2][:count]
    blind, told = (
        blindens.aggregate(votes, kind="probabilities", gold=g).probabilities.drop(gold.index)
        for g in (None, gold)
    )
    np.testing.assert_allclose(told, blind, atol=0.02)


def test_a_weak_crowd_with_three_votes_an_item_does_not_drift():
    truth = (rng := RNG(5)).integers(2, size=2000)
    votes = sparse(rng, coins(rng, truth, rng.uniform(0.5, 0.72, 200)), 3)
    ours, plain = (np.mean(x == truth) for x in labelled(votes))
    assert ours > plain - 0.01


def test_hard_items_do_not_pass_for_a_rare_class_and_clear_ones_stay_clear():
    truth = 1 * ((rng := RNG(6)).random(6000) < 0.015)
    hard, easy = (coins(rng, truth, [accuracy] * 5) for accuracy in (0.75, 0.99))
    votes = np.where(rng.random((6000, 1)) < 0.12, hard, easy)
    result = blindens.aggregate(votes)
    assert result.labels.mean() < 1.3 * (votes.sum(1) > 2).mean()
    assert result.probabilities[0][~votes.any(1)].min() > 0.99


def test_workers_who_paste_one_model_count_once_in_a_sparse_crowd():
    truth = (rng := RNG(7)).integers(2, size=2500)
    pasted = coins(rng, truth, [0.62]).repeat(16, 1)
    votes = sparse(rng, np.c_[pasted, coins(rng, truth, [0.84] * 34)], 5)
    result = blindens.aggregate(votes)
    assert (result.labels == truth).mean() > np.mean(labelled(votes)[1] == truth) + 0.02
    accuracy = result.annotators["accuracy"]
    assert accuracy[:16].max() < accuracy[16:].min()


def test_a_copy_of_a_rater_adds_no_precision():
    votes = ratings(8, raters=2)[2]
    once, twice = (
        blindens.aggregate(votes[:, columns], kind="ratings").to_frame()["standard_error"].mean()
        for columns in ([0, 1], [0, 1, 1])
    )
    assert twice > 0.85 * once


def test_two_raters_who_mostly_paste_one_model_do_not_outweigh_a_third():
    rng, truth, votes = ratings(19, raters=3)
    pasted = truth[:, None] + rng.normal(0, 16, (800, 1))
    votes[:, :2] = np.where(rng.random((800, 2)) < 0.85, pasted, votes[:, :2])
    ours, plain = (r_squared(x, truth) for x in labelled(votes, "ratings"))
    assert ours > plain + 0.1


def test_raters_who_match_because_they_round_are_no_copies():
    votes = ratings(20, raters=5)[2]
    votes[:, :2] = (votes[:, :2] / 25).round() * 25
    voter = blindens.aggregate(votes, kind="ratings").model._fitted.params["voter"]
    assert len(set(voter)) == len(voter)


def test_those_who_decline_alike_are_not_the_ablest():
    truth = (rng := RNG(9)).integers(10**3, 10**5, (600, 1))
    votes = (truth + (rng.random((600, 5)) < 0.2) * rng.integers(1, 30, (600, 5))).astype(str)
    votes[:, 3:][rng.random((600, 2)) < 0.55] = "no idea"
    ours, plain = (np.mean(x == truth[:, 0].astype(str)) for x in labelled(votes, "answers"))
    assert ours > plain - 0.01


def test_slipped_decimal_points_hardly_count():
    rng, truth, votes = ratings(10)
    slipped = np.where(rng.random(votes.shape) < 0.01, 10 * votes, votes)
    clean, ours = (r_squared(labelled(x, "ratings")[0], truth) for x in (votes, slipped))
    assert ours > clean - 0.02


def test_confidence_among_many_classes_is_near_the_accuracy():
    truth = (rng := RNG(11)).integers(600, size=1500)
    result = blindens.aggregate(coins(rng, truth, [0.9, 0.6, 0.55], 600))
    confidence = result.probabilities.max(axis=1).mean()
    assert confidence == pytest.approx((result.labels == truth).mean(), abs=0.06)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the peak is read from /proc")
@pytest.mark.parametrize("method", ["auto", "majority"])
def test_memory_does_not_grow_as_annotators_times_classes_squared(method):
    """A matrix for each annotator would take 8 GB."""
    code = f"""
import blindens, numpy as np, pandas as pd
rng, item = np.random.default_rng(0), np.arange(5000).repeat(4)
label = np.where(rng.random(20000) < 0.7, item % 1000, rng.integers(1000, size=20000))
votes = pd.DataFrame(dict(item=item, annotator=rng.integers(2000, size=20000), label=label))
blindens.aggregate(votes, method={method!r}).summary()
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])"""
    assert int(subprocess.check_output([sys.executable, "-c", code])) < 1.5 * 2**20

"""Voters who repeat one weak source must not pass for experts, whatever the kind of vote."""

import numpy as np
import pytest

import blindens
from experiments.collapses import record
from experiments.panels import draw
from tests.methods.test_collapses import RNG, coins, labelled


@pytest.mark.parametrize("seed", [145, 4055])
def test_near_copies_among_weak_answers_do_not_confirm_each_other(seed):
    dataset = draw(seed, kind="answers", shared="near copies", skill="weak")
    assert record(blindens.aggregate(dataset.votes), dataset)["gain"] > 0


def test_a_copy_is_found_though_it_has_a_habit_of_its_own():
    truth = (rng := RNG(1)).integers(12, size=1000)
    votes = coins(rng, truth, [0.8, 0.5], 12)
    answers = (np.arange(1000)[:, None] * 100 + votes[:, [0, 1, 1]]).astype(str).astype(object)
    answers[(votes[:, 1] != truth) & (rng.random(1000) < 0.6), 2] = "no idea"
    group = blindens.aggregate(answers, kind="answers").model.params["group"]
    assert group[1] == group[2] != group[0]


def test_copies_do_not_set_the_balance_of_a_question():
    truth = 1 * ((rng := RNG(2)).random((1000, 3)) < 0.05)
    votes = np.stack([coins(rng, x, [0.9] * 4) for x in truth.T], 2)
    votes[:, 3] |= rng.random((1000, 3)) < 0.4
    ours, plain = (
        np.mean(x == truth.ravel()) for x in labelled(votes[:, [0, 1, 2, 3, 3]], "questions")
    )
    assert ours > plain


@pytest.mark.parametrize("way", ["random", "one class", "corrections"])
def test_gold_does_not_make_experts_of_copies_that_it_fails_to_bear_out(way):
    truth = (rng := RNG(3)).integers(10, size=300)
    votes = coins(rng, truth, [0.2] * 8, 10)[:, [*range(8), 7, 7]]
    plain = labelled(votes)[1]
    eligible = {"random": truth >= 0, "one class": truth == 0, "corrections": plain != truth}[way]
    checked = np.flatnonzero(eligible)[:15]
    result = blindens.aggregate(votes, gold=dict(zip(checked, truth[checked], strict=True)))
    assert np.mean(result.labels.to_numpy() == votes[:, 7]) < np.mean(plain == votes[:, 7]) + 0.02


def test_gold_that_bears_out_those_who_agree_makes_them_experts():
    truth = (rng := RNG(4)).integers(10, size=300)
    votes = np.c_[coins(rng, truth, [0.1] * 8, 10), truth, truth]
    assert np.mean(blindens.aggregate(votes, gold=dict(enumerate(truth[:15]))).labels == truth) == 1


def test_near_misses_that_chance_explains_give_the_scores_no_share():
    def share(seed):
        truth = (rng := RNG(seed)).integers(7, size=60)
        votes = coins(rng, truth, [0.35] * 3, 7)
        return blindens.aggregate(votes, kind="ordered").model.params["share"]

    assert np.count_nonzero([share(seed) for seed in range(12)]) <= 1

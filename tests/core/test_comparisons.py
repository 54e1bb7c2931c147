"""The equations of paired comparisons, against their literal form and a general optimiser."""

import jax
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

from blindens.core import comparisons as core

TYPICAL = np.array([1, 0, -1], np.float32)


def log_chances(score, lean, habits, votes):
    slope, bias, tie = habits[votes.judge].T
    z = slope * (score[votes.left] - score[votes.right]) + bias + lean
    return log_softmax(np.c_[z / 2, -z / 2, tie], 1)


def drawn(score, habits, count, seed=0):
    rng = np.random.default_rng(seed)
    left, judge = rng.integers(len(score), size=count), rng.integers(len(habits), size=count)
    right = (left + rng.integers(1, len(score), count)) % len(score)
    votes = core.Matches(left, right, judge, None, np.ones(count, np.float32))
    outcome = (log_chances(score, 0, habits, votes) + rng.gumbel(size=(count, 3))).argmax(1)
    return votes._replace(outcome=outcome)


def fit(votes, systems, judges, past=None):
    start = {"score": np.zeros(systems), "lean": 0.0, "habits": np.tile(TYPICAL, (judges, 1))}
    options = {"spread": 1.0, "max_iter": 500, "tol": 1e-5}
    return jax.device_get(core.fit_strengths(start, votes, TYPICAL, past, **options))


def test_the_chances_and_their_moments_are_davidsons():
    rng = np.random.default_rng(0)
    params = {"score": rng.normal(size=4), "lean": 0.3, "habits": rng.normal(size=(3, 3))}
    votes = drawn(params["score"], params["habits"], 50)
    found, exact = core.chances(params, votes), np.exp(log_chances(*params.values(), votes))
    np.testing.assert_allclose(np.transpose(found), exact, atol=1e-6)
    points = np.array(core.points(np.arange(3)))
    np.testing.assert_allclose(found.variance, exact @ points**2 - (exact @ points) ** 2, atol=1e-6)


def test_one_judges_fit_is_the_mode_of_the_posterior():
    votes = drawn(np.linspace(-1, 1, 5), np.array([[1, 0.7, -0.5]]), 300)

    def loss(x):
        chance = log_chances(x[:5], x[5], np.array([[1, *x[6:]]]), votes)
        spreads = [core.SCORE_SPREAD] * 5 + [core.LEAN_SPREAD, *core.HABIT_SPREADS[1:]]
        prior = ((x - np.r_[np.zeros(6), TYPICAL[1:]]) / spreads) ** 2
        return prior.sum() / 2 - chance[np.arange(300), votes.outcome].sum()

    best, (found, _, ending) = minimize(loss, np.zeros(8)).x, fit(votes, 5, 1)
    np.testing.assert_allclose(found["score"], best[:5], atol=0.02)
    assert found["lean"] + found["habits"][0, 1] == pytest.approx(best[5] + best[6], abs=0.02)
    assert ending.converged


def test_known_scores_and_habits_are_recovered():
    score = np.linspace(-1.5, 1.5, 12)
    habits = np.array([[1, 0, -1], [1, 1.2, 0], [0, -0.5, -2], [-1, 0, -1], [1, 0.3, -3]])
    found = fit(drawn(score, habits, 60_000), 12, 5)[0]
    np.testing.assert_allclose(found["score"], score, atol=0.08)
    np.testing.assert_allclose(found["habits"] + [0, found["lean"], 0], habits, atol=0.12)


def test_past_sums_stand_for_their_votes():
    votes = drawn(np.linspace(-1, 1, 30), np.array([[1.2, 0.5, -1], [0.6, -0.5, 0]]), 8000)
    first, second = (core.Matches(*(x[k::2] for x in votes)) for k in range(2))
    whole, (half, sums, _) = fit(votes, 30, 2)[0], fit(first, 30, 2)
    apart = [
        abs(own["score"] - whole["score"]).mean() for own in (half, fit(second, 30, 2, sums)[0])
    ]
    assert apart[1] < apart[0] / 4

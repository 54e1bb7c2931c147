import numpy as np
import pytest
from scipy import sparse, stats
from scipy.special import log_softmax, logsumexp
from sklearn.linear_model import LogisticRegression

from blindens.stats import regressions
from blindens.stats.regressions import linear_regressions, ridge, softmax_regressions

RNG = np.random.default_rng


def test_two_choices_are_logistic_regression():
    rng = RNG(0)
    x = rng.normal(size=(200, 3))
    y = (x @ [2, -1, 0] + rng.logistic(size=200) > 0).astype(int)
    prior = np.zeros((1, 3)), np.full((1, 3), 2.0)
    weights, _ = softmax_regressions(np.stack([0 * x, x]), np.zeros((2, 200)), y, *prior)
    peer = LogisticRegression(C=4, fit_intercept=False, tol=1e-8).fit(x, y).coef_
    np.testing.assert_allclose(weights, peer, atol=0.03)


def test_the_evidence_is_the_integral_over_the_prior_even_from_a_poor_start():
    rng = RNG(1)
    terms, offset = rng.normal(size=(4, 80, 2)), np.zeros((4, 80))
    offset[3, :40] = -np.inf
    truth = (terms @ [1.5, 0.5] + offset + rng.gumbel(size=(4, 80))).argmax(0)
    mean, spread = np.array([[1, 0.5], [-6, 0.5]]), np.array([[0.5, 0], [3, 0]])
    weights, evidence = softmax_regressions(terms, offset, truth, mean, spread)
    grid = np.linspace(-2, 5, 701)
    fits = [log_softmax(terms @ [w, 0.5] + offset, 0)[truth, np.arange(80)].sum() for w in grid]
    priors = stats.norm.logpdf(grid, mean[:, :1], spread[:, :1])
    np.testing.assert_allclose(evidence, logsumexp(fits + priors, 1, 0.01), atol=0.05)
    assert (weights[:, 1] == 0.5).all()


def test_the_linear_evidence_is_students_t_and_the_misses_are_those_of_leaving_a_row_out():
    rng = RNG(2)
    terms, spread = rng.normal(size=(20, 3)), np.array([[0, 0, 0], [1, 1, 0], [3, 0.3, 1]])
    target = terms[:, 0] + rng.normal(size=20)
    found = linear_regressions(terms, target, spread, 0.7)
    shapes = (0.7 * (np.eye(20) + terms * own**2 @ terms.T) for own in spread)
    exact = [
        stats.multivariate_t(shape=s, df=regressions.NOISE_FROM).logpdf(target) for s in shapes
    ]
    np.testing.assert_allclose(np.diff(found.log_evidence), np.diff(exact))
    others = linear_regressions(terms[1:], target[1:], spread, 0.7).weights
    np.testing.assert_allclose(found.misses[:, 0], target[0] - others @ terms[0])


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_the_ridge_is_the_primal_one(store):
    rng = RNG(3)
    inputs, targets = 1.0 * (rng.random((15, 40)) < 0.3), rng.normal(size=(15, 2))
    scaled = (inputs - inputs.mean(0)) / np.sqrt(inputs.var(0).sum())
    design = np.c_[scaled, np.full(15, regressions.INTERCEPT**0.5)]

    def primal(rows):
        gram = design[rows].T @ design[rows] + regressions.PENALTY * np.eye(41)
        return design @ np.linalg.solve(gram, design[rows].T @ targets[rows])

    found = ridge(store(inputs), targets)
    np.testing.assert_allclose(inputs @ found.weights + found.intercept, primal(np.s_[:]))
    np.testing.assert_allclose(found.left_out[0], primal(np.s_[1:])[0])

from itertools import product

import jax
import numpy as np
import pytest

from blindens.data.problem import Size
from blindens.methods.dawid_skene import DawidSkene
from blindens.methods.spectral_em import SpectralEM, _power_method
from tests import panels
from tests.methods.fitting import accuracy, fit_on, problem_of

PRIOR = np.array([0.5, 0.3, 0.2])
CONFUSIONS = np.array([panels.skewed(np.random.default_rng(j), 3, 0.5) for j in range(7)])


@pytest.fixture(scope="module")
def drawn():
    return panels.independent(CONFUSIONS, 40_000, prior=PRIOR, missing=0.2)


def test_population_moments_give_the_true_parameters():
    view = np.arange(7) % 3
    means = [CONFUSIONS[view == g].mean(0) for g in range(3)]
    cross = np.zeros((7, 3, 3, 3))
    for j, g in product(range(7), range(3)):
        cross[j, :, g] = CONFUSIONS[j] @ np.diag(PRIOR) @ means[g].T
    triple = np.einsum("c,ic,jc,kc->ijk", PRIOR, *means)
    params, found = jax.jit(SpectralEM()._estimate)(cross, triple, view, jax.random.key(0))
    assert found
    np.testing.assert_allclose(params["confusion"], CONFUSIONS, atol=0.01)
    np.testing.assert_allclose(params["prior"], PRIOR, atol=0.01)


def test_the_power_method_takes_an_orthogonal_tensor_apart():
    rng = np.random.default_rng(0)
    scales, vectors = np.arange(6.0, 0, -1), np.linalg.qr(rng.normal(size=(6, 6)))[0]
    tensor = np.einsum("c,ci,cj,ck->ijk", scales, vectors, vectors, vectors)
    found = jax.jit(_power_method, static_argnums=2)(tensor, rng.normal(size=(6, 100, 6)), 15)
    np.testing.assert_allclose(found[0], scales, atol=1e-4)
    np.testing.assert_allclose(found[1], vectors, atol=1e-4)


def test_the_start_alone_is_close(drawn):
    start, _ = jax.jit(SpectralEM().spectral_start)(problem_of(drawn[0], 3), jax.random.key(0))
    np.testing.assert_allclose(start["confusion"], CONFUSIONS, atol=0.05)
    np.testing.assert_allclose(start["prior"], PRIOR, atol=0.03)


def test_the_start_depends_on_the_key_alone(drawn):
    """It is traced twice, so that randomness on the host cannot hide in one compiled program."""
    problem, before = problem_of(drawn[0], 3), np.random.get_state()
    first, second = (
        jax.jit(lambda problem, key: SpectralEM().spectral_start(problem, key))(
            problem, jax.random.key(0)
        )
        for _ in range(2)
    )
    np.testing.assert_equal(jax.device_get(first), jax.device_get(second))
    np.testing.assert_equal(np.random.get_state(), before)


def test_the_authors_form_takes_ten_steps_under_an_even_prior(drawn):
    method = SpectralEM(
        restarts=1, power_starts=100, power_steps=100, even_prior=True, max_iter=10, tol=0
    )
    fit = fit_on(method, drawn[0], 3)
    assert fit.diagnostics["spectral_start"] and fit.diagnostics["iterations"] == 10
    np.testing.assert_allclose(fit.params["prior"], 1 / 3)


def test_em_starts_from_the_moments_where_majority_vote_misleads():
    confusions = np.array([panels.one_coin(0.9, 3)] * 3 + [np.eye(3)[[0, 0, 0]].T] * 4)
    votes, truth = panels.independent(confusions, 3000)
    spectral, plain = (fit_on(cls(max_iter=1), votes, 3) for cls in (SpectralEM, DawidSkene))
    assert np.abs(spectral.confusion[:3] - confusions[:3]).max() < 0.05
    assert np.abs(plain.confusion[:3] - confusions[:3]).max() > 0.2
    assert accuracy(spectral.probabilities, truth) > 0.95


def test_em_refines_the_start(drawn):
    fit = fit_on(SpectralEM(), drawn[0], 3)
    assert fit.diagnostics["spectral_start"] and not fit.summary
    np.testing.assert_allclose(fit.confusion, CONFUSIONS, atol=0.025)


def test_singular_moments_fall_back_to_majority_vote(drawn):
    votes, truth = np.minimum(drawn[0], 1), np.minimum(drawn[1], 1)  # class 2 gets no vote
    fit = fit_on(SpectralEM(), votes, 3)
    assert not fit.diagnostics["spectral_start"]
    assert "could not be estimated" in fit.summary and not fit.notices
    assert accuracy(fit.probabilities, truth) > 0.85


@pytest.mark.slow
def test_in_a_batch_only_the_singular_draw_falls_back(drawn):
    problems = [problem_of(votes, 3) for votes in (drawn[0], np.minimum(drawn[0], 1))]
    stacked = jax.tree.map(lambda *leaves: np.stack(leaves), *problems)
    fits = jax.jit(jax.vmap(SpectralEM().fit, (0, None)))(stacked, jax.random.key(0))
    assert fits.diagnostics["spectral_start"].tolist() == [True, False]
    np.testing.assert_allclose(fits.confusion[0], CONFUSIONS, atol=0.025)
    assert np.isfinite(fits.probabilities).all()


def test_memory_counts_the_tensor_only_where_it_is_built():
    size = Size(items=8000, annotators=5, classes=1000, votes=40_000)
    assert SpectralEM().memory(size) == DawidSkene().memory(size)
    assert SpectralEM(max_classes=1000).memory(size) > 8 * 1000**3

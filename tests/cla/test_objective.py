"""The objective of a tiny model, against enumeration, Monte Carlo and SciPy's densities."""

from itertools import product

import jax
import numpy as np
import pytest
from flax import nnx
from jax.test_util import check_grads
from scipy import stats
from scipy.special import expit, log_softmax, softmax

from blindens import InputError, cla, core
from blindens.cla.modules import assemble, take_apart
from blindens.cla.objective import Priors, log_priors, prior_weights

VOTES = np.array([[0, 2, -1], [1, 1, 1], [-1, -1, 2]])
ITEMS, CLASSES, CLUSTERS, DRAWS = 3, 3, 4, 20_000
KEY = jax.random.key(0)


def example(bernoulli=False, gold=None, missing=()):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(ITEMS, 5))
    x = (x > -0.3).astype(float) if bernoulli else x
    x[[*missing]] = 0
    data = cla.Data.of(core.DensePanel(VOTES, CLASSES), x, gold=gold)
    return data.with_logits(log_softmax(rng.normal(size=(ITEMS, CLUSTERS)), 1))


def random_network(seed=0, **options):
    rng, sizes = np.random.default_rng(seed), {"clusters": CLUSTERS, "embedding": 2, "hidden": [4]}
    blank = nnx.eval_shape(lambda: cla.Network(example(), rngs=nnx.Rngs(0), **sizes, **options))
    graph, weights, statistics = take_apart(blank)
    weights = jax.tree.map(lambda leaf: rng.normal(0, 0.5, leaf.shape), weights)
    statistics = jax.tree.map(lambda leaf: rng.uniform(0.5, 1, leaf.shape), statistics)
    return assemble(graph, *jax.device_put((weights, statistics)))


def hidden(x, weights, statistics):
    norm, seen = weights["hidden"]["norm"], statistics["hidden"]["norm"]
    scaled = (x @ weights["hidden"]["linear"]["kernel"] - seen["mean"]) / np.sqrt(
        seen["var"] + 1e-5
    )
    return np.maximum(scaled * norm["scale"] + norm["bias"], 0)


def affine(x, layer):
    return x @ layer["kernel"] + layer["bias"]


def by_definition(network, votes, x, log_pi, noise):
    """The first line of (14) for one item, and an importance estimate of log p(l, x)."""
    weights, statistics = jax.device_get(take_apart(network)[1:])
    cast = [(annotator, vote) for annotator, vote in enumerate(votes) if vote >= 0]
    encoder, clusters = weights["label_encoder"], weights["clusters"]
    q_y = softmax(encoder["bias"] + sum(encoder["kernel"][cell] for cell in cast))
    logits = weights["label_decoder"]["kernel"]
    confusion = log_softmax(logits * np.eye(CLASSES) if logits.shape[1] == 1 else logits, 1)
    top = hidden(x, weights["encoder"], statistics["encoder"])
    mean = affine(top, weights["encoder"]["mean"]) * statistics["scale"]
    spread = np.exp(affine(top, weights["encoder"]["log_variance"]) / 2)
    h = mean + spread * noise
    log_q_h = stats.norm.logpdf(h, mean, spread).sum(1)
    top = hidden(h / statistics["scale"], weights["decoder"], statistics["decoder"])
    output = affine(top, weights["decoder"]["output"])
    each = (
        stats.bernoulli.logpmf(x, expit(output))
        if network.likelihood is cla.bernoulli
        else stats.norm.logpdf(x, output)
    )

    latent = np.empty((CLUSTERS, CLASSES, DRAWS))  # log p(z, y, h)
    for z, y in product(range(CLUSTERS), range(CLASSES)):
        density = stats.norm.logpdf(h, clusters["mean"][z], np.exp(clusters["log_variance"][z] / 2))
        latent[z, y] = log_pi[z] + log_softmax(clusters["label_logits"][z])[y] + density.sum(1)
    joint = latent + sum(confusion[cell] for cell in cast)[:, None] + each.sum(1)  # (7)
    q_z = softmax(latent, 0).mean(2) @ q_y  # (15) and (16)
    bound = sum(
        q_z[z] * q_y[y] * (joint[z, y] - np.log(q_z[z] * q_y[y]) - log_q_h).mean()
        for z, y in product(range(CLUSTERS), range(CLASSES))
    )
    return bound, np.log(np.exp(joint - log_q_h).sum((0, 1)).mean())


@pytest.mark.parametrize(
    "options", [{}, {"likelihood": cla.bernoulli, "annotator_model": "k_coin"}]
)
def test_the_elbo_is_its_definition_and_bounds_the_evidence(options):
    network, data = random_network(**options), example(bool(options))
    found = sum(jax.jit(lambda: cla.elbo(network, data, KEY, draws=DRAWS))())
    noise = np.random.default_rng(0).normal(size=(ITEMS, DRAWS, 2))
    # Draws with exact first two moments make the Gaussian terms' Monte Carlo error vanish.
    noise = (noise - noise.mean(1, keepdims=True)) / noise.std(1, keepdims=True)
    rows = zip(VOTES, np.asarray(data.features), data.logits, noise, strict=True)
    bound, evidence = np.transpose([by_definition(network, *row) for row in rows])
    np.testing.assert_allclose(found, bound, rtol=5e-3)
    assert (found < evidence).all()


def test_the_elbo_is_pure_and_its_gradient_matches_finite_differences():
    with jax.enable_x64():
        (graph, weights, statistics), data = take_apart(random_network()), example()

        @jax.jit
        def bound(weights, key=KEY):
            return sum(cla.elbo(assemble(graph, weights, statistics), data, key, blur=0.1)).sum()

        assert bound(weights) == bound(weights) != bound(weights, jax.random.key(1))
        check_grads(bound, (weights,), 1, modes=["rev"], eps=1e-6)


@pytest.mark.parametrize("estimator", [cla.gumbel(0.02), cla.gumbel(2.0, hard=True)])
def test_gumbel_is_noisy_about_the_enumerated_terms(estimator):
    network, data = random_network(), example()

    def error(key):
        exact, drawn = (
            cla.elbo(network, data, key),
            cla.elbo(network, data, key, estimator=estimator),
        )
        return jax.numpy.stack(drawn) - jax.numpy.stack(exact)

    errors = np.asarray(jax.jit(jax.vmap(error))(jax.random.split(KEY, 20_000)))
    assert (abs(errors.mean(0)) <= 4 * errors.std(0) / np.sqrt(len(errors)) + 1e-4).all()
    noisy = dict(zip(cla.ElboTerms._fields, errors.std(0).min(1) > 0.02, strict=True))
    assert [name for name in noisy if not noisy[name]] == ["features"]


def test_a_hard_draw_is_one_hot_with_the_gradient_of_the_soft_one():
    q, payoff = softmax(np.random.default_rng(0).normal(size=(5, 3)), 1), np.arange(3.0)
    soft, hard = (
        jax.grad(lambda q, h=h: (cla.gumbel(1.0, h)(q, KEY) @ payoff).sum()) for h in (0, 1)
    )
    np.testing.assert_allclose(hard(q), soft(q), atol=1e-6)
    assert set(np.ravel(cla.gumbel(1.0, hard=True)(q, KEY))) == {0, 1}
    with pytest.raises(InputError, match="above 0"):
        cla.gumbel(0)


@pytest.mark.parametrize("estimator", [cla.enumeration(), cla.gumbel()])
def test_gold_fixes_the_label_and_missing_features_add_nothing(estimator):
    network, data = random_network(), example(gold=np.array([1, -1, -1]), missing=[1])
    found = jax.jit(lambda: cla.elbo(network, data, KEY, estimator=estimator))()
    confusion = log_softmax(network.label_decoder.kernel[...], 1)
    assert found.votes[0] == pytest.approx(confusion[0, 0, 1] + confusion[1, 2, 1], abs=1e-5)
    assert found.features[1] == found.embedding[1] == 0


def test_the_log_priors_differ_from_scipys_by_a_constant():
    rng = np.random.default_rng(2)
    shares, centres = rng.dirichlet(np.ones(CLASSES), CLUSTERS), rng.normal(size=(CLUSTERS, 2))
    priors = Priors(np.arange(ITEMS), 0.2, shares, centres, {}, shares)
    alpha = 0.8 * np.eye(CLUSTERS)[:ITEMS] + 0.05

    def gaps(seed):
        network, pi = random_network(seed), rng.dirichlet(np.ones(CLUSTERS), ITEMS)
        weights = jax.device_get(take_apart(network)[1])
        found = log_priors(network, priors, np.log(pi), np.arange(ITEMS))._asdict()
        matrices = [w for path, w in jax.tree.leaves_with_path(weights) if "kernel" in str(path)]
        clusters = weights["clusters"]
        labels = softmax(clusters["label_logits"].astype(float), 1)
        expected = {
            "networks": sum(stats.norm.logpdf(matrix).sum() for matrix in matrices),
            "pi": np.mean(list(map(stats.dirichlet.logpdf, pi, alpha + 1))),
            "labels": sum(map(stats.dirichlet.logpdf, labels, shares + 1)),
            "means": stats.norm.logpdf(clusters["mean"], centres).sum(),
            "variances": stats.invgamma.logpdf(np.exp(clusters["log_variance"]), 2, scale=2).sum(),
        }
        return [float(found[name]) - expected[name] for name in found]

    np.testing.assert_allclose(gaps(0), gaps(1), atol=1e-4)


def test_lambda_is_the_reciprocal_of_the_number_of_parameters():
    network, kernels = random_network(), 2 * 27 + (20 + 8 + 8) + (8 + 20)
    total = kernels + CLUSTERS * (ITEMS + CLASSES + 2 + 2)
    shared = prior_weights(network, ITEMS, shared=True, reduction="mean")
    assert shared.means == 1 / total
    assert prior_weights(network, ITEMS, shared=False, reduction="mean").networks == 1 / kernels
    summed = prior_weights(network, ITEMS, shared=True, reduction="sum")
    np.testing.assert_allclose(shared, ITEMS * np.array(summed))

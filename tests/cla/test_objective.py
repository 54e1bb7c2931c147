"""The objective of a tiny model, against enumeration, Monte Carlo and SciPy's densities."""

from functools import partial
from itertools import product

import jax
import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, log_softmax, softmax

from blindens.cla.batches import Batch, BatchVotes
from blindens.cla.networks import Architecture, assemble, blank, shape_of, take_apart
from blindens.cla.objective import Priors, elbo, log_priors, prior_weights
from blindens.cla.start import Pretraining, from_clusters

VOTES = np.array([[0, 2, -1], [1, 1, 1], [-1, -1, 2]])
ITEMS, CLASSES, CLUSTERS, DRAWS = 3, 3, 4, 20_000
SHAPE = Architecture(3, CLASSES, 5, (4,), 2, CLUSTERS, "confusion", False)


def random_network(shape, seed=0):
    rng = np.random.default_rng(seed)
    weights, statistics = take_apart(blank(shape))
    return (
        jax.tree.map(lambda leaf: rng.normal(0, 0.5, leaf.shape), weights),
        jax.tree.map(lambda leaf: rng.uniform(0.5, 1, leaf.shape), statistics),
    )


def hidden(x, weights, statistics):
    norm, seen = weights["hidden"]["norm"], statistics["hidden"]["norm"]
    scaled = (x @ weights["hidden"]["linear"]["kernel"] - seen["mean"]) / np.sqrt(
        seen["var"] + 1e-5
    )
    return np.maximum(scaled * norm["scale"] + norm["bias"], 0)


def affine(x, layer):
    return x @ layer["kernel"] + layer["bias"]


def by_definition(shape, weights, statistics, votes, x, log_pi, noise):
    """The first line of (14) for one item, and an importance estimate of log p(l, x)."""
    cast = [(annotator, vote) for annotator, vote in enumerate(votes) if vote >= 0]
    encoder, clusters = weights["label_encoder"], weights["clusters"]
    q_y = softmax(encoder["bias"] + sum(encoder["kernel"][cell] for cell in cast))
    logits = weights["label_decoder"]["kernel"]
    confusion = log_softmax(logits * np.eye(CLASSES) if logits.shape[1] == 1 else logits, 1)
    top = hidden(x, weights["feature_encoder"], statistics["feature_encoder"])
    mean = affine(top, weights["feature_encoder"]["mean"])
    spread = np.exp(affine(top, weights["feature_encoder"]["log_variance"]) / 2)
    h = mean + spread * noise
    log_q_h = stats.norm.logpdf(h, mean, spread).sum(1)
    top = hidden(h, weights["feature_decoder"], statistics["feature_decoder"])
    output = affine(top, weights["feature_decoder"]["output"])
    each = (
        stats.bernoulli.logpmf(x, expit(output))
        if shape.bernoulli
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


@partial(jax.jit, static_argnums=0)
def terms(shape, weights, statistics, *arrays):
    return elbo(assemble(shape, weights, statistics), *arrays, training=False)


def example(shape):
    rng = np.random.default_rng(1)
    item, annotator = np.nonzero(VOTES >= 0)
    x = rng.normal(size=(ITEMS, 5))
    x = (x > -0.3).astype(float) if shape.bernoulli else x
    batch = Batch(
        BatchVotes(item, annotator * CLASSES + VOTES[item, annotator], ITEMS), x, np.full(ITEMS, -1)
    )
    noise = rng.normal(size=(ITEMS, DRAWS, 2))
    # Draws with exact first two moments make the Gaussian terms' Monte Carlo error vanish.
    noise = (noise - noise.mean(1, keepdims=True)) / noise.std(1, keepdims=True)
    return batch, log_softmax(rng.normal(size=(ITEMS, CLUSTERS)), 1), noise


@pytest.mark.parametrize("shape", [SHAPE, SHAPE._replace(bernoulli=True, annotator_model="k_coin")])
def test_the_elbo_is_its_definition_and_bounds_the_evidence(shape):
    network, (batch, log_pi, noise) = random_network(shape), example(shape)
    found = sum(map(np.asarray, terms(shape, *network, batch, log_pi, noise)))
    rows = zip(VOTES, batch.features, log_pi, noise, strict=True)
    bound, evidence = np.transpose([by_definition(shape, *network, *row) for row in rows])
    np.testing.assert_allclose(found, bound, atol=2e-3)
    assert (found < evidence).all()


def test_gold_fixes_the_label_and_missing_features_add_nothing():
    (weights, statistics), (batch, *rest) = random_network(SHAPE), example(SHAPE)
    batch.gold[0], batch.features[1] = 1, 0
    found = terms(SHAPE, weights, statistics, batch, *rest)
    confusion = log_softmax(weights["label_decoder"]["kernel"], 1)
    assert found.votes[0] == pytest.approx(confusion[0, 0, 1] + confusion[1, 2, 1], abs=1e-5)
    assert found.features[1] == found.embedding[1] == 0


def test_the_log_priors_differ_from_scipys_by_a_constant():
    rng = np.random.default_rng(2)
    shares, centres = rng.dirichlet(np.ones(CLASSES), CLUSTERS), rng.normal(size=(CLUSTERS, 2))
    priors = Priors(np.arange(ITEMS), 0.2, shares, centres, {}, shares)
    alpha = 0.8 * np.eye(CLUSTERS)[:ITEMS] + 0.05

    @jax.jit
    def ours(network, log_pi):
        return log_priors(assemble(SHAPE, *network), priors, log_pi, np.arange(ITEMS))

    def gaps(seed):
        network, pi = random_network(SHAPE, seed), rng.dirichlet(np.ones(CLUSTERS), ITEMS)
        clusters, found = network[0]["clusters"], ours(network, np.log(pi))._asdict()
        matrices = [w for path, w in jax.tree.leaves_with_path(network[0]) if "kernel" in str(path)]
        labels = softmax(clusters["label_logits"], 1)
        expected = {
            "networks": sum(stats.norm.logpdf(matrix).sum() for matrix in matrices),
            "pi": np.mean(list(map(stats.dirichlet.logpdf, pi, alpha + 1))),
            "labels": sum(map(stats.dirichlet.logpdf, labels, shares + 1)),
            "means": stats.norm.logpdf(clusters["mean"], centres).sum(),
            "variances": stats.invgamma.logpdf(np.exp(clusters["log_variance"]), 2, scale=2).sum(),
        }
        return [float(found[name]) - expected[name] for name in found]

    np.testing.assert_allclose(gaps(0), gaps(1), atol=1e-4)


@pytest.mark.parametrize("hidden", [(4,), (7, 6, 5)])
@pytest.mark.parametrize("model", ["confusion", "k_coin"])
def test_the_architecture_is_read_from_the_weights(hidden, model):
    shape = SHAPE._replace(hidden=hidden, annotator_model=model, annotators=8)
    assert shape_of(random_network(shape)[0]) == shape


def test_lambda_is_the_reciprocal_of_the_number_of_parameters():
    network = assemble(SHAPE, *random_network(SHAPE))
    kernels = 2 * 27 + (20 + 8 + 8) + (8 + 20)
    total = kernels + CLUSTERS * (ITEMS + CLASSES + 2 + 2)
    assert prior_weights(network, ITEMS, shared=True).means == 1 / total
    assert prior_weights(network, ITEMS, shared=False).networks == 1 / kernels


@pytest.mark.parametrize("start", ["modes", "demo", "uninformed"])
def test_the_start_of_each_items_clusters(start):
    networks, tallies = Pretraining(*random_network(SHAPE), None), np.eye(ITEMS) + 1
    arrays = np.arange(ITEMS), np.ones((ITEMS, 2)), tallies, jax.random.key(0)
    options = {"shape": SHAPE, "regulariser": "full", "shared": True, "start": start}
    state, _ = from_clusters(networks, *arrays, **options)
    alpha = 0.8 * np.eye(CLUSTERS)[:ITEMS] + 0.05
    expected = {"modes": np.log(alpha), "demo": alpha, "uninformed": 0 * alpha}[start]
    np.testing.assert_allclose(state.pi[:, 0], expected, atol=1e-6)
    assert (state.weights["clusters"]["mean"][:ITEMS] == 1).all() == (start != "uninformed")

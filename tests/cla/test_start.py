from functools import partial

import jax
import numpy as np
import pytest
from flax import nnx
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits

from blindens import InputError, cla, core
from blindens.cla.kmeans import k_means
from tests.cla.outside import world

KEY = jax.random.key(0)


def test_k_means_is_as_tight_as_scikit_learns():
    points = load_digits().data[:600].astype("f") + 1000

    def inertia(cluster):
        return sum(points[cluster == c].var(0).sum() * (cluster == c).sum() for c in set(cluster))

    ours = jax.jit(jax.vmap(partial(k_means, points, 30)))(jax.random.split(KEY, 8))
    theirs = [KMeans(30, n_init=1, random_state=seed).fit_predict(points) for seed in range(8)]
    found = [inertia(cluster) for cluster in np.asarray(ours)]
    assert np.mean(found) == pytest.approx(np.mean([*map(inertia, theirs)]), rel=0.01)
    assert len(set(found)) == 8


def test_k_means_takes_fewer_distinct_points_than_clusters():
    cluster = np.asarray(k_means(np.repeat(np.eye(2, dtype="f"), 3, axis=0), 5, KEY))
    assert len({*cluster[:3]}) == len({*cluster[3:]}) == 1 and cluster[0] != cluster[3]


def started(useless=False, **options):
    votes, features, _ = world()
    data = cla.Data.of(core.DensePanel(votes, 3), features[::-1] if useless else features)

    def start():
        network = cla.Network(data, clusters=12, hidden=(), rngs=nnx.Rngs(0))
        state = cla.init(network, data, KEY, steps=0, **options)
        return state, cla.infer(state.network, data).embedding

    return *jax.jit(start)(), np.asarray(data.tallies())


@pytest.mark.parametrize("start", ["modes", "demo", "uninformed"])
def test_the_start_of_each_items_clusters(start):
    state, embedding, _ = started(start=start)
    cluster = np.asarray(state.priors.cluster)
    alpha = 0.8 * np.eye(12)[cluster] + 0.2 / 12
    expected = {"modes": np.log(alpha), "demo": alpha, "uninformed": 0 * alpha}[start]
    np.testing.assert_allclose(state.logits, expected, atol=1e-6)
    centroid = embedding[cluster == 0].mean(0)
    assert np.allclose(state.weights["clusters"]["mean"][0], centroid, 0, 1e-4) == (
        start != "uninformed"
    )


def test_the_votes_get_a_say_in_k_means_only_if_the_features_fail_to_predict_them():
    def explained(state, tallies):
        """The share of the votes' variance that lies between the clusters."""
        cluster = np.asarray(state.priors.cluster)
        within = sum(tallies[cluster == c].var(0).sum() * (cluster == c).mean() for c in {*cluster})
        return 1 - within / tallies.var(0).sum()

    drowned, wide, tallies = started(useless=True)
    heard, embedding, _ = started(useless=True, embedding_variance=1.0)
    assert wide.var(0).mean() > 4 and embedding.var(0).mean() == pytest.approx(1, abs=0.5)
    assert explained(heard, tallies) > explained(drowned, tallies) + 0.25
    plain, kept = (started(embedding_variance=variance)[0] for variance in (0.0, 1.0))
    assert kept.network.scale[...] == 1 and (kept.priors.cluster == plain.priors.cluster).all()


def test_an_unknown_choice_is_refused():
    with pytest.raises(InputError, match="no regulariser 'None'"):
        started(regulariser="None")

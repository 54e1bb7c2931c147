import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blindens._kernels.blocks import over_items
from blindens.core import SparsePanel
from tests import panels


def random_votes(rng, items, annotators, classes, missing):
    votes = rng.integers(classes, size=(items, annotators))
    return np.where(rng.random(votes.shape) < missing, -1, votes)


@pytest.mark.parametrize("store", [panels.dense, panels.sparse])
@settings(max_examples=5)
@given(
    items=st.sampled_from([1, 9, 700]),
    annotators=st.integers(1, 9),
    classes=st.integers(1, 4),
    missing=st.sampled_from([0, 0.3, 0.85]),
)
def test_products_equal_those_of_the_one_hot_matrix(store, items, annotators, classes, missing):
    rng = np.random.default_rng(items)
    votes = random_votes(rng, items, annotators, classes, missing)
    hot = (votes[..., None] == np.arange(classes)).astype(float)
    table, weights = rng.random((annotators, classes, 2)), rng.random((items, 2))
    products = jax.jit(
        lambda p: (p.gather(jnp.array(table)), p.scatter(jnp.array(weights)), p.flat())
    )
    gathered, scattered, flat = products(store(votes, classes))
    np.testing.assert_allclose(gathered, np.einsum("nmk,mkc->nc", hot, table), rtol=1e-5)
    np.testing.assert_allclose(scattered, np.einsum("nmk,nc->mkc", hot, weights), rtol=1e-4)
    again = np.zeros_like(hot)
    np.add.at(again, tuple(np.asarray(x) for x in flat[:3]), np.asarray(flat.weight))
    np.testing.assert_array_equal(again, hot)


@pytest.mark.parametrize("store", [panels.dense, panels.sparse])
def test_taking_and_padding_keep_the_votes(store):
    votes = random_votes(np.random.default_rng(0), 40, 8, 3, 0.6)
    rows = np.array([1, 5, 6, 39])
    item, annotator, vote = store(votes, 3).take(rows).padded(6).triples()
    again = np.full((6, 8), -1)
    again[item, annotator] = vote
    np.testing.assert_array_equal(again, np.pad(votes[rows], ((0, 2), (0, 0)), constant_values=-1))


def test_a_million_soft_counts_add_up_in_float32():
    zeros = np.zeros(10**6, int)
    panel = SparsePanel.from_triples(np.arange(10**6), zeros, zeros, (10**6, 1, 2))
    total = panel.scatter(jnp.full((10**6, 1), 0.1))[0, 0, 0]
    assert total == pytest.approx(1e5, rel=3e-4)


@pytest.mark.parametrize("even", [True, False])
def test_a_long_crowd_gathers_each_items_rows(even):
    rng, items = np.random.default_rng(0), 70_000
    item = np.arange(3 * items) // 3 if even else rng.integers(items, size=3 * items)
    annotator, vote, table = *rng.integers(4, size=(2, 3 * items)), rng.random((4, 4, 1))
    panel = SparsePanel.from_triples(item, annotator, vote, (items, 4, 4))
    expected = np.bincount(item, table[annotator, vote, 0], items)
    np.testing.assert_allclose(panel.gather(jnp.array(table))[:, 0], expected, rtol=1e-5)


def test_overlapping_blocks_count_each_item_once():
    x = jnp.arange(11.0)
    doubled, total = over_items(
        lambda counted, x: (2 * x, (x * counted).sum()), (x,), (0,), block=4
    )
    assert doubled.tolist() == (2 * x).tolist() and total == 55


@pytest.mark.parametrize("classes", [3, 100])
@pytest.mark.parametrize("store", [panels.dense, panels.sparse])
def test_tallies_count_weighted_votes(store, classes):
    votes = random_votes(np.random.default_rng(0), 9, 4, classes, 0.3)
    weights = np.arange(1.0, 5)
    expected = np.einsum("nmk,m->nk", votes[..., None] == np.arange(classes), weights)
    np.testing.assert_allclose(store(votes, classes).tallies(jnp.array(weights)), expected)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3), st.integers(0, 2)), max_size=40))
def test_a_sparse_panel_holds_any_votes_in_any_order(votes):
    columns = np.array(votes, int).reshape(-1, 3).T
    panel = SparsePanel.from_triples(*columns, (7, 4, 3))
    assert sorted(zip(*panel.triples(), strict=True)) == sorted(votes)
    kept = [(item // 2, *rest) for item, *rest in votes if item % 2]
    assert sorted(zip(*panel.take(np.array([1, 3, 5])).triples(), strict=True)) == sorted(kept)

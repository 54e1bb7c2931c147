import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from blindens import InputError, cla, core
from tests import panels

TABLE = np.random.default_rng(0).normal(size=(4, 3, 2)).astype(np.float32)
KEPT = np.array([0, 1, 3, 4, 5, 6])


def arranged(panel):
    return cla.Data.of(panel, np.arange(7.0)[:, None], batch_size=4, rows=KEPT)


@jax.jit
def gathered(data, key):
    dealt = data.shuffled(key)
    batches = jax.vmap(data.take)(dealt)
    sums = jax.vmap(lambda batch: batch.votes.gather(jax.numpy.asarray(TABLE)))(batches)
    return dealt, sums, batches.features[..., 0]


@pytest.mark.parametrize("store", [panels.dense, panels.sparse])
@pytest.mark.parametrize("arrange", [arranged, jax.jit(arranged)], ids=["host", "traced"])
@given(arrays(int, (7, 4), elements=st.integers(-1, 2)), st.integers(0, 99))
@settings(max_examples=8)
def test_an_epoch_deals_every_kept_item_with_its_own_votes(store, arrange, votes, seed):
    votes[2, 0] = 1
    dealt, sums, features = gathered(arrange(store(votes, 3)), jax.random.key(seed))
    assert dealt.shape == (2, 3) and sorted(dealt.ravel()) == list(range(6))
    expected = (TABLE[np.arange(4), votes] * (votes >= 0)[..., None]).sum(1)
    np.testing.assert_allclose(sums, expected[KEPT[dealt]], atol=1e-5)
    np.testing.assert_array_equal(features, KEPT[dealt])


def test_more_items_than_a_mini_batch_keep_all_their_votes():
    data = cla.Data.of(core.DensePanel(np.ones((9, 4), int), 3), np.ones((9, 1)), batch_size=2)
    assert (data.take(np.arange(7)).tallies()[:, 1] == 4).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"panel": np.zeros((3, 2), int)}, "give core.DensePanel"),
        ({"features": None}, "given none"),
        ({"features": np.ones((2, 1))}, "each of the 3 items"),
        ({"features": np.full((3, 1), np.nan)}, "not finite"),
        ({"gold": [0]}, "gold must"),
        ({"gold": [0, 1, 2]}, "gold must"),
        ({"rows": [0, 0, 1]}, "each of them once"),
        ({"rows": [True, False, True]}, "positions"),
        ({"batch_size": 0}, "None for all"),
    ],
)
def test_bad_data_is_refused(changes, message):
    good = {"panel": core.DensePanel(np.zeros((3, 2), int), 2), "features": np.ones((3, 1))}
    with pytest.raises(InputError, match=message):
        cla.Data.of(**good | changes)

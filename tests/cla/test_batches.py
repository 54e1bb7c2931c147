import jax
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from blindens._kernels.panel import FlatVotes
from blindens.cla.batches import arrange

TABLE = np.random.default_rng(0).normal(size=(4, 3, 2)).astype(np.float32)


@jax.jit
def gathered(data, rows):
    batch = data.take(rows)
    return batch.votes.gather(jax.numpy.asarray(TABLE)), batch.features[:, 0]


@given(arrays(int, (7, 4), elements=st.integers(-1, 2)), st.integers(0, 99))
def test_an_epoch_deals_every_voted_item_with_its_own_votes(votes, seed):
    votes[:, 0], votes[2] = votes[:, 0].clip(0), -1
    annotator, item = np.indices(votes.T.shape).reshape(2, -1)
    label = votes[item, annotator]
    flat = FlatVotes(item, annotator, label.clip(0), label >= 0)
    data, kept = arrange(flat, np.arange(7.0)[:, None], np.full(7, -1), classes=3, most=4)
    dealt = data.shuffled(np.random.default_rng(seed))
    assert kept.tolist() == [0, 1, 3, 4, 5, 6]
    assert dealt.shape == (2, 3) and sorted(dealt.ravel()) == list(range(6))
    expected = (TABLE[np.arange(4), votes] * (votes >= 0)[..., None]).sum(1)
    for rows in dealt:
        sums, features = gathered(data, rows)
        np.testing.assert_allclose(sums, expected[kept[rows]], atol=1e-5)
        np.testing.assert_array_equal(features, kept[rows])

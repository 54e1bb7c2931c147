import jax.numpy as jnp
import numpy as np
import pytest

from blindens._kernels.split import split
from tests import panels


@pytest.mark.parametrize(
    ("sizes", "items", "missing"),
    [
        ((3, 3), 300, 0),  # one pack a group
        ((6, 5), 300, 0),  # two packs a group, one of them padded
        ((6, 6), 100, 0),  # three
        ((7, 1, 2), 300, 0),  # unequal numbers of packs
        ((3, 3), 300, 0.6),
    ],
)
def test_each_groups_most_probable_label_is_the_plain_argmax(sizes, items, missing):
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    votes = rng.integers(3, size=(items, len(groups)))
    votes[rng.random(votes.shape) < missing] = -1
    # Whole numbers add up exactly, and tie often.
    table, offset = rng.integers(4, size=(len(groups), 3, 3)), rng.integers(2, size=(len(sizes), 3))
    hot, member = votes[..., None] == np.arange(3), groups[:, None] == np.arange(len(sizes))
    expected = (np.einsum("nmv,mvk,ml->nlk", hot, table, member) + offset).argmax(2)
    expected[~((votes >= 0) @ member)] = -1
    cells = split(panels.dense(votes, 3), groups)
    found = cells.most_probable(jnp.array(table, float), jnp.array(offset, float))
    np.testing.assert_array_equal(found.votes, expected)

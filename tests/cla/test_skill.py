import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from blindens.cla.skill import cluster_weight


def hit(counts, vote):
    return (counts[vote] == counts.max()) / (counts == counts.max()).sum()


@given(arrays(int, 9, elements=st.integers(0, 2)), arrays(int, (9, 3), elements=st.integers(0, 4)))
def test_the_weight_is_that_of_holding_back_each_vote_in_turn(cluster, tallies):
    tallies[0, 0] += 2
    held = [
        (i, k) for i, row in enumerate(tallies) if row.sum() > 1 for k in np.repeat([0, 1, 2], row)
    ]
    chance = np.bincount([k for _, k in held]).max() / len(held)
    clusters = np.mean(
        [hit(tallies[cluster == cluster[i]].sum(0) - tallies[i], k) for i, k in held]
    )
    votes = np.mean([hit(tallies[i] - np.eye(3)[k], k) for i, k in held])
    if abs(votes - chance) > 1e-6:
        expected = np.clip((clusters - chance) / max(votes - chance, 1e-9), 0, 1)
        assert cluster_weight(cluster, tallies * 1.0, 3) == pytest.approx(expected, abs=1e-4)


def test_with_one_vote_an_item_clusters_get_their_own_skill():
    tallies = np.eye(2)[[0, 0, 0, 1, 1, 1, 1, 0]]
    assert cluster_weight(np.arange(8) // 4, tallies, 2) == 0.5
    assert cluster_weight(np.zeros(8, int), 0 * tallies, 1) == 0

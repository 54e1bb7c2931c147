import numpy as np
import pytest

from blindens.stats.gold import is_typical, like_corrections

BLIND = np.random.default_rng(0).standard_normal(2000)


def test_random_samples_are_typical_and_a_side_or_the_middle_is_not():
    rng, scores = np.random.default_rng(1), BLIND[:, None]
    assert np.mean([is_typical(scores, rng.random(2000) < 0.02) for _ in range(200)]) > 0.97
    for part in BLIND > 0.3, abs(BLIND) < 0.4, abs(BLIND) > 1.2:
        assert not is_typical(scores, part & (rng.random(2000) < 0.05))


@pytest.mark.parametrize("line", [(0, 1), (3, 2), (-5, 1)])
def test_a_random_sample_on_any_scale_is_not_taken_for_corrections(line):
    known = line[0] + line[1] * (BLIND[:60] + np.random.default_rng(2).normal(0, 0.3, 60))
    assert not like_corrections(known, BLIND[:60], 0.3)


@pytest.mark.parametrize("order", [abs, np.negative])
def test_the_worst_misses_are(order):
    miss = np.random.default_rng(3).normal(0, 0.3, 2000)
    worst = order(miss).argsort()[-15:]
    assert like_corrections((BLIND + miss)[worst], BLIND[worst], 0.3)


def test_so_are_the_worst_misses_of_biased_values():
    miss = np.append(-1 - np.random.default_rng(4).exponential(0.5, 29), 1.2)
    assert like_corrections(BLIND[:30] + miss, BLIND[:30], 0.3)

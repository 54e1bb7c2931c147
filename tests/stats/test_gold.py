import numpy as np
import pytest

from blindens.stats.gold import is_typical, line_through

BLIND = np.random.default_rng(0).standard_normal(2000)


def test_random_samples_are_typical_and_a_side_or_the_middle_is_not():
    rng, scores = np.random.default_rng(1), BLIND[:, None]
    assert np.mean([is_typical(scores, rng.random(2000) < 0.02) for _ in range(200)]) > 0.97
    for part in BLIND > 0.3, abs(BLIND) < 0.4, abs(BLIND) > 1.2:
        assert not is_typical(scores, part & (rng.random(2000) < 0.05))


@pytest.mark.parametrize("line", [(0, 1), (3, 2), (-1.5, 1)])
def test_a_random_sample_gives_its_line(line):
    known = line[0] + line[1] * (BLIND[:60] + np.random.default_rng(2).normal(0, 0.3, 60))
    np.testing.assert_allclose(line_through(known, BLIND[:60], 0.3), line, atol=0.2)


@pytest.mark.parametrize("order", [abs, np.negative])
def test_the_worst_misses_give_no_line(order):
    miss = np.random.default_rng(3).normal(0, 0.3, 2000)
    worst = order(miss).argsort()[-15:]
    assert line_through((BLIND + miss)[worst], BLIND[worst], 0.3) is None


def test_the_worst_misses_of_biased_values_give_no_line():
    miss = np.append(-1 - np.random.default_rng(4).exponential(0.5, 29), 1.2)
    assert line_through(BLIND[:30] + miss, BLIND[:30], 0.3) is None


def test_a_few_items_of_one_grade_do_not_flatten_the_line():
    line = line_through(np.full(5, 3.0), np.array([2.5, 1.9, 2.7, 1.6, 2.2]), 0.3)
    np.testing.assert_allclose(line, [0, 1])

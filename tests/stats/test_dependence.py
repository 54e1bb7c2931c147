import numpy as np
import pytest

from blindens.data.panels import on_host
from blindens.data.votes import Triples
from blindens.stats.dependence import Residuals, residual_dependence
from blindens.stats.linkage import cluster
from blindens.stats.pairs import Pairs
from tests import panels


def measure(votes, truth, classes=2):
    item, annotator = np.nonzero(votes >= 0)
    pairs = Pairs(item, annotator, votes.shape)
    return residual_dependence(pairs, votes[item, annotator], truth[item], classes, None)


@pytest.mark.parametrize(("missing", "items"), [(0, 20_000), (0.9, 600_000)])
def test_the_correlation_of_a_noisy_copy_has_its_closed_form(missing, items):
    flips = [panels.one_coin(accuracy, 2) for accuracy in (1, 0.9, 1)]
    votes, truth = panels.grouped(
        [panels.one_coin(0.7, 2)] * 2, flips, [0, 0, 1], items, missing=missing
    )
    correlation = measure(votes, truth).correlation
    copy = 0.7 * 0.9 + 0.3 * 0.1
    assert correlation[0, 1] == pytest.approx(
        0.8 * np.sqrt(0.7 * 0.3 / (copy * (1 - copy))), abs=0.04
    )
    assert correlation[0, 2] == pytest.approx(0, abs=0.04)


@pytest.mark.parametrize("missing", [0, 0.3])
def test_a_sample_of_ordered_votes_is_that_of_shuffled_ones(missing):
    votes, _ = panels.independent([panels.one_coin(0.8, 3)] * 50, 9000, missing=missing)
    item, annotator = np.nonzero(votes >= 0)
    ordered = Triples(item, annotator, votes[item, annotator])
    order = np.random.default_rng(0).permutation(len(item))
    first, second = (
        Residuals(given, (9000, 50, 3), np.random.default_rng(0), budget=600_000)
        for given in (ordered, Triples(*(column[order] for column in ordered)))
    )
    np.testing.assert_allclose(first.agreement, second.agreement, rtol=1e-4)
    drawn = votes[first._rows]
    assert 2000 < len(drawn) < 8000
    alike = (drawn[:, 0] == drawn[:, 1]) & (drawn[:, 0] >= 0)
    assert first.pair_counts()[1][0, 1] == second.pair_counts()[1][0, 1] == alike.sum()


def test_full_panels_are_measured_from_counts_as_from_each_residual():
    confusions = [panels.one_coin(0.7, 3)] * 2, [panels.one_coin(0.85, 3)] * 60
    votes, truth = panels.grouped(*confusions, np.arange(60) // 30, 11_500)
    votes[:, 2], votes[:, 5] = 1, truth  # neither has any residual
    item, annotator = np.nonzero(votes >= 0)
    residuals = Residuals(
        Triples(item, annotator, votes.ravel()), (*votes.shape, 3), np.random.default_rng(0)
    )
    found = residuals.given(truth[item]).correlation
    np.testing.assert_allclose(found, measure(votes, truth, 3).correlation, atol=1e-4)
    assert found[0, 1] > 0.3 and np.abs(found[[2, 5]]).max() < 1e-4
    assert np.abs(residuals.agreement.correlation[2]).max() < 1e-4


def test_one_shared_slip_on_a_small_overlap_is_no_dependence():
    truth = np.arange(400) % 2
    votes = np.stack([truth, truth], 1)
    votes[200:, 0] = votes[:188, 1] = -1
    votes[190] = 1 - truth[190]
    dependence = measure(votes, truth)
    assert dependence.overlap[0, 1] == 12 and dependence.correlation[0, 1] > 0.9
    assert not dependence.significant().any()


def test_what_every_pair_shares_makes_no_group():
    shared = [panels.one_coin(0.8, 2)]
    votes, truth = panels.grouped(shared, [panels.one_coin(0.85, 2)] * 8, [0] * 8, 3000)
    dependence = measure(votes, truth)
    assert dependence.significant().sum() == 8 * 7
    assert cluster(dependence).tolist() == list(range(8))


def test_annotators_with_one_answer_do_not_widen_what_chance_can_make():
    votes = np.random.default_rng(0).integers(2, size=(500, 3))

    def chance(votes):
        residuals = Residuals(*on_host(panels.dense(votes, 2)), np.random.default_rng(0))
        return residuals.agreement.total()[1]

    assert chance(np.c_[votes, np.ones((500, 4), int)]) == pytest.approx(chance(votes), rel=0.01)

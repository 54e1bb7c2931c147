"""The measure of agreement by which readings are weighed, against independent ones."""

import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blindens.io.layouts.evidence import agreement


def panel(seed, share):
    rng = np.random.default_rng(seed)
    truth, noise = (
        rng.choice(3, (60, 1), p=[0.6, 0.3, 0.1]),
        rng.choice(3, (60, 5), p=[0.6, 0.3, 0.1]),
    )
    votes = np.where(rng.random((60, 5)) < share, truth, noise)
    return np.where(rng.random((60, 5)) < 0.7, votes, -1)


@given(st.integers(0, 10**6), st.floats(0, 1))
def test_it_is_krippendorffs_alpha_whether_votes_are_listed_or_counted(seed, share):
    votes = panel(seed, share)
    wanted = krippendorff.alpha(
        np.where(votes < 0, np.nan, votes).T, level_of_measurement="nominal"
    )
    assert agreement(np.nonzero(votes >= 0)[0], votes[votes >= 0]).kappa == pytest.approx(wanted)
    counts = (votes[..., None] == np.arange(3)).sum(1)
    counted = agreement(*np.nonzero(counts), counts[counts > 0].astype(float))
    assert counted.kappa == pytest.approx(wanted)


@pytest.mark.parametrize("dtype", [int, float])
def test_its_standard_error_is_its_spread_by_chance(dtype):
    panels = (panel(seed, 0) for seed in range(400))
    found = [agreement(np.nonzero(own >= 0)[0], own[own >= 0].astype(dtype)) for own in panels]
    assert np.std([own.kappa / own.error for own in found]) == pytest.approx(1, abs=0.12)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from blindens.stats import ppi


def population(rate, signal, items=5000, seed=0):
    """Outcomes, and predictions that are useful, useless, misleading or falsely certain."""
    rng = np.random.default_rng(seed)
    outcome = (np.arange(items) < rate * items).astype(float)
    flipped = np.abs(outcome - (rng.random(items) < 0.03))
    return outcome, {
        "good": np.clip(0.2 + 0.6 * outcome + rng.normal(0, 0.15, items), 0, 1),
        "noise": rng.random(items),
        "inverted": 1 - outcome,
        "certain": flipped,
        "lenient": np.maximum(outcome, flipped),
    }[signal]


def audits(outcome, prediction, checks, draws=1500, level=0.95):
    """Each draw is a domain."""
    rng, items = np.random.default_rng(1), len(outcome)
    rows = np.concatenate([rng.choice(items, checks, False) for _ in range(draws)])
    sample = ppi.Checked(np.repeat(np.arange(draws), checks), outcome[rows], prediction[rows])
    whole = ppi.Population(*(np.full(draws, x) for x in (items, prediction.mean(), 0, 0)))
    return ppi.rates(sample, whole, level)


def without_predictions(count, level):
    """The interval after each number of ones."""
    ones = np.arange(count + 1)
    outcome = (np.arange(count) < ones[:, None]).ravel() * 1.0
    sample = ppi.Checked(np.repeat(ones, count), outcome, 0 * outcome)
    return ppi.rates(sample, ppi.Population(ones * 0 + 10**12, *[ones * 0] * 3), level)


@pytest.mark.parametrize("count", [1, 2, 5, 20])
def test_few_zeros_and_ones_get_clopper_and_pearsons_interval(count):
    found = without_predictions(count, 0.9)
    exact = [stats.binomtest(ones, count).proportion_ci(0.9) for ones in range(count + 1)]
    np.testing.assert_allclose(np.c_[found.low, found.high], exact, atol=1e-7)


@pytest.mark.parametrize("count", [25, 40, 100, 300])
def test_exact_coverage_of_every_rate(count):
    ones, (_, low, high) = np.arange(count + 1), without_predictions(count, 0.95)
    rates = np.linspace(0.0005, 0.9995, 1000)[:, None]
    coverage = (stats.binom.pmf(ones, count, rates) * ((low <= rates) & (rates <= high))).sum(1)
    assert coverage.min() > 0.935 and coverage.mean() > 0.955


@pytest.mark.parametrize("signal", ["good", "noise", "inverted", "certain", "lenient"])
@pytest.mark.parametrize("checks", [3, 20, 100])
def test_coverage_whatever_the_predictions(signal, checks):
    for rate in 0.002, 0.03, 0.4, 0.98:
        outcome, prediction = population(rate, signal)
        _, low, high = audits(outcome, prediction, checks)
        assert np.mean((low <= outcome.mean()) & (outcome.mean() <= high)) > 0.935


@pytest.mark.parametrize("signal, most", [("good", 0.6), ("noise", 1.06), ("inverted", 1.06)])
def test_predictions_narrow_and_never_bias(signal, most):
    value, low, high = audits(*population(0.4, signal), 100)
    wilson = np.diff(stats.binomtest(40, 100).proportion_ci(method="wilson"))[0]
    assert np.mean(high - low) < most * wilson
    assert abs(value.mean() - 0.4) < 3 * value.std() / len(value) ** 0.5


def test_a_nearly_complete_check_still_covers_and_a_complete_one_is_exact():
    outcome, prediction = population(0.01, "noise", items=100)
    _, low, high = audits(outcome, prediction, 95)
    assert ((low <= 0.01) & (high >= 0.01)).all() and (high - low).max() <= 0.05
    np.testing.assert_allclose(audits(outcome, prediction, 100, draws=1), 0.01)


@pytest.mark.parametrize(
    "signal, recorded",
    [("good", (0.29409, 0.31454)), ("noise", (0.27992, 0.32008)), ("certain", (0.29333, 0.30789))],
)
def test_a_large_sample_agrees_with_ppi_python(signal, recorded):
    """Recorded once from `ppi_mean_ci` of ppi-python 0.2.3, which takes seconds to import."""
    outcome, prediction = population(0.3, signal, items=400_000)
    outcome, checked = outcome[::200], prediction[::200]
    whole = ppi.Population(*(np.array([x]) for x in (400_000, prediction.mean(), 0, 0)))
    found = ppi.rates(ppi.Checked(np.zeros(2000, int), outcome, checked), whole, 0.95)
    np.testing.assert_allclose(found.at(0)[1:], recorded, atol=5e-4)


@given(st.lists(st.tuples(st.booleans(), st.floats(0, 1)), max_size=40), st.integers(0, 50))
@pytest.mark.filterwarnings("error")
def test_any_sample_gives_an_ordered_interval_that_widens_with_the_level(entries, unchecked):
    outcome, prediction = np.array(entries, float).reshape(-1, 2).T
    size = len(entries) + unchecked
    mean = (prediction.sum() + unchecked / 2) / max(size, 1)
    sample = ppi.Checked(np.zeros(len(entries), int), outcome, prediction)
    whole = ppi.Population(*(np.array([x]) for x in (size, mean, 2, 1)))
    narrow, wide = (ppi.rates(sample, whole, level).at(0) for level in (0.8, 0.99))
    assert 0 < wide.low <= narrow.low <= narrow.high <= wide.high < 1
    assert narrow.low <= narrow.value <= narrow.high or not entries

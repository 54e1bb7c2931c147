import numpy as np
import pandas as pd
import pytest

import blindens
from blindens import InputError
from blindens.assess.subsets import MeasuredSubsets
from tests.results import coins, crowd, fitted, outvoted


def without(matrix, kept):
    return np.where(np.isin(np.arange(matrix.shape[1]), kept), matrix, -1)


def test_the_least_missed_go_first_and_figures_are_those_of_predicting_without_them():
    matrix, _ = coins([0.6, 0.92, 0.34, 0.75, 0.75], 400, missing=0.05)
    result = blindens.aggregate(matrix, method="dawid_skene")
    table = result.subsets()
    assert table.index.tolist() == [5, 4, 3, 2, 1] and table["dropped"].tolist()[:3] == [None, 2, 0]
    assert table.loc[1, "kept"] == (1,) and table.loc[5, "agreement"] == 1
    for row in table.iloc[:4].itertuples():
        labels = result.model.predict(part := without(matrix, row.kept)).labels.fillna(-1)
        assert row.agreement == pytest.approx((labels == result.labels).mean())
        assert row.cost == pytest.approx((part >= 0).sum() / (matrix >= 0).sum())
    assert result.subsets(prices=[1, 1000, 1, 1, 1]).loc[1, "kept"] != (1,)


@pytest.fixture(scope="module")
def misled():
    votes, truth = outvoted()
    result = blindens.aggregate(votes, method="dawid_skene")
    return votes, truth, result, truth[result.to_check(100)]


def test_the_checks_keep_the_judge_whom_the_panel_outvotes(misled):
    votes, truth, result, checked = misled
    assert result.subsets().loc[1, "kept"] != (0,)
    table = result.learn(checked).audit().subsets()
    pd.testing.assert_frame_equal(table, result.audit(checked).subsets())
    assert table.loc[1, "kept"] == (0,)
    for row in table.itertuples():
        labels = result.model.predict(without(votes, row.kept)).learn(checked).labels
        assert row.low <= (labels == truth).drop(checked.index).mean() <= row.high
    assert table["accuracy"].min() > 0.8


def test_a_dear_judge_goes_first_and_the_cost_is_in_prices(misled):
    _, _, result, checked = misled
    table = result.audit(checked).subsets(prices=dict(enumerate([10_000, 1, 1, 1, 1, 1])))
    assert table.loc[5, "dropped"] == 0 and table.loc[5, "cost"] == pytest.approx(5 / 10_005)


def test_choosing_the_luckiest_of_many_guessers_is_not_reported_as_skill():
    rng = np.random.default_rng(0)
    truth, result = pd.Series(rng.integers(2, size=300)), fitted(rng.integers(2, size=(300, 40)))
    subsets = MeasuredSubsets(result.audit(truth[:100])._auditor)
    labels = subsets.labelled_by(subsets.order[:8]).codes
    assert np.mean(labels[:100] == truth[:100]) > 0.6 > 0.55 > subsets.row(8)["accuracy"]


@pytest.mark.parametrize("prices", [{0: 1}, [1, 1, 1, 1, 1, -1], [1, 1, 1, 1, 1, "dear"], [0] * 6])
def test_bad_prices_are_refused(misled, prices):
    with pytest.raises(InputError, match="price"):
        misled[2].subsets(prices=prices)


def test_a_large_crowd_is_refused():
    with pytest.raises(InputError, match="1 to 200 annotators"):
        fitted(crowd(300, 1000)[0], steps=0).subsets()

import numpy as np
import pandas as pd
import pytest

import blindens
from blindens import InputError
from tests.results import coins, crowd, fitted


def test_the_least_missed_go_first_and_figures_are_those_of_predicting_without_them():
    matrix, truth = coins([0.6, 0.92, 0.34, 0.75, 0.75], 400, missing=0.05)
    result, truth = blindens.aggregate(matrix, method="dawid_skene"), pd.Series(truth)
    table = result.audit(truth).subsets()
    assert table.index.tolist() == [5, 4, 3, 2, 1] and table["dropped"].tolist()[:3] == [None, 2, 0]
    assert table.loc[1, "kept"] == (1,) and table.loc[5, "agreement"] == 1
    for row in table.iloc[:4].itertuples():
        part = np.where(np.isin(np.arange(5), row.kept), matrix, -1)
        labels = result.model.predict(part).labels.fillna(-1)
        assert row.agreement == pytest.approx((labels == result.labels).mean())
        assert row.accuracy == pytest.approx((labels == truth).mean())
        assert row.cost == pytest.approx((part >= 0).sum() / (matrix >= 0).sum())
    blind = result.subsets()
    pd.testing.assert_frame_equal(blind, table[blind.columns])


def test_a_large_crowd_is_refused():
    with pytest.raises(InputError, match="1 to 200 annotators"):
        fitted(crowd(300, 1000)[0], steps=0).subsets()

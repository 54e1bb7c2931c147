"""Gold that comes inside an export informs an update."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import blindens
from tests import panels

VOTES, TRUTH = panels.independent([panels.one_coin(0.8, 2)] * 5, 400)


def with_gold(votes, gold):
    return replace(blindens.read_votes(votes), gold=pd.Series(gold))


def test_gold_items_count_toward_their_own_class_and_leave_the_balance():
    model = blindens.aggregate(VOTES, method="dawid_skene").model
    updated = model.update(with_gold(np.zeros((50, 5), int), np.ones(50, int)))
    added = updated.params["counts"] - model.params["counts"]
    np.testing.assert_allclose(added, np.tile([[0, 50], [0, 0]], (5, 1, 1)), atol=1e-3)
    np.testing.assert_allclose(updated._fitted.prior, model._fitted.prior)


@pytest.mark.parametrize(
    "method", ["auto", *(pytest.param(x, marks=pytest.mark.slow) for x in ("tree", "dependent"))]
)
def test_gold_exposes_newcomers_who_agree_and_are_always_wrong(method):
    model = blindens.aggregate(VOTES, method=method).model
    liars = pd.DataFrame(dict.fromkeys("abc", 1 - TRUTH[:100]))
    liars = blindens.read_votes(liars, format="wide")
    told = model.update(replace(liars, gold=pd.Series(TRUTH[:100])))
    assert (model.update(liars).predict(liars).labels == TRUTH[:100]).mean() < 0.1
    assert (told.predict(liars).labels == TRUTH[:100]).mean() > 0.9


def test_gold_of_a_new_class_is_refused():
    model = blindens.aggregate(VOTES, method="dawid_skene").model
    with pytest.raises(blindens.InputError, match=r"no vote for 7.*cannot add a class"):
        model.update(with_gold(VOTES[:3], [0, 1, 7]))


@pytest.mark.parametrize("ids", [np.arange(400) * 3, [f"item {k}" for k in range(400)]])
def test_more_votes_on_items_already_learnt_from_are_refused(ids, tmp_path):
    votes = pd.DataFrame(VOTES, pd.Index(ids, name="item"))
    blindens.aggregate(votes[:200], method="dawid_skene").model.save(tmp_path / "model")
    model = blindens.load(tmp_path / "model").update(votes[200:300])
    for again, count in (votes[190:], 110), (votes[:7].rename(str), 7):
        with pytest.raises(blindens.InputError, match=f"learnt from {count} items.*together"):
            model.update(again)
    assert model.update(votes[300:])._fitted.items == 400


def test_a_column_of_ids_from_zero_is_known_again_but_a_saved_index_is_not(tmp_path):
    votes, path = pd.DataFrame(VOTES).add_prefix("judge "), tmp_path / "votes.csv"
    model = blindens.aggregate(votes, method="dawid_skene").model
    votes.to_csv(path)
    assert model.update(path)._fitted.items == 800
    votes.rename_axis("item").to_csv(path)
    for again in path, votes.rename_axis("item"):
        with pytest.raises(blindens.InputError, match="learnt from 400 items"):
            model.update(again)


def test_an_id_that_lost_its_zeros_is_known_again():
    votes = pd.DataFrame(VOTES).rename_axis("item")
    model = blindens.aggregate(votes.rename("{:04}".format), method="dawid_skene").model
    with pytest.raises(blindens.InputError, match="learnt from 5 items"):
        model.update(votes[42:47])

"""Joining what the user knows to the votes, and the errors when it does not join."""

import gc

import numpy as np
import pandas as pd
import pytest

import blindens
from blindens import InputError, Votes
from blindens.methods import EBCC, DawidSkene, Dependent
from blindens.methods.table import build

LONG = pd.DataFrame(
    {
        "item": ["7", "7", "007", "007", "b", "b"],
        "annotator": ["ann", "bob"] * 3,
        "label": ["yes", "yes", "no", "no", "yes", "no"],
    }
)


def majority(votes=LONG, **options):
    return blindens.aggregate(votes, method="majority", **options)


def test_ids_match_by_their_text():
    assert majority(gold={7: "no"}).labels[["7", "007"]].tolist() == ["no", "no"]
    assert majority(gold={"007": "YES"}).labels[["7", "007"]].tolist() == ["yes", "yes"]


def test_a_tie_shows_and_goes_to_the_first_class():
    assert majority().probabilities.loc["b"].tolist() == [0.5, 0.5]
    assert majority().labels["b"] == "no"
    assert majority(classes=["yes", "no"]).labels["b"] == "yes"


def test_wide_results_keep_the_users_order_and_types():
    wide = pd.DataFrame({"z": [2, 1, 1], "a": [2, 1, 2], "m": [2, 2, 2]}, index=[30, 10, 20])
    result = majority(wide, gold=[-1, -1, 1])
    assert result.labels.to_dict() == {30: 2, 10: 1, 20: 1}
    assert result.labels.index.tolist() == [30, 10, 20]
    assert result.annotators.index.tolist() == ["z", "a", "m"]


def test_a_gold_class_that_nobody_voted_for_is_added():
    result = majority(gold={"b": "maybe"})
    assert result.labels["b"] == "maybe" and any("nobody voted" in n for n in result.notices)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "dawid_skeen"}, "Did you mean dawid_skene"),
        ({"method": DawidSkene}, "a name or an object"),
        ({"method": "cla"}, "needs the items' features"),
        ({"method": "lfc", "features": np.ones((3, 2))}, "order is unknown"),
        ({"groups": [0, 1]}, "order is unknown"),
        ({"groups": {"eve": 1}}, "No annotator id"),
        ({"gold": {"x": "yes"}}, "No item id"),
        ({"gold": pd.Series(["yes", "no"], ["b", "b"])}, "disagree"),
        ({"gold": {"7": 1, "b": 0}}, "Spell the classes"),
        ({"gold": {"7": "maybe"}, "classes": ["yes", "no"]}, "Add them to the classes"),
        ({"classes": ["yes"]}, "'no'"),
        ({"classes": "yes,no"}, "list"),
        ({"class_prior": [1]}, "one share"),
        ({"class_prior": [-1, 2]}, "one share"),
        ({"class_prior": {"yes": 1, "nope": 1}}, "share per class"),
        ({"groups": [["ann"], ["bob", "eve"]]}, "flat sequence"),
        ({"devices": 2}, "a list such as"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_input_names_the_cause(options, message):
    with pytest.raises(InputError, match=message):
        blindens.aggregate(LONG, **options)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Dependent(decision="best"), "'map' or 'ml'"),
        (lambda: Dependent(restarts=0), "at least 1"),
        (lambda: Dependent(restarts=1.5), "a whole number"),
        (lambda: DawidSkene(tol=float("nan")), "at least 0"),
        (lambda: build("tree", steps=3), "has no option 'steps'. Choose from"),
        (lambda: Votes.from_matrix([[0, 2]], classes="ab"), "between -1 and 1"),
        (lambda: Votes.from_matrix([[0, 1]], classes="ab", annotators="xx"), "listed twice"),
    ],
)
def test_bad_options_and_codes_are_refused_when_built(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_a_fit_too_large_is_refused_before_it_starts(monkeypatch):
    monkeypatch.setenv("BLINDENS_MEMORY_GB", "1")
    votes = np.arange(4000).reshape(1000, 4) % 1000
    with pytest.raises(InputError, match="ebcc needs about"):
        blindens.aggregate(votes, method="ebcc")


def test_a_class_with_a_prior_of_zero_gets_no_probability():
    result = majority(class_prior={"yes": 1, "no": 0})
    assert result.probabilities["no"].tolist() == [0, 0, 0]
    assert result.model.predict(LONG).labels.tolist() == ["yes"] * 3


def test_true_and_false_match_one_and_zero():
    assert majority(np.eye(3, dtype=int), gold={0: True, 1: False}).labels.tolist() == [1, 0, 0]
    assert majority(np.eye(3, dtype=bool), gold={0: 1}).labels.tolist() == [True, False, False]


def test_the_seed_decides_what_is_random():
    first, again, other = (
        blindens.aggregate(LONG, method=EBCC(restarts=1, max_iter=1), seed=seed).probabilities
        for seed in (1, 1, 2)
    )
    assert first.equals(again) and not first.equals(other)


@pytest.mark.parametrize("method", ["auto", "tree"])
def test_a_fit_leaves_no_votes_for_the_collector(method):
    votes = np.random.default_rng(0).integers(2, size=(200, 5))
    blindens.aggregate(votes, method=method)
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        blindens.aggregate(votes, method=method)
        gc.collect()
        assert not [held for held in gc.garbage if isinstance(held, blindens.methods.Problem)]
    finally:
        gc.set_debug(0)
        gc.garbage.clear()

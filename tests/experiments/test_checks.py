from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import blindens
from experiments.rivals import BestAnnotator, LogisticRegression
from tests.results import outvoted


def test_the_rivals_follow_the_one_who_is_right_or_else_the_next():
    votes, truth = outvoted()
    votes[900:, 0] = -1
    best, logistic = (
        blindens.aggregate(votes, method=rival(), gold=truth[:100]).labels
        for rival in (BestAnnotator, LogisticRegression)
    )
    assert best[100:900].tolist() == votes[100:900, 0].tolist()
    assert (best.to_numpy()[900:, None] == votes[900:, 1:]).mean() > 0.85
    assert (logistic == truth)[100:900].mean() > 0.9


def test_the_number_of_checks_is_an_axis_and_only_unchecked_items_are_scored(sweep):
    votes, truth = outvoted(400)
    pd.DataFrame(votes, columns=list("abcdef")).to_csv("votes.csv", index_label="item")
    truth.rename("label").to_csv("truth.csv", index_label="item")
    files = "data=files data.votes=votes.csv data.truth=truth.csv"
    table = sweep(f"experiment=checks {files} values=[10,100] runs=1", plots=True)
    assert len(table) == 6 and table["failure"].isna().all()
    run = table[table["method"] == "auto"].set_index("data.checks").loc[100]
    checked = truth.iloc[np.random.default_rng(0).permutation(400)[:100]]
    blind = blindens.aggregate("votes.csv")
    for result, column in (blind, "blind_accuracy"), (blind.learn(checked), "accuracy"):
        right = (result.labels == truth).drop(checked.index)
        assert run[column] == pytest.approx(right.mean(), abs=0.01)
    assert run["accuracy"] > run["blind_accuracy"] + 0.2
    text = Path("out/checks_sources.md").read_text("utf-8")
    assert f"{run['accuracy']:.4f}" in text and Path("out/checks.png").exists()

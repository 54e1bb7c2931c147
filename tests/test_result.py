import logging
import pickle
import subprocess
import sys
from dataclasses import replace

import jax
import numpy as np
import pandas as pd
import pytest

import blindens
from blindens.stats import tally
from tests.results import as_long, as_votes, coins, result_of

VOTES = np.array([[0, 0, 0, -1], [1, 1, 0, -1], [0, 1, -1, -1], [-1] * 4, [2, -1, -1, -1]])
POSTERIOR = [[0.3, 0.7, 0], [0.8, 0.2, 0], [0.4, 0.6, 0], [0.5, 0.3, 0.2], [0.9, 0, 0.1]]


def small(store=lambda votes: votes, **options):
    votes = as_votes(VOTES, ["x", "y", "z"], items=list("abcde"), annotators=["p", "7", "r", "s"])
    return result_of(store(votes), POSTERIOR, **options)


@pytest.fixture(scope="module")
def real():
    votes, _ = coins([0.9, 0.85, 0.8, 0.8, 0.75, 0.7], 120, missing=0.1)
    return blindens.aggregate(votes, method="dawid_skene", classes=[3, 2, 1, 0])


def test_the_labels_table():
    frame = small().to_frame()
    assert frame.columns.tolist() == ["item", "label", "confidence", "p_x", "p_y", "p_z", "votes"]
    assert frame["votes"].tolist() == (small().votes.to_matrix() >= 0).sum(1).tolist()
    assert frame["item"].tolist() == list("abcde")
    assert frame["label"].fillna("none").tolist() == ["y", "x", "y", "none", "x"]
    np.testing.assert_allclose(frame["confidence"], [0.7, 0.8, 0.6, np.nan, 0.9], atol=1e-6)


@pytest.mark.parametrize("store", [lambda votes: votes, as_long])
@pytest.mark.parametrize("block", [8, 2**20])
def test_counts_what_is_overruled_but_not_ties_or_gold(store, block, monkeypatch):
    monkeypatch.setattr(tally, "BLOCK", block)
    result = small(store)
    assert (result.diagnostics["overruled"], result.diagnostics["overruled_unanimous"]) == (3, 1)
    assert [n.split(".")[0] for n in result.notices[1:]] == [
        "The model overturns 1 unanimous item: 'a'"
    ]
    assert "3 labels (75.0%) go against" in result.summary()
    assert small(store, gold=np.array([1, -1, -1, -1, -1])).notices == [
        "Left 1 item with no vote unlabelled: 'd'."
    ]


def test_an_annotator_without_votes_is_kept():
    table = small(groups=["g", "g", None, "h"]).annotators
    assert table["votes"].to_dict() == {"p": 4, "7": 3, "r": 2, "s": 0}
    assert table["accuracy"].isna().tolist() == [False, False, False, True]
    assert table["group"].fillna("").tolist() == ["g", "g", "", "h"]


@pytest.mark.parametrize("store", [lambda votes: votes, as_long])
def test_confusion_from_soft_counts(store):
    confusion = small(store).confusion
    expected = [[0.3 / 1.5, 0.7 / 1.5, 1 / 3], [1.2 / 1.5, 0.8 / 1.5, 1 / 3], [0, 0, 1 / 3]]
    np.testing.assert_allclose(confusion[7], expected, atol=1e-6)
    assert list(confusion) == ["p", "7", "r", "s"] and "nobody" not in confusion
    np.testing.assert_allclose(confusion["s"].sum(), 1)


def test_confusion_is_the_methods_own_under_the_users_ids(real):
    for position, annotator in enumerate(real.model.annotators):
        own = real.model.params["confusion"][position]
        np.testing.assert_allclose(real.confusion[annotator].iloc[1:, 1:], own, atol=1e-6)
        np.testing.assert_allclose(real.confusion[annotator].sum(), 1)
    assert real.diagnostics["method"] == "dawid_skene" and real.diagnostics["iterations"] > 1


def test_scores_share_ties_and_skip_what_cannot_be_compared():
    truth = {"a": "y", "b": "x", "c": "y", "d": "x", "e": "new", "unknown": "x"}
    lines = small().summary(truth).splitlines()
    assert "4 items" in lines[-3]
    assert float(lines[-2].split()[1]) == 3 / 4 and float(lines[-1].split()[2]) == 0.5 / 4
    assert sum("not scored" in line or "unknown item" in line for line in lines) == 2
    with pytest.raises(blindens.InputError, match="nothing to score"):
        small(gold=np.array([1, -1, -1, -1, -1])).summary({"a": "y"})


def test_labels_from_features_alone_can_be_scored_and_reported(tmp_path):
    bare = result_of(as_votes(np.empty((2, 0), int), "xy"), [[0.9, 0.1], [0.2, 0.8]])
    result = blindens.Result(replace(bare._labelling, labelled=np.ones(2, bool)))
    assert [line.split()[-3] for line in result.summary(["x", "y"]).splitlines()[-2:]] == [
        "1.0000",
        "0.5000",
    ]
    result.report(tmp_path / "page.html", truth=["x", "y"])
    assert "Whom to trust" not in (tmp_path / "page.html").read_text("utf-8")


def test_nothing_is_compiled_or_computed_before_it_is_asked_for(real, caplog):
    result = pickle.loads(pickle.dumps(real))
    result = blindens.Result(result._labelling)
    with jax.log_compiles(), caplog.at_level(logging.WARNING):
        pd.testing.assert_series_equal(result.labels, real.labels)
        assert set(vars(result._trust)) == {"labelling", "votes", "model", "merits"}
        assert repr(result) == result.summary() and "dawid_skene" in result._repr_html_()
    assert "Compiling" not in caplog.text


def test_a_small_summary_imports_nothing_heavy():
    code = (
        "import sys; from tests.test_result import small; small().summary({'a': 'x'}); "
        "print({'scipy', 'matplotlib', 'sklearn', 'jinja2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"

"""What every method in the table promises. A new method is picked up by its table line.

Cases share one shape where they can, because compiling is most of the cost. Those that compile
programs of their own count as slow, except for the main methods.
"""

import logging
from dataclasses import fields, replace
from functools import cache

import jax
import numpy as np
import pandas as pd
import pytest

import blindens
from blindens.methods import Problem
from blindens.methods.table import build
from tests import panels
from tests.methods.fitting import FOR_LABELS

ITEMS, CLASSES, GOLD = 120, 3, 80
ACCURACIES = [0.9, 0.85, 0.8, 0.8, 0.75, 0.7]
SHORT = {"epochs": 100, "pretrain_steps": 100}
MAIN = "auto", "dependent", "dawid_skene", "majority"


def compiled_anew(names=FOR_LABELS):
    cases = [pytest.param(name, marks=[pytest.mark.slow] * (name not in MAIN)) for name in names]
    return pytest.mark.parametrize("name", cases)


@pytest.fixture(params=FOR_LABELS)
def name(request):
    return request.param


def quick(name):
    method = build(name)
    return replace(method, **{f.name: SHORT[f.name] for f in fields(method) if f.name in SHORT})


def features_of(truth):
    noise = np.random.default_rng(1).normal(size=(len(truth), 6))
    return noise + 4 * np.eye(6)[np.asarray(truth) % 6]


def run(name, votes, truth, **options):
    """Aggregate, with features that go with `truth` for the methods that need them."""
    method = quick(name)
    if method.uses_features == "required":
        options.setdefault("features", features_of(truth))
    result = blindens.aggregate(votes, method=method, **options)
    probabilities = result.probabilities.to_numpy()
    assert np.isfinite(probabilities).all() and (probabilities >= 0).all()
    np.testing.assert_allclose(probabilities.sum(1), 1)
    return result


def ordinary(seed=0):
    confusions = [panels.one_coin(accuracy, CLASSES) for accuracy in ACCURACIES]
    votes, truth = panels.independent(confusions, ITEMS, missing=0.1, seed=seed)
    assert (votes >= 0).any(1).all()
    return votes, truth


@cache
def fitted(name):
    return run(name, *ordinary())


def predict(model, votes, truth):
    needs = model.method.uses_features == "required"
    return model.predict(votes, features=features_of(truth) if needs else None)


def test_labels_an_ordinary_panel(name):
    assert (fitted(name).labels == ordinary()[1]).mean() > 0.9


def test_ranks_the_best_annotator_above_the_worst(name):
    accuracy = fitted(name).annotators["accuracy"]
    assert accuracy[0] > accuracy[5]
    np.testing.assert_allclose(fitted(name).confusion[0].sum(axis=0), 1, atol=1e-5)


@compiled_anew()
def test_labels_a_sparse_crowd_with_repeated_votes(name):
    rng = np.random.default_rng(0)
    truth = rng.integers(CLASSES, size=ITEMS)
    item = np.repeat(np.arange(ITEMS), 7)
    label = panels.draw(rng, panels.one_coin(0.85, CLASSES), truth[item])
    frame = pd.DataFrame(
        {"item": item, "annotator": rng.integers(30, size=len(item)), "label": label}
    )
    result = run(name, frame, truth)
    assert result.votes.has_repeats
    assert any("repeat" in notice or "more than once" in notice for notice in result.notices)
    assert (result.labels.sort_index() == truth).mean() > 0.9


def test_the_order_of_rows_and_columns_does_not_matter(name):
    votes, truth = ordinary()
    rows, columns = (np.random.default_rng(0).permutation(n) for n in votes.shape)
    needs = quick(name).uses_features == "required"
    options = {"features": features_of(truth)[rows]} if needs else {}
    shuffled = run(name, votes[rows][:, columns], truth[rows], **options)
    np.testing.assert_allclose(
        shuffled.probabilities, fitted(name).probabilities.iloc[rows], atol=1e-6
    )
    assert shuffled.labels.tolist() == fitted(name).labels.iloc[rows].tolist()


def test_a_second_fit_of_the_same_shape_compiles_nothing(name, caplog):
    fitted(name)
    with jax.log_compiles(), caplog.at_level(logging.WARNING):
        jax.jit(lambda x: x + 1)(1)
        assert "Compiling" in caplog.text
        caplog.clear()
        run(name, *ordinary(seed=1))
    assert "Compiling" not in caplog.text


def test_unused_items_annotators_and_classes_are_kept_and_have_no_effect(name):
    votes, truth = ordinary()
    padded = np.pad(votes, ((0, 1), (0, 1)), constant_values=-1)
    needs = quick(name).uses_features == "required"
    options = {"features": pd.DataFrame(features_of(truth))} if needs else {}
    result = run(name, padded, truth, classes=range(1461), **options)
    assert result.probabilities.shape == (ITEMS + 1, 1461)
    assert result.annotators["votes"].iloc[-1] == 0
    assert pd.isna(result.labels.iloc[-1])
    kept = result.probabilities.iloc[:-1, :CLASSES]
    np.testing.assert_allclose(kept, fitted(name).probabilities, atol=1e-5)
    np.testing.assert_allclose(result.probabilities.iloc[-1, :CLASSES], kept.mean(), atol=0.01)


@compiled_anew()
def test_500_annotators_who_agree_do_not_underflow(name):
    truth = np.arange(12) % 2
    assert run(name, np.tile(truth[:, None], 500), truth).labels.tolist() == truth.tolist()


@pytest.mark.parametrize("annotators", [1, 2])
@compiled_anew()
def test_too_few_annotators_give_labels_and_a_notice(name, annotators):
    votes, truth = panels.independent([panels.one_coin(0.95, CLASSES)] * annotators, ITEMS)
    result = run(name, votes, truth)
    assert (result.labels == truth).mean() > 0.85
    assert any("could not be estimated" in notice for notice in result.notices)


@compiled_anew()
def test_one_class_only(name):
    result = run(name, pd.DataFrame([["cat"] * 3] * 4), np.zeros(4, int), classes=["dog", "cat"])
    assert result.labels.tolist() == ["cat"] * 4


@compiled_anew()
def test_two_opposite_rows_give_no_nan(name):
    result = run(name, np.array([[1, 0, 1], [0, 1, 0]]), [1, 0])
    assert result.labels.notna().all()


@compiled_anew()
def test_a_gold_item_keeps_its_label_against_its_votes_and_spoils_no_others(name):
    votes, truth = ordinary()
    item = int(np.flatnonzero((votes == 0).all(1))[0])
    result = run(name, votes, truth, gold={item: 2}, class_prior=[1, 1, 1])
    assert result.probabilities.loc[item, 2] == 1
    assert (result.labels == truth).mean() > 0.9


# `majority` estimates nothing, and in `kos` gold informs only the class balance.
@compiled_anew(name for name in FOR_LABELS if name not in ("majority", "kos"))
def test_gold_tells_the_fit_which_of_two_camps_to_believe(name):
    """The camps answer unrelated questions equally well, so the votes alone favour neither."""
    camp = [panels.one_coin(0.9, CLASSES)] * 3
    votes, answers = zip(*(panels.independent(camp, ITEMS, seed=s) for s in (0, 1)), strict=True)
    votes = np.where(ordinary()[0] < 0, -1, np.hstack(votes))
    options = {"class_prior": [1, 1, 1]}
    if quick(name).uses_features == "required":
        options["features"] = features_of(answers[0]) + 4 * np.eye(6)[answers[1] + 3]
    for believed, other in answers, answers[::-1]:
        result = run(name, votes, believed, gold=dict(enumerate(believed[:GOLD])), **options)
        unchecked = (np.arange(ITEMS) >= GOLD) & (believed != other)
        assert (result.labels == believed)[unchecked].mean() > 0.7


def test_predicts_new_items_also_after_a_reload(name, tmp_path):
    model = fitted(name).model
    votes, truth = ordinary(seed=1)
    before = predict(model, votes, truth)
    assert (before.labels == truth).mean() > 0.88
    model.save(tmp_path / "model")
    after = predict(blindens.load(tmp_path / "model"), votes, truth)
    pd.testing.assert_frame_equal(before.probabilities, after.probabilities, check_exact=True)


def test_a_new_batch_size_compiles_nothing_and_padding_changes_nothing(name, caplog, monkeypatch):
    model, (votes, truth) = fitted(name).model, ordinary(seed=1)
    predict(model, votes[:1], truth[:1])
    with jax.log_compiles(), caplog.at_level(logging.WARNING):
        found = predict(model, votes, truth)
    assert "Compiling" not in caplog.text
    monkeypatch.setattr(type(model.method), "accepts_padding", False)
    expected = predict(model, votes, truth)
    np.testing.assert_allclose(found.probabilities, expected.probabilities, atol=1e-5)


def test_a_newcomer_counts_as_a_typical_annotator(name):
    votes = pd.DataFrame({0: [0, 1, None], "newcomer": [0, 1, 2]}, dtype="Int64")
    result = predict(fitted(name).model, blindens.read_votes(votes, format="wide"), [0, 1, 2])
    assert result.labels.tolist() == [0, 1, 2]


@compiled_anew(name for name in FOR_LABELS if build(name).batchable)
def test_a_batchable_method_gives_the_same_under_vmap(name):
    method = quick(name)
    needs = method.uses_features == "required"
    problems = [
        Problem(
            panel=panels.dense(votes, CLASSES),
            groups=(0, 0, 0, 1, 2, 3) if method.uses_groups else None,
            features=features_of(truth).astype(np.float32) if needs else None,
        )
        for votes, truth in map(ordinary, (0, 1))
    ]
    keys = jax.random.split(jax.random.key(0), 2)
    stacked = jax.tree.map(lambda *leaves: np.stack(leaves), *problems)
    together = jax.jit(jax.vmap(method.fit))(stacked, keys)
    alone = [method.fit(*pair).probabilities for pair in zip(problems, keys, strict=True)]
    np.testing.assert_allclose(together.probabilities, alone, atol=0.01)

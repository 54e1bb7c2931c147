"""One path serves every kind: updates, subsets, outside methods, and a kind that is new."""

import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import blindens
from blindens import InputError, kinds
from blindens.datasets import simulate
from blindens.kinds import KINDS, kind_named
from blindens.kinds.ratings import Ratings
from blindens.methods import Fit, Method

every_kind = pytest.mark.parametrize("kind", KINDS[1:-1])
listed_kinds = pytest.mark.parametrize("kind", KINDS[2:-1])


@cache
def drawn(kind):
    data = simulate(0, kind=kind)
    return data, data.votes.to_frame(), blindens.aggregate(data.votes, groups=data.groups)


@cache
def begun(kind):
    """A model of the first 30 items, which are too few to show the groups."""
    data, frame, _ = drawn(kind)
    return blindens.aggregate(frame.query("item < 30"), kind=kind, groups=data.groups).model


def distance(one, other):
    """The share of labels that differ; for ratings, the squared change over the variance."""
    one, other = one.labels, other.labels.loc[one.labels.index]
    if one.dtype.kind == "f":
        return ((one - other) ** 2).mean() / one.var()
    return (one != other).mean()


@every_kind
def test_an_update_comes_close_to_a_fit_on_all_items(kind, tmp_path):
    data, frame, whole = drawn(kind)
    (first := begun(kind)).save(tmp_path / "model")
    model = blindens.load(tmp_path / "model").update(frame.query("30 <= item < 500"))
    model = model.update(frame.query("item >= 500"))
    before, after = (each.predict(frame) for each in (first, model))
    assert distance(after, whole) < distance(before, whole)
    score = "correlation" if kind == "ratings" else "accuracy"
    assert data.score(after)[score] == pytest.approx(data.score(whole)[score], abs=0.005)
    with pytest.raises(InputError, match="already learnt from"):
        model.update(frame.query("item == 7"))


@listed_kinds
def test_an_update_learns_that_a_newcomer_is_no_good(kind):
    frame, model = drawn(kind)[1], begun(kind)
    later, cells = frame.query("item >= 500"), frame.filter(regex="^(label|p_)").columns
    own = later.query("annotator == 9").copy()
    shift = 5 if kind == "questions" else 1  # to the same question of the item before
    own[cells] = np.roll(own[cells], shift, axis=0)
    later = pd.concat([later, own.assign(annotator=77)])
    updated = model.update(later)
    pair = later.query("annotator in (8, 77)")
    before, after = (each.predict(pair) for each in (model, updated))
    if kind == "answers":  # two answers always tie or differ, so the labels show too little
        assert (after.to_frame()["confidence"] > before.to_frame()["confidence"]).mean() > 0.9
    else:
        alone = later.query("annotator == 8")
        assert distance(after, updated.predict(alone)) < distance(before, model.predict(alone)) / 2


def test_an_update_of_questions_may_leave_one_out_but_adds_no_class():
    frame, model = drawn("questions")[1], begun("questions")
    later = frame.query("item >= 500")
    updated = model.update(later.query("question != 2"))
    assert distance(updated.predict(frame), model.predict(frame)) < 0.05
    with pytest.raises(InputError, match="cannot add a class"):
        model.update(later.assign(label=later["label"].replace({0: 44})))


@listed_kinds
def test_a_model_saved_without_counts_says_why_it_cannot_be_updated(kind):
    folder = Path(__file__).parent / "models"
    with pytest.raises(InputError, match="earlier blindens"):
        blindens.load(folder / f"{kind}.model").update(folder / f"{kind}_votes.csv")


@every_kind
def test_subsets_give_what_the_model_predicts_from_the_annotators_kept(kind):
    data, frame, result = drawn(kind)
    table = result.subsets()
    assert table.index.tolist() == list(range(10, 0, -1)) and table["agreement"][10] == 1
    fewer = result.model.predict(frame[frame["annotator"].isin(table["kept"][3])])
    assert table["agreement"][3] == pytest.approx(1 - distance(result, fewer), abs=2e-3)
    audited = result.audit(data.truth.loc[:99]).subsets()
    if kind == "ratings":
        assert audited["error"][10] < audited["error"][1]
    else:
        assert audited["accuracy"][10] > audited["accuracy"][1]


@listed_kinds
def test_subsets_of_annotators_who_each_skip_most_items(kind):
    votes = simulate(0, kind=kind, items=30, annotators=4, group=0, missing=0.7).votes
    table = blindens.aggregate(votes, method=kind_named(kind).baseline).subsets()
    assert table["cost"].is_monotonic_decreasing and table["agreement"][1] < 0.9


@dataclass(frozen=True, kw_only=True)
class First(Method):
    """Believe each item's first vote."""

    kinds = "ratings", "probabilities", "answers", "questions"

    def fit(self, problem, key):
        return Fit(params={}, probabilities=self.posterior({}, problem))

    def posterior(self, params, problem):
        votes = problem.panel
        first = np.searchsorted(votes.item, np.arange(votes.items))
        if votes.classes:
            return np.eye(votes.classes)[votes.label[first]]
        if votes.value.dtype.kind == "f":
            return np.c_[votes.value[first], np.ones(votes.items)]
        return 1.0 * (votes.label == votes.label[first][votes.item])


@listed_kinds
def test_an_outside_method_fits_predicts_and_is_reported(kind):
    data, frame, _ = drawn(kind)
    result = blindens.aggregate(data.votes, method=First())
    first = blindens.aggregate(
        frame.query("annotator == 0"), kind=kind, method=kind_named(kind).baseline
    )
    assert distance(result, first) == 0 == distance(result.model.predict(frame), first)
    assert "First" in result.summary(data.truth) and len(result.annotators) == 10
    with pytest.raises(InputError, match="takes the kind"):
        blindens.aggregate(np.eye(3, dtype=int), method=First())


@dataclass(frozen=True, kw_only=True)
class Flat(First):
    def posterior(self, params, problem):
        return np.ones(problem.panel.items)


@listed_kinds
def test_an_answer_of_the_wrong_shape_is_refused(kind):
    with pytest.raises(InputError, match=r"Flat gave an array of shape \(\d+,\).* must be"):
        blindens.aggregate(drawn(kind)[0].votes, method=Flat())


def test_a_model_of_a_signed_scale_reads_minus_one_as_a_rating(tmp_path):
    model = blindens.aggregate([[-2, -1], [0, 1], [2, 2]], kind="ratings", method="mean").model
    model.save(tmp_path / "model")
    batch = [[-1, -1], [2, 3], [0, -1]]
    for votes in batch, blindens.read_votes(batch, kind="ratings", missing=()):
        assert blindens.load(tmp_path / "model").predict(votes).labels.tolist() == [-1, 2.5, -0.5]


class Durations(Ratings):
    """Positive numbers, which are pooled on a logarithmic scale."""

    name = "durations"

    def encode_listed(self, *given):
        panel, gold = super().encode_listed(*given)
        return type(panel)(**{**vars(panel), "value": np.log(panel.value)}), np.log(gold)

    def decode(self, model, votes, rows, panel, posterior):
        value = np.exp(posterior[:, 0])
        return super().decode(model, votes, rows, panel, np.c_[value, value * posterior[:, 1]])


def test_a_new_kind_needs_one_module_and_its_name(monkeypatch, tmp_path):
    monkeypatch.setattr(kinds, "KINDS", (*KINDS, "durations"))
    monkeypatch.setitem(sys.modules, "blindens.kinds.durations", SimpleNamespace(KIND=Durations()))
    _, frame, _ = drawn("ratings")
    frame = frame.assign(label=np.exp(frame["label"]))
    plain = blindens.aggregate(frame, kind="durations", method="mean")
    geometric = np.exp(np.log(frame["label"]).groupby(frame["item"]).mean())
    np.testing.assert_allclose(plain.labels, geometric, 1e-5)

    blindens.aggregate(frame.query("item < 500"), kind="durations").model.save(tmp_path / "model")
    result = blindens.load(tmp_path / "model").update(frame.query("item >= 500")).predict(frame)
    assert result.model.kind == "durations" and len(result.subsets()) == 10
    assert np.corrcoef(np.log(result.labels), np.log(geometric))[0, 1] > 0.9
    assert "factor" in result.audit(geometric[:50]).summary() + result.summary()

"""The models of the other kinds, against closed forms, brute force and known parameters."""

from itertools import product
from math import prod

import jax
import krippendorff
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import blindens
from blindens.datasets import simulate
from blindens.kinds import KINDS, kind_named
from blindens.methods import Ordinal
from blindens.stats.flattening import SHARED_ERRORS
from tests import panels

RNG = np.random.default_rng


def rated(items=3000):
    rng, group = RNG(0), np.array([1, 1, 1, 0, 0, 0, 0])
    truth, shared = rng.standard_normal((2, items, 1))
    offset, scale = np.linspace(-1, 1, 7), np.array([1, 1.2, 0.8, 1.4, 0.6, 1, 1])
    noise = np.array([0.3, 0.3, 0.3, 0.5, 0.6, 1, 1.5])
    votes = 5 + offset + scale * (truth + group * shared) + noise * rng.standard_normal((items, 7))
    return votes, 5 + truth[:, 0], offset, scale, np.hypot(noise, group * scale)


def test_ratings_recover_each_annotator_and_have_errors_that_hold():
    votes, truth, offset, scale, noise = rated()
    result = blindens.aggregate(votes, kind="ratings")
    table, found = result.annotators, result.to_frame()
    assert table["group"].tolist() == [0, 0, 0, 1, 2, 3, 4]
    np.testing.assert_allclose(np.diff(table["offset"]), np.diff(offset), atol=0.1)
    np.testing.assert_allclose(
        table["scale"] / table["scale"].mean(), scale / scale.mean(), atol=0.1
    )
    # The best rater is held near the others, since its precision might be an echo.
    np.testing.assert_allclose(table["noise"].drop(3), np.delete(noise, 3), atol=0.08)
    assert table["correlation"].idxmax() == 3
    value = truth.mean() + (found["label"] - found["label"].mean()) * table["scale"].mean()
    own = np.sqrt(found["standard_error"] ** 2 - result.model.params["shared_variance"]).mean()
    assert 0.75 * own < np.std(value - truth) < own


def test_ratings_are_the_posterior_of_the_joint_normal():
    votes = rated()[0]
    model = blindens.aggregate(votes, kind="ratings").model
    p, fitted = model.params, {k: v[:7] for k, v in model.params["loadings"].items()}
    slope, group = fitted["slope"], p["group"][:7]
    shared = (group[:, None] == group) * p["loadings"]["shared"][group]
    weights = np.linalg.solve(
        np.outer(slope, slope) * (1 + shared) + np.diag(fitted["noise"]), slope
    )
    standard = (votes[:20] - p["origin"][:7, 0]) / p["unit"][:7] - fitted["offset"][:, 0]
    found = model.predict(votes[:20]).to_frame()  # none of whose votes is wild
    scale = p["scale"] * p["stretch"][:7].mean()
    value = p["centre"] + p["lift"][:7].mean() + scale * standard @ weights
    np.testing.assert_allclose(found["label"], value, 1e-4)
    variance = scale**2 * (1 - slope @ weights) + p["shared_variance"]
    np.testing.assert_allclose(found["standard_error"], np.sqrt(variance), 1e-3)


def test_gold_sets_the_scale_and_a_rater_may_have_its_own():
    votes, truth, *_ = rated()
    votes[:, 3], votes[:, 4] = 20 * votes[:, 3], 10 - votes[:, 4]
    result = blindens.aggregate(votes, kind="ratings")
    assert abs(result.labels - truth).mean() < 0.5
    assert result.annotators["flags"].tolist() == [""] * 4 + ["worse than chance", "", ""]
    labels = blindens.aggregate(votes, kind="ratings", gold=dict(enumerate(10 * truth[:60]))).labels
    assert (labels[:60] == 10 * truth[:60]).all() and abs(labels - 10 * truth).mean() < 3.5


def test_a_sparse_crowd_of_raters():
    data = simulate(0, kind="ratings", items=1500, annotators=150, group=0, missing=0.97)
    own, mean = (data.score(blindens.aggregate(data.votes, method=m)) for m in ("auto", "mean"))
    assert own["correlation"] > mean["correlation"] + 0.02


def test_probabilities_recover_sharpness_and_survive_zeros_and_a_contrary_voter():
    rng, sharpness = RNG(1), np.array([0.5, 1, 1.5, 1, -1])
    logits = rng.standard_normal((3000, 1, 3))
    votes = softmax(sharpness[:, None] * (logits + 0.5 * rng.standard_normal((3000, 5, 3))), 2)
    votes[:, 3] = np.eye(3)[votes[:, 3].argmax(1)]
    result = blindens.aggregate(votes.round(2), kind="probabilities")
    found = result.annotators["sharpness"].to_numpy()
    np.testing.assert_allclose(found[[0, 2, 4]] / found[1], sharpness[[0, 2, 4]], atol=0.15)
    assert result.annotators["flags"].tolist() == [""] * 4 + ["worse than chance"]
    assert abs(result.probabilities - softmax(logits[:, 0], 1)).to_numpy().mean() < 0.05


def test_gold_calibrates_a_pool_that_is_too_bold():
    rng = RNG(2)
    logits = rng.standard_normal((3000, 1))
    truth = pd.Series(1 * (rng.random(3000) < expit(logits[:, 0])))
    votes = expit(1 + 3 * (logits + 0.3 * rng.standard_normal((3000, 5))))
    blind, told = (
        abs(
            blindens.aggregate(votes, kind="probabilities", gold=gold).probabilities[1]
            - expit(logits[:, 0])
        )
        for gold in (None, truth[:300])
    )
    assert told[300:].mean() < blind[300:].mean() / 2


def test_the_chance_of_an_answer_is_that_of_brute_force():
    data = simulate(0, kind="answers", annotators=4, group=0)
    model = blindens.aggregate(data.votes).model
    fitted, votes = model.params["model"], ["a", "b", "a", "c"]

    def likelihood(truth, ease, variety):
        total, wrong = 1.0, []
        for ability, vote in zip(fitted["ability"], votes, strict=False):
            right = expit(ability + ease)
            if vote == truth:
                total *= right
            else:
                total *= (1 - right) * (wrong.count(vote) or variety) / (variety + len(wrong))
                wrong.append(vote)
        return total

    grid = list(product(enumerate(fitted["ease"]), range(3)))
    joint = [
        sum(
            prod([fitted["mix"][i, j], likelihood(t, e, fitted["variety"][i, j])])
            for (i, e), j in grid
        )
        for t in "abcz"
    ]
    found = model.predict([votes]).probabilities["probability"]
    np.testing.assert_allclose(found, (1 - SHARED_ERRORS) * np.array(joint[:3]) / sum(joint), 1e-3)


def test_answers_recover_each_accuracy():
    data = simulate(0, kind="answers")
    votes = data.votes.to_frame()
    real = (
        (votes["label"] == data.truth[votes["item"]].to_numpy()).groupby(votes["annotator"]).mean()
    )
    np.testing.assert_allclose(
        blindens.aggregate(data.votes).annotators["accuracy"], real, atol=0.07
    )


def test_an_annotator_is_judged_on_a_rare_question_by_the_others():
    rng, skill = RNG(3), np.array([0.95, 0.6, 0.6, 0.8, 0.8])
    truth = rng.integers(2, size=(400, 1, 3))
    cells = np.where(rng.random((400, 5, 3)) < skill[:, None], truth, 1 - truth)
    cells[8:, :, 2], cells[0, :, 2] = -1, [1, 0, 0, -1, -1]
    assert blindens.aggregate(cells, kind="questions").labels[0, 2] == 1


def test_a_harsh_judge_is_measured_and_not_flagged():
    rng = RNG(4)
    truth = rng.integers(1, 6, 600)
    votes = (truth[:, None] + [0, 0, 0, 0, -1] + rng.normal(0, 0.45, (600, 5))).round().clip(0, 5)
    assert blindens.aggregate(votes, method="majority").annotators["accuracy"][4] < 0.3
    result = blindens.aggregate(votes, kind="ordered", gold={0: 3.67})
    table, frame = result.annotators, result.to_frame()
    assert table["harshness"][4] - table["harshness"][:4].mean() == pytest.approx(1, abs=0.15)
    assert not table["flags"].any() and result.votes.classes.tolist() == [0, 1, 2, 3, 4, 5]
    assert frame["label"][0] == 4 and abs(frame["label"] - truth).mean() < 0.12
    np.testing.assert_allclose(frame["expected"], result.probabilities @ np.arange(6))


def test_the_median_is_the_middle_vote():
    votes = [[1, 1, 4, 5, 3], [2, 2, 2, 5, 5]]
    for kind in "ordered", "ratings":
        assert blindens.aggregate(votes, kind=kind, method="median").labels.tolist() == [3, 2]


@pytest.mark.parametrize(
    ("kind", "score", "gain"),
    [
        ("ordered", "mean_absolute_error", -0.08),
        ("ratings", "correlation", 0.015),
        ("probabilities", "log_loss", -0.04),
        ("answers", "accuracy", 0.1),
        ("questions", "accuracy", 0.04),
    ],
)
@pytest.mark.slow
def test_voters_that_err_together_count_for_less(kind, score, gain):
    data = simulate(0, kind=kind)
    own, plain = (
        blindens.aggregate(data.votes, method=name) for name in panels.default_and_baseline(kind)
    )
    assert own.annotators["group"].tolist() == data.groups.tolist()
    assert (data.score(own)[score] - data.score(plain)[score]) / gain > 1


@pytest.mark.parametrize("kind", ["ratings", "probabilities", "answers", "questions"])
@pytest.mark.slow
def test_independent_voters_form_no_group(kind):
    result = blindens.aggregate(simulate(0, kind=kind, dependence=0).votes)
    assert result.annotators["group"].is_unique


@pytest.mark.parametrize(
    ("kind", "level"), [("ordered", "ordinal"), ("ratings", "interval"), ("answers", "nominal")]
)
def test_alpha_is_on_the_right_scale(kind, level):
    cells = simulate(1, kind="ordered", items=80, missing=0.5).votes.to_frame()
    cells = cells.pivot(index="item", columns="annotator", values="label").to_numpy(float) ** 2
    alpha = blindens.aggregate(cells, kind=kind, method=kind_named(kind).baseline).agreement.alpha
    assert alpha.value == pytest.approx(krippendorff.alpha(cells.T, level_of_measurement=level))
    assert alpha.low < alpha.value < alpha.high


def test_questions_with_different_classes_do_not_agree_by_that_alone():
    cells = RNG(5).integers(2, size=(500, 3, 2)) + np.array([0, 2])
    assert (
        abs(blindens.aggregate(cells, kind="questions", method="plurality").agreement.alpha.value)
        < 0.06
    )


@pytest.mark.parametrize("picked", [[5], [3], [4, 5]])
def test_gold_from_one_part_of_the_scale_does_no_harm(picked):
    rng = RNG(6)
    value = rng.normal(3, 1, (200, 1))
    votes, truth = (
        (value + rng.normal(0, 0.5, (200, 5))).round().clip(1, 5),
        value[:, 0].round().clip(1, 5),
    )
    gold = pd.Series(truth)[np.isin(truth, picked)][: 8 * len(picked)]
    blind, told = (blindens.aggregate(votes, kind="ratings", gold=g).labels for g in (None, gold))
    assert abs(told - truth).mean() < abs(blind - truth).mean() + 0.04


def test_teams_that_share_no_item_keep_the_gap_between_their_batches():
    rng, votes = RNG(7), np.full((200, 6), np.nan)
    truth = rng.normal(np.repeat([3, 5], 100), 0.5)
    votes[:100, :3], votes[100:, 3:] = np.split(rng.normal(truth[:, None], 0.4, (200, 3)), 2)
    result = blindens.aggregate(votes, kind="ratings")
    assert abs(result.labels - truth).mean() < 0.22
    assert result.model.predict(votes[:100] + 10).labels.min() > 9


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["answers", "questions"])
def test_a_small_even_panel_does_as_well_as_plain_voting(kind):
    losses = []
    for rng in map(RNG, range(8)):
        if kind == "answers":
            truth = np.arange(100)
            cells = np.where(
                rng.random((100, 4)) < 0.6, truth[:, None], rng.integers(10**4, 10**6, (100, 4))
            )
        else:
            truth = rng.integers(2, size=(100, 2))
            cells = truth[:, None] ^ (rng.random((100, 3, 2)) < 0.2)
        own, plain = (
            blindens.aggregate(cells, kind=kind, method=m).labels
            for m in panels.default_and_baseline(kind)
        )
        losses.append(np.mean(plain == truth.ravel()) - np.mean(own == truth.ravel()))
    assert np.mean(losses) < 0.015 and max(losses) < 0.06


@pytest.mark.parametrize("share", [0.8, 1])
@pytest.mark.slow
def test_the_summary_of_ordered_votes_tells_of_the_groups_that_are_shown(share):
    result = blindens.aggregate(simulate(0, kind="ordered").votes, method=Ordinal(share=share))
    assert result.annotators["group"].tolist() == [0, 0, 0, 0, 1, 2, 3, 4, 5, 6]
    summary = result.diagnostics["summary"]
    assert "of the weight. It found 1 group (4 annotators)" in summary
    assert ("The rest is auto's." in summary) == (share < 1)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS[1:])
def test_every_kind_gives_the_same_labels_in_double_precision(kind):
    votes = simulate(0, kind=kind, items=200).votes
    single = blindens.aggregate(votes).to_frame().select_dtypes(float)
    with jax.enable_x64(True):
        double = blindens.aggregate(votes).to_frame().select_dtypes(float)
    np.testing.assert_allclose(double, single, atol=0.02)


@pytest.mark.parametrize(
    ("items", "share", "missing", "gain"), [(80, 0.07, 0, 0.15), (600, 0.3, 0.85, -0.05)]
)
def test_a_question_keeps_a_class_that_its_voters_often_miss(items, share, missing, gain):
    rng = np.random.default_rng(0)
    truth = rng.random((items, 1, 3)) < share
    votes = rng.random((items, 12, 3)) < np.where(truth, 0.5, 0.4 * share)
    unseen = rng.random((items, 12, 1)) < missing
    unseen[:, 0] &= ~unseen.all(1)
    result = blindens.aggregate(np.where(unseen, -1, votes), kind="questions")
    said, truth = result.labels.to_numpy() == 1, truth.ravel()
    counted = ((votes & ~unseen).sum(1) / (~unseen).sum(1)).ravel() > 0.5
    ours, plain = (2 * (x & truth).sum() / (x.sum() + truth.sum()) for x in (said, counted))
    assert ours > plain + gain


def test_half_of_a_panel_that_copies_one_answer_is_found():
    rng = np.random.default_rng(0)
    right = rng.random((400, 6)) < expit(rng.normal(size=(400, 1)) / 2)
    votes = np.where(right, 0, rng.integers(1, 20, (400, 6)))
    votes[:, 1:3] = np.where(rng.random((400, 2)) < 0.7, votes[:, :1], votes[:, 1:3])
    result = blindens.aggregate(votes, kind="answers")
    assert result.annotators["group"].iloc[:3].nunique() == 1
    assert result.annotators["group"].nunique() == 4

import os

import numpy as np
import pandas as pd
import pytest

import blindens
from blindens import datasets
from blindens.methods import Auto, Ordinal
from blindens.stats import metrics
from tests import panels
from tests.methods.auto.test_hard_panels import draw, rules

ITEMS = 2000


def weak_voter_and_three_good_ones(copies, fidelity=1.0):
    sources = [panels.one_coin(accuracy, 2) for accuracy in (0.62, 0.85, 0.85, 0.85)]
    members = [panels.one_coin(fidelity, 2)] * copies + [np.eye(2)] * 3
    return panels.grouped(sources, members, [0] * copies + [1, 2, 3], ITEMS)


@pytest.mark.parametrize("fidelity", [1.0, 0.95])
@pytest.mark.parametrize("name", ["auto", "tree"])
def test_five_copies_of_a_weak_voter_count_once(name, fidelity):
    votes, truth = weak_voter_and_three_good_ones(5, fidelity)
    result = blindens.aggregate(votes, method=name)
    assert (result.labels == truth).mean() > 0.925  # the three alone reach 0.939
    assert result.annotators["group"].iloc[:5].nunique() == 1
    assert result.annotators["group"].nunique() == 4
    assert (
        "err together" in result.diagnostics["summary"]
        or "count once" in result.diagnostics["summary"]
    )


def test_copies_do_not_raise_the_confidence():
    votes, _ = weak_voter_and_three_good_ones(1)
    once, copied = (
        blindens.aggregate(votes[:, c]) for c in ([0, 1, 2, 3], [0, 1, 2, 3, 1, 1, 0, 1])
    )
    np.testing.assert_allclose(copied.probabilities, once.probabilities, atol=0.01)


def test_a_copy_speaks_for_its_original_on_new_items():
    model = blindens.aggregate(weak_voter_and_three_good_ones(5)[0]).model
    new = np.full((3, 8), -1)
    new[0, 0] = new[1, 4] = new[2, :5] = 1
    assert np.ptp(model.predict(new).probabilities[1]) < 1e-6


def test_annotators_who_are_always_right_are_not_taken_for_copies():
    truth = np.arange(60) % 2
    votes = np.stack([truth, truth, np.where(np.arange(60) < 20, 1 - truth, truth)], 1)
    result = blindens.aggregate(votes)
    assert result.labels.tolist() == truth.tolist()
    assert "count once" not in result.diagnostics["summary"]


def test_independent_annotators_get_nearly_the_true_models_labels_and_calibration():
    votes, truth = independent()
    result = blindens.aggregate(votes)
    accuracy = np.linspace(0.55, 0.8, 8)
    best = (2 * votes - 1) @ np.log(accuracy / (1 - accuracy)) > 0
    assert (result.labels == truth).mean() > (best == truth).mean() - 0.005
    assert metrics.scores(result.probabilities.to_numpy(), truth)["calibration_error"] < 0.04


def hard_items():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=ITEMS)
    right = rng.beta(2.5, 1, (ITEMS, 1)) * np.linspace(0.85, 1, 8)
    return np.where(rng.random((ITEMS, 8)) < right, truth[:, None], 1 - truth[:, None]), truth


def test_hard_items_bring_the_blend_which_is_better_calibrated():
    votes, truth = hard_items()
    auto, plain, vote = (
        blindens.aggregate(votes, method=m) for m in ("auto", "dawid_skene", "majority")
    )
    assert auto.diagnostics["chose"] == "blend"
    assert sum(auto.diagnostics["shares"].values()) == pytest.approx(1)
    errors = [
        metrics.scores(r.probabilities.to_numpy(), truth)["calibration_error"]
        for r in (auto, plain)
    ]
    assert errors[0] < 0.5 * errors[1]
    by_vote = metrics.scores(vote.probabilities.to_numpy(), truth)["accuracy"]
    assert (auto.labels == truth).mean() > by_vote - 0.01
    np.testing.assert_allclose(
        auto.model.predict(votes).probabilities, auto.probabilities, atol=1e-5
    )


def test_gold_items_expose_a_lying_majority():
    liars = [panels.one_coin(a, 2) for a in [0.2] * 5 + [0.75] * 3]
    votes, truth = panels.independent(liars, ITEMS)
    assert (blindens.aggregate(votes).labels == truth).mean() < 0.1
    informed = blindens.aggregate(votes, gold=dict(enumerate(truth[:20])))
    assert (informed.labels == truth).mean() > 0.9


def test_rules_do_not_collapse_to_one_class():
    rng = np.random.default_rng(0)
    truth, emits = rng.integers(2, size=ITEMS), np.arange(8) % 2
    votes = np.where(
        rng.random((ITEMS, 8)) < np.where(truth[:, None] == emits, 0.3, 0.04), emits, -1
    )
    result = blindens.aggregate(votes)
    assert result.diagnostics["chose"] == "rules"
    fired = (votes >= 0).any(1)
    assert (result.labels[fired] == truth[fired]).mean() > 0.85


def test_a_crowd_with_a_rare_class_is_not_taken_for_rules():
    rng = np.random.default_rng(0)
    truth = (rng.random(ITEMS) < 0.02).astype(int)
    item = np.repeat(np.arange(ITEMS), 3)
    label = np.where(rng.random(len(item)) < 0.01, 1 - truth[item], truth[item])
    frame = pd.DataFrame(
        {"item": item, "annotator": rng.integers(400, size=len(item)), "label": label}
    )
    assert blindens.aggregate(frame).diagnostics["chose"] != "rules"


@pytest.mark.skipif(not os.environ.get("BLINDENS_DATA"), reason="BLINDENS_DATA is not set")
@pytest.mark.parametrize(
    ("name", "method", "gain"),
    [("magic", "dependent", 0), ("rte", "auto", 0.02), ("youtube", "auto", 0.03)],
)
def test_real_sets_are_labelled_better_than_by_majority_vote(name, method, gain):
    data = datasets.load(name)
    ours, vote = (
        data.score(blindens.aggregate(data.votes, method=m, groups=data.groups).probabilities)
        for m in (method, "majority")
    )
    assert ours["accuracy"] > vote["accuracy"] + gain


def test_a_large_panel_that_errs_together_is_still_sure_of_unanimous_items():
    rng = np.random.default_rng(0)
    truth, hard = rng.integers(5, size=(400, 1)), rng.random((400, 1)) < 0.35
    misled = hard & (rng.random((400, 120)) < rng.random((400, 1)))
    result = blindens.aggregate(np.where(misled, (truth + 1) % 5, truth))
    assert result.diagnostics["chose"] == "blend"
    assert result.probabilities.max(axis=1)[~hard[:, 0]].min() > 0.9


def independent():
    return panels.independent([panels.one_coin(a, 2) for a in np.linspace(0.55, 0.8, 8)], ITEMS)


def one_label_rules():
    return draw(rules, 0)


@pytest.mark.parametrize(
    ("panel", "choice"),
    [
        (independent, "blend"),
        (hard_items, "blend"),
        (lambda: weak_voter_and_three_good_ones(5, 0.95), "tree"),
        (one_label_rules, "rules"),
    ],
)
def test_an_update_comes_close_to_a_refit_and_learns_about_a_newcomer(panel, choice, tmp_path):
    votes, truth = panel()
    half = len(votes) // 2
    first = blindens.aggregate(votes[:half])
    assert first.diagnostics["chose"] == choice
    first.model.save(tmp_path / "model")
    newcomer = np.where(np.arange(len(votes)) < half, -1, truth)
    both = np.c_[votes, newcomer]
    model = blindens.load(tmp_path / "model").update(both[half:])
    assert model._fitted.votes == (both >= 0).sum()

    def right(model, votes):
        return (model.predict(votes[half:]).probabilities.idxmax(axis=1) == truth[half:]).mean()

    assert right(model, both) > right(blindens.aggregate(both).model, both) - 0.015
    voice = np.full((1, both.shape[1]), -1)
    voice[0, -1] = 1
    learnt, typical = (m.predict(voice).probabilities.loc[0, 1] for m in (model, first.model))
    assert learnt > 0.6 and abs(learnt - typical) > 0.005


def test_plain_voting_gives_way_as_updates_bring_more_votes():
    votes, _ = independent()
    first = blindens.aggregate(votes[:12])
    assert first.diagnostics["chose"] == "plain" and first.diagnostics["shares"]["plain"] > 0.75
    model = first.model.update(votes[12:])
    assert model.params["plain"]["member"]["share"] < 0.05
    assert "plain voting" not in model.predict(votes).diagnostics["summary"]


def test_the_convergence_reported_is_that_of_the_models_used():
    votes, _ = independent()
    two = blindens.aggregate(votes[:, :2]).diagnostics
    assert (two["shares"], two["iterations"], two["converged"]) == ({"plain": 1}, 0, True)
    many = blindens.aggregate(votes).diagnostics
    assert many["iterations"] > 1 and many["converged"]


def test_without_the_blend_only_the_confusion_matrices_are_left():
    result = blindens.aggregate(hard_items()[0], method=Auto(without=("blend", "plain")))
    assert result.diagnostics["shares"] == {"confusion": 1}


def test_the_report_names_the_copies_that_the_fit_merged():
    votes, _ = weak_voter_and_three_good_ones(5, 0.999)
    result = blindens.aggregate(votes)
    assert "drops 4" in result.diagnostics["summary"]
    assert result.annotators["duplicate_of"].dropna().index.tolist() == [0, 1, 2, 3, 4]


def two_traits():
    angles = np.linspace(0, 2.2, 24)  # each annotator judges by its own mix of two traits
    traits = np.random.default_rng(0).normal(size=(ITEMS, 2))
    return (traits @ [np.cos(angles), np.sin(angles)] > 0).astype(int)


def three_alike_and_one_other():
    return panels.grouped([panels.one_coin(0.8, 3)] * 2, [np.eye(3)] * 4, [0, 0, 0, 1], ITEMS)[0]


def two_camps():
    sources = [panels.one_coin(accuracy, 2) for accuracy in (0.55, 0.8, 0.8, 0.8)]
    members = [panels.one_coin(0.9, 2)] * 7 + [np.eye(2)] * 3
    return panels.grouped(sources, members, [0] * 7 + [1, 2, 3], ITEMS)[0]


def doubts(result):
    return [n for n in result.notices if n.startswith("The votes cannot settle who is right")]


@pytest.mark.parametrize(
    ("panel", "why"),
    [
        (two_traits, "the labels do not explain"),
        (three_alike_and_one_other, "may be experts"),
        (two_camps, "two camps"),
    ],
)
def test_one_notice_says_when_the_votes_cannot_settle_who_is_right(panel, why):
    result = blindens.aggregate(panel())
    (notice,) = doubts(result)
    assert why in notice and "Check a random sample" in notice and "auto" not in notice
    assert "cannot settle" in result.diagnostics["summary"]
    for share in None, 0.5, 1:
        ordered = blindens.aggregate(panel(), kind="ordered", method=Ordinal(share=share))
        assert doubts(ordered) == [notice]


def test_that_doubt_is_how_sure_the_summary_is_until_checks_replace_it():
    result = blindens.aggregate(two_camps())
    assert "How sure Not sure. The votes cannot settle" in " ".join(result.summary().split())
    checked = result.labels[result.to_check(100)]
    taught = result.learn(checked)
    assert not doubts(taught)
    assert not any("settle" in repr(each) for each in (taught, result.audit(checked)))


def two_families_and_three_others():
    sources = [panels.one_coin(accuracy, 2) for accuracy in (0.6, 0.8, 0.8, 0.8, 0.8)]
    members = [panels.one_coin(0.9, 2)] * 7 + [np.eye(2)] * 3
    return panels.grouped(sources, members, [0] * 5 + [1, 1, 2, 3, 4], ITEMS)[0]


@pytest.mark.parametrize("panel", [lambda: independent()[0], two_families_and_three_others])
def test_a_panel_that_a_model_explains_raises_no_doubt(panel):
    result = blindens.aggregate(panel())
    assert not doubts(result) and "cannot settle" not in result.diagnostics["summary"]

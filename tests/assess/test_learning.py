import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import blindens
from blindens import InputError
from blindens.assess import learning
from blindens.datasets import simulate
from blindens.fit.corrections import classes, corrected
from blindens.report import plot_calibration
from tests.results import as_long, as_votes, coins, crowd, fitted, outvoted, result_of

RNG = np.random.default_rng


def accuracy(result, truth, checked):
    return (result.labels == truth).drop(checked.index).mean()


def confidence(result, checked):
    return result.probabilities.max(axis=1).drop(checked.index).mean()


@pytest.fixture(scope="module")
def misled():
    votes, truth = outvoted()
    result = fitted(votes)
    return result, truth, truth[result.to_check(100)]


def test_the_checks_find_the_one_who_is_right_and_how_sure_to_be(misled):
    result, truth, checked = misled
    before = result.probabilities.copy()
    taught = result.learn(checked)
    assert accuracy(result, truth, checked) < 0.65 and confidence(result, checked) > 0.95
    assert accuracy(taught, truth, checked) > 0.9
    assert confidence(taught, checked) == pytest.approx(0.92, abs=0.05)
    assert (taught.probabilities.to_numpy()[checked.index, checked] == 1).all()
    assert taught.annotators["accuracy"].idxmax() == 0
    assert taught.confusion[1].to_numpy().diagonal().max() < 0.7
    assert (result._labelling.exact_probabilities() == before).all(axis=None)


def test_a_class_that_all_call_too_often_is_called_less():
    rng = RNG(1)
    truth = pd.Series(rng.choice(2, 2000, p=[0.85, 0.15]))
    votes = truth.to_numpy()[:, None] | (rng.random((2000, 5)) < 0.45)
    result, checked = fitted(votes, steps=0), truth[:100]
    assert (
        accuracy(result, truth, checked)
        < 0.7
        < 0.93
        < accuracy(result.learn(checked), truth, checked)
    )


def test_a_panel_that_has_the_classes_backwards_is_turned_round():
    votes, truth = coins([0.2] * 5, 600, classes=2)
    checked = pd.Series(truth)[:100]
    assert accuracy(fitted(votes).learn(checked), truth, checked) > 0.9


def test_features_show_where_the_whole_panel_is_misled():
    rng = RNG(2)
    truth, topic = pd.Series(rng.integers(2, size=1000)), rng.integers(4, size=1000)
    seen = np.where(topic == 0, 1, truth)
    votes = seen[:, None] ^ (rng.random((1000, 5)) > 0.9)
    truth[topic == 0] = 0
    features = pd.DataFrame({"topic": np.array(list("abcd"))[topic]})
    result = blindens.aggregate(votes, features=features)
    taught = result.learn(checked := truth[:100])
    assert accuracy(result, truth, checked) < 0.8 < 0.95 < accuracy(taught, truth, checked)
    assert taught.model.predict(votes, features=features).labels[100:].equals(taught.labels[100:])


def test_a_group_shares_what_the_checks_show_of_its_members():
    rng = RNG(3)
    truth, good = rng.integers(2, size=3000), np.arange(400) < 200
    votes = truth[:, None] ^ (rng.random((3000, 400)) > np.where(good, 0.9, 0.5))
    votes[rng.random(votes.shape).argsort(1) >= 5] = -1
    checked = pd.Series(truth)[:100]
    alone, grouped = (
        accuracy(fitted(votes, steps=0, groups=groups).learn(checked), truth, checked)
        for groups in (None, good)
    )
    assert grouped > alone + 0.04


@pytest.mark.parametrize("count", [1, 4, 8, 100])
def test_with_few_checks_or_nothing_to_learn_it_stays_at_the_blind_fit(count):
    votes, truth = coins([0.9, 0.8, 0.7, 0.6, 0.6], 3000)
    result, truth = fitted(votes), pd.Series(truth)
    samples = [truth.sample(count, random_state=seed) for seed in range(5)]
    losses = [accuracy(result, truth, c) - accuracy(result.learn(c), truth, c) for c in samples]
    assert np.mean(losses) <= (0.004 if count >= learning.FEWEST else 0)


@pytest.mark.parametrize("way", ["corrections", "one class", "doubtful"])
def test_checks_that_are_no_random_sample_change_no_other_label(way):
    votes, truth = coins([0.8, 0.7, 0.7, 0.6], 1500)
    result, truth = fitted(votes), pd.Series(truth)
    checked = {
        "corrections": truth[result.labels != truth][:12],
        "one class": truth[truth == 1][:60],
        "doubtful": truth[result.to_check(60, aim="mistakes")],
    }[way]
    taught = result.learn(checked)
    assert taught.probabilities.drop(checked.index).equals(result.probabilities.drop(checked.index))
    assert taught.labels[checked.index].tolist() == checked.tolist()
    assert any("change no other label" in notice for notice in taught.notices)


def test_learning_twice_is_learning_from_both(misled):
    result, _, checked = misled
    twice, once = result.learn(checked[:40]).learn(checked[30:]), result.learn(checked)
    pd.testing.assert_frame_equal(twice.probabilities, once.probabilities)
    assert twice.audit().accuracy == once.audit().accuracy


@pytest.mark.parametrize(
    ("checked", "message"),
    [({}, "No item has been"), ({"x": 1}, "No item id"), ({0: 1, 1: "1x"}, "not among the")],
)
def test_bad_checks_get_a_clear_error(misled, checked, message):
    with pytest.raises(InputError, match=message):
        misled[0].learn(checked)


def test_a_model_knows_its_checks_but_not_other_items_under_their_ids(misled):
    result, truth, checked = misled
    with pytest.raises(InputError, match="no random sample of checked items"):
        result.audit()
    taught = result.learn(checked)
    for seen in taught, taught.model.predict(result.votes):
        with pytest.raises(InputError, match="seen their answers"):
            seen.audit(checked)
    votes, truth = outvoted(seed=1)
    assert taught.model.predict(votes).audit(truth[checked.index]).accuracy.low > 0.8


def test_no_check_has_a_say_in_its_own_label(misled):
    result, _, checked = misled
    row, changed = checked.index[0], checked.copy()
    changed[row] = 1 - changed[row]
    first, second = (result.learn(c)._lesson.held_out.probabilities for c in (checked, changed))
    assert (first[row] == second[row]).all() and (first != second).any(1).mean() > 0.5


def test_the_same_checks_give_intervals_and_guarantees_that_hold():
    votes, truth = outvoted(500)
    result, truth, held, short = fitted(votes), pd.Series(truth), [], []
    for seed in range(100):
        taught = result.learn(checked := truth.sample(80, random_state=seed))
        audit, right = taught.audit(), taught.labels == truth
        share = audit.shares().loc[1]
        held.append(
            [
                audit.accuracy.low <= accuracy(taught, truth, checked) <= audit.accuracy.high,
                share["low"] <= truth.mean() <= share["high"],
            ]
        )
        with warnings.catch_warnings(action="ignore"):
            best = audit.accept(0.999).attrs["best_precision"]
        assert best > 0.7 and audit.accuracy.high - audit.accuracy.low < 0.3
        short.append(right[audit.accept(best)].mean() < best)
    assert np.mean(held, 0).min() >= 0.92 and np.mean(short) <= 0.07


def test_the_summary_and_the_page_show_the_gain_and_whom_to_keep(misled, tmp_path):
    result, _, checked = misled
    taught = result.learn(checked)
    audit, text = taught.audit(), " ".join(repr(taught).split())
    assert audit.before.accuracy == result.audit(checked).accuracy
    gain = (
        f"{audit.before.accuracy.value:.0%} were right before, and {audit.accuracy.value:.0%} after"
    )
    assert gain in text and "the best is 0 (" in text and "With only 0, " in text
    taught.report(tmp_path / "page.html")
    html = (tmp_path / "page.html").read_text("utf-8")
    assert gain in html.split("<details")[0] and "after learning</text>" in html
    assert "add annotators" not in html and "Use 0 labels" not in html
    before, after = (dots.get_offsets() for dots in plot_calibration(taught).axes[0].collections)
    assert abs(np.diff(after)).mean() < 0.1 < 0.25 < abs(np.diff(before)).mean()


def test_those_who_do_the_most_harm_are_named_and_a_bad_annotator_of_few_votes_is_not(tmp_path):
    votes, truth = coins([0.85] * 8 + [0.5] * 3 + [0.05], 800, classes=2)
    votes[20:, -1] = -1
    result = fitted(as_votes(votes, annotators=[*"abcdefgh", "c1", "c2", "c3", "rare"]))
    result.learn(pd.Series(truth)[:100]).report(tmp_path / "page.html")
    advice = (tmp_path / "page.html").read_text("utf-8").split("</ol>")[0]
    step = advice.split("Replace or retrain ")[1].split(".")[0]
    assert sorted(step.split(", ")) == ["c1", "c2", "c3"] and "rare." not in advice


def test_random_gold_takes_the_same_correction_and_other_gold_changes_nothing():
    votes, truth = outvoted()
    blind, gold = blindens.aggregate(votes), truth[:100]
    told = blindens.aggregate(votes, gold=gold)
    pd.testing.assert_frame_equal(told.probabilities, blind.learn(gold).probabilities)
    assert told.audit().accuracy.low > 0.75
    votes, truth = coins([0.8, 0.75, 0.7, 0.65, 0.6, 0.6], 1000, classes=2)
    blind, truth = blindens.aggregate(votes), pd.Series(truth)
    wrong = truth[blind.labels != truth]
    for gold in wrong[:5], wrong[:60], truth[truth == 1][:8], pd.concat([wrong[:40], truth[-8:]]):
        told = blindens.aggregate(votes, gold=gold)
        assert told.probabilities.drop(gold.index).equals(blind.probabilities.drop(gold.index))


@pytest.mark.parametrize("others", [0, 3])
def test_gold_of_a_rare_class_does_not_side_with_whoever_calls_it_most(others):
    rng = RNG(0)
    truth = pd.Series(1 * (rng.random(3000) < 0.12))
    votes = 1 * (rng.random((3000, 2)) < np.array([[0.35, 0.02], [0.9, 0.1]])[truth])
    gold = pd.concat([truth[truth == 1][:100], truth[truth == 0][:others]])
    blind, told = blindens.aggregate(votes), blindens.aggregate(votes, gold=gold)
    assert told.probabilities.drop(gold.index).equals(blind.probabilities.drop(gold.index))


@pytest.mark.parametrize(
    "kind", ["labels", "ordered", "ratings", "probabilities", "answers", "questions"]
)
def test_every_kind_learns_audits_and_saves(kind, tmp_path):
    data = blindens.datasets.simulate(0, kind=kind.replace("labels", "ordered"), items=300)
    data = replace(data, votes=replace(data.votes, kind=kind))
    result = blindens.aggregate(data.votes)
    checked = data.truth[result.to_check(60)]
    taught = result.learn(checked)
    assert taught.labels[checked.index].tolist() == checked.tolist()
    taught.model.save(tmp_path / "model")
    again = blindens.load(tmp_path / "model").predict(data.votes).to_frame()
    rest = ~result.labels.index.isin(checked.index)
    pd.testing.assert_frame_equal(again[rest], taught.to_frame()[rest], atol=1e-4)
    assert not np.allclose(again.iloc[:, -2], result.to_frame().iloc[:, -2], atol=1e-3)
    assert " before, " in taught.audit().summary()
    assert taught.explain(result.labels.index[rest][0])["weight"].notna().all()
    taught.report(tmp_path / "page.html")


def test_ratings_take_the_scale_of_the_checks_the_best_rater_and_true_ranges():
    rng = RNG(4)
    truth = pd.Series(rng.normal(50, 10, 1000))
    misleading = truth + rng.normal(0, 10, 1000)
    votes = np.c_[truth, np.tile(misleading, (5, 1)).T] / 20 + rng.normal(0, 0.15, (1000, 6))
    result = blindens.aggregate(votes, kind="ratings", method="mean")
    table = result.learn(truth[:100]).to_frame()[100:]
    misses = table["label"] - truth[100:]
    assert (
        np.sqrt(np.mean(misses**2)) < 3.5
    )  # the best rater's noise is 3, and the mean's about 6.5
    assert 0.91 < np.mean(abs(misses) < 1.96 * table["standard_error"]) < 0.98


def test_the_checks_find_the_expert_among_free_answers_and_allow_for_none_being_right():
    rng = RNG(5)
    truth = pd.Series(rng.integers(10**6, size=800))
    hard = rng.random((800, 1)) < 0.2
    wrong = np.c_[rng.random(800) < 0.05, np.tile(rng.random(800) < 0.4, (3, 1)).T] | hard
    votes = (truth.to_numpy()[:, None] + wrong * [1, 2, 2, 2]).astype(str)
    result = blindens.aggregate(pd.DataFrame(votes), kind="answers", method="plurality")
    taught = result.learn(truth[:100]).to_frame()[100:]
    assert (taught["label"].astype(int) == truth[100:]).mean() > 0.72
    assert taught["confidence"].mean() == pytest.approx(0.76, abs=0.08)


def test_the_correction_of_many_classes_and_annotators_is_small():
    votes, _, truth = crowd(3000, 2000, classes=1000)
    taught = fitted(votes, steps=0).learn(pd.Series(truth)[:100])
    assert taught._lesson.learnt["votes"].size <= 501 * (classes.LIKELIEST + 1) ** 2
    assert np.allclose(taught._labelling.probabilities.sum(1), 1, atol=1e-4)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(1, 5), st.sampled_from([2, 3, 25]), st.integers(5, 60))
def test_a_correction_is_the_same_for_any_layout_of_the_votes(seed, annotators, count, checks):
    rng = RNG(seed)
    matrix = rng.integers(-1, count, (60, annotators))
    matrix[:, 0] = abs(matrix[:, 0])
    votes, posterior = as_votes(matrix, range(count)), rng.dirichlet(np.full(count, 0.2), 60)
    labelling = result_of(votes, posterior)._labelling
    weights = classes.fit(labelling, np.arange(checks), rng.integers(count, size=checks))
    wide, long = (corrected(replace(labelling, votes=v), weights) for v in (votes, as_long(votes)))
    np.testing.assert_allclose(wide.probabilities, long.probabilities, atol=1e-5)
    np.testing.assert_allclose(wide.probabilities.sum(1), 1, atol=1e-5)


@pytest.mark.parametrize("count", [10, 60])
def test_mending_doubtful_labels_afterwards_keeps_the_lesson_and_its_sample(misled, count):
    result, truth, checked = misled
    taught = result.learn(checked)
    picks = truth[taught.to_check(count, aim="mistakes")]
    mended = taught.learn(picks)
    assert mended.labels.equals(taught.labels.mask(truth.index.isin(picks.index), truth))
    assert f"100 of {1000 - count} items" in " ".join(repr(mended.audit()).split())


def test_a_saved_models_own_checks_are_neither_picked_nor_scored_again(misled):
    result, truth, checked = misled
    again = result.learn(checked).model.predict(result.votes)
    fresh = truth[again.to_check(100)]
    assert fresh.index.intersection(checked.index).empty
    audit = again.audit(pd.concat([fresh, checked[:10]]))
    assert (
        "100 of 990 items" in " ".join(repr(audit).split())
        and "10 items that the model" in audit.notices[0]
    )


def test_the_audit_of_the_fewest_checks_is_of_corrected_labels_and_of_fewer_says_so():
    data = blindens.datasets.simulate(0, kind="ratings", items=200)
    result, truth = blindens.aggregate(data.votes, method="mean"), 20 * data.truth + 50
    audit = result.learn(truth[: learning.FEWEST]).audit()
    assert audit.mean_error.value < audit.before.mean_error.value / 2
    assert "too few to learn from" in repr(result.learn(truth[:3]).audit())


@pytest.mark.parametrize(("wrong", "random"), [(45, 20), (30, 30)])
def test_corrections_among_confirmations_do_not_pass_for_random_gold(wrong, random):
    rng = RNG(6)
    truth = pd.Series(rng.integers(2, size=1000))
    shared = truth.to_numpy() ^ (rng.random(1000) < 0.1)  # mistakes that no vote gives away
    votes = shared[:, None] ^ (rng.random((1000, 6)) < 0.1)
    blind = blindens.aggregate(votes)
    gold = pd.concat([truth[blind.labels != truth][:wrong], truth[-random:]])
    assert (
        accuracy(blindens.aggregate(votes, gold=gold), truth, gold)
        > accuracy(blind, truth, gold) - 0.03
    )


@pytest.mark.parametrize("kind", ["labels", "ordered", "questions"])
def test_a_checked_item_may_be_of_a_class_that_nobody_voted_for(kind, tmp_path):
    data = blindens.datasets.simulate(0, kind=kind.replace("labels", "ordered"), items=300)
    result = blindens.aggregate(replace(data.votes, kind=kind))
    checked = data.truth[result.to_check(60)].astype(object)
    checked.iloc[0] = 77
    if kind == "ordered":  # a scale has its ends
        with pytest.raises(InputError, match="77"):
            result.learn(checked)
        return
    taught = result.learn(checked[:30]).learn(checked[30:])
    assert taught.labels[checked.index].tolist() == checked.tolist()
    assert (taught.probabilities[77] > 0).sum() == 1 and "the best is" in repr(taught.audit())
    taught.report(tmp_path / "page.html")
    assert len(taught.explain(result.labels.index.difference(checked.index)[0])) > 1


def test_a_few_corrected_ratings_do_not_move_the_others():
    for seed in range(10):
        rng = RNG(seed)
        truth = pd.Series(rng.normal(5, 1.5, 100))
        votes = truth.to_numpy()[:, None] + rng.normal(0, 0.7, 4) + rng.normal(size=(100, 4))
        blind = blindens.aggregate(votes, kind="ratings").labels
        gold = truth[abs(votes[:, 0] - truth).nlargest(6).index]  # where one rater was furthest off
        told = blindens.aggregate(votes, kind="ratings", gold=gold).labels
        before, after = (((x - truth).drop(gold.index) ** 2).mean() for x in (blind, told))
        assert after < 1.1 * before


@pytest.mark.parametrize("kind", ["ordered", "ratings", "probabilities", "answers", "questions"])
def test_a_saved_model_recalls_its_checks_only_on_the_same_votes(kind, tmp_path):
    data, other = (simulate(seed, kind=kind, items=300) for seed in (0, 1))
    result = blindens.aggregate(data.votes)
    first, second = (
        data.truth[part] for part in (result.to_check(80)[:40], result.to_check(80)[40:])
    )
    result.learn(first).model.save(tmp_path / "model")
    model = blindens.load(tmp_path / "model")
    taught = model.predict(data.votes).learn(second)
    assert len(taught.audit()._auditor.checks.sample) == 80
    pd.testing.assert_series_equal(
        taught.labels, result.learn(first).learn(second).labels, atol=1e-3
    )
    reused = model.predict(other.votes).learn(other.truth[second.index])
    assert (reused._labelling.known >= 0).sum() == 40
    assert any("40 earlier checks" in notice for notice in reused.notices)

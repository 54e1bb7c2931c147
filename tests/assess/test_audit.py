import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from blindens import InputError, Result, Votes
from tests.results import as_long, as_votes, coins, crowd, fitted, shared_errors


@pytest.fixture(scope="module")
def judged():
    return shared_errors()


def inside(table, real):
    return (table["low"] <= real + 1e-9) & (real - 1e-9 <= table["high"])


@pytest.mark.parametrize("way", ["random", "to_check", "after mistakes"])
def test_intervals_cover_what_blind_figures_miss(judged, way):
    result, truth = judged
    votes = result.votes.to_frame()
    real = (votes["label"] == truth[votes["item"]].to_numpy()).groupby(votes["annotator"]).mean()
    share, right = truth.value_counts(normalize=True).sort_index(), (result.labels == truth).mean()
    assert result.annotators["accuracy"].mean() > real.mean() + 0.05
    first, hits, values = (
        result.to_check(150 if way == "after mistakes" else 1, aim="mistakes"),
        [],
        [],
    )
    for seed in range(60):
        items = (
            result.to_check(80, seed)
            if way == "to_check"
            else truth.sample(80, random_state=seed).index
        )
        audit = result.audit(truth[items.union(first) if way == "after mistakes" else items])
        hits += [*inside(audit.annotators, real), *inside(audit.shares(), share)]
        hits.append(audit.accuracy.low <= right <= audit.accuracy.high)
        values.append(audit.accuracy.value)
    assert np.mean(hits) > 0.93 and abs(np.mean(values) - right) < 0.015


def test_with_everything_checked_every_figure_is_exact():
    votes, _, truth = crowd(30, 200)
    item, annotator, label = (np.append(column, column[:40]) for column in votes.to_triples())
    label[-40:] = 0  # repeated votes, which count as one between them
    ids = {"items": range(200), "annotators": range(31), "classes": range(3)}
    gold = np.where(np.arange(200) < 5, truth, -1)
    result = fitted(Votes.from_triples(item, annotator, label, **ids), gold=gold)
    audit = result.audit(truth)
    real = pd.Series(label == truth[item]).groupby([annotator, item]).mean().groupby(level=0).mean()
    for column in "accuracy", "low", "high":
        np.testing.assert_allclose(audit.annotators[column], real.reindex(range(31)))
    np.testing.assert_allclose(audit.accuracy, (result.labels == truth).mean())
    assert audit.accept(0.999).equals(result.labels == truth)
    system = np.arange(200) % 2
    table = audit.shares(system)
    exact = pd.crosstab(system, truth, normalize="index").stack()
    np.testing.assert_allclose(table[["share", "low", "high"]].T, [exact] * 3)
    counted = pd.crosstab(system, result.labels, normalize="index").stack()
    np.testing.assert_allclose(table["counted"], counted)


def test_a_matrix_and_a_list_of_votes_give_the_same_audit():
    matrix, truth = coins([0.9, 0.8, 0.7, 0.7], 500, missing=0.3)
    wide = fitted(as_votes(matrix))
    long = Result(replace(wide._labelling, votes=as_long(wide.votes)))
    checked = pd.Series(truth)[wide.to_check(80)]
    pd.testing.assert_frame_equal(wide.audit(checked).annotators, long.audit(checked).annotators)


def test_an_annotator_with_no_checked_vote_is_unknown():
    votes, _, truth = crowd(300, 1000)
    result = fitted(votes, steps=2)
    table = result.audit(pd.Series(truth)[result.to_check(20)]).annotators
    unseen = table[(table["checked"] == 0) & (result.annotators["votes"] > 0)]
    assert len(unseen) > 100 and unseen["accuracy"].isna().all()
    assert (unseen["low"] == 0).all() and (unseen["high"] == 1).all()


def test_shares_sum_to_one_and_take_in_a_class_that_nobody_voted_for(judged):
    result, truth = judged
    checked = truth[result.to_check(100)].copy()
    checked.iloc[:10] = "off topic"
    table = result.audit(checked).shares()
    assert table["share"].sum() == pytest.approx(1) and inside(table, table["share"]).all()
    assert table.loc["off topic", "share"] == pytest.approx(0.1, abs=0.01)


def test_compare_pairs_on_shared_prompts_from_a_file_or_mappings(judged, tmp_path):
    result, truth = judged
    audit, places = result.audit(truth[result.to_check(200)]), np.arange(len(truth))
    about = pd.DataFrame(
        {"system": np.array(["old", "new"])[places % 2], "prompt": places // 2}, truth.index
    )
    about.iloc[1:400:2, 1] += 10**6  # prompts that the other system never saw
    about.to_csv(path := tmp_path / "systems.csv")
    paired = audit.compare("new", "old", by=about["system"], prompts=about["prompt"].to_dict())
    pd.testing.assert_frame_equal(audit.compare("new", "old", by=path), paired)
    pd.testing.assert_frame_equal(
        audit.compare("new", "old", by=about["system"][400:], prompts=about["prompt"]), paired
    )
    back = audit.compare("old", "new", by=about)
    np.testing.assert_allclose(-back[["difference", "high", "low"]], paired)
    shares = truth[400:].groupby(about["system"]).value_counts(normalize=True)
    assert inside(paired, (shares["new"] - shares["old"]).sort_index()).all()
    for pair, message in (("new", "x"), "no system 'x'"), (("new", "new"), "two different"):
        with pytest.raises(InputError, match=message):
            audit.compare(*pair, by=path)
    with pytest.raises(InputError, match="share no prompt"):
        audit.compare("new", "old", by=path, prompts=pd.Series(places, truth.index))


def test_accepts_the_surest_labels_but_none_found_wrong():
    matrix, truth = coins([0.8, 0.7, 0.7, 0.6, 0.6], 2000)
    result, truth = fitted(matrix), pd.Series(truth)
    checked = truth[result.to_check(300)]
    accepted, right = result.audit(checked).accept(0.92), result.labels == truth
    assert 0.3 < accepted.mean() < 0.99 and right[accepted].mean() >= 0.92
    assert right[checked.index][accepted].all() and accepted.attrs["more_checks"] is None
    confidence = result.probabilities.max(axis=1).drop(checked.index)
    assert confidence[accepted].min() >= confidence[~accepted].max() - 1e-6


def test_accepting_none_says_what_would_help():
    matrix, truth = coins([0.9] * 7, 3000)
    result, truth = fitted(matrix), pd.Series(truth)
    with pytest.warns(UserWarning, match=r"about \d+ more random checks"):
        accepted = result.audit(truth[result.to_check(20)]).accept(0.95)
    assert not accepted.any()
    assert result.audit(truth[result.to_check(20 + accepted.attrs["more_checks"])]).accept().any()
    with pytest.warns(UserWarning, match="Too many labels are wrong"):
        result.audit((truth[result.to_check(100)] + 1) % 3).accept()


def test_an_audit_pickles_and_checks_its_numbers(judged):
    result, truth = judged
    audit = result.audit(checked := truth[result.to_check(30)])
    assert pickle.loads(pickle.dumps(audit)).accuracy == audit.accuracy
    with pytest.raises(InputError, match="level must lie between"):
        result.audit(checked, level=95)
    with pytest.raises(InputError, match="precision must lie between"):
        audit.accept(1)

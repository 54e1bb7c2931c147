from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from blindens import InputError, Result
from tests.results import as_votes, coins, fitted, result_of, shared_errors


@pytest.fixture(scope="module")
def judged():
    return shared_errors()


def with_gold(result, gold):
    codes = result.votes.classes.get_indexer(gold.reindex(result.votes.items))
    return Result(replace(result._labelling, gold=codes))


def test_every_item_has_the_same_chance_and_every_label_its_share():
    result = fitted(coins([0.9, 0.8, 0.7], 60)[0])
    draws = np.array([result.to_check(15, seed) for seed in range(400)])
    chances = np.bincount(draws.ravel(), minlength=60) / 400
    assert np.abs(chances - 0.25).max() < 0.08
    counts = (result.labels.to_numpy()[draws][..., None] == np.arange(3)).sum(1)
    assert counts.std(0).max() < 1.1  # a plain random sample has 1.6


def test_picks_extend_each_other_skip_gold_and_ignore_the_order_of_rows(judged):
    result, truth = judged
    picks = result.to_check(200, 3)
    assert picks.is_unique and picks[:50].equals(result.to_check(50, 3))
    assert len(picks.intersection(result.to_check(200, 4))) < 50
    votes = result.votes
    back = as_votes(votes.to_matrix()[::-1], votes.classes, items=votes.items[::-1])
    assert result_of(back, result._labelling.probabilities[::-1]).to_check(200, 3).equals(picks)
    assert set(with_gold(result, truth[picks]).to_check(10**6)) == set(truth.index.drop(picks))
    for bad in {"n": 0}, {"n": 1.5}, {"n": 5, "seed": -1}, {"n": 5, "aim": "wrong"}:
        with pytest.raises(InputError):
            result.to_check(**bad)


def test_the_second_aim_finds_mistakes_and_is_never_taken_for_a_sample(judged):
    result, truth = judged
    picks, wrong = result.to_check(100, aim="mistakes"), result.labels != truth
    assert wrong[picks].mean() > 1.3 * wrong.mean()
    for items, cause in (picks, "likeliest to be wrong"), (picks[1::3], "far more doubtful"):
        with pytest.raises(InputError, match=cause):
            result.audit(truth[items])
    audit = result.audit(truth[picks.union(result.to_check(50))])
    assert "picked as likely wrong" in audit.notices[0] and audit.annotators["checked"].max() <= 50


def test_a_sheet_marks_even_a_few_likely_mistakes(judged):
    result, truth = judged
    sample = result.to_check(50)
    items = sample.append(result.to_check(200, aim="mistakes").difference(sample)[::40])
    picked = np.where(items.isin(sample), "at random", "likely wrong")
    table = pd.DataFrame({"item": items, "true_label": truth[items].to_numpy(), "picked": picked})
    assert result.audit(table).annotators["checked"].max() == 50


def test_other_samples_that_are_not_random_are_refused(judged):
    result, truth = judged
    surest = result.probabilities.max(axis=1).nlargest(60).index
    by_label = truth.groupby(result.labels).sample(20, random_state=0).index
    for items, cause in (surest, "far more confident"), (by_label, "cannot stand for"):
        with pytest.raises(InputError, match=cause):
            result.audit(truth[items])


def test_gold_is_never_taken_for_a_sample(judged):
    result, truth = judged
    checked = truth[result.to_check(200)]
    for gold in checked, checked[result.labels[checked.index] != checked]:
        with pytest.raises(InputError, match="given to the fit as gold"):
            with_gold(result, gold).audit(checked)
    gold = truth.sample(100, random_state=0)
    audit = with_gold(result, gold).audit(checked)
    assert audit.annotators["checked"].max() == len(checked.index.difference(gold.index)) < 200


def test_every_form_of_checked_labels_reads_alike(judged, tmp_path):
    result, truth = judged
    checked = truth[result.to_check(40)]
    frame = checked.rename("label").reset_index()
    frame.to_csv(tmp_path / "checked.csv", index=False)
    expected = result.audit(checked).accuracy
    for form in checked.to_dict(), frame, checked.to_frame(), tmp_path / "checked.csv":
        assert result.audit(form).accuracy == expected
    assert result.audit(checked.str.upper()).accuracy == expected


def test_slips_get_clear_messages(judged, file):
    result, truth = judged
    checked = truth[result.to_check(40)].to_dict()
    first = next(iter(checked))
    with pytest.raises(InputError, match=f"'pas' of '{first}'.*Did you mean 'pass'"):
        result.audit(checked | {first: "pas"})
    assert "1 unknown item: 'nope'" in result.audit(checked | {"nope": "pass"}).notices[0]

    def sheet(answers):
        return file("item,true_label\n" + "".join(map("{},{}\n".format, checked, answers)))

    answers = list(checked.values())
    assert "10 of 40 rows" in result.audit(sheet(answers[:30] + [""] * 10)).notices[0]
    assert "skipped for being hard" in result.audit(sheet([" ", *answers[1:]])).notices[0]
    with pytest.raises(InputError, match="No item has been checked"):
        result.audit(sheet([""] * 40))
    with pytest.raises(InputError, match="'unsure' of"):
        result.audit(sheet(["unsure", *answers[1:]]))

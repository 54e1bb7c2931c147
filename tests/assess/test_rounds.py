"""Which votes to buy next, and leaving annotators out."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import blindens
from blindens import InputError
from blindens.cli import main
from blindens.datasets import simulate
from blindens.kinds import KINDS

SKILL = np.array([0.95, 0.8, 0.8, 0.75, 0.75, 0.7, 0.7, 0.7, 0.6, 0.5])


@cache
def crowd(items=1500):
    """Everyone's vote on every item, and which three have been bought."""
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=items)
    votes = truth[:, None] ^ (rng.random((items, len(SKILL))) > SKILL)
    return votes, truth, rng.random(votes.shape).argsort(1) < 3


def fit(bought):
    return blindens.aggregate(np.where(bought, crowd()[0], -1))


def test_the_listed_votes_buy_about_what_was_forecast_and_far_more_than_random_ones():
    _, truth, bought = crowd()
    result = fit(bought)
    table = result.to_vote(300)
    assert table.columns.tolist() == ["item", "annotator", "gain"] and table["item"].is_unique
    assert table["gain"].is_monotonic_decreasing and table.head(20).equals(result.to_vote(20))
    assert not bought[table["item"], table["annotator"]].any() and table["annotator"].mode()[0] == 0
    chosen, random = bought.copy(), bought.copy()
    chosen[table["item"], table["annotator"]] = random[range(300), (~bought[:300]).argmax(1)] = True
    before, *after = ((fit(each).labels == truth).sum() for each in (bought, chosen, random))
    assert after[0] - before > 2 * (after[1] - before)
    assert 0.6 < table.attrs["gain"] / (after[0] - before) < 1.6


def test_no_copy_is_asked_and_an_outsider_comes_before_a_member_of_a_group_that_voted():
    rng = np.random.default_rng(1)
    truth = rng.integers(2, size=(2000, 1))
    shared, own = truth ^ (rng.random((2000, 1)) < 0.12), truth ^ (rng.random((2000, 5)) < 0.22)
    votes = np.c_[shared ^ (rng.random((2000, 3)) < 0.06), own, own[:, 0]]
    votes[:500, [1, 2, 5, 6, 8]] = -1
    result = blindens.aggregate(votes, groups=[0, 0, 0, 1, 2, 3, 4, 5, 1])
    assert set(result.to_vote(100)["annotator"]) <= {5, 6}
    assert result.to_vote(100, ask=[8]).empty and len(result.to_vote(100, ask=1)) == 100


def test_a_dear_judge_is_asked_only_where_the_cheap_ones_leave_doubt():
    votes, _, _ = crowd()
    bought = np.ones((1500, 4), bool)
    bought[150:, 0] = bought[1000:, 1] = False
    result = blindens.aggregate(np.where(bought, votes[:, :4], -1))
    table = result.to_vote(400, prices=[20, 1, 1, 1])
    dear = table.query("annotator == 0")["item"]
    assert len(dear) and bought[dear, 1].all() and np.ptp(votes[dear, 1:4], axis=1).all()
    assert table.attrs["cost"] == 20 * len(dear) + 400 - len(dear)
    assert set(result.to_vote(100, prices={0: 0, 1: 1, 2: 1, 3: 1})["annotator"]) == {0}
    assert "new" in set(result.to_vote(50, prices={0: 99, 1: 9, 2: 1, 3: 1, "new": 1})["annotator"])


def test_prices_come_from_their_column_and_bring_back_nobody_who_was_excluded():
    result = fit(crowd()[2])
    prices = result.annotators.assign(price=2)
    assert result.to_vote(10, prices=prices).attrs["cost"] == 20
    fewer = blindens.aggregate(result.votes, exclude=0)
    assert 0 not in set(fewer.to_vote(1500, prices=prices.assign(price=[0] + [9] * 9))["annotator"])


def test_an_item_without_votes_comes_first_and_gold_never():
    bought = crowd()[2].copy()
    bought[7] = False
    doubtful = fit(bought).to_vote(2)["item"].tolist()
    assert doubtful[0] == 7
    result = blindens.aggregate(np.where(bought, crowd()[0], -1), gold=dict.fromkeys(doubtful, 0))
    assert len(table := result.to_vote(10**6)) == 1498 and not table["item"].isin(doubtful).any()


@pytest.mark.parametrize("kind", KINDS[1:])
def test_every_kind_asks_for_votes_where_there_are_few(kind):
    result = blindens.aggregate(simulate(0, kind=kind, items=300, missing=0.6).votes)
    table, keys = result.to_vote(30), list(result.labels.index.names)
    counts = result.to_frame().set_index(keys)["votes"]
    assert counts.sum() == len(result.votes) and (table["gain"] > 0).all()
    assert counts[table.set_index(keys).index].mean() < counts.mean()


def test_votes_that_name_nobody_still_give_the_items():
    votes = pd.DataFrame({"item": list("aaabbb"), "label": list("xxxxyx")})
    table = blindens.aggregate(votes).to_vote(1)
    assert table["item"].tolist() == ["b"] and table["annotator"].isna().all()


@pytest.mark.parametrize(
    ("count", "options", "message"),
    [
        (0, {}, "whole number of votes"),
        (5, {"prices": [-1] + [1] * 9}, "negative"),
        (5, {"prices": {0: 1}}, "no price for 1, 2"),
        (5, {"ask": "1,2"}, "no annotator '1,2'"),
        (5, {"ask": []}, "nobody to ask"),
    ],
)
def test_a_bad_request_is_refused(count, options, message):
    with pytest.raises(InputError, match=message):
        fit(crowd()[2]).to_vote(count, **options)


@pytest.mark.parametrize("kind", KINDS[1:])
def test_excluding_annotators_is_like_deleting_their_votes(kind):
    votes = simulate(0, kind=kind, items=40).votes
    frame = votes.to_frame()
    for source in votes, frame:
        found = blindens.read_votes(source, kind=kind, exclude=["3", 0])
        wanted = frame.query("annotator not in (0, 3)").reset_index(drop=True)
        pd.testing.assert_frame_equal(found.to_frame(), wanted, check_dtype=False)
        assert len(found.annotators) == 8
    for exclude, message in ("ann", "no annotator 'ann'"), (range(10), "Every annotator"):
        with pytest.raises(InputError, match=message):
            blindens.aggregate(votes, exclude=exclude)


def test_the_commands(tmp_path, monkeypatch, capsys):
    def run(command, status=0):
        with pytest.raises(SystemExit) as stop:
            main(command.split())
        assert stop.value.code == status
        return " ".join(capsys.readouterr().err.split())

    monkeypatch.chdir(tmp_path)
    result = fit(crowd()[2])
    result.votes.to_frame().to_csv("votes.csv", index=False)
    said = run("to-vote votes.csv -n 50 --exclude 0 --ask 1,2,new -o next.csv")
    assert "The next 50 votes should put about" in said
    assert set(pd.read_csv("next.csv", dtype=str)["annotator"]) <= {"1", "2", "new"}
    pd.DataFrame({"annotator": range(10), "price": -1}).to_csv("prices.csv", index=False)
    assert "negative" in run("to-vote votes.csv --prices prices.csv", 2)
    run("aggregate votes.csv --stream --exclude 0,1 -o labels.csv")
    assert pd.read_csv("labels.csv")["votes"].sum() == crowd()[2][:, 2:].sum()
    assert "no annotator 'x'" in run("aggregate votes.csv --stream --exclude x -o labels.csv", 2)

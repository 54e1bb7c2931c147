"""Leaderboards from comparisons and from labels, blind and measured."""

from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import blindens
from blindens import InputError
from blindens.cli import main
from blindens.datasets import Arena, simulate
from blindens.stats import ranking

COLUMNS = ["score", "low", "high", "rank", "rank_low", "rank_high"]


def ranked(frame, **options):
    return blindens.aggregate(frame, kind="comparisons", **options).ranking()


def played(*games, times=12):
    """Each game is a winner and a loser, who take turns on the left."""
    rows = [
        (f"j{turn % 3}", *(game if turn % 2 else game[::-1]), game[0])
        for game in games
        for turn in range(times)
    ]
    return pd.DataFrame(rows, columns=["worker", "left", "right", "label"])


def test_intervals_hold_differences_despite_a_biased_group_and_repeated_prompts():
    held, widths = [], []
    for seed in range(12):
        data = Arena(prompts=50).draw(seed)
        result = blindens.aggregate(data.votes)
        for first, second in combinations(data.scores.index, 2):
            _, low, high = result.compare(first, second).loc["blind"]
            held.append(low <= data.scores[first] - data.scores[second] <= high)
            widths.append(high - low)
    assert np.mean(held) > 0.92 and np.median(widths) < 1


def test_more_votes_on_the_same_prompts_prove_less_than_more_prompts():
    def width(**sizes):
        table = ranked(Arena(group=0, luck=0.7, pairs=28, **sizes).draw(0).votes)
        return (table["high"] - table["low"]).mean()

    assert width(prompts=20, annotators=20) > 1.5 * width(prompts=100, annotators=4)


def test_copies_of_a_judge_with_a_favourite_count_about_once():
    data = Arena(annotators=5, group=1, dependence=0, favour=2.5, position_bias=0).draw(0)
    frame = data.votes.to_frame()
    copies = [frame.query("annotator == 0").assign(annotator=10 + k) for k in range(7)]
    alone, found = (ranked(pd.concat([frame, *more]))["score"] for more in ([], copies))
    plain = ranked(pd.concat([frame, *copies]), method="majority")["score"]
    assert abs(found - alone)["system 0"] < 0.15 and (plain - alone)["system 0"] > 0.7


def test_a_system_that_is_mostly_shown_first_does_not_gain_by_it():
    frame = Arena(group=10, dependence=0, favour=0, position_bias=1.5, prompts=200).draw(0)
    truth, frame = frame.scores, frame.votes.to_frame()
    frame = frame[(frame["right"] != "system 0") | (frame.index % 20 == 0)]
    assert ranked(frame).loc["system 0", "score"] == pytest.approx(truth["system 0"], abs=0.2)


def test_a_baseline_that_is_always_on_the_left_keeps_the_priors_interval():
    rng, rows = np.random.default_rng(0), np.arange(9000)
    won = rng.random(9000) < np.array([0.9, 0.8, 0.7])[rows % 3]
    table = pd.DataFrame({"judge": "j", "left": "base", "right": list("xyz") * 3000})
    table = table.assign(prompt=rows // 3, label=np.where(won, "right", "left"))
    result = blindens.aggregate(table, kind="comparisons")
    (_, low, high), near = (result.compare("x", other).loc["blind"] for other in ("base", "y"))
    assert 1.5 < high - low < 2.5 and low < np.log(9) < high and near["high"] - near["low"] < 0.5
    assert "always on the left" in " ".join(result.notices)


def test_a_system_that_never_loses_has_a_finite_score():
    table = ranked(played("ab", "ac", "bc", "cb"))
    assert table.columns.tolist() == COLUMNS and table.index.name == "system"
    assert table.index[0] == "a" and 0 < table["score"]["a"] < 6 and table["rank_high"]["a"] == 1
    assert (table["high"] - table["low"]).between(0.5, 6).all()


def test_systems_that_nothing_joins_are_ranked_apart():
    result = blindens.aggregate(played("ab", "bc", "ac", "yz"), kind="comparisons")
    table = result.ranking()
    assert table["rank"].to_dict() == {"a": 1, "b": 2, "c": 3, "y": 1, "z": 2}
    assert table["component"].tolist() == [0, 0, 0, 1, 1] and table["rank_high"]["z"] == 2
    assert "ranked apart" in " ".join(result.summary().split())
    with pytest.raises(InputError, match="No chain"):
        result.compare("a", "z")


def test_among_very_many_systems_the_intervals_are_nearly_the_same(monkeypatch):
    votes = Arena(systems=40, prompts=400, annotators=3, group=0).draw(0).votes
    dense = ranked(votes)
    monkeypatch.setattr(ranking, "MOST_DENSE", 10)
    np.testing.assert_allclose(ranked(votes)[COLUMNS[:3]], dense[COLUMNS[:3]], atol=0.12)


@pytest.mark.parametrize("size", [(2, 1, 1), (2, 3, 1), (3, 1, 2)])
def test_the_smallest_arenas(size, tmp_path):
    data = Arena(systems=size[0], prompts=size[1], annotators=size[2], group=0).draw(0)
    for votes in data.votes, data.votes.to_frame().drop(columns=["annotator", "prompt"]):
        result = blindens.aggregate(votes, kind="comparisons")
        result.report(tmp_path / "page.html")
        assert (
            np.isfinite(table := result.ranking()).all(axis=None) and (table["rank_low"] == 1).all()
        )


def test_checks_undo_a_favour_that_all_judges_share():
    data = Arena(systems=3, prompts=400, group=10, dependence=0, favour=2).draw(4)
    result = blindens.aggregate(data.votes)
    table = result.learn(data.truth[result.to_check(200)]).ranking()
    assert table.index.tolist() == data.scores.sort_values(ascending=False).index.tolist()
    assert table["blind_rank"]["system 0"] < table["rank"]["system 0"]


@cache
def graded(flattery=0.0):
    rng, rates = np.random.default_rng(0), np.linspace(0.4, 0.89, 8)
    passes = (rng.random((400, 1)) + rng.random((400, 8))).ravel()
    prompt, system = np.indices((400, 8)).reshape(2, -1)
    passes = passes < np.quantile(passes, rates)[system]
    seen = passes | (rng.random(3200) < 0.15 + flattery * (system == 0))
    votes = np.where(seen[:, None] ^ (rng.random((3200, 5)) < 0.1), "pass", "fail")
    by = pd.DataFrame({"item": range(3200), "system": [f"s{k}" for k in system], "prompt": prompt})
    truth = pd.Series(np.where(passes, "pass", "fail"))
    return blindens.aggregate(pd.DataFrame(votes)), truth, by


def test_blind_scores_are_the_labels_shares():
    result, _, by = graded()
    table, counted = result.ranking(by), (result.labels == "pass").groupby(by["system"]).mean()
    np.testing.assert_allclose(table["score"], counted.sort_values(ascending=False))
    assert table.columns.tolist() == COLUMNS and table.attrs["basis"] == "blind"
    np.testing.assert_allclose(
        result.ranking(by, best="fail")["score"][table.index], 1 - table["score"]
    )


@pytest.mark.parametrize(
    "names",
    [
        ("id", "model", "prompt_id"),
        ("answer_id", "system", "prompt"),
        ("item", "system", "question_id"),
    ],
)
def test_the_table_of_systems_may_have_other_usual_names(names):
    result, _, by = graded()
    for table in by.set_axis(names, axis=1), by.drop(columns="item"):
        assert result.compare("s1", "s2", by=table).equals(result.compare("s1", "s2", by=by))


def test_a_hundred_checks_keep_the_order_and_hold_the_differences():
    (result, truth, by), found = graded(), []
    rates = (truth == "pass").groupby(by["system"]).mean()
    for seed in range(8):
        audit = result.audit(truth[items := result.to_check(100, seed, by=by)])
        assert by["system"][items].value_counts().between(12, 13).all()
        for pair in list(combinations(rates.index, 2))[seed % 2 :: 2]:
            value, low, high = audit.compare(*pair, by=by).loc["pass"]
            found.append([value < 0, low < rates[pair[0]] - rates[pair[1]] < high, high - low])
    signs, held, width = np.mean(found, 0)
    assert signs > 0.95 and held > 0.95 and width < 0.35


def test_checks_show_a_flattered_system_beside_its_blind_rank():
    result, truth, by = graded(0.8)
    table = result.learn(truth[result.to_check(200, by=by)]).ranking(by)
    assert (
        table.attrs["basis"] == "measured"
        and table["rank"]["s0"] >= 7 > 3 >= table["blind_rank"]["s0"]
    )
    assert table["blind_score"].to_dict() == result.ranking(by)["score"].to_dict()


@pytest.mark.parametrize("kind", ["ratings", "ordered"])
def test_ratings_rank_systems_by_their_mean(kind):
    data = simulate(0, kind=kind)
    by = pd.qcut(data.truth + 2 * np.sin(data.truth.index), 3, ["c", "b", "a"]).astype(str)
    result = blindens.aggregate(data.votes)
    np.testing.assert_allclose(result.ranking(by)["score"], result.labels.groupby(by).mean())
    table = result.learn(data.truth[result.to_check(100)]).ranking(by)
    assert data.truth.groupby(by).mean().between(table["low"], table["high"]).all()


def test_systems_do_not_stop_a_draw_when_every_item_is_known():
    result = blindens.aggregate([[0, 1], [1, 1]], method="majority", gold={0: 0, 1: 1})
    assert result.to_check(5, by={0: "a", 1: "b"}).empty
    with pytest.raises(InputError, match="random sample only"):
        result.to_check(5, aim="mistakes", by={0: "a", 1: "b"})


def test_what_cannot_be_ranked_says_why():
    result, _, by = graded()
    pets = blindens.aggregate([["cat", "dog"], ["dog", "dog"]], method="majority")
    asked = blindens.aggregate(simulate(0, kind="questions", items=20).votes, method="majority")
    for call, message in (
        (result.ranking, "Give each item's with by"),
        (lambda: result.ranking(by, best="maybe"), "no class 'maybe'"),
        (lambda: result.compare("s1", "s9", by=by), "no system 's9'"),
        (lambda: asked.ranking({0: "a", 1: "b"}), "good on one question"),
        (lambda: pets.ranking({0: "a", 1: "b"}), "Name it as best"),
        (lambda: blindens.aggregate(played("ab"), kind="comparisons").ranking(by), "own systems"),
    ):
        with pytest.raises(InputError, match=message):
            call()


def test_the_terminal_and_the_page_show_the_leaderboard(tmp_path, monkeypatch, capsys):
    def run(command, status=0):
        with pytest.raises(SystemExit) as stop:
            main(command.split())
        assert stop.value.code == status
        return " ".join(capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    played(("<b>", "x"), ("x", "y"), ("<b>", "y")).to_csv("games.csv", index=False)
    outputs = "--kind comparisons -o labels.csv --report page.html --ranking ranks.csv --compare"
    assert "no system 'w'" in run(f"aggregate games.csv {outputs} x,w", 2)
    assert [path.name for path in tmp_path.iterdir()] == ["games.csv"]
    text, page = run(f"aggregate games.csv {outputs} <b>,y"), (tmp_path / "page.html").read_text()
    places = [line.index("o-") for line in text.splitlines() if "-o-" in line]
    assert places == sorted(places, reverse=True) and len(places) == 3
    assert "<b> minus y, from" in text and "&lt;b&gt; minus y, from" in page and "<b> " not in page
    assert pd.read_csv("ranks.csv")["system"].tolist() == ["<b>", "x", "y"]

    result, truth, by = graded()
    result.votes.to_frame().to_csv("votes.csv", index=False), by.to_csv("by.csv", index=False)
    run("to-check votes.csv --by by.csv -o sheet.csv")
    sheet = pd.read_csv("sheet.csv")
    sheet.assign(true_label=truth[sheet["item"]].to_numpy()).to_csv("sheet.csv", index=False)
    text = run("audit votes.csv --checked sheet.csv --by by.csv --compare s7,s0 --report page.html")
    for shown in text, (tmp_path / "page.html").read_text():
        assert "s7 minus s0, measured" in shown and "s7 minus s0, from" in shown and "(#8)" in shown


def test_free_answers_by_system_are_refused_without_speaking_of_classes():
    data = simulate(0, kind="answers", items=100, annotators=4)
    result = blindens.aggregate(data.votes, method="plurality")
    audit = result.audit(data.truth[result.to_check(30)])
    by = {item: "ab"[item % 2] for item in range(100)}
    for call in (
        lambda: result.summary(by=by),
        lambda: audit.ranking(by),
        lambda: audit.summary(by=by),
        lambda: audit.compare("a", "b", by=by),
        lambda: audit.summary(by=by, compare=("a", "b")),
    ):
        with pytest.raises(InputError, match="Have the answers graded") as caught:
            call()
        assert "class" not in str(caught.value)

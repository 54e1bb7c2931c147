"""Tables of comparisons as people save them, and the kind's way through the pipeline."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import blindens
from blindens import InputError, read_votes
from blindens.datasets import Arena

CLEAN = Arena(systems=5, prompts=6, pairs=4, annotators=3, group=0).draw(0).votes.to_frame()
WINNER = (
    CLEAN["left"]
    .where(CLEAN["label"] == "left", CLEAN["right"])
    .mask(CLEAN["label"] == "tie", "tie")
)
ARENA = {"left": "model_a", "right": "model_b", "label": "winner", "annotator": "judge"}


def read(source, **options):
    return read_votes(source, kind="comparisons", **options)


def rows(votes):
    frame = votes if isinstance(votes, pd.DataFrame) else votes.to_frame()
    return sorted(map(tuple, frame[CLEAN.columns].astype(str).to_numpy()))


def spelt(*words):
    return CLEAN.assign(
        label=CLEAN["label"].map(dict(zip(["left", "right", "tie"], words, strict=True)))
    )


FORMS = {
    "plain": CLEAN,
    "arena": spelt("model_a", "model_b", "tie (bothbad)")
    .rename(columns={**ARENA, "prompt": "question_id"})
    .assign(conversation_a="Hi", conversation_b="Ho", language="English"),
    "crowd-kit": CLEAN.assign(label=WINNER).rename(columns={"annotator": "worker"}),
    "letters": spelt("[[A]]", " **b**", "Draw").rename(
        columns={"left": "system_1", "right": "system_2"}
    ),
    "numbers": spelt(0, 1, 2),
    "footnote": pd.concat(
        [CLEAN.astype(str), pd.DataFrame({"annotator": ["Source: us"]})], ignore_index=True
    ),
    "mt-bench": spelt("model_1", "model_2", "tie").rename(
        columns={"left": "model_1", "right": "model_2"}
    ),
    "halves": spelt(1, 2, 1.5).rename(columns={"label": "preference"}),
    "twice": CLEAN.assign(winner=WINNER),
    "one-hot": CLEAN.drop(columns="label")
    .rename(columns=ARENA)
    .join(1 * pd.get_dummies(spelt("model_a", "model_b", "tie")["label"], "winner")),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("suffix", [None, "csv", "jsonl"])
def test_every_form_gives_the_same_votes(form, suffix, tmp_path):
    source, path = FORMS[form], tmp_path / f"votes.{suffix}"
    if suffix == "csv":
        source.to_csv(path, index=False)
    elif suffix:
        source.to_json(path, orient="records", lines=True)
    assert rows(read(path if suffix else source)) == rows(CLEAN)


def test_a_column_or_a_file_for_each_judge(tmp_path):
    named = CLEAN.assign(annotator=CLEAN["annotator"].map({0: "gpt4", 1: "claude", 2: "llama"}))
    wide = named.pivot(index=["prompt", "left", "right"], columns="annotator", values="label")
    assert rows(read(wide.reset_index())) == rows(named)
    for judge, own in named.groupby("annotator"):
        own.drop(columns="annotator").to_csv(tmp_path / f"{judge}.csv", index=False)
    assert rows(read(tmp_path)) == rows(named)


def test_a_judge_who_starts_late_keeps_its_column():
    table = pd.DataFrame(
        {"left": ["a", "b"] * 3000, "right": ["b", "a"] * 3000, "prompt": range(6000)}
    )
    table = table.assign(gpt4="A", claude="B", gem=[None] * 5998 + ["A", "tie"])
    assert len(read(table)) == 12_002
    assert len(read(CLEAN.drop(columns="annotator").assign(winner=WINNER), repeats="all")) == len(
        CLEAN
    )


def test_other_names_and_labels_can_be_given_and_a_model_keeps_them(tmp_path):
    table = spelt(1, 2, 0).set_axis(["who", "p", "q", "said", "topic"], axis=1)
    votes = read(table, item="p,q,topic", annotator="who", label="said", classes=[1, 2, 0])
    assert rows(votes) == rows(CLEAN)
    blindens.aggregate(votes).model.save(tmp_path / "model")
    assert rows(blindens.load(tmp_path / "model").predict(spelt(1, 2, 0)).votes) == rows(CLEAN)


@given(
    st.lists(
        st.tuples(
            st.sampled_from("xyz"),
            st.permutations(["p|", "|p", "p", "q|p", "p\\", "=r"]),
            st.sampled_from(["left", "right", "tie"]),
            st.sampled_from(["1", "|", "p"]),
        ),
        min_size=1,
        max_size=15,
    )
)
@settings(max_examples=40, deadline=None)
def test_any_votes_come_back_as_they_were_shown(cast):
    table = pd.DataFrame([(w, *s[:2], v, p) for w, s, v, p in cast], columns=CLEAN.columns)
    votes = read(table, repeats="all")
    assert rows(votes) == rows(table) and votes.items.is_unique
    assert len(votes.items) == len({(frozenset(s[:2]), p) for _, s, _, p in cast})


def test_both_orders_are_one_item_and_votes_without_prompts_are_all_kept():
    table = pd.DataFrame({"judge": "j", "left": list("abab"), "right": list("baba")})
    result = blindens.aggregate(table.assign(label=["left", "right"] * 2), kind="comparisons")
    assert result.to_frame()[["item", "winner", "votes"]].to_numpy().tolist() == [["a|b", "a", 4]]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (CLEAN.assign(right=CLEAN["right"].mask(CLEAN.index == 2, CLEAN["left"])), "row 3.*itself"),
        (CLEAN.assign(label=WINNER.mask(CLEAN.index == 4, "system 9")), "row 5.*neither side"),
        (CLEAN.assign(label=WINNER.shift(3).fillna("tie")), "neither side"),
        (CLEAN.assign(left=CLEAN["left"].mask(CLEAN.index == 1)), "row 2.*'left' is empty"),
        (spelt(1, 2, 0), "--classes 1,2,0"),
        (CLEAN.drop(columns="right"), "which two systems"),
        (CLEAN.drop(columns="label"), "which side won"),
        (np.eye(3), "array does not say"),
    ],
)
def test_bad_votes_are_refused_with_the_cause(table, message):
    with pytest.raises(InputError, match=message):
        read(table)


@cache
def fitted():
    data = Arena().draw(0)
    return data, data.votes.to_frame(), blindens.aggregate(data.votes)


@pytest.mark.parametrize("names", [("winner", "loser"), ("left", "right")])
def test_a_winner_that_is_always_listed_first_is_no_position_bias(names):
    _, frame, result = fitted()
    frame = frame.query("label != 'tie'")
    pair = np.where(
        frame["label"] == "left", [frame["left"], frame["right"]], [frame["right"], frame["left"]]
    )
    table = frame[["annotator", "prompt"]].assign(**dict(zip(names, pair, strict=True)))
    table = table.assign(label="left") if names[0] == "left" else table
    found = blindens.aggregate(table, kind="comparisons").ranking()["score"]
    assert (found - result.ranking()["score"]).abs().max() < 0.2


def test_the_table_shows_the_group_and_its_position_bias():
    table = fitted()[2].annotators
    true = 2 * np.sinh(0.5) / (2 * np.cosh(0.5) + 0.25)
    np.testing.assert_allclose(table["position_bias"], [true] * 4 + [0] * 6, atol=0.09)
    assert table["group"].duplicated(keep=False).tolist() == [True] * 4 + [False] * 6


def test_verdicts_beat_majority_vote_and_truth_may_be_either_way_round():
    data, frame, result = fitted()
    plain = blindens.aggregate(frame, kind="comparisons", method="majority")
    assert data.score(result)["accuracy"] > data.score(plain)["accuracy"] + 0.01
    table = result.to_frame().set_index("item").assign(label=data.truth)
    swapped = table.rename(columns={"left": "right", "right": "left"})[CLEAN.columns[1:]]
    swapped["label"] = swapped["label"].replace({"left": "right", "right": "left"})
    names = table["left"].astype(str).where(table["label"] == "left", table["right"].astype(str))
    for truth in swapped.reset_index(drop=True), names.mask(table["label"] == "tie", "Tie"):
        assert result.summary(truth) == result.summary(data.truth)
    with pytest.raises(InputError, match="neither side"):
        result.learn({table.index[0]: "system 99"})


def test_a_sheet_still_fits_once_another_judge_has_seen_the_other_order(tmp_path):
    data, frame, _ = fitted()
    first = blindens.aggregate(frame.query("annotator == 5"), kind="comparisons")
    table = first.to_frame().head(200)
    assert not table["item"].isin(data.votes.items).all()
    table.to_csv(tmp_path / "gold.csv", index=False)
    sheet = table.rename(columns={"label": "true_label"})[
        ["item", "left", "right", "prompt", "true_label"]
    ]
    for known in (
        tmp_path / "gold.csv",
        first.labels.head(200).to_dict(),
        sheet,
        sheet.drop(columns="item"),
    ):
        found = winners(fitted()[2].learn(known).to_frame())
        assert found[winners(table).index].equals(winners(table))


def test_a_lone_verdict_stands():
    frame = fitted()[1].query("annotator == 5")
    result = blindens.aggregate(frame, kind="comparisons")
    assert result.labels.equals(blindens.aggregate(result.votes, method="majority").labels)


def test_a_saved_model_predicts_and_takes_new_systems_and_judges(tmp_path):
    _, frame, result = fitted()
    early = frame[frame.ne("system 7").all(axis=1)].query("prompt < 50 and annotator < 9")
    blindens.aggregate(early, kind="comparisons").model.save(tmp_path / "model")
    first = blindens.load(tmp_path / "model")
    models = first, first.update(frame.query("prompt >= 50"))
    gaps = [
        (m.predict(frame).probabilities - result.probabilities).abs().mean().sum() for m in models
    ]
    assert gaps[1] < 0.7 * gaps[0]
    again = result.model.predict(frame.sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(again.to_frame(), result.to_frame(), atol=1e-4)
    pd.testing.assert_frame_equal(again.ranking(), result.ranking(), atol=0.01)


def test_a_vote_for_the_side_that_a_judge_favours_says_less():
    model = fitted()[2].model
    cast = {"annotator": 0, "left": "new", "right": "newer", "label": ["left", "right"]}
    found = model.predict(pd.DataFrame({**cast, "prompt": [0, 1]})).to_frame()["confidence"]
    assert found[0] < found[1] - 0.05


def test_explanations_and_subsets():
    _, frame, result = fitted()
    table = result.explain(item := result.labels.index[3])
    backing = table["vote"] == result.labels[item]
    assert (
        len(table) == 10 and table["weight"][backing].mean() > 0 > table["weight"][~backing].mean()
    )
    kept = result.subsets().loc[3]
    fewer = result.model.predict(frame[frame["annotator"].isin(kept["kept"])]).to_frame()
    same = winners(fewer).sort_index() == winners(result.to_frame()).sort_index()
    assert kept["agreement"] == pytest.approx(same.mean(), abs=2e-3)


def winners(table):
    """By the pair in alphabetical order, and the prompt."""
    keys = table[["left", "right", "prompt"]].astype(str).agg(sorted, axis=1).map(str)
    return table["winner"].astype(object).fillna("").set_axis(keys)


def test_judges_with_a_file_each_may_see_the_pairs_either_way_round(tmp_path):
    for judge, own in CLEAN.groupby("annotator"):
        own.drop(columns="annotator").to_csv(tmp_path / f"{judge}.csv", index=False)
    votes = read(tmp_path)
    assert votes.turned.any() and rows(votes) == rows(CLEAN) and not votes.notices

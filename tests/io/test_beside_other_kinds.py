"""Ratings, probabilities, answers and questions are told from the columns saved beside them."""

import numpy as np
import pandas as pd
import pytest

from blindens import InputError, read_votes
from blindens.io.side import read_mapping

JUDGES, CLASSES, ITEMS = ["bert", "gpt4", "svm"], ["bird", "cat", "dog"], 24
IDS = pd.Index([f"s{k:02}" for k in range(ITEMS)], name="id")
RNG = np.random.default_rng(0)
SCORES = pd.DataFrame(
    RNG.integers(10, 80, (ITEMS, 1)) + RNG.integers(0, 20, (ITEMS, 3)), IDS, JUDGES
)
STARS, CHANCES = SCORES // 20 + 1, SCORES / 100
RIGHT = pd.Series(RNG.integers(5, 900, ITEMS), IDS)
ANSWERS = pd.DataFrame(RIGHT.to_numpy()[:, None] + (RNG.random((ITEMS, 3)) < 0.3), IDS, JUDGES)
SPREADS = RNG.dirichlet([1, 1, 1], (ITEMS, 3)).round(2)
NOISE = RNG.integers(200, 900, (3, ITEMS))
VOTES = {"ratings": SCORES, "probabilities": CHANCES, "answers": ANSWERS}


@pytest.fixture
def read(tmp_path):
    def saved(frame, kind, **options):
        if isinstance(frame, dict):
            for name, each in frame.items():
                each.to_csv(tmp_path / f"{name}.csv")
            return read_votes(tmp_path, kind=kind, **options)
        frame.to_csv(tmp_path / "votes.csv")
        return read_votes(tmp_path / "votes.csv", kind=kind, **options)

    return saved


def stacked(grid, name):
    return grid.rename_axis(columns="model").stack().to_frame(name)


def slotted(**grids):
    people = np.array(["ann", "bo", "cy", "di"])
    columns = {f"rater{k}_id": people[(np.arange(ITEMS) + k) % 4] for k in range(3)}
    for name, grid in grids.items():
        columns |= {f"rater{k}_{name}": grid.iloc[:, k] for k in range(3)}
    return pd.DataFrame(columns, IDS)


@pytest.mark.parametrize(
    ("kind", "name"), [("ratings", "score"), ("probabilities", "prob"), ("answers", "answer")]
)
def test_numbered_votes_go_to_whoever_gave_them(read, kind, name):
    votes = read(slotted(**{name: VOTES[kind]}), kind)
    assert (list(votes.annotators), len(votes)) == (["ann", "bo", "cy", "di"], 3 * ITEMS)


def test_numbered_votes_on_several_questions(read):
    frame = read(slotted(fluency=STARS, tone=6 - STARS), "questions").to_frame()
    assert set(frame["question"]) == {"fluency", "tone"}
    assert set(frame["annotator"]) == {"ann", "bo", "cy", "di"}


@pytest.mark.parametrize(
    ("kind", "votes", "extra"),
    [
        ("ratings", SCORES, {"Mittel": SCORES.mean(axis=1).round(2), "sigma": SCORES.std(axis=1)}),
        ("ratings", SCORES, {"max": SCORES.max(axis=1), "rank": SCORES.mean(axis=1).rank()}),
        ("ratings", SCORES, {"usd": NOISE[0] / 1e5, "passed": (SCORES["svm"] > 50) * 1}),
        ("ratings", STARS, {"words": NOISE[0], "turn": 1}),
        ("ordered", STARS, {"latency_ms": [50, *NOISE[0, 1:] * 9], "total_tokens": NOISE[1]}),
        ("probabilities", CHANCES, {"ensemble": CHANCES.mean(axis=1), "is_spam": NOISE[0] % 2}),
        ("probabilities", CHANCES.add_suffix("_prob"), CHANCES.round().add_suffix("_pred")),
        ("answers", ANSWERS, ANSWERS.eq(RIGHT, axis=0).add_suffix("_correct")),
        ("answers", ANSWERS, {"ref_answer": RIGHT}),
        ("answers", ANSWERS.add_suffix("_answer"), {"gpt4_response": "So it is " + IDS}),
    ],
)
def test_other_columns_of_a_wide_table_are_no_annotators(read, kind, votes, extra):
    found = read(votes.assign(**extra), kind)
    assert list(found.annotators) == list(votes)
    assert "Left out" in found.notices[0]


@pytest.mark.parametrize(
    ("kind", "votes"),
    [
        ("ratings", STARS.assign(eve=SCORES["svm"])),
        ("ratings", STARS.assign(eve=1)),
        ("ratings", SCORES.reindex(columns=["absent", "away", *JUDGES])),
        ("probabilities", CHANCES.assign(eve=CHANCES.mean(axis=1).round())),
        ("probabilities", (CHANCES[["svm"]].round().to_numpy() - CHANCES / 100).abs()),
    ],
)
def test_odd_annotators_stay(read, kind, votes):
    assert list(read(votes, kind).annotators) == list(votes)


def test_a_saved_index_is_no_annotator(read):
    assert list(read(SCORES.reset_index(), "ratings").annotators) == JUDGES


def test_ratings_of_two_qualities_are_not_pooled(read):
    with pytest.raises(InputError, match="--annotator bert_tone,gpt4_tone,svm_tone"):
        read(STARS.add_suffix("_tone").join(STARS.add_suffix("_fluency")), "ratings")


def test_the_refusal_of_percent_signs_names_them(read):
    with pytest.raises(InputError, match=r"%.*text among numbers"):
        read(SCORES.astype(str) + "%", "ratings")


def test_a_row_per_rater_on_a_fine_scale(read):
    assert len(read(CHANCES.T.rename_axis("rater"), "ratings")) == CHANCES.size


@pytest.mark.parametrize(
    ("kind", "name", "extra"),
    [
        ("ratings", "score", {"label": (SCORES.stack() > 50).to_numpy() * 1}),
        ("ratings", "score", {"verdict": np.where(SCORES.stack() > 50, "pass", "fail")}),
        ("answers", "prediction", {"answer": RIGHT.repeat(3).to_numpy()}),
        ("answers", "extracted_answer", {"response": [f"Step {k}" for k in range(3 * ITEMS)]}),
    ],
)
def test_the_column_that_suits_the_kind_holds_the_votes(read, kind, name, extra):
    votes = read(stacked(VOTES[kind], name).assign(**extra), kind)
    assert votes.to_frame()["label"].tolist() == VOTES[kind].stack().tolist()


def test_na_among_numbers_is_no_answer(read):
    votes = read(ANSWERS.astype(object).mask(ANSWERS.ne(RIGHT, axis=0), "N/A"), "answers")
    assert set(votes.classes) <= set(RIGHT)


def spread_rows(name):
    index = stacked(SCORES, "score").index
    return pd.DataFrame(SPREADS.reshape(-1, 3), index, [name.format(c) for c in CLASSES])


def spread_blocks(name):
    columns = [name.format(judge, c) for judge in JUDGES for c in CLASSES]
    return pd.DataFrame(SPREADS.reshape(ITEMS, -1), IDS, columns)


TOPS = pd.DataFrame(np.array(CLASSES)[SPREADS.argmax(2)], IDS, JUDGES)


@pytest.mark.parametrize(
    "frame",
    [
        spread_rows("{}").assign(prediction=TOPS.stack(), confidence=SPREADS.max(2).ravel()),
        spread_rows("{}").assign(latency_ms=NOISE.ravel()),
        spread_rows("{}_prob").assign(pred=TOPS.stack()),
        spread_rows("score_{}"),
        spread_blocks("{}_{}").join(TOPS.add_suffix("_pred")),
        spread_blocks("{}_p_{}").join(TOPS.add_suffix("_pred")),
        spread_blocks("{}_{}_prob"),
        spread_blocks("{}_p_{}").assign(avg_p_bird=0.2, avg_p_cat=0.3, avg_p_dog=0.5),
        {judge: spread_rows("{}").xs(judge, level=1) for judge in JUDGES},
    ],
)
def test_a_column_per_class_however_it_is_named(read, frame):
    votes = read(frame, "probabilities")
    assert (list(votes.annotators), list(votes.classes)) == (JUDGES, CLASSES)
    item, who, _ = votes.to_triples()
    np.testing.assert_allclose(votes.values, SPREADS[item, who], atol=0.011)


def test_the_truth_beside_one_probability_is_no_class(read):
    frame = stacked(CHANCES, "probability").assign(y_true=(NOISE[0] % 2).repeat(3))
    np.testing.assert_allclose(read(frame, "probabilities").values[:, 1], CHANCES.stack(), 1e-5)


def test_token_counts_in_a_file_per_judge(read):
    own = {j: SCORES[j].to_frame("score").assign(in_tokens=RIGHT, out_tokens=RIGHT) for j in JUDGES}
    assert list(read(own, "ratings").annotators) == JUDGES


def test_a_column_of_questions_under_any_name(read):
    parts = {"tone": stacked(STARS, "value"), "style": stacked(6 - STARS, "value")}
    frame = pd.concat(parts, names=["field"])
    for named in {}, {"question": "field"}:
        votes = read(frame, "questions", **named)
        assert len(votes) == len(frame) and {*votes.items.levels[1]} == {"tone", "style"}


def test_the_final_answers_to_questions_are_no_annotator(read):
    grid = STARS.assign(final=STARS["svm"])
    votes = read(grid.add_suffix("_tone").join(grid.add_suffix("_clarity")), "questions")
    assert list(votes.annotators) == JUDGES


def test_the_correct_answer_is_the_gold():
    frame = pd.DataFrame({"question": "Why?", "answer": 0, "correct_answer": RIGHT}).reset_index()
    assert read_mapping(frame, kind="item").tolist() == RIGHT.tolist()


@pytest.mark.parametrize("scale", [False, True])
def test_classes_that_are_alike_in_pairs_do_not_look_like_a_scale(scale):
    rng = np.random.default_rng(0)
    truth, wrong = rng.integers(4, size=(500, 1)), rng.random((500, 5)) < 0.3
    missed = (truth + rng.choice([-1, 1], (500, 5))).clip(0, 3) if scale else truth ^ 1
    notices = read_votes(np.where(wrong, missed, truth)).notices
    assert any("like a scale" in notice for notice in notices) == scale

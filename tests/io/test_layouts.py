"""Each layout is read as it was meant, or refused with the options that would settle it."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blindens import InputError, read_votes
from tests.io import writers
from tests.io.samples import noticed, offered, readings, triples

SAVED = [
    {},
    {"sep": ";", "lineterminator": "\r\n", "encoding": "utf-8-sig"},
    {"encoding": "utf-16"},
]


def outline(votes):
    frame = votes.to_frame()
    return writers.outline(frame.drop(columns="annotator") if votes.anonymous else frame)


@pytest.mark.parametrize("write", writers.WRITERS)
@settings(max_examples=16)
@given(st.sampled_from(range(100, 200)), st.sampled_from(SAVED))
def test_random_votes_are_read_back_exactly_or_refused(tmp_path_factory, write, seed, saved):
    (frame, wanted), path = write(seed), tmp_path_factory.getbasetemp() / "random.csv"
    frame.to_csv(path, index=False, **saved)
    try:
        votes = read_votes(path)
    except InputError as error:
        assert (write in writers.AMBIGUOUS or len(frame) < 8) and "--" in str(error)
        cured = [outline(read()) for read in offered(error)]
        assert wanted is None or writers.outline(wanted) in cured
    else:
        assert wanted is not None and outline(votes) == writers.outline(wanted)


DRAW = writers.Draw(3, full=True, classes=["cat", "dog", "owl"], items=12, annotators=3)
GRID = DRAW.grid.set_axis(["ann", "bo", "cy"], axis=1).rename_axis("item")
WIDE, LONG = GRID.reset_index(), GRID.reset_index().melt("item", None, "annotator", "label")
VOTES = sorted(LONG.itertuples(index=False, name=None))
TRUTH = dict(zip(DRAW.items, DRAW.truth, strict=True))
NUMBERS = GRID.map(["cat", "dog", "owl"].index).astype(int)


@pytest.mark.parametrize(
    "frame",
    [
        LONG.rename(columns={"item": "review_id"}).assign(id=range(36)),
        LONG.rename(columns={"item": "text"}).assign(id=range(36), seen="2024-03-04"),
        LONG.rename(columns={"label": "sentiment"}).assign(seconds=range(36), site="north"),
        LONG.rename(columns={"label": "prediction"}).assign(label=LONG["item"].map(TRUTH)),
        LONG.assign(id=range(36), country=LONG["annotator"].str[0], shown=np.arange(36) % 4),
        WIDE.assign(majority=GRID.mode(axis=1)[0].to_numpy(), n_votes=3, topic=["a", "b"] * 6),
        WIDE.assign(model=["m1", "m2"] * 6, label=DRAW.truth),
        WIDE.assign(answer=DRAW.truth),
        WIDE.assign(tokens=[["a", "b", "a"]] * 12),
        WIDE.assign(bo=[{"label": vote, "why": "so"} for vote in WIDE["bo"]]),
        WIDE.assign(dee="nan"),
        GRID.T.rename_axis("rater"),
        pd.DataFrame({"id": GRID.index, "votes": GRID.to_dict("records")}),
        pd.DataFrame(
            {"id": GRID.index, "workers": "ann|bo|cy", "labels": map("|".join, GRID.values)}
        ),
        {item: {"annotations": row, "text": "a b"} for item, row in GRID.to_dict("index").items()},
        WIDE.assign(true_species=DRAW.truth),
        WIDE.assign(**{"Final species": DRAW.truth, "Reconciled": DRAW.truth}),
        WIDE.assign(ensemble=GRID.mode(axis=1)[0].to_numpy()),
        WIDE.assign(bo=[{"verdict": vote, "reason": "so"} for vote in WIDE["bo"]]),
        LONG.rename(columns={"item": "sample_id"}).assign(task="pets"),
        LONG.rename(columns={"annotator": "judge_model"}).assign(model="under test"),
        LONG.rename(columns={"label": "picked"}).assign(response_id=range(36)),
        LONG.rename(columns={"label": "score"}).assign(response="a long story of " + LONG["item"]),
    ],
    ids=range(23),
)
def test_the_same_votes_among_columns_that_are_not_votes(frame):
    assert triples(read_votes(frame)) == VOTES


def test_numbers_that_sum_up_the_votes_or_only_look_like_them():
    votes = NUMBERS.set_axis(["rater_1", "rater_2", "rater_3"], axis=1)
    frame = votes.assign(points=votes.sum(axis=1), n_owl=(votes == 2).sum(axis=1))
    frame = frame.assign(fold=[0, 1] * 6, avg=votes.mean(axis=1).round(2))
    found = read_votes(frame)
    assert found.annotators.tolist() == list(votes) and noticed(found, "'points', 'n_owl', 'fold'")


@pytest.mark.parametrize(
    "more",
    [{"dee": 1}, {"dee": [0, 1, 2] * 4}, {"dee": 2 - NUMBERS["ann"]}, {"Max": NUMBERS["bo"]}],
    ids=["constant", "random", "backwards", "copy"],
)
def test_poor_annotators_are_still_annotators(more):
    assert read_votes(NUMBERS.assign(**more)).shape == (12, 4, 3)


@pytest.mark.parametrize("name", ["doc{0}", "review_{0}", "{1}.txt", "gpt [{0}]", "{1}_votes"])
def test_annotators_whose_names_could_mislead(name):
    assert read_votes(NUMBERS.set_axis(map(name.format, "123", NUMBERS), axis=1)).shape == (
        12,
        3,
        3,
    )


def test_columns_that_compare_or_mark_the_votes():
    votes = (NUMBERS[["ann", "bo"]] > 0).astype(int)
    same = votes["ann"] == votes["bo"]
    assert read_votes(votes.assign(Match=same.astype(int))).shape == (12, 2, 2)
    words = votes.map(["No", "Yes"].__getitem__)
    assert read_votes(words.assign(Conflict=np.where(same, "No", "Yes"))).shape == (12, 2, 2)
    marked = votes.add_suffix("_pred").join(
        votes.eq(votes["ann"].shift(), axis=0).mul(1).add_suffix("_correct")
    )
    assert read_votes(marked).annotators.tolist() == ["ann_pred", "bo_pred"]
    assert read_votes(votes.add_prefix("final_")).shape == (12, 2, 2)


@pytest.mark.parametrize(
    "printed",
    [
        lambda row: "{" + ",".join(row) + "}",
        lambda row: "c(" + ", ".join(f'"{vote}"' for vote in row) + ")",
        lambda row: str(tuple(row)),
        lambda row: str(Counter(row)),
        lambda row: str(list(np.array(row))),
    ],
    ids=["SQL", "R", "tuple", "Counter", "NumPy"],
)
def test_lists_as_programs_print_them(printed):
    frame = pd.DataFrame({"id": GRID.index, "labels": map(printed, GRID.to_numpy().tolist())})
    assert outline(read_votes(frame)) == writers.outline(LONG.drop(columns="annotator"))


def test_frequencies_under_other_names(file):
    sizes = LONG.groupby(["item", "label"]).size().to_csv()
    assert outline(read_votes(file(sizes))) == writers.outline(LONG.drop(columns="annotator"))
    patterns = NUMBERS.value_counts().mul(5).reset_index(name="Observed frequency")
    assert len(read_votes(patterns.assign(Percent=patterns.iloc[:, -1] / 0.6))) == 180


def test_votes_that_agree_by_chance_beside_a_trait_of_the_annotators():
    votes = {"item": np.arange(200) // 8, "rater": np.arange(200) % 8}
    frame = pd.DataFrame(votes).assign(rating=np.arange(200) % 3, sure=np.arange(200) % 5 % 2)
    assert len(read_votes(frame.assign(senior=(frame["rater"] > 3).astype(int)))) == 200


def test_a_form_whose_items_say_you():
    titles = [f"{k}. The food {'you get ' * (k == 5)}is fine?" for k in range(11)]
    answers = GRID.T.set_axis([*titles, 'Is "see you" rude?'], axis=1).rename_axis("Name")
    answers.insert(6, "Which do you own?", ["cat", "dog", "cat"])
    assert outline(read_votes(answers)) == writers.outline(LONG)


def test_ids_that_bring_no_votes_together_are_reported():
    assert noticed(read_votes(LONG.assign(item=range(36))), "one vote for each item", "--item")


def test_an_item_that_takes_several_columns():
    place = LONG["item"].map(DRAW.items.index)
    frame = LONG.drop(columns="item").assign(
        question_id=place // 4, model_a=place % 2, turn=place // 2 % 2
    )
    assert outline(read_votes(frame)) == writers.outline(LONG)
    frame = frame.rename(columns={"turn": "style"})
    assert [len(votes.items) for votes in readings(frame)] == [12, 6]
    assert len(read_votes(frame, item="question_id,model_a,style").items) == 12
    wide = GRID.reset_index(drop=True).assign(doc_id=np.arange(12) // 4, sent_id=np.arange(12) % 4)
    assert read_votes(wide).items[5] == "1|1"


@pytest.mark.parametrize("name", ["criterion", "scale"])
def test_a_column_of_questions_is_not_pooled_but_rounds_are(name):
    again = LONG.assign(label=LONG["label"].to_numpy()[::-1])
    frame = pd.concat([LONG.assign(**{name: "kind"}), again.assign(**{name: "size"})])
    with pytest.raises(InputError, match=rf"(?s)(?=.*{name})(?=.*'kind', 'size').*question"):
        read_votes(frame)
    assert triples(read_votes(frame, question="kind")) == VOTES
    assert noticed(read_votes(frame.rename(columns={name: "round"})), "36 repeated votes")


def test_repeats_are_found_in_a_long_file_whose_start_has_none():
    item = np.tile(np.repeat(np.arange(15_000), 2), 2)
    scale = np.repeat(["kind", "size"], 30_000)
    frame = pd.DataFrame(
        {"item": item, "rater": [0, 1] * 30_000, "label": scale == "kind", "on": scale}
    )
    with pytest.raises(InputError, match="'on'"):
        read_votes(frame)


TICKS = pd.get_dummies(LONG["label"]).astype(int)
SHARES = pd.crosstab(LONG["item"], LONG["label"], normalize="index").round(2)
STAMPS = pd.date_range("2024-03-04 09:00", periods=36, freq="7min").astype(str)
RANDOM = np.random.default_rng(0)
CAST = RANDOM.integers(4, 10, 40)
REAL = RANDOM.binomial(CAST, [0.15, 0.85] * 20)
PIVOT = pd.crosstab(LONG["item"], LONG["label"]).mul([1, 2] * 6, axis=0)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (LONG.assign(start=range(36), end=range(1, 37)), "spans or regions"),
        (LONG.assign(label=[[[0, 3, "PER"]]] * 36), "span or region"),
        (LONG.assign(label=["cat|dog", *LONG["label"][1:]]), r"several choices, 'cat\|dog'"),
        (LONG.assign(label=["cat, owl", *LONG["label"][1:]]), "several choices"),
        (WIDE.assign(cy=["cat+dog", "dog+owl", "cat"] * 4), "several choices"),
        (pd.DataFrame({"id": range(4), "labels": [["a", "b"], ["a"]] * 2}), "several choices"),
        (SHARES, "not a count|format='counts'"),
        (pd.DataFrame({"id": range(40), "n_yes": REAL, "n_raters": 9}), "where the votes are"),
    ],
    ids=range(8),
)
def test_what_is_not_clearly_one_vote_each_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        read_votes(source)


PETS = writers.outline(LONG)
TIMED = {"Start time": STAMPS, "Completion time": STAMPS}


@pytest.mark.parametrize(
    "source",
    [
        LONG[["item", "annotator"]].join(TICKS),
        LONG[["item", "annotator"]].join(TICKS.astype(bool).add_prefix("pet_")),
        LONG.set_axis(["Bild", "Wer", "Urteil"], axis=1),
        LONG.set_axis(["Bild", "Wer", "Urteil"], axis=1).iloc[:, ::-1].assign(Datum=STAMPS),
        LONG.to_numpy().tolist(),
        [[*LONG], *LONG.to_numpy().tolist()],
        LONG.rename(columns={"item": "image"}).assign(task_id=range(36)),
        LONG.rename(columns={"item": "subject_ids"}).assign(task="T1"),
        LONG.rename(columns={"label": "species"}).assign(rating=np.arange(36) % 5),
        LONG.set_axis(["Which photo?", "Name", "Which pet?"], axis=1).assign(**TIMED),
        GRID.T.reset_index(drop=True).add_suffix("?"),
        WIDE.iloc[:, ::-1].rename(columns={"item": "essay"}),
        {who: column.to_dict() for who, column in GRID.items()},
        GRID.to_dict("index"),
    ],
    ids=range(14),
)
def test_the_cells_settle_what_the_names_do_not(source):
    assert outline(read_votes(source)) == PETS


@pytest.mark.parametrize("name", ["Mode", "Ground", "Date", "Target", "Key", "Sample"])
@pytest.mark.parametrize("grid", [GRID, NUMBERS], ids=["words", "numbers"])
def test_an_annotator_may_have_any_name(grid, name):
    for place in grid:
        renamed = grid.rename(columns={place: name})
        for frame in renamed.reset_index(), renamed.reset_index(drop=True):
            assert read_votes(frame).annotators.tolist() == list(renamed)


def test_the_truth_as_scikit_learn_names_it_is_no_annotator():
    for name in "target", "y_true", "ground_truth":
        assert triples(read_votes(WIDE.assign(**{name: DRAW.truth}))) == VOTES


def test_counts_with_uneven_sums():
    assert len(read_votes(pd.DataFrame({"real": REAL, "fake": CAST - REAL}))) == CAST.sum()
    pivot = PIVOT.where(PIVOT > 0).assign(**{"Grand Total": PIVOT.sum(axis=1)})
    assert len(read_votes(pivot)) == PIVOT.to_numpy().sum()


SIZES = NUMBERS.set_axis(["size_1", "size_2", "size_3"], axis=1)
SECOND = LONG["label"].to_numpy()[::-1]


@pytest.mark.parametrize("name", ["Time", "Rank", "Note", "Cost", "Count", "Batch"])
def test_a_column_named_as_a_detail_is_an_annotator_if_it_agrees_as_they_do(name):
    rng = np.random.default_rng(0)
    truth, noise = rng.integers(3, size=(60, 1)), rng.integers(3, size=(60, 4))
    frame = pd.DataFrame(np.where(rng.random((60, 4)) < 0.7, truth, noise))
    frame.columns = ["ann", "bo", "cy", name]
    assert read_votes(frame).shape == (60, 4, 3)
    assert read_votes(frame.assign(**{name: noise[::-1, 0]})).shape == (60, 3, 3)


@pytest.mark.parametrize(
    ("source", "shapes"),
    [
        (GRID.set_axis(["pet_1", "pet_2", "pet_3"], axis=1).join(SIZES), [(12, 3, 3), (12, 3, 3)]),
        (NUMBERS.value_counts().mul(5).reset_index(name="teeth"), [(60, 3, 3), (7, 3, 3)]),
        (TICKS.assign(id=range(36)), [(36, 1, 3), (36, 3, 2)]),
        (LONG.rename(columns={"label": "pet"}).assign(toy=SECOND), [(12, 3, 3), (24, 3, 3)]),
        (np.random.default_rng(0).multinomial(9, [0.1, 0.3, 0.6], 30), [(30, 9, 3), (30, 3, 10)]),
    ],
    ids=["two blocks", "patterns", "ticks", "two questions", "an array of counts"],
)
def test_two_readings_are_offered_and_each_can_be_pasted(file, source, shapes):
    assert [votes.shape for votes in readings(source)] == shapes
    if isinstance(source, pd.DataFrame):
        path = file(source.to_csv(index=source.index.name is not None), "my votes.csv")
        assert [votes.shape for votes in readings(path)] == shapes


def test_a_cure_keeps_the_other_options_and_numbers_an_awkward_column(file):
    frame = LONG.set_axis(["item", "annotator", "pet, or none"], axis=1).assign(toy=SECOND)
    path = file(frame.replace("owl", "löwe").to_csv(index=False).encode("cp1252"))
    votes, _ = readings(path, encoding="cp1252", missing="dog")
    assert votes.classes.tolist() == ["cat", "löwe"]


@pytest.mark.parametrize("more", [{}, {"judge": [*"xyz"] * 8}, {"question_id": range(24)}])
def test_the_models_of_a_comparison_are_kept_in_the_items(more):
    pairs = [("elk", "fox"), ("fox", "owl"), ("owl", "elk"), ("fox", "elk")] * 2
    frame = pd.DataFrame(np.repeat(pairs, 3, 0), columns=["model_a", "model_b"])
    frame = frame.assign(winner=["model_a", "model_a", "tie", "model_b"] * 6, **more)
    votes = read_votes(frame, repeats="all")
    assert len(votes) == 24 and votes.classes.tolist() == ["model_a", "model_b", "tie"]
    assert "elk|fox" in votes.items[0]


@pytest.mark.parametrize("order", ["item", "annotator", "random"])
def test_a_large_file_is_weighed_on_whole_items_in_any_order(order):
    draw = writers.Draw(0, items=3000, annotators=4, classes=["cat", "dog", "owl"])
    rows = draw.long.assign(random=lambda own: draw.rng.random(len(own))).sort_values(order)
    frame = rows.drop(columns="random").set_axis(["Bild", "Wer", "Urteil"], axis=1)
    assert outline(read_votes(frame.assign(id=range(len(frame))))) == writers.outline(rows)


def test_names_with_commas_are_classes_and_so_is_whatever_is_declared():
    often = LONG.replace({"cat": "Yes, often", "dog": "No, often", "owl": "No"})
    assert read_votes(often).shape[2] == 3
    joined = LONG.replace("owl", "cat|dog")
    assert read_votes(joined, classes=["cat", "dog", "cat|dog"]).shape[2] == 3
    assert read_votes(LONG.replace("owl", "nan"), classes=["cat", "dog", "nan"]).shape[2] == 3


def test_counts_give_anonymous_votes_and_keep_items_with_none(file):
    path = file("image,votes_cat,votes_dog,seen\na,2,1,x\nb,,3,x\nc,0,0,y\n")
    votes = read_votes(path)
    assert votes.anonymous and votes.items.tolist() == ["a", "b", "c"]
    assert votes.to_frame()["label"].tolist() == ["cat", "cat", "dog", "dog", "dog", "dog"]
    assert len(read_votes(file("item,label,count\na,x,3\na,y,1\nb,x,1\nb,y,4\n"))) == 9
    rows = "".join(f"{k},{k % 4},{3 - k % 4},0\n" for k in range(20))
    assert len(read_votes(file(f"id,cat,dog,owl\n{rows}x,,1,1\n"))) == 62
    with pytest.raises(InputError, match="line 22: 'cat' holds '#REF!'"):
        read_votes(file(f"id,cat,dog,owl\n{rows}x,#REF!,1,1\n"))
    with pytest.raises(InputError, match="limit"):
        read_votes(file("id,n_cat,n_dog\na,200000000,1\n"))


def test_a_form_with_repeated_titles_marks_and_personal_questions(tmp_path):
    times = pd.date_range("2024-03-04", periods=3, freq="7min")
    front = {"ID": [1, 2, 3], "Start time": times, "Completion time": times, "Email": "anonymous"}
    front |= {"Name": GRID.columns, "Total points": 0, "Do you own a pet?": ["cat", "dog", "cat"]}
    answers = GRID.T.reset_index(drop=True).set_axis(["Which animal is this?"] * 12, axis=1)
    pd.concat([pd.DataFrame(front), answers], axis=1).to_excel(tmp_path / "f.xlsx", index=False)
    votes = read_votes(tmp_path / "f.xlsx")
    assert outline(votes) == writers.outline(LONG) and noticed(votes, "Do you own")
    assert votes.annotators.tolist() == ["ann", "bo", "cy"]


def test_items_that_are_moments_in_time_stay_items():
    days = pd.date_range("2024", periods=12, name="Timestamp")
    assert read_votes(GRID.set_axis(days).reset_index()).shape == (12, 3, 3)


def test_mappings_at_the_top_of_a_json_file(file):
    unsigned = writers.outline(LONG.drop(columns="annotator"))
    rows = {f"{k}.jpg": row.tolist() for k, row in enumerate(GRID.to_numpy())}
    assert outline(read_votes(file(rows))) == unsigned
    tallies = {item: pd.Series(row).value_counts().to_dict() for item, row in rows.items()}
    assert outline(read_votes(file(tallies))) == unsigned
    by_judge = json.loads(GRID.add_prefix("judge_").to_json())
    assert outline(read_votes(file(by_judge))) == writers.outline(LONG)


def test_votes_that_do_not_match_their_annotators_are_left_out_or_refused():
    frame = pd.DataFrame({"annotators": "ann,bo,cy", "annotations": map(",".join, GRID.values)})
    frame.loc[4, "annotators"] = "ann,bo"
    votes = read_votes(frame)
    assert len(votes) == 33 and noticed(votes, "Dropped 1", "row 5")
    with pytest.raises(InputError, match="votes number 3, and their annotators 2"):
        read_votes(frame.assign(annotators="ann,bo"))


SMALL = pd.DataFrame([[0, 0, 0], [1, 1, 1], [0, 1, 1], [1, 0, 1], [1, 1, 1], [0, 0, 0]])


@pytest.mark.parametrize(
    "columns",
    [
        "svm knn ensemble",
        "exact_match fuzzy_match semantic_match",
        "final_ann final_bo final_cy",
        "final_label_1 final_label_2 final_label_3",
        "true_false_1 true_false_2 true_false_3",
    ],
)
def test_annotators_whose_names_suggest_a_summary(columns):
    assert read_votes(SMALL.set_axis(columns.split(), axis=1)).shape == (6, 3, 2)


def test_a_final_model_that_goes_against_all_others_is_an_annotator():
    assert read_votes(NUMBERS.assign(final_bert=2 - NUMBERS["ann"])).shape == (12, 4, 3)


def test_the_size_of_an_item_is_no_frequency():
    frame = pd.DataFrame({"image": [*"aabb"], "size": [90, 90, 70, 70], "label": [*"xyxz"]})
    assert len(read_votes(frame)) == 4


NUMBERED = NUMBERS.set_axis(["R1", "R2", "R3"], axis=1)
MAJORITY = NUMBERS.mode(axis=1)[0].astype(int)


@pytest.mark.parametrize(
    "frame",
    [
        NUMBERED.assign(species=MAJORITY),
        NUMBERED.assign(max=NUMBERS.max(axis=1), range=np.ptp(NUMBERS.to_numpy(), axis=1)),
        NUMBERS.assign(most_common=MAJORITY),
        NUMBERS.assign(ann=(NUMBERS["bo"] + 1) % 3, final_species=MAJORITY),
        NUMBERS.assign(top_label=MAJORITY, target_label=[0, 1, 2] * 4),
    ],
    ids=range(5),
)
def test_summaries_in_a_small_table(frame):
    assert read_votes(frame).shape == (12, 3, 3)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"e": [5, 0, 1, 2, 0, 4], "n": [0, 5, 1, 2, 1, 0], "c": [0, 0, 3, 1, 4, 1]}),
        pd.DataFrame({"id": range(6), "cat": [5, 1, 1, 7, 0, 1], "dog": [1, 9, 1, 2, 1, 6]}).assign(
            owl=[1, 2, 4, 3, 3, 2], predicted_class="cat", score=np.linspace(0.4, 0.9, 6)
        ),
        pd.DataFrame({"cat": [5, 1, 1, 7, 0, 1], "dog": [1, 9, 1, 0, 1, 6]})
        .assign(owl=[1, 0, 4, 1, 3, 1])
        .replace(0, None),
    ],
    ids=["a class called n", "uneven totals", "gaps for zeros"],
)
def test_a_few_rows_of_counts_are_not_annotators(frame):
    try:
        assert read_votes(frame).anonymous
    except InputError as error:
        assert offered(error)[0](frame).anonymous


def test_a_form_whose_items_share_their_wording():
    titles = [f"Which pet? [{'Did you see' if k % 6 == 0 else 'Look at'} {k}]" for k in range(12)]
    answers = GRID.T.set_axis(titles, axis=1).assign(**{"Favourite pet?": ["cat", "dog", "cat"]})
    assert outline(read_votes(answers.rename_axis("Name"))) == writers.outline(LONG)


@pytest.mark.parametrize("title", ["Photo {}", "This is pet {}."])
def test_a_small_form_whose_votes_hardly_agree(title):
    answers = SMALL.T.set_axis(map(title.format, "ABCDEF"), axis=1).replace({0: "no", 1: "yes"})
    answers.iloc[0] = ["yes", "no", None, "no", "no", "yes"]
    answers.insert(0, "Zeitstempel", STAMPS[:3])
    assert read_votes(answers).shape == (6, 3, 2)


def test_ticks_by_annotators_who_seldom_return_are_not_a_form():
    frame = TICKS.assign(text=LONG["item"], annotator=[f"w{k}" for k in range(36)])
    assert read_votes(frame[["annotator", "text", *TICKS]]).shape == (12, 36, 3)


@pytest.mark.parametrize(("asked", "vote"), [("category", "score"), ("label", "value")])
def test_questions_in_a_column_that_is_named_like_the_votes(asked, vote):
    rows = LONG.rename(columns={"label": vote})
    frame = pd.concat([rows.assign(**{asked: question}) for question in ("kind", "size")])
    assert triples(readings(frame)[1]) == VOTES
    assert triples(read_votes(frame, label=vote, question="kind")) == VOTES


def test_a_key_of_two_columns_where_annotators_seldom_meet_both():
    frame = pd.DataFrame({"video": np.arange(36) // 6, "frame": np.arange(36) // 3 % 2})
    frame = frame.assign(rater=[0, 1, 2, 0, *range(4, 36)], label=[0, 0, 0, 1, 1, 1] * 6)
    assert 12 in [len(votes.items) for votes in readings(frame)]


@pytest.mark.parametrize(
    "source",
    [
        LONG.rename(columns={"item": "sample"}).assign(id=range(36)),
        LONG.set_axis(["post_id", "coder_id", "code"], axis=1).assign(id=range(36)),
        LONG.assign(annotator=[{"id": who, "name": "x"} for who in LONG["annotator"]]),
        LONG.assign(user=[{"id": who, "name": "x"} for who in LONG["annotator"]]).drop(
            columns="annotator"
        ),
        [{"id": item, "votes": [[*pair] for pair in row.items()]} for item, row in GRID.iterrows()],
        {who: own[["item", "label"]].to_dict("records") for who, own in LONG.groupby("annotator")},
        {
            item: own[["annotator", "label"]].to_dict("records")
            for item, own in LONG.groupby("item")
        },
    ],
    ids=range(7),
)
def test_votes_as_programs_and_databases_keep_them(source):
    assert triples(read_votes(source)) == VOTES


def test_anonymous_votes_with_ids_of_their_own():
    votes = read_votes(
        LONG[["item", "label"]].set_axis(["photo", "vote"], axis=1).assign(id=range(36))
    )
    assert outline(votes) == writers.outline(LONG.drop(columns="annotator"))


@pytest.mark.parametrize("titles", [("rater{}_id", "rater{}_score"), ("Coder {}", "Code {}")])
def test_numbered_votes_beside_their_annotators(titles):
    rows = []
    for place, (item, row) in enumerate(GRID.iterrows()):
        rows.append({"item": item})
        for slot, who in enumerate(np.roll(GRID.columns, place), 1):
            rows[-1] |= {titles[0].format(slot): who, titles[1].format(slot): row[who]}
            rows[-1][f"time_{slot}"] = place + slot
    assert triples(read_votes(rows)) == triples(read_votes(rows, format="slots")) == VOTES


def test_numbered_annotators_who_hold_their_own_votes():
    frame = NUMBERS.set_axis(["rater_1", "rater_2", "rater_3"], axis=1)
    assert read_votes(frame.join(frame.set_axis(["conf_1", "conf_2", "conf_3"], axis=1) / 7)).wide
    assert read_votes(frame.assign(claude=MAJORITY)).shape == (12, 4, 3)
    apart = pd.DataFrame({"rater1": [*"abcabc"], "rater2": [*"bcacab"]})
    assert read_votes(apart.assign(code1=SMALL[0], code2=SMALL[1])).annotators.tolist() == [*"abc"]


def test_choices_that_are_joined_by_a_word():
    with pytest.raises(InputError, match="several choices"):
        read_votes(WIDE.assign(cy=["cat and dog", "dog and owl", "cat"] * 4))

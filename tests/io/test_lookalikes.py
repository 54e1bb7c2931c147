"""Tables and exports in which one column passes for another. No vote may be lost or gained."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from blindens import InputError, aggregate, read_votes
from blindens.datasets import simulate
from blindens.io.side import read_features, read_mapping
from tests.io.samples import readings, triples

PEOPLE, PETS = ["ann", "bo", "cy"], ["cat", "dog", "owl"]


def grid(items=60, people=PEOPLE, classes=PETS, seed=0):
    rng = np.random.default_rng(seed)
    truth, noise = (rng.choice(classes, (items, width)) for width in (1, len(people)))
    cells = np.where(rng.random(noise.shape) < 0.7, truth, noise)
    return pd.DataFrame(cells, pd.Index([f"i{k:05}" for k in range(items)], name="item"), people)


def long(frame):
    return frame.rename_axis(columns="annotator").stack().dropna().rename("label").reset_index()


def rows(frame):
    return sorted(long(frame).itertuples(index=False, name=None))


GRID, LONG, TASK = grid(), long(grid()), np.arange(180) // 3
BITS, STARS = grid(classes=[0, 1]), grid(classes=[1, 2, 3, 4, 5])


def test_thin_annotators_do_not_follow_a_full_column_of_another_kind():
    frame = grid(100, [f"w{k}" for k in range(60)])
    frame = frame.where(np.random.default_rng(1).random(frame.shape) < 0.04)
    assert triples(read_votes(frame.assign(part=["train", "test"] * 50))) == rows(frame)


@pytest.mark.parametrize(
    ("frame", "extra"),
    [
        (grid(90), {"MV": grid(90).mode(axis=1)[0]}),
        (GRID, {"solution": GRID["cy"]}),
        (BITS, {"version": 1}),
        (BITS, {"y": BITS["cy"].sort_values().to_numpy()}),
        (GRID, {"ann Remarks": ["cat", None, None, "unclear"] * 15}),
        (grid(25_000), {"aside": pd.Series(["blurry", "odd"], ["i00017", "i09000"])}),
    ],
    ids=lambda each: "" if isinstance(each, pd.DataFrame) else next(iter(each)),
)
def test_a_column_beside_the_annotators(frame, extra):
    assert triples(read_votes(frame.assign(**extra))) == rows(frame)


@pytest.mark.parametrize("size", [6, 60])
def test_a_mean_after_a_column_of_another_size(size):
    frame = (STARS + np.random.default_rng(1).random(STARS.shape).round(2)).head(size)
    more = frame.assign(words=np.arange(size) * 37 % 900 + 900, mean=frame.mean(axis=1))
    more = more.assign(flag=np.arange(size) % 2)
    assert read_votes(more, kind="ratings").annotators.tolist() == PEOPLE


def test_an_annotator_whose_name_ends_as_the_truths_does():
    frame = GRID.set_axis(["gpt4", "gpt4_cot", "gpt4_ref"], axis=1)
    assert triples(read_votes(frame)) == rows(frame)


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("id", [f"{k // 9 + 1}.{k % 9 + 1}" for k in range(60)]),
        ("time", [f"2024-01-01 10:{k:02}:00" for k in range(60)]),
        ("script", list(range(1001, 1061))),
    ],
    ids=["fractions", "times", "numbers"],
)
def test_ids_that_look_like_measurements(file, name, ids):
    frame = GRID.set_axis(pd.Index(ids, name=name))
    assert read_votes(file(frame.to_csv())).items.tolist() == ids
    stacked = long(frame.rename_axis("item")).assign(version=1)
    assert triples(read_votes(file(stacked.to_csv(index=False)))) == rows(frame)


def test_ids_that_count_under_no_header(file):
    votes = read_votes(file(BITS.set_axis(range(1, 61)).to_csv(header=False)))
    assert votes.items.tolist() == [*range(1, 61)] and votes.shape == (60, 3, 2)


def test_dates_can_be_votes():
    frame = grid(classes=[f"20{year:02}-01-02" for year in range(30)])
    stacked = long(frame).assign(correct=np.arange(180) % 4 > 0)
    for source in frame, stacked:
        assert triples(read_votes(source, kind="answers")) == rows(frame)


def test_a_constant_task_is_not_the_only_item():
    frame = LONG.iloc[[*range(0, 180, 4), 1, 5, 9]].set_axis(["pic", "helper", "choice"], axis=1)
    assert 46 in [len(votes.items) for votes in readings(frame.assign(task="T0"))]


def test_a_column_called_annotator_is_not_displaced():
    once = LONG.iloc[::4]
    assert triples(read_votes(once.assign(model=[*"ab"] * 22 + ["a"]))) == sorted(
        once.itertuples(index=False, name=None)
    )
    with pytest.raises(InputError, match="several questions"):
        read_votes(pd.concat([once.assign(criterion=name) for name in ("tone", "facts")]))


@pytest.mark.parametrize("kind", ["labels", "ordered", "ratings", "answers", "questions"])
@pytest.mark.parametrize("names", ["item annotator label", "task worker label", "id rater rating"])
@pytest.mark.parametrize("more", [{}, {"session": [1, 2] * 150}, {"seconds": range(300)}])
def test_any_part_of_a_plain_long_table(kind, names, more):
    stars = grid(people=range(5), classes=[1, 2, 3, 4, 5]).reset_index(drop=True)
    frame = long(stars.rename_axis("item"))
    frame = frame.assign(question="q") if kind == "questions" else frame
    parts = ["annotator == 0", "annotator > 2", "item > 30", "index % 7 == 0"]
    parts += ["label == 2"] * ("session" not in more) + ["item == 7"] * (names[:4] == "item")
    for part in map(frame.query, parts):
        source = part.rename(columns=dict(zip(LONG, names.split(), strict=True)))
        source = source.join(pd.DataFrame(more)) if kind != "questions" else source
        votes = read_votes(source, kind=kind)
        assert (len(votes), *votes.shape[:2]) == (len(part), *part.nunique().iloc[:2])


@pytest.mark.parametrize("people", [PEOPLE, ["model_0", "model_1"], [*"abcdefghijkl"]])
@pytest.mark.parametrize("classes", [PETS, range(2), range(10)])
def test_a_small_batch_of_a_wide_table(people, classes):
    frame = grid(people=people, classes=classes)
    for whole in frame, frame.mask(np.random.default_rng(1).random(frame.shape) < 0.2):
        for size in 1, 2, 3, 6, 10:
            votes = read_votes(batch := whole.head(size))
            assert votes.shape[:2] == batch.shape and len(votes) == batch.count().sum()


def test_records_under_their_annotators():
    records = [
        {"id": item, "judges": {who: {"label": vote, "why": item} for who, vote in row.items()}}
        for item, row in GRID.iterrows()
    ]
    assert triples(read_votes(records)) == rows(GRID)
    document = {"about": {"v": 1}, "classes": PETS, "data": LONG.to_dict("records")}
    assert triples(read_votes(document)) == rows(GRID)


def test_a_record_per_annotator():
    for pack in dict, lambda pairs: [{"item": item, "label": vote} for item, vote in pairs]:
        records = [{"annotator": who, "answers": pack(GRID[who].items())} for who in PEOPLE]
        assert triples(read_votes(records)) == rows(GRID)
        assert triples(read_votes(records, format="lists", label="answers")) == rows(GRID)


@pytest.mark.parametrize("separator", "\t;")
def test_lists_with_as_many_commas_in_every_row(file, separator):
    frame = grid(300)
    lists = pd.DataFrame({"annotators": ",".join(PEOPLE), "labels": frame.agg(",".join, axis=1)})
    assert triples(read_votes(file(lists.to_csv(sep=separator)))) == rows(frame)


def test_rules_with_the_names_of_other_columns():
    fires = np.random.default_rng(0).random((60, 4)) < 0.4
    cells = np.where(fires & (BITS[["ann"]].to_numpy() == [0, 1, 1, 0]), [0, 1, 1, 0], -1)
    frame = pd.DataFrame(cells, columns=["short", "has_gold", "link_count", "caps"])
    assert read_votes(frame).annotators.tolist() == list(frame)


def test_probabilities_are_not_taken_for_annotators_or_for_labels():
    shares = np.random.default_rng(0).dirichlet([1, 1, 1], 180).round(3)
    nested = {item: {} for item in GRID.index[:6]}
    for (item, who, _), own in zip(LONG.head(18).to_numpy(), shares.tolist(), strict=False):
        nested[item][who] = dict(zip(PETS, own, strict=True))
    assert read_votes(nested, kind="probabilities").shape == (6, 3, 3)
    frame = LONG[["item", "annotator"]].join(
        pd.DataFrame(shares, columns=PETS).add_prefix("score_")
    )
    assert read_votes(frame, kind="probabilities", classes=PETS).shape == (60, 3, 3)
    with pytest.raises(InputError, match="--kind probabilities"):
        read_votes(frame)


@pytest.mark.parametrize("slot", ["first_{} second_{} third_{}", "{}_a_ {}_b_ {}_c_"])
def test_slots_that_are_not_numbered_at_the_end(slot):
    who = np.array([np.roll([*"pqrstuv"], k)[:3] for k in range(60)])
    frame = pd.DataFrame(index=GRID.index)
    for k, name in enumerate(slot.split()):
        ends = ("id", "code") if name.endswith("_") else ("", "")
        frame[name.format("grader") + ends[0]] = who[:, k]
        frame[name.format("grader" if ends[1] else "grade") + ends[1]] = GRID.iloc[:, k]
    wanted = zip(LONG["item"], who.ravel(), LONG["label"], strict=True)
    assert triples(read_votes(frame)) == sorted(wanted)


def test_counts_beside_their_share_and_ticks_that_are_crosses():
    counts = pd.crosstab(LONG["item"], LONG["label"])
    votes = read_votes(counts.assign(N=3, share=(counts.max(axis=1) / 3).round(2)))
    assert len(votes) == 180 and votes.classes.tolist() == PETS
    crosses = pd.get_dummies(LONG["label"]).map(lambda ticked: "x" if ticked else None)
    assert triples(read_votes(LONG[["item", "annotator"]].join(crosses))) == rows(GRID)


def test_a_question_beside_ids_with_a_weaker_name():
    parts = {"tone": GRID, "facts": grid(seed=1)}
    frame = pd.concat(parts, names=["question", "summary_id"]).reset_index()
    assert triples(read_votes(frame, question="facts")) == rows(parts["facts"])


def test_frequencies_under_the_plural_of_an_item():
    assert read_votes(STARS.value_counts().reset_index(name="cases")).shape == (60, 3, 5)


def test_an_array_of_counts_with_uneven_sums():
    rng = np.random.default_rng(0)
    counts = rng.multinomial(rng.integers(47, 55, 300), rng.dirichlet([0.1] * 10, 300))
    assert counts.sum() in [len(votes) for votes in readings(counts)]


def test_a_unit_under_one_column_and_a_first_row_of_gaps(file):
    head, *body = long(STARS).to_csv(index=False).splitlines()
    assert len(read_votes(file("\n".join([head, ",,mm", *body])), kind="ratings")) == 180
    head, *body = STARS.to_csv().splitlines()
    assert "new" in read_votes(file("\n".join([head, "new,?,?,?", *body])), missing="?").items


def test_two_fields_under_a_header_of_two_rows(file, tmp_path):
    both = long(STARS).assign(confidence=np.arange(180) * 7 % 5 + 1)
    both = both.pivot(index="item", columns="annotator")
    both.swaplevel(axis=1).sort_index(axis=1).to_excel(tmp_path / "merged.xlsx")
    for path in file(both.to_csv()), tmp_path / "merged.xlsx":
        assert triples(read_votes(path)) == rows(STARS)
    sizes = grid(classes=["big", "small"], seed=1)
    asked = pd.concat({"animal": GRID, "size": sizes}, axis=1)
    assert triples(read_votes(asked, question="size")) == rows(sizes)


def test_batches_with_no_ids_and_an_empty_member(file, tmp_path):
    paths = [file(GRID[k : k + 20].to_csv(index=False), f"b{k}.csv") for k in (0, 20, 40)]
    assert read_votes(paths).shape == (60, 3, 3)
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as packed:
        packed.writestr("admin.csv", "")
        for who in PEOPLE:
            packed.writestr(f"{who}.csv", GRID[who].rename("label").to_csv())
    assert triples(read_votes(tmp_path / "all.zip")) == rows(GRID)


@pytest.mark.parametrize(
    "inputs",
    [
        {"text": TASK // 3, "target": TASK % 3},
        {"video": TASK // 3, "start_time": TASK % 3 * 10},
        {"question": TASK // 2, "reference": TASK},
        {"condition": TASK % 2},
        {"post": TASK // 2, "comment": TASK},
    ],
    ids=" ".join,
)
def test_tasks_that_differ_in_any_input_stay_apart(inputs):
    shown = pd.DataFrame(inputs).astype(str)
    turk = {"HITId": TASK, "WorkerId": range(180), "Answer.q": LONG["label"]}
    appen = {"_unit_id": TASK, "_worker_id": LONG["annotator"], "q": LONG["label"]}
    for frame in shown.add_prefix("Input.").assign(**turk), shown.assign(**appen):
        assert len(read_votes(frame).items) == 60


def test_spaces_do_not_make_another_input():
    text = ("about " + LONG["item"]).mask(LONG["annotator"] == "bo", "about\u00a0" + LONG["item"])
    turk = {"HITId": TASK, "WorkerId": LONG["annotator"], "Answer.q": LONG["label"]}
    assert len(read_votes(pd.DataFrame({**turk, "Input.text": text})).items) == 60


def test_topics_with_no_names_are_not_items_with_anonymous_votes(file):
    lines = (f"q{k // 30} 0 p{k} {(k // 30 + (k % 5 == 0)) % 3}" for k in range(600))
    with pytest.raises(InputError, match="--item"):
        read_votes(file("\n".join(lines)))


def test_uploads_of_one_project_that_share_a_name_stay_apart(file):
    result = [{"from_name": "q", "value": {"choices": ["cat"]}}]
    tasks = [
        {
            "id": k,
            "data": {"image": f"/data/upload/1/{k:08x}-IMG_{k % 12}.jpg"},
            "annotations": [{"completed_by": 1, "result": result}],
        }
        for k in range(24)
    ]
    assert len(read_votes(file(json.dumps(tasks), "tasks.json")).items) == 24


@pytest.mark.parametrize("extra", [{"is_gold": 1}, {"correct": True}, {"reference": "Wu 2020"}])
def test_true_labels_beside_a_column_with_a_word_of_the_truth(extra):
    frame = GRID["ann"].rename("label").reset_index().assign(**extra)
    assert read_mapping(frame, kind="item").tolist() == GRID["ann"].tolist()


def test_features_are_keyed_by_their_ids_and_not_by_their_text(file):
    frame = pd.DataFrame({"tweet_id": GRID.index, "sentence": "about " + GRID.index, "size": 0.5})
    assert read_features(file(frame.to_csv(index=False))).index.tolist() == GRID.index.tolist()


@pytest.mark.parametrize("form", ["wrench", "patterns", "cla", "qualtrics", "slots", "argilla"])
def test_a_format_that_does_not_fit_is_refused(form):
    with pytest.raises(InputError):
        read_votes(LONG.rename(columns={"item": "tweet"}).assign(item="x"), format=form)


@pytest.mark.parametrize("kind", ["labels", "ratings", "answers", "questions"])
def test_a_labels_table_is_not_taken_for_votes(kind, tmp_path):
    votes = grid() if kind == "labels" else simulate(0, kind=kind).votes
    method = "mean" if kind == "ratings" else "majority"
    labels = aggregate(votes, method=method).to_frame().head(60)
    labels.to_csv(path := tmp_path / "labels.csv", index=False)
    with pytest.raises(InputError, match="looks like a labels table"):
        read_votes(path, kind=kind)
    assert len(read_votes(path, kind=kind, format="wide", annotator="label")) == 60


def test_counts_of_votes_with_a_confidence_are_no_labels_table():
    counts = grid().melt(ignore_index=False, value_name="label").value_counts(["item", "label"])
    assert len(read_votes(counts.reset_index(name="votes").assign(confidence=0.5))) == 180

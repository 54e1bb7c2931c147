"""Each kind of vote reads the same from every layout, and what is not of that kind is refused."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blindens import InputError, read_votes
from blindens.kinds.answers import keys_of


def rows(votes):
    frame = votes.to_frame()
    frame = frame.apply(lambda c: c.astype(float).round(4) if c.dtype.kind == "f" else c)
    return sorted(tuple(map(str, row)) for row in frame.itertuples(index=False))


def grid(seed, cells):
    rng = np.random.default_rng(seed)
    items, annotators = rng.choice([8, 30, 90]), rng.integers(3, 6)
    names = [["ann", "bo", "cy", "di", "ed"], [f"rater_{k}" for k in range(5)]][seed % 2]
    table = pd.DataFrame(cells(rng, (items, annotators)), columns=names[:annotators])
    kept = rng.random(table.shape) < 0.85
    kept[:, 0] = kept[0] = True
    return table.where(kept).set_axis(pd.Index([f"s{k:02}" for k in range(items)], name="item"))


def numbers(rng, shape):
    return (50 * rng.random((shape[0], 1)) + rng.normal(0, 9, shape)).round(2)


def chances(rng, shape):
    return rng.random(shape).round(3)


def texts(rng, shape):
    slips = np.arange(shape[0])[:, None] * 7 + rng.choice(4, shape, p=[0.7, 0.1, 0.1, 0.1])
    return np.char.add(rng.choice(["x = ", "[1, 2] or "], (shape[0], 1)), slips.astype(str))


@given(st.integers(0, 10**6), st.sampled_from([("ratings", numbers), ("answers", texts)]))
def test_numbers_and_text_read_alike_from_long_and_wide_files(tmp_path_factory, seed, drawn):
    (kind, cells), path = drawn, tmp_path_factory.mktemp("kinds") / "votes.csv"
    wide = grid(seed, cells)
    long = wide.reset_index().melt("item", var_name="annotator", value_name="label").dropna()
    wanted = sorted(tuple(map(str, row)) for row in long.itertuples(index=False))
    style = [{}, {"sep": ";", "decimal": ","}, {"sep": "\t"}][seed % 3]
    dressed = wide.assign(text="A few words.", gold=wide.iloc[:, 0], word_count=range(len(wide)))
    renamed = long.set_axis(["task_id", "worker", "score"], axis=1).assign(seconds=3.5)
    for table in long, renamed, wide.reset_index(), dressed.reset_index():
        table.to_csv(path, index=False, **style)
        assert rows(read_votes(path, kind=kind)) == wanted
        assert rows(read_votes(table, kind=kind)) == wanted


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_probabilities_read_alike_from_every_layout(tmp_path_factory, seed):
    wide, path = grid(seed, chances), tmp_path_factory.mktemp("kinds") / "votes.csv"
    long = wide.reset_index().melt("item", var_name="annotator", value_name="p_1").dropna()
    long.insert(2, "p_0", (1 - long["p_1"]).round(3))
    keys, pairs = long[["item", "annotator"]], long[["p_0", "p_1"]].to_numpy()
    blocks = pd.concat({f"{n}_p_{k}": abs(1 - k - wide[n]) for n in wide for k in (0, 1)}, axis=1)
    tidy = long.rename(columns={"p_0": 0, "p_1": 1})
    tables = [
        long,
        long.drop(columns="p_0"),
        keys.assign(probs=[json.dumps(pair.tolist()) for pair in pairs]),
        keys.assign(label=[json.dumps({"1": b, "0": a}) for a, b in pairs]),
        tidy.melt(["item", "annotator"], var_name="class", value_name="probability"),
        wide.reset_index(),
        blocks.reset_index(),
    ]
    wanted = long.set_index(["item", "annotator"]).sort_index()
    for table in tables:
        table.to_csv(path, index=False)
        votes = read_votes(path, kind="probabilities")
        found = votes.to_frame().set_index(["item", "annotator"]).sort_index()
        assert found.index.equals(wanted.index) and sorted(votes.classes) == [0, 1]
        np.testing.assert_allclose(found[["p_0", "p_1"]], wanted, atol=1e-6)


def test_an_array_of_probabilities_takes_its_classes_by_position():
    array = np.array([[[0.2, 0.8], [np.nan, np.nan]], [[1, 0], [0.33, 0.66]]])
    votes = read_votes(array, kind="probabilities", classes=["ham", "spam"])
    assert votes.to_frame()["p_spam"].tolist() == pytest.approx([0.8, 0, 2 / 3])
    turned = read_votes(votes, classes=["eggs", "spam", "ham"])
    assert turned.values[0].tolist() == pytest.approx([0, 0.8, 0.2])


def test_hard_votes_stand_beside_soft_ones(file):
    text = "item,annotator,label,p_cat,p_dog\n1,svm,cat,0.6,0.4\n1,ann,Dog,,\n2,svm,,0.1,0.9\n"
    assert rows(read_votes(file(text), kind="probabilities")) == [
        ("1", "ann", "0.0", "1.0"),
        ("1", "svm", "0.6", "0.4"),
        ("2", "svm", "0.1", "0.9"),
    ]


def test_a_stated_confidence_leaves_the_rest_to_the_other_classes(file):
    text = "item,judge,label,confidence\n1,a,x,0.8\n1,b,y,0.5\n2,a,z,1\n"
    votes = read_votes(file(text), kind="probabilities")
    np.testing.assert_allclose(votes.values, [[0.8, 0.1, 0.1], [0.25, 0.5, 0.25], [0, 0, 1]], 1e-6)


@pytest.mark.parametrize(
    ("kind", "text", "wanted"),
    [
        ("probabilities", "id,p_a,p_b\n1,0.5,0.5\n2,0.1,0.9\n", [("1", "f0", "0.5", "0.5")]),
        ("ratings", "id,score\n1,0.5\n2,7.25\n", [("1", "f0", "0.5")]),
        ("answers", 'id,answer\n1,"[1, 2]"\n2,None\n', [("1", "f0", "[1, 2]")]),
        ("questions", "id,tone,spam\n1,warm,no\n2,cold,yes\n", [("1", "f0", "spam", "no")]),
    ],
)
def test_a_file_per_annotator(file, kind, text, wanted):
    votes = read_votes([file(text, f"f{k}.csv") for k in range(3)], kind=kind)
    assert votes.annotators.tolist() == ["f0", "f1", "f2"] and rows(votes)[:1] == wanted


LONG = "item,annotator,label\n1,a,{}\n1,b,{}\n2,a,{}\n"
SOFT = "item,annotator,p_a,p_b\n1,x,0.5,0.5\n1,y,{},{}\n"


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("ratings", LONG.format(1.5, "good", 2), "line 3: 'good' is text among numbers.*--missing"),
        ("ratings", LONG.format(1.5, 2, "inf"), "line 4: the vote inf is infinite"),
        ("ratings", "item,a,b\n1,1.5,2\n2,3,4/5\n3,1,1\n", "line 3: '4/5' is text"),
        (
            "ratings",
            "1,1,3.5\n1,2,4\n2,1,1\n2,2,1.5\n" + "3,1,2\n3,2,2\n4,1,5\n4,2,4\n5,1,1\n5,2,2\n",
            "--item",
        ),
        ("probabilities", SOFT.format(0.5, 0.3), "line 3: .* sum to 0.8, not to 1"),
        ("probabilities", SOFT.format(0, 0), "sum to 0, not to 1"),
        ("probabilities", SOFT.format(40, 60), "outside 0 to 1.*percentages"),
        ("probabilities", SOFT.format(-0.2, 1.2), "outside 0 to 1"),
        ("probabilities", SOFT.format("high", 0.2), "line 3: 'high' is text"),
        ("probabilities", SOFT.format("-inf", 0.2), "infinite"),
        ("probabilities", "id,cat,dog\n1,0.2,0.8\n2,0.5,0.5\n3,1,0\n", "classes and not annot"),
        ("probabilities", "item,judge,label,probability\n1,a,x,0.8\n1,b,y,0.1\n", "p_<class>"),
        ("ordered", LONG.format("good", "bad", "fair"), "lowest to the highest with --classes"),
        ("ordered", LONG.format(1, 2, "skip"), "'skip' cannot be placed on a scale"),
        ("ordered", "id,a,b\nx,-1,0\ny,1,1\n", "--classes=-1,0,1"),
        ("questions", "item,annotator,question,label\n1,a,q,x\n1,a,r,y\n1,b,,y\n", "no question"),
        ("scores", LONG.format(1, 2, 3), "must be one of labels, ordered"),
    ],
)
def test_what_is_not_of_the_kind_is_refused(file, kind, text, message):
    with pytest.raises(InputError, match=message):
        read_votes(file(text), kind=kind)


def test_marks_of_no_rating(file):
    votes = read_votes(file(LONG.format("N/A", "skip", '"1,5"')), kind="ratings", missing="skip")
    assert rows(votes) == [("2", "a", "1.5")] and "2 cells" in votes.notices[0]
    assert len(read_votes(np.array([[1, -1], [3, 5]]), kind="ratings")) == 3
    assert len(read_votes(np.array([[-3, -1], [3, 5]]), kind="ratings")) == 4
    assert "--missing=999" in read_votes(file(LONG.format(1, 5, 999)), kind="ratings").notices[0]


def test_the_order_of_a_scale(file):
    worded = LONG.format("10 - superb", "2 - poor", "5")
    assert read_votes(file(worded), kind="ordered").classes[2] == "10 - superb"
    words = read_votes(file(LONG.format("ok", "Bad", "ok")), kind="ordered", classes=["bad", "ok"])
    assert words.scores.tolist() == [1, 2]
    assert read_votes([[-2, -1], [0, 2]], kind="ordered").scores.tolist() == [-2, -1, 0, 2]


@given(st.integers(-(10**22), 10**22), st.integers(0, 99))
def test_spellings_of_a_number_agree_and_other_numbers_do_not(whole, cents):
    alike = [f"{whole}", f"{whole}.0", f" {whole:,}.00", f"{whole:+}."]
    others = [f"{whole + 1}", f"{whole}.{cents:02}1", f"{whole}0" if whole else "00"]
    keys = keys_of(pd.Index([*alike, *others])).tolist()
    assert keys[:4] == [str(whole)] * 4 and str(whole) not in keys[4:]


@given(st.lists(st.integers(-(2**62), 2**62) | st.floats(width=32), min_size=1, max_size=4))
def test_numbers_have_the_keys_of_their_text(numbers):
    numbers = pd.Index(numbers)
    text = [str(int(x) if x % 1 == 0 else x) for x in numbers.tolist()]
    assert keys_of(numbers).tolist() == keys_of(pd.Index(text)).tolist()


@pytest.mark.parametrize("dtype", ["float32", "Float64", "double[pyarrow]", "int64[pyarrow]"])
def test_answers_are_read_from_any_type_of_number(dtype):
    labels = pd.array([1, 1, 2, 30], dtype=dtype)
    frame = pd.DataFrame({"item": [1, 1, 2, 2], "annotator": [*"abab"], "label": labels})
    assert read_votes(frame, kind="answers").to_frame()["label"].tolist() == [1, 1, 2, 30]


def test_an_answer_is_spelt_as_on_its_own_item():
    cells = [["12", "12.0", "12.0"], ["12", ".50", "0.5"], ["Paris ", "paris", "paris"]]
    found = read_votes(cells, kind="answers").to_frame().groupby("item")["label"].unique()
    assert found.map(list).tolist() == [["12.0"], ["12", ".50"], ["paris"]]


ASKED = pd.DataFrame(
    [
        (item, who, question, options[(item + (who == "cy")) % len(options)])
        for item in range(12)
        for who in ("ann", "bo", "cy")
        for question, options in (("fluency", [1, 2, 3]), ("tone", ["cold", "warm"]))
    ],
    columns=["item", "annotator", "question", "label"],
)


def test_questions_read_alike_from_every_layout(file):
    each = ASKED.pivot(index=["item", "annotator"], columns="question", values="label")
    wide = ASKED.pivot(index=["item", "question"], columns="annotator", values="label")
    both = ASKED.pivot(index="item", columns=["annotator", "question"], values="label")
    tables = [
        ASKED,
        ASKED.set_axis(["doc_id", "worker", "criterion", "answer"], axis=1),
        each.assign(text="Some words.", seconds=range(36)).reset_index(),
        wide.reset_index(),
        both.set_axis(both.columns.map("_".join), axis=1).reset_index(),
    ]
    wanted = sorted(tuple(map(str, row)) for row in ASKED.itertuples(index=False))
    for table in tables:
        votes = read_votes(file(table.to_csv(index=False)), kind="questions")
        assert rows(votes) == wanted
        assert votes.classes.tolist() == [1, 2, 3, "cold", "warm"]


@pytest.mark.parametrize("spelt", [json.dumps, "|".join, "; ".join, ", ".join])
def test_ticks_become_yes_or_no_questions(spelt):
    ticks = [["cat", "dog"], ["cat"], ["dog"], []]
    table = pd.DataFrame(
        {"item": [1, 1, 2, 2], "annotator": list("abab"), "pets": map(spelt, ticks)}
    )
    found = read_votes(table, kind="questions").to_frame().set_index(["question", "item"])
    assert found.loc["pets: cat", "label"].tolist() == ["yes", "yes", "no", "no"]
    assert found.loc["pets: dog", "label"].tolist() == ["yes", "no", "yes", "no"]


def test_an_export_gives_all_its_questions(file):
    def annotation(who, stars, pets):
        result = [{"from_name": "stars", "value": {"rating": stars}}]
        result += [{"from_name": "pets", "value": {"choices": pets}}] * bool(pets)
        return {"completed_by": who, "result": result}

    path = file(
        [{"id": 7, "annotations": [annotation(1, 4, ["cat", "dog"]), annotation(2, 5, [])]}]
    )
    with pytest.raises(InputError, match="--kind questions"):
        read_votes(path)
    assert rows(read_votes(path, kind="questions")) == [
        ("7", "1", "pets: cat", "yes"),
        ("7", "1", "pets: dog", "yes"),
        ("7", "1", "stars", "4"),
        ("7", "2", "pets: cat", "no"),
        ("7", "2", "pets: dog", "no"),
        ("7", "2", "stars", "5"),
    ]
    assert read_votes(path, kind="ratings", question="stars").scores.tolist() == [4, 5]


def test_votes_of_another_kind_name_their_flag():
    rng = np.random.default_rng(0)
    scale = (rng.integers(1, 6, (200, 1)) + rng.normal(0, 0.7, (200, 4))).round().clip(1, 5)
    assert "--kind ordered" in read_votes(scale).notices[0]
    assert not read_votes(
        np.where(rng.random((200, 4)) < 0.7, scale[:, :1], rng.integers(1, 6, (200, 4)))
    ).notices
    assert "--kind answers" in read_votes(texts(rng, (60, 5))).notices[0]
    soft = pd.DataFrame({"item": [1, 1], "annotator": ["a", "b"], "p_x": 0.3, "p_y": 0.7})
    for votes, kind in (
        (numbers(rng, (50, 3)), "ratings"),
        (np.full((4, 3, 2), 0.5), "probabilities"),
        (soft, "probabilities"),
        (ASKED, "questions"),
    ):
        with pytest.raises(InputError, match=f"--kind {kind}"):
            read_votes(votes)


def test_probabilities_win_over_a_label_beside_them():
    keys = pd.DataFrame({"id": [1, 1, 2, 2], "model": list("abab")})
    for more in (
        {"probs": [[0.7, 0.3]] * 4, "label": 1},
        {"scores": [{"cat": 0.7, "dog": 0.3}] * 4, "pred": "cat", "seconds": 2.5},
    ):
        assert read_votes(keys.assign(**more), kind="probabilities").values[:, 0] == pytest.approx(
            0.7
        )
    with pytest.raises(InputError, match="confidence"):
        read_votes(keys.assign(label=[0, 1, 1, 1], score=0.7), kind="probabilities")


@pytest.mark.parametrize("name", ["{}_p_cat", "{}_cat"])
def test_a_column_that_names_its_class_is_of_that_class(name):
    table = pd.DataFrame({"id": range(9), name.format("svm"): 0.9, name.format("rf"): 0.8})
    found = read_votes(table.assign(human="cat"), kind="probabilities", classes=["cat", "dog"])
    assert rows(found)[:3] == [
        ("0", "human", "1.0", "0.0"),
        ("0", "rf", "0.8", "0.2"),
        ("0", "svm", "0.9", "0.1"),
    ]


@pytest.mark.parametrize("name", ["{0}_{1}".format, "{1} {0}".format, lambda *pair: pair])
def test_a_column_per_annotator_and_question_keeps_the_index(name):
    rng = np.random.default_rng(0)
    toxic = rng.random(60) < 0.5
    truth = {"toxic": toxic, "hate_speech": toxic ^ (rng.random(60) < 0.25)}
    cells = {
        name(w, q): 1 * (t ^ (rng.random(60) < 0.05))
        for q, t in truth.items()
        for w in ("al", "bo")
    }
    found = read_votes(pd.DataFrame(cells, range(60, 0, -1)), kind="questions").to_frame()
    own = found.query("annotator == 'bo' and question == 'hate_speech'")
    assert (
        own.sort_values("item")["label"].tolist() == cells[name("bo", "hate_speech")].tolist()[::-1]
    )


def test_ticks_in_other_forms(file):
    keys = {"item": [1, 1, 2, 2], "annotator": list("abab")}
    lists = pl.DataFrame(keys | {"pets": [["cat"], ["cat", "dog"], ["cat"], ["cat", "fish"]]})
    joined = pd.DataFrame(keys | {"pets": ["cat", "cat\ndog", "cat", "cat\nfish"]})
    appen = joined.set_axis(["_unit_id", "_worker_id", "pets"], axis=1)
    wanted = rows(read_votes(lists, kind="questions"))
    assert len(wanted) == 12 and ("2", "b", "pets: fish", "yes") in wanted
    for table in joined, appen:
        assert rows(read_votes(table, kind="questions")) == wanted
    offered = read_votes(joined, kind="questions", classes={"pets": ["cat", "dog", "fish", "owl"]})
    assert "pets: owl" in offered.items.levels[1]
    graded = pd.DataFrame(keys | {"ok": [True, False] * 2, "stars": [1, 1, 2, 3]})
    assert ("1", "a", "stars", "1") in rows(read_votes(graded, kind="questions"))


def test_an_export_s_remarks_are_no_question():
    answers = {"size": ["s", "l"] * 4, "tone": "warm", "comment": [f"note {k}" for k in range(8)]}
    table = (
        pd.DataFrame(answers)
        .add_prefix("Answer.")
        .assign(HITId=[1, 2] * 4, WorkerId=list("aabbccdd"))
    )
    votes = read_votes(table, kind="questions")
    assert votes.items.levels[1].tolist() == ["size", "tone"] and "'comment'" in votes.notices[0]
    assert rows(read_votes(table, kind="questions", label="size,tone")) == rows(votes)


def test_an_order_that_the_table_declares():
    order, keys = ["low", "mid", "high"], {"item": [1, 1, 2], "annotator": list("aba")}
    words = ["high", "low", "mid"]
    for table in (
        pd.DataFrame(keys | {"label": pd.Categorical(words, order, ordered=True)}),
        pl.DataFrame(keys | {"label": pl.Series(words, dtype=pl.Enum(order))}),
        read_votes(pd.DataFrame(keys | {"label": words}), classes=order),
    ):
        assert read_votes(table, kind="ordered").classes.tolist() == order


def test_ids_under_unusual_names_are_no_ratings():
    wide = grid(0, numbers).set_axis(
        pd.Index(1000 + 7 * np.arange(len(grid(0, numbers))), name="essay")
    )
    long = wide.reset_index().melt("essay", var_name="observer").dropna()
    for table in wide.reset_index(), long:
        assert rows(read_votes(table, kind="ratings")) == rows(read_votes(wide, kind="ratings"))

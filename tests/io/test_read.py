"""Which columns are read, and how their cells become ids, classes and votes."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from blindens import InputError, read_votes
from blindens.io import limits
from tests.io.samples import LONG, VOTES, WIDE, noticed, triples


def long(labels):
    return pd.DataFrame({"item": range(len(labels)), "annotator": "a", "label": labels})


def test_reading_does_not_import_jax():
    code = "import sys, blindens.io.chunks, blindens.io.side; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    "columns",
    [
        ("task", "worker", "label"),
        ("QUESTION", "Rater", "Answer"),
        ("ID", "judge", "Rating"),
        ("Item ID", "model_name", "response"),
        ("item", "annotator", "sentiment"),
    ],
)
def test_usual_names_in_any_order(columns):
    assert triples(read_votes(LONG.set_axis(columns, axis=1).iloc[:, ::-1])) == VOTES


def test_a_row_number_called_id_is_not_the_item():
    frame = LONG.rename(columns={"item": "task"}).assign(id=range(8))
    assert triples(read_votes(frame)) == VOTES


def test_unusual_names_need_flags(file):
    path = file(LONG.set_axis(["pic", "who", "said"], axis=1).to_csv(index=False))
    with pytest.raises(InputError, match=r"(?s)'pic', 'who', 'said'.*--item"):
        read_votes(path)
    assert triples(read_votes(path, item="PIC", annotator="who", label=3)) == VOTES
    with pytest.raises(InputError, match="--item names 'photo'"):
        read_votes(path, item="photo", annotator="who", label="said")


def test_a_model_beside_a_judge_is_a_part_of_the_item():
    rows = [(q, m, j, "good") for q in (1, 2) for m in "ab" for j in "xyz"]
    frame = pd.DataFrame(rows, columns=["question_id", "model", "judge", "rating"])
    for votes in read_votes(frame), read_votes(frame, item="question_id,model"):
        assert votes.items.tolist() == ["1|a", "1|b", "2|a", "2|b"]
        assert votes.annotators.tolist() == ["x", "y", "z"]


def test_several_questions_in_a_long_table():
    frame = pd.concat([LONG.assign(question="kind"), LONG.assign(question="size", label="big")])
    with pytest.raises(InputError, match=r"'kind', 'size'.*--question"):
        read_votes(frame)
    assert triples(read_votes(frame, question="kind")) == VOTES
    assert triples(read_votes(LONG.assign(question="Is " + LONG["item"] + " a café?"))) == VOTES


def test_headerless_triples(file):
    rows = [(w, i, (i + (i % 7 == w)) % 2) for i in range(20) for w in range(3)]
    votes = read_votes(file("".join(f"P{w},Q{i},A{k}\n" for w, i, k in rows)))
    assert triples(votes) == sorted((f"Q{i}", f"P{w}", f"A{k}") for w, i, k in rows)
    path = file("".join(f"{w}\t{i}\t{k}\n" for w, i, k in rows))
    for options in {}, {"item": 2, "annotator": 1, "label": 3}:
        assert triples(read_votes(path, **options)) == sorted((i, w, k) for w, i, k in rows)


@pytest.mark.parametrize("make", [list, np.array, pd.DataFrame])
def test_column_numbers_count_from_one_in_memory_too(make):
    rows = [(label, who, item) for item, who, label in VOTES]
    assert triples(read_votes(make(rows), item=3, annotator=2, label=1)) == VOTES


def test_a_frame_s_own_numbers_are_names():
    assert triples(read_votes(pd.DataFrame(VOTES), item=0, annotator=1, label=2)) == VOTES
    with pytest.raises(InputError, match="by number, 1 to 3"):
        read_votes(VOTES, item=0, annotator=1, label=2)


def test_a_wide_table_keeps_its_order_and_a_long_one_is_sorted():
    votes = read_votes(WIDE.iloc[::-1, ::-1])
    assert votes.items.tolist() == ["b, 2", "7", "007"]
    assert votes.annotators.tolist() == ["zoë", "bob", "ann"]
    assert read_votes(LONG[::-1]).items.tolist() == ["007", "7", "b, 2"]
    assert votes.classes.tolist() == read_votes(LONG).classes.tolist() == ["café", "NA", "None"]


def test_columns_that_are_no_annotators_are_left_out_and_named(file):
    frame = pd.DataFrame(np.random.default_rng(0).integers(3, size=(40, 4)), columns=list("abcd"))
    frame.insert(0, "photo", [f"p{k}" for k in range(40)])
    frame = frame.assign(truth=frame["a"], secs=np.arange(40) * 7 + 9, site="north")
    votes = read_votes(file(frame.to_csv(index=False)))
    assert votes.annotators.tolist() == list("abcd") and votes.items[0] == "p0"
    assert noticed(votes, "'truth', 'secs', 'site'")
    assert read_votes(frame, item="photo", annotator="a,truth").annotators.tolist() == [
        "a",
        "truth",
    ]


def test_rules_that_each_emit_their_own_class_are_all_annotators():
    frame = pd.DataFrame(
        {"r1": ["spam", None] * 6, "r2": ["spam", None] * 6, "r3": [None, "ham"] * 6}
    )
    assert read_votes(frame).shape == (12, 3, 2)
    codes = np.where(np.random.default_rng(0).random((40, 3)) < 0.3, np.arange(3), -1)
    assert read_votes(pd.DataFrame(codes, columns=list("abc"))).shape == (40, 3, 3)


def test_ids_keep_their_types(file):
    assert read_votes(file("id,a,b\n10,x,y\n9,x,x\n")).items.tolist() == [10, 9]
    assert read_votes(file("id,a,b\n010,x,y\n10,x,x\n")).items.tolist() == ["010", "10"]
    huge = str(10**30)
    assert read_votes(file(f"id,a,b\n{huge},x,y\n1,x,x\n")).items.tolist() == [huge, "1"]
    for ids in (["1", "2"], [2.5, 3.5], list(pd.date_range("2020", periods=2)), [(1, 2), (3, 4)]):
        assert read_votes(long(["x", "y"]).assign(item=ids)).items.tolist() == ids


def test_spellings_of_a_class_are_merged_under_the_most_common(file):
    votes = read_votes(long(["Cat", " cat", "cat", "CAT", "dog", "cat"]))
    assert votes.classes.tolist() == ["cat", "dog"] and noticed(votes, "Merged", "'CAT'")
    votes = read_votes(file(long(["1", "1.0", "10", "2", "+2"]).to_csv(index=False)))
    assert votes.classes.tolist() == [1, 2, 10]
    assert read_votes(long(["1.1", "1.10", "01"])).shape[2] == 3
    assert read_votes(long(["a", "A"]), classes=["A", "a"]).to_triples().label.tolist() == [1, 0]


def test_likely_slips_are_kept_with_a_notice():
    assert noticed(read_votes(long(["yes", "Yes.", "no"])), "'Yes.'", "punctuation")
    assert noticed(read_votes(long(["1", "2", "skip"])), "'skip'", "--missing")
    assert noticed(read_votes(long(["x", "y"]).assign(annotator=["Ann", "ann"])), "'Ann', 'ann'")


def test_na_is_a_gap_among_numbers_and_a_class_among_words(file):
    path = file("id,a,b\nx,1,NA\ny,0,1\n")
    assert len(read_votes(path)) == 3 and noticed(read_votes(path), "1 cell", "'NA'")
    assert len(read_votes(path, classes=[0, 1, "NA"])) == 4
    assert noticed(read_votes(LONG), "'NA'", "--missing")
    assert read_votes(LONG, missing=["na", "None"]).classes.tolist() == ["café"]


def test_minus_one():
    signs = np.array([[1, -1, 1], [-1, -1, 1]])
    for votes in (signs, pd.DataFrame(signs), signs.astype(float)):
        with pytest.raises(InputError, match=r"ambiguous.*classes.*missing"):
            read_votes(votes)
        assert read_votes(votes, classes=[-1, 1]).to_matrix().tolist() == [[1, 0, 1], [0, 0, 1]]
        assert len(read_votes(votes, missing=-1)) == len(read_votes(votes, classes=[0, 1])) == 3
    assert read_votes(np.array([[1, 0], [-1, 1]]), missing=0).classes.tolist() == [-1, 1]
    assert read_votes(long([-1, 1])).classes.tolist() == [-1, 1]
    assert noticed(read_votes(long([-1, 0, 1])), "-1 as a class")
    with pytest.raises(InputError, match="negative too"):
        read_votes(np.array([[-2, -1], [0, 1]]))


def test_an_array_of_codes_is_not_copied():
    array = np.random.default_rng(0).integers(-1, 3, (100_000, 5), np.int8)
    array[77_777, 1] = 3
    for classes in (None, range(4)):
        votes = read_votes(array, classes=classes)
        assert np.shares_memory(votes.to_matrix(), array) and votes.shape[2] == 4


@given(
    arrays.arrays(int, (4, 3), elements=st.sampled_from([-1, 0, 2, 127, 128, 40_000, 10**9])),
    st.sampled_from(["int", "float", "list", "Int64", "masked", "text"]),
)
def test_any_array_gives_the_votes_in_its_cells(array, form):
    gaps = array < 0
    source = {
        "int": array,
        "float": np.where(gaps, np.nan, array),
        "list": np.where(gaps, None, array).tolist(),
        "Int64": pd.DataFrame(array).astype("Int64").mask(gaps),
        "masked": np.ma.array(array + 5 * gaps, mask=gaps),
        "text": np.where(gaps, "", array.astype(str)),
    }[form]
    votes = read_votes(source)
    found = [(i, j, int(label)) for i, j, label in triples(votes)]
    assert found == [(i, j, array[i, j]) for i, j in np.argwhere(~gaps)]
    assert list(map(int, votes.classes)) == sorted(set(array[~gaps]))


def test_an_undeclared_class_is_refused_with_its_line(file):
    path = file('item,worker,label,text\n1,a,x,"two\nlines"\n\n2,a,odd,\n')
    with pytest.raises(InputError, match=r"votes.csv, line 5: .*'odd'.*'x', 'y'"):
        read_votes(path, classes=["x", "y"])


@pytest.mark.parametrize(
    ("policy", "kept"), [("distinct", "xy"), ("all", "xxy"), ("first", "x"), ("last", "y")]
)
def test_repeats(policy, kept):
    votes = read_votes(long(list("xxy")).assign(item=1), repeats=policy)
    assert "".join(votes.to_frame()["label"]) == kept
    assert noticed(votes, "2 repeated votes", policy)


def test_the_first_and_the_last_repeat_go_by_time_stamps():
    frame = long(list("xyz")).assign(item=1, at=[f"2024-03-0{day} 09:00" for day in (5, 7, 4)])
    for policy, kept in ("first", "z"), ("last", "y"):
        assert triples(read_votes(frame, repeats=policy)) == [(1, "a", kept)]


@given(st.sets(st.text("ab0é", min_size=1, max_size=12), min_size=1), st.sampled_from(["", "img_"]))
def test_text_ids_come_back_sorted(ids, prefix):
    ids = [prefix + own for own in ids]
    votes = read_votes(long(["x"] * len(ids)).assign(item=ids))
    assert votes.items.tolist() == sorted(ids) and votes.to_frame()["item"].tolist() == ids


def test_repeats_can_be_refused(file):
    with pytest.raises(InputError, match=r"line 4: the annotator 'a' .* item 1\."):
        read_votes(file("item,worker,label\n1,a,x\n2,a,x\n1,a,y\n"), repeats="error")


def test_a_wide_row_that_is_there_twice_is_a_repeat():
    votes = read_votes(pd.concat([WIDE, WIDE[:1]]))
    assert triples(votes) == VOTES and noticed(votes, "3 exact duplicates")


def test_rows_with_gaps_are_counted_and_their_items_kept(file):
    votes = read_votes(file("item,worker,label\n1,a,x\n2,b,\n3,,x\n1,c,x\n"))
    assert votes.items.tolist() == [1, 2, 3] and len(votes) == 2
    assert noticed(votes, "1 row with an empty label") and noticed(votes, "no annotator", "line 4")
    with pytest.raises(InputError, match="line 3: this vote has no item"):
        read_votes(file("item,worker,label\n1,a,x\n,b,x\n,c,x\n"))


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (long([f"I think it is number {k}" for k in range(8)]), {}, "free text"),
        (long([f"w{k}" for k in range(30)]), {}, "free text"),
        (long(["x" * (limits.LABEL_CHARACTERS + 1)]), {}, "characters"),
        (long(np.arange(limits.CLASSES + 1)), {}, "limit is 50,000 classes"),
        (np.random.default_rng(0).random((30, 3)), {}, "probabilities"),
        (np.array([[0, np.inf]]), {}, "not classes"),
        (np.zeros((2, 3, 4)), {}, "items x annotators"),
        (np.zeros(3), {}, "items x annotators"),
        ([[1, 2], [1]], {}, "differ in length"),
        (long([["a", "b"], ["a"]]), {}, "several choices"),
        (scipy.sparse.eye(3), {}, "sparse"),
        (pd.DataFrame([[0, 1], [1, 1]], index=["x", "x"]), {}, "twice"),
        (VOTES, {}, "do not settle"),
        (pd.DataFrame(), {}, "empty"),
        (None, {}, "Give a path"),
        (LONG, {"format": "excel"}, "The formats are"),
        (LONG, {"repeats": "some"}, "repeats must be"),
        (LONG, {"classes": "ab"}, "must be a list"),
        (LONG, {"classes": ["a", "a"]}, "each class once"),
        (read_votes(LONG), {"missing": 0}, "already read"),
    ],
)
def test_refusals(source, options, message):
    with pytest.raises(InputError, match=message):
        read_votes(source, **options)


def test_many_classes_are_not_taken_for_free_text():
    rng = np.random.default_rng(0)
    truth = rng.integers(1000, size=(300, 1))
    array = np.where(rng.random((300, 4)) < 0.7, truth, rng.integers(1000, size=(300, 4)))
    frame = pd.DataFrame(array, columns=list("abcd")).map("a kind of {}".format)
    assert read_votes(frame).shape == (300, 4, len(np.unique(array)))


@given(
    st.lists(st.integers(-2, 127), min_size=1, max_size=80),
    st.sampled_from([np.int8, np.int64]),
)
def test_integer_ids_come_back_sorted_with_their_votes_and_their_type(items, dtype):
    frame = pd.DataFrame({"item": np.array(items, dtype), "annotator": range(len(items))})
    frame["label"] = frame["annotator"] % 2
    votes = read_votes(frame)
    assert votes.items.tolist() == sorted(set(items)) and votes.items.dtype == dtype
    assert votes.to_frame().to_numpy().tolist() == frame.to_numpy().tolist()

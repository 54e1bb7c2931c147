import json
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from blindens.datasets import layouts


@pytest.fixture
def read(tmp_path):
    def read(layout, files):
        for name, content in files.items():
            if isinstance(content, str):
                (tmp_path / name).write_text(content, newline="")
            else:
                (savemat if name.endswith(".mat") else np.save)(tmp_path / name, content)
        fields = getattr(layouts, layout)([tmp_path / name for name in files])
        fields["rows"] = sorted(fields["votes"].to_frame().itertuples(index=False, name=None))
        return fields

    return read


def story(topics, body, split="TRAIN"):
    listed = "".join(f"<D>{topic}</D>" for topic in topics.split())
    return (
        f'<REUTERS TOPICS="YES" LEWISSPLIT="{split}"><TOPICS>{listed}</TOPICS>'
        f"<PLACES><D>usa</D></PLACES><TITLE>T</TITLE><BODY>{body}</BODY></REUTERS>\n"
    )


def test_matlab_files_hold_a_row_per_classifier(read):
    fields = read("matlab", {"a.mat": {"f": [[1, -1]], "y": [[-1], [1]]}})
    assert fields["rows"] == [(0, 0, 1), (1, 0, -1)]
    assert fields["truth"].tolist() == [-1, 1]


def test_prefixed_rows_start_with_the_annotator(read):
    fields = read("prefixed", {"crowd.csv": "P0,Q7,A1\nP1,Q7,A3\n", "gold.csv": "Q7,A3\n"})
    assert fields["rows"] == [(7, 0, 1), (7, 1, 3)]
    assert fields["votes"].classes.tolist() == [0, 1, 2, 3]


def test_arrays_may_hold_floats(read):
    fields = read("arrays", {"predictions.npy": [[0.0, 2.0]], "oracle.npy": [2.0]})
    assert fields["rows"] == [(0, 0, 0), (0, 1, 2)]


def test_a_judges_grade_out_of_range_is_no_vote(read):
    files = {"truth.txt": "q 0 a 3\nq 0 b 0\n", "x-1.txt": "q 0 b 1\nq 0 a 10\n"}
    fields = read("llmjudge", files)
    assert fields["rows"] == [("q/b", "x-1", 1)]
    assert fields["groups"].to_dict() == {"x-1": "x"}


def test_wrench_labels_are_truth_and_not_votes(read):
    items = json.dumps({"4": {"label": 0, "weak_labels": [-1, 1]}})
    fields = read("wrench", {"train.json": items, "label.json": '{"0": "HAM", "1": "SPAM"}'})
    assert fields["rows"] == [(4, 1, "SPAM")]
    assert fields["truth"].to_dict() == {4: "HAM"}


def test_text_follows_the_rows_of_answers(read):
    files = {"text.txt": "good \nbad\n", "answers.txt": "1 -1\n-1 0\n", "a_Z_train.txt": "1\n0\n"}
    fields = read("answers", files)
    assert fields["rows"] == [(0, 0, 1), (1, 1, 0)]
    assert fields["features"].tolist() == ["good", "bad"]


def test_a_songs_genre_is_not_among_its_features(read):
    songs = "id,feature0,class\nb,2,pop\na,1,jazz\n"
    answers = "WorkerID,Input.song,Answer.pred_label\rw,a,pop\rw,b,pop"
    fields = read("music", {"music_genre_gold.csv": songs, "mturk_answers.csv": answers})
    assert fields["features"].to_dict() == {"feature0": {"a": 1, "b": 2}}


def test_reuters_items_get_the_earliest_story_that_fits(read):
    skipped = story("earn cocoa", "two topics") + story("earn", "") + story("acq", "x", "NOT-USED")
    kept = story("earn", "a &lt;b") + story("earn", "c") + story("ship", "d") + story("acq", "e")
    fields = read(
        "reuters",
        {
            "0.sgm": skipped + kept,
            "ruters.gold.txt": "0\t0\n1\t1\n",
            "ruters.response.txt": "9\t0\t1\n",
            "labels_valid.csv": "gold_label\n0\n",
            "labels_test.csv": "gold_label\n7\n",
        },
    )
    assert fields["features"].tolist() == ["T\na <b", "T\ne"]
    assert fields["certain"].tolist() == [1]


@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), max_size=8))
def test_candidates_agree_with_trying_every_interleaving(dealt):
    whole, taken = map(np.array, zip(*dealt, (0, True), strict=True))
    part, rest = whole[taken], whole[~taken]
    fitting = [
        places
        for places in map(list, combinations(range(len(whole)), len(part)))
        if (whole[places] == part).all() and (np.delete(whole, places) == rest).all()
    ]
    first, last = layouts.places_in(whole, part, rest)
    assert first.tolist() == np.min(fitting, 0).tolist()
    assert last.tolist() == np.max(fitting, 0).tolist()

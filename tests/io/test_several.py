"""A list, a pattern or a folder of files: one for each batch, or one for each annotator."""

import zipfile

import pandas as pd
import pytest

from blindens import InputError, read_votes
from tests.io import writers
from tests.io.samples import LONG, VOTES, WIDE, noticed, triples

OWN = {name: rows.drop(columns="annotator") for name, rows in LONG.groupby("annotator")}


def save(folder, frames, **options):
    for name, frame in frames.items():
        (folder / name).parent.mkdir(exist_ok=True)
        frame.to_csv(folder / f"{name}.csv", index=False, **options)
    return sorted(folder.rglob("*.csv"))


@pytest.mark.parametrize("frame", [LONG, WIDE], ids=["long", "wide"])
def test_a_file_per_batch(tmp_path, frame):
    last = frame["item"] == "b, 2"
    paths = save(tmp_path, {"one": frame[~last], "two": frame[last].iloc[:, ::-1]})
    for source in (paths, tmp_path, str(tmp_path / "*.csv")):
        votes = read_votes(source)
        assert triples(votes) == VOTES and "one.csv and 1 more file" in votes.source
        assert not noticed(votes, "ids")


@pytest.mark.parametrize(
    "dress",
    [
        lambda name, rows: rows,
        lambda name, rows: rows.set_axis(["pic", name], axis=1),
        lambda name, rows: rows.assign(reasoning=f"so says {name}", gold="café"),
        lambda name, rows: rows.assign(model="the one under test"),
    ],
    ids=["plain", "own names", "extra columns", "judged model"],
)
def test_a_file_per_annotator(tmp_path, dress):
    save(tmp_path, {name: dress(name, rows) for name, rows in OWN.items()} | {"truth": OWN["ann"]})
    votes = read_votes(tmp_path)
    assert triples(votes) == VOTES and noticed(votes, "Left out 'truth.csv'")
    assert noticed(votes, "do not line up", "bob lacks 1 id ('7')")


def test_wide_files_with_other_annotators_on_the_same_items(tmp_path):
    save(tmp_path, {"people": WIDE[["item", "ann", "bob"]], "more": WIDE[["item", "zoë", "bob"]]})
    assert triples(read_votes(tmp_path)) == VOTES
    twice = read_votes(save(tmp_path, {"people": WIDE, "more": WIDE}))
    assert triples(twice) == VOTES and noticed(twice, "Pooled the votes on 3 items")


def test_exports_that_overlap_still_have_their_vote_ids_seen_through(tmp_path):
    frame = LONG.rename(columns={"item": "image"}).assign(id=range(8))
    assert triples(read_votes(save(tmp_path, {"monday": frame[:6], "tuesday": frame}))) == VOTES


def test_folders_name_the_annotators_and_forms_may_differ(tmp_path):
    save(tmp_path, {f"{name}/out": OWN[name] for name in ("ann", "bob")})
    (tmp_path / "zoë").mkdir()
    OWN["zoë"].to_json(tmp_path / "zoë/out.jsonl", orient="records", lines=True)
    assert triples(read_votes(tmp_path)) == VOTES


def test_ids_that_do_not_line_up_are_reported(tmp_path, file):
    paths = [file("id,label\n1,x\n2,y\n", "a.csv"), file("id,label\nq1,x\nq2,y\n", "b.csv")]
    assert noticed(read_votes(paths), "b has 2 ids that no other file has ('q1', 'q2')")
    paths = [file(f"id,worker,label\n1,{w},x\n2,{w},y\n", f"{w}.csv") for w in "ab"]
    assert noticed(read_votes(paths), "Pooled", "--item file,id")
    assert read_votes(paths, item="file,id").items.tolist() == ["a|1", "a|2", "b|1", "b|2"]


def test_files_that_number_the_same_texts_in_their_own_orders(tmp_path):
    draw = writers.Draw(0, full=True, items=40, annotators=4, classes=["cat", "dog", "owl"])
    own = {
        who: rows.sample(frac=1, random_state=draw.rng)
        for who, rows in draw.long.groupby("annotator")
    }
    own = {
        who: {"id": range(40), "text": "On " + rows["item"], "label": rows["label"]}
        for who, rows in own.items()
    }
    votes = read_votes(save(tmp_path, {who: pd.DataFrame(rows) for who, rows in own.items()}))
    assert writers.outline(votes.to_frame()) == writers.outline(draw.long)


def test_a_zip_with_a_file_per_member(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as packed:
        for name, rows in {**OWN, "admin": OWN["ann"].assign(label=None)}.items():
            lists = rows.assign(label=[[] if cell is None else [cell] for cell in rows["label"]])
            packed.writestr(f"{name}.jsonl", lists.to_json(orient="records", lines=True))
    assert triples(read_votes(tmp_path / "all.zip")) == VOTES


def test_files_with_no_header_or_no_ids(file):
    paths = [file(f"q1 0 p1 {k}\nq1 0 p2 1\nq2 0 p1 0\n", f"run{k}.txt") for k in (0, 1)]
    votes = read_votes(paths, item="1,3", label=4)
    assert votes.shape == (3, 2, 2) and triples(votes)[1] == ("q1|p1", "run1", 1)
    paths = [file("label\nx\ny\n", "a.csv"), file("label\nx\nx\n", "b.csv")]
    assert triples(read_votes(paths))[2:] == [(1, "a", "y"), (1, "b", "x")]
    with pytest.raises(InputError, match=r"c\.csv: there are 1 rows.*lined up"):
        read_votes([*paths, file("label\nx\n", "c.csv")])


def test_an_error_names_its_own_file(tmp_path, file):
    first = file("item,worker,label\n1,a,x\n", "a.csv")
    with pytest.raises(InputError, match=r"^b\.csv, line 3: .*'odd'"):
        read_votes([first, file("item,worker,label\n2,a,x\n3,a,odd\n", "b.csv")], classes=["x"])
    with pytest.raises(InputError, match=r"^c\.csv: there is no column 'label'"):
        read_votes([first, file("item,worker,said\n1,b,x\n2,a,y\n2,b,y\n", "c.csv")])
    with pytest.raises(InputError, match="no file"):
        read_votes(str(tmp_path / "*.tsv"))


def test_files_that_hold_no_votes_among_those_that_do(tmp_path, file):
    save(tmp_path, OWN | {"gold_labels_v2": OWN["ann"]})
    file({"accuracy": 0.8, "n": 3}, "metrics.json")
    assert triples(read_votes(tmp_path)) == VOTES
    save(tmp_path, {"texts": OWN["ann"].assign(label=["one", "two", "three"])})
    with pytest.raises(InputError, match=r"^texts\.csv, line 2: no other file has any"):
        read_votes(tmp_path)


def test_exports_in_which_everyone_is_user_1(file):
    def task(item, label):
        result = [{"from_name": "pet", "value": {"choices": [label]}}]
        return {"id": item, "annotations": [{"completed_by": 1, "result": result}]}

    paths = [file([task(*v) for v in own.to_numpy()], f"{n}.json") for n, own in OWN.items()]
    with pytest.raises(InputError, match=r"same annotator.*--annotator file"):
        read_votes(paths)
    assert triples(read_votes(paths, annotator="file")) == VOTES

"""A file as people save it gives the same votes as a clean one."""

import bz2
import contextlib
import csv
import gzip
import io
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blindens import InputError, read_votes
from blindens.io import limits
from tests.io.samples import LONG, VOTES, WIDE, noticed, triples

both = pytest.mark.parametrize("frame", [LONG, WIDE], ids=["long", "wide"])


def text(frame, **options):
    return frame.to_csv(index=False, **{"lineterminator": "\n", **options})


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("votes.csv", data)
    return buffer.getvalue()


SAVED = {
    "plain": text,
    "semicolons": lambda f: text(f, sep=";"),
    "tabs": lambda f: text(f, sep="\t"),
    "bars": lambda f: text(f, sep="|"),
    "stated separator": lambda f: "sep=;\n" + text(f, sep=";"),
    "quoted": lambda f: text(f, quoting=csv.QUOTE_ALL),
    "spaces before quotes": lambda f: text(f, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "spaces around cells": lambda f: text(f, sep=";").replace(";", " ; "),
    "bom": lambda f: text(f).encode("utf-8-sig"),
    "utf-16": lambda f: text(f, sep="\t").encode("utf-16"),
    "utf-16 with no mark": lambda f: text(f).encode("utf-16-be"),
    "crlf": lambda f: text(f, lineterminator="\r\n"),
    "cr": lambda f: text(f, lineterminator="\r"),
    "no last line end": lambda f: text(f).rstrip(),
    "blank lines": lambda f: "\n\n" + text(f).replace("\n", "\n\n  \n"),
    "rows of separators": lambda f: text(f).replace("\n", "\n" + "," * (f.shape[1] - 1) + "\n"),
    "title": lambda f: "Pilot study\n\n" + text(f),
    "title with a comma": lambda f: "Exported on 3 May, 2024\r\n\r\n" + text(f),
    "title from a sheet": lambda f: "Pilot study" + "," * (f.shape[1] - 1) + "\n" + text(f),
    "comments": lambda f: "# made by a script\n" + text(f) + "# end\n",
    "trailing separators": lambda f: text(f).replace("\n", ",\n"),
    "arrow stream": lambda f: pl.from_pandas(f).write_ipc_stream(None).getvalue(),
    "row numbers": lambda f: f.to_csv(),
    "extra columns": lambda f: text(
        f.assign(notes="ok", when=range(1900, 1900 + len(f)))
        .astype({"when": str})
        .assign(when=lambda g: g["when"] + " in the year")
    ),
    "header repeated": lambda f: text(f[:2]) + text(f[2:]),
    "gzip": lambda f: gzip.compress(text(f).encode()),
    "bzip2": lambda f: bz2.compress(text(f).encode()),
    "fast bzip2": lambda f: bz2.compress(text(f).encode(), 1),
    "xz": lambda f: lzma.compress(text(f).encode()),
    "zip": lambda f: zipped(text(f)),
    "parquet": lambda f: f.to_parquet(),
    "parquet with an index": lambda f: f.set_index("item").to_parquet(),
    "parquet of categories": lambda f: f.astype("category").to_parquet(),
    "gzipped parquet": lambda f: gzip.compress(f.to_parquet()),
    "json lines": lambda f: f.to_json(orient="records", lines=True),
    "json records": lambda f: f.to_json(orient="records", indent=2),
    "json columns": lambda f: f.to_json(),
    "json split": lambda f: f.to_json(orient="split"),
}


@both
@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_votes(file, frame, way):
    votes = read_votes(file(SAVED[way](frame)))
    assert triples(votes) == VOTES
    assert votes.shape == (3, 3, 3)
    assert votes.wide == (frame is WIDE)


@both
def test_a_workbook_with_a_title_a_margin_and_other_sheets(tmp_path, frame):
    with pd.ExcelWriter(tmp_path / "votes.xlsx") as writer:
        pd.DataFrame({"Read me": ["Thanks"]}).to_excel(writer, sheet_name="about", index=False)
        frame.to_excel(writer, sheet_name="data", index=False, startrow=2, startcol=1)
        writer.sheets["data"]["B1"] = "Pilot study"
    votes = read_votes(tmp_path / "votes.xlsx")
    assert triples(votes) == VOTES
    assert noticed(votes, "'data'", "'about'")


def test_a_workbooks_numbers_and_their_text_are_one_id(tmp_path):
    book = openpyxl.Workbook()
    for row in [("item", "worker", "label"), (1, "a", 1), ("1", "b", "1"), (2, "a", 0.0)]:
        book.active.append(row)
    book.save(tmp_path / "votes.xlsx")
    assert triples(read_votes(tmp_path / "votes.xlsx")) == [(1, "a", 1), (1, "b", 1), (2, "a", 0)]


@both
@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        lambda f: pl.from_pandas(f).lazy(),
        lambda f: pl.from_pandas(f).cast(pl.Categorical),
        pa.Table.from_pandas,
        lambda f: f.astype(object),
        lambda f: f.to_dict("records"),
        lambda f: f.to_dict("list"),
        lambda f: f.set_axis([9] * len(f)),
        lambda f: f.set_index("item"),
    ],
)
def test_frames_of_every_kind(frame, convert):
    assert triples(read_votes(convert(frame))) == VOTES


def test_a_series_with_two_levels_and_a_pivot():
    assert triples(read_votes(LONG.set_index(["item", "annotator"])["label"])) == VOTES
    assert triples(read_votes(LONG.pivot(index="item", columns="annotator"))) == VOTES


def test_row_names_as_r_writes_them(file):
    votes = read_votes(file('"a" "b" "c"\n"x" 1 NA 0\n"y" 0 0 1\n'.replace(" ", "\t")))
    assert votes.items.tolist() == ["x", "y"]
    assert votes.to_matrix().tolist() == [[1, -1, 0], [0, 0, 1]]


def test_what_numpy_saves(tmp_path):
    array = np.array([[1, 1, -1], [0, 2, 2], [1, 0, 0]])
    np.save(tmp_path / "v.npy", array)
    np.savez(tmp_path / "v.npz", array)
    np.savetxt(tmp_path / "v.txt", array)
    np.savetxt(tmp_path / "w.txt", array, fmt="%4d")
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(read_votes(path).to_matrix(), array)


def test_a_row_of_totals_is_no_item(file):
    votes = read_votes(file("id,a,b\nx,1,0\ny,1,1\nTotal,2,1\n"))
    assert votes.items.tolist() == ["x", "y"] and noticed(votes, "total")
    assert len(read_votes(file("id,a,b\nx,1,0\ntotal,1,0\n")).items) == 2


def test_an_empty_row_keeps_its_place_where_rows_have_no_ids(file):
    votes = read_votes(file("a,b\nx,y\n,\ny,y\n,\n"))
    assert votes.to_matrix().tolist() == [[0, 1], [-1, -1], [1, 1]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n,,\n", "is empty"),
        ("item,worker,label\n", "no votes"),
        ("[]", "no votes"),
        ("item,worker,label\n1,a,x\n\n2,a,x,y\n", "line 4: 4 cells"),
        ('item,worker,label\n1,a,x\n2,a,"x\n3,a,y\n', "line 3: a quote"),
        ('item,worker,label\n1,a,x\n"2,a,x\n3,a,y\n', "line 3: a quote"),
        ('{"item": 1}\n{"item": ', "line 2: this is not valid JSON"),
        ('{"item": 1}\n[2]', "line 2: expected a record"),
        ("item,a,a\n1,x,y\n", "two columns are called 'a'"),
        ("[" * 100_000, "nests"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", "not UTF-8 text"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "old or locked Excel"),
        (gzip.compress(text(LONG).encode())[:-12], "damaged"),
        (LONG.to_parquet()[:-12], "damaged"),
        (zipped("x")[:-12], "damaged"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_refused_by_name(file, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read_votes(file(content))
    assert "votes.csv" in str(caught.value)


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match="no file"):
        read_votes(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_votes(tmp_path)


def test_pickles_are_never_loaded(tmp_path):
    np.save(tmp_path / "v.npy", np.array([[{}, 1]], object))
    with pytest.raises(InputError, match="pickled"):
        read_votes(tmp_path / "v.npy")


@pytest.mark.parametrize("pack", [gzip.compress, zipped])
def test_the_limit_on_unpacked_size(file, monkeypatch, pack):
    monkeypatch.setattr(limits, "UNPACKED_FREELY", 2**20)
    with pytest.raises(InputError, match="unpacks to more than"):
        read_votes(file(pack(b"\n" * 2**22)))


def test_a_large_cell_is_read_and_one_over_the_limit_is_not(file):
    rows = "item,worker,label,text\n1,a,x,{}\n2,a,y,b\n"
    assert len(read_votes(file(rows.format("word " * 10**6)))) == 2
    with pytest.raises(InputError, match="cell over the limit"):
        read_votes(file(rows.format("w" * (limits.CELL_BYTES + 1))))


def test_the_limit_on_sparse_records(file):
    with pytest.raises(InputError, match="long table"):
        read_votes(file([{f"w{k}": 1} for k in range(17_000)]))


ids = st.text('ab07 ,;"\t|é\n', min_size=1, max_size=5).map(lambda s: f"i{s}d")


@given(
    st.dictionaries(st.tuples(ids, ids), st.sampled_from(["x", "y, z", 'w"']), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, cells, sep, end, encoding):
    path = tmp_path_factory.getbasetemp() / "round.csv"
    rows = sorted((*key, label) for key, label in cells.items())
    with path.open("w", encoding=encoding, newline="") as out:
        csv.writer(out, delimiter=sep, lineterminator=end).writerows([LONG.columns, *rows])
    assert triples(read_votes(path)) == rows


PIECES = [
    "item",
    "worker",
    "label",
    "a",
    "1",
    "-1",
    "0.5",
    "",
    " ",
    '"',
    ",",
    ",",
    ";",
    "\n",
    "\n",
    "\r",
    "#",
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join).map(str.encode) | st.binary())
def test_any_bytes_give_votes_or_an_input_error(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(content)
    with contextlib.suppress(InputError):
        votes = read_votes(path)
        assert len(votes.to_frame()) == len(votes)


def test_rows_of_figures_below_the_votes(file):
    text = "essay,ann,bob\na,1,2\nb,3,3\nc,2,1\n\nTotal,6,6\nAverage,2.5,2\n% agreement,33%,\n"
    votes = read_votes(file(text))
    assert votes.shape == (3, 2, 3) and noticed(votes, "last row", "Average")
    assert read_votes(file("word,ann,bob\nkind,1,2\nmean,2,2\n")).shape == (2, 2, 2)
    assert len(read_votes(file("judge,item,label\nmax,1,1\nmean,1,2\nmean,2,3\n"))) == 3


def test_the_three_header_rows_of_a_pandas_pivot(file):
    text = LONG.pivot(index="item", columns="annotator").to_csv()
    assert triples(read_votes(file(text))) == VOTES


def test_a_sheet_per_annotator(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as writer:
        for name, rows in [*LONG.groupby("annotator"), ("gold", LONG[:1])]:
            rows.drop(columns="annotator").to_excel(writer, sheet_name=name, index=False)
    votes = read_votes(tmp_path / "t.xlsx")
    assert triples(votes) == VOTES and noticed(votes, "not 'gold'")
    with pytest.raises(InputError, match="sheet 'ann', row 4"):
        read_votes(tmp_path / "t.xlsx", classes=["café", "None"])


@pytest.mark.parametrize("word", ["mean", "count", "disagreement"])
def test_a_last_item_whose_name_is_that_of_a_figure(file, word):
    assert read_votes(file(f"word,ann,bob\nkind,1,2\ncold,3,4\n{word},4,5\n")).shape == (3, 2, 5)


def test_sheets_of_other_items_are_not_annotators(tmp_path):
    for titles, texts in ((["train", "test"], ["ab", "ab"]), (["north", "south"], ["ab", "cd"])):
        with pd.ExcelWriter(tmp_path / "t.xlsx") as writer:
            for title, text in zip(titles, texts, strict=True):
                rows = pd.DataFrame({"id": [1, 2], "text": list(text), "label": ["x", "y"]})
                rows.to_excel(writer, sheet_name=title, index=False)
        assert noticed(read_votes(tmp_path / "t.xlsx"), f"and not {titles[1]!r}")


@pytest.mark.parametrize(
    ("encoding", "classes"),
    [("cp1252", ["café", "thé"]), ("cp1251", ["норма", "спам"]), ("gb18030", ["好", "差"])],
)
def test_a_code_page_is_refused_until_it_is_named(file, encoding, classes):
    path = file("item;worker;label\n1;a;{}\n1;b;{}\n".format(*classes).encode(encoding))
    with pytest.raises(InputError, match=r"line 2: this is not UTF-8 text.*--encoding"):
        read_votes(path)
    assert read_votes(path, encoding=encoding).classes.tolist() == classes
    with pytest.raises(InputError, match="no encoding 'ansi2'"):
        read_votes(path, encoding="ansi2")


@pytest.mark.parametrize("separator", "\t,|")
@pytest.mark.parametrize("later", ['he said "fine', 'it measures 12"', "nothing"])
def test_a_stray_quote_swallows_no_rows(file, separator, later):
    texts = ["so so", '"Never again she wrote', "so so", later, "the end"]
    rows = [("id", "text", "ann", "bo"), *((f"t{k}", t, "pos", "pos") for k, t in enumerate(texts))]
    votes = read_votes(file("".join(separator.join(row) + "\n" for row in rows)))
    assert votes.shape == (5, 2, 1)


def test_a_stray_quote_beside_proper_ones_is_refused(file):
    text = 'id,text,a,b\n1,"so, so",x,x\n2,"Never again,x,y\n3,"Fine",y,y\n'
    with pytest.raises(InputError, match="line 3: a quote is opened"):
        read_votes(file(text))


SCORES = pd.DataFrame({"ann": [1, 2, 3, 1, 2], "bo": [1, 2, 3, 2, 2]}, [f"e{k}" for k in range(5)])


@pytest.mark.parametrize("units", [",1-3,1-3", "id,score,score", "(text),(points),(points)"])
def test_a_row_of_units_is_no_item(file, units):
    votes = read_votes(file(f"essay,ann,bo\n{units}\n{SCORES.to_csv(header=False)}"))
    assert votes.shape == (5, 2, 3) and noticed(votes, "1 row under the header")


def test_a_first_item_with_a_class_of_its_own_is_no_row_of_units(file):
    rows = SCORES.map(["", "cat", "dog", "owl"].__getitem__).to_csv(header=False)
    for item in "e9", "practice":
        assert read_votes(file(f"essay,ann,bo\n{item},fox,fox\n{rows}")).shape == (6, 2, 4)


@pytest.mark.parametrize("name", ["pivot.csv", "pivot.xlsx"])
@pytest.mark.parametrize("swap", [False, True])
def test_a_header_of_fields_and_annotators(tmp_path, name, swap):
    pivot = pd.concat({"label": SCORES, "seconds": SCORES * 17 + 4}, axis=1).rename_axis("item")
    pivot = pivot.swaplevel(axis=1).sort_index(axis=1) if swap else pivot
    (pivot.to_csv if name.endswith("csv") else pivot.to_excel)(tmp_path / name)
    for source in pivot, tmp_path / name:
        assert triples(read_votes(source)) == triples(read_votes(SCORES))


def test_merged_cells_and_failed_formulas(tmp_path):
    LONG.replace("NA", "#N/A").set_index(["item", "annotator"]).to_excel(tmp_path / "v.xlsx")
    votes = read_votes(tmp_path / "v.xlsx")
    assert triples(votes) == [v for v in VOTES if v[2] != "NA"] and noticed(votes, "'#N/A'")


def test_a_column_of_comments_after_each_rater(file):
    rows = "".join(
        f"u{k},{v},{'no' * (k == 2)},{v},{'hm' * (k < 2)}\n"
        for k, v in enumerate(["yes", "no"] * 4)
    )
    assert read_votes(file("id,ann,Comment,bo,Comment\n" + rows)).shape == (8, 2, 2)

"""Chunks hold the same votes as the whole file, and never split an item."""

import bz2
import lzma

import numpy as np
import pandas as pd
import pytest

from blindens import InputError, read_votes
from blindens.io.chunks import read_chunks
from tests.io.samples import triples

CODES = np.random.default_rng(0).integers(-1, 3, (12, 4))
WIDE = pd.DataFrame(CODES, columns=list("abcd")).assign(item=[*range(11, 0, -1), "007"])
WIDE = WIDE.astype({"item": str})
LONG = WIDE.melt("item", var_name="worker", value_name="label").query("label >= 0")
LONG = LONG.sort_values("item")
TABLES = {
    "long": LONG,
    "long with an index": LONG.set_index("item"),
    "wide": WIDE.assign(notes="fine"),
    "wide with an index": WIDE.set_index("item"),
    "wide with no ids": WIDE[list("abcd")],
    "wide with gaps": WIDE[list("abcd")].astype("Int8").mask(CODES < 0),
}


def save(frame, path):
    index = frame.index.name is not None
    (frame.to_parquet if path.suffix == ".parquet" else frame.to_csv)(path, index=index)
    return path


def as_text(votes):
    return [(str(item), *rest) for item, *rest in triples(votes)]


@pytest.mark.parametrize("name", ["v.csv.gz", "v.parquet"])
@pytest.mark.parametrize("layout", TABLES)
def test_chunks_add_up_to_the_file(tmp_path, name, layout):
    path = save(TABLES[layout], tmp_path / name)
    whole = read_votes(path)
    for rows in (2, 7, None):
        chunks = list(read_chunks(path, rows=rows))
        assert sorted(v for chunk in chunks for v in as_text(chunk)) == sorted(as_text(whole))
        assert sum(len(chunk.items) for chunk in chunks) == len(whole.items)
        assert (len(chunks) > 1) == (rows is not None)
        assert len({chunk.items.dtype for chunk in chunks}) == 1


def test_a_messy_csv(file):
    text = "Pilot\r\n\r\n" + LONG.to_csv(index=False, sep=";", lineterminator="\r\n")
    for encoding in ("utf-8-sig", "utf-16"):
        chunks = read_chunks(file(text.encode(encoding)), rows=9)
        assert sorted(v for chunk in chunks for v in triples(chunk)) == triples(read_votes(LONG))


def test_a_code_page_must_be_named(file):
    path = file("item,a,b\n1,да,да\n2,нет,да\n".encode("cp1251"))
    with pytest.raises(InputError, match="--encoding"):
        next(read_chunks(path))
    assert next(read_chunks(path, encoding="cp1251")).classes.tolist() == ["да", "нет"]
    with pytest.raises(InputError, match="no encoding 'ansi2'"):
        next(read_chunks(file("item,a,b\n" + "1,x,y\n" * 2**18), encoding="ansi2"))


def test_a_stray_quote_is_told_from_a_cell_of_several_lines(file):
    rows = [f"{k}\t{'ab'[k % 2]}\t{'ab'[k % 2]}\tsome text" for k in range(30)]
    text = "\n".join(["item\tann\tbo\tcomment", *rows, ""])
    assert len(next(read_chunks(file(text.replace("some text", '"some\ntext"'))))) == 60
    with pytest.raises(InputError, match="stray quote"):
        next(read_chunks(file(text.replace("\tsome", '\t"some', 2))))


def test_a_later_chunk_is_read_as_the_first_was(file):
    chunks = list(read_chunks(file("a,b\n0,1\n1,-1\n1,-1\n-1,1\n"), rows=2))
    assert chunks[1].classes.tolist() == [1] and len(chunks[1]) == 2


@pytest.mark.parametrize("rows", [3, 1000])
@pytest.mark.parametrize("ids", [str, int])
def test_a_long_file_that_is_not_sorted_by_item_is_refused(tmp_path, rows, ids):
    frame = LONG.astype({"item": ids}).sort_values(["worker", "item"])
    with pytest.raises(InputError, match="sorted by item"):
        list(read_chunks(save(frame, tmp_path / "v.parquet"), rows=rows))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("item,worker,label\n", "no votes"),
        ('{"item": 1}', "neither"),
        ("item,worker,label\n1,a,x\n2,a\n", "same number of cells"),
        ("HITId,WorkerId,Answer.x\n1,a,x\n", "cannot be streamed"),
        ("item,a,b\n1,x,x\n2,x,y\n1,y,y\n", "not together"),
        (b"PAR1 and no more", "damaged"),
    ],
)
def test_refusals(file, content, message):
    with pytest.raises(InputError, match=message):
        list(read_chunks(file(content), rows=2))


def test_bzip2_of_any_level_streams_and_xz_is_refused_by_name(file):
    text = b"item,annotator,label\na,ann,x\na,bob,y\nb,ann,x\nb,bob,x\n"
    assert sum(map(len, read_chunks(file(bz2.compress(text, 1), "v.csv.bz2")))) == 4
    with pytest.raises(InputError, match="cannot read xz"):
        next(read_chunks(file(lzma.compress(text), "v.csv.xz")))

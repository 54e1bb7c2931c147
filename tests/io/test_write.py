"""Tables are written whole or not at all, and the user's text stays text."""

import io
import os
import sys
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pytest

from blindens import InputError, read_votes
from blindens._util.files import atomic, check_outputs
from blindens.io.write import check_size, table_writer, write_table

FRAME = pd.DataFrame(
    {
        "item": ["007", "=1+1", 'a,"b"\nc', "é\t<b>"],
        "label": ["@x", None, "-2", "+y"],
        "p_=a,b": [0.25, 1e-9, 1.0, 0.0],
    }
)
TEXT = {"dtype": {"item": str, "label": str}}
READERS = {
    "t.csv": lambda path: pd.read_csv(path, **TEXT),
    "T.CSV.GZ": lambda path: pd.read_csv(path, compression="gzip", **TEXT),
    "t.tsv": lambda path: pd.read_csv(path, sep="\t", **TEXT),
    "t.jsonl": lambda path: pd.read_json(path, lines=True, dtype=False),
    "t.parquet": pd.read_parquet,
    "t.xlsx": lambda path: pd.read_excel(path, **TEXT),
}


def cells(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


@pytest.mark.parametrize("name", READERS)
def test_chunks_read_back_as_one_table(tmp_path, name):
    path = tmp_path / "new" / name
    with table_writer(path) as write:
        write(FRAME[:2])
        write(FRAME[2:])
        assert not path.exists()
    assert cells(READERS[name](path)) == cells(FRAME)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("name", READERS)
def test_an_interrupted_write_leaves_the_old_file(tmp_path, name):
    (path := tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt), table_writer(path) as write:
        write(FRAME)
        raise KeyboardInterrupt
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_a_workbook_holds_no_formula_and_rounds_no_id(tmp_path):
    frame = pd.DataFrame({"=A1": ["=1+1", "#N/A", "a\x1bb"], "id": [1, 2, 2**60 + 1]})
    write_table(frame, tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert [cell.value for cell in sheet["B"]] == ["id", 1, 2, str(2**60 + 1)]
    with pytest.raises(InputError, match="CSV or Parquet"):
        check_size("t.xlsx", 2**20, 3)


def test_a_workbook_keeps_as_text_what_a_spreadsheet_would_convert(tmp_path):
    texts = ["01", "1-2", "10%", "tile_x0020_y", "_x005F_"]
    frame = pd.DataFrame({"item": texts, "annotator": "a", "label": texts, "answer": None})
    write_table(frame, path := tmp_path / "t.xlsx")
    rows = openpyxl.load_workbook(path).active.iter_rows(min_row=2)
    assert {cell.number_format for row in rows for cell in row} == {"@"}
    assert b"tile_x005F_x0020_y" in ZipFile(path).read("xl/worksheets/sheet1.xml")
    votes = read_votes(path, format="long")
    assert set(votes.items) == set(votes.classes) == set(texts)


def test_a_terminal_gets_no_control_characters(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stdout", Terminal())
    write_table(pd.DataFrame({"item": ["\x1b[2J"]}), None)
    assert sys.stdout.getvalue() == "item\n\\x1b[2J\n"


def test_replacing_a_file_keeps_its_link_and_permissions(tmp_path):
    (real := tmp_path / "real.txt").write_text("old")
    real.chmod(0o600)
    (link := tmp_path / "link.txt").symlink_to(real)
    with atomic(link) as temporary:
        temporary.write_text("new")
    assert link.is_symlink() and real.read_text() == "new"
    assert real.stat().st_mode & 0o777 == 0o600


def test_outputs_are_checked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (votes := Path("votes.csv")).touch()
    Path("soft.csv").symlink_to(votes)
    Path("hard.csv").hardlink_to(votes)
    Path("folder.csv").mkdir()
    os.mkfifo("pipe.csv")
    for name, message in [
        ("folder.csv/../votes.csv", "overwrite the votes"),
        ("soft.csv", "overwrite the votes"),
        ("hard.csv", "overwrite the votes"),
        ("first.csv", "overwrite --output"),
        ("folder.csv", "is a folder"),
        ("pipe.csv", "not a plain file"),
        ("votes.csv/inner.csv", "not a folder"),
    ]:
        with pytest.raises(InputError, match=message):
            check_outputs(
                {"--output": Path("first.csv"), "--save": Path(name)}, {"the votes": votes}
            )

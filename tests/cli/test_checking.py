"""The round trip of a sheet."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import blindens
from blindens.cli import main
from tests.results import coins

CODES, TRUTH = coins([0.9, 0.9, 0.8, 0.8, 0.7], 300)
NAMES = np.array(["=1+1", "dog", "猫"])
IDS = pd.Index([f"{k:03}" for k in range(300)], name="item")
TRUE = pd.Series(NAMES[TRUTH], IDS)
VOTES = "votes.csv --method majority"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(NAMES[CODES], IDS, list("abcde")).to_csv("votes.csv")
    about = {"system": ["x", "y"] * 150, "prompt": np.arange(300) // 2, "gold": "hidden"}
    pd.DataFrame(about, IDS).to_csv("about.csv")

    def run(command, status=0):
        with pytest.raises(SystemExit) as caught:
            main(command.split())
        captured = capsys.readouterr()
        assert caught.value.code == status, captured.err
        return captured

    return run


def read(path):
    return (pd.read_excel if path.endswith("xlsx") else pd.read_csv)(path, dtype={"item": str})


def fill(path, rows):
    sheet = read(path).astype(object)
    sheet.loc[: rows - 1, "true_label"] = TRUE[sheet["item"][:rows]].to_numpy()
    blindens.io.write.write_table(sheet, path)
    return sheet


@pytest.mark.parametrize("path", ["sheet.csv", "sheet.xlsx"])
def test_a_half_filled_sheet_gives_the_audit_of_the_library(run, path):
    learns = path == "sheet.csv"
    run(f"to-check {VOTES} -n 120 -o {path} --show about.csv")
    sheet = fill(path, 80)
    assert sheet["prompt"].tolist() == [int(item) // 2 for item in sheet["item"]]
    out, _ = run(
        f"audit {VOTES} --checked {path} --precision 0.8 --by about.csv --compare x,y -o labels.csv"
        " --annotators who.csv --shares shares.csv --subsets subsets.csv --report page.html"
        + (" --save taught.model" if learns else " --keep-labels")
    )
    result = blindens.aggregate("votes.csv", method="majority")
    checked, out = TRUE[result.to_check(80)], " ".join(out.split())
    labels, audit = result.labels.mask(TRUE.index.isin(checked.index), TRUE), result.audit(checked)
    if learns:
        before, taught = audit.accuracy.value, result.learn(checked)
        labels, audit = taught.labels, taught.audit()
        assert f"{before:.0%} were right before, and {audit.accuracy.value:.0%} after" in out
        again = f"audit votes.csv --model taught.model --checked {path} --keep-labels"
        assert "It has seen their answers" in run(again, 2).err
    assert f"{audit.accuracy.value:.1%}" in out and "40 of 120 rows" in out and "x minus y" in out
    written = read("labels.csv").set_index("item")
    assert set(IDS[written["checked"]]) == set(sheet["item"][:80])
    assert (written["label"] == labels).all()
    assert (written["label"] != result.labels).any()
    assert (written["confidence"][written["checked"]] == 1).all()
    assert written["accepted"].tolist() == (audit.accept(0.8) | written["checked"]).tolist()
    np.testing.assert_allclose(read("who.csv")["low"], audit.annotators["low"])
    np.testing.assert_allclose(read("shares.csv")["high"], audit.shares("about.csv")["high"])
    assert len(read("subsets.csv")) == 5 and "By system" in Path("page.html").read_text("utf-8")
    assert "answers in it" in run(f"to-check {VOTES} -o {path}", 2).err


def test_a_second_round_adds_to_the_first_by_two_sheets_or_by_the_saved_model(run):
    run(f"to-check {VOTES} -n 50 -o first.csv")
    first = fill("first.csv", 50)
    run(f"audit {VOTES} --checked first.csv --save taught.model")
    run("to-check votes.csv --model taught.model -n 40 -o second.csv")
    both = {*first["item"], *fill("second.csv", 40)["item"]}
    run(f"audit {VOTES} --checked first.csv --checked second.csv -o sheets.csv")
    out, _ = run("audit votes.csv --model taught.model --checked second.csv -o model.csv")
    sheets, model = read("sheets.csv"), read("model.csv")
    assert set(IDS[model["checked"]]) == both and "on 90 of 300 items" in " ".join(out.split())
    pd.testing.assert_frame_equal(sheets, model, atol=1e-4)


def test_the_table_to_show_may_call_its_ids_anything(run):
    pd.DataFrame({"Text": "text " + IDS, "Ticket Nr.": IDS}).to_csv("texts.csv", index=False)
    run(f"to-check {VOTES} -n 5 -o sheet.csv --show texts.csv")
    sheet = pd.read_csv("sheet.csv", dtype=str)
    assert sheet["Text"].tolist() == ("text " + sheet["item"]).tolist()


def test_a_checked_item_without_votes_is_written_with_its_check(run):
    run(f"to-check {VOTES} -n 80 -o sheet.csv")
    sheet, votes = fill("sheet.csv", 80), read("votes.csv").set_index("item")
    votes.loc[bare := sheet["item"][0]] = None
    votes.to_csv("votes.csv")
    run(f"audit {VOTES} --checked sheet.csv -o labels.csv")
    written = read("labels.csv").set_index("item").loc[bare]
    assert written["checked"] and written["label"] == TRUE[bare]


def test_ids_that_lost_their_zeros_in_a_spreadsheet_give_the_same_audit(run):
    run(f"to-check {VOTES} -n 80 -o sheet.csv")
    sheet = fill("sheet.csv", 80)
    sheet.assign(item=sheet["item"].astype(int)).to_csv("opened.csv", index=False)
    clean, opened = (run(f"audit {VOTES} --checked {x}.csv").out for x in ("sheet", "opened"))
    assert opened == clean


def test_a_sheet_whose_ids_are_unclear_or_unknown_is_refused(run):
    run(f"to-check {VOTES} -n 80 -o sheet.csv")
    sheet = fill("sheet.csv", 80)
    sheet.assign(item=sheet["item"].mask(sheet.index < 9, "x" + sheet["item"])).to_csv(
        "changed.csv", index=False
    )
    assert "9 items that the votes lack" in run(f"audit {VOTES} --checked changed.csv", 2).err
    ids = pd.Index([f"{k // 2:0{3 + k % 2}}" for k in range(300)], name="item")
    pd.DataFrame(NAMES[CODES], ids, list("abcde")).to_csv("votes.csv")
    Path("checked.csv").write_text("item,label\n7,dog\n120,dog\n")
    assert "lost their leading zeros" in run(f"audit {VOTES} --checked checked.csv", 2).err


def test_only_a_blank_sheet_is_written_over(run):
    Path("answers.csv").write_text(answers := "item,label\n001,dog\n")
    assert "may hold answers" in run(f"to-check {VOTES} -o answers.csv", 2).err
    assert Path("answers.csv").read_text() == answers
    for count in 5, 9:
        run(f"to-check {VOTES} -n {count} -o sheet.csv")
    assert len(read("sheet.csv")) == 9


@pytest.mark.parametrize("votes", ["js/*.csv", "js", "js/**/*.csv"])
def test_an_output_may_not_become_an_annotator(run, votes):
    Path("js").mkdir()
    for name, column in read("votes.csv").set_index("item").items():
        column.rename("label").to_csv(f"js/{name}.csv")
    assert "Choose another" in run(f"aggregate {votes} --method majority -o js/out.csv", 2).err
    assert not Path("js/out.csv").exists()
    run(f"aggregate {votes} --method majority -o out.csv")


def test_a_sheet_of_likely_mistakes_is_gold_and_no_sample(run):
    run(f"to-check {VOTES} -n 2 --aim mistakes -o sheet.csv")
    sheet = fill("sheet.csv", 2)
    assert "likeliest to be wrong" in run(f"audit {VOTES} --checked sheet.csv", 2).err
    run(f"aggregate {VOTES} --gold sheet.csv -o labels.csv --save model")
    mended = read("labels.csv").set_index("item").loc[sheet["item"]]
    assert (mended["confidence"] == 1).all()
    assert run("to-check votes.csv --model model -n 7").out.count("at random") == 7


@pytest.mark.parametrize(
    "command, message",
    [
        ("audit --checked blank.csv", "No item has been checked"),
        ("audit --checked slip.csv", "Did you mean 'dog'?"),
        ("audit --checked other.csv", "No item id in the checked labels"),
        ("audit --checked none.csv", "no file none.csv"),
        ("audit --checked slip.csv -o slip.csv", "would overwrite the checked items"),
        ("audit --checked slip.csv --shares votes.csv", "would overwrite the votes"),
        ("audit --checked slip.csv --level 95", "level must lie between"),
        ("audit --checked slip.csv --compare x,y", "and --by"),
        ("to-check --aim best", "'audit' or 'mistakes'"),
        ("to-check --show other.csv", "holds the items"),
        ("to-check --model blank.csv --method tree", "fitted already"),
    ],
)
def test_bad_input_is_caught_before_the_fit(run, monkeypatch, command, message):
    monkeypatch.setattr(blindens, "aggregate", None, raising=False)
    for name, row in {"blank": "001,", "slip": "001,dgo", "other": "nope,dog"}.items():
        Path(f"{name}.csv").write_text(f"item,true_label\n{row}\n")
    assert message in run(f"{command} votes.csv", 2).err

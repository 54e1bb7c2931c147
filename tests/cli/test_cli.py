"""The command line, in this process where that is possible."""

import io
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import blindens
from blindens.cli import arguments
from blindens.cli.app import main
from tests import panels
from tests.io import writers

CODES, TRUTH = panels.independent(
    [panels.one_coin(p, 3) for p in (0.9, 0.9, 0.8, 0.8, 0.7, 0.6)], 120
)
NAMES = np.array(["=1+1", "[red]", "cat"])
IDS = pd.Index([f"{k:03}" for k in range(120)], name="item")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(NAMES[CODES], IDS, list("abcdef")).to_csv("votes.csv")
    pd.Series(NAMES[TRUTH], IDS, name="truth").to_csv("truth.csv")

    def run(command, status=0, more=()):
        with pytest.raises(SystemExit) as caught:
            main([*command.split(), *more])
        captured = capsys.readouterr()
        assert caught.value.code == status, captured.err
        return captured

    return run


def labels(source):
    return pd.read_csv(source, dtype={"item": str}, index_col="item")


def test_labels_go_to_stdout_and_the_summary_to_stderr(run):
    out, err = run("aggregate votes.csv --truth truth.csv")
    assert out.startswith("item,label,confidence,p_=1+1,p_[red],p_cat,votes\n000,")
    table = labels(io.StringIO(out))
    assert table.index.equals(IDS) and (table["label"] == NAMES[TRUTH]).mean() > 0.9
    assert "auto" in err and "majority vote" in err and "720 votes" in err


def test_every_output_and_then_predict(run):
    out, err = run(
        "aggregate votes.csv --method dawid_skene --set smoothing=1e-1 -q -o out/labels.csv "
        "--annotators out/who.xlsx --save out/model"
    )
    assert (out, err) == ("", "")
    assert blindens.load("out/model").method.smoothing == 0.1
    assert pd.read_excel("out/who.xlsx")["annotator"].tolist() == list("abcdef")
    predicted = labels(io.StringIO(run("predict out/model votes.csv").out))
    pd.testing.assert_frame_equal(predicted, labels("out/labels.csv"), atol=1e-3)


def test_what_the_user_knows_reaches_the_fit(run):
    Path("gold.csv").write_text("000,unseen\n001,cat\n002,cat\n")
    out, _ = run(
        "aggregate votes.csv --method dawid_skene --gold gold.csv --classes cat,[red],=1+1,unseen "
        "--class-prior cat=3,[red]=3,=1+1=3,unseen=1 --annotator a,b,c --missing none"
    )
    assert out.splitlines()[:2] == [
        "item,label,confidence,p_cat,p_[red],p_=1+1,p_unseen,votes",
        "000,unseen,1,0,0,0,1,3",
    ]


def test_the_seed_reaches_the_fit(run):
    command = "aggregate votes.csv --method ebcc --set restarts=1 --set max_iter=1 -q --seed"
    assert run(f"{command} 1").out == run(f"{command} 1").out != run(f"{command} 2").out


def test_truth_with_no_ids_follows_the_rows(run):
    pd.DataFrame(CODES, range(1, 121), list("abcdef")).to_csv("shifted.csv", index_label="id")
    np.save("truth.npy", TRUTH)
    _, err = run("aggregate shifted.csv --method majority --truth truth.npy")
    accuracy = float(err.splitlines()[-1].split()[2])
    assert "truth of 120 items" in err and accuracy > 0.9


def test_stream_and_update(run):
    Path("groups.csv").write_text("annotator,group\na,1\nb,2\nc,3\nd,4\ne,4\nf,4\n")
    _, err = run("aggregate votes.csv --stream --groups groups.csv -o labels.csv --save model")
    assert "dependent" in err and (labels("labels.csv")["label"] == NAMES[TRUTH]).mean() > 0.9
    assert "already learnt from 120 items" in run("update model votes.csv --save newer", 2).err
    assert not Path("newer").exists()
    more = pd.read_csv("votes.csv", dtype=str)
    more.assign(item="new " + more["item"]).to_csv("more.csv", index=False)
    assert "240 items" in run("update model more.csv --save newer --platform cpu").err
    assert "overwrite the model" in run("update model votes.csv --save model", 2).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o votes.csv", "would overwrite the votes"),
        ("--truth truth.csv --annotators truth.csv", "would overwrite the truth"),
        ("-o a.csv --annotators a.csv", "would overwrite --output"),
        ("-o labels.doc", "End its name in"),
        ("--report page.csv", ".html"),
        ("--features absent.csv", "no file absent.csv"),
        ("--truth other.csv", "No item id in the true labels"),
        ("--method dawid_skeen", "Did you mean dawid_skene"),
        ("--method dawid_skene --set smooth=1", "no option 'smooth'"),
        ("--method dawid_skene --set smoothing=much", "must be a number"),
        ("--set smoothing", "key=value"),
        ("--classes cat,,dog", "--classes takes"),
        ("--classes cat,dog", "'[red]'"),
        ("--class-prior cat", "--class-prior takes"),
        ("--stream --gold truth.csv", "Leave out either"),
        ("--platform abacus", "abacus"),
        ("--seed x", "--seed"),
        ("--item \x1b[2J[red]", r"'\x1b[2J[red]'"),
    ],
)
def test_bad_input_exits_with_2_before_the_fit(run, monkeypatch, options, message):
    monkeypatch.setattr(blindens, "aggregate", None, raising=False)
    Path("other.csv").write_text("item,label\nx,cat\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    out, err = run(f"aggregate votes.csv {options}", 2)
    assert message in err and not out
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_ctrl_c_leaves_no_traceback_and_no_file(run, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(blindens, "aggregate", interrupt, raising=False)
    assert "Traceback" not in run("aggregate votes.csv -o labels.csv", 130).err
    assert not Path("labels.csv").exists()


def test_a_closed_pipe_is_quiet_and_loses_no_file(run):
    command = [sys.executable, "-m", "blindens", "aggregate", "-", "--method", "majority"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*command, "--save", "model"], **pipes) as process:
        process.stdout.close()
        _, err = process.communicate(Path("votes.csv").read_bytes())
    assert b"Error" not in err and b"Traceback" not in err
    assert blindens.load("model").classes.tolist() == list(NAMES)


def test_help_imports_neither_jax_nor_pandas():
    command = [sys.executable, "-X", "importtime", "-m", "blindens", "aggregate", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "--truth" in done.stdout and "typer" in imported
    assert not imported & {"jax", "pandas", "numpy"}


@pytest.mark.parametrize("write", writers.WRITERS[:3] + writers.WRITERS[4:])
def test_the_flags_that_inspect_prints_pin_its_reading(run, write):
    write(1)[0].to_csv("drawn.csv", index=False)
    out = run("inspect drawn.csv").out
    flags = shlex.split(out.splitlines()[-1])[1:]
    pinned = run("inspect drawn.csv", more=flags).out

    def reading(text):
        return text[: text.find("\nNotice")].partition("\nFlags")[0]

    assert "--format" in flags and "Counts" in reading(out) and reading(pinned) == reading(out)


@pytest.mark.slow
def test_inspect_shows_the_reading_without_importing_jax(run):
    command = [sys.executable, "-X", "importtime", "-m", "blindens", "inspect", "votes.csv"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "720 votes by 6 annotators on 120 items" in done.stdout
    assert done.stdout.endswith("--format wide --item item --annotator a,b,c,d,e,f\n")
    assert "jax" not in {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_several_files_are_read_together_and_never_overwritten(run):
    Path("judges").mkdir()
    for name, column in pd.read_csv("votes.csv", dtype=str).set_index("item").items():
        column.to_csv(f"judges/{name}.csv")
    whole = run("aggregate votes.csv --method majority").out
    assert run("aggregate judges --method majority").out == whole
    assert "2 annotators" in run("inspect judges/a.csv judges/b.csv").out
    assert "overwrite the votes" in run("aggregate judges/*.csv -o judges/a.csv", 2).err
    assert "one file" in run("aggregate judges --stream", 2).err


def test_anonymous_votes_get_labels_and_no_claims_about_annotators(run):
    counts = pd.DataFrame([(k == CODES).sum(1) for k in range(3)], ["x", "y", "z"], IDS).T
    counts.to_csv("counts.csv")
    out, err = run("aggregate counts.csv --annotators who.csv --report page.html")
    np.testing.assert_allclose(
        labels(io.StringIO(out))[["p_x", "p_y", "p_z"]], counts / 6, atol=1e-3
    )
    assert "unnamed annotators" in err and "majority in place of" in " ".join(err.split())
    assert not any(claim in err for claim in ("Accuracy", "Flagged", "independent", "vote 1"))
    assert pd.read_csv("who.csv").empty and "Whom to trust" not in Path("page.html").read_text()


def test_version(run):
    assert run("--version").out == f"blindens {blindens.__version__}\n"


def test_arguments():
    assert arguments.parse_classes("-1, +1") == [-1, 1]
    assert arguments.parse_classes('01,"a, b"') == ["01", "a, b"]
    assert arguments.parse_prior("0.7,0.3") == [0.7, 0.3]
    assert arguments.parse_several(["a,b", "c"]) == ["a", "b", "c"]

"""What a folder keeps, and what can be done with it later."""

import json
import os
import shutil
import signal
import subprocess
import sys
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
import yaml

from blindens import InputError
from experiments import load
from experiments.sweep import main
from tests.experiments import outside
from tests.experiments.outside import FILES, SPY, TINY

BOTH = f"{TINY} methods=[majority,{SPY}] runs=3"
SCORES = ["label", "seed", "accuracy", "balanced_accuracy", "calibration_error", "confusion_error"]
VERSION_1 = (
    "name=v1 data.items=200 data.annotators=6 data.groups=3 axis=data.missing values=[0.0,0.5] "
    "methods=[{name:majority,label:MV},dawid_skene] runs=2"
)


@pytest.fixture
def version_1(sweep):
    """A folder that the first release wrote, by the command above."""
    shutil.copytree(Path(__file__).with_name("folders") / "v1", "out")
    return pd.read_csv("out/results.csv")


def test_only_keeps_the_other_methods_in_the_table_and_the_reports(sweep, seen):
    first = sweep(f"{BOTH} only=[Spy]")
    table = sweep(f"{BOTH} only=[majority]", plots=True)
    assert table["label"].tolist() == ["majority"] * 3 + ["Spy"] * 3 and len(seen) == 3
    assert table["accuracy"][3:].tolist() == first["accuracy"].tolist()
    assert "Spy" in Path("out/sweep.tex").read_text()
    saved = yaml.safe_load(Path("out/config.yaml").read_text())
    assert "only=[majority]" in saved["command"] and "only=[Spy]" in saved["earlier"][0]["command"]


def test_a_new_label_renames_the_stored_runs(sweep):
    sweep(f"{TINY} method=majority runs=3")
    assert sweep(f"{TINY} method=majority method.label=NA runs=3").shape[0] == 3
    assert load("out")["label"].tolist() == ["NA"] * 3


@pytest.mark.slow
def test_an_interrupted_multirun_leaves_the_table_of_what_finished(sweep, monkeypatch):
    monkeypatch.setattr(outside, "interrupt_at", [4])
    assert main(f"-m {BOTH} method={SPY} methods=[] method.trusted=0,1 out=out".split()) == 130
    table = pd.read_csv("out/results.csv")
    assert table["method.trusted"].tolist() == [0, 0, 0, 1]
    assert len(yaml.safe_load(Path("out/config.yaml").read_text())["jobs"]) == 2


@pytest.mark.slow
@pytest.mark.parametrize(("ending", "rows"), [(signal.SIGTERM, 3), (signal.SIGKILL, 2)])
def test_a_killed_multirun_leaves_a_table_too(ending, rows, modules, tmp_path):
    modules(
        fatal=f"""
        import os, time, numpy
        def draw(seed):
            if seed == 3:
                os.kill(os.getpid(), {int(ending)})
                time.sleep(60)
            return numpy.eye(3, dtype=int), [0, 0, 1]
        """
    )
    line = (
        "-m experiments.sweep -m data.function=fatal.draw method=majority runs=2 seed=0,2 out=out"
    )
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    assert subprocess.run([sys.executable, *line.split()], cwd=tmp_path, env=environment).returncode
    assert len(pd.read_csv(tmp_path / "out/results.csv")) == rows
    assert len(load(tmp_path / "out")) == 3


@pytest.mark.slow
def test_an_interrupted_redo_drops_nothing_and_reuses_nothing_old(sweep, seen, monkeypatch):
    sweep(BOTH)
    with monkeypatch.context() as patch:
        patch.setattr(outside, "interrupt_at", [4])
        assert main(f"{BOTH} resume=false out=out".split()) == 130
    assert load("out")["accuracy"].count() == 6
    sweep(f"{BOTH} check_code=false")
    assert len(seen) == 6


def test_an_option_swept_by_a_multirun_is_an_axis_and_not_a_label(sweep):
    line = f"-m {TINY} methods=[majority] method={SPY} method.trusted=0,1 runs=3 focus=Spy"
    assert set(sweep(line, plots=True)["label"]) == {"majority", "Spy"}
    assert "| Spy, trusted=1 | majority |" in Path("out/sweep.md").read_text()


def test_the_commit_the_dirt_the_command_and_the_device_are_recorded(sweep):
    def git(line):
        command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", *line.split()]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def dirty():
        return sweep(f"{TINY} method=majority runs=3 resume=false")["dirty"].unique().tolist()

    Path("notes.txt").write_text("a")
    for line in ("init", "add .", "commit --no-gpg-sign -m start"):
        git(line)
    assert dirty() == dirty() == [False]  # the sweep's own output is no dirt
    Path("new.py").touch()
    assert dirty() == [True]
    Path("new.py").unlink()
    Path("notes.txt").write_text("b")
    assert dirty() == [True]
    saved, table = yaml.safe_load(Path("out/config.yaml").read_text()), load("out")
    assert saved["git"] == {"commit": git("rev-parse HEAD"), "dirty": True}
    assert saved["command"].startswith(f"python -m experiments.sweep {TINY} method=majority")
    assert set(table["commit"]) == {git("rev-parse HEAD")}
    assert saved["devices"] == [table["device"][0]] and table["device"][0].startswith("cpu")


def test_report_only_redraws_and_fits_nothing(sweep, seen, crowd, monkeypatch):
    line = f"{FILES} methods=[majority,{SPY}] runs=2"
    table = sweep(line)
    monkeypatch.setattr("experiments.plan.library_code", lambda: "edited")
    pd.testing.assert_frame_equal(sweep(f"{line} runs=5 report_only=true", plots=True), table)
    assert Path("out/sweep.pdf").exists() and len(seen) == 2
    Path("votes.csv").unlink()
    shutil.rmtree("out/runs")
    again = sweep(
        "report_only=true metric=accuracy only=[Spy] reports=[.tables.comparison]", plots=True
    )
    pd.testing.assert_frame_equal(again, table, check_like=True)
    text = Path("out/sweep.md").read_text()
    assert f"| Spy | **{table['accuracy'][2]:.4f}" in text and "majority" not in text


def test_a_replay_fits_every_run_again_and_gets_the_same_scores(sweep, seen, crowd, capsys):
    sweep(f"{FILES} method={SPY} method.trusted=2 runs=1 seed=7")
    sweep(f"{TINY} methods=[dawid_skene] runs=3")
    for count in (2, 3):  # a second replay fits again too
        assert main(["replay=out"]) == 0
        assert len(seen) == count
        assert "Replayed 4 of 4 runs: 4 gave the same scores.\n" in capsys.readouterr().out
    columns = [*SCORES, "key", "reported"]
    pd.testing.assert_frame_equal(
        load("out/replay")[columns], load("out")[columns], check_exact=True
    )


def test_a_replay_tells_of_changed_files_and_scores(sweep, crowd, capsys):
    sweep(f"{FILES} method=majority runs=1")
    Path("truth.csv").write_text("item,label\n0,0\n1,1\n")
    assert main(["replay=out", "out=again"]) == 0
    printed = capsys.readouterr()
    assert "0 gave the same scores. The largest change is" in printed.out
    assert "The files of votes are not those" in printed.err


def test_a_folder_of_version_1_loads_and_redraws(version_1):
    loaded = load("out")
    as_csv = pd.read_csv(StringIO(loaded.to_csv()))
    pd.testing.assert_frame_equal(as_csv[version_1.columns], version_1)
    assert (loaded["data.dependence"] == 1).all()
    assert main(["report_only=true", "out=out"]) == 0
    assert "| missing=0.5 | dawid_skene | MV | 2 | -0.0458 |" in Path("out/v1.md").read_text()
    pd.testing.assert_frame_equal(load("out"), loaded)


@pytest.mark.slow
def test_a_folder_of_version_1_replays(version_1, capsys):
    assert main(["replay=out", "reports=[]"]) == 0
    assert "Replayed 8 of 8 runs: 8 gave the same" in capsys.readouterr().out
    pd.testing.assert_frame_equal(
        load("out/replay")[SCORES], version_1[SCORES], atol=1e-4, check_dtype=False
    )


def test_a_sweep_goes_on_in_a_folder_of_version_1(version_1, sweep):
    """As after its `only`, the table lacks runs that are stored."""
    version_1[version_1["label"] == "MV"].to_csv("out/results.csv", index=False)
    for more in ("report_only=true", "check_code=false"):
        assert sweep(f"{VERSION_1} {more}")["key"].tolist() == version_1["key"].tolist()
    redone = sweep(f"{VERSION_1} only=[MV]")
    assert redone["key"].isin(version_1["key"]).tolist() == (redone["label"] != "MV").tolist()
    assert len(redone) == len(list(Path("out/runs").iterdir())) == 8
    assert yaml.safe_load(Path("out/config.yaml").read_text())["earlier"][0]["versions"]["jax"]


def test_a_folder_of_version_2_opens_whole_and_a_sweep_goes_on_in_it(sweep):
    """The last release wrote it by two commands, so that some runs are unreported."""
    shutil.copytree(Path(__file__).with_name("folders") / "v2", "out")
    before = pd.read_csv("out/results.csv")
    pd.testing.assert_frame_equal(
        pd.read_csv(StringIO(load("out").to_csv()))[before.columns], before
    )
    next(Path("out/runs").iterdir()).unlink()
    after = sweep(f"{TINY} method=majority runs=3")
    assert after["reported"].tolist() == [True] * 3 + [False] * len(before)
    columns = [*SCORES, "key"]
    for table in after, load("out"):
        kept = table[columns][3:].reset_index(drop=True)
        pd.testing.assert_frame_equal(kept, before[columns], check_dtype=False)


def test_the_table_is_written_from_the_runs_and_never_read_beside_them(sweep):
    first = sweep(f"{TINY} methods=[{{name:majority,label:A}},{{name:majority,label:B}}] runs=3")
    Path("out/results.csv").write_text("as a spreadsheet saved it")
    pd.testing.assert_frame_equal(sweep("report_only=true"), first)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("config.yaml", "version: 4", "newer.*Upgrade"),
        ("runs/a-0.json", json.dumps({"version": 4}), "newer.*Upgrade"),
        ("config.yaml", "[", "damaged"),
        ("results.csv", "name,age\nAda,36\n", "no sweep wrote it"),
    ],
)
def test_a_newer_or_foreign_file_is_refused_and_left_alone(name, text, message, version_1):
    Path("out", name).write_text(text)
    with pytest.raises(InputError, match=message):
        load("out")
    assert main(f"{BOTH} out=out".split()) == 2
    assert Path("out", name).read_text() == text

"""Methods that train on features: their parts, their batches, their curves and their settings."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import optax
import pandas as pd
import pytest

from blindens import InputError, cla
from experiments import batches, choosing, fixed, load
from experiments.folder import Folder, frame
from experiments.grid import varied
from experiments.sources import Files
from experiments.sweep import main
from tests.cla.outside import Dropping, world
from tests.experiments.test_plan import tasks_of

ROOT = Path(__file__).parents[2]
FILES = "data=files data.votes=votes.csv data.truth=truth.csv data.features=features.csv"
SHORT = "method=cla method.epochs=30 method.pretrain_steps=30 method.clusters=12"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    votes, features, truth = world()
    pd.DataFrame(votes, columns=[*"abc"]).to_csv("votes.csv", index_label="item")
    pd.DataFrame(features).add_prefix("x").to_csv("features.csv", index_label="item")
    pd.Series(truth, name="label").to_csv("truth.csv", index_label="item")


def test_config_groups_make_the_methods_parts():
    modules = "method.network.{}._target_=tests.cla.outside.{}".format
    (task,) = tasks_of(
        f"{FILES} method=cla optimizer=lion method.optimizer.b1=0.8 estimator=gumbel "
        f"network=custom {modules('encoder', 'Dropping')} {modules('decoder', 'Mirror')}"
    )
    assert (task.method.optimizer.func, task.method.optimizer.keywords) == (optax.lion, {"b1": 0.8})
    assert task.method.network.keywords["encoder"].func is Dropping
    assert set(task.modules) == {"tests.cla.outside"}
    line = f"{FILES} method=cla estimator=gumbel axis=method.estimator.temperature values=[0.1,1]"
    assert [task.method.estimator for task in tasks_of(line)] == [cla.gumbel(0.1), cla.gumbel(1)]
    grid = f"{FILES} methods=[majority] method=cla estimator=gumbel"
    grid += " grid.cla.estimator.hard=[true,false]"
    assert [task.method.estimator.hard for task in tasks_of(grid)[1:]] == [True, False]
    assert [t.identity for t in tasks_of(line)] == [t.identity for t in tasks_of(line)]


@pytest.mark.parametrize(
    "choice",
    [p for group in ("optimizer", "estimator", "network") for p in ROOT.glob(f"conf/{group}/*")],
)
def test_every_shipped_part_can_be_made(choice):
    if "custom" not in choice.stem:
        (task,) = tasks_of(f"{FILES} method=cla {choice.parent.name}={choice.stem}")
        assert callable(getattr(task.method, choice.parent.name))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("method=cla network=custom", "method.network.encoder._target_"),
        ("method=cla optimizer=lion method.optimizer._target_=optax.lyon", "Could not make"),
        ("method=cla optimizer=lion method.optimizer.b9=1", "b9"),
        ("method=cla estimator=gumbel method.estimator.temperature=0", "above 0"),
        ("method=cla axis=method.estimator.temperature values=[1,2]", "estimator=NAME"),
        ("method=majority optimizer=lion", "no option 'optimizer'"),
        ("methods=[lfc] grid.LC.variance=[1,2]", "grid takes the methods' labels"),
        ("methods=[lfc] grid.lfc.variance=1", "must list values"),
        ("methods=[lfc] method.variance=3 grid.lfc.variance=[1,2]", "set twice"),
        ("method=cla method.scale=false data.text=svd", "use method.text"),
        ("method=cla network=mlp method.network.hiden=[3]", "hiden"),
    ],
)
def test_a_bad_part_or_grid_stops_the_sweep_before_any_run(words, message, capsys):
    assert main([*FILES.split(), *words.split(), "out=out"]) == 2
    assert message in capsys.readouterr().err and not Path("out/runs").exists()


@pytest.mark.slow
def test_a_sweep_over_parts_draws_its_curves_and_replays(sweep, capsys):
    runs = sweep(
        f"-m {FILES} {SHORT} network=linear estimator=enumeration,gumbel runs=1", plots=True
    )
    assert {*runs["method.estimator"]} == {"enumeration", "gumbel(temperature=0.5, hard=False)"}
    assert runs["calibration_error"].nunique() == 2 and Path("out/sweep_curves.png").exists()
    assert np.load(f"out/runs/{runs['key'][0]}.npz")["history.votes"].shape == (30,)
    assert main(["replay=out"]) == 0
    assert "2 gave the same scores" in capsys.readouterr().out


@pytest.mark.slow
def test_an_accelerator_takes_the_seeds_side_by_side(sweep, monkeypatch):
    line = f"{FILES} {SHORT} runs=3 devices=1 resume=false"
    alone = sweep(line)
    for module in batches, fixed:
        monkeypatch.setattr(module, "in_turn", lambda device: False)
    together = sweep(line)
    assert alone["batch"].tolist() == [1] * 3 and together["batch"].tolist() == [3] * 3
    for score in "accuracy", "calibration_error", "cluster_weight":
        np.testing.assert_allclose(together[score], alone[score], atol=5e-3)
    assert together["calibration_error"].nunique() == 3
    assert main([*line.split(), "method.feature_model=bernoulli", "out=bad"]) == 2
    assert "from 0 to 1" in load("bad")["failure"][0]


def test_held_out_votes_are_hidden_from_the_fit_and_score_it(sweep):
    source = Files(votes="votes.csv", truth="truth.csv", held_out=0.25)
    votes = source.load().votes
    kept, hidden = source.split(votes, 0)
    matrix = kept.to_matrix()
    assert len(hidden.item) == len(votes) - len(kept) == 180
    assert (matrix[hidden.item, hidden.annotator] == -1).all()
    tallies = (matrix[..., None] == np.arange(3)).sum(1)[hidden.item]
    winners = tallies == tallies.max(1, keepdims=True)
    expected = (winners / winners.sum(1, keepdims=True))[np.arange(180), hidden.label].mean()
    runs = sweep(f"{FILES} data.held_out=0.25 method=majority runs=1")
    assert runs["held_out_accuracy"][0] == pytest.approx(expected, abs=0.01)


def test_the_choice_of_a_setting_follows_the_held_out_votes_and_never_the_truth(sweep):
    line = f"{FILES} methods=[lfc,majority] grid.lfc.variance=[0.0001,5] runs=2"
    sweep(f"{line} axis=data.held_out values=[0,0.2]")
    assert (
        main(["out=out", "report_only=true", "metric=accuracy", "reports=[.choosing.report]"]) == 0
    )
    assert "variance=5" in Path("out/sweep.md").read_text("utf-8").partition("Every setting")[0]
    runs = load("out")
    for table in runs, runs.assign(accuracy=1 - runs["accuracy"]):
        assert choosing.choices(table).query("chosen")["value"].tolist() == [5, ""]
    both = pd.concat([runs, runs.assign(**{"data.use_features": "noise"})], ignore_index=True)
    assert choosing.choices(both)["chosen"].sum() == 4
    with pytest.raises(InputError, match="held_out"):
        choosing.choices(runs[runs["data.held_out"] == 0])


def test_table_1_has_the_settings_that_the_recorded_held_out_votes_chose():
    chosen = choosing.choices(load(ROOT / "docs/runs/table1_paper_settings")).query("chosen")
    methods = {task.label: task.method for task in tasks_of("experiment=table1_paper")}
    assert {*chosen["label"]} == {k for k, v in methods.items() if v.uses_features == "required"}
    for label, setting in zip(chosen["label"], chosen["setting"], strict=True):
        for option, value in (pair.split("=") for pair in setting.split(", ")):
            assert getattr(methods[label], option) == float(value)


def test_runs_from_before_a_set_could_hold_out_votes_are_compared_with_later_ones(sweep):
    sweep(f"{FILES} methods=[majority,dawid_skene] runs=1")
    old, new = Folder("out").runs
    settings = {k: v for k, v in old.recipe.settings.items() if k != "data.held_out"}
    assert not varied(frame([replace(old, recipe=old.recipe._replace(settings=settings)), new]))

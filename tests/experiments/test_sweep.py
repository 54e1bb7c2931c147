from pathlib import Path

import jax
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from omegaconf import OmegaConf
from scipy import stats

from blindens.datasets import Synthetic
from experiments import batches, monte_carlo, plan
from experiments.monte_carlo import batch_width
from experiments.sweep import main
from tests.experiments import outside
from tests.experiments.outside import FILES, SPY, TINY

SCORES = ["error_rate", "balanced_accuracy", "calibration_error", "confusion_error"]


def test_a_sweep_leaves_its_table_settings_summary_and_plot(sweep, capsys):
    table = sweep(f"{TINY} methods=[dawid_skene,true_model] runs=3", plots=True)
    assert table["seed"].tolist() == [0, 1, 2] * 2
    fitted, limit = table[:3], table[3:]
    assert fitted[[*SCORES, "compile_seconds", "run_seconds", "iterations"]].notna().all(axis=None)
    np.testing.assert_allclose(
        fitted["excess_error"], fitted["error_rate"].to_numpy() - limit["error_rate"]
    )
    saved = OmegaConf.load("out/config.yaml")
    assert saved.versions.jax == jax.__version__
    assert saved.jobs[0].runs == 3
    margin = 4.3027 * fitted["error_rate"].std() / 3**0.5
    assert f"{fitted['error_rate'].mean():.4f} ± {margin:.4f}" in capsys.readouterr().out
    assert Path("out/sweep.png").read_bytes().startswith(b"\x89PNG")
    pdf = Path("out/sweep.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    p = stats.ttest_rel(fitted["error_rate"], limit["error_rate"]).pvalue
    assert f"| {p:.2g} |" in Path("out/sweep.md").read_text()
    assert "dawid\\_skene & true\\_model" in Path("out/sweep_tests.tex").read_text()


def test_every_method_sees_the_generators_draw_for_its_seed(sweep, seen):
    table = sweep(f"{TINY} methods=[majority,tests.experiments.outside.Unbatched,{SPY}] runs=3")
    assert table["batch"].tolist() == [3] * 3 + [1] * 6
    np.testing.assert_allclose(table[SCORES][:3], table[SCORES][3:6], atol=1e-6)
    draw = Synthetic(items=200, annotators=6, groups=3).draw(jax.random.key(2))
    np.testing.assert_array_equal(seen[2].panel.votes, draw.votes)
    assert seen[2].groups == draw.groups
    assert table["error_rate"].iloc[-1] == pytest.approx((draw.votes[:, 0] != draw.truth).mean())


def test_a_tight_budget_changes_the_batches_and_not_the_results(sweep):
    roomy = sweep(f"{TINY} method=dawid_skene runs=3")
    tight = sweep(f"{TINY} method=dawid_skene runs=3 resume=false batch_gb=1e-9")
    assert (roomy["batch"] == 3).all() and (tight["batch"] == 1).all()
    np.testing.assert_allclose(tight[SCORES], roomy[SCORES], atol=1e-3)


@pytest.mark.slow
def test_runs_side_by_side_as_on_an_accelerator_equal_runs_in_turn(sweep, monkeypatch):
    line = f"{TINY} methods=[dawid_skene,dependent] runs=3 resume=false"
    in_turn = sweep(line)
    for module in batches, monte_carlo:
        monkeypatch.setattr(module, "in_turn", lambda device: False)
    np.testing.assert_allclose(sweep(line)[SCORES], in_turn[SCORES], atol=1e-2)


@given(st.integers(1, 200), st.integers(0, 50), st.integers(1, 8))
def test_batches_are_as_few_as_the_room_allows(runs, room, devices):
    width, most = batch_width(runs, room, devices), max(room, 1) * devices
    assert width % devices == 0 and width <= most
    assert -(-runs // width) == -(-runs // most)


def test_an_interrupted_sweep_keeps_its_runs_and_resumes(sweep, seen, monkeypatch):
    line = f"{TINY} method={SPY} runs=3"
    for finished in (0, 2):
        with monkeypatch.context() as patch:
            patch.setattr(outside, "interrupt_at", [finished])
            assert main([*line.split(), "out=out"]) == 130
    before = pd.read_csv("out/results.csv")
    after = sweep(line)
    assert len(seen) == len(after) == 3
    pd.testing.assert_frame_equal(before, after[:2])


def test_only_runs_with_the_same_settings_files_and_code_are_reused(
    sweep, seen, crowd, monkeypatch
):
    line = f"{FILES} method={SPY} runs=1"

    def fits(more=""):
        seen.clear()
        assert sweep(f"{line} {more}")["reported"].sum() == 1
        return len(seen)

    assert [fits(), fits(), fits("method.trusted=1"), fits("resume=false")] == [1, 0, 1, 1]
    Path("truth.csv").write_text("item,label\n0,0\n1,1\n")
    assert fits() == 1
    monkeypatch.setattr(plan, "library_code", lambda: "edited")
    assert [fits("check_code=false"), fits()] == [0, 1]
    for path in Path("out/runs").iterdir():
        path.write_text('{"accuracy": 0.')
    assert fits() == 1


@pytest.mark.parametrize("data", [TINY, FILES])
def test_a_failing_method_is_a_row_with_its_error(data, sweep, crowd, capsys):
    table = sweep(f"{data} methods=[{SPY},majority] method.broken=true runs=3", plots=True)
    assert table["failure"].fillna("").tolist() == ["RuntimeError: no luck"] * 3 + [""] * 3
    assert "Failed: Spy" in capsys.readouterr().out
    assert main(f"{data} method={SPY} method.broken=true runs=3".split()) == 2


def test_the_users_files_reach_the_fit_and_gold_items_are_not_scored(sweep, seen, crowd):
    votes, truth = crowd
    Path("gold.csv").write_text("item,label\n" + "".join(f"{i},{truth[i]}\n" for i in range(50)))
    Path("groups.csv").write_text("annotator,group\n0,a\n1,a\n2,b\n3,b\n4,b\n")
    table = sweep(
        f"{FILES} data.gold=gold.csv data.groups=groups.csv methods=[majority,{SPY}] runs=1"
    )
    assert table["accuracy"][0] == pytest.approx(((votes.sum(1) > 2) == truth)[50:].mean())
    assert (seen[0].gold >= 0).sum() == 50
    assert sorted(np.bincount(seen[0].groups)) == [2, 3]


def test_features_can_be_replaced_by_noise_or_dropped(sweep, seen, crowd):
    pd.DataFrame({"x": crowd[1] * 3.5, "y": np.arange(200) / 7}).to_csv("x.csv", index_label="item")
    axis = "axis=data.use_features values=[given,noise,none]"
    sweep(f"{FILES} data.features=x.csv method={SPY} runs=1 {axis}", plots=True)
    given, noise, none = (problem.features for problem in seen)
    assert given.shape == noise.shape and none is None
    assert len(np.unique(given[:, 0])) == 2 < len(np.unique(noise[:, 0]))


def test_a_folder_of_the_cla_authors_tasks_is_swept(sweep, seen, crowd):
    votes, truth = crowd
    Path("cub").mkdir()
    for name, labels in {"bill": truth[:, None], "head": 1 - truth}.items():
        np.savez(
            f"cub/{name}.npz",
            user_labels=np.eye(2)[votes].reshape(200, -1),
            true_labels=labels,
            feature=np.random.default_rng(0).random((200, 3)),
            source_num=5,
            category_num=2,
        )
    table = sweep(f"data=npz data.path=cub methods=[majority,{SPY}] runs=1")
    accuracy = ((votes.sum(1) > 2) == truth).mean()
    found = table[table["method"] == "majority"].set_index("data")["accuracy"]
    assert found.to_dict() == pytest.approx({"bill": accuracy, "head": 1 - accuracy})
    assert seen[0].features.shape == (200, 3)


@pytest.mark.parametrize(("data", "voters", "classes"), [(TINY, 6, 4), (FILES, 5, 2)])
def test_an_experiment_records_and_reports_what_it_likes(data, voters, classes, sweep, crowd):
    hooks = "record=tests.experiments.outside.record reports=[tests.experiments.outside.report]"
    table = sweep(f"{data} method=majority runs=3 {hooks}", plots=True)
    assert table["voters"].tolist() == [voters] * 3
    assert Path("out/shapes.txt").read_text() == str([(200, classes)] * 3)


def test_a_multirun_reports_on_its_own_jobs(sweep):
    sweep(f"{TINY} method=majority runs=3 data.missing=0.5")
    table = sweep(f"-m {TINY} method=majority,{SPY} runs=3 seed=0,3", plots=True)
    assert table.loc[~table["reported"], "data.missing"].tolist() == [0.5] * 3
    assert table[table["reported"]].groupby("label")["seed"].apply(list).to_dict() == {
        "majority": list(range(6)),
        "Spy": list(range(6)),
    }


@pytest.mark.parametrize(
    ("kind", "metric", "higher", "lower"),
    [
        ("ratings", "correlation", "factor", "mean"),
        ("probabilities", "log_loss", "mean", "logit_pool"),
    ],
)
def test_another_kind_has_its_generator_its_methods_and_its_metric(
    sweep, capsys, kind, metric, higher, lower
):
    means = sweep(f"data.kind={kind} runs=2").groupby("label")[metric].mean()
    assert means[higher] > means[lower] and metric in capsys.readouterr().out

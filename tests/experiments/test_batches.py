"""What a batch of Monte Carlo runs compiles, takes and reports."""

import logging
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from jax.tree_util import Partial

from blindens.stats import metrics
from experiments import batches
from experiments.store import Store
from tests.experiments.outside import FILES, TINY

TELLING = "tests.experiments.outside.Telling"


@pytest.mark.parametrize(
    ("key", "values", "other"),
    [("method.smoothing", "0.1,1,2,3.5,5,8", 212), ("data.quality", "-0.2,0,0.2,0.4,0.5,0.7", 213)],
)
def test_a_sweep_over_a_number_compiles_once(sweep, caplog, key, values, other):
    line = f"{TINY} data.items=211 method=dawid_skene runs=2 axis={key}"
    sweep(f"{line} values=[0.3]")
    with jax.log_compiles(), caplog.at_level(logging.WARNING):
        table = sweep(f"{line} values=[{values}]")
        assert "Compiling" not in caplog.text
        sweep(f"{line} values=[0.3] data.items={other}")
        assert "Compiling" in caplog.text
    assert table["confusion_error"].nunique() >= 8


def hungry(x):
    return jnp.sort(jnp.outer(x, x).ravel())[::1000]


@pytest.mark.parametrize(("megabytes", "expected"), [(100, 7), (1e-3, 1), (4.5, None)])
def test_an_accelerator_takes_as_many_runs_at_once_as_its_memory_allows(megabytes, expected):
    batch, budget = (jax.random.normal(jax.random.key(0), (7, 512)),), megabytes * 2**20
    program, at_once = batches.compiled_within(Partial(hungry), batch, mesh=None, budget=budget)
    assert at_once == expected if expected else 1 < at_once < 7
    assert at_once == 1 or sum(batches.bytes_of(program)) <= budget
    np.testing.assert_allclose(program(Partial(hungry), batch), jax.vmap(hungry)(*batch), rtol=1e-6)


@pytest.mark.parametrize("data", [TINY, FILES])
def test_an_outside_methods_diagnostics_reach_the_results(sweep, crowd, capsys, data):
    table = sweep(f"{data} method={TELLING} runs=2 metric=loss.last reports=[.tables.comparison]")
    row = table.iloc[0]
    assert (row["loss.last"], row["mood"], row["diagnostics.accuracy"]) == (1.5, "calm", 7)
    assert row["accuracy"] < 1 and Store("out").arrays(row["key"])["loss.curve"].tolist() == [
        2,
        1.5,
    ]


def test_the_table_says_when_runs_did_not_converge(sweep, capsys):
    entries = "{name:dawid_skene,label:Hasty,max_iter:1},{name:dawid_skene,label:Fixed,tol:0}"
    sweep(f"{TINY} runs=2 methods=[{entries},majority]", plots=True)
    for text in capsys.readouterr().out, Path("out/sweep.md").read_text("utf-8"):
        assert "Hasty did not converge in 2 of 2 runs" in text and text.count("not converge") == 1


@pytest.mark.parametrize("data", [f"{TINY} data.quality=0.8 data.random_groups=0", FILES])
def test_switched_labels_show_in_their_own_metric(sweep, crowd, capsys, data):
    right, switched = sweep(f"{data} methods=[majority,{TELLING}] runs=1").itertuples()
    assert right.switching_loss == 0
    assert switched.switching_loss == pytest.approx(right.accuracy - switched.accuracy, abs=1e-6)
    assert "Telling lost over 5 points to label switching in 1 of 1" in capsys.readouterr().out


def test_the_switching_loss_is_the_gain_of_the_best_renaming():
    probabilities = np.array([[0, 1.0, 0], [0, 0.5, 0.5], [1, 0, 0], [0, 0, 1], [1, 0, 0]])
    counts = metrics.label_counts(probabilities, np.array([0, 0, 1, 2, -1]))
    assert metrics.switching_loss(counts) == pytest.approx((3.5 - 1) / 4)


@pytest.mark.slow
def test_the_errors_of_the_parameters_fall_as_their_standard_errors_do(sweep):
    small = (
        "data.annotators=16 data.groups=4 data.classes=2 data.quality=0.3 data.group_quality=0.3"
    )
    table = sweep(f"experiment=parameters {small} values=[1000,16000] runs=12", plots=True)
    assert (table["batch"] > 1).all() and Path("out/parameters.png").exists()
    found = table[table["method"] == "dependent"].groupby("data.items").median(numeric_only=True)
    np.testing.assert_allclose(found["gamma_error"], found["gamma_standard_error"], rtol=0.35)
    assert found["gamma_error"][1000] / found["gamma_error"][16000] == pytest.approx(4, rel=0.35)


@pytest.mark.slow
def test_tensorly_runs_in_the_sweep_one_at_a_time(sweep):
    small = "data.items=2000 data.annotators=9 data.groups=3 data.classes=2 data.quality=0.5"
    ours, theirs = sweep(f"experiment=ablate_solver {small} runs=1").itertuples()
    assert theirs.confusion_error == pytest.approx(ours.confusion_error, abs=0.02)
    assert theirs.iterations != ours.iterations


def test_the_table_gives_no_advice_on_max_iter_for_a_method_without_it(sweep, capsys):
    data = "data.items=1000 data.annotators=20 data.groups=5 data.missing=0.6"
    sweep(f"{data} runs=5 methods=[auto]", plots=True)
    assert not pd.read_csv("out/results.csv")["converged"].all()
    assert "max_iter" not in capsys.readouterr().out

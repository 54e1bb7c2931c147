"""Batched runs stay on the device from draw to score."""

import re
from pathlib import Path

import jax
import numpy as np
import pytest

from blindens.stats import metrics
from experiments import monte_carlo, scores
from tests.experiments.outside import TINY
from tests.experiments.test_plan import tasks_of


def run(tasks):
    work = {task: [0, 1, 2] for task in tasks}
    runs = monte_carlo.run_generated(tasks[0].source, work, batch_gb=1, devices=jax.devices())
    return [row for _, _, row in runs]


@pytest.mark.slow
def test_figures_2_and_3_stay_on_the_device_from_draw_to_score(monkeypatch):
    """A CPU's guard lets every fetch pass, so the fetches are counted too."""
    tasks = [task for task in tasks_of(f"experiment=fig2 {TINY}") if task.name != "auto"]
    assert {task.name for task in tasks_of("experiment=fig3")} == {"auto", *(t.name for t in tasks)}
    fetched, fetch = [], jax.device_get

    def counting(tree):
        fetched.extend(np.size(leaf) for leaf in jax.tree.leaves(tree))
        return fetch(tree)

    monkeypatch.setattr(jax, "device_get", counting)
    with jax.transfer_guard("disallow"):
        rows = run(tasks)
        with pytest.raises(jax.errors.JaxRuntimeError, match="Disallowed"):
            jax.numpy.sin(np.ones(3))
    assert [(row.get("failure"), row.get("batch")) for row in rows] == [(None, 3)] * 3 * len(tasks)
    assert max(fetched) <= 3 * max(metrics.BINS, 4 * 4)


def test_scores_on_the_device_are_those_of_the_library():
    rng = np.random.default_rng(0)
    shares = rng.multinomial(5, [0.4, 0.3, 0.3, 0], 6000) / 5  # with ties, and on the bins' edges
    probabilities = np.concatenate([shares, rng.dirichlet(np.ones(4), 5001)]).astype(np.float32)
    truth, totals = rng.choice(3, len(probabilities), p=[0.6, 0.3, 0.1]), jax.jit(scores.totals)
    switching = metrics.switching_loss(metrics.label_counts(probabilities, truth))
    expected = {**metrics.scores(probabilities, truth), "switching_loss": switching}
    assert totals(probabilities, truth).scores() == pytest.approx(expected, abs=1e-5)
    for broken in (np.nan, np.inf, -np.inf):
        probabilities[77, 1] = broken
        assert np.isnan(totals(probabilities, truth).gap).any()


def test_the_docs_list_of_batched_methods_is_true():
    page = (Path(__file__).parents[2] / "docs/reference/sweep.md").read_text("utf-8")
    expected = {
        "Batched": [True, True],
        "Batched if given their groups": [True, False],
        "One at a time": [False, False],
    }
    for kind, batched in expected.items():
        names = re.findall(r"`(\w+)`", re.search(rf"^\| {kind} \|(.*?)\|", page, re.M)[1])
        tasks = tasks_of(f"methods=[{','.join(names)}] axis=method.give_groups values=[true,false]")
        for name in names:
            assert {monte_carlo._batched(task) for task in tasks if task.name == name} == {*batched}

"""`dependent`, `tree` and group finding, on votes drawn from the two-level model."""

from functools import cache

import jax
import numpy as np
import pandas as pd
import pytest

import blindens
from blindens._kernels.split import split
from blindens.core import tree_posterior
from blindens.core.algorithm1 import hidden_labels
from blindens.core.tree import TreeParams
from blindens.datasets import Synthetic
from blindens.methods import Dependent, Moments, Problem, Tree
from blindens.methods.table import build
from blindens.stats.groups import groups_of
from tests import panels

K, KEY = 3, jax.random.key(0)
GROUPS = (0,) * 5 + (1,) * 4 + (2,) * 3 + (3, 3, 4)
PRIOR = np.array([0.5, 0.3, 0.2])
RNG = np.random.default_rng(0)
PHI = np.stack([panels.skewed(RNG, K, strength) for strength in (0.3, 0.6, 0.7, 0.6, 0.7)])
GAMMA = np.stack([panels.skewed(RNG, K, 0.7) for _ in GROUPS[:-1]] + [np.eye(K)])


@cache
def drawn(missing=0.0, items=6000):
    votes, truth = panels.grouped(PHI, GAMMA, GROUPS, items, prior=PRIOR, missing=missing)
    limit = tree_posterior(panels.dense(votes, K), GROUPS, GAMMA, PHI, PRIOR)
    return votes, truth, error(limit, truth)


def error(probabilities, truth):
    return (np.asarray(probabilities).argmax(1) != truth).mean()


@pytest.mark.parametrize(("store", "missing"), [(panels.dense, 0.0), (panels.sparse, 0.4)])
@pytest.mark.parametrize(
    ("method", "gap", "off"), [(Dependent(), 0.025, 0.04), (Tree(), 0.005, 0.015)]
)
def test_they_come_close_to_the_true_model(method, gap, off, store, missing):
    votes, truth, limit = drawn(missing)
    fit = method.fit(Problem(panel=store(votes, K), groups=GROUPS), KEY)
    assert error(fit.probabilities, truth) < limit + gap
    assert np.abs(fit.confusion - GAMMA @ PHI[list(GROUPS)]).mean() < off
    assert fit.diagnostics["converged"]


@pytest.mark.slow
def test_on_the_papers_test_algorithm_1_leads_and_auto_nears_the_limit():
    draw = Synthetic(items=10_000, shuffle=True).draw(KEY)
    truth, given = (
        np.asarray(draw.truth),
        Problem(panel=draw.panel, groups=draw.groups),
    )
    limit, ours = (
        error(draw.posterior(), truth),
        error(Dependent().fit(given, KEY).probabilities, truth),
    )
    assert ours < limit + 0.03
    for name in ("majority", "dawid_skene"):
        assert ours < error(build(name).fit(Problem(panel=draw.panel), KEY).probabilities, truth)
    auto = build("auto").fit(Problem(panel=draw.panel), KEY)
    assert auto.diagnostics["chose"] == "tree"
    assert error(auto.probabilities, truth) < limit + 0.005


def test_a_large_panel_that_starts_on_a_part_ends_at_the_same_fit(monkeypatch):
    problem = Problem(panel=panels.dense(drawn()[0], K), groups=GROUPS)
    whole = Tree().fit(problem, KEY)
    monkeypatch.setattr("blindens.methods.tree.SAMPLE_ITEMS", 1500)
    np.testing.assert_allclose(Tree().fit(problem, KEY).confusion, whole.confusion, atol=5e-3)


def test_both_routes_give_the_same_fit():
    problem = Problem(panel=panels.dense(drawn(0.4)[0][:600, :9], K))
    stored, free = (
        Moments(route=route, restarts=1).fit(problem, KEY) for route in ("stored", "matrix_free")
    )
    np.testing.assert_allclose(stored.confusion, free.confusion, atol=5e-3)


def test_ml_leaves_the_prior_out_of_the_last_step_only():
    problem = Problem(panel=panels.dense(drawn()[0], K), groups=GROUPS)
    by_map = Dependent().fit(problem, KEY)
    by_ml = Dependent(decision="ml").posterior(by_map.params, problem)
    restored = np.asarray(by_ml) * np.asarray(by_map.params["groups"]["prior"])
    np.testing.assert_allclose(
        restored / restored.sum(1, keepdims=True), by_map.probabilities, atol=1e-5
    )


def test_remark_1_raises_the_likelihood_of_the_groups_labels():
    problem = Problem(panel=panels.dense(drawn()[0], K), groups=GROUPS)

    def likelihood(method):
        params = method.fit(problem, KEY).params
        below, top = params["members"], params["groups"]
        hidden = hidden_labels(split(problem.panel, GROUPS), below["confusion"], below["prior"])
        labels = np.asarray(hidden.votes)
        return np.log(
            np.asarray(top["confusion"], float)[np.arange(5), labels].prod(1)
            @ np.asarray(top["prior"], float)
        ).sum()

    assert likelihood(Dependent(refine=True)) > likelihood(Dependent()) + 1


def test_the_objective_of_em_never_falls():
    problem = Problem(panel=panels.dense(drawn(0.4)[0], K), groups=GROUPS)
    flat = panels.one_coin(0.4, K)
    state = TreeParams(np.stack([flat] * 15), np.stack([flat] * 5), np.ones(K) / K)
    objectives = []
    for _ in range(25):
        fit = Tree(max_iter=2, tol=0, shrinkage=0, retry=False).fit_from(
            problem, split(problem.panel, GROUPS), state
        )
        state = state._make(fit.params[name] for name in state._fields)
        objectives.append(float(fit.diagnostics["objective"]))
    assert np.diff(objectives).min() > -0.05  # rounding, in a sum of about -50,000
    assert objectives[-1] > objectives[0] + 1000


@pytest.mark.parametrize("missing", [0.0, 0.4])
@pytest.mark.slow
def test_groups_are_found_with_their_number(missing):
    found = groups_of(Problem(panel=panels.dense(drawn(missing)[0], K)), KEY)
    assert found == GROUPS


@pytest.mark.parametrize("missing", [0.0, 0.4])
def test_independent_annotators_form_no_group(missing):
    clean = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        confusions = [panels.skewed(rng, K, strength) for strength in rng.uniform(0.1, 0.9, 15)]
        votes, _ = panels.independent(confusions, 6000, prior=PRIOR, missing=missing, seed=seed)
        clean += len(set(groups_of(Problem(panel=panels.dense(votes, K)), KEY))) == 15
    assert clean >= 19


@pytest.mark.parametrize("name", ["dependent", "tree"])
@pytest.mark.parametrize("groups", [[0] * 6, [0, 0, 0, 1, 1, 1]])
def test_fewer_than_three_groups_give_labels_and_a_notice(name, groups):
    votes, truth = panels.independent([panels.one_coin(0.85, K)] * 6, 120)
    result = blindens.aggregate(votes, method=name, groups=groups)
    assert (result.labels == truth).mean() > 0.9
    assert any("fewer than three groups" in notice for notice in result.notices)


def test_a_group_of_two_is_told_of_in_the_summary_and_needs_no_notice():
    votes, _ = panels.independent([panels.one_coin(0.85, K)] * 6, 120)
    result = blindens.aggregate(votes, method="dependent", groups=[0, 0, 0, 1, 1, 2])
    assert "1 group of two" in result.diagnostics["summary"] and not result.notices


@pytest.mark.parametrize("name", ["dependent", "tree", "dawid_skene"])
@pytest.mark.slow
def test_an_update_is_as_good_as_a_refit(name, tmp_path):
    votes, truth, _ = drawn(items=18_000)
    frame, groups = pd.DataFrame(votes), dict(enumerate(GROUPS))
    early = blindens.aggregate(frame.iloc[:500, :-1], method=name, groups=groups).model
    early.save(tmp_path / "model")
    updated = blindens.load(tmp_path / "model").update(frame.iloc[500:])
    assert 14 in updated.annotators
    refit = blindens.aggregate(frame, method=name, groups=groups)
    errors = [
        error(r.probabilities, truth) for r in (early.predict(frame), updated.predict(frame), refit)
    ]
    assert errors[1] < errors[2] + 0.005 and errors[1] < errors[0]


def test_other_methods_refuse_an_update():
    votes = drawn()[0][:50]
    with pytest.raises(blindens.InputError, match="aggregate the old and new"):
        blindens.aggregate(votes, method="majority").model.update(votes)

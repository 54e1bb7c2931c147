"""The numbers of methods and of the generator under `vmap`."""

import logging
from dataclasses import dataclass, fields, replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from blindens import InputError, aggregate
from blindens.data.votes import Triples
from blindens.datasets import Synthetic, simulate
from blindens.kinds import KINDS, kind_named
from blindens.methods import DawidSkene, Dependent, Factor, Problem, VoteList
from blindens.methods.table import METHODS, build
from tests import panels
from tests.methods.fitting import FOR_LABELS

KEY, RNG = jax.random.key(0), np.random.default_rng(0)
VOTES = panels.independent([panels.skewed(RNG, 3, 0.5) for _ in range(6)], 150, missing=0.1)[0]
PROBLEM = Problem(panel=panels.dense(VOTES, 3), groups=(0, 0, 0, 1, 2, 3))


def numbers_of(method):
    return [e.name for e in fields(method) if type(getattr(method, e.name)) is float]


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (name != "dawid_skene"))
        for name in FOR_LABELS
        if build(name).batchable and numbers_of(build(name))
    ],
)
def test_a_vmap_over_all_of_a_methods_numbers_equals_a_loop(name):
    method = build(name, **{"shrunk": {"strength": 5.0}}.get(name, {}))
    needs = method.uses_features == "required"
    problem = replace(PROBLEM, features=np.eye(4, dtype="f")[VOTES[:, 0]] if needs else None)
    values = {n: getattr(method, n) * np.array([1, 0.3]) + [0, 0.01] for n in numbers_of(method)}
    if hasattr(method, "max_iter"):
        values["max_iter"] = np.array([method.max_iter, 2])

    def posterior(options):
        return replace(method, **options).fit(problem, KEY).probabilities

    alone = [posterior({name: x[run].item() for name, x in values.items()}) for run in (0, 1)]
    np.testing.assert_allclose(jax.vmap(posterior)(values), alone, atol=5e-3)
    assert abs(alone[0] - alone[1]).max() > 0.02


@pytest.mark.parametrize(
    ("name", "classes"),
    [("mean", 0), ("mean", 3), ("median", 0), ("plurality", 0), ("plurality", 3)],
)
def test_a_baseline_for_listed_votes_gives_the_same_under_vmap(name, classes):
    def problem(seed):
        rng = np.random.default_rng(seed)
        item, label = np.sort(np.r_[:20, rng.integers(20, size=60)]), rng.integers(3, size=80)
        votes = VoteList.of(Triples(item, item % 5, label), 5, rng.random((80, classes or 1), "f"))
        return Problem(panel=replace(votes, classes=classes))

    method, problems = build(name), [problem(0), problem(1)]
    stacked = jax.tree.map(lambda *x: np.stack(x), *problems)
    together = jax.jit(jax.vmap(method.fit, (0, None)))(stacked, KEY).probabilities
    alone = [method.fit(one, KEY).probabilities for one in problems]
    np.testing.assert_allclose(together, alone, atol=1e-5)


def test_a_vmap_over_the_generators_numbers_equals_a_loop():
    names = "random_groups", "missing", "dependence", "quality", "group_quality", "spammers"
    values = {name: np.array([0.0, 0.5]) for name in names}
    values |= {"dependence": np.array([1.0, 0.5]), "prior": np.array([[1.0, 1], [3, 1]])}

    def drawn(options):
        draw = Synthetic(items=300, annotators=8, groups=4, classes=2, **options).draw(KEY)
        return draw.votes, draw.posterior()

    votes, posterior = jax.vmap(drawn)(values)
    for run in 0, 1:
        alone = drawn({name: x[run].tolist() for name, x in values.items()})
        np.testing.assert_array_equal(votes[run], alone[0])
        np.testing.assert_allclose(posterior[run], alone[1], atol=1e-4)


@dataclass(frozen=True, kw_only=True)
class Branching(DawidSkene):
    """A user's method, whose code takes its numbers to be plain."""

    boost: float = 2.0

    def m_step(self, problem, posterior, params):
        boost = self.boost if self.smoothing > 0 else 1
        return super().m_step(problem, boost * posterior, params)


def test_a_subclass_has_plain_numbers_unless_it_is_given_a_tracer():
    def confusion(boost):
        return Branching(boost=boost, smoothing=5.0).fit(PROBLEM, KEY).confusion

    assert not jax.tree.leaves(Branching()) and len(jax.tree.leaves(DawidSkene())) == 3
    together = jax.vmap(confusion)(jnp.array([1.0, 9.0]))
    np.testing.assert_allclose(together, [confusion(1.0), confusion(9)], atol=1e-3)


def test_a_method_is_a_pytree_whose_structure_ignores_its_numbers():
    structure = jax.tree.structure(Dependent())
    assert structure == jax.tree.structure(Dependent(smoothing=3, tol=0.1, max_iter=5))
    assert structure == jax.tree.structure(jax.tree.map(lambda _: object(), Dependent()))
    assert structure != jax.tree.structure(Dependent(restarts=2))
    assert Dependent(smoothing=jnp.array(2.0)) in {Dependent(smoothing=2.0)}


@pytest.mark.parametrize(
    ("build_with", "message"),
    [
        (lambda x: Dependent(restarts=x), "restarts fixes the program"),
        (lambda x: Synthetic(items=x), "items fixes the program"),
        (lambda x: Dependent(smoothing=x * jnp.ones(2)), "must be one number"),
        (lambda x: Factor(smoothing=x), "Factor is not batchable"),
        (lambda x: Dependent(solver="tensorly", tol=x), "not batchable"),
    ],
)
def test_what_cannot_be_traced_says_so(build_with, message):
    with pytest.raises(InputError, match=message):
        jax.eval_shape(build_with, 2)


def test_the_methods_without_features_that_do_not_batch_are_few():
    alone = {n for n in METHODS if not build(n).batchable and build(n).uses_features != "required"}
    assert alone == {"auto", *(kind_named(kind).default for kind in KINDS)}


def test_a_subclass_that_declines_batches_keeps_the_default_solver():
    class Alone(Dependent):
        batchable = False

    found, expected = (cls().fit(PROBLEM, KEY).probabilities for cls in (Alone, Dependent))
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in METHODS if hasattr(build(name), "smoothing")])
def test_every_value_of_smoothing_shares_one_program(name, caplog):
    kind, options = build(name).kinds[0], {"epochs": 1} if hasattr(build(name), "epochs") else {}
    votes = VOTES if kind == "labels" else simulate(0, kind=kind, items=60).votes
    features = np.eye(4)[VOTES[:, 0]] if build(name).uses_features == "required" else None

    def confidence(smoothing):
        method = build(name, smoothing=smoothing, **options)
        return aggregate(votes, method=method, features=features).to_frame().iloc[:, -2]

    first = confidence(0.5)
    with jax.log_compiles(), caplog.at_level(logging.WARNING):
        assert not confidence(3).equals(first)
    assert "Compiling" not in caplog.text

"""A small grouped panel, and the paper's formulas written out literally."""

from itertools import combinations, product

import numpy as np

from blindens import core
from tests import panels

K = 3
GROUPS = (0, 1, 0, 2, 0, 1, 0)  # sizes 4, 2 and 1, interleaved


def one_hot(votes):
    return (votes[..., None] == np.arange(K)).astype(float)


def some_votes(missing, items=150):
    confusions = [panels.skewed(np.random.default_rng(m), K) for m in range(len(GROUPS))]
    return panels.independent(confusions, items, missing=missing)[0]


def outer(factors, weights):
    letters = "abc"[: len(factors)]
    return np.einsum(",".join(f"n{c}" for c in letters) + ",n->" + letters, *factors, weights)


def literal(hot, confusion, prior, order=3):
    """Equation (9), each term weighted by the share of items on which its annotators all voted."""
    totals = np.zeros(len(prior))
    for group, r in product(range(len(prior)), range(1, order + 1)):
        for subset in combinations(np.flatnonzero(np.array(GROUPS) == group), r):
            together = hot[:, subset].sum(2).prod(1)
            sample = outer([hot[:, m] for m in subset], together / together.sum())
            model = outer([confusion[m].T for m in subset], prior[group])
            totals[group] += together.mean() * ((sample - model) ** 2).sum()
    return totals


def objective_by(route, panel, groups, *, order_weights=None, **options):
    if route == "stored":
        moments = core.sample_moments(panel, groups, **options)
        return core.stored_objective(moments, groups, order_weights=order_weights)
    return core.matrix_free_objective(panel, groups, order_weights=order_weights, **options)

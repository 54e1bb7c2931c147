"""The two-level model of Traganitis and Giannakis, fitted by EM and decoded exactly."""

from dataclasses import dataclass, replace
from typing import ClassVar

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.arrays import normalise
from blindens._kernels.padding import pad
from blindens._kernels.panel import DensePanel
from blindens._kernels.split import split
from blindens.core.tree import TreeParams, tree_posterior
from blindens.data.problem import Fit, Problem, Size
from blindens.methods.base.method import Method
from blindens.methods.dependent import Dependent
from blindens.stats.grouping import describe_groups, group_notices, with_newcomers
from blindens.stats.groups import SAMPLE_ITEMS, groups_of
from blindens.stats.tree_em import FittedTree, TreeEM


@dataclass(frozen=True, kw_only=True)
class Tree(TreeEM, Method[FittedTree], padding=True, traced=True):
    """The two-level model of `Dependent`, fitted by EM with the groups' hidden labels summed out.

    The class gives each group a hidden label by a matrix Φ, and that label gives each member's vote
    by a matrix Γ. This is the model of Traganitis and Giannakis (2018), but not their algorithm: EM
    starts from Algorithm 1's result, and the class is decoded exactly. Its objective, the
    log-likelihood plus the log-prior of its smoothing, never falls. An iteration costs O(NLK²) more
    than one of `DawidSkene`, for N items, L groups and K classes.

    Use it for families of classifiers or judges that share mistakes. Groups are found if none are
    given. A group of one passes its vote on, and a group of two is estimated through the other
    groups. With groups of one throughout, the model is Dawid-Skene's. Two groups start as equally
    accurate, and the label of a single group is the class; a notice says so.

    It takes the model at its word. Among real classifiers the tightest group is often just the most
    accurate one, and counting it once can cost many points. `Auto` tests the model first.

    EM ends by `max_iter` and `tol`, as in `EMMethod`. Every cell of Γ and Φ gets a count of
    `smoothing`, and each column of a Φ gets `shrinkage` counts from the groups' mean. EM can lose a
    rare class and split a common one in its place, so with `retry` it starts afresh where two
    classes end up alike.

    Examples:
        >>> from blindens import aggregate
        >>> votes = 20 * [[0, 0, 0, 0, 0], [1, 1, 1, 1, 1]] + [[0, 0, 0, 1, 1]]
        >>> result = aggregate(votes, groups=["a", "a", "a", "b", "c"], method=Tree())
        >>> result.labels.tolist()[-1]  # the first three votes count as one
        1
    """

    batchable: ClassVar[bool] = True
    shardable: ClassVar[bool] = True
    uses_groups: ClassVar[bool] = True

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[FittedTree]:
        groups = groups_of(problem, key)
        params = _start(replace(problem, groups=groups), key)
        em: TreeEM = self
        panel, step = problem.panel, problem.panel.items // SAMPLE_ITEMS
        if step > 1 and isinstance(panel, DensePanel) and panel.mesh is None:
            # Most of the way is found on a part of the items, at a part of the cost.
            part = replace(panel, votes=panel.votes[::step], codes=None)
            rough = Problem(panel=part, class_prior=problem.class_prior)
            found = self.fit_from(rough, split(part, groups), params).params
            params, em = _factors(found), replace(self, retry=False)
        return replace(
            em.fit_from(problem, split(panel, groups), params),
            groups=groups,
            notices=group_notices(groups),
            summary="" if problem.groups else f"Found {describe_groups(groups)}.",
        )

    def posterior(self, params: FittedTree, problem: Problem) -> Float[Array, "N K"]:
        groups = np.asarray(params["group"]).tolist()
        return tree_posterior(problem.panel, groups, *_factors(params))

    def update(self, params: FittedTree, problem: Problem, key: PRNGKeyArray) -> Fit[FittedTree]:
        """Incremental EM: the expected counts of earlier items stay as they were."""
        groups = with_newcomers(params["group"], problem.panel.annotators)
        past = params["counts"].copy()
        past["votes"] = pad(past["votes"], len(groups))
        past["hidden"] = pad(past["hidden"], max(groups) + 1)
        eye = jnp.eye(problem.panel.classes)
        newcomers = jnp.broadcast_to(eye, (len(groups) - len(params["group"]), *eye.shape))
        start = TreeParams(
            jnp.concatenate([params["confusion"], newcomers]),
            jnp.concatenate([params["group_confusion"], normalise(newcomers + 1 / len(eye), 1)]),
            params["prior"],
        )
        fit = self.fit_from(problem, split(problem.panel, groups), start, past)
        return replace(fit, groups=groups)

    def memory(self, size: Size) -> int:
        sparse = size.votes < size.items * size.annotators / 4
        return Dependent().memory(size) + sparse * 24 * size.votes * size.classes


def _start(problem: Problem, key: PRNGKeyArray) -> TreeParams:
    found = Dependent().fit(problem, key).params
    below, above = found["members"], found["groups"]
    return TreeParams(below["confusion"], above["confusion"], above["prior"])


def _factors(params: FittedTree) -> TreeParams:
    return TreeParams(params["confusion"], params["group_confusion"], params["prior"])

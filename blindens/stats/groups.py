"""The fits by which the groups of dependent annotators are found, where votes are classes."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import jax
import numpy as np
from jaxtyping import Int, PRNGKeyArray

from blindens._kernels.arrays import TINY, host_generator, to_host
from blindens._kernels.panel import DensePanel
from blindens._util.grids import distinct
from blindens.data.panels import OnHost, on_host
from blindens.data.problem import Fit, Problem
from blindens.data.votes import Triples
from blindens.stats.dependence import Dependence, Residuals
from blindens.stats.grouping import find_groups
from blindens.stats.linkage import cluster
from blindens.stats.shrunk_em import fit_shrunk
from blindens.stats.tree_em import TreeEM

SAMPLE_ITEMS = 2**16  # of a dense panel; more would not move its estimates
START_STEPS = 3
DEAR = 2**21  # cells of a dense panel, from which a fit costs far more than a look at its errors


def sample_of(problem: Problem, key: PRNGKeyArray) -> Problem:
    """Enough of a dense panel to estimate everything, with all gold items. A crowd stays whole."""
    items = problem.panel.items
    wanted = max(SAMPLE_ITEMS, 64 * problem.panel.classes**2)
    if items <= wanted or not isinstance(problem.panel, DensePanel):
        return problem
    kept = problem.is_gold()
    kept[host_generator(key).choice(items, wanted, replace=False)] = True
    return problem.take(np.flatnonzero(kept))


class Survey:
    """The dependence in one problem's votes, under a model with no groups and under trees.

    Attributes:
        residuals: Measures it.
        two_camps: Whether `find_groups` had to assume which of two camps is independent.
    """

    def __init__(
        self,
        problem: Problem,
        key: PRNGKeyArray,
        independent: Callable[[], Fit] | None = None,
        shrunk: Callable[..., Fit] = fit_shrunk,
        cast: OnHost | None = None,
    ) -> None:
        """`independent` gives the fit without groups, if it is needed.

        `shrunk` may be the same model in a program that the caller has already compiled, and
        `cast` the votes that it already has on the host.
        """
        self.problem, self._shrunk = replace(problem, groups=None, features=None), shrunk
        panel, self._generator = problem.panel, host_generator(key)
        votes, shape = cast or on_host(panel)
        if problem.gold is not None and (gold := to_host(problem.gold) >= 0).mean() < 0.5:
            # Gold is often the items that misled the panel, and would pass for dependence.
            votes = Triples(*(column[~gold[votes.item]] for column in votes))
        self.residuals = Residuals(votes, shape, self._generator)
        self.two_camps = False
        self._fits: dict[tuple[int, ...], Fit] = {}
        self.supports_tree = panel.items >= panel.classes**2 and panel.affords_matrices
        self._independent = independent or partial(shrunk, self.problem)

    @cached_property
    def unexplained(self) -> Dependence:
        """The dependence that is left by the fit that takes annotators to be independent."""
        return self.dependence(self._independent())

    def _plainly_grouped(self) -> bool:
        """Whether the first steps of that fit leave more groups than its classes could absorb."""
        panel = self.problem.panel
        if not isinstance(panel, DensePanel) or panel.slots < DEAR:
            return False
        early = cluster(self.dependence(self._shrunk(self.problem, max_iter=START_STEPS)))
        return int((np.bincount(early) > 1).sum()) > panel.classes

    def dependence(self, fit: Fit) -> Dependence:
        """Given a class drawn from the fit's posterior for each item."""
        return self.residuals.given_class(to_host(fit.probabilities))

    def dependence_in_groups(self, tree: Fit) -> Dependence:
        """Given a hidden label drawn for each item and group, so only pairs in a group count."""
        (item, annotator, vote), params = self.residuals.votes, jax.device_get(tree.params)
        watched, count = self.residuals.watched, len(params["group_confusion"])
        cells, cell = distinct(item * np.int64(count) + params["group"][watched][annotator])
        classes = self.residuals.classes(to_host(tree.probabilities))[cells // count]
        scores = np.log(params["group_confusion"] + TINY)[cells % count, :, classes]
        code = annotator * np.intp(scores.shape[1]) + vote
        for k, column in enumerate(np.log(params["confusion"][watched] + TINY).transpose(2, 0, 1)):
            scores[:, k] += np.bincount(cell, column.astype(float).take(code))
        hidden = (scores + self._generator.gumbel(size=scores.shape)).argmax(1)
        return self.residuals.given(hidden.astype(np.int32)[cell])

    def fit_grouped(self, groups: np.ndarray) -> Fit:
        """The two-level model; or, with too few items for it, a fit that discounts each group."""
        known = tuple(groups.tolist())
        if known not in self._fits:
            # A group is worth more than one vote, but not much more.
            watched = groups[self.residuals.watched]
            alike = self.residuals.agreement._replace(correlation=watched[:, None] == watched)
            weights = self.residuals.design_effect(alike) ** -0.75
            fit = self._shrunk(self.problem, weights, max_iter=START_STEPS)
            if self.supports_tree:
                fit = TreeEM().fit_near(self.problem, known, fit.probabilities)
            self._fits[known] = fit
        return self._fits[known]

    def find_groups(self) -> Int[np.ndarray, " M"]:
        """Each annotator's group, by `find_groups`."""
        residuals = self.residuals
        groups, self.two_camps = find_groups(
            residuals.agreement,
            residuals.watched,
            self.problem.panel.annotators,
            errors=lambda groups: self.dependence(self.fit_grouped(groups)),
            dependent=lambda: self._plainly_grouped() or self.unexplained.significant().any(),
        )
        return groups


def groups_of(problem: Problem, key: PRNGKeyArray) -> tuple[int, ...]:
    """The groups that the user gave, or else those that the votes show."""
    return problem.groups or tuple(Survey(sample_of(problem, key), key).find_groups().tolist())

"""The fits by which the groups of dependent annotators are found, where votes are classes."""

from dataclasses import replace
from functools import cached_property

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
from blindens.stats.shrunk_em import MAX_ITER, Schedule, fit_independent, untrained
from blindens.stats.tree_em import TreeEM

SAMPLE_ITEMS = 2**16  # of a dense panel; more would not move its estimates
START_STEPS = 3  # of EM, after which a large panel's groups may already show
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
        sample: The problem, without its features and groups.
        residuals: Measures the dependence.
        two_camps: Whether `find_groups` had to assume which of two camps is independent.
    """

    def __init__(self, sample: Problem, cast: OnHost, key: PRNGKeyArray) -> None:
        self.sample = replace(sample, groups=None, features=None)
        (votes, shape), panel, self._generator = cast, sample.panel, host_generator(key)
        if sample.gold is not None and (gold := to_host(sample.gold) >= 0).mean() < 0.5:
            # Gold is often the items that misled the panel, and would pass for dependence.
            votes = Triples(*(column[~gold[votes.item]] for column in votes))
        self.residuals = Residuals(votes, shape, self._generator)
        self.two_camps = False
        self._fits: dict[tuple[int, ...], Fit] = {}
        self.supports_tree = panel.items >= panel.classes**2 and panel.affords_matrices

    def fit_weighted(self, weights: np.ndarray | None = None, max_iter: int = MAX_ITER) -> Fit:
        """Fit independent annotators, whose log-likelihoods have these `weights`."""
        past = untrained(self.sample.panel, matrices=True, weights=weights)
        return fit_independent(self.sample, past, Schedule(max_iter))

    @cached_property
    def independent(self) -> Fit:
        """The fit that takes all annotators to be independent, run to convergence."""
        return self.fit_weighted()

    @cached_property
    def unexplained(self) -> Dependence:
        """The dependence that this fit leaves."""
        return self.dependence(self.independent)

    def _plainly_grouped(self) -> bool:
        """Whether the first steps of that fit leave more groups than its classes could absorb."""
        panel = self.sample.panel
        if not isinstance(panel, DensePanel) or panel.slots < DEAR:
            return False
        early = cluster(self.dependence(self.fit_weighted(max_iter=START_STEPS)))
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
            fit = self.fit_weighted(weights, START_STEPS)
            if self.supports_tree:
                fit = TreeEM().fit_near(self.sample, known, fit.probabilities)
            self._fits[known] = fit
        return self._fits[known]

    def find_groups(self) -> Int[np.ndarray, " M"]:
        """Each annotator's group, by `find_groups`."""
        residuals = self.residuals
        groups, self.two_camps = find_groups(
            residuals.agreement,
            residuals.watched,
            self.sample.panel.annotators,
            errors=lambda groups: self.dependence(self.fit_grouped(groups)),
            dependent=lambda: self._plainly_grouped() or self.unexplained.significant().any(),
        )
        return groups


def groups_of(problem: Problem, key: PRNGKeyArray) -> tuple[int, ...]:
    """The groups that the user gave, or else those that the votes show."""
    if problem.groups:
        return problem.groups
    sample = sample_of(problem, key)
    return tuple(Survey(sample, on_host(sample.panel), key).find_groups().tolist())

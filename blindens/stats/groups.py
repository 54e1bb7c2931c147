"""Finding the groups of dependent annotators from the votes alone."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import jax
import numpy as np
from jaxtyping import ArrayLike, Int, PRNGKeyArray

from blindens._kernels.arrays import TINY, to_host
from blindens._kernels.panel import DensePanel
from blindens._util.wording import counted
from blindens.data.problem import Fit, Problem
from blindens.data.selection import OnHost, on_host
from blindens.data.votes import Triples
from blindens.stats.dependence import Dependence, Residuals
from blindens.stats.linkage import blocks, cluster
from blindens.stats.shrunk_em import fit_shrunk
from blindens.stats.tree_em import TreeEM

SAMPLE_ITEMS = 2**16  # of a dense panel; more would not move its estimates
ROUNDS = 2
START_STEPS = 3
DEAR = 2**21  # cells of a dense panel, from which a fit costs far more than a look at its errors
WEAK_LINK = 0.35  # a correlation with the class; among two classes, an accuracy of two in three


def _generator(key: PRNGKeyArray) -> np.random.Generator:
    return np.random.default_rng(np.asarray(jax.random.key_data(key)))


def sample_of(problem: Problem, key: PRNGKeyArray) -> Problem:
    """Enough of a dense panel to estimate everything, with all gold items. A crowd stays whole."""
    items = problem.panel.items
    wanted = max(SAMPLE_ITEMS, 64 * problem.panel.classes**2)
    if items <= wanted or not isinstance(problem.panel, DensePanel):
        return problem
    kept = np.zeros(items, bool) if problem.gold is None else to_host(problem.gold) >= 0
    kept[_generator(key).choice(items, wanted, replace=False)] = True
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
        panel, self._generator = problem.panel, _generator(key)
        votes, shape = cast or on_host(panel)
        if problem.gold is not None and (gold := to_host(problem.gold) >= 0).mean() < 0.5:
            # Gold is often the items that misled the panel, and would pass for dependence.
            votes = Triples(*(column[~gold[votes.item]] for column in votes))
        self.residuals = Residuals(votes, shape, self._generator)
        self.two_camps = False
        self._fits: dict[tuple[int, ...], Fit] = {}
        self.supports_tree = panel.items >= panel.classes**2 and panel.affords_matrices
        self._independent = independent or (lambda: shrunk(self.problem))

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
        annotator, count = self.residuals.watched[annotator], len(params["group_confusion"])
        cells, cell = _distinct(item.astype(np.int64) * count + params["group"][annotator])
        classes = self.residuals.classes(to_host(tree.probabilities))[cells // count]
        scores = np.log(params["group_confusion"] + TINY)[cells % count, :, classes]
        code = annotator * scores.shape[1] + vote
        for k, column in enumerate(np.log(params["confusion"] + TINY).transpose(2, 0, 1)):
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
        """Alternate between estimating the classes and clustering what they leave unexplained.

        A large group passes for the truth in the independent fit, and so hides its own errors.
        The first round therefore groups whoever agrees unusually often, rightly or not.
        """
        annotators, watched = self.problem.panel.annotators, self.residuals.watched
        groups = np.arange(annotators)
        agreement = self.residuals.agreement
        seeds = blocks(excess := agreement.beyond_skill(), agreement)
        if not (seeds or self._plainly_grouped() or self.unexplained.significant().any()):
            return groups

        def regrouped(dependence: Dependence) -> np.ndarray:
            found, self.two_camps = clustered(dependence, agreement, seeds, watched, annotators)
            return found

        groups = regrouped(excess)
        for _ in range(ROUNDS):
            before = groups
            groups = regrouped(self.dependence(self.fit_grouped(groups)))
            if (before == groups).all():
                break
        return groups


def _distinct(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique` and its inverse, which need no sort where the codes fill much of their range."""
    if codes.max(initial=0) > 4 * len(codes):
        return np.unique(codes, return_inverse=True)
    used = np.bincount(codes) > 0
    return np.flatnonzero(used), (np.cumsum(used) - 1)[codes]


def clustered(
    dependence: Dependence,
    agreement: Dependence,
    seeds: list[np.ndarray],
    watched: np.ndarray,
    annotators: int,
) -> tuple[np.ndarray, bool]:
    """Everyone's group, numbered as they first appear, and whether they are just two camps."""
    everyone = np.arange(annotators) + 2 * len(watched)
    found, two_camps = _rooted(cluster(dependence, seeds), agreement)
    everyone[watched] = _split_again(found, agreement) if two_camps else found
    return in_order(everyone), two_camps


def in_order(groups: np.ndarray) -> np.ndarray:
    """The same groups, numbered as they first appear."""
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    return first.argsort().argsort()[group]


def _rooted(groups: np.ndarray, agreement: Dependence) -> tuple[np.ndarray, bool]:
    """The groups of a panel in two camps, and whether they rest on an assumption.

    Either camp may be independent annotators, with the other a group: the votes fit both alike.
    The looser is taken to be independent. Annotators who look independent already stay so, unless
    the other camp's shared label would then be little better than a guess.
    """
    sizes = np.bincount(groups)
    if len(sizes) > 2 and not (np.count_nonzero(sizes > 1) == 1 and sizes.max() >= 3):
        return groups, False
    largest = groups == sizes.argmax()

    def mean(rows: np.ndarray, columns: np.ndarray) -> float:
        return agreement.mean(np.outer(rows, columns), np.inf)

    within, outside = mean(largest, largest), mean(~largest, ~largest)
    weak_link = mean(largest, ~largest) < WEAK_LINK * np.sqrt(max(within * outside, 0))
    if len(sizes) > 2 and not (within < outside and weak_link):
        return groups, False
    loose = largest if within <= outside else ~largest
    camps = np.where(loose, np.arange(len(groups)) + 1, 0)
    return np.unique(camps, return_inverse=True)[1], bool(min(loose.sum(), (~loose).sum()) > 1)


def _split_again(groups: np.ndarray, agreement: Dependence) -> np.ndarray:
    """Beside one large group, all the rest look alike. Look for groups among them alone."""
    rest = np.flatnonzero(np.bincount(groups)[groups] == 1)
    among = Dependence(*(x[np.ix_(rest, rest)] for x in agreement))
    smaller, groups = cluster(among.beyond_skill()), groups.copy()
    if smaller.max() >= 2:
        groups[rest] = len(groups) + smaller
    return groups


def groups_of(problem: Problem, key: PRNGKeyArray) -> tuple[int, ...]:
    """The groups that the user gave, or else those that the votes show."""
    return problem.groups or tuple(Survey(sample_of(problem, key), key).find_groups().tolist())


def describe(groups: ArrayLike | tuple[int, ...]) -> str:
    """The groups, in a few words."""
    sizes = np.bincount(np.asarray(groups))
    count, members = int((sizes > 1).sum()), int(sizes[sizes > 1].sum())
    if not count:
        return "no group of annotators who err together"
    return f"{counted(count, 'group')} ({members:,} annotators) whose members err together"


def with_newcomers(group: Int[ArrayLike, " known"], annotators: int) -> tuple[int, ...]:
    """The fitted groups, then a group of its own for each annotator beyond them."""
    known = np.asarray(group).tolist()
    return (*known, *range(max(known) + 1, max(known) + 1 + annotators - len(known)))


def group_notices(groups: tuple[int, ...], *, pairs: bool) -> tuple[str, ...]:
    """What these groups are too few or too small to tell."""
    sizes, notices = np.bincount(groups), []
    if len(sizes) < 3 <= len(groups):
        notices.append(
            "With fewer than three groups, how often each group is right could not be estimated. "
            + (
                "The group's label stands for the class."
                if len(sizes) == 1
                else "They count alike."
            )
        )
    if pairs and len(groups) > 2 and (count := int((sizes == 2).sum())):
        notices.append(
            f"In {counted(count, 'group')} of two, the better member could not be estimated."
        )
    return tuple(notices)

"""The search for groups of annotators who err together, for every kind of vote."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd
from jaxtyping import ArrayLike

from blindens._util.wording import counted
from blindens.stats.dependence import Dependence
from blindens.stats.linkage import blocks, cluster

ROUNDS = 2  # of refitting and clustering; it stops sooner if the groups stay
WEAK_LINK = 0.35  # a correlation with the class; among two classes, an accuracy of two in three


def find_groups(
    agreement: Dependence,
    watched: np.ndarray,
    annotators: int,
    *,
    errors: Callable[[np.ndarray], Dependence],
    dependent: Callable[[], object],
    least: Callable[[Dependence, np.ndarray], float] = lambda left, groups: 0.0,
    ablest_first: bool = False,
) -> tuple[np.ndarray, bool]:
    """Alternate between fitting a model with groups, and clustering the errors that it leaves.

    A large group passes for the truth in a fit without groups, and so hides its own errors. The
    first round therefore groups whoever agrees unusually often, rightly or not.

    Args:
        agreement: How far each pair of the `watched` annotators agrees.
        watched: The annotators that are compared. The others stand alone.
        annotators: The number of all annotators.
        errors: Gives the dependence that a fit with some groups leaves.
        dependent: Tells whether a fit without groups leaves any. If not, there is no search.
        least: Gives the correlation, beyond chance, that joins two, from that dependence.
        ablest_first: Start by grouping who agrees the most, even if skill would explain it.

    Returns:
        Each annotator's group, and whether the groups are just two camps, either of which might
        be the independent one.
    """
    excess = agreement.beyond_skill()
    seeds = blocks(excess, agreement)
    if not (seeds or dependent()):
        return np.arange(annotators), False

    def clustered(dependence: Dependence, least: float) -> tuple[np.ndarray, bool]:
        everyone = np.arange(annotators) + 2 * len(watched)
        found, two_camps = _rooted(cluster(dependence, seeds, least), agreement)
        everyone[watched] = _split_again(found, agreement) if two_camps else found
        return in_order(everyone), two_camps

    groups, two_camps = clustered(agreement if ablest_first else excess, 0.0)
    for _ in range(ROUNDS):
        before, assumed, left = groups, two_camps, errors(groups)
        groups, two_camps = clustered(left, least(left, before))
        if (before == groups).all():
            # A fit that assumes one camp to be independent finds it so, which settles nothing.
            return groups, two_camps or (assumed and int(have_members(groups).sum()) == 1)
    return groups, two_camps


def remembered(errors: Callable[[np.ndarray], Dependence]) -> Callable[[np.ndarray], Dependence]:
    """Fit each grouping once, however often a search comes back to it."""
    once = cache(lambda groups: errors(np.array(groups)))
    return lambda groups: once(tuple(groups.tolist()))


def have_members(groups: np.ndarray) -> np.ndarray:
    """For each number that a group could have, whether two or more annotators are in it."""
    return np.bincount(groups, minlength=len(groups)) > 1


def in_order(groups: np.ndarray) -> np.ndarray:
    """Renumber the groups in the order in which they first appear."""
    return pd.factorize(groups)[0]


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


def describe_groups(groups: ArrayLike | tuple[int, ...]) -> str:
    """The groups, in a few words."""
    sizes = np.bincount(np.asarray(groups))
    count, members = int((sizes > 1).sum()), int(sizes[sizes > 1].sum())
    if not count:
        return "no group of annotators who err together"
    return f"{counted(count, 'group')} ({members:,} annotators) whose members err together"


def with_newcomers(group: ArrayLike | tuple[int, ...], annotators: int) -> tuple[int, ...]:
    """The fitted groups, then a group of its own for each annotator beyond them."""
    known = np.asarray(group).tolist()
    return (*known, *range(max(known) + 1, max(known) + 1 + annotators - len(known)))


def group_notices(groups: tuple[int, ...]) -> tuple[str, ...]:
    """Warn if the groups are too few to be weighed. Those that are found never are."""
    if (count := max(groups) + 1) >= 3 or len(groups) < 3:
        return ()
    result = "The group's label stands for the class." if count == 1 else "They count alike."
    lack = "With fewer than three groups, how often each group is right could not be estimated."
    return (f"{lack} {result}",)

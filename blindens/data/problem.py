"""What a fit may see, and what it gives back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any, Generic, NamedTuple, TypedDict, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from blindens._kernels.arrays import AnyArray, normalise, to_host
from blindens._kernels.packing import SUM_BLOCK
from blindens._kernels.panel import Panel, static
from blindens.core.em import pin
from blindens.data.vote_list import VoteList, enough_votes

LEAST_CAMP = 0.25  # of the votes; any panel has a few annotators who are worse than chance
OPPOSED_BY = 3  # standard errors, so that chance seldom makes two camps

Params = Mapping[str, Any]
"""Nested dicts of arrays. Each method spells out its own as a `TypedDict`."""

P = TypeVar("P", bound=Params)


class Independent(TypedDict):
    """The parameters of annotators who are independent given the class."""

    confusion: Float[Array, "M K K"]
    prior: Float[Array, " K"]


class Counted(Independent):
    """The same, beside the expected counts that they stand for. Within groups, each has a prior."""

    counts: Float[Array, "M K K"]
    class_counts: Float[Array, "*L K"]


@jax.tree_util.register_dataclass
@dataclass(frozen=True, kw_only=True, eq=False)
class Problem:
    """What a method's `fit` and `posterior` are given: the votes, and what else the user knows.

    Items, annotators and classes are numbered from 0, and the user's ids are not part of it. A
    problem is a pytree, so it can pass through `jax.jit` and `jax.vmap`.

    Attributes:
        panel: The votes. For labels and ordered classes, it is a panel of `blindens.core`. For the
            other kinds of vote, it is a `VoteList`.
        features: Items x features, all finite, if the method uses features. Otherwise None.
        gold: Each item's known class, or -1. For ratings, each item's known number, or NaN. It is
            None if the user gave no gold.
        class_prior: Each class's share of the items, if the user knows it. Otherwise None.
        groups: Each annotator's group, numbered from 0 with no gaps, if the user knows the groups.
            Otherwise None.

    Examples:
        >>> import jax.numpy as jnp
        >>> from blindens.core import DensePanel
        >>> problem = Problem(panel=DensePanel(jnp.array([[0, 0, 1], [1, 1, -1]]), classes=2))
        >>> problem.panel.tallies().tolist()
        [[2.0, 1.0], [0.0, 2.0]]
    """

    panel: Panel
    features: Float[Array, "N F"] | None = None
    gold: Int[Array, " N"] | None = None
    class_prior: Float[Array, " K"] | None = None
    groups: tuple[int, ...] | None = static(default=None)

    def __post_init__(self) -> None:
        if not isinstance(self.groups, tuple | None):
            object.__setattr__(self, "groups", tuple(np.asarray(self.groups).tolist()))

    def packed(self) -> "Problem":
        """Pack the problem's panel for a loop."""
        return replace(self, panel=self.panel.packed())

    def take(self, rows: np.ndarray) -> "Problem":
        """The problem on these items, which must ascend."""
        features, gold = (None if x is None else x[rows] for x in (self.features, self.gold))
        return replace(self, panel=self.panel.take(rows), features=features, gold=gold)

    @property
    def vote_list(self) -> VoteList:
        """The panel, for a method that takes only a `VoteList`."""
        assert isinstance(self.panel, VoteList)
        return self.panel

    def known(self) -> np.ndarray:
        """`gold` on the host, or -1 for every item if there is none."""
        return np.full(self.panel.items, -1) if self.gold is None else to_host(self.gold)

    def is_gold(self) -> np.ndarray:
        """Which items have a known truth, on the host."""
        gold = self.known()
        return ~np.isnan(gold) if gold.dtype.kind == "f" else gold >= 0

    def sample(self, generator: np.random.Generator, width: int = 1) -> "Problem":
        """Enough items to estimate every annotator, and all gold. A vote holds `width` numbers."""
        share = enough_votes(self.panel.annotators, width) / self.panel.slots
        drawn = generator.random(self.panel.items) < share
        return self.take(np.flatnonzero(drawn | self.is_gold()))

    def first_guess(self, weights: Float[Array, " M"] | None = None) -> Float[Array, "N K"]:
        """The posterior that EM starts from: the votes' weighted shares, or the gold class.

        Gold is often the few labels that came out wrong, and then makes every annotator look worse
        than chance. So it may only choose between camps: if the annotators whom it bears out are
        many, and vote against the others on the items at large, EM starts from their votes alone.
        """
        panel, pooled = self.panel, self.panel.tallies(weights)
        if self.gold is None:
            return normalise(pooled)
        tallies, right = panel.tallies(), panel.hits(jax.nn.one_hot(self.gold, panel.classes))
        borne_out = 2 * right.sum(1) > panel.usage((self.gold >= 0).astype(float)).sum(1)
        camp = panel.tallies(borne_out.astype(float))
        agreement = (_departures(camp) * _departures(tallies - camp)).sum(1)
        opposed = agreement.sum() < -OPPOSED_BY * jnp.sqrt((agreement**2).sum())
        follow = opposed & (camp.sum() >= LEAST_CAMP * tallies.sum())
        return pin(normalise(jnp.where(follow, camp, pooled)), self.gold)

    def _masks(self) -> Iterator[Bool[Array, " N"]]:
        """What an item must pass to be `sampled`."""
        if self.gold is not None:
            yield self.gold < 0
        if self.panel.mesh is not None:  # items without votes pad the shards
            yield self.panel.votes_per_item() > 0
        if self.panel.real is not None:
            yield self.panel.real

    def sampled(self) -> Float[Array, " N"]:
        """1 for an item that tells of the class balance. Gold is seldom a random sample."""
        return prod(self._masks(), start=jnp.ones(self.panel.items))

    def class_counts(self, posterior: Float[Array, "N K"]) -> Float[Array, " K"]:
        """The expected number of `sampled` items in each class."""
        for mask in self._masks():
            posterior = posterior * mask[:, None]
        return posterior.sum(0)  # in a tree; as a product with `sampled`, a long sum would drift

    def known_or_even(self) -> Float[Array, " K"]:
        """The class balance if the user knows it, and otherwise equal shares."""
        classes = self.panel.classes
        return jnp.full(classes, 1 / classes) if self.class_prior is None else self.class_prior

    def prior_from(self, posterior: Float[Array, "N K"], past: Any = 0) -> Float[Array, " K"]:
        """Estimate each class's share of the items, unless `class_prior` gives it.

        Gold items do not count, since they are seldom a random sample. One item's worth is spread
        over the classes, so that no share is 0.

        Args:
            posterior: Items x classes: the probability of each item's classes.
            past: Each class's expected number of items in earlier batches, for an update.
        """
        if self.class_prior is not None:
            return self.class_prior
        return normalise(self.class_counts(posterior) + past + 1 / posterior.shape[1])


def balance_of(posterior: np.ndarray, gold: ArrayLike | None) -> np.ndarray:
    """The class balance of the items that are not gold, on the host. One item's worth is even."""
    sampled = np.ones(len(posterior), bool) if gold is None else np.asarray(gold) < 0
    counts = np.full(posterior.shape[1], 1 / posterior.shape[1])
    for start in range(0, len(posterior), SUM_BLOCK):
        rows = slice(start, start + SUM_BLOCK)
        counts += sampled[rows].astype(np.float32) @ posterior[rows]
    return (counts / counts.sum()).astype(np.float32)


def _departures(tallies: Float[Array, "N K"]) -> Float[Array, "N K"]:
    """Each item's votes per class, less those that its number of votes leads one to expect."""
    return tallies - tallies.sum(1, keepdims=True) * normalise(tallies.sum(0))


@jax.tree_util.register_dataclass
@dataclass(frozen=True, kw_only=True, eq=False)
class Fit(Generic[P]):
    """What a method's `fit` returns: the parameters, and what they say of the fitted items.

    Attributes:
        params: All that the method's `posterior` needs, as nested dicts of arrays.
        probabilities: What `posterior` gives for the fitted items. It depends on the kind of vote.

            - `labels`, `ordered` and `probabilities`: items x classes, with rows that sum to 1.
            - `ratings`: items x 2, with each item's rating and its standard error.
            - `answers`: one number for each vote, which is the probability that it is right.
            - `questions`: items x classes, where each pair of an item and a question is an item,
              and the classes are numbered within the question.
            - `comparisons`: items x 3, for a win of the left, a win of the right, and a tie.
        confusion: P(vote | true class) at [annotator, vote, true class], if the model has it.
        diagnostics: Numbers about the fit by name, such as `iterations` and `converged`.
        groups: Each annotator's group, if the fit used groups.
        voters: If the fit counted copies once, a number for each annotator that its copies share.
        notices: Sentences for the user on what could not be estimated.
        summary: A sentence on what the method chose, if it makes choices.

    Examples:
        >>> import jax
        >>> from blindens import core, methods
        >>> panel = core.DensePanel(jax.numpy.array([[0, 0, 0, 1], [1, 1, -1, -1]]), classes=2)
        >>> fit = methods.Majority().fit(Problem(panel=panel), jax.random.key(0))
        >>> fit.probabilities.argmax(1).tolist()
        [0, 1]
    """

    params: P
    probabilities: AnyArray
    confusion: Float[Array, "M K K"] | None = None
    diagnostics: dict[str, Any] = field(default_factory=dict)
    groups: tuple[int, ...] | None = static(default=None)
    voters: tuple[int, ...] | None = static(default=None)
    notices: tuple[str, ...] = static(default=())
    summary: str = static(default="")


class Size(NamedTuple):
    """The dimensions of a problem, from which `Method.memory` estimates a fit before it starts.

    Attributes:
        items: The number of items.
        annotators: The number of annotators. For questions, each counts once for each question.
        classes: The number of classes, or 0 for ratings and free answers.
        votes: The number of votes.
        features: The number of columns of features.

    Examples:
        >>> from blindens.methods import DawidSkene
        >>> size = Size(items=10**6, annotators=20, classes=5, votes=10**7)
        >>> DawidSkene().memory(size) < 2**30
        True
    """

    items: int
    annotators: int
    classes: int
    votes: int
    features: int = 0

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
OPPOSED_BY = 3  # standard errors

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
    """The votes and side information that a fit may see. Truth is not part of it.

    Attributes:
        panel: The votes. It is a `VoteList` unless each vote is one of a shared set of classes.
        features: A finite numeric row per item, for methods that use features.
        gold: The class of the items whose truth the user knows, and -1 elsewhere. For ratings, it
            is the number, and NaN elsewhere.
        class_prior: The class balance, if the user knows it.
        groups: Each annotator's group, numbered from 0 with no gaps, if the user knows them.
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
        """The known class balance, or else the one that `posterior` and `past` counts imply."""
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
    """What a fit found.

    Attributes:
        params: All that `posterior` needs.
        probabilities: The posterior of the fitted items, as `Method.posterior` gives it: items x
            classes. For ratings it holds each item's number and its standard error instead.
        confusion: P(vote | class) per annotator, where the model has such a thing.
        diagnostics: Numbers about the fit, such as `iterations` and `converged`.
        groups: The groups that the fit used, where it used any.
        voters: Which distinct voter each annotator is, where the fit counted copies once.
        notices: What could not be estimated.
        summary: A sentence on what the method chose, where it makes choices.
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
    """The dimensions of a problem, known before anything is allocated."""

    items: int
    annotators: int
    classes: int
    votes: int
    features: int = 0

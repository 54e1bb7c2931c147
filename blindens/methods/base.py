"""What every method takes, gives and promises."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, ClassVar, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from blindens.core.arrays import log, normalise, softmax, sum_over
from blindens.core.em import confusion_from, pin
from blindens.core.panel import Panel, static
from blindens.errors import InputError

Params = dict[str, Any]
"""Nested dicts of arrays, with text keys. That is all a model file has to hold."""


@jax.tree_util.register_dataclass
@dataclass(frozen=True, kw_only=True, eq=False)
class Problem:
    """All that a fit may see. Truth is not part of it.

    Attributes:
        panel: The votes.
        features: A finite numeric row per item, for methods that use features.
        gold: The class of the items whose truth the user knows, and -1 elsewhere.
        class_prior: The class balance, if the user knows it.
        groups: Each annotator's group, numbered from 0 with no gaps, if the user knows them.
    """

    panel: Panel
    features: Float[Array, "N F"] | None = None
    gold: Int[Array, " N"] | None = None
    class_prior: Float[Array, " K"] | None = None
    groups: tuple[int, ...] | None = static(default=None)

    def packed(self) -> "Problem":
        """The same problem, with its panel ready for a loop."""
        return replace(self, panel=self.panel.packed())

    def take(self, rows: np.ndarray) -> "Problem":
        """The problem on these items, which must ascend."""
        features, gold = (None if x is None else x[rows] for x in (self.features, self.gold))
        return replace(self, panel=self.panel.take(rows), features=features, gold=gold)

    def first_guess(self, weights: Float[Array, " M"] | None = None) -> Float[Array, "N K"]:
        """Where EM starts: the shares of votes, corrected by what gold items show of the voters."""
        panel = self.panel
        if self.gold is None:
            return normalise(panel.tallies(weights))
        seen = panel.scatter(jax.nn.one_hot(self.gold, panel.classes))
        table = log(confusion_from(seen, jnp.eye(panel.classes) + 2 / panel.classes))
        table = table if weights is None else table * weights[:, None, None]
        return pin(softmax(panel.gather(table))[0], self.gold)

    def class_counts(self, posterior: Float[Array, "N K"]) -> Float[Array, " K"]:
        """The expected number of items in each class."""
        if self.panel.mesh is not None:  # items without votes pad the shards
            posterior = posterior * (self.panel.votes_per_item() > 0)[:, None]
        return sum_over(posterior, 0)

    def prior_from(self, posterior: Float[Array, "N K"], past: Any = 0) -> Float[Array, " K"]:
        """The known class balance, or else the one that `posterior` and `past` counts imply."""
        if self.class_prior is not None:
            return self.class_prior
        return normalise(self.class_counts(posterior) + past + 1 / posterior.shape[1])


@jax.tree_util.register_dataclass
@dataclass(frozen=True, kw_only=True, eq=False)
class Fit:
    """What a fit found.

    Attributes:
        params: All that `posterior` needs.
        probabilities: The posterior of the fitted items.
        confusion: P(vote | class) per annotator, where the model has such a thing.
        diagnostics: Numbers about the fit, such as `iterations` and `converged`.
        groups: The groups that the fit used, where it used any.
        notices: What could not be estimated.
        summary: A sentence on what the method chose, where it makes choices.
    """

    params: Params
    probabilities: Float[Array, "N K"]
    confusion: Float[Array, "M K K"] | None = None
    diagnostics: dict[str, Any] = field(default_factory=dict)
    groups: tuple[int, ...] | None = static(default=None)
    notices: tuple[str, ...] = static(default=())
    summary: str = static(default="")


class Size(NamedTuple):
    """The dimensions of a problem, known before anything is allocated."""

    items: int
    annotators: int
    classes: int
    votes: int
    features: int = 0


def option(
    default: Any,
    *,
    least: float | None = None,
    above: float | None = None,
    most: float | None = None,
) -> Any:
    """A numeric hyperparameter with bounds, which are checked when the method is built."""
    return field(default=default, metadata={"least": least, "above": above, "most": most})


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    """A frozen dataclass of hyperparameters, with `fit` and `posterior`.

    Instances hash by value, so `jax.jit(..., static_argnums=0)` compiles a method's functions
    once per setting and shape. Fields are checked against their annotations and `option` bounds.

    Attributes:
        batchable: `fit` runs under `jit` and `vmap` (given groups, if it uses any).
        shardable: `fit` accepts items that are sharded over devices, and padded with empty ones.
        uses_groups: `fit` reads `Problem.groups`.
        uses_features: Whether `fit` reads `Problem.features`.
        anonymous: `posterior` treats all annotators alike, so it also takes new ones.
    """

    batchable: ClassVar[bool] = False
    shardable: ClassVar[bool] = False
    uses_groups: ClassVar[bool] = False
    uses_features: ClassVar[Literal["never", "optional", "required"]] = "never"
    anonymous: ClassVar[bool] = False

    @abstractmethod
    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit:
        """Estimate the parameters, and the posterior of the problem's items."""

    @abstractmethod
    def posterior(self, params: Params, problem: Problem) -> Float[Array, "N K"]:
        """P(class | votes, features) of new items, each on its own. Some may have no vote."""

    def memory(self, size: Size) -> int:
        """Roughly the peak bytes of a fit, so that one too large is refused before it starts."""
        items, annotators, classes, votes, features = size
        return 4 * (6 * items * classes + 8 * annotators * classes**2 + 2 * items * features) + (
            3 * votes
        )

    def update(self, params: Params, problem: Problem, key: PRNGKeyArray) -> Fit:
        """Take in a new batch of items. Annotators beyond those of `params` are new."""
        raise InputError(
            "Only dependent, tree and dawid_skene models can be updated. "
            "For another method, aggregate the old and new votes together."
        )

    def __post_init__(self) -> None:
        check_options(self)


def check_options(options: Any) -> None:
    """Check a frozen dataclass's fields against their annotations and `option` bounds."""
    hints = get_type_hints(type(options))
    for entry in fields(options):
        value, name = getattr(options, entry.name), f"{type(options).__name__}'s {entry.name}"
        if isinstance(value, list):
            object.__setattr__(options, entry.name, value := tuple(value))
        if not _conforms(value, hints[entry.name]):
            raise InputError(f"{name} must be {_describe(hints[entry.name])}, not {value!r}.")
        if isinstance(value, Real):
            _check_bounds(name, float(value), **entry.metadata)


def _conforms(value: Any, hint: Any) -> bool:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal:
        return value in arguments
    if origin in (Union, UnionType):
        return any(_conforms(value, argument) for argument in arguments)
    if origin is tuple:
        return isinstance(value, tuple) and all(_conforms(v, arguments[0]) for v in value)
    if hint in (int, float):
        return isinstance(value, Integral if hint is int else Real) and not isinstance(value, bool)
    return hint is Any or isinstance(value, origin or hint)


def _describe(hint: Any) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal:
        return " or ".join(map(repr, arguments))
    if origin in (Union, UnionType):
        return " or ".join(map(_describe, arguments))
    words = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
    return {**words, tuple: "a list", NoneType: "None"}.get(origin or hint, str(hint))


def _check_bounds(
    name: str,
    value: float,
    least: float | None = None,
    above: float | None = None,
    most: float | None = None,
) -> None:
    if least is not None and not value >= least:
        raise InputError(f"{name} must be at least {least}, not {value:g}.")
    if above is not None and not value > above:
        raise InputError(f"{name} must be above {above}, not {value:g}.")
    if most is not None and not value <= most:
        raise InputError(f"{name} must be at most {most}, not {value:g}.")

"""What every method takes, gives and promises."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import (
    ClassVar,
    Generic,
    Literal,
)

from jaxtyping import Array, Float, PRNGKeyArray

from blindens._util.errors import InputError
from blindens._util.options import check_options
from blindens.data.problem import Fit, P, Problem, Size


@dataclass(frozen=True, kw_only=True)
class Method(ABC, Generic[P]):
    """A frozen dataclass of hyperparameters, with `fit` and `posterior`.

    Instances hash by value, so `jax.jit(..., static_argnums=0)` compiles a method's functions
    once per setting and shape. Fields are checked against their annotations and `option` bounds.

    Attributes:
        batchable: `fit` runs under `jit` and `vmap` (given groups, if it uses any).
        shardable: `fit` accepts items that are sharded over devices, and padded with empty ones.
        uses_groups: `fit` reads `Problem.groups`.
        uses_features: Whether `fit` reads `Problem.features`.
        anonymous: `posterior` treats all annotators alike, so it also takes new ones.
        accepts_padding: Items and annotators without a vote do not affect the method, so it may be
            given padded problems, which share compiled programs. A class declares this as in
            `class Mine(Method, padding=True)`. Its subclasses do not inherit the promise.
    """

    batchable: ClassVar[bool] = False
    shardable: ClassVar[bool] = False
    uses_groups: ClassVar[bool] = False
    uses_features: ClassVar[Literal["never", "optional", "required"]] = "never"
    anonymous: ClassVar[bool] = False
    accepts_padding: ClassVar[bool] = False

    def __init_subclass__(cls, *, padding: bool = False) -> None:
        super().__init_subclass__()
        cls.accepts_padding = padding

    @abstractmethod
    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[P]:
        """Estimate the parameters, and the posterior of the problem's items."""

    @abstractmethod
    def posterior(self, params: P, problem: Problem) -> Float[Array, "N K"]:
        """P(class | votes, features) of new items, each on its own. Some may have no vote."""

    def memory(self, size: Size) -> int:
        """Roughly the peak bytes of a fit, so that one too large is refused before it starts."""
        items, annotators, classes, votes, features = size
        return 4 * (6 * items * classes + 8 * annotators * classes**2 + 2 * items * features) + (
            3 * votes
        )

    def update(self, params: P, problem: Problem, key: PRNGKeyArray) -> Fit[P]:
        """Take in a new batch of items. Annotators beyond those of `params` are new."""
        raise InputError(
            "Only auto, dependent, tree, dawid_skene and rules models can be updated. "
            "For another method, aggregate the old and new votes together."
        )

    def __post_init__(self) -> None:
        check_options(self)


def too_old_to_update() -> InputError:
    """For parameters that were saved without the counts that an update goes on from."""
    return InputError(
        "This model was saved by an earlier blindens, without the counts that an update needs. "
        "Aggregate the old and new votes together."
    )

"""What every method takes, gives and promises."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Generic, Literal

from jaxtyping import PRNGKeyArray

from blindens._kernels.arrays import AnyArray
from blindens._kernels.hyperparameters import Hyperparameters
from blindens._util.errors import InputError
from blindens.data.problem import Fit, P, Problem, Size


@dataclass(frozen=True, kw_only=True)
class Method(Hyperparameters, ABC, Generic[P]):
    """A frozen dataclass of hyperparameters, with `fit` and `posterior`.

    Fields are checked against their annotations and `option` bounds. A method is a pytree. If it is
    `batchable`, its floats and `max_iter` may be tracers, as under `vmap`. A class that is declared
    as in `class Mine(Method, traced=True)` has them traced always, so one compiled program serves
    all their values. Its subclasses do not inherit that. Instances with no tracer hash by value.

    Attributes:
        kinds: The kinds of vote that the method takes.
        batchable: `fit` runs under `jit` and `vmap` (given groups, if it uses any).
        shardable: `fit` accepts items that are sharded over devices, and padded with empty ones.
        uses_groups: `fit` reads `Problem.groups`.
        uses_prior: `fit` reads `Problem.class_prior`.
        uses_features: Whether `fit` reads `Problem.features`.
        anonymous: `posterior` treats all annotators alike, so it also takes new ones.
        accepts_padding: Items and annotators without a vote do not affect the method, so it may be
            given padded problems, which share compiled programs. A class declares this as in
            `class Mine(Method, padding=True)`. Its subclasses do not inherit the promise.
    """

    kinds: ClassVar[tuple[str, ...]] = ("labels", "ordered")
    batchable: ClassVar[bool] = False
    shardable: ClassVar[bool] = False
    uses_groups: ClassVar[bool] = False
    uses_prior: ClassVar[bool] = True
    uses_features: ClassVar[Literal["never", "optional", "required"]] = "never"
    anonymous: ClassVar[bool] = False
    accepts_padding: ClassVar[bool] = False

    def __init_subclass__(cls, *, padding: bool = False, traced: bool = False) -> None:
        super().__init_subclass__(traced=traced)
        cls.accepts_padding = padding

    @abstractmethod
    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[P]:
        """Estimate the parameters, and the posterior of the problem's items."""

    @abstractmethod
    def posterior(self, params: P, problem: Problem) -> AnyArray:
        """Predict new items, each from its own votes and features. Gold is ignored.

        The result has a row of class probabilities for each item. For ratings the row is a number
        and its standard error. For free answers there is one probability for each vote: that it is
        right. An item may have no vote, unless the panel is a `VoteList`.
        """

    def memory(self, size: Size) -> int:
        """Roughly the peak bytes of a fit, so that one too large is refused before it starts."""
        items, annotators, classes, votes, features = size
        return 4 * (6 * items * classes + 8 * annotators * classes**2 + 2 * items * features) + (
            3 * votes
        )

    def update(self, params: P, problem: Problem, key: PRNGKeyArray) -> Fit[P]:
        """Take in a new batch of items. Annotators beyond those of `params` are new."""
        raise InputError(
            "Only a kind's default method, dependent, tree, dawid_skene and rules can be updated. "
            "For another method, aggregate the old and new votes together, or define its update."
        )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.batchable and (traced := self.tracers()):
            raise InputError(
                f"{type(self).__name__} is not batchable, so its {traced[0]} cannot be traced. "
                "Loop over the values."
            )

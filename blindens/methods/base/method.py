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
    """The base class of all methods: a frozen dataclass of options, with `fit` and `posterior`.

    Subclass it to write a method of your own, which `blindens.aggregate` and the sweep then accept.
    A model of an outside method can predict, but cannot be saved, because a model file holds no
    code. Each field is checked against its annotation when the method is built. The attributes
    below are class attributes, by which a subclass declares what it can do.

    A method is a pytree. If it is `batchable`, its floats and `max_iter` may be tracers, as under
    `jax.vmap`. An instance that holds no tracer hashes by value.

    Two keywords in the class statement, as in `class Mine(Method, padding=True)`, make promises
    that save compilation. A subclass does not inherit them.

    - `padding=True` promises that items and annotators without a vote cannot affect the method. It
      then gets problems that are padded to a few standard shapes, which share compiled programs: in
      `posterior`, and for an `EMMethod` without features in `fit` too.
    - `traced=True` promises that the code never branches on a float option. Those options are then
      always traced, so a sweep over one compiles once.

    Attributes:
        kinds: The kinds of vote that the method takes. By default they are labels and ordered
            classes. For any other kind, `Problem.panel` is a `VoteList`.
        batchable: Whether `fit` runs under `jit` and `vmap` (given the groups, if it uses any). The
            sweep then fits many runs at once.
        shardable: Whether `fit` accepts items that are sharded over devices, and padded with empty
            ones.
        uses_groups: Whether `fit` reads `Problem.groups`.
        uses_prior: Whether `fit` reads `Problem.class_prior`.
        uses_features: Whether `fit` reads `Problem.features`: "never", "optional" or "required".
        anonymous: Whether `posterior` treats all annotators alike, and so also takes new ones.
        accepts_padding: Whether the class was declared with `padding=True`.

    Examples:
        >>> from dataclasses import dataclass
        >>> from blindens import aggregate
        >>> from blindens.methods import Fit
        >>> @dataclass(frozen=True, kw_only=True)
        ... class SmoothedVote(Method):
        ...     count: float = 1.0
        ...
        ...     def fit(self, problem, key):
        ...         return Fit(params={}, probabilities=self.posterior({}, problem))
        ...
        ...     def posterior(self, params, problem):
        ...         counts = problem.panel.tallies() + self.count
        ...         return counts / counts.sum(1, keepdims=True)
        >>> aggregate([[0, 0], [0, 1]], method=SmoothedVote()).probabilities.to_numpy().tolist()
        [[0.75, 0.25], [0.5, 0.5]]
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
        """Estimate the parameters, and the posterior of the problem's items.

        Args:
            problem: The votes, and any features, groups, gold labels and class balance.
            key: The JAX key for whatever is random in the fit.

        Returns:
            The parameters as a dict of arrays, and the probabilities in the form that `posterior`
            gives. Its diagnostics become columns of the sweep's table.
        """

    @abstractmethod
    def posterior(self, params: P, problem: Problem) -> AnyArray:
        """Predict new items, each from its own votes and features. Gold labels are ignored.

        Args:
            params: The parameters that `fit` or `update` found.
            problem: The new items. An item may have no vote, unless the panel is a `VoteList`.

        Returns:
            Items x classes probabilities. For questions, the classes are numbered within each
            question, and for comparisons they are left, right and tie. For ratings, an item's row
            holds its rating and the standard error. For free answers, each vote has one number: the
            probability that it is right.
        """

    def memory(self, size: Size) -> int:
        """Estimate the peak bytes of a fit. Override this if a fit holds far more than posteriors.

        A fit that is too large is refused before it starts, and the sweep sizes its batches by it.

        Args:
            size: The dimensions of the problem.
        """
        items, annotators, classes, votes, features = size
        floats = 6 * items * classes + 8 * annotators * classes**2 + 2 * items * features
        return 4 * floats + 3 * votes

    def update(self, params: P, problem: Problem, key: PRNGKeyArray) -> Fit[P]:
        """Take in a batch of new items. Override this to support `Model.update`.

        Args:
            params: The parameters that were fitted to all earlier items.
            problem: The new items alone. Annotators beyond those of `params` are new.
            key: The JAX key for whatever is random in the update.

        Returns:
            The parameters of all items so far, and the probabilities of the new ones.
        """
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

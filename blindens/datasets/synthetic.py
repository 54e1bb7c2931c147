"""The synthetic test of Traganitis and Giannakis: annotators in groups that share their errors."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from blindens._kernels.arrays import einsum, log, softmax
from blindens._kernels.blocks import over_items
from blindens._kernels.compiling import full_jit
from blindens._kernels.hyperparameters import Hyperparameters
from blindens._kernels.panel import DensePanel, static
from blindens._util.errors import InputError
from blindens._util.options import option
from blindens.core.em import log_joint
from blindens.core.tree import tree_posterior
from blindens.data.votes import code_type

PAPER_PRIOR = (0.2951, 0.3281, 0.0460, 0.3308)
BLOCK_CELLS = 2**20
FURTHER = 2**31  # folded into a key for an option's numbers, so that the others stay as they are


@jax.tree_util.register_dataclass
@dataclass(frozen=True, kw_only=True, eq=False)
class Draw:
    """Votes from `Synthetic.draw`, with their truth and the model that they came from.

    Attributes:
        panel: The votes, as `blindens.core` and the methods take them.
        truth: Each item's class.
        groups: Each annotator's group.
        confusion: P(vote | the group's hidden label), per annotator.
        group_confusion: P(hidden label | class), per group.
        prior: The class balance.
        dependence: The chance that a vote is on the group's hidden label, and not on a private one.
            It is None if every vote is.

    Examples:
        >>> import jax
        >>> draw = Synthetic(items=500, annotators=20, independent=True).draw(jax.random.key(0))
        >>> bool((draw.posterior().argmax(1) == draw.truth).mean() > 0.9)
        True
    """

    panel: DensePanel
    truth: Int[Array, " N"]
    groups: tuple[int, ...] = static()
    confusion: Float[Array, "M K K"]
    group_confusion: Float[Array, "L K K"]
    prior: Float[Array, " K"]
    dependence: Float[Array, ""] | None = None

    @property
    def votes(self) -> Int[Array, "N M"]:
        """Items x annotators, with -1 for no vote."""
        return self.panel.votes

    def marginal_confusion(self) -> Float[Array, "M K K"]:
        """P(vote | class) per annotator, with the hidden label summed out."""
        through = self.group_confusion[np.array(self.groups)]
        return einsum("mvh,mhk->mvk", self.confusion, through)

    @full_jit
    def posterior(self) -> Float[Array, "N K"]:
        """Find P(class | votes) under the true model, which no method beats on average."""
        if len(self.group_confusion) == len(self.groups):
            return softmax(log_joint(self.panel, self.marginal_confusion(), self.prior))[0]
        if self.dependence is not None:
            return self._mixed_posterior(self.dependence)
        return tree_posterior(
            self.panel, self.groups, self.confusion, self.group_confusion, self.prior
        )

    def _mixed_posterior(self, dependence: Array) -> Float[Array, "N K"]:
        """P(vote | hidden label h, class k) = d Γ[vote, h] + (1 - d) ΓΦ[vote, k]; sum over h."""
        shared, private = self.confusion[..., None], self.marginal_confusion()[:, :, None]
        table = log(dependence * shared + (1 - dependence) * private)
        member = jax.nn.one_hot(np.array(self.groups), len(self.group_confusion))

        def block(counted: Array, votes: Array) -> tuple[Array, None]:
            cast = jnp.where(votes[..., None, None] < 0, 0, table[jnp.arange(len(table)), votes])
            joint = einsum("nmhk,ml->nlhk", cast, member) + log(self.group_confusion)
            return softmax(jax.nn.logsumexp(joint, 2).sum(1) + log(self.prior))[0], None

        block_items = max(1, BLOCK_CELLS // table[:, 0].size)
        return over_items(block, (self.votes,), (0,), block=block_items)[0]


@dataclass(frozen=True, kw_only=True)
class Synthetic(Hyperparameters, traced=True):
    """A recipe for random panels of labels. The defaults are the test of Traganitis and Giannakis.

    Each group draws a hidden label from the class, and its annotators vote on that label. The paper
    does not say how it draws confusion matrices. Here every column is uniform on the simplex, and
    has its largest entry swapped onto the diagonal, to be better than random.

    The last four options change only what they name, so the draws of one key can be paired across
    them. The recipe is a pytree whose floats may be traced, so one program serves all their values.
    Only `missing=0`, `dependence=1` and `spammers=0` leave a part out, and compile apart.

    Attributes:
        items: The number of items.
        annotators: The number of annotators.
        classes: The number of classes.
        groups: The number of groups, as even as can be, or each group's size.
        random_groups: The share of groups whose matrix is left wholly random.
        prior: The class balance. Left out, it is the paper's for 4 classes, and else even.
        missing: The chance that a vote is not cast.
        shuffle: Mix the groups' columns, in one fixed order for all keys.
        independent: No groups: every annotator sees the class itself.
        dependence: The chance that a vote is on the group's hidden label. Otherwise it is on a
            private one, drawn in the same way. So each annotator's accuracy stays as it is, and at
            0 the annotators are independent given the class.
        quality: Move each annotator's matrix this share of the way to the identity, or, if
            negative, to guessing.
        group_quality: The same for the matrices of the groups that are not random.
        spammers: The share of annotators who ignore the item, each with odds of its own.

    Examples:
        >>> import jax
        >>> draw = Synthetic(items=500, annotators=12, groups=3).draw(jax.random.key(0))
        >>> draw.votes.shape, draw.groups[:5]
        ((500, 12), (0, 0, 0, 0, 1))
    """

    items: int = option(10_000, least=1)
    annotators: int = option(100, least=1)
    classes: int = option(4, least=2)
    groups: int | tuple[int, ...] = option(10, least=1)
    random_groups: float = option(0.3, least=0, most=1)
    prior: tuple[float, ...] | None = None
    missing: float = option(0.0, least=0, most=1, off=0.0)
    shuffle: bool = False
    independent: bool = False
    dependence: float = option(1.0, least=0, most=1, off=1.0)
    quality: float = option(0.0, least=-1, most=1)
    group_quality: float = option(0.0, least=-1, most=1)
    spammers: float = option(0.0, least=0, most=1, off=0.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        traced = self.tracers()
        if self.prior is not None and (
            len(self.prior) != self.classes
            or ("prior" not in traced and (min(self.prior) < 0 or not sum(self.prior) > 0))
        ):
            raise InputError(f"prior must hold {self.classes} shares, one for each class.")
        if "missing" not in traced and self.missing == 1:
            raise InputError("With missing=1 there would be no votes. Give a share below 1.")
        if self.independent:
            return
        if isinstance(self.groups, tuple):
            if sum(self.groups) != self.annotators or min(self.groups) < 1:
                raise InputError(
                    f"The groups' sizes {list(self.groups)} must be at least 1, and add up to "
                    f"annotators={self.annotators}."
                )
        elif self.groups > self.annotators:
            raise InputError(
                f"{self.annotators} annotators cannot fill {self.groups} groups. Lower groups."
            )

    def assignment(self) -> tuple[int, ...]:
        """Each annotator's group. It is the same for every key, so that draws can be batched."""
        columns = np.arange(self.annotators)
        if self.independent:
            return tuple(columns.tolist())
        if isinstance(self.groups, tuple):
            groups = np.repeat(np.arange(len(self.groups)), self.groups)
        else:
            groups = columns * self.groups // self.annotators
        if self.shuffle:
            groups = np.random.default_rng(0).permutation(groups)
        return tuple(groups.tolist())

    @full_jit
    def draw(self, key: PRNGKeyArray) -> Draw:
        """Draw one model and its votes. It works under `jax.vmap` over keys.

        Args:
            key: Draws both. A key gives the same model at any number of items.
        """
        keys = jax.random.split(key, 5)
        groups, classes = self.assignment(), self.classes
        count = max(groups) + 1
        usual = PAPER_PRIOR if classes == 4 else (1.0,) * classes
        prior = jnp.array(usual if self.prior is None else self.prior, float)
        # At its default, each of these is a plain number, and its part is not compiled.
        parts = self.dependence, self.missing, self.spammers
        mixed, gaps, spam = (isinstance(x, jax.Array) for x in parts)
        prior /= prior.sum()
        confusion = _matrices(keys[0], jnp.ones(self.annotators, bool), classes, self.quality)
        if spam:
            further = jax.random.fold_in(keys[0], FURTHER)
            confusion = _with_spammers(further, confusion, self.spammers)
        if self.independent:
            group_confusion = jnp.tile(jnp.eye(classes), (count, 1, 1))
        else:
            better = jax.random.permutation(keys[1], count) >= _count(self.random_groups, count)
            group_confusion = _matrices(keys[2], better, classes, self.group_quality)
        truth = jax.random.choice(keys[3], classes, (self.items,), p=prior)

        def block(counted: Array, index: Array, truth: Array) -> tuple[Array, None]:
            first, second, third = jax.random.split(jax.random.fold_in(keys[4], index[0]), 3)
            hidden = _pick(first, group_confusion, truth[:, None])[:, np.array(groups)]
            if mixed:
                own, choice = jax.random.split(jax.random.fold_in(first, FURTHER))
                private = _pick(own, group_confusion[np.array(groups)], truth[:, None])
                shared = _uniform(choice, *hidden.shape) < self.dependence
                hidden = jnp.where(shared, hidden, private)
            votes = _pick(second, confusion, hidden)
            if gaps:
                votes = jnp.where(_uniform(third, *votes.shape) < self.missing, -1, votes)
            return votes, None

        size = max(1, BLOCK_CELLS // (self.annotators * classes))
        votes = over_items(block, (jnp.arange(self.items), truth), (0, 0), block=size)[0]
        return Draw(
            panel=DensePanel(votes, classes, complete=not gaps),
            truth=truth,
            groups=groups,
            confusion=confusion,
            group_confusion=group_confusion,
            prior=prior,
            dependence=jnp.asarray(self.dependence) if mixed else None,
        )


def _matrices(
    key: PRNGKeyArray, better: Array, classes: int, quality: float
) -> Float[Array, "M K K"]:
    columns = jax.random.exponential(key, (len(better), classes, classes))
    columns /= columns.sum(1, keepdims=True)
    largest = jnp.arange(classes)[:, None] == columns.argmax(1, keepdims=True)
    swapped = jnp.where(largest, jnp.diagonal(columns, axis1=1, axis2=2)[:, None], columns)
    swapped = jnp.where(jnp.eye(classes, dtype=bool), columns.max(1, keepdims=True), swapped)
    goal = jnp.where(quality > 0, jnp.eye(classes), 1 / classes)
    swapped = (1 - abs(quality)) * swapped + abs(quality) * goal
    return jnp.where(better[:, None, None], swapped, columns)


def _with_spammers(
    key: PRNGKeyArray, confusion: Float[Array, "M K K"], share: float
) -> Float[Array, "M K K"]:
    """A spammer has one random column for every class. A larger share includes a smaller."""
    who, how = jax.random.split(key)
    spams = jax.random.permutation(who, len(confusion)) < _count(share, len(confusion))
    habit = jax.random.exponential(how, (*confusion.shape[:2], 1))
    return jnp.where(spams[:, None, None], habit / habit.sum(1, keepdims=True), confusion)


def _count(share: float, whole: int) -> Array:
    """The nearest whole number, and at a tie the even one, however float32 rounded the share."""
    return jnp.round(jnp.round(share * whole * 1024) / 1024)


def _uniform(key: PRNGKeyArray, rows: int, columns: int) -> Float[Array, "rows columns"]:
    """Uniform numbers of 16 bits, two from each random word: the words are most of the cost."""
    words = jax.random.bits(key, (-(-rows // 2), columns), jnp.uint32)
    return (jnp.concatenate([words >> 16, words & 0xFFFF])[:rows] + 0.5) / 2**16


def _pick(
    key: PRNGKeyArray, confusion: Float[Array, "M K K"], given: Int[Array, "N #M"]
) -> Int[Array, "N M"]:
    """An outcome from the column of each matrix that `given` picks, by its cumulative sums."""
    edges = jnp.cumsum(confusion, 1)[jnp.arange(len(confusion)), :-1, given]
    chance = _uniform(key, len(given), len(confusion))
    return (edges <= chance[..., None]).sum(-1).astype(code_type(confusion.shape[1]))

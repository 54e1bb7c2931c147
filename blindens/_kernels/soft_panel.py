"""Votes that are probabilities, so that a result can be differentiated with respect to them."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jaxtyping import Array, Float

from blindens._kernels.arrays import einsum, to_host, traced
from blindens._kernels.panel import DensePanel, FlatVotes, Panel, static
from blindens._util.errors import InputError

SLACK = 0.05  # for rounding and finite differences; logits and counts lie further out


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class SoftPanel(Panel):
    """Votes that are probabilities, so that a result can be differentiated with respect to them.

    A soft vote stands in for the one-hot vote in every sum, so one-hot rows give the results of a
    `DensePanel`. In a likelihood, it counts as that fraction of a vote for each class. A soft panel
    goes wherever a panel does, except into `Auto` and the search for groups.

    Attributes:
        probabilities: Items x annotators x classes, with zeros for no vote.
        mesh: The devices that the items are sharded over, if there are several.
        checked: Whether the votes are known to be valid, so that their check is skipped.

    Examples:
        >>> import jax.numpy as jnp
        >>> SoftPanel(jnp.array([[[1.0, 0.0], [0.25, 0.75], [0.0, 0.0]]])).tallies().tolist()
        [[1.25, 0.75]]
    """

    probabilities: Float[Array, "N M K"]
    mesh: Mesh | None = static(default=None)
    checked: bool = static(default=False)

    def __post_init__(self) -> None:
        if not self.checked:
            _check(self.probabilities)
            object.__setattr__(self, "probabilities", jnp.asarray(self.probabilities, float))
            object.__setattr__(self, "checked", True)

    @property
    def items(self) -> int:  # type: ignore[override]
        return self.probabilities.shape[0]

    @property
    def annotators(self) -> int:  # type: ignore[override]
        return self.probabilities.shape[1]

    @property
    def classes(self) -> int:  # type: ignore[override]
        return self.probabilities.shape[2]

    @property
    def slots(self) -> int:
        return self.probabilities.size

    def gather(self, table: Array) -> Array:
        return einsum("nmv,mvc->nc", self.probabilities, table)

    def scatter(self, weights: Array) -> Array:
        return einsum("nmv,nc->mvc", self.probabilities, weights)

    def flat(self) -> FlatVotes:
        item, annotator, label = jnp.indices(self.probabilities.shape).reshape(3, -1)
        return FlatVotes(item, annotator, label, self.probabilities.ravel())

    def take(self, rows: np.ndarray) -> "SoftPanel":
        return SoftPanel(self.probabilities[rows], checked=True)

    def triples(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        raise InputError(
            "Finding groups or copies takes hard votes, and a SoftPanel has none. Give the groups "
            "to dependent or tree in place of auto, or pass a DensePanel of the likeliest classes."
        )


def rows_by_item(panel: Panel) -> Array:
    """An array with a row per item, of which `as_vectors` can take any block."""
    if isinstance(panel, DensePanel):
        return panel.votes
    if isinstance(panel, SoftPanel):
        return panel.probabilities
    item, annotator, label, cast = panel.flat()
    shape = panel.items, panel.annotators, panel.classes
    counts = jnp.zeros(shape).at[item, annotator, label].add(cast)
    return counts / jnp.maximum(counts.sum(-1, keepdims=True), 1)


def as_vectors(rows: Array, classes: int) -> Float[Array, "*N K"]:
    """Each annotator's vote as the vector f_m: one-hot, or the mean of its repeated votes."""
    return rows if jnp.issubdtype(rows.dtype, jnp.floating) else jax.nn.one_hot(rows, classes)


def _check(probabilities: Array) -> None:
    if np.ndim(probabilities) != 3:
        raise InputError(
            "A SoftPanel takes items x annotators x classes, but this array has the shape "
            f"{np.shape(probabilities)}. For class numbers, use DensePanel."
        )
    if traced(probabilities):
        return
    given = to_host(probabilities)
    if not ((given >= -SLACK).all() and (given.sum(2) <= 1 + SLACK).all()):
        raise InputError(
            "A SoftPanel takes probabilities: each vote's must be finite, at least 0, and sum to "
            "at most 1. Apply a softmax to logits, and write zeros for no vote."
        )

"""`blindens.stats.metrics.scores` on the device, so that a run's probabilities never leave it."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from blindens._kernels.arrays import einsum, fold
from blindens._kernels.blocks import over_items
from blindens.data.labels import TIE
from blindens.stats.metrics import BINS, switching_loss

BLOCK = 2**12  # float32 sums over more items than this drift


class Totals(NamedTuple):
    """Sums over one run's items. Classes that tie for an item share its credit.

    Attributes:
        items: The count of each true class.
        labels: How many of those got each label.
        gap: Per bin of confidence, the confidence less the credit.
    """

    items: Float[Array, " K"]
    labels: Float[Array, "K K"]
    gap: Float[Array, " B"]

    def scores(self) -> dict[str, float]:
        """The quotients, taken on the host in float64."""
        items, labels, gap = (np.asarray(total, float) for total in self)
        credit = labels.diagonal()
        return {
            "accuracy": credit.sum() / items.sum(),
            "balanced_accuracy": (credit[items > 0] / items[items > 0]).mean(),
            "calibration_error": np.abs(gap).sum() / items.sum(),
            "switching_loss": switching_loss(labels),
        }


def totals(probabilities: Float[Array, "N K"], truth: Int[Array, " N"]) -> Totals:
    """A probability that is not finite makes `gap` NaN."""

    def block(counted: Array, probabilities: Array, truth: Array) -> tuple[None, Totals]:
        true = jax.nn.one_hot(truth, probabilities.shape[1]) * counted[:, None]
        confidence = fold(jnp.maximum, probabilities)
        tied = (probabilities >= confidence[:, None] - TIE).astype(float)
        tied /= fold(jnp.add, tied)[:, None]
        credit = fold(jnp.add, tied * true)
        place = jnp.clip(((confidence - TIE) * BINS).astype(int), 0, BINS - 1)
        gap = jnp.where(jnp.isfinite(fold(jnp.add, probabilities)), confidence - credit, jnp.nan)
        return None, Totals(
            einsum("n,nk->k", jnp.ones_like(credit), true),
            einsum("nk,nj->kj", true, tied),
            einsum("n,nb->b", gap * counted, jax.nn.one_hot(place, BINS)),
        )

    return over_items(block, (probabilities, truth), (0, 0), block=BLOCK)[1]

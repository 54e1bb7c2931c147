"""Moments of votes that arrive in batches, or lie on several machines."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import jax.numpy as jnp
import numpy as np

from blindens._kernels.panel import Panel
from blindens._util.errors import InputError
from blindens.core.moments import Moments, sample_moments


@dataclass(frozen=True, kw_only=True, eq=False)
class Accumulator:
    """The moments of votes that arrive in batches, or lie on several machines.

    It holds the running sums of `sample_moments` in float64 NumPy arrays, so use it outside `jit`.
    It is immutable: `update` and `merge` return a new accumulator.

    Attributes:
        groups: Each annotator's group, numbered from 0. Left out, all are in one.
        order: The highest order of the moments, 2 or 3.
        items: The number of items so far.

    Examples:
        >>> import jax.numpy as jnp
        >>> from blindens import core
        >>> monday = core.Accumulator().update(core.DensePanel(jnp.array([[0, 0, 1]]), 2))
        >>> tuesday = core.Accumulator().update(core.DensePanel(jnp.array([[1, 0, 1]]), 2))
        >>> monday.merge(tuesday).moments().first[0].tolist()
        [[0.5, 0.5], [1.0, 0.0], [0.0, 1.0]]
    """

    groups: Sequence[int] | None = None
    order: int = 3
    items: int = 0
    _sums: tuple[np.ndarray, ...] = field(default=(), repr=False)

    def update(self, panel: Panel) -> "Accumulator":
        """Return the sums with a batch of items added.

        Args:
            panel: The batch's votes. Every batch has the same annotators and classes.
        """
        if not panel.items:
            return self
        means = sample_moments(panel, self.groups, order=self.order)[: self.order]
        sums = tuple(np.asarray(mean, np.float64) * panel.items for mean in means)
        return self.merge(replace(self, items=panel.items, _sums=sums))

    def merge(self, other: "Accumulator") -> "Accumulator":
        """Return the sums over the items of two accumulators.

        Args:
            other: An accumulator of the same annotators, classes, groups and order.
        """
        alike = self.order == other.order and np.array_equal(self.groups, other.groups)  # type: ignore[arg-type]
        if not alike or (
            self.items and other.items and self._sums[0].shape != other._sums[0].shape
        ):
            raise InputError(
                "Moments add up only with the same annotators, classes, groups and order."
            )
        if not (self.items and other.items):
            return self if self.items else other
        sums = tuple(a + b for a, b in zip(self._sums, other._sums, strict=True))
        return replace(self, items=self.items + other.items, _sums=sums)

    def moments(self) -> Moments:
        """The moments of every item so far, for `stored_objective`."""
        if not self.items:
            raise InputError("The accumulator is empty. Update it with a batch of votes first.")
        first, second, *third = (jnp.asarray(total / self.items) for total in self._sums)
        return Moments(first, second, third[0] if third else None, jnp.asarray(float(self.items)))

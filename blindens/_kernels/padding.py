"""Padding arrays to a few standard sizes, so that inputs of about one size share a program.

JAX compiles a program for each shape. `data/padding.py` says which fits and predictions are padded.
"""

from typing import Any

import jax.numpy as jnp
import numpy as np

from blindens._kernels.arrays import AnyArray, to_host, traced

SMALLEST = 64  # smaller arrays cost no less, and would each be compiled
FINER_FROM = 2**16  # from here on, the padding's work would outweigh a compilation


def padded_size(n: int, smallest: int = SMALLEST) -> int:
    """The smallest standard size that holds `n`: a power of two or, if large, an eighth between.

    Examples:
        >>> [padded_size(n) for n in (0, 64, 65, 1000, 70_000, 1_000_000)]
        [64, 64, 128, 1024, 73728, 1048576]
    """
    power = 1 << max(n - 1, 0).bit_length()
    step = power if power <= FINER_FROM else power // 16
    return max(smallest, -(-n // step) * step)


def pad(array: AnyArray, rows: int | None = None, fill: float = 0) -> Any:
    """Append rows of `fill` until the array has `rows`, by default its `padded_size`.

    An array that is not being traced is padded on the host, which compiles nothing.
    """
    length = len(array)
    more = (padded_size(length) if rows is None else rows) - length
    if not more:
        return array
    xp = jnp if traced(array) else np
    array = array if xp is jnp else to_host(array)
    return xp.concatenate([array, xp.full((more, *array.shape[1:]), fill, array.dtype)])

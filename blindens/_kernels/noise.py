"""Random starts that cost nothing to compile."""

from math import prod

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray


def uniform(key: PRNGKeyArray, shape: tuple[int, ...]) -> Array:
    """Draw uniform numbers by MurmurHash3, as `jax.random.uniform` takes a second to compile."""
    seed = jax.random.key_data(key)
    x = jnp.arange(prod(shape), dtype=jnp.uint32) * jnp.uint32(0x9E3779B9) + seed[0]
    for multiplier in (0x85EBCA6B, 0xC2B2AE35):
        x = (x ^ (x >> 16) ^ seed[-1]) * jnp.uint32(multiplier)
    return ((x ^ (x >> 16)) >> 8).reshape(shape) / 2**24

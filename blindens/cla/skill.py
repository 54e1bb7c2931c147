"""How far an item's label should follow its cluster, judged by votes that are held back.

The likelihood of such votes cannot decide it. Where annotators err together, an item's other votes
add to it however good the clusters are. So the two compete, each on its own.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int


def cluster_weight(
    cluster: Int[Array, " N"], tallies: Float[Array, "N K"], clusters: int
) -> Float[Array, ""]:
    """The clusters' skill at predicting a vote, as a share of the skill of the item's other votes.

    Skill is the share of hits above that of the commonest class. A cluster predicts from its other
    items. If no item has two votes, the clusters must compete with votes that are always right.
    """
    others = jax.ops.segment_sum(tallies, cluster, clusters)[cluster] - tallies
    several = tallies.sum(1, keepdims=True) > 1
    tallies *= several | ~several.any()
    votes = jnp.maximum(tallies.sum(), 1)
    chance = tallies.sum(0).max() / votes
    by_cluster = (_winners(others) * tallies).sum() / votes
    by_votes = jnp.where(several.any(), _hits_of_the_rest(tallies) / votes, 1)
    return jnp.clip((by_cluster - chance) / jnp.maximum(by_votes - chance, 1e-9), 0, 1)


def _winners(counts: Float[Array, "N K"]) -> Float[Array, "N K"]:
    top = counts == counts.max(1, keepdims=True)
    return top / top.sum(1, keepdims=True)


def _hits_of_the_rest(tallies: Float[Array, "N K"]) -> Float[Array, ""]:
    """How many votes the majority of their item's other votes predicts. Only a leader's can be."""
    leader = tallies.argmax(1)[:, None] == jnp.arange(tallies.shape[1])
    return (_winners(tallies - leader) * tallies * leader).sum()

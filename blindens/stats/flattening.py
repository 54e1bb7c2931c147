"""The allowance for errors that a whole panel shares, which its votes cannot show.

Such errors go with dissent. With a chance that grows with the dissent on an item, its votes are
taken to tell nothing, so its probabilities move that far toward those of an item without votes.
"""

from typing import TypedDict

import numpy as np
from jaxtyping import Float

from blindens.stats.dependence import SLIGHT

# These were fitted on real sets.
SHARED_ERRORS = 0.03  # the chance that even a unanimous panel is misled
PER_DISSENT = 0.7  # and what evenly split votes add to it
RARE = 0.3  # of an even share; a class with less keeps its rarity, and the others count alike


class Flattening(TypedDict):
    """Probabilities move `toward` these by `least`, plus `per_dissent` times the dissent.

    Dissent is the share of votes against the label, by their `weights`, and 1 for an even split.
    """

    least: float
    per_dissent: float
    most: float
    toward: Float[np.ndarray, " K"]
    weights: Float[np.ndarray, " M"]


def flattening_for(misfit: float, balance: np.ndarray, weights: np.ndarray) -> Flattening:
    """Dissent counts in full once the `misfit` shows that annotators are not independent.

    A class balance is itself inferred from the votes, so only a class's rarity is relied on.
    """
    toward = np.minimum(balance * balance.shape[-1], RARE)
    return {
        "least": SHARED_ERRORS,
        "per_dissent": PER_DISSENT * min(misfit / SLIGHT, 1),
        "most": 0.9,
        "toward": (toward / toward.sum(-1, keepdims=True)).astype(np.float32),
        "weights": weights.astype(np.float32),
    }


def flatten(flattening: Flattening, posterior: np.ndarray, shares: np.ndarray | None) -> None:
    """Flatten a posterior in place. The items' weighted `shares` of votes show the dissent."""
    way, toward = flattening["least"], flattening["toward"]
    if shares is not None:
        classes = np.count_nonzero(toward, -1, keepdims=True)
        dissent = 1 - np.take_along_axis(shares, posterior.argmax(1)[:, None], 1)
        dissent *= classes / np.maximum(classes - 1, 1)
        way = np.minimum(way + flattening["per_dissent"] * dissent, flattening["most"])
    posterior += way * (toward - posterior)

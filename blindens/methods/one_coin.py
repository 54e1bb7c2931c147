"""The one-coin model: one accuracy per annotator, with errors spread evenly over the classes."""

from dataclasses import dataclass

import jax.numpy as jnp
from jaxtyping import Array, Float

from blindens._util.options import option
from blindens.core.em import diagonal_confusion
from blindens.data.problem import Independent, Problem
from blindens.methods.base.em import EMMethod


@dataclass(frozen=True, kw_only=True)
class OneCoin(EMMethod[Independent], padding=True, traced=True):
    """Weighted majority vote, with each annotator's log-odds of being right as its weight.

    Attributes:
        shrinkage: Each accuracy starts from the panel's, which is worth this many votes.
    """

    shrinkage: float = option(2.0, above=0)

    def m_step(
        self, problem: Problem, posterior: Float[Array, "N K"], params: Independent
    ) -> Independent:
        counts = problem.panel.scatter(posterior)
        right, cast = jnp.trace(counts, axis1=1, axis2=2), counts.sum((1, 2))
        typical = (right.sum() + 1) / (cast.sum() + 2)
        accuracy = (right + self.shrinkage * typical) / (cast + self.shrinkage)
        confusion = diagonal_confusion(accuracy[:, None], counts.shape[1])
        return {"confusion": confusion, "prior": problem.prior_from(posterior)}

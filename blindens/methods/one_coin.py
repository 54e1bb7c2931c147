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
    """The one-coin model: each annotator has one accuracy, and spreads its errors evenly.

    This is a weighted vote, in which an annotator weighs its log odds of being right. Use it for
    many classes and few votes. The cost of an iteration, `max_iter` and `tol` are as in
    `DawidSkene`.

    It was checked against other people's code, Crowd-Kit's `OneCoinDawidSkene`. The nearest form is
    `shrinkage=1e-6`.

    Attributes:
        shrinkage: How many votes at the panel's accuracy are added to each annotator's record.

    Examples:
        >>> from blindens import aggregate
        >>> votes = 10 * [[0, 0, 0], [1, 1, 0], [2, 2, 1]]  # the last annotator is mostly wrong
        >>> aggregate(votes, method=OneCoin()).model.predict([[2, -1, 0]]).labels.tolist()
        [2]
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

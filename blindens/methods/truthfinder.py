"""TruthFinder (Yin, Han and Yu 2008): trust in annotators and confidence in labels, iterated."""

from dataclasses import dataclass
from typing import ClassVar, TypedDict

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.arrays import softmax
from blindens._kernels.compiling import jit
from blindens._kernels.panel import Panel
from blindens._util.options import option
from blindens.core.em import iterate, pin
from blindens.data.problem import Fit, Problem
from blindens.methods.base.method import Method

MOST_TRUST = 1 - 1e-4  # full trust would give a vote infinite weight


class Trusts(TypedDict):
    """Each annotator's trust, and the most of it that counts."""

    trust: Float[Array, " M"]
    most_trust: float


@dataclass(frozen=True, kw_only=True)
class TruthFinder(Method[Trusts], padding=True, traced=True):
    """TruthFinder, of Yin, Han and Yu (2008): trusted annotators back confident labels.

    An annotator's trust is the mean confidence of the labels that it voted for, and its vote weighs
    -log(1 - trust). A label's confidence is the logistic function of its votes' weight, less a
    share of its rivals'. There is no probability model: the probabilities are the confidences'
    odds, scaled to sum to 1, and a known class balance has no effect. Use it as a comparison from
    the field of truth discovery. An iteration costs about as much as one of `DawidSkene`.

    It was checked against other people's code, `IshitaTakeshi/TruthFinder`, and not against the
    paper. The defaults are that code's constants. It leaves the implication between facts to its
    user; here classes exclude each other, so the implication is -1, and `conflict` is its weight.

    Attributes:
        initial_trust: Every annotator's trust at the start.
        dampening: The factor on the weights, which allows for annotators who copy each other.
        conflict: The share of a vote's weight that counts against every other class.
        max_iter: The most iterations.
        tol: Stop once no annotator's trust changes by this much.

    Examples:
        >>> from blindens import aggregate
        >>> votes = 10 * [[0, 0, 0], [1, 1, 0], [2, 2, 1]]  # the last annotator is mostly wrong
        >>> aggregate(votes, method=TruthFinder()).model.predict([[2, -1, 0]]).labels.tolist()
        [2]
    """

    batchable: ClassVar[bool] = True
    shardable: ClassVar[bool] = True

    initial_trust: float = option(0.9, above=0, most=1)
    dampening: float = option(0.3, above=0)
    conflict: float = option(0.5, least=0, most=1)
    max_iter: int = option(100, least=1, traced=True)
    tol: float = option(1e-4, least=0)

    @jit
    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[Trusts]:
        panel = problem.panel.packed()
        votes = panel.usage().sum(1)

        def step(before: Array) -> tuple[Array, Array]:
            confidence = pin(jax.nn.sigmoid(self._scores(panel, before, MOST_TRUST)), problem.gold)
            earned = jnp.trace(panel.scatter(confidence), axis1=1, axis2=2)
            trust = jnp.where(votes > 0, earned / jnp.maximum(votes, 1), before)
            return trust, jnp.abs(trust - before).max()

        start = jnp.full(panel.annotators, self.initial_trust, float)
        trust, ending = iterate(step, start, max_iter=self.max_iter, tol=self.tol)
        unused = "truthfinder has no class prior, so the one given has no effect on its labels."
        return Fit(
            params=Trusts(trust=trust, most_trust=MOST_TRUST),
            probabilities=pin(softmax(self._scores(panel, trust, MOST_TRUST))[0], problem.gold),
            diagnostics=ending._asdict(),
            notices=() if problem.class_prior is None else (unused,),
        )

    @jit
    def posterior(self, params: Trusts, problem: Problem) -> Float[Array, "N K"]:
        return softmax(self._scores(problem.panel, params["trust"], params["most_trust"]))[0]

    def _scores(self, panel: Panel, trust: Float[Array, " M"], most: float) -> Float[Array, "N K"]:
        """The log-odds of each label's confidence."""
        support = panel.tallies(-jnp.log1p(-jnp.minimum(trust, most)))
        rivals = support.sum(1, keepdims=True) - support
        return self.dampening * (support - self.conflict * rivals)

"""Karger, Oh and Shah (2013): a K-class task as K - 1 binary ones, each solved by a rank-one fit.

Question l asks whether the class is above l, and a vote answers it with +1 or -1. Given the true
answer t, an annotator's answer has the mean `bias + reliability * t`. Centring each annotator's
answers removes the bias, and leaves an items x annotators matrix of rank one plus noise.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal, TypedDict

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.arrays import einsum, log, softmax
from blindens._kernels.compiling import jit
from blindens._kernels.panel import Panel
from blindens._util.options import option
from blindens.core.em import Convergence, iterate, pin, vote_shares
from blindens.data.problem import Fit, Problem, Size
from blindens.methods.base.method import Method

LEAST_NOISE = 0.05  # of the true answers' variance; unanimous votes would leave none


class Thresholds(TypedDict):
    """How each annotator answers each question, and the prior odds of a true +1."""

    reliability: Float[Array, "M L"]
    bias: Float[Array, "M L"]
    noise: Float[Array, " L"]
    log_odds: Float[Array, " L"]


@dataclass(frozen=True, kw_only=True)
class KOS(Method[Thresholds], padding=True, traced=True):
    """Karger, Oh and Shah (2013): K - 1 binary questions, each answered by a rank-one fit.

    Each question asks whether the class lies above a threshold, and weighs the annotators by a
    leading singular vector. The label is the first class that the item is not above. So the result
    depends on the order of the classes: use it for two classes, or for ordered ones. It learns
    nothing from gold labels. An iteration costs about as much as one of `DawidSkene`.

    It was checked against other people's code, in `zhangyuc/SpectralMethodsMeetEM`, and not against
    the paper. The nearest form is `form="source"`.

    Attributes:
        form: "source" takes the signs of the centred answers' singular vectors, and gives certain
            labels. The default fits the vector to the covariances between different annotators, on
            the items that they share. It also allows for the class balance, and reads the scores as
            log odds.
        max_iter: The most power iterations.
        tol: Stop once the singular vectors' entries move by less than this, on average.

    Examples:
        >>> from blindens import aggregate
        >>> votes = 10 * [[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]]  # the last annotator guesses
        >>> aggregate(votes, method=KOS()).model.predict([[1, -1, 0]]).labels.tolist()
        [1]
    """

    batchable: ClassVar[bool] = True
    shardable: ClassVar[bool] = True

    form: Literal["default", "source"] = "default"
    max_iter: int = option(100, least=1, traced=True)
    tol: float = option(1e-4, least=0)

    @jit
    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[Thresholds]:
        problem = problem.packed()
        params, ending = (self._signs if self.form == "source" else self._model)(problem)
        return Fit(
            params=params,
            probabilities=pin(self.posterior(params, problem), problem.gold),
            diagnostics=ending._asdict(),
        )

    def _signs(self, problem: Problem) -> tuple[Thresholds, Convergence]:
        """The leading right singular vector of the answers, 0 if missing, with columns centred."""
        panel, answers = problem.panel, _answers(problem.panel.classes)
        items = jnp.maximum((panel.votes_per_item() > 0).sum(), 1)
        mean = einsum("mk,kl->ml", panel.usage(), answers) / items

        def step(v: Array) -> tuple[Array, Array]:
            gram = (answers * panel.scatter(panel.gather(answers * v[:, None]))).sum(1)
            new = gram - items * mean * (mean * v).sum(0)
            new /= jnp.linalg.norm(new, axis=0) + 1e-12
            return new, jnp.abs(new - v).mean()

        v, ending = iterate(step, jnp.ones_like(mean), max_iter=self.max_iter, tol=self.tol)
        v = jnp.where((v * jnp.abs(v)).sum(0) < 0, -v, v)
        noise = jnp.full(v.shape[1], 1e-6)  # so little that only the scores' signs count
        offset = -2 * (mean * v).sum(0) / noise
        return Thresholds(reliability=v, bias=0 * v, noise=noise, log_odds=offset), ending

    def _model(self, problem: Problem) -> tuple[Thresholds, Convergence]:
        panel = problem.panel
        answers, usage = _answers(panel.classes), panel.usage()
        votes = usage.sum(1, keepdims=True)
        prior = problem.prior_from(pin(vote_shares(panel), problem.gold))
        balance = einsum("k,kl->l", prior, answers)  # the mean of the true answers
        # One typical vote more keeps an annotator with few votes from being centred away.
        mean = (einsum("mk,kl->ml", usage, answers) + balance) / (votes + 1)
        centred = answers - mean[:, None]
        energy = einsum("mk,mkl->ml", usage, centred**2)
        loading, ending = self._loadings(panel, centred, energy, votes)

        reliability = loading / jnp.sqrt(jnp.maximum(1 - balance**2, 1e-6))
        noise = (energy - votes * loading**2).sum(0) / jnp.maximum(votes.sum(), 1)
        params: Thresholds = {
            "reliability": reliability,
            "bias": mean - reliability * balance,
            "noise": jnp.maximum(noise, LEAST_NOISE * (1 - balance**2) + 1e-6),
            "log_odds": log(1 + balance) - log(1 - balance),
        }
        return params, ending

    @jit
    def posterior(self, params: Thresholds, problem: Problem) -> Float[Array, "N K"]:
        classes = problem.panel.classes
        weight = 2 * params["reliability"] / params["noise"]
        table = weight[:, None] * (_answers(classes) - params["bias"][:, None])
        odds = (problem.panel.gather(table) + params["log_odds"])[:, : classes - 1]
        above = jnp.pad(jnp.cumsum(jax.nn.log_sigmoid(odds), 1), ((0, 0), (1, 0)))
        return softmax(above + jnp.pad(jax.nn.log_sigmoid(-odds), ((0, 0), (0, 1))))[0]

    def memory(self, size: Size) -> int:
        return super().memory(size) + 8 * size.items * size.classes

    def _loadings(
        self,
        panel: Panel,
        centred: Float[Array, "M K L"],
        energy: Float[Array, "M L"],
        votes: Float[Array, "M 1"],
    ) -> tuple[Float[Array, "M L"], Convergence]:
        """The v for which v[j] * v[k] best fits the covariance of annotators j and k, for j != k.

        This is the power iteration, less each answer's own contribution, and scaled by each
        annotator's overlap with the others. Without those the busiest annotator takes all weight.
        """
        typical = jnp.sqrt(energy.sum(0) / jnp.maximum(votes.sum(), 1)) / 2

        def step(v: Array) -> tuple[Array, Array]:
            squares = jnp.broadcast_to(v[:, None] ** 2, centred.shape)
            table = jnp.concatenate([centred * v[:, None], squares], 2)
            scores, overlap = jnp.split(panel.scatter(panel.gather(table)), 2, 2)
            agreement = (centred * scores).sum(1) - energy * v
            overlap = jnp.maximum(overlap.sum(1) - votes * v**2, 0)
            # The full step overshoots the scale for ever; half of it is Heron's square root.
            change = ((agreement + typical) / (overlap + 1) - v) / 2
            return v + change, jnp.abs(change).mean()

        start = jnp.broadcast_to(typical, energy.shape)
        v, ending = iterate(step, start, max_iter=self.max_iter, tol=self.tol)
        return jnp.where((votes * v * jnp.abs(v)).sum(0) < 0, -v, v), ending


def _answers(classes: int) -> Float[Array, "K L"]:
    """+1 where the class is above the threshold, and -1 elsewhere."""
    return jnp.where(jnp.arange(classes)[:, None] > jnp.arange(max(classes - 1, 1)), 1.0, -1.0)

"""The skeleton of every method that alternates between parameters and posteriors."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from blindens.core.arrays import softmax
from blindens.core.compiling import jit
from blindens.core.em import iterate, log_joint, movement, pin
from blindens.methods.base import Fit, Method, Params, Problem, option


@dataclass(frozen=True, kw_only=True)
class EMMethod(Method):
    """Start from majority vote, then alternate `m_step` and `e_step` in one compiled loop.

    A model of independent annotators only has to write an `m_step` that returns `confusion`
    and `prior`.

    Attributes:
        max_iter: The most iterations.
        tol: Stop once less than this share of probability changes class in an iteration.
    """

    batchable: ClassVar[bool] = True
    shardable: ClassVar[bool] = True

    max_iter: int = option(100, least=1)
    tol: float = option(1e-5, least=0)

    @abstractmethod
    def m_step(self, problem: Problem, posterior: Float[Array, "N K"], params: Params) -> Params:
        """The parameters that fit `posterior`. `params` are the previous ones."""

    def log_scores(self, params: Params, problem: Problem) -> Float[Array, "N K"]:
        """log P(class, votes) under `params`, up to a constant per item."""
        return log_joint(problem.panel, params["confusion"], params["prior"])

    def e_step(self, params: Params, problem: Problem) -> Float[Array, "N K"]:
        """The posterior under `params`."""
        return softmax(self.log_scores(params, problem))[0]

    def start(self, problem: Problem, key: PRNGKeyArray) -> tuple[Params, Float[Array, "N K"]]:
        """The first parameters and posterior. Override it if `m_step` reads the previous ones."""
        posterior = problem.first_guess()
        shapes = jax.eval_shape(lambda: self.m_step(problem, posterior, {}))
        return jax.tree.map(jnp.zeros_like, shapes), posterior

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit:
        return self._fit(problem, key)

    @partial(jit, static_argnums=0)
    def _fit(self, problem: Problem, key: PRNGKeyArray) -> Fit:
        problem = problem.packed()
        return self.run(problem, *self.start(problem, key))

    def run(
        self,
        problem: Problem,
        params: Params,
        posterior: Float[Array, "N K"],
        *,
        max_iter: Any = None,
    ) -> Fit:
        """Iterate from this start. A `max_iter` given here may be traced."""

        def step(state: tuple[Params, Array]) -> tuple[tuple[Params, Array], Array]:
            params = self.m_step(problem, state[1], state[0])
            posterior = pin(self.e_step(params, problem), problem.gold)
            return (params, posterior), movement(state[1], posterior)

        limit = self.max_iter if max_iter is None else max_iter
        start = params, pin(posterior, problem.gold)
        (params, posterior), ending = iterate(step, start, max_iter=limit, tol=self.tol)
        return Fit(
            params=params,
            probabilities=posterior,
            confusion=params.get("confusion"),
            diagnostics=ending._asdict(),
        )

    @partial(jit, static_argnums=0)
    def posterior(self, params: Params, problem: Problem) -> Float[Array, "N K"]:
        return self.e_step(params, problem)

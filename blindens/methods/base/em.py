"""The skeleton of every method that alternates between parameters and posteriors."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.arrays import softmax
from blindens._kernels.compiling import jit
from blindens._util.options import option
from blindens.core.em import log_joint, zeros_from
from blindens.data.padding import fit_padded
from blindens.data.problem import Fit, P, Problem
from blindens.methods.base.method import Method
from blindens.stats.em import run_em


@dataclass(frozen=True, kw_only=True)
class EMMethod(Method[P]):
    """Start from majority vote, then alternate `m_step` and `e_step` in one compiled loop.

    A model of independent annotators only has to write an `m_step` that returns `confusion`
    and `prior`.

    Attributes:
        max_iter: The most iterations.
        tol: Stop once less than this share of probability changes class in an iteration.
    """

    batchable: ClassVar[bool] = True
    shardable: ClassVar[bool] = True

    max_iter: int = option(100, least=1, traced=True)
    tol: float = option(1e-5, least=0)

    @abstractmethod
    def m_step(self, problem: Problem, posterior: Float[Array, "N K"], params: P) -> P:
        """The parameters that fit `posterior`. `params` are the previous ones."""

    def log_scores(self, params: P, problem: Problem) -> Float[Array, "N K"]:
        """log P(class, votes) under `params`, up to a constant per item."""
        return log_joint(problem.panel, params["confusion"], params["prior"])

    def e_step(self, params: P, problem: Problem) -> Float[Array, "N K"]:
        """The posterior under `params`."""
        return softmax(self.log_scores(params, problem))[0]

    def start(self, problem: Problem, key: PRNGKeyArray) -> tuple[P, Float[Array, "N K"]]:
        """The first parameters and posterior. Override it if `m_step` reads the previous ones."""
        posterior = problem.first_guess()
        return zeros_from(self.m_step, problem, posterior, {}), posterior

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[P]:
        if self.accepts_padding and self.uses_features == "never":
            return fit_padded(self._fit, problem, key)
        return self._fit(problem, key)

    @jit
    def _fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[P]:
        problem = problem.packed()
        return self.run(problem, *self.start(problem, key))

    def run(
        self,
        problem: Problem,
        params: P,
        posterior: Float[Array, "N K"],
        m_step: Callable[[Array, P], P] | None = None,
    ) -> Fit[P]:
        """Run EM from this start, with the method's own M-step unless another is given."""
        steps = m_step or partial(self.m_step, problem), lambda params: self.e_step(params, problem)
        return run_em(problem, *steps, params, posterior, max_iter=self.max_iter, tol=self.tol)

    @jit
    def posterior(self, params: P, problem: Problem) -> Float[Array, "N K"]:
        return self.e_step(params, problem)

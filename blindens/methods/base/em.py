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
    """The base class of methods that are fitted by EM, starting from majority vote.

    It supplies the compiled loop and the E-step. A model of independent annotators only has to
    write an `m_step` that returns `confusion` and `prior`. For another likelihood, also override
    `log_scores`. A subclass is `batchable` and `shardable`, and may make the promises
    `padding=True` and `traced=True` that `Method` describes.

    Gold items are held at their class, and so inform the estimates. They are seldom a random
    sample, so they do not set the class balance.

    Attributes:
        max_iter: The most iterations.
        tol: Stop once less than this share of probability changes class in an iteration.

    Examples:
        >>> import jax.numpy as jnp
        >>> from blindens import aggregate
        >>> class Trusting(EMMethod):  # Dawid-Skene, with a prior that favours right votes
        ...     def m_step(self, problem, posterior, params):
        ...         counts = problem.panel.scatter(posterior) + 0.1 + 5 * jnp.eye(2)
        ...         confusion = counts / counts.sum(1, keepdims=True)
        ...         return {"confusion": confusion, "prior": problem.prior_from(posterior)}
        >>> aggregate([[0, 0, 1], [1, 1, 1], [0, -1, 0]], method=Trusting()).labels.tolist()
        [0, 1, 0]
    """

    batchable: ClassVar[bool] = True
    shardable: ClassVar[bool] = True

    max_iter: int = option(100, least=1, traced=True)
    tol: float = option(1e-5, least=0)

    @abstractmethod
    def m_step(self, problem: Problem, posterior: Float[Array, "N K"], params: P) -> P:
        """Estimate the parameters from the items' class probabilities.

        Args:
            problem: The votes. `problem.panel.scatter(posterior)` gives the expected counts, as
                annotators x votes x true classes, for dense and sparse votes alike.
            posterior: Items x classes probabilities, from the last E-step.
            params: The previous parameters. In the first step they are empty, or all zeros.

        Returns:
            A dict of arrays. The default `log_scores` reads its `confusion` and `prior`.
        """

    def log_scores(self, params: P, problem: Problem) -> Float[Array, "N K"]:
        """Compute log P(class, votes) for each item and class, up to a constant per item.

        Args:
            params: The parameters that `m_step` returned.
            problem: The votes, and any features.
        """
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

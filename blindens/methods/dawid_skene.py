"""Dawid and Skene (1979): a full confusion matrix per annotator, fitted by EM."""

from dataclasses import dataclass
from typing import Any

from jaxtyping import Array, Float, PRNGKeyArray

from blindens import core
from blindens._kernels.compiling import jit
from blindens._kernels.padding import pad
from blindens._util.options import option
from blindens.core.em import vote_shares
from blindens.data.problem import Counted, Fit, Problem
from blindens.methods.base.em import EMMethod


@dataclass(frozen=True, kw_only=True)
class DawidSkene(EMMethod[Counted], padding=True, traced=True):
    """Annotators are independent given the class. EM starts from majority vote.

    Attributes:
        smoothing: The count added to every cell of a confusion matrix, so that no vote is
            impossible.
    """

    smoothing: float = option(0.01, least=0)

    def m_step(self, problem: Problem, posterior: Float[Array, "N K"], params: Counted) -> Counted:
        return self._counted(problem, posterior, 0, 0)

    @jit
    def update(self, params: Counted, problem: Problem, key: PRNGKeyArray) -> Fit[Counted]:
        """Incremental EM: the expected counts of earlier items stay as they were."""
        problem = problem.packed()
        past = pad(params["counts"], problem.panel.annotators), params["class_counts"]

        def m_step(posterior: Array, _: Counted) -> Counted:
            return self._counted(problem, posterior, *past)

        return self.run(problem, self.start(problem, key)[0], vote_shares(problem.panel), m_step)

    def _counted(self, problem: Problem, posterior: Array, past: Any, past_classes: Any) -> Counted:
        level = core.m_step(problem.panel, posterior, smoothing=self.smoothing, past=past)
        return {
            "confusion": level.confusion,
            "prior": problem.prior_from(posterior, past_classes),
            "counts": level.counts,
            "class_counts": problem.class_counts(posterior) + past_classes,
        }

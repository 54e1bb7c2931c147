"""Dawid and Skene (1979): a full confusion matrix per annotator, fitted by EM."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.compiling import jit
from blindens._kernels.padding import pad
from blindens._util.options import option
from blindens.core.algorithm1 import Level
from blindens.core.em import confusion_from, vote_shares
from blindens.data.problem import Fit, Problem
from blindens.methods.base.em import EMMethod


@dataclass(frozen=True, kw_only=True)
class DawidSkene(EMMethod[Level], padding=True):
    """Annotators are independent given the class. EM starts from majority vote.

    Attributes:
        smoothing: The count added to every cell of a confusion matrix, so that no vote is
            impossible.
    """

    smoothing: float = option(0.01, least=0)

    def m_step(self, problem: Problem, posterior: Float[Array, "N K"], params: Level) -> Level:
        return self._counted(problem, posterior, 0, 0)

    @partial(jit, static_argnums=0)
    def update(self, params: Level, problem: Problem, key: PRNGKeyArray) -> Fit[Level]:
        """Incremental EM: the expected counts of earlier items stay as they were."""
        problem = problem.packed()
        past = pad(params["counts"], problem.panel.annotators), params["class_counts"]

        def m_step(posterior: Array, _: Level) -> Level:
            return self._counted(problem, posterior, *past)

        return self.run(problem, self.start(problem, key)[0], vote_shares(problem.panel), m_step)

    def _counted(self, problem: Problem, posterior: Array, past: Any, past_classes: Any) -> Level:
        counts = problem.panel.scatter(posterior) + past
        return {
            "confusion": confusion_from(counts, self.smoothing),
            "prior": problem.prior_from(posterior, past_classes),
            "counts": counts,
            "class_counts": problem.class_counts(posterior) + past_classes,
        }

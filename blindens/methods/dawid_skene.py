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
    """Dawid and Skene (1979): a confusion matrix for each annotator, fitted by EM.

    Annotators are taken to err independently, given the class. EM starts from majority vote, and
    ends by `max_iter` and `tol` as in `EMMethod`. Use it where each annotator has many votes, and
    biases that differ by class. An iteration costs O(VK + MK²), for V votes, M annotators and K
    classes.

    It was checked against other people's code, "EM with majority vote" in
    `zhangyuc/SpectralMethodsMeetEM`, and not against the paper. The nearest form is `max_iter=10,
    tol=0`. Unlike that code, it estimates the class balance and smooths the matrices.

    Attributes:
        smoothing: The count added to every cell of a confusion matrix, so that no vote is
            impossible.

    Examples:
        >>> from blindens import aggregate
        >>> votes = 10 * [[0, 0, 0, 1], [1, 1, 1, 0]]  # the last annotator swaps the classes
        >>> model = aggregate(votes, method=DawidSkene()).model
        >>> model.predict([[-1, -1, -1, 0]]).labels.tolist()
        [1]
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

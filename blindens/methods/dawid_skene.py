"""Dawid and Skene (1979): a full confusion matrix per annotator, fitted by EM."""

from dataclasses import dataclass, replace
from functools import partial

from jaxtyping import Array, Float, PRNGKeyArray

from blindens.core.compiling import jit
from blindens.core.em import confusion_from, vote_shares, with_rows
from blindens.methods.base import Fit, Params, Problem, option
from blindens.methods.em import EMMethod


@dataclass(frozen=True, kw_only=True)
class DawidSkene(EMMethod):
    """Annotators are independent given the class. EM starts from majority vote.

    Attributes:
        smoothing: The count added to every cell of a confusion matrix, so that no vote is
            impossible.
    """

    smoothing: float = option(0.01, least=0)

    def m_step(self, problem: Problem, posterior: Float[Array, "N K"], params: Params) -> Params:
        past = params.get("past", {"counts": 0, "class_counts": 0})
        counts = problem.panel.scatter(posterior) + past["counts"]
        return {
            **params,
            "confusion": confusion_from(counts, self.smoothing),
            "prior": problem.prior_from(posterior, past["class_counts"]),
            "counts": counts,
            "class_counts": problem.class_counts(posterior) + past["class_counts"],
        }

    @partial(jit, static_argnums=0)
    def update(self, params: Params, problem: Problem, key: PRNGKeyArray) -> Fit:
        """Incremental EM: the expected counts of earlier items stay as they were."""
        problem = problem.packed()
        counts = with_rows(params["counts"], problem.panel.annotators)
        past = {"counts": counts, "class_counts": params["class_counts"]}
        fit = self.run(
            problem, {**self.start(problem, key)[0], "past": past}, vote_shares(problem.panel)
        )
        return replace(fit, params={name: x for name, x in fit.params.items() if name != "past"})

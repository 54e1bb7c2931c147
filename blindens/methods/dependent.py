"""Algorithm 1 of Traganitis and Giannakis (2018), as a method. `core/algorithm1.py` holds it."""

from dataclasses import dataclass, replace
from typing import ClassVar, TypedDict

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from blindens import core
from blindens._kernels.arrays import einsum
from blindens._kernels.cells import Cells
from blindens._kernels.compiling import jit
from blindens._kernels.padding import pad
from blindens._kernels.panel import Panel
from blindens._kernels.split import split
from blindens._util import wording
from blindens._util.options import option
from blindens.core.algorithm1 import hidden_posterior
from blindens.core.dawid_skene import Level, level_from
from blindens.core.em import iterate
from blindens.core.tree import member_confusion
from blindens.data.problem import Counted, Fit, Problem
from blindens.methods.base.moment_matching import MomentMatching, counted
from blindens.methods.dawid_skene import DawidSkene
from blindens.stats.grouping import describe_groups, group_notices, with_newcomers
from blindens.stats.groups import groups_of


class TwoLevels(TypedDict):
    """Γ and p, each annotator's group, and Φ and π."""

    members: Counted
    group: Int[Array, " M"]
    groups: Counted


@dataclass(frozen=True, kw_only=True)
class Dependent(MomentMatching[TwoLevels], padding=True, traced=True):
    """Algorithm 1 of Traganitis and Giannakis (2018), for annotators who err in groups.

    The annotators of a group all see one hidden label, and the groups are independent given the
    class. Each group's votes are rounded to one label, and those labels are then combined. Both
    levels are fitted by matching moments, with the options and at the cost that `Moments`
    describes. Use it to reproduce the paper, or on very large dense panels. It takes the model at
    its word, whereas `Auto` tests it first. It departs from the paper in these ways:

    - The second-order term follows equation (7), since (9) lacks a transpose.
    - Votes may be missing. Each moment is weighted by the share of items on which its annotators
      all voted.
    - The confusion matrices are smoothed, so that no vote has a veto.
    - Groups are found if none are given.
    - Third-order moments need three voters, so smaller cases have defined results. A group of one
      passes its vote on. A group of two, or a panel of two groups, gets the solution nearest to
      equal accuracy. With one group, its label is the class.

    Attributes:
        refine: Whether to go on with Dawid-Skene EM over the groups' labels, as in Remark 1.
        group_restarts: The number of starts within each group, whereas `restarts` counts those of
            the top level. Members are better than random (As2), so the first start, which assumes
            so, is rarely beaten.

    Examples:
        >>> from blindens import aggregate
        >>> votes = 20 * [[0, 0, 0, 0, 0], [1, 1, 1, 1, 1]] + [[0, 0, 0, 1, 1]]
        >>> result = aggregate(votes, groups=["a", "a", "a", "b", "c"], method=Dependent())
        >>> result.labels.tolist()[-1]  # the first three votes count as one
        1
    """

    uses_groups: ClassVar[bool] = True

    refine: bool = False
    group_restarts: int = option(1, least=1)

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[TwoLevels]:
        groups = groups_of(problem, key)
        members, hidden, top, posterior = core.algorithm_1(
            problem.panel,
            groups,
            key,
            restarts=self.restarts,
            group_restarts=self.group_restarts,
            prior=problem.class_prior,
            decision=self.decision,
            **self.routing(),
            **self.solving(),
        )
        level, labels = counted(top), replace(problem, panel=hidden, groups=None)
        if problem.gold is not None:
            level = self.with_gold(level, labels)
        if self.refine:
            level = self._refined(level, labels)
        if problem.gold is not None or self.refine:
            posterior = self.decide(hidden, level)
        fit = self.as_fit(counted(members), groups, level, posterior, ending(members, top))
        sentences = [] if problem.groups else [f"Found {describe_groups(groups)}."]
        if len(groups) > 2 and (pairs := int(np.sum(np.bincount(groups) == 2))):
            some = wording.counted(pairs, "group")
            sentences.append(f"In {some} of two, the better member could not be estimated.")
        return replace(fit, summary=" ".join(sentences))

    def as_fit(
        self,
        members: Counted,
        groups: tuple[int, ...],
        top: Counted,
        posterior: Array,
        diagnostics: dict[str, object],
    ) -> Fit[TwoLevels]:
        """Wrap up, with P(vote | class) = Γ Φ."""
        params = TwoLevels(members=members, group=jax.device_put(np.array(groups)), groups=top)
        return Fit(
            params=params,
            probabilities=posterior,
            confusion=_overall_confusion(params),
            diagnostics=diagnostics,
            groups=groups,
            notices=group_notices(groups),
        )

    def decode(self, members: Counted, cells: Cells, top: Counted) -> Float[Array, "N K"]:
        """Steps 3 and 6."""
        return self.decide(_hidden(cells, members), top)

    def posterior(self, params: TwoLevels, problem: Problem) -> Float[Array, "N K"]:
        cells = split(problem.panel, np.asarray(params["group"]))
        return self.decode(params["members"], cells, params["groups"])

    def update(self, params: TwoLevels, problem: Problem, key: PRNGKeyArray) -> Fit[TwoLevels]:
        """Incremental EM on each level, from the counts that the earlier factors stand for."""
        groups = with_newcomers(params["group"], problem.panel.annotators)
        cells = split(problem.panel, groups)
        members = self._updated_members(params["members"], cells)
        labels = replace(problem, panel=_hidden(cells, members), groups=None)
        top = DawidSkene(smoothing=self.smoothing).update(params["groups"], labels, key)
        posterior = self.decide(labels.panel, top.params)
        return self.as_fit(members, groups, top.params, posterior, top.diagnostics)

    @jit
    def _refined(self, top: Counted, labels: Problem) -> Counted:
        em, labels = DawidSkene(smoothing=self.smoothing), labels.packed()
        return em.run(labels, top, em.e_step(top, labels)).params

    @jit
    def _updated_members(self, past: Counted, cells: Cells) -> Counted:
        counts = pad(past["counts"], len(cells.group))
        class_counts = pad(past["class_counts"], cells.groups)

        def step(old: Level) -> tuple[Level, Array]:
            def block(part: Cells, counted: Array) -> tuple[None, tuple[Array, Array]]:
                hidden = hidden_posterior(part, *old[:2]) * part.of_items(counted[:, None])
                return None, (part.scatter(hidden), part.to_groups(hidden))

            seen, sizes = cells.in_blocks(block, width=cells.classes)[1]
            new = level_from(counts + seen, class_counts + sizes, self.smoothing)
            return new, jnp.abs(new.confusion - old.confusion).max()

        start = level_from(counts, class_counts, self.smoothing)
        return counted(iterate(step, start, max_iter=100, tol=self.tol)[0])


@jit
def ending(members: core.Estimate, top: core.Estimate) -> dict[str, object]:
    """How both descents ended."""
    iterations, converged = members.iterations + top.iterations, members.converged & top.converged
    return {"iterations": iterations, "converged": converged}


def _hidden(cells: Cells, members: Counted) -> Panel:
    return core.hidden_labels(cells, members["confusion"], members["prior"])


@jit
def _overall_confusion(params: TwoLevels) -> Array:
    group, above = params["group"], params["groups"]["confusion"]
    below = member_confusion(params["members"]["confusion"], group, len(above))
    return einsum("mvh,mhk->mvk", below, above[group])

"""Algorithm 1 of Traganitis and Giannakis (2018), as a method. `core/algorithm1.py` holds it."""

from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, TypedDict

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from blindens._kernels.arrays import einsum, softmax
from blindens._kernels.cells import Cells, split
from blindens._kernels.compiling import jit
from blindens._kernels.padding import pad
from blindens._util.options import option
from blindens.core import algorithm1
from blindens.core.algorithm1 import (
    Level,
    Solver,
    class_posterior,
    hidden_labels,
    level_from,
    member_confusion,
)
from blindens.core.em import iterate
from blindens.data.problem import Fit, Problem
from blindens.methods.base.moment_matching import MomentMatching
from blindens.methods.dawid_skene import DawidSkene
from blindens.stats.grouping import describe_groups, group_notices, with_newcomers
from blindens.stats.groups import groups_of


class TwoLevels(TypedDict):
    """Γ and p, each annotator's group, and Φ and π."""

    members: Level
    group: Int[Array, " M"]
    groups: Level


@dataclass(frozen=True, kw_only=True)
class Dependent(MomentMatching[TwoLevels], padding=True):
    """Each group's votes are rounded to one label, and the groups' labels are then combined.

    Without groups it finds them. `decision` concerns step 6; step 3 is always MAP. A group of one
    passes its vote on. A pair, or two groups, get the factors nearest to equal accuracy. With one
    group, its label is the class.

    Attributes:
        refine: Remark 1: go on with Dawid-Skene EM over the groups' labels.
        group_restarts: The number of starts within each group. Members are better than random
            (As2), so the first start, which assumes so, is rarely beaten.
    """

    uses_groups: ClassVar[bool] = True

    refine: bool = False
    group_restarts: int = option(1, least=1)

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[TwoLevels]:
        groups, (below, above) = groups_of(problem, key), self.solvers()
        members, hidden, top, posterior = algorithm1.algorithm_1(
            problem.panel,
            groups,
            key,
            objective=self.objective,
            below=below,
            above=above,
            prior=problem.class_prior,
            decision=self.decision,
        )
        level, labels = top.level, replace(problem, panel=hidden, groups=None)
        if problem.gold is not None:
            level = self.with_gold(level, labels)
        if self.refine:
            level = self._refined(level, labels)
        if level is not top.level:
            posterior = class_posterior(hidden, level, self.decision)
        fit = self.as_fit(
            members.level, groups, level, posterior, algorithm1.ending(members, top)._asdict()
        )
        return fit if problem.groups else replace(fit, summary=f"Found {describe_groups(groups)}.")

    def solvers(self) -> tuple[Solver, Solver]:
        """The options of step 2 and of step 5."""
        return self.solver(self.group_restarts), self.solver(self.restarts)

    def as_fit(
        self,
        members: Level,
        groups: tuple[int, ...],
        top: Level,
        posterior: Array,
        diagnostics: dict[str, object],
    ) -> Fit[TwoLevels]:
        """Wrap up, with P(vote | class) = Γ Φ."""
        params: TwoLevels = {
            "members": members,
            "group": jax.device_put(np.array(groups)),
            "groups": top,
        }
        return Fit(
            params=params,
            probabilities=posterior,
            confusion=_overall_confusion(params),
            diagnostics=diagnostics,
            groups=groups,
            notices=group_notices(groups, pairs=True),
        )

    def decode(self, members: Level, cells: Cells, top: Level) -> Float[Array, "N K"]:
        """Steps 3 and 6."""
        return class_posterior(hidden_labels(cells, members), top, self.decision)

    def posterior(self, params: TwoLevels, problem: Problem) -> Float[Array, "N K"]:
        cells = split(problem.panel, np.asarray(params["group"]))
        return self.decode(params["members"], cells, params["groups"])

    def update(self, params: TwoLevels, problem: Problem, key: PRNGKeyArray) -> Fit[TwoLevels]:
        """Incremental EM on each level, from the counts that the earlier factors stand for."""
        groups = with_newcomers(params["group"], problem.panel.annotators)
        cells = split(problem.panel, groups)
        members = self._updated_members(params["members"], cells)
        labels = replace(problem, panel=hidden_labels(cells, members), groups=None)
        top = DawidSkene(smoothing=self.smoothing).update(params["groups"], labels, key)
        posterior = class_posterior(labels.panel, top.params, self.decision)
        return self.as_fit(members, groups, top.params, posterior, top.diagnostics)

    @partial(jit, static_argnums=0)
    def _refined(self, top: Level, labels: Problem) -> Level:
        em, labels = DawidSkene(smoothing=self.smoothing), labels.packed()
        return em.run(labels, top, em.e_step(top, labels)).params

    @partial(jit, static_argnums=0)
    def _updated_members(self, past: Level, cells: Cells) -> Level:
        counts = pad(past["counts"], len(cells.group))
        class_counts = pad(past["class_counts"], cells.groups)

        def step(old: Level) -> tuple[Level, Array]:
            table, offset = algorithm1.log_tables(old, cells.group)

            def block(part: Cells, counted: Array) -> tuple[None, tuple[Array, Array]]:
                voted = part.gather(jnp.ones_like(table[..., :1])) > 0
                hidden = softmax(part.gather(table) + part.of_groups(offset))[0]
                hidden *= voted * part.of_items(counted[:, None])
                return None, (part.scatter(hidden), part.to_groups(hidden))

            seen, sizes = cells.in_blocks(block, width=cells.classes)[1]
            new = level_from(counts + seen, class_counts + sizes, self.smoothing)
            return new, jnp.abs(new["confusion"] - old["confusion"]).max()

        start = level_from(counts, class_counts, self.smoothing)
        return iterate(step, start, max_iter=100, tol=self.tol)[0]


@jit
def _overall_confusion(params: TwoLevels) -> Array:
    below = member_confusion(params["members"], params["group"])
    return einsum("mvh,mhk->mvk", below, params["groups"]["confusion"][params["group"]])

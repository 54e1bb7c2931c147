"""Algorithm 1 of Traganitis and Giannakis (2018): moment matching on two levels."""

from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from blindens.core.arrays import einsum, log, normalise, softmax
from blindens.core.compiling import jit
from blindens.core.em import confusion_from, iterate, pin, with_rows
from blindens.core.grouped import Cells, split
from blindens.core.objective import Objective
from blindens.core.panel import Panel
from blindens.methods.base import Fit, Params, Problem, option
from blindens.methods.dawid_skene import DawidSkene
from blindens.methods.grouping import describe, group_notices, groups_of, with_newcomers
from blindens.methods.moments import MomentMatching


@dataclass(frozen=True, kw_only=True)
class Dependent(MomentMatching):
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

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit:
        groups = groups_of(problem, key)
        cells = split(problem.panel, groups)
        params, ending = self.fit_members(
            self.objective(problem.panel, groups, cells), problem.panel.items, key
        )
        labels = replace(problem, panel=cells.most_probable(*_log_tables(params)), groups=None)
        params, ending = self.fit_groups(
            params,
            ending,
            self.objective(labels.panel),
            labels.panel.items,
            key,
            problem.class_prior,
        )
        if problem.gold is not None:
            params["groups"] = self.with_gold(params["groups"], labels)
        if self.refine:
            params["groups"] = self._refined(params["groups"], labels)
        fit = self.as_fit(params, self.decode(params["groups"], labels.panel), groups, ending)
        return fit if problem.groups else replace(fit, summary=f"Found {describe(groups)}.")

    def fit_members(
        self, objective: Objective, items: float, key: PRNGKeyArray
    ) -> tuple[Params, Params]:
        """Step 2, equation (9)."""
        members, ending = self.matcher(self.group_restarts).match(objective, items, key)
        return {"members": members, "group": objective.group}, ending

    def group_labels(self, params: Params, panel: Panel, groups: tuple[int, ...]) -> Panel:
        """Step 3, equation (10)."""
        return split(panel, groups).most_probable(*_log_tables(params))

    def fit_groups(
        self,
        params: Params,
        below: Params,
        objective: Objective,
        items: float,
        key: PRNGKeyArray,
        prior: Array | None,
    ) -> tuple[Params, Params]:
        """Step 5, equation (12)."""
        groups, above = self.matcher(self.restarts).match_classes(objective, items, key, prior)
        return {**params, "groups": groups}, _in_all(below, above)

    def as_fit(
        self, params: Params, probabilities: Array, groups: tuple[int, ...], ending: Params
    ) -> Fit:
        """Wrap up, with P(vote | class) = Γ Φ."""
        return Fit(
            params=params,
            probabilities=probabilities,
            confusion=_overall_confusion(params),
            diagnostics=ending,
            groups=groups,
            notices=group_notices(groups, pairs=True),
        )

    @partial(jit, static_argnums=0)
    def _refined(self, params: Params, labels: Problem) -> Params:
        em, labels = DawidSkene(smoothing=self.smoothing), labels.packed()
        return em.run(labels, params, pin(em.e_step(params, labels), labels.gold)).params

    def posterior(self, params: Params, problem: Problem) -> Float[Array, "N K"]:
        groups = tuple(np.asarray(params["group"]).tolist())
        return self.decode(params["groups"], self.group_labels(params, problem.panel, groups))

    def update(self, params: Params, problem: Problem, key: PRNGKeyArray) -> Fit:
        """Incremental EM on each level, from the counts that the earlier factors stand for."""
        groups = with_newcomers(params["group"], problem.panel.annotators)
        cells = split(problem.panel, groups)
        new = {"members": self._updated_members(params["members"], cells), "group": cells.group}
        labels = replace(problem, panel=cells.most_probable(*_log_tables(new)), groups=None)
        above = DawidSkene(smoothing=self.smoothing).update(params["groups"], labels, key)
        new["groups"] = above.params
        return self.as_fit(new, self.decode(above.params, labels.panel), groups, above.diagnostics)

    @partial(jit, static_argnums=0)
    def _updated_members(self, past: Params, cells: Cells) -> Params:
        counts = with_rows(past["counts"], len(cells.group))
        class_counts = with_rows(past["class_counts"], cells.groups)

        def from_counts(counts: Array, class_counts: Array) -> Params:
            return {
                "confusion": confusion_from(counts, self.smoothing),
                "prior": normalise(class_counts + self.smoothing),
                "counts": counts,
                "class_counts": class_counts,
            }

        def step(old: Params) -> tuple[Params, Array]:
            table, offset = _log_tables({"members": old, "group": cells.group})

            def block(part: Cells, fresh: Array) -> tuple[None, tuple[Array, Array]]:
                voted = part.gather(jnp.ones_like(table[..., :1])) > 0
                hidden = softmax(part.gather(table) + part.of_groups(offset))[0]
                hidden *= voted * part.of_items(fresh[:, None])
                return None, (part.scatter(hidden), part.to_groups(hidden))

            seen, sizes = cells.in_blocks(block, width=cells.classes)[1]
            new = from_counts(counts + seen, class_counts + sizes)
            return new, jnp.abs(new["confusion"] - old["confusion"]).max()

        return iterate(step, from_counts(counts, class_counts), max_iter=100, tol=self.tol)[0]


def member_confusion(params: Params) -> Float[Array, "M K K"]:
    """Each annotator's Γ. A group of one is its own hidden label, whatever smoothing did."""
    members, group = params["members"], params["group"]
    alone = jnp.bincount(group, length=len(members["prior"]))[group] == 1
    return jnp.where(alone[:, None, None], jnp.eye(members["prior"].shape[1]), members["confusion"])


@jit
def _in_all(below: Params, above: Params) -> Params:
    return {
        "iterations": below["iterations"] + above["iterations"],
        "converged": below["converged"] & above["converged"],
    }


@jit
def _log_tables(params: Params) -> tuple[Array, Array]:
    return log(member_confusion(params)), log(params["members"]["prior"])


@jit
def _overall_confusion(params: Params) -> Array:
    above = params["groups"]["confusion"][params["group"]]
    return einsum("mvh,mhk->mvk", member_confusion(params), above)

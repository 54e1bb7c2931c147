"""Moment matching for independent annotators: the one-level case of Algorithm 1."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Literal

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from blindens.core.arrays import normalise, softmax
from blindens.core.compiling import jit
from blindens.core.em import confusion_from, log_joint
from blindens.core.grouped import Cells
from blindens.core.objective import STORED_UP_TO, Objective, objective_for
from blindens.core.panel import Panel
from blindens.core.parafac import solve
from blindens.methods.base import Fit, Method, Params, Problem, Size, option


@dataclass(frozen=True, kw_only=True)
class MomentMatching(Method):
    """The options and the one step that `Moments` and `Dependent` share.

    Attributes:
        decision: "map" weighs the last decision by the class prior, and "ml" does not.
        order: The highest order of the moments matched.
        route: Whether moments are "stored" or "matrix_free". "auto" chooses by size.
        restarts: The number of starts of the factorisation that yields the classes.
        max_iter: The most iterations of each factorisation.
        tol: Its stopping rule: see `blindens.core.solve`.
        smoothing: The count added to every cell of a confusion matrix. Projections leave exact
            zeros, and each would give one vote a veto.
    """

    batchable: ClassVar[bool] = True
    shardable: ClassVar[bool] = True

    decision: Literal["map", "ml"] = "map"
    order: Literal[2, 3] = 3
    route: Literal["auto", "stored", "matrix_free"] = "auto"
    restarts: int = option(3, least=1)
    max_iter: int = option(1000, least=1)
    tol: float = option(1e-4, least=0)
    smoothing: float = option(0.5, least=0)

    def objective(
        self, panel: Panel, groups: tuple[int, ...] | None = None, cells: Cells | None = None
    ) -> Objective:
        """g of equation (9), by this method's route."""
        groups = groups or (0,) * panel.annotators
        return objective_for(panel, groups, order=self.order, route=self.route, cells=cells)

    def matcher(self, restarts: int) -> "Moments":
        """Only the options that `match` reads, so that methods which share them compile it once."""
        return Moments(
            restarts=restarts, max_iter=self.max_iter, tol=self.tol, smoothing=self.smoothing
        )

    @partial(jit, static_argnums=0)
    def match(
        self, objective: Objective, items: float, key: PRNGKeyArray, prior: Array | None = None
    ) -> tuple[Params, dict[str, Array]]:
        """Solve one level. The factors come with the counts that they stand for."""
        factors = solve(
            objective,
            key,
            prior=prior,
            restarts=self.restarts,
            max_iter=self.max_iter,
            tol=self.tol,
        )
        per_class = items * objective.coverage()[:, None] * factors.prior[objective.group]
        counts, class_counts = factors.confusion * per_class[:, None], items * factors.prior
        params = {
            "confusion": confusion_from(counts, self.smoothing),
            "prior": normalise(class_counts + self.smoothing) if prior is None else factors.prior,
            "counts": counts,
            "class_counts": class_counts,
        }
        return params, {"iterations": factors.iterations, "converged": factors.converged}

    @partial(jit, static_argnums=0)
    def match_classes(
        self, objective: Objective, items: float, key: PRNGKeyArray, prior: Array | None
    ) -> tuple[Params, dict[str, Array]]:
        """`match` for the level whose hidden variable is the class."""
        params, ending = self.match(objective, items, key, prior)
        return {
            **params,
            "prior": params["prior"][0],
            "class_counts": params["class_counts"][0],
        }, ending

    @partial(jit, static_argnums=0)
    def with_gold(self, params: Params, problem: Problem) -> Params:
        """Moments know no labels, so gold items replace their share of the counts afterwards."""
        assert problem.gold is not None
        seen = problem.panel.scatter(jax.nn.one_hot(problem.gold, problem.panel.classes))
        share = seen.sum(1, keepdims=True) / (params["counts"].sum(1, keepdims=True) + 1e-9)
        counts = params["counts"] * jnp.maximum(1 - share, 0) + seen
        return {**params, "counts": counts, "confusion": confusion_from(counts, self.smoothing)}

    @partial(jit, static_argnums=0)
    def decode(self, params: Params, panel: Panel) -> Float[Array, "N K"]:
        """Equation (13), as probabilities."""
        prior = params["prior"] if self.decision == "map" else jnp.ones_like(params["prior"])
        return softmax(log_joint(panel, params["confusion"], prior))[0]

    def memory(self, size: Size) -> int:
        factors = 16 * self.restarts * size.annotators * size.classes**2
        moments = min(STORED_UP_TO, (size.annotators * size.classes) ** self.order)
        return super().memory(size) + 4 * (factors + 4 * moments)


@dataclass(frozen=True, kw_only=True)
class Moments(MomentMatching):
    """Equation (9) over all annotators as one group, whose hidden label is the class."""

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit:
        panel = problem.panel
        params, ending = self.matcher(self.restarts).match_classes(
            self.objective(panel), panel.items, key, problem.class_prior
        )
        if problem.gold is not None:
            params = self.with_gold(params, problem)
        return Fit(
            params={"confusion": params["confusion"], "prior": params["prior"]},
            probabilities=self.decode(params, panel),
            confusion=params["confusion"],
            diagnostics=ending,
        )

    def posterior(self, params: Params, problem: Problem) -> Float[Array, "N K"]:
        return self.decode(params, problem.panel)

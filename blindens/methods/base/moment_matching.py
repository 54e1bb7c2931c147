"""The options of the two methods that match moments."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import jax
import jax.numpy as jnp
from jaxtyping import Array

from blindens import core
from blindens._kernels.compiling import jit
from blindens._kernels.panel import Panel
from blindens._util.options import option
from blindens.core.dawid_skene import Level
from blindens.core.em import confusion_from
from blindens.core.routes import STORED_UP_TO, most_stored
from blindens.data.problem import Counted, Independent, P, Problem, Size
from blindens.methods.base.method import Method


@dataclass(frozen=True, kw_only=True)
class MomentMatching(Method[P]):
    """The options that `Moments` and `Dependent` share.

    Attributes:
        decision: "map" weighs the last decision by the class prior, and "ml" does not.
        order: The highest order of the moments matched.
        route: Whether moments are "stored" or "matrix_free". "auto" chooses by size.
        solver: `core.projected_gradient`, or `core.tensorly_parafac`, which is not batchable.
        restarts: The number of starts of the factorisation that yields the classes.
        max_iter: The most iterations of each factorisation.
        tol: Its stopping rule: see `blindens.core.solve`.
        smoothing: The count added to every cell of a confusion matrix. Projections leave exact
            zeros, and each would give one vote a veto.
    """

    shardable: ClassVar[bool] = True

    decision: Literal["map", "ml"] = "map"
    order: Literal[2, 3] = 3
    route: Literal["auto", "stored", "matrix_free"] = "auto"
    solver: Literal["projected_gradient", "tensorly"] = "projected_gradient"
    restarts: int = option(3, least=1)
    max_iter: int = option(1000, least=1, traced=True)
    tol: float = option(1e-4, least=0)
    smoothing: float = option(0.5, least=0)

    @property
    def batchable(self) -> bool:  # type: ignore[override]
        return self.solver != "tensorly"

    def routing(self) -> dict[str, Any]:
        """The options of `core.objective_for`."""
        return {"order": self.order, "route": "stored" if self.solver == "tensorly" else self.route}

    def solving(self) -> dict[str, Any]:
        """The options of `core.estimate_members`, but for the number of starts."""
        solver = core.tensorly_parafac() if self.solver == "tensorly" else core.projected_gradient()
        numbers = {"smoothing": 1.0 * self.smoothing, "tol": 1.0 * self.tol}
        return {"solver": solver, "max_iter": self.max_iter, **numbers}

    def decide(self, panel: Panel, params: Independent) -> Array:
        """Step 6, by this method's `decision`."""
        confusion, prior = params["confusion"], params["prior"]
        return core.class_posterior(panel, confusion, prior, decision=self.decision)

    @jit
    def with_gold(self, params: Counted, problem: Problem) -> Counted:
        """Moments know no labels, so gold items replace their share of the counts afterwards."""
        assert problem.gold is not None
        seen = problem.panel.scatter(jax.nn.one_hot(problem.gold, problem.panel.classes))
        share = seen.sum(1, keepdims=True) / (params["counts"].sum(1, keepdims=True) + 1e-9)
        counts = params["counts"] * jnp.maximum(1 - share, 0) + seen
        return {**params, "counts": counts, "confusion": confusion_from(counts, self.smoothing)}

    def memory(self, size: Size) -> int:
        factors = 16 * self.restarts * size.annotators * size.classes**2
        most = STORED_UP_TO if self.route == "stored" else most_stored(*size[:3])
        moments = min(most, (size.annotators * size.classes) ** self.order)
        return super().memory(size) + 4 * (factors + 4 * moments)


def counted(level: core.Estimate | Level) -> Counted:
    """A level as a model keeps it."""
    confusion, prior, counts, class_counts = level[:4]
    return Counted(confusion=confusion, prior=prior, counts=counts, class_counts=class_counts)

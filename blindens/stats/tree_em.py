"""EM on the two-level model, from any start. `tree`, group finding and `auto` all run it."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypedDict

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int, PyTree

from blindens._kernels.arrays import AnyArray, einsum, fold, log, normalise, to_host
from blindens._kernels.cells import Cells
from blindens._kernels.compiling import jit
from blindens._kernels.hyperparameters import Hyperparameters
from blindens._kernels.padding import pad
from blindens._kernels.panel import DensePanel
from blindens._kernels.pattern_cells import by_pattern
from blindens._kernels.simplex import best_permutation
from blindens._kernels.split import split
from blindens._util.options import option
from blindens.core.em import confusion_from, zeros_from
from blindens.core.tree import TreeCounts, TreeFit, TreeParams, tree_em
from blindens.data.padding import fit_padded
from blindens.data.problem import Fit, Problem
from blindens.stats.intervals import mean_by

ALIKE = 0.7  # two classes this close, beside the average pair, may be one class split in two


class Counts(TypedDict):
    """The expected counts of [vote, hidden label], [hidden label, class] and classes."""

    votes: Float[Array, "M K K"]
    hidden: Float[Array, "L K K"]
    classes: Float[Array, " K"]


class FittedTree(TypedDict):
    """Γ, Φ and π, each annotator's group, and the counts that an update goes on from."""

    confusion: Float[Array, "M K K"]
    group_confusion: Float[Array, "L K K"]
    prior: Float[Array, " K"]
    group: Int[Array, " M"]
    counts: Counts


class _Search(NamedTuple):
    best: TreeFit
    objective: Float[Array, ""]
    first: TreeParams  # where the first attempt ended


@dataclass(frozen=True, kw_only=True)
class TreeEM(Hyperparameters, traced=True):
    """The options of `Tree`, and its iteration.

    Attributes:
        max_iter: The most iterations from each start.
        tol: Stop once less than this share of probability changes class in an iteration.
        smoothing: The count added to every cell of Γ and Φ.
        shrinkage: Each column of a Φ also gets this many counts from the mean of the starting
            ones, which steadies the groups and lone annotators that have few votes.
        retry: EM can lose a rare class and split a common one in its place. Where two classes end
            up alike, merge them, start each afresh in turn, and keep the best objective.
    """

    max_iter: int = option(300, least=1, traced=True)
    tol: float = option(1e-4, least=0)
    smoothing: float = option(0.1, least=0)
    shrinkage: float = option(3.0, least=0)
    retry: bool = True

    def fit_near(
        self, problem: Problem, groups: tuple[int, ...], posterior: AnyArray
    ) -> Fit[FittedTree]:
        """Start from a rough posterior of the classes, which spares Algorithm 1.

        The likelihood is the same whatever the classes are called, so EM can end with two names
        swapped. Unless gold names them, they get the names that the groups most often give them.
        """
        found = self._fit_near(problem, groups, posterior)
        named = to_host(found.params["group_confusion"]).sum(0)
        if problem.gold is not None or (named.argmax(0) == np.arange(len(named))).all():
            return found
        order = to_host(_best_permutation(named))
        if (order == np.arange(len(order))).all():
            return found
        return self._fit_near(problem, groups, to_host(found.probabilities)[:, order])

    def _fit_near(self, problem: Problem, groups: tuple[int, ...], posterior: AnyArray) -> Fit:
        count = max(groups) + 1

        def run(problem: Problem, cells: Cells, start: AnyArray) -> Fit[FittedTree]:
            real = np.arange(cells.groups) < count
            return self._run(problem, cells, _start_from(cells, start), None, real)

        def fit(wider: Problem) -> Fit[FittedTree]:
            panel, start = wider.panel, pad(posterior, wider.panel.items)
            group = pad(np.array(groups), panel.annotators, panel.annotators - 1)
            if not isinstance(panel, DensePanel) or not (
                patterns := by_pattern(panel, group, wider.known())
            ):
                return run(wider, split(panel, group), start)
            cells, item, example = patterns
            found = run(wider.take(example), cells, mean_by(item, to_host(start), len(example)))
            return replace(found, probabilities=to_host(found.probabilities)[item])

        found = fit_padded(fit, replace(problem, groups=None, features=None), tight=True)
        params, counts = found.params, found.params["counts"]
        params["group_confusion"], counts["hidden"] = jax.device_put(
            [to_host(x)[:count] for x in (params["group_confusion"], counts["hidden"])]
        )
        return found

    def fit_from(
        self, problem: Problem, cells: Cells, start: TreeParams, past: Counts | None = None
    ) -> Fit[FittedTree]:
        """Run EM from `start`. `past` holds expected counts of earlier items."""
        problem = replace(problem, groups=None, features=None)
        return self._run(problem, cells, start, past, np.ones(cells.groups, bool))

    @partial(jit, size=lambda self, problem, *_: problem.panel.slots)
    def _run(
        self,
        problem: Problem,
        cells: Cells,
        start: TreeParams,
        past: Counts | None,
        real: Bool[Array, " L"],
    ) -> Fit[FittedTree]:
        """The groups that are not `real` only fill a padded shape."""
        retry = self.retry and past is None and cells.classes > 2
        problem, counted = problem.packed() if problem.panel.mesh else problem, real[:, None, None]
        start = jax.tree.map(lambda x: x.astype(float), start)
        mean = (start.group_confusion * counted).sum(0) / real.sum()
        added = self.smoothing, self.smoothing + self.shrinkage * mean, 1 / cells.classes
        em = partial(
            tree_em,
            cells,
            tol=self.tol,
            smoothing=TreeParams._make(added),
            prior=problem.class_prior,
            gold=problem.gold,
            sampled=problem.sampled() * (1 if cells.real is None else cells.real),
            past=past and TreeCounts(**past),
        )
        grouped = jnp.bincount(cells.group, length=cells.groups)[:, None, None] > 1
        fitted: PyTree = (grouped & counted)[cells.group], counted, True

        def attempt(number: Array, search: _Search) -> _Search:
            merged, alike = _merged(search.first, number, real)
            steps = jnp.where((number == 0) | (alike & (real.sum() > 2)), self.max_iter, 0)
            fit = em(_where(number == 0, start, merged), max_iter=steps)
            log_priors = (
                (count * log(x) * mask).sum()
                for count, x, mask in zip(added, fit.params, fitted, strict=True)
            )
            objective = fit.log_likelihood + sum(log_priors)
            best = _where(objective > search.objective + 1, (fit, objective), search[:2])
            return _Search(*best, _where(number == 0, fit.params, search.first))  # type: ignore[call-arg]

        blank = zeros_from(partial(em, max_iter=self.max_iter), start)
        nothing = _Search(blank, jnp.array(-jnp.inf, float), start)
        best, objective, _ = lax.fori_loop(0, 3 if retry else 1, attempt, nothing)
        gamma, phi, prior = best.params
        return Fit(
            params=FittedTree(
                confusion=gamma,
                group_confusion=phi,
                prior=prior,
                group=cells.group,
                counts=best.counts._asdict(),
            ),
            probabilities=best.posterior,
            confusion=einsum("mvh,mhk->mvk", gamma, phi[cells.group]),
            diagnostics={
                "iterations": best.iterations,
                "converged": best.converged,
                "objective": objective,
            },
        )


_best_permutation = jit(best_permutation)


def _where(condition: Array, first: PyTree, second: PyTree) -> PyTree:
    return jax.tree.map(partial(jnp.where, condition), first, second)


def _merged(params: TreeParams, which: Array, real: Array) -> tuple[TreeParams, Array]:
    """Give one of the two closest classes the other's items, and whether they are `ALIKE`."""
    phi, prior, classes = params.group_confusion, params.prior, len(params.prior)
    roots, eye = jnp.sqrt(phi) * real[:, None, None], jnp.eye(classes)
    overlap = einsum("lhj,lhk->jk", roots, roots)
    distance = jnp.sqrt(jnp.maximum(real.sum() - overlap, 0))  # Hellinger
    closest = jnp.argmin(jnp.where(eye, jnp.inf, distance))
    pair = jnp.array(jnp.divmod(closest, classes))
    kept, freed = pair[which % 2], pair[1 - which % 2]
    both = (phi[..., pair] * normalise(prior[pair])).sum(-1)
    phi = phi.at[..., kept].set(both).at[..., freed].set((eye[freed] + 1 / classes) / 2)
    prior = prior.at[kept].set(prior[pair].sum()).at[freed].set(0.1 / classes)
    alike = distance.ravel()[closest] * classes * (classes - 1) < ALIKE * distance.sum()
    return params._replace(group_confusion=phi, prior=normalise(prior)), alike


@jit
def _start_from(cells: Cells, posterior: Float[Array, "N K"]) -> TreeParams:
    """The counts that follow if each group's hidden label is its members' shares of votes."""
    eye = jnp.broadcast_to(jnp.eye(cells.classes), (len(cells.group), cells.classes, cells.classes))

    def block(part: Cells, counted: Array, posterior: Array) -> tuple[None, tuple]:
        votes = part.gather(eye)
        hidden = normalise(votes**2) * (votes.sum(-1, keepdims=True) > 0)
        posterior = posterior * counted[:, None]
        classes = jnp.broadcast_to(part.of_items(posterior), hidden.shape)
        items = fold(jnp.add, classes)[..., None]
        return None, (part.scatter(hidden * items), part.outer(hidden, classes), posterior.sum(0))

    votes, hidden, classes = cells.in_blocks(block, posterior, width=cells.classes)[1]
    return TreeParams(confusion_from(votes, 0.5), confusion_from(hidden, 0.5), normalise(classes))

"""EM on the two-level model, from any start. `tree`, group finding and `auto` all run it."""

from dataclasses import dataclass, replace
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from blindens.core.arrays import einsum, log, normalise
from blindens.core.compiling import jit
from blindens.core.em import Convergence, confusion_from, iterate, movement
from blindens.core.grouped import Cells, split
from blindens.core.tree import TreeParams, tree_e_step
from blindens.methods.base import Fit, Params, Problem, option

ALIKE = 0.7  # two classes this close, beside the average pair, may be one class split in two


@dataclass(frozen=True, kw_only=True)
class TreeEM:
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

    max_iter: int = option(300, least=1)
    tol: float = option(1e-4, least=0)
    smoothing: float = option(0.1, least=0)
    shrinkage: float = option(3.0, least=0)
    retry: bool = True

    def fit_near(self, problem: Problem, groups: tuple[int, ...], posterior: Array) -> Fit:
        """Start from a rough posterior of the classes, which spares Algorithm 1."""
        cells = split(problem.panel, groups)
        return self.fit_from(problem, cells, _start_from(cells, posterior))

    def fit_from(
        self, problem: Problem, cells: Cells, start: TreeParams, past: Params | None = None
    ) -> Fit:
        """Run EM from `start`. `past` holds expected counts of items that are no longer at hand."""
        return self._run(replace(problem, groups=None, features=None), cells, start, past)

    @partial(jit, static_argnums=0)
    def _run(self, problem: Problem, cells: Cells, start: TreeParams, past: Params | None) -> Fit:
        retry = self.retry and past is None and cells.classes > 2 and cells.groups > 2
        earlier = past or {"votes": 0, "hidden": 0, "classes": 0}
        alone = (jnp.bincount(cells.group, length=cells.groups)[cells.group] == 1)[:, None, None]
        problem = problem if problem.panel.mesh is None else problem.packed()
        eye, start = jnp.eye(cells.classes), jax.tree.map(lambda x: x.astype(float), start)
        start = start._replace(confusion=jnp.where(alone, eye, start.confusion))
        pseudo = self.smoothing + self.shrinkage * start.group_confusion.mean(0)

        def step(state: tuple) -> tuple[tuple, Array]:
            params, before = state[1], state[2]
            posterior, seen = tree_e_step(cells, params, problem.gold)
            counts = {
                "votes": seen.votes + earlier["votes"],
                "hidden": seen.hidden + earlier["hidden"],
                "classes": problem.class_counts(posterior) + earlier["classes"],
            }
            following = TreeParams(
                jnp.where(alone, eye, confusion_from(counts["votes"], self.smoothing)),
                confusion_from(counts["hidden"], pseudo),
                problem.prior_from(posterior, earlier["classes"]),
            )
            objective = seen.log_likelihood + log(params.prior).mean()
            objective += (pseudo * log(params.group_confusion)).sum()
            objective += self.smoothing * (log(params.confusion) * ~alone).sum()
            return (params, following, posterior, counts, objective), movement(before, posterior)

        def initial(params: TreeParams) -> tuple:
            counts = dict(zip(("votes", "hidden", "classes"), params, strict=True))
            posterior = jnp.zeros((problem.panel.items, cells.classes))
            return params, params, posterior, counts, jnp.array(-jnp.inf, float)

        def attempt(number: Array, carry: tuple) -> tuple:
            best, first = carry
            merged, alike = _merged(first, number)
            params = jax.tree.map(partial(jnp.where, number == 0), start, merged)
            steps = jnp.where((number == 0) | alike, self.max_iter, 0)
            run = iterate(step, initial(params), max_iter=steps, tol=self.tol)
            better = run[0][-1] > best[0][-1] + 1
            best = jax.tree.map(partial(jnp.where, better), run, best)
            return best, jax.tree.map(partial(jnp.where, number == 0), run[0][0], first)

        nothing = initial(start), Convergence(jnp.array(0), jnp.array(False))
        state, ending = lax.fori_loop(0, 3 if retry else 1, attempt, (nothing, start))[0]
        params, _, posterior, counts, objective = state
        return Fit(
            params={**params._asdict(), "group": cells.group, "counts": counts},
            probabilities=posterior,
            confusion=einsum("mvh,mhk->mvk", params.confusion, params.group_confusion[cells.group]),
            diagnostics={**ending._asdict(), "objective": objective},
        )


def _merged(params: TreeParams, which: Array) -> tuple[TreeParams, Array]:
    """Give one of the two closest classes the other's items, and whether they are `ALIKE`."""
    phi, prior, classes = params.group_confusion, params.prior, len(params.prior)
    roots, eye = jnp.sqrt(phi), jnp.eye(classes)
    distance = jnp.sqrt(jnp.maximum(len(phi) - einsum("lhj,lhk->jk", roots, roots), 0))  # Hellinger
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

    def block(part: Cells, fresh: Array, posterior: Array) -> tuple[None, tuple[Array, Array]]:
        votes = part.gather(eye)
        hidden = (
            normalise(votes**2) * (votes.sum(-1, keepdims=True) > 0) * part.of_items(fresh[:, None])
        )
        classes = jnp.broadcast_to(part.of_items(posterior), hidden.shape)
        return None, (part.scatter(hidden), part.outer(hidden, classes))

    votes, hidden = cells.in_blocks(block, posterior, width=cells.classes)[1]
    return TreeParams(
        confusion_from(votes, 0.5), confusion_from(hidden, 0.5), normalise(posterior.sum(0))
    )

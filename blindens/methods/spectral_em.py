"""Zhang, Chen, Zhou and Jordan (2014): Dawid-Skene EM, started from a tensor decomposition.

The annotators are dealt into three views, and a view of an item is the mean of its one-hot votes.
Moments are summed on the device. The decomposition runs on the host, in float64.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from blindens.core.arrays import einsum, normalise, over_items, softmax
from blindens.core.compiling import jit
from blindens.core.em import confusion_from, log_joint
from blindens.core.panel import Panel
from blindens.methods.base import Fit, Params, Problem, Size, option
from blindens.methods.dawid_skene import DawidSkene

BLOCK_CELLS = 2**18
LEAST_SINGULAR_VALUE = 1e-6  # relative to the largest; float32 moments resolve no less
LEAST_CHANCE = 1e-2  # times 1 / K: the floor on the start's confusion entries and class shares


@dataclass(frozen=True, kw_only=True)
class SpectralEM(DawidSkene):
    """Annotators are independent given the class. EM starts from a method of moments.

    Where the moments cannot identify the classes, EM starts from majority vote, with a notice.

    Attributes:
        restarts: How many random deals into views to try. The most likely start is kept.
        max_classes: The most classes for which the K x K x K tensor is built.
    """

    batchable: ClassVar[bool] = False
    shardable: ClassVar[bool] = False

    restarts: int = option(3, least=1)
    max_classes: int = option(64, least=2)

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit:  # type: ignore[override]
        problem = _packed(problem)
        obstacle = self._obstacle(problem.panel.annotators, problem.panel.classes)
        start = None if obstacle else self.spectral_start(problem, key)
        if start is not None:
            fit, notices = self._refine(problem, start, key), []
        else:
            fit = super().fit(problem, key)
            notices = [
                "The spectral start could not be estimated, because "
                f"{obstacle or 'the votes are too few or too alike to tell every class apart'}. "
                "EM started from majority vote."
            ]
        diagnostics = {**fit.diagnostics, "spectral_start": start is not None}
        return replace(fit, diagnostics=diagnostics, notices=tuple(notices))

    def spectral_start(self, problem: Problem, key: PRNGKeyArray) -> Params | None:
        """The moment estimate of `confusion` and `prior`, or None if the moments are singular."""
        rng = np.random.default_rng(np.asarray(jax.random.key_data(key)))
        best, highest = None, -np.inf
        for _ in range(self.restarts):
            view = rng.permutation(problem.panel.annotators).astype(np.int32) % 3
            cross, triple = (np.asarray(x, float) for x in _moments(problem.panel, view))
            try:
                with (
                    _tensorly_seeded(int(rng.integers(2**32))),
                    np.errstate(all="raise", under="ignore"),
                ):
                    params = _estimate(cross, triple, view)
            except (np.linalg.LinAlgError, FloatingPointError):
                continue
            if problem.class_prior is not None:
                params["prior"] = problem.class_prior
            if (likelihood := float(_likelihood(problem.panel, params))) > highest:
                best, highest = params, likelihood
        return best

    def memory(self, size: Size) -> int:
        if self._obstacle(size.annotators, size.classes):
            return super().memory(size)
        return super().memory(size) + 64 * size.classes**3 + 12 * size.items * size.classes

    def _obstacle(self, annotators: int, classes: int) -> str:
        if annotators < 3:
            return "it takes three annotators"
        if classes < 2:
            return "it takes two classes"
        if classes > self.max_classes:
            return f"{classes:,} classes are more than max_classes ({self.max_classes})"
        return ""

    @partial(jit, static_argnums=0)
    def _refine(self, problem: Problem, params: Params, key: PRNGKeyArray) -> Fit:
        blank, _ = self.start(problem, key)
        return self.run(problem, blank, self.e_step(params, problem))


_packed = jit(Problem.packed)


@jit
def _likelihood(panel: Panel, params: Params) -> Array:
    return softmax(log_joint(panel, params["confusion"], params["prior"]))[1].mean()


@jit
def _moments(
    panel: Panel, view: Int[Array, " M"]
) -> tuple[Float[Array, "M K 3 K"], Float[Array, "K K K"]]:
    """The mean product of each annotator's vote with each view, and of the three views."""
    classes = panel.classes
    member = normalise(jax.nn.one_hot(view, 3), axis=0)
    table = member[:, None, :, None] * jnp.eye(classes)[:, None, :]
    views = panel.gather(table.reshape(panel.annotators, classes, -1))

    def block(fresh: Array, views: Array) -> tuple[None, Array]:
        first, second, third = jnp.split(views, 3, axis=1)
        return None, einsum("ni,nj,nk->ijk", first * fresh[:, None], second, third)

    triple = over_items(block, (views,), (0,), block=max(BLOCK_CELLS // classes**2, 64))[1]
    return panel.scatter(views).reshape(table.shape) / panel.items, triple / panel.items


def _estimate(cross: np.ndarray, triple: np.ndarray, view: np.ndarray) -> Params:
    """Every annotator's confusion matrix, from the moments of `_moments`."""
    classes = len(triple)
    pairs = np.stack([cross[view == g].mean(0) for g in range(3)]).swapaxes(1, 2)  # [3, 3, K, K]
    means, shares = [], []
    for a, b, c in (1, 2, 0), (2, 0, 1), (0, 1, 2):
        # These carry views a and b into view c's coordinates, which makes the moments symmetric.
        from_a, from_b = pairs[c, b] @ _inverse(pairs[a, b]), pairs[c, a] @ _inverse(pairs[b, a])
        second = from_a @ pairs[a, b] @ from_b.T
        third = np.einsum(
            "pi,qj,ijk->pqk", from_a, from_b, triple.transpose(a, b, c), optimize=True
        )
        mean, share = _components(second, third)
        means.append(mean)
        shares.append(share)
    prior = np.mean(shares, 0)
    counts = np.zeros((len(view), classes, classes))
    for g in range(3):
        others = view != g  # an annotator is independent of the two views that they are not in
        counts[others] += cross[others, :, g] @ _inverse(prior[:, None] * means[g].T)
    return _floored(counts, prior)


@jit
def _floored(counts: Array, prior: Array) -> Params:
    floor = LEAST_CHANCE / len(prior)
    confusion = confusion_from(normalise(jnp.maximum(counts, 0), axis=1), floor)
    return {"confusion": confusion, "prior": normalise(normalise(prior) + floor)}


def _components(second: np.ndarray, third: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of a view under each class, [vote, class], and the class shares."""
    from scipy.optimize import linear_sum_assignment
    from tensorly.decomposition import symmetric_parafac_power_iteration

    basis, values, _ = np.linalg.svd((second + second.T) / 2)
    whiten = basis / np.sqrt(values)
    tensor = np.einsum("ijk,ip,jq,kr->pqr", third, whiten, whiten, whiten, optimize=True)
    tensor = tensor + tensor.transpose(1, 2, 0) + tensor.transpose(2, 0, 1)
    tensor = (tensor + tensor.swapaxes(0, 1)) / 6
    scales, vectors = symmetric_parafac_power_iteration(
        tensor, rank=len(tensor), n_repeat=5, n_iteration=5
    )
    means = (basis * np.sqrt(values)) @ (vectors * scales)
    order = linear_sum_assignment(means / np.abs(means).sum(0), maximize=True)[1]
    return means[:, order], scales[order] ** -2.0


def _inverse(matrix: np.ndarray) -> np.ndarray:
    values = np.linalg.svd(matrix, compute_uv=False)
    if not values[-1] > LEAST_SINGULAR_VALUE * values[0]:
        raise np.linalg.LinAlgError
    return np.linalg.inv(matrix)


@contextmanager
def _tensorly_seeded(seed: int) -> Iterator[None]:
    """tensorly's power method draws from NumPy's global generator: seed it, then put it back."""
    import tensorly

    state = np.random.get_state()
    np.random.seed(seed)
    try:
        with tensorly.backend_context("numpy", local_threadsafe=True):
            yield
    finally:
        np.random.set_state(state)

"""Zhang, Chen, Zhou and Jordan (2014): Dawid-Skene EM, started from a tensor decomposition.

The annotators are split into three views, and a view of an item is the mean of its one-hot votes.
Singular moments give NaN and not an error, so that the whole fit runs under `jit` and `vmap`.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import ClassVar

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from blindens._kernels.arrays import einsum, normalise
from blindens._kernels.blocks import over_items
from blindens._kernels.compiling import jit
from blindens._kernels.panel import Panel
from blindens._kernels.simplex import best_permutation
from blindens._util.options import option
from blindens.core.dawid_skene import e_step
from blindens.core.em import confusion_from
from blindens.data.problem import Counted, Fit, Independent, Problem, Size
from blindens.methods.dawid_skene import DawidSkene

BLOCK_CELLS = 2**18
LEAST_SINGULAR_VALUE = 1e-6  # relative to the largest; float32 moments resolve no less
LEAST_CHANCE = 1e-2  # times 1 / K: the floor on the start's confusion entries and class shares
ROTATIONS = (1, 2, 0), (2, 0, 1), (0, 1, 2)  # the paper's (a, b, c), in the order of c


@dataclass(frozen=True, kw_only=True)
class SpectralEM(DawidSkene, padding=True, traced=True):
    """Zhang, Chen, Zhou and Jordan (2014): Dawid-Skene, started from a tensor decomposition.

    Use it where majority vote is a poor start for EM. With fewer than three annotators, singular
    moments or more than `max_classes` classes, EM starts from majority vote after all, and the
    summary says so. A start costs O(VK + NK³ + K⁴), for V votes, N items and K classes. The EM that
    follows, with its `smoothing`, `max_iter` and `tol`, is that of `DawidSkene`.

    It was checked against the authors' code, `zhangyuc/SpectralMethodsMeetEM`. Their form is
    `restarts=1, power_starts=100, power_steps=100, even_prior=True, max_iter=10, tol=0`. Under any
    options, the tensor's components are matched to the classes by linear assignment.

    Attributes:
        restarts: How many random splits of the annotators into three views to try. The most likely
            start is kept.
        max_classes: The most classes for which the K x K x K tensor is built.
        power_starts: The random starts of the tensor power method, for each class.
        power_steps: Its steps from each start, and again from the best.
        even_prior: Hold the classes equally likely, unless their balance is given.

    Examples:
        >>> from blindens import aggregate
        >>> votes = 20 * [[0, 0, 0], [1, 1, 1]] + [[0, 0, 1], [1, 0, 1], [0, 1, 1]]
        >>> result = aggregate(votes, method=SpectralEM())
        >>> result.labels.tolist()[-3:], result.diagnostics["spectral_start"]
        ([0, 1, 1], True)
    """

    shardable: ClassVar[bool] = False

    restarts: int = option(3, least=1)
    max_classes: int = option(64, least=2)
    power_starts: int = option(5, least=1)
    power_steps: int = option(15, least=1)
    even_prior: bool = False

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[Counted]:
        fit = self._fit(problem, key)
        with suppress(jax.errors.TracerBoolConversionError):  # a batch has only the diagnostic
            if not fit.diagnostics["spectral_start"]:
                obstacle = self._obstacle(problem.panel.annotators, problem.panel.classes)
                summary = (
                    "The spectral start could not be estimated, because "
                    f"{obstacle or 'the votes are too few or too alike to tell every class apart'}"
                    ". EM started from majority vote."
                )
                return replace(fit, summary=summary)
        return fit

    @jit
    def _fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[Counted]:
        problem, classes = problem.packed(), problem.panel.classes
        if self.even_prior and problem.class_prior is None:
            problem = replace(problem, class_prior=jnp.full(classes, 1 / classes))
        (blank, posterior), found = self.start(problem, key), jnp.array(False)
        if not self._obstacle(problem.panel.annotators, classes):
            params, found = self.spectral_start(problem, key)
            posterior = jnp.where(found, e_step(problem.panel, **params)[0], posterior)
        fit = self.run(problem, blank, posterior)
        return replace(fit, diagnostics={**fit.diagnostics, "spectral_start": found})

    def spectral_start(
        self, problem: Problem, key: PRNGKeyArray
    ) -> tuple[Independent, Bool[Array, ""]]:
        """The most likely split's estimate, and whether any split's moments gave one."""
        panel = problem.panel

        def from_split(key: PRNGKeyArray) -> tuple[Independent, Array]:
            shuffling, starting = jax.random.split(key)
            view = jax.random.permutation(shuffling, panel.annotators) % 3
            params, found = self._estimate(*_moments(panel, view), view, starting)
            if problem.class_prior is not None:
                params["prior"] = problem.class_prior
            return params, jnp.where(found, e_step(panel, **params)[1].mean(), -jnp.inf)

        params, likelihood = lax.map(from_split, jax.random.split(key, self.restarts))
        best = likelihood.argmax()
        return jax.tree.map(lambda x: x[best], params), jnp.isfinite(likelihood[best])

    def memory(self, size: Size) -> int:
        if self._obstacle(size.annotators, size.classes):
            return super().memory(size)
        tensors = 64 * size.classes**3 + 12 * self.power_starts * size.classes**2
        return super().memory(size) + tensors + 12 * size.items * size.classes

    def _obstacle(self, annotators: int, classes: int) -> str:
        if annotators < 3:
            return "it takes three annotators"
        if classes < 2:
            return "it takes two classes"
        if classes > self.max_classes:
            return f"{classes:,} classes are more than max_classes ({self.max_classes})"
        return ""

    def _estimate(
        self,
        cross: Float[Array, "M K 3 K"],
        triple: Float[Array, "K K K"],
        view: Int[Array, " M"],
        key: PRNGKeyArray,
    ) -> tuple[Independent, Bool[Array, ""]]:
        """Every annotator's confusion matrix from `_moments`, and whether they were regular."""
        classes, member = len(triple), jax.nn.one_hot(view, 3)
        pairs = einsum("mg,mihj->ghij", normalise(member, axis=0), cross)

        def of_view(order: Array, triple: Array, key: PRNGKeyArray) -> tuple[Array, Array]:
            a, b, c = order
            # These carry views a and b into view c's coordinates, so that moments are symmetric.
            inverse = _inverse(pairs[a, b])
            from_a = einsum("pj,ji->pi", pairs[c, b], inverse)
            from_b = einsum("qi,ji->qj", pairs[c, a], inverse)
            second = einsum("pi,ij,qj->pq", from_a, pairs[a, b], from_b)
            return self._components(second, einsum("pi,qj,ijk->pqk", from_a, from_b, triple), key)

        triples = jnp.stack([triple.transpose(order) for order in ROTATIONS])
        means, shares = jax.vmap(of_view)(jnp.array(ROTATIONS), triples, jax.random.split(key, 3))
        prior = shares.mean(0)
        unmix = jax.vmap(_inverse)(prior[:, None] * means.mT)
        # An annotator is independent of the two views that they are not in.
        counts = einsum("mg,migj,gjk->mik", 1 - member, cross, unmix)
        floor = LEAST_CHANCE / classes
        params: Independent = {
            "confusion": confusion_from(normalise(jnp.maximum(counts, 0), axis=1), floor),
            "prior": normalise(normalise(prior) + floor),
        }
        return params, jnp.isfinite(counts).all()

    def _components(
        self, second: Float[Array, "K K"], third: Float[Array, "K K K"], key: PRNGKeyArray
    ) -> tuple[Float[Array, "K K"], Float[Array, " K"]]:
        """The mean of a view under each class, [vote, class], and the class shares."""
        basis, values, _ = jnp.linalg.svd(_finite(second + second.T) / 2)
        whiten = basis / jnp.sqrt(values)
        tensor = einsum("ijk,ip,jq,kr->pqr", third, whiten, whiten, whiten)
        tensor = tensor + tensor.transpose(1, 2, 0) + tensor.transpose(2, 0, 1)
        tensor = (tensor + tensor.swapaxes(0, 1)) / 6
        starts = jax.random.normal(key, (len(tensor), self.power_starts, len(tensor)))
        scales, vectors = _power_method(tensor, starts, self.power_steps)
        means = einsum("ip,kp,k->ik", basis * jnp.sqrt(values), vectors, scales)
        order = best_permutation(_finite(means / jnp.abs(means).sum(0)))
        return means[:, order], scales[order] ** -2.0


def _moments(
    panel: Panel, view: Int[Array, " M"]
) -> tuple[Float[Array, "M K 3 K"], Float[Array, "K K K"]]:
    """The mean product of each annotator's vote with each view, and of the three views."""
    classes = panel.classes
    member = normalise(jax.nn.one_hot(view, 3), axis=0)
    table = member[:, None, :, None] * jnp.eye(classes)[:, None, :]
    views = panel.gather(table.reshape(panel.annotators, classes, -1))

    def block(counted: Array, views: Array) -> tuple[None, Array]:
        first, second, third = jnp.split(views, 3, axis=1)
        return None, einsum("ni,nj,nk->ijk", first * counted[:, None], second, third)

    triple = over_items(block, (views,), (0,), block=max(BLOCK_CELLS // classes**2, 64))[1]
    return panel.scatter(views).reshape(table.shape) / panel.items, triple / panel.items


def _power_method(
    tensor: Float[Array, "K K K"], starts: Float[Array, "K S K"], steps: int
) -> tuple[Float[Array, " K"], Float[Array, "K K"]]:
    """The λ and rows v of T = Σ λ v⊗v⊗v, by the robust power method of Anandkumar et al. (2014)."""

    def climb(tensor: Array, v: Array) -> tuple[Array, Array]:
        def step(_: Array, v: Array) -> Array:
            v = einsum("ijk,sj,sk->si", tensor, v, v)
            return v / jnp.linalg.norm(v, axis=1, keepdims=True)

        v = lax.fori_loop(0, steps, step, v)
        return einsum("ijk,si,sj,sk->s", tensor, v, v, v), v

    def deflate(tensor: Array, starts: Array) -> tuple[Array, tuple[Array, Array]]:
        values, vectors = climb(tensor, starts)
        (value,), (v,) = climb(tensor, vectors[values.argmax(), None])
        return tensor - value * v[:, None, None] * v[:, None] * v, (value, v)

    return lax.scan(deflate, tensor, starts)[1]


def _inverse(matrix: Float[Array, "K K"]) -> Float[Array, "K K"]:
    """NaN if the matrix is singular."""
    left, values, right = jnp.linalg.svd(_finite(matrix))
    regular = values[-1] > LEAST_SINGULAR_VALUE * values[0]
    return jnp.where(regular, einsum("ki,k,jk->ij", right, 1 / values, left), jnp.nan)


def _finite(matrix: Array) -> Array:
    """Zeros in place of a matrix that holds NaN, on which an iterative solver might never end."""
    return jnp.where(jnp.isfinite(matrix).all(), matrix, 0)

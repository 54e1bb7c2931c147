"""The skeleton of the methods that model groups of annotators in a `VoteList`."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

import jax
import numpy as np
from jaxtyping import PRNGKeyArray
from numpy.random import Generator

from blindens._util.options import option
from blindens.core.em import Convergence
from blindens.data.padding import by_blocks
from blindens.data.problem import Fit, Params, Problem, Size
from blindens.methods.base.method import Method
from blindens.stats.grouping import with_newcomers


class Estimated(NamedTuple):
    """Parameters, how the EM that gave them ended, and a sentence on the groups."""

    params: Params
    ending: Convergence
    summary: str = ""


@dataclass(frozen=True, kw_only=True)
class ListMethod(Method[Params]):
    """Estimate the parameters on a sample of the items, and then label all items in blocks.

    The parameters hold each annotator's `group`, and the expected `counts` that an update adds to.

    Attributes:
        width: The numbers that a kernel holds for each vote, if the votes have no classes.
        by_annotator: The parameters with a row per annotator that EM leaves as they are.
        find_groups: Whether to look for groups, if none are given.
        max_iter: The most iterations.
    """

    uses_groups, uses_prior = True, False
    width: ClassVar[int] = 1
    by_annotator: ClassVar[tuple[str, ...]] = ()

    find_groups: bool = True
    max_iter: int = option(200, least=1)

    @abstractmethod
    def estimate(self, sample: Problem, whole: Problem, generator: Generator) -> Estimated:
        """Find the groups and all parameters from a `sample` of the `whole` problem."""

    @abstractmethod
    def resume(self, params: Params, sample: Problem) -> Estimated:
        """Run EM on new items, on top of the counts in `params`."""

    @abstractmethod
    def correlations(self, params: Params) -> np.ndarray:
        """For each group, the correlation of its members' errors."""

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[Params]:
        return self._as_fit(self.estimated(problem, _generator(key)), problem)

    def estimated(self, problem: Problem, generator: Generator) -> Estimated:
        """Run `estimate` on a sample, and scale its counts to the whole problem."""
        sample = problem.sample(generator, problem.panel.classes or self.width)
        found = self.estimate(sample, problem, generator)
        scale = problem.panel.slots / sample.panel.slots
        return found._replace(params=_scaled(found.params, scale))

    def update(self, params: Params, problem: Problem, key: PRNGKeyArray) -> Fit[Params]:
        """Incremental EM. A newcomer stands alone, and starts as the spare annotator."""
        sample = problem.sample(_generator(key), problem.panel.classes or self.width)
        count, scale = problem.panel.annotators, problem.panel.slots / sample.panel.slots
        like = np.minimum(np.arange(count), len(params["group"]) - 1)
        grown = {name: params[name][like] for name in self.by_annotator}
        grown["group"] = np.array(with_newcomers(params["group"], count))
        found = self.resume(_scaled({**params, **grown}, 1 / scale), sample)
        return self._as_fit(found._replace(params=_scaled(found.params, scale)), problem)

    def memory(self, size: Size) -> int:
        return 16 * size.votes + 8 * size.classes * (size.items + 4 * size.annotators)

    def _as_fit(self, found: Estimated, problem: Problem) -> Fit[Params]:
        return Fit(
            params=found.params,
            probabilities=by_blocks(partial(self.posterior, found.params), problem),
            diagnostics=found.ending._asdict(),
            groups=tuple(found.params["group"].tolist()),
            summary=found.summary,
        )


def _generator(key: PRNGKeyArray) -> Generator:
    """NumPy's generator for the seed that made the key, whose low word comes last."""
    return np.random.default_rng(jax.random.key_data(key).tolist()[::-1])


def _scaled(params: Params, scale: float) -> Params:
    return {**params, "counts": jax.tree.map(lambda x: x * scale, params["counts"])}

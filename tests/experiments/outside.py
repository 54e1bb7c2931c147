"""What a researcher keeps outside the package: methods, a record and a report."""

from dataclasses import dataclass
from typing import ClassVar

import jax
import numpy as np

from blindens.methods import Fit, Majority, Method

TINY = "data=synthetic data.items=200 data.annotators=6 data.groups=3"
FILES = "data=files data.votes=votes.csv data.truth=truth.csv"
SPY = "tests.experiments.outside.Spy"

seen = []
"""Each problem that Spy was given."""
interrupt_at = []


@dataclass(frozen=True, kw_only=True)
class Spy(Method):
    """Trusts one annotator, and keeps what it was shown."""

    uses_groups: ClassVar = True
    uses_features: ClassVar = "optional"

    trusted: int = 0
    broken: bool = False

    def fit(self, problem, key):
        if self.broken:
            raise RuntimeError("no luck")
        if len(seen) in interrupt_at:
            raise KeyboardInterrupt
        seen.append(problem)
        return Fit(params={}, probabilities=self.posterior({}, problem))

    def posterior(self, params, problem):
        return problem.panel.tallies(jax.nn.one_hot(self.trusted, problem.panel.annotators))


@dataclass(frozen=True, kw_only=True)
class Unbatched(Majority):
    batchable: ClassVar = False


@dataclass(frozen=True, kw_only=True)
class Telling(Majority):
    """Majority vote with the classes' names shifted, and diagnostics of every type."""

    def fit(self, problem, key):
        told = {"loss": {"last": 1.5, "curve": [2, 1.5]}, "mood": "calm", "accuracy": 7}
        shifted = jax.numpy.roll(self.posterior({}, problem), 1, 1)
        return Fit(params={}, probabilities=shifted, diagnostics={**told, "other": object()})


def record(result, dataset):
    return {"voters": len(dataset.votes.annotators), "table": result.probabilities.to_numpy()}


def report(outcome):
    shapes = [np.shape(outcome.arrays(row)["table"]) for _, row in outcome.table.iterrows()]
    outcome.write("shapes.txt", str(shapes))

"""The fit that free answers and questions share: EM in which a group's votes count for less."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from blindens._kernels.padding import pad
from blindens.data.problem import Params, Problem
from blindens.data.vote_list import VoteList
from blindens.methods.base.listed import Estimated, ListMethod
from blindens.stats.dependence import FAINT, Dependence
from blindens.stats.grouping import describe_groups, have_members, in_order, remembered
from blindens.stats.pair_sample import PairSample

COPY = 0.9  # the correlation of copies: just under 1, so that they still win a tie


@dataclass(frozen=True, kw_only=True)
class Discounted(ListMethod):
    """Each vote is divided by its group's design effect. The parameters hold each `correlation`.

    Attributes:
        least_correlation: A group whose errors correlate by less than this is not discounted.
    """

    least_correlation: ClassVar[float] = 0.2

    def start(self, votes: VoteList) -> Params:
        """The parameters that are read off the votes before EM."""
        return {}

    @abstractmethod
    def run(self, params: Params, problem: Problem) -> Estimated:
        """Run EM, given the `start`, the groups, their correlations and any earlier counts."""

    @abstractmethod
    def agreement(self, pairs: PairSample) -> Dependence:
        """How far each pair of annotators agrees, rightly or not."""

    @abstractmethod
    def errors(self, params: Params, pairs: PairSample, uniform: np.ndarray) -> Dependence:
        """How far each pair errs together, given truths drawn by a `uniform` number per item."""

    def informative(self, params: Params, problem: Problem) -> Problem:
        """The part of the votes that can show who repeats whom, given the `start`."""
        return problem

    def estimate(self, sample: Problem, whole: Problem, generator: Generator) -> Estimated:
        fixed, count, summary = self.start(sample.vote_list), sample.panel.annotators, ""
        pairs = PairSample(self.informative(fixed, sample), generator, max(1, sample.panel.classes))
        uniform = generator.random(pairs.votes.items)

        @remembered
        def errors(groups: np.ndarray) -> Dependence:
            # A group has one vote while it is tested, or its members would confirm each other.
            params = {**fixed, "group": groups, "correlation": 1.0 * have_members(groups)}
            return self.errors(self.run(params, pairs.problem).params, pairs, uniform)

        groups = np.arange(count) if sample.groups is None else np.array(sample.groups)
        copied = np.zeros(count, bool)
        if sample.groups is None and self.find_groups:
            agreement = self.agreement(pairs)
            groups = pairs.groups(agreement, errors, self.least_correlation)
            # A fit may take copies to be always right, and so leave no errors to group them by.
            first = pairs.originals()
            if agreement.mean(pairs.apart(first)) >= FAINT:
                groups = in_order(groups[first])
                copied = np.bincount(groups, np.bincount(first)[first] == 1, count) == 0
            summary = f"It found {describe_groups(groups)}."
        correlation = 1.0 * have_members(groups)
        if correlation.any() and len(pairs.watched) > 1:
            correlation = errors(groups).within(groups[pairs.watched], count)
            correlation[copied & have_members(groups)] = COPY
        found = self.run({**fixed, "group": groups, "correlation": correlation}, sample)
        return found._replace(summary=summary)

    def resume(self, params: Params, sample: Problem) -> Estimated:
        correlation = pad(params["correlation"], sample.panel.annotators)
        return self.run({**params, "correlation": correlation}, sample)

    def correlations(self, params: Params) -> np.ndarray:
        return params["correlation"]

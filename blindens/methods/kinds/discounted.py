"""The fit that free answers and questions share: EM in which a group's votes count for less."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from blindens._util.options import option
from blindens.core.em import Convergence
from blindens.data.ballots import Ballots
from blindens.data.problem import P
from blindens.methods.kinds.base import Hints, KindMethod, Learnt
from blindens.stats.dependence import FAINT, Dependence
from blindens.stats.echoes import Pairs, first_echo
from blindens.stats.groups import describe, in_order

COPY = 0.9  # the echo of copies: just under 1, so that they still win a tie


@dataclass(frozen=True, kw_only=True)
class Discounted(KindMethod[P]):
    """The parameters hold each annotator's `group`, and each group's `echo`.

    Attributes:
        find_groups: Whether to look for groups, if none are given.
        max_iter: The most iterations.
    """

    uses_groups: ClassVar[bool] = True
    least_echo: ClassVar[float] = 0.2  # a group that errs together by less is not discounted

    find_groups: bool = True
    max_iter: int = option(200, least=1)

    def start(self, ballots: Ballots) -> dict[str, Any]:
        """The parameters that are read off all the votes, and not estimated."""
        return {}

    @abstractmethod
    def estimate(self, params: Any, ballots: Ballots) -> tuple[P, Convergence]:
        """The rest of the parameters, given those and the groups."""

    @abstractmethod
    def agreement(self, pairs: Pairs) -> Dependence:
        """How far each pair agrees, rightly or not."""

    @abstractmethod
    def errors(self, params: P, pairs: Pairs, luck: np.ndarray) -> Dependence:
        """How far its errors go together, given a truth that each item's `luck` draws."""

    def telling(self, params: Any, ballots: Ballots) -> Ballots:
        """The votes that can show who repeats whom, given the `start`."""
        return ballots

    def learn(self, ballots: Ballots, hints: Hints) -> Learnt:
        sample = ballots.sample(hints.generator, ballots.classes or 4)
        fixed, groups, summary = self.start(sample), hints.groups, ""
        pairs = Pairs(self.telling(fixed, sample), hints.generator, max(1, ballots.classes))
        luck, seen = hints.generator.random(pairs.ballots.items), dict[bytes, Dependence]()

        def errors(groups: np.ndarray) -> Dependence:
            if (key := groups.tobytes()) not in seen:
                params = fixed | {"group": groups, "echo": first_echo(groups)}
                seen[key] = self.errors(self.estimate(params, pairs.ballots)[0], pairs, luck)
            return seen[key]

        copied = np.zeros(ballots.annotators, bool)
        if groups is None and self.find_groups:
            groups = pairs.groups(agreement := self.agreement(pairs), errors, self.least_echo)
            # A fit may take copies to be always right, and so leave no errors to group them by.
            first = pairs.originals()
            if agreement.mean(first[pairs.watched, None] != first[pairs.watched]) >= FAINT:
                groups = in_order(groups[first])
                copied = np.bincount(groups, np.bincount(first)[first] == 1, len(groups)) == 0
            summary = f"It found {describe(groups)}."
        groups = np.arange(ballots.annotators) if groups is None else groups
        echo = first_echo(groups)
        if echo.any() and len(pairs.watched) > 1:
            echo = errors(groups).within(groups[pairs.watched], len(groups))
            echo[copied & (first_echo(groups) > 0)] = COPY
        params, ending = self.estimate(fixed | {"group": groups, "echo": echo}, sample)
        return Learnt(params, groups, ending, summary)

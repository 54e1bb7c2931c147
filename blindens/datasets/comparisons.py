"""Random comparisons of systems, by a panel in which one group of judges is biased."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from blindens._util.options import check_options, option
from blindens.datasets.dataset import Dataset
from blindens.fit.joins import by_item
from blindens.kinds.reading import read_votes

TIE = 0.25  # the odds of a tie between equals, against those of a win for one of them


@dataclass(frozen=True, kw_only=True)
class Arena:
    """A recipe for random comparisons of systems, by judges of whom one group is biased.

    Each vote follows the model of `BradleyTerry`. Each judge sees each pair in a random order, and
    the judges differ in their reliability.

    Attributes:
        systems: How many are compared. Their scores are normal, with a standard deviation of 0.7.
        prompts: How many they answer.
        pairs: How many pairs of systems are compared on each prompt, if there are so many.
        annotators: The number of judges.
        group: How many of them, the first ones, are biased and err together.
        dependence: The correlation of the group's errors on an item.
        position_bias: The group's log odds for the left of two equals.
        favour: The log odds that the group adds to the score of the first system.
        luck: The share of a vote's variance that comes of how the two systems did on the prompt.
        missing: The chance that a judge skips an item.

    Example:
        >>> Arena(systems=3, prompts=10).draw(0).votes
        Votes(300 votes, 30 items, 10 annotators, kind='comparisons')
    """

    systems: int = option(8, least=2)
    prompts: int = option(100, least=1)
    pairs: int = option(10, least=1)
    annotators: int = option(10, least=1)
    group: int = option(4, least=0)
    dependence: float = option(0.8, least=0, most=1)
    position_bias: float = 1.0
    favour: float = 1.0
    luck: float = option(0.3, least=0, most=1)
    missing: float = option(0.0, least=0, most=1)

    def __post_init__(self) -> None:
        check_options(self)

    def draw(self, seed: int) -> Dataset:
        """Draw votes, the systems' true `scores`, and as the `truth` a faultless judge's verdicts.

        Args:
            seed: Seeds the systems, the judges and the votes.
        """
        from scipy.special import ndtr

        rng, every = np.random.default_rng(seed), np.transpose(np.triu_indices(self.systems, 1))
        score, slope = rng.normal(0, 0.7, self.systems), rng.uniform(0.5, 1.5, self.annotators)
        count, biased = min(self.pairs, len(every)), np.arange(self.annotators) < self.group
        picks = [rng.choice(len(every), count, replace=False) for _ in range(self.prompts)]
        (one, other), prompt = every[np.ravel(picks)].T, np.arange(self.prompts).repeat(count)
        form = rng.standard_normal((self.prompts, self.systems))
        luck = np.sqrt(self.luck / 2) * (form[prompt, one] - form[prompt, other])
        own, shared = (
            rng.standard_normal((len(one), len(slope))),
            rng.standard_normal((len(one), 1)),
        )
        alike = self.dependence * biased
        error = np.sqrt(1 - self.luck) * (np.sqrt(1 - alike) * own + np.sqrt(alike) * shared)
        side, gap = rng.choice([-1, 1], own.shape), score[one] - score[other]
        seen = gap[:, None] + self.favour * biased * (one == 0)[:, None]
        odds = slope * slope.sum() / (slope @ slope) * side * seen + self.position_bias * biased
        label = _verdict(odds, ndtr(side * (luck[:, None] + error)))
        item, judge = np.nonzero(rng.random(own.shape) >= self.missing)
        names = pd.Index([f"system {k}" for k in range(self.systems)], name="system")
        left, right = np.where(
            side[item, judge] > 0, [one[item], other[item]], [other[item], one[item]]
        )
        table = {"left": names[left], "right": names[right], "prompt": prompt[item]}
        votes = read_votes(
            pd.DataFrame({"annotator": judge, **table, "label": label[item, judge]}),
            kind="comparisons",
        )
        truth = {"left": names[one], "right": names[other], "prompt": prompt}
        truth["label"] = _verdict(
            gap / np.sqrt(self.luck + 1e-3), ndtr(luck / np.sqrt(self.luck + 1e-3))
        )
        return Dataset(
            name="simulated comparisons",
            votes=replace(votes, source="simulated comparisons"),
            truth=by_item(pd.DataFrame(truth), votes, "true labels")
            .rename_axis("item")
            .rename("truth"),
            groups=pd.Series(np.maximum(np.arange(self.annotators) - max(self.group - 1, 0), 0)),
            scores=pd.Series(score - score.mean(), names, name="score"),
        )


def _verdict(odds: np.ndarray, uniform: np.ndarray) -> np.ndarray:
    """The outcome under these log odds. A higher `uniform` number favours the left."""
    right = np.exp(-odds / 2)
    place = uniform * (right + TIE + 1 / right)
    return np.select([place < right, place < right + TIE], ["right", "tie"], "left")

"""What the other votes on its items show of each annotator, before any model is fitted.

A model judges an annotator by labels that the annotator helped to make, and so can confirm its own
mistakes. Here every vote is compared with the others on its item, once. Each difference between
annotators is believed only as far as it is beyond chance.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from blindens.data.vote_list import enough_votes
from blindens.data.votes import Triples, subset
from blindens.stats.credibility import credibility, from_sums
from blindens.stats.tally import BLOCK, ratio, sums_over_items, usage_of

WEIGHTS = 0.02, 3.0  # the least still breaks a tie
STRENGTHS = 2.0, 200.0  # votes; bounds on the pull of each annotator's accuracy toward the panel's
USUAL_SKILL = 0.5  # halfway from chance to certainty, which is worth...
USUAL_PAIRS = 5  # ... this many comparisons
INFORMATIVE = 0.05  # the `presence_effect` from which it matters who votes on an item


class Standing(NamedTuple):
    """The annotators, each as the others see it.

    Attributes:
        weights: How far each agrees with the others beyond chance, over the average. One who
            guesses, or always gives the same vote, is near 0.
        skill: The chance that a typical vote is known, and no guess.
        strength: How many votes the panel's accuracy is worth, beside an annotator's own.
        presence: What an annotator's having voted at all adds to the log odds of each class.
        intercept: What every item gets besides, so that the class balance stays as it is.
        presence_effect: The share of the prior that `presence` moves, on the average item.
    """

    weights: Float[np.ndarray, " M"]
    skill: float
    strength: float
    presence: Float[np.ndarray, "M K"]
    intercept: Float[np.ndarray, " K"]
    presence_effect: float


def standing(votes: Triples, shape: tuple[int, int, int]) -> Standing:
    """`shape` is (items, annotators, classes). No array has an axis for each of two classes."""
    (items, annotators, classes), most = shape, enough_votes(shape[1])
    drawn = np.flatnonzero(np.random.default_rng(0).random(items) * len(votes.item) < most)
    votes = subset(votes, drawn, items)
    if len(rows := np.flatnonzero(np.bincount(votes.item) > 1)) < len(drawn):
        votes = subset(votes, rows, len(drawn))
    others = _Others(votes, (len(rows), annotators, classes))

    overall, local = others.balances()
    covariance, count = others.covariance(overall + local), len(others.backing)
    usual = covariance.sum() / max(count, 1)
    agreement = credibility(others.votes.annotator, covariance - usual, annotators)
    weights = 1 + ratio(agreement.departure[:, 0], usual)

    # Votes that are known with probability s, and else guessed, agree s² of the way from chance.
    beyond = (others.backing.sum() * classes - count) / max(classes - 1, 1)
    squared = (beyond + USUAL_PAIRS * USUAL_SKILL**2) / (count + USUAL_PAIRS)
    skill = float(np.sqrt(np.clip(squared, 0.01, 0.999)))
    accuracy = skill + (1 - skill) / classes
    strength = ratio(accuracy * (1 - accuracy) * skill**2, agreement.between, np.inf)

    # Votes show only `skill` of how far the balance of an annotator's items departs.
    lift = np.log(np.maximum(1 + ratio(local, overall), 1e-3)) / max(skill, USUAL_SKILL)
    return Standing(
        weights.clip(*WEIGHTS).astype(np.float32),
        skill,
        float(strength.clip(*STRENGTHS)),
        *_presence(others.votes, others.shares, others.cast, lift),
    )


class _Others:
    """Each vote beside the other votes on its item, of which there must be some.

    Their shares would take a row for each vote. They are the item's `tallies`, less the vote
    itself, times `each`, so all sums over them are taken in that form.

    Attributes:
        backing: For each vote, the others' share for its class.
    """

    def __init__(self, votes: Triples, shape: tuple[int, int, int]) -> None:
        (item, annotator, label), (items, annotators, classes) = votes, shape
        self.votes, self.cast = votes, np.bincount(annotator, minlength=annotators)
        self.tallies = usage_of(Triples(item, item, label), items, classes).astype(np.float32)
        count = self.tallies.sum(1)
        self.shares, self.each = self.tallies / count[:, None], 1 / (count - 1)
        self.backing = (self.tallies[item, label] - 1) * self.each[item]

    def balances(self) -> tuple[np.ndarray, np.ndarray]:
        """By annotator: the others' mean shares on all items, and how its own items depart."""
        (item, _, label), tallies, each = self.votes, self.tallies, self.each
        annotators, classes = len(self.cast), tallies.shape[1]
        beside = sums_over_items(self.votes, annotators, tallies * each[:, None])
        beside = beside - usage_of(self.votes, annotators, classes, each[item])
        elsewhere = self.shares.sum(0, float) - sums_over_items(self.votes, annotators, self.shares)
        overall = (beside + elsewhere) / max(len(tallies), 1)
        gaps = beside - self.cast[:, None] * overall
        squares = ((tallies**2).sum(1)[item] - 2 * tallies[item, label] + 1) @ each[item] ** 2
        squares -= ((beside + gaps) * overall).sum()
        return overall, from_sums(gaps, float(squares), self.cast).departure

    def covariance(self, expected: np.ndarray) -> np.ndarray:
        """For each vote: (the vote less its annotator's habit) · (the others less `expected`)."""
        item, annotator, label = self.votes
        usage = usage_of(self.votes, *expected.shape)
        habit = (usage + usage.sum(0) / max(len(item), 1)) / (self.cast[:, None] + 1)
        by_habit = _dots(habit, annotator, self.tallies, item) - habit[annotator, label]
        by_habit = by_habit * self.each[item] - (habit * expected).sum(1)[annotator]
        return self.backing - expected[annotator, label] - by_habit


def _presence(
    votes: Triples, shares: np.ndarray, cast: np.ndarray, lift: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Scale each annotator's `lift` so that a team, whose members all say it, says it once."""
    if not lift.any():
        return lift.astype(np.float32), np.zeros(lift.shape[1], np.float32), 0.0
    balance = shares.mean(0, float) + 1e-9
    lift = lift - lift @ balance[:, None]
    summed = sums_over_items(Triples(votes[1], votes[0], votes[2]), len(shares), lift)
    once = min(float(ratio(cast @ lift**2 @ balance, len(summed) * summed.var(0) @ balance)), 1)
    summed *= once
    intercept = -summed.mean(0)
    for _ in range(3):
        prior = balance * np.exp(np.minimum(summed + intercept, 50))
        prior /= prior.sum(1, keepdims=True)
        intercept += np.log(balance / prior.mean(0))
    presence_effect = float(abs(prior - balance).sum(1).mean() / 2)
    return (once * lift).astype(np.float32), intercept.astype(np.float32), presence_effect


def _dots(left: np.ndarray, i: np.ndarray, right: np.ndarray, j: np.ndarray) -> np.ndarray:
    """The inner products of `left[i]` and `right[j]`, a block at a time."""
    step = BLOCK // left.shape[1] + 1
    blocks = (slice(start, start + step) for start in range(0, len(i) + 1, step))
    return np.concatenate([np.einsum("vk,vk->v", left[i[b]], right[j[b]]) for b in blocks])

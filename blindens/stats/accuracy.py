"""Each annotator's accuracy and confusion matrix, and the flags that follow from them."""

from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from blindens.stats.dependence import FALSE_ALARM
from blindens.stats.evidence import Evidence
from blindens.stats.tally import divergence, ratio

CONSTANT_UP_TO = 0.05  # votes for other classes, as a share of the items of other classes
# What shared errors can add to a range, per √(the panel's error rate). Fitted on real sets.
SHARED_BELOW, SHARED_ABOVE = 0.33, 0.05
LEAST_VOTES = 10  # to be called constant
TYPICAL_VOTES = 2, 10  # bounds on how many votes the panel's mean accuracy counts for


class Accuracy(NamedTuple):
    """Each annotator's estimated accuracy, its likely range, and the votes that they rest on."""

    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray
    observed: np.ndarray  # before shrinking
    checked: np.ndarray


def accuracy(
    evidence: Evidence,
    readings: list[Evidence],
    original: np.ndarray,
    *,
    features: bool,
    shared: float,
) -> Accuracy:
    """The mean probability that a vote is right, over the votes that others can check.

    A vote pulls the posterior towards itself, and one that stands alone is never caught out. So
    it weighs only as much as the rest of the item's evidence says about the class. The estimate
    lies between the `readings`: the same votes under a cautious and a sharp posterior.

    An error that most of the panel shares passes for a right answer. So the range, from Wilson's
    95% interval under the sharp reading, is widened as far as `shared`, from 0 to 1, allows that
    there are such errors. Votes on gold items need no such allowance.
    """
    weights = _checkable(evidence, original, features)
    checked = evidence.by_annotator(weights)
    weights += 1e-6
    total = evidence.by_annotator(weights)
    each = [ratio(r.by_annotator(weights * r.right), total).clip(0, 1) for r in readings]
    observed = np.mean(each, 0)
    mean, strength = _population(observed, checked + 1e-6 * evidence.cast.sum(1))
    estimate = (checked * observed + strength * mean) / (checked + strength)
    low, high = wilson(np.max(each, 0), checked, 1.96)
    on_gold = ratio(evidence.by_annotator(evidence.gold[evidence.votes.item]), checked).clip(0, 1)
    errors = 1 - ratio(np.max(each, 0) @ total, total.sum())
    margin = shared * np.sqrt(max(errors, 0)) * (1 - on_gold)
    low = np.minimum(low - SHARED_BELOW * margin, observed).clip(0)
    high = np.minimum(high + SHARED_ABOVE * margin, 1)
    return Accuracy(estimate.clip(low, high), low, high, observed, checked)


def _checkable(evidence: Evidence, original: np.ndarray, features: bool) -> np.ndarray:
    """Per vote, the reliability of the item's other votes (Spearman-Brown), copies aside."""
    item, annotator, _ = evidence.votes
    votes = evidence.cast.sum(1)
    chance = ratio(evidence.cast @ _balance(evidence), votes)
    kappa = ratio(evidence.hits.sum(1) - votes * chance, (votes + 1) * (1 - chance))
    reliability = np.minimum(kappa**2, 0.9)
    signal = (reliability / (1 - reliability))[annotator]

    cells = item.astype(np.int64) * evidence.annotators + original[annotator]
    if (np.diff(cells) > 0).all():  # no copies and no repeats
        own, once = signal, signal
    else:
        _, cell, together = np.unique(cells, return_inverse=True, return_counts=True)
        once = signal / together[cell]
        own = np.bincount(cell, once)[cell]
    others = np.maximum(np.bincount(item, once)[item] - own, 0)
    if features and len(signal):  # they count as one more annotator
        others += signal.mean()
    return np.where(evidence.gold[item], 1, others / (1 + others))


def _balance(evidence: Evidence) -> np.ndarray:
    voted = evidence.per_item > 0
    return evidence.posterior.sum(0, float, where=voted[:, None]) / max(1, voted.sum())


def _population(observed: np.ndarray, checked: np.ndarray) -> tuple[float, float]:
    """The mean and strength of a Beta prior on accuracy, by the method of moments."""
    weights = checked / (checked + TYPICAL_VOTES[1])
    if not weights.any():
        return 0.5, TYPICAL_VOTES[0]
    mean = np.average(observed, weights=weights)
    noise = mean * (1 - mean) / np.maximum(checked, 1)
    spread = np.average((observed - mean) ** 2 - noise, weights=weights)
    return mean, np.clip(mean * (1 - mean) / max(spread, 1e-9) - 1, *TYPICAL_VOTES)


def wilson(share: np.ndarray, count: np.ndarray, z: float) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval for a share of `count` trials. With no trials it is 0 to 1."""
    centre = count * share + z**2 / 2
    reach = z * np.sqrt(count * share * (1 - share) + z**2 / 4)
    low, high = (centre - reach) / (count + z**2), (centre + reach) / (count + z**2)
    return low.clip(0), high.clip(0, 1)


def bonferroni_z(tests: int) -> float:
    """The standard errors that one of so many tests must reach to count (Bonferroni)."""
    return -NormalDist().inv_cdf(FALSE_ALARM / max(1, tests))


def is_constant(evidence: Evidence) -> np.ndarray:
    """Who gives nearly always one class, on items that are no likelier than others to be of it.

    The second half spares a labelling rule, which has one class but picks its items.
    """
    rows, usual = np.arange(evidence.annotators), evidence.cast.argmax(1)
    votes = evidence.cast.sum(1)
    others = votes - evidence.cast[rows, usual]
    fitting = ratio(evidence.seen[rows, usual], votes).clip(0, 1)
    balance = _balance(evidence)[usual].clip(0, 1)
    share, likely = ratio(others, votes), np.maximum(fitting, balance)
    # Chernoff's bound on the chance of so few other votes from someone who follows the classes.
    tail = np.exp(-votes * (divergence(share, 1 - likely) + divergence(1 - share, likely)))
    selective = wilson(fitting, votes, 3)[0] > balance
    busy = votes >= LEAST_VOTES
    if (others[busy] == 0).sum() > busy.sum() / 2:  # a panel of rules
        selective |= votes < 0.9 * np.count_nonzero(evidence.per_item)
    rare = busy & (share <= CONSTANT_UP_TO * (1 - likely))
    return rare & (tail < FALSE_ALARM / max(1, (votes > 0).sum())) & ~selective


def is_worse_than_chance(evidence: Evidence, found: Accuracy) -> np.ndarray:
    """Who is right less often than the same votes would be, shuffled among the items."""
    votes = evidence.cast.sum(1)
    chance = ratio((evidence.cast * evidence.seen).sum(1), votes**2.0)
    plain = ratio(evidence.hits.sum(1), votes).clip(0, 1)
    z = bonferroni_z((votes > 0).sum())
    return wilson(np.maximum(plain, found.observed), found.checked, z)[1] < chance


def sharpened(evidence: Evidence, original: np.ndarray, *, least: float = 0.25) -> Evidence:
    """Turn scores that only rank the classes, such as shares of votes, into probabilities.

    They are raised to the power that best explains the votes, by the evidence lower bound of a
    model with one accuracy per annotator. That changes no label.
    """
    part = evidence.sample(2**19, evidence.per_item + evidence.posterior.shape[1], at_least=200)
    part = part.one_vote_per(original)
    votes = part.by_annotator()
    wrong_ways = max(1, np.count_nonzero(part.cast.any(0)) - 1)

    def bound(power: float) -> float:
        trial = replace(part, posterior=_raised(part.posterior, power))
        hits = trial.by_annotator(trial.right).clip(0, votes)
        skill = (hits + 2) / (votes + 3)
        fit = hits * np.log(skill) + (votes - hits) * np.log((1 - skill) / wrong_ways)
        voted = trial.posterior[part.per_item > 0]
        return fit.sum() - divergence(voted, _balance(trial)).sum()

    best = max(2 ** np.arange(np.log2(least), 6.5, 0.5), key=bound)
    return replace(evidence, posterior=_raised(evidence.posterior, best))


def _raised(posterior: np.ndarray, power: float) -> np.ndarray:
    weights = (posterior / posterior.max(1, keepdims=True)) ** float(power)
    return weights / weights.sum(1, keepdims=True)

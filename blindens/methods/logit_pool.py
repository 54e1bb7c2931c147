"""Probabilities: the factor model on their logits, so sharpness and bias are corrected."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy.special import softmax

from blindens._kernels.arrays import to_host
from blindens._util.options import option
from blindens.data.problem import Params, Problem
from blindens.data.vote_list import VoteList
from blindens.methods.base.listed import Estimated
from blindens.methods.factor import Factor, pooled, reliability, shrinkage
from blindens.stats.lines import FLOOR, logits
from blindens.stats.scales import Units

HARD = 0.99  # an annotator with this share of certain votes gives labels, and has no sharpness
UNSURE = 1.5  # the variance of the pooled log odds at which the plain mean would get all the weight
MOST_PLAIN = 0.9  # the rest keeps a zero in the mean from being a veto
FOLLOWS = 0.1  # the reliability from which a voter counts in full in that mean


@dataclass(frozen=True, kw_only=True)
class LogitPool(Factor, padding=True):
    """The default for probabilities: `Factor` on their logits.

    An annotator's scale corrects its sharpness, and turns round one that is worse than chance. Its
    offset corrects its bias. The pool is as sharp as the annotators who follow the items, so it is
    too bold if they all are. Logits forget how much the annotators disagreed. So as the pooled log
    odds get less sure, up to 0.9 of the weight goes to the plain mean of the probabilities. A known
    class balance shifts each class's logit until the mean probabilities match it. `smoothing`,
    `tol`, `max_iter` and `find_groups` are as in `Factor`.

    Attributes:
        floor: The probability that is spread over the classes first, so that no zero is a veto.

    Examples:
        >>> from blindens import aggregate, datasets
        >>> data = datasets.simulate(0, kind="probabilities")
        >>> pool, mean = (aggregate(data.votes, method=m) for m in (LogitPool(), "mean"))
        >>> bool((pool.labels == data.truth).mean() > (mean.labels == data.truth).mean())
        True
    """

    kinds, uses_prior = ("probabilities",), True

    floor: float = option(FLOOR, above=0, most=1)

    def estimate(self, sample: Problem, whole: Problem, generator: Generator) -> Estimated:
        given, votes = sample.vote_list, self._in_logits(sample.vote_list)
        count, classes = given.annotators, given.classes
        certain = np.bincount(given.annotator, given.value.max(1) == 1, count)
        soft = certain < HARD * np.bincount(given.annotator, minlength=count)
        usual = soft | (not soft.any())
        own = votes.value[kept := usual[given.annotator]]
        origin = np.tile(own.mean(0, dtype=float), (count, 1))
        unit = np.full(count, float(np.sqrt(own.var(0).mean())) or 1.0)
        found, ending, summary = self.estimate_in_units(
            replace(sample, panel=votes), Units(origin, unit, usual), kept, generator
        )
        params = {
            **found,
            "scale": found["scale"] / shrinkage(found, votes),  # or probabilities would be timid
            # Log odds are the difference of two logits, and K logits that sum to 0 have K - 1 free.
            "unsure": UNSURE * (1 - 1 / max(classes, 2)) / 2,
            "sharpening": 1.0,
            "shift": np.zeros(classes),
        }
        if sample.class_prior is not None:
            known = to_host(sample.class_prior)
            params["shift"] += _balancing(self._log_odds(params, given), known)
        return Estimated(params, ending, summary)

    def resume(self, params: Params, sample: Problem) -> Estimated:
        return self.run_on(params, self._in_logits(sample.vote_list))

    def posterior(self, params: Params, problem: Problem) -> np.ndarray:
        return softmax(self._log_odds(params, problem.vote_list), 1).astype(np.float32)

    def _log_odds(self, params: Params, votes: VoteList) -> np.ndarray:
        mean, variance = pooled(params, replace(votes, value=logits(votes.value, self.floor)))
        pool, share = softmax(mean, 1), np.minimum(variance / params["unsure"], MOST_PLAIN)
        weight = _weights(params)[votes.annotator]
        plain = np.stack([np.bincount(votes.item, weight * x) for x in votes.value.T], 1)
        pool += share[:, None] * (plain / np.bincount(votes.item, weight)[:, None] - pool)
        return params["sharpening"] * np.log(pool + 1e-300) + params["shift"]

    def _in_logits(self, votes: VoteList) -> VoteList:
        """The votes as logits. Each distinct vote gets its own label, by which copies are known."""
        value = logits(votes.value, self.floor)
        label = np.unique(value @ np.sqrt(np.arange(votes.classes) + 2.0), return_inverse=True)[1]
        return replace(votes, value=value, label=label)


def _weights(params: Params) -> np.ndarray:
    """One who hardly follows the items counts for less, as far as another clearly does."""
    follows = reliability(params) / FOLLOWS
    return 1 - np.maximum(1 - follows, 0) * np.clip(follows.max() - 1, 0, 1)


def _balancing(blind: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The shift of the logits at which the mean probability of each class is the known one."""
    shift = np.zeros(len(prior))
    for _ in range(200):
        mean = softmax(blind + shift, 1).mean(0)
        shift += np.log((prior + 1e-12) / (mean + 1e-12))
        if abs(mean - prior).max() < 1e-4:
            break
    return shift

"""Free answers: abilities against the items' ease, with a discount for shared wrong answers.

Beside the `model` of `core/answers.py`, the parameters hold `stock`, the sorted hashes of the
answers that are habits; their `stock_weight`; and `misled`, the chance that an item's votes are all
wrong however well they agree.
"""

from dataclasses import dataclass, replace

import jax
import numpy as np
import pandas as pd

from blindens._kernels.padding import pad, padded_size
from blindens._util.options import option
from blindens.core.answers import EASE, AnswerArrays, chance_right, fit_abilities, varieties
from blindens.data.problem import Params, Problem
from blindens.data.vote_list import VoteList
from blindens.methods.base.discounted import Discounted
from blindens.methods.base.listed import Estimated
from blindens.stats.dependence import Dependence
from blindens.stats.flattening import SHARED_ERRORS
from blindens.stats.pair_sample import PairSample, discounts
from blindens.stats.standing import WEIGHTS
from blindens.stats.tally import ratio

VARIETY_SHARES = 0.2, 0.3, 0.5  # the prior of each level of variety in wrong answers
AMOUNTS = 256  # the least room for them, so that most blocks share a program
STOCK = 0.04  # the share of the votes from which an answer may be a habit
STOCK_ITEMS = 10  # that hold such an answer's weight at 1
EASE_SPREAD = 2.0  # in log odds, before the votes tell


@dataclass(frozen=True, kw_only=True)
class Ability(Discounted, padding=True):
    """The default for free answers, in which the ablest few can outvote the rest on a hard item.

        P(an answer is right) = sigmoid(its annotator's ability + the item's ease)

    Wrong answers coincide as in a Chinese restaurant process, more on some items than on others. EM
    fits the model in up to `max_iter` iterations. Unless groups are given or `find_groups` is
    false, annotators who share many more wrong answers than others do form a group, and their votes
    are divided by its design effect.

    Two who say "I don't know" agree only by habit. So a frequent answer loses weight if the other
    votes back it hardly more often than they give it anyway. And 3% of every item's probability is
    kept for the chance that all annotators are misled.

    Attributes:
        smoothing: How many items hold the spread of ease to its prior.
        tol: Stop once no ability moves by this much, in log odds.

    Examples:
        >>> from blindens import aggregate
        >>> votes = [[f"{n}", f"{n}", f"{n + 1}"] for n in range(30)]  # the last is always wrong
        >>> model = aggregate(votes, kind="answers", method=Ability()).model
        >>> model.predict([["Rome", None, "Milan"]]).labels.tolist()
        ['Rome']
    """

    kinds, width = ("answers",), 4
    # Some wrong answers tempt everyone, and discounting a looser group costs more than it gains.
    least_correlation = 0.3

    smoothing: float = option(20.0, above=0)
    tol: float = option(5e-3, least=0)

    def start(self, votes: VoteList) -> Params:
        """Find the stock answers, such as "I don't know", on which two agree only by habit.

        A frequent answer loses weight if the other votes back it hardly more often than they
        give it anyway. Two thirds of the usual backing is enough for a full weight.
        """
        candidate, first = votes.cells(votes.label)
        stock, answer, counts = np.unique(votes.value, return_inverse=True, return_counts=True)
        others, share = votes.per_item[votes.item] - 1, counts / len(answer)
        backing = ratio(np.bincount(candidate)[candidate] - 1, others) - share[answer]
        found = ratio(np.bincount(answer, backing * (others > 0)), np.bincount(answer, others > 0))
        usual = ratio(backing[others > 0].sum(), np.count_nonzero(others))
        items = np.bincount(answer[first], minlength=len(stock))
        weight = 1 + (ratio(1.5 * found, usual, 1) - 1) * items / (items + STOCK_ITEMS)
        kept = (share >= STOCK) & (items >= STOCK_ITEMS) & (weight < 1)
        return {
            "stock": stock[kept],
            "stock_weight": weight[kept].clip(WEIGHTS[0]).astype(np.float32),
            "misled": SHARED_ERRORS,
        }

    def informative(self, params: Params, problem: Problem) -> Problem:
        """Stock answers would join those who only share a habit, and hide a copy that has one."""
        votes = problem.vote_list
        if not (kept := _stock_weights(params, votes) > 0.5).any():
            return problem
        rows, item = np.unique(votes.item[kept], return_inverse=True)
        return replace(problem.take(rows), panel=votes.part(kept, rows, item.astype(np.int32)))

    def run(self, params: Params, problem: Problem) -> Estimated:
        mix = np.outer(np.exp(-0.5 * (EASE / EASE_SPREAD) ** 2), VARIETY_SHARES)
        start = {"ease": EASE, "variety": varieties(EASE), "mix": mix / mix.sum()}
        start["ability"] = pad(np.zeros(count := problem.panel.annotators))
        options = float(self.smoothing), self.max_iter, self.tol
        (found, counts), ending = jax.device_get(
            fit_abilities(start, _answers(params, problem), params.get("counts"), *options)
        )
        found["ability"] = found["ability"][:count]
        return Estimated({**params, "model": found, "counts": counts}, ending)

    def posterior(self, params: Params, problem: Problem) -> np.ndarray:
        return (1 - params["misled"]) * _chance(params, problem.vote_list)

    def agreement(self, pairs: PairSample) -> Dependence:
        return pairs.coincidence()

    def errors(self, params: Params, pairs: PairSample, uniform: np.ndarray) -> Dependence:
        """How often two wrong answers are the same one."""
        candidate, first = pairs.votes.cells(pairs.votes.label)
        chance, item = _chance(params, pairs.votes)[first], pairs.votes.item[first]
        below = np.cumsum(chance) - chance
        below -= below[np.searchsorted(item, item)]
        right = (below <= uniform[item]) & (uniform[item] < below + chance)
        return pairs.coincidence(~right[candidate])


def _chance(params: Params, votes: VoteList) -> np.ndarray:
    model = {**params["model"], "ability": pad(params["model"]["ability"])}
    found = chance_right(model, _answers(params, Problem(panel=votes)))
    return np.asarray(found, float)[: votes.slots]


def _stock_weights(params: Params, votes: VoteList) -> np.ndarray:
    place = np.searchsorted(params["stock"], votes.value)
    known = np.append(params["stock"], np.uint64(0))[place] == votes.value
    return np.where(known, np.append(params["stock_weight"], 1)[place], 1)


def _answers(params: Params, problem: Problem) -> AnswerArrays:
    """The votes as the equations take them, padded."""
    votes = problem.vote_list
    candidate, first = votes.cells(votes.label)
    item, gold = votes.item[first], problem.known()
    is_gold = votes.label[first] == gold[item]
    discount = discounts(votes, params["group"], params["correlation"])
    weight = discount * _stock_weights(params, votes)
    backing = np.bincount(candidate, weight)
    total = np.bincount(item, backing)
    amount, amounts = pd.factorize(np.append(total[item] - backing, total).astype(np.float32))
    return AnswerArrays(
        weight=pad(weight),
        annotator=pad(votes.annotator),
        candidate=pad(candidate),
        item=pad(item),
        open=pad(is_gold | (gold[item] < 0)),
        none_open=pad(np.bincount(item, is_gold) == 0, fill=True),
        amounts=pad(amounts, padded_size(len(amounts), AMOUNTS)),
        wrong=pad(amount[: len(item)]),
        all_wrong=pad(amount[len(item) :]),
    )

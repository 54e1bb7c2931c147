"""Free answers: abilities against the items' ease, with a discount for shared wrong answers."""

from dataclasses import dataclass
from typing import Any, ClassVar, TypedDict

import jax
import numpy as np

from blindens._util.options import option
from blindens.core.answers import (
    EASE,
    Abilities,
    Answers,
    chance_right,
    fit_abilities,
    varieties,
)
from blindens.core.em import Convergence
from blindens.data.ballots import Ballots, padded
from blindens.methods.kinds.base import Verdict
from blindens.methods.kinds.discounted import Discounted
from blindens.stats.dependence import Dependence
from blindens.stats.echoes import Pairs, discounts
from blindens.stats.flattening import SHARED_ERRORS
from blindens.stats.standing import WEIGHTS
from blindens.stats.tally import ratio

VARIETY_SHARES = 0.2, 0.3, 0.5
STOCK = 0.04  # the share of the votes from which an answer may be a habit
STOCK_ITEMS = 10  # that hold such an answer's weight at 1
EASE_SPREAD = 2.0  # in log odds, before the votes tell


class AbilityParams(TypedDict):
    """`stock` lists the hashes of answers that recur, in order, and `stock_weight` their weights.

    `misled` is the chance that an item's votes are all wrong, however well they agree.
    """

    misled: float
    stock: np.ndarray
    stock_weight: np.ndarray
    model: Abilities
    group: np.ndarray
    echo: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Ability(Discounted[AbilityParams], padding=True):
    """On a hard item the ablest few can outvote the rest, and all answers may be wrong.

    Attributes:
        smoothing: How many items hold the spread of ease to its prior.
        tol: Stop once no ability moves by this much, in log odds.
    """

    # Some wrong answers tempt everyone, and discounting a looser group costs more than it gains.
    least_echo: ClassVar[float] = 0.3

    smoothing: float = option(20.0, above=0)
    tol: float = option(5e-3, least=0)

    def start(self, ballots: Ballots) -> dict[str, Any]:
        """Two who say "I don't know" agree, but no more than their habits make them.

        So a frequent answer loses weight if the other votes back it hardly more often than they
        give it anyway. Two thirds of the usual backing is enough for a full weight.
        """
        candidate, first = ballots.cells(ballots.label)
        stock, answer, counts = np.unique(ballots.value, return_inverse=True, return_counts=True)
        others, share = ballots.per_item[ballots.item] - 1, counts / len(answer)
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

    def telling(self, params: Any, ballots: Ballots) -> Ballots:
        """Habits would join those who only share a habit, and hide a copy that has one."""
        kept = _stock_weights(params, ballots) > 0.5
        rows, item = np.unique(ballots.item[kept], return_inverse=True)
        return ballots.part(kept, rows, item.astype(np.int32)) if kept.any() else ballots

    def estimate(self, params: Any, ballots: Ballots) -> tuple[AbilityParams, Convergence]:
        mix = np.outer(np.exp(-0.5 * (EASE / EASE_SPREAD) ** 2), VARIETY_SHARES)
        start = {"ease": EASE, "variety": varieties(EASE), "mix": mix / mix.sum()}
        start["ability"] = padded(np.zeros(ballots.annotators))
        votes = _answers(params, ballots, ballots.gold)
        found, ending = jax.device_get(
            fit_abilities(start, votes, self.smoothing, self.max_iter, self.tol)
        )
        found["ability"] = found["ability"][: ballots.annotators]
        return params | {"model": found}, ending

    def infer(self, params: AbilityParams, ballots: Ballots) -> Verdict:
        chance = _chance(params, ballots)
        return Verdict((1 - params["misled"]) * chance)

    def agreement(self, pairs: Pairs) -> Dependence:
        return pairs.coincidence(pairs.ballots.label)

    def errors(self, params: AbilityParams, pairs: Pairs, luck: np.ndarray) -> Dependence:
        """How often two wrong answers are the same one."""
        ballots = pairs.ballots
        candidate, first = ballots.cells(ballots.label)
        chance, item = _chance(params, ballots)[first], ballots.item[first]
        below = np.cumsum(chance) - chance
        below -= below[np.searchsorted(item, item)]
        right = (below <= luck[item]) & (luck[item] < below + chance)
        return pairs.coincidence(ballots.label, ~right[candidate])


def _chance(params: AbilityParams, ballots: Ballots) -> np.ndarray:
    model = {**params["model"], "ability": padded(np.asarray(params["model"]["ability"]))}
    return np.asarray(chance_right(model, _answers(params, ballots)), float)[: len(ballots)]


def _stock_weights(params: Any, ballots: Ballots) -> np.ndarray:
    place = np.searchsorted(params["stock"], ballots.value)
    known = np.append(params["stock"], np.uint64(0))[place] == ballots.value
    return np.where(known, np.append(params["stock_weight"], 1)[place], 1)


def _answers(params: Any, ballots: Ballots, gold: np.ndarray | None = None) -> Answers:
    candidate, first = ballots.cells(ballots.label)
    item, gold = ballots.item[first], np.full(ballots.items, -1) if gold is None else gold
    is_gold = ballots.label[first] == gold[item]
    weight = discounts(ballots, params["group"], params["echo"]) * _stock_weights(params, ballots)
    columns = weight, ballots.annotator, candidate, item, is_gold | (gold[item] < 0)
    none_open = padded(np.bincount(item, is_gold) == 0, 1)
    return Answers(*map(padded, columns), none_open)  # type: ignore[arg-type,call-arg]

"""Random votes of the kinds beyond one hard label, by a panel in which one group errs together."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from blindens._util.options import check_options, option
from blindens.data.votes import Votes
from blindens.datasets.dataset import Dataset
from blindens.fit.joins import by_item
from blindens.kinds.reading import read_votes

TIE = 0.25  # the odds of a tie between equals, against those of a win for one of them

Drawn = tuple[np.ndarray, np.ndarray]  # votes, with items x annotators first, and the truth


@dataclass(frozen=True, kw_only=True)
class _Simulation:
    kind: Literal["ordered", "ratings", "probabilities", "answers", "questions", "comparisons"]
    items: int = option(1, least=1)
    annotators: int = option(1, least=1)
    classes: int = option(2, least=2)
    questions: int = option(1, least=1)
    group: int = option(0, least=0)
    dependence: float = option(0.0, least=0, most=1)
    missing: float = option(0.0, least=0, most=1)

    def __post_init__(self) -> None:
        check_options(self)

    def errors(self, rng: np.random.Generator, *more: int) -> np.ndarray:
        """Standard normal, items x annotators x `more`, and correlated within the group."""
        own = rng.standard_normal((self.items, self.annotators, *more), np.float32)
        shared = rng.standard_normal((self.items, 1, *more), np.float32)
        own[:, : self.group] *= np.sqrt(1 - self.dependence)
        own[:, : self.group] += np.sqrt(self.dependence) * shared
        return own

    def each(self, rng: np.random.Generator, low: float, high: float) -> np.ndarray:
        return rng.uniform(low, high, self.annotators).astype(np.float32)

    def copying(self, rng: np.random.Generator, own: np.ndarray) -> np.ndarray:
        """Members of the group take the first one's mistake, as often as they depend on it."""
        copies = rng.random(own[:, : self.group].shape, np.float32) < self.dependence
        own[:, : self.group] = np.where(copies, own[:, :1], own[:, : self.group])
        return own


def simulate(
    seed: int,
    *,
    kind: str,
    items: int = 1000,
    annotators: int = 10,
    classes: int = 5,
    questions: int = 5,
    group: int = 4,
    dependence: float = 0.8,
    missing: float = 0.0,
) -> Dataset:
    """Draw votes of any kind but "labels", which `Synthetic` draws, with their truth and groups.

    Args:
        seed: Seeds the annotators and the items.
        kind: "ordered", "ratings", "probabilities", "answers", "questions" or "comparisons". The
            last are those of an `Arena` with ten items on each prompt.
        items: The number of items.
        annotators: Their number. They differ in skill, and in harshness, scale, sharpness or bias.
        classes: The number of classes. Questions have from 2 to this many.
        questions: The number of questions on each item.
        group: How many annotators, the first ones, err together.
        dependence: The correlation of their errors, and how often they share a wrong answer.
        missing: The chance that an annotator skips an item.

    Examples:
        >>> simulate(0, kind="ratings", items=50).votes
        Votes(500 votes, 50 items, 10 annotators, kind='ratings')
    """
    sizes = {"items": items, "annotators": annotators, "classes": classes, "questions": questions}
    panel = _Simulation(kind=kind, group=group, dependence=dependence, missing=missing, **sizes)  # type: ignore[arg-type]
    if kind == "comparisons":
        judges = {"annotators": annotators, "group": group, "dependence": dependence}
        return Arena(prompts=-(-items // 10), missing=missing, **judges).draw(seed)  # type: ignore[arg-type]
    rng = np.random.default_rng(seed)
    cells, truth = _DRAWS[kind](panel, rng)
    cells[rng.random((items, annotators), np.float32) < missing] = np.nan
    votes = read_votes(cells, kind=kind, missing=() if kind == "ratings" else None)
    index: pd.Index = pd.RangeIndex(items, name="item")
    if kind == "questions":
        index = pd.MultiIndex.from_product([index, range(questions)], names=["item", "question"])
    return _dataset(votes, pd.Series(truth.ravel(), index, name="truth"), annotators, group)


def _ratings(panel: _Simulation, rng: np.random.Generator) -> Drawn:
    truth = rng.standard_normal(panel.items)
    noise = panel.each(rng, 0.5, 1.5) * panel.errors(rng)
    return panel.each(rng, -1, 1) + panel.each(rng, 0.6, 1.4) * (truth[:, None] + noise), truth


def _ordered(panel: _Simulation, rng: np.random.Generator) -> Drawn:
    truth, step = rng.integers(1, panel.classes + 1, panel.items), panel.classes / 5
    miss = panel.each(rng, -1, 1) + panel.each(rng, 0.5, 1.5) * panel.errors(rng)
    return (truth[:, None] + step * miss).round().clip(1, panel.classes), truth


def _probabilities(panel: _Simulation, rng: np.random.Generator) -> Drawn:
    logits = 2 * rng.standard_normal((panel.items, panel.classes), np.float32)
    truth = (logits + rng.gumbel(size=logits.shape)).argmax(1)
    seen = logits[:, None] + panel.each(rng, 1, 3)[:, None] * panel.errors(rng, panel.classes)
    seen *= panel.each(rng, 0.3, 1.2)[:, None]
    seen += rng.normal(0, 0.5, seen.shape[1:])
    np.exp(seen, seen)
    return np.divide(seen, seen.sum(2, keepdims=True), seen), truth


def _answers(panel: _Simulation, rng: np.random.Generator) -> Drawn:
    truth, ease = rng.integers(10**6, size=panel.items), rng.standard_normal((panel.items, 1))
    right = panel.each(rng, -1.2, 0.8) + 0.7 * ease + panel.errors(rng) > 0
    slip = panel.copying(rng, rng.geometric(0.1, right.shape))
    return np.where(right, 0.0, slip) + truth[:, None], truth


def _questions(panel: _Simulation, rng: np.random.Generator) -> Drawn:
    classes = 2 + np.arange(panel.questions) % (panel.classes - 1)
    truth = rng.integers(classes, size=(panel.items, panel.questions))
    right = panel.each(rng, 0, 1.3)[:, None] + panel.errors(rng, panel.questions) > 0
    slip = panel.copying(rng, rng.integers(1, classes, right.shape, np.int16))
    return ((truth[:, None] + np.where(right, 0, slip)) % classes).astype(np.float32), truth


_DRAWS = {
    "ordered": _ordered,
    "ratings": _ratings,
    "probabilities": _probabilities,
    "answers": _answers,
    "questions": _questions,
}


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

    Examples:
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
        own = rng.standard_normal((len(one), len(slope)))
        shared = rng.standard_normal((len(one), 1))
        alike = self.dependence * biased
        error = np.sqrt(1 - self.luck) * (np.sqrt(1 - alike) * own + np.sqrt(alike) * shared)
        side, gap = rng.choice([-1, 1], own.shape), score[one] - score[other]
        seen = gap[:, None] + self.favour * biased * (one == 0)[:, None]
        odds = slope * slope.sum() / (slope @ slope) * side * seen + self.position_bias * biased
        label = _verdict(odds, ndtr(side * (luck[:, None] + error)))
        item, judge = np.nonzero(rng.random(own.shape) >= self.missing)
        names = pd.Index([f"system {k}" for k in range(self.systems)], name="system")
        pair = np.array([one[item], other[item]])
        left, right = np.where(side[item, judge] > 0, pair, pair[::-1])
        table = {"left": names[left], "right": names[right], "prompt": prompt[item]}
        cast = pd.DataFrame({"annotator": judge, **table, "label": label[item, judge]})
        votes, noise = read_votes(cast, kind="comparisons"), np.sqrt(self.luck + 1e-3)
        true = {"left": names[one], "right": names[other], "prompt": prompt}
        true["label"] = _verdict(gap / noise, ndtr(luck / noise))
        truth = by_item(pd.DataFrame(true), votes, "true labels").rename_axis("item")
        dataset = _dataset(votes, truth.rename("truth"), self.annotators, self.group)
        return replace(dataset, scores=pd.Series(score - score.mean(), names, name="score"))


def _verdict(odds: np.ndarray, uniform: np.ndarray) -> np.ndarray:
    """The outcome under these log odds. A higher `uniform` number favours the left."""
    right = np.exp(-odds / 2)
    place = uniform * (right + TIE + 1 / right)
    return np.select([place < right, place < right + TIE], ["right", "tie"], "left")


def _dataset(votes: Votes, truth: pd.Series, annotators: int, group: int) -> Dataset:
    """The first `group` annotators are one group, and each of the others stands alone."""
    name = f"simulated {votes.kind}"
    groups = pd.Series(np.maximum(np.arange(annotators) - max(group - 1, 0), 0))
    return Dataset(name=name, votes=replace(votes, source=name), truth=truth, groups=groups)

"""Random votes of the kinds beyond one hard label, by a panel in which one group errs together."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from blindens._util.options import check_options, option
from blindens.datasets.comparisons import Arena
from blindens.datasets.dataset import Dataset
from blindens.kinds.reading import read_votes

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

    Example:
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
    return Dataset(
        name=f"simulated {kind}",
        votes=replace(votes, source=f"simulated {kind}"),
        truth=pd.Series(truth.ravel(), index, name="truth"),
        groups=pd.Series(np.maximum(np.arange(annotators) - max(group - 1, 0), 0)),
    )


def _ratings(panel: _Simulation, rng: np.random.Generator) -> Drawn:
    truth = rng.standard_normal(panel.items)
    noise = panel.each(rng, 0.5, 1.5) * panel.errors(rng)
    return panel.each(rng, -1, 1) + panel.each(rng, 0.6, 1.4) * (truth[:, None] + noise), truth


def _ordered(panel: _Simulation, rng: np.random.Generator) -> Drawn:
    truth, step = rng.integers(1, panel.classes + 1, panel.items), panel.classes / 5
    seen = truth[:, None] + step * (
        panel.each(rng, -1, 1) + panel.each(rng, 0.5, 1.5) * panel.errors(rng)
    )
    return seen.round().clip(1, panel.classes), truth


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

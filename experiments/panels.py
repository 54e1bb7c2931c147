"""Panels that cross the traits which mislead a model of the voters, for every kind of vote.

Each seed draws one value of every trait, and then the votes.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

import blindens
from blindens._util.errors import InputError, unknown
from blindens.datasets import Dataset
from blindens.kinds import kind_named

from .config import Options

TRAITS: dict[str, tuple[Any, ...]] = {
    "items": (100, 300, 1000, 3000),
    "per_item": (3, 3, 5, 10),
    "annotators": (15, 60, 200),  # unless everyone votes on everything
    "assignment": ("everyone", "everyone", "random", "uneven", "in turn", "teams", "by choice"),
    "skill": ("weak", "mixed", "strong"),
    "bias": ("none", "leaning", "constant"),
    "shared": ("none", "none", "copies", "near copies"),
    "hard": ("none", "noisy", "misleading"),
    "classes": (2, 2, 3, 5, 10),
    "balance": ("even", "skewed", "rare"),
    "outliers": ("none", "none", "wild"),
    "gold": ("none", "none", "random", "one class", "corrections"),
}
SKILLS = {"weak": (0.4, 1.2), "mixed": (0.2, 3.0), "strong": (1.8, 3.2)}  # signal over noise
QUESTIONS = 3
ANSWERS = 12  # that an item can get


def traits_of(seed: int, fixed: Options | None = None) -> Options:
    """The traits of a seed's panel. Fixing some leaves the others as they were."""
    rng = np.random.default_rng([seed, 0])
    for name, value in (fixed or {}).items():
        if name not in TRAITS:
            raise unknown("The panels have no trait", name, TRAITS)
        if isinstance(TRAITS[name][0], str) and value not in TRAITS[name]:
            raise unknown(f"The trait {name} has no value", value, TRAITS[name])
    return {name: of[rng.integers(len(of))] for name, of in TRAITS.items()} | (fixed or {})


def draw(seed: int, *, kind: str = "labels", **fixed: Any) -> Dataset:
    """One panel, whose votes carry its gold. The truth covers the other items."""
    panel = _Panel(traits_of(seed, fixed), np.random.default_rng([seed, 1]))
    if not hasattr(panel, kind_named(kind).name):
        raise InputError(f"There are no misleading panels of {kind}. See blindens.datasets.Arena.")
    frame, truth = getattr(panel, kind)()
    scale = range(1, panel.levels + 1) if kind == "ordered" else None
    votes = blindens.read_votes(frame, kind=kind, classes=scale, format="long")
    gold = panel.gold(votes, truth)
    return Dataset(
        name=f"stress {seed}",
        votes=replace(votes, gold=gold) if len(gold) else votes,
        truth=truth.drop(gold.index),
    )


class _Panel:
    """Who votes on what, and what each voter is like. A method per kind gives votes and truth.

    A voter perceives an item as its skill times the truth, plus its bias, plus standard normal
    noise. Items are listed in the order of their `level`, which the truth follows: as when a file
    holds one system's outputs after another's.
    """

    def __init__(self, traits: Options, rng: np.random.Generator) -> None:
        self.traits, self.rng = traits, rng
        self.items, self.classes = traits["items"], traits["classes"]
        self.levels = max(self.classes, 4)
        everyone = traits["assignment"] == "everyone"
        self.annotators = count = traits["per_item" if everyone else "annotators"]
        self.level = np.sort(rng.standard_normal(self.items))
        self.item, self.by = self._assigned(min(traits["per_item"], count))
        self.skill = rng.uniform(*SKILLS[traits["skill"]], count + 1)  # the last is the source
        self.skill[-1] = rng.uniform(0.5, 1) * self.skill.mean()

        place, shares = rng.permutation(count), rng.uniform(0.15, 0.4, 2)
        copying = place < max(2, int(shares[0] * count)) * (traits["shared"] != "none")
        fidelity = 1 if traits["shared"] == "copies" else rng.uniform(0.7, 0.95)
        self.pasted = copying[self.by] & (rng.random(len(self.by)) < fidelity)
        idle = ~copying & (place >= count - int(shares[1] * count)) & (traits["bias"] == "constant")
        self.constant = idle[self.by] & (rng.random(len(self.by)) < rng.choice([0.5, 1]))
        self.wild = rng.random(len(self.by)) < 0.01 * (traits["outliers"] == "wild")
        self.hard = rng.random(self.items) < 0.25 * (traits["hard"] != "none")

    def _assigned(self, each: int) -> tuple[np.ndarray, np.ndarray]:
        rng, count, way = self.rng, self.annotators, self.traits["assignment"]
        position, appeal = np.arange(self.items)[:, None], rng.gumbel(size=(self.items, count))
        if way == "uneven":
            appeal -= np.log(np.arange(1, count + 1))
        elif way == "by choice":
            appeal += np.outer(self.level, rng.standard_normal(count))
        elif way == "in turn":
            appeal = -((np.arange(count) - position * (count - each + 1) // self.items) % count)
        elif way == "teams":  # which share one item in a hundred
            own = (2 * position < self.items) == (2 * np.arange(count) < count)
            appeal += 100 * own * (position % 100 > 0)
            each = min(each, count // 2)
        return position.repeat(each), np.argsort(-appeal, 1)[:, :each].ravel()

    def _perceived(self, signal: np.ndarray, *, habits: bool = True) -> np.ndarray:
        """Votes x D, of a signal that is items x D."""
        rng, by, width = self.rng, np.where(self.pasted, -1, self.by), signal.shape[1]
        if self.traits["hard"] == "noisy":
            noise = np.where(self.hard, 2.5, 1)[self.item, None]
        else:
            lure = rng.normal(0, 0.8, signal.shape) * self.hard[:, None]
            signal, noise = signal + lure, np.ones((1, 1))
        leaning = 0.7 * (self.traits["bias"] == "leaning" and habits)
        bias = rng.normal(0, leaning, (self.annotators + 1, width))
        own, source = rng.normal(size=(len(by), width)), rng.normal(size=signal.shape)
        errors = noise * np.where(self.pasted[:, None], source[self.item], own)
        return self.skill[by, None] * signal[self.item] + bias[by] + errors

    def _truth(self, classes: int) -> np.ndarray:
        shares = {
            "even": np.ones(classes),
            "skewed": 0.35 ** np.linspace(0, 1 + (classes > 2), classes),
        }
        shares["rare"] = np.append(np.full(classes - 1, 0.97 / (classes - 1)), 0.03)
        chosen = shares[self.traits["balance"]]
        rank = (self.level + self.rng.normal(0, 0.6, self.items)).argsort().argsort()
        return np.searchsorted(np.cumsum(chosen)[:-1] / chosen.sum(), (rank + 0.5) / self.items)

    def _logits(self, classes: int) -> tuple[np.ndarray, np.ndarray]:
        """Each voter's log odds, which allow for the balance as far as it has learnt it."""
        truth = self._truth(classes)
        balance = np.log(np.bincount(truth, minlength=classes) + 1)
        skill = self.skill[np.where(self.pasted, -1, self.by), None]
        logits = skill * self._perceived(np.eye(classes)[truth]) + self.rng.random() * balance
        logits[self.constant] = 5 * np.eye(classes)[self.rng.integers(classes)]
        logits[self.wild] = 30 * np.eye(classes)[self.rng.integers(classes, size=self.wild.sum())]
        return logits, truth

    def _numbers(self) -> tuple[np.ndarray, np.ndarray]:
        """Votes and truth in units of the truth's spread."""
        truth = 0.85 * self.level + self.rng.normal(0, 0.5, self.items)
        if self.traits["balance"] != "even":
            truth = np.exp(truth * (0.4 if self.traits["balance"] == "skewed" else 0.9))
        truth = (truth - truth.mean()) / truth.std()
        by = np.where(self.pasted, -1, self.by)
        seen = self._perceived(truth[:, None])[:, 0] / self.skill[by].clip(0.7)
        if self.traits["bias"] == "leaning":
            seen *= self.rng.uniform(0.7, 1.3, self.annotators + 1)[by]
        return np.where(self.constant, self.rng.choice([0, 1.5]), seen), truth

    def _long(self, **columns: Any) -> pd.DataFrame:
        return pd.DataFrame({"item": self.item, "annotator": self.by, **columns})

    def labels(self) -> tuple[pd.DataFrame, pd.Series]:
        logits, truth = self._logits(self.classes)
        return self._long(label=logits.argmax(1)), pd.Series(truth)

    def probabilities(self) -> tuple[pd.DataFrame, pd.Series]:
        logits, truth = self._logits(self.classes)
        sharpness = np.exp(self.rng.normal(0, 0.4, self.annotators + 1))
        said = softmax(logits * sharpness[np.where(self.pasted, -1, self.by), None], 1).round(4)
        return self._long(**{f"p_{k}": x for k, x in enumerate(said.T)}), pd.Series(truth)

    def questions(self) -> tuple[pd.DataFrame, pd.Series]:
        drawn = {f"q{q}": self._logits(2 if q else self.classes) for q in range(QUESTIONS)}
        frames = [self._long(question=q, label=x.argmax(1)) for q, (x, _) in drawn.items()]
        truth = pd.DataFrame({q: classes for q, (_, classes) in drawn.items()})
        return pd.concat(frames), truth.stack().rename_axis(["item", "question"])

    def answers(self) -> tuple[pd.DataFrame, pd.Series]:
        """Place 0 holds the right answer. Items get harder down the list."""
        signal = np.outer(1.2 - 0.3 * self.level, np.arange(ANSWERS) == 0)
        place = self._perceived(signal, habits=False).argmax(1)
        place = np.where(self.wild, ANSWERS + np.arange(len(place)), place)
        spelt = self.rng.integers(10**6, size=(self.items,))
        said = ((spelt[self.item] + 7919 * place) % 10**6).astype(str).astype(object)
        said[self.constant] = "I don't know"
        if self.traits["bias"] == "leaning":  # a guess that is the same whatever the item
            said[(place > 0) & (self.by % 2 == 0) & (self.rng.random(len(place)) < 0.5)] = "0"
        return self._long(label=said), pd.Series(spelt.astype(str))

    def ratings(self) -> tuple[pd.DataFrame, pd.Series]:
        seen, truth = self._numbers()
        said = (5.5 + 1.5 * seen) * np.where(self.wild, 10, 1)
        return self._long(label=said.round(2)), pd.Series(5.5 + 1.5 * truth)

    def ordered(self) -> tuple[pd.DataFrame, pd.Series]:
        middle, step = (self.levels + 1) / 2, self.levels / 4
        said, truth = ((middle + step * x).round().clip(1, self.levels) for x in self._numbers())
        said[self.wild] = self.levels + 1 - said[self.wild]
        return self._long(label=said.astype(int)), pd.Series(truth.astype(int))

    def gold(self, votes: blindens.Votes, truth: pd.Series) -> pd.Series:
        """A twentieth of the truth: at random, from one end, or where plain pooling is worst."""
        way, order = self.traits["gold"], self.rng.permutation(len(truth))
        if way == "one class":
            order = order[np.argsort(-truth.rank(method="dense").to_numpy()[order], stable=True)]
        elif way == "corrections":
            plain = blindens.aggregate(
                votes, method=kind_named(votes.kind).baseline, progress=False
            ).labels
            plain = plain.reindex(truth.index)
            wrong = (
                abs(plain - truth)
                if votes.kind == "ratings"
                else plain.astype(str) != truth.astype(str)
            )
            order = order[np.argsort(-wrong.to_numpy(float)[order], stable=True)]
        return truth.iloc[order[: len(truth) // 20 * (way != "none")]]

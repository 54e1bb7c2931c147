"""Kernel ridge regression on landmarks, whose leave-one-out predictions have a closed form.

scikit-learn's `Nystroem` and `RidgeCV` take three times as long, and hold all items x landmarks.
"""

from collections.abc import Iterator
from typing import TypedDict

import numpy as np
from jaxtyping import Float

LANDMARKS = 1000  # the regression's time grows with their square
SHARPNESS = (0.5, 4.0)  # of the Gaussian kernel, for features at a radius of 1
PENALTIES = np.logspace(-2.5, 2.5, 11)
JUDGED_ON = 5000  # items; enough to choose among these
BLOCK = 5000


class Kernel(TypedDict):
    """A row's similarity to a landmark is exp(-|(row - mean) * scale - landmark|²)."""

    mean: Float[np.ndarray, " F"]
    scale: np.floating
    landmarks: Float[np.ndarray, "L F"]


class Regression(Kernel):
    """A linear function of the similarities."""

    weights: Float[np.ndarray, "L K"]
    bias: Float[np.ndarray, " K"]


def fit(
    features: np.ndarray, targets: np.ndarray, rng: np.random.Generator
) -> tuple[Regression, np.ndarray]:
    """The regression that best predicts left-out rows of `targets`, and those predictions."""
    order = rng.permutation(len(features))
    mean, radius = features.mean(0), np.sqrt(features.var(0).sum()) + 1e-12
    judged, landmarks = order[:JUDGED_ON], features[order[:LANDMARKS]]

    def candidate(sharpness: float) -> Kernel:
        scale = np.float32(np.sqrt(sharpness) / radius)
        return {"mean": mean, "scale": scale, "landmarks": (landmarks - mean) * scale}

    trials = [_Ridge(candidate(s), features[judged], targets[judged]) for s in SHARPNESS]
    ridge = min(trials, key=lambda trial: trial.error)
    if len(judged) < len(features):
        ridge = _Ridge(ridge.kernel, features[order], targets[order])
    left_out = [ridge.left_out(*block, ridge.penalty) for block in ridge.blocks(features, targets)]
    return ridge.regression(), np.concatenate(left_out)


def predict(regression: Regression, features: np.ndarray) -> np.ndarray:
    """The predictions for new rows."""
    weights, bias = np.asarray(regression["weights"]), np.asarray(regression["bias"])
    return np.concatenate([block @ weights + bias for block in _similarities(regression, features)])


def _similarities(kernel: Kernel, features: np.ndarray) -> Iterator[np.ndarray]:
    """The Gaussian kernel between a block of rows and the landmarks."""
    mean, landmarks = np.asarray(kernel["mean"], float), np.asarray(kernel["landmarks"], float)
    for start in range(0, len(features), BLOCK):
        rows = (features[start : start + BLOCK] - mean) * float(kernel["scale"])
        exponent = 2 * rows @ landmarks.T - (rows**2).sum(1)[:, None] - (landmarks**2).sum(1)
        yield np.exp(np.clip(exponent, -100, 0))


class _Ridge:
    """Nyström features in the basis where they are uncorrelated, so every penalty comes cheap."""

    def __init__(self, kernel: Kernel, features: np.ndarray, targets: np.ndarray) -> None:
        self.kernel, self.items, self.average = kernel, len(features), targets.mean(0, float)
        own = Kernel(mean=np.zeros(1), scale=np.float32(1), landmarks=kernel["landmarks"])
        values, vectors = np.linalg.eigh(next(_similarities(own, kernel["landmarks"])))
        whiten = vectors[:, values > 1e-5] / np.sqrt(values[values > 1e-5])
        gram, cross, total = np.zeros((3, 1, 1))
        for index, block in enumerate(_similarities(kernel, features)):
            aims = targets[index * BLOCK : (index + 1) * BLOCK] - self.average
            gram, cross = gram + block.T @ block, cross + block.T @ aims
            total = total + block.sum(0)
        self.centre = total / self.items
        values, vectors = np.linalg.eigh(whiten.T @ (gram - total.T @ self.centre) @ whiten)
        self.basis, self.values = whiten @ vectors, np.maximum(values, 0)
        self.cross = self.basis.T @ cross

        rows, aims = next(self.blocks(features, targets))
        penalties = PENALTIES * (self.values.sum() / self.items + 1e-6)
        errors = [((self.left_out(rows, aims, p) - aims) ** 2).mean() for p in penalties]
        self.error, self.penalty = min(zip(errors, penalties, strict=True))

    def blocks(
        self, features: np.ndarray, targets: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for index, block in enumerate(_similarities(self.kernel, features)):
            yield (block - self.centre) @ self.basis, targets[index * BLOCK : (index + 1) * BLOCK]

    def left_out(self, rows: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
        """What a fit without each row would predict for it."""
        gain = 1 / (self.values + penalty)
        leverage = (rows**2 @ gain + 1 / self.items)[:, None]
        fitted = rows @ (gain[:, None] * self.cross) + self.average
        return (fitted - leverage * targets) / np.maximum(1 - leverage, 1e-9)

    def regression(self) -> Regression:
        weights = self.basis @ (self.cross / (self.values + self.penalty)[:, None])
        bias = self.average - (self.centre @ weights)[0]
        return {**self.kernel, "weights": weights, "bias": bias}

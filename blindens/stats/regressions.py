"""Small Bayesian regressions with normal priors, and their average by the evidence.

A model's evidence is the probability that it gives to the data, with its weights integrated out.
A larger model spreads that probability thinly, so it counts only once the data bear it out.
"""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

MOST_STEPS = 50  # of Newton's method, which usually takes about five
CONVERGED = 0.01  # twice the log probability that one more step would gain
TEMPERATURE = 2  # no model is quite true, so the evidence would pick one of them too boldly
PENALTY = 2  # of the ridge regression, whose inputs are scaled to a total variance of 1
INTERCEPT = 0.3  # the prior variance of its intercept, on that scale
NOISE_FROM = 2  # observations; the weight of the prior on a linear regression's noise


def softmax(scores: np.ndarray, axis: int = -1) -> np.ndarray:
    """Probabilities in proportion to exp(scores)."""
    odds = np.exp(scores - scores.max(axis, keepdims=True))
    return odds / odds.sum(axis, keepdims=True)


def model_shares(log_evidence: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """Each model's share in an average, from its evidence and its prior `mass`."""
    return softmax((log_evidence + np.log(mass)) / TEMPERATURE)


def softmax_regressions(
    terms: Float[np.ndarray, "C N T"],
    offset: Float[np.ndarray, "C N"],
    truth: Int[np.ndarray, " N"],
    mean: Float[np.ndarray, "G T"],
    spread: Float[np.ndarray, "G T"],
) -> tuple[Float[np.ndarray, "G T"], Float[np.ndarray, " G"]]:
    """The most probable weights and the log evidence, by Laplace's method, under G priors.

    Item n picks one of C choices with probability softmax(offset + terms @ weights). Each weight
    has a normal prior, and a `spread` of 0 holds it at its `mean`.
    """
    (choices, items, width), each = terms.shape, np.arange(len(truth))
    flat, picked = terms.reshape(-1, width), terms[truth, each].sum(0)

    def at(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log posterior and the probabilities, z spreads from the prior's mean."""
        scores = ((mean + spread * z) @ flat.T).reshape(-1, choices, items) + offset
        chance = softmax(scores, 1)
        return np.log(chance[:, truth, each] + 1e-300).sum(1) - (z * z).sum(1) / 2, chance

    z = np.zeros_like(mean)
    value, chance = at(z)
    for _ in range(MOST_STEPS):
        weighted = chance[..., None] * terms
        expected = weighted.sum(1)
        curvature = flat.T @ weighted.reshape(len(z), -1, width) - expected.mT @ expected
        hessian = spread[:, None] * curvature * spread[..., None] + np.eye(width)
        slope = spread * (picked - expected.sum(1)) - z
        step = np.linalg.solve(hessian, slope[..., None])[..., 0]
        if (step * slope).sum(1).max() < CONVERGED:
            break
        while ((tried := at(z + step))[0] < value - 1e-6).any():
            step[tried[0] < value] /= 2
        z, (value, chance) = z + step, tried
    return mean + spread * z, value - np.linalg.slogdet(hessian)[1] / 2


class Linear(NamedTuple):
    """A linear regression under each of G priors.

    Attributes:
        weights: The posterior means.
        log_evidence: Up to a constant that all priors share.
        misses: How far each row would be missed by a fit without it.
    """

    weights: Float[np.ndarray, "G T"]
    log_evidence: Float[np.ndarray, " G"]
    misses: Float[np.ndarray, "G N"]


def linear_regressions(
    terms: Float[np.ndarray, "N T"],
    target: Float[np.ndarray, " N"],
    spread: Float[np.ndarray, "G T"],
    noise: float,
) -> Linear:
    """The conjugate regression, in which target = terms @ weights + normal noise.

    The weights' priors are centred on 0, and their `spread` is in units of the noise. The noise's
    variance is unknown, and is thought to be near `noise`.
    """
    count, gram = len(target), terms.T @ terms
    inverse = np.linalg.inv(spread[:, None] * gram * spread[..., None] + np.eye(len(gram)))
    weights = spread * (inverse @ (spread * (target @ terms))[..., None])[..., 0]
    misses, scaled = target - weights @ terms.T, spread[:, None] * terms
    squares = np.maximum(misses @ target, 0) + NOISE_FROM * noise
    evidence = (np.linalg.slogdet(inverse)[1] - (count + NOISE_FROM) * np.log(squares)) / 2
    leverage = (scaled @ inverse * scaled).sum(2)
    return Linear(weights, evidence, misses / np.maximum(1 - leverage, 1e-9))


class Ridge(NamedTuple):
    """A ridge regression, and what it would predict for each row if that row were left out."""

    weights: Float[np.ndarray, "D C"]
    intercept: Float[np.ndarray, " C"]
    left_out: Float[np.ndarray, "N C"]


def ridge(inputs: Any, targets: Float[np.ndarray, "N C"]) -> Ridge:
    """Regress on N x D inputs, dense or sparse, in the dual form, so that D may be large."""
    gram, centre = inputs @ inputs.T, inputs.T @ np.full(len(targets), 1 / len(targets))
    gram = gram if isinstance(gram, np.ndarray) else gram.toarray()
    gram = gram - gram.mean(0) - gram.mean(1, keepdims=True) + gram.mean()
    scale = 1 / max(gram.diagonal().mean(), 1e-6)
    inverse = np.linalg.inv(scale * gram + INTERCEPT + PENALTY * np.eye(len(gram)))
    dual = inverse @ targets
    weights = scale * (inputs.T @ dual - np.outer(centre, dual.sum(0)))
    intercept = INTERCEPT * dual.sum(0) - centre @ weights
    return Ridge(weights, intercept, targets - dual / inverse.diagonal()[:, None])

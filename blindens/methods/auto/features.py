"""How `auto` uses features: as more evidence, whose weight is judged on left-out items.

A regression predicts each item's shares of votes from the other items alone. Shares are its
target because they carry none of a vote model's drift. How well the two sources then agree sets
how far to trust each: the likelihood is that of an item's features given its votes, among all the
items' features, so it is 0 for features that tell nothing.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray, PyTree

from blindens._kernels.arrays import host_generator, log, normalise, to_host
from blindens._kernels.compiling import jit
from blindens._kernels.panel import Panel
from blindens.data.problem import Params, Problem
from blindens.features import kernel

FEWEST_ITEMS = 20  # with features; fewer cannot show whether those help
CALIBRATED_ON = 10_000  # items
FLOOR = 1e-6  # no vote model deserves to be believed beyond this

# Each scalar's prior on an unbounded scale, as a mean and a standard deviation.
SCALARS = {
    "sharpness": (0.0, 0.5),  # of the votes' posterior
    "counting": (-1.0, 1.0),  # the share, at most half, that goes to a plain count of votes
    "per_vote": (0.0, 1.0),  # the log-odds of a vote in that count
    "slope": (2.0, 2.0),  # from the regression's scores to log-odds
    "clash": (-3.0, 3.0),  # the share of items on which the two sources are unrelated
}
SPREADS = {"vote_bias": 0.5, "feature_bias": 3.0}

_tallies = jit(Panel.tallies)


def fit_features(
    problem: Problem,
    posterior: Float[Array, "N K"],
    prior: Float[Array, " K"],
    key: PRNGKeyArray,
    effect: float = 1.0,
) -> tuple[Params, Float[Array, "N K"], str]:
    """The parameters, the votes' `posterior` updated by the features, and a sentence on it.

    `effect` is the votes' design effect. Items that mislead many annotators at once mislead a
    regression on their features too, so the features count for less where it is high.
    """
    features, before = to_host(problem.features), to_host(posterior)
    tallies, classes = to_host(_tallies(problem.panel)), before.shape[1]
    gold = problem.known()
    rows = np.flatnonzero(features.any(1) & tallies.any(1))
    if len(rows) < FEWEST_ITEMS or classes == 1:
        return {}, posterior, "There is too little to judge the features by, so they are not used."

    rng = host_generator(key)
    shares = np.where(gold[:, None] < 0, tallies / tallies.sum(1, keepdims=True).clip(1), before)
    regression, left_out = kernel.fit(features[rows], shares[rows], rng)
    scores = np.zeros_like(before)
    scores[rows] = left_out
    sample = rng.permutation(rows)[:CALIBRATED_ON]
    evidence = before[sample], tallies[sample], scores[sample], prior
    weights, information = _calibrate(evidence, known_prior=problem.class_prior is not None)
    by_chance = (classes + 2 * np.log(len(sample))) / len(sample)
    if information < by_chance:
        reason = "The features predict left-out items' votes no better than chance"
        return {}, posterior, f"{reason}, so they are not used."

    share = information / max(_information(before[sample]), FLOOR)
    weights |= {
        # Weak features may predict little but the votes' own errors, which must not count twice.
        "weight": np.float32(min(2 * share, 1)),
        "redundancy": np.float32(1 - _trust(share, share * (1 - by_chance / information), effect)),
        "unsure": 1 - before[sample].max(1).mean(),
    }
    after = to_host(_combined(weights, before, tallies, scores, prior))
    after = np.where(features.any(1, keepdims=True) & (gold[:, None] < 0), after, before)
    changed = (after.argmax(1) != before.argmax(1)).sum()
    sentence = f"{_on_trust(share, 1 - weights['redundancy'])}, which changes {changed:,} labels."
    return {"regression": regression, "weights": weights}, jax.device_put(after), sentence


def apply_features(
    params: Params,
    features: Float[Array, "N F"],
    posterior: Float[Array, "N K"],
    prior: Float[Array, " K"],
    panel: Panel,
) -> Float[Array, "N K"]:
    """Update new items' `posterior`."""
    if not params:
        return posterior
    rows, scores = to_host(features), np.zeros(posterior.shape, np.float32)
    described = rows.any(1, keepdims=True)
    if len(some := np.flatnonzero(described)):
        scores[some] = kernel.predict(params["regression"], rows[some])
    after = _combined(params["weights"], posterior, _tallies(panel), scores, prior)
    return jax.device_put(np.where(described, after, posterior))


def _trust(share: float, beyond_chance: float, effect: float) -> float:
    """How far the probabilities move from the votes' own to those with the features.

    `share` is the information that the features share with the votes, over that in the votes. Up to
    a half, the weight is in proportion to the part of it that is `beyond_chance`. Independent
    sources cannot share more than one of them knows. So above 1 the annotators follow the features,
    as rules and trained classifiers do, and the weight falls again.
    """
    return min(2 * beyond_chance, 1) / max(share, 1) / effect**2


def _on_trust(share: float, trust: float) -> str:
    if share > 1:
        return (
            "The features predict left-out items' votes so well that the annotators seem to follow "
            "them, so auto gives them a reduced weight"
        )
    return (
        f"On left-out items the features carry {share:.0%} of the information in the votes, so "
        f"auto gives them a {'full' if trust >= 0.9 else 'reduced'} weight"
    )


def _from_votes(weights: Params, posterior: Array, tallies: Array, prior: Array) -> Array:
    base = log(prior) + weights["vote_bias"]
    evidence = log(posterior + weights["floor"]) - log(prior + weights["floor"])
    modelled = jax.nn.softmax(base + jnp.exp(weights["sharpness"]) * evidence)
    counted = jax.nn.softmax(base + (1 + jnp.exp(weights["per_vote"])) * tallies)
    return modelled + jax.nn.sigmoid(weights["counting"]) / 2 * (counted - modelled)


def _from_features(weights: Params, scores: Array) -> Array:
    return (
        jax.nn.softmax(jnp.exp(weights["slope"]) * scores + weights["feature_bias"])
        + weights["floor"]
    )


@jit
def _combined(
    weights: Params, posterior: Array, tallies: Array, scores: Array, prior: Array
) -> Array:
    votes = _from_votes(weights, posterior, tallies, prior)
    ratio = _from_features(weights, scores) / weights["average"]
    # Nothing observable tells which source is wrong in a clash. They share the blame, but votes
    # that are seldom unsure take no more than that: many good annotators are not overruled.
    clash = jax.nn.sigmoid(weights["clash"])
    votes_err = jnp.minimum(clash / 2, weights["unsure"])
    features_err = 1 - (1 - clash) / (1 - votes_err)
    voted = tallies.any(1, keepdims=True)
    likelihood = (ratio + features_err * (1 - ratio)) ** jnp.where(voted, weights["weight"], 1)
    joint = normalise((votes + votes_err * (prior - votes)) * likelihood)
    return joint + voted * weights["redundancy"] * (posterior - joint)


def _named(flat: Any) -> dict[str, Any]:
    biases = flat[len(SCALARS) :].reshape(2, -1)
    values = [*flat[: len(SCALARS)], *biases, FLOOR]
    return dict(zip([*SCALARS, *SPREADS, "floor"], values, strict=True))


@jit
def _loss(z: Array, means: Array, spreads: Array, evidence: tuple[Array, ...]) -> PyTree:
    """The negative log-posterior of weights `z` standard deviations from their means, per item."""
    posterior, tallies, scores, prior = evidence

    def loss(z: Array) -> tuple[Array, PyTree]:
        weights = _named(means + spreads * z)
        classified = _from_features(weights, scores)
        average = classified.mean(0)
        agreement = (_from_votes(weights, posterior, tallies, prior) * classified / average).sum(1)
        clash = jax.nn.sigmoid(weights["clash"])
        information = log(agreement + clash * (1 - agreement)).mean()
        return (z**2).sum() / (2 * len(scores)) - information, average

    return jax.value_and_grad(loss, has_aux=True)(z)


def _calibrate(
    evidence: tuple[PyTree, ...], *, known_prior: bool
) -> tuple[dict[str, PyTree], float]:
    """The most probable weights, and the nats per item that features and votes then share."""
    from scipy.optimize import minimize

    classes = len(evidence[-1])
    biases = SPREADS | {"vote_bias": 0.0} if known_prior else SPREADS
    priors = [*SCALARS.values(), *((0, s) for s in biases.values() for _ in range(classes))]
    means, spreads = np.array(priors, np.float32).T
    evidence = jax.device_put(evidence)

    def objective(z: np.ndarray) -> tuple[float, np.ndarray]:
        (value, _), slope = _loss(z, means, spreads, evidence)
        return float(value), np.asarray(slope, float)

    options = {"maxiter": 200, "ftol": 1e-7}
    start, bounds = np.zeros(len(means)), [(-6, 6)] * len(means)
    z = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    (value, average), _ = _loss(z, means, spreads, evidence)
    weights = _named((means + spreads * z).astype(np.float32))
    return weights | {"average": np.asarray(average)}, -float(value)


def _information(posterior: np.ndarray) -> float:
    """The nats per item that a posterior has gained over its average."""
    return float(
        (posterior * np.log((posterior + FLOOR) / (posterior.mean(0) + FLOOR))).sum(1).mean()
    )

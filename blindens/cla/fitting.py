"""The stages of a fit, on the host: pre-training, k-means, training and the labels."""

from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import PyTree

from blindens._kernels.arrays import to_host
from blindens._util.errors import InputError
from blindens._util.progress import bar
from blindens.cla import start
from blindens.cla.batches import Data, arrange
from blindens.cla.checkpoint import Checkpoint
from blindens.cla.infer import embed
from blindens.cla.networks import Architecture
from blindens.cla.objective import Priors
from blindens.cla.train import HISTORY, State, epochs_per_stretch, run_epochs
from blindens.data.problem import Problem

PRETRAINING, TRAINING = 1, 2


class Plan(NamedTuple):
    """A fit's settings, with nothing left open. `blur` is in the features' own unit."""

    shape: Architecture
    epochs: int
    learning_rate: float
    pretrain_steps: int
    pretrain_rate: float
    draws: int
    blur: float
    regulariser: start.Regulariser
    shared_lambda: bool
    start: start.Start


class Trained(NamedTuple):
    """A run, as far as it has come. `history` has a row of `HISTORY` for each epoch."""

    state: State
    priors: Priors
    history: np.ndarray


_flat = jax.jit(lambda panel: panel.flat())


def in_batches(problem: Problem, batch_size: int, scale: float) -> tuple[Data, np.ndarray]:
    """The items that have a vote, and their positions. A `batch_size` of 0 takes them all."""
    panel = problem.panel
    votes, features, gold = jax.tree.map(to_host, (_flat(panel), problem.features, problem.gold))
    return arrange(
        votes,
        features / scale,
        np.full(panel.items, -1, np.int32) if gold is None else gold,
        classes=panel.classes,
        most=batch_size or panel.items,
        mesh=panel.mesh,
    )


def extent(features: np.ndarray) -> float:
    """The features' radius, or four standard deviations along their main axis if that is less.

    Features with no strong axis have a large radius, and noise in proportion would drown them.
    """
    from sklearn.utils.extmath import randomized_svd

    sample = features[:: 1 + len(features) // 5000]
    widest = randomized_svd(sample - sample.mean(0), 1, random_state=0)[1][0] / np.sqrt(len(sample))
    return float(min(np.sqrt(features.var(0).sum()), 4 * widest))


def train(data: Data, plan: Plan, seed: int, path: str | None = None) -> Trained:
    """Train for the plan's epochs, going on from the checkpoint at `path` if there is one."""
    fixed = plan._replace(epochs=0, blur=float(f"{plan.blur:.3g}"))._asdict()
    checkpoint = None if path is None else Checkpoint(path, fixed, data.size, seed, data)
    if checkpoint is not None and checkpoint.path.exists():
        (state, priors), history = checkpoint.read(_layout(data, plan))
        if len(history) > plan.epochs:
            raise InputError(
                f"The checkpoint {path} has already had {len(history):,} epochs. "
                "Ask for at least as many, or give another path."
            )
    else:
        state, priors = _start(data, plan, seed)
        history = np.empty((0, len(HISTORY)), np.float32)
    with bar("Training", plan.epochs) as advance:
        advance(len(history))
        while True:
            done = len(history)
            if checkpoint is not None:
                checkpoint.write((state, priors), history, last=done == plan.epochs)
            if not (count := min(epochs_per_stretch(data), plan.epochs - done)):
                return Trained(state, priors, history)
            stretch = _batch_rows(data, seed, TRAINING, done), jax.random.key(seed), done, count
            state, values = run_epochs(
                state,
                data,
                priors,
                *stretch,
                plan.learning_rate,
                plan.blur,
                shape=plan.shape,
                draws=plan.draws,
            )
            steps = np.asarray(values).reshape(-1, data.steps, len(HISTORY))
            history = np.vstack([history, steps[:count].mean(1)])
            _check_finite(history, f"by epoch {done + count:,}", "learning_rate")
            advance(count)


def _batch_rows(data: Data, seed: int, stage: int, first: int) -> np.ndarray:
    """The batches of a stretch. Each epoch has its own seed, so a resumed run gets the same."""
    epochs = range(first, first + epochs_per_stretch(data))
    return np.stack(
        [data.shuffled(np.random.default_rng([seed, stage, epoch])) for epoch in epochs]
    )


def _initialise(data: Data, plan: Plan, seed: int) -> tuple[start.Pretraining, jax.Array]:
    networks = start.random_weights(plan.shape, np.random.default_rng(seed))
    return start.initialise(*networks, data, shape=plan.shape)


def _start(data: Data, plan: Plan, seed: int) -> tuple[State, Priors]:
    networks, tallies = _initialise(data, plan, seed)
    stretch = epochs_per_stretch(data) * data.steps
    with bar("Pre-training", plan.pretrain_steps) as advance:
        for done in range(0, plan.pretrain_steps, stretch):
            count = min(stretch, plan.pretrain_steps - done)
            batches = _batch_rows(data, seed, PRETRAINING, done // data.steps)
            networks, likelihood = start.pretrain(
                networks, data, batches, count, plan.pretrain_rate, shape=plan.shape
            )
            _check_finite(likelihood, "in pre-training", "pretrain_rate")
            advance(count)
    with bar("Clustering"):
        embedding = embed(networks.weights, networks.statistics, data.whole.features)
        _check_finite(embedding, "in pre-training", "pretrain_rate")
        points = np.asarray(embedding), np.asarray(tallies)
        cluster = start.k_means(*points, plan.shape.clusters, seed)
        return _from_clusters(plan, networks, cluster, embedding, tallies, jax.random.key(seed))


def _from_clusters(plan: Plan, *arrays: PyTree) -> tuple[State, Priors]:
    options = {"regulariser": plan.regulariser, "shared": plan.shared_lambda}
    return start.from_clusters(*arrays, shape=plan.shape, start=plan.start, **options)


def _layout(data: Data, plan: Plan) -> tuple[State, Priors]:
    """The structure of a state and its priors, without computing them."""

    def blank() -> tuple[State, Priors]:
        networks, tallies = _initialise(data, plan, 0)
        embedding = np.zeros((data.items, plan.shape.embedding))
        cluster = np.zeros(data.items, int)
        return _from_clusters(plan, networks, cluster, embedding, tallies, jax.random.key(0))

    return jax.eval_shape(blank)


def _check_finite(values: PyTree, when: str, option: str) -> None:
    if not np.isfinite(np.asarray(values)).all():
        raise InputError(
            f"cla's loss stopped being finite {when}. Lower {option}, or look for extreme values "
            "in the features."
        )

"""A run on the host, an epoch at a time, with a progress bar and checkpoints."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Array, PyTree

from blindens import cla
from blindens._kernels.compiling import full_jit, jit
from blindens._util.errors import InputError
from blindens._util.progress import bar
from blindens.methods.cla import migrations
from blindens.methods.cla.checkpoint import (
    HISTORY,
    VERSION,
    Checkpoint,
    begun_in,
    described,
    digest_of,
)
from blindens.methods.cla.settings import Plan

CHECK_EVERY = 100  # steps; in between, the host does not wait for the device

_begin = jit(Plan.begin)
_advance = full_jit(Plan.advance, static_argnums=4, donate_argnums=1)


class Draws(NamedTuple):
    """A run's randomness: its key, and what else it does not draw from that.

    Attributes:
        key: For the start and for training.
        noise: Gives the draws of h for the labels, in a shape.
        batches: Gives the mini-batches of one epoch, from its number.
    """

    key: Array
    noise: Callable[[tuple[int, int]], Array]
    batches: Callable[[int], np.ndarray | None] = lambda epoch: None


def checkpointed(
    path: str, plan: Plan, raw: cla.Data, draws: Draws, *, blur: float, scaled: bool
) -> tuple[Plan, Draws, Checkpoint]:
    """The plan and the draws of the run at `path`, and its file.

    The digest covers the options and the `raw` features, and nothing that a device would round.
    """
    if (begun := begun_in(path)) == VERSION:
        fixed = [*vars(replace(plan, blur=1.0 * blur)).values(), raw.size, scaled]
        return plan, draws, Checkpoint(path, digest_of(described(fixed), (raw, draws.key)))
    old = migrations.earlier_run(begun, plan, raw, draws.key, scaled=scaled, blur=blur)
    draws = Draws(jax.random.key(old.seed), old.noise, partial(old.batches, raw))
    return old.plan, draws, Checkpoint(path, digest_of(old.settings, old.arrays))


def run(
    plan: Plan, data: cla.Data, draws: Draws, epochs: int, checkpoint: Checkpoint | None
) -> tuple[cla.State, dict[str, np.ndarray]]:
    """Train up to `epochs`, going on from the checkpoint if it exists. Also gives the curves."""
    if checkpoint is not None and checkpoint.path.exists():
        state, history = checkpoint.read(jax.eval_shape(Plan.begin, plan, data, draws.key))
        if len(history) > epochs:
            raise InputError(
                f"The checkpoint {checkpoint.path} has already had {len(history):,} epochs. "
                "Ask for at least as many, or give another path."
            )
    else:
        with bar("Pre-training and clustering"):
            # A user's modules may have changed since a program was compiled with their weights.
            begin = _begin if plan.shape.network is None else jit(partial(Plan.begin))
            state, history = begin(plan, data, draws.key), np.empty((0, len(HISTORY)), np.float32)
            _check_finite(state.priors.centres, "in pre-training", "pretrain_rate")
    with bar("Training", epochs) as advance:
        advance(len(history))
        while True:
            done, rows = len(history), []
            if checkpoint is not None:
                checkpoint.write(state, history, last=done == epochs)
            if done == epochs:
                return state, dict(zip(HISTORY, history.T, strict=True))
            for epoch in range(done, min(done - -CHECK_EVERY // data.steps, epochs)):
                state, curves = _advance(plan, state, data, draws.key, 1, draws.batches(epoch))
                rows.append([curves[name] for name in HISTORY])
            history = np.vstack([history, np.array(jax.device_get(rows))[..., 0]])
            _check_finite(history, f"by epoch {len(history):,}", "learning_rate")
            advance(len(rows))


def _check_finite(values: PyTree, when: str, option: str) -> None:
    if not np.isfinite(np.asarray(values)).all():
        raise InputError(
            f"cla's loss stopped being finite {when}. Lower {option}, or look for extreme values "
            "in the features."
        )

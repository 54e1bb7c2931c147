"""The runs that began in a checkpoint of version 1 or 2. No other module knows of those versions.

A checkpoint holds a digest of its features and settings, so a fit can resume it only if it makes
them exactly as that version did. Such a run also keeps the random draws that it would have had.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array

from blindens import cla
from blindens.methods.cla.settings import Plan

Options = dict[str, Any]


def options_as_trained(version: int, options: Options, *, shares: bool) -> Options:
    """The changes to CLA's `options` under which it trains as that version did.

    `shares` says whether all features lie between 0 and 1.
    """
    changes: Options = {}
    if version < 3 and options["preset"] == "paper":
        changes["embedding_variance"] = 0.0
    if version == 1 and options["feature_model"] is None and shares:
        changes["feature_model"] = "bernoulli"
    if version == 1 and options["preset"] == "paper":
        steps = options["pretrain_steps"]
        changes |= {"start": "modes", "pretrain_steps": 2000 if steps == 200 else steps}
    return changes


class EarlierRun(NamedTuple):
    """What such a run was made of. `settings` and `arrays` are what its digest covers."""

    plan: Plan
    settings: str
    arrays: tuple
    seed: int

    def noise(self, shape: tuple[int, int]) -> Any:
        """The draws of h for the labels."""
        return np.random.default_rng(self.seed).standard_normal(shape, "f")

    def batches(self, data: cla.Data, epoch: int) -> np.ndarray:
        """The mini-batches of one epoch."""
        order = np.random.default_rng([self.seed, 2, epoch]).permutation(data.items)
        return np.resize(order.astype(np.int32), (1, data.steps, data.size))


def earlier_run(
    version: int, plan: Plan, data: cla.Data, key: Array, *, scaled: bool, blur: float
) -> EarlierRun:
    """The run of that version on unscaled `data`. `blur` is the option, a share of the extent."""
    from sklearn.utils.extmath import randomized_svd

    raw = np.asarray(data.features)
    x = raw / ((float(np.sqrt(raw[raw.any(1)].var(0).mean())) or 1.0) if scaled else 1.0)
    sample = x[:: 1 + len(x) // 5000]
    widest = randomized_svd(sample - sample.mean(0), 1, random_state=0)[1][0] / np.sqrt(len(sample))
    blur *= float(min(np.sqrt(x.var(0).sum()), 4 * widest))
    votes, shape = data.votes, plan.shape
    entries = {
        "shape": f"Architecture(annotators={votes.annotators}, classes={votes.classes}, "
        f"features={x.shape[1]}, hidden={shape.hidden}, embedding={shape.embedding}, "
        f"clusters={shape.clusters}, annotator_model={shape.annotator_model!r}, "
        f"bernoulli={plan.bernoulli})",
        "epochs": 0,
        "learning_rate": plan.learning_rate,
        "pretrain_steps": plan.pretrain_steps,
        "pretrain_rate": plan.pretrain_rate,
        "draws": plan.draws,
        "blur": float(f"{blur:.3g}"),
        "regulariser": repr(plan.regulariser),
        "shared_lambda": plan.shared_lambda,
        **({} if (version, plan.start) == (1, "modes") else {"start": repr(plan.start)}),
    }
    seed = int(np.random.SeedSequence(jax.random.key_data(key).tolist()).generate_state(1)[0])
    settings = f"(Plan({', '.join(f'{k}={v}' for k, v in entries.items())}), {data.size}, {seed})"
    newer = shape.network, plan.optimizer, plan.estimator, plan.reduction, plan.embedding_variance
    settings += "" if newer == (None, "adam", "enumeration", "mean", None) else "other"
    arrays = votes.item, votes.code, x, data.gold, data.offsets
    return EarlierRun(replace(plan, blur=blur), settings, arrays, seed)


def state_from(saved: dict[str, np.ndarray], like: cla.State) -> cla.State:
    """The state in such a file, whose arrays are numbered. Its Adam went uphill."""
    arrays: Iterator[Any] = (saved[f"arr_{number}"] for number in range(len(saved)))

    def filled(tree: Any) -> Any:
        return jax.tree.map(lambda _: next(arrays), tree)

    # The encoder and decoder had longer names, in the same alphabetical order.
    weights = filled(like.weights)
    statistics = filled({name: like.statistics[name] for name in ("decoder", "encoder")})
    statistics["clusters"] = {"logits": np.zeros(like.logits.shape[1], np.float32)}
    statistics["scale"] = np.ones((), np.float32)
    steps, mean, square, own = (next(arrays) for _ in range(4))
    epochs = np.full(len(own), len(saved["history"]), steps.dtype)
    moments = steps, -mean, square, epochs, -own[:, 1], own[:, 2]
    return replace(
        like,
        weights=weights,
        statistics=statistics,
        logits=own[:, 0],
        priors=filled(like.priors),
        moments=jax.tree.unflatten(jax.tree.structure(like.moments), moments),
        steps=steps.copy(),
    )


def topic_model(version: int) -> Callable[..., Options] | None:
    """The function that found topics in that version, if it is not today's."""
    return _variational_topics if version == 1 else None


def _variational_topics(counts: Any, topics: int, seed: int) -> Options:
    from sklearn.decomposition import LatentDirichletAllocation

    model = LatentDirichletAllocation(topics, max_iter=15, random_state=seed)
    model.fit(counts.astype(float))
    return {"topics": model.exp_dirichlet_component_, "exact": model.transform}

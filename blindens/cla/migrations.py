"""How a checkpoint of version 1 was trained. No other module knows of that version.

A checkpoint holds a digest of its features and settings. So a fit can resume it only if it makes
them exactly as that version did.
"""

from collections.abc import Callable
from typing import Any

Options = dict[str, Any]


def options_as_trained(version: int, options: Options, *, shares: bool) -> Options:
    """The changes to CLA's `options` under which it trains as that version did.

    `shares` says whether all features lie between 0 and 1.
    """
    changes: Options = {}
    if version == 1 and options["feature_model"] is None and shares:
        changes["feature_model"] = "bernoulli"
    if version == 1 and options["preset"] == "paper":
        steps = options["pretrain_steps"]
        changes |= {"start": "modes", "pretrain_steps": 2000 if steps == 200 else steps}
    return changes


def plan_as_digested(version: int, plan: Options) -> Options:
    """The entries of a plan that the version's digest covers. Version 1 had one start."""
    return {k: v for k, v in plan.items() if version > 1 or (k, v) != ("start", "modes")}


def topic_model(version: int) -> Callable[..., Options] | None:
    """The function that found topics in that version, if it is not today's."""
    return _variational_topics if version == 1 else None


def _variational_topics(counts: Any, topics: int, seed: int) -> Options:
    from sklearn.decomposition import LatentDirichletAllocation

    model = LatentDirichletAllocation(topics, max_iter=15, random_state=seed)
    model.fit(counts.astype(float))
    return {"topics": model.exp_dirichlet_component_, "exact": model.transform}

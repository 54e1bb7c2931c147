"""A model for labelling rules, which each emit one label or abstain."""

from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from blindens.core.arrays import log
from blindens.methods.base import Params, Problem, option
from blindens.methods.em import EMMethod

PRIOR_VOTES = 5
LEAST_WEIGHT = 0.05  # a rule that fires never counts against its own label


@dataclass(frozen=True, kw_only=True)
class Rules(EMMethod):
    """A vote weighs the log-odds of its rule's precision: P(right | the rule fires).

    A confusion matrix given a vote says nothing here, since a rule has only one vote to give. Its
    evidence is in firing, and a rule that fires on nearly every item tells nearly nothing. So its
    precision starts from its coverage, and agreement with the other rules moves it at most half
    way: rules overlap too rarely, and too selectively, to be trusted further. An annotator with
    several labels is one rule per label.

    Attributes:
        trust: How far a rule that rarely fires is expected to be from chance toward certainty.
    """

    trust: float = option(0.8, above=0, most=1)

    def m_step(self, problem: Problem, posterior: Float[Array, "N K"], params: Params) -> Params:
        panel, classes = problem.panel, problem.panel.classes
        counts = panel.scatter(posterior)
        fired, right = counts.sum(2), jnp.diagonal(counts, axis1=1, axis2=2)
        chance = (
            jnp.full(classes, 1 / classes) if problem.class_prior is None else problem.class_prior
        )
        coverage = jnp.minimum(fired / problem.class_counts(posterior).sum(), 1)
        expected = chance + (1 - chance) * self.trust * (1 - coverage)
        unchecked = fired
        if problem.gold is not None:
            unchecked = panel.scatter((problem.gold < 0)[:, None].astype(float))[..., 0]
        precision = (right + (unchecked + PRIOR_VOTES) * expected) / (
            fired + unchecked + PRIOR_VOTES
        )
        base = jnp.clip(chance, 1e-3, 1 - 1e-3)
        weight = log(precision) - log(1 - precision + 1e-6) - log(base / (1 - base))
        return {"weight": jnp.maximum(weight, LEAST_WEIGHT), "prior": chance}

    def log_scores(self, params: Params, problem: Problem) -> Float[Array, "N K"]:
        table = params["weight"][..., None] * jnp.eye(problem.panel.classes)
        return problem.panel.gather(table) + log(params["prior"])


def look_like_rules(annotator: np.ndarray, vote: np.ndarray, shape: tuple[int, int, int]) -> bool:
    """Whether annotators that only ever give one label, and abstain, cast much of the vote.

    Votes for the commonest class do not count: where it is very common, ordinary annotators also
    give nothing else.
    """
    items, annotators, classes = shape
    usage = np.bincount(annotator * classes + vote, minlength=annotators * classes)
    usage = usage.reshape(annotators, classes)
    cast = usage.sum(1)
    one_label = ((usage > 0).sum(1) == 1) & (cast < items)
    telling = np.delete(usage, usage.sum(0).argmax(), 1).sum(1) * (cast >= PRIOR_VOTES)
    if one_label.all() and cast.max() >= PRIOR_VOTES:
        return True
    return bool(telling[one_label].sum() * 2 > telling.sum())

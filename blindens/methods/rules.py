"""A model for labelling rules, which each emit one label or abstain."""

from dataclasses import dataclass
from typing import NotRequired, TypedDict

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.arrays import TINY, log, normalise, softmax
from blindens._kernels.compiling import jit
from blindens._util.options import option
from blindens.core.em import add_past
from blindens.data.problem import Fit, Problem
from blindens.data.votes import Triples
from blindens.methods.base.em import EMMethod
from blindens.stats.pairs import is_grid
from blindens.stats.shrunk_em import weighted_log_scores
from blindens.stats.tally import usage_of

PRIOR_VOTES = 5  # imagined for each rule, so that a rare one stays near its expected precision
IMAGINED = 3  # votes at the expected precision, for each that no gold has checked
LEAST_VOTES = 5  # to tell a rule by
STRAYS = 0.2  # the share of a rule's votes that may be for other labels
LEAST_WEIGHT = 0.05  # a rule that fires never counts against its own label


class Firings(TypedDict):
    """The expected items by class, and each rule's votes: all, the right, and those not on gold."""

    classes: Float[Array, " K"]
    fired: Float[Array, "M K"]
    right: Float[Array, "M K"]
    unchecked: Float[Array, "M K"]


class RuleWeights(TypedDict):
    """What each annotator's vote for a class adds to that class's log-odds.

    `auto` keeps its other weighted votes in this form too, with one weight for each annotator, and
    perhaps what its `presence` adds to every class.
    """

    weight: Float[Array, "M *K"]
    presence: NotRequired[Float[Array, "M K"]]
    prior: Float[Array, " K"]
    counts: NotRequired[Firings]


@dataclass(frozen=True, kw_only=True)
class Rules(EMMethod[RuleWeights], padding=True, traced=True):
    """A model for labelling rules, which each emit one label or abstain.

    A confusion matrix says nothing of such an annotator, whose evidence lies in whether it fires.
    So a vote weighs the log odds of its rule's precision, P(right | the rule fires). A rule that
    fires on nearly every item tells nearly nothing, so the precision is expected to fall as the
    rule fires more often. Agreement with the other rules moves it at most a quarter of the way from
    that expectation, because rules overlap too rarely and too selectively to be trusted further.

    An annotator with several labels is one rule per label. A known class balance only settles near
    ties. The method is this project's own. The cost of an iteration, `max_iter` and `tol` are as in
    `DawidSkene`.

    Attributes:
        trust: How far a rule that rarely fires is expected to be from chance toward certainty.

    Examples:
        >>> from blindens import aggregate
        >>> votes = 20 * [[0, -1, -1], [0, -1, 0]] + 5 * [[-1, 1, -1]] + [[0, 1, -1]]
        >>> aggregate(votes, method=Rules()).labels.tolist()[-1]  # the rarer rule wins
        1
    """

    trust: float = option(0.8, above=0, most=1)

    def m_step(
        self, problem: Problem, posterior: Float[Array, "N K"], params: RuleWeights
    ) -> RuleWeights:
        return self._weighed(problem, _firings(problem, posterior))

    @jit
    def update(self, params: RuleWeights, problem: Problem, key: PRNGKeyArray) -> Fit[RuleWeights]:
        """Incremental EM: the expected counts of earlier items stay as they were."""
        problem, past = problem.packed(), params["counts"]

        def m_step(posterior: Array, _: RuleWeights) -> RuleWeights:
            return self._weighed(problem, add_past(_firings(problem, posterior), past))

        return self.run(problem, *self.start(problem, key), m_step)

    def _weighed(self, problem: Problem, counts: Firings) -> RuleWeights:
        """Weigh each rule by the precision that it would have if the classes were equally common.

        Otherwise the rules of whichever class is ahead would look better, and that class would take
        every item.
        """
        fired, chance = counts["fired"], 1 / problem.panel.classes
        coverage = jnp.minimum(fired / counts["classes"].sum(), 1)
        expected = chance + (1 - chance) * self.trust * (1 - coverage)
        balance = normalise(counts["classes"] + chance)
        right = counts["right"] / balance
        wrong = (fired - counts["right"]) / jnp.maximum(1 - balance, 1e-6)
        right = fired * right * chance / (right * chance + wrong * (1 - chance) + TINY)
        imagined = IMAGINED * counts["unchecked"] + PRIOR_VOTES
        precision = (right + imagined * expected) / (fired + imagined)
        weight = log(precision) - log(1 - precision + 1e-6) + np.log(max(1 / chance - 1, 1e-3))
        prior = softmax(LEAST_WEIGHT * problem.known_or_even())[0]
        return {"weight": jnp.maximum(weight, LEAST_WEIGHT), "prior": prior, "counts": counts}

    def log_scores(self, params: RuleWeights, problem: Problem) -> Float[Array, "N K"]:
        return weighted_log_scores(params, problem.panel)


def _firings(problem: Problem, posterior: Float[Array, "N K"]) -> Firings:
    panel, classes = problem.panel, problem.class_counts(posterior)
    fired = unchecked = panel.usage()
    if problem.gold is not None:
        unchecked = panel.usage(problem.sampled())
        classes += jax.nn.one_hot(problem.gold, panel.classes).sum(0)
    return {
        "classes": classes,
        "fired": fired,
        "right": panel.hits(posterior),
        "unchecked": unchecked,
    }


def look_like_rules(votes: Triples, shape: tuple[int, int, int]) -> bool:
    """Whether annotators that give one label, but for strays, and abstain cast much of the vote.

    Votes for the commonest class do not count: where it is very common, ordinary annotators also
    give little else.
    """
    items, annotators, classes = shape
    if is_grid(votes.item, votes.annotator, shape[:2]):
        return False
    usage = usage_of(votes, annotators, classes)
    cast, commonest = usage.sum(1), usage.sum(0).argmax()
    if (usage.max(1) == cast).all() and LEAST_VOTES <= cast.max() < items:
        return True
    one_label = (usage.max(1) >= (1 - STRAYS) * cast) & (usage.argmax(1) != commonest)
    rule = one_label & (cast < 0.9 * items)  # one that votes on nearly all items is just constant
    telling = (cast - usage[:, commonest]) * (cast >= LEAST_VOTES)
    return bool(telling[rule].sum() * 2 > telling.sum())

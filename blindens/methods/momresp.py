"""MomResp (Felt et al. 2014): the class generates both the votes and the item's words."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Literal, TypedDict

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from blindens._kernels.arrays import TINY, einsum, log, normalise, softmax
from blindens._kernels.compiling import full_jit
from blindens._kernels.panel import Panel
from blindens._util.options import option
from blindens.core.em import diagonal_confusion, expected_log, log_joint, vote_shares, zeros_from
from blindens.data.problem import Fit, Independent, Params, Problem, Size
from blindens.features.text import Style
from blindens.methods.base.method import Method
from blindens.methods.base.priors import AnnotatorModel, toward_typical
from blindens.stats.em import run_em

FOLDS = 10
NEWTON_STEPS = 12
LEAST_VARIANCE = 1e-2  # within a class, of a column whose variance is 1
PRIOR_ACCURACY = 0.8  # the authors', worth one vote per class


class FeatureColumns(TypedDict):
    """Which columns hold counts, and how the others are standardised."""

    counted: Bool[Array, " F"]
    shift: Float[Array, " F"]
    scale: Float[Array, " F"]


class NaiveBayes(Independent):
    """log P(features | class) is `weights . row + bias`, and counts `feature_weight` times."""

    columns: FeatureColumns
    weights: Float[Array, "K F"]
    bias: Float[Array, " K"]
    feature_weight: Float[Array, ""]


@dataclass(frozen=True, kw_only=True)
class MomResp(Method[NaiveBayes], padding=True, traced=True):
    """MomResp, of Felt et al. (2014): Dawid-Skene joined to naive Bayes on the features.

    The class generates both the votes and the features. Use it with word counts. Columns of counts,
    which are whole numbers whose least is 0, are one multinomial per class. Every other column is
    normal, with a mean per class and one variance. By default EM scores each tenth of the items by
    a fit to the other nine, so that an item's own words cannot confirm its label. An iteration
    costs O(NFK) more than one of `DawidSkene`, for N items, F features and K classes.

    It was checked against the mean-field model in the authors' code, `BYU-NLP-Lab/Crowdsourcing`,
    and not against its Gibbs sampler. Their form is `form="source", feature_weight=1`. The normal
    columns are our addition, and under any options the class balance is a point estimate.

    Attributes:
        form: "source" is the authors' mean-field fit, with their prior in place of `smoothing`. It
            leaves no items out, and takes any column with no negative value as counts.
        feature_weight: The power to which the features' likelihood is raised; 1 is the model as
            published. Features are rarely independent, so by default it is the power that best
            predicts the votes.
        word_smoothing: The count added to every word in every class.
        smoothing: How many imagined votes per class pull an annotator toward the typical one.
        max_iter: The most iterations.
        tol: Stop once less than this share of probability changes class in an iteration.
        annotator_model: A confusion matrix per annotator, or "k_coin": an accuracy per class.
        text: How raw text becomes features: word "counts", TF-IDF reduced by "svd", or "lda"
            topics.

    Examples:
        >>> from blindens import aggregate
        >>> votes, texts = 20 * [[0, 0, 1], [1, 1, 1]], 20 * [[3, 0, 1], [0, 2, 1]]  # word counts
        >>> model = aggregate(votes, features=texts, method=MomResp()).model
        >>> model.predict(features=[[2, 0, 0], [0, 1, 1]]).labels.tolist()
        [0, 1]
    """

    uses_features: ClassVar[Literal["required"]] = "required"

    form: Literal["default", "source"] = "default"
    feature_weight: float | None = option(None, least=0)
    word_smoothing: float = option(0.1, above=0)
    smoothing: float = option(2.0, least=0)
    max_iter: int = option(50, least=1)
    tol: float = option(1e-4, least=0)
    annotator_model: AnnotatorModel = "confusion"
    text: Style = "counts"

    @full_jit
    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[NaiveBayes]:
        assert problem.features is not None
        source = self.form == "source"
        panel, columns = problem.panel.packed(), _columns(problem.features, fractions=source)
        rows, described = map(_folded, _standardised(problem.features, columns))
        squares = (rows**2).sum(0)
        fit_classes = partial(self._classes, columns["counted"])

        def m_step(before: Array, _: Params) -> Params:
            shares = _folded(before) * described
            totals = einsum("nsk,nsf->skf", shares, rows), shares.sum(0), squares
            seen = (total.sum(0) - total * (not source) for total in totals)
            weights, bias = jax.vmap(fit_classes)(*seen)
            evidence = einsum("nsf,skf->nsk", rows, weights) + bias * described
            evidence = evidence.reshape(-1, panel.classes)[: panel.items]
            prior = problem.prior_from(before)
            weights, bias = fit_classes(*(total.sum(0) for total in totals))
            params = NaiveBayes(
                columns=columns,
                weights=weights,
                bias=bias,
                confusion=self._confusion(panel.scatter(before)),
                prior=prior,
                feature_weight=self._weight(evidence, prior, before),
            )
            return {"model": params, "evidence": evidence}

        def e_step(state: Params) -> Array:
            return _posterior(state["model"], panel, state["evidence"])

        shares = vote_shares(panel)
        blank = zeros_from(m_step, shares, {})
        fit = run_em(problem, m_step, e_step, blank, shares, max_iter=self.max_iter, tol=self.tol)
        params = fit.params["model"]
        return Fit(
            params=params,
            probabilities=fit.probabilities,
            confusion=normalise(params["confusion"], axis=1),
            diagnostics={**fit.diagnostics, "feature_weight": params["feature_weight"]},
        )

    @full_jit
    def posterior(self, params: NaiveBayes, problem: Problem) -> Float[Array, "N K"]:
        assert problem.features is not None
        rows, described = _standardised(problem.features, params["columns"])
        evidence = einsum("nf,kf->nk", rows, params["weights"]) + params["bias"] * described
        return _posterior(params, problem.panel, evidence)

    def memory(self, size: Size) -> int:
        return super().memory(size) + 8 * size.features * (size.items + 2 * FOLDS * size.classes)

    def _confusion(self, counts: Float[Array, "M K K"]) -> Float[Array, "M K K"]:
        """P(vote | class), or in the source's form exp E[log P], whose columns sum to less."""
        if self.form == "default":
            return toward_typical(counts, self.smoothing, self.annotator_model)
        classes = counts.shape[1]
        counts += diagonal_confusion(jnp.array([PRIOR_ACCURACY]), classes)
        if self.annotator_model == "confusion":
            return jnp.exp(expected_log(counts, 1))
        same = jnp.eye(classes, dtype=bool)
        coins = jnp.stack([(counts * side).sum(1, keepdims=True) for side in (same, ~same)])
        right, wrong = jnp.exp(expected_log(coins, 0))
        return jnp.where(same, right, wrong / max(classes - 1, 1))

    def _classes(
        self,
        counted: Bool[Array, " F"],
        sums: Float[Array, "K F"],
        items: Float[Array, " K"],
        squares: Float[Array, " F"],
    ) -> tuple[Float[Array, "K F"], Float[Array, " K"]]:
        """The weights and bias of log P(features | class), up to a term per item."""
        words = (jnp.maximum(sums, 0) + self.word_smoothing) * counted
        log_shares = log(words) - log(words.sum(1, keepdims=True))
        if self.form == "source":
            log_shares = expected_log(words, 1)
        means = sums / (items[:, None] + 1) * ~counted  # one imagined item, at the overall mean
        variance = (squares - (means * sums).sum(0) + 1) / (items.sum() + 1)
        slopes = means / jnp.maximum(variance, LEAST_VARIANCE)
        return jnp.where(counted, log_shares, slopes), -(slopes * means).sum(1) / 2

    def _weight(self, evidence: Array, prior: Array, posterior: Array) -> Float[Array, ""]:
        """The power, at most 1, at which the features best predict `posterior`."""
        if self.feature_weight is not None:
            return jnp.asarray(self.feature_weight, float)
        evidence -= evidence.max(1, keepdims=True)

        def newton(index: Array, weight: Array) -> Array:
            predicted = softmax(log(prior) + weight * evidence)[0]
            centred = evidence - (predicted * evidence).sum(1, keepdims=True)
            change = (posterior * centred).sum() / ((predicted * centred**2).sum() + TINY)
            return jnp.clip(weight + change, weight / 2, 1)

        return lax.fori_loop(0, NEWTON_STEPS, newton, jnp.zeros(()))


def _posterior(params: NaiveBayes, panel: Panel, evidence: Float[Array, "N K"]) -> Array:
    scores = log_joint(panel, params["confusion"], params["prior"])
    return softmax(scores + params["feature_weight"] * evidence)[0]


def _columns(features: Float[Array, "N F"], *, fractions: bool) -> FeatureColumns:
    """Counts are whole numbers whose least is 0, or with `fractions` any that are not negative."""
    described = (features != 0).any(1, keepdims=True)
    counted = (features.min(0) == 0) & (features == jnp.round(features)).all(0)
    counted |= fractions & (features.min(0) >= 0)
    mean = features.sum(0) / jnp.maximum(described.sum(), 1)
    spread = jnp.sqrt((described * (features - mean) ** 2).mean(0))
    scale = jnp.where(counted | (spread == 0), 1, spread)
    return FeatureColumns(counted=counted, shift=mean * ~counted, scale=scale)


def _standardised(features: Array, columns: FeatureColumns) -> tuple[Array, Bool[Array, "N 1"]]:
    """The rows, and which of them describe their item. A row of zeros does not."""
    described = (features != 0).any(1, keepdims=True)
    return described * (features - columns["shift"]) / columns["scale"], described


def _folded(x: Float[Array, "N C"]) -> Float[Array, "n folds C"]:
    return jnp.pad(x, ((0, -len(x) % FOLDS), (0, 0))).reshape(-1, FOLDS, x.shape[1])

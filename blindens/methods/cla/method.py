"""Yin, Liu, Zhang and Yu (2020): the clustering-based label-aware autoencoder."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from typing import Any, ClassVar, Literal

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, PRNGKeyArray

from blindens import cla
from blindens._kernels.arrays import AnyArray, to_host, traced
from blindens._kernels.compiling import jit
from blindens._kernels.platforms import outermost
from blindens._util.errors import InputError, unknown
from blindens._util.options import code_option, option
from blindens.cla.estimators import check_estimator
from blindens.cla.labels import AnnotatorModel
from blindens.cla.networks import usual_widths
from blindens.cla.objective import Reduction
from blindens.cla.start import Regulariser, Start
from blindens.cla.training import usual_epochs
from blindens.data.problem import Fit, Problem, Size
from blindens.features.text import Style
from blindens.methods.base.method import Method
from blindens.methods.cla import checkpoint, fitting, migrations, saved
from blindens.methods.cla.saved import Saved
from blindens.methods.cla.settings import (
    ESTIMATORS,
    PAPER,
    Plan,
    Readout,
    Settings,
    Shape,
    Survey,
    optimizer_of,
    settled_by,
    survey,
)

READOUT_DRAWS = 8  # the fewest draws of h for the labels, in (15); the paper's preset takes T


@dataclass(frozen=True, kw_only=True)
class CLA(Method[Saved], padding=True, traced=True):
    """The clustering-based label-aware autoencoder of Yin, Liu, Zhang and Yu (2020).

    Items fall into clusters that generate both their features and their votes, and an item takes
    the label of its cluster. Use it with strong features and few or poor votes. An epoch costs
    O(N(FH + CJ + CK) + VK), for N items, F features, H hidden units, K classes and V votes.

    The defaults favour speed, and lean on an item's own votes where the features are weak.
    `preset="paper"` has the paper's settings, except that `pretrain_rate`, `own_prior`, `start`,
    `feature_model` and `reduction` follow the authors' demo, and that `pretrain_steps` and
    `embedding_variance` are ours. An option left at None follows the preset. Below, its two values
    stand in brackets as (default; paper). Both presets depart from the paper in three ways:

    - The ELBO is a mean over the items, where (1) has a sum, so the priors are N times stronger.
    - One network with two heads gives the mean and the variance of q(h | x), in place of two.
    - k-means takes each item's shares of votes, in place of its majority label.

    What the paper leaves open is settled as follows, in both presets:

    - Hidden layers have batch normalisation and ReLU. The optimiser is Adam, with no schedule.
    - The priors' alpha and beta come from one run of k-means. The Dirichlet priors enter as
      cross-entropies, and an item's alpha is its k-means cluster, smoothed by 0.2.
    - p(z) is a parameter of each item, and a mini-batch updates only its own rows. New items get
      the fitted clusters' sizes.
    - q(y | l) is pre-trained on the vote shares. p(l | y) starts from majority vote's confusion
      counts, where the authors' demo starts it at random.

    Gold fixes an item's q(y | l), and a known class balance reweights the final probabilities. A
    loss that is not finite is an error. But under `jit` and `vmap`, where `fit` runs unless it has
    a checkpoint, it gives NaN; and there items without a vote are trained on too. On several
    devices each mini-batch is sharded, and each device holds all the data and the model. That is
    tested on CPUs only. The diagnostics hold `cluster_sizes`, and in `history` the ELBO's five
    terms and the log-prior for each epoch.

    Attributes:
        preset: "default", or "paper", which is far slower.
        clusters: C, the number of clusters (N/8; 200). The default is kept between 16 and 200,
            with at least two for each class. There are never more clusters than items.
        embedding: J, the size of the features' embedding h (40, or F if that is less; 40).
        hidden: The widths of the encoder's hidden layers, which the decoder mirrors (F/2 up to 128
            and then 100, or just 64 up to 65 features; F/2 and then 100).
        epochs: Passes over the items (about 1,000 steps, and 20 epochs at least; 1,500). With 0,
            the labels are those of the k-means start.
        batch_size: The most items in a step, or 0 for all (256; 0).
        learning_rate: The optimiser's rate in training (0.01; 0.001).
        pretrain_steps: Steps of the plain autoencoder, before k-means (400; 200).
        pretrain_rate: Adam's rate in those steps (0.005; 0.02).
        draws: T, the draws of the embedding per item and step (1; 5).
        blur: Noise on the encoder's input in training, as a share of the features' extent (0.12;
            0). It keeps the encoder from memorising each item's first cluster.
        annotator_model: A "confusion" matrix per annotator, or "k_coin", an accuracy per class
            ("confusion"; "k_coin").
        feature_model: p(x | h), "bernoulli" or "gaussian" with unit variance. Left out, it is
            Bernoulli for indicators, and in the paper's preset for any features from 0 to 1.
        scale: Whether features are standardised. If not, numbers stay as they are and text has unit
            length, as in the authors' demo. Larger features count for more beside the votes.
        embedding_variance: If the k-means clusters fail to predict the votes, the embedding is
            scaled toward this variance per dimension, and the votes get as much weight in a second
            k-means. 0 never does so (0; 1).
        start: Where p(z) and p(y | z) begin: at their priors' "modes", nearly uniform as in the
            authors' "demo", or "uninformed", with random labels and centroids ("modes"; "demo").
        regulariser: The priors: "full" ones from k-means, "uniform" ones, or "none".
        shared_lambda: Whether one λ weighs all priors, instead of each being averaged over its own
            parameters (False; True).
        reduction: Whether the priors stand beside the "mean" ELBO, or its "sum" as in (1).
        own_prior: Whether a fitted item is labelled with its own p(z). With the one that new items
            get, `predict` repeats the fit (False; True).
        readout: "clusters" is equation (13), which is only as good as the features. "votes" takes
            the cluster as a prior for the item's own votes, and loses where annotators err
            together. "auto" weighs the two by how well each predicts votes that are held back, and
            reports that as the diagnostic `cluster_weight` ("auto"; "clusters").
        text: How raw text becomes features, as in `LFC` ("svd"; "lda").
        network: A `cla.Network`, or a function that takes its arguments and makes one, such as
            `partial(cla.Network, encoder=MyEncoder)`. Its modules see encoded features, and
            annotators and classes in the fit's own order. A model with one cannot be saved.
        optimizer: The name of an Optax optimiser, a function of the learning rate such as
            `optax.lion`, a ready optimiser, or a pair of these for the weights and the items'
            logits. Pre-training keeps Adam. A model is saved without an optimiser object.
        estimator: "enumeration", "gumbel", or a `cla.Estimator` such as `cla.gumbel(0.1)`. A model
            is saved without an estimator object.
        checkpoint: A file that is written after k-means, every 30 seconds and at the end. The same
            call resumes from it, on a CPU to the same bits, and may raise `epochs`. A file of other
            data, options or seed is refused. Your own code is known only by its name, so give a new
            path if you edit it. A run of an earlier release resumes with its own settings.

    Examples:
        >>> from blindens import aggregate
        >>> votes, sizes = 20 * [[0, 0, 1], [1, 1, 1]], 20 * [[1.5], [4.0]]
        >>> model = aggregate(votes, features=sizes, method=CLA(clusters=2, epochs=50)).model
        >>> model.predict(features=[[1.5], [4.0]]).labels.tolist()
        [0, 1]
    """

    uses_features: ClassVar[Literal["required"]] = "required"
    shardable: ClassVar[bool] = True

    preset: Literal["default", "paper"] = "default"
    clusters: int | None = option(None, least=1)
    embedding: int | None = option(None, least=1)
    hidden: tuple[int, ...] | None = None
    epochs: int | None = option(None, least=0)
    batch_size: int | None = option(None, least=0)
    learning_rate: float | None = option(None, above=0)
    pretrain_steps: int | None = option(None, least=0)
    pretrain_rate: float | None = option(None, above=0)
    draws: int | None = option(None, least=1)
    blur: float | None = option(None, least=0, off=0)
    annotator_model: AnnotatorModel | None = None
    feature_model: Literal["bernoulli", "gaussian"] | None = None
    scale: bool = True
    embedding_variance: float | None = option(None, least=0, off=0)
    start: Start | None = None
    regulariser: Regulariser = "full"
    shared_lambda: bool | None = None
    reduction: Reduction | None = None
    own_prior: bool | None = None
    readout: Readout | None = None
    text: Style | None = None
    network: Any = code_option(None, predicts=True)
    optimizer: Any = code_option("adam", predicts=False)
    estimator: Any = code_option("enumeration", predicts=False)
    checkpoint: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hidden is not None and min(self.hidden, default=0) < 1:
            raise InputError(f"CLA's hidden must list widths of at least 1, not {self.hidden}.")
        if self.batch_size == 1:
            raise InputError("CLA's batch_size must be at least 2, or 0 for all the items.")
        self._check_parts()
        for name, value in PAPER._asdict().items() if self.preset == "paper" else ():
            if getattr(self, name) is None:
                object.__setattr__(self, name, value)

    @property
    def batchable(self) -> bool:  # type: ignore[override]
        """A checkpoint is written by the host."""
        return self.checkpoint is None

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[Saved]:
        if problem.features is None:
            raise InputError("cla needs the items' features. Give the Problem its features.")
        if not outermost() and not self.batchable:
            raise InputError("CLA cannot write a checkpoint under jit or vmap. Leave it out.")
        if (begun := checkpoint.begun_in(self.checkpoint)) < checkpoint.VERSION:
            shares = bool(survey(to_host(problem.features)).shares)
            changes = migrations.options_as_trained(begun, vars(self), shares=shares)
            return replace(self, **changes)._fit(problem, key)
        return self._fit(problem, key)

    def _fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[Saved]:
        """On the host, the items without a vote are left out, and get the class balance."""
        panel, settings, hosted = problem.panel, self._settings, outermost()
        rows = np.flatnonzero(to_host(_votes_per_item(panel))) if hosted else None
        gold = np.full(panel.items, -1) if problem.gold is None else problem.gold
        most = settings.batch_size or None
        raw = cla.Data.of(panel, problem.features, gold=gold, batch_size=most, rows=rows)  # type: ignore[arg-type]
        plan, scale = self._plan(raw, jax.device_get(survey(raw.features)))
        data = replace(raw, features=_divided(raw.features, scale))
        epochs = usual_epochs(data) if self.epochs is None else self.epochs
        epochs *= panel.classes > 1
        draws = fitting.Draws(key, partial(_noise, key))
        if not hosted:
            state, history = plan.advance(plan.begin(data, key), data, key, epochs)
        elif self.checkpoint is None:
            state, history = fitting.run(plan, data, draws, epochs, None)  # type: ignore[assignment]
        else:
            plan, draws, file = fitting.checkpointed(
                self.checkpoint, plan, raw, draws, blur=settings.blur, scaled=bool(scale != 1)
            )
            state, history = fitting.run(plan, data, draws, epochs, file)  # type: ignore[assignment]
        count = plan.draws if self.preset == "paper" else max(plan.draws, READOUT_DRAWS)
        fit = saved.finish(
            state,
            data,
            draws.noise((count, state.priors.centres.shape[1])),
            scale,
            problem.class_prior,
            how=settings.readout,
            own_prior=settings.own_prior,
            trained=epochs > 0,
        )
        labels = fit.probabilities
        return replace(
            fit,
            probabilities=labels if rows is None else _spread(labels, rows, panel.items),
            diagnostics={"epochs": epochs, "history": history, **fit.diagnostics},
            summary=self._summary(**jax.tree.map(to_host, fit.diagnostics)) if hosted else "",
            notices=self._notices(plan.shape.clusters),
        )

    def posterior(self, params: Saved, problem: Problem) -> Float[Array, "N K"]:
        if problem.features is None:
            raise InputError("cla needs the items' features. Rows of zeros stand for missing ones.")
        batch = cla.Batch(votes=problem.panel, features=problem.features)
        shape = self._trained_shape(params, batch)
        return saved.predict(params, batch, how=self._settings.readout, shape=shape)

    def network_of(self, params: Saved, batch: cla.Batch) -> cla.Network:
        """Rebuild the trained network, with the likelihood that a fit would choose for a batch.

        Args:
            params: The fitted parameters, such as `result.model.params`.
            batch: Items whose features are encoded, and divided by `params["scale"]`.
        """
        bernoulli = params["scale"] == 1 and self._is_bernoulli(survey(batch.features))
        likelihood = cla.bernoulli if bernoulli else cla.gaussian
        return saved.network_of(params, batch, self._trained_shape(params, batch), likelihood)

    def memory(self, size: Size) -> int:
        shape = self._shape(size)
        batch = min(self._settings.batch_size or size.items, size.items) * self._settings.draws
        weights = 2 * (size.features * shape.hidden[0] + size.annotators * size.classes**2)
        per_item = 8 * shape.clusters + 6 * size.features + 10 * size.classes
        per_draw = 8 * (shape.clusters + size.features + sum(shape.hidden))
        per_vote = 16 + 2 * size.classes
        return 4 * (size.items * per_item + batch * per_draw + size.votes * per_vote + 8 * weights)

    @property
    def _settings(self) -> Settings:
        given = {name: getattr(self, name) for name in Settings._fields}
        return Settings(**{name: value for name, value in given.items() if value is not None})

    @property
    def topic_model(self) -> Callable[..., object] | None:
        """What must find the topics in text, if a checkpoint rests on another than the usual."""
        return migrations.topic_model(checkpoint.begun_in(self.checkpoint))

    def _check_parts(self) -> None:
        optimizer_of(self.optimizer, 1.0)
        if not isinstance(self.estimator, str):
            check_estimator(self.estimator)
        elif self.estimator not in ESTIMATORS:
            raise unknown("There is no estimator", self.estimator, ESTIMATORS)
        settled = dict.fromkeys(settled_by(self.network), "network")
        if isinstance(self.optimizer, optax.GradientTransformation):
            settled["learning_rate"] = "optimizer"
        for name, part in settled.items():
            usual = getattr(PAPER, name, None) if self.preset == "paper" else None
            if (value := getattr(self, name)) is not None and (traced(value) or value != usual):
                raise InputError(f"CLA's {part} has its own {name}. Leave that out.")

    def _shape(self, size: Size) -> Shape:
        usual = max(2 * size.classes, int(np.clip(size.items // 8, 16, 200)))
        papers = (max(size.features // 2, 1), 100)
        return Shape(
            clusters=min(self.clusters or usual, size.items),
            embedding=self.embedding or min(size.features, 40),
            hidden=self.hidden
            or (papers if self.preset == "paper" else usual_widths(size.features)),
            annotator_model=self._settings.annotator_model,
            network=self.network,
        )

    def _trained_shape(self, params: Saved, batch: cla.Batch) -> Shape:
        size = Size(1, 1, 1, 0, prod(batch.features.shape[1:]))
        return self._shape(size)._replace(clusters=len(params["weights"]["clusters"]["mean"]))

    def _is_bernoulli(self, seen: Survey) -> Any:
        usual = seen.shares if self.preset == "paper" else seen.indicators
        return usual if self.feature_model is None else self.feature_model == "bernoulli"

    def _plan(self, data: cla.Data, seen: Survey) -> tuple[Plan, Any]:
        """The plan, and what to divide the features by. Shares are scaled if they are Gaussian.

        As Bernoulli means, shares that sum to 1 are worth only a few nats an item. That does not
        pay for an embedding that tells items apart, so the clusters would merge.
        """
        settings, votes, known = self._settings, data.votes, not traced(seen)
        size = Size(data.items, votes.annotators, votes.classes, 0, prod(data.features.shape[1:]))
        shape, xp = self._shape(size), np if known else jnp
        bernoulli = self._is_bernoulli(seen)
        if (own := shape.own_likelihood(data)) is not None:
            if self.feature_model is not None and own is not getattr(cla, self.feature_model):
                raise InputError("CLA's network has its own likelihood. Leave out feature_model.")
            bernoulli = own is cla.bernoulli
        if known and bernoulli and not seen.shares:
            raise InputError("CLA's feature_model 'bernoulli' needs features from 0 to 1.")
        scale = xp.where(seen.shares & ~xp.asarray(bernoulli) & self.scale, seen.spread, 1)
        scale = xp.where(bernoulli & ~seen.shares, np.nan, scale)  # a program cannot raise
        plan = Plan(
            shape=shape,
            bernoulli=not traced(bernoulli) and bool(bernoulli),
            either=bernoulli if traced(bernoulli) else None,  # type: ignore[arg-type]
            pretrain_steps=settings.pretrain_steps * (votes.classes > 1),
            pretrain_rate=1.0 * settings.pretrain_rate,
            embedding_variance=_unless_zero(settings.embedding_variance),
            start=settings.start,
            regulariser=self.regulariser,
            shared_lambda=settings.shared_lambda,
            reduction=settings.reduction,
            optimizer=self.optimizer,
            learning_rate=1.0 * settings.learning_rate,
            estimator=self.estimator,
            draws=settings.draws,
            blur=_unless_zero(settings.blur, seen.extent / scale),
        )
        return plan, scale

    def _summary(self, cluster_sizes: np.ndarray, cluster_weight: float) -> str:
        items, clusters = cluster_sizes.sum(), np.count_nonzero(cluster_sizes)
        fell = f"{items:,} items fell into {clusters:,} clusters"
        if self.readout in ("clusters", "votes") or self.epochs == 0:
            return f"{fell}."
        return f"{fell}, which weigh {float(cluster_weight):.0%} beside an item's own votes."

    def _notices(self, clusters: int) -> tuple[str, ...]:
        if self.clusters in (None, clusters) or "clusters" in settled_by(self.network):
            return ()
        return (f"There are too few items for {self.clusters:,} clusters: used {clusters:,}.",)


_votes_per_item = jit(lambda panel: panel.votes_per_item())
_divided = jit(jnp.divide)


@partial(jit, static_argnums=1)
def _noise(key: PRNGKeyArray, shape: tuple[int, int]) -> Array:
    return jax.random.normal(jax.random.fold_in(key, 2**31 + 2), shape)


def _spread(labels: AnyArray, rows: np.ndarray, items: int) -> np.ndarray:
    """The labels at their `rows`, and the class balance at the others."""
    every = np.tile(to_host(labels).mean(0), (items, 1))
    every[rows] = to_host(labels)
    return every


def _unless_zero(value: Any, unit: Any = 1.0) -> Any:
    return value * unit if traced(value) or value else None

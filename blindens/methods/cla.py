"""Yin, Liu, Zhang and Yu (2020): the clustering-based label-aware autoencoder."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.arrays import to_host
from blindens._util.errors import InputError
from blindens._util.options import option
from blindens.cla import checkpoint, fitting, migrations, readout
from blindens.cla.batches import Data
from blindens.cla.infer import Inference, Saved, infer
from blindens.cla.labels import AnnotatorModel
from blindens.cla.networks import Architecture
from blindens.cla.start import Regulariser, Start
from blindens.cla.train import HISTORY
from blindens.data.problem import Fit, Problem, Size
from blindens.features.text import Style
from blindens.methods.base.method import Method

STEPS, FEWEST_EPOCHS = 1000, 20
READOUT_DRAWS = 8

Readout = Literal["auto", "clusters", "votes"]


class Settings(NamedTuple):
    """The options that a preset decides, with their defaults. None follows the data."""

    clusters: int | None = None
    embedding: int | None = None
    epochs: int | None = None
    batch_size: int = 256
    learning_rate: float = 0.01
    pretrain_steps: int = 400
    pretrain_rate: float = 0.005
    draws: int = 1
    blur: float = 0.12
    annotator_model: AnnotatorModel = "confusion"
    shared_lambda: bool = False
    own_prior: bool = False
    start: Start = "modes"
    readout: Readout = "auto"
    text: Style = "svd"


# Where the paper is silent this follows its authors' demo, but for a tenth of the pre-training.
PAPER = Settings(
    clusters=200,
    embedding=40,
    epochs=1500,
    batch_size=0,
    learning_rate=0.001,
    pretrain_steps=200,
    pretrain_rate=0.02,
    draws=5,
    blur=0.0,
    annotator_model="k_coin",
    shared_lambda=True,
    own_prior=True,
    start="demo",
    readout="clusters",
    text="lda",
)


@dataclass(frozen=True, kw_only=True)
class CLA(Method[Saved], padding=True):
    """Items fall into clusters, which generate both their features and their votes.

    An item takes the label of its cluster, which pools the votes on all items like it. An option
    left at None follows the preset, and by default also the size of the data.

    Attributes:
        preset: "paper" has the paper's settings, and is far slower.
        clusters: C. By default an eighth of the items, from 16 to 200.
        embedding: J, the size of the features' embedding. By default up to 40.
        hidden: The widths of the encoder's hidden layers, which the decoder mirrors.
        epochs: Passes over the items. With 0, the labels are those of the k-means start.
        batch_size: The most items in a step. 0 takes them all.
        learning_rate: Adam's, in training.
        pretrain_steps: Steps of the plain autoencoder, before k-means.
        pretrain_rate: Adam's, in pre-training.
        draws: T, the draws of the embedding per item and step.
        blur: Noise on the encoder's input in training, as a share of the features' extent.
        annotator_model: A confusion matrix per annotator, or "k_coin": an accuracy per class.
        feature_model: p(x | h). By default Bernoulli for indicators, and in the paper's preset for
            any features from 0 to 1.
        start: Where p(z) and p(y | z) begin: at their priors' "modes", nearly uniform as in the
            authors' "demo", or "uninformed", with random labels and centroids.
        regulariser: The priors from k-means, "uniform" ones, or "none".
        shared_lambda: Weigh all priors by one λ, instead of averaging each over its own parameters.
        own_prior: Label a fitted item with its own p(z), instead of the one that new items get.
        readout: "clusters" is equation (13). "votes" takes the clusters as a prior for the item's
            own votes, which is better where the features are weak. "auto" weighs the two.
        text: How raw text becomes features. By default "svd".
        checkpoint: A file that training is saved to as it goes, and resumed from if it exists.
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
    blur: float | None = option(None, least=0)
    annotator_model: AnnotatorModel | None = None
    feature_model: Literal["bernoulli", "gaussian"] | None = None
    start: Start | None = None
    regulariser: Regulariser = "full"
    shared_lambda: bool | None = None
    own_prior: bool | None = None
    readout: Readout | None = None
    text: Style | None = None
    checkpoint: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hidden is not None and min(self.hidden, default=0) < 1:
            raise InputError(f"CLA's hidden must list widths of at least 1, not {self.hidden}.")
        if self.batch_size == 1:
            raise InputError("CLA's batch_size must be at least 2, or 0 for all the items.")
        for name, value in PAPER._asdict().items() if self.preset == "paper" else ():
            if getattr(self, name) is None:
                object.__setattr__(self, name, value)

    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[Saved]:
        if (version := checkpoint.version_of(self.checkpoint)) == checkpoint.VERSION:
            return self._fit(problem, key)
        shares = _are_shares(to_host(problem.features))
        changes = migrations.options_as_trained(version, vars(self), shares=shares)
        return replace(self, **changes)._fit(problem, key)

    def _fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[Saved]:
        bernoulli, scale = self._feature_model(to_host(problem.features))
        data, kept = fitting.in_batches(problem, self._settings.batch_size, scale)
        plan = self._plan(problem, data, bernoulli)
        seed = int(np.random.SeedSequence(jax.random.key_data(key).tolist()).generate_state(1)[0])
        state, priors, history = fitting.train(data, plan, seed, self.checkpoint)
        draws = plan.draws if self.preset == "paper" else max(plan.draws, READOUT_DRAWS)
        noise = np.random.default_rng(seed).standard_normal((draws, plan.shape.embedding), "f")
        own, even = np.asarray(state.pi)[:, 0], np.ones(plan.shape.classes, np.float32)
        params: Saved = jax.device_get(
            {"weights": state.weights, "statistics": state.statistics, "noise": noise}
            | {"logits": own, "balance": even}
        )
        found = jax.device_get(infer(params, *data.whole))
        shared = np.log(found.mass[None] + 1)
        if not self._settings.own_prior:
            params["logits"] = np.broadcast_to(shared, own.shape)  # the same shape compiles once
            found = jax.device_get(infer(params, *data.whole))
        params["logits"] = shared
        x = np.asarray(data.whole.features)
        held_back = found.cluster_by_features[x.any(1)], found.tallies[x.any(1)]
        params |= {"scale": scale, "cluster_weight": readout.cluster_weight(*held_back)}
        labels, cluster = self._labels(found, params, x), np.asarray(found.cluster)
        if not plan.epochs:
            cluster = np.asarray(priors.cluster)
            labels = np.asarray(priors.first_shares)[cluster]
        if problem.class_prior is not None:
            params["balance"] = np.asarray(problem.class_prior) / labels.mean(0)
        labels, gold = _balanced(labels, params), np.asarray(data.whole.gold)
        labels[gold >= 0] = gold[gold >= 0, None] == np.arange(plan.shape.classes)
        probabilities = np.tile(labels.mean(0), (problem.panel.items, 1))
        probabilities[kept] = labels
        sizes = np.bincount(cluster, minlength=plan.shape.clusters)
        return Fit(
            params=params,
            probabilities=jax.device_put(probabilities),
            confusion=found.confusion,
            diagnostics={
                "epochs": len(history),
                "history": dict(zip(HISTORY, history.T, strict=True)),
                "cluster_sizes": sizes,
                "cluster_weight": params["cluster_weight"],
            },
            summary=self._summary(sizes, params),
            notices=self._notices(plan.shape.clusters),
        )

    def posterior(self, params: Saved, problem: Problem) -> Float[Array, "N K"]:
        assert problem.features is not None
        found = infer(params, problem.panel, problem.features / params["scale"])
        labels = self._labels(found, params, to_host(problem.features))
        return jax.device_put(_balanced(labels, params))

    def memory(self, size: Size) -> int:
        shape = self._shape(size, self._clusters(size))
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
        return migrations.topic_model(checkpoint.version_of(self.checkpoint))

    def _feature_model(self, x: np.ndarray) -> tuple[bool, float]:
        """Whether p(x | h) is Bernoulli, and what to divide the features by."""
        if not _are_shares(x):
            if self.feature_model == "bernoulli":
                raise InputError("CLA's feature_model 'bernoulli' needs features from 0 to 1.")
            return False, 1.0
        usual = "bernoulli" if self.preset == "paper" or (x % 1 == 0).all() else "gaussian"
        if (self.feature_model or usual) == "bernoulli" or not x.any():
            return True, 1.0
        return False, float(np.sqrt(x[x.any(1)].var(0).mean())) or 1.0

    def _clusters(self, size: Size) -> int:
        usual = int(np.clip(size.items // 8, 16, 200))
        return min(self.clusters or max(2 * size.classes, usual), size.items)

    def _shape(self, size: Size, clusters: int, bernoulli: bool = False) -> Architecture:
        half = max(size.features // 2, 1)
        hidden: tuple[int, ...] = (half, 100)
        if self.preset == "default":
            hidden = (min(half, 128), 100) if half > 32 else (64,)
        return Architecture(
            annotators=size.annotators,
            classes=size.classes,
            features=size.features,
            hidden=self.hidden or hidden,
            embedding=self.embedding or min(size.features, 40),
            clusters=clusters,
            annotator_model=self._settings.annotator_model,
            bernoulli=bernoulli,
        )

    def _plan(self, problem: Problem, data: Data, bernoulli: bool) -> fitting.Plan:
        x = np.asarray(data.whole.features)
        size = Size(data.items, problem.panel.annotators, problem.panel.classes, 0, x.shape[1])
        usual = max(STEPS // data.steps, FEWEST_EPOCHS)
        learns = size.classes > 1
        return fitting.Plan(
            shape=self._shape(size, self._clusters(size), bernoulli),
            epochs=(usual if self.epochs is None else self.epochs) * learns,
            learning_rate=float(self._settings.learning_rate),
            pretrain_steps=self._settings.pretrain_steps * learns,
            pretrain_rate=float(self._settings.pretrain_rate),
            draws=self._settings.draws,
            blur=float(self._settings.blur * fitting.extent(x)),
            regulariser=self.regulariser,
            start=self._settings.start,
            shared_lambda=self._settings.shared_lambda,
        )

    def _labels(self, found: Inference, params: Saved, x: np.ndarray) -> np.ndarray:
        by_clusters, by_votes = np.asarray(found.by_clusters), np.asarray(found.by_votes)
        if self.readout in ("clusters", "votes"):
            return by_clusters if self.readout == "clusters" else by_votes
        weight = np.where(x.any(1, keepdims=True), np.float32(params["cluster_weight"]), 0)
        return readout.weighed(by_clusters, by_votes, weight)

    def _summary(self, sizes: np.ndarray, params: Saved) -> str:
        fell = f"{sizes.sum():,} items fell into {np.count_nonzero(sizes):,} clusters"
        if self.readout in ("clusters", "votes") or self.epochs == 0:
            return f"{fell}."
        return f"{fell}, which weigh {params['cluster_weight']:.0%} beside an item's own votes."

    def _notices(self, clusters: int) -> tuple[str, ...]:
        if self.clusters is None or self.clusters == clusters:
            return ()
        return (f"There are too few items for {self.clusters:,} clusters: used {clusters:,}.",)


def _are_shares(features: np.ndarray) -> bool:
    return bool(0 <= features.min() <= features.max() <= 1)


def _balanced(labels: np.ndarray, params: Saved) -> np.ndarray:
    """Shift probabilities from the class balance that the fit found to the known one."""
    weighted = (labels + 1e-12) * np.asarray(params["balance"])
    return weighted / weighted.sum(1, keepdims=True)

"""CLA's two presets, and the plan that they and the data make for `blindens.cla`."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import FunctionType
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import optax
from flax import nnx
from jax import lax
from jaxtyping import Array, Bool, Float

from blindens import cla
from blindens._kernels.compiling import jit
from blindens._kernels.panel import static
from blindens._util.errors import InputError, unknown
from blindens.cla.data import has_features
from blindens.cla.labels import AnnotatorModel
from blindens.cla.objective import Reduction
from blindens.cla.start import Regulariser, Start
from blindens.cla.training import LONGEST_STEP
from blindens.features import linear
from blindens.features.text import Style

Readout = Literal["auto", "clusters", "votes"]
ESTIMATORS: dict[str, Callable[[], cla.Estimator]] = {
    "enumeration": cla.enumeration,
    "gumbel": cla.gumbel,
}


class Settings(NamedTuple):
    """The options that a preset decides, with their defaults. None follows the data.

    The defaults differ from the paper's mostly for speed: they take mini-batches, one draw and
    fewer steps, and so need higher rates and a start at the priors' modes. Beyond that, a full
    confusion matrix can hold which classes an annotator mixes up, and with a λ for each prior the
    networks' size does not weaken the clusters' priors.
    """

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
    embedding_variance: float = 0.0
    shared_lambda: bool = False
    reduction: Reduction = "mean"
    own_prior: bool = False
    start: Start = "modes"
    readout: Readout = "auto"
    text: Style = "svd"


# Where the paper is silent this follows its authors' demo, but for a tenth of the pre-training and
# the embedding's variance. That is the variance that a cluster starts with. Left at the arbitrary
# scale of pre-training, clusters lie so far apart that no vote can move an item, which is far worse
# than majority vote on weak features: on LDA topics the embedding's total variance is about 170,
# and that of the vote shares under 0.4. The rule was chosen while looking at Reuters and polarity.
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
    embedding_variance=1.0,
    shared_lambda=True,
    own_prior=True,
    start="demo",
    readout="clusters",
    text="lda",
)


class Survey(NamedTuple):
    """What the settings depend on in the features.

    Attributes:
        shares: Whether all lie from 0 to 1.
        indicators: Whether all are 0 or 1.
        spread: The root of their mean variance, over the items that have any.
        extent: Their radius, or four standard deviations along their main axis if that is less.
            Features with no strong axis have a large radius, and noise in proportion would drown
            them.
    """

    shares: Bool[Array, ""]
    indicators: Bool[Array, ""]
    spread: Float[Array, ""]
    extent: Float[Array, ""]


@jit
def survey(features: Float[Array, "N *F"]) -> Survey:
    """Look at the features once."""
    x = features.reshape(len(features), -1)
    axes, variance = linear.start(x, 1), x.var(0, where=has_features(x)[:, None]).mean()
    return Survey(
        shares=(x.min() >= 0) & (x.max() <= 1),
        indicators=((x == 0) | (x == 1)).all(),
        spread=jnp.sqrt(jnp.where(variance > 0, variance, 1)),
        extent=axes["radius"] * jnp.minimum(1, 4 * jnp.sqrt(axes["top_variance"])),
    )


class Either(nnx.Module):
    """The likelihood of traced features, whose kind is known only when the program runs."""

    def __init__(self, bernoulli: Bool[Array, ""]) -> None:
        self.bernoulli = nnx.Variable(bernoulli)

    def __call__(self, x: Array, output: Array) -> Array:
        return lax.cond(self.bernoulli[...], cla.bernoulli, cla.gaussian, x, output)


class Shape(NamedTuple):
    """What fixes the network, beside the data. `network` is the user's, if there is one."""

    clusters: int
    embedding: int
    hidden: tuple[int, ...]
    annotator_model: AnnotatorModel
    network: Any

    def build(self, data: cla.Batch, rngs: nnx.Rngs, likelihood: Any = cla.gaussian) -> cla.Network:
        """The network. What the user's `partial` has bound stays as it is."""
        if isinstance(self.network, cla.Network):
            return self.network
        make, sizes = self.network or cla.Network, self._asdict()
        del sizes["network"]
        options = {**sizes, "likelihood": likelihood, **getattr(make, "keywords", {})}
        return make(data, rngs=rngs, **options)

    def own_likelihood(self, data: cla.Batch) -> Any:
        """The likelihood of a user's network, if it keeps one whatever it is given."""
        if self.network is None:
            return None
        return nnx.eval_shape(lambda: self.build(data, nnx.Rngs(0), None)).likelihood


def settled_by(network: Any) -> list[str]:
    """The sizes that a user's network fixes. Refuse one that is neither ready nor can be made."""
    if network is None or isinstance(network, cla.Network):
        return [] if network is None else [*Shape._fields[:-1]]
    bound, make = getattr(network, "keywords", {}), getattr(network, "func", network)
    own = isinstance(make, type) and issubclass(make, cla.Network)
    given = {**dict.fromkeys([*Shape._fields[:-1], "likelihood", "rngs"]), **bound}
    try:
        if isinstance(network, nnx.Module):
            raise TypeError(f"it is a {type(network).__name__}")
        inspect.signature(make.__init__ if own else make).bind_partial(**given)
    except TypeError as error:
        raise InputError(
            "CLA's network must be a cla.Network, or a function that takes its arguments, such as "
            f"partial(cla.Network, encoder=MyEncoder). But {error}."
        ) from None
    return [name for name in Shape._fields if name in bound]


@jax.tree_util.register_dataclass
@dataclass(frozen=True, kw_only=True)
class Plan:
    """A fit's settings, with nothing left open. Its numbers are leaves, and so compile once.

    `blur` is in the features' own unit.
    If the features are traced, `either` stands for `bernoulli`.
    """

    shape: Shape = static()
    bernoulli: bool = static()
    either: Array | None
    pretrain_steps: int = static()
    pretrain_rate: float
    embedding_variance: float | None
    start: Start = static()
    regulariser: Regulariser = static()
    shared_lambda: bool = static()
    reduction: Reduction = static()
    optimizer: Any = static()
    learning_rate: float
    estimator: Any = static()
    draws: int = static()
    blur: Array | float | None

    def begin(self, data: cla.Data, key: Array) -> cla.State:
        """The state before the first epoch."""
        likelihood = cla.bernoulli if self.bernoulli else cla.gaussian
        own = likelihood if self.either is None else Either(self.either)
        return cla.init(
            self.shape.build(data, nnx.Rngs(jax.random.fold_in(key, 2**31 + 1)), own),
            data,
            key,
            steps=self.pretrain_steps,
            optimizer=optimizer_of("adam", self.pretrain_rate),
            embedding_variance=0 if self.embedding_variance is None else self.embedding_variance,
            start=self.start,
            regulariser=self.regulariser,
            shared_lambda=self.shared_lambda,
            reduction=self.reduction,
        ).with_optimizer(self._optimizer(data))

    def advance(
        self,
        state: cla.State,
        data: cla.Data,
        key: Array,
        epochs: int,
        batches: Array | None = None,
    ) -> tuple[cla.State, dict[str, Array]]:
        """The state after more epochs, and their curves."""
        estimator = ESTIMATORS[name]() if isinstance(name := self.estimator, str) else name
        loss = partial(cla.elbo, estimator=estimator, draws=self.draws, blur=self.blur)
        optimizer = self._optimizer(data)
        return cla.train(
            state, data, key, epochs=epochs, optimizer=optimizer, loss=loss, batches=batches
        )

    def _optimizer(self, data: cla.Data) -> Any:
        """With many steps in an epoch the logits get a lower rate, or all theirs would be cut."""
        both = self.optimizer if type(self.optimizer) is tuple else (self.optimizer,) * 2
        rates: Any = self.learning_rate, jnp.minimum(self.learning_rate, LONGEST_STEP / data.steps)
        return tuple(map(optimizer_of, both, rates))


def optimizer_of(given: Any, rate: Array | float) -> Any:
    """The optimiser that CLA's option stands for: a name, a function of the rate, or itself."""
    if type(given) is tuple and len(given) == 2:  # for the weights, and for the items' logits
        return tuple(optimizer_of(one, rate) for one in given)
    if given == "adam":  # on one vector, which compiles faster than a tree
        return optax.flatten(optax.adam(rate))
    if isinstance(given, str):
        functions = dict(inspect.getmembers(optax, lambda f: isinstance(f, FunctionType | partial)))
        known = [n for n, f in functions.items() if _first_argument(f).endswith("learning_rate")]
        if given not in known:
            raise unknown("Optax has no optimizer", given, known)
        given = functions[given]
    try:
        made = given(rate) if callable(given) else given
    except TypeError as error:
        raise InputError(f"CLA's optimizer cannot be made from a learning rate: {error}.") from None
    if not isinstance(made, optax.GradientTransformation):
        raise InputError(f"CLA's optimizer must be one of Optax's or its name, not {given!r}.")
    return made


def _first_argument(function: Callable) -> str:
    return next(iter(inspect.signature(function).parameters), "")

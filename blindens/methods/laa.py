"""Yin, Han, Zhang and Yu (2017): the label-aware autoencoder, in its basic form."""

from dataclasses import dataclass
from typing import ClassVar, Literal, TypedDict

import jax
import jax.numpy as jnp
import optax
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray

from blindens._kernels.arrays import log
from blindens._kernels.compiling import full_jit
from blindens._util.options import option
from blindens.cla.labels import AnnotatorModel, LabelDecoder, LabelEncoder, imitate
from blindens.cla.modules import minimise
from blindens.core.em import pin, vote_shares
from blindens.data.problem import Fit, Problem
from blindens.methods.base.method import Method

KL_WEIGHT, L1_WEIGHT = 1e-4, 5e-3  # the authors'


class Encoder(TypedDict):
    """The weights of a `LabelEncoder`."""

    kernel: Float[Array, "M K K"]
    bias: Float[Array, " K"]


@dataclass(frozen=True, kw_only=True)
class LAA(Method[Encoder], padding=True, traced=True):
    """The label-aware autoencoder of Yin, Han, Zhang and Yu (2017), in its basic form.

    An encoder q(y | votes) is linear in an item's votes, and is trained so that a decoder can
    rebuild the votes from its label y. By default it maximises this, less an L2 penalty:

        E log p(votes | y) - KL(q(y | votes) ‖ p(y))

    Here p(y) is the class balance under majority vote, and the decoder starts from majority vote.
    Use it as a comparison for `CLA` that has no features. An epoch costs about as much as an
    iteration of `DawidSkene`.

    It was checked against the authors' code, `coverdark/deep_laa`. Their form is `form="source",
    epochs=100, learning_rate=0.005`. Under any options, the decoder has no biases.

    Attributes:
        form: "source" has the loss and the start of the authors' code: each item's vote shares as a
            weak prior, and an L1 penalty on the encoder.
        epochs: Steps of Adam, each on all the items.
        learning_rate: Adam's learning rate.
        variance: The variance of the normal prior on the weights, which sets the L2 penalty.
        annotator_model: A confusion matrix per annotator, or "k_coin": an accuracy per class.

    Examples:
        >>> from blindens import aggregate
        >>> votes = 20 * [[0, 0, 0], [1, 1, 0]]  # the last annotator always votes 0
        >>> aggregate(votes, method=LAA()).model.predict([[1, -1, 0]]).labels.tolist()
        [1]
    """

    batchable: ClassVar[bool] = True

    form: Literal["default", "source"] = "default"
    epochs: int = option(200, least=0)
    learning_rate: float = option(0.01, above=0)
    variance: float = option(4.0, above=0)
    annotator_model: AnnotatorModel = "confusion"

    @full_jit
    def fit(self, problem: Problem, key: PRNGKeyArray) -> Fit[Encoder]:
        panel, gold = problem.panel.packed(), problem.gold
        shares = pin(vote_shares(panel), gold)
        log_prior = log(problem.prior_from(shares))
        sizes, cells = (panel.annotators, panel.classes), panel.annotators * panel.classes
        encoder, decoder = LabelEncoder(*sizes), LabelDecoder(*sizes, self.annotator_model)
        network = nnx.Dict(encoder=encoder, decoder=decoder)

        def loss(network: nnx.Dict, _: Array) -> tuple[Array, Array]:
            q = pin(jnp.exp(network.encoder(panel)), gold)
            rebuilt, log_q = network.decoder(panel), jnp.log(q + 1e-12)
            elbo = (q * (rebuilt + log_prior - log_q)).sum() / panel.items
            if self.form == "default":
                penalty = optax.tree.norm(nnx.state(network), squared=True) / (2 * self.variance)
                return penalty / panel.items - elbo, elbo
            each = q * (KL_WEIGHT * (log_q - jnp.log(shares + 1e-10)) - rebuilt / cells)
            penalty = L1_WEIGHT * jnp.abs(network.encoder.kernel[...]).sum() / panel.classes
            return each.sum() / panel.items + penalty / cells, elbo

        if self.form == "default":
            imitate(encoder, panel, shares)
            decoder.start_from(panel.scatter(shares))
        else:
            imitate(encoder, panel, shares, self.learning_rate)
        history = minimise(loss, network, optax.adam(self.learning_rate), jnp.arange(self.epochs))
        return Fit(
            params=Encoder(kernel=encoder.kernel[...], bias=encoder.bias[...]),
            probabilities=pin(jnp.exp(encoder(panel)), gold),
            confusion=jnp.exp(decoder.log_confusion()),
            diagnostics={"history": {"elbo": history}},
        )

    @full_jit
    def posterior(self, params: Encoder, problem: Problem) -> Float[Array, "N K"]:
        return jax.nn.softmax(problem.panel.gather(params["kernel"]) + params["bias"])

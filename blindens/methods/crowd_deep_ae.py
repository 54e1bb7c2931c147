"""CrowdDeepAE (Dizaji and Huang 2018): an autoencoder and a classifier, trained with the votes."""

from dataclasses import dataclass
from typing import NamedTuple, cast

import jax
import jax.numpy as jnp
import optax
from flax import nnx
from jaxtyping import Array, Float, Int, PRNGKeyArray

from blindens._kernels.arrays import log, softmax
from blindens._util.options import option
from blindens.cla.networks import Dense
from blindens.core.em import pin, vote_shares
from blindens.data.problem import Problem
from blindens.methods.base.networks import NetworkMethod, Perceptron, Training
from blindens.methods.base.priors import toward_typical


class Beliefs(NamedTuple):
    """What an epoch trains on. The targets are all zero while the autoencoder trains alone."""

    targets: Float[Array, "N K"]
    confusion: Float[Array, "M K K"]
    exponents: Float[Array, " M+1"]


@dataclass(frozen=True, kw_only=True)
class CrowdDeepAE(NetworkMethod, padding=True, traced=True):
    """Dizaji and Huang (2018): EM whose prior is a classifier on an autoencoder's code.

    An epoch trains a denoising autoencoder to rebuild the features and to predict the posterior.
    Then the posterior and the confusion matrices are renewed. Having to rebuild the features keeps
    the code from bending to the errors in the votes. Use it with many redundant features. An epoch
    costs O(NH(F + K)) more than an iteration of `DawidSkene`, for N items, H hidden units, F
    features and K classes. The network's options, `annotator_model` and `text` are as in
    `CrowdLayer`.

    It was checked against no code, since none was found, and only the objective and the algorithm
    on the authors' poster were read. The nearest form is `exponent_penalty=1, vote_weight=1`, where
    the penalty's value is ours. It has fixed features, one hidden layer, and confusion matrices as
    the vote model. Those are pulled toward the typical annotator, where the source penalises the
    norm of each annotator's parameters, by a weight that the poster does not give.

    Attributes:
        vote_weight: As in `CrowdLayer`, and chosen on the same sets. The default is lower, because
            this network is fitted to the posterior.
        pretrain_steps: Steps in which the autoencoder trains alone, rounded up to whole epochs.
        reconstruction: The weight of the features' mean squared error, beside the cross-entropy.
        smoothing: How many imagined votes per class pull an annotator toward the typical one.
        exponent_penalty: If given, the network and each annotator get a learnt exponent, as in the
            source. This, times the number of items, is the λ that pulls the exponents toward 1.

    Examples:
        >>> from blindens import aggregate
        >>> votes, sizes = 20 * [[0, 0, 1], [1, 1, 1]], 20 * [[1.5], [4.0]]
        >>> model = aggregate(votes, features=sizes, method=CrowdDeepAE(epochs=5)).model
        >>> model.predict(features=[[1.0], [4.2]]).labels.tolist()
        [0, 1]
    """

    vote_weight: float = option(0.15, least=0)
    pretrain_steps: int = option(160, least=0)
    reconstruction: float = option(10.0, least=0)
    smoothing: float = option(2.0, least=0)
    exponent_penalty: float | None = option(None, above=0)

    def learn(
        self, network: Perceptron, rows: Float[Array, "N F"], problem: Problem, key: PRNGKeyArray
    ) -> Training:
        panel, (first, second) = problem.panel, jax.random.split(key)
        alone = -(-self.pretrain_steps // self.batches(panel.items))
        shares = pin(vote_shares(panel), problem.gold)
        confusion = toward_typical(panel.scatter(shares), self.smoothing, self.annotator_model)

        def loss(
            model: nnx.Dict, batch: Int[Array, " B"], beliefs: Beliefs, key: PRNGKeyArray
        ) -> Array:
            code = model.classifier.encode(rows[batch], self.dropout, key)
            error = ((model.decoder(code) - rows[batch]) ** 2).mean()
            logits = model.classifier.head(code)
            mismatch = optax.softmax_cross_entropy(logits, beliefs.targets[batch]).mean()
            return mismatch + self.reconstruction * error

        def renew(model: nnx.Dict, beliefs: Beliefs, epoch: Array) -> Beliefs:
            prior, exponents = jax.nn.log_softmax(model.classifier(rows)), beliefs.exponents
            votes = panel.gather(exponents[1:, None, None] * log(beliefs.confusion))
            posterior = pin(softmax(exponents[0] * prior + votes)[0], problem.gold)
            posterior = jnp.where(epoch < alone, shares, posterior)
            counts = panel.scatter(posterior)
            confusion = toward_typical(counts, self.smoothing, self.annotator_model)
            if self.exponent_penalty is not None:
                fits = jnp.append((posterior * prior).sum(), (counts * log(confusion)).sum((1, 2)))
                exponents = best_exponents(fits, self.exponent_penalty * panel.items)
            return Beliefs(posterior * (epoch + 1 >= alone), confusion, exponents)

        decoder = Dense(self.hidden, rows.shape[1], rngs=nnx.Rngs(first))  # from the hidden layer
        model, epochs = nnx.Dict(classifier=network, decoder=decoder), alone + self.epochs
        beliefs = Beliefs(shares * (alone == 0), confusion, jnp.ones(panel.annotators + 1))
        model, beliefs, losses = self.train(
            model, loss, second, panel.items, epochs, beliefs, renew
        )
        network = cast(Perceptron, model.classifier)
        return Training(network, beliefs.confusion, beliefs.exponents, losses)


def best_exponents(fits: Float[Array, " M+1"], penalty: float) -> Float[Array, " M+1"]:
    """The a ≥ 0, with a mean of 1, that maximises a . fits - penalty * a . a."""
    return optax.projections.projection_simplex(fits / (2 * penalty), len(fits))

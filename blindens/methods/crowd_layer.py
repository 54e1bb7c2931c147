"""Rodrigues and Pereira (2018): a network with a confusion layer per annotator on top."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float, Int, PRNGKeyArray

from blindens._kernels.arrays import einsum, log, softmax
from blindens._kernels.panel import FlatVotes, Panel
from blindens._util.options import option
from blindens.core.em import pin, vote_shares
from blindens.data.problem import Problem, Size
from blindens.methods.base.networks import NetworkMethod, Perceptron, Training
from blindens.methods.base.priors import toward_typical

MOST_VOTES = 16  # of one item in one step
LAYER_PACE = 4  # times the learning rate: logits have further to go than weights


class Crowd(nnx.Module):
    """A classifier, and a matrix for every annotator. With `coins`, only its diagonal is learnt."""

    def __init__(self, classifier: Perceptron, first: Float[Array, "M K K"], coins: bool) -> None:
        self.classifier, self.coins = classifier, coins
        if coins:
            first = jnp.diagonal(first - jnp.roll(first, 1, axis=1), axis1=1, axis2=2)
        self.layer = nnx.Param(first)

    def matrices(self) -> Float[Array, "M K K"]:
        layer = self.layer[...]
        return layer[:, None] * jnp.eye(layer.shape[1]) if self.coins else layer


@dataclass(frozen=True, kw_only=True)
class CrowdLayer(NetworkMethod, padding=True, traced=True):
    """Rodrigues and Pereira (2018): a network with a confusion layer per annotator on top.

    The network and the layer learn to predict each vote by backpropagation, with no E-step. Use it
    where the features are strong and you also want a classifier. With useless features it can trail
    majority vote. An epoch costs O(NH(F + K) + VK), and O(MK²) per batch, for N items, H hidden
    units, F features, K classes, V votes and M annotators.

    The result is the network's prediction times the likelihood of the item's own votes, raised to
    `vote_weight`. At 0 the network decides alone, which is best where features are strong and
    annotators err together. Near 1 the votes lead, which is best where features are weak. The
    default of 0.3 was chosen on the four sets of the features suite, so its scores there are
    slightly optimistic.

    The network has one layer of `hidden` units with `dropout`. AdamW trains it, with `epochs`,
    `batch_size`, `learning_rate` and `weight_decay`. Its logits are shifted to match a known class
    balance. `annotator_model` and `text` are as in `LFC`.

    The layer was checked against the authors' code, `fmpr/CrowdLayer`. Their form is
    `form="source", vote_weight=0`. Under any options, a step sees at most 16 of an item's votes.

    Attributes:
        form: By default the layer is a confusion matrix. The "source" has a free matrix, started at
            the identity and followed by a softmax. With K coins, only its diagonal is learnt.
        smoothing: How many imagined votes per class pull the layer's start, which comes from
            majority vote, toward the typical annotator.

    Examples:
        >>> from blindens import aggregate
        >>> votes, sizes = 20 * [[0, 0, 1], [1, 1, 1]], 20 * [[1.5], [4.0]]
        >>> model = aggregate(votes, features=sizes, method=CrowdLayer(epochs=5)).model
        >>> model.predict(features=[[1.0], [4.2]]).labels.tolist()
        [0, 1]
    """

    form: Literal["default", "source"] = "default"
    smoothing: float = option(2.0, above=0)

    def learn(
        self, network: Perceptron, rows: Float[Array, "N F"], problem: Problem, key: PRNGKeyArray
    ) -> Training:
        panel, gold = problem.panel, problem.gold
        votes_on, free = sampler(panel), self.form == "source"

        def confusion(crowd: Crowd) -> Float[Array, "M K K"]:
            return jax.nn.softmax((1 if free else LAYER_PACE) * crowd.matrices(), axis=1)

        def loss(crowd: Crowd, batch: Int[Array, " B"], context: None, key: PRNGKeyArray) -> Array:
            first, second = jax.random.split(key)
            code = crowd.classifier.encode(rows[batch], self.dropout, first)
            classes = softmax(crowd.classifier.head(code))[0]
            votes = votes_on(batch, second)
            if free:
                logits = einsum("bsvk,bk->bsv", crowd.matrices()[votes.annotator], classes)
                chances = jnp.take_along_axis(softmax(logits)[0], votes.label[..., None], 2)[..., 0]
            else:
                chances = (confusion(crowd)[votes.annotator, votes.label] * classes[:, None]).sum(2)
            likelihood = (votes.weight * log(chances)).sum()
            if gold is not None:
                known = jax.nn.one_hot(gold[batch], panel.classes)  # -1 gives a row of zeros
                likelihood += (votes.weight.sum(1)[:, None] * known * log(classes)).sum()
            return -likelihood / len(batch)

        counts = panel.scatter(pin(vote_shares(panel), gold))
        first = log(toward_typical(counts, self.smoothing, self.annotator_model)) / LAYER_PACE
        if free:
            first = jnp.broadcast_to(jnp.eye(panel.classes), first.shape)
        crowd = Crowd(network, first, coins=self.annotator_model == "k_coin")
        crowd, _, losses = self.train(crowd, loss, key, panel.items, self.epochs, context=None)
        return Training(crowd.classifier, confusion(crowd), jnp.ones(panel.annotators + 1), losses)

    def memory(self, size: Size) -> int:
        batch = min(size.items, self.batch_size) * MOST_VOTES * size.classes
        batch *= size.classes if self.form == "source" else 1
        return super().memory(size) + 64 * size.votes + 16 * batch


def sampler(panel: Panel) -> Callable[[Int[Array, " B"], PRNGKeyArray], FlatVotes]:
    """A function that gives a batch of items' votes, as items x a fixed number of slots.

    An item with more votes than slots gets a random run of them, weighted to stand for all.
    """
    votes = panel.flat()
    order = jnp.argsort(jnp.where(votes.weight > 0, votes.item, panel.items))
    annotator, label = votes.annotator[order], votes.label[order]
    counts = panel.votes_per_item().astype(jnp.int32)
    starts = jnp.cumsum(counts) - counts
    slots = jnp.arange(min(MOST_VOTES, -(-panel.slots // panel.items)))

    def votes_on(batch: Int[Array, " B"], key: PRNGKeyArray) -> FlatVotes:
        count = counts[batch, None]
        turn = (jax.random.uniform(key, count.shape) * count).astype(jnp.int32)
        place = starts[batch, None] + (turn + slots) % jnp.maximum(count, 1)
        weight = (slots < count) * jnp.maximum(count / len(slots), 1)
        item = jnp.broadcast_to(batch[:, None], place.shape)
        return FlatVotes(item, annotator[place], label[place], weight)

    return votes_on

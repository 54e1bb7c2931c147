"""CLA (Yin, Liu, Zhang and Yu, IJCAI 2020) as Flax modules and pure functions.

Put votes and features in `Data`, build a `Network`, then `init`, `train` and `infer`. None of them
changes its arguments, and all run under `jit` and `vmap`: over keys, data, or a number such as a
learning rate.

Numbers in brackets are the paper's equations. In shapes, N is the items, B those of a batch, C the
clusters, J the embedding's size, F the features (the paper's I), K the classes, M the annotators
and T the draws.

Examples:
    >>> import jax
    >>> import numpy as np
    >>> from flax import nnx
    >>> from blindens import cla, core
    >>> rng, truth = np.random.default_rng(0), np.arange(200) % 2
    >>> votes = truth[:, None] ^ (rng.random((200, 3)) < 0.3)  # 30% are wrong
    >>> features = rng.normal(size=(200, 4)) + 4 * truth[:, None]
    >>> data = cla.Data.of(core.DensePanel(votes, 2), features)
    >>> def labels(key):
    ...     network = cla.Network(data, clusters=6, rngs=nnx.Rngs(key))
    ...     state, curves = cla.train(cla.init(network, data, key), data, key, epochs=50)
    ...     return cla.infer(state.network, data).by_clusters.argmax(1)
    >>> keys = jax.random.split(jax.random.key(0), 3)
    >>> bool((jax.jit(jax.vmap(labels))(keys) == truth).mean() > 0.95)
    True
"""

from blindens.cla.data import Batch, Data
from blindens.cla.estimators import Estimator, enumeration, gumbel
from blindens.cla.inference import Inference, infer
from blindens.cla.labels import LabelDecoder, LabelEncoder
from blindens.cla.networks import Decoder, Encoder, Network, bernoulli, gaussian
from blindens.cla.objective import ElboTerms, elbo
from blindens.cla.start import init
from blindens.cla.training import State, step, train

__all__ = [
    "Batch",
    "Data",
    "Decoder",
    "ElboTerms",
    "Encoder",
    "Estimator",
    "Inference",
    "LabelDecoder",
    "LabelEncoder",
    "Network",
    "State",
    "bernoulli",
    "elbo",
    "enumeration",
    "gaussian",
    "gumbel",
    "infer",
    "init",
    "step",
    "train",
]

"""The library as a researcher uses it, by its public names alone."""

from dataclasses import replace
from functools import cache, partial

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from flax import nnx

from blindens import InputError, cla, core
from tests.cla.outside import Dropping, Mirror, OneMatrix, Reader, world

VOTES, FEATURES, TRUTH = world()
DATA = cla.Data.of(core.DensePanel(VOTES, 3), FEATURES, batch_size=80)
KEY = jax.random.key(0)


def accuracy(state):
    return (cla.infer(state.network, DATA).by_clusters.argmax(1) == TRUTH).mean()


def network_of(**options):
    return cla.Network(DATA, clusters=12, rngs=nnx.Rngs(0), **options)


@cache
def started():
    return jax.jit(lambda: cla.init(network_of(hidden=()), DATA, KEY, steps=30))()


def assert_alike(first, second, atol=0):
    jax.tree.map(partial(np.testing.assert_allclose, atol=atol), first, second)


@pytest.mark.slow
def test_four_modules_of_ones_own_learn_and_are_left_as_they_were():
    encoder = Dropping(6, 4, rngs=nnx.Rngs(1))
    network = network_of(
        encoder=encoder, decoder=Mirror, label_encoder=Reader, label_decoder=OneMatrix
    )
    before = nnx.to_pure_dict(nnx.state(network, nnx.Any(nnx.Param, nnx.BatchStat)))

    def run(key):
        return cla.train(cla.init(network, DATA, key), DATA, key, epochs=60, monitor=accuracy)

    states, curves = jax.jit(jax.vmap(run))(jax.random.split(KEY, 2))
    assert (curves["monitor"][:, -1] > 0.9).all()
    assert_alike(nnx.to_pure_dict(nnx.state(network, nnx.Any(nnx.Param, nnx.BatchStat))), before)
    np.testing.assert_array_equal(network.encoder.first.kernel[...], encoder.first.kernel[...])
    first = jax.tree.map(lambda x: x[0], states).network
    assert first.clusters.mean.shape == (12, 4)
    assert abs(first.encoder.rest[0].mean[...]).max() > 0.1  # the batch statistics were gathered
    streams = states.statistics["encoder"]["rest"][1]["rngs"]
    assert (streams["count"] == 400 + 60 * 3).all() and streams["key"][0] != streams["key"][1]
    assert_alike(cla.elbo(first, DATA, KEY), cla.elbo(first, DATA, KEY))  # no dropout in eval()


@pytest.mark.slow
def test_seeds_and_learning_rates_under_vmap_equal_a_loop():
    @jax.jit
    def run(key, rate):
        network = cla.Network(DATA, clusters=12, hidden=(), rngs=nnx.Rngs(key))
        state = cla.init(network, DATA, key, steps=10, optimizer=optax.adam(rate))
        state, curves = cla.train(state, DATA, key, epochs=3, optimizer=optax.adam(rate))
        return state.priors.cluster, state.logits, curves

    keys, rates = jax.random.split(KEY, 2)[np.array([0, 0, 1])], jnp.array([0.01, 0.03, 0.01])
    alone = jax.tree.map(lambda *each: np.stack(each), *map(run, keys, rates))
    assert_alike(jax.vmap(run)(keys, rates), alone, atol=2e-3)
    assert len({float(curve[-1]) for curve in alone[2]["features"]}) == 3


def test_a_step_of_sgd_follows_the_gradient_of_the_loss_and_moves_only_its_own_items():
    state, rows = started(), np.arange(5, 85)
    state = replace(
        state,
        priors=state.priors._replace(weights=jax.tree.map(jnp.zeros_like, state.priors.weights)),
    )

    def loss(network, logits):
        return -sum(cla.elbo(network, DATA.take(rows).with_logits(logits), KEY)).mean()

    slopes = jax.jit(jax.grad(loss, (0, 1)))(state.network, state.logits[rows])
    after, values = jax.jit(partial(cla.step, optimizer=optax.sgd(0.1)))(
        state, DATA, KEY, rows=rows
    )
    assert set(values) == {*cla.ElboTerms._fields, "log_prior"}
    moved = state.network.decoder.output.kernel[...] - after.network.decoder.output.kernel[...]
    np.testing.assert_allclose(moved, 0.1 * slopes[0].decoder.output.kernel[...], atol=1e-6)
    expected = state.logits.at[rows].add(-0.1 * DATA.steps * slopes[1])
    np.testing.assert_allclose(after.logits, expected, atol=1e-6)


def test_a_run_in_parts_is_the_run_in_one_and_a_monitor_changes_nothing():
    train = jax.jit(partial(cla.train, data=DATA, key=KEY), static_argnames=("epochs", "monitor"))
    whole, curves = train(started(), epochs=4, monitor=lambda state: {"steps": state.steps})
    half, first = train(started().with_optimizer(optax.adam(0.01)), epochs=2)
    rest, second = train(half, epochs=2)
    assert_alike(rest.weights, whole.weights, atol=1e-5)
    assert curves.pop("steps").tolist() == [3, 6, 9, 12]
    assert_alike(jax.tree.map(np.append, first, second), curves, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    "optimizer",
    [
        optax.lion(0.003),
        optax.adafactor(0.03),
        optax.lbfgs(),
        optax.polyak_sgd(0.05),
        optax.chain(
            optax.clip_by_global_norm(1), optax.adamw(optax.cosine_decay_schedule(0.01, 60))
        ),
    ],
)
def test_any_optimiser_raises_the_objective(optimizer):
    _, curves = jax.jit(partial(cla.train, epochs=20, optimizer=optimizer))(started(), DATA, KEY)
    objective = sum(curves.values())
    assert objective[-1] > objective[0] + 0.5


@pytest.mark.parametrize("named", [False, True])
def test_a_loss_that_is_no_elbo_is_minimised(named):
    def loss(network, batch, key):
        square = ((network.encode(batch.features)[0] - 1) ** 2).sum(1)
        return {"square": square} if named else square

    _, curves = jax.jit(partial(cla.train, epochs=30, loss=loss))(started(), DATA, KEY)
    curve = curves["square" if named else "loss"]
    assert curve[-1] < curve[0] / 3


def test_misuse_of_a_state_is_refused():
    with pytest.raises(InputError, match="with_optimizer"):
        cla.step(started().with_optimizer(optax.sgd(0.1)), DATA, KEY)
    fewer = cla.Data.of(core.DensePanel(VOTES, 3), FEATURES, rows=np.arange(9))
    with pytest.raises(InputError, match="the data that init was given"):
        cla.train(started(), fewer, KEY)
    with pytest.raises(InputError, match="Give a pair"):
        started().with_optimizer(optax.adamw(0.1, mask=dict.fromkeys(started().weights, True)))
    with pytest.raises(InputError, match="Rename the monitor's"):
        cla.train(started(), DATA, KEY, monitor=lambda state: {"votes": 0})
    with pytest.raises(InputError, match=r"state\.network"):
        cla.infer(started(), DATA)
    with pytest.raises(InputError, match="stack of several"):
        cla.infer(jax.tree.map(lambda x: x[None], started()).network, DATA)
    with pytest.raises(InputError, match="one like"):
        cla.elbo(started().network, DATA, KEY, estimator=cla.gumbel)


@pytest.mark.parametrize("panel", [core.DensePanel(VOTES[:, :2], 3), core.DensePanel(VOTES, 4)])
def test_votes_of_another_panel_are_refused(panel):
    with pytest.raises(InputError, match="made for 3 annotators and 3 classes"):
        cla.infer(started().network, cla.Batch(votes=panel, features=FEATURES))
    with pytest.raises(InputError, match="made for 3 annotators and 3 classes"):
        cla.train(started(), cla.Data.of(panel, FEATURES), KEY)


def test_the_elbo_leaves_a_new_network_unchanged_and_runs_under_vmap():
    classes = {"encoder": cla.Encoder, "label_encoder": cla.LabelEncoder}
    network = network_of(**classes, decoder=cla.Decoder, label_decoder=cla.LabelDecoder)
    terms = jax.jit(jax.vmap(lambda key: cla.elbo(network, DATA, key)))(jax.random.split(KEY))
    assert terms.features.shape == (2, 240) and not network.encoder.hidden.norm.mean[...].any()


def test_tied_weights_stay_tied_and_whole_numbers_stay_whole():
    class Tokens(nnx.Module):
        def __init__(self, table, decodes):
            self.table, self.decodes = table, decodes

        def __call__(self, x):
            if self.decodes:
                return self.table.attend(x)[:, :6]
            return self.table(x).mean(1), jnp.zeros((len(x), 4))

    table = nnx.Embed(9, 4, rngs=nnx.Rngs(0))
    data = cla.Data.of(core.DensePanel(VOTES, 3), FEATURES.astype(int).clip(0, 8))
    pair = {"encoder": Tokens(table, False), "decoder": Tokens(table, True)}
    network = cla.Network(data, clusters=4, rngs=nnx.Rngs(0), **pair)
    run = jax.jit(lambda: cla.step(cla.init(network, data, KEY, steps=3), data, KEY)[0])
    trained = run().network
    assert trained.encoder.table is trained.decoder.table
    assert (trained.encoder.table.embedding[...] != table.embedding[...]).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoder": Mirror(6, 6, rngs=nnx.Rngs(0))}, "the mean and the log-variance"),
        (
            {"encoder": Dropping(7, 2, rngs=nnx.Rngs(0))},
            r"encoder cannot be called on .*\(240, 6\)",
        ),
        ({"decoder": Mirror(5, 6, rngs=nnx.Rngs(0))}, r"of shape \(240, 6\). It gave \(240, 5\)"),
        ({"label_decoder": cla.LabelDecoder(4, 3)}, "needs 3 annotators"),
        ({"annotator_model": "coin"}, "no annotator_model"),
        ({"likelihood": cla.bernoulli}, "from 0 to 1"),
        ({"likelihood": lambda x, y: (x * y).sum(-1)}, "not their sum"),
    ],
)
def test_a_module_with_the_wrong_call_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        jax.eval_shape(lambda: cla.init(network_of(**options), DATA, KEY))

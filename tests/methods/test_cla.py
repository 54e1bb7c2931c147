"""Every fit here has one shape, in three mini-batches, so that it is compiled once."""

import os
import subprocess
import sys
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import jax
import numpy as np
import optax
import pandas as pd
import pytest
from flax import nnx
from scipy.special import softmax

import blindens
from blindens import cla
from blindens._util.errors import InputError
from blindens.features import fit_encoder
from blindens.methods import CLA, Problem, Size
from blindens.methods.cla import checkpoint, fitting
from blindens.methods.cla.migrations import options_as_trained
from blindens.methods.cla.settings import survey
from blindens.methods.table import build
from tests import panels
from tests.cla.outside import Dropping, world

ITEMS = 240
METHOD = CLA(batch_size=80, clusters=12, epochs=50, pretrain_steps=100)


def run(method=METHOD, **options):
    votes, features, _ = world()
    return blindens.aggregate(votes, features=features, method=method, **options)


@cache
def fitted():
    return run()


def test_clusters_correct_the_votes():
    votes, _, truth = world()
    assert (blindens.aggregate(votes, method="majority").labels == truth).mean() < 0.75
    assert (fitted().labels == truth).mean() > 0.93


def test_the_history_has_every_term_and_the_objective_rises():
    history = pd.DataFrame(fitted().diagnostics["history"])
    assert set(history) == {"cluster", "label", "votes", "features", "embedding", "log_prior"}
    total = history.sum(axis=1)
    assert len(total) == 50 and total.iloc[-5:].min() > total.iloc[:5].max()
    assert sum(fitted().diagnostics["cluster_sizes"]) == ITEMS


def test_new_items_are_labelled_from_features_alone_or_votes_alone():
    _, features, truth = world(seed=1)
    model = fitted().model
    assert (model.predict(features=features).labels == truth).mean() > 0.93
    unanimous = np.tile(truth[:, None], 3)
    assert (model.predict(unanimous, features=features * np.nan).labels == truth).mean() > 0.93


def test_predicting_the_fitted_items_gives_the_fit():
    votes, features, _ = world()
    again = fitted().model.predict(votes, features=features)
    np.testing.assert_allclose(again.probabilities, fitted().probabilities, atol=1e-4)


def test_the_votes_readout_follows_an_items_own_votes_more():
    majority = blindens.aggregate(world()[0], method="majority").labels
    own = run(replace(METHOD, readout="votes"))
    assert (own.labels == majority).mean() > (fitted().labels == majority).mean()


def test_useless_features_leave_the_labels_to_the_votes():
    votes, features, truth = world()
    result, forced = (
        blindens.aggregate(votes, features=features[::-1], method=replace(METHOD, readout=readout))
        for readout in ("auto", "clusters")
    )
    assert result.diagnostics["cluster_weight"] < 0.5 < fitted().diagnostics["cluster_weight"]
    assert (result.labels == truth).mean() > (forced.labels == truth).mean() + 0.05


def test_shares_are_gaussian_and_keep_their_clusters():
    votes, features, truth = world()
    shares = np.tile(softmax(features / 4, 1), 3) / 3
    result = blindens.aggregate(votes, features=shares, method=METHOD)
    assert np.count_nonzero(result.diagnostics["cluster_sizes"]) >= 6
    assert (result.model.predict(features=shares).labels == truth).mean() > 0.9
    with pytest.raises(InputError, match="from 0 to 1"):
        run(replace(METHOD, feature_model="bernoulli"))


def test_a_version_1_checkpoint_resumes_under_the_settings_of_its_time():
    assert options_as_trained(1, vars(CLA()), shares=True) == {"feature_model": "bernoulli"}
    assert options_as_trained(2, vars(CLA(preset="paper")), shares=True) == {
        "embedding_variance": 0
    }
    paper = CLA(**options_as_trained(1, vars(CLA(preset="paper")), shares=True))
    assert (paper.start, paper.pretrain_steps) == ("modes", 2000)


def test_no_epochs_give_the_k_means_start():
    start = run(replace(METHOD, epochs=0))
    assert len(start.probabilities.drop_duplicates()) <= 12
    assert (start.labels == world()[2]).mean() > 0.8


def test_gold_informs_other_items_and_a_known_balance_shifts_them():
    truth = world()[2]
    gold = dict.fromkeys(np.flatnonzero(truth == 0)[10:].tolist(), 1)
    assert (run(gold=gold).labels[truth == 0][:10] == 1).mean() > 0.7
    shifted = run(class_prior=[0.8, 0.1, 0.1]).probabilities[0]
    assert (shifted > fitted().probabilities[0]).all()


def test_an_interrupted_run_resumes_to_the_same_result(tmp_path, monkeypatch):
    method, calls = replace(METHOD, checkpoint=str(tmp_path / "run")), []
    advance = fitting._advance

    def interrupted(*arguments, **options):
        calls.append(arguments)
        if len(calls) == 40:
            raise KeyboardInterrupt
        return advance(*arguments, **options)

    monkeypatch.setattr(fitting, "_advance", interrupted)
    monkeypatch.setattr(checkpoint, "EVERY_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        run(method)
    resumed = run(method)
    assert len(calls) == 40 + 50 - 34  # the file is written every 100 steps, which is 34 epochs
    pd.testing.assert_frame_equal(resumed.probabilities, fitted().probabilities, check_exact=True)
    assert resumed.diagnostics["history"] == fitted().diagnostics["history"]
    assert run(replace(method, epochs=52)).diagnostics["epochs"] == 52
    with pytest.raises(InputError, match="already had 52 epochs"):
        run(method)
    with pytest.raises(InputError, match="another seed"):
        run(method, seed=1)


def test_a_checkpoint_of_a_newer_version_is_refused(tmp_path):
    run(replace(METHOD, checkpoint=str(path := tmp_path / "run.npz")))
    with np.load(path) as file:
        arrays = dict(file)
    np.savez(path, **arrays | {"version": arrays["version"] + 1})
    with pytest.raises(InputError, match="newer blindens"):
        run(replace(METHOD, checkpoint=str(path)))


def test_a_file_that_is_no_checkpoint_is_left_alone(tmp_path):
    (path := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="not a checkpoint"):
        run(replace(METHOD, checkpoint=str(path)))
    assert path.read_text() == "mine"


@pytest.mark.parametrize("option", ["learning_rate", "pretrain_rate"])
def test_a_loss_that_is_not_finite_stops_the_fit(option):
    with pytest.raises(InputError, match=f"finite.*Lower {option}"):
        run(replace(METHOD, **{option: 1e30}))


def test_the_blur_of_features_with_no_strong_axis_stays_below_their_spread():
    features = np.random.default_rng(0).normal(size=(2000, 256))
    assert survey(features).extent == pytest.approx(4 * (1 + np.sqrt(256 / 2000)), rel=0.05)
    assert survey(features[:, :4]).extent == pytest.approx(2, rel=0.05)


def test_the_paper_preset_has_the_papers_settings_unless_told_otherwise():
    method = build("cla", preset="paper", clusters=100)
    assert (method.draws, method.epochs, method.learning_rate) == (5, 1500, 0.001)
    assert (method.text, method.annotator_model, method.clusters) == ("lda", "k_coin", 100)
    shape = method._shape(Size(6033, 500, 2, 0, 287))
    assert (shape.hidden, shape.embedding) == ((143, 100), 40)


def test_a_problem_without_features_is_refused():
    with pytest.raises(InputError, match="needs the items' features"):
        METHOD.fit(Problem(panel=panels.dense(world()[0], 3)), jax.random.key(0))


@pytest.mark.parametrize("scale", [True, False])
def test_unscaled_features_reach_the_network_as_they_are(scale):
    raw = pd.DataFrame(world()[1] * [1, 1, 1, 1, 0, 100] + 3)
    encoded = fit_encoder(raw, CLA(scale=scale), 0)[1]
    assert np.array_equal(encoded, raw.to_numpy("f")) is not scale
    texts = [f"ship{i % 3} grain{i % 4} crude{i % 5} trade{i % 7} " * 2 for i in range(40)]
    text = fit_encoder(pd.DataFrame({"text": texts}), CLA(scale=scale), 0)[1]
    assert (text.var(0).sum() <= 1) != scale


def test_unscaled_features_gain_and_lose_no_column():
    raw = (
        pd.DataFrame(world()[1]).assign(counter=np.arange(ITEMS)).mul(np.arange(ITEMS) > 0, axis=0)
    )
    _, encoded, notices = fit_encoder(raw, CLA(scale=False), 0)
    assert np.array_equal(encoded, raw.to_numpy("f")) and "1 item whose" in notices[0]


def test_a_checkpoint_tells_ready_optimisers_apart():
    def optimisers():
        return (
            optax.adam(0.1),
            optax.adam(0.2),
            optax.sgd(0.1),
            optax.adam(optax.linear_schedule(1, 0, 9)),
        )

    names = [checkpoint.described(optimizer) for optimizer in optimisers()]
    assert len(set(names)) == 4 and names == [*map(checkpoint.described, optimisers())]


def test_the_trained_network_has_the_likelihood_of_its_features():
    votes, features, _ = world()
    for given, likelihood in (features, cla.gaussian), ((features > 3) * 1.0, cla.bernoulli):
        batch = cla.Batch(votes=panels.dense(votes, 3), features=given)
        assert METHOD.network_of(fitted().model.params, batch).likelihood is likelihood


def test_features_stay_within_0_and_1_for_a_network_that_chooses_bernoulli():
    def network(data, **options):
        return cla.Network(data, **options | {"likelihood": cla.bernoulli})

    data = cla.Data.of(panels.dense(world()[0], 3), softmax(world()[1], 1))
    scales = [CLA(network=own)._plan(data, survey(data.features))[1] for own in (network, None)]
    assert scales[0] == 1 > scales[1]


def test_tiny_features_count_only_if_they_are_scaled():
    votes, features, truth = world()
    scaled, tiny = (
        blindens.aggregate(votes, features=features / 1e4, method=replace(METHOD, scale=scale))
        for scale in (True, False)
    )
    assert (scaled.labels == truth).mean() > 0.93
    rebuilt = [result.diagnostics["history"]["features"][-1] for result in (scaled, tiny)]
    assert abs(rebuilt[0] - rebuilt[1]) > 0.5


@pytest.mark.slow
def test_a_users_network_and_optimiser_fit_predict_and_resume(tmp_path):
    votes, features, truth = world()
    network = partial(cla.Network, encoder=Dropping, clusters=9)
    own = replace(
        METHOD, clusters=None, network=network, optimizer=optax.adamw, estimator=cla.gumbel()
    )
    result = run(own)
    assert (
        len(result.diagnostics["cluster_sizes"]) == 9
        and "first" in result.model.params["weights"]["encoder"]
    )
    assert (result.model.predict(votes, features=features).labels == truth).mean() > 0.9
    with pytest.raises(InputError, match="network of your own cannot be saved"):
        result.model.save(tmp_path / "model")
    assert not [*tmp_path.iterdir()]
    stored = replace(own, checkpoint=str(tmp_path / "run"))
    run(replace(stored, epochs=7))
    pd.testing.assert_frame_equal(run(stored).probabilities, result.probabilities, check_exact=True)
    with pytest.raises(InputError, match="other votes, features, options"):
        run(replace(stored, estimator=cla.gumbel(0.1)))


@pytest.mark.slow
def test_a_ready_network_keeps_its_sizes_and_a_model_of_any_optimiser_is_saved(tmp_path):
    votes, features, truth = world()
    data = cla.Data.of(panels.dense(votes, 3), features)
    network = cla.Network(data, clusters=7, embedding=3, rngs=nnx.Rngs(0))
    result = run(replace(METHOD, clusters=None, network=network))
    assert result.model.params["weights"]["clusters"]["mean"].shape == (7, 3)
    assert (result.model.predict(features=features).labels == truth).mean() > 0.9
    network.encoder.mean.kernel[...] *= 0.5
    changed = run(replace(METHOD, clusters=None, network=network))
    assert not changed.probabilities.equals(result.probabilities)
    with pytest.raises(InputError, match="has its own clusters"):
        replace(METHOD, network=network)
    still = run(replace(METHOD, optimizer=optax.sgd(0.0)))
    assert np.ptp(still.diagnostics["history"]["votes"]) < 1e-4
    still.model.save(tmp_path / "model")
    again = blindens.load(tmp_path / "model").predict(votes, features=features)
    np.testing.assert_allclose(again.probabilities, still.probabilities, atol=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {"hidden": []},
        {"batch_size": 1},
        {"clusters": 0},
        {"optimizer": "adm"},
        {"optimizer": 3},
        {"estimator": "reinforce"},
        {"estimator": cla.gumbel},
        {"network": "conv"},
        {"network": partial(cla.Network, encodr=Dropping)},
        {"hidden": (3,), "network": partial(cla.Network, hidden=())},
        {"learning_rate": 0.1, "optimizer": optax.sgd(0.1)},
    ],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        CLA(**options)


def short_fit(padding=0, mesh=None):
    votes, features, _ = world()
    votes = np.pad(votes, ((0, padding), (0, 0)), constant_values=-1)
    problem = Problem(
        panel=replace(panels.dense(votes, 3), mesh=mesh),
        features=np.pad(features, ((0, padding), (0, 0))),
    )
    fit = replace(METHOD, epochs=3, pretrain_steps=6).fit(problem, jax.random.key(0))
    return np.asarray(fit.probabilities)[:ITEMS]


ON_FOUR_DEVICES = """
import sys, jax, numpy as np
from blindens.methods.cla import fitting
from tests.methods.test_cla import short_fit

advance = fitting._advance
def checked(*arguments, **options):
    assert "all-reduce" in advance.lower(*arguments, **options).compile().as_text()
    return advance(*arguments, **options)
fitting._advance = checked
np.save(sys.argv[1], short_fit(4, jax.sharding.Mesh(jax.devices(), "items")))
"""


@pytest.mark.slow
def test_batches_sharded_over_devices_give_one_devices_result(tmp_path):
    command = [sys.executable, "-c", ON_FOUR_DEVICES, tmp_path / "sharded.npy"]
    environment = {**os.environ, "JAX_NUM_CPU_DEVICES": "4", "JAX_PLATFORMS": "cpu"}
    subprocess.run(command, env=environment, cwd=Path(__file__).parents[2], check=True)
    np.testing.assert_allclose(np.load(tmp_path / "sharded.npy"), short_fit(), atol=2e-3)

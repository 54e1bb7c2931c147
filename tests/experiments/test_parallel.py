"""Several devices and Hydra's launchers, each run for real, against one process on one device."""

import os
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np
import pytest

from experiments.sweep import main
from tests.experiments.outside import TINY
from tests.fit.test_devices import loopback_address

SCORES = ["seed", "error_rate", "balanced_accuracy", "calibration_error", "confusion_error"]
LAUNCHERS = {
    "joblib": "hydra/launcher=joblib hydra.launcher.n_jobs=2",
    "submitit": "hydra/launcher=submitit_local",
}


@pytest.mark.slow
def test_runs_sharded_over_devices_equal_those_on_one(sweep, sweep_apart):
    line = f"{TINY} methods=[dawid_skene,tests.experiments.outside.Unbatched] runs=3"
    alone, sharded = sweep(line), sweep_apart(f"{line} platform=cpu", JAX_NUM_CPU_DEVICES="2")
    assert sharded["batch"].tolist() == [4] * 3 + [1] * 3  # two runs a device, one of them padding
    np.testing.assert_allclose(sharded[SCORES], alone[SCORES], atol=1e-3)


@pytest.mark.slow
def test_a_replay_shards_each_run_as_it_was(sweep_apart, tmp_path):
    two = {"JAX_NUM_CPU_DEVICES": "2"}
    for runs in (1, 2):  # the second command has two seeds to draw, but one for majority
        methods = "majority" if runs == 1 else "majority,dawid_skene"
        table = sweep_apart(f"{TINY} methods=[{methods}] runs={runs} platform=cpu", **two)
    assert table["shards"].tolist() == [1, 2, 2, 2]
    (tmp_path / "apart").rename(tmp_path / "saved")
    again = sweep_apart("replay=saved only=[majority]", **two)
    assert again[[*SCORES, "shards"]].equals(table[[*SCORES, "shards"]][:2])


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="counts the cores as Linux does")
def test_each_core_is_a_device_unless_told_otherwise(sweep_apart):
    cores = min(len(os.sched_getaffinity(0)), 5)
    line = f"{TINY} method=majority runs=5 platform=cpu"
    assert (sweep_apart(line, JAX_NUM_CPU_DEVICES=None)["batch"] == -(-5 // cores) * cores).all()


@pytest.mark.slow
def test_two_distributed_processes_share_the_runs(sweep, sweep_apart):
    line = f"{TINY} methods=[dawid_skene,tests.experiments.outside.Unbatched] runs=8"
    address = loopback_address()

    def process(rank):
        joined = (
            f"{line} platform=cpu distributed=true cluster.coordinator_address={address} "
            f"cluster.coordinator_bind_address={address} cluster.num_processes=2 "
            f"cluster.process_id={rank}"
        )
        return sweep_apart(joined, read=rank == 0, JAX_NUM_CPU_DEVICES="2")

    with ThreadPoolExecutor(2) as pool:
        shared, _ = pool.map(process, range(2))
    assert shared["batch"].tolist() == [4] * 8 + [1] * 8  # four runs a process, two a device
    np.testing.assert_allclose(shared[SCORES], sweep(line)[SCORES], atol=1e-3)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("cluster.process_id=0", "Add distributed=true"),
        ("distributed=true cluster.proces_id=0", "Did you mean process_id"),
        ("-m distributed=true seed=0,1", "Leave out either"),
    ],
)
def test_a_distributed_sweep_that_cannot_start_says_why(words, message, tmp_path, capsys):
    assert main([*words.split(), *TINY.split(), f"out={tmp_path}"]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_launchers_jobs_merge_into_the_one_table(launcher, sweep, sweep_apart, tmp_path):
    if find_spec(f"hydra_plugins.hydra_{launcher}_launcher") is None:
        pytest.skip(f"the extra blindens[{launcher}] is not installed")
    alone = sweep(f"{TINY} methods=[majority,dawid_skene] runs=3")
    line = f"-m {TINY} method=majority,dawid_skene runs=3 {LAUNCHERS[launcher]}"
    launched = sweep_apart(line, HOME=str(tmp_path))
    np.testing.assert_allclose(launched[SCORES], alone[SCORES], atol=1e-6)

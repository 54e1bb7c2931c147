"""Sharded fits equal one device's. JAX fixes its devices at start-up, hence the subprocesses."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest

import blindens
from blindens._kernels.platforms import kernels
from blindens.fit.devices import use_platform
from tests import panels

GROUPS = [m // 3 for m in range(9)]
CASES = [("dawid_skene", 0.0), ("dawid_skene", 0.8), ("dependent", 0.0), ("tree", 0.0)]


def probabilities(devices):
    rng = np.random.default_rng(0)
    phi, gamma = ([panels.skewed(rng, 3, 0.6) for _ in range(n)] for n in (3, 9))
    results = []
    for name, missing in CASES:  # no count of devices divides the items
        votes, truth = panels.grouped(phi, gamma, GROUPS, 1001, missing=missing)
        result = blindens.aggregate(votes, method=name, groups=GROUPS, gold={3: 1}, devices=devices)
        results.append(result.probabilities.to_numpy())
    features = 2 * np.eye(3)[truth] + rng.standard_normal((1001, 3))
    cla = blindens.methods.CLA(clusters=6, epochs=2, pretrain_steps=4, batch_size=252)
    result = blindens.aggregate(votes, method=cla, features=features, devices=devices)
    return np.stack([*results, result.probabilities.to_numpy()])


def loopback_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def start(output, devices, *cluster):
    environment = {**os.environ, "JAX_NUM_CPU_DEVICES": str(devices), "JAX_PLATFORMS": "cpu"}
    command = [sys.executable, "-m", "tests.fit.test_devices", str(output), *cluster]
    return subprocess.Popen(command, env=environment, cwd=Path(__file__).parents[2])


@pytest.mark.slow
@pytest.mark.parametrize(("processes", "devices"), [(1, 3), (2, 2)])
def test_sharded_results_equal_one_devices(processes, devices, tmp_path):
    address = loopback_address()
    outputs = [tmp_path / f"{rank}.npy" for rank in range(processes)]
    workers = [
        start(output, devices, *([address, str(rank)] if processes > 1 else []))
        for rank, output in enumerate(outputs)
    ]
    try:
        expected = probabilities(None)
        assert [worker.wait(timeout=600) for worker in workers] == [0] * processes
    finally:
        for worker in workers:
            worker.kill()
    for output in outputs:
        np.testing.assert_allclose(np.load(output), expected, atol=5e-3)


def test_a_method_that_does_not_shard_says_so():
    with pytest.raises(blindens.InputError, match="runs on one device"):
        blindens.aggregate(np.eye(3, dtype=int), method="ebcc", devices=jax.devices())


def test_an_absent_platform_is_a_clear_error():
    absent = "gpu" if jax.default_backend() == "tpu" else "tpu"
    with pytest.raises(blindens.InputError, match=f"no {absent.upper()}"):
        use_platform(absent)


@pytest.mark.parametrize("name", ["dependent", "tree"])
def test_an_accelerators_kernels_give_the_cpus_results(name):
    rng = np.random.default_rng(0)
    phi, gamma = ([panels.skewed(rng, 3, 0.6) for _ in range(n)] for n in (3, 9))
    votes, _ = panels.grouped(phi, gamma, GROUPS, 1001)
    expected = blindens.aggregate(votes, method=name, groups=GROUPS).probabilities
    with kernels(cpu=False):  # they still run on the CPU
        found = blindens.aggregate(votes, method=name, groups=GROUPS).probabilities
    np.testing.assert_allclose(found, expected, atol=5e-3)


if __name__ == "__main__":
    if len(sys.argv) > 2:
        jax.distributed.initialize(
            sys.argv[2], 2, int(sys.argv[3]), coordinator_bind_address=sys.argv[2]
        )
        assert jax.process_count() == 2
    assert jax.device_count() > 2
    np.save(sys.argv[1], probabilities(jax.devices()))

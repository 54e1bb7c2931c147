"""Hydra's Ray launcher, on two workers of a real Ray instance that stays on the loopback."""

import os
import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(find_spec("ray") is None, reason="the extra blindens[ray] is not installed"),
]

LOCAL = {
    "address": "local",
    "num_cpus": 2,
    "include_dashboard": False,
    "_node_ip_address": "127.0.0.1",
    "object_store_memory": 10**8,
}
SWEEP = "data.function=waiting.draw method=dawid_skene reports=[]"
WAITING = """
    import os, pathlib, time, numpy
    def draw(seed):
        with open("drawn.txt", "a") as log:
            print(os.getpid(), seed, file=log)
        while seed % 4 == 2 and pathlib.Path("wait").exists():
            time.sleep(0.05)
        rng = numpy.random.default_rng(seed)
        truth = rng.integers(2, size=(50, 1))
        return numpy.where(rng.random((50, 5)) < 0.7, truth, 1 - truth), truth[:, 0]
"""


@pytest.fixture
def start(modules, tmp_path):
    """Start Python in a session of its own, with a home that holds nothing of another Ray."""
    modules(waiting=WAITING)
    # Without this file in the home folder, Ray asks the network which cloud it is on.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    environment = os.environ | {
        "HOME": str(tmp_path),
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    pipes, started = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE), []

    def start(*words, cwd=tmp_path):
        options = {"cwd": cwd, "env": environment, "text": True, "start_new_session": True}
        started.append(subprocess.Popen([sys.executable, *words], **options, **pipes))
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)


def on_ray(start, **init):
    settings = [f"++hydra.launcher.ray.init.{key}={value}" for key, value in init.items()]
    line = f"-m experiments.sweep -m {SWEEP} runs=4 seed=0,4 out=ray hydra/launcher=ray"
    return start(*line.split(), *settings)


def drawn(folder):
    log = folder / "drawn.txt"
    lines = log.read_text().splitlines() if log.exists() else []
    return [tuple(map(int, line.split())) for line in lines]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_stops_the_workers_and_the_same_command_resumes(
    ending, start, sweep, tmp_path
):
    (tmp_path / "wait").touch()
    first, deadline = on_ray(start, **LOCAL), time.monotonic() + 300
    while len(drawn(tmp_path)) < 6:  # each worker has stored two runs, and waits in its third
        assert first.poll() is None and time.monotonic() < deadline
        time.sleep(0.1)
    assert len({worker for worker, _ in drawn(tmp_path)}) == 2
    first.send_signal(ending)
    assert first.wait(60) == 128 + ending
    (tmp_path / "wait").unlink()
    said = first.communicate(timeout=60)[1]
    assert "Interrupted" in said and "Traceback" not in said and "***" not in said
    time.sleep(1)  # a worker that lived on would now store its third run
    assert len(drawn(tmp_path)) == 6
    before = pd.read_csv(tmp_path / "ray/results.csv")
    assert before["seed"].tolist() == [0, 1, 4, 5]

    second = on_ray(start, **LOCAL)
    assert second.communicate(timeout=300) and second.returncode == 0
    assert sorted(seed for _, seed in drawn(tmp_path)[6:]) == [2, 3, 6, 7]
    after = pd.read_csv(tmp_path / "ray/results.csv")
    assert after["run_seconds"][[0, 1, 4, 5]].tolist() == before["run_seconds"].tolist()
    scores = ["seed", "error_rate", "calibration_error"]
    pd.testing.assert_frame_equal(after[scores], sweep(f"{SWEEP} runs=8")[scores], atol=1e-6)


def test_a_running_cluster_works_in_the_commands_folder(start, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    serve = f"import ray; print(ray.init(**{LOCAL})['address'], flush=True); input()"
    cluster = start("-c", serve, cwd=elsewhere)
    joined = on_ray(start, address=cluster.stdout.readline().strip())
    said = joined.communicate(timeout=300)[1]
    cluster.communicate("\n", timeout=60)
    assert joined.returncode == 0, said
    assert pd.read_csv(tmp_path / "ray/results.csv")["accuracy"].count() == 8
    assert not any(elsewhere.iterdir())


def test_a_ray_that_cannot_start_says_why(start, tmp_path):
    failed = on_ray(start, **LOCAL, num_cpu=2)
    said = failed.communicate(timeout=300)[1]
    assert failed.returncode == 2 and not (tmp_path / "ray/runs").exists()
    assert "Ray could not start" in said and "num_cpu" in said and "Traceback" not in said

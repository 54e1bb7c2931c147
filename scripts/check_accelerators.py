"""Compile the programs for an H100, and export them for a TPU, on a machine that has neither.

Nothing is run. Each program must hold an accelerator's kernels and no CPU's, ask for full precision
in every matrix product, and never call the host. A batch of the sweep must also fit in `batch_gb`.
`make accelerators` installs XLA's compiler for CUDA, and starts this.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.experimental import topologies
from jax.tree_util import Partial

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from blindens import core
from blindens._kernels.platforms import SCOPES
from blindens._util.memory import GB
from blindens.data.votes import Triples
from blindens.datasets import Synthetic
from blindens.methods import CLA, Problem, VoteList
from blindens.methods.table import METHODS, build
from experiments import batches, fixed, monte_carlo
from experiments.config import TRUE_MODEL, Config
from experiments.plan import plan
from experiments.scores import totals

RUNS = 100  # that a sweep asks for, and takes in batches

# NVIDIA's figures for the H100 SXM, as XLA's GpuTargetConfigProto wants them.
H100 = f"""
platform_name: "CUDA"
device_description_str: "NVIDIA H100"
runtime_version {{ major: 12 minor: 9 }}
dnn_version_info {{ major: 9 minor: 7 }}
gpu_device_info {{
  cuda_compute_capability {{ major: 9 }}
  core_count: 132
  fpus_per_core: 128
  clock_rate_ghz: 1.98
  device_memory_size: {80 * 10**9}
  memory_bandwidth: {3350 * 10**9}
  l2_cache_size: {50 * 2**20}
  shared_memory_per_core: {228 * 2**10}
  shared_memory_per_block: {48 * 2**10}
  shared_memory_per_block_optin: {227 * 2**10}
  registers_per_core_limit: {2**16}
  registers_per_block_limit: {2**16}
  threads_per_warp: 32
  threads_per_block_limit: 1024
  threads_per_core_limit: 2048
  block_dim_limit_x: {2**31 - 1}
  block_dim_limit_y: {2**16 - 1}
  block_dim_limit_z: {2**16 - 1}
}}
"""


class Finding(NamedTuple):
    """What one case's programs take on the GPU, and what is wrong with them."""

    gb: float
    faults: list[str]
    runs: str = ""


@cache
def gpu() -> jax.Device:
    """An H100 that can be compiled for, and cannot run."""
    found = topologies.get_topology_desc("h100", "cuda", target_config=H100, topology="1x1x1")
    return found.devices[0]


def on_gpu(arguments: Any) -> Any:
    """The arguments' shapes, as if they lay on the GPU."""
    place = jax.sharding.SingleDeviceSharding(gpu())
    return jax.tree.map(
        lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=place),
        jax.eval_shape(lambda x: x, arguments),
    )


def faults_in(text: str) -> Iterator[str]:
    """What is wrong with a lowered program, whose text includes its operations' names."""
    if SCOPES[True] in text:
        yield "it holds a CPU's kernels"
    if any("stablehlo.dot_general" in line and "HIGHEST" not in line for line in text.splitlines()):
        yield "a product lacks full precision"


def faults_of(function: Callable, *arguments: Any) -> list[str]:
    """Export a function from under a user's `jit`, which leaves the platform open until then.

    JAX refuses to export a program that calls the host.
    """
    jitted, shapes = jax.jit(lambda *x: jax.tree.leaves(function(*x))), arguments
    return [
        f"{platform}: {fault}"
        for platform in ("cuda", "tpu")
        for fault in faults_in(
            jax.export.export(jitted, platforms=[platform])(*shapes).mlir_module()
        )
    ]


def program(function: Callable, *arguments: Any) -> Finding:
    """Check one program, and compile it for the GPU."""
    compiled = jax.jit(function).trace(*on_gpu(arguments)).lower().compile()
    return Finding(sum(batches.bytes_of(compiled)) / GB, faults_of(function, *arguments))


def in_sweep(method: str, items: int) -> Finding:
    """Draw, fit and score a batch of the first paper's test, sized as the sweep sizes it."""
    config = Config(data={"name": "synthetic", "items": items}, methods=[method])
    (task,), budget = plan(config), config.batch_gb * GB
    source: Any = task.source
    width = monte_carlo.batching(source, [task], RUNS, config.batch_gb, [gpu()])[1]
    draw, seeds = Partial(monte_carlo.draw_run, source), np.zeros(width, np.uint32)
    drawn, fit = jax.eval_shape(jax.vmap(draw), seeds), monte_carlo.fitting_of(task, source)
    steps: list[tuple[Callable, tuple]] = [(fit, drawn)]
    if method == TRUE_MODEL:  # every method shares these two programs
        scored = jax.eval_shape(jax.vmap(fit), *drawn)[0], drawn[0].truth
        steps += [(draw, (seeds,)), (Partial(totals), scored)]
    found = [batches.compiled_within(*on_gpu(step), mesh=None, budget=budget) for step in steps]
    most = max(sum(batches.bytes_of(compiled)) for compiled, _ in found)
    faults = [fault for f, batch in steps for fault in faults_of(jax.vmap(f), *batch)]
    if most > budget:
        faults.append(f"a batch takes more than batch_gb={config.batch_gb}")
    return Finding(most / GB, faults, f"{found[0][1]} of {width}")


def of_core(name: str) -> Finding:
    """Algorithm 1, its gradient, its standard errors or the two-level EM, on the paper's test."""
    key, groups = jax.random.key(0), Synthetic().assignment()

    def solved(panel: core.Panel, **options: Any) -> core.Solution:
        return core.algorithm_1(panel, groups, key, **options)

    def sureness(votes: jax.Array) -> jax.Array:
        return solved(core.SoftPanel(votes), soft=True).posterior.max(1).mean()

    functions: dict[str, Callable] = {
        "algorithm_1": solved,
        "gradient": lambda panel: jax.grad(sureness)(jax.nn.one_hot(panel.votes, panel.classes)),
        "unrounded": lambda panel: core.unrounded(solved(panel), panel, groups),
        "tree_em": lambda panel: core.tree_em(core.split(panel, groups), solved(panel).params),
    }
    return program(functions[name], jax.eval_shape(Synthetic().draw, key).panel)


def _problem(name: str) -> Problem:
    """1,000 items for a method that takes features, or votes of another kind than labels."""
    rng, item, annotator = np.random.default_rng(0), *np.indices((1000, 10)).reshape(2, -1)
    label = rng.integers(4, size=len(item))
    if "labels" not in build(name).kinds:
        return Problem(panel=VoteList.of(Triples(item, annotator, label), 10, 1.0 * label[:, None]))
    features: Any = rng.standard_normal((1000, 32), np.float32)
    return Problem(panel=core.DensePanel(label.reshape(1000, 10), 4), features=features)  # type: ignore[arg-type]


def under_vmap(name: str) -> Finding:
    """A batch of a method that the sweep's generator cannot feed."""
    problems = jax.tree.map(lambda x: np.stack([x] * 4), _problem(name))
    return program(jax.vmap(build(name).fit), problems, jax.random.split(jax.random.key(0), 4))


def cla_in_sweep() -> Finding:
    """A batch of CLA's runs, from the first weights to the labels, as the sweep sizes it."""
    problems = jax.tree.map(lambda x: np.stack([x] * 20), _problem("cla"))
    step = Partial(fixed.fit_run, CLA()), (problems, jax.random.split(jax.random.key(0), 20))
    compiled, at_once = batches.compiled_within(*on_gpu(step), mesh=None, budget=0.5 * GB)
    faults = faults_of(jax.vmap(step[0]), *step[1])
    return Finding(sum(batches.bytes_of(compiled)) / GB, faults, f"{at_once} of 20")


def cases() -> dict[str, Callable[[], Finding]]:
    """Every case by name."""
    found: dict[str, Callable[[], Finding]] = {
        name: partial(of_core, name) for name in ("gradient", "unrounded", "algorithm_1", "tree_em")
    }
    for name in METHODS:
        if (method := build(name)).batchable:
            generated = "labels" in method.kinds and method.uses_features == "never"
            found[name] = partial(in_sweep, name, 1000) if generated else partial(under_vmap, name)
    found["cla"] = cla_in_sweep
    found["dependent_10000"] = partial(in_sweep, "dependent", 10_000)
    return {**found, TRUE_MODEL: partial(in_sweep, TRUE_MODEL, 1000)}


def line(name: str) -> tuple[str, bool]:
    """A case's row of the table, and whether it passed."""
    started = time.perf_counter()
    gb, faults, runs = cases()[name]()
    cells = (
        name,
        runs,
        f"{gb:.3f}",
        f"{time.perf_counter() - started:.0f}",
        "; ".join(faults) or "ok",
    )
    return f"| {' | '.join(cells)} |", not faults


def main() -> None:
    parser, known = argparse.ArgumentParser(description=__doc__), list(cases())
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"By default: {', '.join(known)}.")
    names = parser.parse_args().cases or known
    if unknown := set(names) - set(known):
        parser.error(f"there is no case {min(unknown)}; the cases are {', '.join(known)}")
    print("| Case | Runs at once, of a batch | GB | Seconds | Result |\n|---|---|---|---|---|")
    passed = True
    with ProcessPoolExecutor(min(os.cpu_count() or 1, 8), get_context("spawn")) as pool:
        for text, ok in pool.map(line, names):
            print(text, flush=True)
            passed &= ok
    sys.exit(not passed)


if __name__ == "__main__":
    main()

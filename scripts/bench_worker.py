"""Time one contender on one input, in a process of its own, and print a line of JSON.

It runs in the project's environment and in the peers', so each contender imports its own library.
Imports are left out of the times, on both sides.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

Run = Callable[[], Any]

ITEMS = 1000  # of a Monte Carlo run


def long_frame(folder: Path) -> pd.DataFrame:
    """The votes as task, worker and label."""
    votes = np.load(folder / "votes.npy")
    if not (folder / "long").exists():
        task, worker = np.nonzero(votes >= 0)
        votes = np.stack([task, worker, votes[task, worker]], 1)
    return pd.DataFrame(votes, columns=["task", "worker", "label"])


def ours(folder: Path, method: str, grouped: bool = False, **options: Any) -> Run:
    from blindens import aggregate
    from blindens.methods.table import build

    votes = long_frame(folder) if (folder / "long").exists() else np.load(folder / "votes.npy")
    groups = np.load(folder / "groups.npy") if grouped else None
    built = build(method, **options)
    return lambda: aggregate(votes, method=built, groups=groups, progress=False).labels


def of_kind(folder: Path, kind: str) -> Run:
    """From an array to the labels and the annotators' table."""
    from blindens import aggregate

    cells = np.load(folder / "votes.npy")

    def run() -> Any:
        result = aggregate(cells, kind=kind, progress=False)
        return result.labels, result.annotators

    return run


def learn(folder: Path, checks: int) -> Run:
    """From a fit's labels to the corrected ones."""
    from blindens import aggregate

    result = aggregate(np.load(folder / "votes.npy"), progress=False)
    items = result.to_check(checks)
    checked = pd.Series(np.load(folder / "truth.npy")[items], items)
    return lambda: result.learn(checked).labels


def snorkel(folder: Path) -> Run:
    from snorkel.labeling.model import LabelModel

    votes = np.load(folder / "votes.npy")

    def run() -> Any:
        model = LabelModel(cardinality=int(votes.max()) + 1, verbose=False)
        model.fit(votes, seed=0, progress_bar=False)
        return pd.Series(model.predict(votes))

    return run


def crowd_kit(folder: Path, method: str, **options: Any) -> Run:
    from crowdkit import aggregation

    frame = long_frame(folder)
    return lambda: getattr(aggregation, method)(**options).fit_predict(frame)


def compared(folder: Path, named: bool = False) -> pd.DataFrame:
    """The comparisons in Crowd-Kit's form, where the label is the winner."""
    worker, left, right, lost = np.load(folder / "votes.npy").T
    sides = {"left": left, "right": right, "label": np.where(lost, right, left)}
    return pd.DataFrame(sides).astype(str if named else int).assign(worker=worker)


def disorder(scores: pd.Series, folder: Path) -> float:
    """The share of the pairs of systems that are in the wrong order."""
    found, truth = scores.to_numpy(), np.load(folder / "scores.npy")[scores.index.astype(int)]
    return float(((found[:, None] - found) * (truth[:, None] - truth) < 0).mean())


def leaderboard(folder: Path, named: bool) -> Run:
    from blindens import aggregate

    frame = compared(folder, named)
    return lambda: aggregate(frame, kind="comparisons", progress=False).ranking()["score"]


def evalica(folder: Path, named: bool) -> Run:
    """Turning the labels into its `Winner`s is not timed."""
    from evalica import Winner, bradley_terry

    frame = compared(folder, named)
    winners = [Winner.X if won else Winner.Y for won in frame["label"] == frame["left"]]
    return lambda: bradley_terry(frame["left"], frame["right"], winners).scores


def noisy_bradley_terry(folder: Path, n_iter: int) -> Run:
    from crowdkit.aggregation import NoisyBradleyTerry

    frame = compared(folder)
    return lambda: NoisyBradleyTerry(n_iter=n_iter).fit_predict(frame)


def to_vote(folder: Path) -> Run:
    """From a fit's labels, so the time includes judging the annotators."""
    from blindens import Result, aggregate

    labelling = aggregate(long_frame(folder), progress=False)._labelling
    return lambda: Result(labelling).to_vote(1000)


def sweep(folder: Path, runs: int, batched: bool) -> Run:
    """The sweep's Monte Carlo runs of Algorithm 1, drawn, fitted and scored: their mean error."""
    import jax

    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from experiments.config import Config
    from experiments.hardware import split_cpu
    from experiments.monte_carlo import run_generated
    from experiments.plan import plan
    from experiments.sources import Generated

    if batched:
        split_cpu()
    config = Config(data={"name": "synthetic", "items": ITEMS}, methods=["dependent"], runs=runs)
    work = {task: list(task.seeds) for task in plan(config)}
    room, devices = (config.batch_gb, jax.devices()) if batched else (0, jax.devices()[:1])

    def run() -> float:
        rows = run_generated(Generated(items=ITEMS), work, batch_gb=room, devices=devices)
        return 1 - float(np.mean([row["accuracy"] for _, _, row in rows]))

    return run


def vmap(folder: Path, runs: int, batched: bool) -> Run:
    """The like, as a researcher would write it for one device."""
    import jax

    from blindens.datasets import Synthetic
    from blindens.methods import Dependent, Problem

    def error(key: jax.Array) -> jax.Array:
        draw = Synthetic(items=ITEMS).draw(key)
        fit = Dependent().fit(Problem(panel=draw.panel, groups=draw.groups), key)
        return (fit.probabilities.argmax(1) != draw.truth).mean()

    keys = jax.random.split(jax.random.key(0), runs)
    one, many = jax.jit(error), jax.jit(jax.vmap(error))
    if batched:
        return lambda: float(many(keys).mean())
    return lambda: float(np.mean([float(one(key)) for key in keys]))


def stream(folder: Path) -> Run:
    from blindens import aggregate_stream

    def run() -> Path:
        labels, groups = folder / "labels.parquet", np.load(folder / "groups.npy")
        aggregate_stream(folder / "votes.parquet", labels, groups=groups, progress=False)
        return labels

    return run


def read(folder: Path) -> Run:
    from blindens import read_votes

    return lambda: read_votes(folder / "votes.csv")


def error_of(result: Any, folder: Path) -> float | None:
    """The share of wrong labels, or of misordered systems, where the result has any."""
    if (folder / "scores.npy").exists():
        return disorder(result, folder)
    if isinstance(result, Path):
        labels, truth = pd.read_parquet(result, columns=["label"]), np.load(folder / "truth.npy")
        return float((labels["label"].to_numpy(int).reshape(-1, len(truth)) != truth).mean())
    if isinstance(result, pd.Series):
        truth = np.load(folder / "truth.npy")[result.index]
        return float((result.to_numpy() != truth)[truth >= 0].mean())
    return result if isinstance(result, float) else None


def main() -> None:
    job = json.loads(sys.argv[1])
    folder, contender = Path(job["folder"]), globals()[job["contender"]]
    run, seconds = contender(folder, **job["options"]), []
    for _ in range(1 + job["repeats"]):
        result, started = None, time.perf_counter()
        result = run()
        seconds.append(time.perf_counter() - started)
    warm = float(np.median(seconds[1:])) if seconds[1:] else None
    print(json.dumps({"cold": seconds[0], "warm": warm, "error": error_of(result, folder)}))


if __name__ == "__main__":
    main()

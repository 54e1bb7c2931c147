"""Time and peak memory of every other kind of vote: `python scripts/bench_kinds.py [VOTES]`."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import blindens
from blindens.kinds import KINDS

ANNOTATORS, QUESTIONS = 10, 5


def write(kind: str, votes: int, path: Path) -> None:
    """A simulated panel, as the array that a user would hold."""
    each = QUESTIONS if kind == "questions" else 1
    items = votes // ANNOTATORS // each
    drawn = blindens.datasets.simulate(0, kind=kind, items=items, annotators=ANNOTATORS).votes
    if kind == "probabilities":
        cells = drawn.values.reshape(items, ANNOTATORS, -1)  # type: ignore[union-attr]
    else:
        cells = drawn.classes.to_numpy(np.float32)[drawn.to_matrix()]
    np.save(path, cells.reshape(items, each, -1).swapaxes(1, 2) if each > 1 else cells)


def measure(kind: str, path: str) -> None:
    cells, began = np.load(path), time.perf_counter()
    result = blindens.aggregate(cells, kind=kind, progress=False)
    _ = result.labels, result.annotators
    seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"| `{kind}` | {seconds:.0f} | {peak / 2**20:.2f} |")


def main(votes: str = "1e7") -> None:
    print(
        "| Kind | Seconds | GB |\n|---|---:|---:|",
        flush=True,
    )
    for kind in KINDS[1:-1]:  # comparisons are no array, and bench.py times them
        with tempfile.TemporaryDirectory() as folder:
            path = str(Path(folder, "votes.npy"))
            for step in ("write", kind, path, votes), ("measure", kind, path):
                subprocess.run([sys.executable, __file__, *step], check=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["write", kind, path, votes]:
            write(kind, int(float(votes)), Path(path))
        case ["measure", kind, path]:
            measure(kind, path)
        case arguments:
            main(*arguments)

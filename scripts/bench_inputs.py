"""Write one input of the benchmark: python scripts/bench_inputs.py FOLDER NAME [SIZE ...]."""

import sys
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from blindens import datasets
from blindens.kinds import KINDS


def save(folder: Path, **arrays: np.ndarray) -> None:
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)


def paper(folder: Path, items: int) -> np.ndarray:
    """The first paper's test, as an int8 array."""
    draw = datasets.Synthetic(items=items).draw(jax.random.key(0))
    votes = np.asarray(draw.votes)
    save(folder, votes=votes, truth=np.asarray(draw.truth), groups=np.asarray(draw.groups))
    return votes


def panel(folder: Path, items: int, annotators: int, classes: int) -> None:
    """Ten groups. The paper's matrices would leave no signal among many classes; these do."""
    rng, skills = np.random.default_rng(0), np.random.default_rng(1)  # the same at every size

    def heard(labels: np.ndarray) -> np.ndarray:
        kept = rng.random(labels.shape) < skills.uniform(0.3, 0.8, labels.shape[1])
        return np.where(kept, labels, rng.integers(classes, size=labels.shape))

    truth, groups = rng.integers(classes, size=items), np.arange(annotators) * 10 // annotators
    hidden = heard(np.repeat(truth[:, None], 10, 1))
    save(folder, votes=heard(hidden[:, groups]).astype(np.int8), truth=truth, groups=groups)


def simulated(folder: Path, kind: str, votes: int, annotators: int = 10) -> None:
    """Votes of some kind, as the array that a user would hold."""
    questions = 5 if kind == "questions" else 1
    items = votes // annotators // questions
    if kind == "labels":
        return panel(folder, items, annotators, 5)
    drawn = datasets.simulate(0, kind=kind, items=items, annotators=annotators).votes
    if drawn.values is not None:
        cells = drawn.values.reshape(items, annotators, -1)
    else:
        cells = drawn.classes.to_numpy(np.float32)[drawn.to_matrix()]
    if questions > 1:
        cells = cells.reshape(items, questions, -1).swapaxes(1, 2)
    save(folder, votes=cells)


def long(folder: Path, triples: np.ndarray, truth: np.ndarray) -> None:
    save(folder, votes=triples, truth=truth)
    (folder / "long").touch()


def crowd(
    items: int, votes: int = 5, annotators: int = 5000, classes: int = 5
) -> tuple[np.ndarray, np.ndarray]:
    """A few of many annotators on each item."""
    rng, pool = np.random.default_rng(0), annotators // votes
    truth, item = rng.integers(classes, size=items), np.repeat(np.arange(items), votes)
    annotator = (rng.integers(pool, size=(items, votes)) + pool * np.arange(votes)).ravel()
    wrong = rng.random(len(item)) > rng.uniform(0.4, 0.9, annotators)[annotator]
    label = (truth[item] + wrong * rng.integers(1, classes, len(item))) % classes
    return np.stack([item, annotator, label], 1), truth


def comparisons(folder: Path, count: int, systems: int, judges: int = 100) -> None:
    """Random pairs, by judges who differ in reliability and in position bias."""
    rng = np.random.default_rng(0)
    score = rng.normal(size=systems)
    left, judge = rng.integers(systems, size=count), rng.integers(judges, size=count)
    right = (left + rng.integers(1, systems, count)) % systems
    slope, bias = rng.uniform(0.3, 1.5, judges), rng.normal(0, 0.5, judges)
    lost = slope[judge] * (score[left] - score[right]) + bias[judge] < rng.logistic(size=count)
    save(folder, votes=np.stack([judge, left, right, lost], 1), scores=score)


def write_csv(folder: Path, triples: np.ndarray) -> None:
    table = pa.table(dict(zip(["task", "worker", "label"], triples.T, strict=True)))
    pyarrow.csv.write_csv(table, folder / "votes.csv")


def main() -> None:
    folder, name, sizes = Path(sys.argv[1]), sys.argv[2], [int(size) for size in sys.argv[3:]]
    if name == "paper":
        paper(folder, *sizes)
    elif name == "panel":
        panel(folder, *sizes)
    elif name == "crowd":
        long(folder, *crowd(*sizes))
    elif name == "comparisons":
        comparisons(folder, *sizes)
    elif name in KINDS:
        simulated(folder, name, *sizes)
    elif name == "csv":
        write_csv(folder, crowd(*sizes)[0])
    elif name == "small":  # a tenth smaller than rte
        write_csv(folder, crowd(720, votes=10, annotators=150, classes=2)[0])
    elif name == "parquet":  # one draw, written ten times under new ids
        frame = pd.DataFrame(paper(folder, *sizes)).add_prefix("annotator ")
        table = pa.Table.from_pandas(frame.rename_axis("item").reset_index(), preserve_index=False)
        with pyarrow.parquet.ParquetWriter(folder / "votes.parquet", table.schema) as writer:
            for part in range(10):
                ids = pa.array(np.arange(len(frame)) + part * len(frame))
                writer.write_table(table.set_column(0, "item", ids), row_group_size=10**5)
    else:
        data = datasets.load(name)
        triples = np.stack(data.votes.to_triples(), 1).astype(int)
        long(folder, triples, data.votes.classes.get_indexer(data.truth.reindex(data.votes.items)))
        write_csv(folder, triples)


if __name__ == "__main__":
    main()

"""Finished runs on disk, a file each, so that jobs never contend and a crash loses only its own."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from blindens.io.write import atomic

from .plan import Task

Row = dict[str, Any]


class Store:
    """The measurements of each run as JSON, and its arrays, if any, as .npz."""

    def __init__(self, out: str | Path, *, check_code: bool = True) -> None:
        self.folder, self.check_code = Path(out, "runs"), check_code

    def read(self, task: Task, seed: int) -> Row | None:
        """The stored measurements of a run, unless there are none or they are stale."""
        try:
            row = json.loads((self.folder / f"{task.key(seed)}.json").read_text("utf-8"))
        except (OSError, ValueError):
            return None
        return row if row.get("code") == task.code or not self.check_code else None

    def pending(self, task: Task) -> list[int]:
        """The seeds that have not run, are stale, or failed."""
        rows = {seed: self.read(task, seed) for seed in task.seeds}
        return [seed for seed, row in rows.items() if row is None or row.get("failure")]

    def forget(self, task: Task, seed: int) -> None:
        """Remove a run, and its arrays."""
        for suffix in (".json", ".npz"):
            (self.folder / f"{task.key(seed)}{suffix}").unlink(missing_ok=True)

    def write(self, task: Task, seed: int, measured: Row) -> None:
        """Store a run. The row goes last, since it is what marks the run as finished."""
        arrays = {key: np.asarray(value) for key, value in measured.items() if np.ndim(value)}
        row = {key: np.asarray(v).item() for key, v in measured.items() if key not in arrays}
        if self.folder.is_dir():
            self.forget(task, seed)
        if arrays:
            plain = {k: a.astype(str) if a.dtype == object else a for k, a in arrays.items()}
            with atomic(self.folder / f"{task.key(seed)}.npz") as path:
                np.savez_compressed(path, **plain)  # type: ignore[arg-type]
        with atomic(self.folder / f"{task.key(seed)}.json") as path:
            path.write_text(json.dumps({**row, "code": task.code}, default=str), "utf-8")

    def arrays(self, key: str) -> dict[str, np.ndarray]:
        """The arrays that were recorded with a run."""
        path = self.folder / f"{key}.npz"
        if not path.exists():
            return {}
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)

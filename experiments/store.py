"""The store of finished runs: a file each, so that jobs never contend and a crash loses one run."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from blindens._util.errors import InputError
from blindens._util.files import atomic

from .config import Options

VERSION = 3
EXPIRED = "expired"  # in place of the code's hash, until a run that is to be redone has been

ABOUT = "data", "suite", "label", "method", "seed"  # the first columns of the table of runs
SETTINGS = "data.", "method."  # how the names of its columns of options begin
MEASURED = "failure", "batch", "shards", "draw"  # beside the metrics
TRAILING = "source", "device", "commit", "dirty", "code", "key", "reported"  # its last columns

Row = dict[str, Any]
"""A run's measurements by column. A user's `record` adds any that it likes."""


class Recipe(NamedTuple):
    """The settings that make a run again, given its seed, its files and the code.

    Attributes:
        data: The name of the votes.
        suite: The suite of a public set.
        source: The kind of source: its class's name, in lower case.
        method: A method's name, or `module.Class`.
        record: The function whose measurements joined the run.
        platform: The platform that was asked for.
        settings: Every option of the source and the method, under its config key.
    """

    data: str
    suite: str | None
    source: str
    method: str
    record: str | None
    platform: str | None
    settings: Options


@dataclass(frozen=True, kw_only=True)
class Run:
    """One stored run.

    Attributes:
        identity: The hash of its recipe and files.
        seed: Its seed.
        label: Its method's label.
        recipe: None if the file lacks it, and the folder's table does not supply it.
        measured: Its measurements, and the hash of the `code` that made them.
        imports: If it went through the user's code, the state of each file and package imported.
        reported: Whether it belongs to the sweep that the folder's tables and plots show.
    """

    identity: str
    seed: int
    label: str
    recipe: Recipe | None
    measured: Row
    imports: dict[str, str] = field(default_factory=dict)
    reported: bool = True

    @property
    def key(self) -> str:
        """The name that it is stored under."""
        return f"{self.identity}-{self.seed}"


def as_run(key: str, stored: Options) -> Run:
    """The run that the file of that key holds."""
    identity, _, seed = key.rpartition("-")
    return Run(
        identity=identity,
        seed=int(seed),
        label=stored["label"],
        recipe=stored["recipe"] and Recipe(**stored["recipe"]),
        measured=stored["measured"],
        imports=stored["imports"],
    )


def check_version(found: object, path: Path) -> None:
    """Refuse what a later release wrote."""
    if isinstance(found, int) and found > VERSION:
        raise InputError(
            f"{path} is of version {found}, which is newer than this blindens reads. Upgrade it."
        )


def damaged(path: Path) -> InputError:
    """The error for a table or a config that cannot be read."""
    return InputError(
        f"{path} is damaged, or no sweep wrote it. Move it away, and the sweep will write it "
        "again from runs/; or choose another folder."
    )


class Store:
    """The measurements of each run as JSON, and its arrays, if any, as .npz."""

    def __init__(self, out: str | Path) -> None:
        self.folder = Path(out, "runs")

    def files(self) -> dict[str, Options]:
        """Read every run's file, by key. One that cannot be read is as good as missing."""
        found = {}
        for path in sorted(self.folder.glob("[!.]*-*.json")):
            with suppress(OSError, UnicodeError, json.JSONDecodeError, AttributeError):
                stored = json.loads(path.read_text("utf-8"))
                check_version(stored.get("version"), path)
                found[path.stem] = stored
        return found

    def write(self, run: Run, *, replaces: Run | None = None) -> None:
        """Store a run. The row goes last, since it is what marks the run as finished."""
        arrays = {key: np.asarray(value) for key, value in run.measured.items() if np.ndim(value)}
        if arrays:
            plain = {k: a.astype(str) if a.dtype == object else a for k, a in arrays.items()}
            with atomic(self.folder / f"{run.key}.npz") as path:
                np.savez_compressed(path, **plain)  # type: ignore[arg-type]
        stored = {
            "version": VERSION,
            "label": run.label,
            "recipe": run.recipe and run.recipe._asdict(),
            "measured": {
                k: np.asarray(v).item() for k, v in run.measured.items() if k not in arrays
            },
            "imports": run.imports,
        }
        with atomic(self.folder / f"{run.key}.json") as path:
            path.write_text(json.dumps(stored, default=str), "utf-8")
        if replaces is not None and not (arrays and replaces.key == run.key):
            (self.folder / f"{replaces.key}.npz").unlink(missing_ok=True)
        if replaces is not None and replaces.key != run.key:
            (self.folder / f"{replaces.key}.json").unlink(missing_ok=True)

    def arrays(self, key: str) -> dict[str, np.ndarray]:
        """The arrays that were recorded with a run."""
        path = self.folder / f"{key}.npz"
        if not path.exists():
            return {}
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)

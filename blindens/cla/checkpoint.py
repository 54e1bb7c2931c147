"""A training run on disk, so that it can go on after an interruption."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile

import jax
import numpy as np
from jaxtyping import PyTree

from blindens._util.errors import InputError
from blindens._util.files import atomic
from blindens.cla.migrations import plan_as_digested

VERSION = 2  # a file that states none has version 1
EVERY_SECONDS = 30

T = TypeVar("T")


def version_of(path: str | None) -> int:
    """The version of the checkpoint at `path`, which it keeps, or the one that a new file gets."""
    if path is None or not Path(path).expanduser().exists():
        return VERSION
    with _opened(Path(path).expanduser()) as saved:
        version = int(saved.get("version", 1))
    if version > VERSION:
        raise InputError(f"The checkpoint {path} is of a newer blindens. Upgrade blindens.")
    return version


class Checkpoint:
    """One file of arrays. It holds a digest of what was fitted, and serves no other fit."""

    def __init__(
        self, path: str, plan: dict[str, object], size: int, seed: int, arrays: PyTree
    ) -> None:
        self.path, self.written = Path(path).expanduser(), -float("inf")
        self.version = version_of(path)
        entries = (f"{k}={v!r}" for k, v in plan_as_digested(self.version, plan).items())
        digest = hashlib.sha256(f"(Plan({', '.join(entries)}), {size}, {seed})".encode())
        for array in jax.tree.leaves(arrays):
            digest.update(np.ascontiguousarray(array).data)
        self.digest = digest.hexdigest()

    def read(self, like: T) -> tuple[T, np.ndarray]:
        """The saved arrays, in the structure of `like`, and the history."""
        blanks, structure = jax.tree.flatten(like)
        with _opened(self.path) as saved:
            if same := str(saved["digest"]) == self.digest:
                leaves = [saved[f"arr_{index}"] for index in range(len(blanks))]
                history = saved["history"]
        if not same:
            raise InputError(
                f"The checkpoint {self.path} is of other votes, features, options or another seed. "
                "Only the epochs may change. Give another path, or delete the file."
            )
        return jax.device_put(jax.tree.unflatten(structure, leaves)), history

    def write(self, arrays: PyTree, history: np.ndarray, *, last: bool) -> None:
        """Replace the file in one step, if this is the end or it is time."""
        if jax.process_index() == 0 and (last or time.monotonic() - self.written > EVERY_SECONDS):
            with atomic(self.path) as temporary, temporary.open("wb") as file:
                leaves = jax.tree.leaves(arrays)
                np.savez(file, *leaves, history=history, digest=self.digest, version=self.version)
            self.written = time.monotonic()


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
            yield saved
    except (OSError, ValueError, KeyError, EOFError, TypeError, BadZipFile):
        raise InputError(f"{path} is not a checkpoint. Give another path.") from None

"""A training run on disk, so that it can go on after an interruption."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import is_dataclass
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any
from zipfile import BadZipFile

import jax
import numpy as np
from flax import nnx
from jaxtyping import PyTree

from blindens import cla
from blindens._util.errors import InputError
from blindens._util.files import atomic
from blindens.cla.modules import take_apart
from blindens.methods.cla import migrations

VERSION = 3  # a file that states none has version 1
HISTORY = (*cla.ElboTerms._fields, "log_prior")
EVERY_SECONDS = 30


def begun_in(path: str | None) -> int:
    """The version in which the run at `path` began, whose settings it keeps, or else today's."""
    if path is None or not Path(path).expanduser().exists():
        return VERSION
    with _opened(Path(path).expanduser()) as saved:
        version = int(saved.get("version", 1))
        begun = int(saved.get("begun", version))
    if version > VERSION:
        raise InputError(f"The checkpoint {path} is of a newer blindens. Upgrade blindens.")
    return begun


def digest_of(settings: str, arrays: PyTree) -> str:
    """A hash of what a run fits, and how."""
    digest = hashlib.sha256(settings.encode())
    for array in jax.tree.leaves(arrays):
        digest.update(np.ascontiguousarray(_plain(array)).data)
    return digest.hexdigest()


def described(value: Any) -> str:
    """Settings as text that is the same in every process.

    Code is known by its name, a module by its weights, and an optimiser by what it closes over.
    """
    if isinstance(value, partial):
        return described((value.func, value.args, sorted(value.keywords.items())))
    if isinstance(value, list | tuple | dict):
        parts = value.items() if isinstance(value, dict) else value
        return f"({', '.join(map(described, parts))})"
    if isinstance(value, nnx.Module):
        return digest_of(type(value).__qualname__, take_apart(value)[1])
    if isinstance(value, FunctionType) and value.__module__.startswith("optax."):
        held = [cell.cell_contents for cell in value.__closure__ or ()]
        return value.__qualname__ + described([x for x in held if x is not value])
    if (callable(value) and not is_dataclass(value)) or " at 0x" in repr(value):
        return getattr(value, "__qualname__", type(value).__qualname__)
    return repr(value)


class Checkpoint:
    """One file of arrays. It holds a digest of what was fitted, and serves no other fit."""

    def __init__(self, path: str, digest: str) -> None:
        self.path, self.digest, self.begun = Path(path).expanduser(), digest, begun_in(path)
        self.written = -float("inf")

    def read(self, like: cla.State) -> tuple[cla.State, np.ndarray]:
        """The saved state, in the structure of `like`, and a row of `HISTORY` for each epoch."""
        with _opened(self.path) as file:
            saved = dict(file)
            same, history = str(saved["digest"]) == self.digest, saved["history"]
            if same and saved.get("version", 1) < VERSION:
                return jax.device_put(migrations.state_from(saved, like)), history
        named = _named(like)
        plain = jax.eval_shape(partial(jax.tree.map, _plain), named)
        if not same or any(n not in saved or saved[n].shape != x.shape for n, x in plain.items()):
            raise InputError(
                f"The checkpoint {self.path} is of other votes, features, options or another seed. "
                "Only the epochs may change. Give another path, or delete the file."
            )
        leaves = [
            jax.random.wrap_key_data(saved[name]) if _is_key(blank) else saved[name]
            for name, blank in named.items()
        ]
        return jax.device_put(jax.tree.unflatten(jax.tree.structure(like), leaves)), history

    def write(self, state: cla.State, history: np.ndarray, *, last: bool) -> None:
        """Replace the file in one step, if this is the end or it is time."""
        if jax.process_index() == 0 and (last or time.monotonic() - self.written > EVERY_SECONDS):
            about: Any = {"digest": self.digest, "version": VERSION, "begun": self.begun}
            with atomic(self.path) as temporary, temporary.open("wb") as file:
                np.savez(file, **jax.tree.map(_plain, _named(state)), history=history, **about)
            self.written = time.monotonic()


def _named(state: cla.State) -> dict[str, Any]:
    """The state's arrays by their paths, such as `weights.clusters.mean`."""
    leaves = jax.tree.leaves_with_path(state)
    return {jax.tree_util.keystr(path, simple=True, separator="."): x for path, x in leaves}


def _is_key(x: Any) -> bool:
    return jax.dtypes.issubdtype(x.dtype, jax.dtypes.prng_key)


def _plain(x: Any) -> Any:
    return jax.random.key_data(x) if _is_key(x) else x


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
            yield saved
    except (OSError, ValueError, KeyError, EOFError, TypeError, BadZipFile):
        raise InputError(f"{path} is not a checkpoint. Give another path.") from None

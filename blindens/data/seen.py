"""The items that a model has learnt from, so that an update does not count one twice."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from blindens.data.ids import id_keys, unpadded


@dataclass(frozen=True, eq=False)
class Seen:
    """Item ids as 64-bit keys: a whole number is its own key, and any other id has a hash.

    Leading zeros do not count, since a spreadsheet drops them.

    Attributes:
        parts: Ids, or their `runs`. Ids are hashed only when a model is saved or updated.
    """

    parts: tuple[pd.Index | np.ndarray, ...] = ()

    @cached_property
    def runs(self) -> np.ndarray:
        """A row for each run of consecutive keys, in order: its first and its last."""
        parts = [part if isinstance(part, np.ndarray) else runs_of(part) for part in self.parts]
        runs = np.concatenate([np.empty((0, 2), np.int64), *parts])
        runs = runs[runs[:, 0].argsort()]
        return np.stack([runs[:, 0], np.maximum.accumulate(runs[:, 1])], 1)

    def holds(self, ids: pd.Index) -> np.ndarray:
        """Which of these ids have been seen."""
        keys, (first, last) = _keys(ids), self.runs.T
        run = np.searchsorted(first, keys, "right") - 1
        return (run >= 0) & (keys <= np.append(last, 0)[run])


def runs_of(ids: pd.Index) -> np.ndarray:
    """The `runs` of some ids."""
    keys = np.sort(_keys(ids))
    breaks = np.flatnonzero(np.diff(keys) != 1) + 1
    return np.stack([np.append(keys[:1], keys[breaks]), np.append(keys[breaks - 1], keys[-1:])], 1)


def _keys(ids: pd.Index) -> np.ndarray:
    if ids.dtype.kind == "i" and (abs(ids) < 10**18).all():
        return ids.to_numpy(np.int64)
    return id_keys(unpadded(ids))

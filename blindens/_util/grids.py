"""Arrays of whole-number codes, on the host."""

import numpy as np


def entries(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, the column and the code of each cell that is not -1, row by row, as int32."""
    flat = matrix.ravel()
    if flat.min(initial=0) >= 0:
        row, column = np.indices(matrix.shape, np.int32).reshape(2, flat.size)
        return row, column, flat.astype(np.int32)
    held = np.flatnonzero(flat >= 0)
    row, column = np.empty((2, len(held)), np.int32)
    np.divmod(held, matrix.shape[1], row, column, casting="unsafe")
    return row, column, flat.take(held).astype(np.int32)


def distinct(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique` and its inverse, which need no sort where the codes fill much of their range."""
    if codes.max(initial=0) > 4 * len(codes):
        return np.unique(codes, return_inverse=True)
    used = np.bincount(codes) > 0
    return np.flatnonzero(used), codes if used.all() else (np.cumsum(used) - 1)[codes]

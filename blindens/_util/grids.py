"""Matrices of codes, with -1 for none, on the host."""

import numpy as np


def entries(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, the column and the code of each cell that has one, row by row, as int32."""
    flat = matrix.ravel()
    if flat.min(initial=0) >= 0:
        row, column = np.indices(matrix.shape, np.int32).reshape(2, flat.size)
        return row, column, flat.astype(np.int32)
    held = np.flatnonzero(flat >= 0)
    row, column = np.empty((2, len(held)), np.int32)
    np.divmod(held, matrix.shape[1], row, column, casting="unsafe")
    return row, column, flat.take(held).astype(np.int32)

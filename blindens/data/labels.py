"""From probabilities to labels."""

import numpy as np

TIE = 1e-5  # probabilities this close differ only by the rounding of float32 sums


def decide(probabilities: np.ndarray) -> np.ndarray:
    """The most probable class. A tie, to within rounding, goes to the first of the tied classes."""
    items, classes = probabilities.shape
    codes = np.empty(items, np.int32)
    step = max(1, 2**16 // classes)
    for start in range(0, items, step):
        block = probabilities[start : start + step]
        if classes > 16:
            codes[start : start + step] = (block >= block.max(1, keepdims=True) - TIE).argmax(1)
        else:  # NumPy reduces a short last axis slowly
            block = np.ascontiguousarray(block.T)
            near = block >= block.max(0) - TIE
            rank = np.arange(classes, 0, -1, dtype=np.int8)[:, None]
            codes[start : start + step] = classes - (near * rank).max(0)
    return codes

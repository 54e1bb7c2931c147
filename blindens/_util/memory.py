"""Refusing work that cannot fit in memory, before it allocates."""

import os
from contextlib import suppress
from pathlib import Path

from blindens._util.errors import InputError

GB = 2**30


def memory_limit() -> float:
    """Bytes: `BLINDENS_MEMORY_GB` if set, else the least of the machine's and the process's."""
    if setting := os.environ.get("BLINDENS_MEMORY_GB"):
        try:
            return float(setting) * GB
        except ValueError:
            raise InputError(f"BLINDENS_MEMORY_GB must be a number, not {setting!r}.") from None
    limits = [float("inf")]
    with suppress(AttributeError, OSError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    with suppress(ImportError):
        import resource

        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    return min(limit for limit in limits if limit > 0)


def affords_matrices(annotators: int, classes: int, votes: int) -> bool:
    """Whether there are at most 64 cells of confusion matrices for each vote, or few in all."""
    return annotators * classes**2 <= max(64 * votes, 2**16)

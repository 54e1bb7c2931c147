"""JAX's compiled programs, kept between runs of the command and the sweep.

JAX's own bound on the size takes a lock, and stores nothing more once a killed run has left half
an entry. So the folder is trimmed from here, with no lock: at worst, a program is compiled again.
"""

import os
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

MOST_BYTES = 2**28
CACHE_MODULE = "jax._src.compiler"  # it warns of entries that it cannot read or write


def keep_programs() -> None:
    """Turn JAX's persistent cache on, unless the user has set it up. This does not load JAX."""
    wanted = os.environ.get("JAX_ENABLE_COMPILATION_CACHE", "true").lower()
    if "JAX_COMPILATION_CACHE_DIR" in os.environ or wanted in ("0", "f", "false", "n", "no", "off"):
        return
    with suppress(OSError, RuntimeError):  # there is no home, or it is read-only
        folder = user_cache_path("blindens") / "compiled"
        folder.mkdir(0o700, parents=True, exist_ok=True)  # what it holds is executed
        _trim(folder, MOST_BYTES)
        _empty_if_damaged(folder)
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
        least = os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
        if jax := sys.modules.get("jax"):  # it has read the environment already
            jax.config.update("jax_compilation_cache_dir", str(folder))
            jax.config.update("jax_persistent_cache_min_compile_time_secs", float(least))


def hush_children(which: str) -> None:
    """Make child processes ignore some warnings. `which` is Python's `message:category:module`."""
    filters = os.environ.get("PYTHONWARNINGS"), f"ignore:{which}"
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, filters))


def _trim(folder: Path, room: int) -> None:
    """Remove the programs that were used longest ago, until the rest fit in `room` bytes."""
    entries = []
    for path in folder.glob("*-cache"):
        with suppress(OSError):  # another run has removed it
            found = path.stat()
            entries.append((max(found.st_atime, found.st_mtime), found.st_size, path))
    for _, size, path in sorted(entries, reverse=True):
        if (room := room - size) < 0:
            with suppress(OSError):
                path.unlink()


def _empty_if_damaged(folder: Path) -> None:
    """Empty the folder at any warning of JAX's cache, which never writes over a damaged entry."""
    show = warnings.showwarning

    def handle(message: Warning | str, category: type[Warning], filename: str, *rest: Any) -> None:
        if filename == getattr(sys.modules.get(CACHE_MODULE), "__file__", None):
            _trim(folder, 0)
        else:
            show(message, category, filename, *rest)

    warnings.filterwarnings("always", module=CACHE_MODULE)
    warnings.showwarning = handle  # type: ignore[assignment]
    hush_children(f"::{CACHE_MODULE}")

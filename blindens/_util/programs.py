"""JAX's compiled programs, kept between runs of the command and the sweep.

JAX's own bound on the size takes a lock, and stores nothing more once a killed run has left half
an entry. So the folder is trimmed from here, with no lock: at worst, a program is compiled again.
JAX also compiles again when an entry is damaged, and never writes over it. So every entry expires.
"""

import os
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

MOST_BYTES = 2**28
MOST_SECONDS = 30 * 24 * 3600
CACHE_MODULE = "jax._src.compiler"  # it warns of entries that it cannot read or write


def keep_programs() -> None:
    """Turn JAX's persistent cache on, unless the user has set it up. This does not load JAX."""
    wanted = os.environ.get("JAX_ENABLE_COMPILATION_CACHE", "true").lower()
    if "JAX_COMPILATION_CACHE_DIR" in os.environ or wanted in ("0", "f", "false", "n", "no", "off"):
        return
    with suppress(OSError, RuntimeError):  # there is no home, or it is read-only
        folder = user_cache_path("blindens") / "compiled"
        folder.mkdir(0o700, parents=True, exist_ok=True)  # what it holds is executed
        _trim(folder)
        warnings.filterwarnings("ignore", module=CACHE_MODULE)
        hush_children(f"::{CACHE_MODULE}")
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
        least = os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
        if jax := sys.modules.get("jax"):  # it has read the environment already
            jax.config.update("jax_compilation_cache_dir", str(folder))
            jax.config.update("jax_persistent_cache_min_compile_time_secs", float(least))


def hush_children(which: str) -> None:
    """Make child processes ignore some warnings. `which` is Python's `message:category:module`."""
    filters = os.environ.get("PYTHONWARNINGS"), f"ignore:{which}"
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, filters))


def _trim(folder: Path) -> None:
    """Remove the programs that have expired, and those used longest ago until the rest fit."""
    entries, room = [], MOST_BYTES
    for path in folder.glob("*-cache"):
        with suppress(OSError):  # another run has removed it
            found = path.stat()
            entries.append((max(found.st_atime, found.st_mtime), path, found))
    for _, path, found in sorted(entries, reverse=True):
        room -= found.st_size
        if room < 0 or time.time() - found.st_mtime > MOST_SECONDS:
            path.unlink(missing_ok=True)

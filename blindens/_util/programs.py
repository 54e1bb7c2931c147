"""JAX's compiled programs, kept between runs of the command and the sweep.

JAX's own bound on the size needs `filelock`, and stores nothing more once a killed run has left
half an entry. So the folder is trimmed from here, to the user's bound if there is one, and with no
lock: at worst, a program is compiled again.
"""

import os
import re
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

MOST_BYTES = 2**28  # the cache's size, so that it cannot grow for ever in the user's home
CACHE_MODULE = "jax._src.compiler"  # it warns of entries that it cannot read or write
BOUND = "JAX_COMPILATION_CACHE_MAX_SIZE"  # in bytes; -1 is no bound, and 0 is no cache
# The entry was read, and could not be unpacked or loaded. zlib's exception is called `error`.
DAMAGED = r"Error reading .*?': (error|ZstdError|JaxRuntimeError): (?!RESOURCE_EXHAUSTED)"


def keep_programs() -> None:
    """Turn JAX's persistent cache on, unless the user has set it up. This does not load JAX."""
    wanted = os.environ.get("JAX_ENABLE_COMPILATION_CACHE", "true").lower()
    if "JAX_COMPILATION_CACHE_DIR" in os.environ or wanted in ("0", "f", "false", "n", "no", "off"):
        return
    # There is no home, or it is read-only, or the bound is no number, which JAX will report.
    with suppress(OSError, RuntimeError, ValueError):
        room = int(os.environ.get(BOUND, MOST_BYTES))
        folder = user_cache_path("blindens") / "compiled"
        folder.mkdir(0o700, parents=True, exist_ok=True)  # what it holds is executed
        if room >= 0:
            _trim(folder, room)
        if room == 0:
            return
        _empty_if_damaged(folder)
        os.environ.pop(BOUND, None)
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
        least = os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
        if jax := sys.modules.get("jax"):  # it has read the environment already
            jax.config.update("jax_compilation_cache_dir", str(folder))
            jax.config.update("jax_compilation_cache_max_size", -1)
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
    """Hush JAX's cache, and empty the folder at a damaged entry, which JAX never writes over."""
    show = warnings.showwarning

    def handle(message: Warning | str, category: type[Warning], filename: str, *rest: Any) -> None:
        if filename != getattr(sys.modules.get(CACHE_MODULE), "__file__", None):
            show(message, category, filename, *rest)
        elif re.match(DAMAGED, str(message)):
            _trim(folder, 0)

    warnings.filterwarnings("always", module=CACHE_MODULE)
    warnings.showwarning = handle  # type: ignore[assignment]
    hush_children(f"::{CACHE_MODULE}")

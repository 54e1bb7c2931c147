import gc
import itertools
import json
import os
from importlib.metadata import version
from pathlib import Path

# Most of the suite's time is compilation: do less of it, and share it between processes.
flags = "--xla_backend_optimization_level=0"
if version("jaxlib").startswith("0.10."):  # a flag that XLA does not know aborts the process
    flags += " --xla_cpu_use_fusion_emitters=false"
    flags += " --xla_cpu_parallel_codegen_split_count=1 --xla_llvm_disable_expensive_passes=true"
os.environ.setdefault("XLA_FLAGS", flags)
kept = Path(__file__).parents[1] / ".pytest_cache"
os.environ["XDG_CACHE_HOME"] = str(kept / "home")  # no test writes to the user's own
os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(kept / "jit"))
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
os.environ.setdefault("JAX_OPTIMIZATION_LEVEL", "O0")
os.environ.setdefault("JAX_TRACEBACK_IN_LOCATIONS_LIMIT", "0")  # pytest's stacks are deep
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "1")
os.environ.setdefault("MPLBACKEND", "Agg")
os.environ.setdefault("OMP_NUM_THREADS", "1")
gc.set_threshold(100_000)  # what imports and tracing allocate stays alive, so scan it seldom

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30)
settings.load_profile("seeded")


@pytest.fixture
def file(tmp_path):
    """Write text, bytes or JSON to a file, and return its path."""

    def write(content, name=None):
        if not isinstance(content, str | bytes):
            content, name = json.dumps(content), name or "votes.json"
        path = tmp_path / (name or "votes.csv")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


# Tests that compile the same programs run in one process. Any other file is a group of its own.
FAMILIES = {
    "kinds": (
        "kinds/",
        "core/test_factor",
        "methods/test_collapses",
        "methods/test_shared_sources",
    ),
    "sweep": ("experiments/", "released/test_outside_methods"),
    "auto": ("methods/auto/", "methods/test_contract", "cli/", "fit/test_update", "test_api"),
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        path = item.path.relative_to(Path(__file__).parent).as_posix()
        family = next((name for name, starts in FAMILIES.items() if path.startswith(starts)), path)
        item.add_marker(pytest.mark.xdist_group(family))


started = itertools.count(1)


@pytest.fixture(autouse=True)
def room_for_programs():
    """Every compiled kernel is mapped into memory, and Linux allows a process 65,530 mappings."""
    maps = Path("/proc/self/maps")
    if next(started) % 20 == 0 and maps.exists() and maps.read_bytes().count(b"\n") > 45_000:
        import jax

        jax.clear_caches()

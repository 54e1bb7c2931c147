"""Fingerprints of the code that decides a run's row, by which a stored run is known to be stale.

Every run depends on JAX, the library and the sweep's measuring code. A run that goes through the
user's own code also depends on whatever else Python had imported by the time it finished.
"""

import hashlib
import json
import os
import sys
import sysconfig
from collections.abc import Collection, Iterator
from functools import cache
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from pathlib import Path

import blindens

LIBRARY, SWEEP = Path(blindens.__file__).resolve().parent, Path(__file__).resolve().parent
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()
INSTALLED = "installed:"  # before the name of a package, where a file's path would otherwise stand
# The sweep's modules that only read finished runs. Any other counts, so a new one is never missed.
REPORTING = frozenset(
    {"choosing", "cla", "grid", "outcome", "plots", "stats", "style", "tables", "tabular"}
)


def digest(value: object) -> str:
    """A short hash of plain data."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()[:16]


@cache
def library_code() -> str:
    """A hash of JAX's version, the library, and the sweep's code that draws, fits and measures."""
    return code_under(LIBRARY, SWEEP)


def code_under(library: Path, sweep: Path) -> str:
    """Hash the code, alike in a checkout and in a wheel, whose library holds the sweep."""
    modules = {
        name: text
        for name, text in _modules(library)
        if not name.startswith(("experiments/", "conf/"))
    }
    measuring = {name: text for name, text in _modules(sweep) if name not in REPORTING}
    return digest([version("jax"), modules, measuring])


def imported(own: Collection[str], others: Collection[str]) -> dict[str, str]:
    """Give the state of each of the user's files and installed packages that has been imported.

    Args:
        own: The modules that a run names. Their packages count file by file, even if installed.
        others: The modules of the other methods and of the reports. One of these is left out if
            no other file of the user's has its name in it.
    """
    roots, tracked = {module.partition(".")[0] for module in own}, dict[str, str]()
    here = f"{Path.cwd()}{os.sep}"  # a file below it is tracked by its relative path
    for module, loaded in [*sys.modules.items()]:
        if isinstance(file := getattr(loaded, "__dict__", {}).get("__file__"), str):
            root = module.partition(".")[0]
            tracked |= {
                n.removeprefix(here): module for n in _tracked_as(file, root, root in roots)
            }
    files = [name for name in tracked if not name.startswith(INSTALLED)]

    def counts(name: str, module: str) -> bool:
        word = module.rpartition(".")[2].encode()
        mentions = (word in _text(file) for file in files if file != name)
        return module in own or module not in others or any(mentions)

    return {name: current_state(name) for name, module in tracked.items() if counts(name, module)}


@cache
def current_state(name: str) -> str:
    """A file's checksum or a package's version. It is read once, as Python reads a module once."""
    if not name.startswith(INSTALLED):
        return hashlib.sha256(_text(name)).hexdigest()[:16]
    try:
        return version(name.removeprefix(INSTALLED))
    except PackageNotFoundError:
        return "missing"


def _text(file: str) -> bytes:
    return Path(file).read_bytes() if Path(file).is_file() else b""


@cache
def _tracked_as(file: str, root: str, own: bool) -> list[str]:
    """The names under which a module of the top-level package `root` is tracked."""
    path = Path(file).resolve()
    if not own and {"site-packages", "dist-packages"} & set(path.parts):
        return [INSTALLED + package for package in _packages().get(root, [])]
    if not own and any(map(path.is_relative_to, (LIBRARY, SWEEP, STANDARD_LIBRARY))):
        return []
    return [str(path)]


_packages = cache(packages_distributions)


def _modules(folder: Path) -> Iterator[tuple[str, str]]:
    for path in folder.rglob("*.py"):
        yield path.relative_to(folder).with_suffix("").as_posix(), path.read_text("utf-8")

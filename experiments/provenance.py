"""Where a result came from: the command, the commit, the device and the libraries."""

import platform
import shlex
import subprocess
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import TypedDict

import jax

import blindens

from .config import PACKAGE

LIBRARIES = "jax", "jaxlib", "flax", "optax", "numpy", "pandas", "scipy", "scikit-learn"


class Commit(TypedDict):
    """Git's HEAD, and whether the files differ from it. Both are None outside a repository."""

    commit: str | None
    dirty: bool | None


class Origin(TypedDict, total=False):
    """One command that fitted runs. An old folder may lack any key."""

    command: str
    directory: str
    started: str
    git: Commit
    blindens_git: Commit
    devices: list[str]
    versions: dict[str, str]


def origin(words: list[str]) -> Origin:
    """The command that is starting. Its `devices` are known only from its runs."""
    library = Path(blindens.__file__).parent
    tracked = _git(library, "ls-files", "__init__.py")  # and not just installed inside a repository
    return {
        "command": shlex.join(["python", "-m", f"{PACKAGE}.sweep", *words]),
        "directory": str(Path.cwd()),
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "git": commit_of(Path.cwd()),
        "blindens_git": commit_of(library) if tracked else {"commit": None, "dirty": None},
        "versions": {
            "blindens": blindens.__version__,
            "python": platform.python_version(),
            **{name: version(name) for name in (*LIBRARIES, "hydra-core")},
            "machine": platform.platform(),
        },
    }


def commit_of(folder: Path) -> Commit:
    """Dirty means an edit to a tracked file, or a Python file that was never added."""
    if not (commit := _git(folder, "rev-parse", "HEAD")):
        return {"commit": None, "dirty": None}
    edited = _git(folder, "status", "--porcelain", "--untracked-files=no")
    added = _git(folder, "ls-files", "--others", "--exclude-standard", ":/*.py")
    return {"commit": commit, "dirty": bool(edited or added)}


def device_name(device: jax.Device) -> str:  # type: ignore[valid-type]
    """Name a device, as in "cpu: x86_64" or "gpu: NVIDIA H100"."""
    kind, model = device.platform, device.device_kind  # type: ignore[attr-defined]
    return f"{kind}: {platform.machine() if kind == 'cpu' else model}"


def _git(folder: Path, *words: str) -> str:
    command = ["git", "--no-optional-locks", *words]
    try:
        return (
            subprocess.run(command, cwd=folder, capture_output=True, check=True)
            .stdout.decode(errors="replace")
            .strip()
        )
    except (OSError, subprocess.CalledProcessError):
        return ""

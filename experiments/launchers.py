"""What a launcher's workers need beyond a job's config, and how they are stopped."""

import multiprocessing
import os
import sys
from typing import cast

from omegaconf import DictConfig, OmegaConf

from blindens._util.errors import InputError

from .config import Options


def prepare(launcher: DictConfig) -> None:
    """Start or join Ray, if it is the launcher, so that a failure has a plain message.

    Hydra's plugin would give the object store a size, which a running cluster refuses.
    """
    if not launcher._target_.endswith(".RayLauncher"):
        return
    os.environ.setdefault("RAY_DISABLE_FAILURE_SIGNAL_HANDLER", "1")  # it takes SIGTERM for a crash
    import ray

    options = cast(Options, OmegaConf.to_container(launcher.ray.init, resolve=True))
    try:
        if not ray.is_initialized():
            ray.init(**options)
    except (ConnectionError, TypeError, ValueError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Ray could not start: {cause} To join a cluster, give its "
            "hydra.launcher.ray.init.address; with none, Ray runs on this machine."
        ) from error


def enter(directory: str) -> None:
    """Work in the command's directory, so that relative paths mean what they meant there."""
    try:
        os.chdir(directory)
    except OSError as error:
        raise InputError(
            f"A worker cannot enter {directory}, where the sweep was started. Start it in a "
            "folder that every machine sees under the same path."
        ) from error


def stop_workers() -> None:
    """End the jobs of joblib or Ray, which would otherwise go on storing runs."""
    workers = multiprocessing.active_children()
    for worker in workers:
        worker.terminate()
    for worker in workers:
        worker.join(1)
    if ray := sys.modules.get("ray"):
        ray.shutdown()

"""The devices and the `jax.distributed` processes that a sweep runs on."""

import inspect
import os
from contextlib import suppress

import jax
from jax import Device
from jax.experimental.multihost_utils import sync_global_devices

from blindens._util.errors import InputError, unknown
from blindens.fit.devices import use_platform

from .config import Config


def split_cpu() -> None:
    """Make each core a device, unless the user has chosen a number or JAX has already started."""
    if "JAX_NUM_CPU_DEVICES" in os.environ or "device_count" in os.environ.get("XLA_FLAGS", ""):
        return
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(RuntimeError):
        jax.config.update("jax_num_cpu_devices", cores or 1)


def join_processes(config: Config) -> None:
    """Connect to the sweep's other processes, if it has any."""
    if not config.distributed:
        return
    known = inspect.signature(jax.distributed.initialize).parameters
    if strays := [key for key in config.cluster if key not in known]:
        raise unknown("cluster has no option", strays[0], known)
    try:
        jax.distributed.initialize(**config.cluster)
    except (RuntimeError, TypeError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"The processes could not be joined: {cause} Outside Slurm and TPU pods, give "
            "cluster.coordinator_address=HOST:PORT, cluster.num_processes and cluster.process_id."
        ) from error


def wait_for_processes(stage: str) -> None:
    """Go on once every process has come this far."""
    if jax.process_count() > 1:
        sync_global_devices(stage)


def local_devices(config: Config) -> list[Device]:
    """The devices that share each of this process's batches."""
    if config.platform is not None:
        use_platform(config.platform)
    devices = jax.local_devices(backend=config.platform)
    if (config.devices or 0) > len(devices):
        raise InputError(
            f"devices={config.devices}, but JAX sees {len(devices)}. Lower it, or set "
            "JAX_NUM_CPU_DEVICES to split the CPU further."
        )
    return devices[: config.devices]

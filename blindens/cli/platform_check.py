"""The same fits on the CPU and on another device, compared and timed."""

import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from blindens._util.errors import InputError
from blindens._util.wording import listed
from blindens.api import aggregate
from blindens.datasets import Synthetic
from blindens.fit.devices import device_of
from blindens.methods.table import build

MOST_MOVED = 0.0005  # of the probability, from one class to another
MOST_MOVED_BY_TRAINING = 0.02  # a network's many steps magnify rounding
FEWEST_ITEMS = 1000
HEADINGS = "CPU first", "CPU again", "Device first", "Device again", "Speed-up", "Moved", "Result"


class Case(NamedTuple):
    """A method, and the generated panel that it fits. With features, it has a tenth the items."""

    method: str
    panel: dict[str, Any]
    features: bool = False


GROUPED = {"annotators": 50, "groups": 10}
CROWD = {"annotators": 100, "independent": True, "missing": 0.95}
CASES = {
    "majority": Case("majority", CROWD),
    "dawid_skene": Case("dawid_skene", {"annotators": 10, "independent": True}),
    "sparse": Case("dawid_skene", CROWD),
    "mace": Case("mace", CROWD),
    "dependent": Case("dependent", GROUPED),
    "tree": Case("tree", {**GROUPED, "missing": 0.2}),
    "auto": Case("auto", GROUPED),
    "cla": Case("cla", CROWD, features=True),
}


class Timed(NamedTuple):
    """A fit's probabilities, its seconds with compilation, and its seconds without."""

    probabilities: np.ndarray
    first: float
    again: float


def check(platform: str | None, items: int, names: Sequence[str] | None) -> bool:
    """Print a row per case as it ends, and tell whether the device agreed with the CPU in all."""
    if strays := [name for name in names or () if name not in CASES]:
        raise InputError(f"There is no case {strays[0]!r}. The cases are {listed(CASES)}.")
    if items < FEWEST_ITEMS:
        raise InputError(
            f"Give --items {FEWEST_ITEMS} or more: on fewer, rounding can change a fit."
        )
    cpu, device = device_of("cpu"), device_of(platform or jax.default_backend())
    print(f"JAX {jax.__version__}: {device.device_kind} against the CPU, on {items:,} items.")
    if device == cpu:
        print("The device is the CPU itself, so this says nothing of a GPU or a TPU.")
    _print_row("Case", HEADINGS)
    failed = [name for name in names or CASES if not _agrees(name, items, cpu, device)]
    print(f"Not as on the CPU: {listed(failed)}." if failed else "Every result is as on the CPU.")
    return not failed


def _agrees(name: str, items: int, cpu: jax.Device, device: jax.Device) -> bool:
    case = CASES[name]
    with jax.default_device(cpu):
        arguments = _arguments(case, items)
    ours = _timed(cpu, arguments)
    try:
        theirs = _timed(device, arguments)
    except Exception as error:  # whatever a driver raises, the other rows are still wanted
        cause = str(error).strip().partition("\n")[0]
        _print_row(name, [f"FAILED with {type(error).__name__}: {cause}"])
        return False
    moved = np.abs(ours.probabilities - theirs.probabilities).sum(1).mean() / 2
    agrees = bool(moved <= (MOST_MOVED_BY_TRAINING if case.features else MOST_MOVED))
    seconds = (f"{value:.3g} s" for value in (*ours[1:], *theirs[1:]))
    findings = f"{ours.again / theirs.again:.3g}x", f"{moved:.4%}", "same" if agrees else "DIFFERS"
    _print_row(name, [*seconds, *findings])
    return agrees


def _arguments(case: Case, items: int) -> dict[str, object]:
    """Draw arguments for `aggregate`, with voters who are good enough for one clear optimum."""
    items = items // 10 if case.features else items
    quality = {"quality": 0.2, "group_quality": 0.2, "random_groups": 0.0, "prior": (1.0,) * 4}
    draw = Synthetic(items=items, **quality, **case.panel).draw(jax.random.key(0))  # type: ignore[arg-type]
    arguments = {"votes": np.asarray(draw.votes), "method": build(case.method)}
    if case.method in ("dependent", "tree"):
        arguments["groups"] = draw.groups
    if case.features:
        rng = np.random.default_rng(0)
        centres = rng.standard_normal((4, 32))[np.asarray(draw.truth)]
        arguments["features"] = centres + rng.standard_normal(centres.shape)
    return arguments


def _timed(device: jax.Device, arguments: dict[str, Any]) -> Timed:
    seconds = []
    with jax.default_device(device):
        for _ in range(2):
            started = time.perf_counter()
            probabilities = aggregate(**arguments, progress=False).probabilities.to_numpy()
            seconds.append(time.perf_counter() - started)
    return Timed(probabilities, *seconds)


def _print_row(name: str, cells: Iterable[str]) -> None:
    print(f"{name:<12}", *(f"{cell:>12}" for cell in cells), flush=True)

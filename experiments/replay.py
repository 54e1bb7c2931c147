"""Run a saved sweep again, from the options that its runs recorded, and compare the scores."""

import inspect
from collections.abc import Iterator
from dataclasses import replace
from numbers import Real

import numpy as np

from blindens._util.errors import InputError
from blindens._util.options import build_from
from blindens._util.wording import counted

from .config import TRUE_MODEL, Config, Options, locate, note
from .custom import Custom
from .folder import Folder
from .parts import method_from, parts_in
from .plan import Task, class_of, defaults_of
from .sources import Generated, Given, Source
from .store import Recipe, Run

NOT_SCORES = "compile_seconds", "run_seconds", "batch", "shards", "dirty"
ROUNDING = 1e-6  # of float32 sums that are taken in another order


def tasks_again(
    saved: Folder, runs: list[Run], config: Config, *, moved: bool
) -> dict[Task, list[Run]]:
    """The tasks that make these runs again. `moved` puts them on the config's platform."""
    groups: dict[tuple[str, str, bool, int | None], list[Run]] = {}
    for run in runs:
        groups.setdefault((run.identity, run.label, run.reported, shards_of(run)), []).append(run)
    tasks, obstacles = {}, []
    for (_, label, *_), group in groups.items():
        recipe = group[0].recipe
        assert recipe is not None
        try:
            task = _task(recipe, label, tuple(run.seed for run in group))
            if not saved.stored(task):
                note(f"The files of {recipe.data} are not those that {label} ran on.")
        except InputError as error:
            obstacles.append(f"{label} on {recipe.data} cannot be replayed. {error}")
            continue
        tasks[replace(task, platform=config.platform) if moved else task] = group
    if not tasks:
        raise InputError(obstacles[0])
    for obstacle in dict.fromkeys(obstacles):
        note(obstacle)
    return tasks


def shards_of(run: Run) -> int | None:
    """How many devices shared its batch. XLA rounds differently for one than for several."""
    return run.measured.get("shards")


def replay_summary(before: dict[Task, list[Run]], folder: Folder, saved: int) -> str:
    """How many of the `saved` runs gave the same scores, and the largest change among the rest."""
    changes = []
    for task, runs in before.items():
        again = folder.stored(task)
        for run in runs:
            size, name = max(_changes(run, again[run.seed]), default=(0, ""))
            changes.append((size, f"{name} of {task.label} on {task.data}, seed {run.seed}"))
    size, where = max(changes)
    same = sum(size < ROUNDING for size, _ in changes)
    text = f"Replayed {len(changes):,} of {counted(saved, 'run')}: {same:,} gave the same scores."
    return text + (f" The largest change is {size:.2g}, in {where}." if size else "")


def _changes(before: Run, after: Run) -> Iterator[tuple[float, str]]:
    """A score that only one of them has, as when the other failed, has changed without limit."""
    derived = "error_rate", "excess_error"
    for name in {"accuracy", *before.measured}.difference(NOT_SCORES, derived):
        scores = (run.measured.get(name) for run in (before, after))
        old, new = (float(score) if isinstance(score, Real) else np.nan for score in scores)
        if old != new and not (np.isnan(old) and np.isnan(new)):
            yield float(np.nan_to_num(abs(new - old), nan=np.inf, posinf=np.inf)), name


def _task(recipe: Recipe, label: str, seeds: tuple[int, ...]) -> Task:
    options, method = _under("method", recipe.settings), None
    give_groups = options.pop("give_groups")
    if recipe.method != TRUE_MODEL:
        defaults = _under("method", defaults_of(cls := class_of(recipe.method), "method"))
        # A default is left to the class, since it may be something that no file can hold.
        given = {k: v for k, v in options.items() if k not in defaults or defaults[k] != v}
        method = method_from(cls, given, recipe.method)
    if recipe.record:
        locate(recipe.record)
    return Task(
        data=recipe.data,
        source=_source(recipe),
        label=label,
        name=recipe.method,
        method=method,
        give_groups=give_groups,
        seeds=seeds,
        record=recipe.record,
        platform=recipe.platform,
        parts=parts_in(options),
    )


def _source(recipe: Recipe) -> Source:
    options = _under("data", recipe.settings)
    if recipe.source == "custom":
        return Custom.of(options)
    kinds = {cls.__name__.lower(): cls for cls in (Generated, *_subclasses(Given))}
    if (cls := kinds.get(recipe.source)) is None:
        raise InputError(f"This version has no source of the kind {recipe.source}.")
    named = {"name": recipe.data} if "name" in inspect.signature(cls).parameters else {}
    return build_from(cls, {**options, **named}, f"The source of {recipe.data}")


def _subclasses(cls: type) -> Iterator[type]:
    children: list[type] = cls.__subclasses__()
    for child in children:
        yield from (child, *_subclasses(child))


def _under(group: str, settings: Options) -> Options:
    prefix = f"{group}."
    return {k.removeprefix(prefix): v for k, v in settings.items() if k.startswith(prefix)}

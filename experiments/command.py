"""One command from start to finish: a sweep, a replay, or a redrawing."""

import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path

import jax

from blindens._util.errors import InputError, unknown
from blindens._util.wording import counted, few

from .config import Config, locate, note
from .execute import execute, is_stale
from .folder import Folder, frame
from .launchers import stop_workers
from .outcome import Outcome, report
from .plan import Task, plan_all
from .provenance import Origin, origin
from .replay import replay_summary, shards_of, tasks_again
from .stats import check_focus
from .store import Row, Run

INTERRUPTED = "Interrupted. The same command resumes from the finished runs."
REPLAY_KEYS = (
    *("replay", "out", "name", "only", "metric", "best", "focus", "reports"),
    *("resume", "batch_gb", "devices", "platform", "distributed", "cluster"),
)


@dataclass
class Command:
    """The words that were typed, and the sweeps whose tables are yet to be written."""

    words: list[str]
    unfinished: list["Sweep"] = field(default_factory=list)

    def save(self) -> None:
        """Write the table of each unfinished sweep."""
        for sweep in [*self.unfinished]:
            sweep.save()

    def interrupt(self) -> None:
        """Stop a launcher's workers, and write the tables, beside a main thread that may run on."""
        stop_workers()
        for sweep in [*self.unfinished]:
            with suppress(BrokenPipeError):  # Ctrl-C also ends whatever reads the output
                sweep.save()
        print(INTERRUPTED, file=sys.stderr)
        sys.stdout.flush()


current: ContextVar[Command] = ContextVar("command")
"""Hydra passes nothing but a config to its task and callbacks."""


@dataclass(eq=False)
class Sweep:
    """The jobs of a command that share a folder, and the tasks that its reports show."""

    jobs: list[Config]
    tasks: list[Task]
    origin: Origin | None = None
    before: dict[str, Row] = field(default_factory=dict)

    @classmethod
    def of(cls, jobs: list[Config], swept: Sequence[str] = ()) -> "Sweep":
        """Check every job. The methods that `only` leaves out are reported too, if stored."""
        tasks = [task for job in jobs for task in plan_all(job, swept)]
        for job in jobs:
            if job.methods:
                check_focus(job.focus, [task.label for task in tasks])
        return cls(jobs, tasks)

    def start(self) -> None:
        """Register the sweep, so that its table is written however the command ends."""
        command, folder = current.get(), Folder(self.jobs[0].out)
        self.before = {run.key: run.measured for run in [*folder.runs, *folder.files.values()]}
        self.origin = origin(command.words)
        if not self.jobs[0].distributed or jax.process_index() == 0:
            command.unfinished.append(self)

    def save(self) -> list[Run]:
        """Write the table of every run in the folder, and where they came from."""
        try:
            return self._save()
        finally:  # only now, or an interrupt during the writing would leave no table
            with suppress(ValueError):
                current.get().unfinished.remove(self)

    def finish(self) -> None:
        """Write the table, and then the reports."""
        _report(self.jobs[0], self.save())

    def _save(self) -> list[Run]:
        folder = Folder(self.jobs[0].out)
        runs, origins = folder.reporting(self.tasks), folder.origins
        if self.origin is None and not any(run.reported for run in runs):
            raise InputError(
                f"{folder.path} holds no run with these settings. Leave out report_only to fit "
                "them, or give only report_only=true and out=FOLDER to redraw what a folder holds."
            )
        # As text, since a measurement that is NaN does not equal itself.
        new = [run for run in runs if repr(run.measured) != repr(self.before.get(run.key))]
        if self.origin is not None and new:
            devices = sorted({run.measured["device"] for run in new if "device" in run.measured})
            origins = [{**self.origin, "devices": devices}, *origins]
        folder.write_config(self.jobs, runs, origins)
        folder.write_table(runs)
        print(f"Wrote {folder.path / 'results.csv'} and config.yaml")
        self._note_gaps(folder, runs)
        return runs

    def _note_gaps(self, folder: Folder, runs: list[Run]) -> None:
        if others := sum(not run.reported for run in runs):
            note(f"The table also keeps {counted(others, 'run')} of earlier commands, unreported.")
        stale = {
            task.label: None
            for task in self.tasks
            if any(is_stale(run, task) for run in folder.stored(task).values())
        }
        if stale:
            note(f"Some runs of {few([*stale])} were made by code that has changed since.")


def redraw(config: Config, typed: Collection[str]) -> None:
    """Report on the sweep that a folder holds. Neither its data nor its methods need be there."""
    folder = Folder(config.out)
    runs, jobs = folder.some_runs(), folder.jobs
    config = _as_saved(jobs[0], config, typed)
    if "focus" in typed:
        check_focus(config.focus, [run.label for run in runs])
    folder.write_table(runs)
    _report(config, runs)


def replay(config: Config, typed: Collection[str]) -> None:
    """Fit every run of a folder again, into another, and print whether the scores are the same."""
    keys = {key.partition(".")[0] for key in typed if not key.startswith("hydra")}
    if strays := sorted(keys.difference(REPLAY_KEYS)):
        raise InputError(f"replay takes its settings from the folder. Leave out {strays[0]}.")
    saved = Folder(str(config.replay))
    if saved.path.resolve() == Path(config.out).resolve():
        raise InputError("A replay would overwrite the runs that it checks. Choose another out.")
    runs = _only(saved.some_runs(), config.only)
    config = _as_saved(saved.jobs[0], config, keys)
    config = replace(config, resume=config.resume and "resume" in keys, check_code=True)
    before = tasks_again(saved, runs, config, moved="platform" in keys)
    reported = [task for task, group in before.items() if group[0].reported]
    sweep = Sweep([config], reported or list(before))
    sweep.start()
    shards = {task: shards_of(group[0]) for task, group in before.items()}
    for count in dict.fromkeys(shards.values()):
        execute(config, [task for task in before if shards[task] == count], shards=count)
    if jax.process_index() == 0:
        sweep.finish()
        print(replay_summary(before, Folder(config.out), len(runs)))


def _as_saved(saved: Config, config: Config, typed: Collection[str]) -> Config:
    """The saved config, with the keys that were typed, and those that belong to one command."""
    own = "out", "only", "replay", "report_only", "resume", "devices", "distributed", "cluster"
    config = replace(saved, **{key: getattr(config, key) for key in (*own, *typed)})
    for reference in config.reports:
        locate(reference)
    return config


def _only(runs: list[Run], words: list[str]) -> list[Run]:
    names = [(run.label, run.recipe.method if run.recipe else "") for run in runs]
    known = [name for pair in names for name in pair]
    if strays := [word for word in words if word not in known]:
        raise unknown("only takes the stored methods, which lack", strays[0], known)
    return [run for run, pair in zip(runs, names, strict=True) if not words or {*pair} & {*words}]


def _report(config: Config, runs: list[Run]) -> None:
    """Write the reports. With nothing to fit, `only` chooses what is shown."""
    table = frame(runs)  # of them all, since excess_error needs the true model's
    shown = _only([run for run in runs if run.reported], config.only if config.report_only else [])
    kept = table[table["reported"] & table["label"].isin([run.label for run in shown])]
    report(Outcome(config, kept[frame(shown).columns].reset_index(drop=True)))

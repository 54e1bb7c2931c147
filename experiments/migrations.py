"""Read sweep folders of earlier versions. No other module knows what they held.

- Version 1 stored only a run's measurements in its file, and all else in `results.csv`.
- Version 2 took the runs' order and labels from `results.csv`, where now `config.yaml` lists them.

A folder that was copied without `runs/` is read from its table in the same way.
"""

import csv
import json
from dataclasses import replace
from pathlib import Path

from .config import Options
from .store import ABOUT, SETTINGS, Recipe, Run, damaged

TEXT = "data", "suite", "label", "method", "failure", "summary", "draw", "commit", "code", "key"
SPELLINGS = {"true": "true", "false": "false", "inf": "Infinity", "-inf": "-Infinity"}
VERSION_1_SOURCES = {"data.items": "generated", "data.votes": "files", "data.path": "npz"}


def run_file(stored: Options) -> Options:
    """Give the contents of a run's file in today's form."""
    if "code" in stored:
        return {"label": "", "recipe": None, "measured": stored, "imports": {}}
    return stored


def runs_of_table(path: Path, config: Options, files: dict[str, Run]) -> list[Run]:
    """Give a run for each row of the table at `path`. Its file, if any, has the later figures."""
    if not path.is_file():
        return []
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = [_from_row(row, config) for row in csv.DictReader(file, strict=True)]
    except (OSError, ValueError, KeyError, AttributeError, csv.Error):
        raise damaged(path) from None
    runs = {}
    for row in rows:
        run = files.get(row.key, row)
        runs[row.key, row.label] = replace(
            run, label=row.label, recipe=run.recipe or row.recipe, reported=row.reported
        )
    return list(runs.values())


def _from_row(cells: dict[str, str], config: Options) -> Run:
    row: Options = {key: _parsed(key, cell) for key, cell in cells.items() if cell != ""}
    identity = row["key"].rpartition("-")[0]
    about = config.get("settings", {}).get(identity, row)
    # Version 1 gave no source, and one record and one platform for the whole job.
    source = next((kind for key, kind in VERSION_1_SOURCES.items() if key in about), "public")
    job = (config["jobs"] or [{}])[0]
    recipe = Recipe(
        data=row["data"],
        suite=row.get("suite"),
        source=row.get("source", source),
        method=row["method"],
        record=about.get("record", job.get("record")),
        platform=about.get("platform", job.get("platform")),
        settings={key: value for key, value in about.items() if key.startswith(SETTINGS)},
    )
    described = *ABOUT, "source", "key", "reported"
    return Run(
        identity=identity,
        seed=int(row["seed"]),
        label=row.get("label", ""),
        recipe=recipe,
        measured={
            k: v for k, v in row.items() if k not in described and not k.startswith(SETTINGS)
        },
        reported=row.get("reported", True),
    )


def _parsed(column: str, cell: str) -> object:
    """A cell as the number, truth value or list that it was written from, or else as text."""
    try:
        return cell if column in TEXT else json.loads(SPELLINGS.get(cell.lower(), cell))
    except ValueError:
        return cell

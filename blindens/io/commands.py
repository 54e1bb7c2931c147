"""A reading's options, spelt so that they can be pasted."""

import csv
import io
import shlex
from collections.abc import Mapping
from typing import Any

from blindens.io.table import Options, Table

LONGEST_NAME = 30  # a column with a longer one is given by its number


def flags(table: Table, pins: Mapping[str, Any], options: Options) -> list[str]:
    """The arguments of the command line that give this reading."""
    found = []
    for key, value in _spelt(table, pins, options).items():
        if isinstance(value, list | tuple):
            csv.writer(row := io.StringIO(), lineterminator="").writerow(value)
            value = row.getvalue()
        found += [f"--{key}={value}"] if str(value)[:1] in "-" else [f"--{key}", str(value)]
    return found


def command(table: Table, pins: Mapping[str, Any], options: Options) -> str:
    """The command that reads a file in this way, or the call that reads a table in memory."""
    if table.path is None:
        given = (f"{key}={value!r}" for key, value in _spelt(table, pins, options).items())
        return f"read_votes(table, {', '.join(given)})"
    source = table.arguments or [str(table.path)]
    return shlex.join(["blindens", "aggregate", *source, *flags(table, pins, options)])


def _spelt(table: Table, pins: Mapping[str, Any], options: Options) -> dict[str, Any]:
    """The user's other options and the pins, with a column's number where its name would not do."""

    def spelt(name: Any) -> str:
        fit = isinstance(name, str) and name.isprintable() and len(name) <= LONGEST_NAME
        if name not in table.frame or (fit and "," not in name):
            return str(name)
        numbered = table.headed and str(name).isdecimal()
        return str(name if numbered else table.frame.columns.get_loc(name) + 1)

    def columns(own: tuple[Any, ...]) -> str:
        return ",".join(spelt(part) for name in own for part in table.folded.get(name, [name]))

    others = "kind", "encoding", "missing", "classes", "repeats", "exclude"
    given = {key: getattr(options, key) for key in others}
    given = {key: own for key, own in given.items() if str(own) != str(getattr(Options, key))}
    return given | {k: columns(own) if isinstance(own, tuple) else own for k, own in pins.items()}

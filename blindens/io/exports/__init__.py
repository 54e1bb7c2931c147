"""Step 2: a tool's export is known by its signature, and becomes a plain long table."""

from collections.abc import Callable
from typing import NamedTuple

from blindens.io.exports import appen, argilla, label_studio, mturk, prodigy, toloka, zooniverse
from blindens.io.exports.answers import Export
from blindens.io.table import Options, Table


class Tool(NamedTuple):
    title: str
    signs: Callable[[Table], bool]
    read: Callable[[Table, Options], Export]


# By the name that --format takes, in the order in which they are tried.
TOOLS = {
    "mturk": Tool("Mechanical Turk export", mturk.signs, mturk.read),
    "toloka": Tool("Toloka export", toloka.signs, toloka.read),
    "appen": Tool("Appen report", appen.signs, appen.read),
    "prodigy": Tool("Prodigy export", prodigy.signs, prodigy.read),
    "zooniverse": Tool("Zooniverse export", zooniverse.signs, zooniverse.read),
    "label-studio": Tool("Label Studio export", label_studio.signs, label_studio.read),
    "argilla": Tool("Argilla export", argilla.signs, argilla.read),
}

"""The kinds of vote. A module for each defines its `Reader`, its `Labelling` and its `KIND`."""

from importlib import import_module
from typing import TYPE_CHECKING

from blindens._util.errors import InputError

if TYPE_CHECKING:
    from blindens.kinds.base import Kind

KINDS = ("labels", "ordered", "ratings", "probabilities", "answers", "questions", "comparisons")


def kind_named(name: str) -> "Kind":
    """The kind with this name. Its module is imported when it is first needed."""
    if not isinstance(name, str) or name not in KINDS:
        raise InputError(f"The kind must be one of {', '.join(KINDS)}, not {name!r}.")
    return import_module(f"{__name__}.{name}").KIND

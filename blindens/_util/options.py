"""Checking a dataclass's options against their annotations and bounds.

pydantic would add 0.2 s to every start.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import field, fields
from functools import cache
from numbers import Integral, Real
from operator import ge, gt, le
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from blindens._util.errors import InputError, unknown

T = TypeVar("T")
_BOUNDS = {"least": ("at least", ge), "above": ("above", gt), "most": ("at most", le)}


def option(
    default: Any,
    *,
    least: float | None = None,
    above: float | None = None,
    most: float | None = None,
    traced: bool | None = None,
    off: float | None = None,
) -> Any:
    """A numeric hyperparameter with bounds, which are checked when the method is built.

    `traced` says whether it may be traced; by default a float may. At the value `off` it switches a
    part of the program off, and so stays static.
    """
    bounds = {"least": least, "above": above, "most": most}
    return field(default=default, metadata={**bounds, "traced": traced, "off": off})


def code_option(default: str | None, *, predicts: bool) -> Any:
    """An option that may hold code, which no model file can. `predicts`: predictions need it."""
    return field(default=default, metadata={"predicts": predicts})


def build_from(cls: type[T], options: Mapping[str, object], owner: str) -> T:
    """Build the dataclass `cls` with the user's `options`. Errors call it `owner`."""
    known = [entry.name for entry in fields(cast(Any, cls))]
    for key in options:
        if key not in known:
            raise unknown(f"{owner} has no option", key, known)
    return cls(**options)


hints_of: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def check_options(options: Any, *, unless: Collection[str] = ()) -> None:
    """Check a frozen dataclass's fields against their annotations and bounds, `unless` named."""
    hints = hints_of(type(options))
    for entry in fields(options):
        value, name = (
            getattr(options, entry.name),
            f"{type(options).__name__.lstrip('_')}'s {entry.name}",
        )
        if isinstance(value, list):
            object.__setattr__(options, entry.name, value := tuple(value))
        if entry.name in unless:
            continue
        if not _conforms(value, hints[entry.name]):
            raise InputError(f"{name} must be {_describe(hints[entry.name])}, not {value!r}.")
        for bound, (words, holds) in _BOUNDS.items() if isinstance(value, Real) else ():
            if (limit := entry.metadata.get(bound)) is not None and not holds(value, limit):
                raise InputError(f"{name} must be {words} {limit}, not {float(value):g}.")


def _conforms(value: Any, hint: Any) -> bool:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal:
        return value in arguments
    if origin in (Union, UnionType):
        return any(_conforms(value, argument) for argument in arguments)
    if origin is tuple:
        return isinstance(value, tuple) and all(_conforms(v, arguments[0]) for v in value)
    if hint in (int, float):
        return isinstance(value, Integral if hint is int else Real) and not isinstance(value, bool)
    return hint is Any or isinstance(value, origin or hint)


def _describe(hint: Any) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal:
        return " or ".join(map(repr, arguments))
    if origin in (Union, UnionType):
        return " or ".join(map(_describe, arguments))
    if origin is tuple and get_origin(arguments[0]) is Literal:
        return f"a list of {_describe(arguments[0])}"
    words = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
    return {**words, tuple: "a list", NoneType: "None"}.get(origin or hint, str(hint))

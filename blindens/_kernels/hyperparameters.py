"""Frozen dataclasses of options as pytrees, so that their numbers can be traced."""

from copy import copy
from dataclasses import Field, fields
from typing import Any, ClassVar, get_args

import jax

from blindens._util.errors import InputError
from blindens._util.options import check_options, hints_of


class Hyperparameters:
    """A base for frozen dataclasses, whose numbers may be tracers.

    A number is a field that is annotated with `float`, or an `option` that is declared `traced`.
    One that holds a tracer is a leaf of the pytree. In a class that is declared with `traced=True`,
    plain numbers are leaves too, so one compiled program serves all their values. Subclasses do not
    inherit that promise, since their code may branch on a number. All else is static.
    """

    _traces: ClassVar[bool] = False

    def __init_subclass__(cls, *, traced: bool = False) -> None:
        super().__init_subclass__()
        cls._traces = traced
        jax.tree_util.register_pytree_node(cls, _flatten, _unflatten)

    def __post_init__(self) -> None:
        for entry in fields(self):  # type: ignore[arg-type]
            value, name = getattr(self, entry.name), f"{type(self).__name__}'s {entry.name}"
            if not isinstance(value, jax.Array) or hints_of(type(self))[entry.name] is Any:
                continue
            if not isinstance(value, jax.core.Tracer):
                if _is_number(self, entry):
                    object.__setattr__(self, entry.name, value.tolist())
            elif not _is_number(self, entry):
                raise InputError(f"{name} fixes the program, so it cannot be traced. Loop over it.")
            elif value.ndim and tuple[float, ...] not in _types(self, entry):
                raise InputError(f"{name} must be one number. Build the object inside the vmap.")
        check_options(self, unless=self.tracers())

    def tracers(self) -> list[str]:
        """The names of the fields that hold a tracer."""
        return [entry.name for entry in fields(self) if _is_traced(getattr(self, entry.name))]  # type: ignore[arg-type]


def _is_traced(value: object) -> bool:
    parts = value if isinstance(value, tuple | list) else (value,)
    return any(isinstance(part, jax.core.Tracer) for part in parts)


def _types(options: Any, entry: Field) -> tuple:
    hint = hints_of(type(options))[entry.name]
    return (hint, *get_args(hint)) if type(None) in get_args(hint) else (hint,)


def _is_number(options: Any, entry: Field) -> bool:
    if (declared := entry.metadata.get("traced")) is not None:
        return declared
    return any(hint in (float, tuple[float, ...]) for hint in _types(options, entry))


def _flatten(options: Any) -> tuple[list, tuple]:
    """A rebuilt object remembers its leaves, since JAX may have put anything in their place."""
    leaves = {name: getattr(options, name) for name in vars(options).get("_leaves", ())}
    for entry in () if leaves else fields(options):
        value, static = getattr(options, entry.name), (None, entry.metadata.get("off"))
        if _is_traced(value):
            leaves[entry.name] = value
        elif options._traces and _is_number(options, entry) and value not in static:
            whole = int in _types(options, entry)
            leaves[entry.name] = value if whole else jax.tree.map(float, value)
    return list(leaves.values()), (tuple(leaves), _with(options, dict.fromkeys(leaves)))


def _unflatten(static: tuple, leaves: list) -> Any:
    names, blank = static
    return _with(blank, dict(zip(names, leaves, strict=True)))


def _with(options: Any, leaves: dict[str, object]) -> Any:
    if leaves:
        options = copy(options)
        for name, value in {**leaves, "_leaves": tuple(leaves)}.items():
            object.__setattr__(options, name, value)
    return options

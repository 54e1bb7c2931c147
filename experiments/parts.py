"""A method's options that are objects, such as an optimiser. A config names one by its `_target_`.

A run records that mapping, and not the object, so it can be resumed and replayed.
"""

import sys
from collections.abc import Iterator
from typing import Any

from blindens._util.errors import InputError
from blindens._util.options import build_from
from blindens.methods.base.method import Method

from .config import Options


def parts_in(options: Options) -> Options:
    """The options that name an object."""
    return {key: value for key, value in options.items() if _is_part(value)}


def method_from(cls: type[Method], options: Options, name: str) -> Method:
    """The method with these options, whose parts Hydra makes."""
    from hydra.errors import InstantiationException
    from hydra.utils import instantiate

    made = {}
    for key, part in parts_in(options).items():
        try:
            made[key] = instantiate(part, _convert_="all")
        except InstantiationException as error:
            cause = str(error.__cause__ or error).partition("\n")[0]
            raise InputError(f"Could not make method.{key}, {shown(part)}: {cause}") from error
    return build_from(cls, {**options, **made}, f"The method {name}")


def targets(value: Any) -> Iterator[str]:
    """`module.name` of everything that some options are made of, once they have been made."""
    for key, inner in value.items() if isinstance(value, dict) else ():
        if key != "_target_":
            yield from targets(inner)
            continue
        while "." in (module := inner.rpartition(".")[0]) and module not in sys.modules:
            inner = module  # a method of a class
        yield inner


def dotted(nested: Options) -> Options:
    """Nested mappings as one, whose keys are joined by dots."""
    flat: Options = {}
    for key, value in nested.items():
        inner = dotted(value) if isinstance(value, dict) else None
        flat |= {key: value} if inner is None else {f"{key}.{k}": v for k, v in inner.items()}
    return flat


def shown(value: Any) -> str:
    """An option's value as text. A part reads as a call, such as `gumbel(temperature=0.5)`."""
    if not _is_part(value):
        return str(value)
    given = [f"{key}={shown(inner)}" for key, inner in value.items() if not key.startswith("_")]
    name = value["_target_"].removeprefix("optax.").removeprefix("blindens.cla.")
    return f"{name}({', '.join(given)})" if given else name


def with_option(options: Options, key: str, value: object) -> Options:
    """A copy with `key` set. A key with dots is an argument of a part."""
    outer, dot, inner = key.partition(".")
    if not dot:
        return {**options, key: value}
    if not _is_part(options.get(outer)):
        raise InputError(f"{key} is an argument of the {outer}. Choose one, as in {outer}=NAME.")
    return {**options, outer: with_option(options[outer], inner, value)}


def _is_part(value: object) -> bool:
    return isinstance(value, dict) and "_target_" in value

"""The methods, as frozen dataclasses of their hyperparameters, and what a new one is built from."""

from importlib import import_module
from typing import Any

from blindens.methods.table import METHODS

_HOMES = {
    **{path.rpartition(".")[2]: f"methods.{path.rpartition('.')[0]}" for path in METHODS.values()},
    **dict.fromkeys(["Fit", "Problem", "Size"], "data.problem"),
    "VoteList": "data.vote_list",
    "Method": "methods.base.method",
    "EMMethod": "methods.base.em",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'blindens.methods' has no attribute {name!r}")
    return getattr(import_module(f"blindens.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)

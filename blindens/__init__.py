"""Infer true labels from many fallible voters, with no ground truth.

Names are imported on first use, so that the command line starts without JAX or pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from blindens._util.errors import InputError
from blindens._util.version import __version__ as __version__

if TYPE_CHECKING:
    from blindens import cla, core, datasets, methods, report
    from blindens.api import aggregate, aggregate_stream, load
    from blindens.audit import Audit
    from blindens.data.votes import Votes
    from blindens.kinds.reading import read_votes
    from blindens.result import Model, Result

__all__ = [
    "Audit",
    "InputError",
    "Model",
    "Result",
    "Votes",
    "aggregate",
    "aggregate_stream",
    "cla",
    "core",
    "datasets",
    "load",
    "methods",
    "read_votes",
    "report",
]

_HOMES = {
    "Audit": "audit",
    "Model": "result",
    "Result": "result",
    "Votes": "data.votes",
    "aggregate": "api",
    "aggregate_stream": "api",
    "load": "api",
    "read_votes": "kinds.reading",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"blindens.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"blindens.{name}")
    raise AttributeError(f"module 'blindens' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)

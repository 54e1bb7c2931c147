"""Votes from the user's own generator: `data=custom data.function=my_module.draw`."""

import hashlib
import inspect
from dataclasses import dataclass, field, replace

import jax
import numpy as np
import pandas as pd

import blindens
from blindens._util.errors import InputError, unknown
from blindens.datasets import Dataset
from blindens.fit.joins import join_labels

from .config import Options, locate, plain
from .sources import Given, labels_of


@dataclass(frozen=True, kw_only=True)
class Custom(Given):
    """`function(seed, **options)` gives `(votes, truth)` or a `Dataset`, anew for each seed."""

    function: str
    options: Options = field(default_factory=dict, hash=False)

    @classmethod
    def of(cls, typed: Options) -> "Custom":
        """Check the options against the function's signature, and fill in its plain defaults."""
        options = dict(typed)
        if not isinstance(reference := options.pop("function", None), str):
            raise InputError("data=custom needs data.function, as in data.function=my_module.draw.")
        signature = _signature(reference)
        named = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        own = {"use_features": options.pop("use_features", cls.use_features)}
        known = [parameter.name for parameter in named[1:]]
        if len(named) == len(signature.parameters) and (strays := options.keys() - known):
            raise unknown(f"{reference} has no option", min(strays), known)
        try:
            signature.bind(0, **options)
        except TypeError as error:
            raise InputError(
                f"{reference} cannot be called with a seed and these options: {error}. The seed "
                "is its first argument, and data.KEY=VALUE gives each of the others."
            ) from None
        return cls(function=reference, options={**_defaults(reference), **options}, **own)

    def checksums(self) -> None:
        """A generator has no files to check. Its code is hashed with the method's."""

    def settings(self) -> Options:
        return {"function": self.function, "use_features": self.use_features, **self.options}

    def draw(self, seed: int) -> Dataset:
        """The function's votes for this seed, checked as a user's files are."""
        defaults = _defaults(self.function)  # left to the function, in which a tuple is no list
        given = {k: v for k, v in self.options.items() if k not in defaults or defaults[k] != v}
        drawn = locate(self.function)(seed, **given)
        if isinstance(drawn, tuple) and len(drawn) == 2:
            drawn = Dataset(name=self.function, votes=drawn[0], truth=drawn[1])
        if not isinstance(drawn, Dataset):
            raise InputError(
                f"{self.function} must return (votes, truth) or a blindens.datasets.Dataset, and "
                f"gave a {type(drawn).__name__}."
            )
        votes = blindens.read_votes(_on_host(drawn.votes))
        joined, truth = join_labels(_on_host(drawn.truth), votes, "true labels")
        return replace(drawn, votes=votes, truth=labels_of(joined, truth))


def checksum_of(dataset: Dataset) -> str:
    """What tells one draw's votes and truth from another's."""
    truth = pd.util.hash_pandas_object(dataset.truth).to_numpy()
    parts = (part.tobytes() for part in (*dataset.votes.to_triples(), truth))
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


def _signature(reference: str) -> inspect.Signature:
    try:
        return inspect.signature(locate(reference))
    except InputError:
        raise
    except (TypeError, ValueError):
        raise InputError(f"data.function must name a function, and {reference} is none.") from None


def _defaults(reference: str) -> Options:
    """The function's defaults that could be typed. Any other is a part of its code."""
    parameters = list(_signature(reference).parameters.values())[1:]
    typed = str | int | float | list | tuple | None
    return {p.name: plain(p.default) for p in parameters if isinstance(p.default, typed)}


def _on_host(given: object) -> object:
    return np.asarray(given) if isinstance(given, jax.Array) else given

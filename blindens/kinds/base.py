"""`Kind`: all that the pipeline needs to know about one kind of vote.

Reading votes must not load JAX, so this package uses only NumPy and pandas.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from blindens._util.errors import InputError
from blindens.data.selection import Selection, in_use, is_everything
from blindens.data.votes import Votes
from blindens.io.reader import Reader
from blindens.kinds.labelling import Labelling
from blindens.methods.table import METHODS, build, method_class, name_of

if TYPE_CHECKING:
    from blindens._kernels.panel import Panel
    from blindens.data.vote_list import VoteList
    from blindens.methods.base.fitted import Fitted
    from blindens.methods.base.method import Method

Layout = Mapping[str, Any]
"""What a model keeps so that it can encode new votes as it did the old, such as the questions."""


class Kind:
    """How votes of one kind are read, encoded for a method, and decoded into labels.

    Attributes:
        name: What the user gives as `kind`.
        reader: Turns a table or an array into `Votes`.
        default: The name of the method that `auto` stands for.
        baseline: The name of the method in which every vote counts the same.
        labelling: The class of the results, which defines a label, its error and its table.
        listed: Whether methods get the votes as a `VoteList`. If not, each vote is one of a shared
            set of classes, and they get a dense or a sparse panel on the device.
    """

    name: str
    reader: Reader
    default: str
    baseline: str
    labelling: type[Labelling] = Labelling
    listed = False

    def method_name(self, name: str) -> str:
        """The method that `auto` or `majority` stands for with this kind. Other names stay."""
        if name == "majority" and self.name in method_class("plurality").kinds:
            return "plurality"
        return self.default if name == "auto" else name

    def method_for(self, method: "Method") -> "Method":
        """The method to fit when the user asks for `method`, if it can take this kind.

        `auto` and `majority` stand for this kind's own methods, unless their options were changed.
        """
        name = name_of(method)
        if self.method_name(name) != name and method == build(name):
            return build(self.method_name(name))
        if self.name in method.kinds or name in (self.default, self.baseline):
            return method
        others = [other for other in METHODS if self.name in method_class(other).kinds]
        able = list(dict.fromkeys([self.default, self.baseline, *others]))
        raise InputError(
            f"{name} takes the kind {' or '.join(method.kinds)}, not {self.name}. The methods for "
            f"{self.name} are {', '.join(able[:4])}{' and others' if able[4:] else ''}."
        )

    def reading_options(self, model: "Fitted") -> dict[str, object]:
        """The options under which new votes are read as the model's were."""
        return {"classes": model.classes} if len(model.classes) else {}

    def conformed(self, model: "Fitted", votes: Votes) -> Votes:
        """New votes, once read, with their classes in the model's order."""
        return votes

    def unfitted(self, model: "Fitted", votes: Votes, gold: np.ndarray) -> pd.Index:
        """The classes in new votes, or in their gold, that the model has no parameters for."""
        used = [] if votes.open_ended else [*in_use(votes).classes, *gold[gold >= 0]]
        return votes.classes[np.setdiff1d(used, model.fitted_classes).astype(int)]

    def layout(self, votes: Votes, gold: np.ndarray | None) -> Layout:
        """The `Layout` of a model that is fitted to these votes."""
        return {}

    def size(self, votes: Votes, selection: Selection, layout: Layout) -> tuple[int, int, int]:
        """The numbers of items, annotators and classes that a fit's memory depends on."""
        items, annotators, classes = map(len, selection)
        return items, annotators, 0 if votes.open_ended else classes

    def values(self, votes: Votes) -> np.ndarray | None:
        """For a `listed` kind, any row of numbers that goes with each vote into the panel."""
        return votes.values

    def encode_listed(
        self, votes: Votes, rows: np.ndarray, panel: "VoteList", gold: np.ndarray, layout: Layout
    ) -> tuple["VoteList", np.ndarray]:
        """Put a `listed` kind's panel, and the gold of these `rows`, in the methods' terms.

        Both come with classes as positions in `votes.classes`, and -1 marks no gold.
        """
        return panel, gold

    def posterior_shape(self, panel: "Panel") -> tuple[int, ...]:
        """The shape of the answer that a method must give for this panel."""
        return panel.items, panel.classes

    def decode(
        self, model: "Fitted", votes: Votes, rows: np.ndarray, panel: "Panel", posterior: np.ndarray
    ) -> Labelling:
        """The labelling of all items, from a method's `posterior` for the items at `rows`."""
        table = placed(posterior, rows, len(votes.items), model.prior)
        if model.prior_known and not model.prior.all():  # no method may revive a ruled-out class
            table = table * (model.prior > 0) + np.float32(1e-12) * model.prior
            table /= table.sum(1, keepdims=True)
        if len(model.fitted_classes) < len(votes.classes):
            fitted, table = table, np.zeros((len(table), len(votes.classes)), table.dtype)
            table[:, model.fitted_classes] = fitted
        return self.labelling.of(model, votes, rows, probabilities=table)


def placed(values: np.ndarray, rows: np.ndarray, items: int, fill: ArrayLike) -> np.ndarray:
    """A new array with a row for each of `items`: `values` at `rows`, and `fill` elsewhere."""
    if is_everything(rows, items):
        return np.array(values)
    table = np.full((items, *values.shape[1:]), fill, values.dtype)
    table[rows] = values
    return table

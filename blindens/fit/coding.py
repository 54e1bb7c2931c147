"""The two steps around every call of a method: votes to a `Problem`, and a posterior to labels."""

from dataclasses import replace
from typing import Any

import jax
import numpy as np
from numpy.typing import ArrayLike

from blindens._kernels.panel import Panel
from blindens._util.errors import InputError
from blindens.data.panels import to_panel
from blindens.data.problem import Problem
from blindens.data.selection import Selection
from blindens.data.vote_list import VoteList
from blindens.data.votes import Triples, Votes, renumbering
from blindens.kinds import kind_named
from blindens.kinds.base import Kind, Layout
from blindens.kinds.labelling import Labelling
from blindens.methods.base.fitted import Fitted
from blindens.methods.base.method import Method
from blindens.methods.table import name_of


def encode(
    kind: Kind, votes: Votes, selection: Selection, layout: Layout, gold: np.ndarray | None = None
) -> Problem:
    """The problem that the selected votes pose. `gold` has an entry for every item of `votes`.

    For a `listed` kind, the selection must hold just the items that have a vote, in their order.
    """
    known = np.full(len(selection.items), -1) if gold is None else gold[selection.items]
    if kind.listed:
        (item, annotator, label), count = votes.to_triples(), len(selection.annotators)
        annotator = renumbering(selection.annotators, len(votes.annotators))[annotator]
        panel = VoteList.of(Triples(item, annotator, label), count, kind.values(votes))
        panel = replace(panel, classes=0 if votes.open_ended else len(votes.classes))
        panel, known = kind.encode_listed(votes, selection.items, panel, known, layout)
        on_host: Any = None if gold is None else known  # a device would round a rating
        return Problem(panel=panel, gold=on_host)
    if gold is None:
        return Problem(panel=to_panel(votes, selection))
    known = np.where(known < 0, -1, np.searchsorted(selection.classes, known))
    return Problem(panel=to_panel(votes, selection), gold=jax.device_put(known))


def checked(posterior: ArrayLike, panel: Panel, kind: str, method: Method) -> np.ndarray:
    """Bring a method's answer to the host, and refuse one of the wrong shape."""
    found, shape = np.asarray(posterior), kind_named(kind).posterior_shape(panel)
    if found.shape != shape:
        raise InputError(
            f"{name_of(method)} gave an array of shape {found.shape}, and for these {kind} it "
            f"must be {shape}. Mend its fit or its posterior: see help(Method.posterior)."
        )
    return found


def decode(
    model: Fitted,
    votes: Votes,
    rows: np.ndarray,
    panel: Panel,
    posterior: np.ndarray,
    gold: np.ndarray | None = None,
) -> Labelling:
    """Label the items at `rows` by the method's `posterior`, and the gold items by their truth."""
    labelling = kind_named(model.kind).decode(model, votes, rows, panel, posterior)
    return labelling if gold is None else labelling.with_gold(gold)

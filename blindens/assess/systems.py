"""Which system made each item, and on which prompt."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import few
from blindens.data.ids import match_items, position_of
from blindens.data.votes import subjects
from blindens.fit.joins import keyed
from blindens.io.side import has_prompts
from blindens.kinds.labelling import Labelling


class Systems(NamedTuple):
    """Each item's position in `names`, or -1 if it has no system or no label; and its prompt.

    If the items are not `paired` by their prompts, each has one of its own.
    """

    names: pd.Index
    system: np.ndarray
    prompt: np.ndarray
    paired: bool

    @classmethod
    def of(cls, labelling: Labelling, by: object, prompts: object = None) -> "Systems":
        """Read the user's `by`, and the prompts, which may be a column of it."""
        if labelling.votes.open_ended and not labelling.is_number:
            raise InputError(
                "Systems cannot be ranked or compared by free answers, since no answer is better "
                "on every item. Have the answers graded, and aggregate the grades."
            )
        system, names = joined(labelling, by, "system")
        if prompts is None and has_prompts(by):
            prompts = by
        own = pd.factorize(subjects(labelling.votes))[0]
        if prompts is None:
            return cls(names, system, own, paired=False)
        prompt = joined(labelling, prompts, "prompt")[0]
        return cls(names, system, np.where(prompt < 0, prompt.max() + 1 + own, prompt), paired=True)

    def on(self, kept: np.ndarray) -> "Systems":
        """The systems of the items that a mask keeps. The other items have none."""
        used = np.unique(self.system[kept & (self.system >= 0)])
        system = np.where(kept & (self.system >= 0), np.searchsorted(used, self.system), -1)
        return self._replace(names=self.names[used], system=system)

    def shared_by(self, first: Hashable, second: Hashable) -> "Systems":
        """The items on the prompts that both systems answered or, if they are not paired, all."""
        one, other = (self.system == place for place in places(self.names, first, second))
        if not self.paired:
            return self
        if not len(shared := np.intersect1d(self.prompt[one], self.prompt[other])):
            raise InputError(
                f"{first!r} and {second!r} share no prompt. Leave the prompts out to compare "
                "them unpaired."
            )
        return self.on(np.isin(self.prompt, shared))


def values_of(labelling: Labelling, best: int | None = None) -> np.ndarray:
    """What a system is scored by: whether each label is the class `best`, or else its number."""
    if best is not None:
        return 1.0 * (labelling.codes == best)
    return labelling.expected if labelling.is_number else labelling.votes.scores[labelling.codes]


def places(names: pd.Index, first: Hashable, second: Hashable) -> tuple[int, int]:
    """The positions of two systems that are to be compared."""
    for name in first, second:
        if position_of(name, names) < 0:
            raise InputError(f"There is no system {name!r}. Give two of {few(names)}.")
    if (one := position_of(first, names)) == (other := position_of(second, names)):
        raise InputError(f"Give two different systems to compare, not {first!r} twice.")
    return one, other


def joined(labelling: Labelling, given: Any, what: str) -> tuple[np.ndarray, pd.Index]:
    """Each labelled item's system or prompt as a position in their names, or -1."""
    items = subjects(labelling.votes)
    values = keyed(given, items, labelling.votes.wide, f"{what}s", "item")
    rows = match_items(items.unique(), values.index, f"{what}s")[pd.factorize(items)[0]]
    rows = np.where(labelling.labelled, rows, -1)
    if (rows < 0).all():
        raise InputError(
            f"No item id in the {what}s ({few(values.index)}) is among those of the votes "
            f"({few(items)}). Give a mapping from item id, or a file with two columns."
        )
    codes = np.full(len(items), -1)
    codes[rows >= 0], names = pd.factorize(values.to_numpy()[rows[rows >= 0]])
    return codes, pd.Index(names.tolist())

"""One pass over the chunks of a file: its annotators, its classes, and a sample of its items."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens.data.ids import match_classes, match_ids, with_classes
from blindens.data.panels import to_panel
from blindens.data.selection import Selection, in_use
from blindens.data.votes import Votes
from blindens.kinds.reading import read_votes
from blindens.stats.groups import SAMPLE_ITEMS

SAMPLE_VOTES = 2**23
NOTICES = 3


class Census:
    """Each item draws a uniform number, and stays in the sample while that is low enough.

    Attributes:
        items: The number of items with a vote, so far.
        votes: The number of votes.
        annotators: Those with a vote, as they first appear.
        voted: The classes with a vote, likewise.
        columns: Every annotator of a wide file, in its order.
    """

    def __init__(self, seed: int) -> None:
        self.items = self.votes = 0
        self.annotators, self.voted = pd.Index([]), pd.Index([])
        self._generator = np.random.default_rng(seed)
        self._kept: list[np.ndarray] = [np.empty(0), np.empty(0, np.int32), np.empty(0, np.int32)]
        self._notices: dict[str, None] = {}
        self._classes: pd.Index | None = None  # empty once two chunks differ in theirs
        self.columns: pd.Index | None = None

    def add(self, chunk: Votes) -> None:
        """Count a chunk, and thin the sample to make room for it."""
        used = in_use(chunk)
        self.items, self.votes = self.items + len(used.items), self.votes + len(chunk)
        self.annotators = _extended(self.annotators, chunk.annotators[used.annotators], match_ids)
        self.voted = _extended(self.voted, chunk.classes[used.classes], match_classes)
        same = self._classes is None or chunk.classes.equals(self._classes)
        self._classes = chunk.classes if same else pd.Index([])
        self.columns = chunk.annotators if chunk.wide else None
        self._notices |= dict.fromkeys(chunk.notices[: max(0, NOTICES - len(self._notices))])

        share = min(SAMPLE_ITEMS / max(self.items, 1), SAMPLE_VOTES / max(self.votes, 1))
        draws = self._generator.random(len(used.items))
        if not (taken := draws < share).any():
            return
        columns = match_ids(self.annotators, chunk.annotators)
        selection = Selection(used.items[taken], columns, match_classes(self.voted, chunk.classes))
        item, annotator, vote = to_panel(chunk, selection).triples()
        stay, new = self._kept[0] < share, (draws[taken][item], annotator, vote)
        self._kept = [np.concatenate([a[stay], b]) for a, b in zip(self._kept, new, strict=True)]

    def sample(self) -> Votes:
        """The sample, under every annotator and class of the file."""
        if not self.votes:
            raise InputError("There are no votes: every cell is empty or marks a missing vote.")
        draws, item = np.unique(self._kept[0], return_inverse=True)
        sample = Votes.from_triples(
            item,
            *self._kept[1:],
            items=range(len(draws)),
            annotators=self.annotators,
            classes=self.voted,
        )
        classes = self._classes
        if classes is None or classes.empty:  # order them as reading the whole file would
            labels = self.voted.astype(str) if self.voted.dtype == object else self.voted
            frame = pd.DataFrame({"item": range(len(labels)), "annotator": 0, "label": labels})
            classes = read_votes(frame).classes
        notices = tuple(f"In one chunk: {notice}" for notice in self._notices)
        return replace(with_classes(sample, classes), notices=notices)


def _extended(known: pd.Index, more: pd.Index, match: Callable[..., np.ndarray]) -> pd.Index:
    if known.empty:
        return more
    new = more[match(more, known) < 0]
    return known.append(new) if len(new) else known

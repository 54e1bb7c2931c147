"""What a kind's reader does, and the reader of hard labels, which tells when votes are not."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import listed
from blindens.data.ids import noted, with_classes
from blindens.data.votes import Votes
from blindens.io import names
from blindens.io.formats import FORMATS, arrays, format_of, long, read_as
from blindens.io.normalise import normalise
from blindens.io.raw import Options, Reading, Table
from blindens.stats.tally import votes_on

HINT_ITEMS = 1_000
LEAST_DISPUTES = 100  # pairs of votes, to tell a scale by
NEAR_MISSES = 0.25  # the share of disputes beyond chance that are between neighbours, on a scale
MANY_CLASSES = 50


class Reader:
    """From a table or an array to `Votes`, and from true labels to the terms of those votes."""

    def table(self, table: Table, options: Options) -> Reading:
        name = format_of(table, options)
        return Reading(name, FORMATS[name].title, read_as(name, table, options))

    def array(self, array: np.ndarray, table: Table, options: Options) -> Reading:
        if array.ndim != 2:
            raise InputError(
                f"An array of votes must be items x annotators; this has shape {array.shape}. "
                "Give a column per annotator or, if a third axis is over classes or questions, "
                "--kind probabilities or --kind questions."
            )
        named = (options.item, options.annotator, options.label, options.question)
        plain = options.format in (None, "wide") and all(option is None for option in named)
        if plain and (array.dtype.kind in "biuf" or not array.size):
            return Reading("wide", "array", arrays.read_array(array, table, options))
        table = replace(table, frame=pd.DataFrame(array), headed=table.path is None)
        return self.table(table.with_rows(), options)

    def votes(self, reading: Reading, options: Options) -> Votes:
        return normalise(reading.raw, options, reading.title)

    def declared(self, votes: Any, classes: Any) -> Votes:
        """Votes that are already read, with the classes that the user lists."""
        return with_classes(votes, classes)

    def converted(self, votes: Votes, options: Options) -> Votes:
        """Votes that were read as another kind."""
        table = Table(frame=votes.to_frame(), title=votes.source).with_rows()
        own = self.votes(self.table(table, options), options)
        kept = {name: getattr(votes, name) for name in ("source", "gold", "anonymous")}
        return replace(own, notices=(*votes.notices, *own.notices), **kept)

    def by_item(self, known: Any, votes: Any) -> Any:
        """True labels in any form, keyed as the votes' items are."""
        return known

    def spelt(self, known: pd.Series, votes: Any, what: str) -> pd.Series:
        """True labels by item, spelt as the votes' classes are."""
        return known


class LabelReader(Reader):
    def table(self, table: Table, options: Options) -> Reading:
        columns = list(table.frame.columns)
        soft = [c for c in names.probability_columns(columns) if "_" in c]
        if soft and options.label is None and long.named_for(columns, "annotator"):
            cure = f"{listed(soft, 3)} look like probabilities. --kind probabilities reads them"
            if long.named_for(columns, "label"):
                table = table.noted(f"{cure}.")
            elif all(table.sample.labels(column).keys() - {0, 1} for column in soft):
                raise table.error(f"{cure}; or name the column of classes with --label.")
        return super().table(table, options)

    def votes(self, reading: Reading, options: Options) -> Votes:
        votes = super().votes(reading, options)
        lone = len(votes) == len(votes.items) > 2 * len(votes.annotators) > 2 and not votes.wide
        if lone and options.item is None and not options.partial:
            notice = "There is one vote for each item. If the ids are those of the votes, or of"
            votes = noted(votes, f"{notice} copies of a task, name the items' field with --item.")
        if options.classes is not None:
            return votes
        if len(votes.classes) > max(MANY_CLASSES, len(votes.items) / 4):
            flags = "--kind ratings or --kind answers" if _are_numbers(votes) else "--kind answers"
            notice = f"There are {len(votes.classes):,} classes, with few items for each."
            return noted(votes, f"{notice} If they are no fixed set, give {flags}.")
        if _lie_on_a_scale(votes):
            notice = "The classes look like a scale, since most disputes are between neighbours."
            return noted(votes, f"{notice} If they are, give --kind ordered or --kind ratings.")
        return votes


def _are_numbers(votes: Votes) -> bool:
    return votes.classes.dtype.kind in "iuf"


def _lie_on_a_scale(votes: Votes) -> bool:
    if not _are_numbers(votes) or len(votes.classes) < 4:
        return False
    item, _, label = votes_on(votes, np.arange(min(len(votes.items), HINT_ITEMS)))
    order = np.argsort(item, kind="stable")
    item, label = item[order], label[order]
    disputed = (np.diff(item) == 0) & (np.diff(label) != 0)
    if (disputes := int(disputed.sum())) < LEAST_DISPUTES:
        return False
    lower = np.minimum(label[1:], label[:-1])[disputed & (np.abs(np.diff(label)) == 1)]
    shares = np.bincount(label) / len(label)
    near = np.bincount(lower, minlength=len(shares) - 1)
    by_chance = disputes * 2 * shares[1:] * shares[:-1] / (1 - shares @ shares)
    # Classes that are merely alike in pairs leave a gap, where a scale has every step disputed.
    unbroken = (near + 2 * np.sqrt(by_chance) >= by_chance).all()
    return bool(unbroken and (near - by_chance).sum() > NEAR_MISSES * (disputes - by_chance.sum()))

"""Classes on a scale: numbers, words that start with one, or words in a declared order."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import few, listed
from blindens.data.ids import id_text, match_classes, with_classes
from blindens.data.votes import Votes
from blindens.io.reader import Reader
from blindens.io.table import Long, Options, Reading
from blindens.io.values import label_key, number_of

_LEADING = re.compile(r"[+-]?\d+([.,]\d+)?(?![\w.,])|\d+(?=\.\s)")


class OrderedReader(Reader):
    def votes(self, reading: Reading, options: Options) -> Votes:
        raw = reading.raw
        types = set(pd.DataFrame(raw.label if isinstance(raw, Long) else raw.cells[:0]).dtypes)
        if (
            options.classes is None
            and len(types) == 1
            and getattr(own := types.pop(), "ordered", False)
        ):
            options = replace(options, classes=own.categories.tolist())
        votes = super().votes(reading, options)
        if options.classes is not None:
            return votes
        places = [_LEADING.match(name) for name in id_text(votes.classes)]
        numbers = [float(place[0].replace(",", ".")) for place in places if place]
        if len(set(numbers)) < len(places):
            words = votes.classes[[place is None for place in places]]
            raise reading.raw.table.error(
                f"{few(words if len(words) else votes.classes)} cannot be placed on a scale. List "
                f"the classes ({listed(votes.classes)}) from the lowest to the highest with "
                "--classes, and name what marks no vote with --missing."
            )
        if numbers != sorted(numbers):
            votes = with_classes(votes, votes.classes[np.argsort(numbers)])
        return votes

    def converted(self, votes: Votes, options: Options) -> Votes:
        classes, worded = votes.classes, votes.classes.dtype.kind == "O"
        as_found = worded and id_text(classes).str.casefold().is_monotonic_increasing
        if votes.kind != "labels" or (options.classes is None and as_found):
            return super().converted(votes, options)
        own = classes if worded else classes.sort_values()
        return with_classes(votes, options.classes or own)

    def spelt(self, known: pd.Series, votes: Votes, what: str) -> pd.Series:
        """A number between two classes, such as a mean of scores, is taken for the nearer."""
        value, spellings = pd.factorize(known.to_numpy())
        place = match_classes(pd.Index(spellings.tolist()), votes.classes)
        lowest, highest = votes.scores.min(), votes.scores.max()
        for stray in np.flatnonzero(place < 0):
            number: Any = number_of(label_key(spellings[stray]))
            if number is not None and lowest <= number <= highest:
                place[stray] = np.abs(votes.scores - number).argmin()
            elif number != -1:  # which marks a gap, as among votes
                raise InputError(
                    f"The {what} hold {few(spellings[[stray]])}, which is not on the scale "
                    f"({listed(votes.classes)}). Correct it, or list the whole scale in classes."
                )
        kept = place[value] >= 0
        return pd.Series(votes.classes[place[value][kept]], known.index[kept])

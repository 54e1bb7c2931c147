"""Ordered classes: a vote is a class on a scale. It is fitted as a label, and read as a score."""

import re
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import few, listed
from blindens.data.ids import id_text, match_classes, with_classes
from blindens.data.labels import TIE
from blindens.data.votes import Votes
from blindens.io.reader import Reader
from blindens.io.table import Long, Options, Reading
from blindens.io.values import label_key, number_of
from blindens.kinds.base import Kind
from blindens.kinds.labelling import Labelling, Traits
from blindens.methods.table import build
from blindens.stats import metrics
from blindens.stats.agreement import Agreement, on_a_scale
from blindens.stats.evidence import Evidence
from blindens.stats.lines import lines

_LEADING = re.compile(r"[+-]?\d+([.,]\d+)?(?![\w.,])|\d+(?=\.\s)")  # as in `2 - poor`


class OrderedReader(Reader):
    """The classes are numbers, words that start with one, or words in a declared order."""

    def votes(self, reading: Reading, options: Options) -> Votes:
        raw = reading.raw
        types = set(pd.DataFrame(raw.label if isinstance(raw, Long) else raw.cells[:0]).dtypes)
        own = types.pop() if len(types) == 1 else None
        if options.classes is None and isinstance(own, pd.CategoricalDtype) and own.ordered:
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


class OrderedLabelling(Labelling):
    """Under a method for a scale, a label is the posterior median, which misses by the least."""

    baseline, wording, score = "the median vote", "on a scale of {classes}", "mean_absolute_error"
    has_mean = True

    def decided(self) -> np.ndarray:
        if "labels" in self.model.method.kinds:
            return super().decided()
        below = self.probabilities.cumsum(1)
        return (below < below[:, -1:] / 2 - TIE).sum(1, dtype=np.int32)

    def plain(self) -> Self:
        return replace(super().plain(), model=replace(self.model, method=build("median")))

    def graded(self, truth: np.ndarray, classes: pd.Index) -> metrics.Graded:
        rows, confidence = truth >= 0, self.probability_of(self.codes)
        return metrics.Graded(truth[rows], confidence[rows], 1.0 * (self.codes == truth)[rows])

    def scores(self, truth: np.ndarray, classes: pd.Index) -> dict[str, float]:
        misses = np.abs(self.votes.scores[self.codes] - self.votes.scores[truth])[truth >= 0]
        return super().scores(truth, classes) | {"mean_absolute_error": float(misses.mean())}

    def agreement(self) -> Agreement:
        """Krippendorff's ordinal distance is that between the classes' middle ranks."""
        item, _, label = self.votes.to_triples()
        counts = np.bincount(label[np.bincount(item)[item] > 1], minlength=len(self.votes.classes))
        return on_a_scale(item, (counts.cumsum() - counts / 2)[label, None])

    def traits(self, evidence: Evidence | None) -> Traits:
        """A harsh judge is seldom exactly right, so only one who runs backwards is flagged."""
        assert evidence is not None
        (item, annotator, vote), scores = evidence.votes, self.votes.scores
        mean = evidence.posterior @ scores
        variance = np.maximum(evidence.posterior @ scores**2 - mean**2, 0)
        found = lines(annotator, evidence.annotators, scores[vote], mean[item], variance[item])
        columns = {"harshness": -found.offset, "correlation": found.correlation}
        return Traits(columns, backwards=found.backwards())


class Ordered(Kind):
    name, reader, default, baseline = "ordered", OrderedReader(), "ordinal", "median"
    labelling = OrderedLabelling


KIND = Ordered()

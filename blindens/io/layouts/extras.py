"""Columns that share the annotators' values and are none: summaries of them, and details."""

from collections import Counter
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from blindens.io import names
from blindens.io.layouts.evidence import MANY_VALUES, Values, agreement, in_rows
from blindens.io.sample import Sample

MOST_COMPARED = 40  # columns
FEW = 4  # fewer cells than this may share no value, or match a figure, by accident
CLOSE_CALLS = 30  # to side with the majority in so many is to copy it; half for the last column
OTHER_SIZE = 5  # times the usual; no two columns of scores from 1 to 5 differ by more


def less_extras(sample: Sample, columns: list[Any], values: Values) -> list[Any]:
    """Less the summaries, and those in doubt by name or range that do not agree as the rest do."""
    doubtful = {column for column in columns if _is_called_detail(sample, column)}
    if doubtful and all(c in doubtful or names.means(c, "summary") for c in columns):
        return next(iter(names.series(columns).values()), [])
    doubtful |= _off_the_scale(sample, [c for c in columns if c not in doubtful], values)
    if len(columns) <= MOST_COMPARED and len(sample) >= FEW:
        columns = _less_summaries(sample, columns, doubtful)
    trusted = [column for column in columns if column not in doubtful][:MOST_COMPARED]
    return [c for c in columns if c not in doubtful or _follows(sample, c, trusted, values)]


def _is_called_detail(sample: Sample, column: Any) -> bool:
    """A labelling rule has gaps and one value, or -1. With no gaps, one value is a setting."""
    own = sample[column]
    if own.abstains:
        return False
    if len(own.values) == 1 and own.numeric and len(sample) > FEW:
        setting = names.is_usual(column) and names.role_of(column)[0] != "annotator"
        return own.full and (setting or names.is_detail(column) or names.is_id(column))
    return names.is_detail(column) or names.is_id(column)


def _plurality(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's commonest code, the votes for it, and its lead over the next."""
    support = (codes[:, :, None] == codes[:, None, :]).sum(2) * (codes >= 0)
    winner, most = np.take_along_axis(codes, support.argmax(1)[:, None], 1), support.max(1)
    return winner[:, 0], most, most - (support * (codes != winner)).max(1)


def _is_called_summary(column: Any) -> bool:
    bare = names.role_of(column)[0] == "label" and names.is_usual(column)
    return bare or names.mentions(column, "summary")


def _less_summaries(sample: Sample, columns: list[Any], doubtful: set[Any]) -> list[Any]:
    """Less those that can be worked out from the numbered ones, those before them, or the rest."""
    series = names.series(column for column in columns if column not in doubtful)
    numbered = [column for own in series.values() for column in own]
    named = {*filter(_is_called_summary, columns)}.difference(numbered)
    kept, named = list(columns), named if len(named) < len(columns) else set()
    for column in (column for column in reversed(columns) if column not in numbered):
        rest = [other for other in kept if other not in {column, *doubtful, *named}]
        before = [other for other in kept[: kept.index(column)] if other in rest]
        outside = len(series) == 1 and names.role_of(column)[0] != "annotator"
        bases = zip((rest, before, numbered), (False, False, outside), strict=True)
        if any(_sums_up(sample, column, own, hint or column in named) for own, hint in bases):
            kept.remove(column)
    return kept


def _sums_up(sample: Sample, column: Any, others: list[Any], hinted: bool) -> bool:
    """Whether a column is the others' majority, a flag of their agreement, or a figure of them."""
    if len(others) < 2 or len(values := sample[column].values) < 2:
        return False
    own, codes = sample.codes([column])[:, 0], sample.codes(others)
    if not hinted and (codes == own[:, None]).all(0).any():
        return False  # it is one's copy
    telling = len(values) > MANY_VALUES or values.keys() - sample.values_in(others)
    suspect = telling or ((hinted or names.is_detail(column)) and others[2:])
    figure = suspect and is_figure(sample.numbers(own), sample.numbers(codes), codes)
    place = sample.frame.columns.get_loc
    calls = 0 if hinted else CLOSE_CALLS / (1 + (place(column) > max(map(place, others))))
    return figure or _is_verdict(own, codes, calls, final="final" in names.words(column))


def _is_verdict(own: np.ndarray, codes: np.ndarray, calls: float, *, final: bool) -> bool:
    """`calls` is the number of close calls that it takes: none if the name hints at it."""
    (winner, most, lead), cast = _plurality(codes), (codes >= 0).sum(1)
    unanimous, disputed = (most == cast) & (cast > 1), (lead > 0) & (most < cast)
    if final and not calls:  # whoever settles disputes may overrule a majority, but not everyone
        return (own == winner)[unanimous & (own >= 0)].all()
    if (own == winner)[lead > 0].all():
        return disputed.any() and (lead == 1).sum() >= calls
    flag = len({*zip(own, unanimous, strict=True)}) == 2 == len({*own})
    cases = min(unanimous.sum(), (~unanimous).sum())
    return flag and len({*winner[unanimous]}) > 1 and cases >= (FEW if calls else 2)


def is_figure(value: np.ndarray, numbers: np.ndarray, codes: np.ndarray) -> bool:
    """Whether numbers are, as far as they are rounded, a tally or a statistic of each row."""
    cast, most, frame = (codes >= 0).sum(1), _plurality(codes)[1], pd.DataFrame(numbers)
    figures = [(codes == code).sum(1) for code in np.unique(codes[codes >= 0])[:MOST_COMPARED]]
    figures += [cast, most, cast - most, most / cast.clip(1), frame.std(axis=1, ddof=0)]
    figures += [frame.agg(way, axis=1) for way in ("sum", "min", "max", "mean", "median", "std")]
    figures.append(figures[-4] - figures[-5])
    digits = next((k for k in range(1, 6) if np.allclose(value, value.round(k), 0, 1e-9, True)), 6)
    misses = abs(np.array(figures, float) - value)
    known = (~np.isnan(misses)).mean(1) > 0.5
    return bool((known & (np.nan_to_num(misses).max(1) < 0.51 * 10.0**-digits)).any())


def _off_the_scale(sample: Sample, columns: list[Any], values: Values) -> set[Any]:
    """Full columns of numbers whose range is not that of most."""
    full = [c for c in columns if sample[c].numeric == 1 < len(sample[c].values)]
    full = [column for column in full if sample[column].full or values.near]
    if len(full) < 3 or len(sample) < FEW * (1 if values.near else 2):
        return set()
    if values.near:
        size = np.nanmean(abs(sample.numbers(sample.codes(full))), 0)
        steps = np.array([len(sample[column].values) for column in full])
        unsuited = values.suits(np.array([0, 1]), np.ones(2)) < 0.2
        flags = (steps == 2) & (np.median(steps) > FEW) & unsuited
        odd = flags | (abs(np.log(size / np.median(size))) > np.log(OTHER_SIZE))
    else:
        users = Counter(value for column in full for value in sample[column].values)
        alone = [sum(n for v, n in sample[c].values.items() if users[v] == 1) for c in full]
        odd = np.array(alone) > len(sample) / 5
    found = {c for c in compress(full, odd) if sample[c].full and names.like([c]) != "annotator"}
    if not values.near:
        found -= names.in_series(full, 3)
    return found if len(found) < len(full) / 2 else set()


def _follows(sample: Sample, column: Any, trusted: list[Any], values: Values) -> bool:
    """Whether a column in doubt agrees with the trusted ones half as well as they do themselves."""
    own, codes = sample[column], sample.codes(trusted)
    if own.numeric < 0.5:  # words are not shared by accident, as numbers are
        return own.filled > np.median((codes >= 0).sum(0)) / 2 and not names.means(column, "remark")
    if values.near:
        pair = pd.DataFrame(sample.numbers(sample.codes([column, *trusted])))
        ranks = pd.concat([pair[0].rank(), pair.iloc[:, 1:].mean(axis=1).rank()]).dropna()
        found = agreement(ranks.index.to_numpy(), ranks.to_numpy())
        return found.strength > 0.4 and len(own.values) > 2 and not names.is_detail(column)
    pairs = np.column_stack([sample.codes([column]), _plurality(codes)[0]])
    found = in_rows(sample, pairs, values)
    return found.strength > 0.4 and found.kappa > in_rows(sample, codes, values).kappa / 2

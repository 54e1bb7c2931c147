"""Blocks of columns that may hold one question's votes, since they draw on one set of values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from blindens.io import names
from blindens.io.layouts.evidence import Values, in_rows
from blindens.io.layouts.extras import FEW, MOST_COMPARED, less_extras
from blindens.io.sample import Sample
from blindens.io.table import Table
from blindens.io.values import blanks

MOST_BLOCKS = 8  # columns from which a block is sought; each costs a pass over all others


def blocks(table: Table, columns: list[Any], values: Values) -> list[list[Any]]:
    """Each set of columns that could be annotators, or items. An empty one may be either."""
    sample, found = table.sample, list[set[Any]]()
    blank = {column for column in columns if not (sample[column].filled or names.is_extra(column))}
    for family in _families(sample, _unless_truth(sample, columns), values):
        family = less_extras(sample, family, values) if table.headed else family
        parts = _by_question(table, family, values) if family else []
        unseen = _unseen(table, blank, family) if len(parts) == 1 else ()
        found += [{*part, *unseen} for part in parts]
    return [[column for column in columns if column in block] for block in found if len(block) > 1]


def _unseen(table: Table, blank: set[Any], family: list[Any]) -> set[Any]:
    """Columns with no cell in the sample, unless they are few and their cells are no votes."""
    if not blank or len(blank) > FEW or table.sample[family[0]].fractional:
        return blank
    known = table.sample.values_in(family)

    def may_be_votes(column: Any) -> bool:
        cells = table.frame[[column]]
        own = Sample(cells[~blanks(cells[column])])[column].values
        return not own or not known.isdisjoint(own)

    return set(filter(may_be_votes, blank))


def _unless_truth(sample: Sample, columns: list[Any]) -> list[Any]:
    """The columns with cells that could be votes. A numbered series is no truth by any name."""
    filled = [column for column in columns if sample[column].filled]
    filled = undated if (undated := [c for c in filled if not sample[c].dated]) else filled
    rules = [c for c in filled if len(sample[c].values) == 1 and sample[c].abstains]
    own = [column for column in filled if column in rules or not _is_truth(column, columns)]
    return own if own[1:] else next(iter(names.series(filled).values()), own)


def _is_truth(column: Any, columns: list[Any]) -> bool:
    """No cell can tell the truth from a good annotator. Beside votes, a bare `label` is it too."""
    if names.plain(column) in ("label", "answer", "class", "category"):
        alone = names.plain(column) == "label" or len(names.named_for(columns, "label")) < 3
        return alone and len(columns) > 2
    lettered = column == "y" and not {"x", "z"}.isdisjoint(columns)
    return names.is_truth(column) and not lettered


def _families(sample: Sample, left: list[Any], values: Values) -> Iterator[list[Any]]:
    """From a column whose values are common and recur, gather all that draw on the same."""
    if measures := dict.fromkeys(column for column in left if values.is_measure(sample, column)):
        yield list(measures)
    left = [column for column in left if column not in measures]
    sparse = sum(sample[column].full for column in left) <= len(left) / 2
    users = Counter(value for column in left for value in sample[column].values)

    def order(column: Any) -> tuple[bool, bool, int]:
        own = sample[column].values
        apart = 2 * max(map(users.__getitem__, own)) < most
        return apart, len(own) < 2, len(own) - sample[column].filled

    most = max(users.values(), default=0)
    for anchor in sorted(left, key=order)[:MOST_BLOCKS]:
        family = _gathered(sample, anchor, left, sparse) if anchor in left else set()
        if len(family) > (len(left) > 1):
            yield [column for column in left if column in family]
            left = [column for column in left if column not in family]


def _gathered(sample: Sample, anchor: Any, columns: list[Any], sparse: bool) -> set[Any]:
    first, family, new = sample[anchor], {anchor}, [anchor]

    def shares(column: Any) -> bool:
        """Most of its values are known, or it often matches. Words are not shared by accident."""
        own = sample[column]
        shared = sum(count for value, count in own.values.items() if value in known)
        ids = own.unique and own.filled >= max(FEW, 2 * len(first.values) + 1)
        if not shared or (shared >= own.filled / (2 if own.numeric > 0.5 else 4) and not ids):
            return bool(shared)
        return in_rows(sample, sample.codes([column, anchor]), Values()).strength > 0.2

    def had_no_chance(column: Any) -> bool:
        """It is one more of a numbered series, has very few cells, or is a labelling rule."""
        own = sample[column]
        if (own.numeric > 0.5) != (first.numeric > 0.5) or own.prose > first.prose:
            return False
        if names.stem(column) in stems and (len(sample) > 1 or len(columns) > FEW):
            return len(own.values) <= 2 * len(first.values) + 2
        named = names.role_of(column)[0] not in (None, "annotator", names.role_of(anchor)[0])
        if (names.is_detail(column) and not own.abstains) or (named and short):
            return False
        if short and own.numeric:  # small numbers seldom meet in so few rows
            return abs(sample.tallies([column])).max() <= max(10, 2 * largest)
        thin = own.filled < FEW or (len(own.values) == 1 and not own.full)
        tiny = len(sample) < FEW and (len(sample) < 3 or len(columns) <= FEW)
        personal = names.words(column)[-1:] in (("name",), ("email",))
        return thin and (sparse or (short and not own.full) or (tiny and not personal))

    while new:
        known = sample.values_in(family)
        family.update(new := [c for c in columns if c not in family and shares(c)])
    stems, short = set(map(names.stem, family)) - family, len(sample) < 3 * FEW
    largest = abs(sample.tallies([*family])).max() if short else 0
    return family.union(filter(had_no_chance, columns))


def crossed(table: Table, columns: list[Any]) -> dict[Any, tuple[Any, ...]]:
    """Column -> the halves of its name, where each half is in several: `ann_tone`, `bo_tone`."""

    def halves(column: Any) -> list[tuple[Any, Any]]:
        if column in table.levels and table.levels[column][0] != column:
            return [table.levels[column]]
        cuts = re.finditer(r"\b[.:|/ -]+\b|_|(?<=[^\W\d_])(?=\d+$)", text := str(column))
        return [(text[: cut.start()], text[cut.end() :]) for cut in cuts]

    cuts = {column: halves(column) for column in columns}
    firsts, seconds = (Counter(cut[k] for own in cuts.values() for cut in own) for k in (0, 1))
    found = {}
    for column, own in cuts.items():
        if shared := [cut for cut in own if firsts[cut[0]] > 1 and seconds[cut[1]] > 1]:
            found[column] = max(shared, key=lambda cut: firsts[cut[0]] * seconds[cut[1]])
    return found


def by_half(grid: dict[Any, tuple[Any, ...]], side: int) -> dict[Any, list[Any]]:
    found = defaultdict(list)
    for column, halves in grid.items():
        found[halves[side]].append(column)
    return found


def _by_question(table: Table, columns: list[Any], values: Values) -> list[list[Any]]:
    """The columns of each question, if their names cross annotators with several."""

    def agreeing(parts: dict[Any, list[Any]]) -> np.ndarray:
        found = (in_rows(table.sample, table.sample.codes(own), values) for own in parts.values())
        return np.mean([(own.kappa, own.strength) for own in found], 0)

    if not (grid := crossed(table, columns[: 5 * MOST_COMPARED])):
        asked = all(names.means(column, "quality") for column in columns)
        return [[column] for column in columns] if asked else [columns]
    for side in (0, 1) if len(grid) == len(columns) else ():
        parts, others = by_half(grid, side), by_half(grid, 1 - side)
        (within, strength), (across, _) = agreeing(parts), agreeing(others)
        apart = strength > 0.6 and across < min(0.2, within / 3)
        apart = apart and names.like([*parts]) != "annotator"
        if any(details := list(map(names.is_detail, parts))) and not all(details):
            return [own for name, own in parts.items() if not names.is_detail(name)]
        if apart or any(names.means(name, "quality") for name in parts):
            return list(parts.values())
    return [columns]


def summing(numbers: np.ndarray, total: float | None = None) -> slice | None:
    """The run of columns with the same sum in nearly every row, but for a few at either end."""
    ends, width = np.cumsum(np.pad(numbers, ((0, 0), (1, 0))), 1), numbers.shape[1]
    slack = 0.021 * (numbers % 1).any()
    varied = (np.ptp(numbers, axis=0) > 0) | (numbers[0] == 0) | bool(slack)

    def share(run: slice) -> float:
        sums = ends[:, run.stop] - ends[:, run.start]
        usual = np.isclose(sums[sums != 0], total or np.median(sums), rtol=slack)
        enough = usual.sum() >= max(len(sums) / 2, 1 if total else FEW)
        return usual.mean() if enough and varied[run].all() else 0

    stops = range(max(2, width - FEW), width + 1)
    runs = [slice(start, stop) for stop in stops for start in range(min(FEW + 1, stop - 1))]
    best = max(runs, key=lambda run: (share(run), run.stop - run.start))
    return best if share(best) >= 0.9 else None

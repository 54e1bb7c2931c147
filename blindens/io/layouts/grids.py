"""Layouts in which a block of columns holds the votes: one for each annotator, item or class."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from blindens.io import names
from blindens.io.layouts import blocks, evidence, extras
from blindens.io.layouts.layout import Layout
from blindens.io.layouts.long import ONE_SUM
from blindens.io.layouts.search import GIVEN, Search

# A grid has no names for its cells, so it starts with the points that those would give. It more
# often has a row per item than a row per annotator, and seldom has only one annotator.
WIDE, RESPONDENTS, SINGLE = 3.5, 2.25, -2.0
TOTALLED = 2.0  # for counts whose sum stands beside them
# A form's questions about whoever fills it in, a quiz's marks, and the respondent's name.
_ASKS_YOU = re.compile(r"(?i)\b(are|do|did|have|is) your?\b|\b(consent|age|gender)\b")
_MARKING = re.compile(r"(?i)^(points|feedback) - |\[(score|feedback)\]$|^(total )?(points|score)$")
_PERSON = "email", "emailaddress", "username", "name", "yourname", "prolificpid"


def wide(search: Search) -> Iterator[Layout]:
    """A row per item, or per pattern of votes, and a column per annotator."""
    given, form = search.given.get("annotator"), search.options.format
    if "label" in search.given and form != "patterns":
        return
    for block in [given] if given else search.blocks or _singles(search):
        tip = WIDE + (GIVEN if given or search.is_bare else search.header_tip(block, "annotator"))
        layout = search.layout("wide", block, across="annotator", tip=tip)
        if names.plain(names.without_shared(block)[1]) == names.plain(search.options.question):
            layout = replace(layout, options=replace(search.options, question=None))
        if search.allows("wide"):
            own = layout if block[1:] else _alone(search, layout)
            unheard = 4 if search.signing else 2 * bool({*search.outright("annotator")} - {*block})
            yield search.by_row(replace(own, tip=own.tip - unheard * (not given)))
        if search.allows("patterns") and search.options.has_classes and not search.is_bare:
            yield from _patterns(search, layout)


def _singles(search: Search) -> list[Any]:
    plain = (own for own in search.shortlist("label") if own[0] in search.plain)
    return [own for own in plain if not names.is_extra(own[0])]


def _alone(search: Search, layout: Layout) -> Layout:
    """One annotator's votes. They are likely only if there is nothing else but the rows' ids."""
    others = (c for c in layout.spare if c in search.plain and not names.is_extra(c))
    recurring = any(not search.sample[c].unique for c in names.named_for(layout.spare, "item"))
    if search.table.parts is None and not recurring and next(others, None) is None:
        return layout
    return replace(layout, tip=SINGLE + max(0, search.table.tip(layout.votes[0], "label")))


def _patterns(search: Search, wide: Layout) -> Iterator[Layout]:
    """The frequencies are in a column that is named so, or else in the first or the last."""
    plural = [c for c in names.named_for(search.free, "item") if str(c).endswith("s")]  # `cases`
    named = search.given.get("label") or [c for c in search.free if names.mentions(c, "count")]
    named = named or plural
    ends = search.free[:1] + search.free[-1:]
    ends = [c for c in ends if (np.diff(search.sample.tallies([c])[:, 0]) != 1).any()]
    numbered = names.in_series(search.free)
    ends = [c for c in ends if c not in numbered and not search.table.tip(c, "item")]
    for times in named or ends:
        votes = tuple(column for column in wide.votes if column != times)
        layout = replace(wide, format="patterns", votes=votes, times=(times,))
        points = GIVEN if search.options.format else _as_frequencies(search, layout, bool(named))
        if points is not None and votes:
            yield replace(layout, tip=layout.tip + points)


def _as_frequencies(search: Search, layout: Layout, named: bool) -> float | None:
    """The points for a column of frequencies, or None if a pattern recurs or it counts votes."""
    sample, votes, (times,) = search.sample, layout.votes, layout.times
    strata = [c for c in layout.spare if named and sample.count(c) <= len(sample) / 2]
    if len(votes) < 2 or sample.count(*votes, *strata) < max(2, len(sample)):
        return None
    numbers = sample.tallies([times])[:, 0]
    if sample[times].numeric < 1 or (numbers % 1).any() or numbers.min() < 0:
        return None
    codes = sample.codes(votes[: extras.MOST_COMPARED])
    if len(sample) > 2 * extras.FEW and extras.is_figure(numbers, sample.numbers(codes), codes):
        return None
    if (numbers == (sample.codes(votes) >= 0).sum(1)).all():
        return None
    novel = sample[times].values.keys() - sample.values_in(votes)
    if any(search.table.tip(column, "item") >= 1 for column in search.ids(layout)):
        plainly = names.plain(times) in ("n", "count", "freq") and numbers.max() > len(votes)
        return 1.0 if plainly else None
    if named:  # `n` may also be the annotator after `m`
        return 2.0 if novel or max(len(str(name)) for name in (times, *votes)) > 1 else None
    twins = np.prod([1 / max(1, sample.count(column)) for column in votes]) * len(sample) ** 2 / 2
    telling = twins > 1 or len(novel) == len(sample[times].values)  # items would have had twins
    return 2 * evidence.sure(twins) if telling and len(novel) > 1 else None


def counts(search: Search) -> Iterator[Layout]:
    """A row per item, and a column per class with the number of its votes."""
    if not search.allows("counts") or "annotator" in search.given or not search.options.has_classes:
        return
    sample, given = search.sample, search.given.get("label")
    numeric = (column for column in search.plain if sample[column].numeric > 0.8)
    columns = [column for column in numeric if sample.tallies([column]).min() >= 0]
    whole = [column for column in columns if not (sample.tallies([column]) % 1).any()]
    columns = whole if len(whole) > len(columns) / 2 else columns  # shares are refused later
    if sum(len(str(column)) == 1 for column in columns) == 1:
        columns = [column for column in columns if names.plain(column) != "n"]
    named = [column for column in columns if names.like([column]) == "class"]
    columns = [c for c in columns if not names.is_detail(c) or (c in named and named[1:])]
    columns, tip = (list(given), GIVEN) if given else _class_columns(search, columns)
    if columns[1:] and all(sample[c].numeric or not sample[c].filled for c in columns):
        layout = search.by_row(search.layout("counts", columns, across="class", tip=tip))
        ticks = sample.tallies(columns).max() == 1 and search.options.format is None
        rules = replace(layout, format="wide", across="annotator")  # that take turns
        yield replace(layout, rival=rules) if ticks else layout


def _class_columns(search: Search, columns: list[Any]) -> tuple[list[Any], float]:
    """Numbers with one sum, or else those that are named as counts, or are sometimes 0."""
    sample = search.sample
    if columns[1:] and (run := blocks.summing(sample.tallies(columns))):
        pair = len(columns[run]) == 2 < len(columns)  # two of many may be a share and its rest
        points = ONE_SUM * evidence.sure(len(sample)) / (2 if pair else 1)
        return columns[run], points + search.header_tip(columns[run], "class")
    columns = [column for column in columns if not (sample.tallies([column]) % 1).any()]
    named = [column for column in columns if names.like([column]) == "class"]
    rest = [c for c in columns if search.table.tip(c, "item") <= 0 and c not in ("label", "class")]
    totals = (sample.tallies([c])[:, 0] for c in search.free if names.mentions(c, "count"))
    cells = sample.tallies(rest) if rest[1:] else np.zeros((1, 1))
    if cells.min() == 0 and cells.max() > 1 and any((own == cells.sum(1)).all() for own in totals):
        return rest, TOTALLED
    sparse = [column for column in rest if len(sample) < 20 or not sample.tallies([column]).all()]
    found = named if named[1:] else sparse if len(sparse) > len(rest) / 2 else rest
    enough = found[1:] and sample.tallies(found).max() > 1
    enough = enough and (named[1:] or _compete(search, found))
    return found if enough else [], search.header_tip(found, "class")


def _compete(search: Search, columns: list[Any]) -> bool:
    """Whether a row's numbers are high in turn. A count is left empty or is 0, but not both."""
    cells, gaps = search.sample.tallies(columns), search.sample.codes(columns) < 0
    zeros = (cells == 0) & ~gaps
    sure = len(cells) >= 20 or (zeros.any() and not search.is_bare)
    steady = cells.sum(1).var() < cells.var(0).sum() * (0.6 if sure else 0.2)
    return steady and len(cells) > 5 and not (gaps.any() and zeros.any())


def respondents(search: Search) -> Iterator[Layout]:
    """A row per annotator and a column per item, as Google Forms and Microsoft Forms save them."""
    table, form, given = search.table, search.options.format, search.given.get("item")
    several = search.given.get("annotator", ())[1:]
    otherwise = several or (given and not search.sample.share_values(given))
    if not search.allows("respondents") or "label" in search.given or (otherwise and not form):
        return
    for block in [given] if given else [_items_of_form(search, own) for own in search.blocks]:
        layout = _with_people(search, search.layout("respondents", block, across="item"))
        named = table.has("item") or table.has("label") or _has_items(search, layout)
        long = named + 2 * bool(search.signing)
        tip = layout.tip + (GIVEN if given else search.header_tip(block, "item")) - 2 * long
        rows = len(table.frame)
        sideways = 2 < rows < 2 * len(block) and (len(block) > 12 or rows * len(block) > 100)
        if form or (block[1:] and (tip > 0 or sideways)):
            yield replace(layout, tip=RESPONDENTS + tip)


def _has_items(search: Search, layout: Layout) -> bool:
    """Whether a spare column is named for items that recur, as a long table's are."""
    sample, named = search.sample, names.named_for(layout.spare, "item")
    return any(names.is_usual(c) and 1 < sample.count(c) < len(sample) / 2 for c in named)


def _with_people(search: Search, layout: Layout) -> Layout:
    """With the column that names the respondents, and the points for taking rows for people."""
    table, sample, spare = search.table, search.sample, layout.spare
    if "annotator" in search.given:
        return replace(layout, annotator=search.given["annotator"], tip=GIVEN)
    named = table.find("responseid"), *names.named_for(spare, "annotator")
    people = [c for c in (*named, *map(table.find, _PERSON)) if c in spare and sample[c].full]
    people = [column for column in people if sample.count(column) > (len(sample) > 1)]
    if own := [column for column in people if sample.count(column) > 0.75 * len(sample)]:
        return replace(layout, annotator=(own[0],), tip=GIVEN)
    who = tuple([c for c in search.ids(layout) if sample[c].unique and not sample[c].dated][:1])
    tip = search.tip(who, "annotator")
    stamped = any(sample[column].dated for column in spare[:12] + spare[-3:])
    if stamped and (tip >= 0 or names.plain(who[0]) == "id"):
        tip = max(tip, 1.5)
    # If the same people come again and again, each row is about another item.
    return replace(layout, annotator=who, tip=tip + 2 * names.NO_ROLE * bool(people))


def _items_of_form(search: Search, block: list[Any]) -> list[Any]:
    """A form's items, less its marks, and less the questions about whoever fills it in."""
    block = [c for c in block if not _MARKING.search(str(c)) and search.sample[c].filled]
    titles = {c: str(search.table.levels.get(c, (c, c))[1]) for c in block}
    unquoted = {c: re.sub(r'\[.*\]$|["\u201c].+["\u201d]', "", own) for c, own in titles.items()}
    grid = [column for column in block if titles[column].endswith("]")]
    impersonal = [column for column in block if not _ASKS_YOU.search(unquoted[column])]
    most = (own for own in (grid, impersonal) if 2 / 3 < len(own) / max(1, len(block)) < 1)
    return next(most, block)

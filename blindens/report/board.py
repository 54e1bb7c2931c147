"""The leaderboard as a ranked plot with intervals, for a terminal and for the page."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens.assess.audit import Auditor
from blindens.assess.ranking import LEVEL, Leaderboard, can_rank, is_contest, leaderboard
from blindens.assess.systems import Systems
from blindens.kinds.labelling import Labelling
from blindens.report.text import in_points, named, number, percent, plain, table_of, wrapped

MOST_LINES = 30  # systems in a terminal
COLUMNS = 27  # of its plot
BASES = {"blind": "from the votes alone", "measured": "measured"}


class Row(NamedTuple):
    """A system as it is shown. `places` are its low, score and high, from 0 to 1 along the axis."""

    name: Hashable
    rank: int
    ranks: str
    score: str
    interval: str
    places: list[float]
    blind: str
    blind_place: float | None
    heading: str


def checked_pair(compare: Sequence[Hashable] | None) -> tuple[Hashable, Hashable] | None:
    if compare is not None and (isinstance(compare, str) or len(compare) != 2):
        raise InputError(f"Give two systems to compare, such as ('a', 'b'), not {compare!r}.")
    return None if compare is None else (compare[0], compare[1])


@dataclass(frozen=True)
class Board:
    """What a report says about systems, which may be nothing.

    Attributes:
        leaders: The leaderboard, if the labels give one.
        by: The user's systems, if an audit is to show each class's share of them in its place.
        pair: Two systems to compare.
        by_class: Their measured difference in each class, where the score is not the whole story.
    """

    leaders: Leaderboard | None = None
    by: object = None
    pair: tuple[Hashable, Hashable] | None = None
    by_class: pd.DataFrame | None = None

    @classmethod
    def of(
        cls,
        blind: Labelling,
        audit: Auditor | None,
        by: object,
        best: object,
        compare: Sequence[Hashable] | None,
    ) -> "Board":
        """The board that a user's options ask for."""
        pair = checked_pair(compare)
        if by is None and best is None and pair is None and not is_contest(blind):
            return cls()
        leaders, by_class = None, None
        by_shares = audit is not None and by is not None and best is None
        if not by_shares or can_rank(blind) or is_contest(blind) or blind.votes.open_ended:
            leaders = leaderboard(blind, audit, by, best, audit.level if audit else LEVEL)
        several = not blind.votes.open_ended and (len(blind.votes.classes) > 2 or not leaders)
        several |= blind.votes.items.nlevels > 1
        if audit is not None and by is not None and pair is not None and several:
            by_class = audit.differences(Systems.of(blind, by), *pair)
        return cls(leaders, by if several else None, pair, by_class)

    @property
    def measured(self) -> bool:
        return self.leaders is not None and self.leaders.audit is not None

    def spelt(self, score: float) -> str:
        assert self.leaders is not None
        if is_contest(self.leaders.labelling):
            return f"{score:+.2f}"
        return f"{score:.1%}" if self.leaders.is_share else number(score)

    @property
    def ends(self) -> tuple[float, float]:
        """Of the axis."""
        assert self.leaders is not None
        shown = self.leaders.table.filter(["low", "high", "blind_score"]).to_numpy()
        return shown.min(), max(shown.max(), shown.min() + 1e-9)

    def rows(self, most: int) -> Iterator[Row]:
        """The best systems. The first of each component has a `heading`, if there are several."""
        assert self.leaders is not None
        table, (least, greatest) = self.leaders.table, self.ends
        starts = table["component"].diff() != 0 if "component" in table else 0 * table["rank"]
        for row, start in zip(table.head(most).itertuples(), starts, strict=False):
            scores = [row.low, row.score, row.high, getattr(row, "blind_score", 0)]
            *places, blind = ((np.array(scores) - least) / (greatest - least)).tolist()
            yield Row(
                name=row.Index,
                rank=row.rank,
                ranks=" to ".join(map(str, sorted({row.rank_low, row.rank_high}))),
                score=self.spelt(row.score),
                interval=f"{self.spelt(row.low)} to {self.spelt(row.high)}",
                places=places,
                blind=f"{self.spelt(scores[3])} (#{row.blind_rank})" if self.measured else "",
                blind_place=blind if self.measured else None,
                heading=f"Set {row.component + 1}" if start else "",
            )

    def lead(self) -> str:
        """Who is best, and how sure that is."""
        assert self.leaders is not None
        table = self.leaders.table
        if "component" in table:
            return (
                f"No chain of comparisons joins these {table['component'].max() + 1:,} sets of "
                "systems, so each set is ranked apart."
            )
        first, rivals = plain(table.index[0], 40), self.rivals
        if len(table) == 1:
            return f"{first} is the only system."
        if (level := int((table["rank"] == 1).sum())) > 1:
            return f"{level:,} systems share the lead."
        if table["rank_high"].iloc[0] == 1:
            return f"{first} is clearly the best."
        if rivals.empty:
            return f"{first} leads, but it is not clearly ahead of all the others."
        return f"{first} leads, but {named(rivals, 3)} could be the best."

    @property
    def rivals(self) -> pd.Index:
        """The systems other than the leader that could be the best."""
        assert self.leaders is not None
        table = self.leaders.table.iloc[1:]
        return table.index[(table["rank_low"] == 1) & ("component" not in table)]

    def upset(self) -> str:
        """A sentence if the checks have changed the leader."""
        assert self.leaders is not None
        table = self.leaders.table
        if not self.measured or "component" in table or table["blind_rank"].iloc[0] == 1:
            return ""
        before = named(table.index[table["blind_rank"] == 1], 3)
        return f"The checks changed the order: the votes alone put {before} first."

    def meaning(self) -> str:
        """What the scores and their intervals are."""
        assert self.leaders is not None
        odds = " A gap of 0.7 means winning twice as often as losing."
        odds *= is_contest(self.leaders.labelling)
        return (
            f"A score is the {plain(self.leaders.meaning, 60)}, with a "
            f"{percent(self.leaders.level)} interval for prompts like these.{odds}"
        )

    def differences(self) -> list[str]:
        """The comparison of the pair: a sentence for each basis."""
        if self.leaders is None or self.pair is None:
            return []
        first, second = (plain(name, 40) for name in self.pair)
        found = []
        for basis, (value, low, high) in self.leaders.compare(*self.pair).iterrows():
            figures = f"{value:+.3g} ({low:+.3g} to {high:+.3g})"
            figures = in_points(value, low, high) if self.leaders.is_share else figures
            verdict = (
                f"{first if value > 0 else second} is ahead"
                if low * high > 0
                else "too close to call"
            )
            how = BASES[str(basis)]
            found.append(f"{first} minus {second}, {how}: {figures}; {verdict}.")
        return found

    @property
    def class_title(self) -> str:
        pair = " minus ".join(plain(name, 40) for name in self.pair or ())
        return f"{pair} in each class's share, from the checks of all systems"

    def texts(self) -> Iterator[str]:
        """The paragraphs for a terminal."""
        if self.leaders is not None:
            title = f"Leaderboard, {BASES['measured' if self.measured else 'blind']}"
            yield "\n".join([wrapped(f"{title}. {self.meaning()}"), *self._plot()])
        if sentences := self.differences():
            yield "\n".join(map(wrapped, sentences))
        if self.by_class is not None:
            yield table_of(self.class_title, self.by_class, in_points)

    def _plot(self) -> Iterator[str]:
        assert self.leaders is not None
        rows, low, high = list(self.rows(MOST_LINES)), *map(self.spelt, self.ends)
        axis = low + high.rjust(COLUMNS - len(low))
        cells = [
            ("#", "system", "score", "interval", axis, "rank", "before checks" * self.measured)
        ]
        for row in rows:
            start, middle, end = (round(place * (COLUMNS - 1)) for place in row.places)
            bar = (" " * start + "-" * (middle - start) + "o" + "-" * (end - middle)).ljust(COLUMNS)
            name = plain(row.name, 22)
            cells.append((str(row.rank), name, row.score, row.interval, bar, row.ranks, row.blind))
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for heading, line in zip(["", *(row.heading for row in rows)], cells, strict=True):
            yield from [heading] * bool(heading)
            parts = zip(line, "><>><<<", widths, strict=True)
            yield " ".join(f" {text:{side}{width}}" for text, side, width in parts).rstrip()
        if (rest := len(self.leaders.table) - MOST_LINES) > 0:
            yield f" and {rest:,} more"

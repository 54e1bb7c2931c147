"""One way to read a table: which columns are item, annotator and vote, and which way up."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.wording import counted, listed
from blindens.io import limits, names
from blindens.io.cells import encode_labels
from blindens.io.layouts.evidence import Cast
from blindens.io.sample import Sample, factorized
from blindens.io.table import ROLES, Long, Options, Reading, Table, Wide, choose_question, in_turn
from blindens.io.values import TICKS, blanks, class_names, label_key

TITLES = {
    "long": "long table",
    "wide": "wide table",
    "respondents": "table with a row per respondent",
    "lists": "table with a list of votes per item",
    "slots": "table of numbered votes and annotators",
    "counts": "counts per class",
    "patterns": "patterns of votes with their frequencies",
    "anonymous": "table of anonymous votes",
}
_AS_COUNTS: dict[Any, Any] = dict.fromkeys(TICKS, 1) | {"false": 0, None: 0}
Columns = tuple[Any, ...]


@dataclass(frozen=True, kw_only=True)
class Layout:
    """A reading of a table, before its cells are read.

    Attributes:
        format: The name that `--format` gives it.
        votes: The columns of votes.
        across: What each of those columns stands for, if anything: an `annotator`, an `item`, a
            `question`, or a `class` whose votes it counts.
        item: The columns that name the item. With none, a row is an item.
        annotator: The columns that name the annotator. With none, and no grid, nobody is named.
        question: The column that names each row's question, if any.
        rounds: The columns under which an annotator may vote again.
        times: The column that says how many times each row counts, if any.
        tip: The points that the names and the shape give this reading.
        rival: A reading that no cell could rule out, so that both are only offered.
        view: Makes `table` anew from the whole file, where it was made from a sample.
        pins: The options that name this reading, where they are not those of its columns.
    """

    format: str
    table: Table
    options: Options
    votes: Columns
    across: str | None = None
    item: Columns = ()
    annotator: Columns = ()
    question: Columns = ()
    rounds: Columns = ()
    times: Columns = ()
    tip: float = 0
    rival: "Layout | None" = None
    view: Callable[[Table], Table] | None = None
    pins: Mapping[str, Any] = field(default_factory=dict)

    @property
    def in_grid(self) -> bool:
        return self.across in ("annotator", "item")

    @property
    def spare(self) -> list[Any]:
        """The columns that have no role."""
        used = {*self.votes, *self.item, *self.annotator, *self.question, *self.times}
        return [c for c in self.table.columns if c not in used and c != self.table.parts]

    @property
    def sample(self) -> Sample:
        return self.table.sample_around([*self.item, *self.annotator])

    @property
    def _flag(self) -> str:
        return str(self.across) if self.in_grid else "label"

    def cast(self, sample: Sample) -> Cast:
        """The votes in some of the table's rows."""
        codes, times = sample.codes(self.votes, grid=self.in_grid or bool(self.view)), None
        if self.across == "class":
            codes, times = np.indices(codes.shape)[1], sample.tallies(self.votes)
        elif self.times and not self.in_grid:
            times = sample.tallies(self.times)
        row, column = np.nonzero((codes >= 0) & (times is None or times > 0))
        numbers = pd.factorize(sample.frame.index)[0]
        item = (sample.key([*self.item, *self.question]) if self.item else numbers)[row]
        who = sample.key([*self.annotator, *self.rounds])[row] if self.annotator else None
        if self.across == "annotator":
            who = column + len(self.votes) * (sample.key(self.rounds)[row] + 1)
        elif self.across == "item":
            item, who = column, item if who is None else who
        elif self.across == "question":
            item = np.where(item < 0, -1, item * len(self.votes) + column)
        return Cast(item, who, codes[row, column], None if times is None else times[row, column])

    def pinned(self, question: Any) -> dict[str, Any]:
        """The options that give this reading and no other."""
        form = "qualtrics" if self.options.format == "qualtrics" else self.format
        own = {"format": form, "item": self.item, "annotator": self.annotator}
        own |= {"label": self.times, self._flag: self.votes, "question": question, **self.pins}
        return {name: value for name, value in own.items() if value not in ((), None)}

    def questions(self) -> list[Any]:
        """What `--question` can name: the questions or, if all are read, their column."""
        if not self.question or self.options.kind == "questions":
            return [*self.question, None][:1]
        cells = self.table.frame[self.question[0]]
        return factorized(cells[~blanks(cells)])[1].tolist()

    def read(self, whole: Table) -> Reading:
        """The cells of the votes in the whole table."""
        own = self if self.view is None else replace(self, table=self.view(whole))
        table, question = own.table.noted(*own._notices()), own.questions()
        table.check_single([*own.item, *own.annotator, *(own.across != "item") * own.votes])
        table.check_everywhere([*own.item, *own.annotator, *(not own.across) * own.votes])
        if own.question and self.options.kind != "questions":
            hint = f" They are in {listed(own.question)}."
            question = [choose_question(table, question, self.options.question, hint)]
            codes, values = factorized(table.frame[own.question[0]])
            table = table.where(codes == values.get_loc(question[0]))
            own = replace(own, question=())
        wide = own.across == "annotator" and not own.question
        raw = own._wide(table) if wide else own._long(table)
        return Reading(TITLES[self.format], raw, self.pinned(question[0]))

    def _notices(self) -> Iterator[str]:
        """Of the columns that were left out, or passed over in spite of their names."""
        table, options = self.table, self.options
        if self.times and self.view is None:
            yield f"Counted each row as many times as its column {listed(self.times)} says."
        if self.item[1:] and options.item is None and self.item != table.indexed:
            joined = f"Joined the columns {listed(self.item)} to make each item's id."
            yield f"{joined} To use other columns, give --item."
        if self.across and getattr(options, self._flag) is None:
            extra = [c for c in self.spare if not names.is_unnamed(c) or table.sample[c].filled]
            if extra := [column for column in extra if column not in table.indexed]:
                left = f"Left out {counted(len(extra), 'column')} that did not look like votes"
                yield f"{left}: {listed(extra)}. To choose the columns, give --{self._flag} A,B,C."
        elif self.format == "long":
            for role, columns in zip(ROLES, (self.item, self.annotator, self.votes), strict=True):
                points = max([0, *(table.tip(column, role) for column in columns)])
                better = [column for column in self.spare if names.tip(column, role) > points]
                if better and getattr(options, role) is None:
                    yield (
                        f"Read the {role}s from {listed(columns)}, since the cells of "
                        f"{listed(better)} look less like {role}s. To change that, give --{role}."
                    )

    def _headers(self) -> list[Any]:
        """The names of the columns of votes, less a level of the header that they all share."""
        if self.item and not self.table.headed and self.table.path is not None:
            return list(range(len(self.votes)))
        pairs = [self.table.levels[c] for c in self.votes if c in self.table.levels]
        for level in (0, 1) if len(pairs) == len(self.votes) > 1 else ():
            if len({pair[level] for pair in pairs}) == 1:
                return [pair[1 - level] for pair in pairs]
        return list(self.votes)

    def _wide(self, table: Table) -> Wide:
        frame = table.frame if self.item or self.times else table.by_position()
        cells = frame if self.votes == tuple(frame.columns) else frame[list(self.votes)]
        cells = cells.set_axis(self._headers(), axis=1)
        if self.times:
            cells = cells.loc[cells.index.repeat(_counts(table, self.times)[:, 0])]
        return Wide(table, cells, table.ids_in(self.item) if self.item else None)

    def _long(self, table: Table) -> Long:
        frame, who = table.frame, table.ids_in(self.annotator) if self.annotator else None
        raw = Long(table, table.ids_in(self.item), who, frame[self.votes[0]], time=_times(table))
        raw = raw._replace(grid=self.in_grid or bool(self.view))
        raw = raw._replace(question=frame[self.question[0]]) if self.question else raw
        if self.times or self.across == "class":
            return self._spelt_out(raw, _counts(table, self.times or self.votes))
        if self.across is None:
            return raw
        label = in_turn([frame[column] for column in self.votes]).rename("the cells")
        heads = pd.Series(self._headers(), dtype=object, name=f"a column per {self.across}")
        raw = raw._replace(annotator=raw.item + 1) if self.across == "item" and who is None else raw
        raw = raw.take(np.tile(np.arange(len(frame)), len(heads)))._replace(label=label)
        raw = raw._replace(**{self.across: heads.repeat(len(frame))})
        return raw.take(~blanks(label)) if self.across == "item" else raw

    def _spelt_out(self, raw: Long, counts: np.ndarray) -> Long:
        """A row for each vote that is counted, and an empty one for a row that counts none."""
        counts = np.column_stack([counts, counts.sum(1) == 0])
        rows, place = np.divmod(np.arange(counts.size).repeat(counts.ravel()), counts.shape[1])
        raw = raw.take(rows)
        if self.times:
            return raw._replace(label=raw.label.where(place == 0))
        own, shared = names.without_shared(self.votes)
        bare = self.annotator or names.mentions(shared, "count") or names.tip(shared, "label") > 0
        cells = np.array([*class_names(own if bare else self.votes), None], object)[place]
        return raw._replace(label=pd.Series(cells, raw.rows, name="a column per class"))


def _times(table: Table) -> pd.Series | None:
    """The first column of times whose year comes first, so that their order is beyond doubt."""
    first = table.frame.iloc[:1, :40].to_dict("list")
    own = (c for c, cell in first.items() if cell and re.match(r"\d{4}-\d\d-\d\d.\d", str(cell[0])))
    return next((table.frame[column] for column in own), None)


def _counts(table: Table, columns: Columns) -> np.ndarray:
    """Rows x columns of counts, where an empty cell is 0."""
    found = []
    for column in columns:
        codes, values = encode_labels(table.frame[column], table)[:2]
        keys = [_AS_COUNTS.get(key, key) for key in map(label_key, values)]
        for place, key in enumerate(keys):
            if not isinstance(key, int) or not 0 <= key < 2**40:
                raise table.error(
                    f"{column!r} holds {values[place]!r}, which is not a count. Shares and "
                    "probabilities are not votes. For annotators' columns, give --format wide.",
                    table.frame.index[np.argmax(codes == place)],
                )
        found.append(np.array([*keys, 0])[codes])
    if (counts := np.stack(found, 1)).sum(dtype=float) > limits.COUNTED_VOTES:
        raise table.error(
            f"the counts come to over {limits.COUNTED_VOTES:,} votes, which is the limit. "
            "If they are no counts, give another --format."
        )
    return counts

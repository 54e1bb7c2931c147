"""Comparisons: a vote says which of two systems is better on a prompt, or that they tie.

To a method, an item is a pair on a prompt, and its classes are left, right and tie. A vote's
`value` holds its left and right system as they were shown, and 1 if that is not the item's order.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import listed
from blindens.data.ids import hashed, id_text, match_ids, noted
from blindens.data.votes import Votes
from blindens.io import names
from blindens.io.cells import Coded
from blindens.io.normalise import normalise
from blindens.io.reader import Reader
from blindens.io.sheets import ANSWER, named_column
from blindens.io.side import read_mapping
from blindens.io.sources.opening import is_tabled, table_in
from blindens.io.table import Options, Reading, Table
from blindens.kinds.base import Kind, Layout, placed
from blindens.kinds.labelling import Labelling, Traits
from blindens.kinds.readers.comparisons import (
    OPPOSITE,
    ComparisonVotes,
    folded,
    ids_of,
    item_keys,
    shown_in,
)
from blindens.kinds.readers.sides import COLUMNS, located, sides
from blindens.kinds.readers.verdicts import CLASSES, outcomes, worded
from blindens.stats.evidence import Evidence

if TYPE_CHECKING:
    from blindens._kernels.panel import Panel
    from blindens.data.vote_list import VoteList
    from blindens.methods.base.fitted import Fitted


ONE_SIDED = 20  # votes; if so many all go one way, the table lists the winner first


class ComparisonReader(Reader):
    """`--item` names the left system's column, the right one's, and then any of the prompt."""

    def table(self, table: Table, options: Options) -> Reading:
        return located(table, options)

    def array(self, array: np.ndarray, table: Table, options: Options) -> Reading:
        raise InputError(f"An array does not say what was compared. {COLUMNS}, in a frame.")

    def votes(self, reading: Reading, options: Options) -> Votes:
        raw: Any = reading.raw
        table, columns = raw.table, reading.pins["item"]
        frame = shown_in(table, columns)
        if (judges := len(raw.label) // len(frame)) > 1:  # each has a column
            frame = pd.concat([frame] * judges, ignore_index=True)
        shown = np.stack([frame[side].array.codes for side in CLASSES[:2]], dtype=np.int32)
        systems, codes = frame["left"].cat.categories, np.arange(len(frame), dtype=np.int32)
        if columns[2:] or options.repeats != "distinct":  # or else each may be on another prompt
            codes = pd.factorize(item_keys(frame))[0].astype(np.int32)
            rows = np.zeros(codes.max() + 1, np.int32)
            rows[codes] = np.arange(len(codes))
            frame = frame.iloc[rows]
        ids = ids_of(frame) if options.repeats == "error" else pd.RangeIndex(len(frame))
        coder = partial(outcomes, columns, shown, systems)
        votes = normalise(reading, options, coder, Coded(codes, ids))
        found, cast = folded(votes, frame, options.classes), votes.to_triples().label
        one_sided = len(cast) >= ONE_SIDED and not cast.any() and np.isin(*shown).any()
        if not one_sided and raw.label.name != columns[0]:
            return noted(found, *_fixed_sides(shown, systems))
        # Half are turned round, or the winner's place would pass for a bias toward it.
        notice = "The winner is always listed first, so position bias could not be measured."
        return noted(replace(found, turned=found.turned ^ (np.arange(len(cast)) % 2 > 0)), notice)

    def declared(self, votes: Any, classes: Any) -> Votes:
        if classes not in (votes.spelling, CLASSES.tolist()):
            raise InputError("The classes of comparisons are left, right and tie. Leave them out.")
        return votes

    def converted(self, votes: Votes, options: Options) -> Votes:
        raise InputError("These votes do not say what was compared. Read their source again.")

    def by_item(self, known: Any, votes: ComparisonVotes) -> Any:
        """By item id, or in a table like the votes'. The two sides may be either way round."""
        if is_tabled(known):
            known = self._verdicts_in(known, votes)
        known = pd.Series(known, dtype=object) if isinstance(known, Mapping) else known
        if not isinstance(known, pd.Series) or (match_ids(known.index, votes.items) >= 0).all():
            return known
        about = votes.about(votes.items).rename(columns={"left": "right", "right": "left"})
        rows = match_ids(known.index, ids_of(about[votes.matches.columns]))
        side = worded(known, votes.spelling)
        named = id_text(pd.Index(known.to_numpy())).isin(id_text(votes.systems))
        turned = (rows >= 0) & (side >= 0) & ~named
        label = known.astype(object).mask(turned, CLASSES[OPPOSITE[side]])
        return label.set_axis(np.where(rows >= 0, votes.items[rows], known.index))

    def _verdicts_in(self, source: Any, votes: ComparisonVotes) -> Any:
        if (table := table_in(source)) is None or not sides(table):
            return read_mapping(source, kind="item")
        table = table.with_index()
        label = table.find(ANSWER) or next(filter(names.is_truth, table.columns), None)
        ids = pd.Index(table.frame.get(table.find("item"), []))
        if (match_ids(ids, votes.items) >= 0).any():
            return named_column(source, label or "label")
        options = Options(kind="comparisons", label=label, classes=votes.spelling, repeats="all")
        found = self.votes(self.table(table, options), options)
        item, _, verdict = found.to_triples()
        return pd.Series(CLASSES[verdict], found.items[item])

    def spelt(self, known: pd.Series, votes: ComparisonVotes, what: str) -> pd.Series:
        """A verdict may be in any words that a vote may be in, such as the winner's name."""
        rows, text = match_ids(known.index, votes.items), id_text(pd.Index(known.to_numpy()))
        code, about = worded(text, votes.spelling), votes.about(votes.items[rows])
        for side, name in enumerate(CLASSES[:2]):
            named = id_text(votes.systems)[about[name].array.codes] == text
            code[named & ~text.isin(CLASSES)] = side
        if len(strays := known[(code < 0) & (rows >= 0)]):
            raise InputError(
                f"The {what} have {listed(strays.iloc[:1])} for {listed(strays.index[:1])}, which "
                "is neither side. Write left, right or tie, or the winner's name."
            )
        return pd.Series(CLASSES[code.clip(0)], known.index)


def _fixed_sides(shown: np.ndarray, systems: pd.Index) -> Iterator[str]:
    """A notice if a baseline is on the same side in every comparison."""
    for side, own in zip(CLASSES, shown, strict=False):
        if len(own) >= ONE_SIDED and (own == own[0]).all():
            yield (
                f"{listed(systems[own[:1]])} is always on the {side}, so its score cannot be told "
                "from position bias, and its interval stays wide. Judge some pairs in both orders."
            )
            return


@dataclass(frozen=True, kw_only=True, eq=False)
class ComparisonLabelling(Labelling):
    wording = "as comparisons"

    votes: ComparisonVotes

    def findings(self) -> pd.DataFrame:
        """The `winner` is missing where the two tie."""
        about = self.votes.about(self.votes.items)
        side = np.select([self.codes == 0, self.codes == 1], self.votes.pairs(), -1)
        winner = pd.Categorical.from_codes(side, about["left"].cat.categories)
        return pd.concat([super().findings(), about.assign(winner=winner)], axis=1)

    def traits(self, evidence: Evidence | None) -> Traits:
        """`position_bias` is how much more often the left of two equals wins than the right."""
        if (strengths := self.model.params.get("strengths")) is None:
            return Traits({})
        place = match_ids(self.votes.annotators, self.model.annotators)
        slope, bias, tie = strengths["habits"][place].astype(float).T
        half = (bias + strengths["lean"]) / 2
        leaning = 2 * np.sinh(half) / (2 * np.cosh(half) + np.exp(tie))
        precision = self.model.params["counts"]["habits"][place, 0, 0]
        backwards = slope * np.sqrt(precision) < -3
        return Traits({"position_bias": leaning, "reliability": slope}, backwards=backwards)


class Comparisons(Kind):
    name, default, baseline = "comparisons", "bradley_terry", "plurality"
    reader, labelling, listed = ComparisonReader(), ComparisonLabelling, True

    def layout(self, votes: Any, gold: np.ndarray | None) -> Layout:
        return {"spelling": votes.spelling}

    def reading_options(self, model: "Fitted") -> dict[str, object]:
        return {"classes": model.layout["spelling"]}

    def values(self, votes: Any) -> np.ndarray:
        return np.stack([*votes.shown(), votes.turned], 1)

    def encode_listed(
        self, votes: Any, rows: np.ndarray, panel: "VoteList", gold: np.ndarray, layout: Layout
    ) -> tuple["VoteList", np.ndarray]:
        keys, prompt = hashed(id_text(votes.systems)), votes.about(votes.items).get("prompt")
        question = panel.question if prompt is None else prompt.array.codes[rows].astype(np.int32)
        return replace(panel, keys=keys, question=question), gold

    def decode(
        self, model: "Fitted", votes: Votes, rows: np.ndarray, panel: "Panel", posterior: np.ndarray
    ) -> Labelling:
        table = placed(posterior.astype(np.float32, copy=False), rows, len(votes.items), 1 / 3)
        return ComparisonLabelling.of(model, votes, rows, probabilities=table)


KIND = Comparisons()

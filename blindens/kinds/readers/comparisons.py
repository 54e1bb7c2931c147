"""Comparisons as `Votes`: an item is two systems on a prompt, shown in either order."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from blindens._util.errors import InputError
from blindens._util.wording import counted, listed
from blindens.data.ids import id_text, match_ids, noted
from blindens.data.votes import Triples, Votes
from blindens.io import names
from blindens.io.cells import Coded, encode_ids
from blindens.io.normalise import long_votes
from blindens.io.reader import Reader
from blindens.io.sheets import ANSWER, named_column
from blindens.io.side import read_mapping
from blindens.io.sources.opening import is_tabled, open_source
from blindens.io.table import Options, Reading, Table, in_turn
from blindens.kinds.readers.sides import COLUMNS, located, sides
from blindens.kinds.readers.verdicts import UNKNOWN, WORDS, declared_words, key_of, outcomes

CLASSES = pd.Index(["left", "right", "tie"])
OPPOSITE = np.array([1, 0, 2, -1], np.int32)  # the last serves no vote
ONE_SIDED = 20  # votes; if so many all go one way, the table lists the winner first


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ComparisonVotes(Votes):
    """Votes on items that are each two systems on a prompt, in either order.

    An item's id joins its left system, its right one and any prompt with "|". A vote's class is in
    the item's terms, even if its judge saw the two the other way round.

    Attributes:
        matches: By item id, the categories `left`, `right` and any `prompt` and parts of it.
        turned: For each vote, whether its judge saw the item's left system on the right.
        spelling: The user's words for left, right and tie, if they were declared.
    """

    by_vote = ("turned",)

    matches: pd.DataFrame
    turned: np.ndarray
    spelling: list[Any] | None = None

    @property
    def systems(self) -> pd.Index:
        return self.matches["left"].cat.categories.rename("system")

    def about(self, items: pd.Index) -> pd.DataFrame:
        own = self.matches if items is self.matches.index else self.matches.loc[items]
        return own.reset_index(drop=True)

    def pairs(self) -> np.ndarray:
        """A row of each item's left system and one of its right, as positions in `systems`."""
        about = self.about(self.items)
        return np.stack([about[side].array.codes for side in CLASSES[:2]], dtype=np.int32)

    def shown(self) -> np.ndarray:
        """The two rows of `pairs` for each vote, with the sides as its judge saw them."""
        sides = self.pairs().take(self.to_triples().item, 1)
        return np.where(self.turned, sides[::-1], sides)

    def to_frame(self) -> pd.DataFrame:
        (item, annotator, label), (left, right) = self.to_triples(), self.shown()
        frame = {"annotator": self.annotators[annotator], "left": self.systems[left]}
        frame["right"] = self.systems[right]
        frame["label"] = self.classes[np.where(self.turned, OPPOSITE[label], label)]
        prompts = self.about(self.items).drop(columns=CLASSES[:2]).items()
        return pd.DataFrame(frame | {name: np.asarray(cells)[item] for name, cells in prompts})


class ComparisonReader(Reader):
    """`--item` names the left system's column, the right one's, and then any of the prompt."""

    def table(self, table: Table, options: Options) -> Reading:
        return located(table, options)

    def array(self, array: np.ndarray, table: Table, options: Options) -> Reading:
        raise InputError(f"An array does not say what was compared. {COLUMNS}, in a frame.")

    def votes(self, reading: Reading, options: Options) -> Votes:
        raw: Any = reading.raw
        table, columns = raw.table, reading.pins["item"]
        coded = _Rows.of(table, columns, len(raw.label) // len(table.frame))
        notices = [*table.notices]
        left, right, *_ = coded.parts.values()
        shown, systems = np.stack([left.codes, right.codes]), left.values
        label = Coded(outcomes(reading, shown, systems, options, notices), CLASSES)
        rows = codes = np.arange(len(label.codes), dtype=np.int32)
        if columns[2:] or options.repeats != "distinct":  # or else each may be on another prompt
            codes = pd.factorize(coded.key())[0].astype(np.int32)
            rows = np.zeros(codes.max() + 1, np.int32)
            rows[codes] = np.arange(len(codes))
        ids = coded.ids(rows) if options.repeats == "error" else pd.RangeIndex(len(rows))
        votes = long_votes(reading, Coded(codes, ids), label, options, notices)
        found, cast = _folded(votes, coded, rows, options.classes), votes.to_triples().label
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
        rows = match_ids(known.index, _ids([about[name].array for name in votes.matches]))
        words = WORDS | declared_words(votes.spelling)
        side = np.array([words.get(key_of(cell), -1) for cell in known], int)
        named = id_text(pd.Index(known.to_numpy())).isin(id_text(votes.systems))
        label = known.astype(object).mask(
            (rows >= 0) & (side >= 0) & ~named, CLASSES[OPPOSITE[side]]
        )
        return label.set_axis(np.where(rows >= 0, votes.items[rows], known.index))

    def _verdicts_in(self, source: Any, votes: ComparisonVotes) -> Any:
        table = open_source(source)
        if not isinstance(table, Table) or not sides(table):
            return read_mapping(source, kind="item")
        table = table.with_index()
        label = table.find(ANSWER) or next(filter(names.is_truth, table.columns), None)
        if (
            table.has("item")
            and (match_ids(pd.Index(table.frame[table.find("item")]), votes.items) >= 0).any()
        ):
            return named_column(source, label or "label")
        options = Options(kind="comparisons", label=label, classes=votes.spelling, repeats="all")
        found = self.votes(self.table(table, options), options)
        item, _, verdict = found.to_triples()
        return pd.Series(CLASSES[verdict], found.items[item])

    def spelt(self, known: pd.Series, votes: ComparisonVotes, what: str) -> pd.Series:
        """A verdict may be in any words that a vote may be in, such as the winner's name."""
        rows, text = match_ids(known.index, votes.items), id_text(pd.Index(known.to_numpy()))
        words = {**WORDS, **declared_words(votes.spelling)}
        code = np.array([words.get(key_of(cell), UNKNOWN) for cell in text], int)
        about = votes.about(votes.items[rows])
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


@dataclass(frozen=True)
class _Rows:
    """Each vote's `left` and `right` system, and any parts of its prompt, by their names."""

    parts: dict[str, Coded]

    @classmethod
    def of(cls, table: Table, columns: tuple[Any, ...], times: int) -> "_Rows":
        frame = table.frame
        both = encode_ids(in_turn([frame[c] for c in columns[:2]]), table, sort=True)
        left, right = both.codes.reshape(2, -1)
        parts = [Coded(left, both.values), Coded(right, both.values)]
        parts += [encode_ids(frame[column], table, sort=True) for column in columns[2:]]
        for column, part in zip(columns, parts, strict=True):
            if len(empty := np.flatnonzero(part.codes < 0)):
                cure = "Fill it in, or remove the row."
                raise table.error(f"{column!r} is empty. {cure}", frame.index[empty[0]])
        if len(same := np.flatnonzero(left == right)):
            raise table.error(
                f"{listed(both.values[left[same[:1]]])} is compared with itself, as in "
                f"{counted(len(same), 'row')} in all. Remove such rows, or name the two apart.",
                frame.index[same[0]],
            )
        titles = "left", "right", "prompt", *map(str, columns[3:])
        tiled = (Coded(np.tile(codes.astype(np.int32), times), ids) for codes, ids, _ in parts)
        return cls(dict(zip(titles, tiled, strict=False)))

    def key(self) -> np.ndarray:
        """A number for each item and order. Its last bit is the order."""
        (left, systems, _), (right, _, _), *rest = self.parts.values()
        key = np.minimum(left, right).astype(np.int64) * len(systems) + np.maximum(left, right)
        for codes, ids, _ in rest:
            key = pd.factorize(key, sort=True)[0] if key.max() >= 2**31 else key
            key = key * len(ids) + codes
        return 2 * key + (left > right)

    def columns(self, rows: np.ndarray) -> dict[str, pd.Categorical]:
        return {
            k: pd.Categorical.from_codes(own.codes[rows], own.values)
            for k, own in self.parts.items()
        }

    def ids(self, rows: np.ndarray) -> pd.Index:
        return _ids(list(self.columns(rows).values()))


def _ids(columns: list[pd.Categorical]) -> pd.Index:
    """The names joined by "|". One within a name is escaped, so that no two items share an id."""
    text = (id_text(own.categories).str.replace(r"([|\\])", r"\\\1", regex=True) for own in columns)
    parts = [
        pa.array(x, pa.large_string()).take(own.codes) for x, own in zip(text, columns, strict=True)
    ]
    return pd.Index(
        pc.binary_join_element_wise(*parts, pa.scalar("|", pa.large_string())).to_pandas()
    )


def _folded(votes: Votes, coded: _Rows, rows: np.ndarray, spelling: Any) -> ComparisonVotes:
    """Make one item of the two orders of a pair. `rows` has a row of each of the votes' items.

    The item has the order that was shown or, if both were, that of the systems' names.
    """
    order = np.argsort(key := coded.key()[rows])
    starts = np.diff(key[order] >> 1, prepend=-1) > 0
    folded, first = np.empty(len(key), np.int32), order[starts]
    folded[order] = np.cumsum(starts) - 1
    item, annotator, label = votes.to_triples()
    turned = (key != key[first][folded])[item]
    label = np.where(turned, OPPOSITE[label], label)
    columns = coded.columns(rows[first])
    matches = pd.DataFrame(columns, _ids(list(columns.values())))
    parts: dict[str, Any] = {entry.name: getattr(votes, entry.name) for entry in fields(Votes)}
    parts |= {"items": matches.index, "_codes": Triples(folded[item], annotator, label)}
    return ComparisonVotes(**parts, matches=matches, turned=turned, spelling=spelling)

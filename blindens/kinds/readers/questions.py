"""Several questions on each item: their classes, and their true labels."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import few
from blindens.data.ids import id_text, match_ids, with_classes
from blindens.data.votes import QuestionVotes, Votes
from blindens.io import names
from blindens.io.cells import Coded, clean_ids, encode_labels
from blindens.io.classes import to_classes
from blindens.io.layouts.layout import Layout
from blindens.io.normalise import normalise
from blindens.io.reader import Reader
from blindens.io.sample import factorized
from blindens.io.sources.opening import from_frame, is_tabled, open_source
from blindens.io.table import Long, Options, Reading, Table
from blindens.io.values import blanks, label_key
from blindens.kinds.readers import ticks

MOST_CLASSES = 200  # of one question; its matrices grow with the square


class QuestionReader(Reader):
    """Each reading is `Long`, with a `question` in every row."""

    def table(self, table: Table, options: Options) -> Reading:
        reading = super().table(table, options)
        if not isinstance(reading.raw, Long) or reading.raw.question is None:
            raise table.error(
                f"cannot tell the questions. {table.described} Give the columns item, annotator, "
                "question and label; or name them with --item, --annotator and --question."
            )
        return reading

    def array(self, array: np.ndarray, table: Table, options: Options) -> Reading:
        if array.ndim != 3:
            raise InputError(
                f"An array of several questions must be items x annotators x questions; this has "
                f"shape {array.shape}. Or give a frame of item, annotator, question and label."
            )
        item, who, question = (
            pd.Series(axis.ravel()) for axis in np.indices(array.shape, np.int32)
        )
        label = pd.Series(array.ravel(), item.to_numpy())
        return Reading("array", Long(table, item, who, label, grid=True, question=question), {})

    def votes(self, reading: Reading, options: Options) -> Votes:
        raw, found = ticks.as_questions(reading.raw, options)  # type: ignore[arg-type]
        if isinstance(options.classes, Mapping):  # those of a tick-all question are its options
            own = {name: each for name, each in options.classes.items() if name not in found}
            options = replace(options, classes=own or None)
        votes = normalise(reading._replace(raw=raw), options, _coded)
        parts: dict[str, Any] = {entry.name: getattr(votes, entry.name) for entry in fields(Votes)}
        asked = QuestionVotes(**parts, ticks=found)
        return self.declared(asked, options.classes)

    def declared(self, votes: QuestionVotes, classes: Any) -> Votes:
        """A mapping gives each question's own classes, and a list those of all together."""
        if not isinstance(classes, Mapping):
            return votes if classes is None else with_classes(votes, classes)
        asked = votes.items.levels[1]
        place = match_ids(pd.Index(list(classes)), asked)
        if (place < 0).any():
            raise InputError(f"classes names {few(classes)}, but the questions are {few(asked)}.")
        own = {asked[k]: list(each) for k, each in zip(place, classes.values(), strict=True)}
        every = _union([*own.values(), votes.classes.tolist()])
        return replace(with_classes(votes, every), declared=own)  # type: ignore[call-arg]

    def by_item(self, known: Any, votes: QuestionVotes) -> pd.Series:
        """By pairs, or from a table with a column of questions or a column for each."""
        table = _known_table(known)
        own = pd.Index([*votes.items.levels[1], *votes.ticks], dtype=object)
        raw: Any = _known(table, own).read(table).raw
        raw = ticks.as_questions(raw, Options(ticks=votes.ticks), find=False)[0]
        raw = raw.take(~blanks(raw.label))
        levels = []
        for cells, level in zip((raw.item, raw.question), votes.items.levels, strict=True):
            codes, ids = factorized(cells)
            ids = clean_ids(pd.Index(ids), table)
            place = match_ids(ids, level)
            levels.append(
                np.where(place < 0, ids.astype(object), level[place].astype(object))[codes]
            )
        return pd.Series(raw.label.to_numpy(object), pd.MultiIndex.from_arrays(levels), object)

    def spelt(self, known: pd.Series, votes: QuestionVotes, what: str) -> pd.Series:
        """True and 1 stand for a tick."""
        options = [question for own in votes.ticks.values() for question in own.values()]
        words = {"true": ticks.YES, 1: ticks.YES, "false": ticks.NO, 0: ticks.NO}
        ticked = known.index.get_level_values(1).isin(options)
        return known.mask(ticked, known[ticked].map(lambda x: words.get(label_key(x), x)))


def _known(table: Table, questions: pd.Index) -> Layout:
    """Where a table of true labels has them: beside a column of questions, or in one for each."""
    asked = [c for c in table.columns if names.means(c, "question")]
    item = (
        names.named_for([c for c in table.columns if c not in asked[-1:]], "item") or table.columns
    )[0]
    rest = [column for column in table.columns if column != item]
    layout = Layout(
        format="long", table=table, options=Options(kind="questions"), item=(item,), votes=()
    )
    if own := [c for c in rest if match_ids(pd.Index([c]), questions)[0] >= 0]:
        return replace(layout, votes=tuple(own), across="question")
    rest = [column for column in rest if column not in asked]
    labels = [
        *filter(names.is_truth, rest),
        *names.named_for(rest, "label"),
        *rest * (len(rest) == 1),
    ]
    if not labels or asked[-1:] in ([], [item]):
        raise table.error(
            f"there are no true labels for the questions {few(questions)}. Give the columns item, "
            "question and label, or item and a column for each question."
        )
    return replace(layout, votes=(labels[0],), question=(asked[-1],))


def _known_table(known: Any) -> Table:
    if isinstance(known, Mapping):
        nested = [(item, own) for item, own in known.items() if isinstance(own, Mapping)]
        known = {(i, q): label for i, own in nested for q, label in own.items()} or known
        known = pd.Series(list(known.values()), pd.Index(list(known)), object)
    if isinstance(known, pd.Series):
        if known.index.nlevels == 1 and all(isinstance(key, tuple) for key in known.index):
            known = known.set_axis(pd.MultiIndex.from_tuples(known.index, names=[0, 1]))
        if known.index.nlevels == 2:
            known = known.rename("label").rename_axis(["item", "question"]).reset_index()
    found = open_source(known) if is_tabled(known) else None
    if not isinstance(found, Table):
        raise InputError(
            "With several questions, give true labels by (item, question), or as a table with the "
            "columns item, question and label."
        )
    if (
        found.ids is not None
        and not any(found.ids.names)
        and not names.named_for(found.columns, "item")
    ):
        found = from_frame(known.rename_axis("item").reset_index())
    return found.with_index()


def _union(lists: list[list[Any]]) -> pd.Index:
    every = {label_key(name): name for own in lists[::-1] for name in own}
    order = dict.fromkeys(label_key(name) for own in lists for name in own)
    return pd.Index([every[key] for key in order])


def _coded(raw: Any, options: Options, notices: list[str]) -> Coded:
    """Each question's classes are read on their own, so that numbers stay numbers beside words."""
    spelt, (question, asked) = encode_labels(raw.label, raw.table), factorized(raw.question)
    listed = options.classes if isinstance(options.classes, Mapping) else {}
    declared = {str(name).strip(): list(classes) for name, classes in listed.items()}
    order = np.argsort(question, kind="stable")
    edges = np.searchsorted(question[order], np.arange(len(asked) + 1))
    found: list[tuple[np.ndarray, Coded]] = []
    for number, name in enumerate(id_text(pd.Index(asked))):
        rows = order[edges[number] : edges[number + 1]]
        codes, used = pd.factorize(spelt.codes[rows], sort=True)
        skip = int(used[0] < 0)
        own = Coded(codes - skip, [spelt.values[k] for k in used[skip:]])
        settings = replace(options, classes=declared.get(name) if listed else options.classes)
        row_of = raw.label.index[rows].__getitem__
        own = to_classes(own, raw.table, settings, wide=raw.grid, row_of=row_of, notices=notices)
        if len(np.unique(own.codes)) > MOST_CLASSES:
            raise raw.table.error(
                f"the question {name!r} has over {MOST_CLASSES} classes. Leave it out, and read it "
                "alone with --question, or with --kind answers."
            )
        found.append((rows, own))
    notices[:] = dict.fromkeys(notices)
    classes = _union([own.values.tolist() for _, own in found])
    if classes.dtype.kind in "iuf" and options.classes is None:
        classes = classes.sort_values()
    place = {label_key(name): k for k, name in enumerate(classes.tolist())}
    codes = np.full(len(question), -1, np.int32)
    for rows, own in found:
        codes[rows] = np.array([*(place[label_key(name)] for name in own.values.tolist()), -1])[
            own.codes
        ]
    if len(lost := np.flatnonzero(blanks(raw.question) & ~blanks(raw.label))):
        raise raw.table.error("this vote has no question. Fill it in.", raw.label.index[lost[0]])
    return Coded(codes, classes)

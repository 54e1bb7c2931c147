"""Several questions: each pair of an item and a question gets one of that question's classes.

A method sees each pair as an item, with its classes numbered within the question.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import counted, few
from blindens.data.ids import id_text, match_classes, match_ids, noted, with_classes
from blindens.data.selection import Selection
from blindens.data.votes import QuestionVotes, Votes
from blindens.io import names
from blindens.io.cells import Coded, clean_ids, encode_labels
from blindens.io.classes import to_classes
from blindens.io.layouts.layout import Layout as TableLayout
from blindens.io.normalise import normalise
from blindens.io.reader import Reader
from blindens.io.sample import factorized
from blindens.io.sources.opening import from_frame, table_in
from blindens.io.table import Long, Options, Reading, Table
from blindens.io.values import blanks, label_key
from blindens.kinds.base import Kind, Layout
from blindens.kinds.labelling import Labelling
from blindens.kinds.readers import ticks
from blindens.stats.agreement import Agreement, within_strata

if TYPE_CHECKING:
    from blindens._kernels.panel import Panel
    from blindens.data.vote_list import VoteList
    from blindens.methods.base.fitted import Fitted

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
        item, who, question = map(pd.Series, np.indices(array.shape, np.int32).reshape(3, -1))
        label = pd.Series(array.ravel(), item.to_numpy())
        return Reading("array", Long(table, item, who, label, grid=True, question=question), {})

    def votes(self, reading: Reading, options: Options) -> Votes:
        raw, found = ticks.as_questions(reading.raw, options)  # type: ignore[arg-type]
        if isinstance(options.classes, Mapping):  # those of a tick-all question are its options
            own = {name: each for name, each in options.classes.items() if name not in found}
            options = replace(options, classes=own or None)
        votes = normalise(reading._replace(raw=raw), options, _coded)
        return self.declared(QuestionVotes(**votes._parts(), ticks=found), options.classes)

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
            matched = np.where(place < 0, ids.astype(object), level[place].astype(object))
            levels.append(matched[codes])
        return pd.Series(raw.label.to_numpy(object), pd.MultiIndex.from_arrays(levels), object)

    def spelt(self, known: pd.Series, votes: QuestionVotes, what: str) -> pd.Series:
        """True and 1 stand for a tick."""
        options = [question for own in votes.ticks.values() for question in own.values()]
        words = {"true": ticks.YES, 1: ticks.YES, "false": ticks.NO, 0: ticks.NO}
        ticked = known.index.get_level_values(1).isin(options)
        return known.mask(ticked, known[ticked].map(lambda x: words.get(label_key(x), x)))


@dataclass(frozen=True, kw_only=True, eq=False)
class QuestionLabelling(Labelling):
    wording, score = "with {questions}", "micro_f1"

    votes: QuestionVotes

    def with_gold(self, gold: np.ndarray) -> Self:
        votes, (item, _, label) = self.votes, self.votes.to_triples()
        place = votes.question * len(votes.classes)
        found = super().with_gold(gold)
        if not (new := (gold >= 0) & ~np.isin(place + gold, place[item] + label)).any():
            return found
        notice = f"{few(votes.items[new])} have a gold label that no vote on their question has."
        return replace(found, votes=noted(votes, notice))

    def possible(self, rows: np.ndarray) -> np.ndarray:
        question, number = _numbering(self.votes, self.model.layout)
        return (number[question[rows], :-1] >= 0) | (self.probabilities[rows] > 0)

    def context(self, rows: np.ndarray) -> np.ndarray:
        question, number = _numbering(self.votes, self.model.layout)
        return 1.0 * (question[rows, None] == np.arange(len(number) - 1))

    @property
    def ids(self) -> pd.Index:
        return self.votes.items

    def choices(self, items: pd.Index) -> list[pd.Index]:
        asked, offered = self.model.layout["questions"], self.model.layout["offered"]
        each = [*(self.model.classes[own[own >= 0]] for own in offered), self.model.classes[:0]]
        return [each[question] for question in match_ids(items.get_level_values(1), asked)]

    def scores(self, truth: np.ndarray, classes: pd.Index) -> dict[str, float]:
        """Micro-F1 gives no credit for a right "no" to a yes-or-no question."""
        rows = np.flatnonzero(truth >= 0)
        no = match_classes(pd.Index([0, "no"]), self.votes.classes)
        binary = (self.probabilities[rows] > 0).sum(1) <= 2
        said, true = (~(binary & np.isin(x[rows], no)) for x in (self.codes, truth))
        f1 = 2 * np.sum(said & (self.codes == truth)[rows]) / max(1, said.sum() + true.sum())
        return super().scores(truth, classes) | {"micro_f1": float(f1)}

    def agreement(self) -> Agreement:
        item, _, label = self.votes.to_triples()
        return within_strata(item, label, self.votes.question[item])


class Questions(Kind):
    name, reader, default, baseline = "questions", QuestionReader(), "hierarchical", "plurality"
    labelling, listed = QuestionLabelling, True

    def reading_options(self, model: "Fitted") -> dict[str, object]:
        return {"ticks": model.layout["ticks"]}

    def conformed(self, model: "Fitted", votes: Votes) -> Votes:
        new = votes.classes[match_classes(votes.classes, model.classes) < 0]
        return with_classes(votes, [*model.classes, *new])

    def unfitted(self, model: "Fitted", votes: Votes, gold: np.ndarray) -> pd.Index:
        (item, _, label), (question, number) = votes.to_triples(), _numbering(votes, model.layout)
        item, label = np.append(item, np.flatnonzero(gold >= 0)), np.append(label, gold[gold >= 0])
        new = number[question[item], label] < 0
        pairs = votes.items[item[new]].get_level_values(1), votes.classes[label[new]]
        return pd.MultiIndex.from_arrays(pairs).unique()

    def layout(self, votes: Votes, gold: np.ndarray | None) -> Layout:
        """The questions, and each one's classes as positions in those of all, padded with -1."""
        assert isinstance(votes, QuestionVotes)
        (item, _, label), asked = votes.to_triples(), votes.items.levels[1]
        offered = np.zeros((len(asked), len(votes.classes)), bool)
        offered[votes.question[item], label] = True
        if gold is not None:
            offered[votes.question[gold >= 0], gold[gold >= 0]] = True
        for name, classes in votes.declared.items():
            offered[asked.get_loc(name), match_classes(pd.Index(classes), votes.classes)] = True
        # A question that got one answer throughout may get the other from new votes.
        pairs = offered[offered.sum(1) == 2]
        for number in np.flatnonzero(offered.sum(1) == 1):
            if len(like := np.unique(pairs[(pairs & offered[number]).any(1)], axis=0)) == 1:
                offered[number] = like[0]
        order = np.argsort(~offered, 1, stable=True)[:, : offered.sum(1).max()]
        places = np.where(np.take_along_axis(offered, order, 1), order, -1)
        return {"questions": asked, "offered": places, "ticks": dict(votes.ticks)}

    def size(self, votes: Votes, selection: Selection, layout: Layout) -> tuple[int, int, int]:
        questions, classes = layout["offered"].shape
        return len(selection.items), (len(selection.annotators) + 1) * questions, classes + 1

    def encode_listed(
        self, votes: Votes, rows: np.ndarray, panel: "VoteList", gold: np.ndarray, layout: Layout
    ) -> tuple["VoteList", np.ndarray]:
        """A question or a class that the model lacks gets the number 0, and `decode` ignores it."""
        (question, number), offered = _numbering(votes, layout), layout["offered"]
        question, classes = question[rows], offered.shape[1]
        label = number[question[panel.item], panel.label].clip(0)
        parts = {"label": label, "question": question.clip(0), "offered": offered}
        return replace(panel, classes=classes, **parts), number[question, gold]

    def decode(
        self, model: "Fitted", votes: Votes, rows: np.ndarray, panel: "Panel", posterior: np.ndarray
    ) -> Labelling:
        (item, _, label), (question, number) = votes.to_triples(), _numbering(votes, model.layout)
        table = np.zeros((len(votes.items), len(votes.classes) + 1), np.float32)
        table[rows[:, None], model.layout["offered"][question[rows]]] = posterior
        table = np.ascontiguousarray(table[:, :-1])
        if len(new := np.unique(item[number[question[item], label] < 0])):
            table[new], own = 0, np.isin(item, new)
            np.add.at(table, (item[own], label[own]), 1)
            table[new] /= table[new].sum(1, keepdims=True)
            votes = noted(
                votes,
                f"Counted every vote the same on {counted(len(new), 'item')} with a question or a "
                f"class that the fit did not see: {few(votes.items[new])}.",
            )
        if len(bare := np.flatnonzero(~table.any(1))):
            usual = pd.DataFrame(table).groupby(question).sum().loc[question[bare]] + 1e-30
            table[bare] = usual.div(usual.sum(axis=1), axis=0)
        return QuestionLabelling.of(model, votes, rows, probabilities=table)


def _numbering(votes: Votes, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Each item's question in the layout, and each class's number within each question, or -1."""
    assert isinstance(votes, QuestionVotes)
    question = match_ids(votes.items.levels[1], layout["questions"])[votes.question]
    number = np.full((len(layout["questions"]) + 1, len(votes.classes) + 1), -1, np.int32)
    row, place = np.nonzero(layout["offered"] >= 0)
    number[row, layout["offered"][row, place]] = place
    return question.astype(np.int32), number


def _known(table: Table, questions: pd.Index) -> TableLayout:
    """Where a table of true labels has them: beside a column of questions, or in one for each."""
    asked = [c for c in table.columns if names.means(c, "question")]
    others = [column for column in table.columns if column not in asked[-1:]]
    item = (names.named_for(others, "item") or table.columns)[0]
    rest, options = [c for c in table.columns if c != item], Options(kind="questions")
    layout = TableLayout(format="long", table=table, options=options, item=(item,), votes=())
    if own := [c for c in rest if match_ids(pd.Index([c]), questions)[0] >= 0]:
        return replace(layout, votes=tuple(own), across="question")
    rest = [column for column in rest if column not in asked]
    labels = [*filter(names.is_truth, rest), *names.named_for(rest, "label")]
    labels = rest if len(rest) == 1 else labels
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
    if (found := table_in(known)) is None:
        raise InputError(
            "With several questions, give true labels by (item, question), or as a table with the "
            "columns item, question and label."
        )
    unnamed = found.ids is not None and not any(found.ids.names)
    if unnamed and not names.named_for(found.columns, "item"):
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
        new = [place[label_key(name)] for name in own.values.tolist()]
        codes[rows] = np.array([*new, -1])[own.codes]
    if len(lost := np.flatnonzero(blanks(raw.question) & ~blanks(raw.label))):
        raise raw.table.error("this vote has no question. Fill it in.", raw.label.index[lost[0]])
    return Coded(codes, classes)


KIND = Questions()

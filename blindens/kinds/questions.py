"""Several questions: each pair of an item and a question gets one of that question's classes.

A method sees each pair as an item, with its classes numbered within the question.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from blindens._util.wording import counted, few
from blindens.data.ids import match_classes, match_ids, noted, with_classes
from blindens.data.selection import Selection
from blindens.data.votes import QuestionVotes, Votes
from blindens.kinds.base import Kind, Layout
from blindens.kinds.labelling import Labelling
from blindens.kinds.readers.questions import QuestionReader
from blindens.stats.agreement import Agreement, within_strata

if TYPE_CHECKING:
    from blindens._kernels.panel import Panel
    from blindens.data.vote_list import VoteList
    from blindens.methods.base.fitted import Fitted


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


KIND = Questions()

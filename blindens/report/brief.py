"""What every account of a result leads with: the answer, how sure it is, and what to do next."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from blindens._util.wording import counted
from blindens.assess.audit import Auditor
from blindens.assess.class_trust import ClassTrust
from blindens.assess.forecasts import Forecast, blind_forecasts, measured_forecasts
from blindens.assess.means import MeanAuditor
from blindens.assess.scores import Comparison, on_gold
from blindens.assess.trust import Trust
from blindens.data.votes import QuestionVotes
from blindens.report import advice, measured, views
from blindens.report.advice import Point
from blindens.report.board import Board
from blindens.report.text import named, number, plain, ranged, sentences, spanned

MOST_CLASSES = 4  # that the answer names
WIDEST_RANGE = 0.5  # of an annotator who is known well enough to be called the best or the worst


@dataclass(frozen=True)
class Brief:
    """A result in a manager's words. The terminal, the page and a notebook all show it.

    Attributes:
        trust: The labels and their annotators.
        board: What there is to say about systems.
        audit: What checked items show, if there are any.
        comparison: The scores against a truth, if one was given.
        precision: How often the labels that an audit accepts must be right.
        prices: What each annotator's vote costs.
    """

    trust: Trust
    board: Board
    audit: Auditor | None = None
    comparison: Comparison | None = None
    precision: float = 0.95
    prices: object = None

    @cached_property
    def answer(self) -> Point:
        """Which system is best or, with no systems, what the labels are."""
        found, audit = self.trust.labelling, self.audit
        if self.board.leaders is not None:
            return Point(self.board.lead(), self.board.upset(), "leaderboard")
        mean = ""
        if isinstance(audit, MeanAuditor):
            mean = f"The true mean is {spanned(*audit.mean().iloc[0, :3])}."
        count = int(found.labelled.sum())
        if found.is_number:
            labels = found.labels()
            span = f"from {number(labels.min())} to {number(labels.max())}"
            return Point(f"Rated {counted(count, 'item')}, {span}.", mean, "doubtful")
        what = "answer" if isinstance(found.votes, QuestionVotes) else "item"
        headline = f"Labelled {counted(count, what)}{self._shares()}."
        if not isinstance(self.trust, ClassTrust) or not len(found.votes):
            return Point(headline, mean, "doubtful")
        return Point(headline, sentences(mean, self.overruling), "doubtful")

    @cached_property
    def certainty(self) -> Point:
        """How good the labels are, and whether that is measured."""
        if (audit := self.audit) is not None:
            return self._measured(audit)
        if (truth := self.comparison) is not None:
            headline, plainly = measured.against_baseline(truth)
            detail = (
                f"That is measured on the {counted(truth.items, 'item')} whose truth you gave, "
                f"where {truth.baseline} scores {plainly}."
            )
            return Point(headline, detail, "scores")
        if doubt := self.trust.unsettled:
            return Point("Not sure.", doubt, "together" if len(self.table) else "doubtful")
        checks = sum(len(correction["checks"]) for correction in self.trust.model.corrections)
        basis = "The votes alone cannot show a mistake that most annotators share."
        if self.board.leaders is not None:
            basis = "A bias that all the judges share would not show in this ranking."
        elif checks:
            basis = f"The labels are corrected by {counted(checks, 'earlier check')}."
        return Point("Not measured yet.", sentences(self._estimate(), basis), "doubtful")

    @cached_property
    def steps(self) -> list[Point]:
        """What to do, the most pressing first."""
        trust, audit = self.trust, self.audit
        rivals = advice.on_rivals(self.board)
        panel = [*advice.on_annotators(trust, self.table), *advice.on_groups(trust)]
        if audit is None:
            first = advice.without_audit(trust, self.comparison)
            return [*first, *rivals, *panel, *advice.on_dependence(trust)]
        return [
            *rivals,
            *advice.with_audit(audit, self.precision),
            *panel,
            *advice.on_cost(audit, self.prices),
            *advice.on_more_checks(self.plans),
        ]

    @cached_property
    def notices(self) -> list[str]:
        """A doubt about who is right is left to `certainty`, where a measurement replaces it."""
        found = [*(self.audit.checks.notices if self.audit else ()), *self.trust.notices]
        found += self.comparison.notices if self.comparison else ()
        limited = getattr(self.trust.model.method, "tol", 0) > 0
        if limited and self.trust.diagnostics.get("converged") is False:
            found.append("The fit stopped before it had converged. Raise the method's max_iter.")
        return [notice for notice in dict.fromkeys(found) if notice != self.trust.unsettled]

    @cached_property
    def table(self) -> pd.DataFrame:
        """The annotators, with measured accuracies wherever the checks give them."""
        return views.annotators(self.trust, self.audit)

    @cached_property
    def plans(self) -> list[Forecast]:
        """What checking 50, 100 or 200 more items would buy."""
        if self.trust.votes.open_ended or self.comparison:
            return []
        if self.audit is None:
            return blind_forecasts(self.trust.labelling, self.precision, level=0.95)
        return measured_forecasts(self.audit, self.precision)

    @cached_property
    def gain(self) -> str:
        """What an audit shows the labels to have gained on majority vote, and from the checks."""
        if (audit := self.audit) is None:
            return ""
        compared = "" if audit.labelling.is_number else measured.how_labels_compare(audit)
        return sentences(compared, measured.what_was_gained(audit))

    @property
    def annotators(self) -> str:
        """The best and the worst annotator, and the flagged ones.

        Each is chosen by the cautious end of its range, so that a few lucky votes do not count.
        """
        (merit, low, high), table = self.trust.merits, self.table
        known, ends = table[table[high] - table[low] < WIDEST_RANGE], ""
        pair = known.iloc[[np.argmax(known[low]), np.argmin(known[high])] if len(known) else []]
        if len(pair) and pair[merit].iloc[0] > pair[merit].iloc[1]:
            spelt = "{:.0%} right" if merit == "accuracy" else f"{merit} {{:.2f}}"
            best, worst = (f"{plain(n, 40)} ({spelt.format(x)})" for n, x in pair[merit].items())
            basis = "On the checks" if pair["checked"].all() else "Going by the votes"
            ends = f"{basis}, the best is {best} and the worst {worst}."
        flagged = (
            f"Flagged as {flag}: {named(table.index[marked])}."
            for flag, marked in self.trust.flags.items()
            if marked.any()
        )
        return sentences(ends, *flagged)

    @property
    def overruling(self) -> str:
        assert isinstance(self.trust, ClassTrust)
        if not (count := self.trust.overruled):
            return "No label goes against the most popular vote."
        return (
            f"{counted(count, 'label')} ({count / self.trust.labelling.labelled.sum():.1%}) "
            f"{'goes' if count == 1 else 'go'} against the most popular vote."
        )

    @cached_property
    def gold(self) -> str:
        """How the votes fared on the gold, unless the gold has corrected the labels."""
        trust = self.trust
        votes, right = on_gold(trust.labelling)
        if trust.votes.open_ended or trust.model.corrections or not votes.any():
            return ""
        return (
            f"On {counted(int(np.sum(trust.labelling.known >= 0)), 'gold item')}, "
            f"{right.sum() / votes.sum():.1%} of the votes are right. That is no audit: the fit "
            "saw these items, and they may not be typical."
        )

    @property
    def source(self) -> str:
        """What was read, and which method labelled it."""
        votes, (items, annotators, classes) = self.trust.votes, self.trust.votes.shape
        items, questions = (
            map(len, votes.items.levels) if isinstance(votes, QuestionVotes) else (items, 1)
        )
        what = self.trust.labelling.wording.format(
            classes=counted(classes, "class"), questions=counted(questions, "question")
        )
        who = "unnamed annotators" if votes.anonymous else counted(annotators, "annotator")
        saved = ", as fitted before" if self.trust.labelling.fit is None else ""
        return (
            f"{votes.source}: {counted(len(votes), 'vote')} by {who} on {counted(items, 'item')}, "
            f"{what}. The method is {self.trust.diagnostics['method']}{saved}."
        )

    def _shares(self) -> str:
        """The commonest classes: as an audit measures them, or else among the labels."""
        votes = self.trust.votes
        if votes.open_ended or isinstance(votes, QuestionVotes):
            return ""
        if self.audit is None:
            shares = self.trust.labelling.labels().value_counts(normalize=True)
        else:
            shares = self.audit.shares()["share"].sort_values(ascending=False, kind="stable")
        shares = shares[shares > 0]
        if not 0 < len(shares) <= MOST_CLASSES:
            return f", in {counted(len(shares), 'class')}" * bool(len(shares))
        listed = ", ".join(f"{plain(name, 24)} ({share:.0%})" for name, share in shares.items())
        return f". Their true shares are about {listed}" if self.audit else f": {listed}"

    def _estimate(self) -> str:
        """How sure the model itself is."""
        found = self.trust.labelling
        if self.board.leaders is not None or not found.labelled.any():
            return ""
        if found.is_number:
            errors = found.findings()["standard_error"].dropna()
            typical = f"A rating's typical standard error is {number(errors.median())}."
            return typical if len(errors) else ""
        sure = views.confidence(self.trust)[found.labelled]
        unsure = int((sure < views.DOUBTFUL_BELOW).sum())
        return (
            f"On average a label is {sure.mean():.0%} sure, and {unsure:,} "
            f"{'is' if unsure == 1 else 'are'} under {views.DOUBTFUL_BELOW:.0%} sure."
        )

    def _measured(self, audit: Auditor) -> Point:
        found = []
        if not audit.labelling.is_number:
            which = "labels" if audit.lesson is None else "unchecked labels"
            found.append(f"{ranged(*audit.accuracy)} of the {which} are right.")
        if isinstance(audit, MeanAuditor):
            found.append(f"On average a label misses the truth by {spanned(*audit.error())}.")
        found.append(measured.what_was_checked(audit))
        if self.board.measured:  # the ranking is the answer, and the labels' accuracy is not of it
            favour = "If the judges favour one system, it takes many checks to show that in full."
            found = ["The ranking is measured, within the ranges shown.", favour, *found]
        return Point(found[0], sentences(*found[1:]), "measured")

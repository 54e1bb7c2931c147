"""Hard labels: a vote is one class. `Kind` and `Labelling` behave this way unless overridden."""

import numpy as np

from blindens._util.wording import listed
from blindens.data.ids import noted
from blindens.data.votes import Votes
from blindens.io import names
from blindens.io.layouts import keys
from blindens.io.reader import Reader
from blindens.io.table import Options, Reading, Table
from blindens.kinds.base import Kind
from blindens.stats.tally import votes_on

HINT_ITEMS = 1_000  # items to look at for signs of a scale, so that the hint costs next to nothing
LEAST_DISPUTES = 100  # pairs of votes, to tell a scale by
NEAR_MISSES = 0.25  # the share of disputes beyond chance that are between neighbours, on a scale
MANY_CLASSES = 50  # fewer are a plausible list of classes, however few the items


class LabelReader(Reader):
    """It adds a notice where the votes look like those of another kind."""

    def table(self, table: Table, options: Options) -> Reading:
        joined = [column for column in table.columns if "_" in str(column)]
        soft = [column for column in joined if names.words(column)[:1] in [("p",), ("prob",)]]
        if soft[1:] and options.label is None and names.named_for(table.columns, "annotator"):
            cure = f"{listed(soft, 3)} look like probabilities. --kind probabilities reads them"
            if names.named_for(table.columns, "label"):
                table = table.noted(f"Read only the hard labels, although {cure}.")
            elif all(table.sample[column].values.keys() - {0, 1} for column in soft):
                raise table.error(f"{cure}; or name the column of classes with --label.")
        if options.item is None and (pair := keys.compared(table)):
            hint = "To rank them, give --kind comparisons."
            table = table.noted(f"{listed(pair)} look like two systems that are compared. {hint}")
        return super().table(table, options)

    def votes(self, reading: Reading, options: Options) -> Votes:
        votes = super().votes(reading, options)
        lone = len(votes) == len(votes.items) > 2 * len(votes.annotators) > 2 and not votes.wide
        if lone and options.item is None:
            votes = noted(
                votes,
                "There is only one vote for each item. If the ids that were read number the votes "
                "or the copies of a task, name the items' own column with --item.",
            )
        if options.classes is not None:
            return votes
        if len(votes.classes) > max(MANY_CLASSES, len(votes.items) / 4):
            flags = "--kind ratings or --kind answers" if _are_numbers(votes) else "--kind answers"
            notice = f"There are {len(votes.classes):,} classes, with few items for each."
            return noted(votes, f"{notice} If the votes are not from a fixed list, give {flags}.")
        if _lie_on_a_scale(votes):
            notice = "The classes look like a scale, since votes that differ are often adjacent."
            return noted(votes, f"{notice} If they are, give --kind ordered or --kind ratings.")
        return votes


class Labels(Kind):
    name, reader, default, baseline = "labels", LabelReader(), "auto", "majority"


def _are_numbers(votes: Votes) -> bool:
    return votes.classes.dtype.kind in "iuf"


def _lie_on_a_scale(votes: Votes) -> bool:
    if not _are_numbers(votes) or len(votes.classes) < 4:
        return False
    item, _, label = votes_on(votes, np.arange(min(len(votes.items), HINT_ITEMS)))
    order = np.argsort(item, kind="stable")
    item, label = item[order], label[order]
    disputed = (np.diff(item) == 0) & (np.diff(label) != 0)
    if (disputes := int(disputed.sum())) < LEAST_DISPUTES:
        return False
    lower = np.minimum(label[1:], label[:-1])[disputed & (np.abs(np.diff(label)) == 1)]
    shares = np.bincount(label) / len(label)
    near = np.bincount(lower, minlength=len(shares) - 1)
    by_chance = disputes * 2 * shares[1:] * shares[:-1] / (1 - shares @ shares)
    # Classes that are merely alike in pairs leave a gap, where a scale has every step disputed.
    unbroken = (near + 2 * np.sqrt(by_chance) >= by_chance).all()
    return bool(unbroken and (near - by_chance).sum() > NEAR_MISSES * (disputes - by_chance.sum()))


KIND = Labels()

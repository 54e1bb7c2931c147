"""Which annotators do the most harm: they are clearly behind the others, and vote a great deal."""

import pandas as pd

BEHIND_BY = 0.15  # the median accuracy
LEAST_HARM = 0.05  # of all wrong votes, by those who are named together
MINOR = 0.1  # of the greatest harm; an annotator who does less is not named


def harm(table: pd.DataFrame) -> pd.Series:
    """The worst annotators' wrong votes beyond a typical one's, as shares of all wrong votes.

    `table` has each annotator's `votes`, `accuracy` and `accuracy_high`. The worst come first.
    """
    accuracy, usual = table["accuracy"], table["accuracy"].dropna().median()
    behind = (accuracy < usual - BEHIND_BY) & (table["accuracy_high"] < usual)
    if "correlation" in table:  # a harsh judge is seldom exactly right, and may yet be good
        behind &= table["correlation"] < table["correlation"].dropna().median() - BEHIND_BY
    excess = (table["votes"] * (usual - accuracy))[behind] / (table["votes"] * (1 - accuracy)).sum()
    excess = excess[excess >= MINOR * excess.max()].sort_values(ascending=False, kind="stable")
    return excess[: 0 if excess.sum() < LEAST_HARM else None]

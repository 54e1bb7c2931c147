"""Comparisons: a vote says which of two systems is better on a prompt, or that they tie.

To a method, an item is a pair on a prompt, and its classes are left, right and tie. A vote's
`value` holds its left and right system as they were shown, and 1 if that is not the item's order.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from blindens.data.ids import id_text, match_ids
from blindens.data.votes import Votes
from blindens.kinds.base import Kind, Layout, placed
from blindens.kinds.labelling import Labelling, Traits
from blindens.kinds.readers.comparisons import ComparisonReader, ComparisonVotes
from blindens.stats.evidence import Evidence

if TYPE_CHECKING:
    from blindens._kernels.panel import Panel
    from blindens.data.vote_list import VoteList
    from blindens.methods.base.fitted import Fitted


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
    name, reader, default, baseline = (
        "comparisons",
        ComparisonReader(),
        "bradley_terry",
        "plurality",
    )
    labelling, listed = ComparisonLabelling, True

    def layout(self, votes: Any, gold: np.ndarray | None) -> Layout:
        return {"spelling": votes.spelling}

    def reading_options(self, model: "Fitted") -> dict[str, object]:
        return {"classes": model.layout["spelling"]}

    def values(self, votes: Any) -> np.ndarray:
        return np.stack([*votes.shown(), votes.turned], 1)

    def encode_listed(
        self, votes: Any, rows: np.ndarray, panel: "VoteList", gold: np.ndarray, layout: Layout
    ) -> tuple["VoteList", np.ndarray]:
        keys = pd.util.hash_array(id_text(votes.systems).to_numpy(object), categorize=False)
        prompt = votes.about(votes.items).get("prompt")
        question = panel.question if prompt is None else prompt.array.codes[rows].astype(np.int32)
        return replace(panel, keys=keys, question=question), gold

    def decode(
        self, model: "Fitted", votes: Votes, rows: np.ndarray, panel: "Panel", posterior: np.ndarray
    ) -> Labelling:
        table = placed(posterior.astype(np.float32, copy=False), rows, len(votes.items), 1 / 3)
        return ComparisonLabelling.of(model, votes, rows, probabilities=table)


KIND = Comparisons()

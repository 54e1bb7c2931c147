"""What one vote of each annotator costs."""

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import few
from blindens.data.ids import match_ids
from blindens.data.votes import Votes
from blindens.fit.joins import keyed
from blindens.io.columns import as_numbers

_CURE = "Give each annotator what one of its votes costs, as a number that is 0 or more."


def priced(prices: object, votes: Votes, needed: pd.Index) -> pd.Series:
    """The user's prices as numbers by annotator id. Those who are `needed` must have one."""
    given = keyed(prices, votes.annotators, votes.wide, "prices", "annotator")
    price = pd.Series(as_numbers(given)[0], given.index)
    if len(negative := price.index[price < 0]):
        raise InputError(f"There is no price for {few(negative)}, but a negative one. {_CURE}")
    price = price[np.isfinite(price)]
    if len(lacking := needed[match_ids(needed, price.index) < 0]):
        raise InputError(f"There is no price for {few(lacking)}. {_CURE}")
    return price

"""Which side a vote is for. Its label may be a word, a number, or the winner's name."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import counted, listed
from blindens.data.ids import match_ids
from blindens.io.cells import Coded, encode_labels
from blindens.io.table import Options, Table
from blindens.io.values import NOT_A_NUMBER, label_key, number_of

CLASSES = pd.Index(["left", "right", "tie"])
NONE, UNKNOWN = -1, -2  # the codes of no vote, and of a label that is none of the classes
_WORDS = (
    "left a first modela responsea answera a>b a>>b",
    "right b second modelb responseb answerb b>a b>>a",
    "tie tiebothbad tiebothgood draw equal same both neither bothbad bothgood a=b",
)
WORDS: dict[Any, int] = {word: side for side, own in enumerate(_WORDS) for word in own.split()}
_PUNCTUATION = str.maketrans("", "", " _-.()[]*")


def key_of(cell: Any) -> Any:
    """What the spellings of one label share."""
    if (number := number_of(key := label_key(cell))) is not None or not isinstance(key, str):
        return number
    return key.translate(_PUNCTUATION) or key


def side_words(columns: Sequence[Any]) -> dict[Any, int]:
    """The usual words, and the names of the two sides' columns."""
    named = {key_of(name): side for side, name in enumerate(columns[:2]) if isinstance(name, str)}
    return WORDS | named


def declared_words(spelling: Any) -> dict[Any, int]:
    """The side that each of the user's `classes` stands for."""
    words = {key_of(word): side for side, word in enumerate(spelling or ())}
    if spelling is not None and not 2 <= len(words) == len(spelling) <= 3:
        raise InputError(
            "For comparisons, the classes are your labels for a win of the left, a win of the "
            f"right and perhaps a tie, such as 1,2,0. These are {listed(spelling)}."
        )
    return words


def worded(cells: Iterable[Any], spelling: Any) -> np.ndarray:
    """The class that each cell names by a usual word or a declared one, or else `UNKNOWN`."""
    words = WORDS | declared_words(spelling)
    return np.array([words.get(key_of(cell), UNKNOWN) for cell in cells], int)


def outcomes(
    columns: Any, sides: np.ndarray, systems: pd.Index, raw: Any, options: Options, notices: list
) -> Coded:
    """Each vote's class. `sides` has a row of left systems and one of right, from `columns`."""
    usual, spelt = side_words(columns), encode_labels(raw.label, raw.table)
    keys = [None if label_key(cell) in options.marks else key_of(cell) for cell in spelt.values]
    words, named = dict.fromkeys([None, *NOT_A_NUMBER], NONE) | usual, None
    if options.classes is not None:
        words |= declared_words(options.classes)
    elif (named := _by_name(spelt, keys, sides, systems, notices)) is None and {0, 1, 2} & {*keys}:
        words |= _numbers(raw.table, keys, spelt.counts(), notices)
    found = np.array([*(words.get(key, UNKNOWN) for key in keys), NONE], np.int32)[spelt.codes]
    found = found if named is None else np.where((named == NONE) | (found == NONE), found, named)
    if len(strays := np.flatnonzero(found == UNKNOWN)):
        row, more = strays[0], f", nor is that of {counted(len(strays) - 1, 'more vote')}"
        raise raw.table.error(
            f"the winner {listed([spelt.values[spelt.codes[row]]])} is neither side "
            f"({listed(systems[sides[:, row]])}){more * (len(strays) > 1)}. Write left, right or "
            "tie, or the winner's name. Or give your own labels with --classes LEFT,RIGHT,TIE, or "
            "one that is no vote with --missing.",
            raw.label.index[row],
        )
    return Coded(found.astype(np.int32, copy=False), CLASSES)


def _by_name(
    spelt: Coded, keys: list[Any], sides: np.ndarray, systems: pd.Index, notices: list[str]
) -> np.ndarray | None:
    """The side of each vote whose label names a system, unless the labels are not names.

    Systems may be called A and B, or 0 and 1. Those labels are sides if they often name a third.
    """
    system = match_ids(pd.Index(spelt.values, object), systems)
    if (system < 0).all():
        return None
    winner = np.append(system, -1)[spelt.codes]
    named = np.select([winner < 0, winner == sides[0], winner == sides[1]], [NONE, 0, 1], UNKNOWN)
    if {*keys} <= {None, 0, 1, 2, *WORDS}:
        if np.count_nonzero(named == UNKNOWN) >= max(5, np.count_nonzero(winner >= 0) / 5):
            return None
        notices.append(
            f"Read the labels {listed(systems[np.unique(system[system >= 0])])} as the winners' "
            "names. If they are sides, give them with --classes LEFT,RIGHT."
        )
    return named


def _numbers(
    table: Table, keys: list[Any], counts: np.ndarray, notices: list[str]
) -> dict[Any, int]:
    """The sides count from 0, with 2 for a tie, or else from 1."""
    zeros, twos = (counts[[key == number for key in keys]].sum() for number in (0, 2))
    if 0 < zeros <= twos:
        raise table.error(
            "the labels 0, 1 and 2 do not say which side won. Give --classes 0,1,2 if they stand "
            "for left, right and tie, or --classes 1,2,0 if 0 is the tie."
        )
    first = int(twos and not zeros)
    notices.append(
        f"Read the label {first} as a win for the left, and {first + 1} for the right. If it is "
        f"the other way round, give --classes {first + 1},{first}{',2' * bool(zeros and twos)}."
    )
    return {first + 0.5: 2} | {(first + side) % 3: side for side in range(3)}

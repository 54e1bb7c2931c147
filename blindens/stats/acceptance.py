"""How far down a ranking of labels their precision can be guaranteed.

The checked items are read from the surest down. At each look, an exact binomial test asks whether
the mistakes so far are too few for a precision below the target. The worst case is a ranking whose
mistakes are spread evenly at just the forbidden rate, so the tests' level is set to make the chance
that any look passes there at most 1 - level. Once a look has passed, only later ones can still be
wrong, and the level is raised to suit them (a step-down test). Nothing is assumed of the ranking.
The checks are taken as independent draws, which is cautious where they are many of the items.
"""

from bisect import bisect_left
from functools import lru_cache

import numpy as np

MOST_LOOKS = 100  # lengths to try, since each one costs the tests some of their level
MOST_EXACT = 2_000  # checks; beyond, Bonferroni's level costs little and is quicker to find
MOST_FORECAST = 10_000  # checks


def certified(mistakes: np.ndarray, precision: float, level: float) -> int:
    """How many of the checks lie in the guaranteed part, given their running count of mistakes."""
    from scipy.special import bdtr

    checks, passed = len(mistakes), 0
    looks = _looks(checks)
    chance = bdtr(mistakes[looks - 1], looks, 1 - precision)
    while (chance[looks > passed] <= 1 - level).any():
        good = looks[(looks > passed) & (chance <= _test_level(checks, passed, precision, level))]
        if not len(good):
            break
        passed = int(good[-1])
    return passed


def forecast(mistakes: np.ndarray, checks: int, precision: float, level: float) -> float:
    """The share of labels that so many checks would accept, were they as expected.

    `mistakes` is the expected running count of wrong labels, from the surest to the least sure.
    """
    places = np.arange(len(mistakes) + 1) / len(mistakes)
    expected = np.interp(np.arange(1, checks + 1) / checks, places, np.append(0, mistakes))
    counts = np.round(expected * checks / len(mistakes)).astype(int)
    return certified(counts, precision, level) / checks


def checks_needed(mistakes: np.ndarray, precision: float, level: float) -> int | None:
    """About how many checks would accept some labels, if they went on as these did."""
    checks, expected = len(mistakes), as_expected(mistakes)
    while (checks := int(np.ceil(1.1 * checks / 10)) * 10) <= MOST_FORECAST:
        if forecast(expected, checks, precision, level):
            return checks
    return None


def as_expected(mistakes: np.ndarray) -> np.ndarray:
    """Add half a mistake to a running count, since a clean start overstates later checks."""
    return mistakes + 0.5


def _looks(checks: int) -> np.ndarray:
    return np.unique(np.ceil(np.arange(1, MOST_LOOKS + 1) * checks / MOST_LOOKS).astype(int))


@lru_cache(maxsize=4096)
def _test_level(checks: int, first: int, precision: float, level: float) -> float:
    """The largest level for each look from `first` on that keeps their joint risk in bounds."""
    from scipy.special import bdtr

    looks, risk = _looks(checks), 1 - level
    looks = looks[looks >= first]
    if checks > MOST_EXACT:
        return risk / len(looks)
    counts = np.minimum(np.arange(int(checks * (1 - precision)) + 1), looks[:, None])
    chances = bdtr(counts, looks[:, None], 1 - precision)
    levels = np.unique(chances[(chances > risk / len(looks)) & (chances <= risk)])

    def too_risky(each: float) -> bool:
        return passing_chance(looks, (chances <= each).sum(1), 1 - precision) > risk

    safe = bisect_left(levels, True, key=too_risky)
    return float(levels[safe - 1]) if safe else risk / len(looks)


def passing_chance(looks: np.ndarray, limits: np.ndarray, rate: float) -> float:
    """The chance that at some look there are fewer mistakes than its limit."""
    from scipy.special import bdtr

    steps = np.diff(limits, prepend=0) > 0  # no other look can be the first to pass
    running, at, passed = np.ones(1), 0, 0.0
    for look, limit in zip(looks[steps], limits[steps], strict=True):
        new = bdtr(np.arange(min(look - at + 1, limits[-1])), look - at, rate)
        running = np.convolve(running, np.diff(new, prepend=0))[: limits[-1]]
        passed += running[:limit].sum()
        running[:limit], at = 0, look
    return passed

"""What checking 50, 100 or 200 items would buy. These are forecasts, and guarantee nothing."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from blindens.assess.audit import Auditor
from blindens.assess.checks import least_sure_first
from blindens.kinds.labelling import Labelling
from blindens.stats import acceptance

BUDGETS = (50, 100, 200)
MODEST = 0.9  # a precision that is within reach of these budgets


class Forecast(NamedTuple):
    """What so many more checks would give, if drawn at random or else picked as likely wrong."""

    checks: int
    accuracy_margin: float
    share_margin: float  # the widest among the classes
    accepted: dict[float, float]  # precision -> the share of the labels
    mended: float


def blind_forecasts(labelling: Labelling, precision: float, level: float) -> list[Forecast]:
    """Forecast what checks would show, if the probabilities are right."""
    order = least_sure_first(labelling)
    wrong, z = labelling.doubt()[order].astype(float), NormalDist().inv_cdf((1 + level) / 2)
    some = labelling.probabilities[order[:: max(1, len(order) // 10_000)]].astype(float)

    def margin(variance: float, checks: int) -> float:
        """An interval's half-width, with the half of a mistake that `mean_intervals` adds."""
        spread = (z * np.sqrt(checks * variance + 0.5) + 0.5) / checks
        return max(spread, -np.log(1 - level) / checks) * np.sqrt(1 - checks / len(order))

    return [
        Forecast(
            checks,
            margin(np.mean(wrong * (1 - wrong)), checks),
            margin((some * (1 - some)).mean(0).max(), checks),
            _accepted(np.cumsum(wrong[::-1]), checks, precision, level),
            wrong[:checks].sum(),
        )
        for checks in BUDGETS
        if checks < len(order)
    ]


def measured_forecasts(audit: Auditor, precision: float) -> list[Forecast]:
    """Forecast what further checks would show, if they go as those so far did."""
    done, items, shares = len(audit.checks.sample), len(audit.checks.pool), audit.shares()
    margins = audit.accuracy.high - audit.accuracy.low, (shares["high"] - shares["low"]).max()
    expected, found = acceptance.as_expected(audit.mistakes), []
    labelled = audit.labelling.labelled
    so_far = {t: audit.accept(t).accepted[labelled].mean() for t in _targets(precision)}
    for checks in (more for more in BUDGETS if done + more < items):
        shrink = np.sqrt((1 / (done + checks) - 1 / items) / (1 / done - 1 / items)) / 2
        # The most doubtful labels are as often wrong as the ten or more checks nearest to them.
        near = min(done, max(10, round(checks * done / items)))
        rate = np.diff(audit.mistakes, prepend=0)[-near:].mean()
        accepted = {
            target: max(share, so_far[target])
            for target, share in _accepted(expected, done + checks, precision, audit.level).items()
        }
        narrower = shrink * margins[0], shrink * margins[1]
        found.append(Forecast(checks, *narrower, accepted, checks * rate))
    return found


def _accepted(
    mistakes: np.ndarray, checks: int, precision: float, level: float
) -> dict[float, float]:
    return {t: acceptance.forecast(mistakes, checks, t, level) for t in _targets(precision)}


def _targets(precision: float) -> list[float]:
    return sorted({min(MODEST, precision), precision})

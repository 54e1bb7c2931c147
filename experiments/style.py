"""How a method is drawn. Its name fixes its colour and marker, so they hold in every figure."""

from collections import Counter
from collections.abc import Mapping
from typing import NotRequired, TypedDict
from zlib import crc32

from .config import TRUE_MODEL

# The colours are Okabe and Ito's and Paul Tol's, less those that fade in grey.
USUAL = {
    "majority": ("#777777", "o"),
    "dawid_skene": ("#0072B2", "s"),
    "dependent": ("#D55E00", "^"),
    "tree": ("#009E73", "D"),
    "auto": ("#AA4499", "P"),
    "spectral_em": ("#332288", "v"),
    "kos": ("#999933", "X"),
    "cla": ("#882255", "<"),
    "bwa": ("#E69F00", ">"),
    ".rivals.LogisticRegression": ("#0099BB", "d"),
    ".rivals.BestAnnotator": ("#997700", "x"),
}
COLOURS = "#CC3311", "#117733", "#EE3377", "#663300", "#0099BB", "#6633CC", "#997700"
MARKERS = "*", "d", "x", "+"
DASHES = "-", "--", "-.", (0, (1, 1)), (0, (4, 1, 1, 1, 1, 1))
FILLS = "full", "none", "left", "bottom"


class Style(TypedDict):
    """Arguments of matplotlib's `plot`."""

    color: str
    linestyle: object
    marker: NotRequired[str]
    markersize: NotRequired[float]
    markeredgewidth: NotRequired[float]
    fillstyle: NotRequired[str]


def styles(methods: Mapping[str, str]) -> dict[str, Style]:
    """The style of each series, given its method's name.

    Series that share a marker differ in dashes and in fill, so no two rest on colour alone.
    """
    found: dict[str, Style] = {}
    taken: Counter[str] = Counter()
    for series, method in methods.items():
        if method == TRUE_MODEL:
            found[series] = {"color": "black", "linestyle": "--"}
            continue
        number = crc32(method.encode())
        other = COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)]
        colour, marker = USUAL.get(method, other)
        found[series] = {
            "color": colour,
            "linestyle": DASHES[taken[marker] % len(DASHES)],
            "marker": marker,
            "markersize": 9 if marker in "*+" else 6,
            "markeredgewidth": 1.6 if marker in "x+" else 1,
            "fillstyle": FILLS[taken[marker] % len(FILLS)],
        }
        taken[marker] += 1
    return found

"""Draw the pictures of the models in docs/figures/. Run it from the repository's root."""

from itertools import pairwise
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

INK, BLUE, RED, SHADE = "#1b2230", "#2563c9", "#c8402f", "#d9e4f7"
FOLDER = Path("docs/figures")


class Diagram:
    """Nodes and arrows on a canvas that is measured in inches."""

    def __init__(self, width: float, height: float) -> None:
        self.figure = Figure((width, height))
        self.ax = self.figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height))
        self.ax.axis("off")

    def node(self, x: float, y: float, text: str, *, seen: bool = False) -> mpl.text.Text:
        """A formula gets a circle, and words a box. What is `seen` is shaded."""
        formula = text.startswith("$")
        style = "circle,pad=0.35" if formula else "round,pad=0.5"
        box = {"boxstyle": style, "fc": SHADE if seen else "white", "ec": INK}
        return self.ax.text(x, y, text, ha="center", va="center", size=9 + 4 * formula, bbox=box)

    def note(self, x: float, y: float, text: str, colour: str = INK) -> None:
        self.ax.text(x, y, text, va="center", size=9, color=colour)

    def arrow(self, start: mpl.text.Text, end: mpl.text.Text, bend: float = 0) -> None:
        """A bent arrow is dashed and red."""
        arrow = FancyArrowPatch(
            start.get_position(),
            end.get_position(),
            patchA=start.get_bbox_patch(),
            patchB=end.get_bbox_patch(),
            arrowstyle="-|>",
            connectionstyle=f"arc3,rad={bend}",
            mutation_scale=12,
            color=RED if bend else INK,
            linestyle="--" if bend else "-",
            zorder=4,
        )
        self.ax.add_patch(arrow)


def independent() -> Figure:
    d = Diagram(7, 1.9)
    top = d.node(2.3, 1.5, "$y$")
    for m in range(5):
        d.arrow(top, d.node(0.5 + 0.9 * m, 0.4, f"$f_{m + 1}$", seen=True))
    d.note(4.7, 1.5, "the item's class, drawn from $\\pi$")
    d.note(4.7, 0.95, "a matrix $\\Gamma_m$ for each annotator", BLUE)
    d.note(4.7, 0.4, "the annotators' votes")
    return d.figure


def dependent() -> Figure:
    d = Diagram(7.6, 2.9)
    top = d.node(2.6, 2.55, "$y$")
    for group, members in enumerate([(0, 1, 2), (3, 4), (5, 6)]):
        hidden = d.node(0.4 + 0.7 * float(np.mean(members)), 1.5, f"$h_{group + 1}$")
        d.arrow(top, hidden)
        for m in members:
            d.arrow(hidden, d.node(0.4 + 0.7 * m, 0.4, f"$f_{m + 1}$", seen=True))
    d.note(5.2, 2.55, "the item's class, drawn from $\\pi$")
    d.note(5.2, 2.03, "a matrix $\\Phi_\\ell$ for each group", BLUE)
    d.note(5.2, 1.5, "each group's hidden label")
    d.note(5.2, 0.95, "a matrix $\\Gamma_m$ for each annotator", BLUE)
    d.note(5.2, 0.4, "the votes")
    return d.figure


def auto() -> Figure:
    d = Diagram(9, 2.3)
    steps = {
        0.55: "1. Count\ncopies once",
        1.95: "2. Pool\nthe votes",
        5.4: "4. Fall back on\nplain voting",
    }
    steps |= {7: "5. Lower the\nconfidence", 8.4: "6. Add any\nfeatures"}
    copies, pool, *rest = (d.node(x, 1.15, step) for x, step in steps.items())
    for y, name in (1.95, "3. Rules, or"), (1.15, "two levels, or"), (0.35, "the blend"):
        model = d.node(3.6, y, name)
        d.arrow(pool, model)
        d.arrow(model, rest[0])
    for start, end in (copies, pool), *pairwise(rest):
        d.arrow(start, end)
    return d.figure


def cla() -> Figure:
    d = Diagram(7, 2.8)
    cluster = d.node(3.5, 2.4, "$z$")
    for x, hidden, seen, bend in (2.6, "$y$", "$l$", -0.9), (4.4, "$h$", "$x$", 0.9):
        middle, bottom = d.node(x, 1.5, hidden), d.node(x, 0.4, seen, seen=True)
        d.arrow(cluster, middle)
        d.arrow(middle, bottom)
        d.arrow(bottom, middle, bend)
    d.note(3.85, 2.45, "the item's cluster")
    d.note(1.75, 1.75, "its label")
    d.note(1.65, 0.15, "its votes")
    d.note(4.7, 1.75, "its embedding")
    d.note(4.7, 0.15, "its features")
    d.note(0.85, 0.95, "encoder $q(y \\mid l)$", RED)
    d.note(5.1, 0.95, "encoder $q(h \\mid x)$", RED)
    return d.figure


def ratings() -> Figure:
    d = Diagram(7.4, 2)
    value, shared = d.node(1.4, 1.6, "$t$"), d.node(3.65, 1.6, "$u$")
    for m in range(5):
        vote = d.node(0.5 + 0.9 * m, 0.4, f"$v_{m + 1}$", seen=True)
        for source in [value, shared][: 1 + (m > 2)]:
            d.arrow(source, vote)
    d.note(0.1, 1.6, "the item's value")
    d.note(4.05, 1.6, "the error that raters 4 and 5 share")
    d.note(4.7, 0.4, "the ratings, each with its rater's\noffset, scale and noise")
    return d.figure


def ordered() -> Figure:
    figure, grades = Figure((6, 2.2), layout="constrained"), np.arange(1, 6)
    near = np.exp(-0.5 * ((grades - 4) / 0.8) ** 2)
    votes = {"Knows or guesses": 0.1 + 0.5 * (grades == 4), "Misjudges": near / near.sum()}
    axes = figure.subplots(1, 2, sharey=True)
    for ax, (title, chances) in zip(axes, votes.items(), strict=True):
        ax.bar(grades, chances, color=BLUE)
        ax.set_title(title, size=10)
        ax.set(xlabel="vote on an item of grade 4", xticks=grades)
        ax.spines[["top", "right"]].set_visible(False)
    axes[0].set_ylabel("chance of the vote")
    return figure


def answers() -> Figure:
    d = Diagram(7, 2)
    answer = d.node(5.9, 1, "The annotator's\nanswer", seen=True)
    right = d.node(3.2, 1, "Is it right?")
    for y, cause in (1.6, "The annotator's ability"), (0.4, "The item's ease"):
        d.arrow(d.node(1, y, cause), right)
    for y, outcome in (1.7, "The true answer"), (0.3, "A wrong one, new or repeated"):
        d.arrow(right, between := d.node(4.4, y, outcome))
        d.arrow(between, answer)
    return d.figure


def questions() -> Figure:
    d = Diagram(7, 1.9)
    habits = d.node(2.2, 1.55, "One annotator's habits")
    for j in range(3):
        matrix = d.node(1 + 1.2 * j, 0.45, f"$\\Gamma_{{m{j + 1}}}$")
        d.arrow(habits, matrix)
    d.note(4.2, 1.55, "shared by all its questions")
    d.note(4.2, 0.45, "its confusion matrix for each question")
    return d.figure


def checks() -> Figure:
    d = Diagram(8, 2)
    steps = (
        "Votes",
        "Blind labels\n(aggregate)",
        "Corrected labels\n(learn)",
        "Measured figures\n(audit)",
    )
    row = [
        d.node(x, 1.5, step, seen=x < 1)
        for x, step in zip((0.5, 2.3, 4.7, 7.1), steps, strict=True)
    ]
    checked = d.node(4.7, 0.4, "100 random items, checked by you\n(to_check)", seen=True)
    for start, end in *pairwise(row), (row[1], checked), (checked, row[2]), (checked, row[3]):
        d.arrow(start, end)
    return d.figure


def comparisons() -> Figure:
    figure, gap = Figure((7.4, 2.6), layout="constrained"), np.linspace(-4, 4, 200)
    judges = {
        "A typical judge": (1, 0),
        "A careless one": (0.3, 0),
        "One who favours the left": (1, 1.5),
    }
    axes = figure.subplots(1, 3, sharey=True)
    for ax, (title, (slope, bias)) in zip(axes, judges.items(), strict=True):
        z = slope * gap + bias
        odds = np.exp([z / 2, -z / 2, np.full_like(z, -1)])
        styles = zip(("left", "right", "tie"), (BLUE, RED, "grey"), ("-", "--", ":"), strict=True)
        for chance, (name, colour, dashes) in zip(odds / odds.sum(0), styles, strict=True):
            ax.plot(gap, chance, dashes, color=colour, label=name)
        ax.set_title(title, size=10)
        ax.set(xlabel="left score minus right score", ylim=(0, 1))
        ax.spines[["top", "right"]].set_visible(False)
    axes[0].set_ylabel("chance of the vote")
    axes[1].legend(
        frameon=False, ncols=3, loc="upper center", columnspacing=0.7, handlelength=1.2, fontsize=8
    )
    return figure


if __name__ == "__main__":
    mpl.rcParams["svg.hashsalt"] = "blindens"  # the same picture gives the same file
    kinds = ratings, ordered, answers, questions, comparisons
    for draw in independent, dependent, auto, cla, checks, *kinds:
        draw().savefig(FOLDER / f"model_{draw.__name__}.svg", metadata={"Date": None})

"""Score every layout by the same evidence. Take a clear winner, or else stop and offer two."""

import numpy as np

from blindens._util.wording import listed
from blindens.io.commands import command
from blindens.io.layouts import evidence, grids, long, packed
from blindens.io.layouts.layout import TITLES, Columns, Layout
from blindens.io.layouts.search import Search
from blindens.io.sample import MOST_FRACTIONS
from blindens.io.table import Options, Table

CLEAR = 1.0  # the lead that a reading needs over every other
FLOOR = 1.0  # the points that it needs
NAMED, NAMED_FLOOR = 3.0, -2.0  # or these, if its names and its shape have given it so many
# Each proposes layouts. Of two that score the same, the one from earlier here comes first.
PROPOSALS = (long.layouts, grids.wide, grids.respondents, grids.counts)
PACKED = (packed.lists, packed.slots, packed.crossed)
_OTHERS = "--format, --item, --annotator and --label name any other reading."


def choose(table: Table, options: Options, values: evidence.Values) -> Layout:
    """The one layout that the cells and the names bear out."""
    if not (scored := scores(Search(table, options, values))):
        raise table.error(f"cannot tell where the votes are. {table.described} {_OTHERS}")
    (points, best), *rest = scored
    if best.format == "long" and options.item is None:
        long.refuse_regions(best)
    cells = best.sample[best.votes[0]]
    if options.kind == "labels" and cells.fractional and len(cells.values) > 2 * MOST_FRACTIONS:
        return best  # whichever column is meant, it is refused as scores, with the kind to give
    told = options.format or None not in (options.annotator, options.label)

    def is_plausible(points: float, layout: Layout) -> bool:
        return bool(told) or points >= (FLOOR if layout.tip < NAMED else NAMED_FLOOR)

    rivals = [(own, other) for own, other in rest if not _alike(best, other)]
    close = any(own > points - CLEAR and is_plausible(own, other) for own, other in rivals)
    if is_plausible(points, best) and not close and best.rival is None:
        return best
    raise refusal(table, [best, *filter(None, [best.rival]), *(other for _, other in rivals)][:2])


def scores(search: Search) -> list[tuple[float, Layout]]:
    """The best first. A layout whose names leave it too far behind to win is not weighed."""
    layouts = [layout for propose in (*PROPOSALS, *PACKED) for layout in propose(search)]
    scored: list[tuple[float, Layout]] = []
    lead, trust = -np.inf, evidence.sure(search.table.frame.size / 2)  # few cells prove little
    for proposed in sorted(layouts, key=lambda layout: -layout.tip):
        if proposed.tip + evidence.MOST < lead - CLEAR and scored[1:]:
            break
        for layout in long.variants(proposed):
            sample, grid = layout.sample, layout.in_grid
            points = evidence.weigh(sample, layout.cast(sample), search.values, in_grid=grid)
            scored.append((layout.tip + trust * points, layout))
            lead = max(lead, scored[-1][0])
    return sorted(scored, key=lambda each: -round(each[0], 6))


def _alike(best: Layout, other: Layout) -> bool:
    """Whether two layouts find the same votes, as under an item's id and under its text."""

    def form(own: Layout) -> tuple[object, ...]:
        return id(own.table), own.across, own.times, own.question, bool(own.annotator)

    def same(first: Columns, second: Columns, slack: float = 1.1) -> bool:
        n = best.sample.count
        return first == second or n(*first, *second) <= slack * min(n(*first), n(*second))

    if form(best) != form(other) or (best.across and best.votes != other.votes):
        return False
    ids = same(best.item, other.item) and same(best.annotator, other.annotator)
    return ids and same(best.votes, other.votes, 1)


def refusal(table: Table, layouts: list[Layout]) -> Exception:
    """The error that offers these readings, each as a command."""
    lines = [f"the cells do not settle where the votes are. {table.described}"]
    lines.append("Run the reading that you mean:")
    for layout in layouts:
        pins = layout.pinned(layout.questions()[0])
        lines += [f"  # {_described(layout)}", f"  {command(table, pins, layout.options)}"]
    return table.error("\n".join([*lines, _OTHERS]))


def _described(layout: Layout) -> str:
    places = {"items": layout.item, "annotators": layout.annotator, "questions": layout.question}
    places |= {"votes": layout.pins.get("label") or layout.votes, "counts": layout.times}
    parts = [f"a column per {layout.across}"] if layout.across else []
    parts += [f"{role} in {listed(own, 4)}" for role, own in places.items() if own]
    parts += [f"the questions are {listed(layout.questions(), 4)}"] * bool(layout.questions()[1:])
    return f"{TITLES[layout.format]}: {'; '.join(parts)}"

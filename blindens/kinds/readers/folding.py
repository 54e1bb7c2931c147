"""The columns that hold one vote's probabilities, folded into one that stands for them."""

import re
from collections import defaultdict
from typing import Any

from blindens.io import names
from blindens.io.layouts import blocks
from blindens.io.sample import Sample
from blindens.io.table import Options, Table
from blindens.io.values import label_key

ALL = "(probabilities)"  # the column for classes that are no one annotator's
Groups = dict[Any, dict[Any, Any]]  # annotator, or `ALL` -> class -> column
_OF_CLASS = re.compile(r"(?i)(?:(.+?)[_.: ])?(?:p|probs?|proba|probability)[_.: (](.+?)\)?")
_AFFIX = re.compile(r"(?i)^score_|_(score|prob|proba|probability)$")  # around a class
# A folded column outweighs any named `label`, and a hard vote beside it is no id.
_VOTES, _BESIDE = {"label": 6.0}, {"item": names.NO_ROLE, "annotator": names.NO_ROLE}


def is_stated(name: Any) -> bool:
    return bool(re.search(r"(?i)prob|score|conf|certain|^p$", str(name)))


def lists_numbers(sample: Sample, column: Any) -> bool:
    return any(re.fullmatch(r"(?s)[\[{].*\d\.\d.*", str(v)) for v in [*sample[column].values][:5])


def groups_in(table: Table, options: Options) -> Groups:
    """The columns of each class: `p_cat`, `svm_p_cat`, those given, or any that sum to 1."""
    given = [] if options.label is None else table.named(options.label, "--label")
    declared = {key for key in map(label_key, options.classes or ()) if isinstance(key, str)}
    found: Groups = defaultdict(dict)
    for column in given or table.columns:
        who, _, name = str(column).rpartition("_")
        if (match := _OF_CLASS.fullmatch(str(column))) and match[2] not in ("value", "id"):
            found[match[1] or ALL][match[2]] = column
        elif who and label_key(name) in declared:
            found[ALL if who == "score" else who][name] = column
    if not found and given[1:]:
        return {ALL: {_bare(column): column for column in given}}
    return found if found or given else _summing_to_one(table, options)


def _bare(column: Any) -> Any:
    return _AFFIX.sub("", column) if isinstance(column, str) else column


def _summing_to_one(table: Table, options: Options) -> Groups:
    def summing(own: dict[Any, Any]) -> dict[Any, Any]:
        run = blocks.summing(table.sample.tallies([*own.values()]), 1) if len(own) > 1 else None
        return dict([*own.items()][run]) if run else {}

    numeric = [c for c in table.columns if table.sample[c].numeric == 1 and c not in table.tips]
    bare = {_bare(column): column for column in numeric if not names.is_detail(column)}
    grid = blocks.crossed(table, list(bare))
    for side in (0, 1) if grid else ():
        parts = blocks.by_half(grid, side).items()
        found = {who: {grid[name][1 - side]: bare[name] for name in own} for who, own in parts}
        if 2 * sum(summing(own) == own for own in found.values()) >= len(found):
            return found
    wide = options.annotator is not None and table.named(options.annotator, "--annotator")[1:]
    return {ALL: own} if not wide and (own := summing(bare)) else {}


def folded(table: Table, groups: Groups) -> Table:
    """The table with a column for each group, and tips that tell soft votes from hard."""
    columns, sample = table.columns, table.sample
    stated = [c for c in columns if lists_numbers(sample, c)] or list(filter(is_stated, columns))
    hard = [column for column in names.named_for(columns, "label") if column not in stated]
    soft = {*groups, *map(_bare, stated)}
    tops = [c for c in hard if str(c).rpartition("_")[0] in soft]  # as `svm_pred` is of `svm`
    truths = [column for column in columns if str(column).startswith("is_")]
    tips = dict.fromkeys([*tops, *truths], _BESIDE)
    long = names.named_for(columns, "annotator") or table.parts is not None
    if ALL in groups:
        tips[ALL] = _VOTES
    elif long and stated and not groups:  # there may be a row for each class
        tips |= {stated[0]: _VOTES} | dict.fromkeys(hard[:1], _BESIDE | {"round": 1})
    members = {who: list(own.values()) for who, own in groups.items()}
    new = {who: table.frame[own[-1]] for who, own in members.items()}
    return table.with_columns(new, folded=members, tips={**table.tips, **tips})

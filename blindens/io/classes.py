"""From the distinct spellings in the cells to the classes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.wording import listed
from blindens.data.ids import as_classes
from blindens.io import limits
from blindens.io.cells import Coded
from blindens.io.sample import MOST_FRACTIONS
from blindens.io.table import Options, RowOf, Table
from blindens.io.values import (
    NEVER_A_CLASS,
    NOT_A_NUMBER,
    PADDING,
    label_key,
    no_vote,
    number_of,
    several_choices,
)


def to_classes(
    labels: Coded, table: Table, options: Options, *, wide: bool, row_of: RowOf, notices: list[str]
) -> Coded:
    """Merge spellings, drop what marks no vote, and put the classes in order."""
    if len(labels.values) > 4 * limits.CLASSES:
        raise _too_many(table, len(labels.values))
    keys = [label_key(value) for value in labels.values]
    printed = (set(keys) & NEVER_A_CLASS) - set(map(label_key, options.classes or ()))
    gaps = printed | _gaps(set(keys) - {None} - printed, table, options, wide, notices)
    if (table.path and gaps) or gaps - {-1}:
        marked = np.array([key in gaps for key in keys])
        if count := int(labels.counts()[marked].sum()):
            notices.append(no_vote(count, (labels.values[k] for k in np.flatnonzero(marked))))
    kept = {k: key for k, key in enumerate(keys) if key is not None and key not in gaps}
    if options.classes is None:
        classes, spellings = _found(labels, kept, table, row_of, notices)
        if not options.partial:
            _refuse_free_text(classes, labels, list(kept), table)
    else:
        classes, spellings = _matched(labels, kept, as_classes(options.classes), table, row_of)
    new = np.full(len(keys), -1)
    for place, own in enumerate(spellings):
        new[own] = place
    notices.extend(_merged(spellings, labels))
    return labels.recoded(new, classes)


def _found(
    labels: Coded, keys: dict[int, Any], table: Table, row_of: RowOf, notices: list[str]
) -> tuple[pd.Index, list[list[int]]]:
    """The classes in the votes, and the positions of each one's spellings."""
    spellings = defaultdict(list)
    for place, key in keys.items():
        spellings[key].append(place)
    order = sorted(spellings, key=_order)
    classes = _names(order, spellings, labels, table)
    if len(order) <= limits.CLASSES and (joined := _joined_choices(order)) is not None:
        place = spellings[joined][0]
        raise table.error(
            f"{several_choices(labels.values[place])} If it is one class, give --classes.",
            row_of(np.argwhere(labels.holds(place))[0, 0]),
        )
    notices.extend(_doubts(order, classes))
    return classes, [spellings[key] for key in order]


def _matched(
    labels: Coded, keys: dict[int, Any], classes: pd.Index, table: Table, row_of: RowOf
) -> tuple[pd.Index, list[list[int]]]:
    """The positions of each declared class's spellings. The exact one counts before any other."""
    by_text = {str(name).strip(): place for place, name in enumerate(classes.tolist())}
    by_key = {label_key(name): place for place, name in [*enumerate(classes.tolist())][::-1]}
    spellings = defaultdict(list)
    for k, key in keys.items():
        spellings[by_text.get(str(labels.values[k]).strip(), by_key.get(key))].append(k)
    if strays := spellings[None]:
        raise table.error(
            f"the votes hold {listed([labels.values[k] for k in strays], 4)}, but the classes "
            f"are {listed(classes)}. If that marks no vote, say so with --missing; if it is a "
            "class, it must be among the classes that were declared or fitted.",
            row_of(min(np.argwhere(labels.holds(k))[0, 0] for k in strays[:4])),
        )
    return classes, [spellings[place] for place in range(len(classes))]


def _gaps(keys: set[Any], table: Table, options: Options, wide: bool, notices: list[str]) -> set:
    """The keys that mark no vote."""
    if options.missing is not None:
        return options.marks & keys
    if options.classes is not None:
        declared = {label_key(np.asarray(name).item()) for name in options.classes}
        numeric = all(number_of(key) is not None for key in declared)
        usual: set[Any] = {*([-1] if wide else []), *(NOT_A_NUMBER if numeric else [])}
        return (usual & keys) - declared
    words = keys & NOT_A_NUMBER
    numbers = [number_of(key) for key in keys - words]
    gaps: set[Any] = words if numbers and None not in numbers else set()
    if words - gaps:
        notices.append(
            f"Read {listed(sorted(word.upper() for word in words))} as a class. "
            "If it marks no vote, say so with --missing."
        )
    minus = -1 in keys and _minus_one_is_gap(keys - gaps, table, options, wide, notices)
    return gaps | {-1} if minus else gaps


def _minus_one_is_gap(
    keys: set[Any], table: Table, options: Options, wide: bool, notices: list[str]
) -> bool:
    negative = any((number_of(key) or 0) < 0 for key in keys - {-1})
    if options.kind == "ordered" and negative:
        return False
    if not wide:
        if keys - {-1, 1}:
            notices.append("Read -1 as a class. If it marks no vote, say so with --missing=-1.")
        return False
    if options.kind == "ordered" and keys == {-1, 0, 1}:
        raise table.error(
            "-1 may be the low end of the scale, or no vote. Give --classes=-1,0,1 or --missing=-1."
        )
    if keys == {-1, 1} and not options.partial:
        raise table.error(
            "votes of only -1 and 1 are ambiguous. If they are two classes, give --classes=-1,1 "
            "(classes=[-1, 1]). If -1 is no vote, give --missing=-1 (missing=-1)."
        )
    if negative:
        raise table.error(
            "-1 usually marks no vote, but other votes are negative too. If -1 is a class, "
            "list the classes with --classes; if not, name what marks no vote with --missing."
        )
    return True


def _order(key: Any) -> tuple[bool, float, str]:
    number = number_of(key)
    return number is None, number or 0, str(key)


def _names(order: list[Any], spellings: dict, labels: Coded, table: Table) -> pd.Index:
    """Each class under its most common spelling, or as a number if the cells held numbers."""
    several = any(len(positions) > 1 for positions in spellings.values())
    counts = labels.counts() if several else np.zeros(len(labels.values))
    names = []
    for key in order:
        best = min(spellings[key], key=lambda k: (-counts[k], str(labels.values[k])))
        name = labels.values[best]
        names.append(name.strip(PADDING) if isinstance(name, str) else name)
    all_text = table.typed and all(isinstance(name, str) for name in names)
    numbers = [number_of(key) for key in order]
    if not all_text and None not in numbers and len(set(numbers)) == len(numbers):
        exact = (not isinstance(k, str) or str(n) == k for k, n in zip(order, numbers, strict=True))
        if all(exact):
            return pd.Index(numbers, dtype=None if numbers else np.int64)
    if any(isinstance(name, str) for name in names):
        pairs = zip(order, names, strict=True)
        names = [str(key if isinstance(key, int) else name) for key, name in pairs]
    return pd.Index(names)


def _merged(groups: Iterable[list[int]], labels: Coded) -> list[str]:
    texts = ({v for k in group if isinstance(v := labels.values[k], str)} for group in groups)
    merged = sorted(sorted(own) for own in texts if len(own) > 1)
    merged = [own for own in merged if isinstance(label_key(own[0]), str)]  # 1 and 1.0 are no news
    if not merged:
        return []
    shown = "; ".join(listed(group, 4) for group in merged[:4])
    return [
        f"Merged {sum(map(len, merged)):,} spellings that differ only in case or outer spaces: "
        f"{shown}{' and more' if len(merged) > 4 else ''}."
    ]


def _doubts(keys: list[Any], classes: pd.Index) -> Iterator[str]:
    """Classes that may be slips. They are kept, since only the user can tell."""
    known = set(keys)
    bare = [label_key(k.strip(".!*_`\"'")) if isinstance(k, str) else k for k in keys]
    twins = [k for k, word in enumerate(bare) if word != keys[k] and word in known]
    words = [k for k, key in enumerate(keys) if number_of(key) is None and key not in NOT_A_NUMBER]
    if twins:
        yield (
            f"Read {listed(classes[twins], 4)} as a class of its own, although another differs "
            "only in punctuation. If they are one class, spell them alike."
        )
    elif 0 < len(words) <= len(keys) / 2:
        yield (
            f"Read {listed(classes[words], 4)} as a class, although the others are numbers. "
            "If it marks no vote, say so with --missing."
        )


def _joined_choices(keys: list[Any]) -> Any:
    """A label such as `cat|dog`, whose parts are labels themselves, or None."""
    texts = [key for key in keys if isinstance(key, str) and not re.fullmatch(r"\d+,[27]?50?", key)]
    for mark in (*"|;\n,+&/ ", " and "):
        parts = {t: {label_key(p) for p in t.split(mark)} - {None} for t in texts if mark in t}
        joined = {text: own for text, own in parts.items() if len(own) > 1}
        alone = set(keys).union(*(own for own in parts.values() if len(own) == 1))
        found = [text for text, own in joined.items() if own <= alone]
        if mark in "|;\n":  # these seldom stand within a name, so less is proof
            uses = Counter([*alone, *(part for own in joined.values() for part in own)])
            met = [text for text, own in joined.items() if sum(uses[part] > 1 for part in own) > 1]
            found += [text for text in met if joined[text] & alone]
        if len(found) > (0 if mark in "|;\n," else max(1, len(keys) / 5)):
            return found[0]
    return None


def _too_many(table: Table, count: int) -> Exception:
    return table.error(
        f"the votes hold {count:,} different labels, and the limit is {limits.CLASSES:,} classes. "
        "Give --kind ratings for numbers or --kind answers for free text, or name the column of "
        "classes with --label."
    )


def _refuse_free_text(classes: pd.Index, labels: Coded, kept: list[int], table: Table) -> None:
    names = classes.tolist()
    if len(names) > limits.CLASSES:
        raise _too_many(table, len(names))
    texts = [name for name in names if isinstance(name, str)]
    if (longest := max(map(len, texts), default=0)) > limits.LABEL_CHARACTERS:
        raise table.error(
            f"a label has {longest:,} characters, and the limit is {limits.LABEL_CHARACTERS:,}. "
            "That is free text: give --kind answers, or name the column of classes with --label."
        )
    cure = "Name the column of classes with --label or, if these are classes, give --classes."
    fractions = [n for name in names if (n := number_of(label_key(name))) is not None and n % 1]
    if len(fractions) > MOST_FRACTIONS or not np.isfinite(fractions).all():
        raise table.error(
            f"the votes look like scores or probabilities ({listed(fractions, 3)}), not classes. "
            f"Give --kind ratings or --kind probabilities. {cure}"
        )
    if len(names) < 6:
        return
    step = max(1, labels.codes.size // 2**20)
    if np.isin(labels.codes[::step], kept).sum() >= 2 * len(names):
        return
    votes = int(labels.counts()[kept].sum())
    prose = sum(len(text.split()) >= 3 for text in texts) > len(names) / 2
    if (prose and len(names) > votes / 2) or (len(names) >= 12 and len(names) > 0.9 * votes):
        raise table.error(
            f"the labels look like free text, with {len(names):,} different ones in "
            f"{votes:,} votes ({listed(names, 2)}). For free answers, give --kind answers. {cure}"
        )

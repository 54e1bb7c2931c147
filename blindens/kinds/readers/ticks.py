"""Tick all that apply, as a yes-or-no question for each option."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.wording import counted, few
from blindens.data.votes import Ticks
from blindens.io.sample import factorized
from blindens.io.table import Long, Options
from blindens.io.values import (
    PADDING,
    NotOneVote,
    blanks,
    choices_in,
    is_blank,
    label_key,
    number_of,
)

YES, NO = "yes", "no"


def as_questions(raw: Long, options: Options, *, find: bool = True) -> tuple[Long, Ticks]:
    """The votes with one choice each, and which questions stand for which options.

    A question is of this sort if a vote on it holds several choices, or if `options` says so.
    """
    question, asked = factorized(raw.question)
    cell, spellings = factorized(_as_lists(raw.label))
    known = {str(name): own for name, own in (options.ticks or {}).items()}
    if not known and pd.Index(spellings).dtype.kind in "biuf":
        return raw, {}
    each = options.classes if isinstance(options.classes, Mapping) else {}
    declared = {str(name).strip(): list(own) for name, own in each.items()}
    cells, found, parts = spellings.tolist(), dict[Hashable, Any](), []
    pairs = np.unique(question.astype(np.int64) * (len(cells) + 1) + cell + 1)
    plain = np.ones(len(question), bool)
    for number, name in enumerate(asked.tolist()):
        used = pairs[pairs // (len(cells) + 1) == number] % (len(cells) + 1) - 1
        given = known.get(str(name).strip())
        offered = [*(given or ()), *declared.get(str(name).strip(), ())]
        try:
            ticked = _ticked({k: cells[k] for k in used[used >= 0].tolist()}, offered)
        except NotOneVote:
            continue  # reading the labels tells what is wrong, and where
        if given is None and not (find and any(len(own) > 1 for own in ticked.values())):
            continue
        every = {label_key(c): c for own in (*ticked.values(), offered) for c in own}
        found[name] = {option: f"{name}: {option}" for option in sorted(every.values(), key=str)}
        own = question == number
        plain &= ~own
        own &= ~blanks(raw.label) if raw.annotator is None or raw.grid else ~blanks(raw.annotator)
        if silent := int((own & blanks(raw.label)).sum()):
            notice = f"Read {counted(silent, 'empty cell')} of {name!r} as no to every option."
            raw = raw._replace(table=raw.table.noted(notice))
        part = raw.take(own)._replace(gold=None)
        for option, spelt in found[name].items():
            yes = [k for k, each in ticked.items() if label_key(option) in map(label_key, each)]
            label = pd.Series(np.where(np.isin(cell[own], yes), YES, NO), part.rows)
            parts.append(part._replace(label=label, question=pd.Series(spelt, part.rows)))
    if not found:
        return raw, known
    parts.insert(0, raw.take(plain))
    columns = {
        name: pd.concat([getattr(part, name).astype(object) for part in parts])
        for name in ("item", "annotator", "label", "question", "time")
        if getattr(raw, name) is not None
    }
    if raw.gold is not None:
        gold = pd.Series(np.asarray(parts[0].gold, object))
        columns["gold"] = gold.reindex(range(len(columns["label"])))
    notice = f"Read each option of {few(found)} as a yes-or-no question"
    table = raw.table.noted(f"{notice}, since several can be ticked.")
    return raw._replace(table=table, **columns), {**known, **found}


def _as_lists(cells: pd.Series) -> pd.Series:
    """Sets and arrays print in ways that cannot be read back."""
    if cells.dtype != object:
        return cells
    odd = set | tuple | np.ndarray
    return cells.map(lambda c: np.asarray(list(c), object).tolist() if isinstance(c, odd) else c)


def _ticked(cells: dict[int, Any], options: list[Any]) -> dict[int, list[Any]]:
    """The choices in each distinct cell, which lists them or joins them by a mark."""
    listed = {place: choices_in(cell) for place, cell in cells.items()}
    texts = {choice for own in listed.values() for choice in own if isinstance(choice, str)}
    mark = _mark(set(map(label_key, texts)), set(map(label_key, options)))

    def parts(choice: Any) -> list[Any]:
        own = choice.split(mark) if isinstance(choice, str) and mark else [choice]
        return [c.strip(PADDING) if isinstance(c, str) else c for c in own if not is_blank(c)]

    return {k: [part for choice in own for part in parts(choice)] for k, own in listed.items()}


def _mark(keys: set[Any], options: set[Any]) -> str | None:
    """What joins choices. A comma may stand within a name, so all its parts must be choices."""
    for mark in "|;\n,":
        joined = [key for key in keys - options if isinstance(key, str) and mark in key]
        for text in joined:
            others = {label_key(part) for key in keys - {text} for part in str(key).split(mark)}
            choices = (keys if mark == "," else others) | options
            known = [label_key(part) in choices for part in text.split(mark)]
            if (all if mark == "," and not options else any)(known) and number_of(text) is None:
                return mark
    return None

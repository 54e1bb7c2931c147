"""Mechanical Turk's batch results."""

import re
from collections import defaultdict
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from blindens.io import names
from blindens.io.exports import answers, shown
from blindens.io.exports.answers import Export
from blindens.io.table import Options, Table
from blindens.io.values import blanks, parsed

Numbered = dict[str, dict[int, str]]  # stem -> number -> field


def signs(table: Table) -> bool:
    marked = table.has("WorkerId") or table.has("HITId")
    return marked and any(str(column).casefold().startswith("answer.") for column in table.columns)


def read(table: Table, options: Options) -> Export:
    worker = answers.annotators(table, options, "WorkerId")
    inputs = answers.prefixed(table, "Input.")
    rejected = answers.is_one_of(answers.column(table, "AssignmentStatus"), "rejected")
    shared = {
        "annotator": worker,
        "dropped": answers.because(rejected, "assignment that had been rejected"),
        "time": answers.column(table, "SubmitTime", "AcceptTime"),
    }
    wanted = re.sub(r"(?i)^answer\.|\.label$", "", str(answers.wanted(options)))
    table, fields = _fields(table)
    fields = {name: cells.map(_ticks) for name, cells in _with_radio_groups(fields, wanted).items()}
    batches = _batches(_numbered(fields), _numbered(inputs))
    batched = {name for own, _ in batches.values() for name in own.values()} - {wanted}
    single = {name: cells for name, cells in fields.items() if name not in batched}
    parts, items = [], answers.column(table, "HITId")
    if not batches or (wanted in single or (options.kind == "questions" and single)):
        table, items = shown.items_in(table, options, items, inputs, worker)
    if single:
        own = answers.by_column(single, **shared)
        parts.append(own.assign(item=items.loc[own.index].array))
    for question, (numbered, stems) in batches.items():
        slots = [answers.by_column({question: fields[n]}, **shared) for n in numbered.values()]
        items = _slot_items(table, options, inputs, stems, list(numbered))
        own = pd.concat(slots).assign(item=items.array)
        again = np.arange(len(own)) >= len(table.frame)  # an assignment is dropped once
        own = own[~(blanks(own["item"]) & blanks(own["label"])) & ~(again & own["dropped"].notna())]
        parts.append(own.sort_index(kind="stable"))
    aliases = {f"Answer.{q}{end}": q for q in (*fields, *batches) for end in ("", ".label")}
    found = pd.concat(parts) if parts else answers.by_column({})
    return Export(table, found, items, worker.name, aliases=aliases)


def _ticks(vote: Any) -> Any:
    return vote.split("|") if isinstance(vote, str) and "|" in vote else vote


def _fields(table: Table) -> tuple[Table, dict[str, pd.Series]]:
    """Each form field that was ever answered."""
    found = dict(answers.prefixed(table, "Answer.").astype(object).items())
    for name in [name for name in found if names.plain(name) == "taskanswers"]:
        table, forms = answers.by_row(table, found.pop(name), lambda cell: [_flat(cell)])
        found |= dict(forms.reindex(table.frame.index).items())
    return table, {name: cells for name, cells in found.items() if not blanks(cells).all()}


def _flat(cell: Any) -> dict[str, Any]:
    """The JSON of `Answer.taskAnswers`, under the names that its columns would have had."""
    flat: dict[str, Any] = {}
    for part in [form] if isinstance(form := parsed(cell), dict) else answers.entries(cell):
        for name, value in part.items():
            nested = isinstance(value, dict)
            flat |= {f"{name}.{k}": v for k, v in value.items()} if nested else {name: value}
    return flat


def _with_radio_groups(fields: dict[str, pd.Series], wanted: str | None) -> dict[str, pd.Series]:
    """A button is a true-or-false field `name.value`. Those of one question become one field."""
    states: dict[str, np.ndarray] = {}
    groups: dict[str, dict[str, str]] = defaultdict(dict)  # question -> field -> class
    for field, cells in fields.items():
        text = cells.astype("string").fillna("").str.strip().str.lower()
        if "." in field and not field.endswith(".label") and text.isin(["true", "false", ""]).all():
            name, _, value = field.partition(".")
            states[field], groups[name][field] = text.eq("true").to_numpy(bool), value
    lone = [field for buttons in groups.values() if len(buttons) == 1 for field in buttons]
    groups = {name: buttons for name, buttons in groups.items() if len(buttons) > 1}
    if wanted not in lone:
        groups |= _exclusive({field: states[field] for field in lone})
    for name, buttons in groups.items():
        index = fields[next(iter(buttons))].index
        fields = {field: cells for field, cells in fields.items() if field not in buttons}
        rows = zip(*(states[field] for field in buttons), strict=True)
        ticked = [list(compress(buttons.values(), row)) or None for row in rows]
        fields[name] = pd.Series(ticked, index, dtype=object)
    return {re.sub(r"(?i)\.labels?$", "", name): cells for name, cells in fields.items()}


def _exclusive(states: dict[str, np.ndarray]) -> dict[str, dict[str, str]]:
    """Buttons with a name each, as in `yes1.on`, grouped so that workers pick one of each group."""
    for shared in ("^", r"\d+", r"^.*[_-]", r"\d+$") if states else ():
        groups: dict[str, dict[str, str]] = defaultdict(dict)
        for field in states:
            name = field.partition(".")[0]
            mark = match[0].strip("_-") if (match := re.search(shared, name)) else ""
            question = mark if mark and not mark.isdecimal() else f"choice{mark}"
            groups[question][field] = re.sub(shared, "", name, count=1)
        ticks = np.array([sum(states[field] for field in own) for own in groups.values()])
        single = (ticks > 1).sum() <= max(ticks.size >= 10, 0.02 * ticks.size)
        if single and (ticks == 1).mean() > 0.5 and min(map(len, groups.values())) > 1:
            return {question: _bare(buttons) for question, buttons in groups.items()}
    return {}


def _bare(buttons: dict[str, str]) -> dict[str, str]:
    """The classes: the buttons' values if they differ, or their names less a shared prefix."""
    values = {field: field.partition(".")[2] for field in buttons}
    if len(set(values.values())) == len(values):
        return values
    prefixes = {re.sub(r"[^_-]*$", "", name) for name in buttons.values()}
    prefix = prefixes.pop() if len(prefixes) == 1 else ""
    return {field: name.removeprefix(prefix).strip("_-") for field, name in buttons.items()}


def _numbered(fields: Any) -> Numbered:
    stems: Numbered = defaultdict(dict)
    for name in fields:
        if match := re.fullmatch(r"(.*?)[_-]?(\d{1,6})(\D*)", name):
            stems[match[1] + match[3] or "answer"][int(match[2])] = name
    return {stem: numbered for stem, numbered in stems.items() if len(numbered) > 1}


def _batches(fields: Numbered, inputs: Numbered) -> dict[str, tuple[dict[int, str], Numbered]]:
    """Questions that a HIT asks of several items, with the inputs that bear the same numbers."""
    batches = {}
    for stem, numbered in fields.items():
        if stems := {name: own for name, own in inputs.items() if numbered.keys() <= own.keys()}:
            batches[stem] = numbered, stems
    return batches


def _slot_items(
    table: Table, options: Options, inputs: pd.DataFrame, stems: Numbered, numbers: list[int]
) -> pd.Series:
    """The items of each place in a HIT: its numbered inputs, with those that all places share."""
    own = {s: pd.concat([inputs[each[n]] for n in numbers]).array for s, each in stems.items()}
    numbered = {name for each in _numbered(inputs).values() for name in each.values()}
    context = inputs[[c for c in inputs if c not in numbered and not _numbers_the_hit(inputs[c])]]
    frame = pd.concat([context] * len(numbers)).assign(**own)
    if options.item is None:
        items = shown.identifying(frame)
    else:
        wanted = names.plain(re.sub(r"(?i)^input\.|\d+$", "", str(options.item)))
        items = next((frame[stem] for stem in stems if names.plain(stem) == wanted), None)
    if items is None:
        raise table.error(f"a HIT holds several items. Give --item one of {', '.join(stems)}.")
    return items.mask(np.all([blanks(frame[stem]) for stem in own], 0))  # the last is seldom full


def _numbers_the_hit(cells: pd.Series) -> bool:
    counting = cells.astype(str).str.fullmatch(r"\d+").all()
    return "hit" in names.words(cells.name) or (counting and names.tip(cells.name, "item") < 1.5)

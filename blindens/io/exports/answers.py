"""The long table that every export becomes, and the votes on its questions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from blindens._util.wording import counted, few, listed
from blindens.io import names, values
from blindens.io.sample import factorized
from blindens.io.table import Long, Options, Table, choose_question
from blindens.io.values import NotOneVote, blanks, is_blank, is_list, is_region, parsed

MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError)  # what odd JSON raises in a parser
SLIPS = 0.02  # the share of votes with several choices that is dropped; more are meant, so refused


class Answer(NamedTuple):
    """A row of an export's long table."""

    annotator: Any
    question: Any
    label: Any
    dropped: str | None = None  # a noun and why it does not count: "task that had been skipped"
    time: Any = None
    gold: Any = None


class Export(NamedTuple):
    """What a tool's module finds.

    Attributes:
        answers: The columns of `Answer`, and `item` where a row of the table has several. The index
            holds the rows of the table. A row that is dropped with no question counts for all.
        items: The item of each row of the table, also of those with no answer.
        who: The tool's name for its annotators.
        offered: The questions to choose from unless one is asked for, if not all.
        aliases: Other names for the questions.
        ticked: The questions that allow several choices, so that such a vote is no slip.
    """

    table: Table
    answers: pd.DataFrame
    items: pd.Series
    who: Any
    offered: Sequence[Any] | None = None
    aliases: Mapping[Any, Any] | None = None
    ticked: Sequence[Any] = ()


def wanted(options: Options) -> Any:
    """The question that the user wants. In an export, --label is another way to name it."""
    return options.label if options.question is None else options.question


def by_column(questions: Mapping[Any, pd.Series], golds: Any = None, **shared: Any) -> pd.DataFrame:
    """The answers of an export with a row per annotation and a column per question."""
    parts = []
    for name, cells in questions.items():
        own = {"label": cells.astype(object), "gold": (golds or {}).get(name), **shared}
        parts.append(pd.DataFrame(own).assign(question=name))
    return pd.concat(parts or [pd.DataFrame()]).reindex(columns=Answer._fields)


def by_row(
    table: Table, cells: Iterable[Any], parse: Callable[[Any], Iterable[Any]], columns: Any = None
) -> tuple[Table, pd.DataFrame]:
    """What `parse` finds in each row's cell, and the table with a notice of any stray rows."""
    rows, found, odd = list[int](), [], dict[int, str]()
    for row, cell in zip(table.frame.index, cells, strict=True):
        try:
            own = list(parse(cell))
        except MISSHAPEN as error:
            odd[row] = misshapen("this export", error)
        else:
            rows += [row] * len(own)
            found += own
    frame = pd.DataFrame(found, pd.Index(rows, int), columns, dtype=object)
    cause = next(iter(odd.values()), "")
    return table.without_strays(pd.Index(list(odd)), len(table.frame), cause), frame


def misshapen(title: str, error: Exception) -> str:
    return (
        f"this is not laid out as {title} should be ({type(error).__name__}: {str(error)[:80]}). "
        "Export it again, or give another --format."
    )


def entries(cell: Any) -> list[Any]:
    """A cell that holds a list, or nothing."""
    if is_blank(cell) or (found := parsed(cell)) is None or found == "null":
        return []
    if not is_list(found):
        raise ValueError(f"{str(cell)[:40]!r} is not a list")
    return list(found)


def column(table: Table, *usual: str) -> pd.Series:
    """The first of these columns that the export has, or else empty cells."""
    if (name := table.find(*usual)) is None:
        return pd.Series(None, table.frame.index, object, usual[0])
    return table.frame[name]


def annotators(table: Table, options: Options, *usual: str) -> pd.Series:
    if options.annotator is None:
        return column(table, *usual)
    return table.ids_in(table.named(options.annotator, "--annotator"))


def signed_as_asked(table: Table, options: Options, found: pd.DataFrame) -> pd.DataFrame:
    """Answers that name their own annotators, under those of --annotator if it is given."""
    if options.annotator is None:
        return found
    return found.assign(annotator=annotators(table, options).loc[found.index].array)


def prefixed(table: Table, prefix: str) -> pd.DataFrame:
    """The columns that start with a prefix, in any letter case, under the rest of their names."""
    own = [c for c in table.columns if str(c).casefold().startswith(prefix.casefold())]
    return table.frame[own].set_axis([str(name)[len(prefix) :] for name in own], axis=1)


def is_one_of(cells: pd.Series, *words: str) -> pd.Series:
    return cells.astype("string").fillna("").str.strip().str.lower().isin(words)


def because(dropped: pd.Series, why: str) -> pd.Series:
    return pd.Series(np.where(dropped, why, None), dropped.index, object)  # type: ignore[call-overload]


def votes_in(export: Export, options: Options) -> tuple[Long, Any]:
    """The votes on the question that is wanted, or on all, and the option that names it."""
    table, answers = export.table, export.answers
    cast = answers[answers["dropped"].isna().to_numpy() & ~_are_empty(answers["label"])]
    firsts = cast.drop_duplicates("question").set_index("question")["label"]
    regions = [question for question, label in firsts.items() if is_region(parsed(label))]
    table, asked = _asked(export, cast, [q for q in firsts.index if q not in regions], options)
    if left := [question for question in regions if question not in asked]:
        table = table.noted(f"Left out the spans or regions of {listed(left)}.")
    answers = answers[answers["question"].isin(asked) | answers["question"].isna()]
    for why, count in answers["dropped"].value_counts(sort=False).items():
        noun, _, rest = str(why).partition(" ")
        table = table.noted(f"Dropped {counted(count, noun)} {rest}.")
    if "item" not in answers:
        silent = pd.DataFrame(index=export.items.index.difference(answers.index))
        answers = pd.concat([answers, silent]) if len(silent.index) else answers
        answers = answers.assign(item=export.items.loc[answers.index].array)
    kept, several = answers["dropped"].isna().to_numpy(), options.kind == "questions"
    label = answers["label"].where(kept)
    table, label, single = _choices(table, label, several, SLIPS * (asked[0] not in export.ticked))
    who = answers["annotator"].where(kept & single).rename(export.who)
    raw = Long(table, answers["item"].rename(export.items.name), who, label.rename(asked[0]))
    raw = raw._replace(gold=answers["gold"], time=answers["time"])
    if several:
        raw = raw._replace(question=answers["question"].fillna(asked[0]))
    return raw._replace(annotator=None if blanks(who).all() else who), None if several else asked[0]


def _are_empty(cells: pd.Series) -> np.ndarray:
    return np.array([is_blank(c) or (is_list(c) and not len(c)) for c in cells], bool)


def _asked(
    export: Export, cast: pd.DataFrame, whole: list[Any], options: Options
) -> tuple[Table, list[Any]]:
    """The questions to read. Spans are read only if there is nothing else, and then refused."""
    table, every, given = export.table, cast["question"].unique().tolist(), wanted(options)
    if given is not None:
        return table, _named(export, every, given, several=options.kind == "questions")
    offered = [q for q in whole if export.offered is None or q in export.offered]
    offered = offered or whole or every[:1]
    if options.kind != "questions" or not offered:
        return table, [choose_question(table, offered, None)]
    typed = [q for q in offered if _is_typed(q, cast["label"][cast["question"] == q])]
    if not 0 < len(typed) < len(offered):
        return table, offered
    notice = f"Left out the free text in {few(typed)}. To choose the questions, give --label A,B."
    return table.noted(notice), [question for question in offered if question not in typed]


def _named(export: Export, every: list[Any], given: Any, *, several: bool) -> list[Any]:
    each = given if isinstance(given, list | tuple) else [given]
    if several and isinstance(given, str) and given not in every:
        each = given.split(",")
    aliases = {names.plain(name): own for name, own in (export.aliases or {}).items()}
    each = [one if one in every else aliases.get(names.plain(one), one) for one in each]
    return [choose_question(export.table, every, one) for one in each]


def _is_typed(question: Any, cells: pd.Series) -> bool:
    """Whether a question is a box for remarks, by its name or because its answers seldom recur."""
    texts = cells.map(str)
    prose = texts.nunique() > max(5, len(texts) / 2) and texts.str.contains(" ").mean() > 0.5
    named = names.is_detail(question) and texts.str.contains(r"\w \w").any()
    return bool(prose or named) and not texts.str.contains(r"', '|\|").any()


def _choices(
    table: Table, label: pd.Series, several: bool, slips: float
) -> tuple[Table, pd.Series, np.ndarray]:
    """Each vote's choice, out of what the tool wraps it in, and which votes have one."""

    def choice(value: Any) -> Any:
        try:
            return values.choices_in(value) or None if several else values.one_choice(value)
        except NotOneVote as error:
            return error

    codes = factorized(label)[0]
    used, first = np.unique(codes, return_index=True)
    found = pd.Series([*map(choice, label.iloc[first[used >= 0]]), None], dtype=object).to_numpy()
    odd = np.array([isinstance(cell, NotOneVote) for cell in found])[codes]
    if odd.any():
        among = int((codes >= 0).sum()) if slips else 0
        cause = str(found[codes[odd.argmax()]])
        table = table.without_strays(label.index[odd], among, cause, slips, "vote")
    return table, pd.Series(np.where(odd, None, found[codes]), label.index, object), ~odd  # type: ignore[call-overload]

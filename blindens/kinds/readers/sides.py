"""The columns of a table of comparisons: the two systems, the prompt, the judges and the votes."""

from typing import Any

import numpy as np
import pandas as pd

from blindens._util.wording import counted, listed
from blindens.io import names
from blindens.io.table import Long, Options, Reading, Table, in_turn, joined_ids
from blindens.io.values import blanks
from blindens.kinds.readers.verdicts import WORDS, key_of, side_words

COLUMNS = "Give the columns annotator, left, right, label and perhaps prompt"
PARTNERS = {"left": "right", "first": "second", "winner": "loser", "chosen": "rejected"}
PROMPTS = {"prompt", "question", "query", "instruction"}
# The columns of Chatbot Arena's public battles.
ONE_HOT = {"winner_model_a": "left", "winner_model_b": "right", "winner_tie": "tie"}


def located(table: Table, options: Options) -> Reading:
    """The cells of the votes. `pins["item"]` names the two systems' columns, then the prompt's."""
    if table.frame.empty:
        raise table.error("there are no votes, since the table is empty.")
    if options.format not in (None, "long", "wide") or options.question is not None:
        raise table.error("comparisons are a long or a wide table, with no --question.")
    table = _with_winner(table)
    item = sides(table) if options.item is None else table.named(options.item, "--item")
    if len(item) < 2:
        raise table.error(
            f"cannot tell which two systems are compared. {table.described} {COLUMNS}, or name "
            "them with --item LEFT,RIGHT or --item LEFT,RIGHT,PROMPT."
        )
    if (bare := blanks(table.frame[item[0]])).any():  # such as a row of units, or a footnote
        bare = bare & blanks(table.frame[item[1]])
        cause = "this row names no systems. Fill them in, or remove the row."
        table = table.without_strays(table.frame.index[bare], len(bare), cause).where(~bare)
    who, votes = _voters(table, options, item)
    spare = [c for c in table.columns if c not in (*item, *who, *votes, table.parts)]
    spare = [c for c in spare if not names.is_unnamed(c) or table.sample[c].filled]
    item += _prompts(table, spare) if options.item is None else []
    table.check_single([*item, *who, *votes])
    table.check_everywhere([*item, *who, *votes])
    if unused := [column for column in spare if column not in (*item, *table.indexed)]:
        hint = "" if item[2:] else " If one names the prompts, give --item LEFT,RIGHT,PROMPT."
        hint += "" if who or votes[1:] else " If one names the judges, give --annotator."
        table = table.noted(f"Left out {counted(len(unused), 'column')}: {listed(unused)}.{hint}")

    frame, pins = table.frame, dict[str, Any](format="long", item=tuple(item))
    ids = table.ids_in(item) if table.parts else frame[item[0]]  # only files are matched by them
    if who == [table.parts]:  # each file is a judge, who may have seen a pair either way round
        left, right = (frame[column].astype(str) for column in item[:2])
        pair = left.where(left < right, right), right.where(left < right, left)
        ids = joined_ids([*pair, *(frame[column] for column in item[2:])])
    raw = Long(table, ids.rename("|".join(map(str, item))), None, frame[votes[0]])
    if votes[1:]:
        judges = pd.Series(pd.Categorical(votes).repeat(len(frame)), name="a column each")
        raw = raw.take(np.tile(np.arange(len(frame)), len(votes)))
        raw = raw._replace(annotator=judges, label=in_turn([frame[column] for column in votes]))
        pins |= {"format": "wide", "annotator": tuple(votes)}
    else:
        raw = raw._replace(annotator=table.ids_in(who)) if who else raw
        pins |= {"annotator": tuple(who)} if who else {}
        pins["label"] = tuple(votes)
    return Reading("table of comparisons", raw, pins)


def sides(table: Table) -> list[Any]:
    """The two columns that name the systems, such as `model_a` and `model_b`, if there are any.

    Of several such pairs, as when the answers are there too, a plain name wins and then few values.
    """
    words = {names.words(column): column for column in table.columns}
    pairs = [sorted(own, key=names.plain) for own in names.series(table.columns).values()]
    for own, column in words.items():
        if (other := tuple(PARTNERS.get(word, word) for word in own)) != own and other in words:
            pairs.append([column, words[other]])

    def doubt(pair: list[Any]) -> tuple[bool, bool, int]:
        values = table.sample.values_in(pair)
        named = names.means(pair[0], "part") or names.plain(pair[0]) in PARTNERS
        return not named, {*map(key_of, values)} <= WORDS.keys(), len(values)

    return min((pair for pair in pairs if len(pair) == 2), key=doubt, default=[])


def _with_winner(table: Table) -> Table:
    """One column of votes, in place of a column of zeros and ones for each outcome."""
    if not table.has(*ONE_HOT):
        return table
    columns = [table.find(name) for name in ONE_HOT]
    ticked = table.frame[columns].astype(str).isin(["1", "1.0", "True", "true"]).to_numpy()
    if len(twice := np.flatnonzero(ticked.sum(1) > 1)):
        raise table.error("this row has two winners. Mark one.", table.frame.index[twice[0]])
    winner = np.array([*ONE_HOT.values(), None])[np.c_[ticked, ~ticked.any(1)].argmax(1)]
    return table.with_columns({"winner": winner}, folded={"winner": columns})


def _voters(table: Table, options: Options, item: list[Any]) -> tuple[list[Any], list[Any]]:
    """The column of judges and that of votes; or no judges, and a column of votes for each."""
    rest = [column for column in table.columns if column not in item]
    who = None if options.annotator is None else table.named(options.annotator, "--annotator")
    if who and options.label is None and (options.format == "wide" or who[1:]):
        return [], who
    voting = _voting(table, [c for c in rest if not names.is_truth(c)], item)
    if options.label is not None:
        voting = table.named(options.label, "--label")
    if who is None:
        # Judges may be called A and B, but a column called gpt4 that holds A and B is their votes.
        plain = {c for c in rest if names.tip(c, "annotator") >= 2} - names.in_series(rest)
        who = [c for c in names.named_for(rest, "annotator") if c in plain or c not in voting][:1]
    voting, named = [c for c in voting if c not in who], names.named_for(rest, "label")
    named += filter(None, [table.find("preference", "preferred", "outcome", "result")])
    # A `winner` beside a `label` says the same again, and is no second judge.
    twins = [c for c in named if c in voting and len(names.words(c)) == 1 and names.stem(c) == c]
    voting = [column for column in voting if column not in twins[1:] or options.label is not None]
    if voting[1:] and not who and options.format != "long":
        return [], voting
    listed_first = [item[0]] * (names.words(item[0])[:1] in (("winner",), ("chosen",)))
    if not (votes := [c for c in named if c in voting] or voting or listed_first or named):
        raise table.error(
            f"cannot tell which side won. {table.described} {COLUMNS}, or name the column of "
            "votes with --label."
        )
    return who or [table.parts] * (table.parts is not None), votes[:1]


def _voting(table: Table, columns: list[Any], item: list[Any]) -> list[Any]:
    """The columns whose cells are mostly a side, or the name of one of their row's systems."""

    def share(column: Any) -> float:
        filled = np.flatnonzero(~blanks(table.frame[column]))
        rows = table.frame.iloc[filled[:: max(1, len(filled) // 200)]]
        cells, left, right = (rows[c].astype(str).str.strip() for c in (column, *item[:2]))
        named = (cells == left) | (cells == right)
        return (named | cells.map(key_of).isin(side_words(item))).mean()

    others = {c for c in columns if table.sample[c].numeric and names.tip(c, "label") <= 0}
    others |= {column for column in columns if table.sample[column].prose}
    return [column for column in columns if column not in others and share(column) > 0.5]


def _prompts(table: Table, spare: list[Any]) -> list[Any]:
    """The column that names the prompt or else the comparison, and that of a dialogue's turn."""
    named = [c for c in spare if PROMPTS & {*names.words(c)} and not names.is_detail(c)]
    named = [c for c in named if names.role_of(c)[0] == "item" or names.plain(c) in PROMPTS]
    named.sort(key=lambda column: not names.is_id(column))
    named += [column for column in names.named_for(spare, "item") if column not in table.indexed]
    return named[:1] and [named[0], *(column for column in spare if names.plain(column) == "turn")]

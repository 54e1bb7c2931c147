"""Free answers. Two agree if they differ only in case, spaces, or how a number is written."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from blindens._util.errors import InputError
from blindens._util.wording import counted, listed
from blindens.data.ids import WHOLE, match_ids, noted
from blindens.data.votes import Triples, Votes
from blindens.io.cells import Coded
from blindens.io.normalise import normalise
from blindens.io.reader import Reader, flat
from blindens.io.sample import Sample, factorized
from blindens.io.side import read_mapping
from blindens.io.sources.opening import is_tabled
from blindens.io.table import Long, Options, Reading, Wide
from blindens.io.values import NEVER_A_CLASS, NOT_A_NUMBER, PADDING
from blindens.stats.tally import votes_on

_NUMBER = r"[+-]?(([1-9]\d{0,2}(,\d{3})+|0|[1-9]\d*)(\.\d*)?|\.\d+)"
_PLAIN = r"([1-9][0-9]*|[a-z]+( [a-z]+)*)"  # most answers, which are their own keys


class AnswerReader(Reader):
    def suits(self, numbers: np.ndarray, counts: np.ndarray) -> float:
        """Answers meet, unlike the reasons for them, and there are more than right and wrong."""
        return np.sqrt(counts[counts > 1].sum() / counts.sum()) * (1 if counts[2:].any() else 0.5)

    def is_measure(self, sample: Sample, column: Any) -> bool:
        return False

    def votes(self, reading: Reading, options: Options) -> Votes:
        self.declared(None, options.classes)
        votes = normalise(reading, options, _coded)
        item, annotator, label = votes.to_triples()
        if options.repeats == "distinct" and any("repeated vote" in n for n in votes.notices):
            votes = noted(votes, "If the repeats are samples of one model, give --repeats all.")
        key, keys = pd.factorize(keys_of(votes.classes))
        if len(keys) < len(key):
            label = _commonest_spelling(item, label, key)
        return votes._with_codes(Triples(item, annotator, label), open_ended=True)

    def declared(self, votes: Any, classes: Any) -> Votes:
        if classes:
            raise InputError("Free answers have no classes. Leave them out, or give --kind labels.")
        return votes

    def by_item(self, known: Any, votes: Any) -> Any:
        return read_mapping(known, kind="item", as_written=True) if is_tabled(known) else known

    def spelt(self, known: pd.Series, votes: Votes, what: str) -> pd.Series:
        """As the item's votes spell it, if any of them agrees."""
        text, rows = _text(pd.Index(known.to_numpy())), match_ids(known.index, votes.items)
        found = np.flatnonzero(rows >= 0)
        item, _, label = votes_on(votes, rows[found])
        cast, own = votes.classes[label], text.to_numpy(object, copy=True)
        same = np.asarray(keys_of(cast) == keys_of(text)[found[item]])
        own[found[item[same]]] = cast[same]
        if votes.classes.dtype.kind == "i":
            numbers = np.asarray(keys_of(text).str.fullmatch(WHOLE))
            own[numbers] = keys_of(text)[numbers].astype(np.int64).tolist()
        return pd.Series(own, known.index, object)


def keys_of(answers: pd.Index) -> pd.Index:
    """What the spellings of one answer share. Numbers stay text, so no digit is lost."""
    keys = pd.Series(_text(answers))
    odd = ~keys.str.fullmatch(_PLAIN)
    text = keys[odd].str.normalize("NFC").str.lower().str.replace("\u2212", "-")
    keys[odd] = text = text.str.replace(r"\s+", " ", regex=True)
    number = text[text.str.fullmatch(_NUMBER)].str.replace(r"[+,]", "", regex=True)
    for spelling, plain in (r"(\.\d*?)0+$", r"\1"), (r"^(-?)\.", r"\1!."), (r"\.$", ""):
        number = number.str.replace(spelling, plain, regex=True)
    keys[number.index] = number.str.replace("!", "0").str.replace(r"^-0$", "0", regex=True)
    return pd.Index(keys)


def _text(values: pd.Index) -> pd.Index:
    if values.dtype.kind in "if":
        numbers = values.to_numpy(float, na_value=np.nan)
        if ((abs(numbers) < 2**53) & (numbers == numbers.round())).all():
            text = pa.array(numbers.astype(np.int64)).cast(pa.large_string())
            return pd.Index(pd.arrays.ArrowStringArray(text))
    if values.inferred_type != "string":
        whole = (int(v) if isinstance(v, float) and v.is_integer() else v for v in values.tolist())
        values = pd.Index([str(value) for value in whole], dtype=object)
    return values.astype("string[pyarrow]").str.strip(PADDING)


def _coded(raw: Long | Wide, options: Options, notices: list[str]) -> Coded:
    cells, shape, _ = flat(raw)
    codes, values = factorized(cells)
    text, numbers = _text(pd.Index(values)), pd.Index(values.tolist()).dtype.kind in "iuf"
    marks = {str(mark) for mark in options.marks} | NEVER_A_CLASS
    if numbers and options.missing is None and isinstance(raw, Wide):
        marks.add("-1")
    keys = keys_of(text)
    if (
        options.missing is None
        and keys[~keys.isin({"", *NOT_A_NUMBER})].str.fullmatch(_NUMBER).all()
    ):
        marks |= NOT_A_NUMBER
    marked = np.asarray(keys.isin(marks))
    if count := int(np.isin(codes, np.flatnonzero(marked)).sum()):
        notices.append(f"Read {counted(count, 'cell')} of {listed(text[marked])} as no vote.")
    new, answers = pd.factorize(text.where(~marked & (text != "")), sort=True)
    if (numbers or not raw.table.typed) and answers.str.fullmatch(WHOLE).all():
        answers = answers.astype(np.int64)
    else:
        answers = answers.astype(str)
    return Coded(np.append(new, -1).astype(np.int32)[codes].reshape(shape), answers)


def _commonest_spelling(item: np.ndarray, label: np.ndarray, key: np.ndarray) -> np.ndarray:
    """Each vote, as most of those on its item that agree with it are spelt."""
    pairs = item.astype(np.int64) * len(key) + label
    pairs, place, counts = np.unique(pairs, return_inverse=True, return_counts=True)
    own = pairs % len(key)
    answer = pairs - own + key[own]
    order = np.lexsort([-counts, answer])
    return own[order[np.searchsorted(answer[order], answer)]].astype(np.int32)[place]

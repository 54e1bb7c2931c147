"""What comes beside the votes: gold, truth, groups and features."""

import re
from collections.abc import Callable, Container
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens.io import limits, names
from blindens.io.cells import clean_ids, encode_labels
from blindens.io.columns import typed_columns
from blindens.io.exports import wrench
from blindens.io.sample import distinct
from blindens.io.sources import files
from blindens.io.sources.opening import array_in, from_frame, open_source, path_of, table_in
from blindens.io.table import Table
from blindens.io.values import NEVER_A_CLASS, NOT_A_NUMBER, PADDING, blanks, label_key, number_of

_WEAK_TRUTHS = "correct", "reference", "ref"  # alone, these may be a flag or a citation
# What a table may hold by id, if not labels, and the names of that column.
HOLDERS = {
    "group": ("group", "family", "team", "cluster"),
    "price": ("price", "cost"),
    "system": ("system", "model"),
    "prompt": ("prompt", "prompt_id", "question_id", "query_id"),
}


def _id_column(table: Table, kind: str, aside: Container[Any] = ()) -> Any:
    """The column that is named as ids are, or None."""
    columns = [c for c in table.frame.columns if isinstance(c, str) and len(c) > 1]
    columns = [column for column in columns if column not in aside]
    if table.ids is not None and (table.ids.name is not None or table.ids.dtype.kind not in "iu"):
        return None
    rivals = [c for c in names.named_for(columns, kind) if names.tip(c, kind) > 1.3]
    first = table.columns[0]
    if rivals and names.is_id(first) and names.tip(first, kind) > 0 and table.sample[first].unique:
        rivals = [*(column for column in rivals if names.tip(column, kind) > 1.5), first]
    return next(iter(rivals), table.find("id"))


def _index(table: Table, column: Any) -> pd.Index:
    if column is not None:
        return clean_ids(pd.Index(table.frame[column]), table).rename(None)
    return pd.RangeIndex(len(table.frame)) if table.ids is None else clean_ids(table.ids, table)


def _open(source: Any, array: str, from_wrench: Callable[[Table], Table]) -> Table | np.ndarray:
    """The source or, in a file that also holds votes, the part of it that is wanted."""
    found = open_source(source)
    if isinstance(found, dict):
        return array_in(found, array, path_of(source))
    return from_wrench(found) if isinstance(found, Table) and wrench.signs(found) else found


def read_mapping(
    source: Any, *, kind: str, wanted: str = "", as_written: bool = False
) -> pd.Series | np.ndarray:
    """Each item's label or each annotator's group: by id or, if there are no ids, in order.

    `wanted` names any other of the `HOLDERS`. `as_written` keeps each cell as it is, where `[1, 2]`
    is an answer and no list of choices.
    """
    table = _open(source, "true_labels", wrench.truth)
    if isinstance(table, np.ndarray):
        if table.ndim != 1 and table.shape[1:] != (1,):
            raise InputError(f"Give one value per {kind}, not an array of shape {table.shape}.")
        return table.ravel()
    if table.frame.empty:
        raise table.error(f"the table is empty. Give a row per {kind}.")
    key, values = _key_and_value(table, kind, wanted or ("label" if kind == "item" else "group"))
    table.check_single([key, *values])
    in_order = key is None and table.ids is None and table.path is not None
    column = (table.by_position() if in_order else table.frame)[values[0]]
    cells = np.where(blanks(column), None, column) if as_written else _values(column, table)
    if in_order:
        return cells
    mapping = pd.Series(cells, _index(table, key), object)
    return mapping[mapping.notna().to_numpy() & mapping.index.notna()]


def has_prompts(source: Any) -> bool:
    """Whether this is a table with a column of prompts, in which some prompt is repeated."""
    return (table := table_in(source)) is not None and _repeated(table, "prompt") is not None


def _repeated(table: Table, holder: str) -> Any:
    """The column with one of a holder's names, unless its values could be ids."""
    column = table.find(*HOLDERS[holder])
    return None if column is None or distinct(table.frame[column]) == len(table.frame) else column


def _key_and_value(table: Table, kind: str, wanted: str) -> tuple[Any, list[Any]]:
    """The column of ids, if there is one, and that of the values which are `wanted`."""
    paired = "system", "prompt"  # a table may hold both, and then neither is its ids
    aside = [_repeated(table, each) for each in paired if wanted in paired]
    key = _id_column(table, kind, aside)
    rest = [c for c in table.columns if c not in (key, *aside) and not blanks(table.frame[c]).all()]
    rest = rest or [column for column in table.columns if column not in (key, *aside)]
    named = _named(table, [column for column in table.columns if column != key], wanted)
    rest = [c for c in rest if c not in named and not names.is_detail(c) and c != "text"] or rest
    if key is None and table.ids is None:  # the first of the others, if it is not the values
        rest = [column for column in rest if column not in named]
        key = rest.pop(0) if len(rest) > (0 if named else 1) else None
    if len(values := named or rest) != 1:
        raise table.error(
            f"cannot tell which column holds the {wanted}. {table.described} "
            f"Keep two columns, or call them {kind} and {wanted}."
        )
    return key, values


def _named(table: Table, columns: list[Any], wanted: str) -> list[Any]:
    """The columns whose names say most plainly that they hold what is `wanted`."""
    if wanted in HOLDERS:
        return [column for column in [table.find(*HOLDERS[wanted])] if column in columns]

    def points(column: Any) -> float:
        made = names.mentions(column, "summary") or "majority" in names.words(column)
        if not names.is_truth(column):
            return names.tip(column, "label")
        flag = table.sample[column].values.keys() <= {"true", "false"}
        if names.is_detail(column) or names.words(column)[0] == "is" or made:
            return 0.5
        return (0.5 if flag else 2.5) if names.plain(column) in _WEAK_TRUTHS else 5

    best = max(map(points, columns), default=0)
    return [column for column in columns if points(column) == best > 0]


def _values(column: pd.Series, table: Table) -> np.ndarray:
    """Labels without their padding, and as numbers if a text file holds only whole numbers."""
    codes, values = encode_labels(column, table)[:2]
    keys = [label_key(value) for value in values]
    numbers = [key for key in keys if key is not None and key not in NOT_A_NUMBER]
    if not table.typed and numbers and all(isinstance(key, int) for key in numbers):
        values = [key if isinstance(key, int) else None for key in keys]
    values = [None if key in NEVER_A_CLASS else v for key, v in zip(keys, values, strict=True)]
    values = [v.strip(PADDING) or None if isinstance(v, str) else v for v in values]
    return np.array([*values, None], object)[codes]


def read_features(source: Any) -> pd.DataFrame | np.ndarray:
    """A frame indexed by item id or, where the source has no ids, an array with a row per item."""
    if hasattr(source, "toarray"):
        return _dense(source)
    if isinstance(source, pd.Series):
        source = source.to_frame("text" if source.name is None else source.name)
        return typed_columns(from_frame(source)).set_axis(source.index.to_flat_index())
    if (lines := _lines_of_text(source)) is not None:
        return lines
    table = _open(source, "feature", wrench.features)
    if isinstance(table, np.ndarray):
        return _matrix(table)
    if table.frame.empty:
        raise table.error("the features are empty. Give a row per item.")
    table.check_single(table.frame.columns)
    indexed = table.ids is not None or isinstance(source, pd.DataFrame)
    key = _feature_ids(table, indexed)
    frame = table.by_position() if key is None else table.frame.drop(columns=[key])
    frame = frame.drop(columns=[c for c in frame if names.is_unnamed(c) and blanks(frame[c]).all()])
    if not frame.shape[1]:
        raise table.error(f"there are ids ({key!r}) but no features. Add a column beside them.")
    frame = typed_columns(replace(table, frame=frame))
    if key is None and not indexed:
        return frame.to_numpy()
    frame = frame.set_axis(_index(table, key))
    if frame.index.hasnans:
        row = table.frame.index[frame.index.isna()][0]
        raise table.error("this row of features has no item id. Fill it in, or remove it.", row)
    return frame


def _feature_ids(table: Table, indexed: bool) -> Any:
    """The column of ids: by its name, or the first if it can hardly be a feature."""
    frame, key = table.frame, _id_column(table, "item")
    if key is not None and names.tip(key, "item") > 1.5 and names.plain(key) != "question":
        return key
    if key is not None and frame.shape[1] > 1 and distinct(frame[key]) == len(frame):
        return key
    name, first = frame.columns[0], frame.iloc[:, 0]
    if indexed or frame.shape[1] < 2 or distinct(first) < len(frame):
        return None
    if names.is_unnamed(name) or (table.headed and names.plain(name).endswith("id")):
        return name
    keys = [label_key(cell) for cell in first.tolist()]
    numbers = [key for key in keys if isinstance(key, int)]
    if len(numbers) == len(keys):
        return name if 2 < len(keys) == max(numbers) - min(numbers) + 1 else None
    words = [number_of(key) is None and " " not in str(key) for key in keys]
    return name if np.mean(words) > 0.5 else None


def _lines_of_text(source: Any) -> np.ndarray | None:
    """A .txt file of sentences, one per item."""
    if (path := path_of(source)) is None or path.suffix.lower() != ".txt":
        return None
    text = re.sub(r"\r\n?", "\n", files.as_text(files.contents(path), path))
    lines = text.removesuffix("\n").split("\n")
    head = lines[:100]
    if "\t" in head[0] or any(map(names.is_usual, re.split("[,;|]", head[0]))):
        return None
    if np.mean([bool(re.search(r"[^\W\d] [^\W\d]", line)) for line in head]) < 0.5:
        return None
    return np.array([line.strip() or np.nan for line in lines], object)[:, None]


def _dense(sparse: Any) -> np.ndarray:
    if 4 * np.prod(sparse.shape, dtype=float) > limits.UNPACKED_BYTES / 2:
        raise InputError(
            f"Sparse features of shape {sparse.shape} are too large to hold densely. "
            "Reduce them first, as TruncatedSVD does, or give the text itself."
        )
    return _matrix(sparse.astype(np.float32).toarray())


def _matrix(array: np.ndarray) -> np.ndarray:
    if array.ndim == 0 or not array.size:
        raise InputError(f"The features need a row per item; these have shape {array.shape}.")
    array = array.reshape(len(array), -1)
    if array.dtype.kind in "biuf":
        return array
    return typed_columns(Table(frame=pd.DataFrame(array))).to_numpy()

"""A reader for each layout that the catalogue names. It takes a set's files, and gives fields."""

import html
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from blindens.data.votes import Votes
from blindens.kinds.reading import read_votes

Fields = dict[str, Any]
CRITERIA = {
    "RE": "Relevance",
    "CH": "Coherence",
    "EM": "Empathy",
    "SU": "Surprise",
    "EG": "Engagement",
    "CX": "Complexity",
}
TOPICS = ["earn", "acq", "money-fx", "grain", "crude", "trade", "interest", "ship"]
COLUMNS = ["item", "annotator", "label"]


def crowd(paths: list[Path]) -> Fields:
    """label.csv of item, worker, label, and truth.csv of item, truth."""
    votes = pd.read_csv(_named(paths, "label.csv"), header=0, names=COLUMNS)
    return _long(votes, pd.read_csv(_named(paths, "truth.csv"), index_col=0).iloc[:, 0])


def matlab(paths: list[Path]) -> Fields:
    """`f` is classifiers x items and `y` the truth, both -1 or 1."""
    from scipy.io import loadmat

    arrays = loadmat(paths[0], variable_names=["f", "y"])
    codes = np.ascontiguousarray(arrays["f"].T > 0, np.int8)
    truth = pd.Series(arrays["y"].ravel().astype(int))
    return {"votes": Votes.from_matrix(codes, classes=[-1, 1]), "truth": truth}


def prefixed(paths: list[Path]) -> Fields:
    """Rows such as P3,Q17,A2 in crowd.csv (annotator, item, label), and Q17,A2 in gold.csv."""

    def numbers(name: str, columns: list[str]) -> pd.DataFrame:
        table = pd.read_csv(_named(paths, name), names=columns)
        return table.apply(lambda column: column.str[1:].astype(int))

    truth = numbers("gold.csv", ["item", "label"]).set_index("item")["label"]
    votes = numbers("crowd.csv", ["annotator", "item", "label"])
    return _long(votes, truth, declared=range(truth.max()))


def arrays(paths: list[Path]) -> Fields:
    """predictions.npy is items x models, and oracle.npy the truth."""
    return _wide(*(np.load(_named(paths, name)) for name in ("predictions.npy", "oracle.npy")))


def llmjudge(paths: list[Path]) -> Fields:
    """The assessors' grades, then a file per judge, whose name starts with its team's."""

    def grades(path: Path) -> pd.Series:
        table = pd.read_csv(path, sep=r"\s+", names=["query", "unused", "passage", "grade"])
        return table["grade"].set_axis(table["query"] + "/" + table["passage"])

    truth = grades(paths[0])
    table = pd.DataFrame({path.stem: grades(path) for path in paths[1:]}, truth.index)
    codes = table.where(table.isin(range(4)), -1).to_numpy(int)
    judges = table.columns
    return {
        "votes": Votes.from_matrix(codes, classes=range(4), items=truth.index, annotators=judges),
        "truth": truth,
        "groups": pd.Series([judge.split("-")[0] for judge in judges], judges),
    }


def wrench(paths: list[Path]) -> Fields:
    """train.json holds each item's weak labels and truth, and label.json names the classes."""
    items, names = (
        json.loads(_named(paths, name).read_text("utf-8")) for name in ("train.json", "label.json")
    )
    classes = pd.Index([names[str(code)] for code in range(len(names))])
    ids = pd.Index([int(key) for key in items])
    codes = np.array([item["weak_labels"] for item in items.values()])
    return {
        "votes": Votes.from_matrix(codes, classes=classes, items=ids),
        "truth": pd.Series(classes[[item["label"] for item in items.values()]], ids),
    }


def answers(paths: list[Path]) -> Fields:
    """answers.txt is items x annotators. The truth and the features follow its rows."""
    votes, truth = _named(paths, "answers.txt"), _named(paths, "_Z_train.txt")
    (rest,) = set(paths) - {votes, truth}
    if rest.suffix == ".npy":
        features = pd.DataFrame(np.load(rest))
    else:
        lines = rest.read_bytes().splitlines()
        features = pd.Series([line.decode(errors="replace").strip() for line in lines], name="text")
    return {**_wide(np.loadtxt(votes, int), np.loadtxt(truth, int)), "features": features}


def music(paths: list[Path]) -> Fields:
    """Mechanical Turk answers, and a table of the songs' features and genres."""
    songs = pd.read_csv(_named(paths, "music_genre_gold.csv"), index_col="id")
    table = pd.read_csv(_named(paths, "mturk_answers.csv"))
    votes = table[["Input.song", "WorkerID", "Answer.pred_label"]].set_axis(COLUMNS, axis=1)
    fields = _long(votes, songs.pop("class"))
    return {**fields, "features": songs.loc[fields["votes"].items]}


def reuters(paths: list[Path]) -> Fields:
    """Crowd votes on newswire stories, whose text is matched to them from Reuters-21578.

    The votes were published without their stories. The corpus was split, in order, into the voted
    items and a held-out rest, and the class sequences of both are known. So the corpus's classes
    are an interleaving of the two, which pins most items to one story.
    """
    columns = ["annotator", "item", "label"]
    votes = pd.read_csv(_named(paths, "ruters.response.txt"), sep="\t", names=columns)
    truth = pd.read_csv(_named(paths, "ruters.gold.txt"), sep="\t", header=None, index_col=0)[1]
    held_out = [pd.read_csv(_named(paths, f"labels_{part}.csv")) for part in ("valid", "test")]
    texts, topics = _stories([path for path in paths if path.suffix == ".sgm"])
    first, last = places_in(topics, truth.to_numpy(), np.concatenate(held_out).ravel())
    return {
        **_long(votes, truth),
        "features": pd.Series([texts[story] for story in first], truth.index, name="text"),
        "certain": truth.index[first == last].rename("item"),
    }


def hanna(paths: list[Path]) -> Fields:
    """A row per system, whose cells list its stories' scores. Those off the scale are dropped."""
    table = pd.read_csv(paths[0], index_col=0).rename(columns=str.strip)

    def scores(columns: Iterable[str]) -> pd.Series:
        lists = table[list(columns)].map(lambda cell: json.loads(cell.replace("nan", "NaN")))
        parts = {
            f"{system}/{story}/{criterion}": score
            for system, cells in lists.iterrows()
            for criterion, cell in zip(CRITERIA.values(), cells, strict=True)
            for story, score in enumerate(cell)
        }
        return pd.Series(parts, dtype=float)

    firsts = [name for name in table if " RE " in name and not name.startswith("Human")]
    judges = {name: [name.replace(" RE ", f" {code} ") for code in CRITERIA] for name in firsts}
    cells = pd.DataFrame({name.replace(" RE ", " "): scores(own) for name, own in judges.items()})
    votes = read_votes(cells.where((cells >= 1) & (cells <= 5)), kind="ratings", format="wide")
    return {"votes": votes, "truth": scores(CRITERIA.values())}


def chexpert(paths: list[Path]) -> Fields:
    """A file per model, with a row per study and a column per finding. Each pair is an item."""

    def pairs(path: Path) -> pd.Series:
        cells = pd.read_csv(path, index_col=0).stack()
        return cells.set_axis([f"{study.split('/', 2)[2]}/{name}" for study, name in cells.index])

    truth = _named(paths, "groundtruth.csv")
    table = pd.DataFrame({path.stem.split("_")[0]: pairs(path) for path in paths if path != truth})
    votes = read_votes(table, kind="probabilities", annotator=list(table))
    return {"votes": votes, "truth": pairs(truth)[table.index]}


def solutions(paths: list[Path]) -> Fields:
    """A record per problem, with each model's worked solution, which ends in "A: 18"."""
    table = pd.read_json(paths[0], lines=True).drop(columns="question")
    worked = table.map(lambda cell: cell["solution"] if isinstance(cell, dict) else cell)
    final = worked.apply(lambda column: column.str.extract(r"A: (.*)$", expand=False))
    truth = final.pop("ground_truth")
    return {"votes": read_votes(final, kind="answers", annotator=list(final)), "truth": truth}


def readers(paths: list[Path]) -> Fields:
    """A file per reader, and one of the truth, with a row per item and a column per question."""
    tables = {path.stem: pd.read_csv(path).stack() for path in paths}
    truth = tables.pop("gold_standard").rename_axis(["item", "question"])
    table = pd.concat(tables, names=["annotator", "item", "question"]).reset_index(name="label")
    return {"votes": read_votes(table, kind="questions"), "truth": truth}


def _named(paths: list[Path], ending: str) -> Path:
    return next(path for path in paths if path.name.endswith(ending))


def _long(table: pd.DataFrame, truth: pd.Series, declared: Iterable[int] = ()) -> Fields:
    table = table.drop_duplicates()
    unvoted = {"item": truth.index, "annotator": [], "label": [*truth.unique(), *declared]}
    ids = [pd.Index(np.unique([*table[c].unique(), *unvoted[c]]).tolist()) for c in COLUMNS]
    codes = (index.get_indexer(table[column]) for index, column in zip(ids, COLUMNS, strict=True))
    votes = Votes.from_triples(*codes, items=ids[0], annotators=ids[1], classes=ids[2])
    return {"votes": votes, "truth": truth}


def _wide(codes: np.ndarray, truth: np.ndarray) -> Fields:
    classes = range(int(max(codes.max(), truth.max())) + 1)
    votes = Votes.from_matrix(codes.astype(int), classes=classes)
    return {"votes": votes, "truth": pd.Series(truth.astype(int))}


def _stories(paths: list[Path]) -> tuple[list[str], np.ndarray]:
    """The text and class of each story in use that has a body and a single topic among ours."""
    texts, classes = [], []
    for path in paths:
        for story in path.read_text("latin-1").split("<REUTERS ")[1:]:
            header, body = story[: story.index(">")], _element(story, "BODY")
            topics = re.findall("<D>(.*?)</D>", _element(story, "TOPICS"))
            used = 'TOPICS="YES"' in header and 'LEWISSPLIT="NOT-USED"' not in header
            if used and body and len(topics) == 1 and topics[0] in TOPICS:
                texts.append(html.unescape(f"{_element(story, 'TITLE')}\n{body}").strip())
                classes.append(TOPICS.index(topics[0]))
    return texts, np.array(classes)


def _element(story: str, tag: str) -> str:
    return story.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def places_in(
    whole: np.ndarray, part: np.ndarray, rest: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The first and last place in `whole` of each entry of `part`, over all interleavings."""
    forward = _reachable(whole, part, rest)
    backward = _reachable(whole[::-1], part[::-1], rest[::-1])[::-1, ::-1]
    possible = forward[:-1, :-1] & backward[1:, 1:] & (whole[:, None] == part)
    return possible.argmax(0), len(whole) - 1 - possible[::-1].argmax(0)


def _reachable(whole: np.ndarray, part: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """[t, i]: whether whole[:t] interleaves part[:i] and rest[:t - i]."""
    table = np.zeros((len(whole) + 1, len(part) + 1), bool)
    table[0, 0] = True
    padded = np.pad(rest, len(part), constant_values=-1)
    for t, value in enumerate(whole):
        table[t + 1] = table[t] & (padded[t : t + len(part) + 1][::-1] == value)
        table[t + 1, 1:] |= table[t, :-1] & (part == value)
    return table

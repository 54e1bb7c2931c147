"""What a column's name suggests. A name only tips the scale that the cells weigh on."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

# The points that a name gives a reading in which its column has the role.
_POINTS = {
    "item": {
        2.0: "item",
        1.6: "task question id",
        1.4: "example sample instance subject doc document image file filename sentence prompt "
        "uid uuid key index idx",
        1.0: "text photo video case",
    },
    "annotator": {
        2.2: "annotator",
        2.0: "worker rater judge coder grader labeler labeled labelled annotated respondent",
        1.5: "model user reviewer expert reader participant evaluator classifier rule lf llm gpt "
        "claude",
    },
    "label": {
        3.0: "label",
        2.0: "answer rating response vote prediction pred verdict annotation judgment choice "
        "class category grade winner",
        1.0: "score value",
    },
}
_ROLES = {
    word: (role, points)
    for role, tiers in _POINTS.items()
    for points, tier in tiers.items()
    for word in tier.split()
}
# Columns that the cells cannot tell from an annotator's votes, or from a part of the item.
_VOCABULARY = {
    "truth": "gold truth groundtruth true correct expected actual reference gt solution "
    "majority consensus adjudicated reconciled",
    "summary": "final mode mean average avg median ensemble common top maj mv resolved "
    "aggregate agreement agree",
    "count": "n num number count freq frequency total",
    "detail": "time seconds ms duration latency tokens cost confidence conf difficulty fold split "
    "batch version length age rank",
    "remark": "comment remark note reason reasoning explanation justification rationale",
    "question": "question criterion criteria aspect dimension metric",
    "quality": "fluency coherence relevance accuracy helpfulness clarity tone",
    "part": "system turn model candidate",
    "repeat": "round run trial seed repeat attempt sample",
}
_WORDS = {kind: set(text.split()) for kind, text in _VOCABULARY.items()}
_COUNTABLE = {word for word, (role, _) in _ROLES.items() if role != "label"}
_KNOWN = set(_ROLES).union(*_WORDS.values())
OTHER_ROLE, NO_ROLE = -1.0, -3.0  # for a name of another role, and for one of a detail
# What tells the names of a series apart: the 1 of `rater1`, the A of `model_A`, or `first_`.
_COUNTER = re.compile(
    r"\d+|(?<=[ _.-])[A-Za-z](?=[_.-]|$)|(?<=[a-z])[A-Z]$|^(?i:first|second|third|fourth)(?=[ _.-])"
)
_COUNTED = re.compile(r"(?i)(n|num|counts?|votes)[ _.].+|.+[ _.](n|count)")
_QUESTION_OR_FILE = re.compile(
    r"(?i)[?\uff1f]|\S \[.+\]$|^q(id)?\d+([._]\d+)*$"
    r"|\S \S+ \S+ \S+[.!]$|\.(jpe?g|png|gif|tiff?|webp|mp[34]|wav)$"
)


def plain(name: Any) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


def is_unnamed(name: Any) -> bool:
    """Whether this is what a column with an empty header is called."""
    return isinstance(name, str) and bool(re.fullmatch(r"Unnamed: \d+|", name))


@lru_cache(2**14, typed=True)
def words(name: Any) -> tuple[str, ...]:
    """The words of a name, with known ones in the singular. `WorkerID_2` has worker and id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    spaced = re.sub(r"(?i)\bann(?=[ _]?(\d|id))", "annotator", spaced)
    found = [part for word in re.findall(r"[^\W\d_]+", spaced.casefold()) for part in _split(word)]
    numbered = "number", "num", "nr", "no" if len(found) > 1 and found[-2] in _COUNTABLE else ""
    return (*found[:-1], "id") if found[1:] and found[-1] in numbered else tuple(found)


def _split(word: str) -> tuple[str, ...]:
    for end in "", "s", "id", "name":
        if (start := word.removesuffix(end)) in _KNOWN and start[1:]:
            return (start, end) if end[1:] else (start,)
    return (word,)


def _head(name: Any) -> list[str]:
    """The words that say what a column holds: those before any `id`, `name` or counter."""
    own = list(words(name))
    while own[1:] and (own[-1] in ("id", "name", "by") or len(own[-1]) == 1):
        own.pop()
    return own


def mentions(name: Any, kind: str) -> bool:
    """Whether any word of the name is of this kind."""
    return not _WORDS[kind].isdisjoint(words(name))


def means(name: Any, *kinds: str) -> bool:
    """Whether the word that says what the column holds is of these kinds."""
    return any(word in _WORDS[kind] for word in _head(name)[-1:] for kind in kinds)


def is_id(name: Any) -> bool:
    return words(name)[-1:] == ("id",)


def is_truth(name: Any) -> bool:
    """Whether it names the truth or a majority. `target` and `y` do, spelt as in scikit-learn."""
    usual = name in ("target", "y") or words(name)[:1] == ("ref",)
    joined = plain(name) in ("targetlabel", "targetclass", "hardlabel", "answerkey")
    return usual or joined or mentions(name, "truth")


@lru_cache(2**14, typed=True)
def role_of(name: Any) -> tuple[str | None, float]:
    """The role that a name stands for, and its points. A longer name has fewer."""
    head = _head(name)
    if not head or is_truth(name) or mentions(name, "count"):
        return None, 0
    role, points = _ROLES.get(head[-1], (None, 0))
    if role is None and is_id(name):
        return "item", 1.2
    points *= 0.75 if head[1:] and _ROLES.get(head[0], (None,))[0] != role else 1
    return role, points + (role != "label") * 0.05 * is_id(name)


def tip(name: Any, role: str) -> float:
    """The points for giving a column of this name the role."""
    own, points = role_of(name)
    if own == role:
        return points
    if own is not None:
        return 1.0 if (own, role) == ("label", "item") and is_id(name) else OTHER_ROLE
    return NO_ROLE if is_truth(name) or is_detail(name) else 0


def is_extra(name: Any) -> bool:
    """Whether the name says that the column holds no votes."""
    return is_truth(name) or is_detail(name) or is_unnamed(name)


def is_detail(name: Any) -> bool:
    """Whether it names a measurement, a tally or a remark, which may go with any vote."""
    tally = mentions(name, "count") and len(str(name)) > 1
    return tally or means(name, "detail", "remark")


def named_for(columns: Iterable[Any], role: str) -> list[Any]:
    """The columns whose names stand for the role, the best first."""
    return sorted((c for c in columns if role_of(c)[0] == role), key=lambda c: -role_of(c)[1])


def is_usual(name: Any) -> bool:
    """Whether all of a name's words are ones that headers have."""
    bare = len(str(name)) > 1 and stem(name) == name
    return bare and bool(words(name)) and _KNOWN.issuperset(_head(name))


def stem(name: Any) -> str:
    """What the names of a series such as `rater_1` and `rater_2`, or `A` and `B`, share."""
    return _COUNTER.sub("", str(name))


def series(columns: Iterable[Any]) -> dict[str, list[Any]]:
    """Names that differ only in a number or a letter, by what they share."""
    found = defaultdict(list)
    for column in columns:
        if stem(column) != str(column):
            found[" ".join(words(stem(column)))].append(column)
    return {shared: members for shared, members in found.items() if len(members) > 1}


def in_series(columns: Iterable[Any], least: int = 2) -> set[Any]:
    """The columns that belong to a series of at least so many."""
    return {column for own in series(columns).values() if len(own) >= least for column in own}


def like(labels: Sequence[Any]) -> str | None:
    """Whether most of these headers or ids read as an `item`, an `annotator` or a `class` does."""
    looks = list(map(_look, labels[:50]))
    return next((look for look in set(looks) if looks.count(look) > len(looks) / 2), None)


@lru_cache(2**14, typed=True)
def _look(label: Any) -> str | None:
    roles = {_ROLES.get(word, (None,))[0] for word in words(stem(label))}
    if _QUESTION_OR_FILE.search(str(label)) or (roles == {"item"} and stem(label) != str(label)):
        return "item"
    if _COUNTED.fullmatch(str(label)) and not is_usual(label):
        return "class"
    voting = "label" in roles and "vote" not in words(label)  # `cat_votes` may count them
    named = voting or "annotator" in roles or "annotator" in words(label)
    return "annotator" if named and len(words(label)) < 4 else None


def without_shared(columns: Sequence[Any]) -> tuple[list[str], str]:
    """The names less the words that all start or end with, and those words."""
    parts, shared = [re.split(r"([\s_.:()]+)", str(c).rstrip(")")) for c in columns], []
    for end, rest in (0, slice(2, None)), (-1, slice(-2)):
        while min(map(len, parts)) > 2 and len({own[end] for own in parts}) == 1:
            shared.append(parts[0][end])
            parts = [own[rest] for own in parts]
    return ["".join(own) for own in parts] if shared else list(map(str, columns)), " ".join(shared)

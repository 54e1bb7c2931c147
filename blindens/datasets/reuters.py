"""The text of the Reuters crowd set, reconstructed from Reuters-21578.

The votes were published without their stories. The corpus was split, in order, into the voted
items and a held-out rest, and the class sequences of both are known. So the corpus's classes are
an interleaving of the two, which pins most items to one story.
"""

import html
import re
from pathlib import Path

import numpy as np

TOPICS = ["earn", "acq", "money-fx", "grain", "crude", "trade", "interest", "ship"]


def stories(paths: list[Path]) -> tuple[list[str], np.ndarray]:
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


def candidates(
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

"""One small set of votes, which the tests write in every form."""

import shlex

import pandas as pd
import pytest

from blindens import InputError, read_votes

VOTES = [
    ("007", "ann", "café"),
    ("007", "bob", "café"),
    ("007", "zoë", "None"),
    ("7", "ann", "None"),
    ("7", "zoë", "None"),
    ("b, 2", "ann", "NA"),
    ("b, 2", "bob", "NA"),
    ("b, 2", "zoë", "café"),
]
LONG = pd.DataFrame(VOTES, columns=["item", "annotator", "label"])
WIDE = LONG.pivot(index="item", columns="annotator", values="label").reset_index()


def triples(votes):
    return sorted(votes.to_frame().itertuples(index=False, name=None))


def noticed(votes, *words):
    """Whether one notice holds all the words."""
    return any(all(word in notice for word in words) for notice in votes.notices)


def offered(error):
    """Each reading that a refusal prints, as a function that reads the table in that way."""

    def command(line):
        _, _, *words = shlex.split(line)
        start = next(k for k, word in enumerate(words) if word.startswith("--"))
        pairs = [part for word in words[start:] for part in word.split("=", word[:2] == "--")]
        options = {flag[2:]: value for flag, value in zip(pairs[::2], pairs[1::2], strict=True)}
        return lambda table=None: read_votes(words[:start], **options)

    def call(line):
        return lambda table: eval(line, {"read_votes": read_votes, "table": table})

    lines = [line.strip() for line in str(error).splitlines()]
    ways = {"blindens aggregate": command, "read_votes(": call}
    return [way(line) for line in lines for start, way in ways.items() if line.startswith(start)]


def readings(source, **options):
    """The votes of each reading that is offered, where the source must be refused."""
    with pytest.raises(InputError, match="Run the reading that you mean") as caught:
        read_votes(source, **options)
    return [read(source) for read in offered(caught.value)]

"""What the release offered is still there. `record/` says what that was."""

import json
import re
from functools import cache

import pytest

from blindens import methods
from blindens.methods.table import build
from tests.released import interface, words
from tests.released.renew import RECORD

stubs = cache(interface.stubs)

# The released default, "clusters", gave labels far worse than majority vote on weak features.
CORRECTED = {"CLA.__init__: Parameter default was changed readout"}
GONE_PARTS = {"anchor", "subtypes", "temperature", "doubt"}  # of auto; each needs an upgrade step


def recorded(lines):
    return (RECORD / f"{lines.__name__}.txt").read_text("utf-8").splitlines()


@pytest.mark.parametrize("module", [*interface.MODULES, *interface.SWEEP])
def test_griffe_finds_no_break(module):
    found = interface.breaks((RECORD / f"{module}.pyi").read_text("utf-8"), stubs()[module])
    assert not set(found) - CORRECTED


@pytest.mark.parametrize(
    ("pattern", "replacement", "culprit"),
    [
        ("def load", "def open", "load"),
        ("labels:", "label:", "Result.labels"),
        ("gold=", "known=", "aggregate"),
        ("seed=0", "seed=1", "aggregate"),
        (r"save\(path", "save(path, level", "Model.save"),
        (r"summary\(truth=None, \*", "summary(*, truth=None", "Result.summary"),
        (r"\(ValueError\)", "", "InputError"),
    ],
)
def test_griffe_would_find_one(pattern, replacement, culprit):
    stub = stubs()["blindens"]
    found = interface.breaks(stub, re.sub(pattern, replacement, stub))
    assert any(line.startswith(f"{culprit}:") for line in found)


@pytest.mark.parametrize("lines", [words.command_line, words.sweep])
def test_every_flag_and_key_is_kept(lines):
    lost = set(recorded(lines)) - set(lines())
    assert not lost


def test_every_method_and_choice_is_accepted():
    for line in recorded(words.choices):
        name, cls, options = line.split(maxsplit=2)
        if gone := GONE_PARTS.intersection(json.loads(options).get("without", ())):
            assert f"`{gone.pop()}`" in (RECORD.parents[2] / "CHANGELOG.md").read_text("utf-8")
            continue
        assert type(build(name, **json.loads(options))) is getattr(methods, cls)

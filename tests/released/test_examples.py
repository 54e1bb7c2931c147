"""The examples of the release's docs still run.

A page whose examples are unchanged is left to the test of today's docs.
"""

import re

import pytest

from tests.pages import BLOCK, PAGES, named, run_examples
from tests.released.renew import RECORD

_, *parts = re.split(r"^=== (.*)\n", (RECORD / "examples.txt").read_text("utf-8"), flags=re.M)
RELEASED = dict(zip(parts[::2], map(BLOCK.findall, parts[1::2]), strict=True))
TODAY = {named(page): BLOCK.findall(page.read_text("utf-8")) for page in PAGES}


def test_the_record_holds_examples():
    assert "README.md" in RELEASED and all(RELEASED.values())


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in RELEASED if RELEASED[page] != TODAY.get(page)])
def test_examples_that_the_docs_have_since_changed_still_run(page, tmp_path):
    run_examples(RELEASED[page], page, tmp_path)

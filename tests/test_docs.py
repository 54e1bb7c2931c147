"""The docs' examples run as written and print what is shown, and their links lead somewhere."""

import re

import pytest
import yaml

from blindens import __version__
from blindens.methods.table import METHODS
from tests.pages import BLOCK, PAGES, ROOT, SHOWN, named, run_examples

NUMBER = re.compile(r"-?\d[\d,]*\.?(\d*)")


def agrees(shown, printed):
    """The same words, and numbers that differ by no more than another machine's rounding might."""
    if len({"".join(NUMBER.sub("#", text).split()) for text in (shown, printed)}) > 1:
        return False
    for first, second in zip(NUMBER.finditer(shown), NUMBER.finditer(printed), strict=True):
        a, b = (float(match[0].replace(",", "")) for match in (first, second))
        if abs(a - b) > 0.03 * abs(a) + 1.5 * 10 ** -len(first[1]):
            return False
    return True


@pytest.mark.parametrize(
    ("printed", "same"),
    [("a  0.811 of 1,010", True), ("a 0.87 of 1,000", False), ("b 0.80 of 1,000", False)],
)
def test_shown_output_may_differ_only_by_rounding(printed, same):
    assert agrees("a 0.80 of 1,000", printed) == same


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=[pytest.mark.slow] * (page.stem != "README"))
        for page in PAGES
        if BLOCK.search(page.read_text("utf-8"))
    ],
    ids=named,
)
def test_examples_run_and_print_what_is_shown(page, tmp_path):
    blocks = SHOWN.findall(page.read_text("utf-8"))
    for (_, _, shown), printed in zip(
        blocks, run_examples(blocks, named(page), tmp_path), strict=True
    ):
        assert not shown or agrees(shown, printed), f"shown:\n{shown}\nprinted:\n{printed}"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=named)
def test_links_lead_somewhere_in_plain_markdown(page):
    """`make docs` checks the site, and so the links to names in the Python reference."""
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor and "." not in anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_the_methods_page_has_a_row_for_every_method():
    page = (ROOT / "docs/reference/methods.md").read_text("utf-8")
    assert sorted(re.findall(r"^\| \[`(\w+)`\]", page, re.MULTILINE)) == sorted(METHODS)


def test_the_citation_is_of_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text("utf-8"))["version"] == __version__

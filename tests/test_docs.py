"""The docs' examples run as written, and their links lead somewhere.

Blocks fenced as `python` or `bash` run, page by page; those fenced as `py` or `sh` are too long.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from blindens import cli
from tests.methods.fitting import FOR_LABELS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|bash)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def named(path):
    return path.relative_to(ROOT).as_posix()


def run_shell(code):
    """A plain call of blindens runs in this process, which has JAX loaded already."""
    if code.count("\n") and not re.search(r"<<|\$|^(for|cd|export) ", code, re.MULTILINE):
        for line in filter(None, code.replace("\\\n", " ").splitlines()):
            run_shell(line)
    elif code.startswith("blindens ") and not re.search(r"[|<>$&\n]", code):
        with pytest.raises(SystemExit) as stop:
            cli.main(shlex.split(code, comments=True)[1:])
        assert not stop.value.code, code
    else:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run(["bash", "-ec", code], check=True, env={**os.environ, "PATH": path})


def run_examples(blocks, name, folder, monkeypatch):
    shutil.copytree(ROOT / "examples", folder / "examples")
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    namespace = {"__name__": "__main__"}
    for language, code in blocks:
        if language == "python":
            exec(compile(code, name, "exec"), namespace)
        else:
            run_shell(code)


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=[pytest.mark.slow] * (page.stem != "README"))
        for page in PAGES
        if BLOCK.search(page.read_text("utf-8"))
    ],
    ids=named,
)
def test_examples_run(page, tmp_path, monkeypatch):
    run_examples(BLOCK.findall(page.read_text("utf-8")), named(page), tmp_path, monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_the_methods_page_has_a_row_for_every_method():
    page = (ROOT / "docs" / "methods.md").read_text("utf-8")
    table = page.split("## Every method")[1].split("\n## ")[0]
    assert sorted(re.findall(r"^\| `(\w+)` ", table, re.MULTILINE)) == sorted(FOR_LABELS)

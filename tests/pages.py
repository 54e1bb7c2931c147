"""Run a page's examples. `python -m tests.pages [PAGE...]` renews the output and plots they show.

Blocks fenced as `python` or `bash` run, in order; those fenced as `py` or `sh` are too long. A
`text` block that directly follows one that runs is what it prints.
"""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

from blindens import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|bash)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SHOWN = re.compile(
    r"^```(python|bash)\n(.*?)^```(?:\n\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL
)


def named(path):
    return path.relative_to(ROOT).as_posix()


def run_shell(code):
    """A plain call of blindens runs in this process, which has JAX loaded already."""
    if code.count("\n") and not re.search(r"<<|\$|^(for|cd|export) ", code, re.MULTILINE):
        for line in filter(None, code.replace("\\\n", " ").splitlines()):
            run_shell(line)
    elif code.startswith("blindens ") and not re.search(r"[|<>$&\n]", code):
        try:
            cli.main(shlex.split(code, comments=True)[1:])
        except SystemExit as stop:
            assert not stop.code, code
    else:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(
            ["bash", "-ec", code], env={**os.environ, "PATH": path}, text=True, capture_output=True
        )
        assert not done.returncode, done.stderr
        print(done.stdout, end="")


def run_examples(blocks, name, folder):
    """Run (language, code) blocks beside a copy of the example files, and list what they print."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    namespace, printed = {"__name__": "__main__"}, []
    sys.path.insert(0, str(folder))
    try:
        for language, code, *_ in blocks:
            out = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
            with chdir(folder), redirect_stdout(out), redirect_stderr(out):
                if language == "python":
                    exec(compile(code, name, "exec"), namespace)
                else:
                    run_shell(code)
            printed.append(re.sub(r" +\n", "\n", out.buffer.getvalue().decode()))
    finally:
        sys.path.remove(str(folder))
    return printed


def renew(page):
    """A plot is renewed if the examples save a file of its name."""
    text = page.read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder:
        printed = iter(run_examples(SHOWN.findall(text), named(page), Path(folder)))
        for target in re.findall(r"!\[.*?\]\((.*?)\)", text):
            for drawn in sorted(Path(folder).rglob(Path(target).name))[:1]:
                shutil.copy(drawn, page.parent / target)

    def renewed(block):
        output = next(printed)
        return (
            block[0]
            if block[3] is None
            else f"{block[0][: block.start(3) - block.start()]}{output}```"
        )

    page.write_text(SHOWN.sub(renewed, text), "utf-8")


if __name__ == "__main__":
    for page in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        renew(page)

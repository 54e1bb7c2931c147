"""The folder of compiled programs."""

import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from blindens._util import programs

VOTES = Path(__file__).parents[2] / "examples" / "judges_votes.csv"
COMMAND = "-m", "blindens", "aggregate", VOTES, "--method", "majority", "--quiet"
BOUND = "JAX_COMPILATION_CACHE_MAX_SIZE"


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A user with no settings of JAX's, and the folder that their programs would go to."""
    plain = {k: v for k, v in os.environ.items() if not k.startswith("JAX_")}
    monkeypatch.setattr(os, "environ", {**plain, "XDG_CACHE_HOME": str(tmp_path)})
    monkeypatch.delitem(sys.modules, "jax", raising=False)
    with warnings.catch_warnings():
        yield tmp_path / "blindens" / "compiled"


def python(*words):
    done = subprocess.run([sys.executable, *words], env=os.environ, capture_output=True, check=True)
    assert not done.stderr
    return done.stdout


def contents(folder):
    return {path: path.read_bytes() for path in folder.iterdir()}


def test_the_programs_used_longest_ago_go_first(home, monkeypatch):
    home.mkdir(parents=True)
    for name, read, written in ("a-cache", 9, 1), ("b-cache", 2, 2), ("c-cache", 3, 3), ("d", 0, 0):
        (home / name).write_bytes(bytes(100))
        os.utime(home / name, (read, written))
    monkeypatch.setattr(programs, "MOST_BYTES", 250)
    programs.keep_programs()
    assert sorted(path.name for path in home.iterdir()) == ["a-cache", "c-cache", "d"]
    assert os.environ["JAX_COMPILATION_CACHE_DIR"] == str(home)


@pytest.mark.parametrize(("bound", "left"), [("150", 1), ("300", 3), ("-1", 3), ("0", 0)])
def test_the_users_bound_is_applied_here_and_not_by_jax(home, monkeypatch, bound, left):
    home.mkdir(parents=True)
    for name in "abc":
        (home / f"{name}-cache").write_bytes(bytes(100))
    monkeypatch.setattr(programs, "MOST_BYTES", 250)
    os.environ[BOUND] = bound
    programs.keep_programs()
    assert len(contents(home)) == left
    if bound == "0":
        assert "JAX_COMPILATION_CACHE_DIR" not in os.environ
    else:
        assert "JAX_COMPILATION_CACHE_DIR" in os.environ and BOUND not in os.environ


def test_a_bound_that_is_no_number_is_left_for_jax_to_refuse(home):
    os.environ[BOUND] = "1GB"
    programs.keep_programs()
    assert os.environ[BOUND] == "1GB"


@pytest.mark.parametrize(
    ("doing", "error", "damaged"),
    [
        ("reading", "error: Error -5 while decompressing data", True),
        ("reading", "ZstdError: decompression error: did not decompress full frame", True),
        ("reading", "JaxRuntimeError: INTERNAL: proto deserialization failed", True),
        ("reading", "JaxRuntimeError: RESOURCE_EXHAUSTED: Out of memory", False),
        ("reading", "RuntimeError: Please install the `filelock` package", False),
        ("reading", "FileNotFoundError: [Errno 2] No such file or directory", False),
        ("writing", "OSError: [Errno 28] No space left on device", False),
        ("writing", "JaxRuntimeError: UNIMPLEMENTED: cannot be serialized", False),
    ],
)
def test_only_a_damaged_entry_empties_the_folder(home, monkeypatch, doing, error, damaged):
    monkeypatch.setitem(sys.modules, programs.CACHE_MODULE, SimpleNamespace(__file__="jax.py"))
    programs.keep_programs()
    (home / "a-cache").write_bytes(bytes(100))
    text = f"Error {doing} persistent compilation cache entry for 'jit_f': {error}"
    warnings.warn_explicit(text, UserWarning, "jax.py", 1, programs.CACHE_MODULE)
    assert (home / "a-cache").exists() != damaged


@pytest.mark.parametrize(
    "setting", [{"JAX_COMPILATION_CACHE_DIR": "mine"}, {"JAX_ENABLE_COMPILATION_CACHE": "False"}]
)
def test_the_users_own_setting_wins(home, setting):
    os.environ.update({**setting, BOUND: "100"})
    before = dict(os.environ)
    programs.keep_programs()
    assert os.environ == before and not home.parent.exists()


def test_a_folder_that_cannot_be_made_is_done_without(home):
    home.parent.write_text("a file")
    programs.keep_programs()
    assert "JAX_COMPILATION_CACHE_DIR" not in os.environ


def test_other_warnings_are_still_shown(home, monkeypatch):
    shown = []
    monkeypatch.setattr(warnings, "showwarning", lambda message, *_: shown.append(str(message)))
    programs.keep_programs()
    warnings.warn("Mind!", stacklevel=1)
    assert shown == ["Mind!"]


@pytest.mark.slow
def test_the_library_keeps_nothing(home):
    python("-c", f"import blindens; blindens.aggregate({str(VOTES)!r}, method='majority')")
    assert not home.exists()


@pytest.mark.slow
def test_two_runs_share_the_folder_and_a_third_mends_it(home):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: python(*COMMAND), range(2))
    damaged = {path: whole[:-9] for path, whole in contents(home).items()}
    assert first == second and damaged
    for path, part in damaged.items():
        path.write_bytes(part)
    assert python(*COMMAND) == first
    assert (mended := contents(home)) and not mended.items() & damaged.items()


@pytest.mark.slow
@pytest.mark.parametrize(
    "steps",
    [
        "keep_programs(); exec(work)",
        "import jax; keep_programs(); exec(work)",
        "keep_programs(); subprocess.run([sys.executable, '-c', work], check=True)",
    ],
    ids=["before jax", "after jax", "in a child"],
)
def test_a_bound_needs_no_filelock(home, steps):
    home.mkdir(parents=True)
    (home / "a-cache").write_bytes(bytes(100))
    os.environ[BOUND] = str(10**8)
    start = "import subprocess, sys; sys.modules['filelock'] = None"
    work = f"{start}; import jax; jax.jit(lambda x: x + 1)(1)"
    python("-c", f"{start}; from {programs.__name__} import *; work = {work!r}; {steps}")
    assert (home / "a-cache").exists() and list(home.glob("jit_*-cache"))


@pytest.mark.slow
def test_the_sweep_keeps_its_programs_too(home, tmp_path):
    words = f"-m experiments.sweep data.items=50 method=majority runs=1 reports=[] out={tmp_path}"
    subprocess.run([sys.executable, *words.split()], env=os.environ, check=True)
    assert any("_program" in path.name for path in home.iterdir())

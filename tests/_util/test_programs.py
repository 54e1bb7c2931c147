"""The folder of compiled programs."""

import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from blindens._util import programs

VOTES = Path(__file__).parents[2] / "examples" / "judges_votes.csv"
COMMAND = "-m", "blindens", "aggregate", VOTES, "--method", "majority", "--quiet"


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


@pytest.mark.parametrize(
    "setting", [{"JAX_COMPILATION_CACHE_DIR": "mine"}, {"JAX_ENABLE_COMPILATION_CACHE": "False"}]
)
def test_the_users_own_setting_wins(home, setting):
    os.environ.update(setting)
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
def test_the_sweep_keeps_its_programs_too(home, tmp_path):
    words = f"-m experiments.sweep data.items=50 method=majority runs=1 reports=[] out={tmp_path}"
    subprocess.run([sys.executable, *words.split()], env=os.environ, check=True)
    assert any("_program" in path.name for path in home.iterdir())

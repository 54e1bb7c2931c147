"""A researcher's generator, and what editing their modules does to stored runs."""

import numpy as np
import pytest

from experiments import compare, fingerprint, load
from experiments.sweep import main
from tests.experiments.outside import SPY, TINY

GENERATOR = """
    import jax.numpy as jnp, numpy as np, pandas as pd
    from blindens.datasets import Dataset

    def draw(seed, noise=0.2, shape=(200, 5)):
        assert isinstance(shape, tuple)
        rng = np.random.default_rng(seed)
        truth = rng.integers(2, size=shape[0])
        return truth[:, None] ^ (rng.random(shape) < noise), truth

    def on_device(seed):
        return tuple(map(jnp.asarray, draw(seed)))

    def whole(seed):
        votes, truth = draw(seed)
        frame = pd.DataFrame(np.array(["no", "yes"])[votes], columns=list("abcde"))
        groups = dict(zip("abcde", "xxyyy"))
        labels = np.array(["no", "yes"])[truth]
        return Dataset(name="w", votes=frame, truth=labels, groups=groups, features=votes + 0.5)

    def unseeded(seed):
        return draw(None)

    def no_truth(seed):
        return draw(seed)[0]

    def short_truth(seed):
        return draw(seed)[0], [0, 1]
"""
METHOD = """
    from tests.experiments.outside import Spy
    {top}
    class Mine(Spy):
        def fit(self, problem, key):
            {inside}
            return super().fit(problem, key)
"""


def expected_error(seed, noise=0.2):
    import mine

    votes, truth = mine.draw(seed, noise)
    return ((votes.sum(1) > 2) != truth).mean()


def test_a_generators_options_are_an_axis_and_every_method_sees_its_draws(
    sweep, modules, seen, capsys
):
    modules(mine=GENERATOR)
    line = f"data=custom data.function=mine.draw methods=[majority,{SPY}] runs=2"
    table = sweep(f"{line} axis=data.noise values=[0.2,0.4]")
    expected = [expected_error(seed, noise) for noise in (0.2, 0.4) for seed in (0, 1)]
    assert table.loc[table["label"] == "majority", "error_rate"].tolist() == pytest.approx(expected)
    assert table.groupby("draw")["label"].nunique().tolist() == [2] * 4
    sweep(line)  # the default is the same setting
    assert len(seen) == 4
    assert main(["replay=out"]) == 0
    assert "8 gave the same scores" in capsys.readouterr().out


@pytest.mark.parametrize("function", ["on_device", "whole"])
def test_a_generator_gives_arrays_or_a_dataset(function, sweep, modules, seen):
    modules(mine=GENERATOR)
    table = sweep(f"data.function=mine.{function} methods=[majority,{SPY}] runs=1")
    assert table["error_rate"][0] == pytest.approx(expected_error(0))
    if function == "whole":
        assert sorted(np.bincount(seen[0].groups)) == [2, 3] and seen[0].features.shape == (200, 5)


@pytest.mark.parametrize(
    ("function", "message"),
    [("no_truth", "must return (votes, truth)"), ("short_truth", "2 true labels for 200 items")],
)
def test_a_generator_that_gives_something_else_is_told(function, message, sweep, modules, capsys):
    modules(mine=GENERATOR)
    assert main([f"data.function=mine.{function}", "method=majority", "runs=1"]) == 2
    assert message in capsys.readouterr().err


def test_a_generator_that_ignores_its_seed_is_noticed(sweep, modules, capsys):
    modules(mine=GENERATOR)
    for method in ("majority", "Spy"):
        sweep(f"data.function=mine.unseeded methods=[majority,{SPY}] runs=2 only=[{method}]")
    assert "different votes for one seed" in capsys.readouterr().err
    assert compare(load("out"))["test"].tolist() == ["Welch"]


HELPERS = {
    "helper": "from deeper import x",
    "deeper": "x = 1",
    "lab.other": "",  # lab is a namespace package
    "lab.tools.__init__": "",
    "lab.tools.a": "from . import b",
    "lab.tools.b": "",
}


@pytest.mark.parametrize(
    ("top", "inside"),
    [("import helper", ""), ("import importlib", "importlib.import_module('hel' + 'per')")],
)
def test_editing_what_a_method_imports_redoes_its_runs_alone(top, inside, sweep, modules, seen):
    def fits(**edits):
        modules(**edits)
        seen.clear()
        table = sweep(f"{TINY} methods=[majority,mine.Mine] runs=1")
        return len(seen), table["run_seconds"][0]

    first, seconds = fits(mine=METHOD.format(top=top, inside=inside), **HELPERS)
    assert first == 1
    assert [fits(**{"lab.other": "x = 2"}), fits(deeper="x = 2")] == [(0, seconds), (1, seconds)]


def test_editing_another_method_or_a_report_redoes_only_what_imports_it(sweep, modules, seen):
    first, second, report = (f"own_{n}" for n in range(3))  # this file must not name them

    def fits(edits):
        modules(**edits)
        seen.clear()
        methods = f"methods=[{first}.Mine,{{name:{second}.Mine,label:B}}]"
        sweep(f"{TINY} {methods} reports=[{report}.f] runs=1", plots=True)
        return len(seen)

    sources = {
        first: METHOD.format(top="", inside=""),
        second: METHOD.format(top=f"import {first}", inside=""),
        report: "def f(outcome): pass",
    }
    assert fits(sources) == 2
    assert [fits({name: f"{sources[name]}    # x"}) for name in (report, second, first)] == [
        0,
        1,
        2,
    ]


@pytest.mark.parametrize("role", ["method", "data.function", "record"])
def test_a_run_depends_on_the_files_and_packages_that_it_imported(
    role, sweep, modules, monkeypatch
):
    """The import is inside a function, and behind a module that passes the name on."""
    lazy = "from lab.tools import a"
    mine = (
        METHOD.format(top="", inside=lazy)
        + f"""
    def draw(seed):
        {lazy}
        return [[0, 0], [1, 1]], [0, 1]

    def record(result, dataset):
        {lazy}
        return {{}}
    """
    )
    line = {
        "method": f"{TINY} method=front.Mine",
        "data.function": "method=majority data.function=front.draw",
        "record": f"{TINY} method=majority record=front.record",
    }[role]

    def seconds(**edits):
        modules(**edits)
        return sweep(f"{line} runs=1")["run_seconds"].item()

    times = [seconds(front="from mine import Mine, draw, record", mine=mine, **HELPERS)]
    assert seconds(deeper="x = 2") == times[0]
    times.append(seconds(**{"lab.tools.b": "x = 2"}))
    real = fingerprint.version
    monkeypatch.setattr(fingerprint, "version", lambda name: "9" if name == "numpy" else real(name))
    times.append(seconds())
    assert len(set(times)) == 3 and seconds() == times[-1]

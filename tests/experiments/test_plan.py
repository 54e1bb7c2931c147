from pathlib import Path

import hydra
import pytest
from hydra.core.config_store import ConfigStore
from hypothesis import given
from hypothesis import strategies as st

from blindens import InputError, datasets
from experiments.choices import CONFIGS, register
from experiments.config import Config
from experiments.job import as_config
from experiments.plan import plan
from experiments.sources import Generated
from experiments.sweep import main

CONF = Path(__file__).parents[2] / "conf"


def tasks_of(line):
    register(overrides := line.split())
    with hydra.initialize_config_module(CONFIGS.removeprefix("pkg://"), version_base="1.3"):
        return plan(as_config(hydra.compose("config", overrides), overrides))


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("runs=2", ["majority", "dawid_skene", "dependent", "true_model"]),
        (
            "method=tests.experiments.outside.Spy method.trusted=1",
            ["tests.experiments.outside.Spy"],
        ),
        ("method=tree ++method.max_iter=2 +data.items=9", ["tree"]),
        ("experiment=fig2 only=[tree] axis=null values=[] data.sets=[rte,dog]", ["tree"] * 2),
    ],
)
def test_hydra_composes_the_command_line_as_it_was_typed(line, names):
    assert [task.name for task in tasks_of(line)] == names


@pytest.mark.parametrize("name", sorted(path.stem for path in CONF.glob("experiment/*.yaml")))
def test_every_experiment_compares_something(name):
    assert len({task.identity for task in tasks_of(f"experiment={name}")}) > 1


def test_the_figures_give_the_true_groups_to_all_but_auto():
    tasks = tasks_of("experiment=fig3")
    assert {task.name for task in tasks if task.give_groups} == {"dependent", "tree"}
    assert {(task.source.items, task.source.annotators) for task in tasks} == {
        (10**6, annotators) for annotators in (30, 50, 100, 150, 200)
    }


def test_the_benchmark_covers_the_three_suites_and_gives_no_groups():
    tasks = tasks_of("experiment=benchmark only=[auto]")
    suites = [name for suite in ("crowd", "ensemble", "rules") for name in datasets.names(suite)]
    assert sorted(task.data for task in tasks) == sorted(suites)
    assert not any(task.give_groups for task in tasks)


def test_the_command_line_wins_over_an_experiment():
    (task,) = tasks_of("experiment=fig2 data.items=77 only=[tree] method.max_iter=3")
    assert (task.source.items, task.method.max_iter) == (77, 3)
    assert {task.data for task in tasks_of("experiment=benchmark data=rte")} == {"rte"}
    assert len(tasks_of("data.sets=[rte,rules] method=majority")) == 4


def test_a_chosen_method_joins_those_of_an_experiment():
    tasks = tasks_of("experiment=quick only=[majority] method=glad method.max_iter=3")
    assert [task.label for task in tasks] == ["majority", "glad (max_iter=3)"]


def test_a_method_that_lacks_the_option_of_the_axis_runs_once():
    tasks = tasks_of("methods=[majority,dawid_skene] axis=method.max_iter values=[1,2]")
    assert [task.settings.get("method.max_iter") for task in tasks] == [None, 1, 2]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("runz=3", "Did you mean runs?"),
        ("runs=few", "could not be converted to Integer"),
        ("runs=0", "from 1 up"),
        ("method=dawid_skeen", "dawid_skene"),
        ("method=dawid_skene method.max_itr=3", "Did you mean max_iter?"),
        ("method=dawid_skene method.max_iter=lots", "must be a whole number"),
        ("methods=[majority] method.tol=1", "No method of this sweep has the option 'tol'"),
        ("methods=[majority,majority]", "Two methods have the label"),
        ("method=nowhere.Thing", "Could not find 'nowhere.Thing'"),
        ("method=pathlib.Path", "must be a subclass"),
        ("method=majority data.itmes=3", "Did you mean items?"),
        ("method=majority data.sets=[rtee]", "Did you mean rte?"),
        ("method=majority axis=data.items", "axis and values go together"),
        ("method=majority metric=acuracy", "Did you mean accuracy?"),
        ("methods=[majority] focus=majorty", "Did you mean majority?"),
        ("method=majority devices=99", "JAX sees"),
        ("method=majority platform=abacus", "abacus"),
        ("method=true_model data=rte", "data=synthetic only"),
        ("method=majority data=files data.votes=a.csv data.truth=b.csv", "Could not read a.csv"),
        ("method=majority best=most", "max or min"),
        ("data=custom", "needs data.function"),
        ("data.function=math.pi", "must name a function"),
        ("data.function=textwrap.indent", "missing a required argument: 'prefix'"),
        ("data.function=textwrap.indent data.prefx=a", "Did you mean prefix?"),
        ("method=majority report_only=true", "holds no run with these settings"),
        ("out=nowhere report_only=true", "holds no runs"),
        ("replay=nowhere", "holds no runs"),
        ("replay=old runs=3", "Leave out runs"),
        ("replay=old out=old", "would overwrite"),
        ("replay=old report_only=true", "Give one of them"),
        ("-m replay=old,older", "Leave out either"),
        ("-m method=dawid_skene method.max_iter=5,0", "at least 1"),
    ],
)
def test_a_mistake_stops_the_sweep_before_any_run(line, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(line.split()) == 2
    printed = capsys.readouterr().err
    assert printed.startswith("Error: ")
    assert message in printed
    assert not list(tmp_path.rglob("*.json"))


@given(st.lists(st.text("-+.=dmethoa[]/~", max_size=12), max_size=4))
def test_any_command_line_is_registered_or_refused(words):
    try:
        register(words)
    except InputError as error:
        assert "no key" in str(error)
    else:
        assert "implied.yaml" in ConfigStore.instance().list("")


def test_a_run_is_stored_under_all_that_decides_it():
    def identity(data=(), method=(), **config):
        data, method = {"name": "synthetic", **dict(data)}, {"name": "dawid_skene", **dict(method)}
        return plan(Config(data=data, method=method, **config))[0].identity

    assert identity() == identity(data={"items": 10_000}, runs=3, batch_gb=1)
    differing = [
        identity(),
        identity(data={"missing": 0.1}),
        identity(method={"tol": 0.1}),
        identity(method={"name": "ibcc"}),
        identity(record="tests.experiments.outside.record"),
        identity(platform="cpu"),
    ]
    assert len(set(differing)) == len(differing)


@pytest.mark.parametrize("share", [0.0, 0.1, 0.5])
def test_the_share_of_wrong_groups_is_as_asked(share):
    source = Generated(wrong_groups=share)
    pairs = list(zip(source.assignment(), source.told_groups(), strict=True))
    kept = sum(max(pairs.count((true, told)) for told in range(10)) for true in range(10))
    assert kept == pytest.approx(100 * (1 - share), abs=3 if share == 0.5 else 0)

"""Every public name has a docstring that gives its arguments and an example, and that holds."""

import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MODULES = ["", ".methods", ".core", ".cla", ".datasets", ".report", ".sklearn"]
PUBLIC = {
    f"{module.__name__}.{name}": thing
    for module in map(import_module, [*(f"blindens{m}" for m in MODULES), "experiments"])
    for name in module.__all__
    if inspect.isclass(thing := getattr(module, name)) or inspect.isroutine(inspect.unwrap(thing))
}
ENTRY = re.compile(r"^::: (\S+)\n(?: +options: \{members: \[(.*)\]\})?", re.MULTILINE)
LISTED = {
    name: re.findall(r"\w+", members)
    for page in (ROOT / "docs" / "reference").glob("*.md")
    for name, members in ENTRY.findall(page.read_text("utf-8"))
}
# Users are given these, and never build them, so their constructors are private.
GIVEN = {"blindens.Audit", "blindens.Model", "blindens.Result", "blindens.Votes"}


def described(thing):
    """The names that start an entry of a docstring's sections, also in a class's bases."""
    docs = [vars(c).get("__doc__") or "" for c in getattr(thing, "__mro__", [])]
    text = "\n".join(map(inspect.cleandoc, docs or [inspect.getdoc(thing) or ""]))
    return set(re.findall(r"^    \**(\w+): \S", text, re.MULTILINE))


def arguments(thing):
    if inspect.isclass(thing):
        ours = [c for c in thing.__mro__ if c.__module__.startswith(("blindens", "experiments"))]
        if hasattr(thing, "_fields"):
            return set(thing._fields)
        thing = next((c.__init__ for c in ours if "__init__" in vars(c)), lambda: None)
    return {n for n in inspect.signature(thing).parameters if n != "self" and n[0] != "_"}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_gives_its_arguments_and_an_example(name):
    thing = PUBLIC[name]
    assert re.search(r"Examples:\n.*>>> ", thing.__doc__ or "", re.DOTALL)
    assert name in GIVEN or not arguments(thing) - described(thing)


@pytest.mark.parametrize("name", [f"{n}.{m}" for n in PUBLIC for m in LISTED.get(n, [])])
def test_a_public_member_gives_its_arguments(name):
    owner, _, key = name.rpartition(".")
    member = getattr(PUBLIC[owner], key)
    assert inspect.getdoc(member)
    assert not callable(member) or not arguments(member) - described(member)


def test_the_reference_lists_every_public_name():
    assert not set(PUBLIC) - set(LISTED)


@pytest.mark.slow
@pytest.mark.parametrize(
    "source",
    [
        path.relative_to(ROOT).with_suffix("").as_posix()
        for package in ("blindens", "experiments")
        for path in sorted((ROOT / package).rglob("*.py"))
        if ">>> " in path.read_text("utf-8")
    ],
)
def test_docstring_examples_hold(source, tmp_path, monkeypatch):
    """An example of a public name starts from nothing but the public names of its module."""
    module = import_module(source.removesuffix("/__init__").replace("/", "."))
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    public = set(map(id, PUBLIC.values()))
    own = {name: thing for name, thing in vars(module).items() if id(thing) in public}
    failed, attempted = doctest.testmod(
        module, globs=own or vars(module), optionflags=doctest.NORMALIZE_WHITESPACE
    )
    assert attempted and not failed

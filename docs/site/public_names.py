"""What the reference cannot learn from the source alone: lazy imports, and methods' options."""

import dataclasses
from importlib import import_module

import griffe

LAZY = {"blindens": "blindens.methods", "experiments": "experiments"}  # by package
PUBLIC = "blindens.methods", "blindens.datasets"  # whose dataclasses are made of options


class PublicNames(griffe.Extension):
    """Links each lazy name to its definition, and lists every option with its default."""

    def on_package(self, *, pkg: griffe.Module, **_: object) -> None:
        """Called once a package has been read."""
        lazy, found = import_module(LAZY[pkg.name]), pkg.modules_collection
        for name in lazy.__all__:
            home = f"{getattr(lazy, name).__module__}.{name}"
            found[lazy.__name__].set_member(name, griffe.Alias(name, home))
        for module in map(import_module, PUBLIC if pkg.name == "blindens" else ()):
            for cls in (getattr(module, name) for name in module.__all__):
                if dataclasses.is_dataclass(cls) and isinstance(cls, type):
                    _list_options(found[f"{cls.__module__}.{cls.__name__}"], cls)


def _list_options(documented: griffe.Class, cls: type) -> None:
    """Put all of a dataclass's fields, the inherited ones too, in place of its own attributes."""
    meanings = {
        attribute.name: attribute.description
        for each in reversed([documented, *documented.mro()])
        for section in (each.docstring.parse("google") if each.docstring else ())
        if section.kind is griffe.DocstringSectionKind.attributes
        for attribute in section.value
    }
    fields = dataclasses.fields(cls)
    if not fields or any(field.default is dataclasses.MISSING for field in fields):
        return  # a container of data, and no set of options
    options = [
        griffe.DocstringParameter(
            f.name, annotation=f"default {f.default!r}", description=meanings[f.name]
        )
        for f in fields
    ]
    assert documented.docstring is not None
    text, *rest = [
        section
        for section in documented.docstring.parse("google")
        if section.kind is not griffe.DocstringSectionKind.attributes
    ]
    documented.docstring.parsed = [text, griffe.DocstringSectionParameters(options), *rest]

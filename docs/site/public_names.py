"""Tell the reference where two modules get their names, which they import on first use."""

from importlib import import_module

import griffe

LAZY = {"blindens": "blindens.methods", "experiments": "experiments"}  # by package


class PublicNames(griffe.Extension):
    """Adds an alias for each name in a lazy module's `__all__`."""

    def on_package(self, *, pkg: griffe.Module, **_: object) -> None:
        """Called once a package has been read."""
        module = import_module(LAZY[pkg.name])
        home = pkg.modules_collection[module.__name__]
        for name in module.__all__:
            thing = getattr(module, name)
            home.set_member(name, griffe.Alias(name, f"{thing.__module__}.{thing.__name__}"))

"""The words that users type: commands and flags, the sweep's keys, and methods' choices."""

import json
from dataclasses import asdict, fields
from typing import Literal, get_args, get_origin, get_type_hints

import typer
from hydra import compose, initialize_config_module
from hydra.core.global_hydra import GlobalHydra
from omegaconf import OmegaConf

from blindens.cli.app import app
from blindens.methods.table import method_class
from experiments.choices import CONFIGS, register
from experiments.config import Config
from experiments.plan import plan
from experiments.sources import sources_of
from tests.methods.fitting import FOR_LABELS

SOURCES = [
    {"name": "synthetic"},
    {"name": "files"},
    {"name": "npz", "path": "task.npz"},
    {"name": "public", "sets": ["rte"]},
]
ENTRY = {"name": "tree", "label": "Mine", "runs": 2, "give_groups": False}


def command_line():
    main = typer.main.get_command(app)
    commands = {f"blindens {name}": command for name, command in main.commands.items()}
    for name, command in {"blindens": main, **commands}.items():
        positional = [p.name for p in command.params if p.param_type_name == "argument"]
        yield f"{name} takes {positional}, needs {[p.name for p in command.params if p.required]}"
        for option in command.params:
            if option.param_type_name == "option":
                yield from (f"{name} {flag}{_value(option)}" for flag in option.opts)


def _value(option):
    if option.is_flag:
        return ""
    default = "" if option.default is None else f", default {option.default}"
    return " VALUE" + "..." * option.multiple + default


def sweep():
    register(["data=synthetic"])
    with initialize_config_module(CONFIGS.removeprefix("pkg://"), version_base="1.3"):
        for key, default in OmegaConf.to_container(compose("config")).items():
            yield f"{key}, default {json.dumps(default)}"
        for group in "data", "method", "experiment":
            options = GlobalHydra.instance().config_loader().get_group_options(group)
            yield from (f"{group}={option}" for option in options)
    for source in SOURCES:
        ((_, built),) = sources_of(source)
        for key, default in asdict(built).items():
            if key != "name":
                told = "" if key in source else f", default {json.dumps(default)}"
                yield f"data={source['name']} data.{key}{told}"
    plan(Config(data=SOURCES[0], method=ENTRY))  # it refuses a key that it does not know
    yield from (f"method.{key}" for key in ENTRY)


def choices():
    """Each method's name and class, and every word that one of its options lists."""
    for name in FOR_LABELS:
        cls = method_class(name)
        yield f"{name} {cls.__name__} {{}}"
        hints = get_type_hints(cls)
        for option in fields(cls):
            for value in _listed(hints[option.name]):
                yield f"{name} {cls.__name__} {json.dumps({option.name: value})}"


def _listed(hint):
    if get_origin(hint) is Literal:
        return list(get_args(hint))
    values = [value for argument in get_args(hint) for value in _listed(argument)]
    return [[value] for value in values] if get_origin(hint) is tuple else values

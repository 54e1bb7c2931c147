"""The configs that are made in code, beside the YAML files of `conf/`, for Hydra to compose."""

import os
import re
from collections.abc import Sequence
from dataclasses import fields

from hydra.core.config_store import ConfigStore
from omegaconf import OmegaConf

from blindens._util.errors import InputError, unknown
from blindens.datasets.catalogue import catalogue
from blindens.methods.table import METHODS

from .config import PACKAGE, Config, Options

CONFIGS = f"pkg://{PACKAGE.removesuffix('experiments')}conf"
PARTS = "optimizer", "estimator", "network"  # the groups that set an option of the method
CHOICES = "experiment", "data", "method", "method.name", "methods", "axis", "data.kind"


def register(words: Sequence[str] = ()) -> None:
    """Give Hydra the schema, a choice for each set and method, and what the command line implies.

    A `method=module.Class` among the command line's `words` becomes a choice like any other.
    """
    matches = (re.fullmatch(r"\+*(\w[^=]*)=(.*)", word, re.DOTALL) for word in words)
    typed = {match[1]: match[2] for match in matches if match}
    known = [*(entry.name for entry in fields(Config)), "experiment", *PARTS]
    for root in (re.split("[./@]", key)[0] for key in typed):
        if root not in (*known, "hydra"):
            raise unknown("The sweep has no key", root, known)

    # These mappings take any key, which the dataclass of the source or the method then checks.
    store, schema = ConfigStore.instance(), OmegaConf.structured(Config)
    for mapping in schema.data, schema.method, schema.grid, schema.cluster:
        OmegaConf.set_struct(mapping, False)
    store.store("schema", schema)
    store.store("implied", _implied(typed, words))
    for name in {*catalogue(), *(entry["suite"] for entry in catalogue().values())}:
        store.store(name, {"name": name}, group="data")
    for name in *METHODS, *re.findall(r"[\w.]*\.\w+", typed.get("method", "")):
        store.store(name, {"name": name}, group="method")
    OmegaConf.register_new_resolver("join_path", os.path.join, replace=True)
    callback = {"merge": {"_target_": f"{PACKAGE}.job.Merge"}}
    store.store("merge", callback, group="hydra/callbacks")


def _implied(typed: dict[str, str], words: Sequence[str]) -> Options:
    """The defaults that follow from the keys that were typed."""
    if "replay" in typed:
        return {} if "name" in typed else {"out": "${replay}/replay"}
    if "data.function" in typed:
        return {"defaults": [{"override /data": "custom"}]}
    if "data.sets" in typed:
        if typed.get("data", "public") != "public":
            raise InputError("Give either data=NAME, or data.sets=[...] for several sets.")
        return {"defaults": [{"override /data": "public"}]}
    if typed.keys() & CHOICES or any(word.startswith(("-cn", "--config-name")) for word in words):
        return {}
    return {"defaults": [{"override /experiment": "quick"}]}

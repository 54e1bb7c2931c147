"""The one table of method names. A method's module is imported when it is first asked for."""

from importlib import import_module
from typing import TYPE_CHECKING

from blindens._util.errors import unknown
from blindens._util.options import build_from

if TYPE_CHECKING:
    from blindens.methods.base.method import Method

# The name that users type and model files hold -> the class, within this package.
METHODS = {
    "auto": "auto.Auto",
    "dependent": "dependent.Dependent",
    "moments": "moments.Moments",
    "tree": "tree.Tree",
    "cla": "cla.CLA",
    "majority": "majority.Majority",
    "dawid_skene": "dawid_skene.DawidSkene",
    "spectral_em": "spectral_em.SpectralEM",
    "kos": "kos.KOS",
    "ibcc": "ibcc.IBCC",
    "shrunk": "shrunk.Shrunk",
    "one_coin": "one_coin.OneCoin",
    "bwa": "bwa.BWA",
    "ebcc": "ebcc.EBCC",
    "rules": "rules.Rules",
    "mace": "mace.MACE",
    "glad": "glad.GLAD",
    "truthfinder": "truthfinder.TruthFinder",
    "dare": "dare.DARE",
    "laa": "laa.LAA",
    "lfc": "lfc.LFC",
    "momresp": "momresp.MomResp",
    "crowd_layer": "crowd_layer.CrowdLayer",
    "multi_labeler": "multi_labeler.MultiLabeler",
    "crowd_deep_ae": "crowd_deep_ae.CrowdDeepAE",
    "ordinal": "ordinal.Ordinal",
    "factor": "factor.Factor",
    "logit_pool": "logit_pool.LogitPool",
    "ability": "ability.Ability",
    "hierarchical": "hierarchical.Hierarchical",
    "bradley_terry": "bradley_terry.BradleyTerry",
    "mean": "plain.Mean",
    "median": "plain.Median",
    "plurality": "plain.Plurality",
}


def method_class(name: str) -> "type[Method]":
    """The class that a name stands for."""
    if name not in METHODS:
        raise unknown("There is no method", name, METHODS)
    module, _, cls = METHODS[name].rpartition(".")
    return getattr(import_module(f"blindens.methods.{module}"), cls)


def build(name: str, /, **options: object) -> "Method":
    """The method of that name, with `options` in place of its defaults."""
    return build_from(method_class(name), options, f"The method {name}")


def name_of(method: "Method") -> str:
    """A method's name in the table, or its class's full name if it lives outside the package."""
    cls = type(method)
    for name, path in METHODS.items():
        if path.endswith(f".{cls.__name__}") and method_class(name) is cls:
            return name
    return f"{cls.__module__}.{cls.__qualname__}"

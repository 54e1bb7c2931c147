"""Brings a model file of an earlier version up to date. No other module knows of those versions.

A release may have loaded an older file and saved it again, so each step fills in whatever the
file lacks, whichever version it states. The numbers here are part of those files' meaning, and
never change.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Array

from blindens.data.problem import Problem
from blindens.methods.base.difficulty import DifficultyMethod
from blindens.methods.base.method import Method
from blindens.methods.ebcc import EBCC
from blindens.methods.table import build, name_of

Parts = dict[str, Any]

# Version 1 named the members of `auto`, and left their methods to the code.
_MEMBERS = {"anchored": "shrunk"}
_TEMPERED = "shrunk", "anchored", "ebcc", "one_coin"
# The parts that `Auto(without=...)` took up to version 2, and their names now, if they have any.
_PARTS = {"anchor": "caution", "doubt": "flattening", "temperature": "flattening"}
_PARTS |= dict.fromkeys(["subtypes", "mace"], "")
_WORD = "[{0}]|[^\\W{0}]{{2,}}".format("\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f")


@dataclass(frozen=True, kw_only=True)
class TemperedEBCC(EBCC):
    """A member of `auto` in version 1. Its temperature cannot be folded into its parameters."""

    def log_scores(self, params: Any, problem: Problem) -> Array:
        return super().log_scores(params, problem) / params["temperature"]


RETIRED = {"tempered_ebcc": TemperedEBCC}
"""The methods that only migrated models hold, by their names in a file."""


def migrated_options(name: str, options: Parts) -> Parts:
    """A method's options under today's names."""
    if name == "cla":
        return {"embedding_variance": 0.0 if options.get("preset") == "paper" else None} | options
    if name != "auto":
        return options
    parts = (_PARTS.get(part, part) for part in options.get("without", ()))
    return options | {"without": tuple(dict.fromkeys(filter(None, parts)))}


def migrated(parts: Parts) -> Parts:
    """The parts of a model as today's version stores them, with the same predictions."""
    method, classes = parts["method"], len(parts["fitted_classes"])
    if parts["encoder"] and "text" in parts["encoder"]["blocks"]:
        parts["encoder"]["blocks"]["text"].setdefault("pattern", _WORD)
    params = _params(method, parts["params"], classes)
    return {
        "kind": "labels",
        "layout": {},
        **parts,
        "params": params,
        "seen": {"runs": np.empty((0, 2), np.int64), **parts["seen"]},
        "updatable": _has_counts(name_of(method), params),
    }


def _has_counts(name: str, params: Parts) -> bool:
    """False if today's fit would have kept counts for an update, and these parameters lack them."""
    if name in ("auto", "ordinal"):
        members = params.get("auto", params)["mixture"]["members"].values()
        return all("counts" in member["params"] for member in members)
    counting = "rules", "factor", "logit_pool", "ability", "hierarchical"
    return name not in counting or "counts" in params


def _params(method: Method, params: Parts, classes: int) -> Parts:
    """What has been added to a method since gets the value that switches it off."""
    added: Parts = {}
    if "echo" in params:
        params["correlation"] = params.pop("echo")
    match name_of(method):
        case "auto":
            return _auto(params, classes)
        case "ordinal":
            params["auto"] = _auto(params["auto"], classes)
            if "scores" in params:
                params["scores"] = _params(build("factor"), params["scores"], classes)
        case "rules" if isinstance(counts := params.get("counts"), dict) and "items" in counts:
            right = np.asarray(counts["right"]).sum(0) + 1
            counts["classes"] = np.asarray(counts.pop("items")) * right / right.sum()
        case "shrunk" if "counts" in params:  # a member of `auto`
            added = {"skill_votes": np.float32(5)}
        case "factor" | "logit_pool":
            level = np.zeros_like(params["origin"])
            if "voter" not in params:
                params["lift"] = np.reshape(params["lift"], (-1, 1)) if "lift" in params else level
            added = {"voter": np.arange(len(level)), "level": level, "reach": np.inf}
            added["stretch"] = np.ones((len(level), 1))
            added["shared_variance"] = params.pop("doubt", 0.0)
            if name_of(method) == "logit_pool":
                added |= {"unsure": np.inf, "sharpening": 1.0, "shift": np.zeros(classes)}
        case "ability":
            added = {"stock": np.empty(0, np.uint64), "stock_weight": np.empty(0), "misled": 0.0}
        case "hierarchical":
            none = dict.fromkeys(["least", "per_dissent", "most"], 0.0)
            rest = {"toward": params["model"]["prior"], "weights": np.ones(len(params["group"]))}
            added = {"flattening": none | rest}
        case "truthfinder":
            added = {"most_trust": 0.9999}
        case "cla":
            added = {"scale": 1.0, "cluster_weight": 0.0}  # only `readout="auto"` reads the last
            _cla_network(params)
        case "crowd_layer" | "crowd_deep_ae":
            added = {"exponents": np.ones(len(params["confusion"]) + 1, np.float32)}
        case _ if isinstance(method, DifficultyMethod):  # its grid follows from its options
            added = dict(method.on_grid(params["ability"], params["prior"]))
    return added | params


def _cla_network(params: Parts) -> None:
    """Up to version 5 the feature networks had longer names, and p(z) lay outside the network."""
    for tree in params["weights"], params["statistics"]:
        tree |= {name: tree.pop(f"feature_{name}") for name in ("encoder", "decoder")}
    shared = {"logits": np.asarray(params.pop("logits"))[0]}
    params["statistics"] |= {"clusters": shared, "scale": np.ones((), np.float32)}


def _auto(params: Parts, classes: int) -> Parts:
    if "blend" in params:
        params = _auto_of_version_1(params)
    mixture = params["mixture"]
    for member in mixture["members"].values():
        member["params"] = _params(member["method"], member["params"], classes)
        member |= _untempered(member["method"], member["params"], member.pop("temperature"))
    if "flattening" in mixture:
        mixture["flattening"].setdefault("toward", np.full(classes, 1 / classes, np.float32))
    if "checks" in params.get("plain", {}):  # as if each checked vote had added 1 to the agreement
        member, checked = params["plain"]["member"], params["plain"]["checks"]["checked"]
        chance = member["share"] * checked**2 / 3
        params["plain"] = {"member": member, "agreement": checked, "chance": chance}
    if params.get("features"):
        weights = params["features"]["weights"]
        weights["redundancy"] = weights.pop("echo")
    return params


def _auto_of_version_1(params: Parts) -> Parts:
    blend = params.pop("blend")
    members = {
        name: {
            "method": build(_MEMBERS.get(name, name)),
            "params": fitted,
            "share": float(blend["shares"][name]),
            "temperature": float(blend["temperature"]) if name in _TEMPERED else 1.0,
        }
        for name, fitted in sorted(blend["members"].items())
    }
    params["mixture"] = {"members": members}
    if blend["doubt"] > 0:
        weights = np.ones(params["voter"].max() + 1, np.float32)
        dissent = {"per_dissent": float(blend["doubt"]), "weights": weights}
        params["mixture"]["flattening"] = {"least": 0.0, "most": 0.9, **dissent}
    if params.get("features"):
        weights = params["features"]["weights"]
        weights |= {"floor": 1e-6, "weight": weights.pop("say")}
    return params


def _untempered(method: Method, params: Parts, temperature: float) -> Parts:
    """A method and parameters whose log-scores are those of these, over the `temperature`."""
    if temperature == 1:
        return {}
    if isinstance(method, EBCC):
        return {"method": TemperedEBCC(), "params": {**params, "temperature": temperature}}
    weights = np.asarray(params.get("weights", np.ones(len(params["confusion"]), np.float32)))
    powers = {"weights": weights / temperature, "prior": params["prior"] ** (1 / temperature)}
    return {"method": build("shrunk"), "params": {"confusion": params["confusion"], **powers}}

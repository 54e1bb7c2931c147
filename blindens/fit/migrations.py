"""Bringing a model file of an earlier version up to date, one version at a time.

The numbers here are part of those files' meaning, and never change.
"""

from typing import Any

import numpy as np

from blindens.data.problem import Params
from blindens.methods.base.method import Method
from blindens.methods.table import build, name_of

# Version 1 named the members of `auto`, and left their methods to the code.
_V1_MEMBERS = {"anchored": "shrunk"}
_V1_TEMPERED = "shrunk", "anchored", "ebcc", "one_coin"
# The parts that `Auto(without=...)` took up to version 2, and their names now, if they have any.
_V2_PARTS = {"anchor": "caution", "doubt": "flattening", "temperature": "flattening"}
_V2_PARTS |= dict.fromkeys(["subtypes", "mace"], "")


def migrated_options(version: int, name: str, options: dict[str, Any]) -> dict[str, Any]:
    """A method's options under today's names."""
    if version > 2 or name != "auto":
        return options
    parts = (_V2_PARTS.get(part, part) for part in options.get("without", ()))
    return options | {"without": tuple(dict.fromkeys(filter(None, parts)))}


def migrated(version: int, method: Method, params: Params, classes: int) -> Params:
    """`params` as today's methods read them, with the same predictions."""
    if version == 1 and name_of(method) == "auto":
        params = _auto_from_v1(params)
    return _from_v2(name_of(method), params, classes) if version <= 2 else params


def _auto_from_v1(params: Params) -> Params:
    blend, new = params["blend"], {k: v for k, v in params.items() if k != "blend"}
    members = {
        name: {
            "method": build(_V1_MEMBERS.get(name, name)),
            "params": fitted,
            "share": float(blend["shares"][name]),
            "temperature": float(blend["temperature"]) if name in _V1_TEMPERED else 1.0,
        }
        for name, fitted in sorted(blend["members"].items())
    }
    new["mixture"] = {"members": members}
    if blend["doubt"] > 0:
        new["mixture"]["flattening"] = {
            "least": 0.0,
            "per_dissent": float(blend["doubt"]),
            "most": 0.9,
            "weights": np.ones(params["voter"].max() + 1, np.float32),
        }
    if params.get("features"):
        weights = dict(params["features"]["weights"], floor=1e-6)
        weights["weight"] = weights.pop("say")
        new["features"] = {**params["features"], "weights": weights}
    return new


def _from_v2(name: str, params: Params, classes: int) -> Params:
    """What version 3 added gets the value that switches it off."""
    match name:
        case "auto":
            return _auto_from_v2(params, classes)
        case "rules" if "counts" in params:
            counts = dict(params["counts"])
            right = np.asarray(counts["right"]).sum(0) + 1
            counts["classes"] = np.asarray(counts.pop("items")) * right / right.sum()
            return {**params, "counts": counts}
        case "shrunk" if "counts" in params:  # a member of `auto`
            return {**params, "skill_votes": np.float32(5)}
        case "factor" | "logit_pool":
            level = np.zeros_like(params["origin"])
            lift = np.reshape(params["lift"], (-1, 1)) if "lift" in params else level
            added = {"voter": np.arange(len(level)), "level": level, "lift": lift}
            added["stretch"] = np.ones((len(level), 1))
            if name == "logit_pool":
                added |= {"unsure": np.inf, "sharpening": 1.0, "shift": np.zeros(classes)}
            return {**params, **added, "reach": np.inf, "doubt": 0.0}
        case "ability":
            stock = {"stock": np.empty(0, np.uint64), "stock_weight": np.empty(0, np.float32)}
            return {**params, **stock, "misled": 0.0}
        case "hierarchical":
            none = dict.fromkeys(["least", "per_dissent", "most"], 0.0)
            rest = {"toward": params["model"]["prior"], "weights": np.ones(len(params["group"]))}
            return {**params, "flattening": none | rest}
        case "ordinal":
            new = {**params, "auto": _auto_from_v2(params["auto"], classes)}
            if "scores" in params:
                new["scores"] = _from_v2("factor", params["scores"], classes)
            return new
    return params


def _auto_from_v2(params: Params, classes: int) -> Params:
    mixture = dict(params["mixture"])
    mixture["members"] = {
        name: {**one, "params": _from_v2(name_of(one["method"]), one["params"], classes)}
        for name, one in mixture["members"].items()
    }
    if "flattening" in mixture:
        even = np.full(classes, 1 / classes, np.float32)
        mixture["flattening"] = {**mixture["flattening"], "toward": even}
    new = {**params, "mixture": mixture}
    if "plain" in params:  # its share, as if each checked vote had added 1 to the agreement
        member, checked = params["plain"]["member"], params["plain"]["checks"]["checked"]
        chance = member["share"] * checked**2 / 3
        new["plain"] = {"member": member, "agreement": checked, "chance": chance}
    return new

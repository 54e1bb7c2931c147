"""One fit: from `Votes`, through a method, to a model and its labels."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Integral

import jax
import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.wording import counted, few
from blindens.data.ids import noted
from blindens.data.problem import Fit
from blindens.data.seen import Seen
from blindens.data.selection import Selection
from blindens.data.votes import Votes
from blindens.fit.coding import checked, decode
from blindens.fit.devices import fit_on
from blindens.fit.predict import described, overview, posterior_of
from blindens.fit.prepare import Prepared, SideInformation, prepare
from blindens.kinds import kind_named
from blindens.kinds.labelling import Labelling
from blindens.methods.base.fitted import Fitted
from blindens.methods.base.method import Method
from blindens.methods.table import build, name_of


def checked_key(seed: int) -> jax.Array:
    """The random key of a user's seed."""
    if not isinstance(seed, Integral) or not 0 <= seed < 2**31:
        raise InputError(f"The seed must be a whole number from 0 to {2**31 - 1}, not {seed!r}.")
    if jax.config.jax_default_prng_impl != "threefry2x32":  # type: ignore[attr-defined]
        return jax.random.key(seed)
    return jax.random.wrap_key_data(jax.device_put(np.uint32([0, seed])))  # the same, uncompiled


def as_method(method: str | Method) -> Method:
    """The method that a user's name or object stands for."""
    if isinstance(method, str):
        return build(method)
    if not isinstance(method, Method):
        raise InputError(
            f"method must be a name or an object such as blindens.methods.Tree(), not {method!r}."
        )
    return method


def train(
    votes: Votes,
    method: Method,
    given: SideInformation,
    seed: int,
    devices: Sequence[jax.Device] | None = None,
) -> Labelling:
    """Fit a method to votes of any kind, and label every item that has a vote or features."""
    votes, method = _suited(votes, method)
    prepared, key = prepare(votes, method, given, seed), checked_key(seed)
    problem = prepared.problem
    fit = method.fit(problem, key) if devices is None else fit_on(devices, method, problem, key)
    return labelled(method, prepared, fit)


def labelled(method: Method, prepared: Prepared, fit: Fit) -> Labelling:
    """The model and the labels of a finished fit."""
    problem, rows, raw_features = prepared.problem, prepared.selection.items, prepared.features
    posterior = checked(fit.probabilities, problem.panel, prepared.votes.kind, method)
    model = fitted_from(method, prepared, fit)
    votes = noted(prepared.votes, *_gaps(prepared.votes, prepared.selection), *fit.notices)
    if raw_features is not None and len(unvoted := np.setdiff1d(described(raw_features), rows)):
        more = posterior_of(model, votes, unvoted, raw_features)[1]
        rows, posterior = np.append(rows, unvoted), np.concatenate([posterior, more])
    labelling = decode(model, votes, rows, problem.panel, posterior, prepared.gold)
    return replace(labelling, fit=fit, features=raw_features)


def fitted_from(method: Method, prepared: Prepared, fit: Fit) -> Fitted:
    """The model that a fit found, under the user's ids."""
    votes, selection, kind = prepared.votes, prepared.selection, kind_named(prepared.votes.kind)
    posterior = np.asarray(fit.probabilities)
    if not np.isfinite((posterior[:, 0] if kind.labelling.is_number else posterior).sum()):
        raise InputError(
            f"{name_of(method)} gave results that are not finite on these votes. "
            "Try its default options, or another method."
        )
    annotators, classes = votes.annotators[selection.annotators], votes.classes
    groups = None if prepared.groups is None else prepared.groups.iloc[selection.annotators]
    if groups is None and fit.groups is not None:
        order = np.argsort(selection.annotators)
        groups = _named(np.array(fit.groups)[order], annotators[order]).reindex(annotators)
    classes = classes[:0] if votes.open_ended else classes
    (prior, typical), rows = overview(prepared.problem, posterior), selection.items
    items = votes.items if len(rows) == len(votes.items) else votes.items[rows]
    return Fitted(
        kind=kind.name,
        layout=prepared.layout,
        method=method,
        params=fit.params,
        annotators=annotators,
        classes=classes,
        fitted_classes=np.arange(len(classes)) if kind.listed else selection.classes,
        prior=prior,
        typical=typical,
        prior_known=prepared.problem.class_prior is not None and not kind.listed,
        groups=groups,
        encoder=prepared.encoder,
        summary=fit.summary,
        items=len(items),
        votes=len(votes),
        seen=Seen((items,)),
    )


def _suited(votes: Votes, method: Method) -> tuple[Votes, Method]:
    """Votes with no annotators can only be fitted by a method that treats all votes alike."""
    if not votes.anonymous:
        return votes, method
    notice = "The votes do not say who gave them, so each counts the same and nobody is judged."
    if method.anonymous:
        return noted(votes, notice), method
    plain = kind_named(votes.kind).baseline
    return noted(votes, f"{notice} Used {plain} in place of {name_of(method)}."), build(plain)


def _named(found: np.ndarray, annotators: pd.Index) -> pd.Series:
    """Annotator -> group, with the groups numbered by size. The largest is 0."""
    codes = pd.factorize(found)[0]
    by_size = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
    return pd.Series(by_size[codes], annotators)


def _gaps(votes: Votes, selection: Selection) -> Iterable[str]:
    """The notices of what the votes are too few to tell."""
    if len(idle := votes.annotators.delete(selection.annotators)):
        yield f"Kept {counted(len(idle), 'annotator')} with no vote, and so no effect: {few(idle)}."
    if len(selection.annotators) < 3:
        who = "one annotator" if len(selection.annotators) == 1 else "two annotators"
        yield (
            f"With only {who}, votes cannot tell who is right: accuracies could not be estimated, "
            "and those shown reflect agreement alone."
        )
    elif len(votes) == len(selection.items):
        yield (
            "No item has more than one vote, so no vote can be checked against another: accuracies "
            "could not be estimated, and the confidence is a guess."
        )
    if len(selection.classes) == 1 and votes.values is None:
        yield "Every vote is for the same class, so nothing could be estimated."

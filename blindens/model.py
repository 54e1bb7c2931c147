"""A fitted model: it labels new items, and can be saved."""

from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import jax
import numpy as np
import pandas as pd

from blindens import joins
from blindens.core.arrays import log, softmax
from blindens.core.compiling import jit
from blindens.core.panel import Panel
from blindens.errors import InputError
from blindens.io.read import read_votes
from blindens.methods.base import Fit, Method, Params, Problem
from blindens.methods.table import name_of
from blindens.progress import bar, showing
from blindens.result import Result
from blindens.selection import Selection, in_use, is_everything, to_panel
from blindens.votes import Votes
from blindens.wording import counted, few

TYPICAL_FROM = 2**18  # votes x classes; enough to describe the typical annotator


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model:
    """A method with its fitted parameters. Get one from `Result.model` or `blindens.load`.

    Attributes:
        method: The method and its hyperparameters.
        params: The method's arrays. Their layout is the method's own, and may change.
        annotators: The annotators that were fitted, in the order of `params`.
        classes: Every class, in the order of the results' columns.
    """

    method: Method
    params: Params
    annotators: pd.Index
    classes: pd.Index
    _fitted_classes: np.ndarray  # positions in `classes`
    _prior: np.ndarray  # over the fitted classes
    _typical: np.ndarray  # the pooled confusion matrix, which stands in for a newcomer's
    _prior_known: bool = False
    _groups: pd.Series | None = None  # annotator -> group name, where the fit used groups
    _encoder: Any = None  # the features' transformation, from blindens.features
    _summary: str = ""
    _seen: dict[str, int] = field(default_factory=dict)  # items and votes fitted so far

    @classmethod
    def _from_fit(
        cls,
        method: Method,
        votes: Votes,
        selection: Selection,
        problem: Problem,
        fit: Fit,
        encoder: Any,
        names: pd.Series | None,
    ) -> "Model":
        probabilities = np.asarray(fit.probabilities)
        if not np.isfinite(probabilities.sum()):
            raise InputError(
                f"{name_of(method)} gave probabilities that are not finite on these votes. "
                "Try its default options, or another method."
            )
        annotators = votes.annotators[selection.annotators]
        groups = None if names is None else names.iloc[selection.annotators]
        if groups is None and fit.groups is not None:
            found = pd.Series(fit.groups, annotators).iloc[np.argsort(selection.annotators)]
            groups = pd.Series(pd.factorize(found)[0], found.index).reindex(annotators)
        prior, typical = _overview(problem, probabilities)
        return cls(
            method=method,
            params=fit.params,
            annotators=annotators,
            classes=votes.classes,
            _fitted_classes=selection.classes,
            _prior=prior,
            _typical=typical,
            _prior_known=problem.class_prior is not None,
            _groups=groups,
            _encoder=encoder,
            _summary=fit.summary,
            _seen={"items": len(selection.items), "votes": len(votes)},
        )

    def predict(
        self, votes: Any = None, *, features: Any = None, progress: bool | None = None
    ) -> Result:
        """Label items with the fitted parameters. Every item is treated as new.

        An annotator that the model has not seen counts as a typical one. With a model that uses
        features, `votes` may be left out.
        """
        with showing(progress), bar("Predicting"):
            votes, table = self._read(votes, features)
            voted = in_use(votes)
            if len(strangers := self._strangers(votes, voted)) and not self.method.anonymous:
                votes = joins.noted(
                    votes,
                    f"Took {counted(len(strangers), 'new annotator')} to be "
                    f"typical: {few(votes.annotators[strangers])}.",
                )
            if len(unfitted := np.setdiff1d(voted.classes, self._fitted_classes)):
                votes = joins.noted(
                    votes,
                    f"The fit saw no vote for {few(self.classes[unfitted])}, so votes for "
                    "them were left out. Aggregate again to take them in.",
                )
            rows = np.union1d(voted.items, _described(table))
            return self._result(votes, [(rows, self._posterior(votes, rows, table))])

    def update(self, votes: Any, *, progress: bool | None = None) -> "Model":
        """A new model that has also learnt from a batch of new items, and any new annotators.

        It works for `dependent`, `tree` and `dawid_skene`. Earlier items keep the expected counts
        that they had, so the result is close to a refit on everything, but not equal to it.
        """
        with showing(progress), bar("Updating"):
            votes = read_votes(votes, classes=self.classes)
            voted = in_use(votes)
            if len(unfitted := np.setdiff1d(voted.classes, self._fitted_classes)):
                raise InputError(
                    f"The fit saw no vote for {few(self.classes[unfitted])}, and an update "
                    "cannot add a class. Aggregate the old and new votes together."
                )
            if not len(votes):
                return self
            annotators = self.annotators.append(votes.annotators[self._strangers(votes, voted)])
            problem = replace(self, annotators=annotators)._problem(votes, voted.items, None)
            problem = replace(problem, class_prior=self._prior if self._prior_known else None)  # type: ignore[arg-type]
            fit = self.method.update(self.params, problem, jax.random.key(0))
            prior, typical = _overview(problem, np.asarray(fit.probabilities))
            seen = {
                "items": self._seen["items"] + len(voted.items),
                "votes": self._seen["votes"] + len(votes),
            }
            share = len(voted.items) / seen["items"]
            return replace(
                self,
                params=fit.params,
                annotators=annotators,
                _prior=self._prior + share * (prior - self._prior),
                _typical=self._typical + share * (typical - self._typical),
                _groups=None if self._groups is None else self._groups.reindex(annotators),
                _seen=seen,
            )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to one file, which `blindens.load` reads."""
        from blindens.io.models import save

        save(self, path)

    def _read(self, votes: Any, features: Any) -> tuple[Votes, pd.DataFrame | None]:
        if (
            self._encoder is not None
            and features is None
            and self.method.uses_features != "optional"
        ):
            raise InputError("This model was fitted with features. Give those of the new items.")
        if votes is not None:
            votes = read_votes(votes, classes=self.classes)
        elif features is None or self._encoder is None:
            raise InputError("There is nothing to predict from. Give the new items' votes.")
        else:
            none = np.empty(0, np.int32)
            votes = Votes.from_triples(
                none, none, none, items=range(0), annotators=[], classes=self.classes
            )
        if features is None:
            return votes, None
        if self._encoder is None:
            return joins.noted(
                votes, "The model was fitted without features, and ignores them."
            ), None
        return joins.join_features(features, votes)

    def _strangers(self, votes: Votes, voted: Selection) -> np.ndarray:
        known = joins.match_ids(votes.annotators[voted.annotators], self.annotators) >= 0
        return voted.annotators[~known]

    def _problem(self, votes: Votes, rows: np.ndarray, table: pd.DataFrame | None) -> Problem:
        """New votes, laid out as the fit's were."""
        columns = joins.match_ids(self.annotators, votes.annotators)
        if self.method.anonymous and len(votes.annotators):
            columns = np.arange(len(votes.annotators))
        return Problem(
            panel=to_panel(votes, Selection(rows, columns, self._fitted_classes)),
            features=None if table is None else self._encoder.transform(table.iloc[rows]),
        )

    def _posterior(self, votes: Votes, rows: np.ndarray, table: pd.DataFrame | None) -> np.ndarray:
        if not len(rows):
            return np.empty((0, len(self._fitted_classes)), np.float32)
        posterior = self.method.posterior(self.params, self._problem(votes, rows, table))
        strangers = self._strangers(votes, in_use(votes))
        if len(strangers) and not self.method.anonymous:
            panel = to_panel(votes, Selection(rows, strangers, self._fitted_classes))
            posterior = _with_typical_votes(posterior, panel, self._typical)
        return np.asarray(posterior)

    def _fitted_result(
        self,
        votes: Votes,
        selection: Selection,
        fit: Fit,
        table: pd.DataFrame | None,
        gold: np.ndarray | None,
    ) -> Result:
        parts = [(selection.items, np.asarray(fit.probabilities))]
        if table is not None and len(rest := np.setdiff1d(_described(table), selection.items)):
            parts.append((rest, self._posterior(votes, rest, table)))
        return self._result(votes, parts, fit=fit, gold=gold)

    def _result(
        self,
        votes: Votes,
        parts: list[tuple[np.ndarray, np.ndarray]],
        *,
        fit: Fit | None = None,
        gold: np.ndarray | None = None,
    ) -> Result:
        """Place blocks of (rows, posterior) under the user's ids. Other items get the prior."""
        items, _, classes = votes.shape
        labelled = np.zeros(items, bool)
        if is_everything(parts[0][0], items):
            fitted, labelled[:] = np.array(parts[0][1]), True
        else:
            fitted = np.tile(self._prior, (items, 1))
            for rows, posterior in parts:
                fitted[rows], labelled[rows] = posterior, True
        if self._prior_known and not self._prior.all():  # no method may revive a ruled-out class
            fitted = fitted * (self._prior > 0) + np.float32(1e-12) * self._prior
            fitted /= fitted.sum(1, keepdims=True)
        probabilities = fitted
        if len(self._fitted_classes) < classes:
            probabilities = np.zeros((items, classes), fitted.dtype)
            probabilities[:, self._fitted_classes] = fitted
        if gold is not None:
            known = np.flatnonzero(gold >= 0)
            probabilities[known] = 0
            probabilities[known, gold[known]], labelled[known] = 1, True
        if not labelled.all():
            votes = joins.noted(
                votes,
                f"Left {counted((~labelled).sum(), 'item')} with no vote unlabelled: "
                f"{few(votes.items[~labelled])}.",
            )
        return Result(
            votes=votes,
            model=self,
            _probabilities=probabilities,
            _labelled=labelled,
            _fit=fit,
            _gold=gold,
        )

    def __repr__(self) -> str:
        return (
            f"Model({name_of(self.method)}, {len(self.annotators):,} annotators, "
            f"{len(self.classes):,} classes)"
        )


def _described(table: pd.DataFrame | None) -> np.ndarray:
    """The rows that have any feature."""
    return np.empty(0, int) if table is None else np.flatnonzero(table.notna().any(axis=1))


def _overview(problem: Problem, posterior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The class balance, and the confusion matrix of all annotators pooled."""
    panel, (items, classes) = problem.panel, posterior.shape
    prior = (np.ones(items, np.float32) @ posterior).astype(float) + 1 / classes
    prior = prior if problem.class_prior is None else np.asarray(problem.class_prior)
    step = -(-panel.slots * classes // TYPICAL_FROM)
    item, _, vote = (panel if step == 1 else panel.take(np.arange(0, items, step))).triples()
    # One right vote, and one spread over the classes, keep a rare class's column sensible.
    counts = np.eye(classes) + 1 / classes
    cell = vote[:, None].astype(np.int64) * classes + np.arange(classes)
    seen = np.bincount(cell.ravel(), posterior[item * step].ravel(), classes**2)
    counts += seen.reshape(classes, classes)
    return (prior / prior.sum()).astype(np.float32), (counts / counts.sum(0)).astype(np.float32)


@jit
def _with_typical_votes(posterior: jax.Array, panel: Panel, typical: jax.Array) -> jax.Array:
    table = jax.numpy.broadcast_to(log(typical), (panel.annotators, *typical.shape))
    return softmax(log(posterior) + panel.gather(table))[0]

"""A scikit-learn classifier that combines fitted classifiers without any labels."""

from collections.abc import Hashable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from blindens._util.errors import InputError
from blindens._util.wording import few
from blindens.api import aggregate
from blindens.data.votes import Votes
from blindens.kinds.reading import read_votes
from blindens.methods.base.method import Method
from blindens.result import Result

__all__ = ["BlindVotingClassifier"]


class BlindVotingClassifier(ClassifierMixin, BaseEstimator):
    """An ensemble like `VotingClassifier`, which learns whom to trust from unlabelled data.

    The classifiers are never refitted. `clone` forgets what was learnt about them but shares them,
    still fitted, so `cross_val_score` and searches over `method` work. The estimator pickles if
    they do. A pipeline refits its earlier steps, so wrap those in `FrozenEstimator`.

    Args:
        estimators: Fitted classifiers, as (name, classifier) pairs, a mapping or a plain list.
            Anything with a `predict` that returns one class a row will do.
        voting: "hard" combines their classes, and "soft" their `predict_proba`. One that has no
            probabilities then votes for its class.
        method: The name of a method, or an object from `blindens.methods`.
        groups: Classifier's name -> group, or a group for each in order. Left out, they are found.
        class_prior: The known class balance, as a mapping or in the order of `classes_`.
        seed: Seeds whatever is random in the fit.

    Attributes:
        classes_: The sorted union of the classifiers' classes.
        result_: The `Result` on the data given to `fit`, with `annotators`, `report` and `model`.

    Examples:
        >>> from sklearn import datasets, naive_bayes, neighbors, svm
        >>> X, y = datasets.load_iris(return_X_y=True)
        >>> models = naive_bayes.GaussianNB(), neighbors.KNeighborsClassifier(), svm.SVC()
        >>> blend = BlindVotingClassifier([model.fit(X[::2], y[::2]) for model in models])
        >>> bool(blend.fit(X[1::2]).score(X[1::2], y[1::2]) > 0.9)
        True
    """

    def __init__(
        self,
        estimators: Sequence[BaseEstimator] | Mapping[str, object],
        *,
        voting: Literal["hard", "soft"] = "hard",
        method: str | Method = "auto",
        groups: object = None,
        class_prior: object = None,
        seed: int = 0,
    ) -> None:
        self.estimators = estimators
        self.voting = voting
        self.method = method
        self.groups = groups
        self.class_prior = class_prior
        self.seed = seed

    def fit(self, X: Any, y: Any = None, *, gold: Any = None) -> Self:
        """Learn how the classifiers err from their predictions on `X`.

        Args:
            X: Unlabelled data, which every classifier gets as it is.
            y: Ignored, so that cross-validation scores a fit that has seen no label.
            gold: Row number -> class, for the few rows whose class is known.
        """
        if self.voting not in ("hard", "soft"):
            raise InputError(f"voting must be 'hard' or 'soft', not {self.voting!r}.")
        named = _named(self.estimators)
        predictions = _predictions(named, X)
        known = [getattr(named[name], "classes_", votes) for name, votes in predictions.items()]
        classes = _union(dict(zip(named, known, strict=True)))
        self.result_ = aggregate(
            self._votes(X, predictions, classes),
            method=self.method,
            groups=self.groups,
            gold=gold,
            classes=classes,
            class_prior=self.class_prior,
            seed=self.seed,
            progress=False,
        )
        self.classes_ = classes
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Give each row's most probable class. Each row is treated as new, and on its own.

        Args:
            X: Data, which every classifier gets as it is.
        """
        codes = self._predict(X)._labelling.codes
        return self.classes_[codes]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Give each row's probability of each of `classes_`.

        Args:
            X: Data, which every classifier gets as it is.
        """
        return self._predict(X).probabilities.to_numpy(copy=True)

    def _predict(self, X: ArrayLike) -> Result:
        check_is_fitted(self, "result_")
        votes = self._votes(X, _predictions(_named(self.estimators), X), self.classes_)
        return self.result_.model.predict(votes, progress=False)

    def _votes(
        self, X: ArrayLike, predictions: dict[Hashable, np.ndarray], classes: np.ndarray
    ) -> Votes:
        votes = _votes(predictions, classes)
        if self.voting == "hard":
            return votes
        spread = np.eye(len(classes), dtype=np.float32)[votes.to_matrix()]
        for place, classifier in enumerate(_named(self.estimators).values()):
            if hasattr(classifier, "predict_proba"):
                own = pd.Index(classes).get_indexer(getattr(classifier, "classes_", classes))
                spread[:, place] = 0
                spread[:, place, own] = classifier.predict_proba(X)
        soft = read_votes(spread, kind="probabilities", classes=classes)
        return replace(soft, annotators=votes.annotators)

    @property
    def n_features_in_(self) -> int:
        """The number of features that the first classifier takes."""
        check_is_fitted(self, "result_")
        return next(iter(_named(self.estimators).values())).n_features_in_

    def __sklearn_clone__(self) -> Self:
        options = self.get_params(deep=False)
        return type(self)(options.pop("estimators"), **deepcopy(options))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        tags.no_validation = True  # the classifiers check X
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags


def _named(estimators: Any) -> dict[Any, Any]:
    """Name -> classifier. One without a name is known by its position."""
    entries = list(estimators.items()) if isinstance(estimators, Mapping) else estimators
    if not isinstance(entries, list | tuple) or not entries:
        raise InputError("estimators must be a list of fitted classifiers, and not an empty one.")
    named = {}
    for position, entry in enumerate(entries):
        paired = isinstance(entry, tuple | list) and len(entry) == 2
        name, classifier = entry if paired else (position, entry)
        if name in named:
            raise InputError(f"Two classifiers are called {name!r}. Give each its own name.")
        regressor = isinstance(classifier, BaseEstimator) and is_regressor(classifier)
        if regressor or not hasattr(classifier, "predict"):
            raise InputError(f"{name!r} is no classifier. Give one whose predict returns classes.")
        named[name] = classifier
    return named


def _predictions(named: dict[Any, Any], X: Any) -> dict[Any, np.ndarray]:
    predictions = {}
    for name, classifier in named.items():
        try:
            predicted = np.asarray(classifier.predict(X))
        except NotFittedError as error:
            raise InputError(
                f"The classifier {name!r} is not fitted. Fit it on labelled data first."
            ) from error
        if predicted.shape[1:] not in ((), (1,)):
            raise InputError(
                f"The classifier {name!r} predicts {predicted.shape[1]} values a row. "
                "Give one that predicts a single class."
            )
        predictions[name] = predicted.ravel()
    return predictions


def _union(classes: dict[Hashable, object]) -> np.ndarray:
    each = {name: pd.unique(np.asarray(own)) for name, own in classes.items()}
    textual = {name: any(isinstance(c, str) for c in own) for name, own in each.items()}
    if len(set(textual.values())) > 1:
        words, numbers = (next(n for n in each if textual[n] is kind) for kind in (True, False))
        raise InputError(
            f"The classifier {words!r} has the classes {few(each[words])}, and {numbers!r} has "
            f"{few(each[numbers])}. Make them name the classes the same way."
        )
    return np.unique(np.concatenate(list(each.values())))


def _votes(predictions: dict[Hashable, np.ndarray], classes: np.ndarray) -> Votes:
    """Coded here, so that a class such as -1 is never read as a missing vote."""
    columns = []
    for name, predicted in predictions.items():
        columns.append(pd.Index(classes).get_indexer(predicted))
        if (strays := columns[-1] < 0).any():
            raise InputError(
                f"The classifier {name!r} predicts {few(pd.unique(predicted[strays]))}, which is "
                f"not among the classes ({few(classes)}). List all of its classes in its classes_."
            )
    return Votes.from_matrix(np.stack(columns, 1), classes=classes, annotators=list(predictions))

"""The classifier and the regressor."""

import copy
import json
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Bunch
from sklearn.utils.metaestimators import available_if

from . import _core
from ._base import AnyPath, Estimator, TableLike
from ._columns import Plain, plain
from ._predictor import Predictor, threads
from ._results import warn
from ._tables import table


def _has_probabilities(classifier: "Classifier") -> bool:
    if classifier.__sklearn_is_fitted__():
        return bool(classifier._predictor.facts["has_probabilities"])
    return _core.has_probabilities(str(classifier.loss))


@dataclass(kw_only=True, repr=False, eq=False)
class Classifier(ClassifierMixin, Estimator):
    """Predicts one of several labels, with a single layer or a mean of small networks.

    It validates as it fits: see `scores_`, `verdict_`, `importance_` and `report()`. Its arguments
    are the options of `rosenblatt train`, with `random_state` for the seed and `n_jobs` for the
    threads, which are by default all cores.
    """

    _TASK = "classification"

    positive: object = None
    balance: bool = False
    threshold: float | None = None

    def _labels(self, y: ArrayLike | None) -> NDArray[Any]:
        labels = super()._labels(y)
        if labels.dtype.kind == "f" and (labels[np.isfinite(labels)] % 1).any():
            raise ValueError("Unknown label type: continuous. For a number, use `Regressor`")
        if labels.dtype.kind in "iu" and (np.abs(labels) > 2**53).any():
            raise ValueError("labels past 2**53 would be rounded. Number the classes from 0")
        return labels

    def _adopt(self, predictor: Predictor, labels: NDArray[Any] | None) -> None:
        super()._adopt(predictor, labels)
        labels = _typed(predictor.facts["classes"]) if labels is None else labels
        is_mixed = labels.dtype == object
        spelled: dict[int | None, Any] = {}
        for label in dict.fromkeys(labels.tolist()) if is_mixed else np.unique(labels):
            place = predictor.model.class_of(plain(label))
            first = spelled.setdefault(place, label)
            if place is not None and isinstance(label, str) and first != label:
                raise ValueError(f"the labels {first!r} and {label!r} would be written alike")
        own = np.array([spelled[at] for at in range(len(predictor.facts["classes"]))], labels.dtype)
        # scikit-learn wants them sorted, where the model has its positive class last.
        self._order = np.argsort(own if len(set(map(type, own))) == 1 else own.astype(str))
        self._own_classes = own
        self.classes_: NDArray[Any] = own[self._order]

    def _in_own_terms(self, answers: "_core._Answers") -> Bunch:
        classes, probabilities, _ = answers
        by_class = probabilities.reshape(-1, len(self._order)).take(self._order, axis=1)
        return Bunch(
            prediction=self._own_classes[classes.astype(np.intp)],
            probabilities=by_class if by_class.size else None,
        )

    def predict(self, X: TableLike, *, threshold: float | None = None) -> NDArray[Any]:
        """Each row's label. A `threshold` overrules that of training."""
        return np.asarray(self._answers(X, threshold)["prediction"])

    @available_if(_has_probabilities)
    def predict_proba(self, X: TableLike) -> NDArray[np.float64]:
        """For each row, the probability of each of `classes_`."""
        return np.asarray(self._answers(X)["probabilities"])

    def decision_function(self, X: TableLike) -> NDArray[np.float64]:
        """For each row, the score of each of `classes_` or, of two, that of the second."""
        predictor, x = self._fitted(), table(X)
        scores = predictor.model.raw_scores(predictor.columns(x), threads(self.n_jobs, x.height))
        by_class = self._by_class(scores.reshape(x.height, -1).T).T
        return by_class[:, 0] if len(self._order) == 2 else by_class

    @property
    def coef_(self) -> NDArray[np.float64]:
        """For each score of a single layer on numbers, each column's weight in its own units."""
        return self._by_class(self._fitted().coefficients()[0])

    @property
    def intercept_(self) -> NDArray[np.float64]:
        """Each score where every column is 0."""
        return self._by_class(self._fitted().coefficients()[1])

    def _by_class(self, by_score: NDArray[np.float64]) -> NDArray[np.float64]:
        """From the model's order of classes to that of `classes_`, along the first axis."""
        if len(self._order) > 2:
            return by_score[self._order]
        return by_score if self._order[0] == 0 else -by_score


class Regressor(RegressorMixin, Estimator):
    """Predicts a number, with a single layer or a mean of small networks.

    It validates as it fits: see `scores_`, `verdict_`, `importance_` and `report()`. Its arguments
    are the options of `rosenblatt train`, with `random_state` for the seed and `n_jobs` for the
    threads, which are by default all cores.
    """

    _TASK = "regression"

    def predict(self, X: TableLike) -> NDArray[np.float64]:
        """Each row's number."""
        return np.asarray(self._answers(X)["prediction"])

    @property
    def coef_(self) -> NDArray[np.float64]:
        """For a single layer on numbers, each column's weight in its own units."""
        return self._fitted().coefficients()[0].ravel()

    @property
    def intercept_(self) -> float:
        """The answer where every column is 0."""
        return float(self._fitted().coefficients()[1][0])

    def predict_interval(self, X: TableLike, level: float = 0.9) -> NDArray[np.float64]:
        """For each row, a lower and an upper bound that hold its number with this probability."""
        predictor, x = self._fitted(), table(X)
        count = threads(self.n_jobs, x.height)
        return predictor.model.intervals(predictor.columns(x), level, count).reshape(-1, 2)

    def forecast(self, periods: int | None = None, level: float | None = None) -> Bunch:
        """The next `periods` of every series, by default up to the horizon, as columns for a frame.

        They are those of the time and the series, `prediction` and, with a `level`, `lower` and `upper`.
        """
        predictor = self._fitted()
        count = predictor.facts["horizon"] or 1 if periods is None else max(periods, 0)
        columns, answers, bounds = predictor.model.forecast(count, level, threads(self.n_jobs))
        warn(answers[2], depth=1)
        result = Bunch(**{name: _as_array(cells) for name, cells in columns})
        result["prediction"] = answers[0]
        if level is not None:
            result["lower"], result["upper"] = bounds.reshape(-1, 2).T
        return result

    def with_recent(self, X: TableLike, y: ArrayLike) -> Self:
        """A copy that forecasts from the end of these later observations. Nothing is trained again."""
        predictor, x = self._fitted(), table(X)
        moved = copy.copy(self)
        moved._predictor = copy.copy(predictor)
        count = threads(self.n_jobs, x.height)
        moved._predictor.model = predictor.model.with_recent(self._with_target(x, y), count)
        return moved


def _as_array(cells: list[Plain]) -> NDArray[Any]:
    """Whole numbers as integers, as ids and numbered periods are."""
    if any(isinstance(cell, str) for cell in cells):
        return np.array(cells, dtype=object)
    numbers = np.array(cells, dtype=np.float64)
    return numbers.astype(np.int64) if (numbers % 1 == 0).all() else numbers


def load(path: AnyPath) -> Classifier | Regressor:
    """Opens a model file of either kind, from `save` or from `rosenblatt train -o`."""
    model = _core.Model.load(path)
    return (Classifier if json.loads(model.json())["classes"] else Regressor)._of(model)


def _typed(labels: list[str]) -> NDArray[Any]:
    """A model file's labels, as the integers or truth values that they may spell."""
    if set(labels) == {"False", "True"}:
        return np.array([label == "True" for label in labels])
    for kind in (int, float):
        try:
            values = [kind(label) for label in labels]
        except ValueError:
            continue
        # A code such as 007 is no number.
        if [str(value) for value in values] == [label.removeprefix("+") for label in labels]:
            return np.array(values)
    return np.array(labels, dtype=object)

"""What the classifier and the regressor share."""

import json
import os
from pathlib import Path
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import NotFittedError
from sklearn.utils import Bunch, column_or_1d

from . import _core
from ._columns import Column, of_array, of_sparse
from ._options import Options
from ._predictor import SPARSE_COLUMN, Predictor, default_names, threads
from ._reasons import Reasons
from ._results import Report, Training, warn
from ._tables import SparseMatrix, Table, table

AnyPath: TypeAlias = str | os.PathLike[str]
TableLike: TypeAlias = Any
"""A pandas or Polars frame, a NumPy array, a SciPy sparse matrix, or a list of rows."""


class Estimator(Options):
    _TASK: ClassVar[str]
    _training: Training | None = None
    """Only `fit` gives it one."""

    n_features_in_: int
    feature_names_in_: NDArray[np.object_]
    model_: str
    """Which was kept: `linear`, `network` or `hidden`."""
    columns_: list[dict[str, str]]
    """Each column's `name` and `role`, and the `reason` if it was left out."""
    importance_: list[dict[str, Any]]
    """Each `column`, its `loss_increase` when shuffled, and a `standard_error`. Largest first."""
    scores_: dict[str, Any]
    """On the validation rows or, without any, on the training rows."""
    verdict_: str
    notes_: list[str]
    result_: dict[str, Any]
    """All that `rosenblatt train --json` prints."""

    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Trains and validates. Rows that share one of `groups` share a fold."""
        x, labels = table(X), self._labels(y)
        names = x.names or default_names(x.width)
        columns: list[tuple[str, Column]]
        if isinstance(x, SparseMatrix):
            columns = [(SPARSE_COLUMN, of_sparse(x.data))]
        else:
            columns = [(name, x.column(place)) for place, name in enumerate(names)]
        keywords = self._keywords(names)
        keywords["task"] = self._TASK
        if groups is not None and self.group is not None:
            raise ValueError("give `groups` or the column `group`, not both")
        if x.height == 1:
            raise ValueError("X has only 1 sample, so there is nothing to learn")

        def add(name: str, values: Any) -> str:
            # Names match whatever their letter case.
            taken = {other.casefold() for other, _ in columns}
            column = _one_for_each_row(name, values, x.height)
            while name.casefold() in taken:
                name += "_"
            columns.append((name, column))
            return name

        own_name = getattr(y, "name", None)
        keywords["target"] = add(own_name if own_name and isinstance(own_name, str) else "y", labels)
        if self._TASK == "classification":
            # scikit-learn expects every label to be a class, even one such as 99 or "null".
            keywords["keep"].append(keywords["target"])
        if groups is not None:
            keywords["group"] = add("groups", _numbered(groups))
            # `predict` is given no groups, so the model cannot learn from them.
            keywords["ignore"] = [*keywords.get("ignore", []), keywords["group"]]
        if sample_weight is not None:
            keywords["weight"] = add("sample_weight", np.asarray(sample_weight, np.float64))

        fit = _core.Fit(columns, keywords, threads(self.n_jobs))
        notes = fit.notes()
        warn(notes, depth=1)
        predictor = Predictor(fit.model(), type(self).__name__)
        predictor.names = x.names
        if isinstance(x, SparseMatrix):
            predictor.expect_sparse(x.width)
        self._adopt(predictor, labels)
        self._training = Training(fit)
        self.result_ = json.loads(fit.json())
        self.scores_ = self.result_["validation"] or self.result_["training"]
        self.verdict_, self.notes_ = self.result_["verdict"], notes
        return self

    def _labels(self, y: ArrayLike | None) -> NDArray[Any]:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")
        labels = np.asarray(y)
        return labels if labels.ndim == 1 else np.asarray(column_or_1d(labels, warn=True))

    def _adopt(self, predictor: Predictor, labels: NDArray[Any] | None) -> None:
        """Takes a model that was trained on these `labels`, if they are known."""
        self._predictor = predictor
        self.model_, self.columns_ = predictor.facts["model"], predictor.facts["columns"]
        self.importance_ = predictor.facts["importance"]
        if predictor.width is not None:
            self.n_features_in_ = predictor.width
        self.__dict__.pop("feature_names_in_", None)
        if predictor.names is not None:
            self.feature_names_in_ = np.array(predictor.names, dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return "_predictor" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.allow_nan = inputs.sparse = inputs.string = True
        return tags

    def _fitted(self) -> Predictor:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call `fit` first")
        return self._predictor

    def _answers(self, X: TableLike, threshold: float | None = None) -> Bunch:
        answers = self._fitted().answers(X, self.n_jobs, threshold)
        warn(answers[2], depth=2)
        return self._in_own_terms(answers)

    def _in_own_terms(self, answers: "_core._Answers") -> Bunch:
        return Bunch(prediction=answers[0])

    def evaluate(self, X: TableLike, y: ArrayLike, *, threshold: float | None = None) -> dict[str, Any]:
        """The same scores as `scores_`, on other rows."""
        x = table(X)
        model, count = self._fitted().cutting_at(threshold), threads(self.n_jobs, x.height)
        scores, notes = model.evaluate(self._with_target(x, y), count)
        warn(notes, depth=1)
        return dict(json.loads(scores))

    def _with_target(self, x: Table, y: ArrayLike) -> list[tuple[str, Column]]:
        predictor = self._fitted()
        target = predictor.facts["target"], _one_for_each_row("y", self._labels(y), x.height)
        return [*predictor.columns(x), target]

    def explain(self, X: TableLike) -> Reasons:
        """How far each column moved each row's answer from a typical row's."""
        predictor, x = self._fitted(), table(X)
        figures, by_index = predictor.model.explain(predictor.columns(x), threads(self.n_jobs, x.height))
        figures = figures.reshape(x.height, -1)
        return Reasons(list(predictor.features), figures[:, 0], figures[:, 1:], by_index)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """The `loss_increase` of each column of `X`, in order, for scikit-learn's selectors."""
        predictor = self._fitted()
        if predictor.is_sparse or not self.importance_:
            raise AttributeError("importance needs validation, and columns that are not sparse")
        increases = {entry["column"]: entry["loss_increase"] for entry in self.importance_}
        return np.array([increases.get(name, 0.0) for name in predictor.inputs])

    @property
    def predictions_(self) -> Bunch:
        """The validated `rows`, with the `prediction` of a model that had not seen them."""
        self._fitted()
        held_out = self._training.held_out if self._training else None
        if held_out is None:
            raise AttributeError("out-of-fold predictions need a `fit` with validation")
        rows, answers, steps = held_out
        of_a_forecast = {"steps": np.array(steps)} if steps else {}
        return Bunch(rows=rows, **of_a_forecast, **self._in_own_terms(answers))

    def summary(self) -> str:
        """What `rosenblatt train` prints or, for a model that was loaded, `inspect`."""
        model = self._fitted().model
        return self._training.summary if self._training else model.summary()

    def report(self, path: AnyPath | None = None) -> Report:
        """The illustrated report, which is also written to any `path`."""
        self._fitted()
        if self._training is None:
            raise ValueError("a model file holds no report. Use `summary`, or `fit` again")
        if path is not None:
            Path(path).write_text(self._training.report, encoding="utf-8")
        return self._training.report

    @property
    def _repr_html_(self) -> Any:
        return self.report()._repr_html_ if self._training else super()._repr_html_

    def _repr_mimebundle_(self, **options: object) -> Any:
        if self._training:
            return {"text/plain": repr(self), "text/html": self._repr_html_()}
        return super()._repr_mimebundle_(**options)

    def save(self, path: AnyPath) -> None:
        """Writes the model file that the command reads too."""
        self._fitted().model.save(path)

    def export(self, path: AnyPath) -> None:
        """Writes the model as ONNX."""
        self._fitted().model.export(path)

    @classmethod
    def load(cls, path: AnyPath) -> Self:
        """Opens a model file, from `save` or from `rosenblatt train -o`."""
        return cls._of(_core.Model.load(path))

    @classmethod
    def _of(cls, model: _core.Model) -> Self:
        predictor, estimator = Predictor(model, cls.__name__), cls()
        if bool(predictor.facts["classes"]) != (cls._TASK == "classification"):
            raise ValueError(f"this model is not a {cls.__name__}. Use `rosenblatt.load`")
        estimator._adopt(predictor, None)
        return estimator


def _one_for_each_row(name: str, values: Any, rows: int) -> Column:
    array = np.asarray(values)
    if array.shape != (rows,):
        raise ValueError(f"`{name}` has shape {array.shape}, but X has {rows} rows")
    return of_array(array)


def _numbered(groups: ArrayLike) -> list[int]:
    """So that long ids are not rounded, nor names that are alike merged."""
    numbers: dict[object, int] = {}
    return [numbers.setdefault(group, len(numbers)) for group in np.ravel(groups).tolist()]

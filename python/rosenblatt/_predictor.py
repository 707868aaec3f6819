"""A trained model, and how the columns of a Python table reach it."""

import json
import os
import re
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from scipy import sparse

from . import _core
from ._columns import Column, all_plain, of_sparse
from ._tables import SparseMatrix, Table, table

SPARSE_COLUMN = "features"

# Up to this many rows are quicker one by one, and a thread needs this many to be worth starting.
_FEW_ROWS = 16
_ROWS_PER_THREAD = 256


def threads(n_jobs: int | None, rows: int | None = None) -> int:
    """0 stands for all cores."""
    count = 0 if n_jobs is None else int(effective_n_jobs(n_jobs))
    worth = None if rows is None else 1 + rows // _ROWS_PER_THREAD
    return worth if worth and worth < (count or os.cpu_count() or 1) else count


class Predictor:
    def __init__(self, model: _core.Model, owner: str) -> None:
        """`owner` is the estimator's name, for errors."""
        self.model, self.owner = model, owner
        self.facts: dict[str, Any] = json.loads(model.json())
        self.features: list[str] = self.facts["features"]
        roles = {column["name"]: column["role"] for column in self.facts["columns"]}
        target = list(roles).index(self.facts["target"])
        # `fit` puts its own groups and weights after the target.
        self.inputs = [
            name
            for place, (name, role) in enumerate(roles.items())
            if place < target or name in self.features or role not in ("target", "group", "weight")
        ]
        self.width: int | None = len(self.inputs)
        self.names: list[str] | None = self.inputs
        if not self.facts["has_names"]:
            self.names = None
        self._first_index = 0 if self.facts["first_index"] == 0 else 1
        self.is_sparse = False
        if "sparse" in roles.values():
            self.expect_sparse(None)
        places = {name: place for place, name in enumerate(self.inputs)}
        self._places = [places[name] for name in self.features]

    def expect_sparse(self, width: int | None) -> None:
        self.is_sparse, self.names, self.width = True, None, width

    def _check_width(self, x: Table) -> None:
        if self.width not in (None, x.width):
            expected = f"{self.owner} is expecting {self.width} features as input"
            raise ValueError(f"X has {x.width} features, but {expected}")

    def _places_in(self, x: Table) -> list[int]:
        """Of the features: by name where both sides have names, and otherwise by position."""
        if x.names not in (None, self.inputs) and self._goes_by_name(x.names or []):
            return self.model.find_features(x.names or [])
        self._check_width(x)
        return self._places

    def _goes_by_name(self, names: list[str]) -> bool:
        # An array's columns get names such as `x0`, which a frame may have too, in any order.
        if self.inputs == default_names(len(self.inputs)):
            return not set(self.inputs).isdisjoint(names)
        return self.names is not None

    def coefficients(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For each of the model's scores, a weight for each column, and the intercept."""
        roles = {column["role"] for column in self.facts["columns"]}
        if self.facts["model"] != "linear" or roles & {"categorical", "date", "text"}:
            raise AttributeError("only a single layer on numbers has a weight for each column")
        weights, intercepts = self.model.weights(), self.model.intercepts()
        for column in self.facts["columns"]:
            name, role = column["name"], column["role"]
            if role == "exposure":
                weights[name] = weights[f"log({name})"]
            elif role == "numeric" and name not in weights:
                raise AttributeError(f"{name!r} has a weight only for its logarithm")
        names = self.inputs
        if self.is_sparse:
            last = self.width or self.facts["last_index"]
            names = [f"feature {index}" for index in range(self._first_index, last + 1)]
        unused = [0.0] * len(intercepts)
        return np.array([weights.get(name, unused) for name in names]).T, np.array(intercepts)

    def _takes_as_sparse(self, x: Table) -> bool:
        # A narrow LIBSVM file gives a model with a column for each index.
        return self.is_sparse or (
            isinstance(x, SparseMatrix)
            and x.width != self.width
            and all(re.fullmatch(r"feature [1-9]\d*", name) for name in self.inputs)
        )

    def _check_first_column(self, matrix: Any) -> None:
        """A model from a LIBSVM file with no index 0 cannot know whether the file counted from 0."""
        if self._first_index == 0 or (self.is_sparse and self.width is not None):
            return
        last = self.facts["last_index"] or int(self.inputs[-1].removeprefix("feature "))
        if matrix.shape[1] == last + 1 and last in matrix.indices and 0 not in matrix.indices:
            raise ValueError(
                f"X's columns seem one too far right: its first is empty, and its last is past "
                f"training's last index, {last}. If its first stands for the index 0, pass X[:, 1:]"
            )

    def columns(self, x: Table) -> list[tuple[str, Column]]:
        if self._takes_as_sparse(x):
            if self.is_sparse:
                self._check_width(x)
            matrix = sparse.csr_array(x.data)
            self._check_first_column(matrix)
            return [(SPARSE_COLUMN, of_sparse(matrix, self._first_index))]
        places = self._places_in(x)
        # A table of new groups needs no id, and a forecast no covariates.
        names = self.features if len(places) == len(self.features) else [(x.names or [])[at] for at in places]
        return [(name, x.column(place)) for name, place in zip(names, places, strict=True)]

    def answers(self, data: Any, n_jobs: int | None, threshold: float | None) -> "_core._Answers":
        x, model = table(data), self.cutting_at(threshold)
        if x.height > _FEW_ROWS or self._takes_as_sparse(x) or self.facts["horizon"]:
            return model.predict(self.columns(x), threads(n_jobs, x.height))
        places = self._places_in(x)
        return model.predict_rows([all_plain([row[at] for at in places]) for row in x.rows()])

    def cutting_at(self, threshold: float | None) -> _core.Model:
        return self.model if threshold is None else self.model.with_threshold(threshold)


def default_names(count: int) -> list[str]:
    return [f"x{place}" for place in range(count)]

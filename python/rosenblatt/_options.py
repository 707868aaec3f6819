"""The arguments that both estimators take, and how they reach the library."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator

from ._columns import plain

ColumnName: TypeAlias = str | int
"""A name, or a position from 0."""
ColumnNames: TypeAlias = ColumnName | Sequence[ColumnName]


@dataclass(kw_only=True, repr=False, eq=False)
class Options(BaseEstimator):
    """Each is the option of `rosenblatt train` that has its name, and `None` is its default."""

    model: Literal["auto", "linear", "network"] = "auto"
    loss: str | None = None
    power: float | None = None
    hidden: int | Sequence[int] | None = None
    activation: Literal["relu", "tanh", "sigmoid"] | None = None
    init: Literal["zeros", "glorot"] | Sequence[float] | None = None

    optimizer: Literal["sgd", "momentum", "adam"] | None = None
    rate: float | Sequence[float] | None = None
    l2: float | Sequence[float] | None = None
    l1: float | Sequence[float] | None = None
    epochs: int | None = None
    batch: int | Literal["all"] | None = None
    schedule: Literal["linear", "constant"] | None = None
    clip: float | None = None
    until: float | None = None
    patience: int | None = None
    textbook: bool = False
    backend: Literal["native", "ndarray", "flex"] | None = None
    precision: Literal["f32", "f64"] | None = None

    validation: float | None = None
    folds: int | None = None
    split: Literal["random", "ordered"] | None = None
    group: ColumnName | None = None
    time: ColumnName | None = None
    exposure: ColumnName | None = None
    series: ColumnNames | None = None
    horizon: int | None = None

    ignore: ColumnNames | None = None
    keep: ColumnNames | None = None
    categorical: ColumnNames | None = None
    numeric: ColumnNames | None = None
    text: ColumnNames | None = None
    missing: str | float | Sequence[str | float] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    exact_text: bool = False

    random_state: int | np.random.RandomState | None = 0
    n_jobs: int | None = None

    def _keywords(self, names: list[str]) -> dict[str, Any]:
        """For a table whose columns have these `names`."""
        given: dict[str, Any] = self.get_params(deep=False)
        for key in ("ignore", "keep", "categorical", "numeric", "text", "series"):
            given[key] = [_name(key, column, names) for column in _listed(given[key])]
        for key in ("group", "time", "exposure"):
            given[key] = _name(key, given[key], names)
        if self.missing is not None:
            cells = [str(plain(cell)) for cell in _listed(self.missing)]
            # Blank cells are missing in any case, so naming only them turns off all others.
            given["missing"] = [""] if cells in ([], ["none"]) else cells
        if given.get("positive") is not None:
            given["positive"] = str(plain(given["positive"]))
        if isinstance(self.random_state, np.random.RandomState):
            given["random_state"] = self.random_state.randint(2**31)
        return given


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return [value] if isinstance(value, str | numbers.Number) else list(value)


def _name(key: str, column: object, names: list[str]) -> object:
    if isinstance(column, bool | np.bool_):
        raise ValueError(f"`{key}` takes names or positions, not {column}")
    if not isinstance(column, numbers.Integral):
        return column
    if not -len(names) <= int(column) < len(names):
        raise ValueError(f"`{key}` names position {column}, but X has {len(names)} columns")
    return names[int(column)]

"""One view of each kind of table that Python has."""

import sys
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from ._columns import Column, coded, of_array


class Table(ABC):
    def __init__(self, data: Any, names: list[Any]) -> None:
        self.data = data
        self.height, self.width = data.shape
        self.names: list[str] | None = None
        """As in scikit-learn, it has names only if all are strings."""
        if names and all(isinstance(name, str) for name in names):
            self.names = names

    @abstractmethod
    def column(self, place: int) -> Column: ...

    @abstractmethod
    def rows(self) -> list[Any]:
        """Each as a sequence of Python's own values. It is quicker only for a few."""


class Array(Table):
    def column(self, place: int) -> Column:
        return of_array(self.data[:, place])

    def rows(self) -> list[Any]:
        # As Python's own values, nanoseconds would be plain integers.
        return list(self.data) if self.data.dtype.kind in "mM" else self.data.tolist()


class SparseMatrix(Table):
    """In the CSR format. Its zeros are written out only for a model of dense columns."""

    @cached_property
    def _dense(self) -> Array:
        return Array(self.data.toarray(), [])

    def column(self, place: int) -> Column:
        return self._dense.column(place)

    def rows(self) -> list[Any]:
        return self._dense.rows()


class PandasFrame(Table):
    def column(self, place: int) -> Column:
        series = self.data.iloc[:, place]
        if getattr(series.dtype, "tz", None) is not None:
            series = series.dt.tz_localize(None)
        if isinstance(series.dtype, np.dtype):
            return of_array(series.to_numpy())
        if series.dtype.kind in "fiu":
            return of_array(series.to_numpy(np.float64, na_value=np.nan))
        codes, values = series.factorize()
        return coded(codes, values.tolist(), are_categories=series.dtype.name == "category")

    def rows(self) -> list[Any]:
        return list(self.data.to_numpy(dtype=object).tolist())


class PolarsFrame(Table):
    def column(self, place: int) -> Column:
        polars, series = sys.modules["polars"], self.data.to_series(place)
        if series.dtype == polars.Datetime:
            series = series.dt.replace_time_zone(None)
        if series.dtype.is_decimal() or series.dtype.is_integer():
            series = series.cast(polars.Float64)
        are_categories = series.dtype in (polars.Categorical, polars.Enum)
        if not are_categories and series.dtype != polars.String:
            return of_array(series.to_numpy())
        strings = series.cast(polars.String)
        values = strings.unique()
        places = polars.int_range(len(values), eager=True)
        codes = strings.replace_strict(values, places)
        return coded(codes.to_numpy(), values.to_list(), are_categories=are_categories)

    def rows(self) -> list[Any]:
        return list(self.data.rows())


def _is_a_frame(x: object, library: str) -> bool:
    return library in sys.modules and isinstance(x, sys.modules[library].DataFrame)


def table(x: Any) -> Table:
    # scikit-learn's checks take longer than a prediction does.
    if type(x) is np.ndarray and x.ndim == 2 and x.size and x.dtype.kind != "c":
        return Array(x, [])
    if _is_a_frame(x, "pandas") and all(x.shape):
        return PandasFrame(x, x.columns.tolist())
    if _is_a_frame(x, "polars") and all(x.shape):
        return PolarsFrame(x, x.columns)
    if isinstance(x, np.ma.MaskedArray):
        x = np.where(np.ma.getmaskarray(x), np.nan, x.data)
    checked = check_array(x, accept_sparse="csr", dtype=None, ensure_all_finite=False)
    if sparse.issparse(checked):
        return SparseMatrix(checked, [])
    # NumPy would make strings of the numbers in a list that has both.
    return Array(np.array(x, dtype=object) if checked.dtype.kind == "U" else checked, [])

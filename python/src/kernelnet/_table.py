"""A user's array or DataFrame, and the table that the Go library is sent for it."""

import functools
from collections.abc import Collection, Hashable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils import check_array

from ._cells import (
    Cells,
    as_json,
    from_array,
    from_numbers,
    from_other_series,
    from_pandas,
    is_frame,
    keep_types,
)

Columns: TypeAlias = Iterable[Hashable] | Hashable
"""Names, positions, or a flag for each column."""


_TRUTHS: dict[str, Any] = {"False": 0, "True": 1}

FEW_ROWS = 16
"""Up to so many rows, the cost of a call lies in its columns and not in its cells."""


@functools.lru_cache(16)
def numbered(count: int, stem: str = "x") -> list[str]:
    return [f"{stem}{j + 1}" for j in range(count)]


def as_frame(data: Any) -> Any:
    """Returns the rows of a lazy frame or of Arrow as a frame, and anything else as it is."""
    if hasattr(type(data), "collect_schema") and hasattr(type(data), "collect"):
        return data.collect()
    if hasattr(type(data), "read_all"):
        data = data.read_all()
    if hasattr(type(data), "column_names"):  # as floats, long codes beside a blank would be rounded
        return data.to_pandas(integer_object_nulls=True)
    return data


class Table:
    def __init__(self, data: Any, title: str = "X") -> None:
        self.title = title
        self.labels: list[Hashable] | None = None  # those of a frame's columns
        self.truths_as_numbers = False
        data = as_frame(data)
        self._pandas = is_frame(data)
        if self._pandas or hasattr(data, "columns"):
            self.labels = data.columns.tolist() if self._pandas else list(data.columns)
        elif isinstance(data, Mapping) and not hasattr(data, "tocsr"):  # a row, and no DOK matrix
            self.labels, data = list(data), np.fromiter(data.values(), object)[None]
        else:
            data = _as_matrix(data, title)
        self._data = data
        self.rows, self.width = shape = data.shape
        if 0 in shape:
            raise ValueError(f"{title} is empty, with the shape {shape}")
        self._numpy = isinstance(data, np.ndarray)
        self.sparse = self.labels is None and not self._numpy
        self.names = list(map(str, self.labels or []))  # a sparse matrix with names is made dense
        if self._numpy and self.labels is None:
            self.names = numbered(self.width)
        # The named levels of a DataFrame's index, which in a file would be columns.
        levels = data.index.names if self._pandas else []
        self._levels = {str(n): k for k, n in enumerate(levels) if n is not None}
        self.index = [name for name in self._levels if name not in self.names]

    def is_numeric(self, but: Collection[str] = ()) -> bool:
        """Reports whether every column has a dtype of numbers or truths, as scikit-learn needs."""
        if self.labels is None and self._data.dtype != object:
            return bool(self._data.dtype.kind in "biuf")
        columns = zip(self.names, self._columns(), strict=True)
        return all(_is_numeric(column) for name, column in columns if name not in but)

    def variance(self, but: Collection[str] = ()) -> float:
        """Returns that of all the cells of a numeric table."""
        if self.sparse:
            return float(self._data.multiply(self._data).mean() - self._data.mean() ** 2)
        if self.labels is None and self._data.dtype != object and not but:
            cells = self._data
        else:
            kept = [
                (c, n) for c, n in zip(self._columns(), self.names, strict=True) if n not in but
            ]
            cells = np.array([self._convert(*column).numbers for column in kept], float)
        with np.errstate(all="ignore"):  # the library names the cell that is too large
            variance = float(cells.var(dtype=float))
            if np.isnan(variance) and np.isfinite(cells).any():
                variance = float(cells[np.isfinite(cells)].var(dtype=float))
        return variance

    def encode(self, ignored: Collection[str] = (), index: Iterable[str] = ()) -> dict[str, Any]:
        """Returns the whole table for Go, after those levels of its index.

        Whatever the ignored columns hold, it raises no error.
        """
        if self.sparse:
            return self._encode_sparse(self._data, names=self.names or None)
        blocks = [self._block(self._level(name), name) for name in index]
        if whole := self._whole():
            blocks.append(whole)
        else:
            for name, column in zip(self.names, self._columns(), strict=True):
                blank = name in ignored and Cells(np.full(self.rows, np.nan))
                blocks.append(blank.block([name]) if blank else self._block(column, name))
        return {"name": self.title, "rows": self.rows, "blocks": blocks}

    def encode_only(self, wanted: Collection[str]) -> dict[str, Any]:
        """Returns at least the wanted columns and levels for Go, in any order."""
        if self.sparse:
            return self.encode()
        blocks = [self._block(self._level(name), name) for name in self.index if name in wanted]
        if (self.rows > FEW_ROWS or self.labels is None) and (whole := self._whole()):
            return {"name": self.title, "rows": self.rows, "blocks": [*blocks, whole]}
        few = self.rows <= FEW_ROWS and (self._pandas or self._numpy)
        short: dict[str, list[Any]] = {"names": [], "cells": []}
        for name, column in zip(self.names, self._columns(), strict=True):
            if name not in wanted:
                continue
            if few and (cells := as_json(column)):
                short["names"].append(name)
                short["cells"] += cells
            else:
                blocks.append(self._block(column, name))
        return {"name": self.title, "rows": self.rows, "blocks": [*blocks, short]}

    def encode_as_sparse(self) -> dict[str, Any]:
        return self._encode_sparse(check_array(self._data, accept_sparse=True), keep=True)

    def _encode_sparse(self, matrix: Any, **form: Any) -> dict[str, Any]:
        if self.width > np.iinfo(np.int32).max:
            raise ValueError(f"{self.title} has {self.width} columns; hash them into fewer")
        rows = csr_array(matrix, dtype=np.float64, copy=True)
        rows.check_format()
        rows.sum_duplicates()
        form |= {"indptr": rows.indptr.astype(np.intp), "indices": rows.indices.astype(np.int32)}
        form |= {"data": rows.data, "width": self.width}
        return {"name": self.title, "rows": self.rows, "sparse": form}

    def _columns(self) -> Iterable[Any]:
        data = self._data
        if self._numpy:
            return list(data.T)
        if not self._pandas:  # a frame of polars or the like
            return [data[label] for label in self.labels or ()]
        if hasattr(type(data), "_iter_column_arrays"):  # a Series takes longer to make than a row
            return list(data._iter_column_arrays())
        return [_array_of(series) for _, series in data.items()]

    def _level(self, name: str) -> Any:
        return _array_of(self._data.index.get_level_values(self._levels[name]))

    def _whole(self) -> dict[str, Any] | None:
        """Returns all the columns as one block, if they hold one kind of number."""
        if self._pandas:
            first, *others = {column.dtype for column in self._columns()}
            if others or not isinstance(first, np.dtype) or first.kind not in "iuf":
                return None
        elif self.labels is not None:
            return None
        cells = from_numbers(np.asarray(self._data).T)
        return cells.block(self.names) if cells else None

    def _convert(self, column: Any, name: str) -> Cells:
        other = from_array if self._numpy else from_other_series
        cells = (from_pandas if self._pandas else other)(column, name)
        if self.truths_as_numbers and cells.codes is not None and _is_numeric(column):
            values = [*map(_TRUTHS.get, cells.texts, cells.texts), np.nan]
            numbers = np.array(values, float)[cells.codes]
            return Cells(numbers if cells.numbers is None else np.fmax(numbers, cells.numbers))
        return cells

    def _block(self, column: Any, name: str) -> dict[str, Any]:
        category = self._pandas and hasattr(column, "codes")
        return self._convert(column, name).block([name]) | {"category": category}


def find(names: list[str], columns: Columns, setting: str, index: Iterable[str] = ()) -> list[str]:
    """Returns those of the names, or of the levels of an index, that a setting picks."""
    if columns is None:
        return []
    if isinstance(columns, Mapping):  # whose values, such as the signs of effects, would be lost
        raise TypeError(f"{setting} takes a list of columns, not a dict")
    picks: list[Any] = [columns]
    if isinstance(columns, Iterable) and not isinstance(columns, str):
        picks = list(columns)
    if picks and all(isinstance(pick, bool | np.bool_) for pick in picks):
        if len(picks) != len(names):
            raise ValueError(f"{setting} has {len(picks)} flags for {len(names)} columns")
        return [name for name, picked in zip(names, picks, strict=True) if picked]
    known, found = {*names, *index}, []
    for pick in picks:
        if (name := str(pick)) in known:
            found.append(name)
        elif isinstance(pick, Integral) and -len(names) <= int(pick) < len(names):
            found.append(names[int(pick)])
        else:
            hint = "" if isinstance(pick, str) else "; give its name or position, not its cells"
            raise ValueError(f"{setting} names {pick!r}, and there is no such column{hint}")
    return found


def _array_of(series: Any) -> Any:
    return series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array


def _is_numeric(column: Any) -> bool:
    dtype = column.dtype
    if not hasattr(dtype, "kind"):  # one of polars
        return bool(dtype.is_numeric()) or str(dtype) == "Boolean"
    if isinstance(dtype, np.dtype) and dtype.kind == "O":
        return all(cell is None or isinstance(cell, Real) for cell in column)
    return dtype.kind in "biuf"


def _as_matrix(data: Any, title: str) -> Any:
    if isinstance(data, np.ma.MaskedArray):
        data = np.where(np.ma.getmaskarray(data), None, data.data)  # type: ignore[call-overload]
    data = keep_types(data)
    if type(data) is np.ndarray and data.ndim == 2 and data.size and data.dtype.kind in "biufO":
        return data  # check_array would pass it, in more time than a prediction takes
    return check_array(
        data, dtype=None, accept_sparse="csr", ensure_all_finite=False, input_name=title
    )

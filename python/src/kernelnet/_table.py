"""A user's array or DataFrame, and the table that the Go library is sent for it."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.utils import check_array

from ._cells import (
    Cells,
    from_array,
    from_numbers,
    from_other_series,
    from_series,
    is_frame,
    keep_types,
)

Columns: TypeAlias = Iterable[Hashable] | Hashable
"""Names, positions, or a flag for each column."""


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
        data = as_frame(data)
        if hasattr(data, "columns"):
            self.labels = list(data.columns)
            if 0 in data.shape:
                raise ValueError(f"{title} is empty, with the shape {data.shape}")
        else:
            data = _as_matrix(data, title)
        self._data = data
        self.rows, self.width = data.shape
        self.sparse: bool = issparse(data)
        self.names = list(map(str, self.labels or []))  # a sparse matrix with names is made dense
        if isinstance(data, np.ndarray):
            self.names = numbered(self.width)
        # The named levels of a DataFrame's index, which in a file would be columns.
        levels = data.index.names if is_frame(data) else []
        self._levels = {str(n): k for k, n in enumerate(levels) if n is not None}
        self.index = [name for name in self._levels if name not in self.names]

    def categories(self) -> list[str]:
        """Returns the names of the columns whose dtype is category."""
        dtypes = self._data.dtypes if is_frame(self._data) else []
        return [self.names[j] for j, dtype in enumerate(dtypes) if dtype.name == "category"]

    def encode(self, unused: Collection[str] = (), index: Iterable[str] = ()) -> dict[str, Any]:
        """Returns the table for Go, after those levels of its index.

        Whatever the unused columns hold, it raises no error.
        """
        if self.sparse:
            return self._encode_sparse(self._data, names=self.names or None)
        blocks, categories = [], self.categories()
        for name in index:
            level = self._data.index.get_level_values(self._levels[name]).to_series()
            blocks.append(from_series(level, name).block([name]))
            categories += [name] if level.dtype.name == "category" else []
        blocks += self._blocks(unused)
        for block in blocks:
            block["category"] = block["names"][0] in categories
        return {"name": self.title, "rows": self.rows, "blocks": blocks}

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

    def _blocks(self, unused: Collection[str]) -> Sequence[dict[str, Any]]:
        data, convert = self._data, from_series if is_frame(self._data) else from_array
        uniform = self.labels is None or (is_frame(data) and _holds_one_kind_of_number(data))
        if uniform and (cells := from_numbers(np.asarray(data).T)):
            return [cells.block(self.names)]
        if is_frame(data):
            columns = (series for _, series in data.items())
        elif self.labels is not None:  # a frame of polars or the like
            columns, convert = (data[label] for label in self.labels), from_other_series
        else:
            columns = data.T
        blank = Cells(np.full(self.rows, np.nan))
        return [
            (blank if name in unused else convert(column, name)).block([name])
            for name, column in zip(self.names, columns, strict=True)
        ]


def find(names: list[str], columns: Columns, setting: str, index: Iterable[str] = ()) -> list[str]:
    """Returns those of the names, or of the levels of an index, that a setting picks."""
    if columns is None:
        return []
    picks: list[Any] = [columns]
    if isinstance(columns, Iterable) and not isinstance(columns, str):
        picks = list(columns)
    if picks and all(isinstance(pick, bool | np.bool_) for pick in picks):
        if len(picks) != len(names):
            raise ValueError(f"{setting} has {len(picks)} flags for {len(names)} columns")
        return [name for name, picked in zip(names, picks, strict=True) if picked]
    known, found = {*names, *index}, []
    for pick in picks:
        if str(pick) in known:
            found.append(str(pick))
        elif isinstance(pick, Integral) and -len(names) <= int(pick) < len(names):
            found.append(names[int(pick)])
        else:
            raise ValueError(f"{setting} names {pick!r}, and there is no such column")
    return found


def _holds_one_kind_of_number(frame: Any) -> bool:
    first, *others = set(frame.dtypes)
    return not others and isinstance(first, np.dtype) and first.kind in "iuf"


def _as_matrix(data: Any, title: str) -> Any:
    if isinstance(data, np.ma.MaskedArray):
        data = np.where(np.ma.getmaskarray(data), None, data.data)  # type: ignore[call-overload]
    return check_array(
        keep_types(data), dtype=None, accept_sparse="csr", ensure_all_finite=False, input_name=title
    )

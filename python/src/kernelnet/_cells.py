"""One column of NumPy's, pandas' or polars', as the numbers and texts that the Go library takes."""

import datetime
import math
import sys
from dataclasses import dataclass, field, replace
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

_EXACT = 2**53  # a larger whole number goes as its digits, which tell such codes apart


class CellError(TypeError, ValueError):
    """A cell holds a list or the like. scikit-learn expects a TypeError for that."""


@dataclass
class Cells:
    numbers: NDArray[np.floating[Any]] | None = None  # NaN for a missing cell or a text
    codes: NDArray[np.int32] | None = None  # indices into texts or times, or -1
    texts: list[str] = field(default_factory=list)
    times: dict[str, NDArray[np.int64]] | None = None

    def take(self, rows: NDArray[np.integer[Any]]) -> "Cells":
        """Returns the given rows, of which -1 is a missing cell."""
        numbers, codes = _take(self.numbers, rows, np.nan), _take(self.codes, rows, -1)
        return replace(self, numbers=numbers, codes=codes)

    def block(self, names: list[str]) -> dict[str, Any]:
        texts = list(map(_escaped, self.texts))
        block: dict[str, Any] = {"names": names, "codes": self.codes, "texts": texts}
        if self.times is not None:
            block["times"] = self.times
        if self.numbers is not None:
            block[f"float{8 * self.numbers.itemsize}"] = self.numbers
        return block


def _escaped(text: str) -> str:
    """Spells out lone surrogates, of which Go would make one character."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _take(array: NDArray[Any] | None, rows: NDArray[Any], blank: float) -> NDArray[Any] | None:
    return None if array is None else np.append(array, array.dtype.type(blank)).take(rows)


def is_frame(data: object) -> bool:
    """Tells a DataFrame of pandas, without importing that."""
    return isinstance(data, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def as_series(data: object) -> Any:
    """Returns a Series, an Index or an array of pandas as a Series, and otherwise None."""
    pd = sys.modules.get("pandas")
    if pd and isinstance(data, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(data)
    return None


def keep_types(data: Any) -> Any:
    """Stops NumPy from turning the numbers and blanks among a list's texts into texts."""
    if not isinstance(data, list | tuple):
        return data
    array = np.asarray(data)
    return np.array(data, object) if array.dtype.kind == "U" else array


def is_missing(cell: Any) -> bool:
    na = getattr(sys.modules.get("pandas"), "NA", None)
    return cell is None or cell is na or cell != cell  # noqa: PLR0124 (NaN and NaT)


def from_numbers(array: NDArray[Any]) -> Cells | None:
    """Converts an array of any shape, if floats can hold its cells."""
    kind = array.dtype.kind
    if kind in "iu" and max(int(array.max(initial=0)), -int(array.min(initial=0))) >= _EXACT:
        return None
    if kind not in "biuf":
        return None
    return Cells(np.ascontiguousarray(array, np.float32 if array.dtype.char == "f" else np.float64))


def from_array(array: NDArray[Any], name: str) -> Cells:
    match array.dtype.kind:
        case "b":
            return Cells(codes=array.astype(np.int32), texts=["False", "True"])
        case "M":
            return _from_dates(array)
        case "m":
            return Cells(array / np.timedelta64(1, "s"))
    return from_numbers(array) or _from_objects(array.tolist(), name)


def from_pandas(column: Any, name: str) -> Cells:
    """Converts the array behind a Series."""
    import pandas as pd

    # Dates and texts are slow to convert, so of those only the distinct ones are.
    objects = column.dtype == object or getattr(column.dtype, "storage", "") == "python"
    if objects and (cells := _from_shared(np.asarray(column), name)):
        return cells
    plain = isinstance(column.dtype, np.dtype) and column.dtype.kind != "M"
    if plain and (column.dtype != object or pd.api.types.infer_dtype(column) != "string"):
        return from_array(np.asarray(column), name)
    if isinstance(column.dtype, pd.Float64Dtype):
        return Cells(column.to_numpy(np.float64, na_value=np.nan))
    if isinstance(column, pd.Categorical) and len(column.categories) <= len(column):
        codes, distinct = column.codes, column.categories
    else:
        try:
            codes, distinct = pd.Series(column, dtype=column.dtype, copy=False).factorize()
        except (TypeError, NotImplementedError):  # lists or the like, which this names
            return _from_objects(column.tolist(), name)
    if plain and any(isinstance(text, str) and _escaped(text) != text for text in distinct):
        return _from_objects(column.tolist(), name)  # pandas takes such texts for one
    if isinstance(distinct, pd.CategoricalIndex):
        distinct = distinct.categories.take(distinct.codes)
    if distinct.dtype.kind == "M" and (dates := pd.DatetimeIndex(distinct)).tz is not None:
        clock, utc = dates.tz_localize(None).to_numpy(), dates.tz_convert(None).to_numpy()
        return _from_dates(clock, east=(clock - utc) // np.timedelta64(1, "m")).take(codes)
    return from_array(distinct.to_numpy(), name).take(codes)


def _from_shared(objects: NDArray[np.object_], name: str) -> Cells | None:
    """Converts a column in which a few objects recur, as a reader leaves them, by their addresses.

    Those are ten times as quick to tell apart as strings are.
    """
    import pandas as pd

    sample = objects[:1000].tolist()
    if 4 * len(set(map(id, sample))) > len(sample):
        return None
    codes, addresses = pd.factorize(np.frombuffer(objects.tobytes(), np.intp))
    rows = np.empty(len(addresses), np.intp)
    rows[codes] = np.arange(len(codes))
    return _from_objects(objects[rows].tolist(), name).take(codes)


def from_other_series(series: Any, name: str) -> Cells:
    """Converts a column of polars or the like, whose way to NumPy loses zones and long integers."""
    dtype, pl = getattr(series, "dtype", None), sys.modules.get("polars")
    if pl and isinstance(dtype, pl.String | pl.Categorical | pl.Enum):
        texts = series.unique(maintain_order=True).drop_nulls().cast(pl.String).to_list()
        codes = series.cast(pl.Enum(texts)).to_physical().cast(pl.Int32).fill_null(-1)
        return Cells(codes=codes.to_numpy(), texts=texts)
    if getattr(dtype, "time_zone", None) is None:
        array = np.asarray(series) if "Int128" not in str(dtype) else None
        widened = array is not None and array.dtype.kind == "f" and "Int" in str(dtype)
        if array is not None and array.ndim == 1 and not (widened and (abs(array) >= _EXACT).any()):
            return from_array(array, name)
    return _from_objects(list(series), name)


def as_json(column: Any) -> list[str | float | None] | None:
    """Returns a short column of NumPy's or pandas' as JSON has it, unless a cell needs care."""
    dtype = column.dtype
    if dtype.kind in "mM" or (dtype.kind == "f" and dtype.itemsize != 8):
        return None
    cells: list[Any]
    if hasattr(column, "codes"):
        levels = dtype.categories.array
        if levels.dtype.kind not in "OU":
            return None
        cells = [levels[code] if code >= 0 else None for code in column.codes.tolist()]
    else:
        cells = column.tolist()
    for row, cell in enumerate(cells):
        kind = type(cell)
        if kind is str:
            cells[row] = _escaped(cell)
        elif kind is bool:
            cells[row] = str(cell)
        elif (kind is float and math.isfinite(cell)) or (kind is int and abs(cell) < _EXACT):
            continue
        elif cell.__hash__ is not None and is_missing(cell):
            cells[row] = None
        else:
            return None
    return cells


def _from_dates(clock: NDArray[Any], **zone: NDArray[np.int64]) -> Cells:
    whole = clock.astype("M8[s]")
    times = {"seconds": whole, "nanoseconds": (clock - whole).astype("m8[ns]"), **zone}
    codes = np.where(np.isnat(clock), -1, np.arange(len(clock))).astype(np.int32)
    return Cells(codes=codes, times={part: v.astype(np.int64) for part, v in times.items()})


def _from_objects(cells: list[Any], name: str) -> Cells:
    numbers, codes = np.full(len(cells), np.nan), np.full(len(cells), -1, np.int32)
    texts: dict[str, int] = {}
    for row, cell in enumerate(cells):
        value = cell if type(cell) in (str, float) else _simplify(cell, name)
        if isinstance(value, str):
            codes[row] = texts.setdefault(value, len(texts))
        else:
            numbers[row] = value
    if not texts:
        return Cells(numbers)
    return Cells(None if np.isnan(numbers).all() else numbers, codes, list(texts))


def _simplify(cell: Any, name: str) -> str | float:
    if cell.__hash__ is None or isinstance(cell, complex | np.complexfloating):
        raise CellError(
            f"column {name!r} holds a {type(cell).__name__}, and each cell of the argument "
            "must be a string, a real number, a date or a blank; convert or drop the column"
        )
    if is_missing(cell):
        return np.nan
    match cell:
        case np.timedelta64():
            return float(cell / np.timedelta64(1, "s"))
        case datetime.timedelta():
            return cell.total_seconds()
        case bytes():
            return cell.decode(errors="backslashreplace")
        case bool():
            return str(cell)
        case Integral() if abs(int(cell)) >= _EXACT:
            return str(cell)
        case Decimal() if abs(cell) >= _EXACT and cell.as_tuple().exponent == 0:
            return str(cell)
        case np.floating() if cell.itemsize == 4:
            return float(str(cell))  # as it is written, like those in an array
        case Real() | Decimal():
            return float(cell)
    return str(cell)

"""One column of NumPy's, pandas' or polars', as the numbers and texts that the Go library takes."""

import datetime
import sys
from dataclasses import dataclass, field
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
    codes: NDArray[np.int32] | None = None  # indices into texts, or -1
    texts: list[str] = field(default_factory=list)

    def take(self, rows: NDArray[np.integer[Any]]) -> "Cells":
        """Returns the given rows, of which -1 is a missing cell."""
        return Cells(_take(self.numbers, rows, np.nan), _take(self.codes, rows, -1), self.texts)

    def block(self, names: list[str]) -> dict[str, Any]:
        texts = list(map(_escaped, self.texts))
        block: dict[str, Any] = {"names": names, "codes": self.codes, "texts": texts}
        if self.numbers is not None:
            block[self.numbers.dtype.name] = self.numbers
        return block


def _escaped(text: str) -> str:
    """Spells out lone surrogates, of which Go would make one character."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _take(array: NDArray[Any] | None, rows: NDArray[Any], blank: float) -> NDArray[Any] | None:
    return None if array is None else np.append(array, array.dtype.type(blank))[rows]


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
    if isinstance(data, list | tuple) and np.asarray(data).dtype.kind == "U":
        return np.array(data, object)
    return data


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


def from_series(series: Any, name: str) -> Cells:
    import pandas as pd

    # Dates and texts are slow to convert, so of those only the distinct ones are.
    plain = isinstance(series.dtype, np.dtype) and series.dtype.kind != "M"
    if plain and pd.api.types.infer_dtype(series) != "string":
        return from_array(series.to_numpy(), name)
    try:
        codes, distinct = series.factorize()
    except (TypeError, NotImplementedError):  # lists or the like, which this names
        return _from_objects(series.tolist(), name)
    if plain and any(isinstance(text, str) and _escaped(text) != text for text in distinct):
        return _from_objects(series.tolist(), name)  # pandas takes such texts for one
    if isinstance(distinct, pd.CategoricalIndex):
        distinct = distinct.categories.take(distinct.codes)
    if distinct.dtype.kind == "M" and (dates := pd.DatetimeIndex(distinct)).tz is not None:
        clock, utc = dates.tz_localize(None).to_numpy(), dates.tz_convert(None).to_numpy()
        return _from_dates(clock, (clock - utc) // np.timedelta64(1, "m")).take(codes)
    return from_array(distinct.to_numpy(), name).take(codes)


def from_other_series(series: Any, name: str) -> Cells:
    """Converts a column of polars or the like, whose way to NumPy loses zones and long integers."""
    dtype = getattr(series, "dtype", None)
    if getattr(dtype, "time_zone", None) is None:
        array = np.asarray(series) if "Int128" not in str(dtype) else None
        widened = array is not None and array.dtype.kind == "f" and "Int" in str(dtype)
        if array is not None and array.ndim == 1 and not (widened and (abs(array) >= _EXACT).any()):
            return from_array(array, name)
    return _from_objects(list(series), name)


def _from_dates(clock: NDArray[Any], minutes_east: NDArray[Any] | None = None) -> Cells:
    """Spells dates as ISO 8601 does, which is how the library takes them."""
    iso = np.datetime_as_string(clock, unit="ns").tolist()
    texts = [text.replace("T", " ").rstrip("0").rstrip(".") for text in iso]
    if minutes_east is None:
        texts = [text.removesuffix(" 00:00:00") for text in texts]
    else:
        texts = [
            f"{text}{'-' if east < 0 else '+'}{abs(east) // 60:02}:{abs(east) % 60:02}"
            for text, east in zip(texts, minutes_east.tolist(), strict=True)
        ]
    codes = np.where(np.isnat(clock), -1, np.arange(len(clock))).astype(np.int32)
    return Cells(codes=codes, texts=texts)


def _from_objects(cells: list[Any], name: str) -> Cells:
    numbers, codes = np.full(len(cells), np.nan), np.full(len(cells), -1, np.int32)
    texts: dict[str, int] = {}
    for row, cell in enumerate(cells):
        value = cell if type(cell) in (str, float) else _simplify(cell, name)
        if isinstance(value, str):
            codes[row] = texts.setdefault(value, len(texts))
        else:
            numbers[row] = value
    return Cells(numbers, codes if texts else None, list(texts))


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

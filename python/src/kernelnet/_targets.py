"""Labels and weights, checked as scikit-learn checks them."""

import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from ._cells import as_series, is_missing, keep_types


def name_of(y: Any) -> str:
    name = getattr(y, "name", None)
    return name if isinstance(name, str) and name.strip() else "label"


def _column(y: Any, rows: int) -> NDArray[Any]:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    if (series := as_series(y)) is not None:
        nullable = series.dtype.kind in "biuf" and not series.hasnans  # objects, to old pandas
        y = series.to_numpy(getattr(series.dtype, "numpy_dtype", None) if nullable else None)
    column: NDArray[Any] = keep_types(y)
    if type(column) is not np.ndarray or column.ndim != 1 or column.dtype.kind == "c":
        column = column_or_1d(column, warn=True)
    if len(column) != rows:
        raise ValueError(f"X has {rows} rows and y has {len(column)}; give one label for each row")
    return column


def numbers(y: Any, rows: int) -> NDArray[np.float64]:
    column = _column(y, rows)
    if column.dtype.kind in "mM":
        raise ValueError("y holds dates or durations; give it as numbers, such as days")
    if column.dtype == object:
        column = np.array([np.nan if is_missing(cell) else cell for cell in column])
    if column.dtype.kind in "biuf" and np.isfinite(column).all():  # which is much quicker to see
        return column.astype(np.float64)
    checked: NDArray[np.float64]
    checked = check_array(column, ensure_2d=False, dtype=np.float64, input_name="y")
    return checked


def classes(y: Any, rows: int) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """Returns the sorted classes, and each row's index among them."""
    column = _column(y, rows)
    if column.dtype == object:
        distinct, labels = _unique_objects(column)
    else:
        distinct, labels = np.unique(column, return_inverse=True)
    if any(map(is_missing, distinct)):
        raise ValueError("Input y contains NaN or another blank; drop the rows without a label")
    if distinct.dtype.kind == "f":
        check_array(distinct, ensure_2d=False, input_name="y")
        check_classification_targets(column)  # which refuses fractions
    return distinct, labels.astype(np.int32)


def guessed(y: Any, rows: int) -> dict[str, Any]:
    """Returns a target for Go, which tells whether numbers are classes."""
    column = _column(y, rows)
    typed = str(getattr(y, "dtype", "")) == "category"
    if not typed and column.dtype.kind in "iufO" and all(_is_number(cell) for cell in column[:99]):
        return {"name": name_of(y), "labels": numbers(column, rows)}
    distinct, labels = classes(column, rows)
    return {"name": name_of(y), "labels": labels, "classes": spell(distinct)}


def _is_number(cell: Any) -> bool:
    return isinstance(cell, Real) and not isinstance(cell, bool)


def _unique_objects(column: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    try:
        found = list(dict.fromkeys(column))
    except TypeError as error:
        raise ValueError(f"y holds what cannot be a class: {error}") from None
    try:
        found = sorted(found)
    except TypeError:  # such as the members of an Enum
        found.sort(key=str)
    position = {label: k for k, label in enumerate(found)}
    return np.fromiter(found, object), np.array([position[label] for label in column])


def spell(classes: NDArray[Any]) -> list[str]:
    """Returns a different text for each class, which if possible is that of a CSV file."""
    texts = list(map(str, classes))
    if len(set(texts)) < len(texts):
        return [f"{text} ({k})" for k, text in enumerate(texts)]
    return texts


def parse(spellings: list[str]) -> NDArray[Any]:
    """Undoes `spell` for the types that a spelling shows."""
    kinds: list[Callable[[str], Any]] = [int, float, lambda text: text == "True"]
    for kind in kinds:
        try:
            values = list(map(kind, spellings))
        except ValueError:
            continue
        if list(map(str, values)) == spellings:
            return np.array(values)
    return np.array(spellings, object)


def weights(sample_weight: Any, rows: int) -> NDArray[np.float64] | None:
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(rows, sample_weight)
    checked: NDArray[np.float64]
    checked = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if checked.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {checked.shape}, and X has {rows} rows")
    if not checked.any():
        raise ValueError("every sample_weight is zero; give some rows a weight above zero")
    return checked


def groups(cells: Any, rows: int) -> NDArray[np.float64] | None:
    """Numbers the groups, with NaN for a row that has none."""
    if cells is None:
        return None
    column = column_or_1d(np.asarray(cells, dtype=object))
    if len(column) != rows:
        raise ValueError(f"X has {rows} rows and groups has {len(column)}; give one for each row")
    known: dict[Any, int] = {}
    numbered = [np.nan if is_missing(c) else known.setdefault(c, len(known)) for c in column]
    return np.array(numbered, np.float64)


def class_weights(class_weight: Any, classes: NDArray[Any]) -> list[float] | None:
    if class_weight is None:
        return None
    if not isinstance(class_weight, Mapping) or not all(
        isinstance(weight, Real) and math.isfinite(weight) for weight in class_weight.values()
    ):
        raise ValueError("class_weight must be 'balanced', or a dict of a number for each class")
    # A fold may lack a class, so a stray key is an error only if a class has no weight.
    stray = set(class_weight) - set(classes)
    if stray and not all(label in class_weight for label in classes):
        raise ValueError(f"class_weight names {stray}, and the classes are {classes.tolist()}")
    return [float(class_weight.get(label, 1)) for label in classes]

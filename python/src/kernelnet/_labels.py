"""Several labels in one model file."""

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.validation import check_is_fitted

from ._base import write
from ._cells import as_series, is_missing, keep_types
from ._estimators import KNetClassifier, KNetRegressor
from ._native import Model
from ._table import as_frame, numbered


class KNetLabels(BaseEstimator):
    """A network for each column of a DataFrame or an array of labels, which may have blanks.

    Parameters
    ----------
    regressor, classifier : KNetRegressor and KNetClassifier, optional
        Their parameters serve the columns of over two different numbers, and all the others.

    Attributes
    ----------
    estimators_ : dict
        The fitted estimator of each label, for its probabilities, intervals, scores and
        explanations.
    """

    def __init__(
        self, regressor: KNetRegressor | None = None, classifier: KNetClassifier | None = None
    ) -> None:
        self.regressor, self.classifier = regressor, classifier

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> "KNetLabels":
        """Trains each label's network on the rows that have that label."""
        columns, form = _columns(y)
        fitted: dict[str, Any] = {}
        for name, column in columns.items():
            own = _labelled(X, column, sample_weight, groups)
            fitted[name] = clone(self._choose(own[1])).fit(*own)
        self._join(fitted, form)
        return self

    def _join(self, estimators: dict[str, Any], form: str) -> None:
        self.estimators_, self._form = estimators, form

    def _choose(self, labels: Any) -> KNetClassifier | KNetRegressor:
        values = np.array(list(labels))
        numbers = values.dtype.kind in "iuf" and str(labels.dtype) != "category"
        if numbers and (len(np.unique(values)) > 2 or (values % 1).any()):
            return self.regressor or KNetRegressor()
        return self.classifier or KNetClassifier()

    def predict(self, X: Any) -> Any:
        """Returns the predictions of each label under its name, or an array if y was one."""
        check_is_fitted(self)
        found = {name: estimator.predict(X) for name, estimator in self.estimators_.items()}
        if self._form == "frame":
            return found
        mixed = any(column.dtype.kind not in "biuf" for column in found.values())
        matrix = np.array(list(found.values()), object if mixed else None).T
        return matrix if self._form == "matrix" else matrix[:, 0]

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Returns the mean of each label's R² or accuracy, on the rows that have that label."""
        check_is_fitted(self)
        columns = _columns(y)[0]
        if lacking := [name for name in self.estimators_ if name not in columns]:
            raise ValueError(f"y lacks the labels {lacking}, which the model was fitted on")
        scores = [
            estimator.score(*_labelled(X, columns[name], sample_weight))
            for name, estimator in self.estimators_.items()
        ]
        return float(np.mean(scores))

    @property
    def n_features_in_(self) -> int:
        return int(next(iter(self.estimators_.values())).n_features_in_)

    @property
    def feature_names_in_(self) -> Any:
        return next(iter(self.estimators_.values())).feature_names_in_

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one model file for all the labels."""
        write("save", self._parts(), path)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Writes one ONNX file for all the labels."""
        write("export", self._parts(), path)

    def _parts(self) -> list[tuple[Model, dict[str, Any]]]:
        check_is_fitted(self)
        parts = [part for estimator in self.estimators_.values() for part in estimator._parts()]
        return [(model, recipe | {"labels": self._form}) for model, recipe in parts]


class _Named(np.ndarray[Any, Any]):
    """A column of an array, with a name for its label as a Series has."""

    name: str | None = None

    def __array_finalize__(self, source: Any) -> None:
        self.name = getattr(source, "name", None)


def _columns(y: Any) -> tuple[dict[str, Any], str]:
    """Returns each label's column, and whether y is a frame, a matrix or a vector."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    names = list(getattr(y := as_frame(y), "columns", []))
    if names and all(isinstance(name, str) for name in names):
        if len(set(names)) < len(names):
            raise ValueError("two columns of y have the same name; rename one")
        return {name: y[name] for name in names}, "frame"
    if (series := as_series(y)) is not None:  # which may be of categories
        return {"y1": series.rename("y1")}, "vector"
    cells = np.asarray(keep_types(y))
    if cells.ndim not in (1, 2) or not cells.size:
        raise ValueError(f"y has the shape {cells.shape}; give a column for each label")
    rows = cells.reshape(len(cells), -1).T
    columns = {
        name: row.view(_Named) for name, row in zip(numbered(len(rows), "y"), rows, strict=True)
    }
    for name, column in columns.items():
        column.name = name
    return columns, "matrix" if cells.ndim == 2 else "vector"


def _labelled(X: Any, column: Any, *rest: Any) -> list[Any]:
    """Returns X, a label's column and the rest, without the rows that lack that label."""
    rows = [row for row, cell in enumerate(column) if not is_missing(cell)]
    if len(rows) == len(column):
        return [X, column, *rest]
    given = indexable(as_frame(X), column, *rest)  # which compares their lengths
    return [None if each is None else _safe_indexing(each, rows) for each in given]

"""Several labels in one model file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.validation import check_is_fitted

from ._base import write
from ._cells import as_series, is_missing, keep_types
from ._estimators import KNetClassifier, KNetRegressor
from ._native import Call, Model
from ._predictors import digest
from ._table import Table, as_frame, numbered

# The parameters that the library gives only to numbers, and only to classes.
_OF_LOSSES = ("loss", "power", "quantile", "exposure")
_OF_NUMBERS = (*_OF_LOSSES, "epsilon", "noiseless")
_OF_CLASSES = ("positive", "probability")


class KNetLabels(BaseEstimator):
    """A network for each column of a DataFrame or an array of labels, which may have blanks.

    Parameters
    ----------
    regressor, classifier : KNetRegressor and KNetClassifier, optional
        Their parameters serve the columns of over two different numbers, and all the others.
        If the regressor has a loss or an exposure and no such column, it takes those of two.
        All the labels are one fit if the two agree in the parameters that both could use.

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
        table = Table(X)
        labels = [self._label(name, column, table.rows) for name, column in columns.items()]
        asked = [name for name in _OF_LOSSES if getattr(self.regressor, name, None) is not None]
        if asked and not _of_kind(labels, KNetRegressor):  # so 0 and 1 are counts, if anything is
            labels = [self._label(name, cells, table.rows, 0) for name, cells in columns.items()]
            if not _of_kind(labels, KNetRegressor):
                raise ValueError(f"{asked[0]} suits none of the labels, as it needs a number")
        _share_class_weights(labels)
        for label in labels:
            label.prepare(table.rows, sample_weight, groups)
        for together, request in _requests(labels, table):
            whole = Call("fit_labels", targets=[label.target for label in together], **request)
            for k, label in enumerate(together):
                part = Model(whole).call("part", part=k)
                label.estimator._take(part, table, request["parameters"])
                if isinstance(label.estimator, KNetClassifier):
                    label.estimator._set_classes(label.classes, whole.result[k]["spellings"])
        self._join({label.name: label.estimator for label in labels}, form)
        return self

    def _join(self, estimators: dict[str, Any], form: str) -> None:
        self.estimators_, self._form = estimators, form

    def _label(self, name: str, column: Any, rows: int, most_classes: int = 2) -> "_Label":
        if len(column) != rows:
            raise ValueError(f"X has {rows} rows and y has {len(column)}; give one for each row")
        known = _known(column)
        if not known:
            raise ValueError(f"the label {name!r} is blank in every row; leave it out of y")
        cells = column if len(known) == rows else _safe_indexing(column, known)
        values = np.array([float(cell) if isinstance(cell, Decimal) else cell for cell in cells])
        numbers = values.dtype.kind in "iuf" and str(cells.dtype) != "category"
        numbers = numbers and bool(len(np.unique(values)) > most_classes or (values % 1).any())
        kind, given = (
            (KNetRegressor, self.regressor) if numbers else (KNetClassifier, self.classifier)
        )
        if not isinstance(given, kind | None):
            raise TypeError(f"a {type(given).__name__} is given in the place of a {kind.__name__}")
        return _Label(name, known, cells, clone(given or kind()))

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
        scored = self._scored(X, y, sample_weight)
        return float(np.mean([self.estimators_[name].score(*rows) for name, rows in scored]))

    def evaluate(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> dict[str, Any]:
        """Returns under each label's name all its scores, on the rows that have that label."""
        scored = self._scored(X, y, sample_weight)
        return {name: self.estimators_[name].evaluate(*rows) for name, rows in scored}

    def _scored(self, X: Any, y: Any, weights: Any) -> list[tuple[str, list[Any]]]:
        check_is_fitted(self)
        columns = _columns(y)[0]
        if lacking := [name for name in self.estimators_ if name not in columns]:
            raise ValueError(f"y lacks the labels {lacking}, which the model was fitted on")
        return [(name, _labelled(X, columns[name], weights)) for name in self.estimators_]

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


@dataclass
class _Label:
    """A label on its way to a fit, with the rows that have it and its cells there."""

    name: str
    rows: list[int]
    cells: Any
    estimator: KNetRegressor | KNetClassifier
    target: dict[str, Any] = field(init=False)
    classes: NDArray[Any] = field(init=False)

    def prepare(self, rows: int, weights: Any, groups: Any) -> None:
        """Sets the target, which has a cell for every row."""
        own = self.estimator
        if isinstance(own, KNetClassifier):
            target, self.classes = own._training(self.cells, len(self.rows))
            cells = np.full(rows, -1, np.int32)
        else:
            target, cells = own._target(self.cells, len(self.rows)), np.full(rows, np.nan)
        cells[self.rows], own._training_digest = target["labels"], digest(target)
        self.target = target | own._beside(rows, weights, groups) | {"labels": cells}


def _of_kind(labels: list[_Label], kind: type) -> list[_Label]:
    return [label for label in labels if isinstance(label.estimator, kind)]


def _share_class_weights(labels: list[_Label]) -> None:
    """Leaves each classifier the weights of its own classes."""
    stray: set[Any] | None = None
    whole = True  # every class has a weight, so a stray one may be of a class that a fold lacks
    for label in labels:
        own = label.estimator
        if isinstance(own, KNetClassifier) and isinstance(weights := own.class_weight, Mapping):
            classes = set(label.cells)
            stray = (set(weights) if stray is None else stray) - classes
            whole = whole and classes <= set(weights)
            own.class_weight = {c: w for c, w in weights.items() if c in classes} or None
    if stray and not whole:
        raise ValueError(f"class_weight names {stray}, which no label has for a class")


def _requests(labels: list[_Label], table: Table) -> list[tuple[list[_Label], dict[str, Any]]]:
    """Returns the labels of each fit, and its arguments.

    There is one fit, unless the regressor and the classifier differ in what both could use.
    """
    numbers, classes = _of_kind(labels, KNetRegressor), _of_kind(labels, KNetClassifier)
    if numbers and classes:
        regressor, classifier = numbers[0].estimator, classes[0].estimator
        own = {name: getattr(regressor, name) for name in _OF_NUMBERS}
        own |= {name: getattr(classifier, name) for name in _OF_CLASSES}
        unset = KNetRegressor().get_params()
        first = classifier.get_params() | {name: unset[name] for name in _OF_CLASSES}
        second = regressor.get_params() | {name: unset[name] for name in _OF_NUMBERS}
        if all(np.array_equal(first[name], second[name]) for name in unset):
            return [(labels, regressor._request(table, **own))]
    return [(some, some[0].estimator._request(table)) for some in (numbers, classes) if some]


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


def _known(column: Any) -> list[int]:
    return [row for row, cell in enumerate(column) if not is_missing(cell)]


def _labelled(X: Any, column: Any, *rest: Any) -> list[Any]:
    """Returns X, a label's column and the rest, without the rows that lack that label."""
    rows = _known(column)
    if len(rows) == len(column):
        return [X, column, *rest]
    given = indexable(as_frame(X), column, *rest)  # which compares their lengths
    return [None if each is None else _safe_indexing(each, rows) for each in given]

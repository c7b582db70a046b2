"""Several labels in one model file."""

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from ._base import write
from ._cells import is_missing
from ._estimators import KNetClassifier, KNetRegressor
from ._native import Model


class KNetLabels(BaseEstimator):
    """A network for each column of a DataFrame of labels, which may have blanks.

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

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> "KNetLabels":
        """Trains each label's network on the rows that have that label."""
        names = list(getattr(y, "columns", []))
        if not names or not all(isinstance(name, str) for name in names):
            raise ValueError("y must be a DataFrame with a named column for each label")
        if len(y) != np.shape(X)[0]:
            raise ValueError(f"X has {np.shape(X)[0]} rows and y has {len(y)}; give as many")
        fitted: dict[str, Any] = {}
        for name in names:
            rows = [row for row, cell in enumerate(y[name].to_list()) if not is_missing(cell)]
            own = [
                None if given is None else _safe_indexing(given, rows)
                for given in (X, y[name], sample_weight, groups)
            ]
            fitted[name] = clone(self._choose(own[1])).fit(*own)
        self.estimators_ = fitted
        return self

    def _choose(self, labels: Any) -> KNetClassifier | KNetRegressor:
        values = np.array(labels.to_list())
        numbers = values.dtype.kind in "iuf" and str(labels.dtype) != "category"
        if numbers and (len(np.unique(values)) > 2 or (values % 1).any()):
            return self.regressor or KNetRegressor()
        return self.classifier or KNetClassifier()

    def predict(self, X: Any) -> dict[str, NDArray[Any]]:
        """Returns the predictions of each label under its name, as a DataFrame takes them."""
        check_is_fitted(self)
        return {name: estimator.predict(X) for name, estimator in self.estimators_.items()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one model file for all the labels."""
        write("save", self._parts(), path)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Writes one ONNX file for all the labels."""
        write("export", self._parts(), path)

    def _parts(self) -> list[tuple[Model, dict[str, Any]]]:
        check_is_fitted(self)
        return [part for estimator in self.estimators_.values() for part in estimator._parts()]

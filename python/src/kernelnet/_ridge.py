"""Kernel ridge regression, and what it shares with a Gaussian process."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._base import IN_PYTHON, Keys
from ._kernels import ZERO, NamedKernel
from ._native import Model
from ._predictors import Regressor
from ._table import Table, numbered


@dataclass(kw_only=True, eq=False, repr=False)
class Outputs(Keys, Regressor):
    """A regressor of a y that may have several columns. Each has a model, in `estimators_`."""

    zero_mean: bool = True
    trend: str | Sequence[str] | None = field(default=None, metadata={"list": True})
    n_landmarks: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _options(self, table: Table) -> dict[str, Any]:
        return super()._options(table) | ({} if self.trend is None else {"zero_mean": None})

    def _targets(self, y: Any, rows: int, *rest: Any) -> tuple[list[dict[str, Any]], bool]:
        """Returns a target for each column of y, and whether y is a matrix."""
        names = list(map(str, getattr(y, "columns", [])))
        if y is None or not (names or np.asarray(y).ndim == 2):
            return [self._target(y, rows, *rest)], False
        columns = np.asarray(y).T
        if not len(columns):
            raise ValueError("y has no columns; give it at least one")
        named = zip(columns, names or numbered(len(columns), "y"), strict=True)
        return [self._target(column, rows, *rest) | {"name": name} for column, name in named], True

    def _fit_each(self, count: int, matrix: bool, fit: Callable[[Any, int], None]) -> None:
        if not matrix:
            fit(self, 0)
            self.__dict__.pop("estimators_", None)
            return
        parts = [copy.copy(self) for _ in range(count)]
        for k, part in enumerate(parts):
            part.__dict__.pop("estimators_", None)
            fit(part, k)
        self._join(parts)

    def _join(self, parts: list[Any]) -> None:
        self.__dict__.pop("feature_names_in_", None)
        self.__dict__.update(parts[0].__dict__)
        self.estimators_ = parts

    def _each(self, get: Callable[[Any], NDArray[np.float64]]) -> NDArray[np.float64]:
        """Returns an array of the one output, or those of all along a last axis."""
        self._check_fitted()
        if "estimators_" not in self.__dict__:
            return get(self)
        return np.stack([get(part) for part in self.estimators_], axis=-1)

    def _ask(self, operation: str, X: Any, *want: str, **parameters: Any) -> list[NDArray[Any]]:
        self._require_one_output()
        return super()._ask(operation, X, *want, **parameters)

    def _scoring(self, X: Any, y: Any, sample_weight: Any, by: Any) -> dict[str, Any]:
        self._require_one_output()
        return super()._scoring(X, y, sample_weight, by)

    def _require_one_output(self) -> None:
        if len(self.__dict__.get("estimators_", ())) > 1:
            raise ValueError("the model has several outputs; ask one of its estimators_")

    def _parts(self) -> list[tuple[Model, dict[str, Any]]]:
        if "estimators_" not in self.__dict__:
            return super()._parts()
        parts = [part for estimator in self.estimators_ for part in estimator._parts()]
        return [(model, recipe | {"output": True}) for model, recipe in parts]


@dataclass(eq=False, repr=False)
class KernelRidge(NamedKernel, Outputs):
    """Kernel ridge regression, with the parameters and attributes of scikit-learn's.

    Parameters
    ----------
    alpha : float, array of shape (n_targets,) or None, default=1
        The penalty. None has it chosen by the leave-one-out error.
    zero_mean : bool, default=True
        If False, y is fitted about its mean, which is then the prediction far from the data.
    trend : "constant", "linear" or list of columns, optional
        A part of the model that is not penalised.
    n_landmarks : int, optional
        Confines the model to so many rows, which makes the time linear in them all.

    The kernel and the other parameters are as in `SVC`, and kernel_params has no effect.
    """

    alpha: Any = field(default=1, metadata=IN_PYTHON)
    _: KW_ONLY
    kernel_params: dict[str, Any] | None = field(default=None, metadata=IN_PYTHON)

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> "KernelRidge":
        """Fits y, or each of its columns. A row's weight multiplies its squared error."""
        table = Table(X)
        targets, matrix = self._targets(y, table.rows, sample_weight, groups)
        if np.size(self.alpha) not in (1, len(targets)):
            raise ValueError(f"alpha has {np.size(self.alpha)} values for {len(targets)} targets")
        alphas = [ZERO if a == 0 else a for a in np.resize(self.alpha, len(targets))]
        options = {"method": "ridge"} | ({} if groups is None else {"group": None})

        def fit(part: KernelRidge, k: int) -> None:
            part._learn(table, targets[k], alpha=alphas[k], **options)

        self._fit_each(len(targets), matrix, fit)
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Returns a number for each row, or a row of them if y was a matrix."""
        return self._each(lambda part: part._ask("predict", X, "values")[0])

    @property
    def dual_coef_(self) -> NDArray[np.float64]:
        return self._each(lambda part: part._model.attribute("coefficients"))

    @property
    def X_fit_(self) -> NDArray[np.float64]:
        self._check_fitted()
        return self._model.attribute("samples")

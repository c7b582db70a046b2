"""What all estimators share: their way to the Go library, and the matching of columns."""

import functools
import inspect
import logging
import os
import warnings
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from . import _recipe, _targets
from ._native import Call, Model, as_path
from ._parameters import Parameters
from ._settings import Seed, run_settings, scalars, seed
from ._table import FEW_ROWS, Columns, Table, find, numbered

MANY_COLUMNS, ONE_COLUMN = {"columns": "many"}, {"columns": "one"}
IN_PYTHON = {"in Python": True}
"""Marks a parameter that the library does not take as it is."""

_KINDS = {f.name: f.metadata for f in fields(Parameters)}
_KEYS = ("time", "group")
_log = logging.getLogger("kernelnet")


@dataclass(frozen=True, eq=False)
class Explanation:
    """How much each column moved each prediction.

    Attributes
    ----------
    values : ndarray of shape (n_samples, n_features)
        Shapley values. With its base value, a row adds up to the predicted number, or to
        the log odds of the class.
    base_values : ndarray of shape (n_samples,)
        The mean of that number over a few rows that stand for the training rows.
    feature_names : list of str
        The columns of `values`, which are those of the fit. A matrix that was kept sparse
        is one, named features.
    predictions : ndarray of shape (n_samples,)
        What `predict` gives.
    """

    values: NDArray[np.float64]
    base_values: NDArray[np.float64]
    feature_names: list[str]
    predictions: NDArray[Any]


@dataclass(kw_only=True, eq=False, repr=False)
class Keys:
    """The parameters of a fit that may be judged on later rows or on new groups."""

    time: Hashable = field(default=None, metadata=ONE_COLUMN)
    group: Hashable = field(default=None, metadata=ONE_COLUMN)


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(BaseEstimator):
    """A method of the Go library. Each field is a parameter, and goes there under its name."""

    ignore: Columns = field(default=None, metadata=MANY_COLUMNS)
    categorical: Columns = field(default=None, metadata=MANY_COLUMNS)
    numeric: Columns = field(default=None, metadata=MANY_COLUMNS)
    max_memory: int | str | None = field(default=None, metadata=IN_PYTHON)
    n_jobs: int | None = field(default=None, metadata=IN_PYTHON)
    random_state: Seed = field(default=0, metadata=IN_PYTHON)

    _operation: ClassVar[str] = "fit"
    _keeps_sparse: ClassVar[bool] = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "notes_" in self.__dict__

    def _check_fitted(self) -> None:
        if "notes_" not in self.__dict__:
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")

    @classmethod
    @functools.cache
    def _kinds(cls) -> dict[str, Mapping[str, Any]]:
        return {f.name: f.metadata for f in fields(cls)}

    def _options(self, table: Table) -> dict[str, Any]:
        """Returns the options of the library that the parameters stand for."""
        own = self._kinds().items()
        return {name: getattr(self, name) for name, kind in own if "in Python" not in kind}

    def _request(self, table: Table, **options: Any) -> dict[str, Any]:
        """Returns the arguments of a fit, with any further options."""
        if table.rows == 1:
            raise ValueError("X has 1 sample; a fit needs at least two")
        given = self._options(table) | options
        given = {name: value for name, value in given.items() if value is not None}
        kinds = _KINDS | self._kinds()
        picks = [name for name in given if "columns" in kinds.get(name, ())]
        picks = [name for name in picks if name not in _KEYS or not _is_none(given[name])]
        if table.sparse and (picks or not self._keeps_sparse):
            table.names = numbered(table.width)
        for name, value in given.items():
            kind = kinds.get(name, {})
            if name in picks:
                given[name] = found = find(table.names, value, name, table.index)
                if kind["columns"] == "one":
                    if len(found) > 1:
                        raise ValueError(f"{name} takes one column")
                    given[name] = found[0] if found else None
            elif "class" in kind:
                given[name] = _targets.spell(np.array([value]))[0]
            elif "list" in kind:
                given[name] = np.atleast_1d(value).tolist()
            elif not isinstance(value, dict):
                given |= scalars(**{name: value})
        named = {given[name] for name in picks if kinds[name]["columns"] == "one"}
        return {
            "parameters": given,
            "settings": self._settings() | {"random_state": seed(self.random_state)},
            "tables": [table.encode(set(given.get("ignore", ())) - named, table.index)],
        }

    def _settings(self) -> dict[str, Any]:
        return run_settings(self.n_jobs, self.max_memory)

    def _set_features(self, names: list[str], labels: list[Any] | None, sparse: int = 0) -> None:
        """Keeps the columns of a fit, whose table had those labels, or was sparse and that wide."""
        self._features, self._named, self._sparse = names, labels is not None, sparse > 0
        self.n_features_in_ = sparse or len(names)
        self.__dict__.pop("feature_names_in_", None)
        if labels and all(isinstance(label, str) for label in labels):
            self.feature_names_in_ = np.array(names, object)

    def _match(self, table: Table, inputs: list[str], *others: str | None) -> dict[str, Any]:
        """Returns the inputs for Go, and any of the others, under their names in the fit."""
        given = {*table.names, *table.index}
        lacking = [name for name in inputs if name not in given]
        if table.labels is None or self._sparse or (lacking and not self._named):
            if table.width != self.n_features_in_:
                raise ValueError(
                    f"X has {table.width} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input."
                )
            self._warn_of_positions(table)
            table.names = self._features
        elif lacking:
            raise ValueError(f"X lacks the columns {lacking}, which the model was fitted on")
        if self._sparse:
            return table.encode_as_sparse()
        return table.encode_only({*inputs, *filter(None, others)})

    def _warn_of_positions(self, table: Table) -> None:
        """Warns in scikit-learn's words if only one of the fit and X names its columns."""
        name = type(self).__name__
        named = bool(table.labels) and all(isinstance(label, str) for label in table.labels or [])
        if hasattr(self, "feature_names_in_") and not named:
            text = f"X does not have valid feature names, but {name} was fitted with feature names"
        elif named and not hasattr(self, "feature_names_in_"):
            text = f"X has feature names, but {name} was fitted without feature names"
        else:
            return
        warn(f"{text}; its columns are matched by position")


class Modelled(Estimator):
    """An estimator whose fit is a model file."""

    _remembered: ClassVar[tuple[str, ...]] = ()  # attributes that the model itself lacks

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a model file, which `load`, the program knet and the Go library all open.

        It refuses to replace a file that is neither empty nor a model. If it fails, an older
        file at that path stays whole.
        """
        write("save", self._parts(), path)

    def _parts(self) -> list[tuple[Model, dict[str, Any]]]:
        """Returns the model of each label, with what `load` must know besides."""
        self._check_fitted()
        return [(self._model, _recipe.of(self, self._remembered))]

    def _fit(self, table: Table, target: dict[str, Any] | None = None, **options: Any) -> Call:
        request = self._request(table, **options)
        fitted = Call(self._operation, target=target, **request)
        self._take(fitted, table, request["parameters"])
        return fitted

    def _take(self, fitted: Call, table: Table, given: dict[str, Any]) -> None:
        """Takes the model of a fit to a table, which had the given parameters."""
        columns = fitted.result["summary"]["columns"]
        named = [given.get(name) for name in (*_KEYS, "unlike")]
        used = {*columns, *given.get("ignore", ()), *named}
        if left_out := [name for name in table.names if name not in used]:
            warn(f"the columns {left_out} were left out; notes_ says why")
        self._adopt(fitted, table.labels, idle=set(table.index) - set(columns))

    def _adopt(self, made: Call, labels: list[Any] | None, idle: Collection[str] = ()) -> None:
        """Takes the model of a call, whose training table had those column labels, if any.

        The idle levels of its index are no features.
        """
        self._model, self.summary_ = Model(made), made.result["summary"]
        self._details, features = made.result["details"], made.result["features"]
        kept = [name for name in features if name not in idle]
        self._set_features(kept, labels, made.result["sparse_width"])
        self.__dict__.pop("feature_importances_", None)
        if "weights" in self.summary_:  # which only networks have
            shares = made.arrays["importances"]
            self.feature_importances_ = shares[np.isin(features, kept)] if idle else shares.copy()
        self.notes_: list[str] = self.summary_.pop("notes", [])

    def _ask(self, operation: str, X: Any, *want: str, **parameters: Any) -> list[NDArray[Any]]:
        """Returns the wanted arrays of an answer about the rows of X, and logs its notes."""
        self._check_fitted()
        table = Table(X)
        answer = self._model.call(
            operation,
            brief=table.rows <= FEW_ROWS and not parameters and operation != "joint",
            settings=self._settings(),
            tables=[self._match(table, self.summary_["columns"])],
            parameters=parameters,
            want=want,
        )
        for note in answer.result or ():
            _log.warning("%s", note)
        return [answer.arrays[name] for name in want]

    def _explain(self, X: Any, precise: bool, of_class: str | None = None) -> Explanation:
        """Returns an explanation whose predictions are numbers."""
        want = "shares", "bases", "values"
        shares, bases, predictions = self._ask(
            "explain", X, *want, of_class=of_class, precise=bool(precise)
        )
        position = {name: j for j, name in enumerate(self._features)}
        values = np.zeros((len(bases), len(self._features)))
        columns = [position[name] for name in self.summary_["columns"]]
        values[:, columns] = shares.reshape(len(bases), -1)
        return Explanation(values, bases, list(self._features), predictions)


def write(
    operation: str, parts: list[tuple[Model, dict[str, Any]]], path: str | os.PathLike[str]
) -> None:
    """Writes one file for the models of all the labels."""
    opened = [(model.opened(), _recipe.as_metadata(recipe)) for model, recipe in parts]
    listed = [{"model": call.handle, "metadata": metadata} for call, metadata in opened]
    Call(operation, parts=listed, data=as_path(path))


def warn(text: str, kind: type[Warning] = UserWarning) -> None:
    """Warns at the caller's line outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, kind, stacklevel=level)


def _is_none(column: Any) -> bool:
    return isinstance(column, str) and column == "none"
